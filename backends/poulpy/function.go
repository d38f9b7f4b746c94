package poulpy

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"fhelab/backends/internal/rustexpr"
	"fhelab/compiler/dialect/fn"
	"fhelab/compiler/dialect/poulpy"
	"fhelab/compiler/ir"
)

// A function is one that has been emitted, with what its callers must know.
type function struct {
	name, text string
	args       []*variable
	// filled says which arguments are written on every path.
	filled []bool
	// returned gives the variable that each result is, or is a copy of.
	returned []*variable
}

// An emitter writes one function.
type emitter struct {
	*program
	lines     []string
	depth     int
	variables map[*ir.Value]*variable
	named     map[string]*variable
	// filled lists the buffers that are written on every path to here, the latest last.
	filled []*variable
}

func (p *program) function(f *ir.Op) *function {
	if p.functions[f] != nil {
		return p.functions[f]
	}
	made := &function{name: p.name(fn.Name(f))}
	p.functions[f] = made
	e := &emitter{program: p, variables: map[*ir.Value]*variable{}, named: map[string]*variable{}}
	for _, arg := range f.Body().Args {
		v := e.declare(arg)
		v.borrowed, v.isArgument = !arg.Type.IsNumber(), true
		made.args = append(made.args, v)
	}
	e.depth++
	e.block(f.Body())
	last := f.Body().Last()
	for _, v := range last.Operands() {
		made.returned = append(made.returned, e.variables[v])
	}
	e.line("Ok(%s)", rustexpr.Tuple(rustexpr.Each(last.Operands(), func(v *ir.Value) string { return e.take(last, v) })))
	var parameters strings.Builder
	for _, v := range made.args {
		made.filled = append(made.filled, v.filled)
		fmt.Fprintf(&parameters, "    %s: %s,\n", v.name, v.parameterType())
	}
	body := mutMark().ReplaceAllStringFunc(strings.Join(e.lines, ""), func(marked string) string {
		if name := marked[1:]; e.named[name].mutable {
			return "mut " + name
		}
		return marked[1:]
	})
	made.text = markUnused(fmt.Sprintf("pub fn %s(\n%s) -> Result<%s> {\n%s}\n", made.name, &parameters, rustexpr.Tuple(rustexpr.Each(fn.Type(f).Results(), ownedType)), body))
	return made
}

// mutMark stands before a name that is being bound, until it is known whether that needs mut.
var mutMark = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`@v[0-9]+`) })

var typeNames = map[*ir.Type]string{
	poulpy.Scratch: "ScratchOwned<BE>", poulpy.SecretKey: "Sk", poulpy.TensorKey: "Tsk", poulpy.AutomorphismKeys: "Akm", poulpy.Constants: "Constants",
	poulpy.Buffer(poulpy.Ciphertext): "Ct", poulpy.Buffer(poulpy.Unnormalized): "Ct", poulpy.Buffer(poulpy.Plaintext): "Pt",
}

// ownedType gives the Rust for a type, or "" if there is none.
func ownedType(t *ir.Type) string {
	switch {
	case poulpy.BackendOf(t) != "":
		return "Module<BE>"
	case t.IsFloat():
		return "f64"
	case t.IsInt() && t.Width() <= 64:
		return "i64"
	case t.IsShaped() && t.Elem().IsNumber() && ownedType(t.Elem()) != "" && (t.IsTensor() || len(t.Extra()) == 0):
		return "Vec<" + ownedType(t.Elem()) + ">"
	}
	return typeNames[t]
}

func (e *emitter) indented(format string, args ...any) string {
	return strings.Repeat("    ", e.depth) + fmt.Sprintf(format, args...) + "\n"
}

func (e *emitter) line(format string, args ...any) {
	e.lines = append(e.lines, e.indented(format, args...))
}

// let binds a result that is there at once.
func (e *emitter) let(result *ir.Value, format string, args ...any) *variable {
	v, annotation := e.declare(result), ""
	if v.filled = true; result.Type.Elem().IsNumber() {
		annotation = ": " + ownedType(result.Type)
	}
	e.line("let @%s%s = %s;", v.name, annotation, fmt.Sprintf(format, args...))
	return v
}

// letAll declares an op's results, and gives what starts the statement that binds them.
func (e *emitter) letAll(results []*ir.Value) string {
	if len(results) == 0 {
		return ""
	}
	return "let " + rustexpr.Tuple(rustexpr.Each(results, func(result *ir.Value) string {
		v := e.declare(result)
		v.filled = true
		return "@" + v.name
	})) + " = "
}

func (e *emitter) block(block *ir.Block) {
	for op := range block.Ops() {
		if err := e.ctx.Err(); err != nil {
			panic(err)
		}
		switch name := op.Name(); {
		case op.Def.Has(ir.Terminator):
		case op.Def.Dialect() == "poulpy":
			e.libraryCall(op)
		case op.Def == fn.Call:
			e.call(op)
		case name == "scf.for" || name == "affine.for":
			e.loop(op)
		case name == "scf.if" || name == "affine.if":
			e.branch(op)
		case op.Def.Dialect() == "arith" || op.Def.Dialect() == "math" || op.Def.Dialect() == "math_ext":
			e.arithmetic(op)
		default:
			e.access(op)
		}
	}
}

func unsupported(op *ir.Op) error {
	if op.Def.Dialect() == "linalg" {
		return op.Errorf("cannot be emitted as Rust for Poulpy").WithHint("run --tensor-linalg-to-affine-loops first")
	}
	return op.Errorf("cannot be emitted as Rust for Poulpy").
		WithHint("the emitter takes the dialect poulpy, calls, loops, branches and plain arithmetic on public values; see docs/poulpy.md")
}

func (e *emitter) call(op *ir.Op) {
	if fn.Callee(op).Body().Empty() || e.function(fn.Callee(op)).text == "" {
		panic(op.Errorf("calls a function that is recursive or has no body, which cannot be emitted as Rust"))
	}
	callee, operands := e.function(fn.Callee(op)), op.Operands()
	for i, parameter := range callee.args {
		if parameter.readFirst {
			e.read(op, operands[i])
		}
	}
	args := make([]string, len(operands))
	for i, parameter := range callee.args {
		v := e.variables[operands[i]]
		e.allocate(op, v, "")
		if args[i] = v.shared(); !parameter.mutable {
			continue
		}
		for j, other := range operands {
			if j != i && e.variables[other] == v {
				panic(op.Errorf("passes one buffer twice to a function that writes it").WithHint("pass a copy, made with poulpy.compact_limbs"))
			}
		}
		if args[i] = e.change(op, v); callee.filled[i] {
			e.fill(v)
		}
	}
	e.line("%s%s(%s)?;", e.letAll(op.Results), callee.name, strings.Join(args, ", "))
	for i, source := range callee.returned {
		result := e.variables[op.Results[i]]
		if at := slices.Index(callee.args, source); at >= 0 {
			freeze(op, result, e.variables[operands[at]])
		} else if first := slices.Index(callee.returned, source); first < i || source.copiedAt != nil {
			freeze(op, result, e.variables[op.Results[first]])
		}
	}
}
