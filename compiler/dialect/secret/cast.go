package secret

import (
	"fmt"
	"math/big"

	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
	"fhelab/compiler/rewrite"
	"fhelab/compiler/syntax"
)

// Cast regroups the bits of a secret. It is not Pure, since it may read or make a buffer.
var Cast = ir.Define("secret.cast", ir.Spec{
	Doc: `Reads the bits of a secret integer, or of a tensor or memref of them, as another such type.
Elements go in row-major order, each with its lowest bit first.`,
	Sig:    "(input: any) -> (output: any)",
	Verify: verifyCast,
},
	syntax.Format("$input attr-dict : type($input) to type($output)"),
	interp.Means(regroupBits),
	rewrite.Simplify("needless-cast", needlessCast),
	interp.Example(`%s = secret.conceal $(6 : i4) : i4 -> !secret.secret<i4>
secret.cast %s : !secret.secret<i4> to !secret.secret<tensor<4xi1>>`, "[0, 1, 1, 0]"),
	interp.Example(`%s = secret.conceal $(dense<[1, 0, 0, 0, 1, 1]> : tensor<6xi1>) : tensor<6xi1> -> !secret.secret<tensor<6xi1>>
secret.cast %s : !secret.secret<tensor<6xi1>> to !secret.secret<tensor<2xi3>>`, "[1, -2]"),
)

func verifyCast(op *ir.Op) error {
	var bits [2]int
	for i, t := range []*ir.Type{op.Operand(0).Type, op.Result().Type} {
		open := Unwrap(t)
		if !Is(t) || !open.Elem().IsInt() || !open.IsStatic() || open.Len() > num.MaxElements {
			return fmt.Errorf("needs secret integers of a known size, not %s", t)
		}
		bits[i] = open.Len() * open.Elem().Width()
	}
	if bits[0] != bits[1] {
		return fmt.Errorf("cannot make %d bits of %d", bits[1], bits[0])
	}
	return nil
}

func regroupBits(c *interp.Call) {
	from, to := Unwrap(c.Op.Operand(0).Type), Unwrap(c.Op.Result().Type)
	var in *num.Tensor
	switch value := c.In[0].(type) {
	case *interp.Buffer:
		in = value.Contents()
	case *num.Tensor:
		in = value
	default:
		in = num.Splat(nil, value)
	}
	out := num.New(to.Kind(), to.Shape())
	inWidth, outWidth := from.Elem().Width(), to.Elem().Width()
	pending, held, next := new(big.Int), 0, 0
	for i := range out.Len() {
		for ; held < outWidth; held, next = held+inWidth, next+1 {
			element := num.BigUnsigned(in.At(next), inWidth)
			pending.Or(pending, element.Lsh(element, uint(held)))
		}
		out.Set(i, num.WrapBig(pending, outWidth))
		pending.Rsh(pending, uint(outWidth))
		held -= outWidth
	}
	switch {
	case to.IsMemRef():
		c.Return(interp.NewBuffer(out))
	case to.IsShaped():
		c.Return(out)
	default:
		c.Return(out.At(0))
	}
}

func needlessCast(r *rewrite.Rewriter, op *ir.Op) bool {
	if !op.Used() {
		return r.Erase(op)
	}
	to := op.Result().Type
	for v := op.Operand(0); !Unwrap(v.Type).IsMemRef(); v = v.Op().Operand(0) {
		if v.Type == to {
			return r.Replace(op, v)
		}
		if v.DefinedBy(op.Def) == nil {
			break
		}
	}
	return false
}
