package scalars_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"fhelab/compiler/diag"
	"fhelab/compiler/eval"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
	"fhelab/compiler/pass"
	"fhelab/compiler/syntax"
	"fhelab/internal/golden"
	_ "fhelab/passes"
)

func TestGolden(t *testing.T) { golden.Run(t, "testdata/*.txtar") }

func TestSaysWhatStaysWholeAndWhy(t *testing.T) {
	m := golden.Parse(t, `func.func @f(%big: tensor<9xi8>, %open: tensor<?xi8>, %table: tensor<2xi8>, %i: index) -> i8 {
  %looked = arith.addi %table, %table : tensor<2xi8>
  %x = tensor.extract %looked[%i] : tensor<2xi8>
  return %x : i8
}`)
	var notices strings.Builder
	ctx := diag.Listen(t.Context(), diag.Listener{Notice: func(text string) { notices.WriteString(text) }})
	if _, err := pass.Run(ctx, m, pass.Inputs{}, "--convert-tensor-to-scalars"); err != nil {
		t.Fatal(err)
	}
	want := `these tensors stay whole:
  %big in @f: it has 9 elements, and max-size is 8
  %open in @f: its shape is dynamic
  %looked in @f: 'tensor.extract' has an index that is not constant`
	if notices.String() != want {
		t.Errorf("got:\n%s\nwant:\n%s", &notices, want)
	}
}

// generator writes a random function on tensors of one element type.
type generator struct {
	*rapid.T
	elem      string
	text      strings.Builder
	callees   strings.Builder
	values    []value
	names     int
	runTimeAt bool // indices may come from the argument %at
}

type value struct {
	name  string
	shape []int
}

func (g *generator) number(low, high int) int { return rapid.IntRange(low, high).Draw(g.T, "n") }

func (g *generator) typeOf(shape []int) string {
	var sizes strings.Builder
	for _, size := range shape {
		fmt.Fprintf(&sizes, "%dx", size)
	}
	return "tensor<" + sizes.String() + g.elem + ">"
}

func (g *generator) fresh() string {
	g.names++
	return fmt.Sprintf("%%v%d", g.names)
}

func (g *generator) op(format string, args ...any) string {
	name := g.fresh()
	fmt.Fprintf(&g.text, "%s = "+format+"\n", append([]any{name}, args...)...)
	return name
}

func (g *generator) shape() (shape []int) {
	for range g.number(0, 3) {
		shape = append(shape, g.number(1, 3))
	}
	return shape
}

func (g *generator) literal() string {
	if g.elem == "f32" {
		return fmt.Sprintf("%d.5", g.number(-3, 3))
	}
	return fmt.Sprint(g.number(-100, 100))
}

func list[T any](items []T) string { return strings.ReplaceAll(fmt.Sprint(items), " ", ", ") }

func (g *generator) indices(shape []int) string {
	var names []string
	for _, size := range shape {
		switch at := g.op("arith.constant %d : index", g.number(0, size-1)); {
		case size > 1 && g.runTimeAt && g.number(0, 3) == 0:
			names = append(names, "%at")
		case g.number(0, 3) == 0:
			names = append(names, g.op("affine.apply affine_map<(i) -> (%d - i)>(%s)", size-1, at))
		default:
			names = append(names, at)
		}
	}
	return list(names)
}

func (g *generator) any() value { return g.values[g.number(0, len(g.values)-1)] }

func (g *generator) scalar() string {
	v := g.any()
	return g.op("tensor.extract %s%s : %s", v.name, g.indices(v.shape), g.typeOf(v.shape))
}

// like gives a value of a shape: an old one or a new one.
func (g *generator) like(shape []int) string {
	t := g.typeOf(shape)
	old := slices.DeleteFunc(slices.Clone(g.values), func(v value) bool { return !slices.Equal(v.shape, shape) })
	switch choice := g.number(0, 7); {
	case choice > 3 && len(old) > 0:
		return old[g.number(0, len(old)-1)].name
	case choice == 0:
		return g.op("tensor.empty() : %s", t)
	case choice == 1:
		return g.op("tensor.splat %s : %s", g.scalar(), t)
	case choice == 2:
		return g.op("arith.constant dense<%s> : %s", g.dense(shape), t)
	}
	var elements []string
	for range num.Count(shape) {
		elements = append(elements, g.scalar())
	}
	return g.op("tensor.from_elements %s : %s", strings.Join(elements, ", "), t)
}

