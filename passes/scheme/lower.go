// Package scheme lowers arithmetic on secrets, with its upkeep placed, to the dialects bgv and ckks.
package scheme

import (
	"fmt"
	"slices"

	"fhelab/compiler/analysis/level"
	"fhelab/compiler/boundary"
	"fhelab/compiler/dialect/arith"
	"fhelab/compiler/dialect/bgv"
	"fhelab/compiler/dialect/ckks"
	"fhelab/compiler/dialect/fn"
	"fhelab/compiler/dialect/lwe"
	"fhelab/compiler/dialect/mgmt"
	"fhelab/compiler/dialect/secret"
	"fhelab/compiler/ir"
	"fhelab/compiler/loops"
	"fhelab/compiler/pass"
	"fhelab/compiler/rewrite"
	"fhelab/passes/internal/bare"
)

// options are those of both passes.
type options struct {
	MinSlots int `name:"min-slot-count" help:"the least length to which vectors are repeated"`
}

const lowering = ` Each secret value becomes one ciphertext whose type holds its level, size and
scale; public operands are encoded where they are defined, and loops stay. The module needs a
schemeParam attribute.`

func init() {
	define := func(name, doc, scheme, elem string, isReal bool) {
		pass.Define(pass.Info{Name: name, Doc: doc + lowering, Example: bare.Example(elem),
			ExampleAfter: []string{"--wrap-generic", "--secret-insert-mgmt-" + scheme, "--generate-param-" + scheme}}, options{},
			func(c *pass.Context, m *ir.Module, o options) error { return lower(c, m, scheme, isReal, o) })
	}
	define("secret-to-bgv", "Lowers secrets to the dialect bgv, for BGV or BFV.", "bgv", "i16", false)
	define("secret-to-ckks", "Lowers secrets to the dialect ckks.", "ckks", "f32", true)
}

var (
	integerOps = map[lwe.Kind]*ir.Def{lwe.Add: bgv.Add, lwe.Sub: bgv.Sub, lwe.Mul: bgv.Mul, lwe.AddPlain: bgv.AddPlain, lwe.SubPlain: bgv.SubPlain,
		lwe.MulPlain: bgv.MulPlain, lwe.Negate: bgv.Negate, lwe.Rotate: bgv.RotateCols, lwe.Relinearize: bgv.Relinearize,
		lwe.Rescale: bgv.ModulusSwitch, lwe.Drop: bgv.LevelReduce}
	realOps = map[lwe.Kind]*ir.Def{lwe.Add: ckks.Add, lwe.Sub: ckks.Sub, lwe.Mul: ckks.Mul, lwe.AddPlain: ckks.AddPlain, lwe.SubPlain: ckks.SubPlain,
		lwe.MulPlain: ckks.MulPlain, lwe.Negate: ckks.Negate, lwe.Rotate: ckks.Rotate, lwe.Relinearize: ckks.Relinearize,
		lwe.Rescale: ckks.Rescale, lwe.Drop: ckks.LevelReduce, lwe.Bootstrap: ckks.Bootstrap}
)

// cipher is a lowered secret value.
type cipher struct {
	*ir.Value
	lwe.State
	// width is that of the integer type in which the simulator takes it to be computed, or -1 if unknown.
	width int
}

type encoding struct {
	of     *ir.Value
	factor int
}

type lowerer struct {
	*pass.Context
	params  *lwe.Params
	facts   *level.Facts
	ops     map[lwe.Kind]*ir.Def
	lowered ir.Table[*ir.Value, cipher]
	encoded map[encoding]*ir.Value
	types   map[lwe.State]*ir.Type
	plain   map[int]*ir.Type
	// unsigned holds the arguments that are only ever widened with zeros.
	unsigned map[*ir.Value]bool
	old      []*ir.Op
	client   bool // the function is one that the client runs
}

func lower(c *pass.Context, m *ir.Module, name string, isReal bool, o options) error {
	functions, err := bare.Functions(m)
	for _, f := range fn.All(m) {
		if t := fn.Type(f); bare.ClientRole(f) != nil && slices.ContainsFunc(slices.Concat(t.Inputs(), t.Results()), secret.Is) {
			matchServer(f)
			functions = append(functions, f)
		}
	}
	if err != nil || len(functions) == 0 {
		return err
	}
	params := lwe.ParamsOf(functions[0])
	if params == nil || (params.Scheme == lwe.CKKS) != isReal {
		return pass.TooEarly(functions[0], "is in a module with no "+name+".schemeParam", "generate-param-"+name)
	}
	before := level.Analyze(m, params)
	for _, f := range functions {
		bare.Open(f, before.IsSecret)
	}
	l := &lowerer{Context: c, params: params, facts: level.Analyze(m, params), ops: integerOps,
		encoded: map[encoding]*ir.Value{}, types: map[lwe.State]*ir.Type{}, plain: map[int]*ir.Type{}, unsigned: map[*ir.Value]bool{}}
	if isReal {
		l.ops = realOps
	}
	if params.Slots = bare.Slots(m, l.facts, o.MinSlots); 2*params.Slots > 1<<params.LogN {
		return functions[0].Errorf("has vectors of %d slots, and the ring of log N = %d holds %d", params.Slots, params.LogN, 1<<params.LogN/2).
			WithHint("raise logN in the schemeParam attribute, or remove the attribute")
	}
	for _, f := range functions {
		if err := l.function(f); err != nil {
			return err
		}
	}
	for _, op := range slices.Collect(m.Top.Walk()) {
		if op.Def.Dialect() == "mgmt" { // on a public value
			op.Replace(op.Operand(0))
		}
	}
	params.Write(m.Top)
	rewrite.EraseDead(m.Top)
	return nil
}

