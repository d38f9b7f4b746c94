package ir

import (
	"fmt"
	"slices"
	"strings"
)

// SegmentsAttr holds the size of each operand group, for ops whose Sig leaves them open.
const SegmentsAttr = "operandSegmentSizes"

// Segments makes that attribute.
func Segments(sizes ...int) NamedAttr { return NamedAttr{SegmentsAttr, IntArray(I32, sizes)} }

// Group is one named operand or result of a Sig, which may stand for several.
type Group struct {
	Name               string
	Variadic, Optional bool

	variable byte   // 'A' to 'Z', or 0
	derived  string // "elem" or "bool" of the variable, or ""
	classes  [][]string
}

// Bindings holds the types that a Sig's variables stand for in one op.
type Bindings [26]*Type

var scalarTypes = map[string]*Type{"i1": I1, "i8": I8, "i16": I16, "i32": I32, "i64": I64, "index": Index, "f32": F32, "f64": F64}

// signature is what the texts of a Spec say.
type signature struct {
	operands, results []Group
	attrs             []AttrSpec
	regions           []string
}

// Operands gives the groups that the Sig lists before its arrow.
func (d *Def) Operands() []Group { return d.read().operands }

// Results gives the groups that the Sig lists after its arrow.
func (d *Def) Results() []Group { return d.read().results }

// OwnAttrs gives the entries of Spec.Attrs.
func (d *Def) OwnAttrs() []AttrSpec { return d.read().attrs }

// RegionNames gives the entries of Spec.Regions.
func (d *Def) RegionNames() []string { return d.read().regions }

func (d *Def) read() *signature {
	d.reading.Do(d.readSpec)
	return d.signature
}

func (d *Def) readSpec() {
	d.signature = &signature{regions: splitList(d.Regions)}
	if d.Has(Unregistered) {
		return
	}
	operands, results, ok := strings.Cut(d.Sig, ") -> (")
	if !ok {
		panic("ir: " + d.Name + " needs a Sig of the form (...) -> (...)")
	}
	d.signature.operands, d.signature.results = readGroups(operands[1:]), readGroups(results[:len(results)-1])
	for _, entry := range splitList(d.Attrs) {
		name, kind, _ := strings.Cut(entry, ": ")
		name, optional := strings.CutSuffix(name, "?")
		d.signature.attrs = append(d.signature.attrs, AttrSpec{name, kind, optional})
	}
}

func splitList(list string) []string {
	if list == "" {
		return nil
	}
	return strings.Split(list, ", ")
}

func readGroups(list string) []Group {
	entries := splitList(list)
	groups := make([]Group, len(entries))
	for i, entry := range entries {
		g := &groups[i]
		name, terms, _ := strings.Cut(entry, ": ")
		name, g.Variadic = strings.CutSuffix(name, "...")
		g.Name, g.Optional = strings.CutSuffix(name, "?")
		for term := range strings.FieldsSeq(terms) {
			if derived, variable, ok := strings.Cut(term, "("); ok {
				g.derived, g.variable = derived, variable[0]
			} else if len(term) == 1 {
				g.variable = term[0]
			} else {
				g.classes = append(g.classes, strings.Split(term, "|"))
			}
		}
	}
	return groups
}

func inClass(t *Type, class string) bool {
	switch class {
	case "any":
		return true
	case "int":
		return t.Elem().IsInt()
	case "float":
		return t.Elem().IsFloat()
	case "number":
		return t.Elem().IsNumber()
	case "scalar":
		return !t.IsShaped()
	case "tensor":
		return t.IsTensor()
	case "memref":
		return t.IsMemRef()
	case "shaped":
		return t.IsShaped()
	}
	if name, ok := strings.CutPrefix(class, "!"); ok {
		return t.Elem().Is(name)
	}
	return t.text == class
}

// Bind records that a member of the group has type t, unless its variable is bound already.
func (g *Group) Bind(t *Type, b *Bindings) {
	if g.variable != 0 && g.derived == "" && b[g.variable-'A'] == nil {
		b[g.variable-'A'] = t
	}
}

