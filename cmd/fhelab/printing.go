package main

import (
	"flag"
	"fmt"
	"io"
	"slices"
	"strings"

	"fhelab/compiler/ir"
	"fhelab/compiler/pass"
	"fhelab/compiler/syntax"
)

// printing is what MLIR's flags for printing and dumping ask for.
type printing struct {
	syntax.Options
	before, after dumps
	onlyChanged   bool
}

// dumps chooses the passes around which the IR is printed.
type dumps struct {
	all    bool
	passes []*pass.Pass
}

func (p *printing) declare(flags *flag.FlagSet) {
	flags.BoolVar(&p.Generic, "mlir-print-op-generic", false, "print ops in the generic form")
	flags.BoolVar(&p.NoAliases, "mlir-print-local-scope", false, "print types and attributes where they stand, with no aliases")
	flags.BoolVar(&p.Locations, "mlir-print-debuginfo", false, "print each op's place in the source")
	flags.IntVar(&p.ElideOver, "mlir-elide-elementsattrs-if-larger", 0, "leave out the values of constants with more than `N` elements")
	flags.BoolVar(&p.onlyChanged, "mlir-print-ir-after-change", false, "leave out the dumps after passes that changed nothing")
	p.before.declare(flags, "before")
	p.after.declare(flags, "after")
}

func (d *dumps) declare(flags *flag.FlagSet, when string) {
	flags.BoolVar(&d.all, "mlir-print-ir-"+when+"-all", false, "print the IR "+when+" each pass on standard error")
	flags.Func("mlir-print-ir-"+when, "print the IR "+when+" these `passes` on standard error", func(list string) error {
		for name := range strings.SplitSeq(list, ",") {
			p := pass.Lookup(name)
			if p == nil || p.IsPipeline() {
				return fmt.Errorf("no single pass is named %s", name)
			}
			d.passes = append(d.passes, p)
		}
		return nil
	})
}

func (d *dumps) has(p *pass.Pass) bool { return d.all || slices.Contains(d.passes, p) }

func (p *printing) text(m *ir.Module) string { return syntax.List(m, p.Options).Text }

func (p *printing) dumpBefore(w io.Writer, next *pass.Pass, m *ir.Module) {
	if p.before.has(next) {
		p.dump(w, "Before", next, m)
	}
}

func (p *printing) dumpAfter(w io.Writer, step pass.Step) {
	if p.after.has(step.Pass) && (!p.onlyChanged || !step.Idle) {
		p.dump(w, "After", step.Pass, step.Module)
	}
}

func (p *printing) dump(w io.Writer, when string, around *pass.Pass, m *ir.Module) {
	fmt.Fprintf(w, "// -----// IR Dump %s %[2]s: %[2]s ('builtin.module' operation) //----- //\n%s\n", when, around.Name, p.text(m))
}
