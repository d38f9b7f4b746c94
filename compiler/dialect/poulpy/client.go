package poulpy

import (
	"errors"
	"math/bits"

	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
)

const (
	codingAttrs = "logDelta: i64, logBudget: i64, base2k: i64"
	keyAttrs    = "base2k: i64, dnum: i64, kDigit: i64, kAux: i64"
)

// The ops that set things up. All randomness is the operating system's.
var (
	ModuleCreate = define("module_create", spec{doc: "Makes the ring of degree N, whose ciphertexts have N/2 slots.",
		result: "scalar !poulpy.module", attrs: "N: i64",
		means: func(c call) { c.Return(ring{bits.Len(uint(c.int("N"))) - 1, BackendOf(c.Op.Result().Type)}) }})

	ScratchAlloc = define("scratch_alloc", spec{doc: "Makes scratch space. HEIR's size is ignored: it grows to what the library says that each call needs.",
		result: "scalar !poulpy.scratch", attrs: "size?: i64", means: func(c call) { c.Return(struct{}{}) }})

	SecretKeyCreate = define("secret_key_create", spec{doc: "Draws a uniform ternary secret key.",
		operands: "module", result: "scalar !poulpy.secret_key", means: func(c call) { c.Return(&secretKey{c.ring()}) }})

	TensorKeyCreate = define("tensor_key_create", spec{doc: "Makes the key for products of ciphertexts of up to dnum times kDigit bits.",
		operands: "module sk scratch", result: "scalar !poulpy.tensor_key", attrs: keyAttrs, means: func(c call) { c.Return(c.switchingKey()) }})

	AutomorphismKeysCreate = define("automorphism_keys_create", spec{doc: "Makes a key for each rotation that the module's ops use, and no other.",
		operands: "module sk scratch", result: "scalar !poulpy.automorphism_key_map", attrs: keyAttrs,
		means: func(c call) { c.Return(c.switchingKey()) }})

	ConstantsCreate = define("constants_create", spec{doc: "Encodes what the module's poulpy.constant and poulpy.linear_transform ops hold.",
		operands: "module", result: "scalar !poulpy.constants", means: func(c call) { c.Return(struct{}{}) }})
)

