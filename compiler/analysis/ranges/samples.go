package ranges

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"fhelab/compiler/diag"
	"fhelab/compiler/dialect/fn"
	"fhelab/compiler/eval"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
	"fhelab/compiler/pass"
)

// domainsAttr, on a function, lists for each source argument its interval, or unit.
const domainsAttr = "fhelab.domains"

// inputRangeAttr, on a module, is the D of Assumption.
const inputRangeAttr = "fhelab.input_range"

// Assumption is the option of the passes that size something for sample inputs.
type Assumption struct {
	InputRange float64 `name:"input-range" help:"take inputs to lie in [-D, D] where neither domains nor arguments say otherwise (0: [-1, 1])"`
}

// Record writes the option into the module, where later samplers find it.
func (a Assumption) Record(m *ir.Module) error {
	if !(a.InputRange >= 0) || math.IsInf(a.InputRange, 0) {
		return diag.Errorf(m.Top.Pos, "input-range must be a positive number, not %v", a.InputRange)
	} else if a.InputRange > 0 {
		m.Top.SetAttr(inputRangeAttr, ir.FloatAttr(a.InputRange, ir.F64))
	}
	return nil
}

// Sampler makes arguments for one function.
type Sampler struct {
	Entry eval.Entry
	// Given are the user's arguments, or nil.
	Given []interp.Value
	// Assumed is the interval of an argument of which nothing is known.
	Assumed Interval
	domains []*Interval
}

// Samplers gives one for each function with a body that nothing calls, the entry first.
func Samplers(m *ir.Module, inputs pass.Inputs) (samplers []*Sampler, err error) {
	entry, err := eval.FindEntry(m, inputs.Entry)
	if err != nil {
		return nil, err
	}
	size, stated := ir.AsFloat(m.Top.Attr(inputRangeAttr))
	if !stated {
		size = 1
	}
	add := func(e eval.Entry, given []interp.Value) {
		if len(given) != len(e.Source.Inputs()) {
			given = nil
		}
		samplers = append(samplers, &Sampler{e, given, Interval{-size, size}, domainsOf(e.Func, len(e.Source.Inputs()))})
	}
	add(entry, inputs.Args)
	called := map[*ir.Op]bool{entry.Func: true}
	for op := range m.Top.Walk() {
		if op.Def == fn.Call {
			called[fn.Callee(op)] = true
		}
	}
	for _, f := range fn.All(m) {
		if called[f] {
			continue
		}
		if other, err := eval.FindEntry(m, fn.Name(f)); err == nil && other.Func == f {
			add(other, nil)
		}
	}
	return samplers, nil
}

// Basis says in words where the samples come from.
func (s *Sampler) Basis() string {
	basis := fmt.Sprintf("inputs in %s, since no arguments were given", s.Assumed)
	if s.Given != nil {
		basis = "the given arguments and others of their size"
	}
	switch stated := slices.ContainsFunc(s.domains, func(d *Interval) bool { return d != nil }); {
	case stated && !slices.Contains(s.domains, nil):
		return "the stated domains"
	case stated:
		return "the stated domains, and otherwise " + basis
	}
	return basis
}

// Sample gives the i-th list of arguments; it is the same each time. The first is the given one, or
// else a uniform draw. Later ones also try the ends of each interval, where there is no given
// argument to imitate.
func (s *Sampler) Sample(i int) ([]interp.Value, error) {
	if i == 0 && s.Given != nil {
		return s.Given, nil
	}
	random := rand.New(rand.NewPCG(uint64(i), 1))
	var args []interp.Value
	for k, t := range s.Entry.Source.Inputs() {
		domain := s.domains[k]
		if s.Given != nil && (domain == nil || !t.IsStatic() && t.IsShaped()) {
			args = append(args, imitate(s.Given[k], t, i, random))
			continue
		}
		if !t.Elem().IsNumber() || t.Kind() == num.Objects || t.IsShaped() && !t.IsStatic() {
			return nil, diag.Errorf(s.Entry.Func.Pos, "no sample of an argument of type %s can be made", t).WithHint("give arguments with --args or %%args")
		}
		if domain == nil {
			if domain = &s.Assumed; t.Elem().IsInt() { // it may be a divisor, an index or a bound
				domain = &Interval{float64(1 - i%2), 1}
			}
		}
		args = append(args, draw(t, *domain, i, random))
	}
	return args, nil
}

