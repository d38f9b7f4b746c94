package render

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"fhelab/internal/abridge"
	"fhelab/kernel/internal/cell"
)

// Style is how a series is drawn.
type Style uint8

// The styles.
const (
	Lines Style = iota
	Bars
	Dots
)

// Series is a named set of points. Those that are not finite are left out.
type Series struct {
	Name  string
	Style Style
	X, Y  []float64
	// Varies says that the values differ from run to run.
	Varies bool
}

// Chart is a plot of series over shared axes.
type Chart struct {
	Title, XLabel, YLabel string
	Series                []Series
	// Categories, if set, name the whole numbers from 0 on the x axis.
	Categories []string
	LogY       bool
}

// axis maps values to pixels.
type axis struct{ low, high, from, to float64 }

func (a axis) at(v float64) float64 { return a.from + (v-a.low)/(a.high-a.low)*(a.to-a.from) }

func (a *axis) cover(v float64) { a.low, a.high = min(a.low, v), max(a.high, v) }

func (a *axis) pad(by float64) {
	if a.low > a.high {
		a.low, a.high = 0, 1
	}
	if by = max(by, (a.high-a.low)/30); by <= 1e-9*math.Abs(a.low) {
		by = max(1, math.Abs(a.low)/10)
	}
	a.low, a.high = a.low-by, a.high+by
}

// ticks gives round values, no closer than least.
func (a axis) ticks(least float64) (values []float64) {
	step := math.Pow(10, math.Floor(math.Log10((a.high-a.low)/6)))
	for _, factor := range []float64{2, 2.5, 2} {
		if (a.high-a.low)/step > 8 {
			step *= factor
		}
	}
	step = max(step, least)
	for k := math.Ceil(a.low / step); k*step <= a.high && len(values) < 12; k++ {
		values = append(values, k*step+0)
	}
	return values
}

func (c Chart) points(s Series) (points [][2]float64) {
	for i := range min(len(s.X), len(s.Y)) {
		x, y := s.X[i], s.Y[i]
		if c.LogY {
			y = math.Log10(y)
		}
		if math.Abs(x) < 1e300 && math.Abs(y) < 1e300 {
			points = append(points, [2]float64{x, y})
		}
	}
	return points
}

// Figure is a number in four digits, or a whole one of up to nine in full.
func Figure(v float64) string { return figure(v, 4) }

func figure(v float64, digits int) string {
	if v == math.Trunc(v) && math.Abs(v) < 1e9 {
		return strconv.FormatFloat(v+0, 'f', 0, 64)
	}
	return strconv.FormatFloat(v, 'g', digits, 64)
}

// figures uses as many digits as it takes to tell the values apart.
func figures(values []float64) (texts []string) {
	for digits := 4; digits <= 17; digits++ {
		texts = texts[:0]
		for _, v := range values {
			texts = append(texts, figure(v, digits))
		}
		if len(slices.Compact(slices.Clone(texts))) == len(slices.Compact(slices.Clone(values))) {
			break
		}
	}
	return texts
}

// Chart adds a plot. Its text form is a line of blocks for each series.
func (d *Doc) Chart(c Chart) *Doc {
	x, y := axis{math.Inf(1), math.Inf(-1), 84, 700}, axis{math.Inf(1), math.Inf(-1), 240, 44}
	whole, bars := 1.0, 0
	for _, s := range c.Series {
		if s.Style == Bars {
			if bars++; !c.LogY {
				y.cover(0)
			}
		}
		for _, p := range c.points(s) {
			x.cover(p[0])
			if y.cover(p[1]); p[0] != math.Trunc(p[0]) {
				whole = 0
			}
		}
	}
	x.pad(min(float64(bars), 0.6))
	y.pad(0)
	paper := &canvas{width: 720, height: 284}
	c.drawAxes(paper, x, y, whole)
	paper.label((x.from+x.to)/2, paper.height-6, "middle", Faint, c.XLabel)
	legend, bar := x.from, 0
	d.text.WriteString(c.Title + "\n")
	for i, s := range c.Series {
		c.drawSeries(paper, s, hue(i), x, y, bar, bars)
		if s.Style == Bars {
			bar++
		}
		if s.Name != "" && s.Name != c.Title {
			paper.box(legend, 24, 10, 10, hue(i), 1)
			paper.label(legend+14, 33, "start", Faint, s.Name)
			legend += 30 + 6.5*float64(visibleWidth(s.Name))
			paper.width = max(paper.width, legend)
		}
		d.text.WriteString(c.describe(s) + "\n")
	}
	d.picture(paper, c.Title)
	return d
}

