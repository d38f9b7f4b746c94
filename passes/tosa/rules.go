package tosa

import (
	"fhelab/compiler/dialect/arith"
	"fhelab/compiler/dialect/math"
	"fhelab/compiler/ir"
)

// A rule builds an op's result.
type rule func(s site) *ir.Value

var rules = map[string]rule{
	"add": direct(arith.AddI, arith.AddF), "sub": direct(arith.SubI, arith.SubF), "mul": site.mul, "negate": site.negate,
	"intdiv": direct(arith.DivSI, nil), "int_div": direct(arith.DivSI, nil), "div": direct(arith.DivSI, nil),
	"abs": direct(math.AbsI, math.AbsF), "clz": direct(math.Ctlz, nil), "pow": direct(nil, math.PowF),
	"maximum": func(s site) *ir.Value { return s.combine(s.larger(), s.in[0], s.in[1], s.result) },
	"minimum": func(s site) *ir.Value { return s.combine(s.smaller(), s.in[0], s.in[1], s.result) },

	"bitwise_and": direct(arith.AndI, nil), "bitwise_or": direct(arith.OrI, nil), "bitwise_xor": direct(arith.XOrI, nil), "bitwise_not": elementwise(not),
	"logical_and": direct(arith.AndI, nil), "logical_or": direct(arith.OrI, nil), "logical_xor": direct(arith.XOrI, nil), "logical_not": elementwise(not),
	"logical_left_shift": shift(arith.ShLI), "logical_right_shift": shift(arith.ShRUI), "arithmetic_right_shift": shift(arith.ShRSI),
	"equal": compare("eq", "oeq"), "greater": compare("sgt", "ogt"), "greater_equal": compare("sge", "oge"), "select": direct(arith.Select, arith.Select),

	"ceil": direct(nil, math.Ceil), "floor": direct(nil, math.Floor), "exp": direct(nil, math.Exp), "log": direct(nil, math.Log),
	"sin": direct(nil, math.Sin), "cos": direct(nil, math.Cos), "tanh": direct(nil, math.Tanh), "erf": direct(nil, math.Erf),
	"rsqrt": direct(nil, math.Rsqrt), "sigmoid": elementwise(sigmoid), "reciprocal": elementwise(reciprocal),

	"cast": site.cast, "clamp": site.clamp, "rescale": site.rescale, "table": site.table,

	"identity": func(s site) *ir.Value { return s.in[0] }, "reshape": site.reshape, "transpose": site.transpose, "reverse": site.reverse,
	"tile": site.tile, "slice": site.block, "pad": site.padded, "concat": site.concat, "gather": site.gather, "resize": site.resize,

	"reduce_sum": reduce(arith.AddI, arith.AddF, 0), "reduce_product": reduce(arith.MulI, arith.MulF, 1), "reduce_prod": reduce(arith.MulI, arith.MulF, 1),
	"reduce_all": reduce(arith.AndI, nil, 1), "reduce_any": reduce(arith.OrI, nil, 0),
	"reduce_max": func(s site) *ir.Value { return s.tournament(s.larger()) },
	"reduce_min": func(s site) *ir.Value { return s.tournament(s.smaller()) },
	"argmax":     search("gt"), "argmin": search("lt"),

	"fully_connected": site.dense, "matmul": site.matmul, "conv2d": site.conv, "conv3d": site.conv, "depthwise_conv2d": site.depthwise,
	"transpose_conv2d": site.transposedConv, "max_pool2d": site.maxPool, "avg_pool2d": site.averagePool,
}
