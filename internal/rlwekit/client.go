package rlwekit

import (
	"fmt"
	"math"
	"math/big"

	"github.com/tuneinsight/lattigo/v6/core/rlwe"
	"github.com/tuneinsight/lattigo/v6/schemes/bgv"
	"github.com/tuneinsight/lattigo/v6/schemes/ckks"
)

// Client holds a fresh secret key and does all that needs it. It is safe for
// concurrent use.
type Client struct {
	Params Params
	RLWE   rlwe.Parameters

	secret    *rlwe.SecretKey
	public    *rlwe.PublicKey
	decryptor *rlwe.Decryptor
	integers  *bgv.Encoder
	slotRing  int // the ring size that the plaintext modulus splits fully
	reals     *ckks.Encoder
}

// NewClient checks the parameters and draws a key pair from the operating system.
func NewClient(p Params) (*Client, error) {
	if err := p.Check(); err != nil {
		return nil, err
	}
	c := &Client{Params: p}
	if len(p.P) == 0 {
		p.P = nil // Lattigo tells an empty list from none
	}
	if p.Scheme == CKKS {
		params, err := ckks.NewParametersFromLiteral(ckks.ParametersLiteral{LogN: p.LogN, Q: p.Q, P: p.P, LogDefaultScale: p.LogScale})
		if err != nil {
			return nil, fmt.Errorf("unusable CKKS parameters: %w", err)
		}
		c.RLWE, c.reals = params.Parameters, ckks.NewEncoder(params, 53)
	} else {
		params, err := bgv.NewParametersFromLiteral(bgv.ParametersLiteral{LogN: p.LogN, Q: p.Q, P: p.P, PlaintextModulus: p.T})
		if err != nil {
			return nil, fmt.Errorf("unusable %v parameters: %w", p.Scheme, err)
		}
		c.RLWE, c.integers, c.slotRing = params.Parameters, bgv.NewEncoder(params), params.RingT().N()
	}
	c.secret, c.public = rlwe.NewKeyGenerator(c.RLWE).GenKeyPairNew()
	c.decryptor = rlwe.NewDecryptor(c.RLWE, c.secret)
	return c, nil
}

// SecretKey returns the key, for making keys under larger parameters.
func (c *Client) SecretKey() *rlwe.SecretKey { return c.secret }

// GaloisElement returns the automorphism that turns a vector left by step, which
// may be negative or beyond the vector's length.
func (c *Client) GaloisElement(step int) uint64 {
	return c.RLWE.GaloisElement(step & (c.Params.Slots - 1))
}

// RotationKey makes the key for a left rotation of ciphertexts up to a level.
func (c *Client) RotationKey(step, level int) *rlwe.GaloisKey {
	return rlwe.NewKeyGenerator(c.RLWE).GenGaloisKeyNew(c.GaloisElement(step), c.secret, rlwe.EvaluationKeyParameters{LevelQ: &level})
}

// RelinearizationKey makes the key that relinearizes ciphertexts up to a level.
func (c *Client) RelinearizationKey(level int) *rlwe.RelinearizationKey {
	return rlwe.NewKeyGenerator(c.RLWE).GenRelinearizationKeyNew(c.secret, rlwe.EvaluationKeyParameters{LevelQ: &level})
}

// Encrypt encodes a vector and encrypts it under the public key.
func (c *Client) Encrypt(v Vector, level int, scale Scale) (*rlwe.Ciphertext, error) {
	pt, err := c.Encode(v, level, scale)
	if err != nil {
		return nil, err
	}
	return rlwe.NewEncryptor(c.RLWE, c.public).EncryptNew(pt)
}

// Decrypt returns the vector in a ciphertext of any degree, given its true scale.
// It ignores the ciphertext's own metadata. Integers come back centred on zero.
func (c *Client) Decrypt(ct *rlwe.Ciphertext, scale Scale) (Vector, error) {
	pt := c.phase(ct, scale)
	if c.Params.Scheme == CKKS {
		v := Vector{Reals: make([]float64, c.Params.Slots)}
		return v, c.reals.Decode(pt, v.Reals)
	}
	// Lattigo's signed decoding sends (t-1)/2 to the negative side.
	residues := make([]uint64, c.Params.Slots)
	if err := c.integers.Decode(pt, residues); err != nil {
		return Vector{}, err
	}
	v := Vector{Ints: make([]int64, len(residues))}
	for i, r := range residues {
		v.Ints[i] = Centre(r, c.Params.T)
	}
	return v, nil
}

// NoiseBits returns log2 of the largest coefficient of m + t*e in a BGV or BFV
// ciphertext. Decryption is right while that is below LogQ(level) - 1; beyond, the
// figure stays just under that bound.
func (c *Client) NoiseBits(ct *rlwe.Ciphertext) float64 {
	poly := c.phase(ct, Scale{Residue: 1}).Value
	r := c.RLWE.RingQ().AtLevel(ct.Level())
	r.MulScalar(poly, c.Params.T, poly)
	r.INTT(poly, poly)
	if ct.Level() == 0 {
		largest := int64(1)
		for _, x := range poly.Coeffs[0] {
			centred := Centre(x, c.Params.Q[0])
			largest = max(largest, centred, -centred)
		}
		return math.Log2(float64(largest))
	}
	coefficients := make([]*big.Int, r.N())
	for i := range coefficients {
		coefficients[i] = new(big.Int)
	}
	r.PolyToBigintCentered(poly, 1, coefficients)
	largest := big.NewInt(1)
	for _, x := range coefficients {
		if x.CmpAbs(largest) > 0 {
			largest = x
		}
	}
	var mantissa big.Float
	exponent := new(big.Float).SetInt(largest).MantExp(&mantissa)
	fraction, _ := mantissa.Float64()
	return float64(exponent) + math.Log2(math.Abs(fraction))
}

func (c *Client) phase(ct *rlwe.Ciphertext, scale Scale) *rlwe.Plaintext {
	labelled := *ct
	labelled.MetaData = c.MetaData(scale)
	return c.decryptor.DecryptNew(&labelled)
}

// Centre returns the representative of x modulo the odd m that is nearest zero.
func Centre(x, m uint64) int64 {
	if x > m/2 {
		return -int64(m - x)
	}
	return int64(x)
}

// Residue returns x modulo m, from 0 to m-1.
func Residue(x int64, m uint64) uint64 {
	r := x % int64(m)
	if r < 0 {
		r += int64(m)
	}
	return uint64(r)
}
