package mgmt

type arc struct {
	to, room int
	back     *arc
}

// network lists the arcs that leave each vertex.
type network [][]*arc

func (g network) connect(from, to, room int) {
	forth := &arc{to: to, room: room}
	forth.back = &arc{to: from, back: forth}
	g[from], g[to] = append(g[from], forth), append(g[to], forth.back)
}

// saturate sends all the flow that it can, and gives the vertices that the source still reaches.
func (g network) saturate(source, sink int, poll func()) (reached []bool) {
	var push func(v int) bool
	push = func(v int) bool {
		reached[v] = true
		for _, a := range g[v] {
			if a.room > 0 && !reached[a.to] && (a.to == sink || push(a.to)) {
				a.room--
				a.back.room++
				return true
			}
		}
		return false
	}
	for reached = make([]bool, len(g)); push(source); poll() {
		clear(reached)
	}
	return reached
}
