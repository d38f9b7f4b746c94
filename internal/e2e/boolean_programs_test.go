package e2e

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
	"fhelab/internal/gate"
)

// An integerWriter writes a random program on secret and public integers that is defined on all arguments.
type integerWriter struct {
	*rand.Rand
	text    strings.Builder
	widths  []int
	scalars map[int][]string // by width
	tensors []string         // of four elements of the first width
	indices []string         // from 0 to 3
	count   int
}

// randomIntegerProgram gives the program of a seed, on integers of at most maxWidth bits.
func randomIntegerProgram(seed uint64, maxWidth int) string {
	w := &integerWriter{Rand: rand.New(rand.NewPCG(seed, 11)), scalars: map[int][]string{}}
	choices := []int{2, 3, 4, 5, 8, 8, 8, 13, 16, 32, 64}
	for range 2 {
		w.widths = append(w.widths, min(maxWidth, choices[w.IntN(len(choices))]))
	}
	a, b := w.widths[0], w.widths[1]
	w.scalars[a], w.tensors = []string{"%x"}, []string{"%t"}
	w.scalars[b] = append(w.scalars[b], "%y")
	w.statements(2+w.IntN(7), 2)
	first, second := w.scalar(a), w.scalar(b)
	return fmt.Sprintf("func.func @f(%%x: i%[1]d {secret.secret}, %%y: i%[2]d%[3]s, %%t: tensor<4xi%[1]d>%[4]s) -> (i%[1]d, i%[2]d, tensor<4xi%[1]d>) {\n"+
		"%[5]sreturn %[6]s, %[7]s, %[8]s : i%[1]d, i%[2]d, tensor<4xi%[1]d>\n}",
		a, b, w.one(" {secret.secret}", ""), w.one(" {secret.secret}", " {secret.secret}", ""), &w.text, first, second, w.tensors[len(w.tensors)-1])
}

func (w *integerWriter) one(choices ...string) string { return choices[w.IntN(len(choices))] }

func (w *integerWriter) fresh() string {
	w.count++
	return fmt.Sprintf("%%v%d", w.count)
}

func (w *integerWriter) let(format string, args ...any) string {
	name := w.fresh()
	fmt.Fprintf(&w.text, "%s = %s\n", name, fmt.Sprintf(format, args...))
	return name
}

func (w *integerWriter) number(width int) int64 { return num.Wrap(edgyInteger(w.Rand, width), width) }

// scalar gives a recent value of a width, perhaps by a cast.
func (w *integerWriter) scalar(width int) string {
	from := width
	if len(w.scalars[width]) == 0 || w.IntN(5) == 0 {
		from = w.widths[w.IntN(2)]
	}
	list := w.scalars[from]
	v := list[max(0, len(list)-1-w.IntN(3)*w.IntN(3))]
	switch {
	case from < width:
		return w.let("arith.%s %s : i%d to i%d", w.one("extsi", "extui"), v, from, width)
	case from > width:
		return w.let("arith.trunci %s : i%d to i%d", v, from, width)
	}
	return v
}

func (w *integerWriter) operand(width int) string {
	if w.IntN(3) == 0 {
		return w.let("arith.constant %d : i%d", w.number(width), width)
	}
	return w.scalar(width)
}

func (w *integerWriter) condition(width int) string {
	return w.let("arith.cmpi %s, %s, %s : i%d", w.one(strings.Fields("eq ne slt sle sgt sge ult ule ugt uge")...), w.scalar(width), w.operand(width), width)
}

func (w *integerWriter) index() string {
	switch {
	case len(w.indices) > 0 && w.IntN(4) > 0:
		return w.one(w.indices...)
	case w.IntN(2) == 0:
		return w.let("arith.constant %d : index", w.IntN(4))
	}
	return w.let("arith.index_castui %s : i2 to index", w.scalar(2))
}

// nested writes a region that yields a scalar of a width and a tensor.
func (w *integerWriter) nested(yield string, width, depth int, prepare func()) {
	scalars, tensors, indices := map[int][]string{}, w.tensors, w.indices
	for k, list := range w.scalars {
		scalars[k] = list
	}
	prepare()
	w.statements(1+w.IntN(3), depth-1)
	v := w.scalar(width)
	fmt.Fprintf(&w.text, "%s %s, %s : i%d, tensor<4xi%d>\n}\n", yield, v, w.tensors[len(w.tensors)-1], width, w.widths[0])
	w.scalars, w.tensors, w.indices = scalars, tensors, indices
}

