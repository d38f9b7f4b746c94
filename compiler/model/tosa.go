package model

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"fhelab/compiler/diag"
	"fhelab/compiler/dialect/fn"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
	"fhelab/compiler/syntax"
)

// tosaWriter writes layers as TOSA 1.0, one op to a line.
type tosaWriter struct {
	spans map[*ir.Value]span
	done  map[*layer]quantized
	lines []string
	from  []diag.Pos // the Go line of each
	pos   diag.Pos
}

// quantized is a TOSA value.
type quantized struct {
	name string
	typ  *ir.Type
	Quantization
}

func (w *tosaWriter) model(name string, input *ir.Type, last *layer) *Model {
	result := w.layer(last)
	text := fmt.Sprintf("func.func %s(%%x: %s {secret.secret}) -> %s {\n%s\nreturn %s : %[3]s\n}",
		ir.Text(ir.SymbolAttr(name)), input.WithElem(ir.I8), result.typ, strings.Join(w.lines, "\n"), result.name)
	module, err := syntax.Parse(context.Background(), diag.NewSource("quantized "+name, text))
	if err != nil {
		panic(err)
	}
	first := last
	for first.input != nil {
		first = first.input
	}
	m := &Model{module: module, function: fn.All(module)[0], Input: w.done[first].Quantization, Output: result.Quantization}
	m.block = m.function.Body()
	for op := range module.Top.Walk() {
		if line := op.Pos.Line() - 2; line >= 0 && line < len(w.from) {
			op.Pos = w.from[line]
		} else {
			op.Pos = first.value.Pos()
		}
	}
	module.Freeze()
	return m
}

func (w *tosaWriter) op(name, attrs string, result *ir.Type, operands ...quantized) quantized {
	var names []string
	var types []*ir.Type
	for _, operand := range operands {
		names, types = append(names, operand.name), append(types, operand.typ)
	}
	q := quantized{name: fmt.Sprintf("%%%d", len(w.lines)), typ: result}
	if len(operands) > 0 {
		q.Quantization = operands[0].Quantization
	}
	line := fmt.Sprintf("%s = tosa.%s %s {%s} : %s", q.name, name, strings.Join(names, ", "), attrs, ir.FunctionType(types, []*ir.Type{result}))
	if name == "const" {
		line = fmt.Sprintf(`%s = "tosa.const"() <{%s}> : () -> %s`, q.name, attrs, result)
	}
	w.lines, w.from = append(w.lines, line), append(w.from, w.pos)
	return q
}

func dense(elem *ir.Type, a *Array) (string, *ir.Type) {
	t := ir.TensorType(a.Shape, elem)
	return "values = " + ir.Text(ir.Constant(a.as(t), t)), t
}

func (w *tosaWriter) constant(elem *ir.Type, data any) quantized {
	values, t := dense(elem, NewArray(data))
	return w.op("const", values, t)
}

func (w *tosaWriter) reshape(x quantized, shape ...int) quantized {
	if slices.Equal(x.typ.Shape(), shape) {
		return x
	}
	return w.op("reshape", "", x.typ.WithShape(shape), x, w.shape(shape))
}

func (w *tosaWriter) transpose(x quantized, order ...int) quantized {
	return w.op("transpose", "perms = "+ir.Text(ir.IntArray(ir.I32, order)), x.typ.WithShape(permuted(x.typ.Shape(), order)), x)
}

// rescale multiplies by one factor, or one for each channel, and moves to another type and zero point.
func (w *tosaWriter) rescale(x quantized, factors []float64, elem *ir.Type, to Quantization) quantized {
	var multipliers, shifts []int
	for _, factor := range factors {
		// Sixteen bits of multiplier are plenty for an int8 result, and cost far fewer bootstraps than 31.
		fraction, exponent := math.Frexp(factor)
		shift := min(15-exponent, 62)
		if shift < 2 {
			failf("a layer's values are too small beside its weights for int8; are the samples typical?")
		}
		multipliers, shifts = append(multipliers, int(math.Round(math.Ldexp(fraction, shift+exponent)))), append(shifts, shift)
	}
	attrs := fmt.Sprintf("input_unsigned = false, output_unsigned = false, per_channel = %v, rounding_mode = SINGLE_ROUND, scale32 = true", len(factors) > 1)
	y := w.op("rescale", attrs, x.typ.WithElem(elem), x, w.constant(ir.I32, multipliers), w.constant(ir.I8, shifts),
		w.constant(x.typ.Elem(), []int{x.Zero}), w.constant(elem, []int{to.Zero}))
	y.Quantization = to
	return y
}

