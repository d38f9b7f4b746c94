// Package boot runs Lattigo's CKKS bootstrapping on the circuit that
// rlweparams.Bootstrap describes, in steps that can be cancelled.
package boot

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/tuneinsight/lattigo/v6/circuits/ckks/bootstrapping"
	"github.com/tuneinsight/lattigo/v6/circuits/ckks/dft"
	"github.com/tuneinsight/lattigo/v6/circuits/ckks/mod1"
	"github.com/tuneinsight/lattigo/v6/circuits/ckks/polynomial"
	"github.com/tuneinsight/lattigo/v6/core/rlwe"
	"github.com/tuneinsight/lattigo/v6/schemes/ckks"

	"fhelab/backends/lattigo/internal/work"
	"fhelab/internal/rlwekit"
	"fhelab/internal/rlweparams"
)

// Circuit is a bootstrapping circuit whose moduli are chosen and checked, without keys.
type Circuit struct {
	params bootstrapping.Parameters
	shape  rlweparams.Bootstrap
}

// NewCircuit builds the circuit above the program's primes. It checks the modulus
// that was really built against the security table.
func NewCircuit(client *rlwekit.Client) (*Circuit, error) {
	p := client.Params
	shape := rlweparams.NewBootstrap(p.LogN, p.Slots)
	logFirst := int(math.Round(math.Log2(float64(p.Q[0]))))
	if logFirst <= p.LogScale || logFirst > rlweparams.BootstrapMaxFirstBits {
		return nil, fmt.Errorf("bootstrapping needs a first prime above the scale 2^%d and of at most %d bits; this one has %d",
			p.LogScale, rlweparams.BootstrapMaxFirstBits, logFirst)
	}
	primes := rlweparams.NewPrimes(p.LogN, p.Q...)
	q, special := slices.Clone(p.Q), []uint64{}
	for _, n := range shape.Circuit() {
		prime, _ := primes.Near(n) // primes of 30 bits and more abound in every ring
		q = append(q, prime)
	}
	for _, n := range shape.Special {
		prime, _ := primes.Below(n)
		special = append(special, prime)
	}
	if !p.Insecure && !rlweparams.Secure(p.LogN, q, special) {
		return nil, fmt.Errorf("with the bootstrapping circuit log QP is %.1f, and 128-bit security at log N = %d allows %d; take fewer levels or a larger ring",
			rlweparams.LogProduct(q, special), p.LogN, rlweparams.MaxLogQP(p.LogN))
	}
	whole, err := ckks.NewParametersFromLiteral(ckks.ParametersLiteral{LogN: p.LogN, Q: q, P: special, LogDefaultScale: p.LogScale})
	if err != nil {
		return nil, fmt.Errorf("unusable bootstrapping parameters: %w", err)
	}
	matrix := func(kind dft.Type, level, count int) dft.MatrixLiteral {
		return dft.MatrixLiteral{Type: kind, Format: dft.RepackImagAsReal, LogSlots: shape.LogSlots, LogBSGSRatio: 1,
			LevelQ: level, LevelP: len(special) - 1, Levels: slices.Repeat([]int{1}, count)}
	}
	top := len(q) - 1
	return &Circuit{shape: shape, params: bootstrapping.Parameters{
		ResidualParameters:      ckks.Parameters{Parameters: client.RLWE},
		BootstrappingParameters: whole,
		EphemeralSecretWeight:   bootstrapping.DefaultEphemeralSecretWeight,
		CoeffsToSlotsParameters: matrix(dft.HomomorphicEncode, top, len(shape.CoeffsToSlots)),
		SlotsToCoeffsParameters: matrix(dft.HomomorphicDecode, p.MaxLevel()+len(shape.SlotsToCoeffs), len(shape.SlotsToCoeffs)),
		Mod1ParametersLiteral: mod1.ParametersLiteral{
			LevelQ: top - len(shape.CoeffsToSlots), LogScale: shape.EvalMod[0], LogMessageRatio: logFirst - p.LogScale,
			Mod1Type: mod1.CosDiscrete, K: bootstrapping.DefaultK,
			Mod1Degree: bootstrapping.DefaultMod1Degree, DoubleAngle: bootstrapping.DefaultDoubleAngle,
		},
	}}, nil
}

// LogQP returns log2 of the largest modulus under which a key is published.
func (c *Circuit) LogQP() float64 { return c.params.BootstrappingParameters.LogQP() }

// rotationLevels gives each automorphism the highest level at which it is used:
// those of the last step alone need only the lower part of the chain.
func (c *Circuit) rotationLevels() map[uint64]int {
	whole := c.params.BootstrappingParameters
	levels := map[uint64]int{}
	for _, g := range c.params.GaloisElements(whole) {
		levels[g] = c.params.SlotsToCoeffsParameters.LevelQ
	}
	early := append(c.params.CoeffsToSlotsParameters.GaloisElements(whole), whole.GaloisElementForComplexConjugation())
	for i := c.shape.LogSlots; i < c.shape.LogN-1; i++ {
		early = append(early, whole.GaloisElement(1<<i))
	}
	for _, g := range early {
		levels[g] = whole.MaxLevel()
	}
	return levels
}

