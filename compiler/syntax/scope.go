package syntax

import (
	"strconv"

	"fhelab/compiler/diag"
	"fhelab/compiler/ir"
)

// Arg is a name about to be defined as a block argument.
type Arg struct {
	Name string
	Pos  diag.Pos
	Type *ir.Type
}

// Arg reads %name; the caller fills in the type.
func (p *Parser) Arg() Arg { return Arg{Pos: p.Pos(), Name: p.sigilName("%", "a value name")} }

// TypedArg reads %name: type.
func (p *Parser) TypedArg() Arg {
	arg := p.Arg()
	p.Expect(":")
	arg.Type = p.Type()
	p.Location()
	return arg
}

func (p *Parser) define(name Arg, values []*ir.Value) {
	if !p.values.push(name.Name, values) {
		p.Fail(diag.Errorf(name.Pos, "%%%s is already defined", name.Name).WithHint("give it another name"))
	}
	if !isDigit(name.Name[0]) {
		values[0].Name = name.Name
	}
}

// Operand reads %name or %name#1.
func (p *Parser) Operand() *ir.Value {
	pos, name := p.Pos(), p.sigilName("%", "a value such as %x")
	values := p.values.find(name)
	if values == nil {
		p.Fail(diag.Errorf(pos, "%%%s is not defined here", name).WithHint("%s",
			diag.Suggest("%"+name, p.values.visible(), "define it above this line, in this region or one around it")))
	}
	if p.byteAt(p.at) != '#' {
		return values[0]
	}
	end := p.wordEnd(p.at + 1)
	i, err := strconv.Atoi(p.text[p.at+1 : end])
	if err != nil || i >= len(values) {
		p.Fail(diag.Errorf(pos, "%%%s has %d results, numbered from 0", name, len(values)))
	}
	p.at = end
	return values[i]
}

// Operands reads any number of operands separated by commas. A comma before anything else is left.
func (p *Parser) Operands() (values []*ir.Value) {
	for p.Peek("%") {
		values = append(values, p.Operand())
		if at := p.at; !p.Accept(",") || !p.Peek("%") {
			p.at = at
			break
		}
	}
	return values
}

// OperandsIn reads operands between two brackets.
func (p *Parser) OperandsIn(open, end string) (values []*ir.Value) {
	p.List(open, end, func() { values = append(values, p.Operand()) })
	return values
}

// Region reads {...} and adds it to the op's regions. Its arguments are those given, or else those
// of a ^label in it.
func (p *Parser) Region(s *ir.State, args ...Arg) *ir.Block {
	p.Expect("{")
	p.enter()
	floor, height := p.values.floor, len(p.values.stack)
	if s.Def.Has(ir.Isolated) {
		p.values.floor = height
	}
	block := p.block(s, args)
	for p.Peek("^") { // since branches are refused, nothing leads to a further block
		p.discard(p.block(s, nil))
	}
	p.Expect("}")
	p.values.popTo(height)
	p.values.floor = floor
	p.leave()
	s.Regions = append(s.Regions, block)
	return block
}

// block reads ops up to the next label or the end of the region.
func (p *Parser) block(s *ir.State, args []Arg) *ir.Block {
	if p.Peek("^") && len(args) > 0 {
		p.Failf("a region whose arguments are named before it starts with no label")
	}
	if p.Peek("^") {
		if p.sigilName("^", "a block label"); p.Peek("(") {
			p.List("(", ")", func() { args = append(args, p.TypedArg()) })
		}
		p.Expect(":")
	}
	block := p.module.NewBlock()
	for _, arg := range args {
		p.define(arg, []*ir.Value{block.AddArg(arg.Type)})
	}
	for !p.Peek("}") && !p.Peek("^") {
		if p.at == len(p.text) {
			p.Fail(diag.Errorf(s.Pos, "the region of '%s' has no closing '}'", s.Def.Name))
		}
		p.operation(block)
	}
	return block
}

func (p *Parser) discard(blocks ...*ir.Block) {
	for _, block := range blocks {
		for !block.Empty() {
			block.Last().Erase()
		}
	}
}

// EmptyRegion adds an absent region, such as a missing else.
func (p *Parser) EmptyRegion(s *ir.State) { s.Regions = append(s.Regions, p.module.NewBlock()) }

// EnsureTerminator ends a block with a terminator without operands, if it has none.
func (p *Parser) EnsureTerminator(s *ir.State, block *ir.Block, terminator *ir.Def) {
	if block.Empty() || !block.Last().Def.Has(ir.Terminator) {
		block.Insert(p.module.NewOp(ir.State{Def: terminator, Pos: s.Pos}), nil)
	}
}