// Infer gives the only type that the group's members can have, or nil.
func (g *Group) Infer(b *Bindings) *Type {
	if g.variable == 0 || b[g.variable-'A'] == nil {
		if len(g.classes) == 1 && len(g.classes[0]) == 1 {
			return scalarTypes[g.classes[0][0]]
		}
		return nil
	}
	switch t := b[g.variable-'A']; g.derived {
	case "elem":
		return t.Elem()
	case "bool":
		return t.WithElem(I1)
	default:
		return t
	}
}

func (g *Group) check(t *Type, b *Bindings) error {
	for _, choices := range g.classes {
		if !slices.ContainsFunc(choices, func(class string) bool { return inClass(t, class) }) {
			return fmt.Errorf("needs '%s' to be %s, but it has type %s", g.Name, strings.Join(choices, " or "), t)
		}
	}
	if g.variable == 0 {
		return nil
	}
	if want := g.Infer(b); want != nil && want != t {
		return fmt.Errorf("needs '%s' to have type %s, but it has type %s", g.Name, want, t)
	}
	return nil
}

// NeedsSegments reports whether the sizes of the operand groups do not follow from their sum.
func (d *Def) NeedsSegments() bool { return openGroups(d.Operands()) > 1 }

func openGroups(groups []Group) (open int) {
	for i := range groups {
		if groups[i].Variadic || groups[i].Optional {
			open++
		}
	}
	return open
}

// Span gives the places that group i takes among total operands or results. Segments is the op's
// SegmentsAttr, or nil for results.
func Span(groups []Group, i, total int, segments Attr) (start, end int) {
	sizes, _ := segments.(IntsAttr)
	for j := 0; j <= i; j++ {
		start = end
		switch {
		case len(sizes.Values) == len(groups):
			end += int(sizes.Values[j])
		case groups[j].Variadic || groups[j].Optional:
			end += total - len(groups) + 1
		default:
			end++
		}
	}
	return start, end
}

// GroupSpan gives the places of the operands that the Sig calls name.
func (op *Op) GroupSpan(name string) (start, end int) {
	i := slices.IndexFunc(op.Def.Operands(), func(g Group) bool { return g.Name == name })
	if i < 0 {
		panic("ir: " + op.Name() + " has no operand " + name)
	}
	return Span(op.Def.Operands(), i, len(op.operands), op.Attr(SegmentsAttr))
}

// Group gives the operands that the Sig calls name.
func (op *Op) Group(name string) []*Value {
	start, end := op.GroupSpan(name)
	return op.Operands()[start:end]
}

func checkCount(groups []Group, total int, segments Attr, what string) error {
	if sizes, _ := segments.(IntsAttr); openGroups(groups) > 1 && len(sizes.Values) != len(groups) {
		return fmt.Errorf("needs the attribute %s with %d sizes", SegmentsAttr, len(groups))
	}
	start, end, fits := 0, 0, true
	for i := range groups {
		start, end = Span(groups, i, total, segments)
		size := end - start
		fits = fits && (size == 1 || size == 0 && groups[i].Optional || size >= 0 && groups[i].Variadic)
	}
	if !fits || end != total {
		return fmt.Errorf("cannot have %d %s", total, what)
	}
	return nil
}

func (op *Op) checkSignature() error {
	d, segments := op.Def.read(), op.Attr(SegmentsAttr)
	if err := checkCount(d.operands, len(op.operands), segments, "operands"); err != nil {
		return fmt.Errorf("%w: its signature is %s", err, op.Def.Sig)
	}
	if err := checkCount(d.results, len(op.Results), nil, "results"); err != nil {
		return fmt.Errorf("%w: its signature is %s", err, op.Def.Sig)
	}
	var b Bindings
	var err error
	each := func(visit func(g *Group, t *Type)) {
		for i := range d.operands {
			for at, end := Span(d.operands, i, len(op.operands), segments); at < end; at++ {
				visit(&d.operands[i], op.Operand(at).Type)
			}
		}
		for i := range d.results {
			for at, end := Span(d.results, i, len(op.Results), nil); at < end; at++ {
				visit(&d.results[i], op.Results[at].Type)
			}
		}
	}
	each(func(g *Group, t *Type) { g.Bind(t, &b) })
	each(func(g *Group, t *Type) {
		if err == nil {
			err = g.check(t, &b)
		}
	})
	return err
}
