package params_test

import (
	"testing"

	"fhelab/internal/cases"
	"fhelab/internal/golden"
	_ "fhelab/passes"
)

func BenchmarkChoosing(b *testing.B) {
	for name, scheme := range map[string]string{"first/real_polynomial": "ckks", "first/matvec_64": "ckks", "models/mlp_relu": "ckks", "loops/diagonals_1024": "ckks",
		"slots/dot_100": "bgv", "slots/shuffle_64": "bgv"} {
		all, err := cases.Load("../../internal/cases/testdata/" + name + ".json")
		if err != nil {
			b.Fatal(err)
		}
		m := golden.Parse(b, all[0].Text)
		if scheme == "ckks" {
			m = golden.Compile(b, m, "--polynomial-approximation")
		}
		m = golden.Compile(b, m, "--convert-to-ciphertext-semantics", "--wrap-generic", "--secret-insert-mgmt-"+scheme)
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				golden.Compile(b, m, "--generate-param-"+scheme)
			}
		})
	}
}
