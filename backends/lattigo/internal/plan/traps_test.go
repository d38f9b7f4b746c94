package plan

// Each test here is a call that Lattigo's own evaluators answer wrongly with a nil
// error, or a fault that other compilers have had on top of them.

import (
	"math"
	"slices"
	"strings"
	"testing"

	"fhelab/internal/rlwekit"
	"fhelab/internal/tape"
)

func integerTape(scheme rlwekit.Scheme) (tp *tape.Tape, x tape.Value) {
	tp = &tape.Tape{Params: toy(scheme, 8, 4, []int{50, 40, 40, 40}, []int{50})}
	return tp, tp.Encrypt(ints(1, 2, 3, -4), 3, 0)
}

// realTape has a ring so large that its primes lie far from 2^30.
func realTape() (tp *tape.Tape, x tape.Value) {
	tp = &tape.Tape{Params: toy(rlwekit.CKKS, 12, 4, []int{40, 30, 30, 30, 30}, []int{45})}
	return tp, tp.Encrypt(reals(1, -1, 0.5, 0.9), 4, 30)
}

func square(tp *tape.Tape, x tape.Value) tape.Value {
	return tp.Rescale(tp.Relinearize(tp.Binary(tape.Mul, x, x)))
}

func eachIntegerScheme(t *testing.T, test func(t *testing.T, tp *tape.Tape, x tape.Value)) {
	for _, scheme := range []rlwekit.Scheme{rlwekit.BGV, rlwekit.BFV} {
		t.Run(scheme.String(), func(t *testing.T) {
			tp, x := integerTape(scheme)
			test(t, tp, x)
		})
	}
}

func TestScalarOperandsRespectTheScale(t *testing.T) {
	eachIntegerScheme(t, func(t *testing.T, tp *tape.Tape, x tape.Value) {
		five, y := ints(5, 5, 5, 5), square(tp, x)
		check(t, tp, tp.Plain(tape.AddPlain, y, five, 0), ints(6, 9, 14, 21), 0)
		check(t, tp, tp.Plain(tape.MulPlain, y, five, 0), ints(5, 20, 45, 80), 0)
		if !slices.Equal(five.Ints, []int64{5, 5, 5, 5}) {
			t.Errorf("the operand became %v", five.Ints)
		}
	})
	tp, x := realTape()
	check(t, tp, tp.Plain(tape.AddPlain, tp.Binary(tape.Mul, x, x), reals(5, 5, 5, 5), 0), reals(6, 6, 5.25, 5.81), 1e-5)
}

func TestIntegerSumsOfUnequalScales(t *testing.T) {
	eachIntegerScheme(t, func(t *testing.T, tp *tape.Tape, x tape.Value) {
		y := square(tp, x)
		check(t, tp, tp.Binary(tape.Add, x, y), ints(2, 6, 12, 12), 0)
		z := square(tp, y)
		check(t, tp, tp.Binary(tape.Add, z, y), ints(2, 20, 90, 272), 0)
		check(t, tp, tp.Binary(tape.Add, z, tp.Binary(tape.Mul, z, z)), ints(2, 272, 6642, 255), 0)
	})
}

func TestProductSubtractedFromAPlainerCiphertext(t *testing.T) {
	eachIntegerScheme(t, func(t *testing.T, tp *tape.Tape, x tape.Value) {
		check(t, tp, tp.Binary(tape.Sub, x, tp.Binary(tape.Mul, x, x)), ints(0, -2, -6, -20), 0)
	})
}

func TestBFVSwitchesModulusAndStaysScaleInvariant(t *testing.T) {
	tp, x := integerTape(rlwekit.BFV)
	y := tp.Drop(tp.Rescale(x), 1)
	for range 2 { // the noise of a BGV product would pass Q here
		y = tp.Relinearize(tp.Binary(tape.Mul, y, y))
	}
	check(t, tp, y, ints(1, 16, 81, 256), 0)
}

func TestRealSumsAfterDrift(t *testing.T) {
	tp, x := realTape()
	y := square(tp, x)
	z := square(tp, square(tp, square(tp, y)))
	sum := tp.Binary(tape.Add, tp.Binary(tape.Add, z, x), y)
	check(t, tp, sum, reals(3, 1, 0.75+math.Pow(0.5, 16), 1.71+math.Pow(0.9, 16)), 2e-5)
}

func TestWholeAndFractionalConstantsRescaleAlike(t *testing.T) {
	for _, c := range []float64{2, 2.5} {
		tp, x := realTape()
		check(t, tp, tp.Rescale(tp.Plain(tape.MulPlain, x, reals(c, c, c, c), 30)), reals(c, -c, 0.5*c, 0.9*c), 1e-5)
	}
	tp, x := realTape()
	check(t, tp, tp.Binary(tape.Add, x, tp.Plain(tape.MulPlain, x, reals(2, 2, 2, 2), 0)), reals(3, -3, 1.5, 2.7), 1e-5)
}

func TestLargestIntegersKeepTheirSign(t *testing.T) {
	tp, _ := integerTape(rlwekit.BGV)
	extremes := ints(32768, -32768, 32767, 0)
	check(t, tp, tp.Encrypt(extremes, 0, 0), extremes, 0)
}

