package syntax

import (
	"fmt"
	"strconv"
	"strings"

	"fhelab/compiler/ir"
)

// aliasTable lifts long types and attributes to the top of the file, and resources to its end.
type aliasTable struct {
	Options
	mayElide  bool
	lines     []string
	byPointer map[ir.Attr]string
	byText    map[string]string
	taken     map[string]int
	resources []*ir.DenseAttr
	named     map[string]bool
}

func newAliasTable(options Options) *aliasTable {
	return &aliasTable{Options: options, byPointer: map[ir.Attr]string{}, byText: map[string]string{},
		taken: map[string]int{}, named: map[string]bool{}}
}

func (t *aliasTable) lookup(a ir.Attr) string {
	switch a := a.(type) {
	case *ir.DenseAttr:
		return t.dense(a)
	case ir.IntsAttr:
		if t.FoldOver > 0 && len(a.Values) > t.FoldOver {
			return fmt.Sprintf("array<%s: %d, %d, ... %d values>", a.Elem, a.Values[0], a.Values[1], len(a.Values))
		}
	case ir.StringAttr:
		const longest, shown = 200, 24
		if t.FoldOver > 0 && len(a) > longest {
			return fmt.Sprintf(`%s... %d bytes"`, strings.TrimSuffix(ir.Text(a[:shown]), `"`), len(a))
		}
	case *ir.Type, *ir.DialectAttr, *ir.AffineMap, *ir.IntegerSet:
		alias, known := t.byPointer[a]
		if !known {
			if stem := ir.AliasStem(a); stem != "" {
				alias = t.lift(stem, a)
			}
			t.byPointer[a] = alias
		}
		return alias
	}
	return ""
}

func (t *aliasTable) dense(a *ir.DenseAttr) string {
	if t.mayElide && t.ElideOver > 0 && a.Tensor.Len() > t.ElideOver && !a.Tensor.Uniform() {
		w := ir.Writer{Alias: t.lookup}
		w.Text("dense_resource<__elided__> : ")
		w.Attr(a.Type)
		return string(w.Bytes)
	}
	if t.FoldOver > 0 && !a.Elided && a.Tensor.Len() > t.FoldOver && !a.Tensor.Uniform() {
		w := ir.Writer{Alias: t.lookup}
		w.Text("dense<[")
		for i := range min(3, t.FoldOver) {
			w.Number(a.Tensor.At(i), a.Type.Stored().Elem())
			w.Text(", ")
		}
		w.Text("... " + strconv.Itoa(a.Tensor.Len()) + " values]> : ")
		w.Attr(a.Type)
		return string(w.Bytes)
	}
	if a.Resource != "" && !a.Elided && !t.named[a.Resource] {
		t.named[a.Resource] = true
		t.resources = append(t.resources, a)
	}
	return ""
}

func (t *aliasTable) lift(stem string, a ir.Attr) string {
	w := ir.Writer{Alias: t.lookup}
	a.WriteText(&w)
	text := string(w.Bytes)
	if t.NoAliases {
		return text
	}
	// Two folded constants can read alike and differ, so they are told apart by their hash.
	key := text
	if t.FoldOver > 0 {
		key += strconv.FormatUint(ir.Hash(a), 16)
	}
	if alias, ok := t.byText[key]; ok {
		return alias
	}
	if _, isType := a.(*ir.Type); isType {
		stem = "!" + stem
	} else {
		stem = "#" + stem
	}
	alias := stem
	for t.taken[alias] > 0 {
		if alias = stem; isDigit(stem[len(stem)-1]) {
			alias += "_"
		}
		alias += strconv.Itoa(t.taken[stem])
		t.taken[stem]++
	}
	t.taken[alias], t.byText[key] = 1, alias
	t.lines = append(t.lines, alias+" = "+text+"\n")
	return alias
}

func (t *aliasTable) trailer() string {
	if len(t.resources) == 0 {
		return ""
	}
	var w ir.Writer
	w.Text("\n{-#\n  dialect_resources: {\n    builtin: {")
	for i, a := range t.resources {
		if i > 0 {
			w.Text(",")
		}
		w.Text("\n      ")
		w.Name(a.Resource)
		alignment := 1
		for alignment*8 < min(a.Type.Stored().Elem().Width(), 64) {
			alignment *= 2
		}
		w.Text(fmt.Sprintf(`: "0x%02X000000`, alignment))
		w.Hex(a.Tensor, a.Type.Stored().Elem())
		w.Text(`"`)
	}
	w.Text("\n    }\n  }\n#-}\n")
	return string(w.Bytes)
}
