package lwe

import (
	"fmt"
	"iter"
	"math"
	"math/bits"
	"strings"

	"fhelab/compiler/dialect/polynomial"
	"fhelab/compiler/ir"
	"fhelab/internal/rlweparams"
)

// Scheme is one of the three schemes that hold a vector in a ciphertext.
type Scheme uint8

// The schemes.
const (
	BGV Scheme = iota
	BFV
	CKKS
)

func (s Scheme) String() string { return [...]string{"BGV", "BFV", "CKKS"}[s] }

// Lower is the name as passes spell it.
func (s Scheme) Lower() string { return strings.ToLower(s.String()) }

// Mark is the module attribute that names the scheme, such as scheme.bgv.
func (s Scheme) Mark() string { return "scheme." + s.Lower() }

// Attributes of a module.
const (
	// SlotsAttr gives Params.Slots.
	SlotsAttr = "scheme.requested_slot_count"
	// InsecureAttr allows moduli beyond the security table.
	InsecureAttr = "fhelab.insecure"
)

// Params is a parameter set, and the length of the vectors that are encrypted under it.
type Params struct {
	Scheme Scheme
	LogN   int
	// A ciphertext at level l lives modulo Q[0..l]. P is for switching keys.
	Q, P []uint64
	// T is the plaintext modulus of BGV and BFV.
	T uint64
	// LogScale is log2 of the default scale of CKKS.
	LogScale int
	// Slots is a power of two. A vector is repeated along the ring's slots, so rotations wrap there.
	Slots    int
	Insecure bool

	// atTop says that ciphertexts are at the top level, whatever their types say.
	atTop bool
}

// StateOf is the state in which a ciphertext of a type is held. HEIR types every BFV ciphertext as
// level 0, and runs it on the whole chain.
func (p *Params) StateOf(t *ir.Type) State {
	s := StateOf(t)
	if p != nil && p.atTop {
		s.Level = len(p.Q) - 1
	}
	return s
}

// LogQ is log2 of the ciphertext modulus at a level.
func (p *Params) LogQ(level int) float64 { return rlweparams.LogProduct(p.Q[:level+1]) }

// PrimeBits is what a rescale from a level takes off a nominal scale.
func (p *Params) PrimeBits(level int) int { return int(math.Round(math.Log2(float64(p.Q[level])))) }

// Capacity is log2 of the largest value that a CKKS ciphertext holds. One bit is for the sign, and
// one for the gap between the nominal and the exact scale.
func (p *Params) Capacity(s State) float64 { return p.LogQ(s.Level) - float64(s.LogScale) - 2 }

func defineParams(name, doc, last string) *ir.AttrDef {
	return ir.DefineAttr(ir.AttrDef{Name: name, Doc: doc,
		Params: []ir.Param{{Name: "logN"}, {Name: "Q"}, {Name: "P"}, {Name: last}, {Name: "encryptionType", Default: ir.Keyword("pk")},
			{Name: "encryptionTechnique", Default: ir.Keyword("standard")}, {Name: "bootstrapConfig", Optional: true}},
		Verify: func(a *ir.DialectAttr) error {
			q, okQ := primesOf(a.Get("Q"))
			_, okP := primesOf(a.Get("P"))
			switch logN := a.IntOr("logN", 0); {
			case logN < 1 || logN > 20:
				return fmt.Errorf("%s needs a logN from 1 to 20", name)
			case !okQ || !okP || len(q) == 0:
				return fmt.Errorf("%s needs Q and P to be lists of primes, with at least one in Q", name)
			case a.IntOr(last, -1) < 0:
				return fmt.Errorf("%s needs %s to be a whole number", name, last)
			}
			return nil
		}})
}

var (
	integerParams = defineParams("bgv.scheme_param", "The ring, primes and plaintext modulus of BGV or BFV.", "plaintextModulus")
	realParams    = defineParams("ckks.scheme_param", "The ring, primes and default scale of CKKS.", "logDefaultScale")
)

func primesOf(a ir.Attr) (primes []uint64, ok bool) {
	list, ok := a.(ir.ArrayAttr)
	for _, element := range list {
		q, isInt := ir.AsInt(element)
		primes, ok = append(primes, uint64(q)), ok && isInt && q > 1
	}
	return primes, ok
}

// Write records the parameters in the attributes of a module.
func (p *Params) Write(module *ir.Op) {
	list := func(primes []uint64) ir.Attr {
		a := ir.ArrayAttr{}
		for _, q := range primes {
			a = append(a, ir.Int(q))
		}
		return a
	}
	name, def := "bgv.schemeParam", integerParams
	if p.Scheme == CKKS {
		name, def = "ckks.schemeParam", realParams
	}
	if module.Attr(name) == nil {
		module.SetAttr(name, def.Attr(ir.Named("logN", ir.Int(p.LogN)), ir.Named("Q", list(p.Q)), ir.Named("P", list(p.P)),
			ir.Named("plaintextModulus", ir.Int(p.T)), ir.Named("logDefaultScale", ir.Int(p.LogScale)),
			ir.Named("encryptionTechnique", ir.Keyword("extended"))))
	}
	p.Scheme.Write(module)
	module.SetAttr(SlotsAttr, ir.Int(p.Slots))
	if p.Insecure {
		module.SetAttr(InsecureAttr, ir.UnitAttr{})
	}
}

