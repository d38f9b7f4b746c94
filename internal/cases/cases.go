// Package cases reads programs with known answers, for the end-to-end tests and the benchmarks.
//
// A case is NAME.json beside its program. testdata/README.md says where the answers come from.
package cases

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Case is a program, the targets to compile it for, and runs with their answers.
type Case struct {
	Name      string `json:"-"`
	Text      string `json:"-"`
	Program   string
	Tolerance float64
	Targets   []Target
	Runs      []Run
}

// Target is one way to compile and run a case.
type Target struct {
	Passes []string
	On     string
	// AtMost limits the counts of a run, by their JSON names.
	AtMost map[string]int `json:"at_most"`
}

// Run is JSON arguments with the results that they give.
type Run struct{ Args, Results json.RawMessage }

// Load reads the cases that the paths name or, for folders, hold.
func Load(paths ...string) (all []Case, err error) {
	for _, root := range paths {
		err := filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
			if err != nil || filepath.Ext(path) != ".json" {
				return err
			}
			c, err := read(path)
			all = append(all, c)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return all, nil
}

func read(path string) (c Case, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return c, err
	}
	if err := json.Unmarshal(data, &c); err != nil {
		return c, fmt.Errorf("%s: %w", path, err)
	}
	if data, err = os.ReadFile(filepath.Join(filepath.Dir(path), c.Program)); err == nil && filepath.Ext(c.Program) == ".gz" {
		var packed io.Reader
		if packed, err = gzip.NewReader(bytes.NewReader(data)); err == nil {
			data, err = io.ReadAll(packed)
		}
	}
	c.Name, c.Text = strings.TrimSuffix(filepath.Base(path), ".json"), string(data)
	return c, err
}
