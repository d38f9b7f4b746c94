package linalg

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
)

// layout names the dimensions of two inputs and the output by letters, as in "mk,kn->mn". A capital
// is a window: with H in the second input, the first is read at h * stride + H * dilation.
type layout struct {
	operands [3]string
	// loops are the output's letters and then the others; windows are the small letters of the capitals.
	loops, windows string
	// zeroPoints says that two scalar inputs follow, to be subtracted from the first two.
	zeroPoints bool
}

func readLayout(text string, zeroPoints bool) layout {
	inputs, output, _ := strings.Cut(text, "->")
	first, second, _ := strings.Cut(inputs, ",")
	l := layout{operands: [3]string{first, second, output}, loops: output, zeroPoints: zeroPoints}
	for _, letter := range second {
		if !strings.ContainsRune(output, letter) {
			l.loops += string(letter)
		}
		if unicode.IsUpper(letter) {
			l.windows += string(unicode.ToLower(letter))
		}
	}
	return l
}

func (l layout) maps(op *ir.Op) ([]*ir.AffineMap, error) {
	if _, own := op.Def.OwnAttr("indexing_maps"); own && op.Attr("indexing_maps") != nil {
		return linearMaps(op)
	}
	strides, badStrides := steps(op, "strides", len(l.windows))
	dilations, badDilations := steps(op, "dilations", len(l.windows))
	if err := errors.Join(badStrides, badDilations); err != nil {
		return nil, err
	}
	if segmentedOutputs(op) != 1 {
		return nil, errors.New("needs one operand in outs(...)")
	}
	scaled := func(letter rune, by int) *ir.AffineExpr {
		return ir.BinaryExpr(ir.AffineMul, ir.DimExpr(strings.IndexRune(l.loops, letter)), ir.ConstExpr(int64(by)))
	}
	maps := make([]*ir.AffineMap, 3)
	for i, letters := range l.operands {
		maps[i] = AxesMap(len(l.loops))
		for _, letter := range letters {
			e := scaled(letter, 1)
			if k := strings.IndexRune(l.windows, letter); i == 0 && k >= 0 {
				e = ir.BinaryExpr(ir.AffineAdd, scaled(letter, strides[k]), scaled(unicode.ToUpper(letter), dilations[k]))
			}
			maps[i].Results = append(maps[i].Results, e)
		}
	}
	if l.zeroPoints {
		maps = slices.Insert(maps, 2, AxesMap(len(l.loops)), AxesMap(len(l.loops)))
	}
	return maps, nil
}

// steps reads the strides or dilations, which are 1 by default.
func steps(op *ir.Op, name string, count int) ([]int, error) {
	if _, own := op.Def.OwnAttr(name); !own || op.Attr(name) == nil {
		return slices.Repeat([]int{1}, count), nil
	}
	if dense, ok := op.Attr(name).(*ir.DenseAttr); !ok || dense.Tensor.Len() == count {
		if list := op.IntsAttr(name); len(list) == count && slices.Min(list) > 0 {
			return list, nil
		}
	}
	return nil, fmt.Errorf("needs %d positive %s", count, name)
}

func multiplyAdd(b *ir.Builder, op *ir.Op, elements []*ir.Value) *ir.Value {
	in, ok := castInputs(b, elements, castsUnsigned(op))
	switch {
	case ok && len(in) == 4 && strings.ContainsRune(op.Name(), 'q'):
		in[0], in[1] = apply(b, "sub", in[0], in[2]), apply(b, "sub", in[1], in[3])
	case !ok || len(in) != 2:
		return nil
	}
	return apply(b, "add", elements[len(elements)-1], apply(b, "mul", in[0], in[1]))
}

func defineContraction(name, doc, text, attrs, want string) *ir.Def {
	l := readLayout(text, strings.HasPrefix(name, "quantized") || strings.HasSuffix(name, "_q"))
	if doc += " Its dimensions are " + strings.ToLower(text) + "."; l.zeroPoints {
		doc += " Two more inputs are zero points, which are subtracted from the first two."
	}
	return define(name, ir.Spec{Doc: doc, Sig: insAndOuts, Attrs: attrs}, kind{segmentedOutputs, l.maps, multiplyAdd}, namedForm, l.example(name, want))
}

const (
	productAttrs = "indexing_maps?: any, cast?: any"
	windowAttrs  = "strides?: any, dilations?: any"
	addsProduct  = "Adds a product of matrices or vectors to the output."
)

