package ir

import "fhelab/compiler/diag"

// Builder inserts new ops at one place, and records what they were made from.
type Builder struct {
	// Pos is given to the ops made.
	Pos diag.Pos
	// Made, if not nil, hears of each op made.
	Made func(*Op)

	block  *Block
	before *Op
	origin *Origin
}

// Before builds in front of op, and from it.
func Before(op *Op) *Builder { return (&Builder{block: op.block, before: op}).From(op) }

// After builds behind op, and from it.
func After(op *Op) *Builder { return (&Builder{block: op.block, before: op.next}).From(op) }

// AtEnd builds at the end of a block, from the op that holds it.
func AtEnd(block *Block) *Builder { return (&Builder{block: block}).From(block.parent) }

// AtStart builds at the start of a block, from the op that holds it.
func AtStart(block *Block) *Builder {
	return (&Builder{block: block, before: block.first}).From(block.parent)
}

// From sets the op that the following ones are made from: they take its source position, and a
// value's history leads to it. A pass that rebuilds a function calls this for each old op.
func (b *Builder) From(op *Op) *Builder { return b.FromPattern(op, "") }

// FromPattern is From with the name of the rule at work.
func (b *Builder) FromPattern(op *Op, pattern string) *Builder {
	m := b.block.module
	origin := Origin{Pass: m.pass, Pattern: pattern}
	if op != nil {
		b.Pos, origin.From = op.Pos, op.ID
		if op.ID >= m.firstNew && op.Origin != nil {
			origin.From = op.Origin.From
		}
	}
	if m.pass != "" && (b.origin == nil || *b.origin != origin) {
		b.origin = &origin
	}
	return b
}

// In gives a builder like b for the end of another block, such as the body of an op it has just made.
func (b *Builder) In(block *Block) *Builder {
	inner := *b
	inner.block, inner.before = block, nil
	return &inner
}

// Module is the module being built.
func (b *Builder) Module() *Module { return b.block.module }

// Block is the block being built.
func (b *Builder) Block() *Block { return b.block }

// Create inserts an op.
func (b *Builder) Create(s State) *Op {
	if !s.Pos.Known() {
		s.Pos = b.Pos
	}
	op := b.block.module.NewOp(s)
	op.Origin = b.origin
	b.block.Insert(op, b.before)
	if b.Made != nil {
		b.Made(op)
	}
	return op
}

// Op inserts an op without regions.
func (b *Builder) Op(def *Def, operands []*Value, results []*Type, attrs ...NamedAttr) *Op {
	return b.Create(State{Def: def, Operands: operands, Results: results, Attrs: Dict(attrs...)})
}

// Value inserts an op with one result and no attributes, and gives the result.
func (b *Builder) Value(def *Def, result *Type, operands ...*Value) *Value {
	return b.Op(def, operands, []*Type{result}).Result()
}

// Mapping says which value stands for which in a copy.
type Mapping map[*Value]*Value

// Of gives what stands for v, which by default is v.
func (m Mapping) Of(v *Value) *Value {
	if mapped, ok := m[v]; ok {
		return mapped
	}
	return v
}

// All applies Of to each value.
func (m Mapping) All(values []*Value) []*Value {
	mapped := make([]*Value, len(values))
	for i, v := range values {
		mapped[i] = m.Of(v)
	}
	return mapped
}

// Bind makes each of to stand for its counterpart in from.
func (m Mapping) Bind(from, to []*Value) {
	for i, v := range from {
		m[v] = to[i]
	}
}

// Clone inserts a copy of op, regions included, reading operands through the mapping and adding
// the results to it.
func (b *Builder) Clone(op *Op, mapping Mapping) *Op {
	at := *b
	at.From(op)
	var regions []*Block
	for _, region := range op.Regions {
		regions = append(regions, b.Module().NewBlock(TypesOf(region.Args)...))
	}
	record := func(old, made *Value) { mapping[old] = made }
	made := at.Create(State{op.Def, op.Pos, mapping.All(op.Operands()), TypesOf(op.Results), op.Attrs, regions})
	for i, region := range op.Regions {
		adopt(region.Args, regions[i].Args, record)
		for inner := range region.Ops() {
			at.In(regions[i]).Clone(inner, mapping)
		}
	}
	adopt(op.Results, made.Results, record)
	return made
}

// Inline inserts a copy of a block's ops with args for its arguments, and gives what it would yield.
func (b *Builder) Inline(block *Block, args []*Value, mapping Mapping) []*Value {
	mapping.Bind(block.Args, args)
	for op := block.first; op != block.last; op = op.next {
		b.Clone(op, mapping)
	}
	return mapping.All(block.last.Operands())
}

// Splice is Inline that moves the ops, so that they keep their identity. The block is left with
// its terminator alone.
func (b *Builder) Splice(block *Block, args []*Value) []*Value {
	for i, arg := range block.Args {
		arg.ReplaceUses(args[i])
	}
	for block.first != block.last {
		op := block.first
		if b.block.Insert(op, b.before); b.Made != nil {
			b.Made(op)
		}
	}
	return block.last.Operands()
}

// Replace points the uses of op's results at other values, and erases op. New values take over the
// names of the old.
func (op *Op) Replace(values ...*Value) {
	for i, result := range op.Results {
		if v := values[i]; v != nil && v.Name == "" && v.op != nil && v.op.ID > op.ID {
			v.Name = result.Name
		}
		result.ReplaceUses(values[i])
	}
	op.Erase()
}
