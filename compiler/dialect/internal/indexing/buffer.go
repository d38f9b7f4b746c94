package indexing

import (
	"fhelab/compiler/interp"
	"fhelab/compiler/num"
)

// Load reads an element of a buffer.
func Load(c *interp.Call, b *interp.Buffer, indices []interp.Value) interp.Value {
	return b.Storage.At(b.Offset + Position(c, b.Shape, b.Strides, indices))
}

// Store writes an element of a buffer.
func Store(c *interp.Call, b *interp.Buffer, indices []interp.Value, element interp.Value) {
	position := b.Offset + Position(c, b.Shape, b.Strides, indices)
	if wider := Holding(b.Storage, num.KindOf(element)); wider != b.Storage {
		*b.Storage = *wider
	}
	b.Storage.Set(position, element)
}

// Fill writes a tensor of the buffer's shape to it.
func Fill(b *interp.Buffer, contents *num.Tensor) {
	*b.Storage = *Scatter(b.Storage, b.Positions(), contents)
}
