package ir

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"fhelab/compiler/num"
)

// Writer builds the text of types and attributes.
type Writer struct {
	Bytes []byte
	// Alias, if not nil, may give a short text to stand for an attribute or type.
	Alias func(Attr) string
}

// Text gives an attribute in full.
func Text(a Attr) string {
	var w Writer
	w.Attr(a)
	return string(w.Bytes)
}

// Text adds text as it is.
func (w *Writer) Text(text string) { w.Bytes = append(w.Bytes, text...) }

// Int adds a decimal number.
func (w *Writer) Int(v int64) { w.Bytes = strconv.AppendInt(w.Bytes, v, 10) }

// Separator adds a comma before every element of a list but the first.
func (w *Writer) Separator(i int) {
	if i > 0 {
		w.Text(", ")
	}
}

// Ints adds [1, 2, 3].
func (w *Writer) Ints(values []int) {
	w.Text("[")
	for i, v := range values {
		w.Separator(i)
		w.Int(int64(v))
	}
	w.Text("]")
}

// Attr adds an attribute or type, or its alias.
func (w *Writer) Attr(a Attr) {
	if w.Alias != nil {
		if alias := w.Alias(a); alias != "" {
			w.Text(alias)
			return
		}
	}
	a.WriteText(w)
}

// Bare is Attr, but leaves out the type of an i64 or f64, as lists and parameters do.
func (w *Writer) Bare(a Attr) {
	n, ok := a.(NumberAttr)
	v, _ := n.Value.(float64)
	if ok && (n.Type.text == "i64" || n.Type.text == "f64" && !math.IsInf(v, 0) && !math.IsNaN(v)) {
		w.Number(n.Value, n.Type)
	} else {
		w.Attr(a)
	}
}

// Types adds a list separated by commas.
func (w *Writer) Types(types []*Type) {
	for i, t := range types {
		w.Separator(i)
		w.Attr(t)
	}
}

// FunctionType adds (inputs) -> results.
func (w *Writer) FunctionType(inputs, results []*Type) {
	w.Text("(")
	w.Types(inputs)
	w.Text(") -> ")
	w.ResultTypes(results)
}

// ResultTypes adds one type, or any other number in parentheses.
func (w *Writer) ResultTypes(results []*Type) {
	if len(results) == 1 && !results[0].IsFunction() {
		w.Attr(results[0])
		return
	}
	w.Text("(")
	w.Types(results)
	w.Text(")")
}

// Number adds a value of a scalar type, without the type.
func (w *Writer) Number(value any, t *Type) {
	switch v := value.(type) {
	case float64:
		w.float(v, t.format)
	case *big.Int:
		if t.IsUnsigned() {
			v = num.BigUnsigned(v, t.width)
		}
		w.Text(v.String())
	case int64:
		switch {
		case t.text == "i1":
			w.Text(strconv.FormatBool(v != 0))
		case t.IsUnsigned():
			w.Bytes = strconv.AppendUint(w.Bytes, num.Unsigned(v, t.width), 10)
		default:
			w.Int(v)
		}
	}
}

// float writes MLIR's six decimals where they are exact, and otherwise the fewest digits that are.
func (w *Writer) float(v float64, format num.Format) {
	if math.IsInf(v, 0) || math.IsNaN(v) {
		w.Bytes = fmt.Appendf(w.Bytes, "0x%0*X", format.Width()/4, format.Bits(v))
		return
	}
	text := strconv.FormatFloat(v, 'e', 6, 64)
	if back, _ := strconv.ParseFloat(text, 64); format.Round(back) != v {
		text = strconv.FormatFloat(v, 'e', -1, max(32, format.Width()))
		if back, _ = strconv.ParseFloat(text, 64); format.Round(back) != v || !strings.Contains(text, ".") {
			text = strconv.FormatFloat(v, 'e', 16, 64)
		}
	}
	w.Text(text)
}

const hexDigits = "0123456789ABCDEF"

// Quoted adds a string literal.
func (w *Writer) Quoted(text string) {
	w.Text(`"`)
	for i := range len(text) {
		switch c := text[i]; {
		case c == '\\':
			w.Text(`\\`)
		case c == '"' || c < ' ' || c > '~':
			w.Bytes = append(w.Bytes, '\\', hexDigits[c>>4], hexDigits[c&15])
		default:
			w.Bytes = append(w.Bytes, c)
		}
	}
	w.Text(`"`)
}

// Name adds a dictionary key or a symbol's name, quoted if it must be.
func (w *Writer) Name(name string) {
	plain := name != ""
	for i, c := range name {
		letter := c == '_' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
		plain = plain && (letter || i > 0 && (c == '$' || c == '.' || '0' <= c && c <= '9'))
	}
	if plain {
		w.Text(name)
	} else {
		w.Quoted(name)
	}
}

