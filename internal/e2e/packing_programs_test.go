package e2e

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"fhelab/compiler/ir"
	"fhelab/compiler/num"
)

// tensorProgram writes a random program on tensors of odd sizes and mixed secretness.
type tensorProgram struct {
	*rand.Rand
	elem, suffix string // such as i32 and "i"
	args         []string
	body         strings.Builder
	pool         []tensorValue
	names        int
}

type tensorValue struct {
	name  string
	shape []int
	// bound is above every element's size if the arguments lie in [-2, 2]; depth counts products.
	bound float64
	depth int
}

const argumentLimit = 2

// randomTensorProgram gives a program whose values stay in the range of elem, which is i32 or f64.
func randomTensorProgram(seed uint64, elem string) string {
	p := &tensorProgram{Rand: rand.New(rand.NewPCG(seed, 5)), elem: elem, suffix: elem[:1]}
	first := p.argument(p.shape(), true)
	p.pool = append(p.pool, first)
	steps := []func(tensorValue) tensorValue{p.elementwise, p.elementwise, p.elementwise, p.rotate, p.matmul, p.transpose, p.slice, p.pad, p.concat,
		p.reshape, p.reduce, p.broadcast, p.convolve, p.vectorLoop, p.scalarLoop, p.choose, p.pick, p.recurrence}
	limit := map[string]float64{"i32": 1 << 29, "f64": 2000}[elem]
	for range 1 + p.IntN(7) {
		from := p.pool[max(p.IntN(len(p.pool)), len(p.pool)-1-p.IntN(3))]
		if v := steps[p.IntN(len(steps))](from); v.name != "" && v.bound < limit && v.depth <= 5 && num.Count(v.shape) <= 400 {
			p.pool = append(p.pool, v)
		}
	}
	results := []tensorValue{p.pool[len(p.pool)-1]}
	if p.IntN(3) == 0 {
		results = append(results, p.pool[p.IntN(len(p.pool))])
	}
	var names, types []string
	for _, v := range results {
		names, types = append(names, v.name), append(types, p.typeOf(v.shape))
	}
	return fmt.Sprintf("func.func @main(%s) -> (%s) {\n%s  return %s : %s\n}\n", strings.Join(p.args, ", "),
		strings.Join(types, ", "), p.body.String(), strings.Join(names, ", "), strings.Join(types, ", "))
}

func (p *tensorProgram) shape() (shape []int) {
	sizes := [][]int{{1, 2, 3, 5, 8, 12, 16, 33}, {1, 2, 3, 4, 5, 8}, {1, 2, 3, 4}}
	rank := 1 + p.IntN(3)
	for range rank {
		shape = append(shape, sizes[rank-1][p.IntN(len(sizes[rank-1]))])
	}
	return shape
}

func joinInts(numbers []int, by string) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(numbers), "[]"), " ", by)
}

func (p *tensorProgram) typeOf(shape []int) string {
	return "tensor<" + strings.TrimPrefix(joinInts(shape, "x")+"x", "x") + p.elem + ">"
}

func (p *tensorProgram) fresh() string {
	p.names++
	return fmt.Sprintf("%%v%d", p.names)
}

// op writes a line in which "arith.add?" stands for addi or addf, and gives its result.
func (p *tensorProgram) op(format string, args ...any) string {
	name := p.fresh()
	fmt.Fprintf(&p.body, "  %s = %s\n", name, strings.ReplaceAll(fmt.Sprintf(format, args...), "?", p.suffix))
	return name
}

func (p *tensorProgram) parameter(t string, secret bool) string {
	name := p.fresh()
	p.args = append(p.args, name+": "+t+map[bool]string{true: " {secret.secret}"}[secret])
	return name
}

func (p *tensorProgram) argument(shape []int, secret bool) tensorValue {
	return tensorValue{p.parameter(p.typeOf(shape), secret), shape, argumentLimit, 0}
}

