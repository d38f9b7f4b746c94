package memref

import (
	"errors"
	"slices"

	"fhelab/compiler/dialect/internal/flow"
	"fhelab/compiler/dialect/internal/indexing"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/syntax"
)

var _ = ir.Define("memref.extract_strided_metadata", ir.Spec{
	Doc: "Gives a view's storage as a memref of rank 0, then its offset, sizes and strides.",
	Sig: "(source: memref) -> (base: memref, numbers...: index)", Traits: ir.Pure,
	Verify: func(op *ir.Op) error {
		source, base := op.Operand(0).Type, op.Results[0].Type
		if err := indexing.CheckAlike(source, base); err != nil {
			return err
		}
		if base.Rank() != 0 || len(op.Results) != 2+2*source.Rank() {
			return errors.New("needs a base of rank 0, an offset, and a size and a stride for each dimension")
		}
		return nil
	},
},
	syntax.Format("$source : type($source) -> type(results) attr-dict"),
	interp.Means(func(c *interp.Call) {
		view := buffer(c, 0)
		c.Out[0] = &interp.Buffer{Storage: view.Storage}
		for i, n := range slices.Concat([]int{view.Offset}, view.Shape, view.Strides) {
			c.Out[1+i] = int64(n)
		}
	}),
	interp.Example(matrix+"memref.extract_strided_metadata %m : memref<2x3xi8> -> memref<i8>, index, index, index, index, index", "1, 0, 2, 3, 3, 1"))

var _ = ir.Define("memref.assume_alignment", ir.Spec{
	Doc: "Promises that a buffer is aligned, and gives it.",
	Sig: "(memref: T memref) -> (result?: T)", Attrs: "alignment: i32", Traits: ir.Pure,
},
	syntax.Custom(func(p *syntax.Parser, s *ir.State) {
		s.Operands = []*ir.Value{p.Operand()}
		p.Expect(",")
		s.Attrs = s.Attrs.With("alignment", ir.IntAttr(p.Int(), ir.I32))
		p.AttrDict(s)
		p.Expect(":")
		p.TypesOf(s.Operands[0])
		s.Results = ir.TypesOf(s.Operands)
	}, func(p *syntax.Printer, op *ir.Op) {
		p.Print(" ", op.Operand(0), ", ", int(op.IntAttr("alignment")))
		p.AttrDict(op, "alignment")
		p.Print(" : ", op.Operand(0).Type)
	}),
	interp.Means(interp.Identity),
	interp.Example(matrix+"memref.assume_alignment %m, 16 : memref<2x3xi8>", "[[1, 2, 3], [4, 5, 6]]"))

var _ = ir.Define("memref.memory_space_cast", ir.Spec{
	Doc: "Changes the memory space that the type names, and nothing else.",
	Sig: "(source: memref) -> (result: memref)", Traits: ir.Pure, Verify: indexing.CheckCast,
},
	syntax.Format("$source attr-dict : type($source) to type($result)"),
	viewing(func(*interp.Call, *interp.Buffer) {}),
	interp.Example(matrix+"memref.memory_space_cast %m : memref<2x3xi8> to memref<2x3xi8, 1>", "[[1, 2, 3], [4, 5, 6]]"))

var scopeReturn = flow.DefineYield("memref.alloca_scope.return", "Ends a memref.alloca_scope, and gives its results.")

var _ = ir.Define("memref.alloca_scope", ir.Spec{
	Doc: "Runs its region once. What memref.alloca makes there lasts until its end.",
	Sig: "() -> (results...: any)", Regions: "body", Traits: ir.Pure | ir.RunsOnce,
	Verify: func(op *ir.Op) error { return flow.CheckRegion(op.Body(), nil, scopeReturn, ir.TypesOf(op.Results)) },
},
	syntax.Custom(func(p *syntax.Parser, s *ir.State) {
		flow.ParseResults(p, s)
		flow.ParseBody(p, s, scopeReturn)
		p.AttrDict(s)
	}, func(p *syntax.Printer, op *ir.Op) {
		flow.PrintResults(p, op)
		flow.PrintBody(p, op.Body())
		p.AttrDict(op)
	}),
	interp.Means(func(c *interp.Call) { flow.RunBranch(c, c.Op.Body()) }),
	flow.BranchEdges,
	interp.Example("memref.alloca_scope -> (i8) {\n  memref.alloca_scope.return $(3 : i8) : i8\n}", "3"))
