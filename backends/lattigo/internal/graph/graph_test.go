package graph

import (
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"
)

func TestAnyNumberOfWorkersGivesTheSequentialAnswer(t *testing.T) {
	g, random := New(32), rand.New(rand.NewPCG(1, 2))
	refs, want := []Ref{Zero}, map[Ref]uint64{}
	for i := range uint64(5000) {
		a, b := refs[len(refs)-1-random.IntN(min(len(refs), 30))], refs[len(refs)-1-random.IntN(min(len(refs), 30))]
		out := g.Extend(g.Add(0, func(c *Call) error {
			c.Scratch[0] = 3*c.In[0][0] + i
			c.Out[0][0] = c.Scratch[0] + c.In[1][0]
			return nil
		}), []Ref{a, b}, 1)[0]
		refs, want[out] = append(refs, out), 3*want[a]+i+want[b]
	}
	var got uint64
	last := g.Add(0, func(c *Call) error {
		got = c.In[0][0]
		return nil
	})
	g.Extend(last, refs[len(refs)-1:], 0)
	last.Keep()
	g.Seal()
	if g.Len() < 1000 || g.Len() > 4900 {
		t.Errorf("%d tasks are left of 5001, of which some are dead", g.Len())
	}
	for _, workers := range []int{1, 2, 7} {
		pool := &Pool{}
		got = 0
		if err := g.Run(t.Context(), Options{Pool: pool, Workers: workers}); err != nil || got != want[refs[len(refs)-1]] {
			t.Errorf("%d workers give %d, %v", workers, got, err)
		}
		if pool.made > 200 || len(pool.free) != pool.made {
			t.Errorf("%d workers took %d limbs and gave back %d", workers, pool.made, len(pool.free))
		}
	}
}

// The readers form a chain, so without a lead the other workers would make every limb before it is needed.
func TestALeadBoundsTheLimbsThatWait(t *testing.T) {
	g, link, read := New(32), Zero, 0
	for range 2000 {
		made := g.Extend(g.Add(0, func(*Call) error { return nil }), nil, 1)[0]
		reader := g.Add(0, func(*Call) error {
			read++
			runtime.Gosched()
			return nil
		})
		link = g.Extend(reader, []Ref{made, link}, 1)[0]
		reader.Keep()
	}
	g.Seal()
	pool := &Pool{}
	if err := g.Run(t.Context(), Options{Pool: pool, Workers: 4, Lead: 20}); err != nil || read != 2000 || pool.made > 40 {
		t.Errorf("%d were read with %d limbs: %v", read, pool.made, err)
	}
}

func TestAPanicEndsTheRunAsAnError(t *testing.T) {
	g := New(32)
	broken := g.Extend(g.Add(0, func(*Call) error { panic("broken") }), nil, 1)
	after := g.Add(0, func(*Call) error {
		t.Error("a task ran on the output of one that failed")
		return nil
	})
	g.Extend(after, broken, 0)
	after.Keep()
	g.Seal()
	if err := g.Run(t.Context(), Options{Pool: &Pool{}, Workers: 3}); err == nil || !strings.Contains(err.Error(), "broken") {
		t.Errorf("got %v", err)
	}
}
