package install

import (
	"context"
	"fmt"
	"io"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"time"
)

// probeTimeout is generous, since Python can be slow to start.
const probeTimeout = 20 * time.Second

// program is an optional program.
type program struct {
	Name string
	Adds string // what fhelab can do with it
	Get  string // how to get it
	// command gives the command line that prints its version, or nil if it is missing.
	command func(context.Context) []string
}

// The optional programs.
var (
	jupyterLab = program{
		Name: "JupyterLab", Adds: "notebooks in the browser (`fhelab run` needs no Jupyter)",
		Get:     "`fhelab lab` sets it up, given Python 3.9 or later; or `pip install jupyterlab`",
		command: jupyterVersion,
	}
	cargo = program{
		Name: "cargo", Adds: "encrypted runs of Boolean circuits: `--on tfhe-rs`",
		Get:     "install Rust from https://rustup.rs",
		command: onPath("cargo", "--version"),
	}
	nightlyRust = program{
		Name: "nightly Rust", Adds: "encrypted CKKS runs on Poulpy: `--on poulpy`",
		Get: "`rustup toolchain install nightly`, with rustup from https://rustup.rs",
		// Unlike `cargo +nightly`, this starts no download.
		command: onPath("rustup", "run", "nightly", "rustc", "--version"),
	}
	yosys = program{
		Name: "Yosys", Adds: "circuit optimization: `--yosys-optimizer`",
		Get:     "`apt install yosys` or `brew install yosys`",
		command: onPath("yosys", "-V"),
	}
	heirOpt = program{
		Name: "heir-opt", Adds: "HEIR's own passes as steps of a history: `%heir`",
		Get:     "`pip install heir-py`",
		command: onPath("heir-opt", "--version"),
	}
)

func onPath(name string, arguments ...string) func(context.Context) []string {
	return func(context.Context) []string {
		path, err := exec.LookPath(name)
		if err != nil {
			return nil
		}
		return append([]string{path}, arguments...)
	}
}

func jupyterVersion(ctx context.Context) []string {
	if command := findJupyterLab(ctx); command != nil {
		return append(command, "--version")
	}
	return nil
}

// finding is what examineAll learnt of a program.
type finding struct {
	program
	Path    string // empty if it is missing
	Version string // empty if it names none
	Problem string // set if it is there and fails
}

// Doctor prints which optional programs there are, what each adds, and how to get those that are missing.
func Doctor(ctx context.Context, w io.Writer) error {
	if findings := examineAll(ctx); ctx.Err() == nil {
		writeFindings(w, findings)
	}
	return ctx.Err()
}

// examineAll looks for every optional program, and runs those that it finds.
func examineAll(ctx context.Context) []finding {
	programs := []program{jupyterLab, cargo, nightlyRust, yosys, heirOpt}
	findings := make([]finding, len(programs))
	var group sync.WaitGroup
	for i, p := range programs {
		group.Go(func() { findings[i] = p.examine(ctx) })
	}
	group.Wait()
	return findings
}

func (p program) examine(ctx context.Context) finding {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	line := p.command(ctx)
	if line == nil {
		return finding{program: p}
	}
	command := exec.CommandContext(ctx, line[0], line[1:]...)
	command.WaitDelay = time.Second
	out, err := command.CombinedOutput()
	if err != nil {
		problem, _, _ := strings.Cut(strings.TrimSpace(string(out)+"\n"+err.Error()), "\n")
		return finding{program: p, Path: line[0], Problem: problem}
	}
	// Only the first line is the program's own: heir-opt goes on to give LLVM's version.
	first, _, _ := strings.Cut(string(out), "\n")
	return finding{program: p, Path: line[0], Version: regexp.MustCompile(`\d+\.\d+[\w.+-]*`).FindString(first)}
}

func writeFindings(w io.Writer, findings []finding) {
	for _, f := range findings {
		status := "not found"
		switch {
		case f.Problem != "":
			status = "not usable: " + f.Problem
		case f.Path != "":
			status = strings.TrimSpace("found "+f.Version) + ", " + f.Path
		}
		fmt.Fprintf(w, "%-13s %s\n%13s adds %s\n", f.Name, status, "", f.Adds)
		if f.Path == "" || f.Problem != "" {
			fmt.Fprintf(w, "%13s to get it: %s\n", "", f.Get)
		}
	}
}
