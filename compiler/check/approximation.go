package check

import (
	"fmt"

	"fhelab/compiler/eval"
	"fhelab/compiler/interp"
	"fhelab/compiler/pass"
)

// approximations holds a pass to its stated errors. The values of the approximating ops are recorded,
// and then put in place of the exact ones in a run of the step before. Each must be near what it
// replaces, and the two answers must then agree, however much the program magnifies the error.
type approximations struct {
	record, replay func(*interp.Call) // nil if there are none
	fault          *Fault
}

func watchApproximations(claims []pass.Approximation) *approximations {
	a := &approximations{}
	if len(claims) == 0 {
		return a
	}
	byOld := map[int]pass.Approximation{}
	recorded := map[int][]interp.Value{}
	for _, claim := range claims {
		byOld[claim.Op], recorded[claim.By] = claim, nil
	}
	a.record = func(c *interp.Call) {
		if values, watched := recorded[c.Op.ID]; watched {
			recorded[c.Op.ID] = append(values, c.Out[0])
		}
	}
	a.replay = func(c *interp.Call) {
		claim, ok := byOld[c.Op.ID]
		if !ok || len(recorded[claim.By]) == 0 {
			return
		}
		got := recorded[claim.By][:1]
		recorded[claim.By] = recorded[claim.By][1:]
		const rounding = 1e-4
		if gap := eval.Compare(got, c.Out[:1]); gap.Size > 1.01*claim.Within+rounding*gap.Magnitude && a.fault == nil {
			a.fault = &Fault{Pos: c.Op.Pos, Op: "the approximation of " + c.Op.Name(), Got: show(got[0]), Want: show(c.Out[0]),
				Result: fmt.Sprintf("its error is %.3g, and the pass stated %.3g", gap.Size, claim.Within)}
		}
		c.Out[0] = got[0]
	}
	return a
}
