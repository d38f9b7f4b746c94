package syntax

import (
	"hash/maphash"

	"fhelab/compiler/ir"
)

// bindings is a stack of value names with a hash index. A Go map of a million names spends more time
// on growing, and on being scanned by the collector, than all the rest of parsing takes.
type bindings struct {
	stack []binding
	// floor hides the names outside an isolated region.
	floor int
	// slots are probed linearly. Each is 0, or a name's hash above its place in the stack plus one.
	slots []uint64
	seed  maphash.Seed
}

// binding is what a name stands for: one value, or the results named by %name:count.
type binding struct {
	name   string
	values []*ir.Value
}

func newBindings(expected int) bindings {
	b := bindings{stack: make([]binding, 0, expected), seed: maphash.MakeSeed()}
	b.reindex(expected)
	return b
}

func (b *bindings) reindex(room int) {
	size := 16
	for size < 2*room {
		size *= 2
	}
	b.slots = make([]uint64, size)
	for place, entry := range b.stack {
		slot, hash := b.probe(entry.name, len(b.stack))
		*slot = hash | uint64(place+1)
	}
}

// probe gives the slot of a name that stands at floor or above, or else the free slot where it belongs.
func (b *bindings) probe(name string, floor int) (slot *uint64, hash uint64) {
	hash = maphash.String(b.seed, name) >> 32 << 32
	for i := hash >> 32; ; i++ {
		slot = &b.slots[i&uint64(len(b.slots)-1)]
		if place := int(uint32(*slot)) - 1; place < 0 || *slot>>32<<32 == hash && place >= floor && b.stack[place].name == name {
			return slot, hash
		}
	}
}

func (b *bindings) find(name string) []*ir.Value {
	if slot, _ := b.probe(name, b.floor); *slot != 0 {
		return b.stack[uint32(*slot)-1].values
	}
	return nil
}

// push reports false if the name is taken.
func (b *bindings) push(name string, values []*ir.Value) bool {
	if 2*len(b.stack) >= len(b.slots) {
		b.reindex(2 * len(b.stack))
	}
	slot, hash := b.probe(name, b.floor)
	if *slot != 0 {
		return false
	}
	b.stack = append(b.stack, binding{name, values})
	*slot = hash | uint64(len(b.stack))
	return true
}

// popTo drops the latest names. Freeing slots in the reverse order of filling leaves no gap in a probe.
func (b *bindings) popTo(height int) {
	if height == 0 && len(b.stack) > len(b.slots)/64 {
		b.stack = b.stack[:0]
		clear(b.slots)
	}
	for top := len(b.stack) - 1; top >= height; top-- {
		slot, _ := b.probe(b.stack[top].name, top)
		*slot, b.stack = 0, b.stack[:top]
	}
}

// visible lists the names in reach, with their "%".
func (b *bindings) visible() (names []string) {
	for _, entry := range b.stack[b.floor:] {
		names = append(names, "%"+entry.name)
	}
	return names
}
