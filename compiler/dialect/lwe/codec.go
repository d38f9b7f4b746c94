package lwe

import (
	"math"
	"slices"

	"fhelab/compiler/boundary"
	"fhelab/compiler/diag"
	"fhelab/compiler/dialect/fn"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
)

// Codec is the boundary stage that encrypts arguments, supplies keys and decrypts results. Its
// parameter "unsigned" lists arguments whose integers are encrypted as unsigned ones.
const Codec = "encrypt"

func init() {
	boundary.DefineCodec(Codec, boundary.Codec{Lower: encryptArguments, Lift: decryptResults, Recognize: recognize})
}

// key is the interpreter's value of any key. Real ones stay in the engine.
type key struct{}

// functionOf finds the function that a stage belongs to, with the stages before it. Of several with
// that stage it takes the one around a hint.
func functionOf(m *interp.Machine, s boundary.Stage, hint *ir.Op) (f *ir.Op, earlier []boundary.Stage) {
	for _, candidate := range slices.Insert(fn.All(m.Module), 0, fn.Around(hint)) {
		if candidate == nil {
			continue
		}
		stages, _ := boundary.Stages(candidate)
		for i, own := range stages {
			if own.Codec == Codec && own.From == s.From && own.To == s.To {
				return candidate, stages[:i]
			}
		}
	}
	return m.Module.Top, nil
}

func encryptArguments(m *interp.Machine, s boundary.Stage, args []interp.Value) (lowered []interp.Value) {
	f, _ := functionOf(m, s, nil)
	r, from := RunOf(m, f), s.From.Inputs()
	unsigned, _ := ir.AsInts(s.Params.Get("unsigned"))
	for i, t := range s.To.Inputs() {
		if isKey(t) {
			lowered = append(lowered, key{})
			continue
		}
		if len(args) == 0 {
			panic(f.Errorf("has more arguments than its %s says", boundary.Attr))
		}
		value, clear := args[0], from[0].Stored()
		if args, from = args[1:], from[1:]; slices.Contains(unsigned, i) {
			value, clear = asUnsigned(value, clear.Elem().Width()), ir.IntType(clear.Elem().Width()+1)
		}
		var of *ir.Value
		if f.Def == fn.Func && fn.Type(f) == s.To {
			of = f.Body().Args[i]
		}
		if IsCiphertext(t) || IsPlaintext(t) {
			value = split(value, t, func(part interp.Value) interp.Value {
				p := r.Encode(f, part, clear, scalingFactor(t))
				if IsPlaintext(t) {
					return p
				}
				return r.Do(Step{Kind: Encrypt, Of: of, Plain: p}, r.Params.StateOf(t))
			})
		}
		lowered = append(lowered, value)
	}
	return lowered
}

func asUnsigned(value interp.Value, width int) interp.Value {
	tensor, ok := value.(*num.Tensor)
	if !ok {
		return int64(num.Unsigned(value.(int64), width))
	}
	out := num.New(num.Ints, tensor.Shape())
	for i, x := range tensor.Ints() {
		out.Set(i, int64(num.Unsigned(x, width)))
	}
	return out
}

// split makes a value of type t, a scalar or a tensor, from as many equal parts of a cleartext.
func split(clear interp.Value, t *ir.Type, each func(part interp.Value) interp.Value) interp.Value {
	if !t.IsShaped() {
		return each(clear)
	}
	tensor, ok := clear.(*num.Tensor)
	if !ok {
		tensor = num.Splat([]int{t.Len()}, clear)
	}
	out, length := num.New(num.Objects, t.Shape()), tensor.Len()/max(t.Len(), 1)
	for i := range out.Len() {
		out.Set(i, each(tensor.Gather([]int{length}, num.Positions([]int{length}, []int{1}, i*length))))
	}
	return out
}

// elements lists a scalar, or a tensor's elements, all of which must have been written.
func elements[T any](at *ir.Op, value interp.Value) (list []T) {
	objects := []any{value}
	if tensor, ok := value.(*num.Tensor); ok {
		objects = tensor.Objects()
	}
	for _, object := range objects {
		list = append(list, as[T](at, object))
	}
	return list
}

func as[T any](at *ir.Op, object any) T {
	value, ok := object.(T)
	if !ok {
		panic(at.Errorf("reads a ciphertext or plaintext that was never written"))
	}
	return value
}

