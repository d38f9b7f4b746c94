package session

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"fhelab/compiler/boundary"
	"fhelab/compiler/diag"
	"fhelab/compiler/dialect/fn"
	"fhelab/compiler/ir"
	"fhelab/compiler/syntax"
	"fhelab/internal/abridge"
	"fhelab/internal/heiropt"
	"fhelab/internal/process"
	"fhelab/kernel/internal/render"
	"fhelab/kernel/internal/session/internal/dumps"
	"fhelab/kernel/internal/session/internal/script"
)

const heirProgram = "heir-opt"

var _ = define(command{name: "%heir", group: "passes", usage: "[--partial] FLAGS", addsSteps: true, offers: (*Session).passFlags,
	summary: "Runs the installed heir-opt on the current module; each of its passes that changes the module is one step.",
	details: "It adds the --annotate-module that HEIR's pipelines need, and falls back from --mlir-to-ckks to " +
		"--torch-linalg-to-ckks. If HEIR fails, so does the cell; with --partial the steps before the failure are kept.",
	run: (*call).heir})

// heirRun is one run of heir-opt.
type heirRun struct {
	flags []string
	log   *dumps.Log
	fault *diag.Error // nil if it succeeded
}

func (c *call) heir() error {
	flags, partial, err := c.heirFlags()
	if err != nil {
		return err
	}
	h, err := c.history()
	if err != nil {
		return err
	}
	m, err := c.moduleOf(h.at)
	if err != nil {
		return err
	}
	if _, err := exec.LookPath(heirProgram); err != nil {
		return diag.Errorf(c.Pos, "heir-opt is not on the PATH").
			WithHint("'pip install heir-py' provides it; %%load reads a log of --mlir-print-ir-after-all without it")
	}
	input := syntax.List(m, syntax.Options{})
	d := new(render.Doc)
	if annotation := annotationFor(m, flags); annotation != "" {
		flags = slices.Insert(flags, 0, annotation)
		d.Line(render.Faint, "added %s, which HEIR's pipeline needs", shellWord(annotation))
	}
	run := c.runHeir(input, flags)
	if other := torchFront(m, flags); run.fault != nil && other != nil {
		if second := c.runHeir(input, other); second.fault == nil {
			d.Line(render.Warn, "ran --torch-linalg-to-ckks in place of --mlir-to-ckks, in which %s", abridge.To(run.fault.Message, 240))
			run = second
		}
	}
	if run.fault != nil && !partial {
		return run.fault
	}
	from := h.at
	if h, err = c.addHeirSteps(d, h, run, m, input); err != nil {
		return err
	}
	if run.fault != nil {
		d.Callout(render.Bad, pointAt(run.fault.Pos, "%s", run.fault.Message))
	}
	h.plan = nil
	if c.update(h); h.at == from {
		d.Line(render.Normal, "HEIR's passes made no step")
	}
	return c.showDumped(d, h, from)
}

// ownFlags start the flags of heir-opt that would keep its dumps from being read.
var ownFlags = []string{"o=", "help", "version=", "mlir-print-", "mlir-elide-", "emit-bytecode", "split-input-file", "verify-diagnostics"}

func (c *call) heirFlags() (flags []string, partial bool, err error) {
	words := slices.DeleteFunc(slices.Clone(c.Words), func(w script.Word) bool { return w.Text == "--partial" })
	if len(words) == 0 {
		return nil, false, c.misuse(c.Pos, "%%heir needs at least one pass, such as --mlir-to-bgv")
	}
	for _, word := range words {
		name := strings.TrimLeft(word.Text, "-")
		if slices.ContainsFunc(ownFlags, func(own string) bool { return strings.HasPrefix(name+"=", own) }) {
			return nil, false, c.misuse(word.Pos, "%%heir sets heir-opt's input and output itself, so it cannot take %.60s", word.Text)
		}
		flags = append(flags, "--"+name)
	}
	return flags, len(words) < len(c.Words), nil
}

// annotationFor gives the flag that names a backend and a scheme, if a pipeline needs one.
func annotationFor(m *ir.Module, flags []string) string {
	all, backend := strings.Join(flags, " "), "lattigo"
	if strings.Contains(all, "annotate-module") || slices.ContainsFunc(m.Top.Attrs, func(a ir.NamedAttr) bool { return strings.HasPrefix(a.Name, "backend.") }) {
		return ""
	}
	if strings.Contains(all, "-to-openfhe") {
		backend = "openfhe"
	}
	for _, scheme := range []string{"bgv", "bfv", "ckks"} {
		if strings.Contains(all, "mlir-to-"+scheme) || strings.Contains(all, "torch-linalg-to-"+scheme) {
			return fmt.Sprintf("--annotate-module=backend=%s scheme=%s", backend, scheme)
		}
	}
	return ""
}

