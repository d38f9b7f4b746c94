package poulpy

import (
	"errors"
	"slices"
	"strings"

	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
)

// A verb is an op that writes dst from a, and its form that does the same to one buffer in place.
type verb struct {
	doc string
	// rest are the operands after the first ciphertext, and given are those of the example.
	rest, attrs, given, want string
	compute                  func(c call, a *ciphertext) *ciphertext
	work                     interp.Stats
	// bare says that the form in place takes no scratch.
	bare bool
}

func defineVerb(name string, v verb) (into, assign *ir.Def) {
	into = define(name, spec{doc: v.doc, operands: "module dst a " + v.rest, attrs: v.attrs,
		means: func(c call) { c.write(v.compute(c, c.ciphertext("a"))) },
	}, example(v.want, name+" %m, %y, %x"+v.given), interp.CostsAlways(v.work))
	if v.bare {
		v.rest, v.given = "", strings.TrimPrefix(v.given, ", %s")
	}
	return into, define(name+"_assign", spec{doc: "Does poulpy." + name + " in place.", operands: "module acc " + v.rest, attrs: v.attrs,
		means: func(c call) { c.write(v.compute(c, c.ciphertext("acc"))) },
	}, example(v.want, name+"_assign %m, %x"+v.given), interp.CostsAlways(v.work))
}

// The arithmetic. A result has the bits that its operands leave it, whatever its buffer held before.
var (
	Add, AddAssign = defineVerb("add", verb{doc: "Adds ciphertexts, and normalizes the sum. It has the lower precision and budget of the two.",
		rest: "b scratch", given: ", %x, %s", want: "[2, 4, 6, 8]", compute: sum(1)})
	Sub, SubAssign = defineVerb("sub", verb{doc: "Subtracts ciphertexts, and normalizes the difference.",
		rest: "b scratch", given: ", %x, %s", want: "[0, 0, 0, 0]", compute: sum(-1)})
	Mul, MulAssign = defineVerb("mul", verb{doc: "Multiplies ciphertexts, relinearizes and rescales. It spends the larger logDelta of the two.",
		rest: "b tsk scratch", given: ", %x, %tsk, %s", want: "[1, 4, 9, 16]", compute: product,
		work: interp.Stats{Multiplications: 1, Relinearizations: 1}})
	Negate, NegateAssign = defineVerb("negate", verb{doc: "Negates each slot.",
		rest: "scratch", given: ", %s", want: "[-1, -2, -3, -4]", compute: negation, bare: true})
	AddPlain, AddPlainAssign = defineVerb("add_plain", verb{doc: "Adds a plaintext, whose budget must not exceed the ciphertext's.",
		rest: "pt scratch", given: ", %p, %s", want: "[2, 4, 6, 8]", compute: plainSum(1)})
	SubPlain, SubPlainAssign = defineVerb("sub_plain", verb{doc: "Subtracts a plaintext, whose budget must not exceed the ciphertext's.",
		rest: "pt scratch", given: ", %p, %s", want: "[0, 0, 0, 0]", compute: plainSum(-1)})
	MulPlain, MulPlainAssign = defineVerb("mul_plain", verb{doc: "Multiplies by a plaintext. It spends the plaintext's logDelta.",
		rest: "pt scratch", given: ", %p, %s", want: "[1, 4, 9, 16]", compute: plainProduct, work: interp.Stats{PlainMultiplications: 1}})
	Rotate, RotateAssign = defineVerb("rotate", verb{doc: "Turns the slots left by k, or right if k is negative.",
		rest: "akm scratch", attrs: "k: i64", given: ", %akm, %s <k = -1>", want: "[4, 1, 2, 3]", work: interp.Stats{Rotations: 1},
		compute: func(c call, a *ciphertext) *ciphertext { return c.rotate(a, c.int("k")) }})
	Rescale, RescaleAssign = defineVerb("rescale", verb{
		doc:  "Divides the value by 2^bits, by moving so many bits from the budget to the precision. It is not what ckks.rescale does.",
		rest: "scratch", attrs: "bits: i64", given: ", %s <bits = 2>", want: "[0.25, 0.5, 0.75, 1]", compute: division})
)

const normalizeExample = "normalize %m, %y, %lazy, %s"

