package model

import (
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"fhelab/internal/golden"
)

func TestMethods(t *testing.T) {
	matrix := [][]float64{{1, -2, 3}, {4, 5, -6}}
	for want, build := range map[string]func(x Tensor) Tensor{
		"[[11, 18, 33], [14, 25, 24]]": func(x Tensor) Tensor { return x.Add([]int{10, 20, 30}) },
		"[[2, -4, 6], [2, 2.5, -3]]":   func(x Tensor) Tensor { return x.Mul([][]float64{{2}, {0.5}}) },
		"[[-4, -7, -2], [-1, 0, -11]]": func(x Tensor) Tensor { return x.Sub(x.Sum()) },
		"[[1, 4], [-2, 5], [3, -6]]":   func(x Tensor) Tensor { return x.Transpose() },
		"[[3, 1, -2], [-6, 4, 5]]":     func(x Tensor) Tensor { return x.Rotate(-1) },
		"[[-2, 3], [5, -6]]":           func(x Tensor) Tensor { return x.Slice(1, 1, 3) },
		"[2.5, 1.5, -1.5]":             func(x Tensor) Tensor { return x.Mean(0) },
		"[[14, -24], [-24, 77]]":       func(x Tensor) Tensor { return x.MatMul(x.Transpose()) },
		"-24":                          func(x Tensor) Tensor { return x.Row(0).Dot(x.Row(1)) },
		"[[14], [8]]":                  func(x Tensor) Tensor { return x.Dense([][]int{{1, 0, 1}}, []int{10}) },
		"[[9, -2, 9], [9, 9, -6]]":     func(x Tensor) Tensor { return x.Less(0).Select(x, 9) },
		"[[0, 0, 1], [1, 1, 0]]":       func(x Tensor) Tensor { return x.To(I16).GreaterEq(3).To(F32) },
		"[1, 0, 3, 7]":                 func(x Tensor) Tensor { return x.ReLU().Row(0).Concat(0, []int{7}) },
		"[[[2]]]":                      func(x Tensor) Tensor { return x.Reshape(1, 2, 3).AvgPool2D(2) },
		"[[[5]]]":                      func(x Tensor) Tensor { return x.Reshape(1, 2, 3).MaxPool2D(2) },
		"[[[7, -7]]]":                  func(x Tensor) Tensor { return x.Reshape(1, 2, 3).Conv2D([][][][]int{{{{1, 0}, {0, 1}}}}, []int{1}) },
		"[4, -10, -18]": func(x Tensor) Tensor {
			return x.Row(0).Mul(0).Add(1).Loop(2, func(i, product Tensor) Tensor { return product.Mul(x.Row(i)) })
		},
	} {
		m := New("f")
		m.Return(build(m.Secret(F32, 2, 3)))
		golden.RoundTrip(t, m.Module())
		if got := m.Run(matrix)[0].String(); got != want {
			t.Errorf("got %s, not %s, from\n%s", got, want, m.MLIR())
		}
	}
}

func TestMisuseIsAnError(t *testing.T) {
	for want, misuse := range map[string]func(m *Model, x Tensor){
		"do not broadcast":          func(_ *Model, x Tensor) { x.Add([]int{1, 2}) },
		"[outputs 3], not [3 2]":    func(_ *Model, x Tensor) { x.Dense(Zeros(3, 2), nil) },
		"different element types":   func(m *Model, x Tensor) { x.Add(m.Secret(F32)) },
		"0.5 is no value of type":   func(_ *Model, x Tensor) { x.Mul(0.5) },
		"40000 is no value of type": func(_ *Model, x Tensor) { x.Mul(40000) },
		"ragged":                    func(_ *Model, x Tensor) { x.Add([][]int{{1}, {}}) },
		"not of this model":         func(_ *Model, x Tensor) { x.Add(New("g").Secret(I16)) },
		"call Return first":         func(m *Model, _ Tensor) { m.MLIR() },
		"is finished":               func(m *Model, x Tensor) { m.Return(x); x.Neg() },
		"its body gives":            func(_ *Model, x Tensor) { x.Loop(2, func(_, c Tensor) Tensor { return c.Sum() }) },
		"used outside it": func(_ *Model, x Tensor) {
			var leaked Tensor
			x.Loop(2, func(_, c Tensor) Tensor { leaked = c; return c })
			leaked.Neg()
		},
	} {
		m := New("f")
		if err := Try(func() { misuse(m, m.Secret(I16, 3)) }); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, not %q", err, want)
		}
	}
}

func TestOpsRememberTheirLine(t *testing.T) {
	m := New("f")
	y := m.Secret(F32).Tanh() // this line
	pos := m.Return(y).Module().Body().First().Body().First().Pos
	if filepath.Base(pos.Source.Name) != "model_test.go" || pos.Line() == m.Module().Top.Pos.Line() {
		t.Errorf("the op is at %s", pos)
	}
}

func TestQuantizedModelsStayNearTheirSource(t *testing.T) {
	weights, ones := Random(1, 0.4, 3, 2, 3, 3), []int{1, 1, 1}
	for name, build := range map[string]func(x Tensor) Tensor{
		"dense": func(x Tensor) Tensor {
			return x.Flatten().Dense(Random(1, 0.2, 5, 98), Random(2, 1, 5)).ReLU().Dense(Random(3, 1, 2, 5), nil)
		},
		"strided": func(x Tensor) Tensor { return x.Conv2D(weights, Random(2, 1, 3), Window{Stride: 3, Padding: 1}).Tanh() },
		"dilated": func(x Tensor) Tensor {
			return x.Conv2D(weights, nil, Window{Dilation: 2, Padding: 2}).MaxPool2D(2).ReLU()
		},
		"norm": func(x Tensor) Tensor {
			return x.Conv2D(weights, nil).BatchNorm([]int{2, -1, 1}, ones, ones, ones).ReLU().AvgPool2D(2)
		},
		"residual": func(x Tensor) Tensor { return x.Square().Mul(0.5).Add(x) },
	} {
		m, samples := New(name), Random(5, 1, 40, 2, 7, 7)
		small := m.Return(build(m.Secret(F32, 2, 7, 7))).Quantize(samples)
		want := m.Run(samples.Row(0))[0]
		got := small.Output.Dequantize(small.Run(small.Input.Quantize(samples.Row(0)))[0])
		for i := range want.Data {
			if steps := math.Abs(got.Data[i]-want.Data[i]) / small.Output.Scale; steps > 5 {
				t.Fatalf("%s: element %d is %v, not %v", name, i, got.Data[i], want.Data[i])
			}
		}
	}
}

func TestLoadAndSlice(t *testing.T) {
	path := filepath.Join(t.TempDir(), "rows.csv")
	if err := os.WriteFile(path, []byte("a;b;kind\r\n1,5;2;cat\r\n3;4;bee\r\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	rows := Load(path)
	if got := rows.Slice(1, 0, 2).Transpose().String(); got != "[[1.5, 3], [2, 4]]" || rows.Labels[2][int(rows.At(0, 2))] != "cat" {
		t.Errorf("got %s with labels %v", got, rows.Labels)
	}
}

func BenchmarkManyArguments(b *testing.B) {
	for b.Loop() {
		m := New("wide")
		sum := m.Secret(F32)
		for range 10_000 {
			sum = sum.Add(m.Secret(F32).Within(-1, 1))
		}
		m.Return(sum)
	}
}
