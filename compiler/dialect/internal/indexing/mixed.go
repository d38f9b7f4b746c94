// Package indexing holds what tensors and memrefs share: indices, slices and regrouped dimensions.
package indexing

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"fhelab/compiler/dialect/arith"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/syntax"
)

// Mixed is an index that is the operand Value, or the number Static if that is nil.
type Mixed struct {
	Static int
	Value  *ir.Value
}

// Constant gives the number, also where a constant operand holds it.
func (m Mixed) Constant() (int, bool) {
	if m.Value == nil {
		return m.Static, true
	}
	v, ok := arith.IntOf(m.Value)
	return int(v), ok
}

// Statics makes a list of numbers.
func Statics(numbers ...int) []Mixed {
	list := make([]Mixed, len(numbers))
	for i, n := range numbers {
		list[i].Static = n
	}
	return list
}

// ShapeOf gives the shape of a type that has these sizes.
func ShapeOf(sizes []Mixed) []int {
	shape := make([]int, len(sizes))
	for i, size := range sizes {
		if shape[i] = size.Static; size.Value != nil {
			shape[i] = ir.Dynamic
		}
	}
	return shape
}

// operandMark stands in a list's attribute wherever an operand gives the entry.
const operandMark = math.MinInt64

// List names the attribute and the operand group that together hold a list of mixed indices.
type List struct{ Attr, Group string }

// Of reads the list of a verified op.
func (l List) Of(op *ir.Op) []Mixed {
	next, _ := op.GroupSpan(l.Group)
	list := Statics(op.IntsAttr(l.Attr)...)
	for i := range list {
		if list[i].Static == operandMark {
			list[i] = Mixed{Value: op.Operand(next)}
			next++
		}
	}
	return list
}

// Resolve gives the list's numbers for an op, with read supplying its operands by their place.
func (l List) Resolve(op *ir.Op, read func(operand int) int64) []int {
	next, _ := op.GroupSpan(l.Group)
	numbers := op.IntsAttr(l.Attr)
	for i, n := range numbers {
		if n == operandMark {
			numbers[i] = int(read(next))
			next++
		}
	}
	return numbers
}

// Check verifies that the list has length entries, and an operand for each that needs one.
func (l List) Check(op *ir.Op, length int) error {
	numbers, marks := op.IntsAttr(l.Attr), 0
	for _, n := range numbers {
		if n == operandMark {
			marks++
		}
	}
	if len(numbers) != length {
		return fmt.Errorf("needs %d entries in '%s', not %d", length, l.Group, len(numbers))
	}
	if start, end := op.GroupSpan(l.Group); marks != end-start {
		return fmt.Errorf("needs %d operands in '%s', not %d", marks, l.Group, end-start)
	}
	return nil
}

// Append adds a list to an op about to be made, and gives the number of operands added.
func (l List) Append(s *ir.State, list []Mixed) int {
	numbers, before := make([]int, len(list)), len(s.Operands)
	for i, m := range list {
		if numbers[i] = m.Static; m.Value != nil {
			numbers[i], s.Operands = operandMark, append(s.Operands, m.Value)
		}
	}
	s.Attrs = s.Attrs.With(l.Attr, ir.IntArray(ir.I64, numbers))
	return len(s.Operands) - before
}

// SetSegments records the sizes of the operand groups of an op about to be made.
func SetSegments(s *ir.State, sizes ...int) {
	s.Attrs = s.Attrs.With(ir.SegmentsAttr, ir.Segments(sizes...).Value)
}

// Parse reads a list such as [1, %n] between two brackets.
func Parse(p *syntax.Parser, open, end string) (list []Mixed) {
	p.List(open, end, func() {
		if p.Peek("%") {
			list = append(list, Mixed{Value: p.Operand()})
		} else {
			list = append(list, Mixed{Static: int(p.Int())})
		}
	})
	return list
}

// Print prints what Parse reads.
func Print(p *syntax.Printer, open string, list []Mixed, end string) {
	p.Text(open)
	for i, m := range list {
		if p.Separator(i); m.Value != nil {
			p.Print(m.Value)
		} else {
			p.Print(m.Static)
		}
	}
	p.Text(end)
}

// Ints unboxes index operands.
func Ints(values []interp.Value) []int {
	numbers := make([]int, len(values))
	for i, v := range values {
		numbers[i] = int(v.(int64))
	}
	return numbers
}

// Text writes numbers as MLIR does, for messages.
func Text(numbers []int) string {
	texts := make([]string, len(numbers))
	for i, n := range numbers {
		texts[i] = strconv.Itoa(n)
	}
	return "[" + strings.Join(texts, ", ") + "]"
}
