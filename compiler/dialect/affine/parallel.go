package affine

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"

	"fhelab/compiler/diag"
	"fhelab/compiler/dialect/arith"
	"fhelab/compiler/dialect/internal/flow"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
	"fhelab/compiler/syntax"
)

// reduction is a way to combine what the trips of a Parallel yield.
type reduction struct {
	name string
	by   *ir.Def // nil keeps the last
	// start is the neutral element. For an integer, an infinity is the extreme of the signed range.
	start float64
}

// reductions are in the order of upstream's numbers.
var reductions = []reduction{
	{"addf", arith.AddF, 0}, {"addi", arith.AddI, 0}, {"andi", arith.AndI, -1}, {"assign", nil, 0},
	{"maximumf", arith.MaximumF, math.Inf(-1)}, {"maxnumf", arith.MaxNumF, math.NaN()}, {"maxs", arith.MaxSI, math.Inf(-1)}, {"maxu", arith.MaxUI, 0},
	{"minimumf", arith.MinimumF, math.Inf(1)}, {"minnumf", arith.MinNumF, math.NaN()}, {"mins", arith.MinSI, math.Inf(1)}, {"minu", arith.MinUI, -1},
	{"mulf", arith.MulF, 1}, {"muli", arith.MulI, 1}, {"ori", arith.OrI, 0}, {"xori", arith.XOrI, 0},
}

func (r reduction) neutral(t *ir.Type) interp.Value {
	switch half := new(big.Int).Lsh(big.NewInt(1), uint(t.Width()-1)); {
	case t.IsFloat():
		return r.start
	case math.IsInf(r.start, -1):
		return num.WrapBig(half, t.Width())
	case math.IsInf(r.start, 1):
		return num.WrapBig(half.Not(half), t.Width())
	}
	return ir.IntAttr(int64(r.start), t).Value
}

// side names the attributes of the lower or upper bounds of a Parallel: one map, whose results go
// to the loops in groups.
type side struct{ attr, groups, word string }

var sides = [2]side{{"lowerBoundsMap", "lowerBoundsGroups", "max"}, {"upperBoundsMap", "upperBoundsGroups", "min"}}

// Parallel is a nest of loops whose trips are independent.
var Parallel = ir.Define("affine.parallel", ir.Spec{
	Doc:     "Runs its body for each point of a box, here in row-major order, and reduces what it yields.",
	Sig:     "(operands...: index) -> (results...: scalar number)",
	Attrs:   "lowerBoundsMap: map, lowerBoundsGroups: any, upperBoundsMap: map, upperBoundsGroups: any, steps: any, reductions: any",
	Regions: "body",
	Traits:  ir.Pure,
	Verify:  checkParallel,
},
	syntax.Custom(parseParallel, printParallel),
	syntax.Settle(settleParallel),
	interp.Means(func(c *interp.Call) { RunParallel(c, Combine) }),
	interp.Example(`affine.parallel (%i, %j) = (0, max(1, $(2 : index))) to (3, 6) step (1, 2) reduce ("addi", "muli") -> (i16, i16) {
  %x = arith.index_cast %j : index to i16
  affine.yield %x, %x : i16, i16
}`, "18, 512"),
)

func lowerOperands(op *ir.Op) int {
	m := mapOf(op, sides[0].attr)
	return m.Dims + m.Symbols
}

func numberList(numbers []int) ir.Attr {
	list := make(ir.ArrayAttr, len(numbers))
	for i, n := range numbers {
		list[i] = ir.Int(n)
	}
	return list
}

func groupsAttr(sizes []int) ir.Attr {
	shape := []int{len(sizes)}
	return ir.Constant(num.FromInts(shape, ir.IntArray(ir.I32, sizes).Values), ir.TensorType(shape, ir.I32))
}

func checkParallel(op *ir.Op) error {
	steps, kinds := op.IntsAttr("steps"), op.IntsAttr("reductions")
	positive := func(list []int) bool { return len(list) == len(steps) && (len(list) == 0 || slices.Min(list) > 0) }
	if !positive(steps) || !ir.Equal(op.Attr("steps"), numberList(steps)) {
		return errors.New("needs a list of positive steps")
	}
	for _, s := range sides {
		groups, sum := op.IntsAttr(s.groups), 0
		for _, size := range groups {
			sum += size
		}
		if !positive(groups) || sum != len(mapOf(op, s.attr).Results) || !ir.Equal(op.Attr(s.groups), groupsAttr(groups)) {
			return errors.New("needs two bounds and a step for each of its loops")
		}
	}
	if err := checkOperands(mapOf(op, sides[1].attr), op.NumOperands()-lowerOperands(op)); err != nil {
		return err
	}
	if len(kinds) != len(op.Results) || !ir.Equal(op.Attr("reductions"), numberList(kinds)) {
		return errors.New("needs one reduction for each result")
	}
	for i, kind := range kinds {
		t := op.Results[i].Type
		if kind < 0 || kind >= len(reductions) || reductions[kind].by != nil && t.IsFloat() != (reductions[kind].name[len(reductions[kind].name)-1] == 'f') {
			return fmt.Errorf("has a reduction that does not take %s", t)
		}
	}
	return flow.CheckRegion(op.Body(), flow.Indices(len(steps)), Yield, ir.TypesOf(op.Results))
}

