package polynomial

import (
	"fmt"
	"math"
	"math/big"
	"slices"

	poly "fhelab/compiler/dialect/polynomial"
	"fhelab/compiler/ir"
	"fhelab/internal/polyhost"
	"fhelab/internal/rlwekit"
	"fhelab/internal/rlweparams"
	"fhelab/internal/tape"
)

// emitter writes a trace as polynomial arithmetic, on ciphertexts as Lattigo has them: under BGV and
// BFV they hold m/t + e, so that every scheme drops a prime by a rounded division.
type emitter struct {
	builder
	*trace
	scales []tape.Scaling
	values []*ir.Value // by entry

	ports      []polyhost.Port
	inputs     map[polyhost.Port]*ir.Value
	sameSource map[any]int
	keyLevels  map[int]int // by shift; 0 is relinearization
	digits     map[*ir.Value][]*ir.Value
}

// input adds an argument, or gives the one that holds the same.
func (e *emitter) input(p polyhost.Port, t *ir.Type, name string) *ir.Value {
	if e.inputs[p] == nil {
		e.inputs[p], e.ports = e.Block().AddArg(t), append(e.ports, p)
		e.inputs[p].Name = name
	}
	return e.inputs[p]
}

func (e *emitter) typeAt(level int) *ir.Type { return e.polynomialType(e.Params.Q[:level+1]) }

// plaintext gives the argument for an entry's plaintext.
func (e *emitter) plaintext(v tape.Value, role polyhost.Role, scale rlwekit.Scale) *ir.Value {
	p, entry := e.plains[v], &e.Entries[v]
	key := identity(p.Plaintext)
	if !p.late {
		key = entry.Plain.Digest()
	}
	if _, seen := e.sameSource[key]; !seen {
		e.sameSource[key] = p.source
	}
	port := polyhost.Port{Role: role, Source: e.sameSource[key], Level: entry.Level, Scale: scale}
	return e.input(port, e.typeAt(entry.Level), fmt.Sprintf("plain%d", len(e.ports)))
}

func (e *emitter) encrypted(v tape.Value, role polyhost.Role, name string) *ir.Value {
	entry := &e.Entries[v]
	port := polyhost.Port{Role: role, Source: e.plains[v].source, Level: entry.Level, Scale: e.scales[v].Scale}
	return e.input(port, ir.TensorType([]int{entry.Degree + 1}, e.typeAt(entry.Level)), name)
}

func (e *emitter) entry(v tape.Value) *ir.Value {
	entry, scaling := &e.Entries[v], e.scales[v]
	var operands [2]*ir.Value
	for i, operand := range entry.Operands() {
		operands[i] = e.values[operand]
	}
	a, b := operands[0], operands[1]
	switch entry.Op {
	case tape.Encrypt:
		if name, isArgument := e.arguments[v]; isArgument {
			return e.encrypted(v, polyhost.Ciphertext, name)
		}
		return e.onFirst(poly.Add, e.encrypted(v, polyhost.Zero, "mask"), e.plaintext(v, polyhost.Message, scaling.Scale))
	case tape.Trivial:
		message := e.plaintext(v, polyhost.Message, scaling.Scale)
		return e.join(message, poly.Zero(e.Builder, message.Type))
	case tape.Add, tape.Sub:
		if factor := scaling.Factor; factor.Residue != 0 && scaling.Corrected == entry.A {
			a = e.scale(a, e.scalar(factor, nil))
		} else if factor.Residue != 0 {
			b = e.scale(b, e.scalar(factor, nil))
		}
		return e.sum(entry.Op == tape.Sub, a, b)
	case tape.AddPlain:
		return e.onFirst(poly.Add, a, e.plaintext(v, polyhost.Message, scaling.Scale))
	case tape.SubPlain:
		return e.onFirst(poly.Sub, a, e.plaintext(v, polyhost.Message, scaling.Scale))
	case tape.Negate:
		return e.negate(a)
	case tape.MulPlain:
		if p := e.plains[v]; !p.late && p.IsConstant() {
			return e.scale(a, e.scalar(scaling.Factor, &entry.Plain.Vector))
		}
		return e.timesEach(a, e.plaintext(v, polyhost.Multiplier, scaling.Factor))
	case tape.Mul:
		return e.multiply(a, b)
	case tape.Relinearize:
		if parts := e.split(a); len(parts) > 2 {
			return e.apply(poly.Add, e.join(parts[:2]...), e.switchKey(parts[2], 0))
		}
		return a
	case tape.Rotate:
		return e.rotate(a, entry.Step)
	case tape.Rescale:
		return e.divideTo(a, entry.Level+1)
	}
	return e.drop(a, entry.Level, scaling.Factor)
}

