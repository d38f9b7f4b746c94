package slots

import (
	"math/big"
	"math/bits"
	"slices"

	"fhelab/compiler/num"
)

// Set is an immutable set of row-major positions. The nil Set has every position.
type Set []uint64

func newSet(count int, has func(i int) bool) Set {
	s := make(Set, (count+63)/64)
	full := count > 0
	for i := range count {
		if has(i) {
			s[i/64] |= 1 << (i % 64)
		} else {
			full = false
		}
	}
	if full {
		return nil
	}
	return s
}

// nonZero gives the positions at which a scalar or tensor is not zero.
func nonZero(value any) Set {
	t, isTensor := value.(*num.Tensor)
	if !isTensor {
		t = num.Splat(nil, value)
	}
	switch t.Kind() {
	case num.Ints:
		ints := t.Ints()
		return newSet(len(ints), func(i int) bool { return ints[i] != 0 })
	case num.Floats:
		floats := t.Floats()
		return newSet(len(floats), func(i int) bool { return floats[i] != 0 })
	}
	return newSet(t.Len(), func(i int) bool { return t.At(i).(*big.Int).Sign() != 0 })
}

// Has reports whether a position is in the set.
func (s Set) Has(i int) bool { return s == nil || s[i/64]>>(i%64)&1 == 1 }

// Empty reports whether no position is.
func (s Set) Empty() bool {
	return s != nil && !slices.ContainsFunc(s, func(word uint64) bool { return word != 0 })
}

func (s Set) size() (count int) {
	for _, word := range s {
		count += bits.OnesCount64(word)
	}
	return count
}

func union(a, b Set) Set {
	if a == nil || b == nil {
		return nil
	}
	both := slices.Clone(a)
	for i, word := range b {
		both[i] |= word
	}
	return both
}

func intersection(a, b Set) Set {
	if a == nil {
		return b
	}
	both := slices.Clone(a)
	for i, word := range b {
		both[i] &= word
	}
	return both
}
