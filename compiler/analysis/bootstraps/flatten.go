package bootstraps

import (
	"context"
	"slices"

	"fhelab/compiler/dataflow"
	"fhelab/compiler/dialect/tfherust"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
	"fhelab/internal/circuit"
	"fhelab/internal/gate"
)

// A flat module is one circuit of all its gates. What passes through a tensor, a loop or a call comes back
// as an input of that circuit, whose bounds grow until they cover all that can flow into it.
type flat struct {
	circuit.Circuit
	ops     []*ir.Op
	wires   map[*ir.Value]circuit.Wire
	held    map[*ir.Value]circuit.Fact // of the values that no gate makes; nil stands for all memory
	flows   map[*ir.Value][]*ir.Value
	sources []source
}

// A source is a wire that flows on to a value.
type source struct {
	wire circuit.Wire
	to   *ir.Value
}

func flatten(ctx context.Context, m *ir.Module) (*flat, error) {
	f := &flat{wires: map[*ir.Value]circuit.Wire{}, held: map[*ir.Value]circuit.Fact{}, flows: map[*ir.Value][]*ir.Value{}}
	var others []*ir.Op
	for op := range m.Top.Walk() {
		_, viewed := gate.Of(op, 0)
		switch {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case viewed && (gate.Encrypted(op.Result().Type) || op.Name() == "lwe.encode"):
			if err := f.addOp(op); err != nil {
				return nil, err
			}
		case op.Def == tfherust.ApplyLookupTable && op.Operand(2).DefinedBy(tfherust.GenerateLookupTable) == nil:
			return nil, op.Errorf("reads a table that is not known, so the range of its result cannot be bounded").
				WithHint("make the table with tfhe_rust.generate_lookup_table in the same function")
		case slices.ContainsFunc(op.Results, encrypted) && !slices.Contains(movers, op.Def.Dialect()):
			return nil, op.Errorf("is not made of sums and bootstraps of at most %d values, so its noise cannot be bounded", circuit.Room).
				WithHint("write it with arith on secrets and run --mlir-to-cggi")
		default:
			others = append(others, op)
		}
	}
	for _, op := range others {
		f.addFlows(op)
	}
	return f, nil
}

// movers are the dialects whose ops only move ciphertexts about.
var movers = []string{"tensor", "tensor_ext", "memref", "affine", "scf", "func", "arith", "linalg"}

func encrypted(v *ir.Value) bool { return gate.Encrypted(v.Type) }

func (f *flat) addOp(op *ir.Op) error {
	origin := int32(len(f.ops))
	f.ops = append(f.ops, op)
	for element := range gate.Count(op.Result().Type) {
		view, ok := gate.Of(op, element)
		if !ok {
			return op.Errorf("has no table for element %d", element)
		}
		sum := circuit.Gate{Kind: circuit.Sum, Origin: origin, Offset: view.Offset}
		for i, weight := range view.Weights {
			if weight != 0 {
				sum.Terms = append(sum.Terms, circuit.Term{Wire: f.wire(op.Operand(i)), Weight: weight})
			}
		}
		first := f.AddWithLookup(sum, view.Lookup)
		for i, result := range op.Results {
			if result.Type.IsShaped() {
				f.sources = append(f.sources, source{first + circuit.Wire(i), result})
			} else {
				f.wires[result] = first + circuit.Wire(i)
			}
		}
	}
	return nil
}

func (f *flat) wire(v *ir.Value) circuit.Wire {
	w, known := f.wires[v]
	if known {
		return w
	}
	assumed := circuit.FreshBit
	if k, constant := v.Constant().(int64); constant {
		assumed = circuit.Fact{Values: 1 << circuit.Reduce(int(num.Unsigned(k, gate.Width(v.Type))))}
	} else if !encrypted(v) {
		assumed = circuit.Fact{Values: circuit.Set(uint64(1)<<(1<<min(gate.Width(v.Type), gate.Bits)) - 1)}
	}
	f.wires[v] = f.Add(circuit.Gate{Kind: circuit.Input, Assumed: assumed})
	return f.wires[v]
}

// place is where a value's bounds are kept. Buffers may alias, so they share one place.
func place(v *ir.Value) *ir.Value {
	if v.Type.IsMemRef() {
		return nil
	}
	return v
}

func (f *flat) made(v *ir.Value) (circuit.Wire, bool) {
	w, ok := f.wires[v]
	return w, ok && f.Maker(w).Kind != circuit.Input
}

func (f *flat) addFlows(op *ir.Op) {
	flow := func(from, to *ir.Value) {
		if w, made := f.made(from); made && encrypted(to) {
			f.sources = append(f.sources, source{w, place(to)})
		} else if encrypted(from) && encrypted(to) {
			f.flows[place(from)] = append(f.flows[place(from)], place(to))
		}
	}
	if edges := dataflow.EdgesOf(op.Def); edges != nil {
		edges(op, flow)
		return
	}
	if op.Def.Has(ir.Isolated | ir.Terminator) {
		return
	}
	from, to := op.Operands(), slices.Clone(op.Results)
	for _, v := range from {
		if v.Type.IsMemRef() {
			to = append(to, v)
		}
	}
	for _, region := range op.Regions {
		if to = append(to, region.Args...); !region.Empty() {
			from = append(from, region.Last().Operands()...)
		}
	}
	for _, a := range from {
		for _, b := range to {
			flow(a, b)
		}
	}
}

func (f *flat) raise(v *ir.Value, fact circuit.Fact) {
	fact.Noise = min(fact.Noise, MaxNoise+1)
	for stack := []*ir.Value{v}; len(stack) > 0; {
		v, stack = stack[len(stack)-1], stack[:len(stack)-1]
		if old := f.held[v].Join(circuit.FreshBit); old.Join(fact) != old {
			f.held[v], stack = old.Join(fact), append(stack, f.flows[v]...)
		}
	}
}

func (f *flat) solve(ctx context.Context) ([]circuit.Fact, error) {
	for {
		facts, err := circuit.Prove(ctx, &f.Circuit)
		if err != nil {
			return nil, err
		}
		for _, s := range f.sources {
			f.raise(s.to, facts[s.wire])
		}
		settled := true
		for v, w := range f.wires {
			if g := f.Maker(w); g.Kind == circuit.Input && encrypted(v) {
				fact := g.Assumed.Join(f.held[v])
				g.Assumed, settled = fact, settled && fact == g.Assumed
			}
		}
		if settled {
			return facts, nil
		}
	}
}

func (f *flat) factOf(v *ir.Value, facts []circuit.Fact) circuit.Fact {
	if w, made := f.made(v); made {
		return facts[w]
	}
	return f.held[place(v)].Join(circuit.FreshBit)
}
