package session

import "testing"

func TestEverydayLinesOfGo(t *testing.T) {
	n := open(t, `%%go
net := model.New("n")
w := model.NewArray([][]int{{1, 0}, {0, 2}, {1, 1}})
net.Return(net.Secret(model.F32, 2).Dense(w, nil))
input := []float64{1, 2}
x := model.New("open").Secret(model.F32, 2)`)
	for _, c := range [][2]string{
		{"want := net.Run(input)[0]; want", "[1, 4, 3]"},
		{"rows, half := w.Shape[0], 0.5*w.Data[0]; fmt.Sprint(rows, half)", "3 0.5"},
		{"for i := range w.Shape[0] { fmt.Print(w.Row(i).At(1)) }", "021"},
		{`lab.Use(net); lab.Args(input); got := lab.Eval("plain").Results[0]; got`, "[1, 4, 3]"},
		{`lab.Eval("plain")`, "results [[1, 4, 3]], error 0"},
		{"activate := model.Tensor.Square; activate(x)", "tensor<2xf32>"},
		{"var bias *model.Array; x.Dense(w, bias)", "tensor<3xf32>"},
		{"x.Concat(0, []model.Tensor{x, x})", "tensor<6xf32>"},
		{"model.NewArray([]*model.Array{w.Row(1), w.Row(0)})", "[[0, 2], [1, 0]]"},
		{"model.NewArray(model.Array{Shape: []int{1}, Data: []float64{16777217}})", "[16777217]"},
		{`lab.NewChart("t", "x", "y").Line("up", input, input)`, "t up: (1, 1) (2, 2)"},
	} {
		if got := n.do("%%go\n" + c[0]); got != c[1] {
			t.Errorf("%s\ngives %s, not %s", c[0], got, c[1])
		}
	}
	n.do("%%go\nlab.NewTable(`name`).Row(`value`)", "name", "value", "!{")
	n.contains(n.outputs[0].HTML, []string{"<table"})
	n.do("%%go\ntype Mode int\nfunc (Mode) String() string { return `fast` }\nlab.NewTable(`mode`).Row(Mode(1))", "fast")
	n.do("%%go\ntype Vec []float64\nx.Add(Vec{1, 2})", "tensor<2xf32>")
	n.fails("%%go\nx.Square().\n  Add([]int{1, 2, 3})", ":3:3: error: the shapes")
	n.fails("%%go\nmodel.NewArray([]int{}).Argmax()", "has no elements")
	n.fails("%%go\nw.At()", "needs an index")
	n.fails("%%go\nmodel.NewArray([]*model.Array{w, w.Row(0)})", "shape [2] stands beside one of shape [3 2]")
}