func (c Chart) drawAxes(paper *canvas, x, y axis, leastStep float64) {
	paper.label(x.from, 14, "start", Faint, c.Title)
	paper.add(`<g transform="rotate(-90)">`)
	paper.label(-(y.from+y.to)/2, 12, "middle", Faint, c.YLabel)
	paper.add(`</g>`)
	leastY := 0.0
	if c.LogY && y.high-y.low > 2 {
		leastY = 1
	}
	ticks := y.ticks(leastY)
	values := slices.Clone(ticks)
	for i := 0; c.LogY && i < len(ticks); i++ {
		values[i], _ = strconv.ParseFloat(strconv.FormatFloat(math.Pow(10, ticks[i]), 'g', 3, 64), 64)
	}
	for i, text := range figures(values) {
		paper.line(x.from, y.at(ticks[i]), x.to, y.at(ticks[i]), Faint, 0.25)
		paper.label(x.from-6, y.at(ticks[i])+4, "end", Faint, text)
	}
	if c.Categories != nil {
		c.drawCategories(paper, x, y.from+18)
		return
	}
	ticks = x.ticks(leastStep)
	for i, text := range figures(ticks) {
		paper.label(x.at(ticks[i]), y.from+18, "middle", Faint, text)
	}
}

// drawCategories slants names that would run into each other, and leaves some out where even that is too tight.
func (c Chart) drawCategories(paper *canvas, x axis, top float64) {
	room, widest := x.at(1)-x.at(0), 0.0
	for _, name := range c.Categories {
		widest = max(widest, 6.5*float64(visibleWidth(abridge.To(name, 24))))
	}
	for i := 0; i < len(c.Categories); i += int(math.Ceil(22 / room)) {
		at, name := x.at(float64(i)), abridge.To(c.Categories[i], 24)
		if widest < room {
			paper.label(at, top, "middle", Faint, name)
			continue
		}
		paper.add(`<g transform="rotate(-35 %.1f %.1f)">`, at, top)
		paper.label(at, top, "end", Faint, name)
		paper.add(`</g>`)
		paper.height = max(paper.height, top+26+0.6*widest)
	}
}

func (c Chart) drawSeries(paper *canvas, s Series, tone Tone, x, y axis, bar, bars int) {
	const mostPoints = 1500
	points := c.points(s)
	if len(points) > mostPoints { // the peak of each stretch is what matters
		var peaks [][2]float64
		for stretch := range slices.Chunk(points, len(points)/mostPoints+1) {
			peaks = append(peaks, slices.MaxFunc(stretch, func(a, b [2]float64) int { return cmp.Compare(a[1], b[1]) }))
		}
		points = peaks
	}
	path := ""
	for _, p := range points {
		px, py := x.at(p[0]), y.at(p[1])
		if s.Style == Bars {
			width := 0.7 * (x.to - x.from) / float64(len(points)+1) / float64(bars)
			base := y.at(max(y.low, min(0, y.high)))
			if c.LogY {
				base = y.from
			}
			paper.box(px+width*(float64(bar)-float64(bars)/2), min(py, base), width, math.Abs(py-base), tone, 0.85)
		} else if path += fmt.Sprintf("%.1f,%.1f ", px, py); s.Style == Dots || len(points) <= 40 {
			paper.add(`<circle cx="%.1f" cy="%.1f" r="2.5" fill="%s"/>`, px, py, tone)
		}
	}
	if s.Style == Lines {
		paper.add(`<polyline points="%s" fill="none" stroke="%s" stroke-width="1.8"/>`, path, tone)
	}
}

// describe lists a short series, and draws a long one in blocks.
func (c Chart) describe(s Series) string {
	const width = 48
	var text string
	c.LogY = false
	points := c.points(s)
	if len(points) <= 8 || c.Categories != nil {
		var xs, ys []float64
		for _, p := range points {
			xs, ys = append(xs, p[0]), append(ys, p[1])
		}
		heights := figures(ys)
		for k, name := range figures(xs) {
			if i := int(xs[k]); i >= 0 && i < len(c.Categories) {
				name = c.Categories[i]
			}
			text += fmt.Sprintf(" (%s, %s)", name, heights[k])
		}
	} else {
		y := axis{math.Inf(1), math.Inf(-1), 0, 7.99}
		for _, p := range points {
			y.cover(p[1])
		}
		extent := fmt.Sprintf(" from %s to %s", Figure(y.low), Figure(y.high))
		y.pad(0)
		text = " "
		for i := range min(width, len(points)) {
			text += string([]rune("▁▂▃▄▅▆▇█")[int(y.at(points[i*len(points)/min(width, len(points))][1]))])
		}
		text += extent
	}
	if s.Varies {
		text = cell.Varies(text)
	}
	return "  " + s.Name + ":" + text
}