func (w *integerWriter) statements(count, depth int) {
	tensor := fmt.Sprintf("tensor<4xi%d>", w.widths[0])
	for range count {
		width, v := w.widths[w.IntN(2)], ""
		switch w.IntN(20 + 5*min(depth, 1)) {
		case 0:
			v = w.let("arith.select %s, %s, %s : i%d", w.condition(w.widths[w.IntN(2)]), w.operand(width), w.operand(width), width)
		case 1:
			divisor := w.let("arith.ori %s, %s : i%d", w.operand(width), w.let("arith.constant 1 : i%d", width), width)
			if w.IntN(3) == 0 {
				divisor = w.let("arith.constant %d : i%d", max(1, w.number(width)), width)
			}
			v = w.let("arith.%s %s, %s : i%d", w.one(strings.Fields("divsi divui remsi remui ceildivsi ceildivui floordivsi")...), w.scalar(width), divisor, width)
		case 2:
			v = w.let("math.%s %s : i%d", w.one("absi", "ctlz", "cttz", "ctpop"), w.scalar(width), width)
		case 3, 4:
			width = w.widths[0]
			v = w.let("tensor.extract %s[%s] : %s", w.one(w.tensors...), w.index(), tensor)
		case 5, 6:
			w.tensors = append(w.tensors, w.let("tensor.insert %s into %s[%s] : %s", w.operand(w.widths[0]), w.tensors[len(w.tensors)-1], w.index(), tensor))
			continue
		case 7:
			k := w.let("arith.constant dense<[%d, %d, %d, %d]> : %s", w.number(w.widths[0]), w.number(w.widths[0]), w.number(w.widths[0]), w.number(w.widths[0]), tensor)
			w.tensors = append(w.tensors, k, w.let("arith.%s %s, %s : %s", w.one("addi", "muli", "xori", "maxsi"), w.one(w.tensors...), k, tensor))
			continue
		case 8:
			a, b := w.scalar(width), w.operand(width)
			v = w.fresh()
			fmt.Fprintf(&w.text, "%s:2 = arith.%s %s, %s : i%d\n", v, w.one("mulsi_extended", "mului_extended"), a, b, width)
			v += "#1"
		case 9:
			w.tensors = append(w.tensors, w.moved(tensor))
			continue
		case 10:
			v = w.throughFloats(width)
		case 11:
			x := w.scalar(width)
			sum := w.let("arith.%s %s, %s : i%d", w.one("addi", "subi"), x, w.operand(width), width)
			sides := w.one(x+", "+sum, sum+", "+x)
			w.scalars[width] = append(w.scalars[width], sum)
			v = w.let("arith.select %s, %s : i%d", w.condition(width), sides, width)
		case 12:
			base := w.let("arith.ori %s, %s : i%d", w.scalar(width), w.let("arith.constant 1 : i%d", width), width)
			if v = w.let("math_ext.sign %s : i%d", w.scalar(width), width); width <= 8 {
				v = w.let("math.ipowi %s, %s : i%d", base, w.one(v, w.operand(width)), width)
			}
		case 13:
			x, zero := w.scalar(width), w.let("arith.constant 0 : i%d", width)
			negated := w.let("arith.subi %s, %s : i%d", zero, x, width)
			test := w.let("arith.cmpi %s, %s : i%d", w.one("slt", "sle", "sgt", "sge", "ugt"), w.one(x+", "+zero, zero+", "+x), width)
			v = w.let("arith.select %s, %s : i%d", test, w.one(x+", "+negated, negated+", "+x), width)
		case 14:
			v = w.let("arith.muli %[1]s, %[1]s : i%d", w.scalar(width), width)
		case 20:
			v, width = w.throughMemory(), w.widths[0]
		case 21:
			on := w.let("arith.index_cast %s : i%d to index", w.scalar(width), width)
			v = w.fresh()
			fmt.Fprintf(&w.text, "%s:2 = scf.index_switch %s -> i%d, %s\n", v, w.one(on, w.index()), width, tensor)
			for _, label := range []string{"case 1", "case -1", "default"} {
				w.text.WriteString(label + " {\n")
				w.nested("scf.yield", width, depth, func() {})
			}
			v, w.tensors = v+"#0", append(w.tensors, v+"#1")
		case 22, 23:
			initial, i, carried, whole := w.operand(width), w.fresh(), w.fresh(), w.fresh()
			v = w.fresh()
			fmt.Fprintf(&w.text, "%s:2 = affine.for %s = 0 to %d iter_args(%s = %s, %s = %s) -> (i%d, %s) {\n", v, i, w.IntN(5), carried, initial, whole, w.one(w.tensors...), width, tensor)
			w.nested("affine.yield", width, depth, func() {
				w.scalars[width], w.tensors, w.indices = append(w.scalars[width], carried), append(w.tensors, whole), append(w.indices, i)
			})
			v, w.tensors = v+"#0", append(w.tensors, v+"#1")
		case 24:
			condition := w.condition(width)
			v = w.fresh()
			fmt.Fprintf(&w.text, "%s:2 = scf.if %s -> (i%d, %s) {\n", v, condition, width, tensor)
			w.nested("scf.yield", width, depth, func() {})
			w.text.WriteString("else {\n")
			w.nested("scf.yield", width, depth, func() {})
			v, w.tensors = v+"#0", append(w.tensors, v+"#1")
		default:
			name := w.one(strings.Fields("addi addi subi muli muli andi ori xori shli shrsi shrui maxsi maxui minsi minui")...)
			v = w.let("arith.%s %s, %s : i%d", name, w.scalar(width), w.operand(width), width)
		}
		w.scalars[width] = append(w.scalars[width], v)
	}
}