// The ops on limbs.
var (
	AddUnnormalized = define("add_unnormalized", spec{doc: "Adds ciphertexts, and leaves the carries to poulpy.normalize.",
		operands: "module lazyDst a b scratch", means: func(c call) { c.write(sum(1)(c, c.ciphertext("a"))) },
	}, example("[2, 4, 6, 8]", "add_unnormalized %m, %lazy, %x, %x, %s", normalizeExample))

	SubUnnormalized = define("sub_unnormalized", spec{doc: "Subtracts ciphertexts, and leaves the carries to poulpy.normalize.",
		operands: "module lazyDst a b scratch", means: func(c call) { c.write(sum(-1)(c, c.ciphertext("a"))) },
	}, example("[0, 0, 0, 0]", "sub_unnormalized %m, %lazy, %x, %x, %s", normalizeExample))

	Normalize = define("normalize", spec{doc: "Passes on the carries of a sum, into a buffer that nothing has written yet.",
		operands: "module dst lazy scratch", means: func(c call) { c.write(c.ciphertext("lazy")) }})

	CompactLimbs = define("compact_limbs", spec{doc: "Copies a ciphertext. A new buffer gets only the limbs that its bits fill.",
		operands: "module dst a scratch", means: func(c call) { c.write(c.ciphertext("a")) },
	}, example("[1, 2, 3, 4]", "compact_limbs %m, %y, %x, %s"))
)

// RotateBy is a rotation by an amount that is known only when the program runs.
var RotateBy = define("rotate_by", spec{
	doc: `Turns a vector of so many slots left by a public amount.
Keys are made for the steps. Any other amount is put together from powers of two, which must be among them.`,
	operands: "module dst a shift akm scratch", attrs: "slots: i64, steps: array<i64>",
	verify: func(op *ir.Op) error {
		if op.Operand(3).Type.Width() > 64 {
			return errors.New("needs a shift of at most 64 bits")
		}
		return nil
	},
	means: func(c call) {
		a, shift := c.ciphertext("a"), num.Mod(int(c.operand("shift").(int64)), c.int("slots"))
		if slices.Contains(c.Op.IntsAttr("steps"), shift) {
			a, shift = c.rotate(a, shift), 0
		}
		for ; shift != 0; shift &= shift - 1 {
			if !slices.Contains(c.Op.IntsAttr("steps"), shift&-shift) {
				panic(c.Op.Errorf("has no key for a rotation by %d", shift&-shift).WithHint("add it to the steps"))
			}
			a = c.rotate(a, shift&-shift)
		}
		c.write(a)
	},
}, interp.CostsAlways(interp.Stats{Rotations: 1}), example("[3, 4, 1, 2]", "rotate_by %m, %y, %x, %two, %akm, %s <slots = 4, steps = [1, 2]>"))

// LinearTransform is a product with a constant matrix.
var LinearTransform = define("linear_transform", spec{
	doc: `Multiplies by a constant matrix, in baby and giant steps. It spends logDelta.
Row i of the diagonals multiplies the input rotated by babySteps[i]; the products are rotated by giantSteps[i] and summed.`,
	operands: "module dst a constants akm scratch", attrs: "diagonals: any, babySteps: array<i64>, giantSteps: array<i64>, " + codingAttrs,
	verify: verifyTransform, means: func(c call) { c.write(transform(c, c.ciphertext("a"))) },
}, interp.Costs(transformWork), example("[21, 32, 43, 14]", "linear_transform %m, %y, %x, %constants, %akm, %s "+
	"<diagonals = dense<[[1., 1., 1., 1.], [10., 10., 10., 10.]]> : tensor<2x4xf64>, babySteps = [0, 1], giantSteps = [0, 0], logDelta = 30, logBudget = 6, base2k = 52>"))

func transformWork(op *ir.Op) interp.Stats {
	work := interp.Stats{PlainMultiplications: len(op.IntsAttr("babySteps"))}
	for _, steps := range [][]int{op.IntsAttr("babySteps"), op.IntsAttr("giantSteps")} {
		work.Rotations += len(slices.Compact(slices.Sorted(slices.Values(append(steps, 0))))) - 1
	}
	return work
}

func verifyTransform(op *ir.Op) error {
	diagonals, _ := op.Attr("diagonals").(*ir.DenseAttr)
	babies, giants := op.IntsAttr("babySteps"), op.IntsAttr("giantSteps")
	if diagonals == nil || !diagonals.Type.Elem().IsFloat() || diagonals.Type.Rank() != 2 || !isPowerOfTwo(diagonals.Type.Shape()[1]) {
		return errors.New("needs diagonals that are a dense matrix of floats, with rows whose length is a power of two")
	}
	if rows := diagonals.Type.Shape()[0]; rows == 0 || len(babies) != rows || len(giants) != rows {
		return errors.New("needs a baby step and a giant step for each diagonal, and at least one")
	}
	seen := map[[2]int]bool{}
	for i, baby := range babies {
		pair := [2]int{giants[i], baby}
		if seen[pair] || min(baby, giants[i]) < 0 {
			return errors.New("needs steps that are not negative, and no pair of them twice")
		}
		seen[pair] = true
	}
	return nil
}
