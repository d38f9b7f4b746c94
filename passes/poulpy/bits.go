package poulpy

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"fhelab/compiler/dialect/lwe"
	"fhelab/compiler/dialect/poulpy"
	"fhelab/compiler/ir"
	"fhelab/compiler/loops"
	"fhelab/internal/rlweparams"
)

const (
	defaultPrecision = 17
	// precisionAttr is where the choice of CKKS parameters leaves what the user asked of it.
	precisionAttr = "fhelab.precision"
	// marginBits let values be larger than any that the samples showed.
	marginBits = 3
	maxDigits  = 8
)

// budgetFor gives the bits that hold a value of some size, with its sign and a margin.
func budgetFor(size float64) int { return 1 + marginBits + max(0, ceilLog2(size)) }

func ceilLog2(x float64) int {
	if math.IsNaN(x) {
		x = math.Inf(1)
	}
	return int(math.Ceil(max(-1000, min(math.Log2(x), 1000))))
}

// bitsFor gives the precision at which errors of so many units in the last place keep to their half of what is allowed.
func (l *lowering) bitsFor(source errorSource, units float64) int {
	return max(1, l.Precision+1+ceilLog2(l.gains[source]*units))
}

// factorBits is the precision of a plaintext in a product, which the product spends.
func (l *lowering) factorBits(p *plain) int {
	if p.isWhole() {
		return 0
	}
	needed := l.vectorBits(p.length)
	for exact := 1; len(p.values) == 1 && exact < needed; exact++ {
		if scaled := math.Ldexp(p.values[0], exact); scaled == math.Round(scaled) {
			return exact
		}
	}
	return needed
}

// vectorBits allows for the rounding of twice as many coefficients as there are slots.
func (l *lowering) vectorBits(length int) int {
	return l.bitsFor(factors, max(1, math.Sqrt(float64(length)/12)))
}

// chooseParams takes the cheapest ring and keys that are secure.
func (l *lowering) chooseParams() error {
	asked, _ := ir.AsInt(l.module.Top.Attr(precisionAttr))
	// Large results get a few bits more, so that they too are right to some decimals.
	l.Precision = cmp.Or(l.Precision, max(int(asked), 0), defaultPrecision+max(0, min(ceilLog2(l.resultSize)-3, 5)))
	f, least := l.functions[0], max(bits.Len(uint(l.slots)), rlweparams.MinLogN)
	rings := [2]int{least, poulpy.MaxLogN}
	if l.Precision < 0 || l.Precision > 45 {
		return f.Errorf("cannot get a precision of %d bits", l.Precision).WithHint("ask for 1 to 45")
	}
	if l.LogN != 0 {
		rings = [2]int{l.LogN, l.LogN}
	}
	if rings[0] < least || max(rings[0], rings[1]) > poulpy.MaxLogN {
		return f.Errorf("has vectors of %d slots, so log N must be at least %d; Poulpy takes at most %d", l.slots, least, poulpy.MaxLogN).
			WithHint("leave out log-n, or run the program with --on lattigo")
	}
	var a *account
	var cheapest float64
	for logN := rings[0]; logN <= rings[1]; logN++ {
		// Rounding a ciphertext's two polynomials leaves an error of about N/6 units in a slot, with a long tail.
		a = l.account(max(l.bitsFor(rounding, float64(int(1)<<logN)/2), logN+8))
		for dnum := 1; dnum <= maxDigits; dnum++ {
			p := a.params(logN, dnum)
			secure := p.LogQP() <= rlweparams.MaxLogQP(logN)
			cost := float64(logN<<logN) * float64((dnum+3)*p.LogQP())
			if (secure || l.Insecure && l.LogN != 0) && (cheapest == 0 || cost < cheapest) {
				l.params, cheapest = p, cost
			}
		}
	}
	switch {
	case cheapest == 0:
		hint := "ask for less with precision=, or run the program with --on lattigo, which bootstraps"
		if l.LogN != 0 {
			hint = "raise log-n or leave it out, or add the option insecure"
		}
		return a.deepest.Errorf("needs ciphertexts of %d bits or more, and a secure ring of log N = %d has only %d for them and their keys",
			a.logDelta+a.budget, rings[1], rlweparams.MaxLogQP(rings[1])).WithHint("%s", hint)
	case l.params.LogDelta+a.plainBudget > poulpy.MaxPlaintextBits:
		return f.Errorf("needs plaintexts of %d bits, and Poulpy encodes at most %d", l.params.LogDelta+a.plainBudget, poulpy.MaxPlaintextBits).
			WithHint("ask for less with precision=, or scale the values nearer to 1")
	case l.params.LogQP() > rlweparams.MaxLogQP(l.params.LogN):
		l.module.Top.SetAttr(lwe.InsecureAttr, ir.UnitAttr{})
	default:
		l.module.Top.SetAttr(lwe.InsecureAttr, nil)
	}
	return nil
}

