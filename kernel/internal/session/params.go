package session

import (
	"fmt"
	"math"
	"strings"

	"fhelab/compiler/analysis/bootstraps"
	"fhelab/compiler/analysis/noise"
	"fhelab/compiler/dialect/lwe"
	"fhelab/compiler/dialect/poulpy"
	"fhelab/compiler/ir"
	"fhelab/kernel/internal/bridge"
	"fhelab/kernel/internal/render"
)

var _ = define(command{name: "%params", group: "views",
	summary: "Shows the ring, primes, security and sizes of keys and ciphertexts, and why each was chosen.",
	run: func(c *call) error {
		h, m, err := c.current(0, 0)
		if err != nil {
			return err
		}
		if bootstraps.Applies(m) {
			return c.show(new(render.Doc).Title("CGGI, with tfhe-rs's %s", bootstraps.Parameters).Line(render.Normal,
				"16 values, noise level at most %d, failure 2^-128 for each bootstrap. %%noise shows the proof that the program keeps within them.",
				bootstraps.MaxNoise).Shell(c.shell(h, h.at)))
		}
		if m.Top.Attr(poulpy.ParamsAttr) != nil {
			p, err := poulpy.ParamsOf(m, poulpy.FFT64)
			if err != nil {
				return err
			}
			return c.show(new(render.Doc).Title("CKKS on Poulpy: log N = %d, log QP = %d", p.LogN, p.LogQP()).Line(render.Normal,
				"Ciphertexts have %d bits, %d of them precision, in limbs of %d. Keys have %d digits of %d bits, and %d more. Arguments are below 2^%d.",
				p.K, p.LogDelta, p.Base2k, p.Dnum, p.KDigit, p.KAux, p.InputBits-1).Shell(c.shell(h, h.at)))
		}
		prediction, err := c.predict(h, m)
		if err != nil {
			return err
		}
		return c.show(new(render.Doc).Table(parameterTable(prediction, prediction.Summarize(m))).Shell(c.shell(h, h.at)))
	}})

func primeSizes(primes []uint64) string {
	if len(primes) == 0 {
		return "none"
	}
	var sizes []string
	for _, prime := range primes {
		sizes = append(sizes, fmt.Sprintf("%.0f", math.Log2(float64(prime))))
	}
	return strings.Join(sizes, ", ") + " bits"
}

func showBytes(n int64) string {
	if n < 1e6 {
		return fmt.Sprintf("%.0f kB", float64(n)/1e3)
	}
	return fmt.Sprintf("%.1f MB", float64(n)/1e6)
}

func parameterTable(p *noise.Prediction, s noise.Summary) render.Table {
	why := map[string]string{}
	for _, reason := range s.Reasons {
		why[reason.Choice] = strings.TrimSpace(why[reason.Choice] + " " + reason.Why)
	}
	if len(why) == 0 {
		why["ring"] = "given, not chosen"
	}
	table := render.Table{Header: []string{"parameter", "value", "why"}}
	add := func(name string, value any, reason string) { table.Add(name, value, render.Wrap(reason, 70)) }
	add("scheme", strings.ToUpper(fmt.Sprint(s.Scheme)), "")
	add("ring", fmt.Sprintf("N = 2^%d, %s used", s.LogN, plural(s.Slots, "slot")), why["ring"])
	add("primes Q", primeSizes(s.Q), why["Q"])
	add("primes P", primeSizes(s.P), why["P"])
	if s.Scheme == lwe.CKKS {
		add("scale", fmt.Sprintf("2^%d", s.LogScale), why["scale"])
	} else {
		add("plaintext modulus", s.T, why["modulus"])
	}
	if why["range"] != "" {
		add("value ranges", "", why["range"])
	}
	security := render.Toned{Tone: render.Good, Text: "128 bits"}
	if !s.Secure() {
		security = render.Toned{Tone: render.Bad, Text: "INSECURE"}
	}
	add("security", security, fmt.Sprintf("log QP is %.1f, and this ring allows %d", s.LogQP, s.MaxLogQP))
	add("ciphertext", showBytes(s.CiphertextBytes), "the largest argument")
	keys := plural(p.GaloisKeys, "rotation key")
	if p.Relinearize {
		keys += " and one to relinearize"
	}
	if s.AllKeyBytes > 0 {
		keys += ", of " + showBytes(s.KeyBytes) + " each"
	}
	if p.Bootstraps {
		keys += "; those of bootstrapping come on top"
	}
	add("keys", showBytes(s.AllKeyBytes), keys)
	return table
}

func (c *call) goParameters(h history, m *ir.Module) (any, error) {
	prediction, err := c.predict(h, m)
	if err != nil {
		return nil, err
	}
	s := prediction.Summarize(m)
	return bridge.Parameters{LogN: s.LogN, LogQP: int(math.Ceil(s.LogQP)), Q: s.Q, P: s.P, PlaintextModulus: s.T, LogScale: s.LogScale}, nil
}

func isInsecure(m *ir.Module) bool {
	params := lwe.ParamsOf(m.Top)
	return params != nil && params.Insecure
}
