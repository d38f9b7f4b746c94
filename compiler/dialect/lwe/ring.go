package lwe

import (
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/syntax"
)

// These ops take ciphertexts apart. The simulator runs them as if the secret key were zero: the
// first polynomial of a ciphertext is its message, and the others are zero. No engine runs them.

const (
	element      = "!lwe.lwe_ring_elt"
	elementSig   = "(input: scalar " + element + ") -> (output: scalar " + element + ")"
	elementTypes = "!e = !lwe.lwe_ring_elt<ring = #ring1>\n!e0 = !lwe.lwe_ring_elt<ring = #ring0>\n%e = lwe.extract_coeff %a <index = 0> : !ct\n"
)

func defineOnRing(name string, spec ir.Spec, form ir.Part, meaning func(r *Run, c *interp.Call), parts ...ir.Part) *ir.Def {
	spec.Traits = ir.Pure
	return ir.Define("lwe."+name, spec, append(parts, form, interp.Means(func(c *interp.Call) {
		r := RunOf(c.Machine, c.Op)
		if r.Engine != nil {
			panic(unrunnable(c.Op, "takes a ciphertext apart, so it runs only in the clear"))
		}
		meaning(r, c)
	}))...)
}

func (r *Run) zero(at *ir.Op) *Plaintext { return r.Encode(at, int64(0), ir.I1, 0) }

func keepElement(_ *Run, c *interp.Call) { interp.Identity(c) }

var (
	_ = defineOnRing("extract_coeff", ir.Spec{Doc: "Gives one polynomial of a ciphertext.",
		Sig: "(input: scalar " + ct + ") -> (output: scalar " + element + ")", Attrs: "index: index"},
		syntax.Custom(parseExtractCoeff, func(p *syntax.Printer, op *ir.Op) {
			p.Print(" ", op.Operand(0))
			p.Properties(op)
			p.AttrDict(op, "index")
			p.Print(" : ", op.Operand(0).Type)
		}),
		func(r *Run, c *interp.Call) {
			if c.Return(r.zero(c.Op)); c.Op.IntAttr("index") == 0 {
				c.Return(&Plaintext{Vector: as[*Ciphertext](c.Op, c.In[0]).Vector})
			}
		})

	_ = defineOnRing("from_coeffs", ir.Spec{Doc: "Makes a ciphertext of its polynomials.",
		Sig: "(first: scalar " + element + ", rest...: scalar " + element + ") -> (output: scalar " + ct + ")"},
		syntax.Format("$first(?, $rest?) attr-dict : functional-type"),
		func(r *Run, c *interp.Call) {
			out := r.Do(Step{Kind: Trivial, Op: c.Op, Plain: as[*Plaintext](c.Op, c.In[0])}, r.Params.StateOf(c.Op.Result().Type))
			out.Size = len(c.In)
			c.Return(out)
		})

	_ = defineOnRing("extract_slice", ir.Spec{Doc: "Keeps a polynomial's residues modulo some of its primes.",
		Sig: elementSig, Attrs: "start: index, size: index"}, syntax.Format(changeForm), keepElement,
		example(false, elementTypes+"%s = lwe.extract_slice %e <start = 0, size = 1> : !e -> !e0\nlwe.from_coeffs %s, %s : (!e0, !e0) -> !low", "[1, 2, 3, 4]"))

	_ = defineOnRing("convert_basis", ir.Spec{Doc: "Gives a polynomial's residues modulo other primes.",
		Sig: elementSig, Attrs: "targetBasis: type"}, syntax.Format(changeForm), keepElement,
		example(false, elementTypes+"%s = lwe.convert_basis %e <targetBasis = !rns.rns<!mod_arith.int<35184372121601 : i64>>> : !e -> !e0\n"+
			"lwe.from_coeffs %s, %s : (!e0, !e0) -> !low", "[1, 2, 3, 4]"))

	_ = defineOnRing("mul_ring_elt", ir.Spec{Doc: "Multiplies each polynomial of a ciphertext by another, in either order.",
		Sig: "(lhs: scalar " + element + "|" + ct + ", rhs: scalar " + element + "|" + ct + ") -> (output: scalar " + ct + ")"},
		syntax.Format(binaryForm),
		func(r *Run, c *interp.Call) {
			a, b := c.In[0], c.In[1]
			if !IsCiphertext(c.Op.Operand(0).Type) {
				a, b = b, a
			}
			c.Return(r.Do(Step{Kind: MulPlain, Op: c.Op, A: as[*Ciphertext](c.Op, a), Plain: as[*Plaintext](c.Op, b)}, State{}))
		}, example(false, elementTypes+"lwe.mul_ring_elt %e, %b : (!e, !ct) -> !ct", "[5, 12, 21, 32]"))

	_ = defineOnRing("mod_down", ir.Spec{Doc: "Divides a ciphertext by the primes that a smaller basis lacks.",
		Sig: "(input: scalar " + ct + ") -> (output: scalar " + ct + ")", Attrs: "targetBasis: type"}, syntax.Format(changeForm),
		func(r *Run, c *interp.Call) {
			c.Return(r.Do(Step{Kind: Drop, Op: c.Op, A: as[*Ciphertext](c.Op, c.In[0])}, r.Params.StateOf(c.Op.Result().Type)))
		}, example(false, "lwe.mod_down %a <targetBasis = !rns.rns<!mod_arith.int<35184372121601 : i64>>> : !ct -> !low", "[1, 2, 3, 4]"))

	_ = defineOnRing("key_switch_inner", ir.Spec{Doc: "Gives the two polynomials that encrypt a polynomial times another key, from a switching key.",
		Sig: "(input: T scalar " + element + ", key: " + ct + ") -> (constant: T, linear: T)"},
		syntax.Format("$input, $key attr-dict : functional-type"),
		func(r *Run, c *interp.Call) { c.Return(r.zero(c.Op), r.zero(c.Op)) },
		example(false, elementTypes+"%k:2 = lwe.key_switch_inner %e, %b : (!e, !ct) -> (!e, !e)\nlwe.from_coeffs %k#0, %k#1 : (!e, !e) -> !ct", "[0, 0, 0, 0]"))
)

func parseExtractCoeff(p *syntax.Parser, s *ir.State) {
	s.Operands = []*ir.Value{p.Operand()}
	p.AttrDict(s)
	p.Expect(":")
	p.TypesOf(s.Operands...)
	space := CiphertextType.Match(s.Operands[0].Type).Nested("ciphertext_space")
	if space == nil {
		p.Failf("lwe.extract_coeff needs a ciphertext")
	}
	s.Results = []*ir.Type{ringElementType.Type(ir.Named("ring", space.Get("ring")))}
}
