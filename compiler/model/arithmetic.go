package model

import (
	"math"
	"slices"

	"fhelab/compiler/dialect/arith"
	"fhelab/compiler/dialect/linalg"
	"fhelab/compiler/dialect/tensor"
	"fhelab/compiler/ir"
)

// with broadcasts x and another operand to one shape.
func (x Tensor) with(other any) (a, b *ir.Value) {
	y := x.operand(other)
	shape := commonShape(x.Shape(), y.Shape())
	return x.Broadcast(shape...).value, y.Broadcast(shape...).value
}

func (x Tensor) binary(ints, floats *ir.Def, other any) Tensor {
	a, b := x.with(other)
	def := ints
	if x.elem().IsFloat() {
		def = floats
	}
	y := x.model.wrap(x.model.builder().Value(def, a.Type, a, b))
	if t, ok := other.(Tensor); ok && def == arith.AddF && t.layer != nil && slices.Equal(t.Shape(), x.Shape()) {
		return x.then(y, layer{kind: sumLayer, other: t.layer})
	}
	if constant, ok := arith.ScalarOf(b).(float64); ok && a == x.value {
		return x.then(y, layer{kind: tableLayer, function: func(v float64) float64 { return meaningOf[def](v, constant) }})
	}
	return y
}

var meaningOf = map[*ir.Def]func(a, b float64) float64{
	arith.AddF: func(a, b float64) float64 { return a + b }, arith.SubF: func(a, b float64) float64 { return a - b },
	arith.MulF: func(a, b float64) float64 { return a * b }, arith.DivF: func(a, b float64) float64 { return a / b },
	arith.MaximumF: math.Max, arith.MinimumF: math.Min,
}

// Add adds elementwise, with broadcasting.
func (x Tensor) Add(y any) Tensor { return x.binary(arith.AddI, arith.AddF, y) }

// Sub subtracts elementwise, with broadcasting.
func (x Tensor) Sub(y any) Tensor { return x.binary(arith.SubI, arith.SubF, y) }

// Mul multiplies elementwise, with broadcasting.
func (x Tensor) Mul(y any) Tensor { return x.binary(arith.MulI, arith.MulF, y) }

// Div divides elementwise, with broadcasting; integers round toward zero.
func (x Tensor) Div(y any) Tensor { return x.binary(arith.DivSI, arith.DivF, y) }

// Max gives the larger of each pair.
func (x Tensor) Max(y any) Tensor { return x.bounded(x.binary(arith.MaxSI, arith.MaximumF, y)) }

// Min gives the smaller of each pair.
func (x Tensor) Min(y any) Tensor { return x.bounded(x.binary(arith.MinSI, arith.MinimumF, y)) }

// Neg negates.
func (x Tensor) Neg() Tensor { return x.Mul(-1) }

// bounded gives the op that has made y the range that Within stated for x.
func (x Tensor) bounded(y Tensor) Tensor {
	for _, bound := range x.domain {
		y.value.Op().SetAttr(bound.Name, bound.Value)
	}
	return y
}

func (x Tensor) compare(ints, floats string, other any) Tensor {
	a, b := x.with(other)
	if x.elem().IsFloat() {
		ints = floats
	}
	return x.model.wrap(arith.Compare(x.model.builder(), ints, a, b))
}

// Less gives Bool elements.
func (x Tensor) Less(y any) Tensor { return x.compare("slt", "olt", y) }

// LessEq gives Bool elements.
func (x Tensor) LessEq(y any) Tensor { return x.compare("sle", "ole", y) }

// Greater gives Bool elements.
func (x Tensor) Greater(y any) Tensor { return x.compare("sgt", "ogt", y) }

// GreaterEq gives Bool elements.
func (x Tensor) GreaterEq(y any) Tensor { return x.compare("sge", "oge", y) }

// Eq gives Bool elements.
func (x Tensor) Eq(y any) Tensor { return x.compare("eq", "oeq", y) }

// NotEq gives Bool elements.
func (x Tensor) NotEq(y any) Tensor { return x.compare("ne", "une", y) }

// Select gives yes where this Bool tensor holds, and elsewhere no. One of the two must be a Tensor.
func (x Tensor) Select(yes, no any) Tensor {
	typed, ok := yes.(Tensor)
	if !ok {
		typed, ok = no.(Tensor)
	}
	if !ok || x.elem() != ir.I1 {
		failf("Select needs a Bool tensor, as comparisons give, and at least one Tensor to choose from")
	}
	x.model.values([]Tensor{typed})
	a, b := typed.operand(yes), typed.operand(no)
	shape := commonShape(x.Shape(), commonShape(a.Shape(), b.Shape()))
	operands := []*ir.Value{x.Broadcast(shape...).value, a.Broadcast(shape...).value, b.Broadcast(shape...).value}
	return x.model.wrap(x.model.builder().Value(arith.Select, operands[1].Type, operands...))
}