func (p *tensorProgram) number(v int) string {
	if p.suffix == "i" {
		return fmt.Sprint(v)
	}
	return fmt.Sprintf("%.2f", float64(v)*[]float64{1, 0.25}[v&1])
}

func (p *tensorProgram) splat(shape []int, text string) string {
	return p.op("arith.constant dense<%s> : %s", text, p.typeOf(shape))
}

func (p *tensorProgram) constant(shape []int) tensorValue {
	kind := p.IntN(3)
	if kind == 0 {
		return tensorValue{p.splat(shape, p.number(p.IntN(5)-2)), shape, 2, 0}
	}
	var nested func(shape []int) string
	nested = func(shape []int) string {
		if len(shape) == 0 {
			return []string{p.number(2 * p.IntN(2)), p.number(p.IntN(5) - 2)}[kind-1]
		}
		parts := make([]string, shape[0])
		for i := range parts {
			parts[i] = nested(shape[1:])
		}
		return "[" + strings.Join(parts, ", ") + "]"
	}
	return tensorValue{p.splat(shape, nested(shape)), shape, 2, 0}
}

// operand gives an earlier value, a constant, or a new argument.
func (p *tensorProgram) operand(shape []int) tensorValue {
	for _, i := range p.Perm(len(p.pool)) {
		if slices.Equal(p.pool[i].shape, shape) && p.IntN(2) == 0 {
			return p.pool[i]
		}
	}
	if p.IntN(2) == 0 {
		return p.constant(shape)
	}
	return p.argument(shape, p.IntN(2) == 0)
}

func (p *tensorProgram) zeros(shape []int) string { return p.splat(shape, p.number(0)) }

func (p *tensorProgram) elementwise(x tensorValue) tensorValue {
	y, kind := p.operand(x.shape), []string{"add", "sub", "mul"}[p.IntN(3)]
	if p.IntN(2) == 0 {
		x, y = y, x
	}
	v := tensorValue{p.op("arith.%s? %s, %s : %s", kind, x.name, y.name, p.typeOf(x.shape)), x.shape, x.bound + y.bound, max(x.depth, y.depth)}
	if kind == "mul" {
		v.bound, v.depth = x.bound*y.bound, v.depth+1
	}
	return v
}

func (p *tensorProgram) rotate(x tensorValue) tensorValue {
	if len(x.shape) == 0 {
		return tensorValue{}
	}
	by := p.op("arith.constant %d : index", p.IntN(21)-10)
	if p.IntN(5) == 0 {
		by = p.parameter("index", false)
	}
	return tensorValue{p.op("tensor_ext.rotate %s, %s : %s, index", x.name, by, p.typeOf(x.shape)), x.shape, x.bound, x.depth + 1}
}

func (p *tensorProgram) named(op string, x, y tensorValue, shape []int, terms int) tensorValue {
	start := p.operand(shape)
	name := p.op("linalg.%s ins(%s, %s : %s, %s) outs(%s : %s) -> %[7]s", op, x.name, y.name, p.typeOf(x.shape), p.typeOf(y.shape), start.name, p.typeOf(shape))
	return tensorValue{name, shape, start.bound + float64(terms)*x.bound*y.bound, max(x.depth, y.depth, start.depth) + 1}
}

func (p *tensorProgram) matmul(x tensorValue) tensorValue {
	n, s, left := 1+p.IntN(9), x.shape, p.IntN(2) == 0
	switch {
	case len(s) == 1 && left:
		return p.named("dot", x, p.operand(s), nil, s[0])
	case len(s) == 1:
		return p.named("matvec", p.operand([]int{n, s[0]}), x, []int{n}, s[0])
	case len(s) == 2 && left:
		return p.named("matmul", x, p.operand([]int{s[1], n}), []int{s[0], n}, s[1])
	case len(s) == 2:
		return p.named("matmul", p.operand([]int{n, s[0]}), x, []int{n, s[1]}, s[0])
	case len(s) == 3:
		return p.named("batch_matmul", x, p.operand([]int{s[0], s[2], n}), []int{s[0], s[1], n}, s[2])
	}
	return tensorValue{}
}