// An account adds up the bits that the program spends under one precision.
type account struct {
	*lowering
	logDelta int
	spent    ir.Table[*ir.Value, int]
	// budget is what a fresh ciphertext needs, because of the op deepest.
	budget  int
	deepest *ir.Op
	// inputBudget and plainBudget are those of the largest argument, and of the largest plaintext of any kind.
	inputBudget, plainBudget int
	// diagonals counts those of the largest transform.
	diagonals int
	needsKeys bool
}

func (l *lowering) account(logDelta int) *account {
	a := &account{lowering: l, logDelta: logDelta, deepest: l.functions[0], inputBudget: budgetFor(1)}
	for _, f := range l.functions {
		for _, arg := range f.Body().Args {
			if isCiphertext(arg) {
				a.inputBudget = max(a.inputBudget, budgetFor(l.size(arg)))
			}
		}
		a.block(f.Body())
	}
	a.budget, a.plainBudget = max(a.budget, a.inputBudget), max(a.plainBudget, a.inputBudget)
	return a
}

func (a *account) params(logN, dnum int) poulpy.Params {
	p := poulpy.Params{LogN: logN, LogDelta: a.logDelta, K: a.logDelta + a.budget, InputBits: a.inputBudget}
	backend := poulpy.Backend(a.Backend)
	// A sum of limb products is longest in a key switch or in a transform. The margin of NTT is for sums of limbs.
	limb := backend.MaxBase2k(logN, 1024)
	p.Base2k = min(backend.MaxBase2k(logN, max(32, 2*p.K/limb+dnum, a.diagonals*(1+a.logDelta/limb))), 52)
	if a.needsKeys {
		p.Dnum, p.KDigit = dnum, max((p.K+dnum-1)/dnum, p.Base2k/2+1)
		p.KAux = p.KDigit + logN
	}
	return p
}

func (a *account) need(op *ir.Op, bits int) {
	if bits > a.budget {
		a.budget, a.deepest = bits, op
	}
}

func (a *account) block(block *ir.Block) {
	for op := range block.Ops() {
		a.Poll()
		if loop, ok := loops.Of(op); ok {
			a.loop(loop)
			continue
		}
		for _, region := range op.Regions {
			a.block(region)
		}
		for i, result := range op.Results {
			if !isCiphertext(result) {
				continue
			}
			inputs := op.Operands()
			for _, region := range op.Regions {
				inputs = append(inputs, region.Last().Operand(i))
			}
			spent := 0
			for _, v := range inputs {
				spent = max(spent, a.spent.Of(v))
			}
			a.spent.Set(result, spent+a.cost(op, spent))
			a.need(op, a.spent.Of(result)+budgetFor(a.size(result)))
		}
	}
}

// cost gives the bits that an op spends, and notes what else it needs.
func (a *account) cost(op *ir.Op, spent int) int {
	if op.Def == poulpy.LinearTransform {
		shape := diagonalsOf(op).Shape()
		a.needsKeys, a.diagonals = true, max(a.diagonals, shape[0])
		return a.vectorBits(shape[1])
	}
	kind := lwe.KindOf(op)
	a.needsKeys = a.needsKeys || kind == lwe.Mul || kind == lwe.Rotate
	if kind == lwe.Mul {
		return a.logDelta
	}
	at := slices.IndexFunc(op.Operands(), func(v *ir.Value) bool { return lwe.IsPlaintext(v.Type) })
	if at < 0 {
		return 0
	}
	p := a.plainOf(op.Operand(at))
	if a.plainBudget = max(a.plainBudget, budgetFor(p.size)); kind == lwe.MulPlain {
		return a.factorBits(p)
	}
	a.need(op, spent+budgetFor(p.size))
	return 0
}

// loop follows the trips until they spend no more, or more than any ring has.
func (a *account) loop(loop loops.Loop) {
	carry := func(from []*ir.Value) (grew bool) {
		spent := make([]int, len(from))
		for i, v := range from {
			spent[i] = a.spent.Of(v)
		}
		for i, result := range loop.Results {
			grew = grew || spent[i] > a.spent.Of(result)
			a.spent.Set(result, max(a.spent.Of(result), spent[i]))
			a.spent.Set(loop.Carried()[i], a.spent.Of(result))
		}
		return grew
	}
	carry(loop.Inits())
	trips, known := loop.Range()
	for trip := int64(0); !known || trip < max(trips.Trips, 1); trip++ {
		if a.block(loop.Body()); !carry(loop.Yield().Operands()) {
			return
		}
		if a.budget > rlweparams.MaxLogQP(rlweparams.MaxLogN) {
			if !known {
				panic(loop.Errorf("spends bits on each trip, and the number of trips is not a constant").
					WithHint("give it constant bounds, or run the program with --on lattigo, which bootstraps"))
			}
			return
		}
	}
}
