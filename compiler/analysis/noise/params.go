package noise

import (
	"fhelab/compiler/dialect/lwe"
	"fhelab/compiler/ir"
	"fhelab/internal/rlweparams"
)

// ReasonsAttr, on a module, says in words why generate-param chose as it did.
const ReasonsAttr = "fhelab.reasons"

// Reason is the ground for one choice. Choice is "ring", "Q", "P", "modulus" (the plaintext one),
// "scale" or "range".
type Reason struct{ Choice, Why string }

// Summary describes a module's parameters.
type Summary struct {
	*lwe.Params
	// LogQP counts the primes of bootstrapping too. MaxLogQP is what 128-bit security allows.
	LogQP    float64
	MaxLogQP int
	// Sizes in bytes: of the largest argument, of one switching key, and of all that the program
	// needs, those of bootstrapping aside.
	CiphertextBytes, KeyBytes, AllKeyBytes int64
	// Reasons is empty for parameters that the user gave.
	Reasons []Reason
}

// Secure reports whether the parameters are within the security table.
func (s Summary) Secure() bool { return s.LogQP <= float64(s.MaxLogQP) }

// Summarize describes the parameters of the module that the prediction is for.
func (p *Prediction) Summarize(m *ir.Module) Summary {
	params := p.Params
	s := Summary{Params: params, LogQP: rlweparams.LogProduct(params.Q, params.P), MaxLogQP: rlweparams.MaxLogQP(params.LogN),
		KeyBytes: rlweparams.SwitchingKeyBytes(params.LogN, len(params.Q), len(params.P))}
	if p.Bootstraps {
		s.LogQP = max(s.LogQP, rlweparams.LogProduct(params.Q)+float64(rlweparams.NewBootstrap(params.LogN, params.Slots).Bits()))
	}
	if s.AllKeyBytes = int64(p.GaloisKeys) * s.KeyBytes; p.Relinearize {
		s.AllKeyBytes += s.KeyBytes
	}
	for _, row := range p.Rows {
		if row.Value.Op() == nil {
			s.CiphertextBytes = max(s.CiphertextBytes, int64(row.Size*(row.Level+1))*8<<params.LogN)
		}
	}
	reasons, _ := m.Top.Attr(ReasonsAttr).(ir.DictAttr)
	for _, choice := range []string{"ring", "modulus", "range", "scale", "Q", "P"} {
		if why, ok := ir.AsString(reasons.Get(choice)); ok {
			s.Reasons = append(s.Reasons, Reason{choice, why})
		}
	}
	return s
}