// convolve takes a tensor of rank 3 as an image, and convolves or pools it.
func (p *tensorProgram) convolve(x tensorValue) tensorValue {
	if len(x.shape) == 2 {
		x = p.reshaped(x, append([]int{1}, x.shape...))
	}
	if len(x.shape) != 3 {
		return tensorValue{}
	}
	stride, dilation, size, filters := 1+p.IntN(2), 1+p.IntN(2), 2+p.IntN(2), 1+p.IntN(3)
	reach := (size-1)*dilation + 1
	x = p.padded(p.reshaped(x, append([]int{1}, x.shape...)), []int{0, 0, reach / 2, reach / 2}, []int{0, 0, reach / 2, reach / 2})
	shape := []int{1, filters, (x.shape[2]-reach)/stride + 1, (x.shape[3]-reach)/stride + 1}
	attrs := fmt.Sprintf(" {dilations = dense<%d> : vector<2xi64>, strides = dense<%d> : vector<2xi64>}", dilation, stride)
	if p.IntN(3) == 0 {
		shape[1] = x.shape[1]
		x = p.named("pooling_nchw_sum"+attrs, x, p.constant([]int{size, size}), shape, size*size)
	} else {
		x = p.named("conv_2d_nchw_fchw"+attrs, x, p.operand([]int{filters, x.shape[1], size, size}), shape, x.shape[1]*size*size)
	}
	return p.reshaped(x, shape[1:])
}

func (p *tensorProgram) transpose(x tensorValue) tensorValue {
	order, shape := p.Perm(len(x.shape)), slices.Clone(x.shape)
	for i, axis := range order {
		shape[i] = x.shape[axis]
	}
	x.name = p.op("linalg.transpose ins(%s : %s) outs(%s : %s) permutation = [%s]", x.name, p.typeOf(x.shape), p.zeros(shape), p.typeOf(shape), joinInts(order, ", "))
	return tensorValue{x.name, shape, x.bound, x.depth + 1}
}

// slice reads a part of x, or replaces one.
func (p *tensorProgram) slice(x tensorValue) tensorValue {
	var offsets, sizes, strides []int
	for _, size := range x.shape {
		offset, stride := p.IntN(size), 1+p.IntN(2)
		offsets, sizes, strides = append(offsets, offset), append(sizes, 1+p.IntN((size-1-offset)/stride+1)), append(strides, stride)
	}
	window := fmt.Sprintf("%s[%s] [%s] [%s]", x.name, joinInts(offsets, ", "), joinInts(sizes, ", "), joinInts(strides, ", "))
	if p.IntN(2) == 0 {
		return tensorValue{p.op("tensor.extract_slice %s : %s to %s", window, p.typeOf(x.shape), p.typeOf(sizes)), sizes, x.bound, x.depth}
	}
	part := p.operand(sizes)
	name := p.op("tensor.insert_slice %s into %s : %s into %s", part.name, window, p.typeOf(sizes), p.typeOf(x.shape))
	return tensorValue{name, x.shape, max(x.bound, part.bound), max(x.depth, part.depth) + 1}
}

func (p *tensorProgram) pad(x tensorValue) tensorValue {
	if len(x.shape) == 0 {
		return tensorValue{}
	}
	var low, high []int
	for range x.shape {
		low, high = append(low, p.IntN(2)), append(high, p.IntN(3))
	}
	return p.padded(x, low, high)
}

