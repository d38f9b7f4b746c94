// Package tfhers emits Rust for the tfhe-rs library, and runs it.
//
// The emitted function keeps the program's loops and public arithmetic, and records its sums and bootstraps
// with a small driver, which then runs them on all cores.
package tfhers

import (
	"context"
	"embed"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"fhelab/backends"
	"fhelab/backends/internal/rustexpr"
	"fhelab/compiler/analysis/bootstraps"
	"fhelab/compiler/dialect/fn"
	"fhelab/compiler/dialect/tfherust"
	"fhelab/compiler/eval"
	"fhelab/compiler/ir"
	"fhelab/compiler/pass"
	"fhelab/internal/gate"
)

//go:embed rust
var rust embed.FS

func embedded(name string) string {
	content, err := rust.ReadFile("rust/" + name)
	if err != nil {
		panic(err)
	}
	return string(content)
}

// Target is --emit-tfhe-rust.
var Target = backends.DefineTarget(backends.Target{
	Name: "tfhe-rust", Language: "rust",
	Doc: "Rust for tfhe-rs 1.8.2, from the tfhe_rust dialect: a server, a client, and a driver that bootstraps on all cores",
	Emit: func(ctx context.Context, m *ir.Module) (string, error) {
		s, err := emitServer(ctx, m, nil)
		if err != nil {
			return "", err
		}
		var text strings.Builder
		text.WriteString("//! Written by fhelab. It needs the crates rayon 1, and tfhe 1.8.2 with the feature shortint.\n")
		for _, module := range [][2]string{{"server", s.text}, {"client", embedded("client.rs")}, {"driver", embedded("driver.rs")}} {
			fmt.Fprintf(&text, "\npub mod %s {\n", module[0])
			for line := range strings.Lines(module[1]) {
				text.WriteString(strings.TrimRight("    "+line, " \n") + "\n")
			}
			text.WriteString("}\n")
		}
		return text.String(), nil
	},
	Crate: func(ctx context.Context, m *ir.Module) (map[string][]byte, error) {
		s, err := emitServer(ctx, m, nil)
		if err != nil {
			return nil, err
		}
		return s.crate("main.rs"), nil
	},
})

// A server is the emitted part of a crate.
type server struct {
	text       string
	statements int
}

// manyStatements is where optimizing the emitted code starts to take longer than running it ever could.
const manyStatements = 1000

func (s server) crate(main string) map[string][]byte {
	manifest := embedded("Cargo.toml")
	if s.statements > manyStatements {
		manifest += "\n# The time goes into tfhe, and optimizing this much code would take minutes.\n[profile.release.package.circuit]\nopt-level = 0\n"
	}
	return map[string][]byte{
		"Cargo.toml":    []byte(manifest),
		"Cargo.lock":    []byte(embedded("Cargo.lock")),
		"src/lib.rs":    []byte("//! Written by fhelab.\n\npub mod client;\npub mod driver;\npub mod server;\n"),
		"src/server.rs": []byte(s.text),
		"src/client.rs": []byte(embedded("client.rs")),
		"src/driver.rs": []byte(embedded("driver.rs")),
		"src/main.rs":   []byte(embedded(main)),
	}
}

const serverHead = `//! What the server does. It sees no secret key.
//! Secret integers are one ciphertext for each bit, lowest first; tensors are flat, in row-major order.
#![allow(unused_imports, unused_mut, unused_parens, unused_variables, unused_assignments, clippy::all)]

use super::driver::*;
use tfhe::shortint::{Ciphertext, ServerKey};
`

// emitServer writes every public function, or only the given one; `evaluate` calls the first.
func emitServer(ctx context.Context, m *ir.Module, only *ir.Op) (s server, err error) {
	functions := []*ir.Op{only}
	if only == nil {
		if _, err := eval.FindEntry(m, ""); err != nil {
			return s, err
		}
		functions = slices.DeleteFunc(fn.All(m), func(f *ir.Op) bool { return !fn.IsPublic(f) })
	}
	if err := checkStage(m, functions); err != nil {
		return s, err
	}
	if _, err := bootstraps.Prove(ctx, m); err != nil {
		return s, err
	}
	e := &emitter{ctx: ctx, values: map[*ir.Value]operand{}, taken: map[string]bool{}}
	e.out.WriteString(serverHead)
	var names []string
	for _, f := range functions {
		names = append(names, e.identifier(fn.Name(f)))
	}
	for i, f := range functions {
		e.function(f, names[i])
		if e.err != nil {
			return s, e.err
		}
	}
	if err := e.entry(functions[0], names[0]); err != nil {
		return s, err
	}
	return server{e.out.String() + e.data.String(), e.statements}, nil
}

func checkStage(m *ir.Module, functions []*ir.Op) error {
	for _, f := range functions {
		if slices.Contains(fn.Type(f).Inputs(), tfherust.ServerKey) {
			continue
		}
		for op := range f.Walk() {
			if op.Def.Dialect() == "cggi" || slices.ContainsFunc(op.Operands(), func(v *ir.Value) bool {
				return gate.Encrypted(v.Type) && v.Type.Elem().Is("lwe.lwe_ciphertext")
			}) {
				return pass.TooEarly(f, "is not in the tfhe_rust dialect yet", "scheme-to-tfhe-rs")
			}
		}
	}
	if !bootstraps.Applies(m) {
		return functions[0].Errorf("computes on no tfhe_rust ciphertexts").WithHint("run --mlir-to-cggi --scheme-to-tfhe-rs first")
	}
	return nil
}

