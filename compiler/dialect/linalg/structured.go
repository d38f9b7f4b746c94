// Package linalg is upstream MLIR's loop nests over whole tensors or memrefs. View shows every op but
// softmax in one form, so that nothing else needs a case for each.
package linalg

import (
	"errors"
	"fmt"
	"slices"

	_ "fhelab/compiler/dialect/builtin" // the implied bodies are built in modules of their own
	"fhelab/compiler/dialect/internal/flow"
	"fhelab/compiler/dialect/internal/indexing"
	"fhelab/compiler/ir"
)

// kind is what tells one structured op from another.
type kind struct {
	// outputs counts the operands, at the end, that are outputs.
	outputs func(op *ir.Op) int
	// maps gives a map for each operand, or says why it cannot.
	maps func(op *ir.Op) ([]*ir.AffineMap, error)
	// body is nil for an op that has a region. It gives nil for element types that it cannot take.
	body func(b *ir.Builder, op *ir.Op, elements []*ir.Value) *ir.Value
}

var kinds = ir.NewSlot[*kind]()

// Structured is a nest of loops. At each point, every map picks an element of its operand, and the
// body computes new elements of the outputs from them.
type Structured struct {
	Op *ir.Op
	// Inputs may be scalars. Outputs are tensors, which start the op's results, or memrefs, which it writes.
	Inputs, Outputs []*ir.Value
	// Maps lead from the loops to an index of each input and then of each output.
	Maps []*ir.AffineMap
	// Ranges holds the trips of each loop, or ir.Dynamic.
	Ranges []int
	// Reduction marks the loops along which an output accumulates.
	Reduction []bool
}

// View gives the structure of a valid op, if it has one.
func View(op *ir.Op) (Structured, bool) {
	if kinds.Of(op.Def) == nil {
		return Structured{}, false
	}
	s, err := view(op)
	return s, err == nil
}

func view(op *ir.Op) (s Structured, err error) {
	k, operands := kinds.Of(op.Def), op.Operands()
	first := len(operands) - k.outputs(op)
	if first == len(operands) {
		return s, errors.New("needs an operand in outs(...)")
	}
	s = Structured{Op: op, Inputs: operands[:first:first], Outputs: operands[first:]}
	if err := indexing.CheckRanked(ir.TypesOf(operands)...); err != nil {
		return s, err
	}
	if s.Maps, err = k.maps(op); err != nil {
		return s, err
	}
	if len(s.Maps) != len(operands) {
		return s, fmt.Errorf("needs %d operands, one for each indexing map, and has %d", len(s.Maps), len(operands))
	}
	shapes := make([][]int, len(operands))
	for i, m := range s.Maps {
		if shapes[i] = operands[i].Type.Shape(); len(m.Results) != len(shapes[i]) {
			return s, fmt.Errorf("needs operand %d to have rank %d, but it has type %s", i, len(m.Results), operands[i].Type)
		}
		if m.Symbols > 0 || m.Dims != s.Maps[0].Dims {
			return s, fmt.Errorf("needs maps of %d dimensions and no symbols, not %s", s.Maps[0].Dims, ir.Text(m))
		}
	}
	if s.Ranges, err = ranges(s.Maps, shapes); err != nil {
		return s, err
	}
	s.Reduction, err = reductions(op, s.Maps[first])
	return s, err
}

// ranges finds each loop's trips from the operands that it indexes directly, and checks the other indices.
func ranges(maps []*ir.AffineMap, shapes [][]int) ([]int, error) {
	trips := slices.Repeat([]int{ir.Dynamic}, maps[0].Dims)
	source := make([]int, len(trips)) // one more than the operand that gave the trips
	for i, m := range maps {
		for axis, e := range m.Results {
			switch size := shapes[i][axis]; {
			case e.Kind != ir.AffineDim:
			case trips[e.Value] == ir.Dynamic:
				trips[e.Value], source[e.Value] = size, i+1
			case size != ir.Dynamic && size != trips[e.Value]:
				return nil, fmt.Errorf("needs dimension %d of operand %d to have size %d, to match operand %d, but it has %d",
					axis, i, trips[e.Value], source[e.Value]-1, size)
			}
		}
	}
	if loop := slices.Index(source, 0); loop >= 0 {
		return nil, fmt.Errorf("has no operand whose shape gives the range of loop d%d", loop)
	}
	if slices.Contains(trips, ir.Dynamic) || slices.Contains(trips, 0) {
		return trips, nil
	}
	for i, m := range maps {
		for axis, e := range m.Results {
			if form, ok := linearOf(e, m.Dims); ok && shapes[i][axis] != ir.Dynamic && !indexing.Reaches(form.offset, trips, form.strides, shapes[i][axis]) {
				return nil, outOfBounds(i, axis, shapes[i])
			}
		}
	}
	return trips, nil
}

func outOfBounds(operand, axis int, shape []int) error {
	return fmt.Errorf("runs out of the bounds of dimension %d of operand %d, whose shape is %s", axis, operand, indexing.Text(shape))
}

// linear is offset + point·strides.
type linear struct {
	offset  int
	strides []int
}

func linearOf(e *ir.AffineExpr, loops int) (linear, bool) {
	form := linear{strides: make([]int, loops)}
	ok := form.add(e, 1)
	return form, ok
}

