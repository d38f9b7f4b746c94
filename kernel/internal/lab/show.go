package lab

import (
	"fmt"

	"fhelab/compiler/model"
	"fhelab/kernel/internal/cell"
	"fhelab/kernel/internal/render"
)

func show(output cell.Output) {
	if err := worker.Show(output.Text, output.HTML); err != nil {
		panic(err)
	}
}

func text(value any) string {
	if v, ok := value.(float64); ok {
		return render.Figure(v)
	}
	return fmt.Sprint(value)
}

// Varies gives a value's text, marked as differing from run to run, so that 'fhelab run --check' passes over it.
func Varies(value any) string { return cell.Varies(text(value)) }

// Table collects rows until Show.
type Table struct{ table render.Table }

// NewTable starts a table with these column names.
func NewTable(header ...string) *Table { return &Table{render.Table{Header: header}} }

// Row adds a row with a value for each column.
func (t *Table) Row(values ...any) *Table {
	if len(values) != len(t.table.Header) {
		panic(fmt.Errorf("the table has %d columns, and this row %d", len(t.table.Header), len(values)))
	}
	cells := make([]any, len(values))
	for i, value := range values {
		cells[i] = text(value)
	}
	t.table.Add(cells...)
	return t
}

// Show puts the table under the cell.
func (t *Table) Show() { show(t.output()) }

func (t *Table) output() cell.Output { return new(render.Doc).Table(t.table).Output() }

// String gives the table as text.
func (t *Table) String() string { return t.output().Text }

// HTML lets a table that ends a cell show itself.
func (t *Table) HTML() string { return t.output().HTML }

// Chart collects series until Show. Their x and y values are slices of numbers, or arrays.
type Chart struct{ chart render.Chart }

// NewChart starts a chart with a title and the names of its axes.
func NewChart(title, x, y string) *Chart {
	return &Chart{render.Chart{Title: title, XLabel: x, YLabel: y}}
}

func (c *Chart) add(style render.Style, name string, x, y any) *Chart {
	if names, ok := x.([]string); ok {
		places := make([]int, len(names))
		for i := range places {
			places[i] = i
		}
		c.chart.Categories, x = names, places
	}
	xs, ys := model.NewArray(x).Data, model.NewArray(y).Data
	if len(xs) != len(ys) {
		panic(fmt.Errorf("the series %q has %d x values and %d y values", name, len(xs), len(ys)))
	}
	c.chart.Series = append(c.chart.Series, render.Series{Name: name, Style: style, X: xs, Y: ys})
	return c
}

// Line adds a line.
func (c *Chart) Line(name string, x, y any) *Chart { return c.add(render.Lines, name, x, y) }

// Bar adds bars; x may also be a slice of names.
func (c *Chart) Bar(name string, x, y any) *Chart { return c.add(render.Bars, name, x, y) }

// Scatter adds points.
func (c *Chart) Scatter(name string, x, y any) *Chart { return c.add(render.Dots, name, x, y) }

// LogY makes the y axis logarithmic.
func (c *Chart) LogY() *Chart {
	c.chart.LogY = true
	return c
}

// Varies marks the series so far as differing from run to run, as the function Varies does a value.
func (c *Chart) Varies() *Chart {
	for i := range c.chart.Series {
		c.chart.Series[i].Varies = true
	}
	return c
}

// Show puts the chart under the cell.
func (c *Chart) Show() { show(c.output()) }

func (c *Chart) output() cell.Output { return new(render.Doc).Chart(c.chart).Output() }

// String gives the chart as text.
func (c *Chart) String() string { return c.output().Text }

// HTML lets a chart that ends a cell show itself.
func (c *Chart) HTML() string { return c.output().HTML }
