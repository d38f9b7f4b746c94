// Package memref is upstream MLIR's buffers, whose values are *interp.Buffer. Their elements may be of
// any type, ciphertexts too. Layouts in types are carried along; a view knows its own strides.
package memref

import (
	"fmt"
	"slices"

	"fhelab/compiler/dialect/internal/indexing"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
	"fhelab/compiler/rewrite"
	"fhelab/compiler/syntax"
)

// matrix starts the examples.
const matrix = "%m = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : memref<2x3xi8>\n"

func buffer(c *interp.Call, i int) *interp.Buffer { return c.In[i].(*interp.Buffer) }

func zeroed(shape []int, t *ir.Type) *interp.Buffer {
	return interp.NewBuffer(num.Splat(shape, t.Elem().Zero()))
}

// The ops that make a buffer. Upstream leaves its elements open; here they are zero.
var (
	Alloc  = defineAlloc("memref.alloc", "Makes a buffer. Its elements start as zero.")
	Alloca = defineAlloc("memref.alloca", "Makes a buffer that needs no dealloc. Its elements start as zero.")
)

func defineAlloc(name, doc string) *ir.Def {
	return ir.Define(name, ir.Spec{
		Doc: doc, Sig: "(sizes...: index, symbols...: index) -> (result: memref)", Attrs: "alignment?: i64",
		Verify: func(op *ir.Op) error { return indexing.CheckSizes(op.Result().Type, len(op.Group("sizes"))) },
	},
		syntax.Format("($sizes)(?[$symbols]?) (?alignment = $alignment?) attr-dict : type($result)"),
		interp.Means(func(c *interp.Call) { c.Out[0] = zeroed(indexing.Sized(c, c.In), c.Op.Result().Type) }),
		rewrite.Simplify("never-read", eraseUnread),
		interp.Example(name+"() : memref<2xi8>", "[0, 0]"))
}

// eraseUnread removes a buffer that is only written and freed.
func eraseUnread(r *rewrite.Rewriter, op *ir.Op) bool {
	for use := range op.Result().Uses() {
		name := use.Op.Name()
		if written := use.Index == 1 && (name == "memref.store" || name == "affine.store"); !written && use.Op.Def != Dealloc {
			return false
		}
	}
	for use := range op.Result().Uses() {
		r.Erase(use.Op)
	}
	return r.Erase(op)
}

// NewAlloc inserts an Alloc of a static type.
func NewAlloc(b *ir.Builder, t *ir.Type) *ir.Value {
	return b.Op(Alloc, nil, []*ir.Type{t}, ir.Segments(0, 0)).Result()
}

// Dealloc frees a buffer.
var Dealloc = ir.Define("memref.dealloc", ir.Spec{
	Doc: "Frees a buffer. The interpreter collects its garbage, and does nothing here.", Sig: "(memref: memref) -> ()",
},
	syntax.Format("$memref attr-dict : type($memref)"),
	interp.Means(func(*interp.Call) {}),
	interp.Example("%m = memref.alloc() : memref<2xi8>\nmemref.dealloc %m : memref<2xi8>", ""),
)

const (
	accessAttrs  = "alignment?: i64, nontemporal?: bool"
	accessFormat = "$memref[$indices] (?alignment($alignment)?) (?nontemporal($nontemporal)?) attr-dict : type($memref)"
)

// Load reads an element. Its operands are the buffer and then the indices.
var Load = ir.Define("memref.load", ir.Spec{
	Doc: "Reads one element.", Sig: "(memref: T memref, indices...: index) -> (result: elem(T))", Attrs: accessAttrs,
	Verify: func(op *ir.Op) error { return indexing.CheckIndices(op.Operand(0).Type, op.NumOperands()-1) },
},
	syntax.Format(accessFormat),
	interp.Means(func(c *interp.Call) { c.Out[0] = indexing.Load(c, buffer(c, 0), c.In[1:]) }),
	rewrite.Simplify("unused-load", func(r *rewrite.Rewriter, op *ir.Op) bool { return !op.Used() && r.Erase(op) }),
	interp.Example(matrix+"memref.load %m[$(1 : index), $(0 : index)] : memref<2x3xi8>", "4"),
)

// Store writes an element. Its operands are the element, the buffer and then the indices.
var Store = ir.Define("memref.store", ir.Spec{
	Doc: "Writes one element.", Sig: "(value: elem(T), memref: T memref, indices...: index) -> ()", Attrs: accessAttrs,
	Verify: func(op *ir.Op) error { return indexing.CheckIndices(op.Operand(1).Type, op.NumOperands()-2) },
},
	syntax.Format("$value, "+accessFormat),
	interp.Means(func(c *interp.Call) { indexing.Store(c, buffer(c, 1), c.In[2:], c.In[0]) }),
	interp.Example("%m = memref.alloca() : memref<i8>\nmemref.store $(7 : i8), %m[] : memref<i8>\nmemref.load %m[] : memref<i8>", "7"),
)

// Copy writes one buffer's elements to another.
var Copy = ir.Define("memref.copy", ir.Spec{
	Doc: "Writes the elements of the first buffer to the second.", Sig: "(source: memref, target: memref) -> ()",
	Verify: func(op *ir.Op) error {
		if from, to := op.Operand(0).Type, op.Operand(1).Type; !indexing.Castable(from, to) {
			return fmt.Errorf("cannot copy %s to %s", from, to)
		}
		return nil
	},
},
	syntax.Format("$source, $target attr-dict : type($source) to type($target)"),
	interp.Means(func(c *interp.Call) {
		from, to := buffer(c, 0), buffer(c, 1)
		if !slices.Equal(from.Shape, to.Shape) {
			c.Failf("cannot copy the shape %s to %s", indexing.Text(from.Shape), indexing.Text(to.Shape))
		}
		indexing.Fill(to, from.Contents())
	}),
	interp.Example(matrix+`%n = memref.alloc() : memref<2x3xi8>
memref.copy %m, %n : memref<2x3xi8> to memref<2x3xi8>
memref.load %n[$(1 : index), $(2 : index)] : memref<2x3xi8>`, "6"),
)

// Dim is the size of a dimension.
var Dim = ir.Define("memref.dim", ir.Spec{
	Doc: "The size of one dimension.", Sig: "(source: memref, axis: index) -> (result: index)", Traits: ir.Pure,
},
	syntax.Format("attr-dict $source, $axis : type($source)"),
	interp.Means(func(c *interp.Call) { c.Out[0] = indexing.Dim(c, buffer(c, 0).Shape) }),
	indexing.StaticDim,
	interp.Example("%m = memref.alloc($(5 : index)) : memref<2x?xi8>\nmemref.dim %m, $(1 : index) : memref<2x?xi8>", "5"),
)

// Rank is the number of dimensions.
var Rank = ir.Define("memref.rank", ir.Spec{Doc: "The number of dimensions.", Sig: "(source: memref) -> (result: index)", Traits: ir.Pure},
	syntax.Format("$source attr-dict : type($source)"),
	interp.Means(func(c *interp.Call) { c.Out[0] = int64(len(buffer(c, 0).Shape)) }),
	interp.Example(matrix+"memref.rank %m : memref<2x3xi8>", "2"),
)
