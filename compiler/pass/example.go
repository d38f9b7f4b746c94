package pass

import (
	"context"

	"fhelab/compiler/diag"
	"fhelab/compiler/ir"
	"fhelab/compiler/syntax"
)

// ExampleInput gives the module that the pass's example hands to it.
func (p *Pass) ExampleInput(ctx context.Context) (*ir.Module, error) {
	m, err := syntax.Parse(ctx, diag.NewSource("example", p.Example))
	if err != nil {
		return nil, err
	}
	return Run(ctx, m, Inputs{}, p.ExampleAfter...)
}