// scalar is the integer that multiplies by a constant vector, or by 1, at a scale.
func (e *emitter) scalar(scale rlwekit.Scale, constant *rlwekit.Vector) *big.Int {
	if e.Params.Scheme == rlwekit.CKKS {
		if constant != nil {
			scale.Real *= constant.Reals[0]
		}
		rounded, _ := big.NewFloat(math.Round(scale.Real)).Int(nil)
		return rounded
	}
	t, factor := e.Params.T, new(big.Int).SetUint64(scale.Residue)
	if constant != nil {
		factor.Mul(factor, big.NewInt(constant.Ints[0])).Mod(factor, new(big.Int).SetUint64(t))
	}
	return big.NewInt(rlwekit.Centre(factor.Uint64(), t))
}

func (e *emitter) onFirst(def *ir.Def, ciphertext, operand *ir.Value) *ir.Value {
	parts := e.split(ciphertext)
	parts[0] = e.apply(def, parts[0], operand)
	return e.join(parts...)
}

func (e *emitter) sum(subtract bool, a, b *ir.Value) *ir.Value {
	def := poly.Add
	if subtract {
		def = poly.Sub
	}
	if a.Type == b.Type {
		return e.apply(def, a, b)
	}
	parts := e.split(a)
	for i, part := range e.split(b) {
		switch {
		case i < len(parts):
			parts[i] = e.apply(def, parts[i], part)
		case subtract:
			parts = append(parts, e.negate(part))
		default:
			parts = append(parts, part)
		}
	}
	return e.join(parts...)
}

func (e *emitter) drop(a *ir.Value, level int, factor rlwekit.Scale) *ir.Value {
	switch {
	case len(basisOf(a)) == level+1:
		return a
	case e.Params.Scheme == rlwekit.BFV:
		return e.divideTo(a, level+1)
	case factor == rlwekit.Scale{}:
		return e.slice(a, 0, level+1)
	}
	return e.divideTo(e.scale(e.slice(a, 0, level+2), e.scalar(factor, nil)), level+1)
}

func (e *emitter) multiply(a, b *ir.Value) *ir.Value {
	t := new(big.Int).SetUint64(e.Params.T)
	switch e.Params.Scheme {
	case rlwekit.CKKS:
		return e.outer(a, b)
	case rlwekit.BGV:
		return e.outer(e.scale(a, t), b)
	}
	// BFV multiplies over the integers, in a basis that holds the product, and then by t/Q.
	q := basisOf(a)
	wide := e.spareBasis(rlweparams.LogProduct(q) + float64(t.BitLen()+e.Params.LogN+2))
	left := e.extend(nil, a, wide)
	right := left
	if b != a {
		right = e.extend(nil, b, wide)
	}
	whole := e.scale(e.outer(left, right), t)
	return e.convert(e.divide(e.slice(whole, len(q), len(q)+len(wide)), e.slice(whole, 0, len(q))), q)
}

func (e *emitter) spareBasis(bits float64) (basis []uint64) {
	primes := rlweparams.NewPrimes(e.Params.LogN, slices.Concat(e.Params.Q, e.Params.P, []uint64{e.Params.T})...)
	for rlweparams.LogProduct(basis) < bits {
		q, _ := primes.Below(rlweparams.MaxPrimeBits - 1) // there are billions
		basis = append(basis, q)
	}
	return basis
}

