package stream_test

import (
	"math/big"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"fhelab/compiler/boundary"
	"fhelab/compiler/dialect/lwe"
	"fhelab/compiler/dialect/polynomial"
	"fhelab/compiler/eval"
	"fhelab/compiler/interp"
	"fhelab/internal/golden"
)

// held is a polynomial in a device that follows docs/stream.md, and keeps both forms as coefficients.
type held struct {
	primes []uint64
	rows   [][]uint64
}

func (h held) at(i, k int) *big.Int { return new(big.Int).SetUint64(h.rows[i][k]) }

func (h held) centered(k int) *big.Int {
	whole, sum := big.NewInt(1), new(big.Int)
	for _, q := range h.primes {
		whole.Mul(whole, new(big.Int).SetUint64(q))
	}
	for i, q := range h.primes {
		others := new(big.Int).Div(whole, new(big.Int).SetUint64(q))
		term := new(big.Int).ModInverse(others, new(big.Int).SetUint64(q))
		sum.Add(sum, term.Mul(term, others).Mul(term, h.at(i, k)))
	}
	half := new(big.Int).Rsh(whole, 1)
	return sum.Add(sum, half).Mod(sum, whole).Sub(sum, half)
}

// coefficient gives that of x^k modulo the result's prime i, not yet reduced.
func coefficient(kind string, in []held, numbers []uint64, i, k, n int) *big.Int {
	sum := new(big.Int)
	wrapped := func(degree int, v *big.Int) {
		if degree%(2*n) == k {
			sum.Add(sum, v)
		} else if degree%n == k {
			sum.Sub(sum, v)
		}
	}
	switch kind {
	case "add":
		sum.Add(in[0].at(i, k), in[1].at(i, k))
	case "sub":
		sum.Sub(in[0].at(i, k), in[1].at(i, k))
	case "mul":
		for j := range n {
			other := (k - j + n) % n
			wrapped(j+other, new(big.Int).Mul(in[0].at(i, j), in[1].at(i, other)))
		}
	case "scale":
		sum.Mul(in[0].at(i, k), new(big.Int).SetUint64(numbers[i]))
	case "automorphism":
		for j := range n {
			wrapped(j*int(numbers[0]), in[0].at(i, j))
		}
	case "convert":
		return in[0].centered(k)
	case "slice":
		return in[0].at(i+int(numbers[0]), k)
	case "ntt", "intt", "concat":
		for i >= len(in[0].rows) {
			i, in = i-len(in[0].rows), in[1:]
		}
		return in[0].at(i, k)
	case "constant":
		if numbers != nil {
			sum.SetUint64(numbers[i*n+k])
		}
	}
	return sum
}

func runText(text string, inputs [][][]uint64) (outputs [][][]uint64) {
	degree, bases, memory := 0, map[string][]uint64{}, map[string]held{}
	for line := range strings.Lines(text) {
		line, _, _ = strings.Cut(line, "#")
		words := append(strings.Fields(line), "")
		var numbers []uint64
		var operands []held
		for _, word := range words[1:] {
			if n, err := strconv.ParseUint(word, 10, 64); err == nil {
				numbers = append(numbers, n)
			} else if h, ok := memory[word]; ok {
				operands = append(operands, h)
			}
		}
		switch words[0] {
		case "", "stream", "buffers":
		case "degree":
			degree = int(numbers[0])
		case "basis":
			bases[words[1]] = numbers
		case "input":
			memory[words[1]], inputs = held{bases[words[2]], inputs[0]}, inputs[1:]
		case "output":
			outputs = append(outputs, operands[0].rows)
		default:
			out := held{primes: bases[words[1]]}
			for i, q := range out.primes {
				out.rows = append(out.rows, make([]uint64, degree))
				for k := range degree {
					v := coefficient(words[4], operands, numbers, i, k, degree)
					out.rows[i][k] = v.Mod(v, new(big.Int).SetUint64(q)).Uint64()
				}
			}
			memory[words[0]] = out
		}
	}
	return outputs
}

func TestTheTextAloneGivesTheInterpretersPolynomials(t *testing.T) {
	w := &writer{Params: toyParams(lwe.BGV, 2, 2)}
	a, b := w.argument("%a"), w.argument("%b")
	public := w.op("lwe.trivial_encrypt", "", a.State, w.encode("%w", 0))
	product := w.rescale(w.relinearize(w.mul(w.rotate(a, 1), w.op("bgv.add", "", a.State, b, w.rotate(a, 2)))))
	m := golden.Compile(t, w.module(t, w.rotate(product, 1), a, public), sixPasses...)
	text, err := emit(t, m)
	if err != nil {
		t.Fatal(err)
	}
	for _, kind := range []string{"add", "sub", "mul", "scale", "ntt", "intt", "automorphism", "convert", "slice", "concat", "constant"} {
		if !slices.Contains(strings.Fields(text), kind) {
			t.Errorf("the program has no %s to test", kind)
		}
	}
	entry, _ := eval.FindEntry(m, "")
	machine := interp.New(t.Context(), m)
	args, err := boundary.Lower(machine, entry.Func, entry.Stages, golden.Args(t, m, "[[1, 2, 3, 4], [5, 6, 7, 8], [9, 10, 11, 12]]"))
	if err != nil {
		t.Fatal(err)
	}
	results, err := machine.Invoke(entry.Func, args)
	if err != nil {
		t.Fatal(err)
	}
	var inputs, want [][][]uint64
	for i, v := range entry.Func.Body().Args {
		inputs = append(inputs, polynomial.Rows(machine, v.Type, args[i]))
	}
	for i, v := range entry.Func.Body().Last().Operands() {
		want = append(want, polynomial.Rows(machine, v.Type, results[i]))
	}
	if !reflect.DeepEqual(runText(text, inputs), want) {
		t.Errorf("this gives other polynomials:\n%s", text)
	}
}

func TestBuffersDoNotGrowWithTheLengthOfAChain(t *testing.T) {
	peak := func(steps int) string {
		w := &writer{Params: toyParams(lwe.BGV, 1, 1)}
		c := w.argument("%a")
		for range steps {
			c = w.op("bgv.add", "", c.State, c, w.rotate(c, 1))
		}
		text, err := emit(t, golden.Compile(t, w.module(t, c), sixPasses...))
		if err != nil {
			t.Fatal(err)
		}
		return strings.Fields(text[strings.Index(text, "\nbuffers"):])[1]
	}
	if short, long := peak(2), peak(20); short != long {
		t.Errorf("2 rotations take %s buffers, and 20 take %s", short, long)
	}
}
