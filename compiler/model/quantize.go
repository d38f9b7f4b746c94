package model

import (
	"context"
	"math"
	"slices"

	"fhelab/compiler/dialect/fn"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
)

// Quantization maps a real number x to the int8 nearest to x/Scale + Zero.
type Quantization struct {
	Scale float64
	Zero  int
}

func (q Quantization) quantize(v float64) float64 {
	if math.IsNaN(v) { // outside a function's domain, which the samples did not reach
		return float64(q.Zero)
	}
	return min(max(math.Round(v/q.Scale)+float64(q.Zero), -128), 127)
}

func (q Quantization) real(v float64) float64 { return (v - float64(q.Zero)) * q.Scale }

func mapped(data any, f func(float64) float64) *Array {
	a := NewArray(data)
	out := &Array{Shape: a.Shape}
	for _, v := range a.Data {
		out.Data = append(out.Data, f(v))
	}
	return out
}

// Quantize gives the int8 values for real ones.
func (q Quantization) Quantize(data any) *Array { return mapped(data, q.quantize) }

// Dequantize gives the real values that int8 ones stand for.
func (q Quantization) Dequantize(data any) *Array { return mapped(data, q.real) }

// span is a range of real values that includes zero, which must be exact for padding and ReLU.
type span struct{ low, high float64 }

func (s span) quantization() Quantization {
	scale := max(s.high-s.low, 1e-6) / 255
	return Quantization{scale, int(math.Round(-128 - s.low/scale))}
}

// Quantize makes an int8 TOSA model of a finished float one with one argument and one result. The
// samples, one to each entry along their first axis, give every layer its range. The new model's Input
// and Output convert values.
//
// It takes Dense and Conv2D with constant weights, BatchNorm after them, pooling, reshapes, activations,
// arithmetic with one number, and sums of two such tensors.
func (m *Model) Quantize(samples any) *Model {
	m.Module()
	inputs := fn.Type(m.function).Inputs()
	if len(inputs) != 1 || len(m.results) != 1 || !inputs[0].Elem().IsFloat() || !inputs[0].IsShaped() {
		failf("Quantize needs one float tensor as the argument and one result, but this is the %s", m)
	}
	last := m.results[0].layer
	if last == nil {
		failf("Quantize takes only layers with constant weights, and the result, made at %s, rests on something else", m.results[0].value.Pos())
	}
	w := &tosaWriter{spans: m.calibrate(NewArray(samples)), done: map[*layer]quantized{}}
	return w.model(fn.Name(m.function), inputs[0], last)
}

func (m *Model) calibrate(samples *Array) map[*ir.Value]span {
	spans := map[*ir.Value]span{}
	cover := func(v *ir.Value, value interp.Value) {
		if !v.Type.Elem().IsFloat() || v.Constant() != nil {
			return
		}
		data := NewArray(value).Data
		spans[v] = span{min(spans[v].low, slices.Min(data)), max(spans[v].high, slices.Max(data))}
	}
	machine := interp.New(context.Background(), m.module)
	machine.Observe = func(c *interp.Call) {
		if c.Op.Parent() == m.function {
			for i, result := range c.Op.Results {
				cover(result, c.Out[i])
			}
		}
	}
	arg := m.function.Body().Args[0]
	if checkAxis(samples.Shape, 0); samples.Shape[0] == 0 {
		failf("Quantize needs at least one sample")
	}
	for i := range samples.Shape[0] {
		value := samples.Row(i).Reshape(arg.Type.Shape()...).as(arg.Type)
		cover(arg, value)
		if _, err := machine.Invoke(m.function, []interp.Value{value}); err != nil {
			panic(err)
		}
	}
	return spans
}
