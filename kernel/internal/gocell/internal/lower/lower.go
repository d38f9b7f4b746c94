// Package lower turns type-checked Go into the small part of Go that yaegi runs rightly. Given the whole
// language it is silently wrong in many everyday cases: constants, named results, defer, interfaces.
//
// What is left has no methods, interfaces of its own, generics, untyped constants, implicit conversions,
// parallel assignments or shadowed names, and steers by if and goto. Line directives keep the cell's positions.
package lower

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"reflect"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

	"fhelab/kernel/internal/gocell/internal/boxed"
	"fhelab/kernel/internal/gocell/internal/mirror"
)

// Support is the package through which lowered code names all that is native.
const Support = "_cell"

// Unsupported is the end of the sentence that refuses something.
const Unsupported = "is not available in Go cells"

// Refusal is valid Go that cannot be lowered.
type Refusal struct {
	Pos     token.Pos
	Message string
}

func (r *Refusal) Error() string { return r.Message }

// Program is all the code that an interpreter has been given. Every name in it is new, so nothing is ever redeclared.
type Program struct {
	Files *token.FileSet
	Types *boxed.Types
	// Load gives the interpreter more declarations, and the members of Support that they use.
	Load func(source string, natives map[string]reflect.Value) error
	// TakesBoxes reports whether a native function only prints or keeps what it is given as any. The others look
	// at values by reflection, and get them bare.
	TakesBoxes func(*types.Func) bool
	// Wake frees a goroutine from a select.
	Wake <-chan struct{}

	count     int
	names     map[types.Object]string
	functions map[*types.Func]*function
	made      map[any]*typeutil.Map // the names of what was generated: by its purpose, then by a type
	boxed     []types.Type          // whose methods must be bound
	bound     int                   // how many of them have been
	binders   map[string]*func(any) any
}

// function is a declaration, which is lowered when first used, once for each list of type arguments.
type function struct {
	decl      *ast.FuncDecl
	signature *types.Signature
	info      *types.Info
}

// lowering is the making of one source.
type lowering struct {
	*Program
	source  strings.Builder
	natives map[string]reflect.Value
	queue   []func()
	undo    []func()
	at      token.Pos
	*frame
}

func (p *Program) lower(work func(*lowering)) (err error) {
	if p.names == nil {
		p.names, p.functions, p.made = map[types.Object]string{}, map[*types.Func]*function{}, map[any]*typeutil.Map{}
		p.binders = map[string]*func(any) any{}
	}
	l := &lowering{Program: p, natives: map[string]reflect.Value{}, frame: &frame{}}
	defer func() {
		switch failure := recover().(type) {
		case nil:
		case *Refusal:
			err = failure
		default:
			if err = (&Refusal{l.at, fmt.Sprintf("this code %s (%v)", Unsupported, failure)}); failure == mirror.ErrRecursive {
				err = &Refusal{l.at, fmt.Sprint(failure, " ", Unsupported)}
			}
		}
		for i := len(l.undo) - 1; err != nil && i >= 0; i-- {
			l.undo[i]()
		}
	}()
	for work(l); len(l.queue) > 0; l.queue = l.queue[1:] {
		l.queue[0]()
	}
	if l.source.Len() == 0 {
		return nil
	}
	return p.Load(l.source.String(), l.natives)
}

// Declare notes the functions and methods of some declarations. A key of late is a method that was checked
// as a function, whose first parameter is the receiver. It gives the way back to the methods that it replaces.
func (p *Program) Declare(decls []ast.Decl, info *types.Info, late map[*ast.FuncDecl]*types.Func) (undo func(), err error) {
	replaced := map[*types.Func]*function{}
	undo = func() {
		for object, old := range replaced {
			p.functions[object] = old
		}
	}
	return undo, p.lower(func(l *lowering) {
		for _, decl := range decls {
			if decl, ok := decl.(*ast.FuncDecl); ok {
				object := info.Defs[decl.Name].(*types.Func)
				f := &function{decl, object.Signature(), info}
				if late[decl] != nil {
					object = late[decl]
					replaced[object] = p.functions[object]
				}
				if signature := object.Signature(); signature.Recv() != nil && (object.Name() == "Format" && signature.Params().Len() == 2 || object.Name() == "GoString") {
					l.at = decl.Pos()
					l.refuse("a method %s, which fmt would call, %s; write String", object.Name(), Unsupported)
				}
				if p.functions[object] = f; f.signature.TypeParams().Len()+f.signature.RecvTypeParams().Len() == 0 {
					l.queue = append(l.queue, func() { l.instance(object, nil) })
				}
			}
		}
	})
}

