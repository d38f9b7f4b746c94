package tensorext

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"

	"fhelab/compiler/dialect/tensorext/internal/intset"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
)

// Layout is a table from each slot of a packed tensor to an element of the source value.
type Layout struct {
	// Shape is that of the packed tensor: slots, or ciphertexts by slots.
	Shape []int
	// Elements has a row-major position in the source value for each slot; a scalar's is 0. A slot
	// with -1 is zero in an argument, and may hold anything in a result.
	Elements []int
	// Split says that each ciphertext is an argument or result of its own.
	Split bool
	// Unsigned lists the ciphertexts of an argument that take its integers as unsigned ones.
	Unsigned []int
}

func emptyLayout(shape []int) *Layout {
	return &Layout{Shape: shape, Elements: slices.Repeat([]int{-1}, num.CheckedCount(shape))}
}

// gridOf gives a packed shape as ciphertexts by slots.
func gridOf(shape []int) []int {
	return []int{num.Count(shape[:max(len(shape)-1, 0)]), rowLength(shape)}
}

func (l *Layout) place(element, slot int) error {
	if held := l.Elements[slot]; held >= 0 && held != element {
		length := rowLength(l.Shape)
		return fmt.Errorf("puts both element %d and element %d in slot %d of ciphertext %d", held, element, slot%length, slot/length)
	}
	l.Elements[slot] = element
	return nil
}

// Pack lays out a scalar or a tensor.
func (l *Layout) Pack(value interp.Value) *num.Tensor {
	t, ok := value.(*num.Tensor)
	if !ok {
		t = num.Splat(nil, value)
	}
	return gather(t, l.Shape, l.Elements)
}

// gather is Tensor.Gather with a zero for wide integers too.
func gather(t *num.Tensor, shape, positions []int) *num.Tensor {
	out := t.Gather(shape, positions)
	if t.Kind() != num.Objects || t.Len() == 0 {
		return out
	}
	_, wide := t.At(0).(*big.Int)
	for i, position := range positions {
		if wide && position < 0 {
			out.Set(i, new(big.Int))
		}
	}
	return out
}

// Unpack reads each element of a value from the first slot that holds it; one that none holds is zero.
func (l *Layout) Unpack(packed *num.Tensor, source *ir.Type) interp.Value {
	source = source.Stored()
	slots := slices.Repeat([]int{-1}, num.CheckedCount(source.Shape()))
	for slot, element := range slices.Backward(l.Elements) {
		if element >= 0 {
			slots[element] = slot
		}
	}
	t := convert(gather(packed, source.Shape(), slots), source.Elem())
	if !source.IsShaped() {
		return t.At(0)
	}
	return t
}

// convert gives a tensor's numbers as those of another type, since slots may be wider than elements.
func convert(t *num.Tensor, to *ir.Type) *num.Tensor {
	out := num.New(to.Kind(), t.Shape())
	for i := range out.Len() {
		switch v := t.At(i).(type) {
		case *big.Int:
			if nearest, _ := v.Float64(); to.IsFloat() {
				out.Set(i, to.Format().Round(nearest))
			} else {
				out.Set(i, num.WrapBig(v, to.Width()))
			}
		case int64:
			if to.IsFloat() {
				out.Set(i, to.Format().Round(float64(v)))
			} else {
				out.Set(i, ir.IntAttr(v, to).Value)
			}
		case float64:
			if to.IsFloat() {
				out.Set(i, to.Format().Round(v))
			} else {
				out.Set(i, ir.IntAttr(int64(math.Round(v)), to).Value)
			}
		}
	}
	return out
}

// runFields is the length of a run in a layout's attribute: first slot, step between slots, first
// element, step between elements, count.
const runFields = 5

