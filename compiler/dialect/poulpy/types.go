// Package poulpy is the dialect of the Poulpy library's CKKS: calls that write ciphertexts in buffers.
//
// A ciphertext has k = logDelta + logBudget bits, in limbs of base2k bits. The first are its precision;
// the second hold the integer part and the sign, and products spend them. The meanings compute on exact
// slots and count bits as the library does. They fail where it fails, and also where it would give garbage.
package poulpy

import (
	"errors"

	"fhelab/compiler/ir"
)

// Backend is how the library multiplies polynomials.
type Backend string

// The backends, as a module's type spells them less "_ref".
const (
	FFT64   Backend = "fft64"
	NTT4x30 Backend = "ntt4x30"
)

func (b Backend) keyword() ir.Attr { return ir.Keyword(b + "_ref") }

var moduleType = ir.DefineType(ir.AttrDef{
	Name: "poulpy.module", Doc: "A ring, and the backend that computes in it: fft64_ref, the default, or ntt4x30_ref.",
	Params: []ir.Param{{Name: "backend", Positional: true, Default: FFT64.keyword()}},
	Verify: func(a *ir.DialectAttr) error {
		if b := a.Get("backend"); b != nil && !ir.Equal(b, FFT64.keyword()) && !ir.Equal(b, NTT4x30.keyword()) {
			return errors.New("the backend of a !poulpy.module is fft64_ref or ntt4x30_ref")
		}
		return nil
	},
	Write: func(w *ir.Writer, a *ir.DialectAttr) {
		w.Text("<" + string(backendIn(a)) + "_ref>")
	},
})

// Module is the type of a module on this backend.
func (b Backend) Module() *ir.Type { return moduleType.Type(ir.Named("backend", b.keyword())) }

// BackendOf gives the backend of a module's type, and "" for any other type.
func BackendOf(t *ir.Type) Backend {
	if !t.Is("poulpy.module") {
		return ""
	}
	return backendIn(t.Body())
}

func backendIn(module *ir.DialectAttr) Backend {
	if ir.Equal(module.Get("backend"), NTT4x30.keyword()) {
		return NTT4x30
	}
	return FFT64
}

func defineType(name, doc string) *ir.Type {
	return ir.DefineType(ir.AttrDef{Name: "poulpy." + name, Doc: doc}).Type()
}

// The other types. Ciphertexts and plaintexts are the elements of buffers.
var (
	Scratch          = defineType("scratch", "The memory that the library's calls work in.")
	Ciphertext       = defineType("ciphertext", "An encrypted vector of complex numbers.")
	Unnormalized     = defineType("unnormalized_ciphertext", "A sum whose limbs have not yet passed on their carries.")
	Plaintext        = defineType("plaintext", "An encoded vector, or one number for all slots.")
	SecretKey        = defineType("secret_key", "The key that encrypts and decrypts.")
	TensorKey        = defineType("tensor_key", "The key that products need.")
	AutomorphismKeys = defineType("automorphism_key_map", "The keys that rotations need, by Galois element.")
	Constants        = defineType("constants", "The module's constant plaintexts and linear transforms, encoded once.")

	_ = defineType("bootstrapping_keys", "HEIR's type for the keys of a bootstrap. No op takes it.")
	_ = defineType("bootstrapping_context", "HEIR's type for the plan of a bootstrap. No op takes it.")
)

// Buffer is the type of a buffer that holds one ciphertext or plaintext.
func Buffer(elem *ir.Type) *ir.Type { return ir.MemRefType(nil, elem) }

// IsCiphertext reports whether t is a ciphertext, normalized or not, or a buffer of them.
func IsCiphertext(t *ir.Type) bool { return t.Elem() == Ciphertext || t.Elem() == Unnormalized }

// IsEncoded reports whether t is a ciphertext or a plaintext, or a buffer of them.
func IsEncoded(t *ir.Type) bool { return IsCiphertext(t) || t.Elem() == Plaintext }

// IsContext reports whether t is something that the caller sets up once: a module, scratch, keys or constants.
func IsContext(t *ir.Type) bool {
	return BackendOf(t) != "" || t == Scratch || t == SecretKey || t == TensorKey || t == AutomorphismKeys || t == Constants
}
