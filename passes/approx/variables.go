package approx

import (
	"slices"

	"fhelab/compiler/analysis/ranges"
	"fhelab/compiler/analysis/secretness"
	"fhelab/compiler/dialect/arith"
	"fhelab/compiler/dialect/linalg"
	"fhelab/compiler/dialect/tensor"
	"fhelab/compiler/ir"
	"fhelab/compiler/pass"
)

// variables knows which secrets are elementwise functions of one other.
type variables struct {
	secret secretness.Facts
	// root is the furthest value of which one is a function, for each that is not its own root.
	root map[*ir.Value]*ir.Value
	// rough marks the values that are no polynomials of their roots.
	rough map[*ir.Value]bool
}

func findVariables(m *ir.Module) *variables {
	v := &variables{secretness.Analyze(m), map[*ir.Value]*ir.Value{}, map[*ir.Value]bool{}}
	for op := range m.Top.Walk() {
		v.add(op)
	}
	return v
}

func (v *variables) add(op *ir.Op) {
	if !op.Def.Has(ir.Elementwise) || len(op.Results) != 1 || !v.secret.Of(op.Result()) {
		return
	}
	var root *ir.Value
	rough := !isPolynomial(op)
	_, restarts := statedDomain(op)
	for _, operand := range varying(op) {
		own := v.rootOf(operand)
		if restarts && len(slices.Compact(varying(op))) == 1 {
			own = operand
		}
		if root != nil && own != root || !own.Type.Elem().IsFloat() {
			return
		}
		root, rough = own, rough || own != operand && v.rough[operand]
	}
	if root != nil {
		v.root[op.Result()], v.rough[op.Result()] = root, rough
	}
}

func (v *variables) rootOf(value *ir.Value) *ir.Value {
	if root := v.root[value]; root != nil {
		return root
	}
	return value
}

// varying lists the operands that are not the same constant everywhere.
func varying(op *ir.Op) []*ir.Value {
	return slices.DeleteFunc(op.Operands(), func(v *ir.Value) bool { return scalarOf(v) != nil })
}

// scalarOf gives the number that all elements of a value are, or nil.
func scalarOf(v *ir.Value) any {
	op := v.Op()
	switch {
	case op == nil:
		if v.Block().Parent() == nil {
			return nil
		}
		if s, ok := linalg.View(v.Block().Parent()); ok && v.Index() < len(s.Inputs) {
			return scalarOf(s.Inputs[v.Index()])
		}
	case op.Def == linalg.Fill && op.Operand(0).Type == v.Type.Elem() || op.Def == tensor.Splat:
		return scalarOf(op.Operand(0))
	case op.Def == linalg.Generic && len(op.Results) == 1 && op.NumOperands() == 1 && op.Body().Last().Operand(0).Constant() != nil:
		return op.Body().Last().Operand(0).Constant()
	case isCopy(op):
		return scalarOf(op.Operand(0))
	case op.Def == arith.SIToFP:
		if x, ok := scalarOf(op.Operand(0)).(int64); ok && op.Operand(0).Type.Elem() != ir.I1 {
			return v.Type.Elem().Format().Round(float64(x))
		}
	case op.Def == arith.NegF || op.Def == arith.ExtF || op.Def == arith.TruncF:
		if x, ok := scalarOf(op.Operand(0)).(float64); ok && op.Def == arith.NegF {
			return -x
		} else if ok {
			return v.Type.Elem().Format().Round(x)
		}
	}
	return arith.ScalarOf(v)
}

func isPolynomial(op *ir.Op) bool {
	switch op.Name() {
	case "arith.addf", "arith.subf", "arith.mulf", "arith.negf", "arith.extf", "arith.truncf", "math.fma":
		return true
	case "arith.divf":
		return scalarOf(op.Operand(1)) != nil
	case "math.powf", "math.fpowi":
		switch power := scalarOf(op.Operand(1)).(type) {
		case int64:
			return power >= 0
		case float64:
			return power >= 0 && power == float64(int64(power))
		}
	}
	return false
}

func statedDomain(op *ir.Op) (ranges.Interval, bool) {
	lower, upper, stated := pass.Domain(op)
	return ranges.Interval{Lower: lower, Upper: upper}, stated
}

// site is a value that is to be replaced by a polynomial in its argument.
type site struct {
	result, argument *ir.Value
	// ops compute the one from the other, in order, and culprit is the first that is no polynomial.
	ops     []*ir.Op
	culprit *ir.Op
}

// sites lists the last values of each rough function: those that something else reads.
func (v *variables) sites(m *ir.Module) (sites []*site) {
	for op := range m.Top.Walk() {
		if len(op.Results) != 1 || !v.rough[op.Result()] || !op.Result().Type.Elem().IsFloat() {
			continue
		}
		for use := range op.Result().Uses() {
			if len(use.Op.Results) != 1 || v.root[use.Op.Result()] != v.root[op.Result()] {
				sites = append(sites, v.siteOf(op.Result()))
				break
			}
		}
	}
	return sites
}

// siteOf takes as the argument the last value through which all paths from the root pass and that is a
// polynomial of it, unless a domain is stated for the root itself.
func (v *variables) siteOf(result *ir.Value) *site {
	root := v.root[result]
	s := &site{result: result, argument: root}
	seen := map[*ir.Value]bool{root: true}
	var visit func(value *ir.Value)
	visit = func(value *ir.Value) {
		if !seen[value] {
			seen[value] = true
			for _, operand := range varying(value.Op()) {
				visit(operand)
			}
			s.ops = append(s.ops, value.Op())
		}
	}
	visit(result)
	s.culprit = s.ops[slices.IndexFunc(s.ops, func(op *ir.Op) bool { return !isPolynomial(op) })]
	if _, stated := s.stated(); stated {
		return s
	}
	open := map[*ir.Value]bool{result: true}
	for i, op := range slices.Backward(s.ops) {
		if len(open) == 1 && !v.rough[op.Result()] {
			s.argument, s.ops = op.Result(), s.ops[i+1:]
			break
		}
		delete(open, op.Result())
		for _, operand := range varying(op) {
			open[operand] = true
		}
	}
	return s
}

// speakers are the ops whose attributes speak of the site: its own, and a structured op around it.
func (s *site) speakers() []*ir.Op {
	if around := s.result.Op().Parent(); around.Def.Dialect() == "linalg" {
		return append(slices.Clone(s.ops), around)
	}
	return s.ops
}

func (s *site) stated() (ranges.Interval, bool) {
	for _, op := range s.speakers() {
		if domain, ok := statedDomain(op); ok && (len(op.Regions) > 0 || slices.Contains(op.Operands(), s.argument)) {
			return domain, true
		}
	}
	return ranges.Interval{}, false
}
