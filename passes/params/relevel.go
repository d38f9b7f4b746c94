package params

import (
	"fhelab/compiler/dialect/fn"
	"fhelab/compiler/dialect/lwe"
	"fhelab/compiler/dialect/mgmt"
	"fhelab/compiler/dialect/secret"
	"fhelab/compiler/ir"
	"fhelab/internal/noisemodel"
)

// relevel changes the mgmt ops for a modulus in which each level has so many primes.
func (j *job) relevel(counts []int) {
	shape, levels, total := noisemodel.Ring{}, make([]int, len(counts)), 0
	for l, n := range counts {
		total += n
		shape.Levels, levels[l] = append(shape.Levels, make([]float64, n)), total-1
	}
	moved := func(v *ir.Value) ir.Attr {
		info, _ := j.facts.Of(v)
		return mgmt.NewState(levels[info.Level], info.Size, 0)
	}
	type change struct {
		op       *ir.Op
		from, to int
	}
	var changes []change
	for _, f := range j.functions {
		fn.UpdateArgAttrs(f, func(i int, attrs ir.DictAttr) ir.DictAttr {
			if arg := f.Body().Args[i]; j.facts.IsSecret(arg) {
				return attrs.With(mgmt.AttrName, moved(arg))
			}
			return attrs
		})
		for op := range f.Walk() {
			if len(op.Results) != 1 || !j.facts.IsSecret(op.Result()) {
				continue
			}
			switch op.Def {
			case mgmt.Init, mgmt.Bootstrap, secret.Conceal:
				op.SetAttr(mgmt.AttrName, moved(op.Result()))
			case mgmt.ModReduce, mgmt.LevelReduce, mgmt.ToLowest, mgmt.AdjustScale:
				from, _ := j.facts.Of(op.Operand(0))
				to, _ := j.facts.Of(op.Result())
				needless := op.Def == mgmt.AdjustScale && j.scheme != lwe.CKKS && !shape.Switched(to.Level)
				if needless || levels[from.Level]-levels[to.Level] != from.Level-to.Level {
					changes = append(changes, change{op, from.Level, to.Level})
				}
			}
		}
	}
	for _, c := range changes {
		b, v, primes := ir.Before(c.op), c.op.Operand(0), levels[c.from]-levels[c.to]
		switch {
		case c.op.Def == mgmt.ModReduce:
			for range primes {
				v = b.Value(mgmt.ModReduce, v.Type, v)
			}
		case primes > 0:
			if v = b.Value(mgmt.LevelReduce, v.Type, v); primes > 1 {
				v.Op().SetAttr("levelToDrop", ir.Int(primes))
			}
		case shape.Adjusts(c.from, c.to):
			v = b.Op(mgmt.AdjustScale, []*ir.Value{v}, []*ir.Type{v.Type}, ir.Named("id", ir.Int(c.op.ID))).Result()
		}
		c.op.Replace(v)
	}
}
