package trace

import (
	"math/big"

	"fhelab/compiler/interp"
	"fhelab/compiler/num"
	"fhelab/internal/word"
)

// maxWidth keeps the quadratic ops on wide integers within the size of a circuit.
const maxWidth = 4096

type wide = *word.Wide

func (t *Tracer) wide(v interp.Value, width int) wide {
	switch v := v.(type) {
	case wide:
		return v
	case word.Word:
		return t.Widen(v)
	case nil: // an element of tensor.empty
		return t.WideConst(new(big.Int), width)
	}
	return t.WideConst(num.BigUnsigned(v, width), width)
}

// wideValue turns a result back into a number or a word where it can be one.
func (t *Tracer) wideValue(w wide) interp.Value {
	if k, constant := t.WideValue(w); constant {
		return num.WrapBig(k, w.Width)
	}
	if w.Width <= 64 {
		return t.Narrow(w)
	}
	return w
}

// A wideRule builds an op on integers of which one has over 64 bits.
type wideRule func(g *graph, c *interp.Call, in []wide) wide

func widePair(f func(g *graph, a, b wide) wide) wideRule {
	return func(g *graph, _ *interp.Call, in []wide) wide { return f(g, in[0], in[1]) }
}

func wideBitwise(op word.Op) wideRule {
	return widePair(func(g *graph, a, b wide) wide { return g.WideBitwise(op, a, b) })
}

func wideShift(left, signed bool) wideRule {
	return widePair(func(g *graph, a, b wide) wide { return g.WideShift(a, b, left, signed) })
}

func wideExtreme(larger, signed bool) wideRule {
	return widePair(func(g *graph, a, b wide) wide {
		if larger {
			return g.WideSelect(g.WideLess(a, b, signed), b, a)
		}
		return g.WideSelect(g.WideLess(a, b, signed), a, b)
	})
}

func wideResize(signed bool) wideRule {
	return func(g *graph, c *interp.Call, in []wide) wide {
		return g.WideResize(in[0], c.Op.Result().Type.Elem().Width(), signed)
	}
}

func wideDivide(signed, remainder bool) wideRule {
	return func(g *graph, c *interp.Call, in []wide) wide {
		q, r := g.WideDivRem(in[0], in[1], signed, func() { c.Spend(in[0].Width) })
		if remainder {
			return r
		}
		return q
	}
}

var wideRules = map[string]wideRule{
	"arith.addi": widePair((*graph).WideAdd), "arith.subi": widePair((*graph).WideSub), "arith.muli": widePair((*graph).WideMul),
	"arith.andi": wideBitwise(word.And), "arith.ori": wideBitwise(word.Or), "arith.xori": wideBitwise(word.Xor),
	"arith.shli": wideShift(true, false), "arith.shrsi": wideShift(false, true), "arith.shrui": wideShift(false, false),
	"arith.maxsi": wideExtreme(true, true), "arith.maxui": wideExtreme(true, false),
	"arith.minsi": wideExtreme(false, true), "arith.minui": wideExtreme(false, false),
	"arith.divsi": wideDivide(true, false), "arith.divui": wideDivide(false, false),
	"arith.remsi": wideDivide(true, true), "arith.remui": wideDivide(false, true),
	"arith.extsi": wideResize(true), "arith.extui": wideResize(false), "arith.trunci": wideResize(false),
	"arith.index_cast": wideResize(true), "arith.index_castui": wideResize(false),
	"arith.select": func(g *graph, _ *interp.Call, in []wide) wide { return g.WideSelect(g.Narrow(in[0]), in[1], in[2]) },
	"arith.cmpi": func(g *graph, c *interp.Call, in []wide) wide {
		return g.Widen(compared(g, c.Op, in[0], in[1], g.WideEqual, g.WideLess))
	},
}

// wideIntegers is the meaning of an elementwise op that has an integer of over 64 bits.
func (t *Tracer) wideIntegers(c *interp.Call) {
	rule := wideRules[c.Op.Name()]
	if rule == nil {
		panic(c.Op.Errorf("can be part of a circuit only on integers of up to 64 bits").
			WithHint("wider ones can be added, multiplied, divided, compared, shifted, masked and cast"))
	}
	in := make([]wide, len(c.In))
	c.Return(assemble(c.Op, c.Op.Result().Type, func(i int) interp.Value {
		c.Spend(Width(c.Op, c.Op.Result().Type))
		for j, operand := range c.In {
			in[j] = t.wide(ElementAt(operand, i), Width(c.Op, c.Op.Operand(j).Type))
		}
		return t.wideValue(rule(&t.Graph, c, in))
	}))
}