// Attr gives the layout as an attribute: one period of it, in runs of even steps. A vector that is
// tiled or strided along the slots takes one run.
func (l *Layout) Attr() ir.Attr {
	period := shortestPeriod(l.Elements)
	var runs []int
	for slot, element := range l.Elements[:period] {
		if element < 0 {
			continue
		}
		if len(runs) > 0 {
			run := runs[len(runs)-runFields:]
			if run[4] == 1 {
				run[1], run[3] = slot-run[0], element-run[2]
			}
			if slot == run[0]+run[4]*run[1] && element == run[2]+run[4]*run[3] {
				run[4]++
				continue
			}
		}
		runs = append(runs, slot, 1, element, 1, 1)
	}
	attr := ir.Dict(ir.Named("shape", ir.IntArray(ir.I64, l.Shape)), ir.Named("period", ir.Int(period)), ir.Named("runs", ir.IntArray(ir.I64, runs)))
	if l.Unsigned != nil {
		attr = attr.With("unsigned", ir.IntArray(ir.I64, l.Unsigned))
	}
	if l.Split {
		return attr.With("split", ir.UnitAttr{})
	}
	return attr
}

// shortestPeriod finds it from the longest prefix that is also a suffix.
func shortestPeriod(values []int) int {
	if len(values) == 0 {
		return 0
	}
	border := make([]int, len(values))
	for i, k := 1, 0; i < len(values); i++ {
		for k > 0 && values[i] != values[k] {
			k = border[k-1]
		}
		if values[i] == values[k] {
			k++
		}
		border[i] = k
	}
	return len(values) - border[len(values)-1]
}

// LayoutOf reads the layout of a value of type source: one from Layout.Attr, or a #tensor_ext.layout,
// which is enumerated within the packed shape. The errors read on from the name of an op.
func LayoutOf(ctx context.Context, attr ir.Attr, source *ir.Type, packed []int) (*Layout, error) {
	if source = source.Stored(); !source.IsStatic() || !source.Elem().IsNumber() {
		return nil, fmt.Errorf("cannot lay out a value of type %s", source)
	}
	if set := layoutAttr.Match(attr); set != nil {
		return enumerate(ctx, set, source.Shape(), packed, (*Layout).place)
	}
	if table, ok := attr.(ir.DictAttr); ok {
		return readRuns(table, source.Len())
	}
	return nil, errors.New("needs a layout that is one #tensor_ext.layout")
}

var errBrokenTable = errors.New("has a table of slots that does not fit its value")

func readRuns(table ir.DictAttr, elements int) (*Layout, error) {
	shape, _ := ir.AsInts(table.Get("shape"))
	runs, _ := ir.AsInts(table.Get("runs"))
	period, _ := ir.AsInt(table.Get("period"))
	if len(shape) == 0 || slices.Min(shape) < 1 || len(runs)%runFields != 0 || period < 1 || period > int64(num.Count(shape)) {
		return nil, errBrokenTable
	}
	l := emptyLayout(shape)
	l.Split = table.Get("split") != nil
	l.Unsigned, _ = ir.AsInts(table.Get("unsigned"))
	for run := range slices.Chunk(runs, runFields) {
		for i := range run[4] {
			slot, element := run[0]+i*run[1], run[2]+i*run[3]
			if slot < 0 || slot >= int(period) || l.Elements[slot] >= 0 || element < 0 || element >= elements {
				return nil, errBrokenTable
			}
			l.Elements[slot] = element
		}
	}
	for slot := int(period); slot < len(l.Elements); slot++ {
		l.Elements[slot] = l.Elements[slot-int(period)]
	}
	return l, nil
}

func enumerate(ctx context.Context, attr *ir.DialectAttr, source, packed []int, place func(l *Layout, element, slot int) error) (*Layout, error) {
	text, _ := ir.AsString(attr.Get("layout"))
	relation, err := intset.Parse(text)
	if err != nil {
		return nil, fmt.Errorf("has a layout that cannot be read: %w", err)
	}
	if num.Count(source) == 1 {
		source = slices.Repeat([]int{1}, relation.Inputs)
	}
	if relation.Inputs != len(source) || relation.Outputs != 2 {
		return nil, fmt.Errorf("needs a layout from %d indices to [ct, slot], not from %d to %d", len(source), relation.Inputs, relation.Outputs)
	}
	l, grid, strides := emptyLayout(packed), gridOf(packed), num.Strides(source)
	err = relation.Each(ctx, slices.Concat(source, grid), func(point []int) error {
		element := 0
		for axis, stride := range strides {
			element += point[axis] * stride
		}
		return place(l, element, point[len(source)]*grid[1]+point[len(source)+1])
	})
	return l, err
}
