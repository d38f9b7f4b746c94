package ir

import "slices"

// DialectAttr is #dialect.name<params>, and also the body of a dialect type. The parameters of one
// that no dialect defines are a single Keyword: the text as it was written.
type DialectAttr struct {
	Name   string
	Params []NamedAttr
	Type   *Type // what follows a colon, in the few attributes that have it
}

// Param describes a parameter of a dialect's type or attribute.
type Param struct {
	Name string
	// Positional parameters are written without "name =".
	Positional bool
	// Variadic marks a last positional parameter that repeats.
	Variadic bool
	// Optional parameters may be left out. So may one with a Default, which is then never stored.
	Optional bool
	Default  Attr
	// Typed integers are written "17 : i64" rather than "17".
	Typed bool
	// Of names the attribute ("#lwe.key") or type ("!mod_arith.int") that a bare <...> stands for.
	Of string
}

// AttrDef defines a dialect's attribute or type.
type AttrDef struct {
	Name   string
	Doc    string
	Params []Param
	// Verify may be nil. It is called on what was parsed, once the required parameters are there.
	Verify func(a *DialectAttr) error
	// Alias, if not nil, gives the stem of the name under which the printer lifts it to the top of
	// the file. An empty stem leaves it in place.
	Alias func(a *DialectAttr) string
	// Stored, if not nil, gives the builtin type whose values stand for this type's in the interpreter.
	Stored func(a *DialectAttr) *Type
	// Write, if not nil, prints what follows the name. Pair it with syntax.DefineBody.
	Write func(w *Writer, a *DialectAttr)
}

var attrDefs = map[string]*AttrDef{}

// DefineAttr registers #def.Name<...>.
func DefineAttr(def AttrDef) *AttrDef {
	attrDefs["#"+def.Name] = &def
	return &def
}

// DefineType registers !def.Name<...>.
func DefineType(def AttrDef) *AttrDef {
	attrDefs["!"+def.Name] = &def
	return &def
}

// LookupAttr finds the definition of "#dialect.name" or "!dialect.name", or nil.
func LookupAttr(name string) *AttrDef { return attrDefs[name] }

// Attr makes an attribute of this definition from parameters in any order; nil ones are left out.
func (d *AttrDef) Attr(params ...NamedAttr) *DialectAttr {
	a := &DialectAttr{Name: d.Name}
	for _, spec := range d.Params {
		for _, param := range params {
			if param.Name == spec.Name && param.Value != nil && !Equal(param.Value, spec.Default) {
				a.Params = append(a.Params, param)
			}
		}
	}
	return a
}

// Type makes a type of this definition, as Attr does.
func (d *AttrDef) Type(params ...NamedAttr) *Type { return TypeFrom(d.Attr(params...)) }

// Match gives a, or a's body if it is a type, when it is of this definition; otherwise nil.
func (d *AttrDef) Match(a Attr) *DialectAttr {
	if t, ok := a.(*Type); ok && t != nil && t.body != nil {
		a = t.body
	}
	if body, ok := a.(*DialectAttr); ok && body != nil && body.Name == d.Name {
		return body
	}
	return nil
}

// Get gives a parameter's value, or nil. It may be called on nil, so that look-ups can be chained.
func (a *DialectAttr) Get(name string) Attr {
	if a == nil {
		return nil
	}
	return DictAttr(a.Params).Get(name)
}

// Nested gives a parameter that is a dialect attribute, or the body of one that is a dialect type, or nil.
func (a *DialectAttr) Nested(name string) *DialectAttr {
	if t, ok := a.Get(name).(*Type); ok {
		return t.body
	}
	nested, _ := a.Get(name).(*DialectAttr)
	return nested
}

// IntOr gives an integer parameter, or the fallback if there is none.
func (a *DialectAttr) IntOr(name string, fallback int64) int64 {
	if v, ok := AsInt(a.Get(name)); ok {
		return v
	}
	return fallback
}

// WriteText implements Attr.
func (a *DialectAttr) WriteText(w *Writer) { a.write(w, "#") }

func (a *DialectAttr) write(w *Writer, sigil string) {
	w.Text(sigil)
	w.Text(a.Name)
	a.writeBody(w, attrDefs[sigil+a.Name])
	if a.Type != nil {
		w.Text(" : ")
		w.Attr(a.Type)
	}
}

func (a *DialectAttr) writeBody(w *Writer, def *AttrDef) {
	switch {
	case def != nil && def.Write != nil:
		def.Write(w, a)
		return
	case len(a.Params) == 0 && (def == nil || len(def.Params) == 0):
		return
	}
	w.Text("<")
	for i, param := range a.Params {
		w.Separator(i)
		spec := Param{Positional: true}
		if def != nil {
			spec = def.Params[slices.IndexFunc(def.Params, func(p Param) bool { return p.Name == param.Name })]
		}
		if !spec.Positional {
			w.Text(param.Name + " = ")
		}
		if spec.Typed {
			w.Attr(param.Value)
		} else {
			w.Bare(param.Value)
		}
	}
	w.Text(">")
}

// AliasStem is the stem of the alias that a printer should give a, or "".
func AliasStem(a Attr) string {
	var body *DialectAttr
	var def *AttrDef
	switch a := a.(type) {
	case *AffineMap:
		return "map"
	case *IntegerSet:
		return "set"
	case *DialectAttr:
		body, def = a, attrDefs["#"+a.Name]
	case *Type:
		if body = a.body; body != nil {
			def = attrDefs["!"+body.Name]
		}
	}
	if def == nil || def.Alias == nil {
		return ""
	}
	return def.Alias(body)
}

// Stem makes an AttrDef.Alias that always gives one name.
func Stem(name string) func(*DialectAttr) string { return func(*DialectAttr) string { return name } }
