package render

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Node is a box of a graph.
type Node struct {
	Label string
	// Inputs are earlier nodes, by their place in the list.
	Inputs []int
	// Class picks the colour; a negative one is grey.
	Class int
}

// Graph adds a dataflow drawing, top to bottom. Legend names each class that is not negative.
func (d *Doc) Graph(nodes []Node, legend func(class int) string) *Doc {
	const rowHeight, boxHeight, gap, top = 38.0, 22.0, 14.0, 30.0
	boxWidth := func(n Node) float64 { return 6.6*float64(len(n.Label)) + 14 }
	row, left := rowsOf(nodes, func(n Node) float64 { return boxWidth(n) + gap }), make([]float64, len(nodes))
	rowWidths := slices.Repeat([]float64{gap}, slices.Max(append(row, 0))+1)
	paper := &canvas{width: 420}
	for i, node := range nodes {
		left[i] = rowWidths[row[i]]
		rowWidths[row[i]] += boxWidth(node) + gap
		paper.width = max(paper.width, rowWidths[row[i]])
	}
	paper.height = top + rowHeight*float64(len(rowWidths))
	centre := func(i int) (x, y float64) {
		return left[i] + (paper.width-rowWidths[row[i]])/2 + boxWidth(nodes[i])/2, top + rowHeight*float64(row[i])
	}
	keyed := map[int]bool{}
	for i, node := range nodes {
		x, y := centre(i)
		class := ""
		if node.Class >= 0 {
			keyed[node.Class], class = true, " ["+legend(node.Class)+"]"
		}
		var from []string
		for _, input := range node.Inputs {
			fromX, fromY := centre(input)
			bow := 26 * float64(min(row[i]-row[input]-1, 4)) // a long edge goes round the boxes between
			paper.add(`<path d="M%.0f %.0fQ%.0f %.0f %.0f %.0f" fill="none" stroke="%s" stroke-opacity="0.6"/>`,
				fromX, fromY+boxHeight, (fromX+x)/2+3*bow, (fromY+boxHeight+y)/2, x, y, Faint)
			from = append(from, fmt.Sprint(input))
		}
		if fmt.Fprintf(&d.text, "%3d %s%s", i, node.Label, class); from != nil {
			d.text.WriteString(" <- " + strings.Join(from, ", "))
		}
		d.text.WriteString("\n")
	}
	for i, node := range nodes {
		x, y := centre(i)
		tone := Faint
		if node.Class >= 0 {
			tone = hue(node.Class)
		}
		paper.box(x-boxWidth(node)/2, y, boxWidth(node), boxHeight, tone, 1)
		paper.label(x, y+15, "middle", "#ffffff", node.Label)
	}
	keyAt := 4.0
	for _, class := range slices.Backward(slices.Sorted(maps.Keys(keyed))) {
		paper.box(keyAt, 6, 10, 10, hue(class), 1)
		paper.label(keyAt+14, 15, "start", Faint, legend(class))
		keyAt += 28 + 6.5*float64(len(legend(class)))
	}
	paper.width = max(paper.width, keyAt)
	d.picture(paper, "dataflow graph")
	return d
}

// rowsOf puts each node as near above its first user as there is room: a notebook would shrink a wider drawing.
func rowsOf(nodes []Node, width func(Node) float64) []int {
	const widest = 900
	heights, filled, highest := make([]int, len(nodes)), map[int]float64{}, 0
	for i, node := range slices.Backward(nodes) {
		for filled[heights[i]] > 0 && filled[heights[i]]+width(node) > widest {
			heights[i]++
		}
		filled[heights[i]], highest = filled[heights[i]]+width(node), max(highest, heights[i])
		for _, input := range node.Inputs {
			heights[input] = max(heights[input], heights[i]+1)
		}
	}
	for i := range heights {
		heights[i] = highest - heights[i]
	}
	return heights
}

// Slot is one cell of a layout drawing.
type Slot struct {
	Label string
	// Class picks the colour; a negative one is an empty slot.
	Class int
}

// Slots adds a grid with a number of slots to a row, each row headed by its first slot's number.
func (d *Doc) Slots(slots []Slot, perRow int) *Doc {
	widest := 2
	for _, slot := range slots {
		widest = max(widest, visibleWidth(slot.Label))
	}
	width := 7*float64(widest) + 10
	paper := &canvas{width: 44 + width*float64(perRow), height: 22*float64((len(slots)+perRow-1)/perRow) + 4}
	for i, slot := range slots {
		x, y := 44+width*float64(i%perRow), 2+22*float64(i/perRow)
		if i%perRow == 0 {
			paper.label(38, y+14, "end", Faint, fmt.Sprint(i))
			fmt.Fprintf(&d.text, "%5d:", i)
		}
		if slot.Class < 0 {
			paper.box(x, y, width-2, 20, Faint, 0.15)
		} else {
			paper.box(x, y, width-2, 20, hue(slot.Class), 1)
			paper.label(x+width/2-1, y+14, "middle", "#ffffff", slot.Label)
		}
		if fmt.Fprintf(&d.text, " %*s", widest, slot.Label); i%perRow == perRow-1 || i == len(slots)-1 {
			d.text.WriteString("\n")
		}
	}
	d.picture(paper, "slots")
	return d
}
