package session

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"fhelab/kernel/internal/cell"
)

// Each example ends in an expression, with its value in a comment.
func TestTheBuilderPageHolds(t *testing.T) {
	page, err := os.ReadFile("../../../docs/builder.md")
	examples := regexp.MustCompile("(?s)```go\n(.*?) // ([^\n]*)\n```").FindAllStringSubmatch(string(page), -1)
	if err != nil || len(examples) != strings.Count(string(page), "```go") {
		t.Fatalf("found %d examples: %v", len(examples), err)
	}
	n := open(t)
	for _, example := range examples {
		if got := n.do("%%go\n" + example[1]); !strings.HasSuffix(got, example[2]) {
			t.Errorf("%s\ngives %s, not %s", example[1], got, example[2])
		}
	}
}

const squares = `%%go
m := model.New("f")
x := m.Secret(model.I16, 4)
y := x.Mul(x)
lab.Use(m.Return(y.Add(y)))`

func TestOpsAndErrorsPointIntoTheGoCell(t *testing.T) {
	n := open(t, squares)
	n.do("%why %0", "cell[1]:4:1", "y := x.Mul(x)")
	n.fails("%%go\nother := model.New(\"g\")\nother.Secret(model.F32, 3).Add([]float64{1, 2})", "cell[3]:3:", "the shapes [3] and [2] do not broadcast")
	n.fails("%%go\nlab.Opt(\"--wrap-generic\")\nlab.Opt(\"--csee\")", "cell[4]:3:", "unknown pass --csee; did you mean --cse?")
	n.fails("%%go\nlab.Args([]float64{1, 2, 3, 4.5})", "4.5 is no value of type i16")
	n.wantStep(0)
	if got := n.Complete("%%go\nx.Sigm", 11); len(got.Matches) != 1 || got.Matches[0] != "Sigmoid" || got.Start != 7 {
		t.Errorf("got %v", got)
	}
	if got, _ := n.Inspect("%%go\nx.Dense", 10); !strings.Contains(got.Text, "fully connected") {
		t.Errorf("got %q", got.Text)
	}
}

func TestAPassFromGoIsCheckedLikeAnyOther(t *testing.T) {
	n := open(t, squares, `%%go
lab.DefinePass("wrong", "Is wrong.", lab.Pattern{Name: "triple", Op: "arith.addi", Rewrite: func(op *lab.Op) {
	op.Replace(op.New("arith.muli", op.Operand(0), op.Const(op.Result(), 3)))
}})
lab.DefinePass("panics", "", lab.Pattern{Op: "arith.muli", Rewrite: func(op *lab.Op) {
	op.Operand(7)
}})`)
	n.do("--wrong", "step 1 (wrong) changes the answer", "first op that differs: %2 = arith.muli %0, %1")
	n.do("%diff\n%why %2", "2 ops added, 1 removed, 0 changed", "wrong: triple", "cell[1]:5:1")
	n.fails("--panics", "the pass --panics failed", "cell[2]:6:", "arith.muli has no operand 7")
	n.fails("%%go\ngo func() { panic(1) }()\ntime.Sleep(time.Hour)", "gone")
	n.fails("--wrong --cse", "run the cell that defines it again")
	n.do("%history", "1 < wrong")
}

func TestChartsAndTablesHaveBothForms(t *testing.T) {
	n := open(t)
	n.do(`%%go
lab.NewChart("<b>", "x", "y").Line("up", []int{1, 2}, []float64{3, 4}).Bar("b", []string{"p", "q"}, []int{5, 6}).Show()
lab.NewTable("a").Row("<i>").Show()`, "up: (q, 3) (2, 4)", "b: (p, 5) (q, 6)", "<i>")
	if html := n.outputs[0].HTML + n.outputs[1].HTML; !strings.Contains(html, `src="data:image/svg+xml;base64,`) || strings.Contains(html, "<i>") {
		t.Errorf("got %s", html)
	}
}

func BenchmarkDenseLayerFromACell(b *testing.B) {
	s := New(Options{})
	defer s.Close()
	for b.Loop() {
		err := s.Execute(b.Context(), cell.Request{Code: `%%go
m := model.New("layer")
lab.Use(m.Return(m.Secret(model.F32, 1024).Dense(model.Random(1, 1, 1024, 1024), model.Zeros(1024))))`}, &notebook{})
		if err != nil {
			b.Fatal(err)
		}
	}
}
