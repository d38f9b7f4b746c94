package polynomial

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"fhelab/compiler/diag"
	"fhelab/compiler/ir"
	"fhelab/compiler/syntax"
)

// maxDegree bounds what is written and what is computed.
const maxDegree = 1 << 24

// term has a *big.Int or a float64 for its coefficient.
type term struct {
	degree      int
	coefficient any
}

// terms is a polynomial as it is written, by rising degree.
type terms []term

// WriteText implements ir.Attr.
func (ts terms) WriteText(w *ir.Writer) {
	for i, t := range ts {
		if i > 0 {
			w.Text(" + ")
		}
		text := fmt.Sprint(t.coefficient)
		if v, ok := t.coefficient.(float64); ok {
			// MLIR takes only a number with a point for a float.
			if text = strconv.FormatFloat(v, 'g', -1, 64); !strings.Contains(text, ".") {
				digits, exponent, scientific := strings.Cut(text, "e")
				if text = digits + ".0"; scientific {
					text += "e" + exponent
				}
			}
		}
		if text != "1" || t.degree == 0 {
			w.Text(text)
		}
		if t.degree > 0 {
			w.Text("x")
		}
		if t.degree > 1 {
			w.Text("**" + strconv.Itoa(t.degree))
		}
	}
}

func (ts terms) degree() int {
	if len(ts) == 0 {
		return 0
	}
	return ts[len(ts)-1].degree
}

var termPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\s*(\+?)\s*(-?)\s*(\d+\.?\d*(?:[eE][-+]?\d+)?)?\s*(?:([A-Za-z_]\w*)\s*(?:\*\*\s*(\d+))?)?\s*`)
})

// parseTerms reads <1 + 2x**3>.
func parseTerms(p *syntax.Parser, floats bool) terms {
	pos := p.Pos()
	if !p.Peek("<") {
		p.Expect("<")
	}
	text := p.Balanced()
	fail := func(format string, args ...any) {
		p.Fail(diag.Errorf(pos, format, args...).WithHint("a polynomial is written like <1 + 2x + -3x**4>"))
	}
	ts, variable := terms{}, ""
	for rest := strings.TrimSpace(text[1 : len(text)-1]); rest != ""; {
		m := termPattern().FindStringSubmatch(rest)
		plus, minus, number, name, exponent := m[1], m[2], m[3], m[4], m[5]
		if number+name == "" || len(ts) > 0 && plus+minus == "" {
			fail("expected a term of a polynomial, found %.20q", rest)
		}
		t := term{coefficient: coefficientOf(minus+cmp.Or(number, "1"), floats)}
		if t.coefficient == nil {
			fail("%.40s is no coefficient of this kind of polynomial", number)
		}
		if name != "" {
			if variable = cmp.Or(variable, name); variable != name {
				fail("a polynomial has one variable, but this has %s and %s", variable, name)
			}
			var err error
			if t.degree, err = strconv.Atoi(cmp.Or(exponent, "1")); err != nil || t.degree > maxDegree {
				fail("the degree %.40s is above the limit of %d", exponent, maxDegree)
			}
		}
		ts, rest = append(ts, t), rest[len(m[0]):]
	}
	slices.SortFunc(ts, func(a, b term) int { return a.degree - b.degree })
	for i := 1; i < len(ts); i++ {
		if ts[i].degree == ts[i-1].degree {
			fail("the polynomial has two terms of degree %d", ts[i].degree)
		}
	}
	return slices.DeleteFunc(ts, func(t term) bool { return isZero(t.coefficient) })
}

func coefficientOf(text string, float bool) any {
	if float {
		if v, err := strconv.ParseFloat(text, 64); err == nil && !math.IsInf(v, 0) {
			return v
		}
	} else if v, ok := new(big.Int).SetString(text, 10); ok {
		return v
	}
	return nil
}

func isZero(coefficient any) bool {
	if v, ok := coefficient.(*big.Int); ok {
		return v.Sign() == 0
	}
	return coefficient == 0.0
}
