package lwe

import (
	"math"
	"slices"

	"fhelab/compiler/diag"
	"fhelab/compiler/ir"
	"fhelab/internal/rlweparams"
)

// Attributes by which an op on ciphertexts says what the source program needs of its result.
const (
	// TypeAttr gives the integer type that the source computes in, if not the widest operand's.
	TypeAttr = "fhelab.type"
	// UnsignedAttr gives the integer type of a value that the source widens with zeros.
	UnsignedAttr = "fhelab.unsigned"
	// DomainAttr, {of = "math.exp", lower = -8.0, upper = 8.0}, marks the argument of an approximation,
	// mapped from that interval to [-1, 1].
	DomainAttr = "fhelab.domain"
)

// A fault says why a slot may not hold what the source program computes. It follows the slot, since
// packed programs leave junk in slots that no result reads, and matters only if it reaches a result.
type fault struct {
	err   *diag.Error
	op    *ir.Op
	order int
}

const (
	wraps = iota
	leavesModulus
	negative
)

func (r *Run) newFault(s *Step, err *diag.Error) *fault {
	r.faults++
	return &fault{err.Because(diag.OutOfRange), s.Op, r.faults}
}

func (r *Run) integerFault(s *Step, why int, value float64) *fault {
	switch t := r.Params.T; why {
	case wraps:
		return r.newFault(s, s.errorf("gives %.0f, which would have wrapped in i%d; %s computes modulo %d instead", value, s.Out.width, r.Params.Scheme, t).
			WithHint("use a wider integer type, or --mlir-to-cggi, which wraps as the source does"))
	case negative:
		return r.newFault(s, s.errorf("widens %.0f with zeros, which %s can do only to values that are not negative", value, r.Params.Scheme).
			WithHint("pass the value in the wider type, or use --mlir-to-cggi"))
	default:
		return r.newFault(s, s.errorf("gives %.0f, and the plaintext modulus %d holds only -%d to %d", value, t, t/2, t/2).
			WithHint("raise plaintext-modulus="))
	}
}

// widths applies TypeAttr to the result, and gives the width in UnsignedAttr or 0.
func (s *Step) widths() (unsigned int) {
	if s.Op != nil {
		if t, ok := s.Op.Attr(TypeAttr).(*ir.Type); ok && t.IsInt() {
			s.Out.width = t.Width()
		}
		if t, ok := s.Op.Attr(UnsignedAttr).(*ir.Type); ok && t.IsInt() {
			unsigned = min(t.Width(), 64)
		}
	}
	if s.Out.width <= 0 || s.Out.width > 64 {
		s.Out.width = 64
	}
	return unsigned
}

// taint marks a slot of a ciphertext whose list of faults is its own.
func (c *Ciphertext) taint(slot int, f *fault) {
	if c.faults == nil {
		c.faults = make([]*fault, len(c.Ints)+len(c.Reals))
	}
	if old := c.faults[slot]; f != nil && (old == nil || f.order < old.order) {
		c.faults[slot] = f
	}
}

// inheritedFaults gives each slot the earliest fault of its operands. A public zero masks it.
func inheritedFaults(s *Step) []*fault {
	merged := Ciphertext{Vector: s.second()}
	for _, operand := range [...]*Ciphertext{s.A, s.B} {
		if operand == nil {
			continue
		}
		for i, f := range operand.faults {
			masked := s.Kind == MulPlain && (s.Plain.Ints != nil && s.Plain.Ints[i] == 0 || s.Plain.Reals != nil && s.Plain.Reals[i] == 0)
			if f != nil && !masked {
				merged.taint(i, f)
			}
		}
	}
	return merged.faults
}

func (r *Run) checkRange(s *Step) {
	out, p := s.Out, r.Params
	if s.Op != nil && !s.partial && s.Op.Attr(DomainAttr) != nil {
		r.checkDomain(s)
	}
	room := p.Capacity(out.State)
	switch s.Kind {
	case Bootstrap:
		room = p.Capacity(State{LogScale: out.LogScale}) + 2 - rlweparams.BootstrapHeadroom
	case Rotate, Relinearize:
		return
	}
	limit := math.Exp2(min(room, 1000))
	i := slices.IndexFunc(out.Reals, func(x float64) bool { return !(math.Abs(x) <= limit) })
	if i < 0 {
		return
	}
	if out.faults != nil && out.faults[i] != nil {
		panic(out.faults[i].err)
	}
	panic(s.errorf("reaches %.4g, and the parameters leave room there only for values up to %.4g", out.Reals[i], limit).Because(diag.OutOfRange).
		WithHint("compile again with arguments of this size (--args, %%args), or give the arguments domain_lower and domain_upper"))
}

// OffDomain gives the error for a slot of an op with DomainAttr, or nil if x is as good as within [-1, 1].
func OffDomain(op *ir.Op, x float64) *diag.Error {
	if math.Abs(x) <= 1+1e-3 {
		return nil
	}
	domain, _ := op.Attr(DomainAttr).(ir.DictAttr)
	name, _ := ir.AsString(domain.Get("of"))
	lower, _ := ir.AsFloat(domain.Get("lower"))
	upper, _ := ir.AsFloat(domain.Get("upper"))
	err := diag.Errorf(op.Pos, "'%s' is approximated on [%.4g, %.4g], but its argument reaches %.4g", name, lower, upper, (lower+upper+x*(upper-lower))/2)
	err.Subject = op
	return err.Because(diag.OutOfRange).WithHint("compile again with arguments of this size (--args, %%args), or widen domain_lower and domain_upper")
}

func (r *Run) checkDomain(s *Step) {
	var found *fault
	s.Out.faults = slices.Clone(s.Out.faults)
	for i, x := range s.Out.Reals {
		err := OffDomain(s.Op, x)
		if err == nil {
			continue
		}
		if found == nil {
			found = r.newFault(s, err)
		}
		s.Out.taint(i, found)
	}
}

// report fails on the earliest fault that makes a result wrong. Reads says whether any result reads
// one of the slots that a filter picks. An overflow that cancels out only gets a notice.
func (r *Run) report(results []*Ciphertext, reads func(at *ir.Op, picked func(c *Ciphertext, slot int) bool) bool) {
	var faults []*fault
	for _, c := range results {
		for _, f := range c.faults {
			if f != nil && !slices.Contains(faults, f) {
				faults = append(faults, f)
			}
		}
	}
	slices.SortFunc(faults, func(a, b *fault) int { return a.order - b.order })
	var harmless *fault
	for _, f := range faults {
		tainted := func(c *Ciphertext, i int) bool { return c.faults != nil && c.faults[i] == f }
		if reads(f.op, func(c *Ciphertext, i int) bool { return tainted(c, i) && (c.own == nil || c.own[i] != c.Ints[i]) }) {
			panic(f.err)
		}
		if harmless == nil && reads(f.op, tainted) {
			harmless = f
		}
	}
	if harmless != nil {
		diag.Noticef(r.machine.Context, "%s: %s; the results are right all the same", harmless.err.Pos, harmless.err.Message)
	}
}
