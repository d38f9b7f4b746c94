package intset

import (
	"maps"
	"strconv"
)

// plus gives a + factor * b.
func (a linear) plus(b linear, factor int) linear {
	sum := linear{}
	maps.Copy(sum, a)
	for v, c := range b {
		limit := maxCoefficient
		if v == one {
			limit = maxBound
		}
		if sum[v] += factor * c; sum[v] > limit || sum[v] < -limit {
			failf("the number %d is too large", sum[v])
		}
		if sum[v] == 0 {
			delete(sum, v)
		}
	}
	return sum
}

func (a linear) isConstant() bool { return len(a) == 0 || len(a) == 1 && a[one] != 0 }

// sums reads expressions separated by commas, as in "0 <= i, j < 4".
func (p *parser) sums() []linear {
	list := []linear{p.sum()}
	for p.accept(",") {
		list = append(list, p.sum())
	}
	return list
}

func (p *parser) sum() linear {
	sum := p.product()
	for {
		switch {
		case p.accept("+"):
			sum = sum.plus(p.product(), 1)
		case p.accept("-"):
			sum = sum.plus(p.product(), -1)
		default:
			return sum
		}
	}
}

func (p *parser) product() linear {
	defer p.nest()()
	if p.accept("-") {
		return linear{}.plus(p.product(), -1)
	}
	x := p.factor()
	for {
		switch {
		case p.accept("*"):
			x = times(x, p.factor())
		case p.accept("mod", "%"):
			divisor := p.divisor()
			x = x.plus(p.floor(x, divisor), -divisor)
		default:
			return x
		}
	}
}

func times(x, y linear) linear {
	if y.isConstant() {
		x, y = y, x
	}
	if !x.isConstant() {
		failf("it multiplies two variables")
	}
	return linear{}.plus(y, x[one])
}

func (p *parser) number() int {
	n, err := strconv.Atoi(p.peek(0))
	if err != nil || n > maxBound {
		failf("expected a known name or a number up to %d but found '%s'", maxBound, p.peek(0))
	}
	p.accept(p.peek(0))
	return n
}

func (p *parser) divisor() int {
	n := p.number()
	if n == 0 {
		failf("it divides by zero")
	}
	return n
}

func (p *parser) factor() linear {
	defer p.nest()()
	token := p.peek(0)
	if v, known := p.names[token]; known {
		p.accept(token)
		return linear{v: 1}
	}
	switch {
	case p.accept("-"):
		return linear{}.plus(p.factor(), -1)
	case p.accept("("):
		x := p.sum()
		p.expect(")")
		return x
	case p.accept("floor", "ceil", "floord", "ceild"):
		p.expect("(")
		x := p.sum()
		if !p.accept(",") {
			p.expect("/")
		}
		divisor := p.divisor()
		if p.expect(")"); token[0] == 'c' {
			x = x.plus(linear{one: divisor - 1}, 1)
		}
		return p.floor(x, divisor)
	}
	n := linear{}.plus(linear{one: p.number()}, 1)
	if _, known := p.names[p.peek(0)]; known || p.peek(0) == "(" || p.peek(0) == "floor" {
		return times(n, p.factor())
	}
	return n
}

// floor gives a variable q with 0 <= x - divisor * q < divisor, the same one for the same x.
func (p *parser) floor(x linear, divisor int) linear {
	for i := 0; i < len(p.quotients); i += 2 {
		if q := p.quotientOf[i/2]; p.quotients[i][q] == -divisor && maps.Equal(p.quotients[i], x.plus(linear{q: divisor}, -1)) {
			return linear{q: 1}
		}
	}
	q := p.fresh()
	rest := x.plus(linear{q: divisor}, -1)
	p.quotients, p.quotientOf = append(p.quotients, rest, linear{one: divisor - 1}.plus(rest, -1)), append(p.quotientOf, q)
	return linear{q: 1}
}
