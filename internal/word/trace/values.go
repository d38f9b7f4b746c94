package trace

import (
	"slices"

	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
	"fhelab/internal/gate"
	"fhelab/internal/word"
)

// unknown reports whether a value is a word, a wide integer or a formula, or may hold some.
func unknown(v interp.Value) bool {
	switch v := v.(type) {
	case word.Word, wide, *formula:
		return true
	case *num.Tensor:
		return v.Kind() == num.Objects
	}
	return false
}

func isWord(v interp.Value) bool {
	switch v.(type) {
	case word.Word, wide:
		return true
	}
	return false
}

// Width is the width of the integers in a type that a circuit can hold.
func Width(op *ir.Op, t *ir.Type) int {
	switch t = t.Stored(); {
	case t.Elem().IsFloat():
		panic(op.Errorf("has floats that depend on an argument, and CGGI computes on integers").WithHint("use --mlir-to-ckks, or quantize the program"))
	case !t.Elem().IsInt() || t.Elem().Width() > maxWidth || t.Elem().Width() == 0:
		panic(op.Errorf("has the type %s, and a circuit takes integers of up to %d bits", t, maxWidth))
	case t.IsShaped() && !t.IsStatic():
		panic(unfixed(op, t))
	}
	return t.Elem().Width()
}

func unfixed(op *ir.Op, t *ir.Type) error {
	return op.Errorf("has the type %s, and a circuit needs fixed sizes", t).WithHint("give every dimension a size")
}

func (t *Tracer) word(v interp.Value, width int) word.Word {
	if w, ok := v.(word.Word); ok {
		return w
	}
	if v == nil { // an element of tensor.empty
		v = int64(0)
	}
	return t.Const(v.(int64), width)
}

func (t *Tracer) index(i int) word.Word { return t.Const(int64(i), 64) }

// value turns a constant word back into a number, which can then be an index or a bound.
func (t *Tracer) value(w word.Word) interp.Value {
	if k, constant := t.Value(w); constant {
		return num.Wrap(k, w.Width)
	}
	return w
}

// choose is yes where a bit is set, and else no. They have the scalar type elem.
func (t *Tracer) choose(op *ir.Op, elem *ir.Type, condition word.Word, yes, no interp.Value) interp.Value {
	if elem.IsFloat() {
		return pickFloat(t.value(condition), []interp.Value{no, yes})
	}
	width := Width(op, elem)
	if width > 64 {
		return t.wideValue(t.WideSelect(condition, t.wide(yes, width), t.wide(no, width)))
	}
	return t.value(t.Select(condition, t.word(yes, width), t.word(no, width)))
}

// pick is the choice at a position. They have the scalar type elem.
func (t *Tracer) pick(op *ir.Op, elem *ir.Type, position word.Word, choices []interp.Value) interp.Value {
	if elem.IsFloat() {
		return pickFloat(t.value(position), choices)
	}
	words, width := make([]word.Word, len(choices)), Width(op, elem)
	if width <= 64 {
		for i, choice := range choices {
			words[i] = t.word(choice, width)
		}
		return t.value(t.Pick(position, words))
	}
	pieces := make([][]word.Word, len(choices))
	for i, choice := range choices {
		pieces[i] = t.wide(choice, width).Words()
	}
	return t.wideValue(t.FromWords(width, func(piece, _ int) word.Word {
		for i := range words {
			words[i] = pieces[i][piece]
		}
		return t.Pick(position, words)
	}))
}

// Assemble is the value of type t whose elements f gives.
func Assemble(t *ir.Type, f func(i int) interp.Value) interp.Value {
	if !t.IsShaped() {
		return f(0)
	}
	elements, kind := make([]any, t.Len()), t.Kind()
	for i := range elements {
		elements[i] = f(i)
	}
	if slices.ContainsFunc(elements, unknown) {
		kind = num.Objects
	}
	return num.FromScalars(kind, t.Shape(), elements)
}

// assemble is Assemble for a result of op, whose size may not be fixed.
func assemble(op *ir.Op, t *ir.Type, f func(i int) interp.Value) interp.Value {
	if t.IsShaped() && !t.IsStatic() {
		panic(unfixed(op, t))
	}
	return Assemble(t, f)
}

// ElementAt gives an element of a tensor; a scalar stands for all elements.
func ElementAt(v interp.Value, i int) interp.Value {
	if whole, ok := v.(*num.Tensor); ok {
		return whole.At(i)
	}
	return v
}

// Inputs adds an input for each element of a type, and gives the value that holds them. Op is blamed if it cannot.
func (t *Tracer) Inputs(op *ir.Op, of *ir.Type) interp.Value {
	width := Width(op, of)
	if t.bits += gate.Count(of.Stored()) * width; t.bits > maxTraced {
		panic(op.Errorf("has over %d bits of input, each of which would be a ciphertext of 16 kB", maxTraced))
	}
	v := Assemble(of.Stored(), func(int) interp.Value {
		if width > 64 {
			return t.FromWords(width, func(_, bits int) word.Word { return t.Input(bits) })
		}
		return t.Input(width)
	})
	if t.note(op); of.Stored().IsMemRef() {
		return t.lend(interp.NewBuffer(v.(*num.Tensor)))
	}
	return v
}

// Words lists the elements of a result of a type, those of over 64 bits in pieces. Op is blamed if it cannot.
func (t *Tracer) Words(op *ir.Op, v interp.Value, of *ir.Type) []word.Word {
	width := Width(op, of)
	if buffer, ok := v.(*interp.Buffer); ok {
		v = t.handBack(buffer)
	}
	defer t.note(op)
	var words []word.Word
	for i := range gate.Count(of.Stored()) {
		if width > 64 {
			words = append(words, t.wide(ElementAt(v, i), width).Words()...)
		} else {
			words = append(words, t.word(ElementAt(v, i), width))
		}
	}
	return words
}
