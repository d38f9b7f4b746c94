// Package model builds programs for fhelab in Go, in the manner of PyTorch.
//
// Misuse, such as shapes that do not fit, panics with an error. A Go cell shows it at its line; a
// compiled program can catch it with Try.
package model

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"

	"fhelab/compiler/dialect/affine"
	_ "fhelab/compiler/dialect/all"
	"fhelab/compiler/dialect/arith"
	"fhelab/compiler/dialect/fn"
	"fhelab/compiler/eval"
	"fhelab/compiler/ir"
	"fhelab/compiler/rewrite"
	"fhelab/compiler/syntax"
	"fhelab/internal/arrays"
	"fhelab/internal/host"
)

func failf(format string, args ...any) { panic(fmt.Errorf(format, args...)) }

// Try runs code that uses this package, and gives its misuse as an error.
func Try(code func()) (err error) {
	defer func() {
		if panicked := recover(); panicked != nil {
			var bug runtime.Error
			if err, _ = panicked.(error); err == nil || errors.As(err, &bug) {
				panic(panicked)
			}
		}
	}()
	code()
	return nil
}

// Type is the type of a tensor's elements.
type Type string

// The element types.
const (
	F32  Type = "f32"
	F64  Type = "f64"
	Bool Type = "i1"
	I8   Type = "i8"
	I16  Type = "i16"
	I32  Type = "i32"
	I64  Type = "i64"
)

func (t Type) ir() *ir.Type {
	parsed, _ := syntax.ParseAttr(string(t))
	elem, ok := parsed.(*ir.Type)
	if !ok || !elem.IsNumber() || elem.Width() > 64 {
		failf("%q is no element type; use one such as model.F32 or model.I16", string(t))
	}
	return elem
}

// typeOf is a tensor type, or without a shape the scalar type.
func typeOf(shape []int, elem *ir.Type) *ir.Type {
	if len(shape) == 0 {
		return elem
	}
	return ir.TensorType(shape, elem)
}

// Model is one function under construction.
type Model struct {
	module   *ir.Module
	function *ir.Op
	block    *ir.Block     // where ops go: the function's body, or a loop's
	argAttrs []ir.DictAttr // Return sets them, and the type, once for all arguments
	results  []Tensor
	// Input and Output are set on a model from Quantize.
	Input, Output Quantization
}

// New starts a function of that name.
func New(name string) *Model {
	m := &Model{module: ir.NewModule()}
	b := ir.AtEnd(m.module.Body())
	b.Pos = host.Caller()
	m.module.Top.Pos, m.function = b.Pos, fn.New(b, name, nil, nil)
	m.block = m.function.Body()
	return m
}

// builder gives the ops that it makes the caller's line.
func (m *Model) builder() *ir.Builder {
	if last := m.block.Last(); last != nil && last.Def == fn.Return {
		failf("the model @%s is finished: Return has been called", fn.Name(m.function))
	}
	b := ir.AtEnd(m.block)
	b.Pos = host.Caller()
	return b
}

// Secret adds a private argument. Without a shape it is a scalar.
func (m *Model) Secret(t Type, shape ...int) Tensor {
	x := m.Public(t, shape...)
	m.argAttrs[x.value.Index()] = ir.Dict(ir.Named("secret.secret", ir.UnitAttr{}))
	return x
}

// Public adds an argument that the server may see.
func (m *Model) Public(t Type, shape ...int) Tensor {
	m.builder()
	checkShape(shape)
	arg := m.function.Body().AddArg(typeOf(shape, t.ir()))
	m.argAttrs = append(m.argAttrs, ir.DictAttr{})
	return Tensor{model: m, value: arg, layer: &layer{kind: inputLayer, value: arg}}
}

// Const adds a constant from anything that NewArray takes. Most methods take such data directly.
func (m *Model) Const(t Type, data any) Tensor { return m.constant(t.ir(), NewArray(data)) }

func (m *Model) constant(elem *ir.Type, a *Array) Tensor {
	t := typeOf(a.Shape, elem)
	return m.wrap(arith.Const(m.builder(), t, a.as(t)))
}

func (m *Model) wrap(v *ir.Value) Tensor { return Tensor{model: m, value: v} }

// For adds a loop that stays a loop. The body is called once, with the trip's number and the carried
// values, and gives those of the next trip. For gives the last.
func (m *Model) For(trips int, start []Tensor, body func(i Tensor, carried []Tensor) []Tensor) []Tensor {
	outer, inits := m.block, m.values(start)
	defer func() { m.block = outer }()
	var failure error
	loop := affine.NewFor(m.builder(), 0, max(trips, 0), 1, inits, func(b *ir.Builder, i *ir.Value, carried []*ir.Value) (next []*ir.Value) {
		m.block = b.Block()
		failure = Try(func() {
			if next = m.values(body(m.wrap(i), m.wrapAll(carried))); !slices.Equal(ir.TypesOf(next), ir.TypesOf(inits)) {
				failf("the loop starts with %v, but its body gives %v", ir.TypesOf(inits), ir.TypesOf(next))
			}
		})
		return next
	})
	if failure != nil {
		loop.Erase()
		panic(failure)
	}
	return m.wrapAll(loop.Results)
}

func (m *Model) wrapAll(values []*ir.Value) (tensors []Tensor) {
	for _, v := range values {
		tensors = append(tensors, m.wrap(v))
	}
	return tensors
}

func (m *Model) values(tensors []Tensor) (values []*ir.Value) {
	for _, t := range tensors {
		if t.model != m {
			failf("a tensor is not of this model")
		}
		values = append(values, t.use())
	}
	return values
}

// Return finishes the model with its results, and gives it.
func (m *Model) Return(results ...Tensor) *Model {
	if m.block != m.function.Body() {
		failf("Return cannot be called inside a loop")
	}
	m.builder().Op(fn.Return, m.values(results), nil)
	fn.Retype(m.function)
	fn.UpdateArgAttrs(m.function, func(i int, _ ir.DictAttr) ir.DictAttr { return m.argAttrs[i] })
	rewrite.EraseDead(m.function)
	if err := ir.Verify(m.module); err != nil {
		panic(err)
	}
	m.module.Freeze()
	m.results = results
	return m
}

// Module gives the finished program, which must not be changed; passes work on copies.
func (m *Model) Module() *ir.Module {
	if last := m.function.Body().Last(); last == nil || last.Def != fn.Return {
		failf("the model @%s has no results yet; call Return first", fn.Name(m.function))
	}
	return m.module
}

// MLIR gives the finished program's text.
func (m *Model) MLIR() string { return syntax.Print(m.Module()) }

func (m *Model) String() string {
	return "model @" + fn.Name(m.function) + ": " + ir.FunctionType(ir.TypesOf(m.function.Body().Args), fn.Type(m.function).Results()).String()
}

// Run computes the results in the clear. Each argument is anything that NewArray takes.
func (m *Model) Run(args ...any) (results []*Array) {
	module := m.Module()
	inputs := arrays.Arguments(fn.Type(m.function).Inputs(), len(args), func(i int) ([]int, []float64) {
		a := NewArray(args[i])
		return a.Shape, a.Data
	})
	values, _, err := eval.Plain(context.Background(), module, "", inputs)
	if err != nil {
		panic(err)
	}
	for _, value := range values {
		results = append(results, NewArray(value))
	}
	return results
}
