// Package report runs notebooks without Jupyter, checks them against their stored outputs, and writes
// them as self-contained pages.
package report

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"fhelab/internal/abridge"
	"fhelab/internal/atomicfile"
	"fhelab/internal/textfile"
	"fhelab/kernel/internal/cell"
)

const kernelName = "fhelab"

// Options say which notebook to run and what to make of it.
type Options struct {
	Notebook string
	Output   string            // where to write the notebook with its new outputs, if anywhere
	HTML     string            // where to write the report, if anywhere
	Check    bool              // fail where an output differs from the stored one
	Settings map[string]string // values that override the notebook's %set
	Stdout   io.Writer
	Stderr   io.Writer
}

// Run executes a notebook up to its first failing cell. While it does, the process's working directory
// is the notebook's folder, as a kernel's is. A failed run still writes its files, which show the
// failure, but never over the notebook itself.
func Run(ctx context.Context, executor cell.Executor, options Options) error {
	source, err := textfile.ReadBytes(options.Notebook)
	if err != nil {
		return err
	}
	n, err := parseNotebook(options.Notebook, source)
	if err != nil {
		return err
	}
	if err := options.checkDestinations(); err != nil {
		return err
	}
	warnOfUnusedSettings(n, options)

	var failure error
	folder := filepath.Dir(options.Notebook)
	if err := inFolder(folder, func() { failure = execute(ctx, n, executor, options) }); err != nil {
		return err
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	problems := []error{failure}
	if failure != nil && sameFile(options.Output, options.Notebook) {
		problems = append(problems, fmt.Errorf("%s is left as it was", options.Notebook))
	} else if options.Output != "" {
		problems = append(problems, atomicfile.Write(options.Output, n.encode()))
	}
	if options.HTML != "" {
		record := closingRecord(executor.Record(), filepath.Base(options.Notebook), source)
		page, err := renderPage(n, options.Notebook, record, failure)
		if err == nil {
			err = atomicfile.Write(options.HTML, page)
		}
		problems = append(problems, err)
	}
	return errors.Join(problems...)
}

// checkDestinations finds a mistyped path before the run, which may be long.
func (o Options) checkDestinations() error {
	if sameFile(o.HTML, o.Notebook) || sameFile(o.HTML, o.Output) {
		return fmt.Errorf("the report would replace the notebook %s; give --html another name", o.HTML)
	}
	for _, path := range []string{o.Output, o.HTML} {
		if path == "" {
			continue
		}
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			return fmt.Errorf("cannot write %s: it is a folder", path)
		}
		if info, err := os.Stat(filepath.Dir(path)); err != nil || !info.IsDir() {
			return fmt.Errorf("cannot write %s: there is no folder %s", path, filepath.Dir(path))
		}
	}
	return nil
}

func sameFile(a, b string) bool {
	if a == "" || b == "" {
		return false
	}
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return filepath.Clean(a) == filepath.Clean(b) || errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

func warnOfUnusedSettings(n *notebook, options Options) {
	for _, name := range slices.Sorted(maps.Keys(options.Settings)) {
		use := "${" + name + "}"
		if !slices.ContainsFunc(n.cells, func(c *notebookCell) bool { return c.runs() && strings.Contains(c.source, use) }) {
			fmt.Fprintf(options.Stderr, "%s: warning: -p sets %s, but no cell holds %s\n", options.Notebook, name, use)
		}
	}
}

func inFolder(folder string, run func()) error {
	before, err := os.Getwd()
	if err != nil {
		return err
	}
	if err := os.Chdir(folder); err != nil {
		return err
	}
	run()
	return os.Chdir(before)
}

func execute(ctx context.Context, n *notebook, executor cell.Executor, options Options) error {
	var differences []error
	count := 0
	for _, c := range n.cells {
		if !c.runs() {
			continue
		}
		count++
		place := fmt.Sprintf("%s: cell [%d] (%s)", options.Notebook, count, abridge.To(linesOf(strings.TrimSpace(c.source))[0], 40))
		if err := c.execute(ctx, executor, count, options); err != nil {
			if n.kernel != "" && n.kernel != kernelName {
				place += ", written for the kernel " + strconv.Quote(n.kernel) + ","
			}
			return errors.Join(append([]error{err, fmt.Errorf("%s failed", place)}, differences...)...)
		}
		if options.Check {
			if text := difference(c.stored, c.outputs); text != "" {
				differences = append(differences, fmt.Errorf("%s: %s", place, text))
			}
		}
	}
	if len(differences) > 0 {
		return errors.Join(append(differences, fmt.Errorf("%d of %d cells differ; if the new outputs are right, store them with `fhelab run %s -o %[3]s`",
			len(differences), count, options.Notebook))...)
	}
	if options.Check {
		fmt.Fprintf(options.Stdout, "%s: all %d cells give their stored outputs\n", options.Notebook, count)
	}
	return nil
}

// execute passes over the error of a cell that is tagged as meant to fail, as Jupyter does.
func (c *notebookCell) execute(ctx context.Context, executor cell.Executor, count int, options Options) error {
	c.count = count
	t := newTerminal(options)
	t.echo(count, c.source)
	// The ID in the file will not do: a cell that was copied by hand may repeat another's.
	err := executor.Execute(ctx, cell.Request{Code: c.source, ID: "cell-" + strconv.Itoa(c.number), Count: count}, t)
	if ctx.Err() != nil {
		t.finish()
		return ctx.Err()
	}
	if err != nil && c.tagged("raises-exception") {
		t.add(errorOutput(err))
		err = nil
	}
	c.outputs = t.finish()
	if err != nil {
		c.outputs = append(c.outputs, errorOutput(err))
		return unmarked{err}
	}
	return nil
}

// unmarked is a cell's error without the marks of cell.Varies.
type unmarked struct{ error }

func (u unmarked) Error() string { return errorOutput(u.error).text }
func (u unmarked) Unwrap() error { return u.error }