// The products that passes build. The other named ops are found with ir.Lookup.
var (
	Matmul      = defineContraction("matmul", addsProduct, "mk,kn->mn", productAttrs, "-8, -9")
	BatchMatmul = defineContraction("batch_matmul", addsProduct, "bmk,bkn->bmn", productAttrs, "-8, -9")
	Matvec      = defineContraction("matvec", addsProduct, "mk,k->m", "", "-6, 40")
	Vecmat      = defineContraction("vecmat", addsProduct, "k,kn->n", "", "-8, -9")
	Dot         = defineContraction("dot", addsProduct, "k,k->", "", "-6")
)

func init() {
	define("contract", ir.Spec{Doc: "Adds products of two inputs, which its indexing maps pair, to the output.", Sig: insAndOuts, Attrs: "indexing_maps: any, cast?: any"},
		kind{segmentedOutputs, linearMaps, multiplyAdd}, namedForm,
		interp.Example("linalg.contract indexing_maps = [affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (i)>]\n"+
			"    ins("+matrix+", "+matrix+" : tensor<2x3xi8>, tensor<2x3xi8>) outs($(dense<0> : tensor<2xi8>) : tensor<2xi8>) -> tensor<2xi8>", "[14, 77]"))
	for _, p := range [][4]string{
		{"batch_reduce_matmul", "bmk,bkn->mn", productAttrs, "-8, -9"},
		{"matmul_transpose_a", "km,kn->mn", "cast?: any", "-8, -9"},
		{"matmul_transpose_b", "mk,nk->mn", "cast?: any", "-6, -8"},
		{"batch_matmul_transpose_a", "bkm,bkn->bmn", "", "-8, -9"},
		{"batch_matmul_transpose_b", "bmk,bnk->bmn", "", "-6, -8"},
		{"batch_matvec", "bmk,bk->bm", "", "-6, 40"},
		{"batch_vecmat", "bk,bkn->bn", "", "-8, -9"},
		{"quantized_matmul", "mk,kn->mn", "", "-8, -11"},
		{"quantized_batch_matmul", "bmk,bkn->bmn", "", "-8, -11"},
		{"mmt4d", "mkxz,nkyz->mnxy", "", "-6, -8"},
		{"batch_mmt4d", "bmkxz,bnkyz->bmnxy", "", "-6, -8"},
	} {
		defineContraction(p[0], addsProduct, p[1], p[2], p[3])
	}
	for _, c := range [][3]string{
		{"conv_1d", "w,W->w", "-6, 9"},
		{"conv_2d", "hw,HW->hw", "-6, 9"},
		{"conv_3d", "dhw,DHW->dhw", "-6, 9"},
		{"conv_1d_nwc_wcf", "nwc,Wcf->nwf", "-6, 9"},
		{"conv_1d_ncw_fcw", "ncw,fcW->nfw", "-6, 9"},
		{"conv_2d_nhwc_hwcf", "nhwc,HWcf->nhwf", "-6, 9"},
		{"conv_2d_nhwc_hwcf_q", "nhwc,HWcf->nhwf", "-5, 2"},
		{"conv_2d_nhwc_fhwc", "nhwc,fHWc->nhwf", "-6, 9"},
		{"conv_2d_nhwc_fhwc_q", "nhwc,fHWc->nhwf", "-5, 2"},
		{"conv_2d_nchw_fchw", "nchw,fcHW->nfhw", "-6, 9"},
		{"conv_2d_nchw_fchw_q", "nchw,fcHW->nfhw", "-5, 2"},
		{"conv_2d_ngchw_fgchw", "ngchw,fgcHW->ngfhw", "-6, 9"},
		{"conv_2d_ngchw_gfchw", "ngchw,gfcHW->ngfhw", "-6, 9"},
		{"conv_2d_ngchw_gfchw_q", "ngchw,gfcHW->ngfhw", "-5, 2"},
		{"conv_2d_nhwgc_gfhwc", "nhwgc,gfHWc->nhwgf", "-6, 9"},
		{"conv_2d_nhwgc_gfhwc_q", "nhwgc,gfHWc->nhwgf", "-5, 2"},
		{"conv_3d_ndhwc_dhwcf", "ndhwc,DHWcf->ndhwf", "-6, 9"},
		{"conv_3d_ndhwc_dhwcf_q", "ndhwc,DHWcf->ndhwf", "-5, 2"},
		{"conv_3d_ncdhw_fcdhw", "ncdhw,fcDHW->nfdhw", "-6, 9"},
		{"depthwise_conv_1d_nwc_wc", "nwc,Wc->nwc", "-6, 9"},
		{"depthwise_conv_1d_ncw_cw", "ncw,cW->ncw", "-6, 9"},
		{"depthwise_conv_1d_nwc_wcm", "nwc,Wcm->nwcm", "-6, 9"},
		{"depthwise_conv_2d_nhwc_hwc", "nhwc,HWc->nhwc", "-6, 9"},
		{"depthwise_conv_2d_nhwc_hwc_q", "nhwc,HWc->nhwc", "-5, 2"},
		{"depthwise_conv_2d_nchw_chw", "nchw,cHW->nchw", "-6, 9"},
		{"depthwise_conv_2d_nhwc_hwcm", "nhwc,HWcm->nhwcm", "-6, 9"},
		{"depthwise_conv_2d_nhwc_hwcm_q", "nhwc,HWcm->nhwcm", "-5, 2"},
		{"depthwise_conv_3d_ndhwc_dhwc", "ndhwc,DHWc->ndhwc", "-6, 9"},
		{"depthwise_conv_3d_ncdhw_cdhw", "ncdhw,cDHW->ncdhw", "-6, 9"},
		{"depthwise_conv_3d_ndhwc_dhwcm", "ndhwc,DHWcm->ndhwcm", "-6, 9"},
	} {
		attrs := windowAttrs
		if c[1][0] != 'n' {
			attrs = ""
		}
		defineContraction(c[0], "Adds a convolution, without padding and with the filter not flipped, to the output.", c[1], attrs, c[2])
	}
	for _, p := range [][3]string{
		{"nwc", "sum", "0, 2"}, {"nwc", "max", "1, 3"}, {"nwc", "min", "-2, -2"}, {"nwc", "max_unsigned", "-2, -2"}, {"nwc", "min_unsigned", "1, 1"},
		{"ncw", "sum", "0, 2"}, {"ncw", "max", "1, 3"},
		{"nhwc", "sum", "0, 2"}, {"nhwc", "max", "1, 3"}, {"nhwc", "min", "-2, -2"},
		{"nhwc", "max_unsigned", "-2, -2"}, {"nhwc", "min_unsigned", "1, 1"},
		{"nchw", "sum", "0, 2"}, {"nchw", "max", "1, 3"},
		{"ndhwc", "sum", "0, 2"}, {"ndhwc", "max", "1, 3"}, {"ndhwc", "min", "-2, -2"},
	} {
		definePooling(p[0], p[1], p[2])
	}
}

