package check

import (
	"fmt"
	"slices"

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
	// outside, if not empty, says which argument has left the domain on which an error is claimed.
	outside string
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
			recorded[c.Op.ID] = append(values, kept(c.Out[0]))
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
			if claim.Basis != "" {
				a.fault.Result = fmt.Sprintf("its error is %.3g, and the bound is %.3g, %s", gap.Size, claim.Within, claim.Basis)
			}
			if a.outside = leavesDomain(c, claim, gap.Element); a.outside != "" {
				a.fault.Result += "; " + a.outside
			}
		}
		c.Out[0] = got[0]
	}
	return a
}

// leavesDomain says so if an element of the exact op's argument is outside the claim's domain.
func leavesDomain(c *interp.Call, claim pass.Approximation, element int) string {
	for i, operand := range c.Op.Operands() {
		argument := cleartext(c.In[i])
		if claim.Lower >= claim.Upper || operand.Constant() != nil || argument == nil || element >= argument.Len() {
			continue
		}
		if x := numbers(argument)[element]; x < claim.Lower || x > claim.Upper {
			return fmt.Sprintf("'%s' is approximated on [%.4g, %.4g], but its argument reaches %.4g", c.Op.Name(), claim.Lower, claim.Upper, x)
		}
	}
	return ""
}

// unmeasured finds an approximation whose replacement is not known.
func unmeasured(claims []pass.Approximation) (op int, found bool) {
	if i := slices.IndexFunc(claims, func(a pass.Approximation) bool { return a.By == 0 }); i >= 0 {
		return claims[i].Op, true
	}
	return 0, false
}
