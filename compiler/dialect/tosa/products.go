package tosa

import (
	"slices"

	"fhelab/compiler/num"
)

// products is the two factors of a sum of products, with their zero points taken off, and its result.
type products[T int64 | float64] struct {
	Node
	x, w, sums []T
	out        *num.Tensor
}

func centred[T int64 | float64](elements []T, zero int64) []T {
	elements = slices.Clone(elements)
	for i := range elements {
		elements[i] -= T(zero)
	}
	return elements
}

func start[T int64 | float64](n Node, out *num.Tensor, elements func(*num.Tensor) []T) products[T] {
	points := parameters.Of(n.Op.Def)
	p := products[T]{n, centred(elements(n.Values[0]), n.ZeroPoint(points[0])), centred(elements(n.Values[1]), n.ZeroPoint(points[1])), elements(out), out}
	if n.Op.Def.Operands()[2].Name == "bias" {
		for i, bias := 0, elements(n.Values[2]); i < len(p.sums); i++ {
			p.sums[i] = bias[i%len(bias)]
		}
	}
	return p
}

func summing(ints func(products[int64]), floats func(products[float64])) func(Node, *num.Tensor) {
	return func(n Node, out *num.Tensor) {
		if out.Kind() == num.Ints {
			ints(start(n, out, (*num.Tensor).Ints))
		} else {
			floats(start(n, out, (*num.Tensor).Floats))
		}
	}
}

func dot[T int64 | float64](a, b []T) (sum T) {
	for i, v := range a {
		sum += v * b[i]
	}
	return sum
}

// layer checks an op with an input, weights and a bias, of a rank. Channels picks from the weights'
// shape the number of input and output channels. It gives the latter.
func (n Node) layer(rank int, channels func(weights []int) (in, out int)) int {
	n.accumulates(3)
	n.zeroPoints("input_zp", "weight_zp")
	have := n.ranked(0, rank)[rank-1]
	in, out := channels(n.ranked(1, rank))
	n.need(have == in, "has %d channels in its input and %d in its weights", have, in)
	biases := n.ranked(2, 1)[0]
	n.need(biases == out || biases == 1, "has %d biases for %d output channels", biases, out)
	return out
}

func outerChannels(weights []int) (in, out int) { return weights[len(weights)-1], weights[0] }

const (
	layerTensors, layerPoints = "input weight bias", "input_zp weight_zp"
	layerAttrs                = "stride: array<i64>, acc_type?: type, local_bound?: bool"
	convAttrs                 = "pad: array<i64>, dilation: array<i64>, " + layerAttrs
	poolAttrs                 = "kernel: array<i64>, stride: array<i64>, pad: array<i64>"
	plainWindow               = "pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>"
)

var _ = define("fully_connected", spec{
	doc: "A dense layer: input [N, IC] times weight [OC, IC], plus bias. TOSA 1.0 writes it as a convolution.", tensors: layerTensors, parameters: layerPoints,
	example: "[[1, 2]] : 1x2xi8; [[3, 4], [5, -6]] : 2x2xi8; [100, 200] : 2xi32 {quantization_info = #tosa.conv_quant<input_zp = -1, weight_zp = 0>} -> 1x2xi32",
	want:    "[[118, 192]]",
	check: func(n Node) []int {
		channels := n.layer(2, outerChannels)
		return []int{n.Shapes[0][0], channels}
	},
	mean: summing(dense[int64], dense[float64]),
})

func dense[T int64 | float64](p products[T]) {
	in, out := outerChannels(p.Shapes[1])
	for i := range p.sums {
		p.poll()
		p.sums[i] += dot(p.x[i/out*in:][:in], p.w[i%out*in:])
	}
}

var _ = define("matmul", spec{
	doc: "Multiplies matrices, batch by batch: a [N, H, C] times b [N, C, W].", tensors: "a b", parameters: "a_zp b_zp",
	example: "[[[1, 2]]] : 1x1x2xi8; [[[3, 4], [5, 6]]] : 1x2x2xi8; -1 : 1xi8; 1 : 1xi8 -> 1x1x2xi32", want: "[[[16, 21]]]",
	check: func(n Node) []int {
		n.accumulates(2)
		n.zeroPoints("a_zp", "b_zp")
		a, b := n.ranked(0, 3), n.ranked(1, 3)
		n.need(a[2] == b[1] && (a[0] == b[0] || a[0] == 1 || b[0] == 1), "cannot multiply the shapes %v and %v", a, b)
		return []int{max(a[0], b[0]), a[1], b[2]}
	},
	mean: summing(matmul[int64], matmul[float64]),
})

func matmul[T int64 | float64](p products[T]) {
	a, b := p.Shapes[0], p.Shapes[1]
	for i, index := range num.Indices(p.out.Shape()) {
		p.poll()
		for c := range a[2] {
			p.sums[i] += p.x[(index[0]%a[0]*a[1]+index[1])*a[2]+c] * p.w[(index[0]%b[0]*b[1]+c)*b[2]+index[2]]
		}
	}
}

