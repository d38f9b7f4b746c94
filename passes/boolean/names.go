package boolean

// The passes of other packages that errors here point to.
const (
	linalgToLoops = "tensor-linalg-to-affine-loops"
	tosaToLoops   = "tosa-to-loops"
)
