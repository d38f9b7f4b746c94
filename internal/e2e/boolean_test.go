package e2e

import (
	"flag"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"fhelab/compiler/dialect/fn"
	"fhelab/compiler/eval"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
	"fhelab/internal/golden"
	_ "fhelab/passes"
)

var integerPrograms = flag.Int("integer-programs", 50, "the number of random integer programs to compile to circuits")

// agreeOnEdgyArgs checks a compiled module against its source, and gives the bootstraps of the last run.
func agreeOnEdgyArgs(t *testing.T, source, compiled *ir.Module, runs int) (bootstraps int) {
	t.Helper()
	r, signature := rand.New(rand.NewPCG(1, 1)), fn.Type(fn.All(source)[0])
	for range runs {
		args := edgyArgs(r, signature.Inputs())
		want, _ := golden.Eval(t, source, args)
		got, stats := golden.Eval(t, compiled, args)
		if got, want := eval.Format(got, signature.Results()), eval.Format(want, signature.Results()); got != want {
			t.Fatalf("on %s: got %s, want %s", eval.Format(args, signature.Inputs()), got, want)
		}
		bootstraps = stats.Bootstraps
	}
	return bootstraps
}

func TestRandomIntegerProgramsAsCircuits(t *testing.T) {
	routes := [][]string{
		{"--mlir-to-cggi"},
		{"--mlir-to-cggi=keep-loops=true", "--scheme-to-tfhe-rs"},
		{"--wrap-generic", "--booleanize=clean-results=true"},
	}
	for seed := range uint64(*integerPrograms) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			text := randomIntegerProgram(seed, []int{8, 8, 16, 8, 64}[seed%5])
			t.Log(text)
			source := golden.Parse(t, text)
			for _, flags := range routes {
				t.Log(flags)
				agreeOnEdgyArgs(t, source, golden.Compile(t, source, flags...), 6)
			}
		})
	}
}

func booleanCase(t *testing.T, name string) *ir.Module {
	t.Helper()
	text, err := os.ReadFile("../cases/testdata/boolean/" + name + ".mlir")
	if err != nil {
		t.Fatal(err)
	}
	return golden.Parse(t, string(text))
}

// The counts of HEIR 2026.11.1 are those of its --mlir-to-cggi, with three-input tables.
var bootstrapCounts = []struct {
	name       string
	most, heir int
}{
	{"add8", 4, 15}, {"add32", 16, 112}, {"mul8", 22, 88}, {"mul16", 81, 398},
	{"max16", 22, 56}, {"aes_sbox", 71, 414}, {"auction", 58, 185},
}

func TestBootstrapsAreUnderAThirdOfHEIRs(t *testing.T) {
	logRatio := 0.0
	for _, c := range bootstrapCounts {
		source := booleanCase(t, c.name)
		count := agreeOnEdgyArgs(t, source, golden.RoundTrip(t, golden.Compile(t, source, "--mlir-to-cggi")), 100)
		if t.Logf("%s: %d", c.name, count); count > c.most {
			t.Errorf("%s takes %d bootstraps, more than %d", c.name, count, c.most)
		}
		logRatio += math.Log(float64(count)/float64(c.heir)) / float64(len(bootstrapCounts))
	}
	if t.Logf("geometric mean: %.3f", math.Exp(logRatio)); math.Exp(logRatio) > 1.0/3 {
		t.Error("that is over a third")
	}
}

