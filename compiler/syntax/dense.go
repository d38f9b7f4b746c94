package syntax

import (
	"encoding/binary"
	"encoding/hex"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"

	"fhelab/compiler/diag"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
)

// UntypedDense reads a constant of type t, which is not written after it.
func (p *Parser) UntypedDense(t *ir.Type) ir.Attr {
	switch {
	case p.Accept("dense"):
		return p.dense(t)
	case p.Accept("dense_resource"):
		return p.denseResource(t)
	}
	return p.Attr()
}

// UntypedDense prints a constant without its type.
func (p *Printer) UntypedDense(a *ir.DenseAttr) {
	p.Attr(a)
	end := len(p.Bytes)
	p.Print(" : ", a.Type)
	p.Bytes = p.Bytes[:end-(len(p.Bytes)-end)]
}

// dense reads what follows the word "dense". Its type need not be written if one is implied.
func (p *Parser) dense(implied *ir.Type) *ir.DenseAttr {
	p.Expect("<")
	pos := p.Pos()
	// The type comes last, so the elements are passed over first and read once it is known.
	if p.Peek(`"`) {
		digits := p.hexString()
		t := p.denseType(implied)
		return &ir.DenseAttr{Type: t, Tensor: p.fromBytes(pos, p.decodeHex(pos, digits), t)}
	}
	for c := p.peekByte(); c != '>' && c != ':' && c != 0; c = p.peekByte() {
		p.at++
	}
	t := p.denseType(implied)
	end := p.at
	p.at = pos.Offset
	tensor := p.elements(t, end-pos.Offset)
	p.Expect(">")
	p.at = end
	return &ir.DenseAttr{Type: t, Tensor: tensor}
}

// hexString is Quoted for megabytes of digits.
func (p *Parser) hexString() string {
	if !p.Peek(`"0x`) {
		p.expected(`a string that starts with "0x`)
	}
	digits, _, closed := strings.Cut(p.text[p.at+3:], `"`)
	if !closed {
		p.Failf("the string has no closing quote")
	}
	p.at += len(digits) + 4
	return digits
}

func (p *Parser) denseType(t *ir.Type) *ir.Type {
	p.Expect(">")
	pos := p.Pos()
	if t == nil || p.Peek(":") {
		p.Expect(":")
		pos, t = p.Pos(), p.Type()
	}
	if !t.IsShaped() || !t.IsStatic() || !t.Stored().Elem().IsNumber() {
		p.Fail(diag.Errorf(pos, "a constant needs a tensor of numbers with a static shape, not %s", t))
	}
	return t
}

func (p *Parser) elements(t *ir.Type, textSize int) *num.Tensor {
	switch {
	case p.Peek(">") && t.Len() == 0:
		return num.New(t.Kind(), t.Shape())
	case !p.Peek("["):
		return num.Splat(t.Shape(), p.Number(t.Stored().Elem()))
	case t.Len() > textSize:
		p.Failf("there are too few elements for %s", t)
	}
	tensor, filled := num.New(t.Kind(), t.Shape()), 0
	var read func(shape []int)
	read = func(shape []int) {
		if len(shape) == 0 {
			tensor.Set(filled, p.Number(t.Stored().Elem()))
			filled++
			return
		}
		pos, count := p.Pos(), 0
		p.List("[", "]", func() {
			if count++; count > shape[0] {
				p.Fail(diag.Errorf(pos, "this list has more than the %d elements that %s needs", shape[0], t))
			}
			read(shape[1:])
		})
		if count != shape[0] {
			p.Fail(diag.Errorf(pos, "this list has %d elements, but %s needs %d", count, t, shape[0]))
		}
	}
	read(t.Shape())
	return tensor
}

func (p *Parser) decodeHex(pos diag.Pos, digits string) []byte {
	data, err := hex.DecodeString(digits)
	if err != nil {
		p.Fail(diag.Errorf(pos, "the data is not an even number of hexadecimal digits"))
	}
	return data
}

func (p *Parser) fromBytes(pos diag.Pos, data []byte, t *ir.Type) *num.Tensor {
	elem, count := t.Stored().Elem(), t.Len()
	size := (elem.Width() + 7) / 8
	switch {
	case elem.Width() == 1 && len(data) != count && len(data) == (count-1)/8+1:
		bits := num.New(num.Ints, t.Shape())
		for i := range count {
			bits.Ints()[i] = int64(data[i/8] >> (i % 8) & 1)
		}
		return bits
	case len(data) == size:
		return num.Splat(t.Shape(), decodeElements(data, nil, elem).At(0))
	case len(data)%size != 0 || len(data)/size != count:
		p.Fail(diag.Errorf(pos, "the data has %d bytes, but %s needs %d elements of %d", len(data), t, count, size))
	}
	return decodeElements(data, t.Shape(), elem)
}

