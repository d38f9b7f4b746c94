// Package packing lays the tensors of a program out in the slots of ciphertexts, and rewrites the
// program as sums, products and rotations of those.
package packing

import (
	"math/bits"
	"slices"

	"fhelab/compiler/analysis/ranges"
	"fhelab/compiler/analysis/secretness"
	"fhelab/compiler/diag"
	"fhelab/compiler/dialect/fn"
	"fhelab/compiler/dialect/secret"
	"fhelab/compiler/dialect/tensorext"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
	"fhelab/compiler/pass"
	"fhelab/compiler/rewrite"
	"fhelab/passes/general"
	"fhelab/passes/packing/internal/layout"
	"fhelab/passes/packing/internal/trace"
)

type options struct {
	Degree    int    `name:"ciphertext-degree" help:"the slots of a ciphertext, a power of two; 0 takes those of the ring that the depth and the sizes need"`
	Entry     string `name:"entry-function" help:"the one function to compile; by default every function with a secret argument"`
	KeepLoops bool   `name:"keep-loops" help:"leave loops over whole secret vectors rolled"`
}

var _ = pass.Define(pass.Info{
	Name: "convert-to-ciphertext-semantics",
	Doc: `Packs every secret into vectors of slots, on which only sums, products and rotations remain.
Loops unroll, scalar code is vectorized, neighbouring public linear maps fuse, and products are balanced.
Each linear map gets the layout with the cheapest diagonals, and is computed by baby steps and giant steps.
The function's attribute fhelab.boundary says which element of each argument and result is in which slot.`,
	Example: `func.func @f(%x: tensor<3xi16> {secret.secret}) -> tensor<2xi16> {
  %w = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi16>
  %bias = arith.constant dense<[7, 8]> : tensor<2xi16>
  %y = linalg.matvec ins(%w, %x : tensor<2x3xi16>, tensor<3xi16>) outs(%bias : tensor<2xi16>) -> tensor<2xi16>
  return %y : tensor<2xi16>
}`,
}, options{}, pack)

func pack(c *pass.Context, m *ir.Module, o options) error {
	if o.Degree < 0 || o.Degree > 1<<16 || bits.OnesCount(uint(o.Degree)) > 1 {
		return diag.Errorf(m.Top.Pos, "ciphertext-degree must be a power of two up to 65536, not %d", o.Degree)
	}
	entries, err := entryFunctions(m, o.Entry)
	if err != nil {
		return err
	}
	isEntry := map[*ir.Op]bool{}
	for _, f := range entries {
		isEntry[f] = true
	}
	// A function that stays in the clear cannot call one whose type is about to change.
	if err := general.InlineCalls(c, m, func(call, callee *ir.Op) bool { return isEntry[callee] && !isEntry[fn.Around(call)] }); err != nil {
		return err
	}
	ranges.KeepDomains(m)
	facts, slots := secretness.Analyze(m), 1
	bodies := make([]*body, len(entries))
	for i, f := range entries {
		g, err := trace.Function(c, f, trace.Options{Secret: secretArgs(f), Facts: facts, KeepLoops: o.KeepLoops})
		if err != nil {
			return err
		}
		bodies[i] = &body{f: f, g: g, plan: layout.Choose(c, g, layout.Options{Slots: o.Degree})}
		slots = max(slots, bodies[i].plan.Slots)
	}
	for _, b := range bodies {
		b.plan.Slots = slots
		if err := b.pack(); err != nil {
			return err
		}
	}
	needed := map[*ir.Op]bool{}
	for _, f := range trace.Called(slices.DeleteFunc(fn.All(m), func(f *ir.Op) bool { return !isEntry[f] && (o.Entry != "" || !fn.IsPublic(f)) })...) {
		needed[f] = true
	}
	for _, f := range fn.All(m) {
		if !needed[f] {
			f.Erase()
		}
	}
	rewrite.EraseDead(m.Top)
	return nil
}

func secretArgs(f *ir.Op) []bool {
	marks := make([]bool, len(f.Body().Args))
	for i, arg := range f.Body().Args {
		marks[i] = secret.Is(arg.Type) || fn.ArgAttrs(f, i).Get(secret.Mark) != nil
	}
	return marks
}

