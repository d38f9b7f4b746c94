package intset

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"fhelab/compiler/num"
)

func pointsOf(ctx context.Context, text string, sizes ...int) (map[string]bool, error) {
	r, err := Parse(text)
	if err != nil {
		return nil, err
	}
	points := map[string]bool{}
	return points, r.Each(ctx, sizes, func(point []int) error {
		points[fmt.Sprint(point)] = true
		return nil
	})
}

func TestPointsAreThoseThatAPlainTestAccepts(t *testing.T) {
	floor := func(a, d int) int { return (a - num.Mod(a, d)) / d }
	for formula, holds := range map[string]func(i, c, s int) bool{
		"c = 0 and (-i + s) mod 8 = 0 and 0 <= i <= 5": func(i, c, s int) bool { return c == 0 && (s-i)%8 == 0 && i <= 5 },
		"(s mod 4) - i = 0 or (c + s) % 5 - i = 1":     func(i, c, s int) bool { return s%4 == i || (c+s)%5-i == 1 },
		"c = 1 and (s < 3 or s > 20) and s != i":       func(i, c, s int) bool { return c == 1 && (s < 3 || s > 20) && s != i },
		"9 >= 2 * i > s >= c":                          func(i, c, s int) bool { return 9 >= 2*i && 2*i > s && s >= c },
		"0 < i, c < 3 and s = ceil(i/2)":               func(i, c, s int) bool { return i > 0 && i < 3 && c > 0 && c < 3 && s == 1 },
		"(-i + c + 4*floor((-9 + s)/4)) mod 8 = 0":     func(i, c, s int) bool { return (c-i+4*floor(s-9, 4))%8 == 0 },
		"exists (e0, e1: s = 3e0 + 5e1 and e0 >= 0 and e1 >= i)": func(i, _, s int) bool {
			for e1 := i; 5*e1 <= s; e1++ {
				if (s-5*e1)%3 == 0 {
					return true
				}
			}
			return false
		},
		"exists a, b : s - a * 6 - b = 0 and b = i and b < 6 and a = c": func(i, c, s int) bool { return s == 6*c+i && i < 6 },
		"s = i and c = 0; [i] -> [2, 2i + 1]":                           func(i, c, s int) bool { return s == i && c == 0 || c == 2 && s == 2*i+1 },
		"1 = 0":                                                         func(_, _, _ int) bool { return false },
	} {
		got, err := pointsOf(t.Context(), "{ [i] -> [c, s] : "+formula+" }", 10, 4, 24)
		if err != nil {
			t.Fatalf("%s: %v", formula, err)
		}
		count := 0
		for _, p := range num.Indices([]int{10, 4, 24}) {
			want := holds(p[0], p[1], p[2])
			if got[fmt.Sprint(p)] != want {
				t.Fatalf("%s: at %v it should be %v", formula, p, want)
			} else if want {
				count++
			}
		}
		if count != len(got) {
			t.Errorf("%s has points outside the box", formula)
		}
	}
}

func TestFaultsAreErrors(t *testing.T) {
	for formula, want := range map[string]string{
		"s = j":                          "found 'j'",
		"s = i * c":                      "multiplies",
		"s mod 0 = 1":                    "zero",
		"s":                              "comparison",
		"s = 99999999999":                "up to",
		"s = 16000000 * (16000000 * i)":  "too large",
		"exists a, b : 2a + 4b = s":      "nothing bounds",
		strings.Repeat("(", 500) + "s=0": "deeper",
		strings.Repeat("s != i and ", 20) + "c = 0": "cases",
	} {
		if _, err := pointsOf(t.Context(), "{ [i] -> [c, s] : "+formula+" }", 4, 4, 4); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s gives %v, not an error with %q", formula, err, want)
		}
	}
}

func BenchmarkDiagonalsOf1024(b *testing.B) {
	r, err := Parse("{ [i0, i1] -> [ct, slot] : (i0 - i1 + ct) mod 1024 = 0 and (-i0 + slot) mod 1024 = 0 }")
	for err == nil && b.Loop() {
		err = r.Each(b.Context(), []int{1024, 1024, 1024, 1024}, func([]int) error { return nil })
	}
	if err != nil {
		b.Fatal(err)
	}
}
