package tensorext

import (
	"fmt"
	"slices"

	"fhelab/compiler/boundary"
	"fhelab/compiler/diag"
	"fhelab/compiler/dialect/fn"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
)

// Codec names the boundary stage that packs. Its parameters "args" and "results" have a layout for
// each of the source's values, or unit for one that passes through.
var Codec = boundary.DefineCodec("layout", boundary.Codec{Lower: packArgs, Lift: unpackResults, Recognize: recognizeOriginalTypes})

// PushLayouts records that a function is about to take and give packed values. A nil layout passes
// its value through.
func PushLayouts(f *ir.Op, args, results []*Layout) error {
	list := func(layouts []*Layout, count int) ir.Attr {
		attrs := slices.Repeat(ir.ArrayAttr{ir.UnitAttr{}}, count)
		for i, l := range layouts {
			if l != nil {
				attrs[i] = l.Attr()
			}
		}
		return attrs
	}
	t := fn.Type(f)
	return boundary.Push(f, Codec, ir.Named("args", list(args, len(t.Inputs()))), ir.Named("results", list(results, len(t.Results()))))
}

// crossing is one source value and the places that it takes among the packed ones.
type crossing struct {
	layout     *Layout // nil if it passes through
	start, end int
}

func crossings(m *interp.Machine, param ir.Attr, source, packed []*ir.Type) []crossing {
	fail := func(err error) {
		panic(diag.Errorf(diag.Pos{}, "the function %v", err).WithHint("compile the source program again"))
	}
	attrs, _ := param.(ir.ArrayAttr)
	if len(attrs) != len(source) {
		fail(errBrokenTable)
	}
	list := make([]crossing, len(source))
	at := 0
	for i, attr := range attrs {
		if list[i] = (crossing{start: at, end: at + 1}); at >= len(packed) {
			fail(errBrokenTable)
		}
		if _, through := attr.(ir.UnitAttr); !through {
			l, err := LayoutOf(m.Context, attr, source[i], packed[at].Stored().Shape())
			if err != nil {
				fail(err)
			}
			if list[i].layout = l; l.Split {
				list[i].end = at + gridOf(l.Shape)[0]
			}
			if err := list[i].check(packed); err != nil {
				fail(err)
			}
		}
		at = list[i].end
	}
	if at != len(packed) {
		fail(errBrokenTable)
	}
	return list
}

func (c crossing) check(packed []*ir.Type) error {
	if c.end > len(packed) {
		return errBrokenTable
	}
	for _, t := range packed[c.start:c.end] {
		if t = t.Stored(); !t.IsStatic() || !t.Elem().IsNumber() || t.Len()*(c.end-c.start) != len(c.layout.Elements) {
			return fmt.Errorf("has a layout of shape %v for a value of type %s", c.layout.Shape, t)
		}
	}
	return nil
}

func packArgs(m *interp.Machine, s boundary.Stage, args []interp.Value) (packed []interp.Value) {
	for i, c := range crossings(m, s.Params.Get("args"), s.From.Inputs(), s.To.Inputs()) {
		if c.layout == nil {
			packed = append(packed, args[i])
			continue
		}
		for k, t := range s.To.Inputs()[c.start:c.end] {
			t = t.Stored()
			part := (&Layout{Shape: t.Shape(), Elements: c.layout.Elements[k*t.Len() : (k+1)*t.Len()]}).Pack(args[i])
			if from := s.From.Inputs()[i].Stored().Elem(); t.Elem() != from {
				if slices.Contains(c.layout.Unsigned, k) && part.Kind() == num.Ints {
					for slot, x := range part.Ints() {
						part.Set(slot, int64(num.Unsigned(x, from.Width())))
					}
				}
				part = convert(part, t.Elem())
			}
			packed = append(packed, part)
		}
	}
	return packed
}

func unpackResults(m *interp.Machine, s boundary.Stage, results []interp.Value) (source []interp.Value) {
	for i, c := range crossings(m, s.Params.Get("results"), s.From.Results(), s.To.Results()) {
		if c.layout == nil {
			source = append(source, results[c.start])
			continue
		}
		whole := num.New(results[c.start].(*num.Tensor).Kind(), c.layout.Shape)
		for k, result := range results[c.start:c.end] {
			part := result.(*num.Tensor)
			whole.Scatter(num.Positions([]int{part.Len()}, []int{1}, k*part.Len()), part)
		}
		source = append(source, c.layout.Unpack(whole, s.From.Results()[i]))
	}
	return source
}

// recognizeOriginalTypes reads HEIR's record of packing, once any encryption has been recognized.
func recognizeOriginalTypes(f *ir.Op, to *ir.Type) (boundary.Stage, bool) {
	if t := fn.Type(f); len(t.Inputs()) != len(to.Inputs()) || len(t.Results()) != len(to.Results()) {
		return boundary.Stage{}, false
	}
	found, ready := false, true
	side := func(packed []*ir.Type, attrsOf func(*ir.Op, int) ir.DictAttr) ([]*ir.Type, ir.Attr) {
		types, layouts := slices.Clone(packed), slices.Repeat(ir.ArrayAttr{ir.UnitAttr{}}, len(packed))
		for i, t := range packed {
			original := originalType.Match(attrsOf(f, i).Get(originalType.Name))
			if original == nil || layoutAttr.Match(original.Get("layout")) == nil {
				continue
			}
			types[i], layouts[i] = original.Get("originalType").(*ir.Type), original.Get("layout")
			found, ready = true, ready && t.Stored().IsShaped() && t.Stored().IsStatic() && t.Stored().Elem().IsNumber()
		}
		return types, layouts
	}
	inputs, args := side(to.Inputs(), fn.ArgAttrs)
	outputs, results := side(to.Results(), fn.ResultAttrs)
	stage := boundary.Stage{From: ir.FunctionType(inputs, outputs), Params: ir.Dict(ir.Named("args", args), ir.Named("results", results))}
	return stage, found && ready
}
