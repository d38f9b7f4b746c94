package ir

import (
	"iter"
	"math"
)

// Table holds a T for some of the values, or of the ops, of one module; the zero Table is empty.
// Unlike a map it keeps neighbours together in memory, so a large module costs no more for each op.
type Table[K interface{ id() int }, T any] struct{ pages []*tablePage[T] }

const tablePageSize = 64

type tablePage[T any] struct {
	held    uint64
	entries [tablePageSize]T
}

// noID is beyond every page, so that nil can be looked up.
const noID = math.MaxInt

func (v *Value) id() int {
	if v == nil {
		return noID
	}
	return v.ID
}

func (op *Op) id() int {
	if op == nil {
		return noID
	}
	return op.ID
}

// Lookup gives a key's entry, and reports whether it has one.
func (t *Table[K, T]) Lookup(key K) (entry T, ok bool) {
	id := key.id()
	if at := id / tablePageSize; at < len(t.pages) && t.pages[at] != nil {
		return t.pages[at].entries[id%tablePageSize], t.pages[at].held>>(id%tablePageSize)&1 != 0
	}
	return entry, false
}

// Of gives a key's entry, or T's zero value.
func (t *Table[K, T]) Of(key K) T {
	entry, _ := t.Lookup(key)
	return entry
}

// Set gives a key an entry.
func (t *Table[K, T]) Set(key K, entry T) {
	id := key.id()
	at := id / tablePageSize
	if id == noID {
		panic("ir: nil cannot have an entry")
	}
	if at >= len(t.pages) {
		t.pages = append(t.pages, make([]*tablePage[T], at+1-len(t.pages))...)
	}
	if t.pages[at] == nil {
		t.pages[at] = new(tablePage[T])
	}
	t.pages[at].entries[id%tablePageSize] = entry
	t.pages[at].held |= 1 << (id % tablePageSize)
}

// Entries yields the entries, in the order of their keys' IDs.
func (t *Table[K, T]) Entries() iter.Seq[T] {
	return func(yield func(T) bool) {
		for _, page := range t.pages {
			for i := 0; page != nil && i < tablePageSize; i++ {
				if page.held>>i&1 != 0 && !yield(page.entries[i]) {
					return
				}
			}
		}
	}
}
