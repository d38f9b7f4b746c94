package session

import (
	"context"
	"errors"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"fhelab/compiler/ir"
	"fhelab/compiler/pass"
	"fhelab/compiler/syntax"
	"fhelab/kernel/internal/cell"
)

func TestMain(m *testing.M) {
	ServeIfWorker()
	briefCheck, trialTime = time.Hour, time.Hour // so that no outcome depends on the machine's speed
	os.Exit(m.Run())
}

// notebook runs cells, and is their sink.
type notebook struct {
	*testing.T
	*Session
	count   int
	mutex   sync.Mutex
	outputs []cell.Output
}

func open(t *testing.T, cells ...string) *notebook {
	n := &notebook{T: t, Session: New(Options{})}
	t.Cleanup(func() { n.Close() })
	for _, code := range cells {
		n.do(code)
	}
	return n
}

func (n *notebook) Stream(_, text string) { n.Show(cell.Output{Text: text}) }
func (n *notebook) Progress(string)       {}
func (n *notebook) Show(o cell.Output) {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	n.outputs = append(n.outputs, o)
}

// try gives a cell's text with runs of spaces made one, and without what varies.
func (n *notebook) try(ctx context.Context, id, code string) (string, error) {
	n.count++
	n.outputs = nil
	err := n.Execute(ctx, cell.Request{Code: code, ID: id, Count: n.count}, n)
	var text []string
	for _, o := range n.outputs {
		plain, _ := cell.Unmark(o.Text)
		text = append(text, strings.Fields(plain)...)
	}
	return strings.Join(text, " "), err
}

func (n *notebook) doAs(id, code string, wants ...string) string {
	n.Helper()
	text, err := n.try(n.Context(), id, code)
	if err != nil {
		n.Fatalf("%s\nfails: %v", code, err)
	}
	n.contains(text, wants)
	return text
}

func (n *notebook) do(code string, wants ...string) string {
	n.Helper()
	return n.doAs("", code, wants...)
}

func (n *notebook) fails(code string, wants ...string) {
	n.Helper()
	before := n.state.clone()
	_, err := n.try(n.Context(), "", code)
	if err == nil {
		n.Fatalf("%s\ndoes not fail", code)
	}
	n.contains(err.Error(), wants)
	if n.state.current != before.current || n.state.histories[before.current] != before.histories[before.current] {
		n.Fatalf("%s\nfails, and changes the state", code)
	}
}

// contains takes a want that starts with "!" as one that must be absent.
func (n *notebook) contains(text string, wants []string) {
	n.Helper()
	for _, want := range wants {
		if absent, ok := strings.CutPrefix(want, "!"); strings.Contains(text, absent) == ok {
			n.Fatalf("want %q in:\n%s", want, text)
		}
	}
}

func (n *notebook) at() int { return n.state.histories[n.state.current].at.number }

func (n *notebook) wantStep(want int) {
	n.Helper()
	if n.at() != want {
		n.Fatalf("the current step is %d, not %d", n.at(), want)
	}
}

const untidy = `func.func @f(%x: tensor<4xi16> {secret.secret}, %y: tensor<4xi16> {secret.secret}) -> tensor<4xi16> {
  %two = arith.constant dense<2> : tensor<4xi16>
  %z = arith.subi %two, %two : tensor<4xi16>
  %0 = arith.muli %x, %y : tensor<4xi16>
  %1 = arith.muli %y, %x : tensor<4xi16>
  %2 = arith.addi %0, %z : tensor<4xi16>
  %3 = arith.addi %2, %1 : tensor<4xi16>
  %4 = arith.subi %3, %x : tensor<4xi16>
  return %4 : tensor<4xi16>
}`

const someArgs = "%args [[1, 2, 3, 4],\n  [5, 6, 7, 8]]"

