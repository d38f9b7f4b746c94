package interp

import "fhelab/compiler/num"

// Buffer is the value of a memref: a view of storage that ops write in place.
type Buffer struct {
	Storage        *num.Tensor
	Offset         int
	Shape, Strides []int
}

// NewBuffer makes a buffer that holds a copy of a tensor.
func NewBuffer(contents *num.Tensor) *Buffer {
	return &Buffer{Storage: contents.Clone(), Shape: contents.Shape(), Strides: num.Strides(contents.Shape())}
}

// Positions lists where in Storage the buffer's elements are, in row-major order.
func (b *Buffer) Positions() []int { return num.Positions(b.Shape, b.Strides, b.Offset) }

// Contents copies out what the buffer holds now.
func (b *Buffer) Contents() *num.Tensor { return b.Storage.Gather(b.Shape, b.Positions()) }
