package syntax

import (
	"slices"
	"strings"

	"fhelab/compiler/diag"
	"fhelab/compiler/ir"
)

type form struct {
	parse func(p *Parser, s *ir.State)
	print func(p *Printer, op *ir.Op)
}

var custom = ir.NewSlot[form]()

// Custom gives an op a hand-written form. Both functions start after the op's name, and print
// starts with its own space.
func Custom(parse func(p *Parser, s *ir.State), print func(p *Printer, op *ir.Op)) ir.Part {
	return custom.Set(form{parse, print})
}

var settlers = ir.NewSlot[func(*ir.State)]()

// Settle gives an op a function that brings what was read, in either form, to the one way in which it
// is stored. It runs before the verifier, so it must leave alone what it does not recognize.
func Settle(settle func(s *ir.State)) ir.Part { return settlers.Set(settle) }

var impliedRegions = ir.NewSlot[func(*ir.Op) *ir.Block]()

// Implies marks an op that has no region here, though upstream's generic form spells one out. That is
// dropped when read, and printed from the block that region builds in a module of its own.
func Implies(region func(op *ir.Op) *ir.Block) ir.Part { return impliedRegions.Set(region) }

// Format gives an op a form from one string, which is printed with the spaces that it has:
//
//	$name            an operand group, own attribute or region, by its name in the Spec
//	type($name)      the types of an operand or result group; type(results) is all results
//	functional-type  (operand types) -> result types
//	attr-dict        the remaining attributes; it reads {...}, <{...}> and <a = 1>
//	prop-dict        the same, but it prints the remaining own attributes, as <a = 1>
//	keyword-attr-dict  the same as attr-dict, after the word "attributes"
//	(? ... ?)        present only if its first variable is; its first element decides when reading
//
// Anything else is a literal. Result types that are not written come from the Sig. Older spellings
// are read, and never printed.
func Format(format string, older ...string) ir.Part {
	return custom.Update(func(def *ir.Def, _ form) form {
		if max(len(def.Operands()), len(def.Results())) > maxGroups {
			panic("syntax: " + def.Name + " has too many groups for a Format; use Custom")
		}
		compiled := [][]element{compileFormat(def, format)}
		for _, text := range older {
			compiled = append(compiled, compileFormat(def, text))
		}
		return form{
			func(p *Parser, s *ir.State) { p.anyFormat(compiled, s) },
			func(p *Printer, op *ir.Op) { p.format(compiled[0], compiled[0], op) },
		}
	})
}

type elementKind uint8

const (
	literalElement elementKind = iota
	operandElement
	attrElement
	regionElement
	operandTypeElement
	resultTypeElement
	allResultsElement
	functionalElement
	attrDictElement
	propDictElement
	keywordDictElement
	optionalElement
)

type element struct {
	kind   elementKind
	spaced bool
	text   string
	index  int
	inner  []element
}

var directives = []struct {
	text string
	kind elementKind
}{
	{"attr-dict", attrDictElement}, {"prop-dict", propDictElement}, {"keyword-attr-dict", keywordDictElement},
	{"functional-type", functionalElement}, {"type(results)", allResultsElement},
}

func compileFormat(def *ir.Def, text string) []element {
	if !strings.HasPrefix(text, "(") || strings.HasPrefix(text, "(?") {
		text = " " + text
	}
	elements, _ := compileElements(def, text)
	return elements
}

func compileElements(def *ir.Def, text string) (elements []element, rest string) {
	for {
		trimmed := strings.TrimLeft(text, " ")
		if after, closed := strings.CutPrefix(trimmed, "?)"); closed || trimmed == "" {
			return elements, after
		}
		var e element
		spaced := len(trimmed) < len(text)
		if after, opens := strings.CutPrefix(trimmed, "(?"); opens {
			e.kind = optionalElement
			e.inner, text = compileElements(def, after)
			e.inner[0].spaced = spaced
		} else {
			e, text = compileElement(def, trimmed)
			e.spaced = spaced
		}
		elements = append(elements, e)
	}
}

func compileElement(def *ir.Def, text string) (element, string) {
	for _, directive := range directives {
		if rest, ok := strings.CutPrefix(text, directive.text); ok {
			return element{kind: directive.kind}, rest
		}
	}
	rest, isType := strings.CutPrefix(text, "type($")
	rest, isVariable := strings.CutPrefix(rest, "$")
	size := 0
	for size < len(rest) && (isLetter(rest[size]) || isDigit(rest[size])) {
		size++
	}
	if !isType && !isVariable {
		if strings.HasPrefix(text, "->") {
			size = 2
		}
		size = max(size, 1)
		return element{text: text[:size]}, text[size:]
	}
	name, rest := rest[:size], rest[size:]
	named := func(g ir.Group) bool { return g.Name == name }
	operand, result := slices.IndexFunc(def.Operands(), named), slices.IndexFunc(def.Results(), named)
	_, isAttr := def.OwnAttr(name)
	switch region := slices.Index(def.RegionNames(), name); {
	case isType && operand >= 0:
		return element{kind: operandTypeElement, index: operand, text: name}, rest[1:]
	case isType && result >= 0:
		return element{kind: resultTypeElement, index: result}, rest[1:]
	case operand >= 0:
		return element{kind: operandElement, index: operand, text: name}, rest
	case isAttr:
		return element{kind: attrElement, text: name}, rest
	case region >= 0:
		return element{kind: regionElement, index: region}, rest
	}
	panic("syntax: the format of " + def.Name + " names $" + name + ", which its Spec lacks")
}

// anyFormat tries each spelling, and on failure reports the one that read furthest.
func (p *Parser) anyFormat(formats [][]element, s *ir.State) {
	if len(formats) == 1 {
		p.format(formats[0], s)
		return
	}
	var furthest *diag.Error
	for _, elements := range formats {
		attempt := *s
		err := p.Try(func() { p.format(elements, &attempt) })
		if err == nil {
			*s = attempt
			return
		}
		if furthest == nil || err.Pos.Offset > furthest.Pos.Offset {
			furthest = err
		}
	}
	p.Fail(furthest)
}
