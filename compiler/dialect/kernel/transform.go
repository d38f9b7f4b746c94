package kernel

import (
	"errors"
	"maps"
	"slices"

	"fhelab/compiler/dialect/arith"
	"fhelab/compiler/dialect/lwe"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
	"fhelab/compiler/syntax"
)

const (
	preparedName = "!kernel.prepared_linear_transform"
	matrixAttrs  = "diagonal_indices: array<i64>, source_row_indices?: array<i64>, bsgs_ratio?: f64"
	matrixText   = "%x = arith.constant dense<[1, 2, 3, 4]> : tensor<4xi16>\n%d = arith.constant dense<[[1, 1, 1, 1], [10, 20, 30, 40]]> : tensor<2x4xi16>\n"
)

var preparedType = ir.DefineType(ir.AttrDef{Name: preparedName[1:], Doc: "The diagonals of a matrix, encoded for one level.",
	Params: []ir.Param{{Name: "level"}, {Name: "slots"}, {Name: "log_bsgs_ratio", Optional: true}}})

var linearTransform = ir.Define("kernel.linear_transform", ir.Spec{
	Doc: `Multiplies the slots by a matrix that is given by its diagonals.
Row k of the diagonals, or row source_row_indices[k], multiplies the input rotated by diagonal_indices[k].
On a ciphertext it spends one level, and is counted as baby and giant steps.`,
	Sig:    "(input: " + slotsSig + ", diagonals: tensor number) -> (output: " + slotsSig + ")",
	Attrs:  matrixAttrs,
	Traits: ir.Pure | ir.NoFold,
	Verify: func(op *ir.Op) error { return errors.Join(verifySlots(op), verifyMatrix(op)) },
},
	syntax.Format("$input, $diagonals prop-dict attr-dict : type($input), type($diagonals) -> type($output)"),
	interp.Means(func(c *interp.Call) { matrixOf(c).apply(c) }),
	interp.Example(matrixText+"kernel.linear_transform %x, %d <diagonal_indices = [0, 1]> : tensor<4xi16>, tensor<2x4xi16> -> tensor<4xi16>", "[21, 62, 123, 44]"),
)

var _ = ir.Define("kernel.prepare_linear_transform", ir.Spec{
	Doc:    "Encodes the diagonals of a kernel.linear_transform ahead of time.",
	Sig:    "(diagonals: tensor number) -> (prepared: scalar " + preparedName + ")",
	Attrs:  matrixAttrs,
	Traits: ir.Pure | ir.NoFold,
	Verify: verifyMatrix,
},
	syntax.Custom(func(p *syntax.Parser, s *ir.State) {
		s.Operands = []*ir.Value{p.Operand()}
		p.AttrDict(s)
		p.Expect(":")
		p.TypesOf(s.Operands...)
		p.Expect("->")
		s.Results = []*ir.Type{parsePrepared(p)}
	}, printOp),
	interp.Means(func(c *interp.Call) { c.Return(matrixOf(c)) }),
)

var applyTransform = ir.Define("kernel.apply_linear_transform", ir.Spec{
	Doc:    "Multiplies the slots by a prepared matrix, as kernel.linear_transform does.",
	Sig:    "(input: " + slotsSig + ", prepared: scalar " + preparedName + ") -> (output: " + slotsSig + ")",
	Attrs:  "diagonal_indices?: array<i64>, diagonal_width?: i64",
	Traits: ir.Pure | ir.NoFold,
	Verify: verifySlots,
},
	syntax.Custom(func(p *syntax.Parser, s *ir.State) {
		input := p.Operand()
		p.Expect(",")
		s.Operands = []*ir.Value{input, p.Operand()}
		p.AttrDict(s)
		p.Expect(":")
		p.TypesOf(input)
		p.Expect(",")
		p.CheckType(p.Pos(), s.Operands[1], parsePrepared(p))
		p.Expect("->")
		s.Results = []*ir.Type{p.Type()}
	}, printOp),
	interp.Means(func(c *interp.Call) {
		m, ok := c.In[1].(*matrix)
		if !ok {
			c.Failf("needs a matrix from kernel.prepare_linear_transform")
		}
		m.apply(c)
	}),
	interp.Example(matrixText+`%m = kernel.prepare_linear_transform %d <diagonal_indices = [3], source_row_indices = [1]> : tensor<2x4xi16> -> <level = 1, slots = 4>
kernel.apply_linear_transform %x, %m : tensor<4xi16>, <level = 1, slots = 4> -> tensor<4xi16>`, "[40, 20, 60, 120]"),
)

func parsePrepared(p *syntax.Parser) *ir.Type {
	if p.Peek("<") {
		return ir.TypeFrom(p.Params(preparedType))
	}
	return p.Type()
}

