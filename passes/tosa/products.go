package tosa

import (
	"slices"

	"fhelab/compiler/dialect/arith"
	"fhelab/compiler/dialect/linalg"
	"fhelab/compiler/dialect/tensor"
	"fhelab/compiler/ir"
)

// contract adds products of x and the second operand, less their zero points, to start. The maps are
// theirs; the first loops are start's axes.
func (s site) contract(x, start *ir.Value, xMap, weightMap *ir.AffineMap, xZero, weightZero string) *ir.Value {
	maps := []*ir.AffineMap{xMap, weightMap, linalg.AxesMap(xMap.Dims, span(0, start.Type.Rank())...)}
	return s.nest([]*ir.Value{x, s.in[1]}, start, maps, func(e scalars, in []*ir.Value) *ir.Value {
		elem := in[2].Type
		a, b := e.plus(e.to(elem, in[0]), -s.ZeroPoint(xZero)), e.plus(e.to(elem, in[1]), -s.ZeroPoint(weightZero))
		return arith.Add(e.Builder, in[2], arith.Mul(e.Builder, a, b))
	})
}

// layer is contract for an op with a bias. The sums have a shape of their own, with the result's elements in order.
func (s site) layer(x *ir.Value, shape []int, xMap, weightMap *ir.AffineMap) *ir.Value {
	bias := s.each(s.result, func(e scalars, in []*ir.Value) *ir.Value { return e.to(s.result.Elem(), in[0]) }, s.in[2])
	return s.reshaped(s.contract(x, tensor.NewReshape(s.b, bias, shape...), xMap, weightMap, "input_zp", "weight_zp"))
}

func (s site) dense() *ir.Value {
	return s.layer(s.in[0], s.result.Shape(), linalg.AxesMap(3, 0, 2), linalg.AxesMap(3, 1, 2))
}

func (s site) matmul() *ir.Value {
	maps := []*ir.AffineMap{linalg.AxesMap(4, 0, 1, 3), linalg.AxesMap(4, 0, 3, 2)}
	for i, m := range maps {
		if s.Shapes[i][0] < s.result.Shape()[0] {
			m.Results[0] = ir.ConstExpr(0)
		}
	}
	return s.contract(s.in[0], arith.Number(s.b, s.result, 0), maps[0], maps[1], "a_zp", "b_zp")
}

// slid gives the padded input and its map. Its axes follow loop 0, the windows that start at loops 1
// and up and run along the loops from kernel, and the loop of its channels.
func (s site) slid(loops, kernel, channel int) (*ir.Value, *ir.AffineMap) {
	w, m := s.Window(), linalg.AxesMap(loops, 0)
	for k := range w.Kernel {
		m.Results = append(m.Results, affine(0, 1+k, w.Stride[k], kernel+k, w.Dilation[k]))
	}
	m.Results = append(m.Results, ir.DimExpr(channel))
	return s.pad(s.in[0], 1, w.Pad, s.element(s.ZeroPoint("input_zp"))), m
}

func (s site) conv() *ir.Value {
	rank := s.result.Rank()
	loops := 2*rank - 1
	x, xMap := s.slid(loops, rank, loops-1)
	return s.layer(x, s.result.Shape(), xMap, linalg.AxesMap(loops, span(rank-1, rank)...))
}

func (s site) depthwise() *ir.Value {
	x, xMap := s.slid(7, 5, 3)
	return s.layer(x, slices.Concat(s.result.Shape()[:3], s.Shapes[1][2:]), xMap, linalg.AxesMap(7, 5, 6, 3, 4))
}

// transposedConv spreads the input out among zero points, and convolves that with the kernel run backwards.
func (s site) transposedConv() *ir.Value {
	pad, shape, xMap := s.List("out_pad", 4), slices.Clone(s.Shapes[0]), linalg.AxesMap(7, 0, 1, 2, 6)
	place := tensor.Block(tensor.Statics(0, 0, 0, 0), shape...)
	for k, stride := range s.List("stride", 2) {
		reach := s.Shapes[1][k+1] - 1
		before := max(reach+pad[2*k], 0)
		shape[k+1] = before + (shape[k+1]-1)*stride + 1 + max(reach+pad[2*k+1], 0)
		place.Offsets[k+1], place.Strides[k+1] = tensor.Mixed{Static: before}, tensor.Mixed{Static: stride}
		xMap.Results[k+1] = affine(before-pad[2*k], 1+k, 1, 4+k, -1)
	}
	x := tensor.NewInsertSlice(s.b, s.in[0], arith.Number(s.b, s.in[0].Type.WithShape(shape), s.ZeroPoint("input_zp")), place)
	return s.layer(x, s.result.Shape(), xMap, linalg.AxesMap(7, 3, 4, 5, 6))
}