// reserved matches the names that emitted code uses.
var reserved = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^([vw][0-9]+|c|i|key|arguments|evaluate|wrap|signed|unsigned|position|part|gather|scatter|rotate)$`)
})

// identifier is an unused Rust name close to the source's.
func (e *emitter) identifier(name string) string {
	name, valid := rustexpr.SnakeCase(name)
	if !valid || reserved().MatchString(name) || e.taken[name] {
		return e.fresh()
	}
	e.taken[name] = true
	return name
}

func (e *emitter) function(f *ir.Op, name string) {
	parameters, results := []string{"key: &ServerKey"}, []string{}
	var inputs []*ir.Value
	for _, arg := range f.Body().Args {
		if arg.Type == tfherust.ServerKey {
			continue
		}
		e.check(f, arg.Type)
		e.values[arg], inputs = operand{text: e.identifier(arg.Name)}, append(inputs, arg)
		parameters = append(parameters, e.values[arg].text+": "+byKind(arg.Type, "&[Ciphertext]", "&[i64]", "i64"))
	}
	for _, t := range fn.Type(f).Results() {
		e.check(f, t)
		results = append(results, byKind(t, "Vec<Ciphertext>", "Vec<i64>", "i64"))
	}
	e.out.WriteString("\n")
	e.open("pub fn %s(%s) -> %s {", name, strings.Join(parameters, ", "), rustexpr.Tuple(results))
	e.line("let mut c = Circuit::default();")
	for _, arg := range inputs {
		switch name := e.values[arg].text; {
		case gate.Encrypted(arg.Type) && arg.Type.IsShaped():
			e.line("let mut %s = c.inputs(%s, %d);", name, name, arg.Type.Len())
		case gate.Encrypted(arg.Type):
			e.line("let %s = c.inputs(%s, 1)[0];", name, name)
		case arg.Type.IsShaped():
			e.line("assert_eq!(%s.len(), %d, \"an argument has the wrong length\");", name, arg.Type.Len())
			e.line("let mut %s: Vec<i64> = %s.iter().map(|&i| wrap(i, %d)).collect();", name, name, gate.Width(arg.Type))
		default:
			e.line("let %s = wrap(%s, %d);", name, name, gate.Width(arg.Type))
		}
	}
	var names, wires, returned []string
	for _, v := range e.block(f.Body()) {
		if !gate.Encrypted(v.Type) {
			returned = append(returned, e.owned(v))
			continue
		}
		names, wires = append(names, e.fresh()), append(wires, e.slice(v))
		returned = append(returned, names[len(names)-1])
	}
	e.line("let [%s] = c.run(key, [%s]);", strings.Join(names, ", "), strings.Join(wires, ", "))
	e.line("%s", rustexpr.Tuple(returned))
	e.close("}")
}

// ports lists a function's arguments without the key.
func ports(f *ir.Op) []*ir.Value {
	return slices.DeleteFunc(slices.Clone(f.Body().Args), func(v *ir.Value) bool { return v.Type == tfherust.ServerKey })
}

// entry describes a function to code that does not know its signature.
func (e *emitter) entry(f *ir.Op, name string) error {
	entry, err := eval.FindEntry(f.Block().Module(), fn.Name(f))
	if err != nil {
		return err
	}
	describe := func(constant string, values []*ir.Value, source []*ir.Type) {
		e.out.WriteString("\n")
		e.open("pub const %s: &[Port] = &[", constant)
		for i, v := range values {
			count, width := gate.Count(v.Type), gate.Width(v.Type)
			if gate.Encrypted(v.Type) {
				width = 1
				if i < len(source) && gate.Count(source[i])*gate.Width(source[i]) == count {
					// The client's integers have 64 bits, so a wider one goes in equal pieces.
					for width = min(gate.Width(source[i]), 64); gate.Width(source[i])%width != 0; {
						width--
					}
					count /= width
				}
			}
			label := fmt.Sprint("result", i)
			if constant == "ARGUMENTS" {
				label = e.values[v].text
			}
			e.line("Port { name: %q, count: %d, width: %d, secret: %t },", label, count, width, gate.Encrypted(v.Type))
		}
		e.close("];")
	}
	returned := f.Body().Last().Operands()
	describe("ARGUMENTS", ports(f), entry.Source.Inputs())
	describe("RESULTS", returned, entry.Source.Results())
	arguments := []string{"key"}
	for i, v := range ports(f) {
		arguments = append(arguments, fmt.Sprintf(byKind(v.Type, "&arguments[%d].secret", "&arguments[%d].public", "arguments[%d].public[0]"), i))
	}
	var names, values []string
	for i, v := range returned {
		names = append(names, fmt.Sprint("w", i))
		values = append(values, "Value { "+fmt.Sprintf(byKind(v.Type, "secret: w%d", "public: w%d", "public: vec![w%d]"), i)+", ..Value::default() }")
	}
	e.out.WriteString("\n/// Calls `" + name + "` with values that ARGUMENTS describes.\n")
	e.open("pub fn evaluate(key: &ServerKey, arguments: &[Value]) -> Vec<Value> {")
	e.line("let %s = %s(%s);", rustexpr.Tuple(names), name, strings.Join(arguments, ", "))
	e.line("vec![%s]", strings.Join(values, ", "))
	e.close("}")
	return nil
}

func byKind(t *ir.Type, encrypted, tensor, scalar string) string {
	switch {
	case gate.Encrypted(t):
		return encrypted
	case t.IsShaped():
		return tensor
	}
	return scalar
}
