package session

import (
	"context"
	"strings"

	"fhelab/compiler/diag"
	"fhelab/compiler/ir"
	"fhelab/compiler/syntax"
	"fhelab/kernel/internal/session/internal/lineage"
)

var _ = define(command{name: "%%edit", group: "passes", addsSteps: true,
	summary: "Makes the MLIR in the cell the next step of the current history.",
	details: "Start from the text of %show --all. Values that keep their names keep their history.",
	run: func(c *call) error {
		h, _, err := c.current(0, 0)
		if err != nil {
			return err
		}
		body := c.body()
		if strings.TrimSpace(body.Text) == "" {
			return diag.Errorf(c.Pos, "there is no IR under %%%%edit").WithHint("paste the text of %%show --all here, and change it")
		}
		return c.edit(h, func(*ir.Module) *diag.Source { return body })
	}})

var _ = define(command{name: "%edit", group: "passes", usage: "OLD NEW", addsSteps: true,
	summary: "Makes the next step by replacing the first OLD in the module's text with NEW.",
	run: func(c *call) error {
		h, m, err := c.current(2, 2)
		if err != nil {
			return err
		}
		old, replacement := c.Words[0].Text, c.Words[1].Text
		if !strings.Contains(syntax.Print(m), old) {
			return diag.Errorf(c.Words[0].Pos, "the module's text does not contain this").WithHint("%%show --all prints it")
		}
		return c.edit(h, func(before *ir.Module) *diag.Source {
			return diag.NewSource("edited", strings.Replace(syntax.Print(before), old, replacement, 1))
		})
	}})

func (c *call) edit(h history, text func(before *ir.Module) *diag.Source) error {
	from := h.at
	h, err := c.addMade(h, &step{title: "edit"}, func(ctx context.Context, before *ir.Module) (*ir.Module, error) {
		m, err := syntax.Parse(ctx, text(before))
		if err == nil {
			lineage.Link(before, m, "edit", true)
		}
		return m, err
	})
	if err != nil {
		return err
	}
	c.update(h)
	return c.showSteps(h, from, true)
}

// addMade adds a step whose module comes from outside the pass manager.
func (c *call) addMade(h history, s *step, remake func(context.Context, *ir.Module) (*ir.Module, error)) (history, error) {
	s.parent, s.remake = h.at, remake
	before, err := c.moduleOf(h.at)
	if err != nil {
		return h, err
	}
	m, err := s.remake(c.ctx, before)
	if err != nil {
		return h, err
	}
	s.idle = ir.Identical(before, m)
	c.settle(s, m, before)
	h.at, h.tip = s, s
	return h, nil
}
