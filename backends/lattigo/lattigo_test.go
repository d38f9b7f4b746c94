package lattigo

import (
	"context"
	"errors"
	"fmt"
	"math"
	"regexp"
	"runtime/debug"
	"strconv"
	"strings"
	"testing"

	"fhelab/backends"
	"fhelab/compiler/diag"
	_ "fhelab/compiler/dialect/all"
	"fhelab/compiler/dialect/lwe"
	"fhelab/compiler/eval"
	"fhelab/compiler/ir"
	"fhelab/compiler/syntax"
	"fhelab/internal/rlweparams"
)

func parameters(scheme lwe.Scheme, logN int, special int, widths ...int) lwe.Params {
	p, primes := lwe.Params{Scheme: scheme, LogN: logN, Slots: 4, T: 65537}, rlweparams.NewPrimes(logN)
	if scheme == lwe.CKKS {
		p.T, p.LogScale = 0, widths[len(widths)-1]
	}
	for _, width := range append(widths, special) {
		q, _ := primes.Below(width)
		p.Q = append(p.Q, q)
	}
	p.Q, p.P = p.Q[:len(widths)], p.Q[len(widths):]
	return p
}

// request wraps a function in a module. In its text, !ctL is a ciphertext at level L,
// !mulL a product, !relL a relinearized one, and #ringL the ring at level L.
func request(t *testing.T, p lwe.Params, function, args string) backends.Request {
	t.Helper()
	text := regexp.MustCompile(`(!ct|!mul|!rel|#ring)(\d)`).ReplaceAllStringFunc(function, func(name string) string {
		level, _ := strconv.Atoi(name[len(name)-1:])
		return fmt.Sprint(map[string]any{
			"!ct":   p.Ciphertext(lwe.State{Level: level, Size: 2, LogScale: p.LogScale}),
			"!mul":  p.Ciphertext(lwe.State{Level: level, Size: 3, LogScale: 2 * p.LogScale}),
			"!rel":  p.Ciphertext(lwe.State{Level: level, Size: 2, LogScale: 2 * p.LogScale}),
			"#ring": ir.Text(p.Ring(level)),
		}[name[:len(name)-1]])
	})
	m, err := syntax.Parse(t.Context(), diag.NewSource("f.mlir", text))
	if err != nil {
		t.Fatal(err)
	}
	p.Write(m.Top)
	r := backends.Request{Module: m, Cache: &backends.Cache{}}
	if r.Entry, err = eval.FindEntry(m, ""); err != nil {
		t.Fatal(err)
	}
	if r.Args, err = eval.ParseArgs(diag.NewSource("args", args), r.Entry.Source.Inputs()); err != nil {
		t.Fatal(err)
	}
	return r
}

