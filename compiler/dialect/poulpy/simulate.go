package poulpy

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"fhelab/compiler/diag"
	"fhelab/compiler/dialect/lwe"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
	"fhelab/internal/rlweparams"
)

// run is what one evaluation remembers.
type run struct {
	logN, logQP int
	used        map[int]bool // the rotations that were made
}

// expose notes that a key or ciphertext of so many bits was made. It keeps the least secure.
func (r *run) expose(logN, bits int) {
	if r.logN == 0 || bits-rlweparams.MaxLogQP(logN) > r.logQP-rlweparams.MaxLogQP(r.logN) {
		r.logN, r.logQP = logN, bits
	}
}

// Exposed gives the ring and the modulus of the least secure key or ciphertext that a machine has made, or zeros.
func Exposed(m *interp.Machine) (logN, logQP int) {
	r := interp.State[run](m)
	return r.logN, r.logQP
}

// call reads an op's operands by their roles.
type call struct{ *interp.Call }

func (c call) operand(role string) interp.Value { return c.Group(role)[0] }
func (c call) int(name string) int              { return int(c.Op.IntAttr(name)) }
func (c call) ring() ring                       { return c.In[0].(ring) }
func (c call) expose(bits int)                  { interp.State[run](c.Machine).expose(c.ring().logN, bits) }

func (c call) load(role string) any {
	b := c.operand(role).(*interp.Buffer)
	value := b.Storage.At(b.Offset)
	if value == nil {
		panic(Unwritten(c.Op))
	}
	return value
}

// Unwritten is the error of an op that reads an empty buffer.
func Unwritten(op *ir.Op) *diag.Error {
	return op.Errorf("reads a buffer that has not been written").
		WithHint("write it first, on every path, with an op that takes it as its destination; an _assign op reads it too")
}

func (c call) store(role string, value any) {
	b := c.operand(role).(*interp.Buffer)
	b.Storage.Set(b.Offset, value)
}

func (c call) ciphertext(role string) *ciphertext {
	a := c.load(role).(*ciphertext)
	c.sameRing(a.ring)
	return a
}

func (c call) plaintext() *plaintext {
	p := c.load("pt").(*plaintext)
	c.sameRing(p.ring)
	return p
}

// write checks a result, and puts it in the buffer that follows the module.
func (c call) write(a *ciphertext) {
	if domain, ok := c.Op.Attr(lwe.DomainAttr).(ir.DictAttr); ok {
		a = c.checkDomain(*a, domain)
	}
	if i, _ := a.beyond(); i >= 0 {
		if fault := a.fault(i); fault != nil {
			panic(fault)
		}
		a.checkRange(c.Op)
	}
	c.Machine.Stats.Depth = max(c.Machine.Stats.Depth, a.depth)
	c.store(c.Op.Def.Operands()[1].Name, a)
}

func (c call) checkDomain(a ciphertext, domain ir.DictAttr) *ciphertext {
	var found *diag.Error
	before := a
	a.setFaults(func(i int) *diag.Error {
		x := real(a.slots[i])
		if math.Abs(x) <= 1+1e-3 {
			return before.fault(i)
		}
		if found == nil {
			name, _ := ir.AsString(domain.Get("of"))
			lower, _ := ir.AsFloat(domain.Get("lower"))
			upper, _ := ir.AsFloat(domain.Get("upper"))
			found = diag.Errorf(c.Op.Pos, "'%s' is approximated on [%.4g, %.4g], but its argument reaches %.4g", name, lower, upper, (lower+upper+x*(upper-lower))/2).
				WithHint("compile again with arguments of this size (--args, %%args), or widen domain_lower and domain_upper").Because(diag.OutOfRange)
		}
		return cmp.Or(before.fault(i), found)
	})
	if found == nil {
		return &before
	}
	return &a
}

func (c call) sameRing(r ring) {
	if r != c.ring() {
		c.Failf("has an operand that was made with another module")
	}
}

func (c call) sameLimbs(a, b int) {
	if a != b {
		c.Failf("mixes base2k = %d and base2k = %d", a, b)
	}
}

func (c call) sameKey(a, b *secretKey) {
	if a != nil && b != nil && a != b {
		c.Failf("mixes what was made under two secret keys")
	}
}

