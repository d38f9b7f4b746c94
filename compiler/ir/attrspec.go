package ir

import (
	"slices"
	"strings"

	"fhelab/compiler/num"
)

// AttrSpec is one entry of Spec.Attrs.
type AttrSpec struct {
	Name     string
	Kind     string
	Optional bool
}

// OwnAttr finds one of the op's own attributes.
func (d *Def) OwnAttr(name string) (AttrSpec, bool) {
	for _, spec := range d.OwnAttrs() {
		if spec.Name == name {
			return spec, true
		}
	}
	return AttrSpec{}, false
}

// Cases lists the words of an enum, or is nil.
func (s AttrSpec) Cases() []string {
	if list, ok := strings.CutPrefix(s.Kind, "enum("); ok {
		return strings.Split(list[:len(list)-1], "|")
	}
	return nil
}

// NumberType is the type of a kind that is one, or nil.
func (s AttrSpec) NumberType() *Type { return scalarTypes[s.Kind] }

// Normalize brings any spelling of a value to the stored form, if it is of this kind.
func (s AttrSpec) Normalize(a Attr) (Attr, bool) {
	if t := s.NumberType(); t != nil && t.IsFloat() {
		v, ok := AsFloat(a)
		return FloatAttr(v, t), ok
	} else if t != nil {
		v, ok := AsInt(a)
		stored := IntAttr(v, t)
		return stored, ok && stored.Value == v
	}
	var ok bool
	switch s.Kind {
	case "any":
		ok = true
	case "int":
		number, isNumber := a.(NumberAttr)
		ok = isNumber && number.Type.IsInt()
	case "bool":
		ok = Equal(a, Bool(true)) || Equal(a, Bool(false))
	case "unit":
		_, ok = a.(UnitAttr)
	case "string":
		_, ok = a.(StringAttr)
	case "symbol":
		_, ok = a.(SymbolAttr)
	case "type":
		_, ok = a.(*Type)
	case "map":
		_, ok = a.(*AffineMap)
	case "array<i8>", "array<i32>", "array<i64>":
		elem := scalarTypes[s.Kind[len("array<"):len(s.Kind)-1]]
		if array, stored := a.(IntsAttr); stored && array.Elem == elem {
			return a, true
		}
		values, ok := AsInts(a)
		tooWide := func(v int) bool { return num.Signed(int64(v), elem.Width()) != int64(v) }
		return IntArray(elem, values), ok && !slices.ContainsFunc(values, tooWide)
	default:
		if s.Kind[0] != '#' {
			return s.normalizeEnum(a)
		}
		body, isBody := a.(*DialectAttr)
		ok = isBody && body.Name == s.Kind[1:]
	}
	return a, ok
}

func (s AttrSpec) normalizeEnum(a Attr) (Attr, bool) {
	cases := s.Cases()
	if body, ok := a.(*DialectAttr); ok && len(body.Params) == 1 {
		a = body.Params[0].Value
	}
	if word, ok := AsString(a); ok {
		a = Int(slices.Index(cases, word))
	}
	v, ok := AsInt(a)
	return Int(v), ok && 0 <= v && v < int64(len(cases))
}
