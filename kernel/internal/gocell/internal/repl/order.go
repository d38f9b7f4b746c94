package repl

import (
	"go/token"
	"slices"
	"strings"
)

// order gives the pieces of a cell in groups to compile. Statements keep their order. Declarations come as
// early as they can, and together, since they may refer to each other: only a variable that the cell has yet
// to define holds one back.
func order(chunks []*chunk) [][]*chunk {
	o := &orderer{}
	for _, c := range chunks {
		switch {
		case c.first == token.IMPORT:
			o.groups = append(o.groups, []*chunk{c})
		case c.isDecl:
			o.declarations = append(o.declarations, c)
		default:
			o.statements = append(o.statements, c)
		}
	}
	for len(o.statements) > 0 {
		o.place(o.statements[0])
	}
	o.declare(o.declarations)
	return o.groups
}

type orderer struct {
	groups                   [][]*chunk
	declarations, statements []*chunk // not yet placed
	defined                  []string
}

func (o *orderer) place(statement *chunk) {
	o.statements = slices.DeleteFunc(o.statements, func(c *chunk) bool { return c == statement })
	// As in a file of Go, a var moves ahead of the first use of a function that needs it.
	for _, needed := range o.reachedFrom(statement)[1:] {
		for _, later := range slices.Clone(o.statements) {
			if later.first == token.VAR && o.awaits(needed, later) && slices.Contains(o.statements, later) {
				o.place(later)
			}
		}
	}
	needed := o.reachedFrom(statement)
	o.declare(slices.DeleteFunc(slices.Clone(o.declarations), func(c *chunk) bool {
		return !slices.Contains(needed, c) && slices.ContainsFunc(o.reachedFrom(c), func(user *chunk) bool {
			return o.awaits(user, statement) || slices.ContainsFunc(o.statements, func(later *chunk) bool { return o.awaits(user, later) })
		})
	}))
	o.groups, o.defined = append(o.groups, []*chunk{statement}), append(o.defined, statement.declares...)
}

// awaits reports whether a declaration uses a variable that a statement is the first in the cell to define.
func (o *orderer) awaits(declaration, statement *chunk) bool {
	return slices.ContainsFunc(statement.declares, func(name string) bool { return declaration.free[name] && !slices.Contains(o.defined, name) })
}

// reachedFrom gives a piece, and then the unplaced declarations that it mentions, or that those do.
func (o *orderer) reachedFrom(start *chunk) []*chunk {
	reached := []*chunk{start}
	for i := 0; i < len(reached); i++ {
		for _, c := range o.declarations {
			if slices.ContainsFunc(c.declares, reached[i].uses) && !slices.Contains(reached, c) {
				reached = append(reached, c)
			}
		}
	}
	return reached
}

func (c *chunk) uses(declared string) bool {
	if receiver, method, ok := strings.Cut(declared, "."); ok {
		return c.mentions[method] || c.generic && slices.Contains(c.declares, receiver)
	}
	return c.free[declared]
}

func (o *orderer) declare(group []*chunk) {
	if len(group) > 0 {
		o.groups = append(o.groups, slices.Clone(group))
		o.declarations = slices.DeleteFunc(slices.Clone(o.declarations), func(c *chunk) bool { return slices.Contains(group, c) })
	}
}
