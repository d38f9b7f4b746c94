package ir

// Slot is one kind of part, owned by the package that reads it.
type Slot[T any] struct{ index int }

var slotCount int

// NewSlot is called while packages initialize.
func NewSlot[T any]() Slot[T] {
	slotCount++
	return Slot[T]{slotCount - 1}
}

// Part fills slots of a definition.
type Part struct{ fill func(*Def) }

// Parts joins several parts into one.
func Parts(parts ...Part) Part {
	return Part{func(d *Def) {
		for _, part := range parts {
			part.fill(d)
		}
	}}
}

// Add adds parts later, from an init function: for parts that refer to their own definition.
func (d *Def) Add(parts ...Part) {
	if d.slots == nil {
		d.added = append(d.added, parts...)
	} else {
		Parts(parts...).fill(d)
	}
}

// Of gives a definition's part, or T's zero value.
func (s Slot[T]) Of(d *Def) T {
	d.filling.Do(d.fill)
	return s.held(d)
}

func (d *Def) fill() {
	d.slots = make([]any, 0, slotCount)
	Parts(d.added...).fill(d)
}

func (s Slot[T]) held(d *Def) (part T) {
	if s.index < len(d.slots) {
		part, _ = d.slots[s.index].(T)
	}
	return part
}

func (s Slot[T]) hold(d *Def, part T) {
	for len(d.slots) <= s.index {
		d.slots = append(d.slots, nil)
	}
	d.slots[s.index] = part
}

// Set makes the Part that fills this slot.
func (s Slot[T]) Set(part T) Part { return Part{func(d *Def) { s.hold(d, part) }} }

// Update is Set for a part that is made from its definition, or from what the slot held. The function
// may not read the definition's slots itself.
func (s Slot[T]) Update(update func(d *Def, held T) T) Part {
	return Part{func(d *Def) { s.hold(d, update(d, s.held(d))) }}
}
