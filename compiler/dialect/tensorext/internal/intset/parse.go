// Package intset reads integer relations in the syntax of isl, and lists their points within a box.
package intset

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
)

// The limits keep every sum of products within 64 bits, and the work on a hostile text small.
const (
	maxCoefficient = 1 << 24
	maxBound       = 1 << 30
	maxVariables   = 256
	maxCases       = 1024
	maxDepth       = 100
)

// linear is a sum of variables with coefficients; the entry at `one` is its constant.
type linear map[int]int

const one = -1

// conjunction is expressions that are all at least zero.
type conjunction []linear

// Relation is a union of conjunctions over inputs, then outputs, then hidden variables.
type Relation struct {
	Inputs, Outputs int

	variables int
	cases     []conjunction
}

type parser struct {
	tokens     []string
	names      map[string]int
	variables  int
	depth      int
	quotients  conjunction // two bounds for each variable that stands for a floor
	quotientOf []int       // those variables
}

type syntaxError struct{ error }

func failf(format string, args ...any) { panic(syntaxError{fmt.Errorf(format, args...)}) }

// Parse reads a text such as "{ [i] -> [ct, slot] : ct = 0 and (slot - i) mod 8 = 0 }".
func Parse(text string) (r *Relation, err error) {
	defer func() {
		switch fault := recover().(type) {
		case nil:
		case syntaxError:
			r, err = nil, fault.error
		default:
			panic(fault)
		}
	}()
	p := &parser{tokens: regexp.MustCompile(`\d+|[A-Za-z_][\w']*|->|[<>!=]=|&&|\|\||\S`).FindAllString(text, -1)}
	p.expect("{")
	r = p.piece()
	for p.accept(";") {
		more := p.piece()
		if more.Inputs != r.Inputs || more.Outputs != r.Outputs {
			failf("its parts have different numbers of indices")
		}
		r.variables, r.cases = max(r.variables, more.variables), either(r.cases, more.cases)
	}
	p.expect("}")
	p.expect("")
	return r, nil
}

func (p *parser) peek(ahead int) string {
	if ahead < len(p.tokens) {
		return p.tokens[ahead]
	}
	return ""
}

func (p *parser) accept(choices ...string) bool {
	found := slices.Contains(choices, p.peek(0))
	if found && len(p.tokens) > 0 {
		p.tokens = p.tokens[1:]
	}
	return found
}

func (p *parser) expect(token string) {
	if !p.accept(token) {
		failf("expected '%s' but found '%s'", token, p.peek(0))
	}
}

func (p *parser) nest() func() {
	if p.depth++; p.depth > maxDepth {
		failf("it nests deeper than %d", maxDepth)
	}
	return func() { p.depth-- }
}

func (p *parser) fresh() int {
	if p.variables++; p.variables > maxVariables {
		failf("it has over %d variables", maxVariables)
	}
	return p.variables - 1
}

func isName(token string) bool {
	return token != "" && (token[0] == '_' || 'a' <= token[0]|32 && token[0]|32 <= 'z')
}

func (p *parser) piece() *Relation {
	p.names, p.variables, p.quotients, p.quotientOf = map[string]int{}, 0, nil, nil
	// The indices come first among the variables, so count them before any floor makes one.
	for i, depth := 0, 0; i < len(p.tokens) && !slices.Contains([]string{":", ";", "}"}, p.tokens[i]); i++ {
		switch token := p.tokens[i]; {
		case token == "[" && p.peek(i+1) != "]", token == "," && depth == 0:
			p.fresh()
		case token == "(":
			depth++
		case token == ")":
			depth--
		}
	}
	r := &Relation{}
	var fixed conjunction
	r.Inputs = p.tuple(0, &fixed)
	p.expect("->")
	r.Outputs = p.tuple(r.Inputs, &fixed)
	r.cases = []conjunction{fixed}
	if p.accept(":") {
		r.cases = both(r.cases, p.disjunction())
	}
	r.cases, r.variables = both(r.cases, []conjunction{p.quotients}), p.variables
	return r
}

