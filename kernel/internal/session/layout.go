package session

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"fhelab/compiler/diag"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
	"fhelab/kernel/internal/render"
	"fhelab/kernel/internal/session/internal/lineage"
	"fhelab/passes/packing"
)

var _ = define(command{name: "%layout", group: "views", usage: "VALUE [--all]", offers: (*Session).valueNames,
	summary: "Draws which element of a source tensor sits in which slot of a packed value.",
	run: func(c *call) error {
		h, _, err := c.current(1, 1, "--all")
		if err != nil {
			return err
		}
		at, value, err := c.latestValue(h, c.Words[0])
		if err != nil {
			return err
		}
		slots, err := c.slotsOf(at, value)
		if err != nil && slices.ContainsFunc(h.at.chain()[at.number+1:], packs) {
			return diag.Errorf(c.Words[0].Pos, "%s has no slots of its own: it was last seen at step %d, and then merged into another value", c.Words[0].Text, at.number).
				WithHint("%%why %s follows it, and %%show gives the names that are left", c.Words[0].Text)
		} else if err != nil {
			return err
		}
		d := new(render.Doc).Line(render.Normal, "%s is %s, of shape %v, in %s; . is zero or of no use", c.Words[0].Text, slots.Of, slots.Shape, plural(len(slots.Elements), "slot"))
		return c.show(drawSlots(d, slots, c.has("--all")).Shell(c.shell(h, at)))
	}})

func packs(s *step) bool { return s.title == "convert-to-ciphertext-semantics" && !s.idle }

// slotsOf follows a value back until a step still knows its layout.
func (c *call) slotsOf(s *step, v *ir.Value) (*packing.Slots, error) {
	slots, refusal := packing.SlotsOf(c.ctx, v)
	for op := v.Op(); refusal != nil && op != nil && s.parent != nil; s = s.parent {
		id := op.ID
		if id >= s.parent.cost.NextID && op.Origin != nil {
			id = op.Origin.From
		}
		m, err := c.moduleOf(s.parent)
		if err != nil {
			return slots, err
		}
		if op = lineage.ByID(m)[id]; op != nil && len(op.Results) > 0 {
			if found, err := packing.SlotsOf(c.ctx, op.Result()); err == nil {
				return found, nil
			}
		}
	}
	return slots, refusal
}

func drawSlots(d *render.Doc, slots *packing.Slots, all bool) *render.Doc {
	const mostShown = 256
	elements := slots.Elements
	for half := len(elements) / 2; half > 0 && slices.Equal(elements[:half], elements[half:]); half /= 2 {
		elements = elements[:half]
	}
	period, strides := len(elements), num.Strides(slots.Shape)
	if !all {
		elements = elements[:min(period, mostShown)]
	}
	cells := make([]render.Slot, len(elements))
	for i, element := range elements {
		if cells[i] = (render.Slot{Label: ".", Class: -1}); element < 0 {
			continue
		}
		var index []string
		for axis, stride := range strides {
			index = append(index, fmt.Sprint(element/stride%slots.Shape[axis]))
		}
		// Rows share a colour; in a vector, copies of one element do.
		if cells[i] = (render.Slot{Label: cmp.Or(strings.Join(index, ","), "*"), Class: element}); len(strides) > 1 {
			cells[i].Class = element / strides[len(strides)-2]
		}
	}
	if d.Slots(cells, 16); len(elements) < period {
		d.Line(render.Faint, "%d more slots: --all", period-len(elements))
	}
	if period < len(slots.Elements) {
		d.Line(render.Faint, "the pattern of %d repeats %d times", period, len(slots.Elements)/period)
	}
	return d
}
