package tosa

import (
	"slices"

	"fhelab/compiler/num"
)

// Window says how a convolution or a pool moves over the axes between the batch and the channels.
type Window struct {
	Kernel, Stride, Dilation []int
	// Pad holds, for each axis, the amount before and the amount after.
	Pad []int
}

// Window reads a convolution, other than a transposed one, or a pool.
func (n Node) Window() Window {
	axes := len(n.shape(0)) - 2
	w := Window{Stride: n.listFrom("stride", axes, 1), Pad: n.listFrom("pad", 2*axes, 0), Dilation: slices.Repeat([]int{1}, axes)}
	switch _, pool := n.Op.Def.OwnAttr("kernel"); {
	case pool:
		w.Kernel = n.listFrom("kernel", axes, 1)
		for k, pad := range w.Pad {
			n.need(pad < w.Kernel[k/2], "has the padding %v, which is not less than its kernel, %v", w.Pad, w.Kernel)
		}
		return w
	case n.Op.Name() == "tosa.depthwise_conv2d":
		w.Kernel = n.shape(1)[:axes]
	default:
		w.Kernel = n.shape(1)[1 : 1+axes]
	}
	w.Dilation = n.listFrom("dilation", axes, 1)
	return w
}

// slide gives the shape of a result with so many channels.
func (n Node) slide(channels int) []int {
	w, shape := n.Window(), slices.Clone(n.shape(0))
	for k, size := range w.Kernel {
		room := shape[k+1] + w.Pad[2*k] + w.Pad[2*k+1] - (size-1)*w.Dilation[k] - 1
		n.need(room >= 0, "has a kernel, %v, that does not fit in its input, %v", w.Kernel, n.Shapes[0])
		shape[k+1] = room/w.Stride[k] + 1
	}
	shape[len(shape)-1] = channels
	return shape
}

// A tap pairs a pixel of the input with one of the kernel, by their row-major positions.
type tap struct{ input, kernel int }

// pixels calls visit with each pixel of the result and those of its taps that lie inside the input.
func (n Node) pixels(out *num.Tensor, visit func(pixel int, taps []tap)) {
	w, last := n.Window(), len(out.Shape())-1
	var taps []tap
	at := make([]int, last)
	for pixel, index := range num.Indices(out.Shape()[:last]) {
		taps, at[0] = taps[:0], index[0]
		for k, offset := range num.Indices(w.Kernel) {
			if k%4096 == 0 {
				n.poll()
			}
			for axis := range offset {
				at[axis+1] = index[axis+1]*w.Stride[axis] + offset[axis]*w.Dilation[axis] - w.Pad[2*axis]
			}
			if input, inside := position(n.Shapes[0][:last], at); inside {
				taps = append(taps, tap{input, k})
			}
		}
		visit(pixel, taps)
	}
}