func draw(t *ir.Type, within Interval, sample int, random *rand.Rand) interp.Value {
	count := 1
	if t.IsShaped() {
		count = num.CheckedCount(t.Shape())
	}
	values := make([]float64, count)
	for i := range values {
		share := random.Float64()
		switch {
		case sample == 2 || sample == 3:
			share = float64(3 - sample)
		case sample%2 == 1:
			share = math.Round(share)
		}
		values[i] = within.Lower + share*(within.Upper-within.Lower)
	}
	var out *num.Tensor
	if elem := t.Elem(); elem.IsInt() {
		ints := make([]int64, count)
		for i, x := range values {
			ints[i] = num.Wrap(int64(x), elem.Width())
		}
		out = num.FromInts(t.Shape(), ints)
	} else {
		format := elem.Format()
		for i, x := range values {
			values[i] = format.Round(x)
		}
		out = num.FromFloats(t.Shape(), values)
	}
	if !t.IsShaped() {
		return out.At(0)
	}
	return out
}

// imitate shuffles a float tensor, and shrinks the elements of a small one by up to half. Every other
// sample shrinks a large one as a whole, or a sum would never vary. Integers stay, since they may
// steer the program.
func imitate(given interp.Value, t *ir.Type, sample int, random *rand.Rand) interp.Value {
	if !t.Elem().IsFloat() {
		return given
	}
	shrunk := func(x float64) float64 { return t.Elem().Format().Round(x * (1 - random.Float64()/2)) }
	tensor, ok := given.(*num.Tensor)
	if !ok {
		return shrunk(given.(float64))
	}
	values := slices.Clone(tensor.Floats())
	random.Shuffle(len(values), func(i, j int) { values[i], values[j] = values[j], values[i] })
	factor := 1 - random.Float64()/2
	for i, x := range values {
		if len(values) < 4 {
			values[i] = shrunk(x)
		} else if sample%2 == 0 {
			values[i] = t.Elem().Format().Round(x * factor)
		}
	}
	return num.FromFloats(tensor.Shape(), values)
}

func stated(attrs ir.DictAttr) *Interval {
	lower, okLower := ir.AsFloat(attrs.Get("domain_lower"))
	upper, okUpper := ir.AsFloat(attrs.Get("domain_upper"))
	if !okLower || !okUpper || !(lower <= upper) {
		return nil
	}
	return &Interval{lower, upper}
}

// domainsOf reads domain_lower and domain_upper off each argument, or off an op that reads it.
func domainsOf(f *ir.Op, count int) []*Interval {
	domains := make([]*Interval, count)
	if kept, _ := f.Attr(domainsAttr).(ir.ArrayAttr); len(kept) == count {
		for i, entry := range kept {
			if ends, _ := entry.(ir.FloatsAttr); len(ends.Values) == 2 {
				domains[i] = &Interval{ends.Values[0], ends.Values[1]}
			}
		}
	}
	for i, arg := range f.Body().Args {
		if len(f.Body().Args) != count || domains[i] != nil {
			continue
		}
		if domains[i] = stated(fn.ArgAttrs(f, i)); domains[i] == nil {
			domains[i] = statedByUsers(arg)
		}
	}
	return domains
}

func statedByUsers(v *ir.Value) *Interval {
	for use := range v.Uses() {
		domain := stated(use.Op.Attrs)
		if use.Op.Name() == "secret.generic" {
			domain = statedByUsers(use.Op.Body().Args[use.Index])
		}
		if domain != nil {
			return domain
		}
	}
	return nil
}

// KeepDomains saves, in an attribute of each function, the domains that are stated for its
// arguments, so that they outlast the ops and arguments that state them.
func KeepDomains(m *ir.Module) {
	for _, f := range fn.All(m) {
		if f.Attr(domainsAttr) != nil {
			continue
		}
		var kept ir.ArrayAttr
		found := false
		for _, domain := range domainsOf(f, len(f.Body().Args)) {
			if domain == nil {
				kept = append(kept, ir.UnitAttr{})
			} else {
				kept, found = append(kept, ir.FloatsAttr{Elem: ir.F64, Values: []float64{domain.Lower, domain.Upper}}), true
			}
		}
		if found {
			f.SetAttr(domainsAttr, kept)
		}
	}
}
