package ir

import (
	"errors"
	"fmt"
	"strings"

	"fhelab/compiler/diag"
)

// Verify checks the module's structure and each op's own rules. It gives the first fault found.
func Verify(m *Module) error {
	v := verifier{scope: make([]int32, m.values), uses: make([]int32, m.values)}
	return v.op(m.Top, 1)
}

type verifier struct {
	scope []int32 // by value: how many isolated ops are around it, or 0 where it is not visible
	uses  []int32
}

func (v *verifier) op(op *Op, depth int32) error {
	for i := range op.operands {
		operand := op.Operand(i)
		if operand == nil || operand.ID >= len(v.scope) || v.scope[operand.ID] != depth {
			return op.Errorf("uses a value, as operand %d, that is not defined at this point", i)
		}
		v.uses[operand.ID]++
	}
	if err := op.checkSpec(); err != nil {
		return op.explain(err)
	}
	if op.Def.Has(Isolated) {
		depth++
	}
	for _, region := range op.Regions {
		if err := v.block(op, region, depth); err != nil {
			return err
		}
	}
	if op.Def.Verify != nil {
		if err := op.Def.Verify(op); err != nil {
			return op.explain(err)
		}
	}
	return nil
}

func (op *Op) explain(err error) error {
	var placed *diag.Error
	if errors.As(err, &placed) {
		return diag.At(op.Pos, err)
	}
	return op.Errorf("%v", err)
}

func (v *verifier) block(parent *Op, b *Block, depth int32) error {
	if b.parent != parent {
		return parent.Errorf("has a region that belongs to another op")
	}
	for _, arg := range b.Args {
		v.scope[arg.ID] = depth
	}
	if b.last != nil && !parent.Def.Has(SymbolTable|NoTerminator|Unregistered) && !b.last.Def.Has(Terminator|Unregistered) {
		return parent.Errorf("has a region that does not end in a terminator").WithHint("end it with return or a yield")
	}
	for op := range b.Ops() {
		if op.Def.Has(Terminator) && op != b.last {
			return op.Errorf("must be the last op of its block")
		}
		if err := v.op(op, depth); err != nil {
			return err
		}
		for _, result := range op.Results {
			v.scope[result.ID] = depth
		}
	}
	consistent := v.leave(b.Args)
	for op := range b.Ops() {
		consistent = v.leave(op.Results) && consistent
	}
	if !consistent {
		return parent.Errorf("defines a value that is used outside its region, or by an op that is not in the module")
	}
	return nil
}

// leave hides values, and reports whether their use lists match the uses seen.
func (v *verifier) leave(values []*Value) bool {
	consistent := true
	for _, value := range values {
		for use := value.uses; use != nil; use = use.next {
			v.uses[value.ID]--
		}
		v.scope[value.ID] = 0
		consistent = consistent && v.uses[value.ID] == 0
	}
	return consistent
}

func (op *Op) checkSpec() error {
	d := op.Def
	if d.Has(Unregistered) {
		return nil
	}
	if n := len(d.RegionNames()); len(op.Regions) != n && (!strings.HasSuffix(d.Regions, "...") || len(op.Regions) < n-1) {
		return fmt.Errorf("needs %d regions, not %d", len(d.RegionNames()), len(op.Regions))
	}
	for _, spec := range d.OwnAttrs() {
		attr := op.Attr(spec.Name)
		if attr == nil && !spec.Optional {
			return fmt.Errorf("needs the attribute '%s'", spec.Name)
		}
		if attr == nil {
			continue
		}
		if _, ok := spec.Normalize(attr); !ok {
			return fmt.Errorf("needs the attribute '%s' to be of kind %s", spec.Name, spec.Kind)
		}
	}
	return op.checkSignature()
}