func (p *parser) tuple(first int, fixed *conjunction) (count int) {
	for p.expect("["); !p.accept("]"); count++ {
		if count > 0 {
			p.expect(",")
		}
		name := p.peek(0)
		if _, known := p.names[name]; isName(name) && !known && (p.peek(1) == "," || p.peek(1) == "]") {
			p.names[name] = first + count
			p.accept(name)
		} else {
			*fixed = append(*fixed, compare(linear{first + count: 1}, "=", p.sum())[0]...)
		}
	}
	return count
}

func either(a, b []conjunction) []conjunction {
	if len(a)+len(b) > maxCases {
		failf("it has over %d cases", maxCases)
	}
	return append(a, b...)
}

func both(a, b []conjunction) (cases []conjunction) {
	for _, x := range a {
		for _, y := range b {
			cases = either(cases, []conjunction{slices.Concat(x, y)})
		}
	}
	return cases
}

func (p *parser) disjunction() []conjunction {
	defer p.nest()()
	var cases []conjunction
	for more := true; more; more = p.accept("or", "||") {
		all := p.atom()
		for p.accept("and", "&&", "&") {
			all = both(all, p.atom())
		}
		cases = either(cases, all)
	}
	return cases
}

var comparisons = []string{"=", "==", "!=", "<", "<=", ">", ">="}

func (p *parser) atom() []conjunction {
	switch {
	case p.accept("true"):
		return []conjunction{nil}
	case p.accept("false"):
		return nil
	case p.accept("exists"):
		return p.exists()
	case p.peek(0) == "(" && p.bracketsHoldFormula():
		p.expect("(")
		cases := p.disjunction()
		p.expect(")")
		return cases
	}
	cases, left := []conjunction{nil}, p.sums()
	if !slices.Contains(comparisons, p.peek(0)) {
		failf("expected a comparison but found '%s'", p.peek(0))
	}
	for relation := p.peek(0); p.accept(comparisons...); relation = p.peek(0) {
		right := p.sums()
		for _, x := range left {
			for _, y := range right {
				cases = both(cases, compare(x, relation, y))
			}
		}
		left = right
	}
	return cases
}

func (p *parser) bracketsHoldFormula() bool {
	depth := 0
	for _, token := range p.tokens {
		switch {
		case token == "(":
			depth++
		case token == ")":
			if depth--; depth == 0 {
				return false
			}
		case token == "true" || token == "false" || slices.Contains(comparisons, token):
			return true
		}
	}
	return false
}

func (p *parser) exists() []conjunction {
	outer, bracketed := maps.Clone(p.names), p.accept("(")
	cases := []conjunction{nil}
	for more := true; more; more = p.accept(",") {
		name := p.peek(0)
		if !isName(name) {
			failf("expected a name but found '%s'", name)
		}
		p.accept(name)
		if p.names[name] = p.fresh(); p.accept("=") {
			cases = both(cases, compare(linear{p.names[name]: 1}, "=", p.sum()))
		}
	}
	p.expect(":")
	if cases = both(cases, p.disjunction()); bracketed {
		p.expect(")")
	}
	p.names = outer
	return cases
}

func compare(x linear, relation string, y linear) []conjunction {
	atLeast := func(a, b linear, margin int) linear { return a.plus(b, -1).plus(linear{one: margin}, -1) }
	switch relation {
	case "<":
		return []conjunction{{atLeast(y, x, 1)}}
	case "<=":
		return []conjunction{{atLeast(y, x, 0)}}
	case ">":
		return []conjunction{{atLeast(x, y, 1)}}
	case ">=":
		return []conjunction{{atLeast(x, y, 0)}}
	case "!=":
		return []conjunction{{atLeast(x, y, 1)}, {atLeast(y, x, 1)}}
	}
	return []conjunction{{atLeast(x, y, 0), atLeast(y, x, 0)}}
}
