package ir

import "fhelab/compiler/diag"

// Module is a whole program. A pass changes it; once frozen it is only read, by any number of goroutines.
type Module struct {
	// Top is the builtin.module op.
	Top *Op

	values, ops int
	pass        string
	firstNew    int // the lowest ID of an op that the running pass made
}

// NewModule makes a module that holds nothing.
func NewModule() *Module {
	m := &Module{ops: 1}
	m.Top = m.NewOp(State{Def: Lookup("builtin.module"), Regions: []*Block{m.NewBlock()}})
	return m
}

// Body holds the functions.
func (m *Module) Body() *Block { return m.Top.Body() }

// NumValues is above every value's ID.
func (m *Module) NumValues() int { return m.values }

// NumOps is above every op's ID.
func (m *Module) NumOps() int { return m.ops }

func (m *Module) newValueID() int {
	m.values++
	return m.values - 1
}

// NewBlock makes a block for the Regions of an op about to be made.
func (m *Module) NewBlock(args ...*Type) *Block {
	b := &Block{module: m}
	for _, t := range args {
		b.AddArg(t)
	}
	return b
}

// State is all that an op is made from.
type State struct {
	Def      *Def
	Pos      diag.Pos
	Operands []*Value
	Results  []*Type
	Attrs    DictAttr
	// Regions come from Module.NewBlock, or are taken from an op that is erased next.
	Regions []*Block
}

// NewOp makes an op that is in no block yet. Passes use a Builder.
func (m *Module) NewOp(s State) *Op {
	var op *Op
	if len(s.Results) == 1 { // the common case, in one allocation
		joint := new(struct {
			op      Op
			results [1]*Value
			value   Value
		})
		joint.results[0] = &joint.value
		op, joint.op.Results = &joint.op, joint.results[:]
	} else {
		op = &Op{Results: make([]*Value, len(s.Results))}
		for i := range op.Results {
			op.Results[i] = new(Value)
		}
	}
	op.Def, op.ID, op.Pos, op.Attrs, op.Regions = s.Def, m.ops, s.Pos, s.Attrs, s.Regions
	m.ops++
	for i, t := range s.Results {
		*op.Results[i] = Value{ID: m.newValueID(), Type: t, op: op, index: i}
	}
	for _, region := range s.Regions {
		if region.parent != nil {
			region.parent.Regions = nil
		}
		region.parent = op
	}
	op.SetOperands(s.Operands)
	return op
}

// Clone copies the module. Ops keep their IDs; attributes, and so weights, are shared.
func (m *Module) Clone() *Module {
	clone := &Module{}
	values := make([]*Value, m.values)
	var operands []*Value
	var results []*Type
	var copyOp func(op *Op) *Op
	copyOp = func(op *Op) *Op {
		var regions []*Block
		for _, region := range op.Regions {
			block := clone.NewBlock(TypesOf(region.Args)...)
			adopt(region.Args, block.Args, func(old, made *Value) { values[old.ID] = made })
			for inner := range region.Ops() {
				block.Insert(copyOp(inner), nil)
			}
			regions = append(regions, block)
		}
		operands, results = operands[:0], results[:0]
		for i := range op.operands {
			operands = append(operands, values[op.Operand(i).ID])
		}
		for _, result := range op.Results {
			results = append(results, result.Type)
		}
		made := clone.NewOp(State{op.Def, op.Pos, operands, results, op.Attrs, regions})
		made.ID, made.Origin = op.ID, op.Origin
		adopt(op.Results, made.Results, func(old, made *Value) { values[old.ID] = made })
		return made
	}
	clone.Top = copyOp(m.Top)
	clone.ops = m.ops
	return clone
}

func adopt(old, made []*Value, record func(old, made *Value)) {
	for i, v := range old {
		made[i].Name = v.Name
		record(v, made[i])
	}
}

// BeginPass names the pass that the ops made from now on record as their origin.
func (m *Module) BeginPass(name string) { m.pass, m.firstNew = name, m.ops }

// Descend makes a module that was parsed into the step after another. Kin gives, for each op, the op
// of before that it is (same) or was made from, or nil; no two may be the same op.
func (m *Module) Descend(before *Module, pass string, kin func(op *Op) (old *Op, same bool)) {
	ids := map[*Op]int{m.Top: before.Top.ID}
	m.ops = before.ops
	for op := range m.Top.Walk() {
		switch old, same := kin(op); {
		case op == m.Top:
		case same:
			ids[op], op.Origin = old.ID, old.Origin
		default:
			if op.Origin = (&Origin{Pass: pass}); old != nil {
				op.Origin.From = old.ID
			}
			ids[op] = m.ops
			m.ops++
		}
	}
	for op, id := range ids {
		op.ID = id
	}
}

// Freeze settles what reading would otherwise compute lazily.
func (m *Module) Freeze() {
	for op := range m.Top.Walk() {
		for _, region := range op.Regions {
			region.number()
		}
	}
}

// StandInsAttr marks a module whose elided constants a pass may have folded into others.
const StandInsAttr = "fhelab.stand_in_constants"

// HasStandIns reports whether any constant comes from a dense_resource that its file lacked.
func (m *Module) HasStandIns() bool {
	for op := range m.Top.Walk() {
		for _, attr := range op.Attrs {
			if dense, ok := attr.Value.(*DenseAttr); ok && dense.Elided || attr.Name == StandInsAttr {
				return true
			}
		}
	}
	return false
}

// Identical reports whether two modules are the same but for IDs, names and positions.
func Identical(a, b *Module) bool {
	twins := make([]*Value, a.values)
	pair := func(xs, ys []*Value) bool {
		if len(xs) != len(ys) {
			return false
		}
		for i, x := range xs {
			if twins[x.ID] = ys[i]; x.Type != ys[i].Type {
				return false
			}
		}
		return true
	}
	var same func(x, y *Op) bool
	same = func(x, y *Op) bool {
		if x.Name() != y.Name() || len(x.operands) != len(y.operands) || len(x.Regions) != len(y.Regions) ||
			!equalEntries(x.Attrs, y.Attrs) || !pair(x.Results, y.Results) {
			return false
		}
		for i := range x.operands {
			if twins[x.Operand(i).ID] != y.Operand(i) {
				return false
			}
		}
		for i, region := range x.Regions {
			p, q := region.first, y.Regions[i].first
			if !pair(region.Args, y.Regions[i].Args) {
				return false
			}
			for p != nil && q != nil && same(p, q) {
				p, q = p.next, q.next
			}
			if p != nil || q != nil {
				return false
			}
		}
		return true
	}
	return same(a.Top, b.Top)
}
