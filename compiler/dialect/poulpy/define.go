package poulpy

import (
	"fmt"
	"math/bits"
	"strings"

	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/syntax"
)

// A role is an operand that the ops have in common.
type role struct {
	constraint    string
	reads, writes bool
}

const (
	ciphertextBuffer = "memref !poulpy.ciphertext"
	plaintextBuffer  = "memref !poulpy.plaintext"
	lazyBuffer       = "memref !poulpy.unnormalized_ciphertext"
)

var roles = map[string]role{
	"module": {"scalar !poulpy.module", true, false}, "scratch": {"scalar !poulpy.scratch", true, true},
	"sk": {"scalar !poulpy.secret_key", true, false}, "tsk": {"scalar !poulpy.tensor_key", true, false},
	"akm": {"scalar !poulpy.automorphism_key_map", true, false}, "constants": {"scalar !poulpy.constants", true, false},
	"dst": {ciphertextBuffer, false, true}, "acc": {ciphertextBuffer, true, true},
	"a": {ciphertextBuffer, true, false}, "b": {ciphertextBuffer, true, false},
	"lazy": {lazyBuffer, true, false}, "lazyDst": {lazyBuffer, false, true},
	"pt": {plaintextBuffer, true, false}, "ptDst": {plaintextBuffer, false, true},
	"real": {"memref float", true, false}, "imag": {"memref float", true, false},
	"realDst": {"memref float", false, true}, "imagDst": {"memref float", false, true},
	"values": {"number", true, false}, "shift": {"scalar int", true, false},
}

// Access says what an op of this dialect does with an operand.
func Access(op *ir.Op, operand int) (reads, writes bool) {
	r := roles[op.Def.Operands()[operand].Name]
	return r.reads, r.writes
}

// A spec is an op whose operands are named by their roles.
type spec struct {
	doc, operands, result, attrs string
	verify                       func(op *ir.Op) error
	means                        func(c call)
}

func define(name string, s spec, parts ...ir.Part) *ir.Def {
	var operands, variables []string
	for _, operand := range strings.Fields(s.operands) {
		operands, variables = append(operands, operand+": "+roles[operand].constraint), append(variables, "$"+operand)
	}
	if s.result != "" {
		s.result = "result: " + s.result
	}
	return ir.Define("poulpy."+name, ir.Spec{
		Doc: s.doc, Sig: "(" + strings.Join(operands, ", ") + ") -> (" + s.result + ")", Attrs: s.attrs,
		Verify: func(op *ir.Op) error {
			if err := verifyCommon(op); err != nil || s.verify == nil {
				return err
			}
			return s.verify(op)
		},
	}, append(parts, syntax.Format(strings.TrimSpace(strings.Join(variables, ", ")+" prop-dict attr-dict : functional-type")),
		interp.Means(func(c *interp.Call) { s.means(call{c}) }))...)
}

// bounds are those of the integer attributes, in whichever op they stand.
var bounds = map[string][2]int64{
	"N": {1 << minLogN, 1 << MaxLogN}, "slots": {1, 1 << MaxLogN / 2}, "base2k": {2, 62}, "bits": {0, maxBits}, "ctk": {1, maxBits},
	"logDelta": {0, MaxPlaintextBits}, "logBudget": {1, maxBits}, "dnum": {1, maxBits}, "kDigit": {1, maxBits}, "kAux": {0, maxBits},
}

func verifyCommon(op *ir.Op) error {
	for _, v := range append(op.Operands(), op.Results...) {
		if t := v.Type; IsEncoded(t) && (!t.IsRanked() || t.Rank() != 0) {
			return fmt.Errorf("takes buffers of one ciphertext or plaintext, not %s", t)
		}
	}
	for _, attr := range op.Def.OwnAttrs() {
		limits, bounded := bounds[attr.Name]
		switch value, given := ir.AsInt(op.Attr(attr.Name)); {
		case !bounded || !given:
		case value < limits[0] || value > limits[1]:
			return fmt.Errorf("needs %s from %d to %d, not %d", attr.Name, limits[0], limits[1], value)
		case (attr.Name == "N" || attr.Name == "slots") && !isPowerOfTwo(int(value)):
			return fmt.Errorf("needs %s to be a power of two, not %d", attr.Name, value)
		}
	}
	return nil
}

