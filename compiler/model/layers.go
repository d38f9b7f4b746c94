package model

import (
	"cmp"
	"math"
	"reflect"
	"slices"

	"fhelab/compiler/dialect/arith"
	"fhelab/compiler/dialect/tensor"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
)

type layerKind uint8

const (
	inputLayer layerKind = iota
	reshapeLayer
	denseLayer
	convLayer
	averageLayer
	maxLayer
	scaleLayer
	reluLayer
	tableLayer
	sumLayer
)

// layer is how a tensor was made from an argument, as far as Quantize needs to know.
type layer struct {
	kind          layerKind
	value         *ir.Value
	input, other  *layer
	weights, bias *Array
	window        Window
	function      func(float64) float64
}

// then records that y is a layer on x.
func (x Tensor) then(y Tensor, l layer) Tensor {
	if y.layer = nil; x.layer != nil {
		l.input, l.value = x.layer, y.value
		y.layer = &l
	}
	return y
}

// weighted is then for a layer that Quantize can take only if its weights are constants.
func (x Tensor) weighted(y Tensor, l layer, w Tensor, bias any) Tensor {
	if w.value.Constant() == nil || isTensor(bias) {
		return y
	}
	if l.weights, l.bias = NewArray(w.value.Constant()), Zeros(w.Shape()[0]); !absent(bias) {
		l.bias = NewArray(bias)
	}
	return x.then(y, l)
}

// absent also sees the nil of a typed variable, such as a struct's unset field.
func absent(bias any) bool {
	v := reflect.ValueOf(bias)
	return bias == nil || (v.Kind() == reflect.Pointer || v.Kind() == reflect.Slice) && v.IsNil()
}

// biased adds one number for each of count channels, along the axis that has so many axes after it.
func (x Tensor) biased(bias any, count, axesAfter int) Tensor {
	if absent(bias) {
		return x
	}
	b := x.operand(bias)
	if !slices.Equal(b.Shape(), []int{count}) {
		failf("the bias has the shape %v, but there are %d outputs", b.Shape(), count)
	}
	return x.Add(b.Reshape(append([]int{count}, slices.Repeat([]int{1}, axesAfter)...)...))
}

// Dense is a fully connected layer on a vector or a batch of rows. As in PyTorch, the weights have
// the shape [outputs, inputs]. The bias may be nil.
func (x Tensor) Dense(weights, bias any) Tensor {
	w := x.operand(weights)
	shape, sizes := x.Shape(), w.Shape()
	if len(sizes) != 2 || len(shape) < 1 || len(shape) > 2 || shape[len(shape)-1] != sizes[1] {
		failf("Dense on the shape %v needs weights of the shape [outputs %d], not %v", shape, append(shape, 1)[max(len(shape)-1, 0)], sizes)
	}
	var y Tensor
	if len(shape) == 1 {
		y = x.MatVec(w)
	} else {
		y = x.MatMul(w.Transpose())
	}
	return x.weighted(y.biased(bias, sizes[0], 0), layer{kind: denseLayer}, w, bias)
}

// Window says how a convolution moves. A zero Stride or Dilation is 1.
type Window struct{ Stride, Padding, Dilation int }

// images gives x as [batch, channels, height, width], with the sizes that a window leaves.
func (x Tensor) images(method string, w Window, height, width int) (batch Tensor, sizes []int, attrs []ir.NamedAttr) {
	shape := x.Shape()
	if len(shape) != 3 && len(shape) != 4 {
		failf("%s needs the shape [channels height width], with or without a batch before it, not %v", method, shape)
	}
	batch = x.Reshape(append([]int{-1}, shape[len(shape)-3:]...)...)
	for i, extent := range []int{height, width} {
		room := batch.Shape()[2+i] + 2*w.Padding - (extent-1)*w.Dilation - 1
		if room < 0 || min(w.Stride, w.Dilation, extent) < 1 || w.Padding < 0 {
			failf("a window of %dx%d with %+v does not fit the shape %v", height, width, w, shape)
		}
		sizes = append(sizes, room/w.Stride+1)
	}
	if b, pad := x.model.builder(), []int{0, 0, w.Padding, w.Padding}; w.Padding > 0 {
		batch = x.model.wrap(tensor.NewPad(b, batch.value, pad, pad, arith.Number(b, x.elem(), 0)))
	}
	pair := func(name string, v int) ir.NamedAttr {
		return ir.Named(name, ir.Constant(num.Splat([]int{2}, int64(v)), ir.VectorType([]int{2}, ir.I64)))
	}
	return batch, sizes, []ir.NamedAttr{pair("strides", w.Stride), pair("dilations", w.Dilation)}
}

// unbatched drops the batch axis that images added.
func (x Tensor) unbatched(y Tensor) Tensor { return y.Reshape(y.Shape()[4-len(x.Shape()):]...) }