func TestBadInputIsPlacedAndLosesNothing(t *testing.T) {
	n := open(t)
	n.fails("%show", "there is no module yet")
	n.do(untidy)
	n.fails("func.func @g(%x: i8) -> i16 {\n  return %x : i16\n}", ":2:15: error: %x has type i8", "  return %x : i16\n              ^")
	n.fails("%histroy", "did you mean %history?")
	n.fails("--cse --canonicalise", ":1:7:", "did you mean --canonicalize?")
	n.fails(`%opt --secret-distribute-generic="distribute-thru=affine.for"`, "did you mean distribute-through?")
	n.fails("--canonicalize\n%goto 9", "there is no step 9")
	n.fails("%args [[1, 2, 3], [1]]", ":1:8: error: this array has 3 entries", "%args [[1")
	n.fails("%args [[1, 2, 3, 99999], [1, 2, 3, 4]]", "99999 does not fit in i16")
	n.fails("%eval --on plane", "did you mean plain?")
	n.fails("%load nowhere.mlir", "nowhere.mlir")
	n.fails("!ls", "no shell escape")
	n.fails("%opt --cse\nfunc.func @g()", ":2:1: error: this line is no command")
	n.fails("%opt ${flags}", "${flags} has no value")
	n.fails("%undo", "nothing to undo")
	n.wantStep(0)
}

func TestHabitsFromElsewhereGetAHint(t *testing.T) {
	t.Chdir(t.TempDir())
	n := open(t, untidy, "%save model.mlir\n%save args.json")
	for code, hint := range map[string]string{
		"x := 1": "first line %%go", "import numpy": "first line %%go", "%go\nx := 1": "did you mean %%go?", "%eval?": "%help eval",
		"—cse": "--cse, with two hyphens", "%cse": "written --cse", "history": "written %history", "fhelab opt --cse": "no shell",
		"--mlir-to-bgv plaintext-modulus=17": `--mlir-to-bgv="plaintext-modulus=17"`, "--cse model.mlir": "%load model.mlir",
		"%load modle.mlir": "did you mean model.mlir?", "%load args.json": "%args sets", "--cse\n%goto 7": "is undone", "%goto 7": "!is undone",
	} {
		n.fails(code, hint)
	}
}

func TestAPanicInAPassNamesThePass(t *testing.T) {
	n := open(t, untidy)
	n.golang.passes = append(n.golang.passes, pass.New(pass.Info{Name: "clumsy"}, pass.NoOptions{},
		func(_ *pass.Context, m *ir.Module, _ pass.NoOptions) error {
			m.Body().First().Erase()
			m.Body().First().Erase()
			return nil
		}))
	n.fails("--cse --clumsy", "internal error in the pass --clumsy")
	n.do("%show", "%z = arith.subi")
}

func TestAnInterruptLeavesTheState(t *testing.T) {
	n := open(t, untidy)
	ctx, cancel := context.WithCancel(t.Context())
	n.golang.passes = append(n.golang.passes, pass.New(pass.Info{Name: "endless"}, pass.NoOptions{},
		func(c *pass.Context, _ *ir.Module, _ pass.NoOptions) error {
			for cancel(); ; c.Poll() {
			}
		}))
	if _, err := n.try(ctx, "", "--cse\n--endless"); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	n.wantStep(0)
}

func TestACellRunAgainStartsWhereItDid(t *testing.T) {
	n := open(t)
	n.doAs("ir", untidy)
	n.doAs("first", "--canonicalize")
	looked := n.doAs("look", "%show")
	n.doAs("second", "--cse")
	n.doAs("second", "--cse")
	n.wantStep(2)
	if again := n.doAs("look", "%show"); again != looked {
		t.Fatalf("a view shows\n%s\nand showed\n%s", again, looked)
	}
	n.wantStep(2)
	n.doAs("undo", "%undo")
	n.doAs("undo", "%undo")
	n.wantStep(1)

	// After a change further up, the cells below follow it.
	n.doAs("ir", strings.Replace(untidy, "arith.subi %3", "arith.addi %3", 1))
	n.doAs("first", "--canonicalize", "!arith.subi")
	n.doAs("inserted", "--secretize")
	n.doAs("second", "--cse")
	n.wantStep(3)
	n.doAs("first", "--cse --cse")
	n.wantStep(2)
}

