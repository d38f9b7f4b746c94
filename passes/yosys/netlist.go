package yosys

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"fhelab/compiler/dialect/comb"
	"fhelab/compiler/ir"
	"fhelab/passes/internal/bitwise"
)

// A net is Yosys's number for a wire. It leaves 0 and 1 free, so they stand for the constants.
type net int

func (n *net) UnmarshalJSON(data []byte) error {
	switch string(data) {
	case `"0"`, `"x"`: // x is an entry past the end of a table, which nothing reads
		*n = 0
	case `"1"`:
		*n = 1
	default:
		return json.Unmarshal(data, (*int)(n))
	}
	return nil
}

type cell struct {
	def    *ir.Def
	inputs []net // the highest first
	table  uint64
	output net
}

// A netlist has each cell after those that it reads.
type netlist struct {
	inputs  map[net]int
	cells   []cell
	outputs []net
}

type writtenCell struct {
	Type        string
	Parameters  struct{ LUT string }
	Connections struct{ A, B, Y []net }
}

var gates = map[string]*ir.Def{
	"$_AND_": comb.And, "$_NAND_": comb.Nand, "$_OR_": comb.Or, "$_NOR_": comb.Nor, "$_XOR_": comb.Xor, "$_XNOR_": comb.Xnor, "$_NOT_": comb.Inv,
}

func (w writtenCell) read() (c cell, err error) {
	c.def, c.inputs = gates[w.Type], slices.Concat(w.Connections.A, w.Connections.B)
	if w.Type == "$lut" && len(w.Parameters.LUT) == 1<<len(c.inputs) {
		c.def = comb.TruthTable
		c.table, err = strconv.ParseUint(w.Parameters.LUT, 2, 64)
		if slices.Reverse(c.inputs); w.Parameters.LUT == "01" {
			c.def = comb.Inv // which takes no bootstrap
		}
	}
	if c.def == nil || len(w.Connections.Y) != 1 {
		return c, fmt.Errorf("its netlist has a cell of the unexpected kind %s", w.Type)
	}
	c.output = w.Connections.Y[0]
	return c, err
}

func readNetlist(data []byte) (*netlist, error) {
	var file struct {
		Modules map[string]struct {
			Ports map[string]struct{ Bits []net }
			Cells map[string]writtenCell
		}
	}
	if err := json.Unmarshal(data, &file); err != nil {
		return nil, fmt.Errorf("its netlist cannot be read: %w", err)
	}
	module, found := file.Modules[top]
	if !found {
		return nil, errors.New("its netlist lacks the module")
	}
	n := &netlist{inputs: map[net]int{}, outputs: module.Ports[outputPort].Bits}
	ready, drivers := map[net]bool{0: true, 1: true}, map[net]cell{}
	for i, in := range module.Ports[inputPort].Bits {
		n.inputs[in], ready[in] = i, true
	}
	for _, written := range module.Cells {
		c, err := written.read()
		if err != nil {
			return nil, err
		}
		drivers[c.output] = c
	}
	var reach func(nets []net) bool
	reach = func(nets []net) bool {
		for _, wire := range nets {
			if ready[wire] {
				continue
			}
			c, driven := drivers[wire]
			if delete(drivers, wire); !driven || !reach(c.inputs) {
				return false
			}
			n.cells, ready[wire] = append(n.cells, c), true
		}
		return true
	}
	if !reach(n.outputs) {
		return nil, errors.New("its netlist has a loop, or a wire that nothing drives")
	}
	return n, nil
}

// write is a bitwise.Writer.
func (n *netlist) write(b *ir.Builder, input func(bit int) *ir.Value) []*ir.Value {
	constants, made := bitwise.NewReader(b), map[net]*ir.Value{}
	values := func(nets []net) []*ir.Value {
		values := make([]*ir.Value, len(nets))
		for i, wire := range nets {
			switch bit, isInput := n.inputs[wire]; {
			case isInput:
				values[i] = input(bit)
			case wire <= 1:
				values[i] = constants.Number(ir.I1, int64(wire))
			default:
				values[i] = made[wire]
			}
		}
		return values
	}
	for _, c := range n.cells {
		op := b.Op(c.def, values(c.inputs), []*ir.Type{ir.I1})
		if c.def == comb.TruthTable {
			op.SetAttr("lookupTable", ir.IntAttr(int64(c.table), ir.Integer("ui", 1<<len(c.inputs))))
		}
		made[c.output] = op.Result()
	}
	return values(n.outputs)
}
