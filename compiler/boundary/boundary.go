// Package boundary records how a lowered function's arguments and results map to the source
// function's, so that every stage can be run on the same inputs.
//
// A pass that changes how they are represented (packs, encrypts, splits into bits or scalars, adds
// keys) pushes a stage. The stages live in an attribute of the function, so saved IR keeps them.
package boundary

import (
	"slices"

	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
)

// Attr is the function attribute that lists the stages, the first nearest the source.
const Attr = "fhelab.boundary"

// Stage is one change of representation.
type Stage struct {
	Codec string
	// From and To are the function's types before and after.
	From, To *ir.Type
	Params   ir.DictAttr
}

// Codec carries values through one kind of stage. It fails by panicking with an error.
type Codec struct {
	// Lower turns arguments of s.From into arguments of s.To.
	Lower func(m *interp.Machine, s Stage, args []interp.Value) []interp.Value
	// Lift turns results of s.To into results of s.From.
	Lift func(m *interp.Machine, s Stage, results []interp.Value) []interp.Value
	// Recognize, if not nil, reads a stage off a function that lists none, such as one from HEIR or
	// written by hand. Given the type to, it fills in From and Params, or reports false. From must
	// differ from to.
	Recognize func(fn *ir.Op, to *ir.Type) (Stage, bool)
	// Whole says that a stage which is recognized starts at the source function, so none lies before it.
	Whole bool
}

var (
	codecs = map[string]Codec{}
	order  []string
)

// DefineCodec is called while packages initialize. Its name and parameters are part of saved IR.
func DefineCodec(name string, codec Codec) string {
	codecs[name] = codec
	order = append(order, name)
	slices.Sort(order)
	return name
}

func typeOf(fn *ir.Op) *ir.Type { return fn.Attr("function_type").(*ir.Type) }

// Push records a stage. Call it before changing the function's type or its arguments' attributes.
func Push(fn *ir.Op, codec string, params ...ir.NamedAttr) error {
	stages, err := Stages(fn)
	if err != nil {
		return err
	}
	write(fn, append(stages, Stage{Codec: codec, From: typeOf(fn), Params: ir.Dict(params...)}))
	return nil
}

func write(fn *ir.Op, stages []Stage) {
	var list ir.ArrayAttr
	for _, s := range stages {
		list = append(list, s.Params.With("codec", ir.StringAttr(s.Codec)).With("from", s.From))
	}
	fn.SetAttr(Attr, list)
}

// Stages lists a function's stages, the first nearest the source.
func Stages(fn *ir.Op) ([]Stage, error) {
	if fn.Attr(Attr) == nil {
		return recognize(fn), nil
	}
	list, _ := fn.Attr(Attr).(ir.ArrayAttr)
	stages := make([]Stage, len(list))
	to := typeOf(fn)
	for i, entry := range slices.Backward(list) {
		params, _ := entry.(ir.DictAttr)
		codec, _ := ir.AsString(params.Get("codec"))
		from, _ := params.Get("from").(*ir.Type)
		if codecs[codec].Lower == nil || from == nil || !from.IsFunction() {
			return nil, fn.Errorf("has an entry in %s that this release cannot read", Attr).
				WithHint("compile the source program again, or use the release that wrote this file")
		}
		stages[i], to = Stage{codec, from, to, params}, from
	}
	return stages, nil
}

func recognize(fn *ir.Op) (stages []Stage) {
	unused := slices.Clone(order)
	for to, i := typeOf(fn), 0; i < len(unused); i++ {
		if recognize := codecs[unused[i]].Recognize; recognize != nil {
			if s, ok := recognize(fn, to); ok {
				s.Codec, s.To = unused[i], to
				stages, to = slices.Insert(stages, 0, s), s.From
				if codecs[s.Codec].Whole {
					break
				}
				unused, i = slices.Delete(unused, i, i+1), -1
			}
		}
	}
	return stages
}

// Source gives the source function's type, with secrets as the values that they hide.
func Source(fn *ir.Op) (*ir.Type, error) {
	stages, err := Stages(fn)
	t := typeOf(fn)
	if len(stages) > 0 {
		t = stages[0].From
	}
	return stored(t), err
}

func stored(function *ir.Type) *ir.Type {
	each := func(types []*ir.Type) (out []*ir.Type) {
		for _, t := range types {
			out = append(out, t.Stored())
		}
		return out
	}
	return ir.FunctionType(each(function.Inputs()), each(function.Results()))
}

// Lower carries arguments through the stages. Memref arguments come as tensors, and get buffers of their own.
func Lower(m *interp.Machine, fn *ir.Op, stages []Stage, args []interp.Value) ([]interp.Value, error) {
	err := m.Guard(fn.Pos, func() {
		for _, s := range stages {
			args = codecs[s.Codec].Lower(m, s, args)
		}
		args = slices.Clone(args)
		for i, t := range typeOf(fn).Inputs() {
			args[i] = intoBuffer(args[i], t)
		}
	})
	return args, err
}

// Lift carries results back through the stages. Buffers come back as tensors.
func Lift(m *interp.Machine, fn *ir.Op, stages []Stage, results []interp.Value) ([]interp.Value, error) {
	err := m.Guard(fn.Pos, func() {
		results = slices.Clone(results)
		for i, result := range results {
			if buffer, ok := result.(*interp.Buffer); ok {
				results[i] = buffer.Contents()
			}
		}
		for _, s := range slices.Backward(stages) {
			results = codecs[s.Codec].Lift(m, s, results)
		}
	})
	return results, err
}

func intoBuffer(value interp.Value, t *ir.Type) interp.Value {
	if tensor, ok := value.(*num.Tensor); ok && t.Stored().IsMemRef() {
		return interp.NewBuffer(tensor)
	}
	return value
}
