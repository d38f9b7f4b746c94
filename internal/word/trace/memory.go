package trace

import (
	"slices"

	"fhelab/compiler/dialect/memref"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
	"fhelab/internal/word"
)

// A loan is the storage of a memref from outside, with what it held at first.
type loan struct{ storage, contents *num.Tensor }

func (t *Tracer) lend(b *interp.Buffer) *interp.Buffer {
	if !slices.ContainsFunc(t.lent, func(l loan) bool { return l.storage == b.Storage }) {
		t.lent = append(t.lent, loan{b.Storage, b.Storage.Clone()})
	}
	return b
}

// handBack gives the contents of a buffer that is a result. If that is a whole argument, no write to it is lost.
func (t *Tracer) handBack(b *interp.Buffer) *num.Tensor {
	if num.Count(b.Shape) == b.Storage.Len() {
		t.lent = slices.DeleteFunc(t.lent, func(l loan) bool { return l.storage == b.Storage && unknown(l.contents) })
	}
	return b.Contents()
}

// CheckUnwritten fails if the run has changed a global, or a memref of inputs that it does not return: a
// circuit's only effect is its results.
func (t *Tracer) CheckUnwritten(op *ir.Op) error {
	for _, l := range t.lent {
		for i := range l.contents.Len() {
			if !num.Same(l.storage.At(i), l.contents.At(i)) {
				return op.Errorf("writes to a memref from outside, which a circuit cannot").WithHint("return the memref, or the new values")
			}
		}
	}
	return nil
}

func (t *Tracer) global(c *interp.Call) {
	if t.asUsual(c); memref.GlobalOf(c.Op).Attr("constant") == nil {
		t.lend(c.Out[0].(*interp.Buffer))
	}
}

// A cell is one element of a buffer's storage.
type cell struct {
	storage  *num.Tensor
	position int
	elem     *ir.Type
}

func (c cell) get() interp.Value { return c.storage.At(c.position) }

func (c cell) set(v interp.Value) {
	if s := c.storage; s.Kind() != num.Objects && s.Kind() != num.KindOf(v) {
		boxed := num.New(num.Objects, s.Shape())
		for i := range boxed.Len() {
			boxed.Set(i, s.At(i))
		}
		*s = *boxed // other views hold the same storage
	}
	c.storage.Set(c.position, v)
}

// A journal has the cells that one side of a branch wrote, in order, and a value for each: while the side
// runs the one from before it, and afterwards the one that it left.
type journal struct {
	cells  []cell
	values map[cell]interp.Value
}

func (j *journal) has(c cell) bool {
	_, ok := j.values[c]
	return ok
}

func (t *Tracer) write(c cell, v interp.Value) {
	if j := t.side; j != nil && !j.has(c) {
		j.cells, j.values[c] = append(j.cells, c), c.get()
	}
	c.set(v)
}

// try runs one side of a branch, and undoes its stores.
func (t *Tracer) try(side func() []interp.Value) ([]interp.Value, *journal) {
	outer, j := t.side, &journal{values: map[cell]interp.Value{}}
	t.side = j
	results := side()
	t.side = outer
	for _, c := range j.cells {
		before := j.values[c]
		j.values[c] = c.get()
		c.set(before)
	}
	return results, j
}

// commit makes the stores of whichever side a condition picks.
func (t *Tracer) commit(op *ir.Op, condition word.Word, yes, no *journal) {
	for _, c := range slices.Concat(yes.cells, slices.DeleteFunc(no.cells, yes.has)) {
		left := func(j *journal) interp.Value {
			if j.has(c) {
				return j.values[c]
			}
			return c.get()
		}
		t.write(c, t.choose(op, c.elem, condition, left(yes), left(no)))
	}
}

func (t *Tracer) load(c *interp.Call) {
	c.Return(t.read(c, c.In[0].(*interp.Buffer), t.indices(c.Op, c.In[1:])))
}

func (t *Tracer) store(c *interp.Call) {
	if t.side == nil && !slices.ContainsFunc(c.In[2:], isWord) {
		t.asUsual(c)
		return
	}
	t.put(c, c.In[1].(*interp.Buffer), t.indices(c.Op, c.In[2:]), c.In[0], t.write)
}

func (t *Tracer) copy(c *interp.Call) {
	from, to := c.In[0].(*interp.Buffer), c.In[1].(*interp.Buffer)
	if !slices.Equal(from.Shape, to.Shape) {
		t.asUsual(c) // which says so
		return
	}
	contents := from.Contents()
	for i, position := range to.Positions() {
		t.write(cell{to.Storage, position, elemOf(c.Op)}, contents.At(i))
	}
}
