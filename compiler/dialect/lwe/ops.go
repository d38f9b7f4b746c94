package lwe

import (
	"errors"
	"fmt"
	"strings"

	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/syntax"
)

const (
	ct = "!lwe.lwe_ciphertext"
	pt = "!lwe.lwe_plaintext"

	unarySig   = "(input: " + ct + ") -> (output: " + ct + ")"
	binarySig  = "(lhs: " + ct + ", rhs: " + ct + ") -> (output: " + ct + ")"
	plainSig   = "(lhs: " + ct + "|" + pt + ", rhs: " + ct + "|" + pt + ") -> (output: " + ct + ")"
	binaryForm = "$lhs, $rhs attr-dict : functional-type"
	changeForm = "$input prop-dict attr-dict : type($input) -> type($output)"
	calledForm = "$input prop-dict attr-dict : functional-type"
)

// A family is what the ops of one kind have in common in the dialects lwe, bgv and ckks. In its
// example, OP is the op's name, %a is [1, 2, 3, 4], and %b and the plaintext %p are [5, 6, 7, 8].
type family struct {
	doc, sig, attrs, form, example, want string
}

var families = map[Kind]family{
	Add:      {"Adds ciphertexts of one level and scale, slot by slot.", binarySig, "", binaryForm, "OP %a, %b : (!ct, !ct) -> !ct", "[6, 8, 10, 12]"},
	Sub:      {"Subtracts ciphertexts of one level and scale, slot by slot.", binarySig, "", binaryForm, "OP %a, %b : (!ct, !ct) -> !ct", "[-4, -4, -4, -4]"},
	Mul:      {"Multiplies ciphertexts slot by slot; the product has three polynomials.", binarySig, "", binaryForm, "OP %a, %b : (!ct, !ct) -> !product", "[5, 12, 21, 32]"},
	AddPlain: {"Adds a ciphertext and a plaintext, in either order.", plainSig, "", binaryForm, "OP %a, %p : (!ct, !pt) -> !ct", "[6, 8, 10, 12]"},
	SubPlain: {"Subtracts a plaintext from a ciphertext, or the other way round.", plainSig, "", binaryForm, "OP %p, %a : (!pt, !ct) -> !ct", "[4, 4, 4, 4]"},
	MulPlain: {"Multiplies a ciphertext and a plaintext, in either order.", plainSig, "", binaryForm, "OP %a, %p : (!ct, !pt) -> !scaled", "[5, 12, 21, 32]"},
	Negate: {"Negates each slot.", "(input: T " + ct + ") -> (output: T)", "", "$input attr-dict : type($input)",
		"OP %a : !ct", "[-1, -2, -3, -4]"},
	Rotate: {"Turns the slots left by a public amount, which switches keys.", "(input: T " + ct + ", shift?: scalar int) -> (output: T)", "static_shift?: int",
		"$input(?, $shift : type($shift)?) prop-dict attr-dict : type($input)", "OP %a <static_shift = 1 : index> : !ct", "[2, 3, 4, 1]"},
	SwapRows: {"Swaps the two rows of slots. A vector fills both alike, so its slots stay.", "(input: T " + ct + ", shift?: scalar int) -> (output: T)", "static_shift?: int",
		"$input(?, $shift : type($shift)?) prop-dict attr-dict : type($input)", "OP %a <static_shift = 1 : index> : !ct", "[1, 2, 3, 4]"},
	Relinearize: {"Brings a product back to two polynomials, which switches keys.", unarySig, "from_basis: array<i32>, to_basis: array<i32>", changeForm,
		"%m = lwe.rmul %a, %b : (!ct, !ct) -> !product\nOP %m <from_basis = [0, 1, 2], to_basis = [0, 1]> : !product -> !scaled", "[5, 12, 21, 32]"},
	Rescale: {"Divides by the last prime, which shrinks the noise or the scale and spends a level.", unarySig, "to_ring: #polynomial.ring", changeForm,
		"%m = lwe.rmul_plain %a, %p : (!ct, !pt) -> !scaled\nOP %m <to_ring = #ring0> : !scaled -> !low", "[5, 12, 21, 32]"},
	Drop: {"Forgets the last primes, so that later ops cost less.", unarySig, "levelToDrop?: i64", changeForm,
		"OP %a : !ct -> !low", "[1, 2, 3, 4]"},
	Bootstrap: {"Refreshes a ciphertext to a high level.", unarySig, "targetLevel?: i64", changeForm,
		"%l = ckks.level_reduce %a : !ct -> !low\nOP %l : !low -> !ct", "[1, 2, 3, 4]"},
}