// moved rotates a tensor, or copies a part of it to another place.
func (w *integerWriter) moved(tensor string) string {
	if width := w.widths[w.IntN(2)]; w.IntN(2) == 0 {
		return w.let("tensor_ext.rotate %s, %s : %s, i%d", w.one(w.tensors...), w.scalar(width), tensor, width)
	}
	pair := fmt.Sprintf("tensor<2xi%d>", w.widths[0])
	from, to := w.let("affine.apply affine_map<(d) -> (d floordiv 2)>(%s)", w.index()), w.let("affine.min affine_map<(d) -> (d, 2)>(%s)", w.index())
	part := w.let("tensor.extract_slice %s[%s] [2] [2] : %s to %s", w.one(w.tensors...), from, tensor, pair)
	return w.let("tensor.insert_slice %s into %s[%s] [2] [1] : %s into %s", part, w.one(w.tensors...), to, pair, tensor)
}

// throughFloats gives a function of a few bits that is written with floats.
func (w *integerWriter) throughFloats(width int) string {
	x := w.let("arith.%s %s : i5 to f32", w.one("sitofp", "uitofp"), w.scalar(5))
	y := w.let("math.%s %s : f32", w.one("sin", "tanh", "erf"), w.let("arith.mulf %s, %s : f32", x, w.let("arith.constant 0.3 : f32")))
	y = w.let("arith.mulf %s, %s : f32", y, w.let("arith.constant 20.0 : f32"))
	larger := w.let("arith.select %s, %s, %s : f32", w.let("arith.cmpf ogt, %s, %s : f32", x, y), x, y)
	return w.let("arith.fptosi %s : f32 to i%d", larger, width)
}

// throughMemory stores to a buffer in nested loops and conditions, and reads it.
func (w *integerWriter) throughMemory() string {
	width := w.widths[0]
	memref := fmt.Sprintf("memref<4xi%d>", width)
	a, b := w.let("memref.alloc() : %s", memref), w.let("memref.alloc() : %s", memref)
	var write func(depth int)
	write = func(depth int) {
		for range 1 + w.IntN(3) {
			switch w.IntN(4 + 3*min(depth, 1)) {
			case 0:
				fmt.Fprintf(&w.text, "memref.copy %s : %s to %s\n", w.one(a+", "+b, b+", "+a), memref, memref)
			case 1:
				fmt.Fprintf(&w.text, "memref.store %s, %s[%s] : %s\n", w.let("memref.load %s[%s] : %s", a, w.index(), memref), w.one(a, b), w.index(), memref)
			case 2, 3:
				fmt.Fprintf(&w.text, "affine.store %s, %s[3 - %s] : %s\n", w.operand(width), w.one(a, a, b), w.index(), memref)
			case 4:
				i, outer := w.fresh(), w.indices
				fmt.Fprintf(&w.text, "affine.for %s = 0 to %d {\n", i, w.IntN(4))
				w.indices = append(w.indices, i)
				write(depth - 1)
				w.indices = outer
				w.text.WriteString("}\n")
			default:
				fmt.Fprintf(&w.text, "scf.if %s {\n", w.condition(width))
				write(depth - 1)
				if w.IntN(2) == 0 {
					w.text.WriteString("} else {\n")
					write(depth - 1)
				}
				w.text.WriteString("}\n")
			}
		}
	}
	write(2)
	sum := w.scalar(width)
	for i := range 4 {
		sum = w.let("arith.addi %s, %s : i%d", sum, w.let("affine.load %s[%d] : %s", a, i, memref), width)
	}
	return sum
}

// edgyInteger favours the values at which arithmetic goes wrong.
func edgyInteger(r *rand.Rand, width int) int64 {
	return []int64{r.Int64N(9) - 4, 1<<r.IntN(width) - r.Int64N(2), int64(r.Uint64()) >> r.IntN(64), int64(r.Uint64())}[r.IntN(4)]
}

func edgyArgs(r *rand.Rand, types []*ir.Type) (args []interp.Value) {
	for _, t := range types {
		elements := make([]int64, gate.Count(t))
		for i := range elements {
			elements[i] = num.Wrap(edgyInteger(r, gate.Width(t)), gate.Width(t))
		}
		args = append(args, gate.Shaped(elements, t))
	}
	return args
}