func definePooling(order, fold, want string) {
	name := "pooling_" + order + "_" + fold
	l := readLayout(order+","+strings.ToUpper(strings.Trim(order, "nc"))+"->"+order, false)
	function, unsigned := fold+"_signed", strings.HasSuffix(fold, "_unsigned")
	if unsigned {
		function = fold
	} else if fold == "sum" {
		function = "add"
	}
	define(name, ir.Spec{
		Doc: "Folds each window of the first input into the output, by " + fold + ". The second input gives only the window's shape.",
		Sig: insAndOuts, Attrs: windowAttrs,
	}, kind{segmentedOutputs, l.maps, func(b *ir.Builder, _ *ir.Op, e []*ir.Value) *ir.Value {
		return apply(b, function, e[2], cast(b, e[0], e[2].Type, unsigned))
	}}, namedForm, l.example(name, want))
}

// example shows an op on the smallest operands that tell something: the last window or summed
// dimension has size 2, the output's last has size 2, and all others size 1.
func (l layout) example(name, want string) ir.Part {
	return interp.LazyExample(func() (string, string) { return l.writeExample(name, want) })
}

func (l layout) writeExample(name, want string) (string, string) {
	output, wide := l.operands[2], l.loops[len(l.loops)-1:]
	if l.windows != "" {
		wide = "Ww"
	} else if output != "" {
		wide += output[len(output)-1:]
	}
	var values, types []string
	for i, letters := range l.operands {
		t, count := "", 1
		for _, letter := range letters {
			size := 1
			if i == 0 && letter == 'w' {
				size = 3
			} else if strings.ContainsRune(wide, letter) {
				size = 2
			}
			t, count = t+fmt.Sprint(size, "x"), count*size
		}
		t = "tensor<" + t + "i8>"
		bytes := [...]string{"01FE0304", "05060708", "0101"}[i][:2*count]
		values, types = append(values, `$(dense<"0x`+bytes+`"> : `+t+")"), append(types, t)
	}
	inputs, inputTypes := values[0]+", "+values[1], types[0]+", "+types[1]
	if l.zeroPoints {
		inputs, inputTypes = inputs+", $(1 : i8), $(4 : i8)", inputTypes+", i8, i8"
	}
	depth := len(output)
	if outer := strings.IndexAny(output, wide); outer >= 0 {
		open, end := strings.Repeat("[", depth-outer-1), strings.Repeat("]", depth-outer-1)
		want, depth = open+strings.Replace(want, ", ", end+", "+open, 1)+end, outer+1
	}
	return fmt.Sprintf("linalg.%s ins(%s : %s)\n    outs(%s : %s) -> %[5]s", name, inputs, inputTypes, values[2], types[2]),
		strings.Repeat("[", depth) + want + strings.Repeat("]", depth)
}
