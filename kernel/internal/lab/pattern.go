package lab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"

	"fhelab/compiler/ir"
	"fhelab/compiler/rewrite"
	"fhelab/compiler/syntax"
	"fhelab/kernel/internal/bridge"
)

// Pattern is one rule of a pass.
type Pattern struct {
	Name string
	// Op is the kind that it applies to, such as "arith.muli".
	Op string
	// Rewrite looks at one op, and calls its Replace if the rule applies.
	Rewrite func(op *Op)
}

var passes = map[string][]Pattern{}

// DefinePass makes --name a pass that applies the patterns until none matches. %opt runs and checks it like any other.
func DefinePass(name, doc string, patterns ...Pattern) {
	if !regexp.MustCompile(`^[a-z][\w-]*$`).MatchString(name) {
		panic(fmt.Errorf("%q is no name for a pass; use one such as my-pass", name))
	}
	for _, pattern := range patterns {
		if definition(pattern.Op); pattern.Rewrite == nil {
			panic(fmt.Errorf("the pattern %q has no Rewrite function", pattern.Name))
		}
	}
	ask(bridge.DefinePass, bridge.Pass{Name: name, Doc: doc}, nil)
	passes[name] = patterns
}

func runPass(ctx context.Context, decode func(any) error) (any, error) {
	var request bridge.Module
	if err := decode(&request); err != nil {
		return nil, err
	}
	patterns, known := passes[request.Name]
	if !known {
		return nil, errors.New("it was lost with Go's variables; run the cell that defines it again")
	}
	m, ops, err := request.Unpack(ctx)
	if err != nil {
		return nil, err
	}
	place := map[int]int{}
	for i, op := range ops {
		place[op.ID] = i + 1
	}
	var rules []rewrite.Pattern
	for i, pattern := range patterns {
		rules = append(rules, rewrite.Pattern{Name: cmp.Or(pattern.Name, fmt.Sprint("pattern ", i)), Root: definition(pattern.Op), Apply: pattern.apply})
	}
	m.BeginPass(request.Name)
	if err := cmp.Or(rewrite.Apply(ctx, m.Top, rules...), ir.Verify(m)); err != nil {
		return nil, err
	}
	reply := bridge.Module{Name: request.Name, Text: syntax.Print(m)}
	for op := range m.Top.Walk() {
		if op.Origin == nil {
			reply.Ops = append(reply.Ops, bridge.Op{Was: place[op.ID]})
		} else {
			reply.Ops = append(reply.Ops, bridge.Op{Was: place[op.Origin.From], Pattern: op.Origin.Pattern})
		}
	}
	return reply, nil
}

func (p Pattern) apply(r *rewrite.Rewriter, op *ir.Op) bool {
	p.Rewrite(&Op{op, r})
	return op.Block() == nil
}
