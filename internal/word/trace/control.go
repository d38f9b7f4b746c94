package trace

import (
	"slices"

	"fhelab/compiler/diag"
	"fhelab/compiler/dialect/affine"
	"fhelab/compiler/dialect/fn"
	"fhelab/compiler/dialect/scf"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/internal/word"
)

// checkTrips fails if one of a loop's first operands, which say how often it runs, is not known.
func checkTrips(c *interp.Call, controls int) {
	if slices.ContainsFunc(c.In[:controls], isWord) {
		panic(unknownTrips(c.Op))
	}
}

func unknownTrips(op *ir.Op) error {
	return op.Errorf("runs a number of times that depends on an argument, and a circuit has a fixed size").
		WithHint("give a secret bound its limits and run --convert-to-data-oblivious; for a public one, run --secret-distribute-generic=distribute-through=%s", op.Name())
}

func (t *Tracer) while(c *interp.Call) {
	for values := slices.Clone(c.In); ; {
		values = c.Run(c.Op.Regions[0], values...)
		if isWord(values[0]) {
			panic(unknownTrips(c.Op))
		}
		if values[0].(int64) == 0 {
			c.Return(values[1:]...)
			return
		}
		values = c.Run(c.Op.Regions[1], values[1:]...)
	}
}

func (t *Tracer) parallel(c *interp.Call) {
	checkTrips(c, len(c.In))
	affine.RunParallel(c, func(by *ir.Def, result *ir.Value, a, b interp.Value) interp.Value {
		if !unknown(a) && !unknown(b) {
			return affine.Combine(by, result, a, b)
		}
		width := Width(c.Op, result.Type)
		if width > 64 {
			return t.wideValue(wideRules[by.Name](&t.Graph, c, []wide{t.wide(a, width), t.wide(b, width)}))
		}
		return t.value(rules[by.Name](&t.Graph, call{in: []word.Word{t.word(a, width), t.word(b, width)}, width: width}))
	})
}

// updatesInBranch reports whether a side of a branch inside root might change a tensor in place.
func updatesInBranch(root *ir.Op) bool {
	for op := range root.Walk() {
		branches := len(op.Regions) > 1 && op.Def.Has(ir.RunsOnce)
		if op.Def == fn.Call || branches && slices.ContainsFunc(slices.Collect(op.Walk()), func(inner *ir.Op) bool {
			return !inner.Def.Has(ir.ReadsOnly) && slices.ContainsFunc(inner.Operands(), func(v *ir.Value) bool { return v.Type.IsTensor() })
		}) {
			return true
		}
	}
	return false
}

// branch runs every side of an unknown condition.
func (t *Tracer) branch(c *interp.Call) {
	regions := c.Op.Regions
	var conditions []word.Word
	switch c.Op.Def {
	case scf.If:
		conditions = []word.Word{c.In[0].(word.Word)}
	case affine.If:
		conditions = []word.Word{t.inSet(c.Op.Attr("condition").(*ir.IntegerSet), c.In)}
	default:
		for _, k := range c.Op.IntsAttr("cases") {
			conditions = append(conditions, t.Equal(c.In[0].(word.Word), t.index(k)))
		}
		regions = slices.Concat(regions[1:], regions[:1])
	}
	c.Return(t.firstOf(c, conditions, regions)...)
}

// firstOf gives the results of the first region whose condition holds, or else of the last, and keeps only its stores.
func (t *Tracer) firstOf(c *interp.Call, conditions []word.Word, regions []*ir.Block) []interp.Value {
	first := func() []interp.Value {
		if regions[0].Empty() {
			return nil
		}
		return c.Run(regions[0])
	}
	if len(conditions) == 0 {
		return first()
	}
	rest := func() []interp.Value { return t.firstOf(c, conditions[1:], regions[1:]) }
	switch t.value(conditions[0]) {
	case int64(0):
		return rest()
	case int64(1):
		return first()
	}
	yes, stored := t.try(first)
	no, otherwise := t.try(rest)
	t.commit(c.Op, conditions[0], stored, otherwise)
	for k, result := range c.Op.Results {
		if result.Type.IsMemRef() {
			panic(c.Op.Errorf("chooses a memref by a condition that depends on an argument").WithHint("copy to one buffer in each side"))
		}
		no[k] = assemble(c.Op, result.Type, func(i int) interp.Value {
			return t.choose(c.Op, result.Type.Elem(), conditions[0], ElementAt(yes[k], i), ElementAt(no[k], i))
		})
	}
	return no
}

// asUsual runs an op's own meaning. Under an unknown condition, an op that fails gives zeros: the
// condition may be there to guard it, and the program has no answer where it does not.
func (t *Tracer) asUsual(c *interp.Call) {
	if op := c.Op; t.side != nil && len(op.Regions) == 0 && op.Def != fn.Call {
		if dialect := op.Def.Dialect(); !op.IsPure() && !slices.Contains([]string{"memref", "affine", "debug"}, dialect) {
			c.Failf("has effects under a condition that depends on an argument")
		}
		defer func() {
			panicked := recover()
			if _, fault := panicked.(*diag.Error); panicked != nil && (!fault || !giveZeros(c)) {
				panic(panicked)
			}
		}()
	}
	interp.MeaningOf(c.Op.Def)(c)
}

func giveZeros(c *interp.Call) bool {
	for k, result := range c.Op.Results {
		t := result.Type
		if !t.Elem().IsNumber() || t.IsMemRef() || t.IsShaped() && !t.IsStatic() {
			return false
		}
		c.Out[k] = Assemble(t, func(int) interp.Value { return t.Elem().Zero() })
	}
	return true
}
