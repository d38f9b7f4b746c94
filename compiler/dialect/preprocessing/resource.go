package preprocessing

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"

	"fhelab/compiler/dialect/internal/indexing"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
	"fhelab/compiler/syntax"
)

var _ = ir.Define("preprocessing.load_resource", ir.Spec{
	Doc: `Reads a constant from a file of little-endian elements, as HEIR's externalize-constants writes it.
A memref destination is written; for a tensor, the constant is the result.`,
	Sig: "(destination?: shaped number) -> (result?: shaped number)", Attrs: "path: string",
	Verify: func(op *ir.Op) error {
		if op.NumOperands()+len(op.Results) == 0 {
			return errors.New("needs a destination")
		}
		t := resourceType(op)
		if !t.IsStatic() || t.Elem().Width() > 64 {
			return fmt.Errorf("needs a static shape and elements of up to 64 bits, not %s", t)
		}
		if op.NumOperands() > 0 && (t.IsTensor() != (len(op.Results) > 0) || op.Operand(0).Type != t) {
			return errors.New("needs a result just if the destination is a tensor, and of that type")
		}
		return nil
	},
},
	syntax.Custom(func(p *syntax.Parser, s *ir.State) {
		if s.Attrs = s.Attrs.With("path", ir.StringAttr(p.Quoted())); p.Accept("into") {
			s.Operands = []*ir.Value{p.Operand()}
		}
		p.AttrDict(s)
		p.Expect(":")
		pos, t := p.Pos(), p.Type()
		if s.Results = []*ir.Type{t}; s.Operands != nil { // older files name no destination
			if len(t.Inputs()) != 1 {
				p.Failf("expected the type of a function of the destination")
			}
			p.CheckType(pos, s.Operands[0], t.Inputs()[0])
			s.Results = t.Results()
		}
	}, func(p *syntax.Printer, op *ir.Op) {
		p.Text(" ")
		p.Quoted(op.StringAttr("path"))
		t := resourceType(op)
		if op.NumOperands() > 0 {
			p.Print(" into ", op.Operand(0))
			t = ir.FunctionType([]*ir.Type{t}, ir.TypesOf(op.Results))
		}
		p.AttrDict(op, "path")
		p.Print(" : ", t)
	}),
	interp.Means(func(c *interp.Call) {
		t := resourceType(c.Op)
		switch contents := readResource(c, t); {
		case len(c.Out) == 0:
			indexing.Fill(c.In[0].(*interp.Buffer), contents)
		case t.IsMemRef():
			c.Return(interp.NewBuffer(contents))
		default:
			c.Return(contents)
		}
	}),
	interp.Example(`%zeros = tensor.empty() : tensor<2xi8>
scf.if $(false) -> tensor<2xi8> {
  %weights = preprocessing.load_resource "weights.bin" into %zeros : (tensor<2xi8>) -> tensor<2xi8>
  scf.yield %weights : tensor<2xi8>
} else {
  scf.yield %zeros : tensor<2xi8>
}`, "[0, 0]"),
)

func resourceType(op *ir.Op) *ir.Type {
	if len(op.Results) > 0 {
		return op.Result().Type
	}
	return op.Operand(0).Type
}

func readResource(c *interp.Call, t *ir.Type) *num.Tensor {
	path, elem := c.Op.StringAttr("path"), t.Elem()
	size := (elem.Width() + 7) / 8
	want := size * num.CheckedCount(t.Shape())
	info, err := os.Stat(path)
	var data []byte
	if err == nil && info.Mode().IsRegular() && info.Size() == int64(want) {
		data, err = os.ReadFile(path)
	}
	if err != nil {
		panic(c.Op.Errorf("cannot read its file: %v", err).WithHint("a relative path starts at the working directory"))
	}
	if len(data) != want {
		c.Failf("needs %d bytes for %s, and %s has %d", want, t, path, info.Size())
	}
	contents := num.New(t.Kind(), t.Shape())
	for i := range contents.Len() {
		var word [8]byte
		copy(word[:], data[i*size:][:size])
		if bits := binary.LittleEndian.Uint64(word[:]); elem.IsFloat() {
			contents.Set(i, elem.Format().FromBits(bits))
		} else {
			contents.Set(i, num.Wrap(int64(bits), elem.Width()))
		}
	}
	return contents
}
