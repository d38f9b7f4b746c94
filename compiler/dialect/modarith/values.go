package modarith

import (
	"math/big"

	"fhelab/compiler/ir"
	"fhelab/compiler/num"
)

// Residues is how the interpreter holds an !rns.rns: one storage integer for each member.
type Residues []any

// Split gives the residues of a value of a !mod_arith.int or !rns.rns type, each from 0 to its modulus.
func Split(t *ir.Type, value any) []*big.Int {
	stored, ok := value.(Residues)
	if !ok {
		stored = Residues{value}
	}
	limbs := Limbs(t)
	residues := make([]*big.Int, len(limbs))
	for i, limb := range limbs {
		if residues[i] = new(big.Int); value != nil { // tensor.empty holds nil
			residues[i].Mod(num.BigSigned(stored[i], limb.Stored().Width()), Modulus(limb))
		}
	}
	return residues
}

// Join makes a value of such a type from any integer for each member.
func Join(t *ir.Type, residue func(i int) *big.Int) any {
	limbs := Limbs(t)
	stored := make(Residues, len(limbs))
	for i, limb := range limbs {
		stored[i] = num.WrapBig(new(big.Int).Mod(residue(i), Modulus(limb)), limb.Stored().Width())
	}
	if t.Is(Int.Name) {
		return stored[0]
	}
	return stored
}

// Reduced makes a value of such a type from one integer.
func Reduced(t *ir.Type, v *big.Int) any { return Join(t, func(int) *big.Int { return v }) }

// Combine applies an operation of big.Int, such as (*big.Int).Add, residue by residue.
func Combine(t *ir.Type, f func(z, x, y *big.Int) *big.Int, a, b any) any {
	x, y := Split(t, a), Split(t, b)
	return Join(t, func(i int) *big.Int { return f(x[i], x[i], y[i]) })
}

// Centered gives the integer nearest zero that a value stands for. The moduli must be Coprime.
func Centered(t *ir.Type, value any) *big.Int {
	sum, product, limbs := new(big.Int), big.NewInt(1), Limbs(t)
	for i, digit := range Split(t, value) {
		q := Modulus(limbs[i])
		if i > 0 {
			digit.Sub(digit, sum).Mul(digit, new(big.Int).ModInverse(product, q)).Mod(digit, q)
		}
		sum.Add(sum, digit.Mul(digit, product))
		product.Mul(product, q)
	}
	if new(big.Int).Lsh(sum, 1).Cmp(product) >= 0 {
		sum.Sub(sum, product)
	}
	return sum
}

// Coprime reports whether no two moduli of a type share a factor.
func Coprime(t *ir.Type) bool {
	product := big.NewInt(1)
	for _, limb := range Limbs(t) {
		if new(big.Int).GCD(nil, nil, product, Modulus(limb)).BitLen() != 1 {
			return false
		}
		product.Mul(product, Modulus(limb))
	}
	return true
}
