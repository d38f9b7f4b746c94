package linalg

import (
	"errors"
	"fmt"
	"slices"

	"fhelab/compiler/dialect/internal/flow"
	"fhelab/compiler/dialect/internal/indexing"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/rewrite"
	"fhelab/compiler/syntax"
)

const (
	insAndOuts = "(inputs...: any, outputs...: shaped) -> (results...: tensor)"
	matrix     = "$(dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi8>)"
)

func define(name string, spec ir.Spec, k kind, parts ...ir.Part) *ir.Def {
	spec.Traits, spec.Verify = ir.Pure, check
	def := ir.Define("linalg."+name, spec, append(parts, kinds.Set(&k), interp.Means(run))...)
	if k.body != nil {
		def.Add(syntax.Implies(impliedBody))
	}
	return def
}

func segmentedOutputs(op *ir.Op) int { return len(op.Group("outputs")) }
func oneOutput(*ir.Op) int           { return 1 }

// Yield ends a body.
var Yield = flow.DefineYield("linalg.yield", "Gives the new element of each output.")

// Index is the value of the loop in its attribute "dim". It must stay in the body that it belongs to.
var Index = ir.Define("linalg.index", ir.Spec{
	Doc: "The value of one loop of the op around it.", Sig: "() -> (result: index)", Attrs: "dim: i64", Traits: ir.Pure | ir.NoFold,
	Verify: func(op *ir.Op) error {
		around := owner(op)
		if around == nil {
			return errors.New("must stand in the body of a linalg op")
		}
		if s, ok := View(around); ok && uint64(op.IntAttr("dim")) >= uint64(len(s.Ranges)) {
			return fmt.Errorf("names loop %d, but its '%s' has %d", op.IntAttr("dim"), around.Name(), len(s.Ranges))
		}
		return nil
	},
},
	syntax.Format("$dim attr-dict : type($result)"),
	interp.Means(func(c *interp.Call) {
		point := interp.State[sweeping](c.Machine).point
		if point == nil {
			c.Failf("has no value outside its loops")
		}
		c.Out[0] = int64(point[c.Op.IntAttr("dim")])
	}),
)

// owner is the structured op around op, or nil.
func owner(op *ir.Op) *ir.Op {
	for op = op.Parent(); op != nil && kinds.Of(op.Def) == nil; {
		op = op.Parent()
	}
	return op
}

// Generic spells out its maps, loops and body.
var Generic = define("generic", ir.Spec{
	Doc:     "A nest of loops. At each point, the indexing maps pick an element of every operand, and the body computes the outputs' new elements.",
	Sig:     insAndOuts,
	Attrs:   "indexing_maps: any, iterator_types: any, doc?: string, library_call?: string",
	Regions: "body",
}, kind{outputs: segmentedOutputs, maps: writtenMaps},
	syntax.Custom(parseGeneric, printGeneric),
	syntax.Settle(settleIterators),
	rewrite.Simplify("only-copies", onlyCopies),
	interp.Example(`linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>], iterator_types = ["parallel", "reduction"]}
    ins(`+matrix+` : tensor<2x3xi8>) outs($(dense<10> : tensor<2xi8>) : tensor<2xi8>) {
^bb0(%x: i8, %sum: i8):
  %j = linalg.index 1 : index
  %weight = arith.index_cast %j : index to i8
  %term = arith.muli %x, %weight : i8
  %next = arith.addi %sum, %term : i8
  linalg.yield %next : i8
} -> tensor<2xi8>`, "[18, 27]"),
)

func writtenMaps(op *ir.Op) (maps []*ir.AffineMap, err error) {
	list, _ := op.Attr("indexing_maps").(ir.ArrayAttr)
	for _, entry := range list {
		if m, ok := entry.(*ir.AffineMap); ok {
			maps = append(maps, m)
		}
	}
	if len(maps) == 0 || len(maps) != len(list) {
		return nil, errors.New("needs indexing_maps to be a list of affine maps")
	}
	return maps, nil
}

func mapList(maps []*ir.AffineMap) (list ir.ArrayAttr) {
	for _, m := range maps {
		list = append(list, m)
	}
	return list
}

