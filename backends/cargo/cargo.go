// Package cargo builds emitted Rust. All builds share target folders under the user's cache folder,
// so a library is compiled once.
package cargo

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"fhelab/compiler/diag"
	"fhelab/internal/atomicfile"
	"fhelab/internal/process"
)

// A Project is a crate with one binary, and a Cargo.lock.
type Project struct {
	// Name names its folder in the cache. Projects of one name are built one at a time.
	Name string
	// Files are by slash-separated path.
	Files map[string][]byte
	// Toolchain is a rustup toolchain such as "nightly", or empty for the default.
	Toolchain string
	// RustFlags replace the user's, which would make every library be built again.
	RustFlags string
	Features  []string
}

// A Program is a private copy of a built binary.
type Program struct {
	Path string
	// Warnings are the compiler's.
	Warnings []string
}

// Remove deletes the program.
func (p *Program) Remove() { _ = os.RemoveAll(filepath.Dir(p.Path)) }

// locate finds one of Rust's programs, also where rustup puts it: a kernel often starts without the user's PATH.
func locate(name string) (string, bool) {
	home, _ := os.UserHomeDir()
	candidates := []string{name}
	if folder := os.Getenv("CARGO_HOME"); folder != "" {
		candidates = append(candidates, filepath.Join(folder, "bin", name))
	} else if home != "" {
		candidates = append(candidates, filepath.Join(home, ".cargo", "bin", name))
	}
	for _, candidate := range candidates {
		if path, err := exec.LookPath(candidate); err == nil {
			return path, true
		}
	}
	return "", false
}

// find gives the words that start cargo.
func find(ctx context.Context, toolchain string) ([]string, error) {
	if toolchain == "" {
		if path, ok := locate("cargo"); ok {
			return []string{path}, nil
		}
		return nil, diag.Errorf(diag.Pos{}, "this engine builds Rust, and cargo was not found").
			WithHint("install Rust from https://rustup.rs, or run in the clear with --on plain")
	}
	// Unlike cargo +toolchain, rustup run starts no download.
	if path, ok := locate("rustup"); ok && process.Command(ctx, path, "run", toolchain, "cargo", "--version").Run() == nil {
		return []string{path, "run", toolchain, "cargo"}, nil
	}
	return nil, diag.Errorf(diag.Pos{}, "this engine builds Rust with the %s toolchain, which was not found", toolchain).
		WithHint("run `rustup toolchain install %s`, with rustup from https://rustup.rs, or run in the clear with --on plain", toolchain)
}

func (p Project) targetName() string {
	name := "cargo-target"
	if p.Toolchain != "" {
		name += "-" + p.Toolchain
	}
	if p.RustFlags != "" {
		name += fmt.Sprintf("-%.4x", sha256.Sum256([]byte(p.RustFlags)))
	}
	return name
}

// Build builds a project for release, and reports progress through ctx.
func Build(ctx context.Context, p Project) (*Program, error) {
	words, err := find(ctx, p.Toolchain)
	if err != nil {
		return nil, err
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return nil, fmt.Errorf("there is no cache folder to build Rust in: %w", err)
	}
	folder := filepath.Join(cache, "fhelab", "crates", p.Name)
	unlock, err := lock(ctx, folder)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if err := update(folder, p.Files); err != nil {
		return nil, err
	}
	words = append(words, "build", "--release", "--locked", "--color=never", "--message-format=json", "--features="+strings.Join(p.Features, ","))
	command := process.Command(ctx, words[0], words[1:]...)
	command.Dir = folder
	command.Env = append(os.Environ(),
		"CARGO_TARGET_DIR="+filepath.Join(cache, "fhelab", p.targetName()),
		"CARGO_ENCODED_RUSTFLAGS="+strings.Join(strings.Fields(p.RustFlags), "\x1f"),
		"PATH="+os.Getenv("PATH")+string(os.PathListSeparator)+filepath.Dir(words[0]))
	var messages, log bytes.Buffer
	command.Stdout = &messages
	command.Stderr = Lines(func(line string) {
		fmt.Fprintln(&log, line)
		reportProgress(ctx, line)
	})
	diag.Progressf(ctx, "building Rust")
	err = command.Run()
	built := readMessages(&messages)
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil || built.executable == "":
		lines := strings.Split(strings.TrimSpace(strings.Join(built.errors, "")+log.String()), "\n")
		if len(built.errors) == 0 {
			lines = lines[max(0, len(lines)-shownLines):]
		}
		return nil, diag.Errorf(diag.Pos{}, "cargo could not build the emitted Rust:\n%s", strings.Join(lines[:min(len(lines), shownLines)], "\n")).
			WithHint("the first build needs the network and a recent Rust (`rustup update`); the project is in %s", folder)
	}
	return keep(built)
}

