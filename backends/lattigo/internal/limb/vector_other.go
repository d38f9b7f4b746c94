//go:build !amd64

package limb

func haveVectors() bool { return false }

// No Modulus is in vector form here, so nothing calls these.
var (
	forwardFirst func(out, in *uint64, n int, roots *uint64, c *floatConstants)
	forward4     func(x *uint64, n, d int, roots *uint64, c *floatConstants, last bool)
	forward2     func(x *uint64, n int, roots *uint64, c *floatConstants)
	inverse2     func(out, in *uint64, n int, roots *uint64, c *floatConstants)
	inverse4     func(out, in *uint64, n, d int, roots *uint64, c *floatConstants)
	inverseLast  func(x *uint64, n int, roots *uint64, c *floatConstants, factors *[2]float64)
	dot          func(out *uint64, n int, terms *product, count int, c *floatConstants, accumulate bool)
	weigh        func(w *weighing, fromColumn, toColumn int, c *floatConstants)
	roundedSum   func(out *uint64, n int, terms *fraction, count int)
)