// Write marks a module with this scheme and no other.
func (s Scheme) Write(module *ir.Op) {
	for other := range CKKS + 1 {
		module.SetAttr(other.Mark(), nil)
	}
	module.SetAttr(s.Mark(), ir.UnitAttr{})
}

// ModuleAttr gives an attribute of the nearest module that has it, at or around op.
func ModuleAttr(op *ir.Op, name string) ir.Attr {
	for ; op != nil; op = op.Parent() {
		if a := op.Attr(name); a != nil && op.Def.Has(ir.SymbolTable) {
			return a
		}
	}
	return nil
}

// ParamsOf gives the parameters in force at an op, such as a function or Module.Top: those of a
// schemeParam attribute, or else what the ciphertext types say, which is all but P. It gives nil if
// there are neither.
func ParamsOf(op *ir.Op) *Params {
	for !op.Def.Has(ir.SymbolTable) && op.Parent() != nil {
		op = op.Parent()
	}
	p := &Params{Insecure: ModuleAttr(op, InsecureAttr) != nil}
	a := realParams.Match(ModuleAttr(op, "ckks.schemeParam"))
	if a != nil {
		p.Scheme = CKKS
	} else if a = integerParams.Match(ModuleAttr(op, "bgv.schemeParam")); ModuleAttr(op, BFV.Mark()) != nil {
		p.Scheme = BFV
	}
	if a != nil {
		p.LogN, p.T, p.LogScale = int(a.IntOr("logN", 0)), uint64(a.IntOr("plaintextModulus", 0)), int(a.IntOr("logDefaultScale", 0))
		p.Q, _ = primesOf(a.Get("Q"))
		p.P, _ = primesOf(a.Get("P"))
	} else if !p.readTypes(op) {
		return nil
	}
	if p.atTop = p.Scheme == BFV && ModuleAttr(op, "scheme.actual_slot_count") != nil; p.atTop { // only HEIR writes that
		for v := range valuesIn(op) {
			p.atTop = p.atTop && (!IsCiphertext(v.Type) || StateOf(v.Type).Level == 0)
		}
	}
	slots, _ := ir.AsInt(ModuleAttr(op, SlotsAttr))
	if slots <= 0 {
		slots = longestVector(op)
	}
	if half := int64(1) << (p.LogN - 1); slots <= 0 || slots > half {
		slots = half
	}
	p.Slots = 1 << bits.Len64(uint64(slots-1))
	return p
}

func valuesIn(root *ir.Op) iter.Seq[*ir.Value] {
	return func(yield func(*ir.Value) bool) {
		for op := range root.Walk() {
			lists := [][]*ir.Value{op.Results}
			for _, region := range op.Regions {
				lists = append(lists, region.Args)
			}
			for _, list := range lists {
				for _, v := range list {
					if !yield(v) {
						return
					}
				}
			}
		}
	}
}

func (p *Params) readTypes(module *ir.Op) bool {
	seen := map[*ir.Type]bool{}
	for v := range valuesIn(module) {
		t := v.Type.Elem()
		if seen[t] || !IsCiphertext(t) {
			continue
		}
		seen[t] = true
		space, message := t.Body().Nested("ciphertext_space"), t.Body().Nested("plaintext_space")
		if q := moduliOf(space); len(q) > len(p.Q) {
			p.Q, p.LogN = q, min(bits.Len(uint(polynomial.Degree(space.Nested("ring"))))-1, 20)
		}
		if modulus := moduliOf(message); canonicalEncoding.Match(message.Get("encoding")) != nil {
			if p.Scheme = CKKS; p.LogScale == 0 {
				p.LogScale = scalingFactor(t)
			}
		} else if len(modulus) > 0 {
			if p.T = modulus[0]; ir.Equal(space.Get("encryption_type"), ir.Keyword("msb")) {
				p.Scheme = BFV
			}
		}
	}
	if p.Scheme == CKKS && p.LogScale == 0 && len(p.Q) > 1 {
		p.LogScale = p.PrimeBits(len(p.Q) - 1)
	}
	return len(p.Q) > 0 && p.LogN > 0
}

func longestVector(module *ir.Op) (length int64) {
	for op := range module.Walk() {
		switch KindOf(op) {
		case Encode:
			length = max(length, int64(vectorLength(op.Operand(0).Type, op.Result().Type)))
		case Decode:
			length = max(length, int64(vectorLength(op.Result().Type, op.Operand(0).Type)))
		}
	}
	if length == 1 { // a scalar says nothing of the length
		return 0
	}
	return length
}

// vectorLength is how many elements of a cleartext go with each plaintext or ciphertext of a type.
func vectorLength(clear, encoded *ir.Type) int { return count(clear) / max(count(encoded), 1) }

func count(t *ir.Type) int {
	if !t.IsShaped() {
		return 1
	} else if !t.IsStatic() {
		return 0
	}
	return t.Len()
}