func entryFunctions(m *ir.Module, name string) (entries []*ir.Op, err error) {
	var names []string
	all := fn.All(m)
	anyPublic := slices.ContainsFunc(all, func(f *ir.Op) bool { return fn.IsPublic(f) && slices.Contains(secretArgs(f), true) })
	for _, f := range all {
		wanted := fn.Name(f) == name || name == "" && (fn.IsPublic(f) || !anyPublic)
		if names = append(names, fn.Name(f)); wanted && slices.Contains(secretArgs(f), true) {
			entries = append(entries, f)
		}
	}
	switch {
	case name != "" && !slices.Contains(names, name):
		return nil, diag.Errorf(m.Top.Pos, "there is no function @%s", name).WithHint("%s", diag.Suggest(name, names, "entry-function names one with a body"))
	case len(entries) == 0:
		pos := m.Top.Pos
		if len(all) > 0 {
			pos = all[0].Pos
		}
		return nil, diag.Errorf(pos, "nothing is secret: no argument is marked {secret.secret}").WithHint("mark the private arguments, or run --secretize first to mark them all")
	}
	return entries, nil
}

// pack gives the function its new arguments, body and results.
func (b *body) pack() error {
	f, block := b.f, b.f.Body()
	old, isSecret := slices.Clone(block.Args), secretArgs(f)
	argLayouts, resultLayouts := make([]*tensorext.Layout, len(old)), make([]*tensorext.Layout, len(b.g.Results))
	var argAttrs []ir.DictAttr
	public := ir.Mapping{}
	results := b.plan.Emit(len(old), func(arg int, packed []*layout.Ciphertext) {
		attrs := fn.ArgAttrs(f, arg)
		if isSecret[arg] {
			if attrs = ir.Dict(ir.Named(secret.Mark, ir.UnitAttr{})); len(packed) == 0 {
				packed = []*layout.Ciphertext{b.plan.Unused(old[arg].Type.Stored().Elem())}
			}
			argLayouts[arg] = tableOf(packed)
		} else {
			packed, argLayouts[arg] = []*layout.Ciphertext{{Type: b.g.Args[arg].Type}}, asTensor(old[arg].Type)
		}
		for _, c := range packed {
			c.Value, argAttrs = block.AddArg(c.Type), append(argAttrs, attrs)
		}
		if packed[0].Value.Name = old[arg].Name; !isSecret[arg] {
			public[b.g.Args[arg]] = packed[0].Value
		}
	})
	var returned []*ir.Value
	for i, packed := range results {
		if packed == nil {
			returned, resultLayouts[i] = append(returned, b.g.Results[i].Public), asTensor(block.Last().Operand(i).Type)
			continue
		}
		resultLayouts[i] = tableOf(packed)
		for _, c := range packed {
			returned = append(returned, c.Value)
		}
	}
	if err := tensorext.PushLayouts(f, argLayouts, resultLayouts); err != nil {
		return err
	}
	b.install(returned)
	for arg, kept := range public {
		arg.ReplaceUses(kept)
	}
	block.RemoveArgs(func(i int) bool { return i < len(old) })
	f.SetAttr("arg_attrs", nil)
	f.SetAttr("res_attrs", nil)
	fn.Retype(f)
	fn.UpdateArgAttrs(f, func(i int, _ ir.DictAttr) ir.DictAttr { return argAttrs[i] })
	return nil
}

// asTensor gives the layout that turns a public buffer into a tensor, and nil for any other type.
func asTensor(t *ir.Type) *tensorext.Layout {
	if t = t.Stored(); !t.IsMemRef() {
		return nil
	}
	return &tensorext.Layout{Shape: []int{t.Len()}, Elements: num.Positions([]int{t.Len()}, []int{1}, 0)}
}

func tableOf(packed []*layout.Ciphertext) *tensorext.Layout {
	l := &tensorext.Layout{Shape: packed[0].Type.Shape(), Split: len(packed) > 1}
	for i, c := range packed {
		if l.Elements = append(l.Elements, c.Elements...); c.Unsigned {
			l.Unsigned = append(l.Unsigned, i)
		}
	}
	if l.Split {
		l.Shape = []int{len(packed), l.Shape[0]}
	}
	return l
}