func TestIdiomsTakeFewBootstraps(t *testing.T) {
	for body, most := range map[string]int{
		"%r = arith.muli %x, %x : i16":                                37,
		"%r = math.absi %x : i16":                                     16,
		"%k = arith.constant 8 : i16\n%r = arith.divsi %x, %k : i16":  8,
		"%k = arith.constant 10 : i16\n%r = arith.divsi %x, %k : i16": 38,
		`%n = arith.subi %zero, %x : i16
%c = arith.cmpi slt, %x, %zero : i16
%r = arith.select %c, %n, %x : i16`: 16,
		`%one = arith.constant 1 : i16
%r = affine.for %i = 0 to 15 iter_args(%count = %zero) -> i16 {
  %by = arith.index_cast %i : index to i16
  %shifted = arith.shrui %x, %by : i16
  %set = arith.trunci %shifted : i16 to i1
  %more = arith.addi %count, %one : i16
  %next = arith.select %set, %more, %count : i16
  affine.yield %next : i16
}`: 4,
	} {
		source := golden.Parse(t, "func.func @f(%x: i16 {secret.secret}) -> i16 {\n%zero = arith.constant 0 : i16\n"+body+"\nreturn %r : i16\n}")
		if count := agreeOnEdgyArgs(t, source, golden.Compile(t, source, "--mlir-to-cggi"), 200); count > most {
			t.Errorf("%d bootstraps, more than %d, for\n%s", count, most, body)
		}
	}
}

func TestWideIntegersAsCircuits(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	bodies := []string{
		"%n = arith.trunci %a : !w to i33\n%r = arith.extsi %n : i33 to !w",
		"%n = arith.trunci %a : !w to i64\n%x = arith.extui %n : i64 to !w\n%r = arith.muli %x, %x : !w",
		"%k = arith.constant 37 : !w\n%r = arith.shrsi %a, %k : !w",
		"%k = arith.constant 1000003 : !w\n%r = arith.remui %a, %k : !w",
		"%k = arith.constant -5 : !w\n%t = tensor.from_elements %a, %b, %k, %a : tensor<4x!w>\n%n = arith.trunci %b : !w to i2\n" +
			"%i = arith.index_castui %n : i2 to index\n%r = tensor.extract %t[%i] : tensor<4x!w>",
	}
	for name := range strings.FieldsSeq("addi subi muli andi ori xori shli shrsi shrui maxsi maxui minsi minui divsi divui remsi remui") {
		bodies = append(bodies, "%r = arith."+name+" %a, %b : !w")
	}
	for predicate := range strings.FieldsSeq("eq ne slt sle sgt sge ult ule ugt uge") {
		bodies = append(bodies, "%c = arith.cmpi "+predicate+", %a, %b : !w\n%k = arith.constant 7 : !w\n"+
			"%r = scf.if %c -> !w {\nscf.yield %a : !w\n} else {\nscf.yield %k : !w\n}")
	}
	for i, body := range bodies {
		width := []int{65, 128, 70}[i%3]
		if strings.Contains(body, "div") || strings.Contains(body, "%r = arith.rem") {
			width = 66
		}
		source := golden.Parse(t, fmt.Sprintf("!w = i%d\nfunc.func @f(%%a: !w {secret.secret}, %%b: !w {secret.secret}) -> !w {\n%s\nreturn %%r : !w\n}", width, body))
		compiled := golden.Compile(t, source, "--mlir-to-cggi")
		draw := func() interp.Value { // not zero, which is no divisor
			v := new(big.Int).Mul(big.NewInt(edgyInteger(r, 64)), big.NewInt(edgyInteger(r, 64)))
			if v = []*big.Int{v, new(big.Int).Lsh(v, 60), big.NewInt(r.Int64N(140))}[r.IntN(3)]; num.BigSigned(num.WrapBig(v, width), width).Sign() == 0 {
				v = big.NewInt(-1)
			}
			return num.WrapBig(v, width)
		}
		for range 8 {
			args := []interp.Value{draw(), draw()}
			if r.IntN(5) == 0 {
				args[1] = args[0]
			}
			want, _ := golden.Eval(t, source, args)
			if got, _ := golden.Eval(t, compiled, args); !num.Same(got[0], want[0]) {
				t.Fatalf("i%d, on %v: got %v, want %v, for\n%s", width, args, got, want, body)
			}
		}
	}
}