var _ = define("conv2d", spec{
	doc: "Convolves input [N, H, W, IC] with weight [OC, KH, KW, IC] and adds bias. Padding adds nothing to a sum.", tensors: layerTensors, parameters: layerPoints, attrs: convAttrs,
	example: "[[[[1], [2], [3]]]] : 1x1x3x1xi8; [[[[10], [1]]]] : 1x1x2x1xi8; 100 : 1xi32; -1 : 1xi8; 0 : 1xi8 " +
		"{pad = array<i64: 0, 0, 0, 1>, stride = array<i64: 1, 2>, dilation = array<i64: 1, 1>, acc_type = i32} -> 1x1x2x1xi32", want: "[[[[123], [140]]]]",
	check: func(n Node) []int { return n.slide(n.layer(4, outerChannels)) },
	mean:  summing(convolve[int64], convolve[float64]),
})

var _ = define("conv3d", spec{
	doc: "Convolves input [N, D, H, W, IC] with weight [OC, KD, KH, KW, IC] and adds bias.", tensors: layerTensors, parameters: layerPoints, attrs: convAttrs,
	example: "[[[[[1]]], [[[2]]]]] : 1x2x1x1x1xi8; [[[[[10]]], [[[1]]]]] : 1x2x1x1x1xi8; 100 : 1xi32; 0 : 1xi8; 0 : 1xi8 " +
		"{pad = array<i64: 0, 0, 0, 0, 0, 0>, stride = array<i64: 1, 1, 1>, dilation = array<i64: 1, 1, 1>} -> 1x1x1x1x1xi32", want: "[[[[[112]]]]]",
	check: func(n Node) []int { return n.slide(n.layer(5, outerChannels)) },
	mean:  summing(convolve[int64], convolve[float64]),
})

func convolve[T int64 | float64](p products[T]) {
	in, out := outerChannels(p.Shapes[1])
	filter := len(p.w) / out
	p.pixels(p.out, func(pixel int, taps []tap) {
		for c := range out {
			for _, t := range taps {
				p.sums[pixel*out+c] += dot(p.x[t.input*in:][:in], p.w[c*filter+t.kernel*in:])
			}
		}
	})
}

var _ = define("depthwise_conv2d", spec{
	doc: "Convolves each channel of input [N, H, W, C] with its own M filters, weight [KH, KW, C, M], and adds bias.", tensors: layerTensors, parameters: layerPoints, attrs: convAttrs,
	example: "[[[[1, 2]]]] : 1x1x1x2xi8; [[[[3, 4], [5, 6]]]] : 1x1x2x2xi8; 100 : 1xi32; 0 : 1xi8; 0 : 1xi8 {" + plainWindow + "} -> 1x1x1x4xi32", want: "[[[[103, 104, 110, 112]]]]",
	check: func(n Node) []int { return n.slide(n.layer(4, func(w []int) (int, int) { return w[2], w[2] * w[3] })) },
	mean:  summing(depthwise[int64], depthwise[float64]),
})

func depthwise[T int64 | float64](p products[T]) {
	in, each := p.Shapes[1][2], p.Shapes[1][3]
	p.pixels(p.out, func(pixel int, taps []tap) {
		for c := range in * each {
			for _, t := range taps {
				p.sums[pixel*in*each+c] += p.x[t.input*in+c/each] * p.w[t.kernel*in*each+c]
			}
		}
	})
}

var _ = define("transpose_conv2d", spec{
	doc: "Adds a copy of weight [OC, KH, KW, IC] for each pixel of input [N, H, W, IC], stride apart, and adds bias.", tensors: layerTensors, parameters: layerPoints,
	attrs: "out_pad: array<i64>, " + layerAttrs,
	example: "[[[[1], [2]]]] : 1x1x2x1xi8; [[[[1], [10], [100]]]] : 1x1x3x1xi8; 0 : 1xi32; 0 : 1xi8; 0 : 1xi8 " +
		"{out_pad = array<i64: 0, 0, 0, -1>, stride = array<i64: 1, 2>} -> 1x1x4x1xi32", want: "[[[[1], [10], [102], [20]]]]",
	check: func(n Node) []int {
		channels := n.layer(4, outerChannels)
		shape, pad := slices.Clone(n.Shapes[0]), n.List("out_pad", 4)
		for k, stride := range n.listFrom("stride", 2, 1) {
			shape[k+1] = (shape[k+1]-1)*stride + pad[2*k] + pad[2*k+1] + n.Shapes[1][k+1]
		}
		shape[3] = channels
		return shape
	},
	mean: summing(spread[int64], spread[float64]),
})

func spread[T int64 | float64](p products[T]) {
	in, out := outerChannels(p.Shapes[1])
	pad, stride := p.List("out_pad", 4), p.List("stride", 2)
	for pixel, at := range num.Indices(p.Shapes[0][:3]) {
		p.poll()
		for k, w := range num.Indices(p.Shapes[1][:3]) {
			if to, inside := position(p.out.Shape()[:3], []int{at[0], at[1]*stride[0] + pad[0] + w[1], at[2]*stride[1] + pad[2] + w[2]}); inside {
				p.sums[to*out+w[0]] += dot(p.x[pixel*in:][:in], p.w[k*in:])
			}
		}
	}
}
