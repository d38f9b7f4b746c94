package secret

import (
	"slices"

	"fhelab/compiler/analysis/secretness"
	"fhelab/compiler/diag"
	"fhelab/compiler/dialect/secret"
	"fhelab/compiler/ir"
	"fhelab/compiler/pass"
)

type distributeOptions struct {
	Through []string `name:"distribute-through" help:"the ops to split generics at, such as affine.for; by default all"`
}

var _ = pass.Define(pass.Info{
	Name: "secret-distribute-generic",
	Doc: `Splits each secret.generic until it holds one op.
Public ops move out. Loops and branches that no secret controls move out too, and carry secret types;
a public value that they carry in a secret's place is concealed. With distribute-through, generics are
split only at the ops named.`,
	Example:      markedExample,
	ExampleAfter: []string{"--wrap-generic"},
}, distributeOptions{}, distributeGenerics)

func distributeGenerics(c *pass.Context, m *ir.Module, o distributeOptions) error {
	for _, name := range o.Through {
		if ir.Lookup(name) == nil {
			var names []string
			for _, def := range ir.Defs() {
				names = append(names, def.Name)
			}
			return diag.Errorf(m.Top.Pos, "distribute-through names '%s', which is no op", name).
				WithHint("%s", diag.Suggest(name, names, "give full names, such as affine.for"))
		}
	}
	d := &distributor{Context: c, through: o.Through, facts: secretness.Analyze(m), hidden: map[*ir.Value]bool{}}
	for _, generic := range genericsOf(m.Top) {
		if inner := nestedSecretOp(generic); inner != nil {
			return inner.Errorf("stands inside a secret.generic, where values are already in the open").WithHint("move it out")
		}
		d.distribute(generic)
	}
	return nil
}

func genericsOf(root *ir.Op) (generics []*ir.Op) {
	for op := range root.Walk() {
		if op.Def == secret.Generic {
			generics = append(generics, op)
		}
	}
	return generics
}

// nestedSecretOp finds an op in a generic that handles secret types itself.
func nestedSecretOp(generic *ir.Op) *ir.Op {
	for op := range generic.Walk() {
		if op != generic && !all(append(op.Operands(), op.Results...), isOpen) {
			return op
		}
	}
	return nil
}

type distributor struct {
	*pass.Context
	through []string
	facts   secretness.Facts
	// hidden holds the values that will have secret types. They are more than the secret ones, since
	// all results of an op that stays in a generic are among them.
	hidden map[*ir.Value]bool
}

type fate int

const (
	movesOut fate = iota
	carriesSecrets
	staysInside
)

func (d *distributor) isHidden(v *ir.Value) bool { return d.hidden[v] || !isOpen(v) }

func (d *distributor) splitsAt(op *ir.Op) bool {
	return len(d.through) == 0 || slices.Contains(d.through, op.Name())
}

func (d *distributor) fateOf(op *ir.Op) fate {
	if _, carries := carriedBy(op); carries && d.splitsAt(op) {
		if controls := controlsOf(op); !slices.ContainsFunc(controls, d.isHidden) && !d.facts.Any(controls) {
			return carriesSecrets
		}
		return staysInside
	}
	// An op with effects cannot pass the others of a generic that is not split.
	if !d.splitsAt(op) && !op.IsPure() || slices.ContainsFunc(inputsOf(op), d.isHidden) {
		return staysInside
	}
	for inner := range op.Walk() {
		if d.facts.Any(inner.Results) {
			return staysInside
		}
	}
	return movesOut
}

func (d *distributor) markHidden(block *ir.Block) {
	hide := func(values []*ir.Value) {
		for _, v := range values {
			d.hidden[v] = true
		}
	}
	for op := block.First(); op != block.Last(); op = op.Next() {
		d.Poll()
		switch d.fateOf(op) {
		case staysInside:
			hide(op.Results)
		case carriesSecrets:
			list, _ := carriedBy(op)
			for _, region := range op.Regions {
				d.markHidden(region)
			}
			for _, c := range list {
				if d.facts.Any(c.values) || slices.ContainsFunc(c.feeds, func(o operand) bool { return d.isHidden(o.value()) }) {
					hide(c.values)
				}
			}
		}
	}
}

func (d *distributor) distribute(generic *ir.Op) {
	body := generic.Body()
	for i, arg := range body.Args {
		d.hidden[arg] = !isOpen(generic.Operand(i))
	}
	for count := -1; count != len(d.hidden); {
		count = len(d.hidden)
		d.markHidden(body)
	}
	only := secret.OnlyOp(generic)
	if only != nil && only.Def != secret.Separator && d.fateOf(only) == staysInside && slices.Equal(only.Results, body.Last().Operands()) {
		return
	}
	for i, arg := range body.Args {
		arg.ReplaceUses(generic.Operand(i))
	}
	d.split(body)
	b := ir.Before(generic)
	for op := range body.Ops() {
		copyOperandAttrs(generic, op)
	}
	results := b.Splice(body, generic.Operands())
	for i, v := range results {
		attrs := secret.ResultAttrs(generic, i)
		results[i] = secret.Concealed(b, v)
		for _, attr := range attrs {
			if maker := v.DefinedBy(secret.Generic); maker != nil {
				secret.SetResultAttr(maker, v.Index(), attr.Name, attr.Value)
			} else if results[i] != v {
				results[i].Op().SetAttr(attr.Name, attr.Value)
			}
		}
	}
	generic.Replace(results...)
}

func copyOperandAttrs(from, to *ir.Op) {
	for k := 0; to.Def == secret.Generic && len(from.Attrs) > 0 && k < to.NumOperands(); k++ {
		if i := slices.Index(from.Operands(), to.Operand(k)); i >= 0 {
			for _, attr := range secret.OperandAttrs(from, i) {
				secret.SetOperandAttr(to, k, attr.Name, attr.Value)
			}
		}
	}
}

// split puts the ops of a block that stay inside into generics of their own.
func (d *distributor) split(block *ir.Block) {
	var group []*ir.Op
	flush := func(before *ir.Op) {
		if len(group) > 0 {
			enclose(ir.Before(before).From(group[len(group)-1]), group, nil)
			group = nil
		}
	}
	for op := range block.Ops() {
		d.Poll()
		if op == block.Last() || d.splitsAt(op) {
			flush(op)
		}
		switch {
		case op == block.Last():
		case op.Def == secret.Separator && d.splitsAt(op):
			op.Erase()
		case d.fateOf(op) == carriesSecrets:
			d.carrySecrets(op)
		case d.fateOf(op) == staysInside:
			if group = append(group, op); d.splitsAt(op) {
				flush(op.Next())
			}
		}
	}
}

func (d *distributor) carrySecrets(op *ir.Op) {
	list, _ := carriedBy(op)
	list = slices.DeleteFunc(list, func(c carried) bool { return !d.hidden[c.values[0]] })
	for _, c := range list {
		for _, v := range c.values {
			v.Type = secret.TypeOf(v.Type)
		}
	}
	for _, region := range op.Regions {
		d.split(region)
	}
	for _, c := range list {
		for _, feed := range c.feeds {
			feed.op.SetOperand(feed.index, secret.Concealed(ir.Before(feed.op), feed.value()))
		}
	}
}