func TestOperandsAndReusedBuffersDoNotLeak(t *testing.T) {
	eachIntegerScheme(t, func(t *testing.T, tp *tape.Tape, x tape.Value) {
		low := tp.Relinearize(tp.Binary(tape.Mul, tp.Drop(x, 1), x))
		high := tp.Binary(tape.Add, tp.Negate(x), tp.Rotate(x, 1))
		p := ready(t, newSession(t, tp.Params), tp, false, low, high, x)
		for range 3 {
			got := results(t, p)
			expect(t, got[0], ints(1, 4, 9, 16).Vector, 0)
			expect(t, got[1], ints(1, 1, -7, 5).Vector, 0)
			expect(t, got[2], ints(1, 2, 3, -4).Vector, 0)
		}
	})
}

func TestRotationsWrapAtTheVectorAndShareKeys(t *testing.T) {
	eachIntegerScheme(t, func(t *testing.T, tp *tape.Tape, x tape.Value) {
		check(t, tp, tp.Rotate(x, -1), ints(-4, 1, 2, 3), 0)
	})
	tp, x := realTape()
	p := must(newSession(t, tp.Params).Compile(t.Context(), tp, []tape.Value{tp.Rotate(x, -3), tp.Rotate(x, 1), tp.Rotate(x, 9), tp.Rotate(x, 4)}, false))(t)
	if keys, _ := p.Missing(Keys); keys != 1 {
		t.Errorf("%d keys for one rotation modulo the length", keys)
	}
	check(t, tp, tp.Rotate(x, -3), reals(-1, 0.5, 0.9, 1), 1e-5)
}

func TestZeroAndTrivialCiphertextsComputeNormally(t *testing.T) {
	eachIntegerScheme(t, func(t *testing.T, tp *tape.Tape, x tape.Value) {
		zero := tp.Plain(tape.MulPlain, x, ints(0, 0, 0, 0), 0)
		public := tp.Rotate(tp.Trivial(ints(5, 6, 7, 8), 3, 0), 1)
		check(t, tp, tp.Binary(tape.Mul, tp.Binary(tape.Add, public, tp.Rotate(zero, 2)), x), ints(6, 14, 24, -20), 0)
	})
}

func TestSmallPlaintextModulusGivesItsSlots(t *testing.T) {
	tp, _ := integerTape(rlwekit.BGV)
	tp = &tape.Tape{Params: tp.Params}
	tp.Params.T = 17
	x := tp.Rotate(tp.Encrypt(ints(1, 2, 3, -4), 1, 0), 1)
	check(t, tp, tp.Plain(tape.MulPlain, x, ints(5, 1, 2, 3), 0), ints(-7, 3, -8, 3), 0)
}

func TestWhatCannotRunIsAnErrorAtItsOperation(t *testing.T) {
	for want, record := range map[string]func(tp *tape.Tape, x tape.Value) tape.Value{
		"slot 1 is NaN": func(tp *tape.Tape, x tape.Value) tape.Value { return tp.Encrypt(reals(0, math.NaN(), 0, 0), 1, 30) },
		"slot 0 is +Inf": func(tp *tape.Tape, x tape.Value) tape.Value {
			return tp.Plain(tape.MulPlain, x, reals(math.Inf(1), 0, 0, 0), 30)
		},
		"3 values does not fill":  func(tp *tape.Tape, x tape.Value) tape.Value { return tp.Plain(tape.AddPlain, x, reals(1, 2, 3), 0) },
		"1e+04 does not fit":      func(tp *tape.Tape, x tape.Value) tape.Value { return tp.Trivial(reals(1e4, 0, 0, 0), 0, 30) },
		"level 5 is outside":      func(tp *tape.Tape, x tape.Value) tape.Value { return tp.Encrypt(reals(0, 0, 0, 0), 5, 30) },
		"cannot drop to level -1": func(tp *tape.Tape, x tape.Value) tape.Value { return tp.Drop(x, -1) },
		"no prime left":           func(tp *tape.Tape, x tape.Value) tape.Value { return tp.Rescale(tp.Drop(x, 0)) },
		"cannot be rotated":       func(tp *tape.Tape, x tape.Value) tape.Value { return tp.Rotate(tp.Binary(tape.Mul, x, x), 1) },
		"is itself a product":     func(tp *tape.Tape, x tape.Value) tape.Value { return tp.Binary(tape.Mul, x, tp.Binary(tape.Mul, x, x)) },
		"scales 2^30 and 2^60":    func(tp *tape.Tape, x tape.Value) tape.Value { return tp.Binary(tape.Add, x, tp.Binary(tape.Mul, x, x)) },
		"beyond 2^900": func(tp *tape.Tape, x tape.Value) tape.Value {
			return tp.Plain(tape.MulPlain, x, reals(1e308, 0, 0, 0), 30)
		},
		"not a ciphertext":        func(tp *tape.Tape, x tape.Value) tape.Value { return tp.Negate(tape.None) },
		"takes the default scale": func(tp *tape.Tape, x tape.Value) tape.Value { return tp.Bootstrap(adjust(tp, x, 5)) },
		"needs a special prime": func(tp *tape.Tape, x tape.Value) tape.Value {
			tp.Params.P = nil
			return tp.Rotate(x, 1)
		},
	} {
		tp, x := realTape()
		session := newSession(t, tp.Params)
		tp.Origin = want
		_, err := session.Compile(t.Context(), tp, []tape.Value{record(tp, x)}, false)
		if fault, ok := err.(*tape.Error); !ok || fault.Origin != want || !strings.Contains(err.Error(), want) {
			t.Errorf("got the error %v, want %q at its operation", err, want)
		}
	}
}