func (g *generator) dense(shape []int) string {
	if len(shape) == 0 {
		return g.literal()
	}
	var rows []string
	for range shape[0] {
		rows = append(rows, g.dense(shape[1:]))
	}
	return "[" + strings.Join(rows, ",") + "]"
}

func (g *generator) window(shape []int) (text string, sizes []int) {
	var offsets, strides []int
	for _, size := range shape {
		offset, stride := g.number(0, size-1), g.number(1, 2)
		offsets, strides, sizes = append(offsets, offset), append(strides, stride), append(sizes, g.number(1, (size-1-offset)/stride+1))
	}
	return list(offsets) + list(sizes) + list(strides), sizes
}

// body writes a region that gives a value of a shape, with more values in sight.
func (g *generator) body(depth int, shape []int, terminator string, more ...value) {
	outer := g.values
	g.values = slices.Concat(outer, more)
	for range g.number(1, 3) {
		g.step(depth + 1)
	}
	fmt.Fprintf(&g.text, "%s %s : %s\n}", terminator, g.like(shape), g.typeOf(shape))
	g.values = outer
}

func (g *generator) step(depth int) {
	v := g.any()
	t, out := g.typeOf(v.shape), value{shape: v.shape}
	suffix, compare := "i", "arith.cmpi slt"
	if g.elem == "f32" {
		suffix, compare = "f", "arith.cmpf olt"
	}
	switch choice := g.number(0, 14-5*min(depth/2, 1)); {
	case choice == 0:
		out.name = g.op("arith.%s%s %s, %s : %s", []string{"add", "sub", "mul"}[g.number(0, 2)], suffix, v.name, g.like(v.shape), t)
	case choice == 1:
		mask := g.op("%s, %s, %s : %s", compare, v.name, g.like(v.shape), t)
		out.name = g.op("arith.select %s, %s, %s : %s, %s", mask, v.name, g.like(v.shape), strings.Replace(t, g.elem+">", "i1>", 1), t)
	case choice == 2:
		out.name = g.op("tensor.insert %s into %s%s : %s", g.scalar(), v.name, g.indices(v.shape), t)
	case choice == 3:
		shape := []int{num.Count(v.shape)}
		if out.shape = slices.Clone(v.shape); g.number(0, 1) == 0 && len(v.shape) > 0 {
			slices.Reverse(out.shape)
			shape = out.shape
		}
		sizes := g.op("arith.constant dense<%s> : tensor<%dxindex>", list(shape), len(shape))
		out = value{g.op("tensor.reshape %s(%s) : (%s, tensor<%dxindex>) -> %s", v.name, sizes, t, len(shape), g.typeOf(shape)), shape}
	case choice < 10 && len(v.shape) == 0:
		out = value{g.op("tensor.expand_shape %s [] output_shape [1, 1] : %s into %s", v.name, t, g.typeOf([]int{1, 1})), []int{1, 1}}
	case choice == 4:
		window, sizes := g.window(v.shape)
		out = value{g.op("tensor.extract_slice %s%s : %s to %s", v.name, window, t, g.typeOf(sizes)), sizes}
	case choice == 5:
		window, sizes := g.window(v.shape)
		out.name = g.op("tensor.insert_slice %s into %s%s : %s into %s", g.like(sizes), v.name, window, g.typeOf(sizes), t)
	case choice == 6 && num.Count(v.shape) <= 12:
		axis := g.number(0, len(v.shape)-1)
		out.shape = slices.Clone(v.shape)
		out.shape[axis] *= 2
		out.name = g.op("tensor.concat dim(%d) %s, %s : (%s, %s) -> %s", axis, v.name, g.like(v.shape), t, t, g.typeOf(out.shape))
	case choice == 7:
		out.shape = []int{num.Count(v.shape)}
		out.name = g.op("tensor.collapse_shape %s [%s] : %s into %s", v.name, list([]int{0, 1, 2}[:len(v.shape)]), t, g.typeOf(out.shape))
	case choice == 8 && len(v.shape) == 1 && v.shape[0] <= 12:
		fill := g.scalar()
		out.shape = []int{v.shape[0] + 3}
		out.name = g.op("tensor.pad %s low[1] high[2] {\n^bb0(%s: index):\ntensor.yield %s : %s\n} : %s to %s", v.name, g.fresh(), fill, g.elem, t, g.typeOf(out.shape))
	case choice < 10:
		out.name = g.op("tensor_ext.rotate %s, %s : %s, index", v.name, g.op("arith.constant %d : index", g.number(-4, 4)), t)
	case choice == 10:
		carried := value{g.fresh(), v.shape}
		out.name = g.op("affine.for %s = 0 to %d iter_args(%s = %s) -> (%s) {", g.fresh(), g.number(0, 3), carried.name, v.name, t)
		g.body(depth, v.shape, "affine.yield", carried)
	case choice == 11:
		carried := value{g.fresh(), v.shape}
		out.name = g.op("scf.for %s = %%at to %%three step %%one iter_args(%s = %s) -> (%s) {", g.fresh(), carried.name, v.name, t)
		g.body(depth, v.shape, "scf.yield", carried)
	case choice < 14:
		terminator := "scf.yield"
		if choice == 12 {
			out.name = g.op("scf.if %s -> (%s) {", g.op("%s, %s, %s : %s", compare, g.scalar(), g.scalar(), g.elem), t)
		} else {
			out.name, terminator = g.op("affine.if affine_set<(i) : (i == 0)>(%%at) -> %s {", t), "affine.yield"
		}
		g.body(depth, v.shape, terminator)
		g.text.WriteString(" else {\n")
		g.body(depth, v.shape, terminator)
	default:
		callee := g.fresh()[1:]
		fmt.Fprintf(&g.callees, "func.func private @%s(%%a: %s, %%b: %[2]s) -> %[2]s {\n%%c = arith.sub%s %%a, %%b : %[2]s\nreturn %%c : %[2]s\n}\n", callee, t, suffix)
		out.name = g.op("func.call @%s(%s, %s) : (%s, %s) -> %s", callee, v.name, g.like(v.shape), t, t, t)
	}
	g.text.WriteString("\n")
	g.values = append(g.values, out)
}

