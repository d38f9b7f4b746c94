// Package lwe is HEIR's dialect of plaintexts, ciphertexts and keys. It also holds what the dialects
// bgv and ckks share: their parameters, and the slot simulator and engine behind their meanings.
package lwe

import (
	"errors"
	"fmt"
	"math"
	"strconv"

	"fhelab/compiler/dialect/modarith"
	"fhelab/compiler/dialect/polynomial"
	"fhelab/compiler/dialect/rns"
	"fhelab/compiler/ir"
	"fhelab/compiler/syntax"
)

const ringAttr = "#polynomial.ring"

func defineEncoding(name, doc string) *ir.AttrDef {
	return ir.DefineAttr(ir.AttrDef{Name: "lwe." + name, Doc: doc, Params: []ir.Param{{Name: "scaling_factor"}}, Alias: ir.Stem(name)})
}

var (
	constantEncoding  = defineEncoding("constant_coefficient_encoding", "One integer in the constant coefficient, as CGGI holds it.")
	_                 = defineEncoding("coefficient_encoding", "Integers as the coefficients of a polynomial.")
	crtEncoding       = defineEncoding("full_crt_packing_encoding", "Integers in slots, as BGV and BFV hold them.")
	canonicalEncoding = defineEncoding("inverse_canonical_encoding", "Reals in slots, as CKKS holds them; the factor is log2 of the scale.")

	keyAttr = ir.DefineAttr(ir.AttrDef{Name: "lwe.key", Doc: "Names the key of a ciphertext.",
		Params: []ir.Param{{Name: "slot_index", Default: ir.Int(0)}}, Alias: ir.Stem("key")})

	plaintextSpace = ir.DefineAttr(ir.AttrDef{Name: "lwe.plaintext_space", Doc: "The ring and the encoding of a message.",
		Params: []ir.Param{{Name: "ring", Of: ringAttr}, {Name: "encoding"}}, Verify: needs("ring", polynomial.Ring)})

	ciphertextSpace = ir.DefineAttr(ir.AttrDef{Name: "lwe.ciphertext_space", Doc: "The ring of a ciphertext, where its message sits, and how many polynomials it has.",
		Params: []ir.Param{{Name: "ring", Of: ringAttr}, {Name: "encryption_type"}, {Name: "size", Default: ir.Int(2)}},
		Verify: needs("ring", polynomial.Ring),
		Alias:  func(a *ir.DialectAttr) string { return "ciphertext_space" + spaceSuffix(a) }})

	modulusChain = ir.DefineAttr(ir.AttrDef{Name: "lwe.modulus_chain", Doc: "All primes of the ciphertext modulus, and the last one in use.",
		Params: []ir.Param{{Name: "elements"}, {Name: "current"}},
		Alias: func(a *ir.DialectAttr) string {
			return fmt.Sprintf("modulus_chain_L%d_C%d", len(a.Get("elements").(ir.ArrayAttr))-1, max(a.IntOr("current", 0), 0))
		},
		Write: func(w *ir.Writer, a *ir.DialectAttr) {
			w.Text("<elements = <")
			for i, q := range a.Get("elements").(ir.ArrayAttr) {
				w.Separator(i)
				w.Attr(q)
			}
			w.Text(fmt.Sprintf(">, current = %d>", a.IntOr("current", 0)))
		}})
)

// The types. With an integer coefficient type and the constant encoding, as under CGGI, the
// interpreter holds a plaintext or ciphertext as that integer.
var (
	PlaintextType = ir.DefineType(ir.AttrDef{Name: "lwe.lwe_plaintext", Doc: "An encoded message.",
		Params: []ir.Param{{Name: "plaintext_space", Of: "#lwe.plaintext_space"}},
		Verify: needs("plaintext_space", plaintextSpace), Alias: ir.Stem("pt"), Stored: storedDigit})

	CiphertextType = ir.DefineType(ir.AttrDef{Name: "lwe.lwe_ciphertext", Doc: "An encrypted message.",
		Params: []ir.Param{{Name: "plaintext_space", Of: "#lwe.plaintext_space"}, {Name: "ciphertext_space", Of: "#lwe.ciphertext_space"},
			{Name: "key", Of: "#lwe.key"}, {Name: "modulus_chain", Of: "#lwe.modulus_chain", Optional: true}},
		Verify: func(a *ir.DialectAttr) error {
			return errors.Join(needs("plaintext_space", plaintextSpace)(a), needs("ciphertext_space", ciphertextSpace)(a))
		},
		Alias: func(a *ir.DialectAttr) string { return "ct" + spaceSuffix(a.Nested("ciphertext_space")) }, Stored: storedDigit})

	PublicKeyType = defineKey("lwe.lwe_public_key", "A key that encrypts.", "pkey")
	SecretKeyType = defineKey("lwe.lwe_secret_key", "A key that decrypts.", "skey")

	ringElementType = ir.DefineType(ir.AttrDef{Name: "lwe.lwe_ring_elt", Doc: "One polynomial of a ciphertext.",
		Params: []ir.Param{{Name: "ring", Of: ringAttr}}, Verify: needs("ring", polynomial.Ring), Alias: ir.Stem("ringelt")})
)

func defineKey(name, doc, stem string) *ir.AttrDef {
	return ir.DefineType(ir.AttrDef{Name: name, Doc: doc, Params: []ir.Param{{Name: "key", Of: "#lwe.key"}, {Name: "ring", Of: ringAttr}},
		Verify: needs("ring", polynomial.Ring), Alias: func(a *ir.DialectAttr) string { return stem + spaceSuffix(a) }})
}

