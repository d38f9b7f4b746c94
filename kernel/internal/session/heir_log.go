package session

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"fhelab/compiler/boundary"
	"fhelab/compiler/diag"
	"fhelab/compiler/dialect/cggi"
	"fhelab/compiler/dialect/fn"
	"fhelab/compiler/ir"
	"fhelab/compiler/syntax"
	"fhelab/internal/gate"
	"fhelab/kernel/internal/render"
	"fhelab/kernel/internal/session/internal/dumps"
	"fhelab/kernel/internal/session/internal/lineage"
	"fhelab/kernel/internal/session/internal/unstated"
)

// dumpReader parses a dump. It may also give the places in the user's program that its ops come from.
type dumpReader func(ctx context.Context, dump *dumps.Dump) (*ir.Module, map[*ir.Op]diag.Pos, error)

// addDumps adds a step for each dump. One that cannot be read becomes part of the next step, and the
// first such is described in unread.
func (c *call) addDumps(h history, all []*dumps.Dump, read dumpReader) (_ history, unread, err error) {
	var skipped []string
	for _, dump := range all {
		diag.Progressf(c.ctx, "reading the dump after --%s", dump.Pass)
		before, err := c.moduleOf(h.at)
		if err != nil {
			return h, nil, err
		}
		s := &step{title: strings.Join(append(skipped, dump.Pass), "+")}
		added, err := c.addMade(h, s, func(ctx context.Context, before *ir.Module) (*ir.Module, error) {
			m, written, err := read(ctx, dump)
			if err != nil {
				return nil, err
			}
			noteBits(before, m)
			lineage.Link(before, m, s.title, false)
			for op, pos := range written {
				op.Pos = pos
			}
			return m, nil
		})
		if c.ctx.Err() != nil {
			return h, nil, c.ctx.Err()
		}
		if err != nil {
			if skipped = append(skipped, dump.Pass); unread == nil {
				why := diag.At(diag.Pos{}, err)
				unread = fmt.Errorf("%s", pointAt(why.Pos, "the module after --%s cannot be read, so it is no step of its own: %s", dump.Pass, why.Message))
			}
			continue
		}
		if h, skipped = added, nil; !s.idle && strings.Contains(s.title, "approximation") {
			s.claims = unstated.Approximations(c.ctx, before, s.module)
		}
	}
	if len(skipped) > 0 {
		unread = fmt.Errorf("%w\nthe history ends before --%s", unread, skipped[0])
	}
	return h, unread, c.ctx.Err()
}

// noteBits records that HEIR has split a function's secret integers into bits, of which it leaves no record itself.
func noteBits(before, after *ir.Module) {
	for _, was := range fn.All(before) {
		f := ir.LookupSymbol(after.Top, fn.Name(was))
		if f == nil || f.Def != fn.Func || f.Attr(boundary.Attr) != nil {
			continue
		}
		now, old := fn.Type(f), fn.Type(was)
		if now == old {
			f.SetAttr(boundary.Attr, was.Attr(boundary.Attr))
		} else if slices.ContainsFunc(now.Inputs(), gate.Encrypted) && !slices.ContainsFunc(old.Inputs(), gate.Encrypted) && after.Top.Attr("scheme.cggi") != nil {
			f.SetAttr("function_type", old)
			_ = boundary.Push(f, cggi.BitsCodec) // it fails only on stages that it cannot read, and there are none
			f.SetAttr("function_type", now)
		}
	}
}

// showDumped shows the steps after from, under what is in d already.
func (c *call) showDumped(d *render.Doc, h history, from *step) error {
	m, err := c.moduleOf(h.at)
	if err != nil {
		return err
	}
	c.showChecked(d, h, from)
	return c.show(new(render.Doc).Listing(listing(m, "%show --all")).Shell(c.shell(h, h.at)))
}

// loadLog starts a history from the first dump of a log, and makes a step of each later one.
func (c *call) loadLog(name string, source *diag.Source) error {
	log, file := &dumps.Log{}, source.Name
	if _, err := io.Copy(log, strings.NewReader(source.Text)); err != nil {
		return err
	}
	if log.Close(); len(log.Dumps) == 0 {
		return diag.Errorf(c.Words[0].Pos, "%s has no dump of a module", file).WithHint("its first pass has failed, or it is cut short")
	}
	read := func(ctx context.Context, dump *dumps.Dump) (*ir.Module, map[*ir.Op]diag.Pos, error) {
		text := diag.NewSource(file, strings.Repeat("\n", dump.Line)+dump.Text()) // at the log's own line numbers
		if dump.Spliced {
			text = diag.NewSource(fmt.Sprintf("%s, the module as of line %d", file, dump.Line), dump.Text())
		}
		m, err := syntax.Parse(ctx, text)
		return m, nil, err
	}
	opening := log.Dumps[0]
	first := &step{remake: func(ctx context.Context, _ *ir.Module) (*ir.Module, error) {
		m, _, err := read(ctx, opening)
		return m, err
	}}
	m, err := first.remake(c.ctx, nil)
	if err != nil {
		return err
	}
	c.start(name, first, m)
	h, unread, err := c.addDumps(c.state.histories[name], log.Dumps[1:], read)
	if err != nil {
		return err
	}
	c.update(h)
	d := c.describeCurrent()
	if opening.Pass != "" {
		d.Line(render.Faint, "the log starts after --%s, so that module stands for the source and that pass is not checked", opening.Pass)
	}
	if unread != nil {
		d.Callout(render.Warn, unread.Error())
	}
	if fault, _ := log.Complaint(); fault != nil && log.Failed != "" {
		d.Callout(render.Bad, "the log says that --"+log.Failed+" failed: "+fault.Message)
	} else if fault != nil {
		d.Callout(render.Bad, "the log holds an error: "+fault.Message)
	} else if log.Failed != "" {
		d.Callout(render.Bad, "the log says that --"+log.Failed+" failed")
	}
	return c.showDumped(d, h, first)
}
