package eval

import (
	"encoding/json"
	"fmt"
	"time"

	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
)

// Report is what an engine gives for one evaluation.
type Report struct {
	// Results are the source function's, and Types their types.
	Results []interp.Value `json:"-"`
	Types   []*ir.Type     `json:"-"`
	Stats   interp.Stats   `json:"stats"`
	Params  *Params        `json:"params,omitempty"`
	Seconds Seconds        `json:"seconds"`
	Noise   []NoiseRow     `json:"noise,omitempty"`
	// Profile is the time spent on each op, where it was asked for.
	Profile map[*ir.Op]time.Duration `json:"-"`
}

// Params describes the encryption parameters of a run.
type Params struct {
	LogN  int `json:"log_n,omitempty"`
	LogQP int `json:"log_qp,omitempty"`
	// Name is set for a published parameter set.
	Name     string `json:"name,omitempty"`
	Insecure bool   `json:"insecure,omitempty"`
}

func (p *Params) String() string {
	switch {
	case p.Name != "":
		return p.Name
	case p.Insecure:
		return fmt.Sprintf("log N = %d, log QP = %d, INSECURE", p.LogN, p.LogQP)
	}
	return fmt.Sprintf("log N = %d, log QP = %d, 128-bit secure", p.LogN, p.LogQP)
}

// Seconds splits up the time. Evaluate is the server's work alone.
type Seconds struct {
	Compile  float64 `json:"compile"`
	Keygen   float64 `json:"keygen"`
	Encode   float64 `json:"encode"`
	Evaluate float64 `json:"evaluate"`
}

// NoiseRow is about one ciphertext. For BGV and BFV the bits are log2 of the largest noise
// coefficient; for CKKS, of the largest slot error. In a loop they are the worst of all trips.
type NoiseRow struct {
	Of            *ir.Value `json:"-"`
	Value         string    `json:"value"`
	Level         int       `json:"level"`
	PredictedBits float64   `json:"predicted_bits"`
	MeasuredBits  float64   `json:"measured_bits"`
	// Differs says that the decrypted value is not that of its cleartext twin.
	Differs bool `json:"differs,omitempty"`
}

// MarshalJSON puts the results, as numbers and nested arrays, before the other fields.
func (r *Report) MarshalJSON() ([]byte, error) {
	type fields Report
	return json.Marshal(struct {
		Results json.RawMessage `json:"results"`
		*fields
	}{json.RawMessage(Format(r.Results, r.Types)), (*fields)(r)})
}
