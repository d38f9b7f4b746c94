package session

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"fhelab/backends"
	"fhelab/compiler/analysis/cost"
	"fhelab/compiler/diag"
	"fhelab/compiler/eval"
	"fhelab/compiler/ir"
	"fhelab/compiler/syntax"
	"fhelab/internal/atomicfile"
	"fhelab/kernel/internal/render"
	"fhelab/kernel/internal/session/internal/dumps"
	"fhelab/kernel/internal/session/internal/script"
)

// defaultName is that of a module from a cell that gives none.
const defaultName = "main"

var _ = define(command{name: "%%ir", group: "modules", usage: "[NAME]",
	summary: "Starts a new history from the MLIR in the cell, and makes it current.",
	details: "A cell of MLIR needs no header; its module is then called main.",
	run: func(c *call) error {
		if err := c.parse(0, 1); err != nil {
			return err
		}
		name := defaultName
		if len(c.Words) > 0 {
			name = c.Words[0].Text
		}
		return c.startAndShow(name, c.body(), "")
	}})

var _ = define(command{name: "%load", group: "modules", usage: "FILE [as NAME]", offers: files,
	summary: "Starts a new history from a file, named after it unless NAME is given.",
	details: "A log of --mlir-print-ir-after-all becomes a history with a step for each dump.",
	run: func(c *call) error {
		if err := c.parse(1, 3); err != nil {
			return err
		}
		file := c.Words[0].Text
		name := strings.TrimSuffix(filepath.Base(file), filepath.Ext(file))
		if len(c.Words) == 3 && c.Words[1].Text == "as" {
			name = c.Words[2].Text
		} else if len(c.Words) > 1 {
			return c.misuse(c.Words[1].Pos, "expected 'as NAME' after the file")
		}
		source, err := c.read(c.Words[0])
		if err != nil {
			return err
		}
		if dumps.IsLog(source.Text) {
			return c.loadLog(name, source)
		}
		return c.startAndShow(name, source, file)
	}})

func parser(source *diag.Source) func(context.Context, *ir.Module) (*ir.Module, error) {
	return func(ctx context.Context, _ *ir.Module) (*ir.Module, error) {
		diag.Progressf(ctx, "reading %s", source.Name)
		return syntax.Parse(ctx, source)
	}
}

func (c *call) startFrom(name string, source *diag.Source, file string) error {
	first := &step{file: file, remake: parser(source)}
	m, err := first.remake(c.ctx, nil)
	if err != nil {
		return notIR(err, source)
	}
	c.start(name, first, m)
	return nil
}

func (c *call) startAndShow(name string, source *diag.Source, file string) error {
	if err := c.startFrom(name, source, file); err != nil {
		return err
	}
	return c.show(c.describeCurrent())
}

// start makes m the first step of a new, current history. Arguments carry over from a history of the
// same name whose function had the same type, so that editing a program does not lose them.
func (c *call) start(name string, first *step, m *ir.Module) {
	first.title = "source"
	c.settle(first, m, nil)
	h := history{at: first, tip: first}
	if old := c.state.histories[name].args; old != nil {
		if entry, err := eval.FindEntry(m, old.entry); err == nil && entry.Source == old.types {
			h.args = old
		}
	}
	c.state.histories[name], c.state.current = h, name
}

// settle gives a new step its module. Before is that of its parent, or nil.
func (c *call) settle(s *step, m, before *ir.Module) {
	if s.madeBy = c.run; s.parent != nil {
		s.number = s.parent.number + 1
	}
	if s.idle {
		s.cost, s.remake = s.parent.cost, nil
		return
	}
	m.Freeze()
	s.module, s.cost = m, cost.Of(m, before)
	c.store.admit(s)
}

func (c *call) describeCurrent() *render.Doc {
	h := c.state.histories[c.state.current]
	d := new(render.Doc).Line(render.Normal, "%s, step %d (%s): %s", c.state.current, h.at.number, h.at.title, plural(h.at.cost.Ops, "op"))
	if m, err := c.moduleOf(h.at); err == nil {
		if entry, err := eval.FindEntry(m, h.inputs().Entry); err == nil {
			d.Line(render.Faint, "@%s: %s", entry.Func.StringAttr("sym_name"), entry.Source)
		}
	}
	return d
}

var _ = define(command{name: "%save", group: "modules", usage: "FILE [STEP]", offers: files,
	summary: "Writes the current module, or that of a step, as MLIR with all its constants.",
	details: "A FILE that ends in .json gets the arguments instead, as --args reads them.",
	run: func(c *call) error {
		h, _, err := c.current(1, 2)
		if err != nil {
			return err
		}
		s, m, err := c.stepAndModule(h, 1)
		if err != nil {
			return err
		}
		what, text := fmt.Sprint("step ", s.number), ""
		if filepath.Ext(c.Words[0].Text) == ".json" {
			r, err := c.request(h, m)
			if err != nil {
				return err
			}
			what, text = "the arguments", eval.Format(r.Args, r.Entry.Source.Inputs())+"\n"
		} else {
			text = syntax.Print(m)
		}
		if err := atomicfile.Write(c.Words[0].Text, []byte(text)); err != nil {
			return diag.At(c.Words[0].Pos, err)
		}
		return c.show(new(render.Doc).Line(render.Normal, "wrote %s to %s (%s)", what, c.Words[0].Text, plural(len(text), "byte")))
	}})

func (c *call) stepAndModule(h history, word int) (*step, *ir.Module, error) {
	s, err := c.step(h, word)
	if err != nil {
		return nil, nil, err
	}
	m, err := c.moduleOf(s)
	return s, m, err
}

func (c *call) named(word script.Word) (history, error) {
	h, ok := c.state.histories[word.Text]
	if !ok {
		return h, diag.Errorf(word.Pos, "there is no module called '%.60s'", word.Text).
			WithHint("%s", diag.Suggest(word.Text, c.historyNames(), "the modules are: "+strings.Join(c.historyNames(), ", ")))
	}
	return h, nil
}

var _ = define(command{name: "%use", group: "modules", usage: "NAME", offers: (*Session).historyNames,
	summary: "Makes another module current, at the step where it was left.",
	run: func(c *call) error {
		if err := c.parse(1, 1); err != nil {
			return err
		}
		if _, err := c.named(c.Words[0]); err != nil {
			return err
		}
		c.state.current = c.Words[0].Text
		return c.show(c.describeCurrent())
	}})

var _ = define(command{name: "%fork", group: "modules", usage: "NAME",
	summary: "Goes on from the current step under a new name, leaving the old history as it is.",
	run: func(c *call) error {
		h, _, err := c.current(1, 1)
		if err != nil {
			return err
		}
		h.tip, c.state.current = h.at, c.Words[0].Text
		c.update(h)
		return c.show(c.describeCurrent())
	}})

var _ = define(command{name: "%reset", group: "modules", summary: "Forgets all modules, histories, arguments, keys and settings.",
	run: func(c *call) error {
		if err := c.parse(0, 0); err != nil {
			return err
		}
		c.state = state{histories: map[string]history{}, settings: map[string]string{}}
		c.cache, c.run.resets = backends.Cache{}, true
		return nil
	}})

func files(*Session) []string {
	names, _ := filepath.Glob("*") // the pattern is valid
	inFolders, _ := filepath.Glob("*/*")
	return append(names, inFolders...)
}
