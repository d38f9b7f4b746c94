package ranges_test

import (
	"testing"

	"fhelab/compiler/analysis/ranges"
	_ "fhelab/compiler/dialect/all"
	"fhelab/compiler/dialect/fn"
	"fhelab/compiler/pass"
	"fhelab/internal/golden"
)

func TestRangesFollowDomainsThenArgumentsThenTheUnitInterval(t *testing.T) {
	for _, c := range []struct {
		attrs, args string
		want        ranges.Interval
	}{
		{"", "", ranges.Interval{Lower: -5, Upper: 5}},
		{"{domain_lower = 0.0, domain_upper = 2.0}", "", ranges.Interval{Lower: -4, Upper: 6}},
		{"", "[[10, 10, 20, 20]]", ranges.Interval{Lower: -10, Upper: 40}},
	} {
		m := golden.Parse(t, `func.func @f(%x: tensor<4xf32> `+c.attrs+`) -> tensor<f32> {
  %w = arith.constant dense<[1.0, 2.0, -2.0, 0.0]> : tensor<4xf32>
  %zero = arith.constant dense<0.0> : tensor<f32>
  %y = linalg.dot ins(%x, %w : tensor<4xf32>, tensor<4xf32>) outs(%zero : tensor<f32>) -> tensor<f32>
  return %y : tensor<f32>
}`)
		var inputs pass.Inputs
		if c.args != "" {
			inputs.Args = golden.Args(t, m, c.args)
		}
		facts, err := ranges.Analyze(t.Context(), m, inputs, nil)
		if err != nil {
			t.Fatal(err)
		}
		if got, _ := facts.Of(fn.All(m)[0].Body().Last().Operand(0)); got != c.want {
			t.Errorf("with %s%s: got %s, want %s", c.attrs, c.args, got, c.want)
		}
	}
}

func TestWideningKeepsTheSign(t *testing.T) {
	if got, want := (ranges.Interval{Lower: 1, Upper: 9}).Widened(0.25), (ranges.Interval{Lower: 0.5, Upper: 11}); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestASumOfTheGivenArgumentVaries(t *testing.T) {
	m := golden.Parse(t, `func.func @f(%x: tensor<4xf32>) -> tensor<f32> {
  %zero = arith.constant dense<0.0> : tensor<f32>
  %y = linalg.dot ins(%x, %x : tensor<4xf32>, tensor<4xf32>) outs(%zero : tensor<f32>) -> tensor<f32>
  return %y : tensor<f32>
}`)
	facts, err := ranges.Analyze(t.Context(), m, pass.Inputs{Args: golden.Args(t, m, "[[1, 2, 3, 4]]")}, nil)
	if err != nil {
		t.Fatal(err)
	}
	if got, _ := facts.Of(fn.All(m)[0].Body().Last().Operand(0)); got.Lower > 15 || got.Upper != 30 {
		t.Errorf("got %s", got)
	}
}

func TestASampleOnWhichALoopNeverEndsIsDropped(t *testing.T) {
	m := golden.Parse(t, `func.func @f(%x: i8) -> i8 {
  %limit = arith.constant 20 : i8
  %y = scf.while (%v = %x) : (i8) -> i8 {
    %small = arith.cmpi slt, %v, %limit : i8
    scf.condition(%small) %v : i8
  } do {
  ^bb0(%v: i8):
    %twice = arith.addi %v, %v : i8
    scf.yield %twice : i8
  }
  return %y : i8
}`)
	facts, err := ranges.Analyze(t.Context(), m, pass.Inputs{}, nil)
	if err != nil {
		t.Fatal(err)
	}
	if got, _ := facts.Of(fn.All(m)[0].Body().Last().Operand(0)); got != (ranges.Interval{Lower: 32, Upper: 32}) {
		t.Errorf("got %s", got)
	}
}
