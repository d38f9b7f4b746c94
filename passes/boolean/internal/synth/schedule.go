package synth

import (
	"cmp"
	"context"
	"encoding/binary"
	"slices"

	"fhelab/internal/word"
)

// Estimates of the bootstraps still to come, in thousandths. They only steer the search.
const (
	perDigit       = 60
	perUnit        = 130
	perNoise       = 45
	perCleanColumn = 600
	perNoisyColumn = 300
	perDropped     = 50
)

// beamWidth is the number of ways kept at each cost. A wider search gains under one percent.
const beamWidth = 4

// tallColumn is the height above which the best-looking step is taken without a search.
const tallColumn = 48

func (g grade) burden() int { return perDigit + perUnit*int(g.largest) + perNoise*int(g.noise-1) }

func (t *task) columnBurden(at int) int {
	switch {
	case t.wanted>>at&1 == 0:
		return perDropped
	case t.noisy:
		return perNoisyColumn
	}
	return perCleanColumn
}

// A trail is a way to reach a position.
type trail struct {
	position
	relief   int // how much of the estimated work is done
	previous *trail
	last     step
}

// A lead is a step from a trail that has been rated but not yet taken.
type lead struct {
	from   *trail
	step   step
	relief int
}

// A schedule is the steps that finish a task, and their cost.
type schedule struct {
	steps      []step
	bootstraps int
}

// schedule remembers what search finds: the elements of a tensor all pose the same task.
func (n *net) schedule(t *task) schedule {
	key := binary.AppendUvarint(binary.AppendUvarint([]byte{byte(indicator(t.noisy))}, t.wanted), t.constant&word.LowBits(len(t.columns)))
	for _, c := range t.columns {
		key = append(key, byte(len(c)))
		for _, s := range c {
			key = binary.AppendUvarint(append(key, s.largest, s.noise), uint64(s.count))
		}
	}
	s, known := n.schedules[string(key)]
	if !known {
		s.steps, s.bootstraps = t.search(n.ctx)
		n.schedules[string(key)] = s
	}
	return s
}

// search finds a short list of steps for t by beam search, and counts their bootstraps.
func (t *task) search(ctx context.Context) (steps []step, bootstraps int) {
	first := &trail{position: t.start()}
	t.coast(first)
	// No step costs more than the ring is long, so it holds the leads of all costs still open.
	var ring [8][]lead
	for beam := []*trail{first}; ; bootstraps++ {
		poll(ctx)
		for _, tr := range beam {
			if tr.at >= len(t.columns) {
				for ; tr.previous != nil; tr = tr.previous {
					steps = append(steps, tr.last)
				}
				slices.Reverse(steps)
				return steps, bootstraps
			}
			t.rate(tr, func(l lead, cost int) {
				slot := &ring[(bootstraps+cost)%len(ring)]
				*slot = append(*slot, l)
			})
		}
		slot := &ring[(bootstraps+1)%len(ring)]
		beam, *slot = t.follow(*slot), (*slot)[:0]
	}
}

// coast passes the columns that are free.
func (t *task) coast(tr *trail) {
	for tr.at < len(t.columns) && t.passable(&tr.position) {
		tr.relief += t.columnBurden(tr.at)
		if c := tr.columns[0]; len(c) == 1 && t.constant>>tr.at&1 == 0 {
			tr.relief += c[0].burden()
		}
		t.pass(&tr.position)
	}
}

func (t *task) rate(tr *trail, offer func(l lead, cost int)) {
	var draws [16]draw
	var fields [8]field
	var seen [16][3]int
	tried := seen[:0]
	for _, room := range [...]int8{3, 4, 7, 15} {
		for span := int8(1); span <= maxSpan; span++ {
			g := t.gather(&tr.position, int(room), int(span), draws[:])
			key := [3]int{g.largest, g.noise, g.drained<<8 | len(g.draws)}
			if g.largest == 0 || slices.Contains(tried, key) {
				continue
			}
			tried = append(tried, key)
			relief := tr.relief
			for _, d := range g.draws {
				relief += d.burden() * int(d.count)
			}
			for shift := range g.drained {
				relief += t.columnBurden(tr.at + shift)
			}
			for variant := range int8(6) {
				s := step{room, span, variant / 2, variant%2 == 1}
				if o, ok := t.split(&tr.position, &g, s, fields[:]); ok {
					l := lead{tr, s, relief}
					for _, f := range o.fields {
						if f.shift >= g.drained {
							l.relief -= f.burden()
						}
					}
					offer(l, o.bootstraps)
				}
			}
		}
	}
}

// follow takes the most promising leads that end in different positions.
func (t *task) follow(leads []lead) (beam []*trail) {
	slices.SortStableFunc(leads, func(a, b lead) int { return cmp.Compare(b.relief, a.relief) })
	var draws [16]draw
	var fields [8]field
	for _, l := range leads {
		tr := &trail{l.from.position, l.relief, l.from, l.step}
		g := t.gather(&tr.position, int(l.step.room), int(l.step.span), draws[:])
		o, _ := t.split(&tr.position, &g, l.step, fields[:])
		t.apply(&tr.position, &g, &o)
		t.coast(tr)
		if !slices.ContainsFunc(beam, func(other *trail) bool {
			return other.at == tr.at && slices.EqualFunc(other.columns[:], tr.columns[:], slices.Equal)
		}) {
			beam = append(beam, tr)
		}
		if len(beam) == beamWidth || slices.ContainsFunc(tr.columns[0], func(s stack) bool { return s.count > tallColumn }) {
			break
		}
	}
	return beam
}
