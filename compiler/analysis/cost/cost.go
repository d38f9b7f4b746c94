// Package cost counts, without running it, what a module's entry function executes at any stage.
package cost

import (
	"cmp"
	"slices"

	"fhelab/compiler/analysis/secretness"
	"fhelab/compiler/dataflow"
	"fhelab/compiler/dialect/arith"
	"fhelab/compiler/dialect/fn"
	"fhelab/compiler/dialect/kernel"
	"fhelab/compiler/dialect/lwe"
	"fhelab/compiler/dialect/mgmt"
	"fhelab/compiler/dialect/poulpy"
	"fhelab/compiler/dialect/tensorext"
	"fhelab/compiler/eval"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/loops"
)

// Summary is a module's size and work.
type Summary struct {
	// Stats counts a loop body once for each trip, where that is known, and both sides of a branch.
	// Depth is the longest chain of products of two secrets.
	interp.Stats
	// Ops counts those in the IR, and NextID is above their IDs.
	Ops, NextID int
	// Bytes estimates the memory that the module does not share with the step before.
	Bytes int
	// Encrypted says that there are ops on ciphertexts, which count for themselves when they are run.
	Encrypted bool
	// Unlowered names an op on secrets whose cost is not known yet, or is empty.
	Unlowered string
}

// Of summarizes a module. Before is the step before it, or nil.
func Of(m, before *ir.Module) Summary {
	const bytesPerOp = 400
	c := counter{secret: secretness.Analyze(m), depth: make([]int, m.NumValues()), active: map[*ir.Op]bool{}}
	c.NextID = m.NumOps()
	for op := range m.Top.Walk() {
		c.Bytes += bytesPerOp
		if op != m.Top {
			c.Ops++
		}
		if dense, ok := op.Attr("value").(*ir.DenseAttr); ok && !dense.Tensor.IsSplat() && (before == nil || op.ID >= before.NumOps()) {
			c.Bytes += 8 * dense.Tensor.Len()
		}
		c.Encrypted = c.Encrypted || slices.Contains(ciphertextDialects, op.Def.Dialect())
	}
	if entry, err := eval.FindEntry(m, ""); err == nil {
		c.fuel = 50*c.Ops + 1000
		c.block(entry.Func.Body(), 1)
	}
	return c.Summary
}

var ciphertextDialects = []string{"lwe", "bgv", "ckks", "comb", "cggi", "tfhe_rust", "poulpy"}

type counter struct {
	Summary
	secret secretness.Facts
	depth  []int // by value
	active map[*ir.Op]bool
	fuel   int // each loop is walked twice, so deep nests and call trees are cut short
}

func (c *counter) deepest(values []*ir.Value) (depth int) {
	for _, v := range values {
		depth = max(depth, c.depth[v.ID])
	}
	return depth
}

func (c *counter) set(values []*ir.Value, depth int) {
	for _, v := range values {
		c.depth[v.ID] = depth
	}
	c.Depth = max(c.Depth, depth)
}

func (c *counter) block(b *ir.Block, times int) {
	for op := range b.Ops() {
		if c.fuel--; c.fuel < 0 {
			return
		}
		if loop, ok := loops.Of(op); ok {
			c.loop(loop, times)
		} else if op.Def == fn.Call || len(op.Regions) > 0 && op.Def.Dialect() != "linalg" {
			c.nested(op, times)
		} else {
			work := c.work(op)
			c.Add(work, times)
			c.set(written(op), c.deepest(read(op))+work.Multiplications+kernel.Depth(op))
		}
	}
}

// nested counts the regions of an op, or the body of a callee.
func (c *counter) nested(op *ir.Op, times int) {
	owner := op
	if op.Def == fn.Call {
		owner = fn.Callee(op)
	}
	if c.active[owner] {
		return
	}
	c.active[owner] = true
	defer delete(c.active, owner)
	follow := func() {
		if edges := dataflow.EdgesOf(op.Def); edges != nil {
			edges(op, func(from, to *ir.Value) { c.depth[to.ID] = max(c.depth[to.ID], c.depth[from.ID]) })
		}
	}
	follow()
	for _, region := range owner.Regions {
		c.block(region, times)
	}
	follow()
}

// loop takes the depth that the second trip adds for that of every later one.
func (c *counter) loop(l loops.Loop, times int) {
	const most = 1 << 40
	trips := 1
	if r, known := l.Range(); known {
		trips = int(min(r.Trips, most/int64(max(times, 1))))
	}
	carried := l.Inits()
	var depths [2][]int
	for trip := range min(trips, 2) {
		for i, arg := range l.Carried() {
			if c.depth[arg.ID] = c.depth[carried[i].ID]; trip > 0 {
				c.depth[arg.ID] = depths[0][i]
			}
		}
		c.block(l.Body(), times*[]int{1, trips - 1}[trip])
		carried = l.Yield().Operands()
		for _, v := range carried {
			depths[trip] = append(depths[trip], c.depth[v.ID])
		}
	}
	for i := range l.Results {
		depth := c.depth[carried[i].ID]
		if trips > 2 {
			depth += (trips - 2) * max(depths[1][i]-depths[0][i], 0)
		}
		c.set(l.Results[i:i+1], depth)
	}
}

// read and written give the values that an op's depth comes from and goes to. Poulpy's ops write buffers.
func read(op *ir.Op) []*ir.Value {
	return buffers(op, op.Operands(), func(reads, _ bool) bool { return reads })
}

func written(op *ir.Op) []*ir.Value {
	return buffers(op, op.Results, func(_, writes bool) bool { return writes })
}

func buffers(op *ir.Op, otherwise []*ir.Value, accessed func(reads, writes bool) bool) (values []*ir.Value) {
	if op.Def.Dialect() != "poulpy" {
		return otherwise
	}
	for i, v := range op.Operands() {
		if poulpy.IsCiphertext(v.Type) && accessed(poulpy.Access(op, i)) {
			values = append(values, v)
		}
	}
	return values
}

var schemeWork = map[lwe.Kind]interp.Stats{
	lwe.Mul: {Multiplications: 1}, lwe.MulPlain: {PlainMultiplications: 1}, lwe.Relinearize: {Relinearizations: 1},
	lwe.Rotate: {Rotations: 1}, lwe.SwapRows: {Rotations: 1}, lwe.Bootstrap: {Bootstraps: 1},
}

// standsFor gives the ciphertext op that an op on secret numbers will become.
var standsFor = map[*ir.Def]lwe.Kind{
	arith.MulI: lwe.Mul, arith.MulF: lwe.Mul, tensorext.Rotate: lwe.Rotate, mgmt.Relinearize: lwe.Relinearize, mgmt.Bootstrap: lwe.Bootstrap,
}

// work is what one execution of an op counts.
func (c *counter) work(op *ir.Op) interp.Stats {
	if work, stated := interp.CostOf(op); stated {
		return work
	}
	secrets := 0
	for i := range op.NumOperands() {
		if c.secret.Of(op.Operand(i)) {
			secrets++
		}
	}
	kind, dialect := standsFor[op.Def], op.Def.Dialect()
	switch {
	case secrets == 0:
		return interp.Stats{}
	case kind == lwe.Mul && secrets == 1:
		kind = lwe.MulPlain
	case c.Unlowered == "" && (dialect == "linalg" || dialect == "tosa" || dialect == "math" || dialect == "kernel" && !c.Encrypted ||
		op.Def == tensorext.Remap || op.Def == tensorext.RotateAndReduce):
		c.Unlowered = op.Name()
	}
	return schemeWork[cmp.Or(kind, lwe.KindOf(op))]
}
