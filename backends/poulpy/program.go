package poulpy

import (
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"fhelab/backends/internal/rustexpr"
	"fhelab/compiler/dialect/fn"
	"fhelab/compiler/dialect/lwe"
	"fhelab/compiler/dialect/poulpy"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
	"fhelab/compiler/pass"
)

// A program is the Rust of a module. Making one fails by panicking with an error.
type program struct {
	ctx       context.Context
	module    *ir.Module
	backend   poulpy.Backend
	functions map[*ir.Op]*function
	names     map[string]bool
	// plaintexts and transforms are the calls that encode the constants.
	plaintexts, transforms []string
	usesConstants          bool
	data                   []byte
}

func emitProgram(ctx context.Context, m *ir.Module) *program {
	p := &program{ctx: ctx, module: m, functions: map[*ir.Op]*function{}, names: map[string]bool{"encode_constants": true}}
	p.findBackend()
	for _, f := range fn.All(m) {
		p.function(f)
	}
	return p
}

// findBackend also refuses a module that is not in the dialect.
func (p *program) findBackend() {
	found := false
	for op := range p.module.Top.Walk() {
		values := op.Results
		for _, region := range op.Regions {
			values = slices.Concat(values, region.Args)
		}
		for _, v := range values {
			if lwe.IsCiphertext(v.Type) {
				panic(notLowered(op))
			}
			found = found || poulpy.IsContext(v.Type) || poulpy.IsEncoded(v.Type)
			p.usesConstants = p.usesConstants || v.Type == poulpy.Constants
			if backend := poulpy.BackendOf(v.Type); p.backend == "" {
				p.backend = backend
			} else if backend != "" && backend != p.backend {
				panic(op.Errorf("has a module on the backend %s_ref, and an earlier one is on %s_ref", backend, p.backend).
					WithHint("the Rust has one backend, so give every !poulpy.module the same"))
			}
		}
	}
	if !found {
		panic(p.module.Top.Errorf("holds nothing of the dialect poulpy").WithHint("run --mlir-to-ckks --scheme-to-poulpy first"))
	}
	if p.backend == "" {
		p.backend = poulpy.FFT64
	}
}

func notLowered(op *ir.Op) error {
	if params := lwe.ParamsOf(op); params != nil && params.Scheme != lwe.CKKS {
		return op.Errorf("is a %s program, and Poulpy takes only CKKS; it runs on lattigo and stream", params.Scheme).
			WithHint("run it with --on lattigo, or compile a program on floats with --mlir-to-ckks --scheme-to-poulpy")
	}
	return pass.TooEarly(op, "is still in the dialect ckks", "scheme-to-poulpy")
}

const prelude = `
pub use runtime::{Constants, Module, Result, ScratchOwned, Sk};

pub type BE = %s;
pub type Ct = runtime::CKKSCiphertextOwned<BE>;
pub type Pt = runtime::CKKSPlaintextOwned<BE>;
pub type Tsk = runtime::GLWETensorKeyPrepared<<BE as runtime::Backend>::OwnedBuf, BE>;
pub type Akm = runtime::HashMap<i64, runtime::GLWEAutomorphismKeyPrepared<<BE as runtime::Backend>::OwnedBuf, BE>>;

/// The rotations that need keys.
pub const ROTATIONS: &[i64] = &%s;
`

// server gives the prelude and the functions, with a Rust type for the backend.
func (p *program) server(backend string) string {
	var text strings.Builder
	if p.module.Top.Attr(lwe.InsecureAttr) != nil {
		text.WriteString("//! INSECURE: the parameters fall short of 128-bit security.\n")
	}
	fmt.Fprintf(&text, prelude, backend, rustexpr.Array(poulpy.Rotations(p.module)))
	if len(p.data) > 0 {
		fmt.Fprintf(&text, "pub static DATA: &[u8] = include_bytes!(%q);\n", dataFile)
	}
	for _, f := range fn.All(p.module) {
		text.WriteString("\n" + p.functions[f].text)
	}
	if !p.usesConstants {
		return text.String()
	}
	field := func(calls []string) string {
		if len(calls) == 0 {
			return "vec![]"
		}
		return "vec![\n            " + strings.Join(calls, ",\n            ") + ",\n        ]"
	}
	return text.String() + markUnused(fmt.Sprintf("\n/// Encodes the weights, once for any number of calls.\n"+
		"pub fn encode_constants(v0: &Module<BE>) -> Result<Constants> {\n    Ok(Constants {\n        plaintexts: %s,\n        transforms: %s,\n    })\n}\n",
		field(p.plaintexts), field(p.transforms)))
}

var variableName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\bv[0-9]+\b`) })

// markUnused puts an underscore before each variable that a function names only once, so that Rust does not warn.
func markUnused(text string) string {
	counts := map[string]int{}
	for _, name := range variableName().FindAllString(text, -1) {
		counts[name]++
	}
	return variableName().ReplaceAllStringFunc(text, func(name string) string {
		if counts[name] == 1 {
			return "_" + name
		}
		return name
	})
}

// name makes a function's name one that Rust takes, and that no other has.
func (p *program) name(symbol string) string {
	stem, valid := rustexpr.SnakeCase(symbol)
	if !valid || variableName().MatchString(stem) {
		stem = strings.TrimSuffix("fn_"+stem, "_") + "_"
	}
	name := stem
	for i := 2; p.names[name]; i++ {
		name = fmt.Sprint(strings.TrimSuffix(stem, "_"), "_", i)
	}
	p.names[name] = true
	return name
}

const (
	dataFile = "weights.bin"
	// mostInline is the longest list of numbers that stands in the source.
	mostInline = 64
)

// vector gives a Vec of a tensor's numbers.
func (p *program) vector(t *num.Tensor) string {
	switch {
	case t.Len() > 1 && t.Uniform():
		return fmt.Sprintf("vec![%s; %d]", literal(t.At(0)), t.Len())
	case t.Len() <= mostInline:
		texts := make([]string, t.Len())
		for i := range texts {
			texts[i] = literal(t.At(i))
		}
		return "vec!" + rustexpr.Array(texts)
	case t.Kind() == num.Ints:
		return p.store("ints", t.Ints(), t.Len())
	}
	return p.store("reals", t.Floats(), t.Len())
}

func (p *program) store(reader string, numbers any, count int) string {
	start := len(p.data) / 8
	p.data, _ = binary.Append(p.data, binary.LittleEndian, numbers) // cannot fail on a slice of numbers
	return fmt.Sprintf("runtime::%s(DATA, %d, %d)", reader, start, count)
}

func literal(number any) string {
	switch x, isFloat := number.(float64); {
	case !isFloat:
		return fmt.Sprint(number)
	case math.IsNaN(x) || math.IsInf(x, 0):
		return fmt.Sprintf("f64::from_bits(%#x)", math.Float64bits(x))
	default:
		text := strconv.FormatFloat(x, 'g', -1, 64)
		if !strings.ContainsAny(text, ".e") {
			text += ".0"
		}
		return text
	}
}
