// Package bufferization is upstream MLIR's bridge between tensors and memrefs, which a program has where
// it was bufferized in part. Each crossing copies.
package bufferization

import (
	"errors"
	"fmt"
	"slices"

	"fhelab/compiler/dialect/internal/indexing"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
	"fhelab/compiler/syntax"
)

const (
	pair   = "$(dense<[1, 2]> : tensor<2xi8>)"
	buffer = "%m = arith.constant dense<[3, 4]> : memref<2xi8>\n"
)

// checkSameElements verifies an op whose first two values, operands and then results, hold the same.
func checkSameElements(op *ir.Op) error {
	values := slices.Concat(op.Operands(), op.Results)
	if from, to := values[0].Type, values[1].Type; !indexing.Castable(from, to) {
		return fmt.Errorf("cannot make %s of %s", to, from)
	}
	return nil
}

// crossing is "%x flags : from to to". Older files give only the memref's type.
func crossing(flags ...string) ir.Part {
	return syntax.Custom(func(p *syntax.Parser, s *ir.State) {
		s.Operands = []*ir.Value{p.Operand()}
		for _, flag := range flags {
			if p.Accept(flag) {
				s.Attrs = s.Attrs.With(flag, ir.UnitAttr{})
			}
		}
		p.AttrDict(s)
		p.Expect(":")
		pos, t := p.Pos(), p.Type()
		switch from := s.Operands[0].Type; {
		case p.Accept("to"):
			p.CheckType(pos, s.Operands[0], t)
			t = p.Type()
		case from.IsMemRef() && from.IsRanked():
			p.CheckType(pos, s.Operands[0], t)
			t = ir.TensorType(from.Shape(), from.Elem())
		}
		s.Results = []*ir.Type{t}
	}, func(p *syntax.Printer, op *ir.Op) {
		p.Print(" ", op.Operand(0))
		for _, flag := range flags {
			if op.Attr(flag) != nil {
				p.Print(" ", flag)
			}
		}
		p.AttrDict(op, flags...)
		indexing.PrintConversion(p, op, "to")
	})
}

func contents(c *interp.Call) *num.Tensor {
	t, ok := c.In[0].(*num.Tensor)
	if !ok {
		t = c.In[0].(*interp.Buffer).Contents()
	}
	indexing.Fitting(c, t.Shape())
	return t
}

var copyToBuffer = interp.Means(func(c *interp.Call) { c.Return(interp.NewBuffer(contents(c))) })

// ToTensor reads a whole buffer.
var ToTensor = ir.Define("bufferization.to_tensor", ir.Spec{
	Doc: "Gives what a buffer holds now.", Sig: "(buffer: memref) -> (result: tensor)", Attrs: "restrict?: unit, writable?: unit", Verify: checkSameElements,
}, crossing("restrict", "writable"), interp.Means(func(c *interp.Call) { c.Return(contents(c)) }),
	interp.Example(buffer+"bufferization.to_tensor %m restrict : memref<2xi8>", "[3, 4]"))

// ToBuffer makes a buffer of a tensor.
var ToBuffer = defineToBuffer("to_buffer", "Makes a buffer that holds a tensor's elements.", "tensor<2xi8> to memref<2xi8>")

var _ = defineToBuffer("to_memref", "The older name of bufferization.to_buffer.", "memref<2xi8>")

func defineToBuffer(name, doc, types string) *ir.Def {
	return ir.Define("bufferization."+name, ir.Spec{
		Doc: doc, Sig: "(tensor: tensor) -> (buffer: memref)", Attrs: "read_only?: unit", Traits: ir.ReadsOnly, Verify: checkSameElements,
	}, crossing("read_only"), copyToBuffer, interp.Example("bufferization."+name+" "+pair+" read_only : "+types, "[1, 2]"))
}

var _ = ir.Define("bufferization.clone", ir.Spec{
	Doc: "Makes a buffer that holds the same as another.", Sig: "(input: memref) -> (output: memref)", Verify: checkSameElements,
}, syntax.Format("$input attr-dict : type($input) to type($output)"), copyToBuffer,
	interp.Example(buffer+"%c = bufferization.clone %m : memref<2xi8> to memref<2xi8>\nmemref.store $(9 : i8), %m[$(0 : index)] : memref<2xi8>\nmemref.cast %c : memref<2xi8> to memref<?xi8>", "[3, 4]"))

var _ = ir.Define("bufferization.alloc_tensor", ir.Spec{
	Doc: "Gives a copy of a tensor, or else one of zeros.", Sig: "(sizes...: index, copy?: T, hint?: index) -> (result: T tensor)",
	Attrs: "memory_space?: any", Traits: ir.Pure,
	Verify: func(op *ir.Op) error {
		if len(op.Group("copy")) > 0 {
			return nil
		}
		return indexing.CheckSizes(op.Result().Type, len(op.Group("sizes")))
	},
}, syntax.Format("($sizes) (?copy($copy)?) (?size_hint=$hint?) attr-dict : type($result)"),
	interp.Means(func(c *interp.Call) {
		if copied := c.Group("copy"); len(copied) > 0 {
			c.Return(copied...)
		} else {
			c.Return(num.Splat(indexing.Sized(c, c.Group("sizes")), c.Op.Result().Type.Elem().Zero()))
		}
	}),
	interp.Example("bufferization.alloc_tensor($(3 : index)) : tensor<?xi8>", "[0, 0, 0]"),
	interp.Example("bufferization.alloc_tensor() copy("+pair+") size_hint=$(2 : index) : tensor<2xi8>", "[1, 2]"))

