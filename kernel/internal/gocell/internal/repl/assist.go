package repl

import (
	"fmt"
	"go/token"
	"go/types"
	"maps"
	"reflect"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/tools/go/types/typeutil"
)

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
	object := r.entries(names[:len(names)-1])[names[len(names)-1]]
	if object == nil {
		return ""
	}
	return strings.TrimSpace(r.describe(object))
}

// entries gives what may follow some dotted names. A package is imported only once its members are wanted.
func (r *REPL) entries(selector []string) map[string]types.Object {
	entries := membersOf(types.Universe)
	for name, importPath := range r.imports {
		entries[name] = types.NewPkgName(token.NoPos, nil, name, types.NewPackage(importPath, name))
	}
	maps.Copy(entries, r.objects)
	for _, name := range selector {
		entries = r.members(entries[name])
	}
	return entries
}

func membersOf(scope *types.Scope) map[string]types.Object {
	members := map[string]types.Object{}
	for _, name := range scope.Names() {
		if object := scope.Lookup(name); object.Exported() || scope == types.Universe {
			members[name] = object
		}
	}
	return members
}

func (r *REPL) members(of types.Object) map[string]types.Object {
	members := map[string]types.Object{}
	if name, ok := of.(*types.PkgName); ok {
		if pkg, err := r.Import(name.Imported().Path()); err == nil {
			return membersOf(pkg.Scope())
		}
	} else if of != nil {
		for _, method := range typeutil.IntuitiveMethodSet(of.Type(), nil) {
			members[method.Obj().Name()] = method.Obj()
		}
		addFields(members, of.Type())
	}
	maps.DeleteFunc(members, func(_ string, member types.Object) bool {
		return !member.Exported() && (member.Pkg() == nil || member.Pkg().Path() != "main")
	})
	return members
}

func addFields(members map[string]types.Object, t types.Type) {
	if pointer, ok := t.Underlying().(*types.Pointer); ok {
		t = pointer.Elem()
	}
	if shape, ok := t.Underlying().(*types.Struct); ok {
		for f := range shape.Fields() {
			if members[f.Name()] == nil {
				if members[f.Name()] = f; f.Embedded() {
					addFields(members, f.Type())
				}
			}
		}
	}
}

func (r *REPL) describe(object types.Object) string {
	if name, ok := object.(*types.PkgName); ok {
		return fmt.Sprintf("package %s (%q)\n\n%s", name.Name(), name.Imported().Path(), r.libraries[name.Imported().Path()].Docs[""])
	}
	key := object.Name()
	if f, ok := object.(*types.Func); ok && f.Signature().Recv() != nil {
		receiver := f.Signature().Recv().Type().String()
		receiver, _, _ = strings.Cut(receiver, "[")
		key = receiver[strings.LastIndex(receiver, ".")+1:] + "." + key
	}
	summary := strings.ReplaceAll(types.ObjectString(object, (*types.Package).Name), "main.", "")
	switch pkg := object.Pkg(); {
	case pkg == nil:
	case r.libraries[pkg.Path()] != nil:
		return summary + "\n\n" + r.libraries[pkg.Path()].Docs[key]
	case r.declarations[key] != nil && !isVariable(object):
		_, source, _ := strings.Cut(r.declarations[key].text, "*/")
		return source
	case r.objects[key] == object:
		return summary + "\n\n" + r.peek(object)
	}
	return summary
}

// peek gives a variable's value if it is short, or its length.
func (r *REPL) peek(variable types.Object) string {
	value, err := r.yaegi.Eval(r.program.Global(variable))
	switch k := value.Kind(); {
	case err != nil || k == reflect.Invalid:
	case k == reflect.Slice || k == reflect.Map:
		return fmt.Sprint("length ", value.Len())
	case k <= reflect.Complex128 || k == reflect.String:
		return fmt.Sprintf("%.200s", fmt.Sprint(value))
	}
	return ""
}
