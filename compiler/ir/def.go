package ir

import (
	"maps"
	"slices"
	"strings"
	"sync"
)

// Trait is a set of facts about a kind of op.
type Trait uint16

// The traits.
const (
	// Pure ops have no effect but their results, provided that the ops in their regions have none.
	Pure Trait = 1 << iota
	Terminator
	Commutative
	// Elementwise ops apply to each element of operands of one shape, or to scalars.
	Elementwise
	// Isolated ops' regions use no value from outside.
	Isolated
	// SymbolTable ops hold named ops, and need no terminator.
	SymbolTable
	// ConstantLike ops have no operands, and give their attribute "value".
	ConstantLike
	// ReadsOnly ops keep no hold on a tensor operand's storage. The interpreter uses this and
	// HandsOn to update tensors in place.
	ReadsOnly
	// HandsOn ops pass each tensor operand to at most one result or block argument, or only read it.
	HandsOn
	// Declaration ops name something for other ops, and are never run themselves.
	Declaration
	// NoFold ops stay even when their operands are constant, since they mark something.
	NoFold
	// NoTerminator ops' regions end in no terminator.
	NoTerminator
	// RunsOnce ops run at most one of their regions, once.
	RunsOnce
	// Unregistered marks an op that no dialect defines.
	Unregistered
)

// Spec is what every op definition states.
type Spec struct {
	Doc string
	// Sig is "(operands) -> (results)", such as "(in: T tensor, at...: index) -> (out: elem(T))".
	// A name may end in "..." for any number or "?" for at most one. Its constraints are:
	//
	//	T, U          a capital letter: the same type wherever it stands
	//	elem(T)       T's element type
	//	bool(T)       i1 in the shape of T
	//	index, i32    exactly that scalar type
	//	int, float, number, !dialect.name   such a scalar, or a tensor or memref of it
	//	scalar, tensor, memref, shaped, any
	//
	// Alternatives are joined by "|". With two groups of unknown size, the op needs Segments.
	Sig string
	// Attrs lists the op's own attributes, such as "shift: i64, name?: string". Any spelling is
	// brought to the kind's stored form. The kinds are: an integer or float type, int (any integer
	// type), bool, unit, string, symbol, type, array<i8>, array<i32>, array<i64>, enum(a|b) (stored as an i64),
	// #dialect.name, map, and any.
	Attrs string
	// Regions names the regions, separated by commas. The last may end in "..." for any number.
	Regions string
	Traits  Trait
	// Verify checks what Sig and Attrs cannot. It runs after them, and after the ops inside are
	// verified. A plain error is prefixed with the op's position and name.
	Verify func(op *Op) error
}

// Def is a kind of op: its checks, and the parts that other packages read, such as syntax and meaning.
// A program uses few of the hundreds of kinds, so each reads its Spec and its parts when first asked.
type Def struct {
	Name string
	Spec

	reading   sync.Once
	signature *signature

	filling sync.Once
	added   []Part
	slots   []any // nil until filled
}

var defs = map[string]*Def{}

// Define registers a kind of op. It is called while packages initialize.
func Define(name string, spec Spec, parts ...Part) *Def {
	if defs[name] != nil {
		panic("ir: " + name + " is defined twice")
	}
	defs[name] = &Def{Name: name, Spec: spec, added: slices.Clip(parts)}
	return defs[name]
}

// Lookup finds a definition, or nil.
func Lookup(name string) *Def { return defs[name] }

// Defs lists all definitions by name.
func Defs() []*Def {
	return slices.SortedFunc(maps.Values(defs), func(a, b *Def) int { return strings.Compare(a.Name, b.Name) })
}

// Has reports whether the op has the trait.
func (d *Def) Has(t Trait) bool { return d.Traits&t != 0 }

// Dialect is the part of the name before the first dot.
func (d *Def) Dialect() string {
	dialect, _, _ := strings.Cut(d.Name, ".")
	return dialect
}