// Statement gives the name of a function that runs a statement. The variables that it defines become globals;
// one with an entry in keeps takes over that variable's storage. Show, if not nil, gets the values of an expression.
func (p *Program) Statement(s ast.Stmt, info *types.Info, keeps map[types.Object]types.Object, show func(...any)) (name string, err error) {
	err = p.lower(func(l *lowering) {
		l.info, l.at, name = info, s.Pos(), l.fresh("run")
		for object, old := range keeps {
			if old != nil {
				l.names[object] = l.names[old]
			} else {
				l.declaration("var %s %s", l.name(object), l.typ(object.Type()))
			}
		}
		l.globals = keeps
		body := l.body(thunkType, s, func() {
			if e, ok := s.(*ast.ExprStmt); ok && show != nil {
				l.show(e.X, show)
			} else {
				l.statement(s)
			}
		})
		l.declaration("func %s() { %s }", name, body)
	})
	return name, err
}

// Global gives a variable's name in the interpreter.
func (p *Program) Global(object types.Object) string { return p.names[object] }

func (l *lowering) refuse(format string, args ...any) {
	panic(&Refusal{l.at, fmt.Sprintf(format, args...)})
}

func (l *lowering) fresh(stem string) string {
	l.count++
	return fmt.Sprintf("%s_%d", stem, l.count)
}

func (l *lowering) name(object types.Object) string {
	if l.names[object] == "" {
		l.names[object] = l.fresh("v" + object.Name())
	}
	return l.names[object]
}

// declaration adds to the source, outside any cell's lines.
func (l *lowering) declaration(format string, args ...any) {
	fmt.Fprintf(&l.source, "\n//line generated:1\n"+format+"\n", args...)
}

// mark gives what follows a position in a cell.
func (l *lowering) mark(pos token.Pos) string {
	at := l.Files.Position(pos)
	if !at.IsValid() {
		return ""
	}
	l.at = pos
	return fmt.Sprintf("/*line %s:%d:%d*/", at.Filename, at.Line, max(at.Column, 1))
}

// once gives the name of what serves a purpose for a type, and has it made the first time.
func (l *lowering) once(purpose any, t types.Type, stem string, create func(name string)) string {
	if l.made[purpose] == nil {
		l.made[purpose] = new(typeutil.Map)
	}
	made := l.made[purpose]
	if name, ok := made.At(t).(string); ok {
		return name
	}
	name := l.fresh(stem)
	made.Set(t, name)
	l.undo = append(l.undo, func() { made.Delete(t) })
	create(name)
	return name
}

// nativeFor names a compiled value that serves a purpose for a type.
func (l *lowering) nativeFor(purpose any, t types.Type, value any) string {
	return Support + "." + l.once(purpose, t, "N", func(name string) {
		if l.natives[name], _ = value.(reflect.Value); !l.natives[name].IsValid() {
			l.natives[name] = reflect.ValueOf(value)
		}
	})
}

func (l *lowering) native(purpose, value any) string {
	return l.nativeFor(purpose, types.Typ[types.Invalid], value)
}

// instance names a declared function or method, for some type arguments.
func (l *lowering) instance(object *types.Func, arguments []types.Type) string {
	f := l.functions[object.Origin()]
	var key []*types.Var
	for _, t := range arguments {
		key = append(key, types.NewParam(0, nil, "", t))
	}
	return l.once(f, types.NewTuple(key...), "f"+object.Name(), func(name string) {
		l.queue = append(l.queue, func() {
			l.frame = &frame{info: f.info, arguments: map[*types.TypeParam]types.Type{}}
			for i, parameter := range slices.Concat(slices.Collect(f.signature.RecvTypeParams().TypeParams()), slices.Collect(f.signature.TypeParams().TypeParams())) {
				l.arguments[parameter] = arguments[i]
			}
			if l.mark(f.decl.Pos()); f.decl.Body == nil {
				l.refuse("this function has no body")
			}
			l.declaration("func %s%s", name, l.function(f.signature, f.decl.Body))
		})
	})
}