func (l *lowerer) function(f *ir.Op) error {
	var unsigned []int
	args, types := f.Body().Args, map[*ir.Value]*ir.Type{}
	l.client = bare.ClientRole(f) != nil
	for i, arg := range args {
		if info, ok := l.facts.Of(arg); ok {
			width := widthOf(arg)
			if l.unsigned[arg] = onlyZeroExtended(arg); l.unsigned[arg] {
				unsigned, width = append(unsigned, i), width+1
			}
			l.lowered.Set(arg, cipher{arg, info.State, width})
			types[arg] = l.typeOf(f, info.State)
		}
	}
	var stage []ir.NamedAttr
	if unsigned != nil {
		stage = append(stage, ir.Named("unsigned", ir.IntArray(ir.I64, unsigned)))
	}
	if err := boundary.Push(f, lwe.Codec, stage...); err != nil {
		return err
	}
	l.block(f.Body(), types)
	ret := f.Body().Last()
	for i, v := range ret.Operands() {
		if l.facts.IsSecret(v) {
			ret.SetOperand(i, l.lowered.Of(v).Value)
		} else if secret.Is(fn.Type(f).Results()[i]) {
			ret.SetOperand(i, l.trivial(ir.Before(ret), ret, v, lwe.State{Size: 2, LogScale: l.params.LogScale}).Value)
		}
	}
	unmanaged := func(_ int, attrs ir.DictAttr) ir.DictAttr { return attrs.With(mgmt.AttrName, nil) }
	fn.UpdateArgAttrs(f, unmanaged)
	fn.UpdateResultAttrs(f, unmanaged)
	// Types change last, since the old ops are read by them.
	for v, t := range types {
		v.Type = t
	}
	for _, op := range slices.Backward(l.old) {
		op.Erase()
	}
	l.old = nil
	fn.Retype(f)
	return nil
}

// replace gives an op's result its lowered form. The op is erased once its function is done.
func (l *lowerer) replace(op *ir.Op, with cipher) {
	l.lowered.Set(op.Result(), with)
	l.old = append(l.old, op)
}

func widthOf(v *ir.Value) int {
	if t := v.Type.Elem(); t.IsInt() {
		return t.Width()
	}
	return 0
}

func onlyZeroExtended(v *ir.Value) bool {
	for use := range v.Uses() {
		if use.Op.Def != arith.ExtUI {
			return false
		}
	}
	return v.Used() && widthOf(v) > 1 && widthOf(v) < 63
}

func (l *lowerer) typeOf(at *ir.Op, s lwe.State) *ir.Type {
	if s.Level < 0 || s.Level >= len(l.params.Q) {
		panic(at.Errorf("needs level %d, and Q has the levels 0 to %d", s.Level, len(l.params.Q)-1).
			WithHint("add primes to Q, or remove the schemeParam attribute and run --generate-param-%s", l.params.Scheme.Lower()))
	}
	if l.types[s] == nil {
		l.types[s] = l.params.Ciphertext(s)
	}
	return l.types[s]
}

func (l *lowerer) block(block *ir.Block, types map[*ir.Value]*ir.Type) {
	for _, op := range slices.Collect(block.Ops()) {
		l.Poll()
		switch givesSecret := slices.ContainsFunc(op.Results, l.facts.IsSecret); {
		case op.Def.Has(ir.Terminator):
		case l.client && op.Def == secret.Reveal && l.facts.IsSecret(op.Operand(0)):
			l.decrypt(op)
		case l.client && op.Def == secret.Conceal && !l.facts.IsSecret(op.Operand(0)):
			info, _ := l.facts.Of(op.Result())
			l.replace(op, l.encrypt(op, info.State))
		case bare.Chooses(op) && !slices.ContainsFunc(bare.Controls(op), l.facts.IsSecret):
			l.choice(op, types)
		case slices.ContainsFunc(op.Operands(), l.facts.IsSecret) || givesSecret && len(op.Regions) > 0:
			action, err := bare.Action(op, l.params.Scheme, l.facts.IsSecret)
			if err != nil {
				panic(err)
			}
			l.replace(op, l.compute(op, action))
		case givesSecret:
			info, _ := l.facts.Of(op.Result())
			l.replace(op, l.trivial(ir.Before(op), op, op.Operand(0), info.State))
		}
	}
}

// choice lowers a loop, a branch or a select in place.
func (l *lowerer) choice(op *ir.Op, types map[*ir.Value]*ir.Type) {
	loop, isLoop := loops.Of(op)
	op.SetAttr(mgmt.AttrName, nil)
	for i, result := range op.Results {
		values := []*ir.Value{result}
		if isLoop {
			values = append(values, loop.Carried()[i])
		}
		if info, ok := l.facts.Of(values[len(values)-1]); ok {
			for _, v := range values {
				l.lowered.Set(v, cipher{v, info.State, -1})
				types[v] = l.typeOf(op, info.State)
			}
		}
	}
	for _, region := range op.Regions {
		l.block(region, types)
	}
	for i, result := range op.Results {
		want, ok := l.lowered.Lookup(result)
		for _, at := range bare.Choices(op, i) {
			if !ok {
				break
			}
			got, isSecret := l.lowered.Lookup(at.Value())
			if !isSecret {
				got = l.trivial(ir.Before(at.Op), op, at.Value(), want.State)
			}
			if got = l.drop(ir.Before(at.Op), op, got, want.Level); got.State != want.State {
				panic(l.tooEarly(op, fmt.Sprintf("has a value of %s in one place and of %s in another", want.State, got.State)))
			}
			at.Op.SetOperand(at.Index, got.Value)
		}
	}
}

func (l *lowerer) tooEarly(op *ir.Op, why string) error {
	return pass.TooEarly(op, why, "secret-insert-mgmt-"+l.params.Scheme.Lower())
}