func (g *generator) module() string {
	g.values = []value{{"%a", g.shape()}, {"%b", g.shape()}}
	for range g.number(4, 12) {
		g.step(0)
	}
	var names, types []string
	for _, v := range g.values[2:] {
		names, types = append(names, v.name), append(types, g.typeOf(v.shape))
	}
	return fmt.Sprintf("func.func @f(%%a: %s, %%at: index, %%b: %s) -> (%s) {\n%%one = arith.constant 1 : index\n%%three = arith.constant 3 : index\n%sreturn %s : %[3]s\n}\n%[6]s",
		g.typeOf(g.values[0].shape), g.typeOf(g.values[1].shape), strings.Join(types, ", "), &g.text, strings.Join(names, ", "), &g.callees)
}

func TestRandomProgramsAgreeBeforeAndAfter(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		maxSize := rapid.SampledFrom([]int{1000, 8, 3}).Draw(t, "max-size")
		g := &generator{T: t, elem: rapid.SampledFrom([]string{"i16", "f32", "i128"}).Draw(t, "element"), runTimeAt: maxSize < 1000}
		before := golden.Parse(t, g.module())
		after := golden.RoundTrip(t, golden.Compile(t, before, fmt.Sprintf("--convert-tensor-to-scalars=max-size=%d", maxSize)))
		entry, _ := eval.FindEntry(before, "")
		args, _ := eval.RandomArgs(entry.Source.Inputs(), rapid.Uint64().Draw(t, "seed"), 100)
		want, _ := golden.Eval(t, before, args)
		if got, _ := golden.Eval(t, after, args); eval.Compare(got, want).Size != 0 {
			t.Fatalf("the results differ after the pass, on:\n%s", syntax.Print(before))
		}
		for op := range after.Top.Walk() {
			if !g.runTimeAt && slices.ContainsFunc(ir.TypesOf(slices.Concat(op.Operands(), op.Results)), (*ir.Type).IsTensor) {
				t.Fatalf("%s is left on tensors in:\n%s", op.Name(), syntax.Print(after))
			}
		}
	})
}