func printOp(p *syntax.Printer, op *ir.Op) {
	p.Print(" ", op.Operands())
	p.Properties(op)
	p.AttrDict(op, "diagonal_indices", "source_row_indices", "bsgs_ratio", "diagonal_width")
	p.Print(" : ", ir.TypesOf(op.Operands()), " -> ", op.Result().Type)
}

// rowsOf gives the row that holds each diagonal.
func rowsOf(op *ir.Op) []int {
	if op.Attr("source_row_indices") != nil {
		return op.IntsAttr("source_row_indices")
	}
	return num.Positions([]int{len(op.IntsAttr("diagonal_indices"))}, []int{1}, 0)
}

func verifyMatrix(op *ir.Op) error {
	t, rows := op.Group("diagonals")[0].Type, rowsOf(op)
	if !t.IsStatic() || t.Rank() != 2 || t.Len() == 0 || len(rows) == 0 || len(rows) != len(op.IntsAttr("diagonal_indices")) ||
		slices.Min(rows) < 0 || slices.Max(rows) >= t.Shape()[0] {
		return errors.New("needs a matrix with a row for each of one or more diagonals")
	}
	return nil
}

// matrix is the interpreter's value of a prepared transform.
type matrix struct {
	table        *num.Tensor
	t            *ir.Type
	shifts, rows []int
}

func matrixOf(c *interp.Call) *matrix {
	return &matrix{c.Group("diagonals")[0].(*num.Tensor), c.Op.Group("diagonals")[0].Type, c.Op.IntsAttr("diagonal_indices"), rowsOf(c.Op)}
}

func (m *matrix) width() int { return m.t.Shape()[1] }

func (m *matrix) diagonal(k int) *num.Tensor {
	shape := []int{m.width()}
	return m.table.Gather(shape, num.Positions(shape, []int{1}, m.rows[k]*m.width()))
}

func (m *matrix) apply(c *interp.Call) {
	c.Spend(len(m.shifts))
	t := c.Op.Result().Type
	if lwe.IsCiphertext(t) {
		onCiphertexts(c, m.multiply)
		return
	}
	if !t.IsShaped() || !t.IsStatic() || t.Len() != m.width() || t.Elem() != m.t.Elem() {
		c.Failf("multiplies %s by diagonals of type %s", t, m.t)
	}
	add, multiply := arith.AddI, arith.MulI
	if t.Elem().IsFloat() {
		add, multiply = arith.AddF, arith.MulF
	}
	// The arith meanings read only the element type of the op's result, which is the same here.
	slotwise := func(def *ir.Def, x, y *num.Tensor) *num.Tensor {
		call := interp.Call{Machine: c.Machine, Op: c.Op, In: []interp.Value{x, y}, Out: make([]interp.Value, 1)}
		interp.MeaningOf(def)(&call)
		return call.Out[0].(*num.Tensor)
	}
	in := c.Tensor(0).Reshape([]int{m.width()})
	sum := slotwise(multiply, in.RotateLeft(m.shifts[0]), m.diagonal(0))
	for k := 1; k < len(m.shifts); k++ {
		sum = slotwise(add, sum, slotwise(multiply, in.RotateLeft(m.shifts[k]), m.diagonal(k)))
	}
	c.Return(sum.Reshape(t.Shape()))
}

// multiply splits each shift into a baby step, which is shared, and a giant step after the sum.
func (m *matrix) multiply(k circuit, x *lwe.Ciphertext) (total *lwe.Ciphertext) {
	stride := m.bestStride(k.Params.Slots)
	babies, giants := map[int]*lwe.Ciphertext{}, map[int]*lwe.Ciphertext{}
	for i, shift := range m.shifts {
		shift = num.Mod(shift, k.Params.Slots)
		baby, giant := shift%stride, shift-shift%stride
		if babies[baby] == nil {
			babies[baby] = k.do(lwe.Step{Kind: lwe.Rotate, A: x, Shift: baby})
		}
		giants[giant] = k.combine(lwe.Add, giants[giant], k.weigh(babies[baby], m.diagonal(i).RotateLeft(-giant), m.t))
	}
	for _, giant := range slices.Sorted(maps.Keys(giants)) {
		total = k.combine(lwe.Add, total, k.do(lwe.Step{Kind: lwe.Rotate, A: giants[giant], Shift: giant}))
	}
	return k.rescale(total)
}

// bestStride is the power of two that needs the fewest rotations.
func (m *matrix) bestStride(slots int) (best int) {
	fewest := len(m.shifts) + 2
	for stride := 1; stride <= slots; stride *= 2 {
		steps := map[int]bool{}
		for _, shift := range m.shifts {
			shift = num.Mod(shift, slots)
			steps[shift%stride], steps[shift-shift%stride] = true, true
		}
		if len(steps) < fewest {
			best, fewest = stride, len(steps)
		}
	}
	return best
}