// decode makes a cleartext of type t from the first slots of each vector.
func decode(at *ir.Op, vectors []Vector, t *ir.Type) interp.Value {
	length := count(t) / max(len(vectors), 1)
	out := num.New(t.Kind(), []int{count(t)})
	for k, v := range vectors {
		if len(v.Ints)+len(v.Reals) < length || t.Kind() == num.Objects || length*len(vectors) != out.Len() {
			panic(unrunnable(at, "cannot make %s of %d vectors of %d slots", t, len(vectors), len(v.Ints)+len(v.Reals)))
		}
		for i := range length {
			switch isFloat := t.Elem().IsFloat(); {
			case isFloat && v.Reals != nil:
				out.Set(k*length+i, t.Elem().Format().Round(v.Reals[i]))
			case isFloat:
				out.Set(k*length+i, float64(v.Ints[i]))
			case v.Reals != nil:
				out.Set(k*length+i, num.Wrap(int64(math.Round(v.Reals[i])), t.Elem().Width()))
			default:
				out.Set(k*length+i, num.Wrap(v.Ints[i], t.Elem().Width()))
			}
		}
	}
	if !t.IsShaped() {
		return out.At(0)
	}
	return out.Reshape(t.Shape())
}

func (r *Run) decrypt(at *ir.Op, ciphertexts []*Ciphertext) (vectors []Vector) {
	if r.Engine == nil {
		for _, c := range ciphertexts {
			vectors = append(vectors, c.Vector)
		}
		return vectors
	}
	vectors, err := r.Engine.Decrypt(ciphertexts)
	if err != nil {
		panic(diag.At(at.Pos, err))
	}
	return vectors
}

func decryptResults(m *interp.Machine, s boundary.Stage, results []interp.Value) []interp.Value {
	f, _ := functionOf(m, s, nil)
	r := RunOf(m, f)
	if len(s.From.Results()) != len(results) {
		panic(f.Errorf("has other results than its %s says", boundary.Attr))
	}
	var all []*Ciphertext
	for i, t := range s.To.Results() {
		if IsCiphertext(t) {
			all = append(all, elements[*Ciphertext](f, results[i])...)
		}
	}
	assemble := func(vectors []Vector) []interp.Value {
		lifted := slices.Clone(results)
		for i, t := range s.To.Results() {
			if clear := s.From.Results()[i].Stored(); IsCiphertext(t) {
				lifted[i], vectors = decode(f, vectors[:count(t)], clear), vectors[count(t):]
			} else if IsPlaintext(t) {
				lifted[i] = decode(f, vectorsOf(elements[*Plaintext](f, results[i])), clear)
			}
		}
		return lifted
	}
	// A result reads a slot if a flag in that slot comes out of the earlier stages.
	r.report(all, func(at *ir.Op, picked func(*Ciphertext, int) bool) bool {
		owner, earlier := functionOf(m, s, at)
		with, err := boundary.Lift(m, owner, earlier, assemble(flags(all, picked)))
		without, _ := boundary.Lift(m, owner, earlier, assemble(flags(all, func(*Ciphertext, int) bool { return false })))
		return err != nil || !slices.EqualFunc(with, without, num.Same)
	})
	return assemble(r.decrypt(f, all))
}

func flags(ciphertexts []*Ciphertext, picked func(*Ciphertext, int) bool) (vectors []Vector) {
	for _, c := range ciphertexts {
		v := Vector{Ints: make([]int64, len(c.Ints)+len(c.Reals))}
		for i := range v.Ints {
			if picked(c, i) {
				v.Ints[i] = 1
			}
		}
		vectors = append(vectors, v)
	}
	return vectors
}

func vectorsOf(plaintexts []*Plaintext) (vectors []Vector) {
	for _, p := range plaintexts {
		vectors = append(vectors, p.Vector)
	}
	return vectors
}

// recognize takes each ciphertext and plaintext of a hand-written function, or of one from HEIR, as
// a vector of all its slots.
func recognize(f *ir.Op, to *ir.Type) (boundary.Stage, bool) {
	encoded := func(t *ir.Type) bool { return (IsCiphertext(t) || IsPlaintext(t)) && count(t) > 0 }
	if !slices.ContainsFunc(slices.Concat(to.Inputs(), to.Results()), func(t *ir.Type) bool { return encoded(t) || isKey(t) }) {
		return boundary.Stage{}, false
	}
	p := ParamsOf(f)
	if p == nil {
		return boundary.Stage{}, false
	}
	clear := func(types []*ir.Type, attrs func(*ir.Op, int) ir.DictAttr, keepKeys bool) (out []*ir.Type) {
		for i, t := range types {
			if encoded(t) {
				elem := ir.I64
				if p.Scheme == CKKS {
					elem = ir.F64
				}
				layout, _ := attrs(f, i).Get("tensor_ext.original_type").(*ir.DialectAttr)
				if original, ok := layout.Get("originalType").(*ir.Type); ok && original.Elem().IsNumber() {
					elem = original.Elem()
				}
				t = ir.TensorType(append(slices.Clone(t.Shape()), p.Slots), elem)
			}
			if keepKeys || !isKey(t) {
				out = append(out, t)
			}
		}
		return out
	}
	from := ir.FunctionType(clear(to.Inputs(), fn.ArgAttrs, false), clear(to.Results(), fn.ResultAttrs, true))
	return boundary.Stage{From: from}, from != to
}
