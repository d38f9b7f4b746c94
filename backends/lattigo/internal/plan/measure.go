package plan

import (
	"math"
	"slices"

	"fhelab/backends/lattigo/internal/graph"
	"fhelab/backends/lattigo/internal/limb"
	"fhelab/internal/rlwekit"
	"fhelab/internal/tape"
)

// Measurement is what decrypting one entry showed.
type Measurement struct {
	// Bits is log2 of the largest noise coefficient under BGV and BFV, and of the
	// largest slot error under CKKS.
	Bits float64
	// Wrong says that the ciphertext does not hold its cleartext twin, by rlwekit.Compare.
	Wrong bool
}

// measure adds the task that decrypts v. The twins pass from task to task in
// limbs, so that they too are freed after their last use.
func (l *lowering) measure(v tape.Value, twins []graph.Ref) {
	p, s, e := l.Program, l.Session, &l.recorded.Entries[v]
	in := l.allLimbs(v, e.Level)
	limbs := len(in)
	for _, operand := range e.Operands() {
		in = append(in, twins[operand])
	}
	t := l.graph.Add(int32(v), func(c *graph.Call) error {
		var operands [2]rlwekit.Vector
		for i, words := range c.In[limbs:] {
			operands[i] = unpackTwin(words, s.Client.Params)
		}
		twin := p.recorded.Clear(v, operands[0], operands[1])
		packTwin(c.Out[0], twin)

		level := e.Level
		if s.Client.Params.Scheme == rlwekit.CKKS {
			level = min(level, levelToHold(s.Client.Params, twin.Reals, p.scaling[v].Scale.Real))
		}
		var lowest []limb.Limb
		for poly := range slices.Chunk(c.In[:limbs], e.Level+1) {
			lowest = append(lowest, poly[:level+1]...)
		}
		ct := s.export(lowest, level)
		found, err := s.Client.Decrypt(ct, p.scaling[v].Scale)
		if err != nil {
			return err
		}
		worst, wrong := rlwekit.Compare(found, twin)
		if s.Client.Params.Scheme == rlwekit.CKKS { // no error is smaller than a rounding
			p.Measurements[v] = Measurement{math.Log2(max(worst, 0.5/p.scaling[v].Scale.Real)), wrong}
		} else {
			p.Measurements[v] = Measurement{s.Client.NoiseBits(ct), wrong}
		}
		return nil
	})
	twins[v] = l.graph.Extend(t, in, 1)[0]
	t.Keep()
}

// levelToHold gives the lowest level that holds values at a scale, and errors far larger than they are.
// Decrypting a deep ciphertext there is many times faster.
func levelToHold(p rlwekit.Params, values []float64, scale float64) (level int) {
	const spareBits = 20
	size := max(1, slices.Max(values), -slices.Min(values))
	for level < p.MaxLevel() && p.LogQ(level) < math.Log2(size*scale)+spareBits {
		level++
	}
	return level
}

func packTwin(words limb.Limb, twin rlwekit.Vector) {
	for i, x := range twin.Ints {
		words[i] = uint64(x)
	}
	for i, x := range twin.Reals {
		words[i] = math.Float64bits(x)
	}
}

func unpackTwin(words limb.Limb, p rlwekit.Params) (twin rlwekit.Vector) {
	for _, w := range words[:p.Slots] {
		if p.Scheme == rlwekit.CKKS {
			twin.Reals = append(twin.Reals, math.Float64frombits(w))
		} else {
			twin.Ints = append(twin.Ints, int64(w))
		}
	}
	return twin
}
