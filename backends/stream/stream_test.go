package stream_test

import (
	"flag"
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"
	"unsafe"

	"github.com/tuneinsight/lattigo/v6/core/rlwe"
	"github.com/tuneinsight/lattigo/v6/ring"
	"github.com/tuneinsight/lattigo/v6/schemes/bgv"
	"pgregory.net/rapid"

	"fhelab/compiler/dialect/lwe"
	"fhelab/compiler/eval"
	"fhelab/compiler/syntax"
	"fhelab/internal/golden"
)

// Lattigo takes tens of milliseconds to set up each program's primes; -rapid.checks asks for more.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.checks", "30"); err != nil {
		panic(err)
	}
	m.Run()
}

// randomStep applies a random op to a settled value: one of two polynomials, at the default scale.
func randomStep(t *rapid.T, w *writer, a, b ciphertext) ciphertext {
	vector := rapid.SampledFrom([]string{"%w", "%listed", "%same"}).Draw(t, "vector")
	lower := func(c ciphertext, level int) ciphertext {
		for c.Level > level && w.Scheme == lwe.BFV {
			c = w.rescale(c)
		}
		return w.op("bgv.level_reduce", "", lwe.State{Level: level, Size: 2, LogScale: c.LogScale}, c)
	}
	if a.Level != b.Level {
		a, b = lower(a, min(a.Level, b.Level)), lower(b, min(a.Level, b.Level))
	}
	choices := 8
	if a.Level == 0 {
		choices = 5
	}
	switch choice := rapid.IntRange(0, choices).Draw(t, "op"); choice {
	case 0, 1:
		return w.op([]string{"bgv.add", "bgv.sub"}[choice], "", a.State, a, b)
	case 2:
		return w.op("bgv.negate", "", a.State, a)
	case 3:
		return w.rotate(a, rapid.IntRange(-5, 5).Draw(t, "shift"))
	case 4:
		return w.op("bgv.add_plain", "", a.State, a, w.encode(vector, w.LogScale))
	case 5:
		return w.op("bgv.sub_plain", "", a.State, w.encode(vector, w.LogScale), a)
	case 6:
		return w.rescale(w.op("bgv.mul_plain", "", lwe.State{Level: a.Level, Size: 2, LogScale: 2 * w.LogScale}, a, w.encode(vector, max(w.LogScale, 1))))
	case 7:
		return w.rescale(w.relinearize(w.mul(a, b)))
	}
	// Two polynomials less three, and the rescale before the relinearization.
	product := w.mul(a, b)
	return w.relinearize(w.rescale(w.op("bgv.sub", "", product.State, w.relinearize(w.mul(a, a)), product)))
}

func TestRandomProgramsAgreeAtEveryStepAndEncrypted(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		scheme := rapid.SampledFrom([]lwe.Scheme{lwe.BGV, lwe.BFV, lwe.CKKS}).Draw(t, "scheme")
		w := &writer{Params: toyParams(scheme, 2, rapid.IntRange(1, 3).Draw(t, "special primes"))}
		listed, same, args, tolerance := "[1, -2, 0, 2]", "-2", "[[1, -1, 0, 2], [2, 0, -1, 1], [0, 1, 2, -1]]", 0.0
		if scheme == lwe.CKKS {
			listed, same, tolerance = "[0.5, -1.25, 0.0, 1.0]", "-0.75", 1e-5
		}
		fmt.Fprintf(&w.body, "%%listed = arith.constant dense<%s> : %s\n%%same = arith.constant dense<%s> : %[2]s\n", listed, w.vectorType(), same)
		values := []ciphertext{w.argument("%a"), w.argument("%b")}
		for range rapid.IntRange(1, 4).Draw(t, "steps") {
			values = append(values, randomStep(t, w, values[len(values)-1], rapid.SampledFrom(values).Draw(t, "other")))
		}
		m := w.module(t, values[1:]...)
		inputs := golden.Args(t, m, args)
		want, err := evaluate(t, "plain", m, inputs)
		if err != nil {
			t.Skip("the values leave the plaintext modulus")
		}
		check := func(engine, after string) {
			got, err := evaluate(t, engine, m, inputs)
			if err != nil {
				t.Fatalf("on %s after %s: %v", engine, after, err)
			}
			if gap := eval.Compare(got.Results, want.Results); gap.Size > tolerance || got.Stats != want.Stats {
				t.Fatalf("on %s after %s: %+v, with %+v for %+v", engine, after, gap, got.Stats, want.Stats)
			}
		}
		for _, flag := range sixPasses {
			m = golden.Compile(t, m, flag)
			check("plain", flag)
		}
		m = golden.Parse(t, syntax.Print(m))
		check("stream", "printing")
	})
}

// counter counts the transforms that Lattigo makes modulo one prime.
type counter struct {
	ring.NumberTheoreticTransformer
	count *int
}

func (c counter) Forward(a, b []uint64) { *c.count++; c.NumberTheoreticTransformer.Forward(a, b) }
func (c counter) ForwardLazy(a, b []uint64) {
	*c.count++
	c.NumberTheoreticTransformer.ForwardLazy(a, b)
}
func (c counter) Backward(a, b []uint64) { *c.count++; c.NumberTheoreticTransformer.Backward(a, b) }
func (c counter) BackwardLazy(a, b []uint64) {
	*c.count++
	c.NumberTheoreticTransformer.BackwardLazy(a, b)
}