// Combine applies a reduction's arith op to two numbers of a result's type.
func Combine(by *ir.Def, result *ir.Value, a, b interp.Value) interp.Value {
	c := &interp.Call{Op: &ir.Op{Def: by, Results: []*ir.Value{result}}, In: []interp.Value{a, b}, Out: []interp.Value{nil}}
	interp.MeaningOf(by)(c)
	return c.Out[0]
}

// RunParallel is the meaning of Parallel, for values that combine reduces.
func RunParallel(c *interp.Call, combine func(by *ir.Def, result *ir.Value, a, b interp.Value) interp.Value) {
	op, split := c.Op, lowerOperands(c.Op)
	lower, upper := evaluate(mapOf(op, sides[0].attr), c.In[:split]), evaluate(mapOf(op, sides[1].attr), c.In[split:])
	var ranges []flow.Range
	for i, step := range op.IntsAttr("steps") {
		lowers, uppers := op.IntsAttr(sides[0].groups)[i], op.IntsAttr(sides[1].groups)[i]
		ranges = append(ranges, flow.Between(slices.Max(lower[:lowers]), slices.Min(upper[:uppers]), int64(step)))
		lower, upper = lower[lowers:], upper[uppers:]
	}
	kinds := op.IntsAttr("reductions")
	for i, kind := range kinds {
		c.Out[i] = reductions[kind].neutral(op.Results[i].Type)
	}
	flow.Points(ranges, func(point []interp.Value) {
		for i, value := range c.Run(op.Body(), point...) {
			if by := reductions[kinds[i]].by; by == nil {
				c.Out[i] = value
			} else {
				c.Out[i] = combine(by, op.Results[i], c.Out[i], value)
			}
		}
	})
}

func (d side) parse(p *syntax.Parser, s *ir.State) {
	var groups []int
	m, operands := p.AffineOfValues(func(expr func()) {
		p.List("(", ")", func() {
			size := 0
			counted := func() { size++; expr() }
			if p.Accept(d.word) {
				p.List("(", ")", counted)
			} else {
				counted()
			}
			groups = append(groups, size)
		})
	})
	s.Operands, s.Attrs = append(s.Operands, operands...), s.Attrs.With(d.attr, m).With(d.groups, groupsAttr(groups))
}

func (d side) print(p *syntax.Printer, op *ir.Op, operands []*ir.Value) {
	m := mapOf(op, d.attr)
	rest := m.Results
	for i, size := range op.IntsAttr(d.groups) {
		if p.Separator(i); size > 1 {
			p.Print(d.word, "(")
		}
		if p.AffineOfValues(rest[:size], m.Dims, operands); size > 1 {
			p.Text(")")
		}
		rest = rest[size:]
	}
}

func parseParallel(p *syntax.Parser, s *ir.State) {
	args := flow.ParseInductions(p)
	p.Expect("=")
	sides[0].parse(p, s)
	p.Expect("to")
	sides[1].parse(p, s)
	var steps, kinds []int
	if p.Accept("step") {
		p.List("(", ")", func() { steps = append(steps, int(p.Int())) })
	} else {
		steps = slices.Repeat([]int{1}, len(args))
	}
	if p.Accept("reduce") {
		p.List("(", ")", func() {
			pos, name := p.Pos(), p.Quoted()
			kind := slices.IndexFunc(reductions, func(r reduction) bool { return r.name == name })
			if kinds = append(kinds, kind); kind < 0 {
				p.Fail(diag.Errorf(pos, "unknown reduction").WithHint(`use one such as "addf", "muli" or "maxs"`))
			}
		})
	}
	s.Attrs = s.Attrs.With("steps", numberList(steps)).With("reductions", numberList(kinds))
	flow.ParseResults(p, s)
	flow.ParseBody(p, s, Yield, args...)
	p.AttrDict(s)
}

func printParallel(p *syntax.Printer, op *ir.Op) {
	p.Print(" (", op.Body().Args, ") = (")
	sides[0].print(p, op, op.Operands())
	p.Text(") to (")
	sides[1].print(p, op, op.Operands()[lowerOperands(op):])
	p.Text(") step (")
	for i, step := range op.IntsAttr("steps") {
		p.Separator(i)
		p.Print(step)
	}
	for i, kind := range op.IntsAttr("reductions") {
		if p.Separator(i); i == 0 {
			p.Text(") reduce (")
		}
		p.Quoted(reductions[kind].name)
	}
	p.Text(")")
	flow.PrintResults(p, op)
	flow.PrintBody(p, op.Body())
	p.AttrDict(op, sides[0].attr, sides[0].groups, sides[1].attr, sides[1].groups, "steps", "reductions")
}

func settleParallel(s *ir.State) {
	attrs, rest := s.Attrs, s.Operands
	var operands []*ir.Value
	for _, d := range sides {
		m, ok := attrs.Get(d.attr).(*ir.AffineMap)
		if !ok || m.Dims+m.Symbols > len(rest) {
			return
		}
		settled, used := spread(m, rest)
		attrs, operands, rest = attrs.With(d.attr, settled), append(operands, used...), rest[m.Dims+m.Symbols:]
	}
	s.Attrs, s.Operands = attrs, append(operands, rest...)
}