// add adds a multiple of an expression, if that is linear.
func (l *linear) add(e *ir.AffineExpr, times int) bool {
	switch e.Kind {
	case ir.AffineConst:
		l.offset += times * int(e.Value)
	case ir.AffineDim:
		l.strides[e.Value] += times
	case ir.AffineAdd:
		return l.add(e.LHS, times) && l.add(e.RHS, times)
	default:
		return e.Kind == ir.AffineMul && e.RHS.Kind == ir.AffineConst && l.add(e.LHS, times*int(e.RHS.Value))
	}
	return true
}

func reductions(op *ir.Op, output *ir.AffineMap) ([]bool, error) {
	reduction := make([]bool, output.Dims)
	if op.Name() != "linalg.generic" {
		axes, ok := indexing.Axes(output)
		if !ok {
			return nil, errors.New("needs an output whose map lists distinct loops")
		}
		for loop := range reduction {
			reduction[loop] = !slices.Contains(axes, loop)
		}
		return reduction, nil
	}
	list, ok := op.Attr("iterator_types").(ir.ArrayAttr)
	if !ok || len(list) != len(reduction) {
		return nil, fmt.Errorf("needs %d iterator_types, one for each dimension of its maps", len(reduction))
	}
	for loop, entry := range list {
		if reduction[loop] = ir.Equal(entry, iterator("reduction")); !reduction[loop] && !ir.Equal(entry, iterator("parallel")) {
			return nil, fmt.Errorf(`needs iterator_types to be "parallel" or "reduction", not %s`, ir.Text(entry))
		}
	}
	return reduction, nil
}

// Body inserts the computation at one point, on an element of each input and output, and gives the
// outputs' new elements. Index gives the value of a loop, and is called only for a linalg.index.
func (s Structured) Body(b *ir.Builder, elements []*ir.Value, index func(dim int) *ir.Value) []*ir.Value {
	if body := kinds.Of(s.Op.Def).body; body != nil {
		return []*ir.Value{body(b, s.Op, elements)}
	}
	mapping := ir.Mapping{}
	for op := range s.Op.Walk() {
		if op.Def == Index && owner(op) == s.Op {
			mapping[op.Result()] = index(int(op.IntAttr("dim")))
		}
	}
	values := ir.Mapping{}
	yielded := b.Inline(s.Op.Body(), elements, values)
	for old, value := range mapping {
		for i := range yielded {
			if yielded[i] == values[old] {
				yielded[i] = value
			}
		}
		values[old].Op().Replace(value)
	}
	return yielded
}

// Block is the body, for reading only: the op's region, or for a named op a block in a module of its own.
func (s Structured) Block() *ir.Block {
	if len(s.Op.Regions) > 0 {
		return s.Op.Body()
	}
	return impliedBody(s.Op)
}

func elementTypes(values []*ir.Value) []*ir.Type {
	types := ir.TypesOf(values)
	for i, t := range types {
		types[i] = t.Elem()
	}
	return types
}

var bodyHolder = &ir.Def{Name: "linalg.body", Spec: ir.Spec{Traits: ir.Unregistered}}

// impliedBody builds a named op's body, or gives nil if its element types allow none.
func impliedBody(op *ir.Op) *ir.Block {
	m := ir.NewModule()
	block := m.NewBlock(elementTypes(op.Operands())...)
	ir.AtEnd(m.Body()).Create(ir.State{Def: bodyHolder, Pos: op.Pos, Regions: []*ir.Block{block}})
	b := ir.AtEnd(block)
	result := kinds.Of(op.Def).body(b, op, block.Args)
	if result == nil || result.Type != block.Args[len(block.Args)-1].Type {
		return nil
	}
	b.Op(Yield, []*ir.Value{result}, nil)
	return block
}

func check(op *ir.Op) error {
	s, err := view(op)
	if err != nil {
		return err
	}
	if err := checkResults(op, s.Outputs); err != nil {
		return err
	}
	if len(op.Regions) > 0 {
		return flow.CheckRegion(op.Body(), elementTypes(op.Operands()), Yield, elementTypes(s.Outputs))
	}
	if body := impliedBody(op); body == nil || ir.Verify(body.Module()) != nil {
		return fmt.Errorf("cannot compute on elements of the types %s", flow.TypeList(elementTypes(op.Operands())))
	}
	return nil
}

func tensorTypes(outputs []*ir.Value) []*ir.Type {
	return slices.DeleteFunc(ir.TypesOf(outputs), func(t *ir.Type) bool { return !t.IsTensor() })
}

func checkResults(op *ir.Op, outputs []*ir.Value) error {
	if got, want := ir.TypesOf(op.Results), tensorTypes(outputs); !slices.Equal(got, want) {
		return fmt.Errorf("needs the results %s, like the tensors in outs(...), and has %s", flow.TypeList(want), flow.TypeList(got))
	}
	for _, v := range op.Operands() {
		if v.Type.IsShaped() && (v.Type.IsTensor() != outputs[0].Type.IsTensor() || v.Type.IsMemRef() != outputs[0].Type.IsMemRef()) ||
			!v.Type.IsTensor() && !v.Type.IsMemRef() && slices.Contains(outputs, v) {
			return errors.New("needs its operands to be all tensors or all memrefs")
		}
	}
	return nil
}
