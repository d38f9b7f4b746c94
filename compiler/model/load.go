package model

import (
	"maps"
	"slices"
	"strings"

	"fhelab/compiler/diag"
	"fhelab/compiler/model/internal/datafile"
	"fhelab/internal/host"
)

// CSV settles what a CSV file leaves open; a zero field is worked out from the file.
type CSV struct {
	Separator, Decimal rune
	// Header says that the first row holds names, even if they are numbers.
	Header bool
}

// Archive is the arrays of an .npz or .safetensors file.
type Archive struct {
	path   string
	arrays map[string]datafile.Array
}

func read(path string, options CSV) *Archive {
	arrays, err := datafile.Load(path, datafile.CSVOptions(options))
	if err != nil {
		panic(err)
	}
	host.FileRead(path)
	archive := &Archive{path, map[string]datafile.Array{}}
	for _, a := range arrays {
		archive.arrays[a.Name] = a
	}
	return archive
}

// Open reads an .npz or .safetensors file.
func Open(path string) *Archive { return read(path, CSV{}) }

// Load reads the one array of an .npy, .npz, .safetensors or CSV file. A CSV column of text becomes
// indices into Labels.
func Load(path string) *Array { return LoadCSV(path, CSV{}) }

// LoadCSV is Load with options.
func LoadCSV(path string, options CSV) *Array {
	archive := read(path, options)
	names := archive.Names()
	if len(names) != 1 {
		failf("%s holds %d arrays, not one; pick one with model.Open(path).Get(name) from: %.300s", path, len(names), strings.Join(names, ", "))
	}
	return archive.Get(names[0])
}

// Names lists the arrays.
func (f *Archive) Names() []string { return slices.Sorted(maps.Keys(f.arrays)) }

// Get gives one array.
func (f *Archive) Get(name string) *Array {
	a, ok := f.arrays[name]
	if !ok {
		failf("%s holds no array called %q; %s", f.path, name, diag.Suggest(name, f.Names(), "Names lists those that it has"))
	}
	if a.Err != nil {
		panic(a.Err)
	}
	return &Array{Shape: a.Shape, Data: a.Data, Columns: a.Columns, Labels: a.Labels}
}