func (w *tosaWriter) rangeOf(l *layer) Quantization {
	s := w.spans[l.value]
	if math.IsNaN(s.high-s.low) || math.IsInf(s.high-s.low, 0) {
		failf("the layer at %s gives no finite value on some sample", l.value.Pos())
	}
	return s.quantization()
}

func (w *tosaWriter) layer(l *layer) quantized {
	if _, known := w.done[l]; !known {
		w.done[l] = w.write(l, w.rangeOf(l))
	}
	return w.done[l]
}

// write gives l's value in the quantization to, where the layer leaves the choice.
func (w *tosaWriter) write(l *layer, to Quantization) quantized {
	switch l.kind {
	case inputLayer:
		return quantized{"%x", l.value.Type.WithElem(ir.I8), to}
	case scaleLayer:
		return w.write(foldScale(l), to)
	case reluLayer:
		if kind := l.input.kind; kind == denseLayer || kind == convLayer || kind == scaleLayer {
			return w.write(l.input, to) // the range starts at zero, so saturating is the ReLU
		}
	}
	x, shape := w.layer(l.input), l.value.Type.Shape()
	if l.other != nil {
		w.layer(l.other)
	}
	switch w.pos = l.value.Pos(); l.kind {
	case reshapeLayer:
		return w.reshape(x, shape...)
	case denseLayer:
		rows := w.reshape(x, reshaped(x.typ.Shape(), []int{-1, 1, 1, l.weights.Shape[1]})...)
		filters := l.weights.Reshape(l.weights.Shape[0], 1, 1, -1)
		return w.reshape(w.convolve(rows, filters, l.bias, Window{1, 0, 1}, []int{1, 1}, to), shape...)
	case reluLayer:
		return w.op("clamp", fmt.Sprintf("min_val = %d : i8, max_val = 127 : i8", x.Zero), x.typ, x)
	case tableLayer:
		table := make([]float64, 256)
		for i := range table {
			table[i] = to.quantize(l.function(x.real(float64(i - 128))))
		}
		y := w.op("table", "", x.typ, x, w.constant(ir.I8, table))
		y.Quantization = to
		return y
	case sumLayer:
		const spareBits = 8
		fine := Quantization{Scale: to.Scale / (1 << spareBits)}
		widen := func(q quantized) quantized { return w.rescale(q, []float64{q.Scale / fine.Scale}, ir.I32, fine) }
		return w.rescale(w.op("add", "", x.typ.WithElem(ir.I32), widen(x), widen(w.done[l.other])), []float64{1.0 / (1 << spareBits)}, ir.I8, to)
	}
	return w.onImages(l, x, to)
}

// onImages runs a convolution or pooling with the channels last, as TOSA has them.
func (w *tosaWriter) onImages(l *layer, x quantized, to Quantization) quantized {
	from, shape := x.typ.Shape(), l.value.Type.Shape()
	x = w.transpose(w.reshape(x, reshaped(from, append([]int{-1}, from[len(from)-3:]...))...), 0, 2, 3, 1)
	sizes := shape[len(shape)-2:]
	if l.kind == convLayer {
		x = w.convolve(x, l.weights.Transpose(0, 2, 3, 1), l.bias, l.window, sizes, to)
		return w.reshape(w.transpose(x, 0, 3, 1, 2), shape...)
	}
	size := l.window.Stride
	x = w.crop(x, sizes[0]*size, sizes[1]*size)
	t := x.typ.WithShape([]int{x.typ.Shape()[0], sizes[0], sizes[1], x.typ.Shape()[3]})
	attrs := fmt.Sprintf("kernel = array<i64: %[1]d, %[1]d>, stride = array<i64: %[1]d, %[1]d>, pad = array<i64: 0, 0, 0, 0>", size)
	if l.kind == maxLayer {
		x = w.op("max_pool2d", attrs, t, x)
	} else {
		zero := w.constant(ir.I8, []int{x.Zero})
		x = w.op("avg_pool2d", attrs+", acc_type = i32", t, x, zero, zero)
	}
	return w.reshape(w.transpose(x, 0, 3, 1, 2), shape...)
}

