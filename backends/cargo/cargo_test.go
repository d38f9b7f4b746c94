//go:build unix

package cargo

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"fhelab/compiler/diag"
)

// pretend makes a script the only cargo there is, and gives a scratch folder.
func pretend(t *testing.T, script string) string {
	t.Helper()
	folder := t.TempDir()
	for _, name := range []string{"HOME", "XDG_CACHE_HOME", "CARGO_HOME", "PATH"} {
		t.Setenv(name, folder)
	}
	if script != "" {
		script = "#!/bin/sh\nPATH=/usr/bin:/bin\n" + script
		if err := os.WriteFile(filepath.Join(folder, "cargo"), []byte(script), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	return folder
}

var project = Project{Name: "test", Files: map[string][]byte{"src/main.rs": []byte("source")}}

func TestMissingProgramsSayHowToGetThem(t *testing.T) {
	pretend(t, "")
	for toolchain, want := range map[string]string{"": "https://rustup.rs", "nightly": "rustup toolchain install nightly"} {
		_, err := Build(t.Context(), Project{Name: "test", Toolchain: toolchain})
		if e, ok := errors.AsType[*diag.Error](err); !ok || !strings.Contains(e.Hint, want) {
			t.Errorf("toolchain %q: %v", toolchain, err)
		}
	}
}

func TestBuildGivesAPrivateCopyWithWarningsAndProgress(t *testing.T) {
	pretend(t, `echo '   Compiling tfhe v1.8.2' >&2
mkdir -p "$CARGO_TARGET_DIR"; cp src/main.rs "$CARGO_TARGET_DIR/built"
echo '{"message":{"level":"warning","rendered":"unused"}}'
echo "{\"executable\":\"$CARGO_TARGET_DIR/built\"}"`)
	var progress []string
	program, err := Build(diag.Listen(t.Context(), diag.Listener{Progress: func(text string) { progress = append(progress, text) }}), project)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := Build(t.Context(), Project{Name: "test", Files: map[string][]byte{"src/main.rs": []byte("other")}}); err != nil {
		t.Fatal(err)
	}
	content, _ := os.ReadFile(program.Path)
	if string(content) != "source" || !slices.Equal(program.Warnings, []string{"unused"}) || !strings.Contains(strings.Join(progress, ""), "tfhe") {
		t.Errorf("got %q, %q, %q", content, program.Warnings, progress)
	}
	program.Remove()
	if _, err := os.Stat(program.Path); err == nil {
		t.Error("the program is still there")
	}
}

func TestAFailureQuotesCargo(t *testing.T) {
	pretend(t, "echo 'error: no network' >&2; exit 101")
	if _, err := Build(t.Context(), project); err == nil || !strings.Contains(err.Error(), "error: no network") {
		t.Error(err)
	}
}

func TestAnInterruptEndsTheCompilersToo(t *testing.T) {
	// The pipe ends only when the child that holds it does.
	folder := pretend(t, `mkfifo "$HOME/pipe"; sleep 1000 >"$HOME/pipe" & echo 'Compiling tfhe' >&2; wait`)
	ctx, cancel := context.WithCancel(t.Context())
	var pipe *os.File
	_, err := Build(diag.Listen(ctx, diag.Listener{Progress: func(text string) {
		if strings.Contains(text, "tfhe") {
			pipe, _ = os.Open(filepath.Join(folder, "pipe"))
			cancel()
		}
	}}), project)
	if !errors.Is(err, context.Canceled) || pipe == nil {
		t.Fatal(err)
	}
	defer pipe.Close()
	if n, err := pipe.Read(make([]byte, 1)); n != 0 || err == nil {
		t.Errorf("read %d bytes, %v", n, err)
	}
}

func TestAWaitForTheLockCanBeInterrupted(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "crate")
	unlock, err := lock(t.Context(), folder)
	if err != nil {
		t.Fatal(err)
	}
	defer unlock()
	ctx, cancel := context.WithCancel(t.Context())
	if _, err := lock(diag.Listen(ctx, diag.Listener{Progress: func(string) { cancel() }}), folder); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}
