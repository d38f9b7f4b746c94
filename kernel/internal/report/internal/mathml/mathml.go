// Package mathml typesets the common part of TeX as MathML, which browsers draw with no script and no network.
package mathml

import (
	"html"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// Convert gives a math element, or false if the formula uses what this package does not know.
func Convert(tex string, display bool) (markup string, ok bool) {
	p := &parser{tokens: tokens().FindAllString(tex, -1)}
	body := p.row()
	if p.failed || len(p.tokens) > 0 {
		return "", false
	}
	if display {
		return `<math display="block">` + body + "</math>", true
	}
	return "<math>" + body + "</math>", true
}

var tokens = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)\\(?:text|textrm|mathrm|operatorname|mathsf|texttt|mathtt|begin|end)\{[^{}\\]*\}|\\[a-zA-Z]+|\\.|\S`)
})

type parser struct {
	tokens []string
	depth  int
	failed bool
}

func (p *parser) peek() string {
	if len(p.tokens) == 0 || p.failed {
		return ""
	}
	return p.tokens[0]
}

func (p *parser) next() string {
	token := p.peek()
	if p.failed = token == ""; !p.failed {
		p.tokens = p.tokens[1:]
	}
	return token
}

func (p *parser) skip(token string) bool { return p.peek() == token && p.next() == token }

func (p *parser) expect(token string) { p.failed = !p.skip(token) }

func tag(name string, parts ...string) string {
	element, _, _ := strings.Cut(name, " ")
	return "<" + name + ">" + strings.Join(parts, "") + "</" + element + ">"
}

func isDigit(token string) bool { return len(token) == 1 && token[0] >= '0' && token[0] <= '9' }

// row reads up to what ends a group.
func (p *parser) row() string {
	var items []string
	for !slices.Contains([]string{"", "}", "&", `\\`, `\right`}, p.peek()) && !strings.HasPrefix(p.peek(), `\end`) {
		var digits string
		for isDigit(p.peek()) || digits != "" && p.peek() == "." && len(p.tokens) > 1 && isDigit(p.tokens[1]) {
			digits += p.next()
		}
		if digits != "" {
			items = append(items, p.scripted(tag("mn", digits)))
		} else {
			items = append(items, p.scripted(p.atom()))
		}
	}
	return tag("mrow", items...)
}

func (p *parser) scripted(base string) string {
	var below, above string
	for {
		if below == "" && p.skip("_") {
			below = p.atom()
		} else if above == "" && p.skip("^") {
			above = p.atom()
		} else {
			break
		}
	}
	names := []string{"msubsup", "msub", "msup"}
	if strings.HasPrefix(base, "<mo movablelimits") {
		names = []string{"munderover", "munder", "mover"}
	}
	switch {
	case below != "" && above != "":
		return tag(names[0], base, below, above)
	case below != "":
		return tag(names[1], base, below)
	case above != "":
		return tag(names[2], base, above)
	}
	return base
}

func (p *parser) atom() string {
	const deepest = 100
	token := p.next()
	if p.depth++; p.failed || p.depth > deepest || strings.Contains("}&_^$#%", token) {
		p.failed = true
		return ""
	}
	defer func() { p.depth-- }()
	switch first := []rune(token)[0]; {
	case token == "{":
		defer p.expect("}")
		return p.row()
	case first == '\\':
		return p.command(token[1:])
	case isDigit(token):
		return tag("mn", token)
	case unicode.IsLetter(first):
		return tag("mi", token)
	case token == "~":
		return space("0.3em")
	}
	return tag(`mo stretchy="false"`, html.EscapeString(strings.NewReplacer("-", "−", "'", "′", "*", "∗").Replace(token)))
}

func space(width string) string { return tag(`mspace width="` + width + `"`) }

func (p *parser) command(name string) string {
	if len(name) <= 1 {
		return p.symbol(name)
	}
	name, argument, braced := strings.Cut(strings.TrimSuffix(name, "}"), "{")
	switch {
	case name == "begin" && braced:
		return p.table(argument)
	case braced && name != "end":
		return tag("mtext", strings.ReplaceAll(html.EscapeString(argument), " ", "\u00a0"))
	case name == "frac" || name == "dfrac" || name == "tfrac":
		return tag("mfrac", p.atom(), p.atom())
	case name == "binom":
		return fenced("(", tag(`mfrac linethickness="0"`, p.atom(), p.atom()), ")")
	case name == "sqrt" && p.peek() != "[":
		return tag("msqrt", p.atom())
	case name == "pmod":
		return tag("mrow", space("0.6em"), fenced("(", tag("mtext", "mod\u00a0")+p.atom(), ")"))
	case name == "left":
		opening, body := p.delimiter(), p.row()
		p.expect(`\right`)
		return fenced(opening, body, p.delimiter())
	case name == "mathbf" || name == "boldsymbol":
		return tag(`mrow style="font-weight:bold"`, p.atom())
	case name == "mathbb" || name == "mathcal":
		return p.styled(name)
	}
	return p.symbol(name)
}

func fenced(opening, body, closing string) string {
	return tag("mrow", tag("mo", opening), body, tag("mo", closing))
}

func (p *parser) delimiter() string {
	token := p.next()
	if text := lookup(fences, strings.TrimPrefix(token, `\`)); text != "" && token[0] == '\\' {
		return text
	}
	p.failed = p.failed || !strings.Contains(".()[]|", token)
	return strings.TrimPrefix(token, ".")
}

func (p *parser) table(kind string) string {
	around, known := map[string][2]string{"matrix": {}, "aligned": {}, "pmatrix": {"(", ")"}, "bmatrix": {"[", "]"}, "cases": {"{", ""}}[kind]
	var rows []string
	for more := true; more; more = p.skip(`\\`) {
		cells := []string{tag("mtd", p.row())}
		for p.skip("&") {
			cells = append(cells, tag("mtd", p.row()))
		}
		rows = append(rows, tag("mtr", cells...))
	}
	p.expect(`\end{` + kind + "}")
	p.failed = p.failed || !known
	return fenced(around[0], tag("mtable", rows...), around[1])
}

// styled reads one capital, which Unicode has in each style.
func (p *parser) styled(style string) string {
	braced := p.skip("{")
	letter := p.next()
	if braced {
		p.expect("}")
	}
	if p.failed = p.failed || len(letter) != 1 || letter < "A" || letter > "Z"; p.failed {
		return ""
	}
	alphabet := map[string]string{"mathbb": "𝔸𝔹ℂ𝔻𝔼𝔽𝔾ℍ𝕀𝕁𝕂𝕃𝕄ℕ𝕆ℙℚℝ𝕊𝕋𝕌𝕍𝕎𝕏𝕐ℤ", "mathcal": "𝒜ℬ𝒞𝒟ℰℱ𝒢ℋℐ𝒥𝒦ℒℳ𝒩𝒪𝒫𝒬ℛ𝒮𝒯𝒰𝒱𝒲𝒳𝒴𝒵"}[style]
	return tag("mi", string([]rune(alphabet)[letter[0]-'A']))
}
