//go:build integration

package all_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"fhelab/compiler/dialect/linalg"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/syntax"
	"fhelab/internal/golden"
)

const partSeparator = "// -----\n"

// upstreamExamples gives the examples of the upstream dialects' ops that heir-opt still has.
func upstreamExamples(t *testing.T) (modules []*ir.Module, examples []interp.Worked) {
	dropped := strings.Fields(`abs add ceil div div_unsigned elemwise_binary elemwise_unary erf exp floor log max min mul negf powf reciprocal round
		rsqrt select sqrt square sub tanh matmul_transpose_a matmul_transpose_b batch_matmul_transpose_a batch_matmul_transpose_b`)
	for _, def := range ir.Defs() {
		if !slices.Contains([]string{"affine", "arith", "cf", "linalg", "math", "math_ext", "memref", "scf", "tensor"}, def.Dialect()) ||
			slices.Contains(dropped, strings.TrimPrefix(def.Name, "linalg.")) {
			continue
		}
		for _, example := range interp.Examples(def) {
			modules, examples = append(modules, golden.CheckExample(t, example)), append(examples, example)
		}
	}
	return modules, examples
}

func throughHEIR(t *testing.T, modules []*ir.Module, options syntax.Options, flags ...string) []string {
	var texts []string
	for _, m := range modules {
		texts = append(texts, syntax.List(m, options).Text)
	}
	command := exec.CommandContext(t.Context(), "heir-opt", append(flags, "--split-input-file")...)
	var complaints strings.Builder
	command.Stdin, command.Stderr = strings.NewReader(strings.Join(texts, partSeparator)), &complaints
	out, err := command.Output()
	if err != nil {
		t.Fatalf("heir-opt %v: %v\n%s", flags, err, &complaints)
	}
	back := strings.Split(string(out), partSeparator)
	if len(back) != len(modules) {
		t.Fatalf("heir-opt gave %d modules for %d", len(back), len(modules))
	}
	return back
}

func TestUpstreamExamplesSurviveHEIR(t *testing.T) {
	modules, examples := upstreamExamples(t)
	for _, generic := range []bool{false, true} {
		for _, flag := range []string{"--verify-each", "--mlir-print-op-generic", "--canonicalize"} {
			for i, text := range throughHEIR(t, modules, syntax.Options{Generic: generic}, flag) {
				golden.Expect(t, golden.Parse(t, text), "[]", "["+examples[i].Want+"]", 1e-5)
			}
		}
	}
}

// Upstream's generic form of a convolution or pooling spells out the maps that it derives.
func TestNamedOpsHaveUpstreamsMaps(t *testing.T) {
	modules, _ := upstreamExamples(t)
	compared := 0
	for i, text := range throughHEIR(t, modules, syntax.Options{}, "--mlir-print-op-generic", "--mlir-print-local-scope") {
		op := modules[i].Body().First().Body().Last().Prev()
		s, ok := linalg.View(op)
		_, list, found := strings.Cut(text, "indexing_maps = ")
		if !ok || !found {
			continue
		}
		compared++
		maps, err := syntax.ParseAttr(list[:strings.Index(list, "]")+1])
		if err != nil {
			t.Fatal(err)
		}
		theirs := maps.(ir.ArrayAttr)
		// The loops may be numbered otherwise, so they are named by where they first appear.
		if got, want := byAppearance(s.Maps), byAppearance(theirs); got != want {
			t.Errorf("%s has the maps %s, and upstream %s", op.Name(), got, want)
		}
	}
	if compared < 50 {
		t.Errorf("only %d ops were compared", compared)
	}
}

func byAppearance[M ir.Attr](maps []M) string {
	var w ir.Writer
	var loops []int64
	for _, m := range maps {
		for _, e := range any(m).(*ir.AffineMap).Results {
			e.Write(&w, func(leaf *ir.AffineExpr) {
				if !slices.Contains(loops, leaf.Value) {
					loops = append(loops, leaf.Value)
				}
				w.Int(int64(slices.Index(loops, leaf.Value)))
			})
			w.Text(" ")
		}
		w.Text("; ")
	}
	return string(w.Bytes)
}