func (p *tensorProgram) padded(x tensorValue, low, high []int) tensorValue {
	shape, indices := slices.Clone(x.shape), []string{}
	for axis := range shape {
		shape[axis], indices = shape[axis]+low[axis]+high[axis], append(indices, p.fresh()+": index")
	}
	filler := p.op("arith.constant %s : %s", p.number(p.IntN(4)/3*2), p.elem)
	name := p.op("tensor.pad %s low[%s] high[%s] {\n  ^bb0(%s):\n    tensor.yield %s : %s\n  } : %s to %s", x.name, joinInts(low, ", "), joinInts(high, ", "),
		strings.Join(indices, ", "), filler, p.elem, p.typeOf(x.shape), p.typeOf(shape))
	return tensorValue{name, shape, max(x.bound, 2), x.depth}
}

func (p *tensorProgram) concat(x tensorValue) tensorValue {
	if len(x.shape) == 0 {
		return tensorValue{}
	}
	y, axis, shape := p.operand(x.shape), p.IntN(len(x.shape)), slices.Clone(x.shape)
	shape[axis] *= 2
	name := p.op("tensor.concat dim(%d) %s, %s : (%s, %[4]s) -> %s", axis, x.name, y.name, p.typeOf(x.shape), p.typeOf(shape))
	return tensorValue{name, shape, max(x.bound, y.bound), max(x.depth, y.depth) + 1}
}

func (p *tensorProgram) reshape(x tensorValue) tensorValue {
	count := num.Count(x.shape)
	if by := 2 + p.IntN(3); count%by == 0 {
		return p.reshaped(x, []int{by, count / by})
	}
	return p.reshaped(x, []int{count})
}

func (p *tensorProgram) reshaped(x tensorValue, shape []int) tensorValue {
	sizes := ir.TensorType([]int{len(shape)}, ir.Index)
	name := p.op("tensor.reshape %s(%s) : (%s, %s) -> %s", x.name, p.op("arith.constant dense<[%s]> : %s", joinInts(shape, ", "), sizes), p.typeOf(x.shape), sizes, p.typeOf(shape))
	return tensorValue{name, shape, x.bound, x.depth}
}

func (p *tensorProgram) reduce(x tensorValue) tensorValue {
	if len(x.shape) == 0 {
		return tensorValue{}
	}
	axis := p.IntN(len(x.shape))
	shape, count := slices.Delete(slices.Clone(x.shape), axis, axis+1), x.shape[axis]
	start := p.operand(shape)
	kind, v := "add", tensorValue{"", shape, start.bound + float64(count)*x.bound, max(x.depth, start.depth)}
	if p.IntN(3) == 0 {
		kind, v.bound, v.depth = "mul", start.bound*math.Pow(x.bound, float64(count)), v.depth+count/2+1
	}
	v.name = p.op("linalg.reduce { arith.%s? } ins(%s : %s) outs(%s : %s) dimensions = [%d]", kind, x.name, p.typeOf(x.shape), start.name, p.typeOf(shape), axis)
	return v
}

func (p *tensorProgram) broadcast(x tensorValue) tensorValue {
	axis := p.IntN(len(x.shape) + 1)
	shape := slices.Insert(slices.Clone(x.shape), axis, 1+p.IntN(5))
	x.name = p.op("linalg.broadcast ins(%s : %s) outs(%s : %s) dimensions = [%d]", x.name, p.typeOf(x.shape), p.zeros(shape), p.typeOf(shape), axis)
	return p.elementwise(tensorValue{x.name, shape, x.bound, x.depth + 1})
}

// vectorLoop sums weighted rotations, onto a start that may be public.
func (p *tensorProgram) vectorLoop(x tensorValue) tensorValue {
	if len(x.shape) == 0 {
		return tensorValue{}
	}
	start, weights, trips := p.operand(x.shape), p.operand(x.shape), p.IntN(5)
	name := p.op(`affine.for %%i = 0 to %d iter_args(%%sum = %s) -> (%s) {
    %%turned = tensor_ext.rotate %s, %%i : %[3]s, index
    %%term = arith.mul? %%turned, %[5]s : %[3]s
    %%next = arith.add? %%sum, %%term : %[3]s
    affine.yield %%next : %[3]s
  }`, trips, start.name, p.typeOf(x.shape), x.name, weights.name)
	return tensorValue{name, x.shape, start.bound + float64(trips)*x.bound*weights.bound, max(x.depth, weights.depth, start.depth) + 2}
}

