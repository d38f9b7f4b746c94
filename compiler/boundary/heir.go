package boundary

import (
	"slices"

	"fhelab/compiler/ir"
)

// Interface gives what HEIR has recorded of a function's part in a compiled program, or nil.
func Interface(fn *ir.Op) ir.DictAttr {
	face, _ := fn.Attr("heir.interface").(ir.DictAttr)
	return face
}

// HasRole reports whether HEIR has given a function a role, such as "entry" or "client.decrypt".
func HasRole(fn *ir.Op, role string) bool {
	roles, _ := Interface(fn).Get("roles").(ir.ArrayAttr)
	return slices.ContainsFunc(roles, func(a ir.Attr) bool { return ir.Equal(a, ir.StringAttr(role)) })
}

// IsHelper reports whether HEIR has added a function beside an entry: for its client, or for a part of its work.
func IsHelper(fn *ir.Op) bool {
	owner, named := ir.AsString(Interface(fn).Get("func_name"))
	return named && owner != fn.StringAttr("sym_name") && !HasRole(fn, "entry") && ir.LookupSymbol(fn, owner) != nil
}

// Extend brings a function's stages up to date after a compiler that does not record them has
// rewritten it. Was is the function as that compiler got it.
func Extend(fn, was *ir.Op) error {
	if was.Attr(Attr) == nil {
		return nil
	}
	stages, err := Stages(was)
	if err != nil {
		return err
	}
	if old := stored(typeOf(was)); stored(typeOf(fn)) != old {
		added := recognize(fn)
		first := slices.IndexFunc(added, func(s Stage) bool { return stored(s.From) == old })
		if first < 0 {
			return fn.Errorf("has a new type, and nothing records how its arguments map to those that fhelab's passes gave it")
		}
		stages = append(stages, added[first:]...)
	}
	write(fn, stages)
	return nil
}
