//go:build integration

package poulpy

import (
	"strings"
	"testing"

	"fhelab/backends/cargo"
	"fhelab/internal/golden"
	"fhelab/internal/process"
)

// The text is built in the place of the runtime crate, which has the dependencies that it asks for.
func TestTextCompilesByItselfAndItsRuntimeRefusesGarbage(t *testing.T) {
	text, err := Target.Emit(t.Context(), golden.Parse(t, types+signatures))
	if err != nil {
		t.Fatal(err)
	}
	renamed := func(name string) string { return strings.ReplaceAll(embedded(name), "program", "programtext") }
	p := project(map[string][]byte{
		"Cargo.toml": []byte(renamed("Cargo.toml") + "[profile.release.package.runtime]\nopt-level = 0\n"), "Cargo.lock": []byte(renamed("Cargo.lock")),
		"runtime/Cargo.toml": []byte(embedded("runtime/Cargo.toml")), "runtime/src/lib.rs": []byte(text),
		"src/main.rs": []byte(`use runtime::runtime::*;
fn main() -> Result<()> {
    let (m, mut s) = runtime::setup()?;
    assert!(encode_real(&m, &[8.0, 1.0], 30, 4, 18).is_err(), "a value beyond the budget");
    assert!(encode_real(&m, &[f64::NAN], 30, 4, 18).is_err(), "not a number");
    assert!(encode_real(&m, &[1.0, 2.0], 30, 4, 26).is_err(), "limbs too wide for the backend");
    assert!(encode_real(&m, &[1.0; 3], 30, 4, 18).is_err(), "three slots");
    let (sk, pt) = (secret_key_create(&m)?, encode_real(&m, &[1.5], 30, 4, 18)?);
    let (mut a, mut b) = (unwritten(), unwritten());
    encrypt(&m, &mut a, &pt, &sk, &mut s, 18, 300)?;
    encrypt(&m, &mut b, &pt, &sk, &mut s, 18, 300)?;
    assert!(a.to_string() != b.to_string(), "two encryptions are the same");
    assert!(automorphism_keys_create(&m, &sk, &mut s, 18, 2, 150, 156, &[-1, 0, 31, 2])?.len() == 2, "a key for each element");
    let mut re = [0.0; 2];
    decode(&m, &mut re, &mut [0.0; 2], &decrypt(&m, &a, &sk, &mut s)?)?;
    assert!((re[1] - 1.5).abs() < 1e-5, "a wide ciphertext gives {re:?}");
    Ok(())
}
`),
	})
	p.Name = "poulpy-text"
	binary, err := cargo.Build(t.Context(), p)
	if err != nil {
		t.Fatal(err)
	}
	defer binary.Remove()
	if output, err := process.Command(t.Context(), binary.Path).CombinedOutput(); err != nil || len(binary.Warnings) > 0 {
		t.Errorf("%v\n%s\n%s", err, output, binary.Warnings)
	}
}
