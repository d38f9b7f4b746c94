package poulpy

import (
	"maps"
	"math"
	"slices"

	"fhelab/compiler/ir"
)

// ParamsAttr is the module attribute that holds Params.
const ParamsAttr = "poulpy.params"

// The sizes that the library takes.
const (
	minLogN = 3
	// MaxLogN is log2 of the largest ring.
	MaxLogN = 16
	// MaxPlaintextBits is the most that the library encodes or decodes.
	MaxPlaintextBits = 127
	maxBits          = 1 << 14
)

// Params says how the caller of a function makes its module, keys and ciphertexts.
type Params struct {
	LogN, Base2k int
	// A fresh ciphertext has K bits, of which LogDelta are precision. Its values fit InputBits, sign included.
	K, LogDelta, InputBits int
	// A key has Dnum digits of KDigit bits, and KAux bits beyond them. Dnum is 0 if there are no keys.
	Dnum, KDigit, KAux int
}

// LogQP is the widest modulus that is made public, which the security table must allow.
func (p Params) LogQP() int { return max(p.K, p.Dnum*p.KDigit+p.KAux) }

func (p *Params) fields() map[string]*int {
	return map[string]*int{"logN": &p.LogN, "base2k": &p.Base2k, "k": &p.K, "logDelta": &p.LogDelta, "inputBits": &p.InputBits,
		"dnum": &p.Dnum, "kDigit": &p.KDigit, "kAux": &p.KAux}
}

// Write records the parameters in a module.
func (p Params) Write(m *ir.Module) {
	var dict ir.DictAttr
	for name, field := range p.fields() {
		dict = dict.With(name, ir.Int(*field))
	}
	m.Top.SetAttr(ParamsAttr, dict)
}

// ParamsOf reads a module's parameters. What it does not state is that of a secure set with room for five products.
func ParamsOf(m *ir.Module, backend Backend) (Params, error) {
	p := Params{LogN: 14, Base2k: 18, K: 256, LogDelta: 40, InputBits: 16, Dnum: 2, KDigit: 128, KAux: 142}
	if backend == NTT4x30 {
		p.Base2k = 52
	}
	dict, _ := m.Top.Attr(ParamsAttr).(ir.DictAttr)
	fields := p.fields()
	for _, entry := range dict {
		value, ok := ir.AsInt(entry.Value)
		if fields[entry.Name] == nil || !ok || value < 0 || value > maxBits {
			return p, m.Top.Errorf("has a bad entry %s in %s", entry.Name, ParamsAttr).
				WithHint("it takes whole numbers up to %d for %v", maxBits, slices.Sorted(maps.Keys(fields)))
		}
		*fields[entry.Name] = int(value)
	}
	if p.LogN < minLogN || p.LogN > MaxLogN || p.Base2k < 2 || p.Base2k > 62 || p.InputBits < 1 || p.LogDelta+p.InputBits > min(p.K, MaxPlaintextBits) {
		return p, m.Top.Errorf("has a %s that the library cannot take", ParamsAttr).
			WithHint("logN is from %d to %d, base2k from 2 to 62, and logDelta + inputBits at most k and %d", minLogN, MaxLogN, MaxPlaintextBits)
	}
	return p, nil
}

// MaxBase2k is the widest limb at which a sum of so many products of limbs is exact, but for a chance
// of 2^-128. It follows the library's model of each backend's error.
func (b Backend) MaxBase2k(logN, products int) int {
	n, d := float64(logN), float64(products)
	room, logVariance := 119.8, n+math.Log2(d)+1
	if b == FFT64 {
		room, logVariance = 53, logVariance+math.Log2(25.0/3*(n-1)+(d+0.5)/3)
	}
	tail := math.Log2((128+n)*math.Ln2) / 2
	return int((room + math.Log2(12) - 1.5 - logVariance/2 - tail) / 2)
}

// Rotations lists the amounts that a module's ops need keys for.
func Rotations(m *ir.Module) []int {
	used := map[int]bool{}
	for op := range m.Top.Walk() {
		var amounts []int
		switch op.Def {
		case Rotate, RotateAssign:
			amounts = []int{int(op.IntAttr("k"))}
		case RotateBy:
			amounts = op.IntsAttr("steps")
		case LinearTransform:
			amounts = slices.Concat(op.IntsAttr("babySteps"), op.IntsAttr("giantSteps"))
		}
		for _, amount := range amounts {
			used[amount] = true
		}
	}
	delete(used, 0)
	return slices.Sorted(maps.Keys(used))
}
