package flow

import (
	"errors"
	"slices"

	"fhelab/compiler/dataflow"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/rewrite"
	"fhelab/compiler/syntax"
)

// CheckIf verifies the two regions of a conditional.
func CheckIf(op *ir.Op, yield *ir.Def) error {
	types := ir.TypesOf(op.Results)
	if err := CheckRegion(op.Body(), nil, yield, types); err != nil {
		return err
	}
	switch otherwise := op.Regions[1]; {
	case !otherwise.Empty() || len(otherwise.Args) > 0:
		return CheckRegion(otherwise, nil, yield, types)
	case len(types) > 0:
		return errors.New("has results, so it needs an else region")
	}
	return nil
}

// BranchEdges are those of an op whose results are what one of its regions yields.
var BranchEdges = dataflow.Forwards(func(op *ir.Op, edge func(from, to *ir.Value)) {
	for _, region := range op.Regions {
		if !region.Empty() {
			Connect(edge, region.Last().Operands(), op.Results)
		}
	}
})

// Branch is the region of a conditional that runs.
func Branch(op *ir.Op, holds bool) *ir.Block {
	if holds {
		return op.Regions[0]
	}
	return op.Regions[1]
}

// RunBranch runs a region, which may be absent, for the call's results.
func RunBranch(c *interp.Call, region *ir.Block) {
	if !region.Empty() {
		c.Return(c.Run(region)...)
	}
}

// TakeBranch replaces an op by one of its regions, which may be absent.
func TakeBranch(r *rewrite.Rewriter, op *ir.Op, region *ir.Block) bool {
	if region.Empty() {
		return r.Erase(op)
	}
	return r.Replace(op, r.Splice(region, nil)...)
}

// DropIdleResults removes the results that are unused, or the same in every region.
var DropIdleResults = rewrite.Simplify("idle-result", func(r *rewrite.Rewriter, op *ir.Op) bool {
	drop, same := make([]bool, len(op.Results)), op.Body().Last().Operands()
	for i, result := range op.Results {
		differs := slices.ContainsFunc(op.Regions, func(region *ir.Block) bool { return region.Last().Operand(i) != same[i] })
		if differs || op.Encloses(same[i]) {
			same[i] = nil
		}
		drop[i] = same[i] != nil || !result.Used()
	}
	if !slices.Contains(drop, true) {
		return false
	}
	for _, region := range op.Regions {
		yield := region.Last()
		r.Update(yield, func() { yield.SetOperands(Without(yield.Operands(), drop)) })
	}
	made := r.Create(ir.State{Def: op.Def, Operands: op.Operands(), Results: Without(ir.TypesOf(op.Results), drop), Attrs: op.Attrs, Regions: op.Regions})
	return replaceKept(r, op, made, drop, same)
})

// ParseIf reads what follows a conditional's condition.
func ParseIf(p *syntax.Parser, s *ir.State, yield *ir.Def) {
	ParseResults(p, s)
	if ParseBody(p, s, yield); p.Accept("else") {
		ParseBody(p, s, yield)
	} else {
		p.EmptyRegion(s)
	}
	p.AttrDict(s)
}

// PrintIf prints what ParseIf reads.
func PrintIf(p *syntax.Printer, op *ir.Op, except ...string) {
	PrintResults(p, op)
	if PrintBody(p, op.Body()); !op.Regions[1].Empty() {
		p.Text(" else")
		PrintBody(p, op.Regions[1])
	}
	p.AttrDict(op, except...)
}