func decodeElements(data []byte, shape []int, elem *ir.Type) *num.Tensor {
	size := (elem.Width() + 7) / 8
	tensor := num.New(elem.Kind(), shape)
	bits := func(i int) uint64 {
		if size == 4 {
			return uint64(binary.LittleEndian.Uint32(data[4*i:]))
		}
		var word [8]byte
		copy(word[:], data[i*size:][:size])
		return binary.LittleEndian.Uint64(word[:])
	}
	for i, floats := 0, tensor.Floats(); i < len(floats); i++ {
		if format := elem.Format(); format == num.F32 { // the usual weights, without a call
			floats[i] = float64(math.Float32frombits(binary.LittleEndian.Uint32(data[4*i:])))
		} else {
			floats[i] = format.FromBits(bits(i))
		}
		if math.IsNaN(floats[i]) {
			floats[i] = canonicalNaN(floats[i], elem)
		}
	}
	for i, ints := 0, tensor.Ints(); i < len(ints); i++ {
		ints[i] = num.Wrap(int64(bits(i)), elem.Width())
	}
	for i := range tensor.Objects() {
		bigEndian := data[i*size:][:size]
		slices.Reverse(bigEndian)
		tensor.Set(i, num.WrapBig(new(big.Int).SetBytes(bigEndian), elem.Width()))
	}
	return tensor
}

// placed is something with the position that errors about it give.
type placed[T any] struct {
	pos   diag.Pos
	value T
}

// denseResource reads what follows "dense_resource". The data comes from the trailer, later.
func (p *Parser) denseResource(implied *ir.Type) *ir.DenseAttr {
	p.Expect("<")
	pos := p.Pos()
	attr := &ir.DenseAttr{Resource: p.name()}
	attr.Type = p.denseType(implied)
	attr.Tensor = attr.Type.Zero().(*num.Tensor)
	p.resourceUses = append(p.resourceUses, placed[*ir.DenseAttr]{pos, attr})
	return attr
}

// trailer reads {-# dialect_resources: { builtin: { name: "0x..." } } #-}.
func (p *Parser) trailer() {
	var entry func()
	entry = func() {
		name := p.name()
		switch p.Expect(":"); {
		case p.Peek("{"):
			p.List("{", "}", entry)
		case p.Peek(`"0x`):
			pos := p.Pos()
			p.resources[name] = placed[string]{pos, p.hexString()}
		default:
			p.Attr()
		}
	}
	p.List("{-#", "#-}", entry)
}

func (p *Parser) fillResources() {
	const alignmentDigits = 8
	drawn := 0
	for i, use := range p.resourceUses {
		attr := use.value
		if blob, ok := p.resources[attr.Resource]; ok && len(blob.value) >= alignmentDigits {
			attr.Tensor = p.fromBytes(blob.pos, p.decodeHex(blob.pos, blob.value[alignmentDigits:]), attr.Type)
			continue
		}
		if drawn += min(attr.Type.Len(), num.MaxElements+1); drawn > num.MaxElements {
			p.Fail(diag.Errorf(use.pos, "the elided constants are too large to draw: %v", num.TooLarge{Shape: []int{max(drawn, attr.Type.Len())}}))
		}
		attr.Tensor, attr.Elided = standIn(attr.Type, uint64(i)), true
	}
}

// standIn draws values that keep a network's numbers moderate. Vectors are positive, since they may
// be variances.
func standIn(t *ir.Type, seed uint64) *num.Tensor {
	random := rand.New(rand.NewPCG(seed, 0))
	tensor := num.New(t.Kind(), t.Shape())
	for i := range tensor.Len() {
		switch elem := t.Stored().Elem(); {
		case elem.IsInt():
			tensor.Set(i, ir.IntAttr(random.Int64N(7)-3, elem).Value)
		case t.Rank() < 2:
			tensor.Set(i, elem.Format().Round(0.25+random.Float64()/2))
		default:
			tensor.Set(i, elem.Format().Round((2*random.Float64()-1)/math.Sqrt(float64(t.Len()/t.Shape()[0]))))
		}
	}
	return tensor
}
