package lwe

import (
	"errors"

	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
	"fhelab/compiler/syntax"
)

const (
	codingAttrs = "encoding: any, ring: #polynomial.ring"
	keyExample  = `!pk = !lwe.lwe_public_key<key = <>, ring = #ring1>
!sk = !lwe.lwe_secret_key<key = <>, ring = #ring1>
%publics = tensor.empty() : tensor<!pk>
%secrets = tensor.empty() : tensor<!sk>
%pk = tensor.extract %publics[] : tensor<!pk>
%sk = tensor.extract %secrets[] : tensor<!sk>
%e = lwe.rlwe_encrypt %p, %pk : (!pt, !pk) -> !ct
%d = lwe.rlwe_decrypt %e, %sk : (!ct, !sk) -> !pt
lwe.rlwe_decode %d <encoding = #encoding, ring = #message> : !pt -> tensor<4xi16>`
	digitExample = `#space = #lwe.plaintext_space<ring = <coefficientType = i4, polynomialModulus = <x>>, encoding = #lwe.constant_coefficient_encoding<scaling_factor = 268435456>>
!pt = !lwe.lwe_plaintext<plaintext_space = #space>
!ct = !lwe.lwe_ciphertext<plaintext_space = #space, ciphertext_space = <ring = <coefficientType = i32, polynomialModulus = <x>>, encryption_type = msb, size = 742>, key = <>>
%p = lwe.encode $(true) <plaintext_bits = 4> : i1 to !pt
%a = lwe.trivial_encrypt %p : !pt -> !ct
%b = lwe.mul_scalar %a, $(3 : i4) : (!ct, i4) -> !ct
`
)

// The ops between cleartexts, plaintexts and ciphertexts.
var (
	RLWEEncode = ir.Define("lwe.rlwe_encode", ir.Spec{
		Doc: "Makes a plaintext of a number or a vector, which is repeated to fill the slots.",
		Sig: "(input: number) -> (output: " + pt + ")", Attrs: codingAttrs + ", level?: i64, scale?: i64", Traits: ir.Pure,
		Verify: func(op *ir.Op) error { return verifyCoding(op.Operand(0).Type, op.Result().Type) },
	}, kinds.Set(Encode), syntax.Format(changeForm), interp.Means(func(c *interp.Call) {
		r, t := RunOf(c.Machine, c.Op), c.Op.Result().Type
		c.Return(split(c.In[0], t, func(part interp.Value) interp.Value {
			return r.Encode(c.Op, part, c.Op.Operand(0).Type, scalingFactor(t))
		}))
	}))

	RLWEDecode = ir.Define("lwe.rlwe_decode", ir.Spec{
		Doc: "Reads the first slots of a plaintext.",
		Sig: "(input: " + pt + ") -> (output: number)", Attrs: codingAttrs, Traits: ir.Pure,
		Verify: func(op *ir.Op) error { return verifyCoding(op.Result().Type, op.Operand(0).Type) },
	}, kinds.Set(Decode), syntax.Format(changeForm), interp.Means(func(c *interp.Call) {
		c.Return(decode(c.Op, vectorsOf(elements[*Plaintext](c.Op, c.In[0])), c.Op.Result().Type))
	}))

	RLWEEncrypt = ir.Define("lwe.rlwe_encrypt", ir.Spec{
		Doc: "Encrypts a plaintext under a public or a secret key.",
		Sig: "(input: " + pt + ", key: scalar !lwe.lwe_public_key|!lwe.lwe_secret_key) -> (output: " + ct + ")",
	}, kinds.Set(Encrypt), syntax.Format("$input, $key attr-dict : functional-type"), interp.Means(encrypt))

	RLWEDecrypt = ir.Define("lwe.rlwe_decrypt", ir.Spec{
		Doc: "Decrypts a ciphertext.",
		Sig: "(input: " + ct + ", key: scalar !lwe.lwe_secret_key) -> (output: " + pt + ")", Traits: ir.Pure,
	}, kinds.Set(Decrypt), syntax.Format("$input, $key attr-dict : functional-type"), interp.Means(decrypt))

	TrivialEncrypt = ir.Define("lwe.trivial_encrypt", ir.Spec{
		Doc: "Makes a ciphertext of a public plaintext, with no mask and no noise.",
		Sig: "(input: " + pt + ") -> (output: " + ct + ")", Traits: ir.Pure | ir.Elementwise, Verify: sameShapes,
	}, kinds.Set(Trivial), syntax.Format(changeForm), interp.Means(encrypt))
)

