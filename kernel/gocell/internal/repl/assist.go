package repl

import (
	"fmt"
	"go/token"
	"maps"
	"reflect"
	"slices"
	"strings"
	"unicode"
)

// An entry is something that a name can stand for.
type entry struct {
	summary string
	doc     string
	pkg     string       // the import path, if it is a package
	typ     reflect.Type // whose members follow a dot
	own     string       // the name of its type, if a cell declared that
}

func isNamePart(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }

// selectorBefore gives the dotted names that end at the cursor.
func selectorBefore(code string, cursor int) []string {
	rest := strings.TrimRightFunc(code[:cursor], func(r rune) bool { return r == '.' || isNamePart(r) })
	return strings.Split(code[len(rest):cursor], ".")
}

// Complete lists the names that may replace code[start:cursor].
func (r *REPL) Complete(code string, cursor int) (matches []string, start int) {
	names := selectorBefore(code, cursor)
	prefix := names[len(names)-1]
	candidates := slices.Collect(maps.Keys(r.entries(names[:len(names)-1])))
	if len(names) == 1 {
		_, lexemes := scan(code)
		for _, l := range lexemes {
			if l.token == token.IDENT && l.offset != cursor-len(prefix) {
				candidates = append(candidates, l.text)
			}
		}
	}
	for _, name := range candidates {
		if strings.HasPrefix(name, prefix) && name[0] != '_' && token.IsIdentifier(name) {
			matches = append(matches, name)
		}
	}
	slices.Sort(matches)
	return slices.Compact(matches), cursor - len(prefix)
}

// Inspect describes the name at the cursor, or the function whose parenthesis was just opened.
func (r *REPL) Inspect(code string, cursor int) string {
	end := len(code) - len(strings.TrimLeftFunc(code[cursor:], isNamePart))
	names := selectorBefore(code, len(strings.TrimRight(code[:end], "(")))
	e := r.entries(names[:len(names)-1])[names[len(names)-1]]
	return strings.TrimSpace(e.summary + "\n\n" + e.doc)
}

func (r *REPL) entries(selector []string) map[string]entry {
	entries := map[string]entry{"min": {summary: "built-in min"}, "max": {summary: "built-in max"}}
	for _, s := range []scope{r.universe(), r.globals()} {
		for _, name := range s.names() {
			entries[name] = r.describe(name, s.get(name))
		}
	}
	for _, name := range selector {
		entries = r.members(entries[name])
	}
	return entries
}

func (c *chunk) source() string {
	_, text, _ := strings.Cut(c.text, "*/")
	return text
}

func (r *REPL) describe(name string, symbol reflect.Value) entry {
	switch kind := kindOf(symbol); {
	case kind == "pkg":
		importPath := field(symbol, "typ", "path").String()
		return entry{summary: fmt.Sprintf("package %s (%q)", name, importPath), doc: r.packages[importPath].Docs[""], pkg: importPath}
	case r.declarations[name] != nil:
		return entry{summary: r.declarations[name].source()}
	case kind == "var":
		typ := strings.ReplaceAll(typeName(symbol), "main.", "")
		e := entry{summary: "var " + name + " " + typ, own: strings.TrimPrefix(typ, "*")}
		if value := r.valueOf(symbol); value.IsValid() {
			e.typ = value.Type()
			if k := value.Kind(); k == reflect.Slice || k == reflect.Map {
				e.doc = fmt.Sprint("length ", value.Len())
			} else if k <= reflect.Complex128 || k == reflect.String {
				e.doc = fmt.Sprintf("%.200s", fmt.Sprint(value))
			}
		}
		return e
	}
	return entry{summary: "built-in " + name}
}

func (r *REPL) members(of entry) map[string]entry {
	members := map[string]entry{}
	for name, value := range r.packages[of.pkg].Symbols {
		e := entry{summary: fmt.Sprint(name, " ", value.Type()), doc: r.packages[of.pkg].Docs[name], typ: value.Type()}
		if isNativeType(value) {
			e.summary = fmt.Sprint("type ", value.Type().Elem())
		} else if strings.HasPrefix(value.Type().String(), "constant.") {
			e = entry{summary: fmt.Sprint("const ", name, " = ", value), doc: e.doc}
		}
		members[name] = e
	}
	if of.typ == nil {
		return members
	}
	base := of.typ
	if base.Kind() == reflect.Pointer {
		base = base.Elem()
	}
	receiver := reflect.PointerTo(base)
	if base.Kind() == reflect.Interface {
		receiver = base
	}
	for method := range receiver.Methods() {
		members[method.Name] = entry{summary: fmt.Sprint(method.Name, " ", method.Type), doc: r.packages[base.PkgPath()].Docs[base.Name()+"."+method.Name]}
	}
	declaration := r.declarations[of.own]
	if base.Kind() == reflect.Struct {
		for f := range base.Fields() {
			name := f.Name
			if declaration != nil && !declaration.mentions[name] {
				name = strings.TrimPrefix(name, "X") // yaegi's way to export a field
			}
			if f.IsExported() {
				members[name] = entry{summary: fmt.Sprint(name, " ", f.Type), typ: f.Type}
			}
		}
	}
	for name, piece := range r.declarations {
		if method, ok := strings.CutPrefix(name, of.own+"."); ok {
			members[method] = entry{summary: piece.source()}
		}
	}
	return members
}
