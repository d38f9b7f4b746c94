package syntax

import (
	"errors"
	"math"
	"math/big"
	"strconv"
	"strings"

	"fhelab/compiler/diag"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
)

// literal is a number or boolean whose type is not known yet.
type literal struct {
	pos  diag.Pos
	text string
}

func (l literal) isHex() bool  { return strings.Contains(l.text, "0x") }
func (l literal) isBool() bool { return l.text == "true" || l.text == "false" }
func (l literal) isFloat() bool {
	return !l.isHex() && !l.isBool() && strings.ContainsAny(l.text, ".eE")
}

// digits gives the arguments of strconv.ParseInt.
func (l literal) digits() (text string, base, bits int) {
	if l.isHex() {
		return strings.Replace(l.text, "0x", "", 1), 16, 64
	}
	return l.text, 10, 64
}

func (p *Parser) literal() literal {
	pos := p.Pos()
	if p.Accept("true") || p.Accept("false") {
		return literal{pos, p.text[pos.Offset:p.at]}
	}
	negative := p.Accept("-")
	if !isDigit(p.peekByte()) {
		p.expected("a number")
	}
	start := p.at
	digits := func(also string) {
		for c := p.byteAt(p.at); isDigit(c) || also != "" && strings.IndexByte(also, c) >= 0; c = p.byteAt(p.at) {
			p.at++
		}
	}
	if strings.HasPrefix(p.text[p.at:], "0x") {
		p.at += 2
		digits("abcdefABCDEF")
	} else {
		if digits(""); p.byteAt(p.at) == '.' {
			p.at++
			digits("")
		}
		if next := p.byteAt(p.at + 1); p.byteAt(p.at)|0x20 == 'e' && (isDigit(next) || next == '-' || next == '+') {
			p.at += 2
			digits("")
		}
	}
	if negative && start > pos.Offset+1 {
		return literal{pos, "-" + p.text[start:p.at]}
	}
	return literal{pos, p.text[pos.Offset:p.at]}
}

// Number reads a number or boolean, with no type after it, as a value of type t.
func (p *Parser) Number(t *ir.Type) any { return p.valueOf(p.literal(), t) }

func (p *Parser) valueOf(l literal, t *ir.Type) any {
	switch {
	case l.isBool() && t.IsInt() && t.Width() == 1:
		return ir.Bool(l.text == "true").Value
	case t.IsFloat() && !l.isBool():
		return p.floatOf(l, t)
	case !t.IsInt() || l.isBool() || l.isFloat():
		p.Fail(diag.Errorf(l.pos, "%.40s is no value of type %s", l.text, t))
	}
	text, base, _ := l.digits()
	if v, err := strconv.ParseInt(text, base, 64); err == nil && t.Width() <= 64 &&
		(num.Signed(v, t.Width()) == v || num.Unsigned(v, t.Width()) == uint64(v)) {
		return num.Wrap(v, t.Width())
	}
	if len(text) <= maxWidth {
		v, ok := new(big.Int).SetString(text, base)
		if ok && num.Fits(v, t.Width()) {
			return num.WrapBig(v, t.Width())
		}
	}
	p.Fail(diag.Errorf(l.pos, "%.40s does not fit in %s", l.text, t))
	return nil
}

func (p *Parser) floatOf(l literal, t *ir.Type) float64 {
	if l.isHex() {
		bits, err := strconv.ParseUint(l.text[2:], 16, t.Width())
		if err != nil {
			p.Fail(diag.Errorf(l.pos, "%.40s is no bit pattern of %s", l.text, t))
		}
		return canonicalNaN(t.Format().FromBits(bits), t)
	}
	v, err := strconv.ParseFloat(l.text, 64)
	if err != nil && !errors.Is(err, strconv.ErrRange) {
		p.Fail(diag.Errorf(l.pos, "%.40s is no number", l.text))
	}
	return t.Format().Round(v)
}

// canonicalNaN settles the payload bits that widening to float64 may change, so that printing is stable.
func canonicalNaN(v float64, t *ir.Type) float64 {
	if math.IsNaN(v) {
		return t.Format().Round(v)
	}
	return v
}

// numberAttr reads a literal with an optional type.
func (p *Parser) numberAttr() ir.NumberAttr {
	l, t := p.literal(), ir.I64
	switch {
	case l.isBool():
		t = ir.I1
	case p.Accept(":"):
		t = p.Type()
	case l.isFloat():
		t = ir.F64
	}
	return ir.NumberAttr{Value: p.valueOf(l, t), Type: t}
}
