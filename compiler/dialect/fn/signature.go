package fn

import (
	"slices"

	"fhelab/compiler/ir"
)

const (
	argAttrs    = "arg_attrs"
	resultAttrs = "res_attrs"
)

// New inserts a function whose body has its arguments and no ops yet.
func New(b *ir.Builder, name string, inputs, results []*ir.Type) *ir.Op {
	return b.Create(ir.State{Def: Func, Regions: []*ir.Block{b.Module().NewBlock(inputs...)},
		Attrs: ir.Dict(ir.Named("sym_name", ir.StringAttr(name)), ir.Named("function_type", ir.FunctionType(inputs, results)))})
}

// All lists the functions that have a body, in nested modules too.
func All(m *ir.Module) []*ir.Op { return collect(nil, m.Top) }

func collect(functions []*ir.Op, module *ir.Op) []*ir.Op {
	for op := range module.Body().Ops() {
		if op.Def == Func && !op.Body().Empty() {
			functions = append(functions, op)
		} else if op.Def.Has(ir.SymbolTable) {
			functions = collect(functions, op)
		}
	}
	return functions
}

// Around gives the function that holds op, or nil.
func Around(op *ir.Op) *ir.Op {
	for op != nil && op.Def != Func {
		op = op.Parent()
	}
	return op
}

// Name is a function's name, without "@".
func Name(f *ir.Op) string { return f.StringAttr("sym_name") }

// IsPublic reports whether a function may be called from outside the module.
func IsPublic(f *ir.Op) bool { return f.StringAttr("sym_visibility") != "private" }

// Type is a function's type.
func Type(f *ir.Op) *ir.Type { return f.Attr("function_type").(*ir.Type) }

// Retype sets a function's type from its body's arguments and return. Where their number has
// changed, their attributes are dropped.
func Retype(f *ir.Op) {
	old := Type(f)
	t := ir.FunctionType(ir.TypesOf(f.Body().Args), ir.TypesOf(f.Body().Last().Operands()))
	if len(t.Inputs()) != len(old.Inputs()) {
		f.SetAttr(argAttrs, nil)
	}
	if len(t.Results()) != len(old.Results()) {
		f.SetAttr(resultAttrs, nil)
	}
	f.SetAttr("function_type", t)
}

// ArgAttrs gives the attributes of an argument.
func ArgAttrs(f *ir.Op, i int) ir.DictAttr { return entryOf(f.Attrs, argAttrs, i) }

// ResultAttrs gives the attributes of a result.
func ResultAttrs(f *ir.Op, i int) ir.DictAttr { return entryOf(f.Attrs, resultAttrs, i) }

// SetArgAttr sets an attribute of an argument, or removes it if value is nil.
func SetArgAttr(f *ir.Op, i int, name string, value ir.Attr) {
	UpdateArgAttrs(f, ir.WithAt(i, name, value))
}

// UpdateArgAttrs replaces the attributes of every argument. A loop over [SetArgAttr] would copy the list each time.
func UpdateArgAttrs(f *ir.Op, update func(i int, old ir.DictAttr) ir.DictAttr) {
	f.UpdateDicts(argAttrs, len(Type(f).Inputs()), update)
}

// UpdateResultAttrs replaces the attributes of every result.
func UpdateResultAttrs(f *ir.Op, update func(i int, old ir.DictAttr) ir.DictAttr) {
	f.UpdateDicts(resultAttrs, len(Type(f).Results()), update)
}

func entryOf(attrs ir.DictAttr, key string, i int) ir.DictAttr {
	if list, _ := attrs.Get(key).(ir.ArrayAttr); i < len(list) {
		return list[i].(ir.DictAttr)
	}
	return nil
}

func unlessAllEmpty(list ir.ArrayAttr) ir.Attr {
	if slices.ContainsFunc(list, func(a ir.Attr) bool { return len(a.(ir.DictAttr)) > 0 }) {
		return list
	}
	return nil
}