func TestNewArgumentsReachAnOldEvalCell(t *testing.T) {
	n := open(t, untidy)
	n.doAs("args", someArgs)
	n.doAs("opt", "--canonicalize")
	n.doAs("eval", "%eval", "[9, 22, 39, 60]")
	n.doAs("args", "%args [[1, 1, 1, 1], [2, 2, 2, 2]]")
	n.wantStep(1)
	n.doAs("eval", "%eval", "step 1", "[3, 3, 3, 3]")
}

func TestWithoutCellIDsOnlyARepeatedPassCellIsRewound(t *testing.T) {
	n := open(t, untidy, "--canonicalize", "--canonicalize")
	n.wantStep(1)
	n.do("--cse")
	n.do("--canonicalize")
	n.wantStep(3)
	n.do("%undo")
	n.do("%undo")
	n.wantStep(0)
}

func TestHistoryDiffAndWhy(t *testing.T) {
	n := open(t, untidy, someArgs, "--canonicalize --cse --cse --cse")
	n.do("%history", "1 canonicalize", "6 (-3)", "1 (-1)", "3 cse changed nothing", "4 <", "$ fhelab opt --canonicalize --cse --mlir-print-ir-after-all")
	if steps := n.outputs[0].Steps(); len(steps) != 3 || steps[2].Title != "cse" || steps[2].Number != 2 {
		t.Fatalf("the explorer gets %v", steps)
	}
	n.do("%diff", "- %1 = arith.muli %y, %x", "0 ops added, 1 removed, 1 changed", "!+ %2 = arith.subi")
	n.do("%diff 0 canonicalize", "3 removed")
	n.do("%why %z", "%z at step 0", "cell[1]:3:8", "1 canonicalize nothing: it is removed")
	n.do("%goto 1\n%show", "arith.muli %y, %x")
	n.do("%goto 4\n%edit arith.subi arith.addi\n%why %2", "0 source %4 = arith.subi", "5 edit %2 = arith.addi")
}

func TestPlanAndStep(t *testing.T) {
	n := open(t, untidy)
	n.fails("%step", "no pass is planned")
	n.do("%plan --canonicalize --cse --wrap-generic", "3 --wrap-generic")
	n.wantStep(0)
	n.do("%step", "- %two", "next: --cse (2 of 3)")
	n.do("%step\n%undo\n%plan", "done --canonicalize", "2 --cse")
	n.do("%step 5", "secret.generic")
	n.wantStep(3)
	n.do("%goto 0\n%passes", "--canonicalize would change it", "!--inline would change it")
}

func TestForkUseCompareAndAssert(t *testing.T) {
	n := open(t, "%%ir slow\n"+untidy, someArgs, "%fork fast\n--cse\n%eval")
	n.do("%compare slow fast", "multiplications 2 1", "last %eval - plain")
	n.do("%assert multiplications<=1\n%assert results == [[9, 22, 39, 60]]\n%assert error == 0\n%assert faults == 0")
	n.fails("%assert results == [[9, 22, 39, 61]]", "assertion failed")
	n.do("%use slow", "slow, step 0")
	n.fails("%assert multiplications <= 1", "assertion failed: multiplications is 2, not <= 1")
	n.fails("%assert rotatoins < 1", "did you mean rotations?")
	n.fails("%use fsat", "did you mean fast?")
	n.do("%reset")
	n.fails("%show", "no module")
}

func TestFilesAndSettings(t *testing.T) {
	t.Chdir(t.TempDir())
	n := open(t, "%set width 4\n%set name my file.mlir", "%%opt --cse\n"+strings.ReplaceAll(untidy, "<4x", "<${width}x"))
	n.do(`%save "${name}"`+"\n"+`%load "my file.mlir" as back`, "back, step 0", "tensor<4xi16>")
	n.do("%show", "!arith.muli %y, %x", "$ fhelab opt 'my file.mlir'")
	if len(n.Record().Files["my file.mlir"]) != 64 {
		t.Fatalf("the record is %v", n.Record())
	}
	n.options.Settings = map[string]string{"width": "8"}
	n.do(strings.ReplaceAll(untidy, "<4x", "<${width}x"), "tensor<8xi16>")
}

