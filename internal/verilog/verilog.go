// Package verilog writes an integer graph as a combinational Verilog-2005 module.
package verilog

import (
	"fmt"
	"math/big"
	"math/bits"
	"strings"

	"fhelab/internal/word"
)

// A Port is a bus of words, the first in its lowest bits. Without words it is left out.
type Port struct {
	Name   string
	Words  []word.Word
	Signed bool
}

func (p Port) width() (total int) {
	for _, w := range p.Words {
		total += w.Width
	}
	return total
}

// Module gives the text of a module. The words of the inputs are the graph's inputs.
func Module(name string, g *word.Graph, inputs, outputs []Port) string {
	w := writer{g: g, widths: widths(g, outputs), tables: map[string]string{}}
	var ports []string
	for direction, list := range [][]Port{inputs, outputs} {
		for _, p := range list {
			if sign := ""; len(p.Words) > 0 {
				if p.Signed {
					sign = "signed "
				}
				ports = append(ports, fmt.Sprintf("\n  %s wire %s[%d:0] %s", []string{"input", "output"}[direction], sign, p.width()-1, p.Name))
			}
		}
	}
	fmt.Fprintf(&w, "module %s(%s\n);\n", identifier(name), strings.Join(ports, ","))
	for _, p := range inputs {
		eachWord(p, func(in word.Word, part string) {
			if in.Width > 1 {
				part = "$signed(" + part + ")"
			}
			w.define(in.Node, part)
		})
	}
	for id := range word.ID(len(g.Nodes)) {
		if n := &g.Nodes[id]; w.widths[id] > 0 && n.Op != word.Const && n.Op != word.Input {
			w.define(id, w.expression(n, w.widths[id]))
		}
	}
	for _, p := range outputs {
		eachWord(p, func(out word.Word, part string) { fmt.Fprintf(&w, "  assign %s = %s;\n", part, w.operand(out.Node)) })
	}
	return w.String() + "endmodule\n"
}

func eachWord(p Port, visit func(w word.Word, part string)) {
	at := 0
	for _, w := range p.Words {
		if len(p.Words) == 1 {
			visit(w, p.Name)
		} else {
			visit(w, fmt.Sprintf("%s[%d:%d]", p.Name, at+w.Width-1, at))
		}
		at += w.Width
	}
}

// widths gives each node the bits that hold its range as a signed number, or fewer if only its low bits
// are read, or none if nothing is.
func widths(g *word.Graph, outputs []Port) []int {
	widths := make([]int, len(g.Nodes))
	read := func(id word.ID, count int) {
		r := g.Nodes[id].Range
		widths[id] = max(widths[id], min(count, bits.Len64(uint64(max(r.Hi, ^r.Lo)))+1))
	}
	for _, p := range outputs {
		for _, w := range p.Words {
			read(w.Node, w.Width)
		}
	}
	for id := len(g.Nodes) - 1; id >= 0; id-- {
		n, count := &g.Nodes[id], widths[id]
		if count == 0 {
			continue
		}
		switch n.Op {
		case word.Shr:
			count += int(n.K)
		case word.Sign, word.Equal, word.Lookup:
			count = 64
		}
		for _, operand := range n.Operands() {
			read(operand, count)
		}
	}
	return widths
}

// Every wire is signed, so Verilog extends an expression's operands as the graph does.
type writer struct {
	strings.Builder
	g      *word.Graph
	widths []int
	tables map[string]string // the name of each literal
}

func (w *writer) define(id word.ID, value string) {
	if w.widths[id] > 0 {
		fmt.Fprintf(w, "  wire signed [%d:0] v%d = %s;\n", w.widths[id]-1, id, value)
	}
}

func literal(v int64) string {
	magnitude := new(big.Int).Abs(big.NewInt(v))
	text := fmt.Sprintf("%d'sd%s", magnitude.BitLen()+1, magnitude)
	if v < 0 {
		return "(-" + text + ")"
	}
	return text
}

func (w *writer) operand(id word.ID) string {
	if n := &w.g.Nodes[id]; n.Op == word.Const {
		return literal(n.K)
	}
	return fmt.Sprint("v", id)
}

var operators = map[word.Op]string{word.Add: "+", word.Mul: "*", word.And: "&", word.Or: "|", word.Xor: "^", word.Equal: "=="}

func (w *writer) expression(n *word.Node, width int) string {
	a := w.operand(n.Args[0])
	switch n.Op {
	case word.Scale:
		return multiple(a, n.K, width)
	case word.Shr:
		return fmt.Sprintf("%s >>> %d", a, n.K)
	case word.Wrap:
		return a
	case word.Sign:
		return fmt.Sprintf("%s[%d]", a, w.widths[n.Args[0]]-1)
	case word.Select:
		return fmt.Sprintf("%s[0] ? %s : %s", a, w.operand(n.Args[1]), w.operand(n.Args[2]))
	case word.Lookup:
		return w.lookup(n, width)
	}
	return fmt.Sprintf("%s %s %s", a, operators[n.Op], w.operand(n.Args[1]))
}

// multiple is the low bits of a*k as a sum of few shifts. Yosys would add a row for each set bit of k.
func multiple(a string, k int64, width int) string {
	var sum strings.Builder
	for at := range width {
		if k&1 != 0 {
			digit := 2 - k&3
			k -= digit
			sum.WriteString(map[int64]string{1: " + ", -1: " - "}[digit])
			if at == 0 {
				sum.WriteString(a)
			} else {
				fmt.Fprintf(&sum, "(%s <<< %d)", a, at)
			}
		}
		k >>= 1
	}
	if sum.Len() == 0 {
		return literal(0)
	}
	return strings.TrimPrefix(strings.TrimPrefix(sum.String(), " + "), " ")
}

// lookup reads one constant for each bit of the result, which Yosys makes a tree of choices.
func (w *writer) lookup(n *word.Node, width int) string {
	table, at := w.g.Tables[n.K], n.Args[0]
	last, reach := int64(len(table)-1), w.g.Nodes[at].Range
	index := fmt.Sprintf("v%d[%d:0]", at, min(max(bits.Len64(uint64(last)), 1), w.widths[at])-1)
	planes := make([]string, width)
	for bit := range width {
		plane := new(big.Int)
		for i, entry := range table {
			plane.SetBit(plane, i, uint(entry>>bit&1))
		}
		text := fmt.Sprintf("%d'h%x", len(table), plane)
		if w.tables[text] == "" {
			w.tables[text] = fmt.Sprint("t", len(w.tables))
			fmt.Fprintf(w, "  wire [%d:0] %s = %s;\n", last, w.tables[text], text)
		}
		planes[width-1-bit] = fmt.Sprintf("%s[%s]", w.tables[text], index)
	}
	value := "$signed({" + strings.Join(planes, ", ") + "})"
	if reach.Hi > last {
		value = fmt.Sprintf("v%d > %s ? %s : %s", at, literal(last), literal(table[last]), value)
	}
	if reach.Lo < 0 {
		value = fmt.Sprintf("v%d < %s ? %s : %s", at, literal(0), literal(table[0]), value)
	}
	return value
}
