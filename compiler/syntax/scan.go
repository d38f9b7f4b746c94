// Package syntax reads and prints MLIR text. Each op brings its own custom form, as a format string
// or as a pair of functions; the generic form needs neither.
package syntax

import (
	"encoding/hex"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"fhelab/compiler/diag"
)

// MaxDepth is the deepest nesting of regions, types, attributes or expressions that is read.
const MaxDepth = 500

// Pos is the position of the next token.
func (p *Parser) Pos() diag.Pos {
	p.skip()
	return diag.Pos{Source: p.source, Offset: p.at}
}

// Failf ends parsing with an error at the next token.
func (p *Parser) Failf(format string, args ...any) { p.Fail(diag.Errorf(p.Pos(), format, args...)) }

// Fail ends parsing with an error.
func (p *Parser) Fail(err *diag.Error) { panic(err) }

func (p *Parser) expected(what string) {
	found := "the end of the text"
	if p.skip(); p.at < len(p.text) {
		_, size := utf8.DecodeRuneInString(p.text[p.at:])
		size = max(size, min(p.wordEnd(p.at+size)-p.at, 40))
		found = strconv.Quote(p.text[p.at : p.at+size])
	}
	p.Failf("expected %s, found %s", what, found)
}

// Try runs parse, which must not read a region. If that fails, it goes back and gives the error.
func (p *Parser) Try(parse func()) (err *diag.Error) {
	at, depth := p.at, p.depth
	defer func() {
		if r := recover(); r != nil {
			var ok bool
			if err, ok = r.(*diag.Error); !ok {
				panic(r)
			}
			p.at, p.depth = at, depth
		}
	}()
	parse()
	return nil
}

func (p *Parser) enter() {
	if p.depth++; p.depth > MaxDepth {
		p.Failf("nesting is deeper than the limit of %d", MaxDepth)
	}
}

func (p *Parser) leave() { p.depth-- }

// skip passes white space and comments, and also what a web page adds: odd spaces and code fences.
func (p *Parser) skip() {
	if p.at >= len(p.text) || !startsToken[p.text[p.at]] {
		p.skipBlanks()
	}
}

// startsToken marks the bytes that skip surely stops at.
var startsToken = func() (table [256]bool) {
	for c := byte('!'); c < '~'; c++ {
		table[c] = c != '/' && c != '`'
	}
	return table
}()

func (p *Parser) skipBlanks() {
	for p.at < len(p.text) {
		switch c, rest := p.text[p.at], p.text[p.at:]; {
		case c == ' ' || c == '\n' || c == '\t' || c == '\r' || c == '\f':
			p.at++
		case c == '/' && strings.HasPrefix(rest, "//"), c == '`' && strings.HasPrefix(rest, "```"),
			c == '~' && strings.HasPrefix(rest, "~~~"):
			line, _, _ := strings.Cut(rest, "\n")
			p.at += len(line)
		case c >= utf8.RuneSelf:
			r, size := utf8.DecodeRuneInString(rest)
			if !unicode.IsSpace(r) && !unicode.Is(unicode.Cf, r) {
				return
			}
			p.at += size
		default:
			return
		}
	}
}

func (p *Parser) byteAt(at int) byte {
	if at < len(p.text) {
		return p.text[at]
	}
	return 0
}

func (p *Parser) peekByte() byte {
	p.skip()
	return p.byteAt(p.at)
}

func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' || c == '_' }
func isWord(c byte) bool   { return isLetter(c) || isDigit(c) || c == '.' || c == '$' }

func (p *Parser) wordEnd(at int) int {
	for isWord(p.byteAt(at)) {
		at++
	}
	return at
}

// Peek reports whether punctuation or a whole word comes next.
func (p *Parser) Peek(token string) bool {
	p.skip()
	return p.byteAt(p.at) == token[0] && (len(token) == 1 || strings.HasPrefix(p.text[p.at:], token)) &&
		(!isLetter(token[0]) || !isWord(p.byteAt(p.at+len(token))))
}

// Accept reads punctuation or a word if it comes next.
func (p *Parser) Accept(token string) bool {
	if !p.Peek(token) {
		return false
	}
	p.at += len(token)
	return true
}

// Expect reads each token in turn, or fails.
func (p *Parser) Expect(tokens ...string) {
	for _, token := range tokens {
		if !p.Accept(token) {
			p.expected("'" + token + "'")
		}
	}
}

// PeekWord gives the bare identifier that comes next, or "".
func (p *Parser) PeekWord() string {
	if !isLetter(p.peekByte()) {
		return ""
	}
	return p.text[p.at:p.wordEnd(p.at)]
}