func TestAnEvictedStepIsMadeAgain(t *testing.T) {
	defer func(steps int) { residentSteps = steps }(residentSteps)
	n := open(t, untidy, "--canonicalize --cse\n%edit arith.subi arith.addi\n--wrap-generic")
	want := n.do("%diff 1 3\n%why %0")
	residentSteps = 1
	n.do("%%ir other\n" + untidy)
	if first := n.state.histories["main"].tip; first.module != nil {
		t.Fatal("nothing was evicted")
	}
	n.do("%use main")
	if got := n.do("%diff 1 3\n%why %0"); got != want {
		t.Fatalf("got\n%s\nwant\n%s", got, want)
	}
}

func TestTextFromIRStaysTextInHTML(t *testing.T) {
	n := open(t, "%%ir <script>\nfunc.func @\"<script>$a$\"(%x: i8) -> i8 attributes {a = \"<script>\"} {\n return %x : i8\n}")
	shown := n.outputs
	n.do("%show\n%history\n%eval\n%compare <script> <script>\n%why %x")
	for _, o := range append(shown, n.outputs...) {
		if strings.Contains(o.HTML, "<script") || o.Text == "" {
			t.Fatalf("got %q with text %q", o.HTML, o.Text)
		}
	}
}

func TestCompletionAndInspection(t *testing.T) {
	n := open(t, untidy)
	for code, want := range map[string]string{
		"%hist": "%history", "%opt --cse --canon": "--canonicalize", "--wrap": "--wrap-generic", "%eval --on pla": "plain",
		`%opt --secret-distribute-generic="distr`: "distribute-through=", "%why %tw": "%two", "%use m": "main",
		"func.func @f(%first: i8) {\n  %y = arith.addi %fi": "%first", "func.func @f() {\n  %y = arith.mulsi": "arith.mulsi_extended",
	} {
		if got := n.Complete(code, len(code)); len(got.Matches) != 1 || got.Matches[0] != want || got.End != len(code) {
			t.Errorf("%q completes to %v, not %s", code, got, want)
		}
	}
	for code, want := range map[string]string{"%undo": "Goes back", "--cse": "becomes", "arith.addi %x": "gives -56"} {
		if got, _ := n.Inspect(code, 3); !strings.Contains(got.Text, want) {
			t.Errorf("%q is explained as %q", code, got.Text)
		}
	}
	for code, want := range map[string]bool{"%show": true, "func.func @f() {": false, untidy: true, "%%opt --cse": false} {
		if n.IsComplete(code) != want {
			t.Errorf("IsComplete(%q) is not %v", code, want)
		}
	}
}

// FuzzCells holds that no text makes the session panic, or leaves a module that cannot be printed.
func FuzzCells(f *testing.F) {
	for _, seed := range []string{untidy, someArgs, "--cse \\\n --canonicalize # why", `%edit "a" 'b'`, "%assert ops < 3\n%diff 0 -1", "%set a [1,\n2]\n%args ${a}",
		"%args random 3\n--mlir-to-bgv\n%levels\n%noise --all\n%ranges\n%params\n%graph\n%layout %x\n%why %two\n%stats", "%plan --mlir-to-bfv\n%step 2\n%undo\n%goto -1\n%show 1 --generic",
		"%fork b\n--cse\n%eval --repeat 2\n%compare main b\n%use main\n%check\n%history\n%help cse", "%%edit\n" + untidy, "%%opt --wrap-generic\n" + untidy, "%emit verilog\n%reset\n%version"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, code string) {
		for _, outside := range []string{"save", "load", "crate", "%go", "heir", "--on", "yosys", "$"} {
			if strings.Contains(strings.NewReplacer(`"`, "", "'", "", "“", "", "”", "").Replace(code), outside) && code != "%set a [1,\n2]\n%args ${a}" {
				return // these would write files or start programs
			}
		}
		n := open(t, untidy)
		n.Complete(code, len(code))
		n.Inspect(code, len(code)/2)
		if _, err := n.try(t.Context(), "", code); err != nil && strings.Contains(err.Error(), "internal error") {
			t.Fatal(err)
		}
		if h, ok := n.state.histories[n.state.current]; ok && h.at.module != nil {
			syntax.Print(h.at.module)
		}
	})
}
