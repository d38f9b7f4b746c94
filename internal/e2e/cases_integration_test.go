//go:build integration

package e2e

import (
	"testing"

	"fhelab/compiler/pass"
	"fhelab/internal/cases"
	"fhelab/internal/golden"
)

func TestLargeCasesLowerRightAtEveryStep(t *testing.T) {
	eachTarget(t, func(c cases.Case, target cases.Target) bool { return !isSmall(c, target) }, lowersRight)
}

// The engines that build Rust have tests of their own.
func TestCasesRunEncrypted(t *testing.T) {
	inProcess := func(_ cases.Case, target cases.Target) bool { return target.On == "lattigo" || target.On == "stream" }
	eachTarget(t, inProcess, func(t *testing.T, c cases.Case, target cases.Target) {
		source := golden.Parse(t, c.Text)
		m, err := pass.Run(t.Context(), source, pass.Inputs{Args: golden.Args(t, source, string(c.Runs[0].Args))}, target.Passes...)
		if err != nil {
			t.Fatal(err)
		}
		expectOn(t, target.On, m, c, target)
	})
}