var _ = ir.Define("bufferization.dealloc_tensor", ir.Spec{
	Doc: "Frees a tensor's buffer. It does nothing here.", Sig: "(tensor: tensor) -> ()", Traits: ir.ReadsOnly,
}, syntax.Format("$tensor attr-dict : type($tensor)"), interp.Means(func(*interp.Call) {}),
	interp.Example("bufferization.dealloc_tensor "+pair+" : tensor<2xi8>", ""))

// Materialize writes a whole buffer.
var Materialize = ir.Define("bufferization.materialize_in_destination", ir.Spec{
	Doc: "Writes a tensor to a memref. With a tensor as the destination, it gives the source.",
	Sig: "(source: tensor, dest: shaped) -> (result?: tensor)", Attrs: "restrict?: unit, writable?: unit",
	Verify: func(op *ir.Op) error {
		if dest := op.Operand(1).Type; dest.IsTensor() != (len(op.Results) == 1) || dest.IsTensor() && op.Result().Type != dest {
			return errors.New("needs a result just if the destination is a tensor, and of that type")
		}
		return checkSameElements(op)
	},
}, syntax.Format("$source in (?restrict $restrict?) (?writable $writable?) $dest attr-dict : functional-type"),
	interp.Means(func(c *interp.Call) {
		switch dest, ok := c.In[1].(*interp.Buffer); {
		case !ok:
			c.Return(contents(c))
		case !slices.Equal(dest.Shape, c.Tensor(0).Shape()):
			c.Failf("cannot write the shape %s to %s", indexing.Text(c.Tensor(0).Shape()), indexing.Text(dest.Shape))
		default:
			indexing.Fill(dest, c.Tensor(0))
		}
	}),
	interp.Example(buffer+"bufferization.materialize_in_destination "+pair+" in writable %m : (tensor<2xi8>, memref<2xi8>) -> ()\nmemref.load %m[$(1 : index)] : memref<2xi8>", "2"))

var _ = ir.Define("bufferization.dealloc", ir.Spec{
	Doc: "Frees the buffers whose condition holds, but for those retained. It says of each retained one whether it was among them.",
	Sig: "(memrefs...: memref, conditions...: i1, retained...: memref) -> (owned...: i1)",
	Verify: func(op *ir.Op) error {
		if len(op.Group("memrefs")) != len(op.Group("conditions")) || len(op.Group("retained")) != len(op.Results) {
			return errors.New("needs a condition for each memref, and a result for each retained one")
		}
		return nil
	},
}, syntax.Custom(parseDealloc, printDealloc),
	interp.Means(func(c *interp.Call) {
		for i, kept := range c.Group("retained") {
			c.Out[i] = int64(0)
			for k, freed := range c.Group("memrefs") {
				if freed.(*interp.Buffer).Storage == kept.(*interp.Buffer).Storage && c.Group("conditions")[k] == int64(1) {
					c.Out[i] = int64(1)
				}
			}
		}
	}),
	interp.Example(buffer+"%n = memref.alloc() : memref<i8>\nbufferization.dealloc (%m : memref<2xi8>) if ($(true)) retain (%n, %m : memref<i8>, memref<2xi8>)", "0, 1"))

func parseDealloc(p *syntax.Parser, s *ir.State) {
	typed := func() []*ir.Value {
		p.Expect("(")
		values := p.Operands()
		p.Expect(":")
		p.TypesOf(values...)
		p.Expect(")")
		return values
	}
	var memrefs, conditions, retained []*ir.Value
	if p.Peek("(") {
		memrefs = typed()
		p.Expect("if")
		conditions = p.OperandsIn("(", ")")
	}
	if p.Accept("retain") {
		retained = typed()
	}
	s.Operands, s.Results = slices.Concat(memrefs, conditions, retained), slices.Repeat([]*ir.Type{ir.I1}, len(retained))
	indexing.SetSegments(s, len(memrefs), len(conditions), len(retained))
	p.AttrDict(s)
}

func printDealloc(p *syntax.Printer, op *ir.Op) {
	if memrefs := op.Group("memrefs"); len(memrefs) > 0 {
		p.Print(" (", memrefs, " : ", ir.TypesOf(memrefs), ") if (", op.Group("conditions"), ")")
	}
	if retained := op.Group("retained"); len(retained) > 0 {
		p.Print(" retain (", retained, " : ", ir.TypesOf(retained), ")")
	}
	p.AttrDict(op)
}