// Define registers the op of a kind under one of its names.
func Define(name string, kind Kind) *ir.Def {
	f, traits := families[kind], ir.Pure|ir.Elementwise
	older := []string{calledForm, changeForm}
	if strings.Contains(f.sig, "rhs") {
		older = []string{"$lhs, $rhs attr-dict : type($output)", "$lhs $rhs attr-dict : type($lhs) functional-type"}
	} else if name == "ckks.relinearize" {
		f.form = calledForm
	}
	if kind == Add || kind == Mul {
		traits |= ir.Commutative
	}
	return ir.Define(name, ir.Spec{Doc: f.doc, Sig: f.sig, Attrs: f.attrs, Traits: traits, Verify: verifyArithmetic},
		kinds.Set(kind), syntax.Format(f.form, older...), interp.Means(arithmetic),
		example(strings.HasPrefix(name, "ckks"), strings.ReplaceAll(f.example, "OP", name), f.want))
}

// The ops that BGV, BFV and CKKS share.
var (
	RAdd      = Define("lwe.radd", Add)
	RSub      = Define("lwe.rsub", Sub)
	RMul      = Define("lwe.rmul", Mul)
	RAddPlain = Define("lwe.radd_plain", AddPlain)
	RSubPlain = Define("lwe.rsub_plain", SubPlain)
	RMulPlain = Define("lwe.rmul_plain", MulPlain)
	RNegate   = Define("lwe.rnegate", Negate)
)

// example puts the types and the values %a, %b and %p before some ops.
func example(isReal bool, ops, want string) ir.Part {
	return interp.LazyExample(func() (string, string) { return writeExample(isReal, ops, want) })
}

func writeExample(isReal bool, ops, want string) (string, string) {
	message, encoding, kind, elem, scale := "!mod_arith.int<65537 : i64>", "full_crt_packing", "lsb", "i16", 0
	if isReal {
		message, encoding, kind, elem, scale = "f64", "inverse_canonical", "mix", "f32", 30
	}
	var text strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&text, format+"\n", args...) }
	ring := func(name, coefficient string) {
		line("#%s = #polynomial.ring<coefficientType = %s, polynomialModulus = <1 + x**4096>>", name, coefficient)
	}
	ciphertext := func(name string, level, size, factor int) {
		if name == "ct" || strings.Contains(ops, "!"+name) {
			line("!%s = %s<plaintext_space = <ring = #message, encoding = #lwe.%s_encoding<scaling_factor = %d>>, "+
				"ciphertext_space = <ring = #ring%d, encryption_type = %s, size = %d>, key = <>>", name, ct, encoding, factor, level, kind, size)
		}
	}
	ring("message", message)
	ring("ring0", "!rns.rns<!mod_arith.int<35184372121601 : i64>>")
	ring("ring1", "!rns.rns<!mod_arith.int<35184372121601 : i64>, !mod_arith.int<1073692673 : i64>>")
	line("#encoding = #lwe.%s_encoding<scaling_factor = %d>", encoding, scale)
	line("!pt = %s<plaintext_space = <ring = #message, encoding = #encoding>>", pt)
	ciphertext("ct", 1, 2, scale)
	ciphertext("product", 1, 3, 2*scale)
	ciphertext("scaled", 1, 2, 2*scale)
	ciphertext("low", 0, 2, scale)
	for _, v := range [][3]string{{"%q", "1., 2., 3., 4.", "%a"}, {"%p", "5., 6., 7., 8.", "%b"}} {
		if !isReal {
			v[1] = strings.ReplaceAll(v[1], ".", "")
		}
		line("%s = lwe.rlwe_encode $(dense<[%s]> : tensor<4x%s>) <encoding = #encoding, ring = #message> : tensor<4x%[3]s> -> !pt", v[0], v[1], elem)
		line("%s = lwe.trivial_encrypt %s : !pt -> !ct", v[2], v[0])
	}
	return text.String() + ops, want
}

