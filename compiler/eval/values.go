package eval

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strconv"

	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
)

// Format gives values as a JSON array. NaN and the infinities, which JSON lacks, are strings.
func Format(values []interp.Value, types []*ir.Type) string {
	text := []byte("[")
	for i, value := range values {
		if i > 0 {
			text = append(text, ", "...)
		}
		text = append(text, FormatValue(value, types[i])...)
	}
	return string(text) + "]"
}

// FormatValue gives one value as JSON.
func FormatValue(value interp.Value, t *ir.Type) string {
	var w ir.Writer
	elem := t.Stored().Elem()
	if buffer, ok := value.(*interp.Buffer); ok {
		value = buffer.Contents()
	}
	if tensor, ok := value.(*num.Tensor); ok {
		writeNested(&w, tensor, elem, tensor.Shape(), 0)
	} else {
		writeScalar(&w, value, elem)
	}
	return string(w.Bytes)
}

func writeNested(w *ir.Writer, tensor *num.Tensor, elem *ir.Type, shape []int, position int) {
	if len(shape) == 0 {
		writeScalar(w, tensor.At(position), elem)
		return
	}
	w.Text("[")
	for i := range shape[0] {
		w.Separator(i)
		writeNested(w, tensor, elem, shape[1:], position*shape[0]+i)
	}
	w.Text("]")
}

func writeScalar(w *ir.Writer, value interp.Value, t *ir.Type) {
	switch v := value.(type) {
	case float64:
		switch {
		case math.IsNaN(v):
			w.Text(`"NaN"`)
		case math.IsInf(v, 1):
			w.Text(`"Infinity"`)
		case math.IsInf(v, -1):
			w.Text(`"-Infinity"`)
		case t.Width() == 32:
			w.Text(strconv.FormatFloat(v, 'g', -1, 32))
		default:
			w.Text(strconv.FormatFloat(v, 'g', -1, 64))
		}
	case int64, *big.Int:
		if t.IsUnsigned() {
			v = num.BigUnsigned(v, t.Width())
		}
		w.Text(fmt.Sprint(v))
	case *num.Tensor:
		writeNested(w, v, t, v.Shape(), 0)
	case fmt.Stringer:
		w.Text(strconv.Quote(v.String()))
	default:
		w.Text(strconv.Quote(t.String()))
	}
}

// RandomArgs draws seeded arguments: floats in [-1, 1], and integers within ±limit that fit their
// type; a limit of 0 is the type's whole range. A dynamic dimension gets size 1, and an index is 0 or 1.
func RandomArgs(types []*ir.Type, seed uint64, limit int64) ([]interp.Value, error) {
	random := rand.New(rand.NewPCG(seed, 1))
	draw := func(t *ir.Type) interp.Value {
		switch {
		case t.IsFloat():
			return t.Format().Round(2*random.Float64() - 1)
		case t == ir.Index:
			return random.Int64N(2)
		case limit == 0:
			return ir.IntAttr(int64(random.Uint64()), t).Value
		}
		return ir.IntAttr(random.Int64N(2*limit+1)-limit, t).Value
	}
	var args []interp.Value
	for _, t := range types {
		shape := slices.Clone(t.Shape())
		for axis, size := range shape {
			shape[axis] = max(size, -size)
		}
		switch {
		case !t.Elem().IsNumber():
			return nil, fmt.Errorf("no random value can be drawn for an argument of type %s", t)
		case num.Count(shape) > num.MaxElements:
			return nil, num.TooLarge{Shape: shape}
		case !t.IsShaped():
			args = append(args, draw(t))
			continue
		}
		tensor := num.New(t.Kind(), shape)
		for i := range tensor.Len() {
			tensor.Set(i, draw(t.Elem()))
		}
		args = append(args, tensor)
	}
	return args, nil
}

// Gap is where two lists of values are furthest apart.
type Gap struct {
	// Size is the absolute difference: 0 if they agree, infinite if they cannot be compared.
	Size float64
	// Value and Element say where, the element in row-major order.
	Value, Element int
	Got, Want      interp.Value
	// Magnitude is the largest finite absolute value wanted anywhere.
	Magnitude float64
}

// Compare finds the largest difference. Two NaNs agree; integers that differ are at least 1 apart.
func Compare(got, want []interp.Value) (gap Gap) {
	if len(got) != len(want) {
		return Gap{Size: math.Inf(1)}
	}
	for i := range want {
		a, b := asTensor(got[i]), asTensor(want[i])
		if !slices.Equal(a.Shape(), b.Shape()) {
			return Gap{Size: math.Inf(1), Value: i, Got: got[i], Want: want[i]}
		}
		for element := range b.Len() {
			x, y := a.At(element), b.At(element)
			if size := math.Abs(asFloat(y)); size <= math.MaxFloat64 {
				gap.Magnitude = max(gap.Magnitude, size)
			}
			if size := distance(x, y); size > gap.Size {
				gap = Gap{size, i, element, x, y, gap.Magnitude}
			}
		}
	}
	return gap
}

func asTensor(value interp.Value) *num.Tensor {
	switch v := value.(type) {
	case *num.Tensor:
		return v
	case *interp.Buffer:
		return v.Contents()
	}
	return num.Splat(nil, value)
}

func asFloat(scalar interp.Value) float64 {
	switch v := scalar.(type) {
	case int64:
		return float64(v)
	case *big.Int:
		f, _ := v.Float64()
		return f
	case float64:
		return v
	}
	return math.NaN()
}

func distance(a, b interp.Value) float64 {
	x, y := asFloat(a), asFloat(b)
	_, floats := b.(float64)
	switch size := math.Abs(x - y); {
	case num.Same(a, b) || floats && (x == y || math.IsNaN(x) && math.IsNaN(y)):
		return 0
	case math.IsNaN(size):
		return math.Inf(1)
	case floats:
		return size
	default:
		return max(size, 1)
	}
}