// crop drops the rows and columns that no window reaches, since TOSA wants windows to fit exactly.
func (w *tosaWriter) crop(x quantized, height, width int) quantized {
	from := x.typ.Shape()
	shape := []int{from[0], min(height, from[1]), min(width, from[2]), from[3]}
	if slices.Equal(from, shape) {
		return x
	}
	return w.op("slice", "", x.typ.WithShape(shape), x, w.shape(make([]int, 4)), w.shape(shape))
}

func (w *tosaWriter) shape(sizes []int) quantized {
	values, _ := dense(ir.Index, NewArray(sizes))
	t, _ := syntax.ParseAttr(fmt.Sprintf("!tosa.shape<%d>", len(sizes)))
	return w.op("const_shape", values, t.(*ir.Type))
}

// convolve quantizes each output's filter by itself, and rescales the sums.
func (w *tosaWriter) convolve(x quantized, filters, bias *Array, window Window, sizes []int, to Quantization) quantized {
	outputs := filters.Shape[0]
	weights, biases, factors := Zeros(filters.Shape...), Zeros(outputs), make([]float64, outputs)
	per := num.Count(filters.Shape[1:])
	for c := range outputs {
		filter := filters.Data[c*per:][:per]
		// The floor keeps the bias of a filter that is nearly zero inside 32 bits.
		scale := max(slices.Max(filter)/127, -slices.Min(filter)/127, math.Abs(bias.Data[c])/x.Scale/(1<<24), 1e-12)
		for i, v := range filter {
			weights.Data[c*per+i] = math.Round(v / scale)
		}
		biases.Data[c], factors[c] = math.Round(bias.Data[c]/(scale*x.Scale)), scale*x.Scale/to.Scale
	}
	var reach, after [2]int
	for i := range reach {
		reach[i] = (sizes[i]-1)*window.Stride + (filters.Shape[1+i]-1)*window.Dilation + 1 - window.Padding
		after[i] = max(reach[i]-x.typ.Shape()[1+i], 0)
	}
	x = w.crop(x, reach[0], reach[1])
	attrs := fmt.Sprintf("acc_type = i32, dilation = array<i64: %[1]d, %[1]d>, stride = array<i64: %[2]d, %[2]d>, pad = array<i64: %[3]d, %[4]d, %[3]d, %[5]d>",
		window.Dilation, window.Stride, window.Padding, after[0], after[1])
	sums := w.op("conv2d", attrs, ir.TensorType([]int{x.typ.Shape()[0], sizes[0], sizes[1], outputs}, ir.I32), x,
		w.constant(ir.I8, weights), w.constant(ir.I32, biases), w.constant(ir.I8, []int{x.Zero}), w.constant(ir.I8, []int{0}))
	sums.Zero = 0
	return w.rescale(sums, factors, ir.I8, to)
}

// foldScale merges a batch normalization into the weights of the layer before it.
func foldScale(norm *layer) *layer {
	folded := *norm.input
	if folded.kind == scaleLayer {
		folded = *foldScale(norm.input)
	}
	if folded.kind != denseLayer && folded.kind != convLayer {
		failf("Quantize takes BatchNorm only right after Dense or Conv2D, unlike the one at %s", norm.value.Pos())
	}
	weights, bias := mapped(folded.weights, func(v float64) float64 { return v }), Zeros(folded.bias.Shape...)
	per := num.Count(weights.Shape[1:])
	for c, scale := range norm.weights.Data {
		bias.Data[c] = scale*folded.bias.Data[c] + norm.bias.Data[c]
		for i := range per {
			weights.Data[c*per+i] *= scale
		}
	}
	folded.weights, folded.bias = weights, bias
	return &folded
}