func sameShapes(op *ir.Op) error {
	for _, v := range op.Operands() {
		if t := v.Type; t.Elem().Body() != nil && t.WithElem(ir.I1) != op.Result().Type.WithElem(ir.I1) {
			return errors.New("needs operands and a result of one shape")
		}
	}
	return nil
}

func verifyArithmetic(op *ir.Op) error {
	ciphertexts := 0
	for _, v := range op.Operands() {
		if IsCiphertext(v.Type) {
			ciphertexts++
		}
	}
	switch kind := KindOf(op); {
	case ciphertexts == 0 || !IsCiphertext(op.Result().Type):
		return errors.New("needs ciphertexts of BGV, BFV or CKKS")
	case ciphertexts != 1 && (kind == AddPlain || kind == SubPlain || kind == MulPlain):
		return errors.New("needs one ciphertext and one plaintext")
	case kind == Rotate && (op.NumOperands() == 2) == (op.Attr("static_shift") != nil):
		return errors.New("needs either a shift operand or the attribute static_shift")
	}
	return sameShapes(op)
}

func arithmetic(c *interp.Call) {
	op := c.Op
	r := RunOf(c.Machine, op)
	want := r.Params.StateOf(op.Result().Type)
	c.Map(0, func(in []interp.Value) interp.Value {
		s := Step{Kind: KindOf(op), Op: op, Of: op.Result()}
		first, second := in[0], in[len(in)-1]
		swapped := !IsCiphertext(op.Operand(0).Type)
		if swapped {
			first, second = second, first
		}
		switch s.A = as[*Ciphertext](op, first); s.Kind {
		case Add, Sub, Mul:
			s.B = as[*Ciphertext](op, second)
		case AddPlain, SubPlain, MulPlain:
			s.Plain = as[*Plaintext](op, second)
		case SwapRows:
			return s.A
		case Rotate:
			shift, static := ir.AsInt(op.Attr("static_shift"))
			if !static {
				shift = as[int64](op, second)
			}
			s.Shift = int(shift)
		}
		out := r.DoAs(s, want, swapped)
		if out.Level != want.Level || out.Size != want.Size || want.LogScale != 0 && out.LogScale != want.LogScale {
			c.Failf("gives a ciphertext of %s, and its type says %s", out.State, want)
		}
		return out
	})
}

// DoAs is Do for an op that may need two steps: one whose plaintext comes first, or a bootstrap to
// a level below the top.
func (r *Run) DoAs(s Step, want State, plaintextFirst bool) *Ciphertext {
	if plaintextFirst && s.Kind == SubPlain {
		s.A = r.Do(Step{Kind: Negate, Op: s.Op, Of: s.Of, A: s.A}.unchecked(), want)
		s.Kind = AddPlain
	}
	out := r.Do(s, want)
	if s.Kind == Bootstrap && want.Level < out.Level {
		return r.Do(Step{Kind: Drop, Op: s.Op, Of: s.Of, A: out}, want)
	}
	return out
}

func (s Step) unchecked() Step {
	s.partial = true
	return s
}

func (s State) String() string {
	text := fmt.Sprintf("level %d, size %d", s.Level, s.Size)
	if s.LogScale != 0 {
		text += fmt.Sprintf(", scale 2^%d", s.LogScale)
	}
	return text
}