// To converts the elements. Integers are signed, and Bool becomes 0 or 1.
func (x Tensor) To(t Type) Tensor {
	from, to := x.elem(), t.ir()
	pick := func(when bool, yes, no *ir.Def) *ir.Def { return map[bool]*ir.Def{true: yes, false: no}[when] }
	var def *ir.Def
	switch narrows := to.Width() < from.Width(); {
	case from == to:
		return x
	case to == ir.I1:
		return x.NotEq(0)
	case from == ir.Index && to.IsFloat():
		return x.To(I64).To(t)
	case from.IsFloat():
		def = pick(to.IsFloat(), pick(narrows, arith.TruncF, arith.ExtF), arith.FPToSI)
	case to.IsFloat():
		def = pick(from == ir.I1, arith.UIToFP, arith.SIToFP)
	case from == ir.Index || to == ir.Index:
		def = pick(from == ir.I1, arith.IndexCastUI, arith.IndexCast)
	default:
		def = pick(narrows, arith.TruncI, pick(from == ir.I1, arith.ExtUI, arith.ExtSI))
	}
	return x.model.wrap(x.model.builder().Value(def, x.value.Type.WithElem(to), x.value))
}

// Sum adds up along the axes given, or by default along all.
func (x Tensor) Sum(along ...int) Tensor {
	shape := x.Shape()
	for _, axis := range along {
		checkAxis(shape, axis)
	}
	if len(shape) == 0 {
		return x
	}
	kept := slices.DeleteFunc(axes(len(shape)), func(axis int) bool { return len(along) == 0 || slices.Contains(along, axis) })
	maps := []*ir.AffineMap{ir.IdentityMap(len(shape)), linalg.AxesMap(len(shape), kept...)}
	out := x.zeros(permuted(shape, kept))
	return x.settle(linalg.NewGeneric(x.model.builder(), []*ir.Value{x.value}, []*ir.Value{out}, maps,
		func(b *ir.Builder, elements []*ir.Value) []*ir.Value {
			return []*ir.Value{arith.Add(b, elements[1], elements[0])}
		}).Result())
}

// settle makes a scalar of a tensor without axes.
func (x Tensor) settle(v *ir.Value) Tensor {
	if v.Type.Rank() == 0 {
		v = tensor.NewExtract(x.model.builder(), v)
	}
	return x.model.wrap(v)
}

// Mean is Sum divided by the number of terms, for floats.
func (x Tensor) Mean(along ...int) Tensor {
	sum := x.floats("Mean").Sum(along...)
	return sum.Mul(float64(sum.value.Type.Len()) / float64(x.value.Type.Len()))
}

func (x Tensor) floats(method string) Tensor {
	if !x.elem().IsFloat() {
		failf("%s needs floats, not %s; convert it with To", method, x)
	}
	return x
}

// MatMul is the product of vectors, matrices or batches of matrices, as in NumPy.
func (x Tensor) MatMul(other any) Tensor {
	y := x.operand(other)
	a, b := x.Shape(), y.Shape()
	name := map[[2]int]string{{1, 1}: "dot", {2, 1}: "matvec", {1, 2}: "vecmat", {2, 2}: "matmul", {3, 3}: "batch_matmul"}[[2]int{len(a), len(b)}]
	if name == "" || a[len(a)-1] != b[max(len(b)-2, 0)] || len(a) == 3 && a[0] != b[0] {
		failf("the shapes %v and %v cannot be multiplied", a, b)
	}
	shape := a[:len(a)-1]
	if len(b) > 1 {
		shape = append(shape, b[len(b)-1])
	}
	return x.named(name, y, x.zeros(shape))
}

func (x Tensor) named(name string, y Tensor, out *ir.Value, attrs ...ir.NamedAttr) Tensor {
	return x.settle(linalg.NewNamed(x.model.builder(), ir.Lookup("linalg."+name), []*ir.Value{x.value, y.value}, out, attrs...))
}

// Dot is the inner product of two vectors.
func (x Tensor) Dot(other any) Tensor {
	y := x.operand(other)
	if len(x.Shape()) != 1 || len(y.Shape()) != 1 {
		failf("Dot needs two vectors, not the shapes %v and %v", x.Shape(), y.Shape())
	}
	return x.MatMul(y)
}

// MatVec multiplies a matrix by this vector.
func (x Tensor) MatVec(matrix any) Tensor {
	w := x.operand(matrix)
	if len(x.Shape()) != 1 || len(w.Shape()) != 2 {
		failf("MatVec needs a vector and a matrix, not the shapes %v and %v", x.Shape(), w.Shape())
	}
	return w.MatMul(x)
}
