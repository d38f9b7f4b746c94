package tfhers

import (
	"fmt"
	"strconv"
	"strings"

	"fhelab/backends/internal/rustexpr"
	"fhelab/compiler/ir"
	"fhelab/internal/circuit"
	"fhelab/internal/gate"
)

// longRun is the number of gates from which they are written as data: rustc is slow on long functions.
const longRun = 200

// A run is the gates that are not written yet. Other ops go in front of them until one needs a result.
type run struct {
	circuit.Circuit
	inputs []operand
	wires  map[*ir.Value]circuit.Wire
	read   map[operand]circuit.Wire
}

func (e *emitter) gate(op *ir.Op, view gate.View) {
	if e.run.wires == nil {
		e.run = run{wires: map[*ir.Value]circuit.Wire{}, read: map[operand]circuit.Wire{}}
	}
	r := &e.run
	sum := circuit.Gate{Kind: circuit.Sum, Offset: view.Offset}
	for i, weight := range view.Weights {
		if weight != 0 {
			sum.Terms = append(sum.Terms, circuit.Term{Wire: e.wire(op.Operand(i)), Weight: weight})
		}
	}
	first := r.AddWithLookup(sum, view.Lookup)
	for i, result := range op.Results {
		r.wires[result] = first + circuit.Wire(i)
	}
}

func (e *emitter) wire(v *ir.Value) circuit.Wire {
	r := &e.run
	if w, ok := r.wires[v]; ok {
		return w
	}
	in := e.values[v]
	if !gate.Encrypted(v.Type) {
		in = operand{text: fmt.Sprintf("c.sum(unsigned(%s, %d) as i64, &[])", in.text, gate.Width(v.Type))}
	}
	w, ok := r.read[in]
	if !ok {
		w = r.Add(circuit.Gate{Kind: circuit.Input})
		if r.read[in] = w; !gate.Encrypted(v.Type) {
			name := e.fresh()
			e.line("let %s = %s;", name, in.text)
			in.text = name
		}
		r.inputs = append(r.inputs, in)
	}
	return w
}

func (e *emitter) flush() {
	r := e.run
	if e.run = (run{}); len(r.Gates) == 0 {
		return
	}
	write := e.statementsOf
	if len(r.Gates) >= longRun {
		write = e.dataOf
	}
	operands := write(&r)
	for v, w := range r.wires {
		e.values[v] = operands[w]
	}
}

func digits(table []uint8) string {
	var text []byte
	for _, entry := range table {
		text = strconv.AppendInt(text, int64(entry), circuit.Modulus)
	}
	return string(text)
}

func (e *emitter) statementsOf(r *run) []operand {
	operands := make([]operand, 0, r.Wires())
	for _, g := range r.Gates {
		if g.Kind == circuit.Input {
			operands, r.inputs = append(operands, r.inputs[0]), r.inputs[1:]
			continue
		}
		var names []string
		for range g.Width() {
			names = append(names, e.fresh())
			operands = append(operands, operand{text: names[len(names)-1]})
		}
		if g.Kind == circuit.Sum {
			terms := rustexpr.Each(g.Terms, func(t circuit.Term) string { return fmt.Sprintf("(%d, %s)", t.Weight, operands[t.Wire].text) })
			e.line("let %s = c.sum(%d, %s);", names[0], g.Offset, rustexpr.Slice(terms))
		} else {
			e.line(`let [%s] = c.lookup(%s, ["%s"]);`, strings.Join(names, ", "), operands[g.In].text, strings.Join(rustexpr.Each(g.Tables, digits), `", "`))
		}
	}
	return operands
}

func (e *emitter) dataOf(r *run) []operand {
	// The driver numbers whole lists first, then single inputs, then what the gates make.
	var lists, singles []string
	starts, next := map[string]int{}, 0
	for _, in := range r.inputs {
		if _, listed := starts[in.of]; !listed && in.of != "" {
			lists, starts[in.of] = append(lists, "&"+in.of), next
			next += in.length
		}
	}
	var numbers []int
	for _, in := range r.inputs {
		if in.of != "" {
			numbers = append(numbers, starts[in.of]+in.at)
		} else {
			numbers, singles = append(numbers, next+len(singles)), append(singles, in.text)
		}
	}
	next += len(singles)
	name := e.fresh()
	fmt.Fprintf(&e.data, "\nconst GATES_%s: &str = \"\n", name[1:])
	placed := make([]int, 0, r.Wires())
	for _, g := range r.Gates {
		switch g.Kind {
		case circuit.Input:
			placed, numbers = append(placed, numbers[0]), numbers[1:]
			continue
		case circuit.Sum:
			fmt.Fprint(&e.data, "sum ", g.Offset)
			for _, t := range g.Terms {
				fmt.Fprintf(&e.data, " %d*%d", t.Weight, placed[t.Wire])
			}
		case circuit.Bootstrap:
			fmt.Fprint(&e.data, "lookup ", placed[g.In], " ", strings.Join(rustexpr.Each(g.Tables, digits), " "))
		}
		e.data.WriteString("\n")
		for range g.Width() {
			placed, next = append(placed, next), next+1
		}
	}
	e.data.WriteString("\";\n")
	if len(singles) > 0 {
		lists = append(lists, rustexpr.Slice(singles))
	}
	e.line("let %s = c.replay(GATES_%s, %s);", name, name[1:], rustexpr.Slice(lists))
	operands := make([]operand, len(placed))
	for w, at := range placed {
		operands[w] = element(name, at, next)
	}
	return operands
}