// Word reads a bare identifier.
func (p *Parser) Word() string {
	word := p.PeekWord()
	if word == "" {
		p.expected("a name")
	}
	p.at += len(word)
	return word
}

// sigilName reads %name, #name, !name or ^name, and gives the name.
func (p *Parser) sigilName(sigil, what string) string {
	if !p.Peek(sigil) {
		p.expected(what)
	}
	start := p.at + 1
	end := start
	for isWord(p.byteAt(end)) || p.byteAt(end) == '-' && p.byteAt(end+1) != '>' && !isDigit(p.text[start]) {
		end++
	}
	if end == start {
		p.expected(what)
	}
	p.at = end
	return p.text[start:end]
}

// PeekNumber reports whether a number comes next.
func (p *Parser) PeekNumber() bool {
	c := p.peekByte()
	return isDigit(c) || c == '-' && p.byteAt(p.at+1) != '>'
}

// Int reads an integer that has no type after it.
func (p *Parser) Int() int64 {
	literal := p.literal()
	v, err := strconv.ParseInt(literal.digits())
	if err != nil {
		p.Fail(diag.Errorf(literal.pos, "expected an integer of at most 64 bits"))
	}
	return v
}

// Ints reads [1, 2, 3].
func (p *Parser) Ints() (values []int) {
	p.List("[", "]", func() { values = append(values, int(p.Int())) })
	return values
}

// List reads elements, separated by commas, between two brackets.
func (p *Parser) List(open, end string, element func()) {
	p.Expect(open)
	p.enter()
	for first := true; !p.Accept(end); first = false {
		if !first && !p.Accept(",") {
			p.expected("',' or '" + end + "'")
		}
		element()
	}
	p.leave()
}

// Quoted reads a string literal.
func (p *Parser) Quoted() string {
	if !p.Peek(`"`) {
		p.expected("a string")
	}
	var unescaped []byte
	for start := p.at + 1; ; {
		n := strings.IndexAny(p.text[start:], "\"\\\n")
		if n < 0 || p.text[start+n] == '\n' {
			p.Failf("the string has no closing quote on its line")
		}
		end := start + n
		if p.text[end] == '"' {
			if p.at = end + 1; unescaped == nil {
				return p.text[start:end]
			}
			return string(unescaped) + p.text[start:end]
		}
		unescaped = append(unescaped, p.text[start:end]...)
		if i := strings.IndexByte(`"\nt`, p.byteAt(end+1)); i >= 0 {
			unescaped, start = append(unescaped, "\"\\\n\t"[i]), end+2
		} else if b, err := hex.DecodeString(string([]byte{p.byteAt(end + 1), p.byteAt(end + 2)})); err == nil {
			unescaped, start = append(unescaped, b...), end+3
		} else {
			p.at = end
			p.Failf("unknown escape in a string")
		}
	}
}

// name reads a bare or quoted name.
func (p *Parser) name() string {
	if p.Peek(`"`) {
		return p.Quoted()
	}
	return p.Word()
}

// Symbol reads @name.
func (p *Parser) Symbol() string {
	p.Expect("@")
	return p.name()
}

// Balanced reads from an opening bracket to its partner and gives the text, brackets included, with
// spaces evened and aliases written out so that it stands alone.
func (p *Parser) Balanced() string {
	opened := p.Pos()
	var text strings.Builder
	var waiting []byte
	for {
		start, c := p.at, p.byteAt(p.at)
		if i := strings.IndexByte("<([{", c); i >= 0 {
			if waiting = append(waiting, ">)]}"[i]); len(waiting) > MaxDepth {
				p.Failf("nesting is deeper than the limit of %d", MaxDepth)
			}
			p.at++
			text.WriteByte(c)
			continue
		}
		switch rest := p.text[p.at:]; {
		case rest == "" || len(waiting) == 0:
			p.Fail(diag.Errorf(opened, "this bracket is never closed"))
		case c == '"':
			p.Quoted()
		case strings.HasPrefix(rest, "->") || strings.HasPrefix(rest, ">=") && len(waiting) > 1:
			p.at += 2
		case c == waiting[len(waiting)-1]:
			if p.at++; len(waiting) == 1 {
				return text.String() + string(c)
			}
			waiting = waiting[:len(waiting)-1]
		case c == '#' || c == '!':
			p.at = p.wordEnd(p.at + 1)
			if expansion, ok := p.expandAlias(p.text[start:p.at]); ok {
				text.WriteString(expansion)
				continue
			}
		case p.Pos().Offset > start: // any white space or comment reads as one space
			text.WriteByte(' ')
			continue
		default:
			p.at++
		}
		text.WriteString(p.text[start:p.at])
	}
}
