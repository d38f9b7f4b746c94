package tensorext

import (
	"fmt"
	"slices"

	"fhelab/compiler/dialect/arith"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
	"fhelab/compiler/syntax"
)

// BroadcastedReduce gives each element the sum of its line along one dimension.
var BroadcastedReduce = ir.Define("tensor_ext.broadcasted_reduce", ir.Spec{
	Doc:    "Replaces each element by the sum of all that differ from it only in one dimension. reduceOp may name a product instead.",
	Sig:    "(tensor: T tensor number) -> (output: T)",
	Attrs:  "dimension: i64, reduceOp?: string",
	Traits: ir.Pure,
	Verify: func(op *ir.Op) error {
		t, reducers := op.Result().Type, []*ir.Def{arith.AddI, arith.MulI}
		if t.Elem().IsFloat() {
			reducers = []*ir.Def{arith.AddF, arith.MulF}
		}
		if axis := op.IntAttr("dimension"); !t.IsRanked() || axis < 0 || axis >= int64(t.Rank()) {
			return fmt.Errorf("names dimension %d, which %s lacks", axis, t)
		}
		if !slices.Contains(reducers, Reducer(op)) {
			return fmt.Errorf("cannot reduce %s with '%s'", t.Elem(), op.StringAttr("reduceOp"))
		}
		return nil
	},
},
	syntax.Format("$tensor prop-dict attr-dict : type($tensor)"),
	interp.Means(broadcastedReduce),
	interp.Example("tensor_ext.broadcasted_reduce $(dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi16>) <dimension = 1> : tensor<2x3xi16>", "[[6, 6, 6], [15, 15, 15]]"),
	interp.Example(`tensor_ext.broadcasted_reduce $(dense<[[1., 2.], [4., 5.]]> : tensor<2x2xf32>) {dimension = 0, reduceOp = "arith.mulf"} : tensor<2x2xf32>`,
		"[[4, 10], [4, 10]]"),
)

func broadcastedReduce(c *interp.Call) {
	t, axis := c.Tensor(0).Clone(), c.Op.IntAttr("dimension")
	size, stride := t.Shape()[axis], num.Strides(t.Shape())[axis]
	step := &interp.Call{Machine: c.Machine, Op: c.Op, In: make([]interp.Value, 2), Out: make([]interp.Value, 1)}
	for first := range t.Len() {
		if first/stride%size != 0 {
			continue
		}
		c.Spend(size)
		total := t.At(first)
		for i := 1; i < size; i++ {
			step.In[0], step.In[1] = total, t.At(first+i*stride)
			interp.MeaningOf(Reducer(c.Op))(step)
			total = step.Out[0]
		}
		for i := range size {
			t.Set(first+i*stride, total)
		}
	}
	c.Return(t)
}
