// Package mgmt is HEIR's dialect of ciphertext upkeep. Its ops stand among the arithmetic on secrets,
// before any scheme is chosen, and leave the value as it is.
package mgmt

import (
	"errors"

	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/syntax"
)

// AttrName is the attribute that holds a State, on an op, an argument or a result.
const AttrName = "mgmt.mgmt"

// State is #mgmt.mgmt<level = 1, dimension = 3, scale = 60>.
var State = ir.DefineAttr(ir.AttrDef{
	Name:   "mgmt.mgmt",
	Doc:    "The level of a ciphertext, its number of polynomials, and log2 of its CKKS scale.",
	Params: []ir.Param{{Name: "level"}, {Name: "dimension", Default: ir.Int(2)}, {Name: "scale", Default: ir.Int(-1)}},
	Verify: func(a *ir.DialectAttr) error {
		for _, param := range a.Params {
			if _, ok := ir.AsInt(param.Value); !ok {
				return errors.New("mgmt.mgmt needs whole numbers")
			}
		}
		return nil
	},
})

// NewState makes the attribute. A scale of 0 is left out.
func NewState(level, size, logScale int) ir.Attr {
	if logScale == 0 {
		logScale = -1
	}
	return State.Attr(ir.Named("level", ir.Int(level)), ir.Named("dimension", ir.Int(size)), ir.Named("scale", ir.Int(logScale)))
}

// The ops.
var (
	Init        = define("init", "Marks a public value that becomes a plaintext, or a ciphertext with no mask.", "", nil)
	ModReduce   = define("modreduce", "Divides by the last prime: a modulus switch or a rescale. It spends a level.", "", nil)
	LevelReduce = define("level_reduce", "Forgets the last primes: one, or levelToDrop.", "levelToDrop?: i64", nil)
	ToLowest    = define("level_reduce_min", "Forgets all primes but the first.", "", nil)
	AdjustScale = define("adjust_scale", "Multiplies by 1 at the scale that lets the value be added to a product.", "id?: i64", nil)
	Relinearize = define("relinearize", "Brings a product back to two polynomials.", "", func(s *interp.Stats) { s.Relinearizations++ })
	Bootstrap   = define("bootstrap", "Refreshes a ciphertext to the top level.", "", func(s *interp.Stats) { s.Bootstraps++ })
)

func define(name, doc, attrs string, count func(*interp.Stats)) *ir.Def {
	return ir.Define("mgmt."+name, ir.Spec{Doc: doc, Sig: "(input: T) -> (output: T)", Attrs: attrs, Traits: ir.Pure | ir.NoFold},
		syntax.Format("$input prop-dict attr-dict : type($input)"),
		interp.Means(func(c *interp.Call) {
			if interp.Identity(c); count != nil {
				count(&c.Machine.Stats)
			}
		}),
		interp.Example("mgmt."+name+" $(7 : i16) : i16", "7"))
}

// Dropped gives the number of levels that a level_reduce of any dialect drops.
func Dropped(op *ir.Op) int {
	if n, ok := ir.AsInt(op.Attr("levelToDrop")); ok {
		return int(n)
	}
	return 1
}