// torchFront gives the flags with the CKKS pipeline that first rewrites linalg ops, or nil if it would not help.
func torchFront(m *ir.Module, flags []string) []string {
	i := slices.IndexFunc(flags, func(flag string) bool { return strings.HasPrefix(flag+"=", "--mlir-to-ckks=") })
	for op := range m.Top.Walk() {
		if i >= 0 && op.Def.Dialect() == "linalg" {
			return slices.Replace(slices.Clone(flags), i, i+1, "--torch-linalg"+strings.TrimPrefix(flags[i], "--mlir"))
		}
	}
	return nil
}

func (c *call) runHeir(input syntax.Listing, flags []string, more ...string) heirRun {
	diag.Progressf(c.ctx, "running heir-opt")
	run := heirRun{flags: flags, log: &dumps.Log{OnDump: func(pass string) { diag.Progressf(c.ctx, "heir-opt has run --%s", pass) }}}
	cmd := process.Command(c.ctx, heirProgram, slices.Concat(flags, more, []string{"--mlir-print-ir-after-all", "--mlir-print-ir-after-change",
		"--mlir-print-ir-module-scope", "--mlir-disable-threading", "--mlir-print-debuginfo", "--allow-unregistered-dialect"})...)
	cmd.Stdin, cmd.Stderr, cmd.Env = strings.NewReader(input.Text), run.log, append(os.Environ(), heiropt.Environment()...)
	err := cmd.Run()
	run.log.Close()
	fault, line := run.log.Complaint() // it may print an error and still exit 0
	if fault == nil && err == nil {
		return run
	}
	var exit *exec.ExitError
	if fault == nil {
		if fault = diag.Errorf(diag.Pos{}, "%v", err); errors.As(err, &exit) && exit.ExitCode() == 1 && len(run.log.Messages) > 0 {
			fault.Message = abridge.To(strings.Join(run.log.Messages[:min(2, len(run.log.Messages))], "\n  "), 400)
		} else if len(run.log.Messages) > 0 {
			fault.Message = "it crashed: " + abridge.To(run.log.Messages[0], 400)
		}
	}
	who := "heir-opt fails"
	if last := len(run.log.Dumps) - 1; run.log.Failed != "" {
		who = "HEIR's --" + run.log.Failed + " fails"
	} else if last >= 0 && err != nil {
		who += " after --" + run.log.Dumps[last].Pass
	}
	if run.fault = diag.Errorf(placeOfLine(input, line), "%s: %s", who, fault.Message); len(run.log.Dumps) > 0 {
		run.fault.Hint = "'%heir --partial' with the same flags keeps the steps before the failure"
	}
	return run
}

// placeOfLine gives the place, in what the user wrote, of the op on a line of a listing.
func placeOfLine(input syntax.Listing, line int) diag.Pos {
	if line < 1 || line > len(input.Ops) || input.Ops[line-1] == nil {
		return diag.Pos{}
	}
	return input.Ops[line-1].Pos
}

func (c *call) addHeirSteps(d *render.Doc, h history, run heirRun, m *ir.Module, input syntax.Listing) (history, error) {
	places := make([]diag.Pos, len(input.Ops)+1)
	for line := range places {
		places[line] = placeOfLine(input, line)
	}
	read := func(ctx context.Context, dump *dumps.Dump) (*ir.Module, map[*ir.Op]diag.Pos, error) {
		parsed, err := syntax.Parse(ctx, diag.NewSource("the dump after --"+dump.Pass, dump.Text()))
		if err != nil {
			return nil, nil, err
		}
		for _, was := range fn.All(m) {
			if f := ir.LookupSymbol(parsed.Top, fn.Name(was)); f != nil && f.Def == fn.Func {
				if err := boundary.Extend(f, was); err != nil {
					return nil, nil, err
				}
			}
		}
		written := map[*ir.Op]diag.Pos{}
		for op, line := range dump.InputLines(parsed) {
			if line < len(places) && places[line].Known() {
				written[op] = places[line]
			}
		}
		return parsed, written, nil
	}
	added, unread, err := c.addDumps(h, run.log.Dumps, read)
	if err == nil && unread != nil { // in the generic form, ops of any dialect can be read
		again := c.runHeir(input, run.flags, "--mlir-print-op-generic")
		if len(again.log.Dumps) == len(run.log.Dumps) {
			added, unread, err = c.addDumps(h, again.log.Dumps, read)
		}
	}
	if unread != nil {
		d.Callout(render.Warn, unread.Error())
	} else if added.at != h.at && run.fault == nil {
		added.at.shell = &shellStep{heirProgram, run.flags, added.at.number - h.at.number}
	}
	return added, err
}
