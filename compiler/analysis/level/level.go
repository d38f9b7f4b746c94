// Package level finds the level, size, scale and multiplicative depth of each secret value, from the
// first mgmt op on. After the scheme is chosen it reads them off the types.
package level

import (
	"math/bits"
	"slices"

	"fhelab/compiler/dialect/arith"
	"fhelab/compiler/dialect/fn"
	"fhelab/compiler/dialect/kernel"
	"fhelab/compiler/dialect/lwe"
	"fhelab/compiler/dialect/mgmt"
	"fhelab/compiler/dialect/secret"
	"fhelab/compiler/ir"
	"fhelab/compiler/loops"
)

// Info describes one ciphertext. LogScale is 0 unless the analysis had CKKS parameters.
type Info struct {
	lwe.State
	// Depth is the most products on a path from an argument.
	Depth int
}

// Facts describes the secret values of a module.
type Facts struct {
	// Top is the highest level.
	Top int
	// Slots is the least power of two that holds each secret value.
	Slots int

	params  *lwe.Params
	infos   ir.Table[*ir.Value, Info]
	fresh   int // the level of an argument that states none
	lowest  int
	guessed bool
}

// Of describes a value, if it is secret. In a loop that spends levels, it describes the first trip.
func (f *Facts) Of(v *ir.Value) (Info, bool) {
	info, ok := f.infos.Lookup(v)
	return info, ok
}

// IsSecret reports whether a value is a ciphertext, or will be one.
func (f *Facts) IsSecret(v *ir.Value) bool {
	_, ok := f.infos.Lookup(v)
	return ok
}

// Analyze works from the levels that mgmt.mgmt gives the arguments. Those that have none start so
// high that the lowest value is at level 0. Params may be nil.
func Analyze(m *ir.Module, params *lwe.Params) *Facts {
	const high = 1 << 20
	f := analyze(m, params, high)
	if f.guessed {
		f = analyze(m, params, high-min(f.lowest, high))
	}
	return f
}

func analyze(m *ir.Module, params *lwe.Params, fresh int) *Facts {
	f := &Facts{Slots: 1, params: params, fresh: fresh, lowest: fresh}
	for _, function := range fn.All(m) {
		for i, t := range fn.Type(function).Inputs() {
			if attrs := fn.ArgAttrs(function, i); lwe.IsCiphertext(t) {
				f.set(function.Body().Args[i], Info{})
			} else if secret.Is(t) || attrs.Get(secret.Mark) != nil {
				f.set(function.Body().Args[i], f.start(attrs))
			}
		}
		f.block(function.Body())
	}
	return f
}

// start describes a fresh ciphertext with these attributes.
func (f *Facts) start(attrs ir.DictAttr) Info {
	stated := mgmt.State.Match(attrs.Get(mgmt.AttrName))
	f.guessed = f.guessed || stated == nil
	size := int(min(max(stated.IntOr("dimension", 2), 2), 3))
	return Info{State: lwe.State{Level: int(stated.IntOr("level", int64(f.fresh))), Size: size, LogScale: f.scale(attrs)}}
}

// scale gives the scale that attributes state, or the default one.
func (f *Facts) scale(attrs ir.DictAttr) int {
	if f.params == nil || f.params.Scheme != lwe.CKKS {
		return 0
	}
	if stated := mgmt.State.Match(attrs.Get(mgmt.AttrName)).IntOr("scale", 0); stated > 0 {
		return int(stated)
	}
	return f.params.LogScale
}

func (f *Facts) set(v *ir.Value, info Info) {
	if lwe.IsCiphertext(v.Type) {
		info.State = f.params.StateOf(v.Type)
	} else {
		f.Slots = max(f.Slots, 1<<bits.Len(uint(max(Length(v.Type), 1)-1)))
	}
	f.infos.Set(v, info)
	f.Top = max(f.Top, info.Level)
	if info.Level > f.fresh/2 {
		f.lowest = min(f.lowest, info.Level)
	}
}

// merge describes what is computed from some values, or is one of them.
func (f *Facts) merge(values ...*ir.Value) (merged Info, found bool) {
	for _, v := range values {
		if info, ok := f.infos.Lookup(v); ok && !found {
			merged, found = info, true
		} else if ok {
			merged = Info{lwe.State{Level: min(merged.Level, info.Level), Size: max(merged.Size, info.Size), LogScale: max(merged.LogScale, info.LogScale)},
				max(merged.Depth, info.Depth)}
		}
	}
	return merged, found
}

func (f *Facts) flow(to *ir.Value, from ...*ir.Value) {
	if info, ok := f.merge(from...); ok {
		f.set(to, info)
	}
}

func (f *Facts) block(block *ir.Block) {
	for op := range block.Ops() {
		switch loop, isLoop := loops.Of(op); {
		case isLoop:
			f.loop(loop)
		case op.Def == secret.Generic:
			for i, arg := range op.Body().Args {
				f.flow(arg, op.Operand(i))
			}
			f.block(op.Body())
			for i, result := range op.Results {
				if f.flow(result, op.Body().Last().Operand(i)); !f.IsSecret(result) {
					f.set(result, f.start(secret.ResultAttrs(op, i)))
				}
			}
		case (op.Def == secret.Conceal || op.Def == mgmt.Init && standsForCiphertext(op.Result())) && !f.IsSecret(op.Operand(0)):
			f.set(op.Result(), f.start(op.Attrs))
		case op.Def != secret.Reveal:
			f.op(op)
		}
	}
}

