package num

import (
	"math"
	"math/big"
	"testing"
)

func TestNarrowFloatsAreRoundedOnce(t *testing.T) {
	for _, c := range []struct {
		format  Format
		v, want float64
	}{
		{F16, 1 + 0x1p-11, 1},                     // a tie goes to the even neighbour
		{F16, 1 + 0x1p-11 + 0x1p-40, 1 + 0x1p-10}, // by way of f32 it would be that tie
		{F16, 65520, math.Inf(1)},
		{BF16, 1 + 3*0x1p-8, 1 + 0x1p-6},
		{BF16, -(1 + 0x1p-8 + 0x1p-40), -(1 + 0x1p-7)},
	} {
		if got := c.format.Round(c.v); got != c.want {
			t.Errorf("%v rounds to %v in %s, not %v", c.v, got, c.format, c.want)
		}
	}
}

func TestIntegersWrapToTheirStoredForm(t *testing.T) {
	half := new(big.Int).Lsh(big.NewInt(1), 99)
	for _, c := range []struct {
		v     *big.Int
		width int
		want  any
	}{
		{big.NewInt(-1), 1, int64(1)},
		{big.NewInt(384), 8, int64(-128)},
		{new(big.Int).SetUint64(math.MaxUint64), 64, int64(-1)},
		{half, 100, new(big.Int).Neg(half)},
	} {
		if got := WrapBig(c.v, c.width); !Same(got, c.want) {
			t.Errorf("%v wraps to %v in i%d, not %v", c.v, got, c.width, c.want)
		}
	}
}
