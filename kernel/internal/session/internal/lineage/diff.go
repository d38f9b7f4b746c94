package lineage

import (
	"slices"
	"strings"

	"fhelab/compiler/ir"
	"fhelab/compiler/syntax"
)

// Change is what happened to a line.
type Change byte

// The changes, as a diff's margin shows them.
const (
	Kept    Change = ' '
	Added   Change = '+'
	Removed Change = '-'
)

// Line is a line of a diff.
type Line struct {
	Change Change
	Text   string
}

// Difference compares two steps of one history by op identity, so renumbered values are no change.
type Difference struct {
	Lines                   []Line
	Added, Removed, Changed int // ops
}

// Diff compares two listings.
func Diff(before, after syntax.Listing) (d Difference) {
	oldText, newText := strings.Split(before.Text, "\n"), strings.Split(after.Text, "\n")
	oldLine, present := map[int]int{}, map[int]bool{}
	for i, op := range before.Ops {
		if op != nil {
			oldLine[op.ID] = i
		}
	}
	for _, op := range after.Ops {
		if op != nil {
			present[op.ID] = true
		}
	}
	passed := 0 // the old lines before this one have been dealt with
	removeUpTo := func(end int) {
		for ; passed < end; passed++ {
			if op := before.Ops[passed]; op != nil && !present[op.ID] {
				d.Lines = append(d.Lines, Line{Removed, oldText[passed]})
				d.Removed++
			}
		}
	}
	for i, op := range after.Ops {
		line := Line{Kept, newText[i]}
		if op != nil {
			at, existed := oldLine[op.ID]
			switch {
			case !existed:
				if op.Origin != nil {
					removeUpTo(oldLine[op.Origin.From] + 1)
				}
				line.Change = Added
				d.Added++
			case !sameOp(before.Ops[at], op):
				removeUpTo(at)
				d.Lines, line.Change = append(d.Lines, Line{Removed, oldText[at]}), Added
				d.Changed++
			case !op.Def.Has(ir.ConstantLike): // constants move far
				removeUpTo(at)
			}
		}
		d.Lines = append(d.Lines, line)
	}
	removeUpTo(len(before.Ops))
	return d
}

func sameOp(a, b *ir.Op) bool {
	return ir.Equal(a.Attrs, b.Attrs) && slices.Equal(ir.TypesOf(a.Results), ir.TypesOf(b.Results)) &&
		slices.EqualFunc(a.Operands(), b.Operands(), standsFor)
}

// standsFor reports whether now is old, or the result of the op that replaced old's: that change shows
// on its own line.
func standsFor(old, now *ir.Value) bool {
	if identity(old) == identity(now) {
		return true
	}
	was, is := old.Op(), now.Op()
	return was != nil && is != nil && is.Origin != nil && is.Origin.From == was.ID
}

// identity is the ID of the op that defines a value or holds its block, with the value's place there.
func identity(v *ir.Value) [2]int {
	if v.Op() != nil {
		return [2]int{v.Op().ID, v.Index()}
	}
	return [2]int{-v.Block().Parent().ID, v.Index()}
}
