package trace

import (
	"fhelab/compiler/dialect/comb"
	"fhelab/compiler/ir"
	"fhelab/internal/word"
)

// A call asks for one result of an op, on one element of each operand.
type call struct {
	op            *ir.Op
	in            []word.Word
	result, width int
}

// A rule builds an elementwise integer op in the graph.
type rule func(g *word.Graph, c call) word.Word

type graph = word.Graph

func fold(f func(g *graph, a, b word.Word) word.Word) rule {
	return func(g *graph, c call) word.Word {
		w := c.in[0]
		for _, next := range c.in[1:] {
			w = f(g, w, next)
		}
		return w
	}
}

func inverted(r rule) rule { return func(g *graph, c call) word.Word { return g.Not(r(g, c)) } }

func binary(f func(g *graph, a, b word.Word, signed bool) word.Word, signed bool) rule {
	return func(g *graph, c call) word.Word { return f(g, c.in[0], c.in[1], signed) }
}

func resize(signed bool) rule {
	return func(g *graph, c call) word.Word { return g.Resize(c.in[0], c.width, signed) }
}

func divide(signed, remainder bool) rule {
	return func(g *graph, c call) word.Word {
		q, r := g.DivRem(c.in[0], c.in[1], signed)
		if remainder {
			return r
		}
		return q
	}
}

func rounded(signed, up bool) rule {
	return func(g *graph, c call) word.Word { return g.DivRounded(c.in[0], c.in[1], signed, up) }
}

func both(rules ...rule) rule {
	return func(g *graph, c call) word.Word { return rules[c.result](g, c) }
}

func zeros(leading bool) rule {
	return func(g *graph, c call) word.Word { return g.CountZeros(c.in[0], leading) }
}

func choose(g *graph, c call) word.Word { return g.Select(c.in[0], c.in[1], c.in[2]) }

func compare(g *graph, c call) word.Word { return compared(g, c.op, c.in[0], c.in[1], g.Equal, g.Less) }

// compared applies an op's predicate to words or to wide integers.
func compared[T any](g *graph, op *ir.Op, a, b T, equal func(a, b T) word.Word, less func(a, b T, signed bool) word.Word) word.Word {
	spec, _ := op.Def.OwnAttr("predicate")
	predicate := spec.Cases()[op.IntAttr("predicate")]
	switch signed := predicate[0] == 's'; predicate[len(predicate)-2:] {
	case "eq":
		return equal(a, b)
	case "ne":
		return g.Not(equal(a, b))
	case "lt":
		return less(a, b, signed)
	case "gt":
		return less(b, a, signed)
	case "le":
		return g.Not(less(b, a, signed))
	default:
		return g.Not(less(a, b, signed))
	}
}

func carry(g *graph, c call) word.Word {
	a, b := c.in[0], c.in[1]
	if a.Width == 64 {
		return g.Less(g.Not(a), b, false)
	}
	sum := g.Add(g.Resize(a, 64, false), g.Resize(b, 64, false))
	return g.Resize(g.Shr(sum, g.Const(int64(a.Width), 64), true), 1, false)
}

func truthTable(g *graph, c call) word.Word {
	position, table := g.Const(0, 64), comb.Truth(c.op)
	for _, in := range c.in {
		position = g.Or(g.Add(position, position), g.Resize(in, 64, false))
	}
	entries := make([]word.Word, 1<<len(c.in))
	for i := range entries {
		entries[i] = g.Const(int64(table.Bit(i)), 1)
	}
	return g.Pick(position, entries)
}

func sign(g *graph, c call) word.Word {
	zero := g.Const(0, c.width)
	return g.Or(g.Resize(g.Less(c.in[0], zero, true), c.width, true), g.Resize(g.Not(g.Equal(c.in[0], zero)), c.width, false))
}

func parity(g *graph, c call) word.Word {
	odd := g.Const(0, 1)
	for i := range c.in[0].Width {
		odd = g.Xor(odd, bitsFrom(g, c.in[0], i, 1))
	}
	return odd
}

func bitsFrom(g *graph, w word.Word, lowest, width int) word.Word {
	return g.Resize(g.Shr(g.Resize(w, 64, false), g.Const(int64(lowest), 64), false), width, false)
}

// join lays the inputs side by side, the first highest, over and over until the result is full.
func join(g *graph, c call) word.Word {
	joined := g.Const(0, 64)
	for filled, i := 0, 0; filled < c.width; i++ {
		in := c.in[i%len(c.in)]
		joined, filled = g.Or(g.Shl(joined, g.Const(int64(in.Width), 64)), g.Resize(in, 64, false)), filled+in.Width
	}
	return g.Resize(joined, c.width, false)
}

var rules = map[string]rule{
	"arith.addi": fold((*graph).Add), "arith.subi": fold((*graph).Sub), "arith.muli": fold((*graph).Mul),
	"arith.andi": fold((*graph).And), "arith.ori": fold((*graph).Or), "arith.xori": fold((*graph).Xor),
	"arith.shli": fold((*graph).Shl), "arith.shrsi": binary((*graph).Shr, true), "arith.shrui": binary((*graph).Shr, false),
	"arith.maxsi": binary((*graph).Max, true), "arith.maxui": binary((*graph).Max, false),
	"arith.minsi": binary((*graph).Min, true), "arith.minui": binary((*graph).Min, false),
	"arith.divsi": divide(true, false), "arith.divui": divide(false, false),
	"arith.remsi": divide(true, true), "arith.remui": divide(false, true),
	"arith.ceildivsi": rounded(true, true), "arith.ceildivui": rounded(false, true), "arith.floordivsi": rounded(true, false),
	"arith.extsi": resize(true), "arith.extui": resize(false), "arith.trunci": resize(false), "arith.bitcast": resize(false),
	"arith.index_cast": resize(true), "arith.index_castui": resize(false), "tensor.bitcast": resize(false),
	"arith.cmpi": compare, "arith.select": choose,
	"arith.addui_extended": both(fold((*graph).Add), carry),
	"arith.subui_extended": both(fold((*graph).Sub), binary((*graph).Less, false)),
	"arith.mulsi_extended": both(fold((*graph).Mul), binary((*graph).MulHigh, true)),
	"arith.mului_extended": both(fold((*graph).Mul), binary((*graph).MulHigh, false)),

	"math.absi":  func(g *graph, c call) word.Word { return g.Abs(c.in[0]) },
	"math.ctpop": func(g *graph, c call) word.Word { return g.CountOnes(c.in[0]) },
	"math.ctlz":  zeros(true), "math.cttz": zeros(false), "math.ipowi": fold((*graph).Power), "math_ext.sign": sign,

	"comb.add": fold((*graph).Add), "comb.mul": fold((*graph).Mul), "comb.mux": choose, "comb.truth_table": truthTable,
	"comb.and": fold((*graph).And), "comb.nand": inverted(fold((*graph).And)), "comb.inv": inverted(fold(nil)),
	"comb.or": fold((*graph).Or), "comb.nor": inverted(fold((*graph).Or)),
	"comb.xor": fold((*graph).Xor), "comb.xnor": inverted(fold((*graph).Xor)),
	"comb.icmp": compare, "comb.parity": parity, "comb.concat": join, "comb.replicate": join,
	"comb.extract": func(g *graph, c call) word.Word { return bitsFrom(g, c.in[0], int(c.op.IntAttr("lowBit")), c.width) },
}
