package limb

import "golang.org/x/sys/cpu"

func haveVectors() bool { return cpu.X86.HasAVX2 && cpu.X86.HasFMA }

// Each pass but forward2 and inverse2 does two stages of the transform. Counts and
// distances are in words.

//go:noescape
func forwardFirst(out, in *uint64, n int, roots *uint64, c *floatConstants)

//go:noescape
func forward4(x *uint64, n, d int, roots *uint64, c *floatConstants, last bool)

//go:noescape
func forward2(x *uint64, n int, roots *uint64, c *floatConstants)

//go:noescape
func inverse2(out, in *uint64, n int, roots *uint64, c *floatConstants)

//go:noescape
func inverse4(out, in *uint64, n, d int, roots *uint64, c *floatConstants)

//go:noescape
func inverseLast(x *uint64, n int, roots *uint64, c *floatConstants, factors *[2]float64)

//go:noescape
func dot(out *uint64, n int, terms *product, count int, c *floatConstants, accumulate bool)

//go:noescape
func weigh(w *weighing, fromColumn, toColumn int, c *floatConstants)

//go:noescape
func roundedSum(out *uint64, n int, terms *fraction, count int)
