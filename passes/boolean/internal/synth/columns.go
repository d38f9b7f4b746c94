package synth

import (
	"cmp"
	"math/bits"
	"slices"

	"fhelab/internal/circuit"
)

// A grade is all that matters of a digit when planning a sum.
type grade struct{ largest, noise uint8 }

var cleanBit = grade{1, 1}

type stack struct {
	grade
	count int32
}

// A column counts the digits of one weight, largest first. It is never changed in place: plans share it.
type column []stack

func (c column) with(g grade, count int32) column {
	i, found := slices.BinarySearchFunc(c, g, func(s stack, g grade) int {
		return cmp.Or(cmp.Compare(g.largest, s.largest), cmp.Compare(g.noise, s.noise))
	})
	switch {
	case !found:
		return slices.Concat(c[:i], column{{g, count}}, c[i:])
	case c[i].count+count == 0:
		return slices.Concat(c[:i], c[i+1:])
	}
	c = slices.Clone(c)
	c[i].count += count
	return c
}

// A task is a sum of digits in columns, of which some bits are wanted.
type task struct {
	columns  []column // as many as there are bits up to the highest one wanted
	constant uint64
	wanted   uint64
	// noisy allows result bits that are differences rather than outputs of a bootstrap.
	noisy bool
}

const (
	// maxSpan is the number of columns that one group can draw from.
	maxSpan = 4
	// window is the number of columns that one step can touch.
	window = maxSpan + 3
)

// A position is a task partly done: the columns below at are finished, and those beyond the window untouched.
type position struct {
	at      int
	columns [window]column
}

func (t *task) start() (p position) {
	copy(p.columns[:], t.columns)
	return p
}

func (t *task) advance(p *position) {
	copy(p.columns[:], p.columns[1:])
	if p.columns[window-1] = nil; p.at+window < len(t.columns) {
		p.columns[window-1] = t.columns[p.at+window]
	}
	p.at++
}

// passable reports whether the lowest column needs no bootstrap: it is empty or holds one bit.
func (t *task) passable(p *position) bool {
	c := p.columns[0]
	return len(c) == 0 || len(c) == 1 && c[0].count == 1 && c[0].largest == 1 &&
		(c[0].noise == 1 || t.noisy || t.wanted>>p.at&1 == 0)
}

// pass finishes a passable column. A bit plus a constant one is its complement, with itself as the carry.
func (t *task) pass(p *position) {
	if c := p.columns[0]; len(c) == 1 && t.constant>>p.at&1 == 1 && p.at+1 < len(t.columns) {
		p.columns[1] = p.columns[1].with(c[0].grade, 1)
	}
	t.advance(p)
}

// A draw is some digits of one grade, taken from the column shift places above the lowest.
type draw struct {
	stack
	shift int
}

// A group is the digits that are added up to be the input of bootstraps.
type group struct {
	draws          []draw
	largest, noise int
	drained        int // the number of columns, from the lowest, that it leaves empty
}

// gather fills a group of the given room from the lowest columns, largest digits first.
func (t *task) gather(p *position, room, span int, draws []draw) group {
	g := group{draws: draws[:0]}
	for shift := range min(span, len(t.columns)-p.at) {
		emptied := true
		for _, s := range p.columns[shift] {
			largest, noise := int(s.largest)<<shift, int(s.noise)<<shift
			count := min(int(s.count), (room-g.largest)/largest, (circuit.MaxNoise-g.noise)/noise)
			emptied = emptied && count == int(s.count)
			if count > 0 {
				g.draws = append(g.draws, draw{stack{s.grade, int32(count)}, shift})
				g.largest, g.noise = g.largest+count*largest, g.noise+count*noise
			}
		}
		if emptied && g.drained == shift {
			g.drained++
		}
	}
	return g
}

// A field is some adjacent bits of a group's total.
type field struct {
	grade
	shift, width int
}

// A step says how to choose a group and how to cut its total into fields.
type step struct {
	room, span int8
	// cut is the width of a low field to part from what the finished columns leave, or zero.
	cut int8
	// derive takes the lowest field as the total minus the others, which saves a table and costs noise.
	derive bool
}

// An outcome is what a step makes of a group. The fields below g.drained are finished bits.
type outcome struct {
	fields     []field
	constant   int
	bootstraps int
}

// split works out a step, unless it is impossible or makes no progress.
func (t *task) split(p *position, g *group, s step, fields []field) (outcome, bool) {
	o := outcome{fields: fields[:0], constant: int(t.constant >> p.at & (1<<g.drained - 1))}
	total := g.largest + o.constant
	size, kept := bits.Len(uint(total)), len(t.columns)-p.at
	whole := size <= kept
	add := func(shift, width int) {
		if width = min(width, size-shift, kept-shift); width > 0 {
			o.fields = append(o.fields, field{grade{uint8(min(total>>shift, 1<<width-1)), 1}, shift, width})
		}
	}
	for shift := range g.drained {
		if t.wanted>>(p.at+shift)&1 == 1 {
			add(shift, 1)
		} else {
			whole = false
		}
	}
	if s.cut > 0 && g.drained+int(s.cut) >= min(size, kept) {
		return o, false
	}
	add(g.drained, int(s.cut))
	add(g.drained+int(s.cut), size)
	tables := len(o.fields)
	if s.derive {
		noise := g.noise
		for _, f := range o.fields[min(1, tables):] {
			noise += 1 << f.shift
		}
		if tables < 2 || !whole || noise > circuit.MaxNoise || g.drained > 0 && !t.noisy {
			return o, false
		}
		o.fields[0].noise, tables = uint8(noise), tables-1
	}
	each := circuit.Room / (g.largest + 1)
	o.bootstraps = max(1, (tables+each-1)/each)
	return o, g.drained > 0 || progresses(g, o.fields[0])
}

// progresses reports whether the lowest column is lighter with f in place of what g took from it.
func progresses(g *group, f field) bool {
	largest, noise, count := 0, 0, 0
	for _, d := range g.draws {
		if d.shift == 0 {
			largest, noise, count = largest+int(d.largest)*int(d.count), noise+int(d.noise)*int(d.count), count+int(d.count)
		}
	}
	return int(f.largest) < largest || int(f.largest) == largest && int(f.noise) < noise
}

// apply moves p past a step.
func (t *task) apply(p *position, g *group, o *outcome) {
	for _, d := range g.draws {
		if d.shift >= g.drained {
			p.columns[d.shift] = p.columns[d.shift].with(d.grade, -d.count)
		}
	}
	for _, f := range o.fields {
		if f.shift >= g.drained {
			p.columns[f.shift] = p.columns[f.shift].with(f.grade, 1)
		}
	}
	for range g.drained {
		t.advance(p)
	}
}
