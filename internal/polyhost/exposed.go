package polyhost

import (
	"math/rand/v2"
	"reflect"
	"sync/atomic"

	"github.com/tuneinsight/lattigo/v6/ring"

	"fhelab/internal/polyring"
	"fhelab/internal/rlwekit"
)

// A run in the clear hides nothing: its "secret" is the polynomial x, its masks come from a counter,
// and it adds no noise. So it always gives the same answer, and yet a fault in any polynomial of a
// ciphertext or a key shows in that answer.

// lastKit is kept since a check runs every step under one parameter set, which is slow to set up.
// Only its encoders are used.
var lastKit atomic.Pointer[rlwekit.Client]

func exposedClient(p rlwekit.Params) (_ *Client, err error) {
	p.Insecure = true
	kit := lastKit.Load()
	if kit == nil || !reflect.DeepEqual(kit.Params, p) {
		if kit, err = rlwekit.NewClient(p); err != nil {
			return nil, err
		}
		lastKit.Store(kit)
	}
	return &Client{kit: kit, exposed: true, keys: map[Port][][]polyring.Poly{}}, nil
}

// monomial is x^power, for a power below 2N.
func monomial(r polyring.Ring, power int) polyring.Poly {
	out := r.Zero()
	for i, s := range r {
		if out[i][power%r.Degree()] = 1; power >= r.Degree() {
			out[i][power-r.Degree()] = s.Modulus - 1
		}
	}
	return out
}

// mask gives (message - a * x^power, a) for the next a. It changes message.
func (c *Client) mask(r polyring.Ring, message polyring.Poly, power int) []polyring.Poly {
	c.masks++
	random, a, n := rand.New(rand.NewPCG(c.masks, 0)), r.Zero(), r.Degree()
	for i, s := range r {
		for k := range n {
			a[i][k] = random.Uint64N(s.Modulus)
			at, term := (k+power)%(2*n), a[i][k]
			if at < n {
				term = s.Modulus - term
			}
			message[i][at%n] = ring.CRed(message[i][at%n]+term, s.Modulus)
		}
	}
	return []polyring.Poly{message, a}
}

// exposedKey has the shape of Lattigo's. A rotation's key leads to the secret with the rotation undone.
func (c *Client) exposedKey(p Port) (digits [][]polyring.Poly) {
	from, to := 2, 1
	if p.Role == RotationKey {
		from, to = 1, int(c.kit.RLWE.ModInvGaloisElement(c.kit.GaloisElement(p.Source)))
	}
	r, special := c.keyRing(p.Level), len(c.kit.Params.P)
	product := r.Residues(c.kit.RLWE.PBigInt())
	for first := special; first < len(r); first += special {
		message := r.Zero()
		for i := first; i < min(first+special, len(r)); i++ {
			message[i][from] = product[i]
		}
		digits = append(digits, c.mask(r, message, to))
	}
	return digits
}
