// Package bootstraps proves that every bootstrap of a CGGI program reads its table in range and at a noise
// level that the library allows. No encrypted test can show that: a violation only makes a rare failure less rare.
package bootstraps

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"fhelab/compiler/boundary"
	"fhelab/compiler/dialect/cggi"
	"fhelab/compiler/dialect/fn"
	"fhelab/compiler/ir"
	"fhelab/internal/circuit"
	"fhelab/internal/gate"
)

// The parameter set of tfhe-rs that the proof is for.
const (
	Parameters = "V1_4_PARAM_MESSAGE_1_CARRY_3_KS_PBS_GAUSSIAN_2M128"
	MaxNoise   = circuit.MaxNoise
)

// A Row bounds the input of one op that bootstraps, over all arguments and all trips of the loops around it.
type Row struct {
	Op *ir.Op
	// Largest is the largest value of the input, and Allowed the largest that the op's tables take.
	Largest, Allowed int
	// Noise is the input's level: 1 for a fresh or bootstrapped ciphertext, and the 1-norm for a sum.
	Noise int
}

// A Report holds what has been proven.
type Report struct {
	Rows []Row
	// ResultNoise is the highest level of any function's result.
	ResultNoise int
}

// Applies reports whether a module computes on CGGI ciphertexts.
func Applies(m *ir.Module) bool {
	for op := range m.Top.Walk() {
		if slices.ContainsFunc(op.Results, encrypted) || op.Def == fn.Func && slices.ContainsFunc(op.Body().Args, encrypted) {
			return true
		}
	}
	return false
}

// Prove bounds every bootstrap and result, taking each encrypted argument as a fresh encryption of a bit.
// Its error names the first op that may go beyond a limit.
func Prove(ctx context.Context, m *ir.Module) (*Report, error) {
	f, err := flatten(ctx, m)
	if err != nil {
		return nil, err
	}
	facts, err := f.solve(ctx)
	if err != nil {
		return nil, err
	}
	report := &Report{}
	for i := range f.Gates {
		g := &f.Gates[i]
		if g.Kind == circuit.Input {
			continue
		}
		op := f.ops[g.Origin]
		if g.Kind == circuit.Bootstrap {
			row := Row{op, facts[g.In].Values.Max(), g.Domain() - 1, facts[g.In].Noise}
			if err := row.check(); err != nil {
				return nil, err
			}
			report.Rows = append(report.Rows, row)
		}
		for _, result := range op.Results {
			// A narrow type wraps in the interpreter where the ciphertext would not.
			if w, ok := f.wires[result]; ok && w >= g.Out && w < g.Out+circuit.Wire(g.Width()) && facts[w].Values.Max()>>gate.Width(result.Type) > 0 {
				return nil, op.Errorf("may give %d, which its type cannot hold", facts[w].Values.Max()).WithHint("use a wider type, or smaller weights")
			}
		}
	}
	for _, function := range fn.All(m) {
		if err := report.checkResults(function, func(v *ir.Value) circuit.Fact { return f.factOf(v, facts) }); err != nil {
			return nil, err
		}
	}
	return report, nil
}

func (r Row) check() error {
	switch {
	case r.Largest > r.Allowed:
		return r.Op.Errorf("may read its table at position %d, beyond the last, %d", r.Largest, r.Allowed).
			WithHint("that gives a wrong value silently; sum fewer terms, or use smaller weights")
	case r.Noise > MaxNoise:
		return r.Op.Errorf("may bootstrap at noise level %s, and the parameters allow %d", level(r.Noise), MaxNoise).
			WithHint("bootstrap a part of the sum first, or use smaller weights")
	}
	return nil
}

func level(noise int) string {
	if noise > MaxNoise+1 {
		return fmt.Sprint(noise)
	}
	return fmt.Sprint(noise, " or more")
}

func (r *Report) checkResults(function *ir.Op, factOf func(*ir.Value) circuit.Fact) error {
	stages, err := boundary.Stages(function)
	if err != nil {
		return err
	}
	bits := slices.ContainsFunc(stages, func(s boundary.Stage) bool { return s.Codec == cggi.BitsCodec })
	last := function.Body().Last()
	for i, v := range last.Operands() {
		if !gate.Encrypted(v.Type) {
			continue
		}
		fact := factOf(v)
		if r.ResultNoise = max(r.ResultNoise, fact.Noise); fact.Noise > MaxNoise {
			return last.Errorf("may give result %d at noise level %s, and the parameters allow %d", i, level(fact.Noise), MaxNoise).
				WithHint("bootstrap it first")
		}
		if bits && fact.Values.Max() > 1 {
			return last.Errorf("may give %d in result %d, where a bit belongs", fact.Values.Max(), i).WithHint("split it into bits with a lookup")
		}
	}
	return nil
}

// Summary says in a few lines what has been proven.
func (r *Report) Summary() string {
	worst := 0
	for _, row := range r.Rows {
		worst = max(worst, row.Noise)
	}
	return strings.Join([]string{
		fmt.Sprintf("Proven for all arguments: each of the %d bootstraps in the text reads its table in range.", len(r.Rows)),
		fmt.Sprintf("The highest noise level is %d at a bootstrap and %d at a result; %d is allowed.", worst, r.ResultNoise, MaxNoise),
		"So each fails with probability at most 2^-128 under " + Parameters + ".",
	}, "\n")
}

// Table groups the bootstraps by their noise level; the first row is the heading.
func (r *Report) Table() [][]string {
	var groups [MaxNoise + 1][]Row
	for _, row := range r.Rows {
		groups[row.Noise] = append(groups[row.Noise], row)
	}
	table := [][]string{{"noise level", "bootstraps", "tightest input", "at line"}}
	for noise, rows := range groups {
		if len(rows) > 0 {
			tightest := slices.MinFunc(rows, func(a, b Row) int { return a.Allowed - a.Largest - b.Allowed + b.Largest })
			table = append(table, []string{
				fmt.Sprint(noise, " of ", MaxNoise), fmt.Sprint(len(rows)),
				fmt.Sprint(tightest.Largest, " of ", tightest.Allowed), fmt.Sprint(tightest.Op.Pos.Line()),
			})
		}
	}
	return table
}