// shownLines is how much of cargo's output an error quotes.
const shownLines = 20

func reportProgress(ctx context.Context, line string) {
	switch verb, rest, _ := strings.Cut(strings.TrimSpace(line), " "); {
	case verb == "Compiling" && strings.Contains(rest, "("):
		diag.Progressf(ctx, "compiling the emitted Rust")
	case verb == "Compiling", verb == "Downloaded":
		diag.Progressf(ctx, "cargo: %s %s (only the first build takes minutes)", strings.ToLower(verb), rest)
	case verb == "Blocking":
		diag.Progressf(ctx, "waiting for another build of Rust")
	}
}

// update writes only the files that differ, since cargo goes by their times.
func update(folder string, files map[string][]byte) error {
	for name, content := range files {
		path := filepath.Join(folder, filepath.FromSlash(name))
		if old, err := os.ReadFile(path); err == nil && bytes.Equal(old, content) {
			continue
		}
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return err
		}
		if err := atomicfile.Write(path, content); err != nil {
			return err
		}
	}
	return nil
}

type outcome struct {
	executable       string
	errors, warnings []string
}

func readMessages(messages *bytes.Buffer) (o outcome) {
	for line := range bytes.Lines(messages.Bytes()) {
		var m struct {
			Executable string
			Message    struct{ Level, Rendered string }
		}
		switch err := json.Unmarshal(line, &m); {
		case err != nil: // build scripts may print anything
		case m.Executable != "":
			o.executable = m.Executable
		case m.Message.Level == "error":
			o.errors = append(o.errors, m.Message.Rendered)
		case m.Message.Level == "warning":
			o.warnings = append(o.warnings, m.Message.Rendered)
		}
	}
	return o
}

// keep copies the binary out of the shared folder, where the next build replaces it.
func keep(built outcome) (*Program, error) {
	content, err := os.ReadFile(built.executable)
	if err != nil {
		return nil, err
	}
	sweep(filepath.Dir(built.executable))
	folder, err := os.MkdirTemp(filepath.Dir(built.executable), "run-")
	if err != nil {
		return nil, err
	}
	program := &Program{filepath.Join(folder, "program"), built.warnings}
	if runtime.GOOS == "windows" {
		program.Path += ".exe"
	}
	if err := atomicfile.WriteExecutable(program.Path, content); err != nil {
		program.Remove()
		return nil, err
	}
	return program, nil
}

// sweep deletes old copies: a process that is killed leaves its own, and Windows keeps a program that is running.
func sweep(folder string) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && strings.HasPrefix(entry.Name(), "run-") && time.Since(info.ModTime()) > 24*time.Hour {
			_ = os.RemoveAll(filepath.Join(folder, entry.Name()))
		}
	}
}

// lock waits until no other process is building in a folder.
func lock(ctx context.Context, folder string) (unlock func(), err error) {
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(folder+".lock", os.O_CREATE|os.O_RDWR, 0o666)
	if err != nil {
		return nil, err
	}
	for {
		held, err := tryLock(file)
		if held {
			return func() { _ = file.Close() }, nil
		}
		if err == nil {
			diag.Progressf(ctx, "waiting for another build of Rust")
			time.Sleep(50 * time.Millisecond)
			err = ctx.Err()
		}
		if err != nil {
			_ = file.Close()
			return nil, err
		}
	}
}
