package syntax_test

import (
	"flag"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"fhelab/compiler/diag"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/syntax"
	"fhelab/internal/golden"
)

// TestMain seeds the properties; -rapid.seed and -rapid.checks explore further.
func TestMain(m *testing.M) {
	if flag.Set("rapid.seed", "1") != nil || flag.Set("rapid.checks", "500") != nil {
		os.Exit(2)
	}
	m.Run()
}

// examples gives every op's examples, as written and in the generic form.
func examples(t golden.T) (texts []string) {
	for _, def := range ir.Defs() {
		for _, example := range interp.Examples(def) {
			texts = append(texts, example.Program(), syntax.List(golden.Parse(t, example.Program()), syntax.Options{Generic: true}).Text)
		}
	}
	return texts
}

// refusedOrReadBack holds for any text.
func refusedOrReadBack(t golden.T, text string) {
	if m, err := syntax.Parse(t.Context(), diag.NewSource("in.mlir", text)); err == nil {
		golden.RoundTrip(t, m)
	}
}

func FuzzParse(f *testing.F) {
	for _, text := range examples(f) {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) { refusedOrReadBack(t, text) })
}

// Changing whole tokens gets past the parser, to the verifiers and printers, far more often than changing bytes.
func TestEditedExamplesAreRefusedOrReadBack(t *testing.T) {
	texts, token := examples(t), regexp.MustCompile(`(?s)[a-z]+<[^<>]*>\s*|"[^"]*"\s*|[%#!@^]?[\w.]+\s*|.`)
	odd := []string{"0", "1", "-1", "2", "9223372036854775807", "-9223372036854775808", "[]", "unit ", "f32 ", "i1 ", "i128 ", "index ",
		"tensor<i8>", "tensor<?xi8>", "tensor<*xi8>", "tensor<0xi8>", "memref<?x?xi8>", "memref<*xi8>", "vector<2xi8>", "affine_map<() -> ()>"}
	rapid.Check(t, func(t *rapid.T) {
		tokens := token.FindAllString(texts[int(rapid.Uint64().Draw(t, "example")*0x9E3779B97F4A7C15>>33)%len(texts)], -1)
		place := func() int { return int(rapid.Uint64().Draw(t, "place")*0x9E3779B97F4A7C15>>33) % len(tokens) }
		for range 20 {
			edited, at := slices.Clone(tokens), place()
			other := rapid.SampledFrom(append([]string{tokens[place()], tokens[place()], ""}, odd...)).Draw(t, "other")
			switch rapid.IntRange(0, 2).Draw(t, "edit") {
			case 0:
				edited[at] = other
			case 1:
				edited = slices.Delete(edited, at, min(at+rapid.IntRange(1, 12).Draw(t, "length"), len(edited)))
			default:
				for i := range edited {
					if strings.TrimSpace(tokens[i]) == strings.TrimSpace(tokens[at]) {
						edited[i] = other
					}
				}
			}
			refusedOrReadBack(t, strings.Join(edited, ""))
		}
	})
}
