package poulpy

import (
	"strings"
	"testing"

	_ "fhelab/compiler/dialect/all"
	"fhelab/internal/golden"
)

const types = `!m = !poulpy.module<fft64_ref>
!s = !poulpy.scratch
!ct = memref<!poulpy.ciphertext>
!lazy = memref<!poulpy.unnormalized_ciphertext>
`

const signatures = `func.func @setup() -> (!m, !s) {
  %m = poulpy.module_create {N = 64 : i64} : () -> !m
  %s = poulpy.scratch_alloc {size = 1024 : i64} : () -> !s
  return %m, %s : !m, !s
}
func.func @outer(%m: !m, %s: !s, %written: !ct, %read: !ct, %unused: !ct) {
  affine.for %i = 0 to 3 {
    func.call @inner(%m, %s, %written, %read) : (!m, !s, !ct, !ct) -> ()
  }
  return
}
func.func @inner(%m: !m, %s: !s, %acc: !ct, %x: !ct) {
  poulpy.add_assign %m, %acc, %x, %s : (!m, !ct, !ct, !s) -> ()
  return
}
func.func @fresh(%m: !m, %s: !s, %x: !ct) -> (!ct, !ct) {
  %never = memref.alloc() : !ct
  %y = memref.alloc() : !ct
  poulpy.negate %m, %y, %x, %s : (!m, !ct, !ct, !s) -> ()
  return %y, %x : !ct, !ct
}
`

func TestSignaturesFollowWhatIsWritten(t *testing.T) {
	text, err := Target.Emit(t.Context(), golden.Parse(t, types+signatures))
	if err != nil {
		t.Fatal(err)
	}
	text = strings.Join(strings.Fields(text), " ")
	for _, want := range []string{
		"type BE = poulpy_cpu_portable::FFT64Portable;",
		"pub fn setup( ) -> Result<(Module<BE>, ScratchOwned<BE>)>",
		"pub fn outer( v0: &Module<BE>, v1: &mut ScratchOwned<BE>, v2: &mut Ct, v3: &Ct, _v4: &Ct, ) -> Result<()>",
		"-> Result<(Ct, Ct)> { let mut v4 = runtime::alloc_like(v0, v2); runtime::negate(v0, &mut v4, v2, v1)?; Ok((v4, v2.clone())) }",
	} {
		if !strings.Contains(text, want) {
			t.Errorf("no %s", want)
		}
	}
	for _, unwanted := range []string{"allow(", "1024"} {
		if strings.Contains(text, unwanted) {
			t.Errorf("the Rust holds %s", unwanted)
		}
	}
}

func TestFaultsAreReportedAtTheirLine(t *testing.T) {
	const (
		fill      = "poulpy.negate %m, %new, %x, %s : (!m, !ct, !ct, !s) -> ()"
		update    = "poulpy.add_assign %m, %new, %x, %s : (!m, !ct, !ct, !s) -> ()"
		normalize = "poulpy.normalize %m, %new, %lazy, %s : (!m, !ct, !lazy, !s) -> ()"
		unwritten = "reads a buffer that has not been written"
		fresh     = "needs a fresh buffer"
	)
	for _, c := range []struct{ before, faulty, after, want string }{
		{"", update, "", unwritten},
		{"", "poulpy.negate %m, %x, %new, %s : (!m, !ct, !ct, !s) -> ()", "", unwritten},
		{"", "call @inner(%m, %s, %new, %x) : (!m, !s, !ct, !ct) -> ()", "", unwritten},
		{"scf.if %flag { " + fill + " }", update, "", unwritten},
		{"affine.for %i = 0 to %n { " + fill + " }", update, "", unwritten},
		{fill, normalize, "", fresh},
		{"", strings.Replace(normalize, "%new", "%x", 1), "", fresh},
		{"affine.for %i = 0 to 2 {", normalize, "}", fresh},
		{"", "call @inner(%m, %s, %x, %x) : (!m, !s, !ct, !ct) -> ()", "", "passes one buffer twice"},
		{"%y, %same = call @fresh(%m, %s, %x) : (!m, !s, !ct) -> (!ct, !ct)", "poulpy.negate_assign %m, %same : (!m, !ct) -> ()", "", "a second name"},
		{"", "%other = poulpy.module_create <N = 64> : () -> !poulpy.module<ntt4x30_ref>", "", "backend ntt4x30_ref, and an earlier one is on fft64_ref"},
		{"", "call @f(%m, %s, %x, %lazy, %flag, %n) : (!m, !s, !ct, !lazy, i1, index) -> ()", "", "recursive"},
	} {
		m := golden.Parse(t, types+"func.func @f(%m: !m, %s: !s, %x: !ct, %lazy: !lazy, %flag: i1, %n: index) {\n%new = memref.alloc() : !ct\n"+
			c.before+"\n"+c.faulty+"\n"+c.after+"\nreturn\n}\n"+signatures)
		if _, err := Target.Emit(t.Context(), m); err == nil || !strings.HasPrefix(err.Error(), "in.mlir:8:") || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s\ngives %v, want %s", c.faulty, err, c.want)
		}
	}
}