// outer multiplies two ciphertexts as polynomials in the secret.
func (e *emitter) outer(a, b *ir.Value) *ir.Value {
	x, y := e.split(a), e.split(b)
	cross := e.apply(poly.Mul, x[0], y[1])
	other := cross
	if a != b {
		other = e.apply(poly.Mul, x[1], y[0])
	}
	return e.join(e.apply(poly.Mul, x[0], y[0]), e.apply(poly.Add, cross, other), e.apply(poly.Mul, x[1], y[1]))
}

// rotate switches keys before it permutes, so all rotations of a ciphertext share its digits.
func (e *emitter) rotate(a *ir.Value, shift int) *ir.Value {
	if shift == 0 {
		return a
	}
	parts := e.split(a)
	switched := e.onFirst(poly.Add, e.switchKey(parts[1], shift), parts[0])
	power := new(big.Int).Exp(big.NewInt(5), big.NewInt(int64(shift)), big.NewInt(2*int64(e.degree)))
	return e.Op(poly.Automorphism, []*ir.Value{switched}, []*ir.Type{a.Type}, ir.Named("power", ir.Int(power.Int64()))).Result()
}

// switchKey is hybrid key switching. Each digit of x has as many primes as P, and is raised to the
// basis of P and Q; their sum of products with the key is then divided by P.
func (e *emitter) switchKey(x *ir.Value, shift int) *ir.Value {
	p, q := e.Params.P, basisOf(x)
	if e.digits[x] == nil {
		for start := 0; start < len(q); start += len(p) {
			end := min(start+len(p), len(q))
			e.digits[x] = append(e.digits[x], e.extend(slices.Concat(p, q[:start]), e.slice(x, start, end), q[end:]))
		}
	}
	var sum *ir.Value
	for i, digit := range e.digits[x] {
		term := e.timesEach(e.slice(e.key(shift, i), 0, len(p)+len(q)), digit)
		if i > 0 {
			term = e.apply(poly.Add, sum, term)
		}
		sum = term
	}
	return e.divide(e.slice(sum, len(p), len(p)+len(q)), e.slice(sum, 0, len(p)))
}

// key gives one digit of a switching key, at the highest level at which the key is used.
func (e *emitter) key(shift, digit int) *ir.Value {
	port, name := polyhost.Port{Role: polyhost.RelinearizationKey, Source: shift, Digit: digit, Level: e.keyLevels[shift]}, "relin"
	if shift != 0 {
		port.Role, name = polyhost.RotationKey, fmt.Sprintf("rot%d", shift)
	}
	t := e.polynomialType(slices.Concat(e.Params.P, e.Params.Q[:port.Level+1]))
	return e.input(port, ir.TensorType([]int{2}, t), fmt.Sprintf("%s_d%d", name, digit))
}

// decrypt evaluates a ciphertext at the secret key.
func (e *emitter) decrypt(ciphertext *ir.Value) (message *ir.Value) {
	level := len(basisOf(ciphertext)) - 1
	secret := e.input(polyhost.Port{Role: polyhost.SecretKey, Level: level}, e.typeAt(level), "secret")
	for _, part := range slices.Backward(e.split(ciphertext)) {
		if message != nil {
			part = e.apply(poly.Add, e.apply(poly.Mul, message, secret), part)
		}
		message = part
	}
	return message
}

// needed marks the entries that lead to a result, and the arguments.
func (t *trace) needed() []bool {
	needed := make([]bool, len(t.Entries))
	for v := range t.arguments {
		needed[v] = true
	}
	for _, r := range t.results {
		needed[r.value] = true
	}
	for v := range slices.Backward(t.Entries) {
		for _, operand := range t.Entries[v].Operands() {
			needed[operand] = needed[operand] || needed[v]
		}
	}
	return needed
}
