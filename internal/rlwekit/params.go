// Package rlwekit is the client's side of BGV, BFV and CKKS on Lattigo:
// parameters, keys, encoding, encryption and decryption. It checks what Lattigo
// accepts silently and then answers wrongly.
//
// A vector has Params.Slots elements and is tiled along all the slots (along both
// rows under BGV and BFV), so a rotation wraps at that length. Ciphertexts and
// keys are Lattigo's: in the NTT domain, with BGV and BFV holding m/t + e modulo Q.
package rlwekit

import (
	"fmt"
	"math/bits"
	"slices"

	"fhelab/compiler/dialect/lwe"
	"fhelab/internal/rlweparams"
)

// Scheme is one of the three RLWE schemes.
type Scheme = lwe.Scheme

// The schemes.
const (
	BGV  = lwe.BGV
	BFV  = lwe.BFV
	CKKS = lwe.CKKS
)

// Params is a module's parameter set, with the checks that real ciphertexts need.
type Params lwe.Params

// minLogN is the smallest ring that Lattigo and the vector kernels both handle.
const minLogN = 5

// N returns the ring size.
func (p Params) N() int { return 1 << p.LogN }

// MaxLevel returns the level of a ciphertext that has every prime.
func (p Params) MaxLevel() int { return len(p.Q) - 1 }

// LogQ returns log2 of the ciphertext modulus at a level.
func (p Params) LogQ(level int) float64 { return rlweparams.LogProduct(p.Q[:level+1]) }

// Check reports why the parameters cannot be used, if they cannot.
func (p Params) Check() error {
	if p.LogN < minLogN || p.LogN > rlweparams.MaxLogN {
		return fmt.Errorf("log N is %d; it must be from %d to %d", p.LogN, minLogN, rlweparams.MaxLogN)
	}
	if p.Slots < 1 || bits.OnesCount(uint(p.Slots)) != 1 || p.Slots > p.N()/2 {
		return fmt.Errorf("vectors have %d slots; at log N = %d that must be a power of two up to %d", p.Slots, p.LogN, p.N()/2)
	}
	if err := p.checkPrimes(); err != nil {
		return err
	}
	if !p.Insecure && !rlweparams.Secure(p.LogN, p.Q, p.P) {
		return fmt.Errorf("log QP is %.1f, and 128-bit security at log N = %d allows %d; take a larger ring, or the option insecure",
			rlweparams.LogProduct(p.Q, p.P), p.LogN, rlweparams.MaxLogQP(p.LogN))
	}
	if p.Scheme == CKKS {
		if p.LogScale < 1 || p.LogScale > rlweparams.MaxPrimeBits {
			return fmt.Errorf("the default scale is 2^%d; it must be from 2^1 to 2^%d", p.LogScale, rlweparams.MaxPrimeBits)
		}
		return nil
	}
	return p.checkPlaintextModulus()
}

func (p Params) checkPrimes() error {
	if len(p.Q) == 0 {
		return fmt.Errorf("the ciphertext modulus Q has no prime")
	}
	all := slices.Concat(p.Q, p.P)
	for i, q := range all {
		switch {
		case bits.Len64(q) > rlweparams.MaxPrimeBits:
			return fmt.Errorf("the modulus %d has more than %d bits", q, rlweparams.MaxPrimeBits)
		case !rlweparams.IsPrime(q):
			return fmt.Errorf("the modulus %d is not prime", q)
		case q%uint64(2*p.N()) != 1:
			return fmt.Errorf("the prime %d is not 1 modulo 2N = %d", q, 2*p.N())
		case slices.Contains(all[:i], q):
			return fmt.Errorf("the prime %d stands twice in Q and P", q)
		}
	}
	return nil
}

func (p Params) checkPlaintextModulus() error {
	order := uint64(max(4*p.Slots, 16))
	switch {
	case !rlweparams.IsPrime(p.T) || p.T%order != 1:
		return fmt.Errorf("the plaintext modulus %d gives no %d slots: it must be a prime that is 1 modulo %d", p.T, p.Slots, order)
	case p.T >= p.Q[0]:
		return fmt.Errorf("the plaintext modulus %d must be below the first prime of Q, %d", p.T, p.Q[0])
	case slices.Contains(p.Q, p.T) || slices.Contains(p.P, p.T):
		return fmt.Errorf("the plaintext modulus %d is also a prime of Q or P", p.T)
	}
	return nil
}

// Vector is the content of the slots: Ints under BGV and BFV, Reals under CKKS.
type Vector lwe.Vector

// Len returns the number of slots.
func (v Vector) Len() int { return len(v.Ints) + len(v.Reals) }

// Scale is the factor by which a plaintext holds its values: Residue, modulo the
// plaintext modulus, under BGV and BFV, and Real under CKKS.
type Scale struct {
	Residue uint64
	Real    float64
}
