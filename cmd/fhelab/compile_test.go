package main

import (
	"os"
	"strings"
	"testing"
)

func TestOptAndEval(t *testing.T) {
	t.Chdir(t.TempDir())
	const program = "func.func @f(%x: tensor<2xi16> {secret.secret}) -> tensor<2xi16> {\n" +
		"  %a = arith.muli %x, %x : tensor<2xi16>\n  %b = arith.muli %x, %x : tensor<2xi16>\n" +
		"  %c = arith.addi %a, %b : tensor<2xi16>\n  return %c : tensor<2xi16>\n}\n"
	for name, text := range map[string]string{
		"p.mlir": program, "two.mlir": program + "// -----\n" + program, "bad.mlir": strings.Replace(program, "%a, %b", "%a, %d", 1),
		"weights.mlir": "%a = arith.constant dense<[1, 2]> : tensor<2xi8>\n%b = arith.constant dense<[1, 2, 3]> : tensor<3xi8>",
		"args.json":    "\ufeff[[3, -4]]\r\n", "pasted.json": "~~~json\n[[3,\u202f-4]]\u200b\n~~~", "minus.json": "[[3, \u22124]]", "short.json": "[[3]]", "kept.mlir": "as it was",
	} {
		if err := os.WriteFile(name, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	for _, c := range []struct {
		line           string
		status         int
		stdout, stderr string
	}{
		{"opt --cse p.mlir", 0, "arith.addi %a, %a", ""},
		{"opt - --pass-pipeline=builtin.module(func.func(cse),canonicalize)", 0, "arith.addi %a, %a", ""},
		{"opt p.mlir --mlir-print-op-generic", 0, `"arith.addi"(%a, %b)`, ""},
		{"opt --split-input-file two.mlir", 0, "}\n\n// -----\nmodule", ""},
		{"opt --cse --mlir-print-ir-after-all p.mlir", 0, "module", "// -----// IR Dump After cse"},
		{"opt --canonicalize --cse --mlir-print-ir-before=cse p.mlir", 0, "module", "// -----// IR Dump Before cse"},
		{"opt --canonicalize --cse --mlir-print-ir-after cse p.mlir", 0, "module", "// -----// IR Dump After cse"},
		{"opt --mlir-print-ir-after=ces p.mlir", 2, "", "error: --mlir-print-ir-after cannot be 'ces'"},
		{"opt --mlir-print-debuginfo p.mlir", 0, `arith.muli %x, %x : tensor<2xi16> loc("p.mlir":2:8)`, ""},
		{"opt --mlir-to-bgv --mlir-print-local-scope p.mlir", 0, "@f(%x: !lwe.lwe_ciphertext<", ""},
		{"opt --mlir-elide-elementsattrs-if-larger=2 weights.mlir", 0, "dense<[1, 2]> : tensor<2xi8>\n  %b = arith.constant dense_resource<__elided__> : tensor<3xi8>", ""},
		{"opt --canonicalize=top-down=true p.mlir", 0, "module", "note: ignoring HEIR's top-down"},
		{"opt --mlir-to-ckks=parameter-file=p.json p.mlir", 2, "", "error: --mlir-to-ckks has no option 'parameter-file', though HEIR's has"},
		{"opt --cse --check p.mlir", 0, "module", "note: step 1 (--cse): same answer on 3 inputs"},
		{"opt two.mlir", 1, "", "two.mlir:8:1: error: 'func.func' defines @f again"},
		{"opt bad.mlir -o kept.mlir", 1, "", "bad.mlir:4:23: error: %d is not defined here\n  %c = arith.addi %a, %d : tensor<2xi16>\n"},
		{"opt missing.mlir", 1, "", "error: open missing.mlir"},
		{"opt --csee p.mlir", 2, "", "error: unknown pass --csee\nhint: did you mean --cse?"},
		{"opt --cse=fast p.mlir", 2, "", "error: --cse has no option 'fast'"},
		{"opt --split-input-fil p.mlir", 2, "", "error: unknown flag --split-input-fil\nhint: did you mean --split-input-file?"},
		{"eval --cse p.mlir --args args.json --json", 0, `{"results":[[18,32]],"stats":{"rotations":0`, ""},
		{"eval p.mlir --args=args.json", 0, "result 0: [18, 32]", ""},
		{"eval p.mlir --args pasted.json", 0, "result 0: [18, 32]", ""},
		{"eval p.mlir --args minus.json", 1, "", "minus.json:1:6: error: the arguments are not valid JSON: invalid character '\u2212'"},
		{"eval p.mlir --args short.json", 1, "", "short.json:1:2: error: this array has 1 entries"},
		{"eval p.mlir --args args.json --entry g", 1, "", "p.mlir:1:1: error: the module has no function @g"},
		{"eval p.mlir", 2, "", "error: the function takes arguments"},
		{"eval p.mlir --args args.json --on plane", 2, "", "error: unknown engine 'plane'"},
		{"translate p.mlir", 2, "", "error: give one of --emit-"},
		{"otp", 2, "", "error: unknown command 'otp'"},
	} {
		var stdout, stderr strings.Builder
		status := run(strings.Fields(c.line), strings.NewReader(program), &stdout, &stderr)
		if status != c.status || !strings.Contains(stdout.String(), c.stdout) || !strings.HasPrefix(stderr.String(), c.stderr) {
			t.Errorf("fhelab %s exits with %d and prints\n%s%s", c.line, status, &stdout, &stderr)
		}
	}
	if kept, _ := os.ReadFile("kept.mlir"); string(kept) != "as it was" {
		t.Errorf("a failed run left %q in its output file", kept)
	}
}
