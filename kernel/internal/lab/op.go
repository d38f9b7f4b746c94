package lab

import (
	"fmt"
	"slices"

	"fhelab/compiler/dialect/arith"
	"fhelab/compiler/ir"
	"fhelab/compiler/model"
	"fhelab/compiler/rewrite"
	"fhelab/compiler/syntax"
	"fhelab/internal/arrays"
)

// Op is an op that a pattern looks at.
type Op struct {
	op       *ir.Op
	rewriter *rewrite.Rewriter
}

// Value is an op's result or an argument. Two are equal with == when they are the same value.
type Value struct {
	value    *ir.Value
	rewriter *rewrite.Rewriter
}

func definition(name string) *ir.Def {
	def := ir.Lookup(name)
	if def == nil {
		panic(fmt.Errorf("there is no op %q", name))
	}
	return def
}

// Name is the op's kind.
func (o *Op) Name() string { return o.op.Name() }

// NumOperands counts the operands.
func (o *Op) NumOperands() int { return o.op.NumOperands() }

// Operand gives one operand.
func (o *Op) Operand(i int) Value {
	if i < 0 || i >= o.NumOperands() {
		panic(fmt.Errorf("%s has no operand %d", o.Name(), i))
	}
	return Value{o.op.Operand(i), o.rewriter}
}

// Result gives the first result.
func (o *Op) Result() Value { return Value{o.op.Result(), o.rewriter} }

// Attr gives an attribute's text, or "".
func (o *Op) Attr(name string) string {
	if attr := o.op.Attr(name); attr != nil {
		return ir.Text(attr)
	}
	return ""
}

// New adds an op in front of the one being rewritten. Its result has the type of its first operand.
func (o *Op) New(name string, first Value, rest ...Value) Value {
	return o.NewWith(name, first.Type(), "", append([]Value{first}, rest...)...)
}

// NewWith is New with the result's type and the attributes as text, such as "i1" and "predicate = 2".
func (o *Op) NewWith(name, resultType, attrs string, operands ...Value) Value {
	t, isType := parse(resultType).(*ir.Type)
	if !isType {
		panic(fmt.Errorf("%s is no type", resultType))
	}
	return Value{o.rewriter.Op(definition(name), unwrap(operands), []*ir.Type{t}, parse("{"+attrs+"}").(ir.DictAttr)...).Result(), o.rewriter}
}

func parse(text string) ir.Attr {
	attr, err := syntax.ParseAttr(text)
	if err != nil {
		panic(err)
	}
	return attr
}

func unwrap(values []Value) (plain []*ir.Value) {
	for _, v := range values {
		plain = append(plain, v.value)
	}
	return plain
}

// Const adds a constant with the type of like. One number fills a tensor.
func (o *Op) Const(like Value, data any) Value {
	t, array := like.value.Type, model.NewArray(data)
	given := t
	if len(array.Shape) == 0 {
		given = t.Elem()
	}
	return Value{arith.Const(o.rewriter.Builder, t, arrays.As(array.Shape, array.Data, given)), o.rewriter}
}

// Replace puts values of the same types in place of the op's results.
func (o *Op) Replace(with ...Value) {
	values := unwrap(with)
	if o.op.Block() == nil || !slices.Equal(ir.TypesOf(values), ir.TypesOf(o.op.Results)) {
		panic(fmt.Errorf("%s can be replaced once, by values of the types %v", o.Name(), ir.TypesOf(o.op.Results)))
	}
	o.rewriter.Replace(o.op, values...)
}

// Type is the value's type as text.
func (v Value) Type() string { return v.value.Type.String() }

// From gives the op that makes the value if it is of that kind, and otherwise nil.
func (v Value) From(name string) *Op {
	if op := v.value.DefinedBy(definition(name)); op != nil {
		return &Op{op, v.rewriter}
	}
	return nil
}

// Constant gives the value's numbers if it is a constant, and otherwise nil.
func (v Value) Constant() *model.Array {
	if constant := v.value.Constant(); constant != nil {
		return model.NewArray(constant)
	}
	return nil
}

// UsedOnce reports whether exactly one op reads the value.
func (v Value) UsedOnce() bool { return v.value.OnlyUse() != nil }