func evaluate(t *testing.T, r backends.Request) *eval.Report {
	t.Helper()
	report, err := Engine.Evaluate(t.Context(), r)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func refusal(t *testing.T, r backends.Request, want string) {
	t.Helper()
	if _, err := Engine.Evaluate(t.Context(), r); err == nil || !regexp.MustCompile(want).MatchString(err.Error()) {
		t.Errorf("got the error %v, want %q", err, want)
	}
}

const powers = `func.func @f(%x: !ct1) -> !ct1 {
  %y = affine.for %i = 0 to TRIPS iter_args(%g = %x) -> (!ct1) {
    %m = bgv.mul %g, %x : (!ct1, !ct1) -> !mul1
    %r = bgv.relinearize %m <from_basis = [0, 1, 2], to_basis = [0, 1]> : !mul1 -> !ct1
    %t = bgv.rotate_cols %r <static_shift = 1 : index> : !ct1
    affine.yield %t : !ct1
  }
  return %y : !ct1
}`

func powersOf(t *testing.T, scheme lwe.Scheme, trips int) backends.Request {
	return request(t, parameters(scheme, 12, 35, 35, 35), strings.Replace(powers, "TRIPS", strconv.Itoa(trips), 1), "[[1, 2, -3, 2]]")
}

func TestARolledLoopRunsEncryptedAndASecondRunMakesNoKey(t *testing.T) {
	for _, scheme := range []lwe.Scheme{lwe.BGV, lwe.BFV} {
		r := powersOf(t, scheme, 1)
		r.Repeat, r.Profile = 3, true
		for _, fresh := range []bool{true, false} {
			report := evaluate(t, r)
			if got := eval.Format(report.Results, report.Types); got != "[[4, 9, 4, 1]]" {
				t.Errorf("%v gives %s", scheme, got)
			}
			if (report.Seconds.Keygen > 0) != fresh || *report.Params != (eval.Params{LogN: 12, LogQP: 105}) || report.Stats.Rotations != 1 {
				t.Errorf("fresh %v: %+v %+v %+v", fresh, report.Seconds, report.Params, report.Stats)
			}
			if len(report.Profile) != 3 {
				t.Errorf("%d ops have a time, want 3", len(report.Profile))
			}
		}
	}
}

func TestNoiseOverflowIsAnErrorAtItsOp(t *testing.T) {
	refusal(t, powersOf(t, lwe.BGV, 3), `^f.mlir:3:\d+: .*'bgv.mul' no longer decrypts.* 69 bits of level 1`)
}

func TestNoiseRowsHoldTheWorstTrip(t *testing.T) {
	for trips, want := range map[int]struct {
		low, high float64
		differs   bool
	}{1: {45, 53, false}, 3: {68, 69, true}} {
		r := powersOf(t, lwe.BGV, trips)
		r.Noise = true
		rows := evaluate(t, r).Noise
		if len(rows) != 4 || rows[0].Value != "%x" || rows[0].Differs || math.Abs(rows[0].MeasuredBits-22) > 2 {
			t.Fatalf("%d trips: %+v", trips, rows)
		}
		if m := rows[1]; m.Value != "%m" || m.PredictedBits < m.MeasuredBits || m.Level != 1 || m.Differs != want.differs || m.MeasuredBits < want.low || m.MeasuredBits > want.high {
			t.Errorf("%d trips: %+v", trips, m)
		}
	}
}

const refresh = `func.func @f(%x: !ct1) -> !ct1 {
  %m = ckks.mul %x, %x : (!ct1, !ct1) -> !mul1
  %r = ckks.relinearize %m <from_basis = [0, 1, 2], to_basis = [0, 1]> : (!mul1) -> !rel1
  %s = ckks.rescale %r <to_ring = #ring0> : !rel1 -> !ct0
  %b = ckks.bootstrap %s : !ct0 -> !ct1
  return %b : !ct1
}`

func TestBootstrappingAnnouncesItsKeysAndItsWholeModulus(t *testing.T) {
	p := parameters(lwe.CKKS, 10, 50, 45, 35)
	p.Insecure = true
	var notices []string
	ctx := diag.Listen(t.Context(), diag.Listener{Notice: func(text string) { notices = append(notices, text) }})
	r := request(t, p, refresh, "[[0.5, -0.9, 0.25, 0]]")
	report, err := Engine.Evaluate(ctx, r)
	if err != nil {
		t.Fatal(err)
	}
	want, _ := eval.ParseArgs(diag.NewSource("want", "[[0.25, 0.81, 0.0625, 0]]"), report.Types)
	if gap := eval.Compare(report.Results, want).Size; gap > math.Exp2(-rlweparams.BootstrapPrecision) {
		t.Errorf("off by %g", gap)
	}
	if got := report.Params; got.LogQP < 677 || got.LogQP > 678 || !got.Insecure {
		t.Errorf("parameters %+v", got)
	}
	if len(notices) != 1 || !strings.HasPrefix(notices[0], "the keys will take ") {
		t.Errorf("notices %q", notices)
	}
}

func TestKeysThatDoNotFitAreRefused(t *testing.T) {
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(600 << 20))
	refusal(t, request(t, parameters(lwe.CKKS, 15, 50, 45, 35), refresh, "[[0.5, -0.9, 0.25, 0]]"), `the keys will take \d+ MB .* more than the \d+ MB available`)
}

func TestKeyGenerationStopsWhenCancelled(t *testing.T) {
	p := parameters(lwe.CKKS, 10, 50, 45, 35)
	p.Insecure = true
	ctx, cancel := context.WithCancel(t.Context())
	ctx = diag.Listen(ctx, diag.Listener{Progress: func(text string) {
		if strings.HasPrefix(text, "making bootstrapping keys") {
			cancel()
		}
	}})
	r := request(t, p, refresh, "[[0.5, -0.9, 0.25, 0]]")
	if _, err := Engine.Evaluate(ctx, r); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	evaluate(t, r)
}

func TestWeakParametersAndUnloweredModulesAreRefused(t *testing.T) {
	refusal(t, request(t, parameters(lwe.BGV, 11, 35, 35, 35), strings.Replace(powers, "TRIPS", "1", 1), "[[1, 1, 1, 1]]"), "log QP is 105.0.* allows 53")
	r := request(t, parameters(lwe.BGV, 12, 35, 35), "func.func @f(%x: i16) -> i16 { return %x : i16 }", "[1]")
	r.Module.Top.SetAttr("bgv.schemeParam", nil)
	refusal(t, r, "not lowered to BGV, BFV or CKKS")
}