// Conv2D is a convolution with filters of the shape [outputs, channels, height, width], as in
// PyTorch. The bias may be nil, and the Window left out.
func (x Tensor) Conv2D(filters, bias any, window ...Window) Tensor {
	f, w := x.operand(filters), append(window, Window{})[0]
	w.Stride, w.Dilation = cmp.Or(w.Stride, 1), cmp.Or(w.Dilation, 1)
	sizes := f.Shape()
	if len(sizes) != 4 {
		failf("Conv2D needs filters of the shape [outputs channels height width], not %v", sizes)
	}
	batch, out, attrs := x.images("Conv2D", w, sizes[2], sizes[3])
	if channels := batch.Shape()[1]; channels != sizes[1] {
		failf("the filters %v are for %d channels, but the shape %v has %d", sizes, sizes[1], x.Shape(), channels)
	}
	y := batch.named("conv_2d_nchw_fchw", f, x.zeros(append([]int{batch.Shape()[0], sizes[0]}, out...)), attrs...)
	return x.weighted(x.unbatched(y).biased(bias, sizes[0], 2), layer{kind: convLayer, window: w}, f, bias)
}

func (x Tensor) pool(method, op string, size int, start float64) Tensor {
	batch, out, attrs := x.floats(method).images(method, Window{Stride: size, Dilation: 1}, size, size)
	b := x.model.builder()
	window := x.model.wrap(b.Value(tensor.Empty, ir.TensorType([]int{size, size}, x.elem())))
	return x.unbatched(batch.named(op, window, arith.Number(b, ir.TensorType(append(batch.Shape()[:2], out...), x.elem()), start), attrs...))
}

// AvgPool2D averages squares of a size that do not overlap.
func (x Tensor) AvgPool2D(size int) Tensor {
	y := x.pool("AvgPool2D", "pooling_nchw_sum", size, 0).Mul(1 / float64(size*size))
	return x.then(y, layer{kind: averageLayer, window: Window{Stride: size}})
}

// MaxPool2D keeps the largest of squares of a size that do not overlap.
func (x Tensor) MaxPool2D(size int) Tensor {
	return x.then(x.pool("MaxPool2D", "pooling_nchw_max", size, math.Inf(-1)), layer{kind: maxLayer, window: Window{Stride: size}})
}

// BatchNorm is batch normalization at inference, with PyTorch's epsilon of 1e-5. Each argument has
// one number for each channel: of an image, or else along the last axis.
func (x Tensor) BatchNorm(weight, bias, mean, variance any) Tensor {
	shape, axesAfter := x.floats("BatchNorm").Shape(), 0
	if checkAxis(shape, 0); len(shape) > 2 {
		axesAfter = 2
	}
	channels := shape[len(shape)-1-axesAfter]
	var data [4][]float64
	for i, given := range []any{weight, bias, mean, variance} {
		if data[i] = NewArray(given).Data; len(data[i]) != channels {
			failf("BatchNorm on the shape %v needs %d numbers in each argument, not %d", shape, channels, len(data[i]))
		}
	}
	scale, shift := Zeros(channels), Zeros(channels)
	for c := range channels {
		if data[3][c] < 0 {
			failf("the variance of channel %d is negative", c)
		}
		scale.Data[c] = data[0][c] / math.Sqrt(data[3][c]+1e-5)
		shift.Data[c] = data[1][c] - scale.Data[c]*data[2][c]
	}
	y := x.Mul(scale.Reshape(append([]int{channels}, slices.Repeat([]int{1}, axesAfter)...)...)).biased(shift, channels, axesAfter)
	return x.then(y, layer{kind: scaleLayer, weights: scale, bias: shift})
}

// ReLU is max(x, 0).
func (x Tensor) ReLU() Tensor { return x.then(x.Max(0), layer{kind: reluLayer}) }

// Square is x * x, the activation that CKKS computes exactly.
func (x Tensor) Square() Tensor {
	return x.then(x.Mul(x), layer{kind: tableLayer, function: func(v float64) float64 { return v * v }})
}

func (x Tensor) activation(method, op string, f func(float64) float64) Tensor {
	v := x.floats(method).value
	return x.then(x.bounded(x.model.wrap(x.model.builder().Value(ir.Lookup(op), v.Type, v))), layer{kind: tableLayer, function: f})
}

// Sigmoid is 1 / (1 + exp(-x)).
func (x Tensor) Sigmoid() Tensor {
	return x.activation("Sigmoid", "math_ext.sigmoid", func(v float64) float64 { return 1 / (1 + math.Exp(-v)) })
}

// Tanh is the hyperbolic tangent.
func (x Tensor) Tanh() Tensor { return x.activation("Tanh", "math.tanh", math.Tanh) }

// Exp is the exponential.
func (x Tensor) Exp() Tensor { return x.activation("Exp", "math.exp", math.Exp) }

// Log is the natural logarithm.
func (x Tensor) Log() Tensor { return x.activation("Log", "math.log", math.Log) }

// Sqrt is the square root.
func (x Tensor) Sqrt() Tensor { return x.activation("Sqrt", "math.sqrt", math.Sqrt) }

// Abs is the absolute value.
func (x Tensor) Abs() Tensor {
	if !x.elem().IsFloat() {
		return x.Max(x.Neg())
	}
	return x.activation("Abs", "math.absf", math.Abs)
}