func enum(name, word string) ir.Attr {
	return &ir.DialectAttr{Name: "linalg." + name, Params: []ir.NamedAttr{{Value: ir.Keyword(word)}}}
}

// wordOf reads the word of an attribute such as #linalg.type_fn<cast_signed>.
func wordOf(a ir.Attr) string {
	if body, ok := a.(*ir.DialectAttr); ok && len(body.Params) == 1 {
		a = body.Params[0].Value
	}
	word, _ := ir.AsString(a)
	return word
}

func iterator(word string) ir.Attr { return enum("iterator_type", word) }

func respellIterators(attrs ir.DictAttr, spell func(word string) ir.Attr) ir.DictAttr {
	list, ok := attrs.Get("iterator_types").(ir.ArrayAttr)
	if !ok {
		return attrs
	}
	list = slices.Clone(list)
	for i, entry := range list {
		if word := wordOf(entry); word == "parallel" || word == "reduction" {
			list[i] = spell(word)
		}
	}
	return attrs.With("iterator_types", list)
}

func settleIterators(s *ir.State) { s.Attrs = respellIterators(s.Attrs, iterator) }

// NewGeneric inserts a Generic. A loop is a reduction unless the first output's map lists it. Body
// builds one point from an element of each operand, and gives the outputs' new elements.
func NewGeneric(b *ir.Builder, inputs, outputs []*ir.Value, maps []*ir.AffineMap, body func(b *ir.Builder, elements []*ir.Value) []*ir.Value) *ir.Op {
	var iterators ir.ArrayAttr
	parallel, _ := indexing.Axes(maps[len(inputs)])
	for loop := range maps[0].Dims {
		if iterators = append(iterators, iterator("reduction")); slices.Contains(parallel, loop) {
			iterators[loop] = iterator("parallel")
		}
	}
	operands := slices.Concat(inputs, outputs)
	region := b.Module().NewBlock(elementTypes(operands)...)
	op := b.Create(ir.State{Def: Generic, Operands: operands, Results: tensorTypes(outputs), Regions: []*ir.Block{region},
		Attrs: ir.Dict(ir.Named("indexing_maps", mapList(maps)), ir.Named("iterator_types", iterators), ir.Segments(len(inputs), len(outputs)))})
	flow.Build(b, region, Yield, func(b *ir.Builder) []*ir.Value { return body(b, region.Args) })
	return op
}

// NewNamed inserts a named op with one output, such as Fill or Matmul, and gives the output's new value.
func NewNamed(b *ir.Builder, def *ir.Def, inputs []*ir.Value, output *ir.Value, attrs ...ir.NamedAttr) *ir.Value {
	if def.NeedsSegments() {
		attrs = append(slices.Clip(attrs), ir.Segments(len(inputs), 1))
	}
	outputs := []*ir.Value{output}
	if op := b.Op(def, slices.Concat(inputs, outputs), tensorTypes(outputs), attrs...); len(op.Results) > 0 {
		return op.Result()
	}
	return output
}

// NewFill inserts a Fill.
func NewFill(b *ir.Builder, value, output *ir.Value) *ir.Value {
	return NewNamed(b, Fill, []*ir.Value{value}, output)
}

// AxesMap is the map from a number of loops to those listed.
func AxesMap(loops int, axes ...int) *ir.AffineMap {
	m := &ir.AffineMap{Dims: loops}
	for _, axis := range axes {
		m.Results = append(m.Results, ir.DimExpr(axis))
	}
	return m
}

// onlyCopies replaces an op that hands on an input unchanged.
func onlyCopies(r *rewrite.Rewriter, op *ir.Op) bool {
	s, _ := View(op)
	if len(op.Results) != 1 {
		return false
	}
	body, output := s.Block(), s.Maps[len(s.Inputs)]
	yielded := body.Last().Operand(0)
	i := slices.Index(body.Args[:len(s.Inputs)], yielded)
	axes, distinct := indexing.Axes(output)
	return i >= 0 && body.First() == body.Last() && distinct && len(axes) == output.Dims && ir.Equal(s.Maps[i], output) &&
		s.Inputs[i].Type == op.Result().Type && r.Replace(op, s.Inputs[i])
}
