package lwe_test

import (
	"strings"
	"testing"

	_ "fhelab/compiler/dialect/all"
	"fhelab/compiler/dialect/lwe"
	"fhelab/compiler/eval"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/internal/golden"
)

// handWritten makes a function of two ciphertexts of type !ct, on vectors of 4 slots.
func handWritten(t *testing.T, scheme lwe.Scheme, body, result string) *ir.Module {
	p := lwe.Params{Scheme: scheme, LogN: 12, Q: []uint64{35184372121601, 1073692673}, T: 257}
	scale := 0
	if scheme == lwe.CKKS {
		scale = 30
	}
	text := "#ring0 = " + ir.Text(p.Ring(0)) + "\n"
	for name, s := range map[string]lwe.State{"ct": {Level: 1, Size: 2, LogScale: scale}, "low": {Size: 2, LogScale: scale},
		"product": {Level: 1, Size: 3, LogScale: 2 * scale}, "scaled": {Level: 1, Size: 2, LogScale: 2 * scale}} {
		text += "!" + name + " = " + ir.Text(p.Ciphertext(s)) + "\n"
	}
	return golden.Parse(t, text+"module attributes {scheme.requested_slot_count = 4} {\nfunc.func @f(%a: !ct, %b: !ct) -> "+result+" {\n"+body+"\nreturn %r : "+result+"\n}}")
}

const relinearized = `%p = ckks.mul %a, %b : (!ct, !ct) -> !product
%s = ckks.relinearize %p <from_basis = [0, 1, 2], to_basis = [0, 1]> : (!product) -> !scaled
`

func TestAHandWrittenFunctionRunsAndIsCounted(t *testing.T) {
	m := handWritten(t, lwe.CKKS, relinearized+`%l = ckks.rescale %s <to_ring = #ring0> : !scaled -> !low
%t = ckks.rotate %l <static_shift = -3> : !low
%r = ckks.rotate %t <static_shift = 1> : !low`, "!low")
	got := golden.Expect(t, m, "[[1, 2, 3, 4], [2, 2, 1, 0.5]]", "[[3, 2, 2, 4]]", 0)
	if want := (interp.Stats{Rotations: 2, Multiplications: 1, Relinearizations: 1, Depth: 1, GaloisKeys: 1}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestTheSimulatorRefusesWhatAFaultyPassWouldDo(t *testing.T) {
	for _, c := range []struct{ body, result, want string }{
		{relinearized + "%r = ckks.add %s, %a : (!scaled, !ct) -> !scaled", "!scaled", "scales 2^60 and 2^30"},
		{relinearized + "%r = ckks.level_reduce %s : !scaled -> !low", "!low", "leave room there only for"},
		{relinearized + "%r = ckks.mul %p, %a : (!product, !ct) -> !product", "!product", "still a product"},
		{relinearized + "%r = ckks.rotate %p <static_shift = 1> : !product", "!product", "still a product"},
		{"%l = ckks.level_reduce %a : !ct -> !low\n%r = ckks.add %l, %b : (!low, !ct) -> !low", "!low", "levels 0 and 1"},
		{"%r = ckks.rescale %a <to_ring = #ring0> : !ct -> !low", "!low", "leaves nothing of the value"},
		{"%r = ckks.mul %a, %b : (!ct, !ct) -> !ct", "!ct", "its type says level 1, size 2"},
	} {
		m := handWritten(t, lwe.CKKS, c.body, c.result)
		_, _, err := eval.Plain(t.Context(), m, "", golden.Args(t, m, "[[1, 2, 3, 4], [1, 1, 1, 1]]"))
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s\ngives %v, not %q", c.body, err, c.want)
		}
	}
}

func TestAnOverflowIsAnErrorUnlessItCancels(t *testing.T) {
	const sum, args = "%s = bgv.add %a, %b : (!ct, !ct) -> !ct\n", "[[100, 0, 0, 0], [100, 1, 2, 3]]"
	golden.Expect(t, handWritten(t, lwe.BGV, sum+"%r = bgv.sub %s, %a : (!ct, !ct) -> !ct", "!ct"), args, "[[100, 1, 2, 3]]", 0)
	m := handWritten(t, lwe.BGV, sum+"%r = bgv.negate %s : !ct", "!ct")
	if _, _, err := eval.Plain(t.Context(), m, "", golden.Args(t, m, args)); err == nil || !strings.Contains(err.Error(), "'bgv.add' gives 200") {
		t.Errorf("got %v", err)
	}
}