// Hex adds a tensor's elements as little-endian hexadecimal bytes.
func (w *Writer) Hex(tensor *num.Tensor, elem *Type) {
	size := (elem.width + 7) / 8
	text := slices.Grow(w.Bytes, 2*size*tensor.Len()+16)
	for _, v := range tensor.Ints() {
		text = appendHex(text, num.Unsigned(v, elem.width), size)
	}
	for _, v := range tensor.Floats() {
		text = appendHex(text, elem.format.Bits(v), size)
	}
	w.Bytes = text
	for _, v := range tensor.Objects() {
		digits := num.BigUnsigned(v, elem.width).FillBytes(make([]byte, size))
		slices.Reverse(digits)
		w.Bytes = fmt.Appendf(w.Bytes, "%X", digits)
	}
}

// appendHex adds the low size bytes of bits, four at a time.
func appendHex(text []byte, bits uint64, size int) []byte {
	const ones = 0x0101010101010101
	end := len(text) + 2*size
	for ; len(text) < end; bits >>= 32 {
		x := bits & 0xFFFFFFFF
		x = (x | x<<16) & 0x0000FFFF0000FFFF
		x = (x | x<<8) & 0x00FF00FF00FF00FF
		digits := (x>>4 | x<<8) & (15 * ones) // one in each byte
		letters := (digits + 6*ones) >> 4 & ones
		text = binary.LittleEndian.AppendUint64(text, digits+'0'*ones+letters*('A'-'9'-1))
	}
	return text[:end]
}

// WriteText implements Attr.
func (a NumberAttr) WriteText(w *Writer) {
	w.Number(a.Value, a.Type)
	if a.Type != I1 {
		w.Text(" : " + a.Type.text)
	}
}

// WriteText implements Attr.
func (a StringAttr) WriteText(w *Writer) { w.Quoted(string(a)) }

// WriteText implements Attr.
func (a SymbolAttr) WriteText(w *Writer) {
	w.Text("@")
	w.Name(string(a))
}

// WriteText implements Attr.
func (a Keyword) WriteText(w *Writer) { w.Text(string(a)) }

// WriteText implements Attr.
func (UnitAttr) WriteText(w *Writer) { w.Text("unit") }

// WriteText implements Attr.
func (a ArrayAttr) WriteText(w *Writer) {
	w.Text("[")
	for i, element := range a {
		w.Separator(i)
		w.Bare(element)
	}
	w.Text("]")
}

// WriteText implements Attr.
func (a IntsAttr) WriteText(w *Writer) { writeArray(w, a.Elem, a.Values) }

// WriteText implements Attr.
func (a FloatsAttr) WriteText(w *Writer) { writeArray(w, a.Elem, a.Values) }

func writeArray[T any](w *Writer, elem *Type, values []T) {
	w.Text("array<" + elem.text)
	for i, v := range values {
		if w.Separator(i); i == 0 {
			w.Text(": ")
		}
		w.Number(v, elem)
	}
	w.Text(">")
}

// WriteText implements Attr.
func (d DictAttr) WriteText(w *Writer) {
	w.Text("{")
	for i, entry := range d {
		w.Separator(i)
		w.Name(entry.Name)
		if entry.Value != (UnitAttr{}) {
			w.Text(" = ")
			w.Attr(entry.Value)
		}
	}
	w.Text("}")
}

// WriteText implements Attr.
func (a *DenseAttr) WriteText(w *Writer) {
	const mostInDecimal = 100
	switch elem := a.Type.Stored().elem; {
	case a.Resource != "":
		w.Text("dense_resource<")
		w.Name(a.Resource)
	case a.Tensor.Len() == 0:
		w.Text("dense<")
	case a.Tensor.Uniform():
		w.Text("dense<")
		w.Number(a.Tensor.At(0), elem)
	case a.Tensor.Len() > mostInDecimal && elem.width%8 == 0 && elem.width <= 64:
		w.Text(`dense<"0x`)
		w.Hex(a.Tensor, elem)
		w.Text(`"`)
	default:
		w.Text("dense<")
		a.writeNested(w, a.Type.shape, 0)
	}
	w.Text("> : ")
	w.Attr(a.Type)
}

func (a *DenseAttr) writeNested(w *Writer, shape []int, position int) {
	if len(shape) == 0 {
		w.Number(a.Tensor.At(position), a.Type.Stored().elem)
		return
	}
	w.Text("[")
	for i := range shape[0] {
		w.Separator(i)
		a.writeNested(w, shape[1:], position*shape[0]+i)
	}
	w.Text("]")
}