func needs(param string, def *ir.AttrDef) func(*ir.DialectAttr) error {
	return func(a *ir.DialectAttr) error {
		if _, isType := a.Get(param).(*ir.Type); isType || def.Match(a.Get(param)) == nil {
			return fmt.Errorf("%s needs '%s' to be a #%s", a.Name, param, def.Name)
		}
		return nil
	}
}

func spaceSuffix(space *ir.DialectAttr) (suffix string) {
	if limbs := len(moduliOf(space)); limbs > 0 {
		suffix = "_L" + strconv.Itoa(limbs-1)
	}
	if size := space.IntOr("size", 2); size > 2 {
		suffix += fmt.Sprintf("_D%d", size)
	}
	return suffix
}

func moduliOf(space *ir.DialectAttr) []uint64 {
	return rns.Moduli(polynomial.Coefficient(space.Nested("ring")))
}

func init() {
	syntax.DefineBody(modulusChain, func(p *syntax.Parser) *ir.DialectAttr {
		var elements ir.ArrayAttr
		p.Expect("<", "elements", "=")
		p.List("<", ">", func() { elements = append(elements, p.Attr()) })
		if len(elements) == 0 {
			p.Failf("a modulus chain needs a prime")
		}
		p.Expect(",", "current", "=")
		current := p.Int()
		p.Expect(">")
		return modulusChain.Attr(ir.Named("elements", elements), ir.Named("current", ir.Int(current)))
	})
}

// slotsType stands for the simulator's objects.
var slotsType = ir.TypeFrom(&ir.DialectAttr{Name: "lwe.slots"})

// storedDigit gives the integer type of a CGGI message, and slotsType for any other.
func storedDigit(a *ir.DialectAttr) *ir.Type {
	space := a.Nested("plaintext_space")
	t := polynomial.Coefficient(space.Nested("ring"))
	if t != nil && t.IsInt() && t.Width() <= 64 && constantEncoding.Match(space.Get("encoding")) != nil {
		return t
	}
	return slotsType
}

// IsCiphertext reports whether t is a ciphertext of BGV, BFV or CKKS, or a tensor of them.
func IsCiphertext(t *ir.Type) bool {
	return t.Elem().Is(CiphertextType.Name) && t.Elem().Stored() == slotsType
}

// IsPlaintext is IsCiphertext for plaintexts.
func IsPlaintext(t *ir.Type) bool {
	return t.Elem().Is(PlaintextType.Name) && t.Elem().Stored() == slotsType
}

func isKey(t *ir.Type) bool { return t.Is(PublicKeyType.Name) || t.Is(SecretKeyType.Name) }

// State is where a ciphertext stands.
type State struct {
	// Level is one less than the number of primes in its modulus.
	Level int
	// Size is its number of polynomials: 3 after a product, otherwise 2.
	Size int
	// LogScale is log2 of its nominal CKKS scale. Under BGV and BFV, engines choose the scales.
	LogScale int
}

// StateOf reads a ciphertext type, or a tensor of one. LogScale is 0 where the type leaves it open.
func StateOf(t *ir.Type) State {
	body := t.Elem().Body()
	space := body.Nested("ciphertext_space")
	s := State{Level: max(len(moduliOf(space))-1, 0), Size: int(space.IntOr("size", 2))}
	if canonicalEncoding.Match(body.Nested("plaintext_space").Get("encoding")) != nil {
		s.LogScale = scalingFactor(t)
	}
	return s
}

// scalingFactor reads the encoding of a plaintext or ciphertext type. Older files give a CKKS scale
// itself, not its logarithm.
func scalingFactor(t *ir.Type) int {
	encoding := t.Elem().Body().Nested("plaintext_space").Nested("encoding")
	factor := encoding.IntOr("scaling_factor", 0)
	if factor > 1000 && canonicalEncoding.Match(encoding) != nil {
		return int(math.Round(math.Log2(float64(factor))))
	}
	return int(factor)
}

// Ring gives the ring of the ciphertexts at a level.
func (p *Params) Ring(level int) *ir.DialectAttr {
	return polynomial.NewRing(rns.TypeOf(p.Q[:level+1]...), 1<<p.LogN)
}

func (p *Params) space(factor int) ir.NamedAttr {
	coefficient, encoding := ir.F64, canonicalEncoding
	if p.Scheme != CKKS {
		coefficient, encoding = modarith.TypeOf(p.T), crtEncoding
	}
	return ir.Named("plaintext_space", plaintextSpace.Attr(ir.Named("ring", polynomial.NewRing(coefficient, 1<<p.LogN)),
		ir.Named("encoding", encoding.Attr(ir.Named("scaling_factor", ir.Int(factor))))))
}

// Plaintext gives the type of plaintexts with a scaling factor; see Plaintext.Factor.
func (p *Params) Plaintext(factor int) *ir.Type { return PlaintextType.Type(p.space(factor)) }

// Ciphertext gives the type of ciphertexts in a state.
func (p *Params) Ciphertext(s State) *ir.Type {
	var chain ir.ArrayAttr
	for _, q := range p.Q {
		chain = append(chain, ir.Int(q))
	}
	return CiphertextType.Type(p.space(s.LogScale), ir.Named("key", keyAttr.Attr()),
		ir.Named("ciphertext_space", ciphertextSpace.Attr(ir.Named("ring", p.Ring(s.Level)), ir.Named("size", ir.Int(s.Size)),
			ir.Named("encryption_type", ir.Keyword([...]string{"lsb", "msb", "mix"}[p.Scheme])))),
		ir.Named("modulus_chain", modulusChain.Attr(ir.Named("elements", chain), ir.Named("current", ir.Int(s.Level)))))
}

// Key gives PublicKeyType or SecretKeyType at a level.
func (p *Params) Key(def *ir.AttrDef, level int) *ir.Type {
	return def.Type(ir.Named("key", keyAttr.Attr()), ir.Named("ring", p.Ring(level)))
}