// scalarLoop combines each element with another of a second vector, at a strided index.
func (p *tensorProgram) scalarLoop(x tensorValue) tensorValue {
	count := num.Count(x.shape)
	x = p.reshaped(x, []int{count})
	y, kind := p.operand(x.shape), []string{"sub", "mul"}[p.IntN(2)]
	name := p.op(`affine.for %%i = %d to %d iter_args(%%out = %s) -> (%s) {
    %%j = affine.apply affine_map<(i) -> ((i * %d + %d) mod %[2]d)>(%%i)
    %%a = tensor.extract %[3]s[%%i] : %[4]s
    %%b = tensor.extract %[7]s[%%j] : %[4]s
    %%c = arith.%[8]s? %%a, %%b : %[9]s
    %%next = tensor.insert %%c into %%out[%%i] : %[4]s
    affine.yield %%next : %[4]s
  }`, p.IntN(2), count, x.name, p.typeOf(x.shape), p.IntN(4), p.IntN(5), y.name, kind, p.elem)
	return tensorValue{name, x.shape, (x.bound + 1) * (y.bound + 1), max(x.depth, y.depth) + 2}
}

func (p *tensorProgram) choose(x tensorValue) tensorValue {
	y, t, condition := p.operand(x.shape), p.typeOf(x.shape), p.parameter("i1", p.IntN(3) > 0)
	if p.IntN(3) == 0 {
		condition = p.op("arith.%s %s, %s : i1", []string{"andi", "ori", "xori"}[p.IntN(3)], condition, p.parameter("i1", p.IntN(2) == 0))
	}
	name := p.op("scf.if %s -> (%s) {\n    scf.yield %s : %[2]s\n  } else {\n    scf.yield %[4]s : %[2]s\n  }", condition, t, x.name, y.name)
	return tensorValue{name, x.shape, x.bound + y.bound, max(x.depth, y.depth, 1) + 1}
}

// pick copies an element to an index that is a public argument, and so 0 or 1.
func (p *tensorProgram) pick(x tensorValue) tensorValue {
	if len(x.shape) != 1 || x.shape[0] < 2 {
		return tensorValue{}
	}
	element := p.op("tensor.extract %s[%s] : %s", x.name, p.parameter("index", false), p.typeOf(x.shape))
	name := p.op("tensor.insert %s into %s[%s] : %s", element, x.name, p.parameter("index", false), p.typeOf(x.shape))
	return tensorValue{name, x.shape, 4 * x.bound, x.depth + 2}
}

// recurrence runs Horner's rule, or Newton's iteration for a reciprocal, for a few trips.
func (p *tensorProgram) recurrence(x tensorValue) tensorValue {
	start, c, trips := p.operand(x.shape), p.operand(x.shape), 1+p.IntN(5)
	newton := p.IntN(3) == 0
	v, end := tensorValue{"", x.shape, start.bound, max(x.depth, start.depth, c.depth) + (trips+1)/2}, "affine.yield %e"
	for range trips {
		g := v.bound
		if v.bound = max(x.bound, 1)*g + c.bound; newton {
			v.bound, v.depth = v.bound*g, v.depth+1
			end = "%next = arith.mul? %g, %e : " + p.typeOf(x.shape) + "\n    affine.yield %next"
		}
	}
	v.name = p.op(`affine.for %%i = 0 to %d iter_args(%%g = %s) -> (%s) {
    %%xg = arith.mul? %s, %%g : %[3]s
    %%e = arith.%[5]s? %%xg, %[6]s : %[3]s
    %[7]s : %[3]s
  }`, trips, start.name, p.typeOf(x.shape), x.name, []string{"add", "sub"}[p.IntN(2)], c.name, end)
	return v
}
