package intset

import (
	"context"
	"errors"
	"maps"
	"slices"

	"fhelab/compiler/num"
)

// The search narrows an interval for each variable by the constraints, then tries each value of the
// narrowest. In a layout nearly every choice leads to a point, so the work is about their number.

type term struct{ variable, coefficient int }

// constraint says that its sum is at least zero.
type constraint struct {
	terms    []term
	constant int
}

// interval is unbounded on a side that is at maxBound.
type interval struct{ low, high int }

type search struct {
	ctx         context.Context
	constraints []constraint
	hidden      []int // the variables past the indices that some constraint mentions
	point       []int
	visit       func(point []int) error
	boxes       [][]interval // by depth, reused
	fuel        int
	err         error
}

// Each visits the points whose indices are from 0 up to sizes; it may visit one more than once.
// The errors read on from the name of what has the relation.
func (r *Relation) Each(ctx context.Context, sizes []int, visit func(point []int) error) error {
	if slices.Contains(sizes, 0) {
		return nil
	}
	for _, all := range r.cases {
		s := &search{ctx: ctx, point: make([]int, len(sizes)), visit: visit, fuel: 1 << 26}
		for _, expr := range all {
			c := constraint{constant: expr[one]}
			for _, v := range slices.Sorted(maps.Keys(expr)) {
				if v != one {
					c.terms = append(c.terms, term{v, expr[v]})
				}
				if v >= len(sizes) && !slices.Contains(s.hidden, v) {
					s.hidden = append(s.hidden, v)
				}
			}
			s.constraints = append(s.constraints, c)
		}
		box := slices.Repeat([]interval{{-maxBound, maxBound}}, r.variables)
		for i, size := range sizes {
			box[i] = interval{0, min(size, maxBound) - 1}
		}
		if s.explore(box, s.constraints, 0); s.err != nil {
			return s.err
		}
	}
	return nil
}

// explore reports whether the box holds a point. Constraints are those that may still fail.
func (s *search) explore(box []interval, constraints []constraint, depth int) (found bool) {
	if s.fuel--; s.fuel%1024 == 0 {
		if s.err = s.ctx.Err(); s.err == nil && s.fuel <= 0 {
			s.err = errors.New("has a layout that takes too long to list")
		}
	}
	if s.err != nil || !narrow(box, constraints) {
		return false
	}
	choice, indicesFixed := s.narrowest(box)
	if choice < 0 {
		for i := range s.point {
			s.point[i] = box[i].low
		}
		s.err = s.visit(s.point)
		return true
	}
	span := box[choice]
	if span.low == -maxBound || span.high == maxBound {
		s.err = errors.New("has a layout with a variable that nothing bounds")
		return false
	}
	if span.high-span.low > 4 {
		constraints = slices.DeleteFunc(slices.Clone(constraints), func(c constraint) bool { return c.holdsThroughout(box) })
	}
	if depth == len(s.boxes) {
		s.boxes = append(s.boxes, make([]interval, len(box)))
	}
	for value := span.low; value <= span.high && s.err == nil && (!found || !indicesFixed); value++ {
		inner := s.boxes[depth]
		copy(inner, box)
		inner[choice] = interval{value, value}
		found = s.explore(inner, constraints, depth+1) || found
	}
	return found
}

// narrowest gives the open variable with the fewest values, or -1.
func (s *search) narrowest(box []interval) (choice int, indicesFixed bool) {
	choice = -1
	consider := func(v int) {
		if width := box[v].high - box[v].low; width > 0 && (choice < 0 || width < box[choice].high-box[choice].low) {
			choice = v
		}
	}
	for v := range s.point {
		consider(v)
	}
	indicesFixed = choice < 0
	for _, v := range s.hidden {
		consider(v)
	}
	return choice, indicesFixed
}

// largest gives the most that a term can be, and whether that is bounded.
func (t term) largest(box []interval) (int, bool) {
	if t.coefficient > 0 {
		return t.coefficient * box[t.variable].high, box[t.variable].high < maxBound
	}
	return t.coefficient * box[t.variable].low, box[t.variable].low > -maxBound
}

func (c constraint) holdsThroughout(box []interval) bool {
	least := c.constant
	for _, t := range c.terms {
		most, bounded := term{t.variable, -t.coefficient}.largest(box)
		if least -= most; !bounded {
			return false
		}
	}
	return least >= 0
}

// narrow shrinks the box, and reports false if it can hold no point. It may stop early while some
// variable is open, since bounds can creep.
func narrow(box []interval, constraints []constraint) bool {
	const patience = 32
	for round, changed := 0, true; changed; round++ {
		changed = false
		for _, c := range constraints {
			slack, unbounded := c.constant, 0
			for _, t := range c.terms {
				if most, bounded := t.largest(box); bounded {
					slack += most
				} else {
					unbounded++
				}
			}
			if unbounded == 0 && slack < 0 {
				return false
			}
			for i := 0; i < len(c.terms) && unbounded <= 1 && round < patience; i++ {
				changed = c.terms[i].tighten(box, slack, unbounded) || changed
			}
		}
	}
	return true
}

// tighten bounds a variable by the most that the constraint's other terms can give.
func (t term) tighten(box []interval, slack, unbounded int) bool {
	span := &box[t.variable]
	if most, bounded := t.largest(box); bounded {
		if unbounded > 0 || span.low == span.high {
			return false
		}
		slack -= most
	}
	size := max(t.coefficient, -t.coefficient)
	limit := slack
	if size > 1 {
		limit = (slack - num.Mod(slack, size)) / size
	}
	old := *span
	if t.coefficient > 0 {
		span.low = max(span.low, min(-limit, span.high))
	} else {
		span.high = min(span.high, max(limit, span.low))
	}
	return *span != old
}
