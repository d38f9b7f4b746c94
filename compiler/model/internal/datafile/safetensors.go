package datafile

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
)

func parseSafetensors(data []byte) ([]Array, error) {
	if len(data) > 8 && data[8] != '{' {
		return nil, errors.New("not a .safetensors file: no JSON header follows the first 8 bytes")
	}
	if len(data) <= 8 || binary.LittleEndian.Uint64(data) > uint64(len(data)-8) {
		return nil, errors.New("truncated inside its header")
	}
	start := 8 + binary.LittleEndian.Uint64(data)
	var header map[string]json.RawMessage
	if err := json.Unmarshal(data[8:start], &header); err != nil {
		return nil, fmt.Errorf("damaged header: %w", err)
	}
	delete(header, "__metadata__")
	data = data[start:]
	elements := map[string]element{
		"F64": {kind: 'f', size: 8}, "F32": {kind: 'f', size: 4}, "F16": {kind: 'f', size: 2}, "BF16": {kind: 'B', size: 2},
		"I64": {kind: 'i', size: 8}, "I32": {kind: 'i', size: 4}, "I16": {kind: 'i', size: 2}, "I8": {kind: 'i', size: 1},
		"U64": {kind: 'u', size: 8}, "U32": {kind: 'u', size: 4}, "U16": {kind: 'u', size: 2}, "U8": {kind: 'u', size: 1},
		"BOOL": {kind: 'b', size: 1},
	}
	var arrays []Array
	for _, name := range slices.Sorted(maps.Keys(header)) {
		var tensor struct {
			Dtype   string
			Shape   []int
			Offsets []uint64 `json:"data_offsets"`
		}
		if json.Unmarshal(header[name], &tensor) != nil || len(tensor.Offsets) != 2 || tensor.Offsets[0] > tensor.Offsets[1] {
			return nil, fmt.Errorf("damaged header entry for %q", name)
		}
		if end := tensor.Offsets[1]; end > uint64(len(data)) {
			return nil, fmt.Errorf("truncated: %q ends at byte %d of the data, but there are %d", name, end, len(data))
		}
		a, err := Array{}, fmt.Errorf("its dtype %q is not supported; save it as F32", tensor.Dtype)
		if e, known := elements[tensor.Dtype]; known {
			e.order = binary.LittleEndian
			a, err = e.decode(tensor.Shape, data[tensor.Offsets[0]:tensor.Offsets[1]])
		}
		a.Name, a.Err = name, err
		arrays = append(arrays, a)
	}
	if arrays == nil {
		return nil, errors.New("the file holds no tensors")
	}
	return arrays, nil
}
