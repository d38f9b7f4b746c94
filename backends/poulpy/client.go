package poulpy

import (
	"fmt"
	"slices"
	"strings"

	"fhelab/backends/internal/rustexpr"
	"fhelab/compiler/boundary"
	"fhelab/compiler/dialect/fn"
	"fhelab/compiler/dialect/poulpy"
	"fhelab/compiler/eval"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
)

// checkCallable says why a function cannot be called with numbers for numbers.
func checkCallable(entry eval.Entry) error {
	for _, t := range slices.Concat(entry.Source.Inputs(), entry.Source.Results()) {
		if !t.Elem().IsNumber() {
			return entry.Func.Errorf("takes or gives a %s, so it cannot be run by itself", t).WithHint("name another function with --entry")
		}
	}
	return nil
}

// clearSide gives the stages before encryption, and the function's type after them.
func clearSide(entry eval.Entry) ([]boundary.Stage, *ir.Type) {
	if n := len(entry.Stages); n > 0 && entry.Stages[n-1].Codec == poulpy.Codec {
		return entry.Stages[:n-1], entry.Stages[n-1].From
	}
	return entry.Stages, fn.Type(entry.Func)
}

// layouts gives the tables that pack the arguments and unpack the results: a run of the stages on positions.
func (p *program) layouts(entry eval.Entry) (args, results []string) {
	stages, packed := clearSide(entry)
	if len(stages) == 0 {
		return nil, nil
	}
	machine, standIn := interp.New(p.ctx, p.module), fn.New(ir.AtEnd(ir.NewModule().Body()), "packed", nil, nil)
	lowered, err := boundary.Lower(machine, standIn, stages, positions(entry.Source.Inputs()))
	if err != nil {
		panic(err)
	}
	lifted, err := boundary.Lift(machine, standIn, stages, positions(packed.Results()))
	if err != nil {
		panic(err)
	}
	return rustexpr.Each(lowered, p.table), rustexpr.Each(lifted, p.table)
}

func (p *program) client(entry eval.Entry) string {
	params, err := poulpy.ParamsOf(p.module, p.backend)
	if err != nil {
		panic(err)
	}
	args, results := p.layouts(entry)
	var text strings.Builder
	fmt.Fprintf(&text, `//! What the client does: it makes the keys, and packs, encrypts and decrypts.

use crate::server::*;

pub const LOG_N: usize = %d;
pub const BASE2K: usize = %d;
/// The bits of a fresh ciphertext, those of them that are precision, and those that an argument may fill.
pub const K: usize = %d;
pub const LOG_DELTA: usize = %d;
pub const INPUT_BITS: usize = %d;
/// A key has DNUM * K_DIGIT + K_AUX bits.
pub const DNUM: usize = %d;
pub const K_DIGIT: usize = %d;
pub const K_AUX: usize = %d;
/// How many numbers each argument has.
pub const LENGTHS: &[Option<usize>] = &%s;

`, params.LogN, params.Base2k, params.K, params.LogDelta, params.InputBits, params.Dnum, params.KDigit, params.KAux,
		rustexpr.Array(rustexpr.Each(entry.Source.Inputs(), func(t *ir.Type) string {
			if t.IsShaped() && !t.IsStatic() {
				return "None"
			}
			return fmt.Sprintf("Some(%d)", t.Len())
		})))
	text.WriteString(embedded("client.rs"))
	fmt.Fprintf(&text, "\nfn argument_tables() -> Vec<Vec<i64>> {\n    vec!%s\n}\n\nfn result_tables() -> Vec<Vec<i64>> {\n    vec!%s\n}\n", rustexpr.Array(args), rustexpr.Array(results))
	return text.String()
}

// main gives the binary, with a function that makes the keys and calls the entry.
func (p *program) main(entry eval.Entry) string {
	callee, own := p.functions[entry.Func], fn.Type(entry.Func)
	var keys, constants, inputs, args []string
	for i, parameter := range callee.args {
		name, mut := fmt.Sprint("v", i+2), ""
		if parameter.mutable {
			mut = "mut "
		}
		let := func(to *[]string, format string, args ...any) {
			*to = append(*to, fmt.Sprintf("let %s%s = %s;", mut, name, fmt.Sprintf(format, args...)))
		}
		switch t, input := parameter.t, fmt.Sprintf("v0[%d]", len(inputs)); {
		case poulpy.BackendOf(t) != "":
			name = "v1.module"
		case t == poulpy.SecretKey:
			name = "v1.secret"
		case t == poulpy.Scratch:
			let(&keys, "runtime::scratch_alloc()?")
		case t == poulpy.TensorKey:
			let(&keys, "v1.tensor_key()?")
		case t == poulpy.AutomorphismKeys:
			let(&keys, "v1.automorphism_keys()?")
		case t == poulpy.Constants:
			let(&constants, "program::server::encode_constants(&v1.module)?")
		default:
			let(&inputs, conversion(t, "v1.encrypt(&%s)?", "v1.encode(&%s)?", "%s[0]", "%s[0] as i64", "%s.clone()", "runtime::to_ints(&%s)"), input)
		}
		if parameter.borrowed {
			name = "&" + mut + name
		}
		args = append(args, name)
	}
	_, packed := clearSide(entry)
	var names, outputs []string
	for i, t := range own.Results() {
		slots := "1 << (program::client::LOG_N - 1)"
		if clear := packed.Results()[i].Stored(); !clear.IsShaped() || clear.IsStatic() {
			slots = fmt.Sprint(clear.Len())
		}
		names = append(names, fmt.Sprint("result", i))
		outputs = append(outputs, fmt.Sprintf(conversion(t, "v1.decrypt(&%s, "+slots+")?", "v1.decode(&%s, "+slots+")?",
			"vec![%s]", "vec![%s as f64]", "%s", "runtime::to_reals(&%s)"), names[i]))
	}
	lines := func(indent string, statements []string) string {
		return strings.Join(rustexpr.Each(statements, func(s string) string { return indent + s + "\n" }), "")
	}
	return embedded("main.rs") + markUnused(fmt.Sprintf(`
fn main() -> Result<()> {
    let repeat: usize = std::env::args().nth(1).map_or(Ok(1), |word| word.parse())?;
    let mut next = query(true)?;
    let mut report = Report::default();
    let start = Instant::now();
    let v1 = program::client::Client::new()?;
%s    report.keygen = start.elapsed().as_secs_f64();
%s    report.encode = start.elapsed().as_secs_f64() - report.keygen;
    while let Some(v0) = next {
        for _ in 0..repeat.max(1) {
%s            let start = Instant::now();
            let %s = program::server::%s(%s)?;
            report.nanoseconds.push(start.elapsed().as_nanos());
            report.results = vec!%s;
        }
        print(std::mem::take(&mut report));
        next = query(false)?;
    }
    Ok(())
}
`, lines("    ", keys), lines("    ", constants), lines("            ", inputs), rustexpr.Tuple(names), callee.name, strings.Join(args, ", "), rustexpr.Array(outputs)))
}

// conversion picks the Rust that goes between a type and a list of f64.
func conversion(t *ir.Type, ciphertext, plaintext, float, integer, floats, integers string) string {
	switch {
	case poulpy.IsCiphertext(t):
		return ciphertext
	case poulpy.IsEncoded(t):
		return plaintext
	case t.IsFloat():
		return float
	case t.IsInt():
		return integer
	case t.Elem().IsFloat():
		return floats
	}
	return integers
}