// switchKey checks that the key in a role can switch a ciphertext.
func (c call) switchKey(role string, a *ciphertext) {
	key := c.operand(role).(*switchingKey)
	c.sameKey(a.key, key.secret)
	c.sameLimbs(a.base2k, key.base2k)
	if a.k() > key.width {
		panic(c.Op.Errorf("has a ciphertext of %d bits, and a key for at most %d", a.k(), key.width).WithHint("raise the key's dnum or kDigit"))
	}
}

// spend takes bits from the budget of a result.
func (c call) spend(a *ciphertext, bits int) *ciphertext {
	if bits >= a.logBudget {
		panic(c.Op.Errorf("spends %d bits of a budget of %d, which leaves none for the value", bits, a.logBudget).WithHint("encrypt with more bits (ctk)"))
	}
	a.logBudget -= bits
	return a
}

func (c call) second(a *ciphertext) *ciphertext {
	b := c.ciphertext("b")
	c.sameLimbs(a.base2k, b.base2k)
	c.sameKey(a.key, b.key)
	return b
}

func sum(sign float64) func(call, *ciphertext) *ciphertext {
	return func(c call, a *ciphertext) *ciphertext { return a.join(c.second(a), adding(sign)) }
}

func product(c call, a *ciphertext) *ciphertext {
	b := c.second(a)
	c.switchKey("tsk", a)
	c.switchKey("tsk", b)
	out := a.join(b, multiply)
	out.depth++
	c.Machine.Stats.Multiplications++
	c.Machine.Stats.Relinearizations++
	return c.spend(out, max(a.logDelta, b.logDelta))
}

func negation(_ call, a *ciphertext) *ciphertext { return a.times(slots{-1}) }

func division(c call, a *ciphertext) *ciphertext {
	out := a.times(slots{complex(math.Ldexp(1, -c.int("bits")), 0)})
	out.logDelta += c.int("bits")
	return c.spend(out, c.int("bits"))
}

func plainSum(sign float64) func(call, *ciphertext) *ciphertext {
	return func(c call, a *ciphertext) *ciphertext {
		p := c.plaintext()
		if c.sameLimbs(a.base2k, p.base2k); p.logBudget > a.logBudget {
			panic(c.Op.Errorf("has a plaintext with a budget of %d bits, and a ciphertext with only %d", p.logBudget, a.logBudget).
				WithHint("lower the plaintext's logBudget"))
		}
		return a.combine(p.slots, adding(sign))
	}
}

func plainProduct(c call, a *ciphertext) *ciphertext {
	p := c.plaintext()
	return c.spend(c.scale(a, p), p.logDelta)
}

func (c call) scale(a *ciphertext, p *plaintext) *ciphertext {
	c.sameLimbs(a.base2k, p.base2k)
	out := a.times(p.slots)
	if c.Machine.Stats.PlainMultiplications++; p.logDelta > 0 {
		out.depth++
	}
	return out
}

func (c call) rotate(a *ciphertext, shift int) *ciphertext {
	count := 1 << c.ring().logN / 2
	if shift = num.Mod(shift, count); shift == 0 {
		return a
	}
	c.switchKey("akm", a)
	r := interp.State[run](c.Machine)
	if r.used == nil {
		r.used = map[int]bool{}
	}
	r.used[shift] = true
	c.Machine.Stats.Rotations++
	c.Machine.Stats.GaloisKeys = len(r.used)
	return a.turned(shift)
}

func transform(c call, a *ciphertext) (total *ciphertext) {
	diagonals, giants := c.Op.Attr("diagonals").(*ir.DenseAttr).Tensor, c.Op.IntsAttr("giantSteps")
	weights, length := diagonals.Floats(), diagonals.Shape()[1]
	add := func(sum, term *ciphertext) *ciphertext {
		if sum == nil {
			return term
		}
		return sum.join(term, adding(1))
	}
	babies, sums := map[int]*ciphertext{}, map[int]*ciphertext{}
	for i, step := range c.Op.IntsAttr("babySteps") {
		if c.Spend(1); babies[step] == nil {
			babies[step] = c.rotate(a, step)
		}
		row := c.encode(slotsOf(num.FromFloats([]int{length}, weights[i*length:][:length])))
		sums[giants[i]] = add(sums[giants[i]], c.scale(babies[step], row))
	}
	for _, step := range slices.Sorted(maps.Keys(sums)) {
		total = add(total, c.rotate(sums[step], step))
	}
	return c.spend(total, c.int("logDelta"))
}
