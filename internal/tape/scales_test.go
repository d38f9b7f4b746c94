package tape

import (
	"math"
	"strings"
	"testing"

	"fhelab/internal/rlwekit"
)

// chain returns CKKS parameters whose rescaling primes all exceed 2^30 by that share.
func chain(levels int, excess float64) *Tape {
	t := &Tape{Params: rlwekit.Params{Scheme: rlwekit.CKKS, Slots: 1, LogScale: 30, P: []uint64{1}, Q: []uint64{1 << 40}}}
	for l := range levels {
		t.Params.Q = append(t.Params.Q, uint64((1<<30)*(1+excess))+uint64(l)<<14)
	}
	return t
}

var half = NewPlaintext(rlwekit.Vector{Reals: []float64{0.5}})

func square(t *Tape, x Value) Value { return t.Rescale(t.Relinearize(t.Binary(Mul, x, x))) }

func worstDrift(t *testing.T, tp *Tape) (worst float64) {
	scales, err := tp.Scales()
	if err != nil {
		t.Fatal(err)
	}
	for i, e := range tp.Entries {
		worst = max(worst, math.Abs(math.Log2(scales[i].Scale.Real)-e.LogScale))
	}
	return worst
}

func TestRepeatedSquaresDoNotDrift(t *testing.T) {
	tp := chain(30, 1e-3)
	x := tp.Encrypt(half, 30, 30)
	for range 30 {
		x = square(tp, x)
	}
	if drift := worstDrift(t, tp); drift > 0.01 {
		t.Errorf("a scale is %g bits off", drift)
	}
}

func TestLevelDropsSteerAChainWhoseInputIsPinned(t *testing.T) {
	tp := chain(40, 1e-3)
	x := tp.Encrypt(half, 40, 30)
	g := tp.Binary(Add, square(tp, x), x)
	for range 19 {
		g = square(tp, tp.Rescale(tp.Relinearize(tp.Binary(Mul, g, x))))
	}
	if drift := worstDrift(t, tp); drift > 1 {
		t.Errorf("a scale is %g bits off", drift)
	}
}

func TestScalesThatCannotMeetAreRefused(t *testing.T) {
	tp := chain(3, 1e-3)
	x := tp.Encrypt(half, 3, 30)
	xx := tp.Relinearize(tp.Binary(Mul, x, x))
	early := tp.Binary(Mul, tp.Rescale(xx), tp.Rescale(xx))
	late := tp.Rescale(tp.Rescale(tp.Binary(Mul, xx, xx)))
	tp.Origin = "sum"
	tp.Binary(Add, tp.Plain(MulPlain, tp.Plain(MulPlain, tp.Rescale(early), half, 15), half, 15), late)
	_, err := tp.Scales()
	if fault, ok := err.(*Error); !ok || fault.Origin != "sum" || !strings.Contains(err.Error(), "exact scales of the operands differ") {
		t.Errorf("got %v", err)
	}
}

func TestBGVSumsAreMatchedByEncodingsWherePossible(t *testing.T) {
	tp := &Tape{Params: rlwekit.Params{Scheme: rlwekit.BGV, Slots: 2, T: 65537, P: []uint64{1}, Q: []uint64{1000003, 1000033, 1000037}}}
	mask := NewPlaintext(rlwekit.Vector{Ints: []int64{0, 1}})
	y := square(tp, tp.Encrypt(mask, 2, 0))
	masked := tp.Binary(Add, tp.Plain(MulPlain, y, mask, 0), tp.Binary(Mul, y, y))
	bare := tp.Binary(Add, tp.Binary(Mul, y, y), y)
	scales, _ := tp.Scales()
	if scales[masked].Factor.Residue != 0 || scales[tp.Entries[masked].A].Scale != scales[tp.Entries[masked].B].Scale {
		t.Errorf("the mask's scale does not match the sum: %+v", scales)
	}
	if s := scales[bare]; s.Corrected != y || s.Factor.Residue*scales[y].Scale.Residue%65537 != s.Scale.Residue {
		t.Errorf("the quieter operand is not corrected: %+v", s)
	}
}
