package repl

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/types"
	"io"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"
	"time"

	"fhelab/kernel/internal/gocell/internal/boxed"
	"fhelab/kernel/internal/gocell/internal/lower"
	"fhelab/kernel/internal/gocell/internal/symbols"
)

// Package is native code that cells use without an import.
type Package struct {
	Path string // the import path, which ends in the package's name
	// Symbols is in the form of `yaegi extract`: a type is a nil pointer to it, a variable is addressable.
	Symbols map[string]reflect.Value
	Docs    map[string]string // by "Name" or "Type.Method"; "" for the package
	// Printers name the functions and methods that take any only to print it, so that a String method of a cell counts.
	Printers []string
}

// library is a package that cells can use: a native one, or the source of a generic one.
type library struct {
	Package
	name, source string
	checked      *types.Package // nil until it is first mentioned
}

func (r *REPL) addLibraries(stdout io.Writer, packages []Package) {
	for key, table := range symbols.Standard() {
		r.libraries[path.Dir(key)] = &library{Package: Package{Path: path.Dir(key), Symbols: table}, name: path.Base(key)}
	}
	for name, source := range symbols.Generic() {
		r.libraries[name] = &library{Package: Package{Path: name}, name: name, source: source}
	}
	for _, p := range packages {
		r.libraries[p.Path] = &library{Package: p, name: path.Base(p.Path)}
	}
	for _, importPath := range slices.Backward(slices.Sorted(maps.Keys(r.libraries))) { // the last wins: rand is math/rand
		r.imports[r.libraries[importPath].name] = importPath
	}
	for name, function := range r.replacements(stdout) {
		pkg, member, _ := strings.Cut(name, ".")
		r.libraries[pkg].Symbols[member] = reflect.ValueOf(function)
	}
}

// replacements are the standard functions that must know of boxes, of the cell's output or of interrupts.
func (r *REPL) replacements(stdout io.Writer) map[string]any {
	sprintf := func(format string, args ...any) string {
		format, args = boxed.Verbs(format, args)
		return fmt.Sprintf(format, args...)
	}
	sprint := func(args ...any) string { return fmt.Sprint(boxed.Unspaced(args)...) }
	return map[string]any{
		"fmt.Sprintf": sprintf,
		"fmt.Sprint":  sprint,
		"fmt.Fprintf": func(w io.Writer, format string, args ...any) (int, error) {
			return io.WriteString(w, sprintf(format, args...))
		},
		"fmt.Fprint":  func(w io.Writer, args ...any) (int, error) { return io.WriteString(w, sprint(args...)) },
		"fmt.Printf":  func(format string, args ...any) (int, error) { return io.WriteString(stdout, sprintf(format, args...)) },
		"fmt.Print":   func(args ...any) (int, error) { return io.WriteString(stdout, sprint(args...)) },
		"fmt.Println": func(args ...any) (int, error) { return fmt.Fprintln(stdout, args...) },
		"fmt.Errorf": func(format string, args ...any) error {
			format, args = boxed.Verbs(format, args)
			return fmt.Errorf(format, args...)
		},
		"errors.As": boxed.ErrorsAs,
		"time.Sleep": func(d time.Duration) {
			select {
			case <-time.After(d):
			case <-r.wake:
			}
		},
	}
}

func (r *REPL) takesBoxes(f *types.Func) bool {
	lib := r.libraries[f.Pkg().Path()]
	return slices.Contains([]string{"fmt", "log", "errors", "container/heap", "context", "sync", "sync/atomic"}, f.Pkg().Path()) ||
		lib != nil && slices.Contains(lib.Printers, f.Name())
}

// Import implements types.Importer.
func (r *REPL) Import(importPath string) (*types.Package, error) {
	lib := r.libraries[importPath]
	switch {
	case lib == nil:
		return nil, fmt.Errorf("package %q %s; there are %s", importPath, lower.Unsupported, strings.Join(slices.Sorted(maps.Keys(r.libraries)), ", "))
	case lib.checked != nil:
	case lib.source == "":
		lib.checked = r.program.Types.Mirror.Package(importPath, lib.name, lib.Symbols)
	default:
		file, err := parser.ParseFile(r.program.Files, importPath, lib.source, parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		info := newInfo()
		if lib.checked, err = (&types.Config{Importer: r}).Check(importPath, r.program.Files, []*ast.File{file}, info); err != nil {
			return nil, err
		}
		if _, err := r.program.Declare(file.Decls, info, nil); err != nil {
			return nil, err
		}
	}
	return lib.checked, nil
}
