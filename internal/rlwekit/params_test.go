package rlwekit

import (
	"strings"
	"testing"
)

func TestCheckRefusesWhatLattigoWouldRunWronglyOrWeakly(t *testing.T) {
	const q0, q1, q2 = 68719403009, 68719230977, 137438822401 // 1 modulo 8192
	for want, change := range map[string]func(p *Params){
		"":                            func(p *Params) {},
		"allows 106":                  func(p *Params) { p.P = []uint64{q2} },
		"log N is 18":                 func(p *Params) { p.LogN = 18 },
		"power of two up to 2048":     func(p *Params) { p.Slots = 4096 },
		"have 12 slots":               func(p *Params) { p.Slots = 12 },
		"has no prime":                func(p *Params) { p.Q = nil },
		"8193 is not prime":           func(p *Params) { p.Q[1] = 8193 },
		"not 1 modulo 2N":             func(p *Params) { p.Q[1] = 12289 },
		"stands twice":                func(p *Params) { p.Q[1] = q0 },
		"257 gives no 128 slots":      func(p *Params) { p.T, p.Slots = 257, 128 },
		"below the first prime":       func(p *Params) { p.T = q2 },
		"is also a prime of Q or P":   func(p *Params) { p.T = q1 },
		"the default scale is 2^0; i": func(p *Params) { p.Scheme = CKKS },
	} {
		p := Params{Scheme: BGV, LogN: 12, Q: []uint64{q0, q1}, T: 65537, Slots: 8}
		change(&p)
		if _, err := NewClient(p); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