// The ops between numbers, plaintexts and ciphertexts.
var (
	Encode = define("encode", spec{
		doc:      "Encodes complex numbers, a power of two of them, which are repeated round the ring. They must be below 2^(logBudget-1).",
		operands: "module ptDst real imag", attrs: codingAttrs,
		means: func(c call) {
			reals, imaginaries := c.parts("real", "imag")
			values := slotsOf(reals.Contents())
			for i, y := range imaginaries.Contents().Floats() {
				values[i] += complex(0, y)
			}
			c.store("ptDst", c.encode(values))
		}})

	EncodeReal = define("encode_real", spec{
		doc:      "Encodes a tensor of real numbers as poulpy.encode does, or one number for all slots, which is rounded to logDelta bits and no further.",
		operands: "module ptDst values", attrs: codingAttrs,
		verify: func(op *ir.Op) error {
			if op.Operand(2).Type.Elem().Width() > 64 {
				return errors.New("needs numbers of at most 64 bits")
			}
			return nil
		},
		means: func(c call) { c.store("ptDst", c.encode(slotsOf(c.operand("values")))) },
	}, example("[0.5, 1, 1.5, 2]", "encode_real %m, %p, %half <logDelta = 1, logBudget = 2, base2k = 52>", "mul_plain_assign %m, %x, %p, %s"))

	Constant = define("constant", spec{doc: "Gives a plaintext that was encoded beforehand, as by poulpy.encode_real. It must not be written.",
		operands: "module constants", result: plaintextBuffer, attrs: "value: any, " + codingAttrs,
		verify: func(op *ir.Op) error {
			if value, ok := op.Attr("value").(*ir.DenseAttr); !ok || !value.Type.Elem().IsFloat() || !isPowerOfTwo(value.Tensor.Len()) {
				return errors.New("needs a value that is a dense tensor of floats, a power of two of them")
			}
			return nil
		},
		means: func(c call) { c.Return(bufferOf(c.encode(slotsOf(c.Op.Attr("value").(*ir.DenseAttr).Tensor)))) },
	}, example("[3, 6, 9, 12]", "%c = poulpy.constant %m, %constants <value = dense<3.0> : tensor<f64>, logDelta = 0, logBudget = 3, base2k = 52>",
		"mul_plain_assign %m, %x, %c, %s"))

	Decode = define("decode", spec{doc: "Reads the first slots of a plaintext.", operands: "module realDst imagDst pt",
		means: func(c call) {
			p := c.plaintext()
			reals, imaginaries := c.parts("realDst", "imagDst")
			positions := imaginaries.Positions()
			for i, position := range reals.Positions() {
				reals.Storage.Set(position, c.Op.Operand(1).Type.Elem().Format().Round(real(p.slots.at(i))))
				imaginaries.Storage.Set(positions[i], c.Op.Operand(2).Type.Elem().Format().Round(imag(p.slots.at(i))))
			}
		}})

	Encrypt = define("encrypt", spec{doc: "Encrypts a plaintext in ctk bits, under the secret key.",
		operands: "module dst pt sk scratch", attrs: "base2k: i64, ctk: i64",
		means: func(c call) {
			key := c.operand("sk").(*secretKey)
			c.sameRing(key.ring)
			c.sameLimbs(c.int("base2k"), c.plaintext().base2k)
			c.expose(c.int("ctk"))
			c.write(c.encrypt(key))
		}})

	TrivialEncrypt = define("trivial_encrypt", spec{doc: "Puts a public plaintext in the form of a ciphertext of ctk bits. It hides nothing.",
		operands: "module dst pt scratch", attrs: "ctk: i64", means: func(c call) { c.write(c.encrypt(nil)) },
	}, example("[1, 2, 3, 4]", "trivial_encrypt %m, %y, %p, %s <ctk = 100>"))

	Decrypt = define("decrypt", spec{doc: "Decrypts a ciphertext.", operands: "module ptDst a sk scratch",
		means: func(c call) {
			a := c.ciphertext("a")
			c.sameKey(a.key, c.operand("sk").(*secretKey))
			c.store("ptDst", a.decrypted(c.Op))
		}})
)

func (c call) parts(first, second string) (reals, imaginaries *interp.Buffer) {
	reals, imaginaries = c.operand(first).(*interp.Buffer), c.operand(second).(*interp.Buffer)
	if a, b := num.Count(reals.Shape), num.Count(imaginaries.Shape); a != b {
		c.Failf("has %d real parts and %d imaginary ones", a, b)
	}
	return reals, imaginaries
}

func (c call) switchingKey() *switchingKey {
	key := &switchingKey{secret: c.operand("sk").(*secretKey), base2k: c.int("base2k"), width: c.int("dnum") * c.int("kDigit")}
	c.sameRing(key.secret.ring)
	if c.int("kAux") < c.int("kDigit") || 2*c.int("kDigit") < key.base2k {
		panic(c.Op.Errorf("makes a key that would cost its results their precision").
			WithHint("take kDigit of at least half of base2k, and kAux = kDigit + log N"))
	}
	c.expose(key.width + c.int("kAux"))
	return key
}

func (c call) encode(values slots) *plaintext {
	return c.ring().encode(c.Op, values, layout{c.int("logDelta"), c.int("logBudget"), c.int("base2k")})
}

func (c call) encrypt(key *secretKey) *ciphertext {
	p := c.plaintext()
	if k := c.int("ctk"); k < p.k() {
		c.Failf("has ctk = %d, which is less than the plaintext's %d bits", k, p.k())
	}
	return p.encrypted(key, c.int("ctk"))
}