// Bytes returns the memory that the keys and the encoded matrices take.
func (c *Circuit) Bytes() int64 {
	whole := c.params.BootstrappingParameters
	key := func(level int) int64 { return rlweparams.SwitchingKeyBytes(whole.LogN(), level+1, whole.PCount()) }
	total := 2 * key(whole.MaxLevel()) // relinearization, and back from the sparse secret
	for _, level := range c.rotationLevels() {
		total += key(level)
	}
	for _, m := range []dft.MatrixLiteral{c.params.CoeffsToSlotsParameters, c.params.SlotsToCoeffsParameters} {
		for left, stages := len(m.Levels), m.LogSlots; left > 0; left-- {
			merged := (stages + left - 1) / left
			stages -= merged
			total += int64(2<<merged) * int64(m.LevelQ+1+whole.PCount()) * 8 << whole.LogN()
		}
	}
	return total
}

// Bootstrapper is a circuit with its keys. It is safe for concurrent use.
type Bootstrapper struct {
	evaluator *bootstrapping.Evaluator
}

// Generate makes the keys, on all cores, and encodes the matrices.
func (c *Circuit) Generate(ctx context.Context, client *rlwekit.Client, progress func(done, total int)) (*Bootstrapper, error) {
	whole := c.params.BootstrappingParameters
	secret, scratch := rlwe.NewSecretKey(whole), whole.RingQ().NewPoly()
	rlwe.ExtendBasisSmallNormAndCenterNTTMontgomery(whole.RingQ(), whole.RingQ(), client.SecretKey().Value.Q, scratch, secret.Value.Q)
	rlwe.ExtendBasisSmallNormAndCenterNTTMontgomery(whole.RingQ(), whole.RingP(), client.SecretKey().Value.Q, scratch, secret.Value.P)

	// The sparse secret only ever protects a key under the first prime and one special prime.
	small, err := rlwe.NewParametersFromLiteral(rlwe.ParametersLiteral{LogN: whole.LogN(), Q: whole.Q()[:1], P: whole.P()[:1]})
	if err != nil {
		return nil, err
	}
	sparse := rlwe.NewKeyGenerator(small).GenSecretKeyWithHammingWeightNew(c.params.EphemeralSecretWeight)

	// The evaluator asks only that each key exist, so the matrices are encoded while the keys are filled.
	keys := &bootstrapping.EvaluationKeys{
		MemEvaluationKeySet: rlwe.NewMemEvaluationKeySet(&rlwe.RelinearizationKey{}),
		EvkDenseToSparse:    rlwe.NewKeyGenerator(small).GenEvaluationKeyNew(secret, sparse),
		EvkSparseToDense:    &rlwe.EvaluationKey{},
	}
	b := &Bootstrapper{}
	jobs := []func() error{
		func() (err error) {
			b.evaluator, err = bootstrapping.NewEvaluator(c.params, keys)
			return err
		},
		func() error {
			*keys.RelinearizationKey = *rlwe.NewKeyGenerator(whole).GenRelinearizationKeyNew(secret)
			return nil
		},
		func() error {
			*keys.EvkSparseToDense = *rlwe.NewKeyGenerator(whole).GenEvaluationKeyNew(sparse, secret)
			return nil
		},
	}
	for g, level := range c.rotationLevels() {
		key := &rlwe.GaloisKey{}
		keys.GaloisKeys[g] = key
		jobs = append(jobs, func() error {
			*key = *rlwe.NewKeyGenerator(whole).GenGaloisKeyNew(g, secret, rlwe.EvaluationKeyParameters{LevelQ: &level})
			return nil
		})
	}
	if err := work.Each(ctx, len(jobs), func(i int) error { return jobs[i]() }, progress); err != nil {
		return nil, err
	}
	return b, nil
}

// Refresh returns a ciphertext at the top of the program's chain that holds the
// plaintext of ct times gain, which must be near 1. It leaves ct as it is.
func (b *Bootstrapper) Refresh(ctx context.Context, ct *rlwe.Ciphertext, gain float64) (*rlwe.Ciphertext, error) {
	e := *b.evaluator
	whole := e.BootstrappingParameters
	e.Evaluator = e.WithKey(cancellingKeys{ctx, e.MemEvaluationKeySet})
	e.DFTEvaluator = dft.NewEvaluator(whole, e.Evaluator)
	e.Mod1Evaluator = mod1.NewEvaluator(e.Evaluator, polynomial.NewEvaluator(whole, e.Evaluator), e.Mod1Parameters)

	// Lattigo works in place, and takes the scale to be the default whatever the label says.
	ct = ct.CopyNew()
	ct.Resize(1, 0)
	ct.Scale, ct.LogDimensions = whole.DefaultScale(), e.LogMaxDimensions()
	raised, err := e.ModUp(ct)
	if err != nil {
		return nil, err
	}
	var halves [2]*rlwe.Ciphertext
	if halves[0], halves[1], err = e.CoeffsToSlots(raised); err != nil {
		return nil, err
	}
	for i, half := range halves {
		if half == nil { // sparse slots need one half only
			continue
		}
		if halves[i], err = e.EvalModAndScale(half, complex(gain, 0)); err != nil {
			return nil, err
		}
	}
	return e.SlotsToCoeffs(halves[0], halves[1])
}

// cancellingKeys ends a bootstrap at its next key switch once the context is done.
type cancellingKeys struct {
	ctx context.Context
	rlwe.EvaluationKeySet
}

func (k cancellingKeys) GetGaloisKey(g uint64) (*rlwe.GaloisKey, error) {
	if err := k.ctx.Err(); err != nil {
		return nil, err
	}
	return k.EvaluationKeySet.GetGaloisKey(g)
}

func (k cancellingKeys) GetRelinearizationKey() (*rlwe.RelinearizationKey, error) {
	if err := k.ctx.Err(); err != nil {
		return nil, err
	}
	return k.EvaluationKeySet.GetRelinearizationKey()
}
