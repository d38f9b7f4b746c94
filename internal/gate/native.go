package gate

import (
	"errors"
	"fmt"
	"slices"

	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/syntax"
	"fhelab/internal/circuit"
)

// DefineNative defines NAME.lincomb and NAME.lookup on wires of a class of types, after a key operand if
// keyType is not empty. The example holds both ops. HEIR has no counterpart of them: its tables give only single bits.
func DefineNative(dialect, class, keyType string, example ir.Part) (lincomb, lookup *ir.Def) {
	key, keys := "", 0
	if keyType != "" {
		key, keys = "key: "+keyType+", ", 1
	}
	lincomb = ir.Define(dialect+".lincomb", ir.Spec{
		Doc: "Adds up values with weights, plus an offset, modulo 32. It needs no bootstrap, but noise levels add up too. " +
			"A public integer counts as unsigned, and has no noise.",
		Sig:    "(" + key + "terms...: scalar " + class + "|int) -> (sum: scalar " + class + ")",
		Attrs:  "weights?: array<i32>, offset?: i32",
		Traits: ir.Pure,
		Verify: func(op *ir.Op) error {
			if weights, terms := len(op.IntsAttr("weights")), op.NumOperands()-keys; weights != terms {
				return fmt.Errorf("has %d weights for %d terms", weights, terms)
			}
			return small(op)
		},
	}, syntax.Custom(func(p *syntax.Parser, s *ir.State) {
		s.Operands = p.Operands()
		parseTail(p, s)
	}, func(p *syntax.Printer, op *ir.Op) {
		if op.NumOperands() > 0 {
			p.Print(" ", op.Operands())
		}
		printTail(p, op)
	}), Is(func(op *ir.Op, _ int) (View, bool) {
		return View{Weights: append(make([]int, keys), op.IntsAttr("weights")...), Offset: int(op.IntAttr("offset"))}, true
	}))
	lookup = ir.Define(dialect+".lookup", ir.Spec{
		Doc: "Reads one table for each result at the same position, by a single bootstrap. With k tables, each has at most 16/k entries. " +
			"A negacyclic lookup has one table, and at position 16+x gives minus its entry x.",
		Sig:    "(" + key + "position: scalar " + class + ") -> (entries...: scalar " + class + ")",
		Attrs:  "tables: array<i32>, negacyclic?: unit",
		Traits: ir.Pure,
		Verify: verifyLookup,
	}, syntax.Custom(parseLookup, printLookup), Is(func(op *ir.Op, _ int) (View, bool) {
		return View{Weights: append(make([]int, keys), 1), Lookup: lookupOf(op)}, true
	}), example)
	return lincomb, lookup
}

// small checks that an op's results are at most as wide as a wire.
func small(op *ir.Op) error {
	for _, result := range op.Results {
		if width := Width(result.Type); width == 0 || width > Bits {
			return fmt.Errorf("needs results of 1 to %d bits, not of type %s", Bits, result.Type)
		}
	}
	return nil
}

func verifyLookup(op *ir.Op) error {
	entries := op.IntsAttr("tables")
	switch {
	case len(op.Results) == 0 || len(entries) == 0 || len(entries)%len(op.Results) != 0:
		return errors.New("needs one table for each result, all of one length")
	case slices.Min(entries) < 0 || slices.Max(entries) >= circuit.Modulus:
		return fmt.Errorf("needs entries from 0 to %d", circuit.Modulus-1)
	}
	if err := lookupOf(op).Validate(); err != nil {
		return fmt.Errorf("is too much for one bootstrap: %w", err)
	}
	return small(op)
}

func lookupOf(op *ir.Op) circuit.Lookup {
	stored := op.Attr("tables").(ir.IntsAttr).Values
	entries := make([]uint8, len(stored))
	for i, entry := range stored {
		entries[i] = uint8(entry)
	}
	return circuit.Lookup{Tables: slices.Collect(slices.Chunk(entries, len(entries)/len(op.Results))), Negacyclic: op.Attr("negacyclic") != nil}
}

func parseTail(p *syntax.Parser, s *ir.State) {
	p.AttrDict(s)
	p.Expect(":")
	s.Results = p.Types()
}

func printTail(p *syntax.Printer, op *ir.Op, except ...string) {
	p.Properties(op, except...)
	p.AttrDict(op, "weights", "offset", "tables", "negacyclic")
	p.Print(" : ")
	p.TypesOf(op.Results)
}

func parseLookup(p *syntax.Parser, s *ir.State) {
	s.Operands = p.Operands()
	var tables [][]int
	for p.Peek("[") {
		if tables = append(tables, p.Ints()); len(tables[len(tables)-1]) != len(tables[0]) {
			p.Failf("the tables of one lookup need the same length")
		}
	}
	s.Attrs = s.Attrs.With("tables", ir.IntArray(ir.I32, slices.Concat(tables...)))
	if parseTail(p, s); len(tables) != len(s.Results) {
		p.Failf("this lookup has %d tables for %d results", len(tables), len(s.Results))
	}
}

func printLookup(p *syntax.Printer, op *ir.Op) {
	p.Print(" ", op.Operands())
	entries := op.IntsAttr("tables")
	for table := range slices.Chunk(entries, len(entries)/len(op.Results)) {
		p.Print(" ")
		p.Ints(table)
	}
	printTail(p, op, "tables")
}

// BuildSum inserts a lincomb. The operands start with the key, if the dialect has one.
func BuildSum(b *ir.Builder, lincomb *ir.Def, result *ir.Type, operands []*ir.Value, weights []int, offset int) *ir.Value {
	var attrs []ir.NamedAttr
	if len(weights) > 0 {
		attrs = append(attrs, ir.Named("weights", ir.IntArray(ir.I32, weights)))
	}
	if offset != 0 {
		attrs = append(attrs, ir.Named("offset", ir.IntAttr(int64(offset), ir.I32)))
	}
	return b.Op(lincomb, operands, []*ir.Type{result}, attrs...).Result()
}

// BuildLookup inserts a lookup.
func BuildLookup(b *ir.Builder, lookup *ir.Def, results []*ir.Type, operands []*ir.Value, l circuit.Lookup) []*ir.Value {
	var entries []int
	for _, entry := range slices.Concat(l.Tables...) {
		entries = append(entries, int(entry))
	}
	attrs := []ir.NamedAttr{ir.Named("tables", ir.IntArray(ir.I32, entries))}
	if l.Negacyclic {
		attrs = append(attrs, ir.Named("negacyclic", ir.UnitAttr{}))
	}
	return b.Op(lookup, operands, results, attrs...).Results
}

// NativeExample splits 2 + 2*1 + 1 into its low bit and the rest. The setup defines %x as 1, and perhaps a key.
func NativeExample(dialect, setup, key, wire string) ir.Part {
	return interp.Example(fmt.Sprintf("%[2]s\n%%sum = %[1]s.lincomb %[3]s%%x, $(true) <weights = [2, 1], offset = 2> : %[4]s\n"+
		"%[1]s.lookup %[3]s%%sum [0, 1, 0, 1, 0, 1] [0, 0, 1, 1, 2, 2] : %[4]s, %[4]s", dialect, setup, key, wire), "1, 2")
}
