// Package poulpy emits Rust for the Poulpy library, and runs it.
//
// The emitted functions call a small runtime, which holds every use of the library's generic code. In a
// Cargo project that is a crate of its own, so a changed program is rebuilt without it.
package poulpy

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"strings"

	"fhelab/backends"
	"fhelab/compiler/diag"
	"fhelab/compiler/dialect/poulpy"
	"fhelab/compiler/eval"
	"fhelab/compiler/ir"
)

//go:embed rust
var rust embed.FS

func embedded(name string) string {
	content, err := fs.ReadFile(rust, "rust/"+name)
	if err != nil {
		panic(err)
	}
	return string(content)
}

var runtimeModules = []string{"keys", "ops", "plain", "public"}

// Target is --emit-poulpy.
var Target = backends.DefineTarget(backends.Target{
	Name: "poulpy", Language: "rust",
	Doc:  "Rust for Poulpy 0.10.0, from the poulpy dialect; the crate also has a client, and the weights in a data file",
	Emit: emitText,
	Crate: func(ctx context.Context, m *ir.Module) (map[string][]byte, error) {
		entry, _ := eval.FindEntry(m, "")
		return emitProgram(ctx, m).crate(entry), nil
	},
})

func emitText(ctx context.Context, m *ir.Module) (string, error) {
	p := emitProgram(ctx, m)
	var text strings.Builder
	text.WriteString("//! Written by fhelab. It needs nightly Rust and the crates anyhow 1, getrandom 0.4, and poulpy-hal, poulpy-core,\n" +
		"//! poulpy-ckks and poulpy-cpu-portable 0.10.0, the last with the feature enable-ckks.\n")
	text.WriteString(p.server("poulpy_cpu_portable::" + backendNames[p.backend] + "Portable"))
	text.WriteString("\npub mod runtime {\n    use super::BE;\n    pub use {keys::*, ops::*, plain::*, public::*};\n")
	for _, name := range runtimeModules {
		fmt.Fprintf(&text, "\n    mod %s {\n", name)
		for line := range strings.Lines(embedded("runtime/src/" + name + ".rs")) {
			text.WriteString(strings.TrimRight("        "+line, " \n") + "\n")
		}
		text.WriteString("    }\n")
	}
	if len(p.data) > 0 {
		diag.Noticef(ctx, "the Rust reads %d kB of weights from %s, which --crate writes beside it", (len(p.data)+999)/1000, dataFile)
	}
	return text.String() + "}\n", nil
}

var backendNames = map[poulpy.Backend]string{poulpy.FFT64: "FFT64", poulpy.NTT4x30: "NTT4x30"}

// crate gives a Cargo project. It has a client and a binary if there is an entry that they can call.
func (p *program) crate(entry eval.Entry) map[string][]byte {
	files := map[string]string{
		"Cargo.toml": strings.Replace(embedded("Cargo.toml"), string(poulpy.FFT64), string(p.backend), 1),
		"src/lib.rs": "//! Written by fhelab.\n\npub mod server;\n",
	}
	for _, name := range []string{"Cargo.lock", "rust-toolchain.toml", "runtime/Cargo.toml", "runtime/src/lib.rs"} {
		files[name] = embedded(name)
	}
	for _, name := range runtimeModules {
		files["runtime/src/"+name+".rs"] = embedded("runtime/src/" + name + ".rs")
	}
	if entry.Func != nil && checkCallable(entry) == nil {
		files["src/lib.rs"] += "pub mod client;\n"
		files["src/client.rs"], files["src/main.rs"] = p.client(entry), p.main(entry)
	}
	files["src/server.rs"] = "//! What the server does.\n" + p.server("runtime::"+backendNames[p.backend])
	contents := map[string][]byte{}
	for name, text := range files {
		contents[name] = []byte(text)
	}
	if len(p.data) > 0 {
		contents["src/"+dataFile] = p.data
	}
	return contents
}
