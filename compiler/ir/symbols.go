package ir

// LookupSymbol finds the op of that sym_name in the nearest module around from, or nil.
func LookupSymbol(from *Op, name string) *Op {
	for ; from != nil; from = from.Parent() {
		if !from.Def.Has(SymbolTable) {
			continue
		}
		if op := from.Body().symbol(name); op != nil {
			return op
		}
	}
	return nil
}

// symbol tries the block's index first. Passes do not keep that up to date, so each answer is checked.
func (b *Block) symbol(name string) *Op {
	named := func(op *Op) bool { return op.Attr("sym_name") == StringAttr(name) }
	if index := b.symbols.Load(); index != nil {
		if op := (*index)[name]; op != nil && op.block == b && named(op) {
			return op
		}
	}
	const worthAnIndex = 16
	passed := 0
	for op := range b.Ops() {
		if passed++; named(op) {
			if passed > worthAnIndex {
				b.indexSymbols()
			}
			return op
		}
	}
	return nil
}

func (b *Block) indexSymbols() {
	index := map[string]*Op{}
	for op := b.last; op != nil; op = op.prev { // so that the first of a name wins
		index[op.StringAttr("sym_name")] = op
	}
	b.symbols.Store(&index)
}