// standsForCiphertext tells the two uses of mgmt.init apart.
func standsForCiphertext(v *ir.Value) bool {
	for use := range v.Uses() {
		_, isLoop := loops.Of(use.Op)
		if isLoop || use.Op.Def.Has(ir.Terminator) || use.Op.Def == secret.Conceal || use.Op.Def == arith.Select || use.Op.Def.Dialect() == "mgmt" {
			return true
		}
	}
	return false
}

func (f *Facts) loop(l loops.Loop) {
	for i, arg := range l.Carried() {
		f.flow(arg, l.Inits()[i])
	}
	for again := true; again; {
		f.block(l.Body())
		again = false
		for i, arg := range l.Carried() {
			if yielded := l.Yield().Operand(i); !f.IsSecret(arg) && f.IsSecret(yielded) {
				f.flow(arg, yielded)
				again = true
			}
		}
	}
	span, _ := l.Range()
	for i, arg := range l.Carried() {
		first, ok := f.infos.Lookup(arg)
		if !ok {
			continue
		}
		last, _ := f.merge(arg, l.Yield().Operand(i))
		more := int(min(max(span.Trips-1, 0), 1<<12))
		last.Depth += more * (last.Depth - first.Depth)
		last.Level += more * (last.Level - first.Level)
		f.set(l.Results[i], last)
	}
}

func (f *Facts) op(op *ir.Op) {
	sources := op.Operands()
	for _, region := range op.Regions {
		for _, arg := range region.Args {
			f.flow(arg, op.Operands()...)
		}
		f.block(region)
	}
	for i, result := range op.Results {
		from := sources
		for _, region := range op.Regions {
			if !region.Empty() && i < region.Last().NumOperands() {
				from = append(slices.Clip(from), region.Last().Operand(i))
			}
		}
		info, found := f.merge(from...)
		spent := kernel.Depth(op)
		info.Level, info.Depth = info.Level-spent, info.Depth+spent
		if lwe.IsCiphertext(result.Type) {
			if kind := lwe.KindOf(op); kind == lwe.Mul || kind == lwe.MulPlain && byFraction(op) {
				info.Depth++
			}
			f.set(result, info)
		} else if found && lwe.KindOf(op) != lwe.Decrypt {
			if action, ok := ActionOf(op, f.IsSecret); ok {
				info = f.after(op, action)
			}
			f.set(result, info)
		}
	}
}

// byFraction reports whether a mul_plain has a plaintext other than a constant integer.
func byFraction(op *ir.Op) bool {
	return !slices.ContainsFunc(op.Operands(), func(v *ir.Value) bool {
		encode := v.DefinedBy(lwe.RLWEEncode)
		return encode != nil && Action{Kind: lwe.MulPlain, Plain: encode.Operand(0)}.ByInteger()
	})
}

func (f *Facts) after(op *ir.Op, action Action) Info {
	info, _ := f.merge(action.A, action.B)
	switch action.Kind {
	case lwe.Mul:
		a, b := f.infos.Of(action.A), f.infos.Of(action.B)
		info.Size, info.LogScale = a.Size+b.Size-1, a.LogScale+b.LogScale
	case lwe.MulPlain:
		if info.LogScale > 0 {
			info.LogScale += f.Factor(op, action)
		}
	case lwe.Relinearize:
		info.Size = 2
	case lwe.Rescale:
		if info.LogScale > 0 && 0 <= info.Level && info.Level < len(f.params.Q) {
			info.LogScale -= f.params.PrimeBits(info.Level)
		}
		info.Level--
	case lwe.Drop:
		if info.Level -= mgmt.Dropped(op); op.Def == mgmt.ToLowest {
			info.Level = 0
		}
	case lwe.Bootstrap:
		info.State = f.start(op.Attrs).State
	}
	if action.IsProduct() && op.Def != mgmt.AdjustScale {
		info.Depth++
	}
	return info
}

// Factor gives lwe.Plaintext.Factor for the public operand of an action. It needs parameters.
func (f *Facts) Factor(op *ir.Op, action Action) int {
	switch current := f.infos.Of(action.A).LogScale; {
	case action.Kind != lwe.MulPlain:
		return current
	case action.ByInteger():
		return 0
	case f.params.Scheme != lwe.CKKS:
		return 1
	case action.Plain == nil && f.scale(op.Attrs) > current:
		return f.scale(op.Attrs) - current
	case action.Plain != nil && action.Plain.DefinedBy(mgmt.Init) != nil:
		return f.scale(action.Plain.Op().Attrs)
	}
	return f.params.LogScale
}

// Annotate writes mgmt.mgmt on each argument, op and result that is secret and not yet a ciphertext.
func (f *Facts) Annotate(m *ir.Module) {
	made := map[lwe.State]ir.Attr{}
	attr := func(v *ir.Value) ir.Attr {
		info, ok := f.infos.Lookup(v)
		if !ok || lwe.IsCiphertext(v.Type) {
			return nil
		}
		if made[info.State] == nil {
			made[info.State] = mgmt.NewState(info.Level, info.Size, info.LogScale)
		}
		return made[info.State]
	}
	statesOf := func(values []*ir.Value) func(int, ir.DictAttr) ir.DictAttr {
		return func(i int, attrs ir.DictAttr) ir.DictAttr { return attrs.With(mgmt.AttrName, attr(values[i])) }
	}
	for _, function := range fn.All(m) {
		fn.UpdateArgAttrs(function, statesOf(function.Body().Args))
		fn.UpdateResultAttrs(function, statesOf(function.Body().Last().Operands()))
		for op := range function.Walk() {
			if op.Def == secret.Generic {
				secret.UpdateResultAttrs(op, statesOf(op.Results))
			} else if len(op.Results) == 1 && len(op.Regions) == 0 && f.IsSecret(op.Result()) {
				op.SetAttr(mgmt.AttrName, attr(op.Result()))
			}
		}
	}
}