// The ops on single digits, as CGGI has them. They wrap at the width of the plaintext space.
var (
	EncodeDigit = ir.Define("lwe.encode", ir.Spec{
		Doc: "Makes a plaintext of one integer.",
		Sig: "(input: int) -> (output: " + pt + ")", Attrs: "plaintext_bits: index", Traits: ir.Pure | ir.Elementwise,
	}, syntax.Format("$input prop-dict attr-dict : type($input) to type($output)"), digits(func(a, _ int64) int64 { return a }))

	DecodeDigit = ir.Define("lwe.decode", ir.Spec{
		Doc: "Reads the integer of a plaintext.",
		Sig: "(input: " + pt + ") -> (output: int)", Traits: ir.Pure | ir.Elementwise,
	}, syntax.Format("$input attr-dict : type($input) to type($output)"), digits(func(a, _ int64) int64 { return a }),
		interp.Example(digitExample+"lwe.decode %p : !pt to i8", "1"))

	AddDigits = defineDigits("lwe.add", "Adds encrypted digits.", func(a, b int64) int64 { return a + b }, "4")
	SubDigits = defineDigits("lwe.sub", "Subtracts encrypted digits.", func(a, b int64) int64 { return a - b }, "2")

	MulScalar = ir.Define("lwe.mul_scalar", ir.Spec{
		Doc: "Multiplies a ciphertext by a public integer.",
		Sig: "(input: T " + ct + ", scalar: any) -> (output: T)", Traits: ir.Pure,
	}, syntax.Format("$input, $scalar attr-dict : functional-type"), interp.Means(mulScalar))
)

func init() { RLWEEncrypt.Add(example(false, keyExample, "[5, 6, 7, 8]")) }

func verifyCoding(clear, encoded *ir.Type) error {
	if !IsPlaintext(encoded) || count(encoded) == 0 || clear.IsMemRef() {
		return errors.New("needs a plaintext of BGV, BFV or CKKS, and a number or a tensor")
	}
	return nil
}

func defineDigits(name, doc string, f func(a, b int64) int64, want string) *ir.Def {
	return ir.Define(name, ir.Spec{Doc: doc, Sig: "(lhs: T " + ct + ", rhs: T) -> (output: T)", Traits: ir.Pure | ir.Elementwise},
		syntax.Format("$lhs, $rhs attr-dict : type($output)"), digits(f), interp.Example(digitExample+name+" %b, %a : !ct", want))
}

func digits(f func(a, b int64) int64) ir.Part {
	return interp.Means(func(c *interp.Call) { onDigits(c, f) })
}

func onDigits(c *interp.Call, f func(a, b int64) int64) {
	t := c.Op.Result().Type.Stored().Elem()
	c.Map(0, func(in []interp.Value) interp.Value {
		a, okA := in[0].(int64)
		b, okB := in[len(in)-1].(int64)
		if !okA || !okB || !t.IsInt() || t.Width() > 64 {
			panic(unrunnable(c.Op, "runs only on digits: integer coefficients under the constant encoding"))
		}
		return num.Wrap(f(a, b), t.Width())
	})
}

func mulScalar(c *interp.Call) {
	op := c.Op
	if !IsCiphertext(op.Result().Type) || !op.Operand(1).Type.Elem().IsInt() {
		onDigits(c, func(a, b int64) int64 { return a * b })
		return
	}
	r := RunOf(c.Machine, op)
	c.Map(0, func(in []interp.Value) interp.Value {
		return r.Do(Step{Kind: MulPlain, Op: op, Of: op.Result(), A: as[*Ciphertext](op, in[0]), Plain: r.Encode(op, in[1], op.Operand(1).Type, 0)}, State{})
	})
}

func encrypt(c *interp.Call) {
	op, t := c.Op, c.Op.Result().Type
	if !IsCiphertext(t) {
		onDigits(c, func(a, _ int64) int64 { return a })
		return
	}
	r := RunOf(c.Machine, op)
	c.Map(0, func(in []interp.Value) interp.Value {
		return r.Do(Step{Kind: KindOf(op), Op: op, Of: op.Result(), Plain: as[*Plaintext](op, in[0])}, r.Params.StateOf(t))
	})
}

func decrypt(c *interp.Call) {
	r := RunOf(c.Machine, c.Op)
	c.Map(0, func(in []interp.Value) interp.Value {
		all := []*Ciphertext{as[*Ciphertext](c.Op, in[0])}
		r.report(all, func(_ *ir.Op, picked func(*Ciphertext, int) bool) bool {
			flagged := flags(all, picked)[0]
			return !flagged.IsConstant() || flagged.Ints[0] == 1
		})
		return &Plaintext{Vector: r.decrypt(c.Op, all)[0], width: all[0].width}
	})
}
