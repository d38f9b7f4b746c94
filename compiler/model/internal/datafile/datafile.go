// Package datafile reads weights and data from .npy, .npz, .safetensors and CSV files.
package datafile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/x448/float16"
)

// Array is a tensor in row-major order.
type Array struct {
	Name    string // within an .npz or .safetensors file
	Shape   []int
	Data    []float64
	Integer bool     // the file's type was an integer or bool
	Columns []string // the header of a CSV file
	// Labels lists, for each CSV column that holds text, its sorted values; Data holds indices into them.
	Labels map[int][]string
	// Err says why this array of an archive cannot be read. The others remain usable.
	Err error
}

// Load reads every array of a file. Binary formats are known by their content.
func Load(path string, options CSVOptions) ([]Array, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	arrays, err := parse(data, strings.ToLower(filepath.Ext(path)), options)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	for i, a := range arrays {
		if a.Err != nil {
			arrays[i].Err = fmt.Errorf("%s: array %q: %w", path, a.Name, a.Err)
		}
	}
	return arrays, nil
}

func parse(data []byte, extension string, options CSVOptions) ([]Array, error) {
	starts := func(magic string) bool { return bytes.HasPrefix(data, []byte(magic)) }
	switch {
	case len(data) == 0:
		return nil, errors.New("the file is empty")
	case starts("version https://git-lfs"):
		return nil, errors.New("this is a Git LFS pointer, not the data; run git lfs pull")
	case starts("\x1f\x8b\x08") && extension != ".safetensors":
		return nil, errors.New("the file is compressed with gzip; unpack it first")
	case starts("PK\x03\x04"), starts("PK\x05\x06"), extension == ".npz" && !starts(npyMagic):
		return parseNPZ(data)
	case starts(npyMagic), extension == ".npy":
		a, err := parseNPY(data)
		return []Array{a}, err
	case extension == ".safetensors", len(data) > 8 && string(data[4:9]) == "\x00\x00\x00\x00{":
		return parseSafetensors(data)
	}
	a, err := parseCSV(data, options)
	return []Array{a}, err
}

// element is a number format. Its kind is NumPy's letter (f, i, u, b), or B for bfloat16.
type element struct {
	kind  byte
	size  int
	order binary.ByteOrder
}

// decode turns exactly the bytes of an array into numbers.
func (e element) decode(shape []int, data []byte) (Array, error) {
	need := uint64(e.size)
	for _, n := range shape {
		high, low := bits.Mul64(need, uint64(n))
		if n < 0 || high != 0 {
			return Array{}, fmt.Errorf("the shape %v is impossible", shape)
		}
		need = low
	}
	if have := uint64(len(data)); have < need {
		return Array{}, fmt.Errorf("truncated: shape %v needs %d bytes of data, but there are %d", shape, need, have)
	} else if have > need {
		return Array{}, fmt.Errorf("shape %v needs %d bytes of data, but there are %d", shape, need, have)
	}
	a := Array{Shape: shape, Data: make([]float64, len(data)/e.size), Integer: e.kind != 'f' && e.kind != 'B'}
	for i := range a.Data {
		word := e.word(data[i*e.size:])
		switch {
		case e.kind == 'B':
			a.Data[i] = float64(math.Float32frombits(uint32(word) << 16))
		case e.kind == 'f' && e.size == 2:
			a.Data[i] = float64(float16.Frombits(uint16(word)).Float32())
		case e.kind == 'f' && e.size == 4:
			a.Data[i] = float64(math.Float32frombits(uint32(word)))
		case e.kind == 'f':
			a.Data[i] = math.Float64frombits(word)
		case e.kind == 'b':
			a.Data[i] = float64(min(word, 1))
		default:
			sign, unused := 1.0, 64-8*e.size
			if signed := int64(word<<unused) >> unused; e.kind == 'i' && signed < 0 {
				sign, word = -1, uint64(-signed)
			}
			if bits.Len64(word)-bits.TrailingZeros64(word) > 53 {
				return Array{}, fmt.Errorf("element %d, of magnitude %d, has more digits than a float64 holds", i, word)
			}
			a.Data[i] = sign * float64(word)
		}
	}
	return a, nil
}

func (e element) word(data []byte) uint64 {
	switch e.size {
	case 1:
		return uint64(data[0])
	case 2:
		return uint64(e.order.Uint16(data))
	case 4:
		return uint64(e.order.Uint32(data))
	}
	return e.order.Uint64(data)
}

func (e element) valid() bool {
	sizes := map[byte][]int{'f': {2, 4, 8}, 'i': {1, 2, 4, 8}, 'u': {1, 2, 4, 8}, 'b': {1}}
	return slices.Contains(sizes[e.kind], e.size)
}