func isPowerOfTwo(n int) bool { return n > 0 && bits.OnesCount(uint(n)) == 1 }

const exampleStart = `!m = !poulpy.module<ntt4x30_ref>
!s = !poulpy.scratch
!sk = !poulpy.secret_key
!ct = memref<!poulpy.ciphertext>
!pt = memref<!poulpy.plaintext>
%m = poulpy.module_create <N = 64> : () -> !m
%s = poulpy.scratch_alloc : () -> !s
%sk = poulpy.secret_key_create %m : (!m) -> !sk
%x = memref.alloc() : !ct
%p = memref.alloc() : !pt
%re = arith.constant dense<[1., 2., 3., 4.]> : memref<4xf64>
%im = memref.alloc() : memref<4xf64>
poulpy.encode %m, %p, %re, %im <logDelta = 40, logBudget = 8, base2k = 52> : (!m, !pt, memref<4xf64>, memref<4xf64>) -> ()
poulpy.encrypt %m, %x, %p, %sk, %s <base2k = 52, ctk = 140> : (!m, !ct, !pt, !sk, !s) -> ()
`

const exampleEnd = `poulpy.decrypt %m, %p, %x, %sk, %s : (!m, !pt, !ct, !sk, !s) -> ()
poulpy.decode %m, %re, %im, %p : (!m, memref<4xf64>, memref<4xf64>, !pt) -> ()
memref.cast %re : memref<4xf64> to memref<?xf64>`

// exampleNeeds are the values that an example gets if it mentions them, with their types.
var exampleNeeds = []struct{ name, t, code string }{
	{"%m", "!m", ""}, {"%s", "!s", ""}, {"%x", "!ct", ""}, {"%p", "!pt", ""}, {"%two", "index", "arith.constant 2 : index"},
	{"%half", "f64", "arith.constant 0.5 : f64"},
	{"%y", "!ct", "memref.alloc() : !ct"},
	{"%lazy", "memref<!poulpy.unnormalized_ciphertext>", "memref.alloc() : memref<!poulpy.unnormalized_ciphertext>"},
	{"%tsk", "!poulpy.tensor_key", "poulpy.tensor_key_create %m, %sk, %s " + exampleKey + "!poulpy.tensor_key"},
	{"%akm", "!poulpy.automorphism_key_map", "poulpy.automorphism_keys_create %m, %sk, %s " + exampleKey + "!poulpy.automorphism_key_map"},
	{"%constants", "!poulpy.constants", "poulpy.constants_create %m : (!m) -> !poulpy.constants"},
}

const exampleKey = "<base2k = 52, dnum = 2, kDigit = 70, kAux = 76> : (!m, !sk, !s) -> "

// example writes out ops given without their dialect and types. They start with [1, 2, 3, 4] in the
// ciphertext %x and the plaintext %p, and %x is decrypted after them.
func example(want string, ops ...string) ir.Part {
	return interp.LazyExample(func() (string, string) { return writeExample(want, ops) })
}

func writeExample(want string, ops []string) (string, string) {
	var setup, code strings.Builder
	types, made := map[string]string{"%c": "!pt"}, map[string]bool{}
	for _, op := range ops {
		result, rest, hasResult := strings.Cut(op, " = poulpy.")
		if result, op = result+" = ", rest; !hasResult {
			result, op = "", strings.TrimSuffix(result, " = ")
		}
		var operands []string
		for _, word := range strings.FieldsFunc(op, func(r rune) bool { return r == ' ' || r == ',' }) {
			for _, need := range exampleNeeds {
				if need.name == word && !made[word] {
					if types[word], made[word] = need.t, true; need.code != "" {
						fmt.Fprintf(&setup, "%s = %s\n", word, need.code)
					}
				}
			}
			if word[0] == '%' {
				operands = append(operands, types[word])
			}
		}
		gives := "()"
		if hasResult {
			gives = "!pt"
		}
		fmt.Fprintf(&code, "%spoulpy.%s : (%s) -> %s\n", result, op, strings.Join(operands, ", "), gives)
	}
	end := exampleEnd
	if made["%y"] {
		end = strings.Replace(end, "%x", "%y", 1)
	}
	return exampleStart + setup.String() + code.String() + end, want
}
