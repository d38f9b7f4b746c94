package main

import (
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"fhelab/cmd/fhelab/internal/heap"
	"fhelab/compiler/diag"
	"fhelab/compiler/pass"
	"fhelab/internal/atomicfile"
	"fhelab/internal/textfile"
)

// call is one run of a command. The command declares its flags, and then calls parse.
type call struct {
	command
	args            []string
	flags           *flag.FlagSet
	stdin           io.Reader
	stdout, stderr  io.Writer
	notices         []string
	catchInterrupts func()
}

// misuse is an error of the command line.
func (c *call) misuse(format string, args ...any) error {
	return &pass.UsageError{Message: fmt.Sprintf(format, args...), Hint: "usage: fhelab " + c.name + " " + c.usage}
}

// parse reads the flags, wherever they stand, and gives the other arguments, from least to most of them.
func (c *call) parse(least, most int) ([]string, error) {
	files, unknown, err := c.parseWithOthers(least, most)
	if len(unknown) > 0 {
		return nil, c.unknownFlag(unknown[0])
	}
	return files, err
}

func (c *call) unknownFlag(arg string) error {
	var names []string
	c.flags.VisitAll(func(f *flag.Flag) { names = append(names, "--"+f.Name) })
	name, _, _ := strings.Cut(arg, "=")
	return &pass.UsageError{Message: "unknown flag " + name, Hint: diag.Suggest(name, names, "usage: fhelab "+c.name+" "+c.usage)}
}

// parseWithOthers is parse that also gives, in order, the flags that the command has not declared.
func (c *call) parseWithOthers(least, most int) (files, others []string, err error) {
	for i := 0; i < len(c.args); i++ {
		arg := c.args[i]
		name, value, hasValue := strings.Cut(strings.TrimLeft(arg, "-"), "=")
		switch known := c.flags.Lookup(name); {
		case arg == "--":
			files, i = append(files, c.args[i+1:]...), len(c.args)
		case arg == "-" || !strings.HasPrefix(arg, "-"):
			files = append(files, arg)
		case name == "help" || name == "h":
			fmt.Fprintf(c.stdout, "usage: fhelab %s %s\n\n%s\n\n", c.name, c.usage, c.summary)
			c.flags.SetOutput(c.stdout)
			c.flags.PrintDefaults()
			return nil, nil, flag.ErrHelp
		case name == "pass-pipeline" && !hasValue && i+1 < len(c.args):
			others, i = append(others, arg+"="+c.args[i+1]), i+1
		case known == nil:
			others = append(others, arg)
		default:
			if _, isSwitch := known.Value.(interface{ IsBoolFlag() bool }); isSwitch && !hasValue {
				value = "true"
			} else if !hasValue {
				if i++; i == len(c.args) {
					return nil, nil, c.misuse("%s needs a value", arg)
				}
				value = c.args[i]
			}
			if err := c.flags.Set(name, value); err != nil {
				return nil, nil, c.misuse("--%s cannot be '%s': %v", name, value, err)
			}
		}
	}
	switch {
	case len(files) < least:
		err = c.misuse("an argument is missing")
	case len(files) > most:
		err = c.misuse("'%s' is one argument too many", files[most])
	}
	return files, others, err
}

// read reads the one file named, or standard input for "-" or none.
func (c *call) read(files []string) (*diag.Source, error) {
	if len(files) == 0 || slices.Equal(files, []string{"-"}) {
		text, err := textfile.ReadFrom(c.stdin, "standard input")
		heap.Expect(int64(len(text)))
		return diag.NewSource("<stdin>", text), err
	}
	if info, err := os.Stat(files[0]); err == nil {
		heap.Expect(info.Size())
	}
	text, err := textfile.Read(files[0])
	return diag.NewSource(files[0], text), err
}

// write writes a file, whole or not at all, or standard output for "-" or "".
func (c *call) write(path, text string) error {
	if path == "" || path == "-" {
		_, err := io.WriteString(c.stdout, text)
		return err
	}
	c.catchInterrupts() // so that no temporary file is left
	return atomicfile.Write(path, []byte(text))
}

// listener shows a person notices at once, and progress after a second. For a script, notices wait
// until the command has ended, so that an error is the first line of standard error.
func (c *call) listener() diag.Listener {
	var mutex sync.Mutex
	last := time.Now()
	return diag.Listener{
		Notice: func(text string) {
			mutex.Lock()
			defer mutex.Unlock()
			if isTerminal(c.stderr) {
				fmt.Fprintln(c.stderr, "note:", text)
			} else if !slices.Contains(c.notices, text) {
				c.notices = append(c.notices, text)
			}
		},
		Progress: func(text string) {
			mutex.Lock()
			defer mutex.Unlock()
			if time.Since(last) > time.Second && isTerminal(c.stderr) {
				last = time.Now()
				fmt.Fprintln(c.stderr, "...", text)
			}
		},
	}
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	if !ok {
		return false
	}
	info, err := file.Stat()
	return err == nil && info.Mode()&os.ModeCharDevice != 0
}