// lattigoTransforms counts those of MulRelin. Lattigo has no hook for it, so this reaches into its tables.
func lattigoTransforms(t *testing.T, p *lwe.Params) (count int) {
	params, err := bgv.NewParametersFromLiteral(bgv.ParametersLiteral{LogN: p.LogN, Q: p.Q, P: p.P, PlaintextModulus: p.T})
	if err != nil {
		t.Fatal(err)
	}
	generator := rlwe.NewKeyGenerator(params)
	secret := generator.GenSecretKeyNew()
	evaluator := bgv.NewEvaluator(params, rlwe.NewMemEvaluationKeySet(generator.GenRelinearizationKeyNew(secret)))
	a, b := bgv.NewCiphertext(params, 1, params.MaxLevel()), bgv.NewCiphertext(params, 1, params.MaxLevel())
	for _, r := range []*ring.Ring{params.RingQ(), params.RingP()} {
		for _, table := range r.SubRings {
			transformer := (*ring.NumberTheoreticTransformer)(unsafe.Pointer(reflect.ValueOf(table).Elem().FieldByName("ntt").UnsafeAddr()))
			*transformer = counter{*transformer, &count}
		}
	}
	if _, err := evaluator.MulRelinNew(a, b); err != nil {
		t.Fatal(err)
	}
	return count
}

func TestAProductTakesNoMoreTransformsThanLattigosAndTheDocsSayHowMany(t *testing.T) {
	docs, err := os.ReadFile("../../docs/stream.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, primes := range [][2]int{{1, 1}, {2, 1}, {4, 1}, {8, 1}, {4, 2}, {8, 3}} {
		w := &writer{Params: toyParams(lwe.BGV, primes[0]-1, primes[1])}
		text, err := emit(t, golden.Compile(t, w.module(t, w.relinearize(w.mul(w.argument("%a"), w.argument("%b")))), sixPasses...))
		if err != nil {
			t.Fatal(err)
		}
		var ours int
		if _, err := fmt.Sscanf(text[strings.Index(text, "each prime:"):], "each prime: %d", &ours); err != nil {
			t.Fatal(err)
		}
		theirs := lattigoTransforms(t, w.Params)
		if ours > theirs {
			t.Errorf("with %v primes the stream has %d transforms, and Lattigo %d", primes, ours, theirs)
		}
		if row := fmt.Sprintf("| %d | %d | %d | %d |", primes[0], primes[1], ours, theirs); !strings.Contains(string(docs), row) {
			t.Errorf("docs/stream.md lacks the row %s", row)
		}
	}
}

func TestWhatIsLeftIsNamedWithItsPass(t *testing.T) {
	w := &writer{Params: toyParams(lwe.BGV, 1, 1)}
	m := w.module(t, w.rotate(w.argument("%a"), 1))
	for want, flags := range map[string][]string{
		"--bgv-to-polynomial":             nil,
		"--full-loop-unroll":              sixPasses[:4],
		"--convert-tensor-to-scalars":     sixPasses[:5],
		"--convert-polynomial-mul-to-ntt": {sixPasses[0], sixPasses[5]},
	} {
		if _, err := emit(t, golden.Compile(t, m, flags...)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("after %v the error is %v, and should name %s", flags, err, want)
		}
	}
}

func TestTooMuchNoiseIsAnErrorAndNoAnswer(t *testing.T) {
	w := &writer{Params: toyParams(lwe.BGV, 0, 1)}
	power := w.argument("%a")
	for range 3 {
		power = w.relinearize(w.mul(power, power))
	}
	m := golden.Compile(t, w.module(t, power), sixPasses...)
	if _, err := evaluate(t, "stream", m, golden.Args(t, m, "[[1, 2, 0, -1], [0, 0, 0, 0], [0, 0, 0, 0]]")); err == nil || !strings.Contains(err.Error(), "noise") {
		t.Errorf("the error is %v", err)
	}
}

func TestACKKSResultLostInItsNoiseIsAnError(t *testing.T) {
	w := &writer{Params: toyParams(lwe.CKKS, 0, 0)}
	sum := w.argument("%a")
	for range 52 { // the values stay zero, and the noise outgrows the scale
		sum = w.op("bgv.add", "", sum.State, sum, sum)
	}
	m := golden.Compile(t, w.module(t, sum), sixPasses...)
	if _, err := evaluate(t, "stream", m, golden.Args(t, m, "[[0, 0, 0, 0], [0, 0, 0, 0], [0, 0, 0, 0]]")); err == nil || !strings.Contains(err.Error(), "its error is") {
		t.Errorf("the error is %v", err)
	}
}

func TestAValueThatLeavesThePlaintextModulusIsReportedAtItsOp(t *testing.T) {
	w := &writer{Params: toyParams(lwe.BGV, 1, 1)}
	m := golden.Compile(t, w.module(t, w.mul(w.argument("%a"), w.argument("%b"))), sixPasses...)
	_, err := evaluate(t, "stream", m, golden.Args(t, m, "[[300, 0, 0, 0], [0, 0, 0, 0], [300, 0, 0, 0]]"))
	if err == nil || !strings.Contains(err.Error(), "in.mlir:2:") || !strings.Contains(err.Error(), "'bgv.mul' gives 90000") {
		t.Errorf("the error is %v", err)
	}
}
