//go:build unix

package install

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// newMachine gives the test an empty home, and a PATH of only the given shell scripts.
func newMachine(t *testing.T, programs map[string]string) (home string) {
	home, bin := t.TempDir(), t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("PATH", bin)
	for _, name := range []string{"JUPYTER_DATA_DIR", "XDG_DATA_HOME", "XDG_CACHE_HOME", "VIRTUAL_ENV", "CONDA_PREFIX"} {
		t.Setenv(name, "")
	}
	t.Chdir(home)
	for name, script := range programs {
		must(t, os.WriteFile(filepath.Join(bin, name), []byte("#!/bin/sh\nPATH=/usr/bin:/bin\n"+script), 0o755))
	}
	return home
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func contains(t *testing.T, got any, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(fmt.Sprint(got), want) {
			t.Errorf("no %q in:\n%v", want, got)
		}
	}
}

func TestKernelspecNamesItsOwnCopy(t *testing.T) {
	home := newMachine(t, map[string]string{"python3": `echo "$HOME/python"`})
	for want, where := range map[string]Location{
		"/kernels/fhelab":                        {},
		"/relative/share/jupyter/kernels/fhelab": {Prefix: "relative"},
		"/python/share/jupyter/kernels/fhelab":   {SysPrefix: true},
	} {
		folder, err := Kernelspec(where)
		must(t, err)
		contains(t, folder, home, want)
		data, err := os.ReadFile(filepath.Join(folder, "kernel.json"))
		must(t, err)
		var spec struct{ Argv []string }
		must(t, json.Unmarshal(data, &spec))
		if info, err := os.Stat(spec.Argv[0]); err != nil || info.Mode()&0o100 == 0 || filepath.Dir(spec.Argv[0]) != folder {
			t.Errorf("argv %v: %v", spec.Argv, err)
		}
		for _, wantFound := range []bool{true, false} {
			if _, found, err := RemoveKernelspec(where); err != nil || found != wantFound {
				t.Errorf("removing: found %v, %v", found, err)
			}
		}
	}
}

func TestLabSetsJupyterUpOnce(t *testing.T) {
	home := newMachine(t, map[string]string{"python3": `case "$2" in
		"import jupyterlab") exit 1;;
		venv) mkdir -p "$4/bin" && cp "$0" "$4/bin/python";;
		pip) test -e "$HOME/online";;
	esac`})
	must(t, os.WriteFile("my #1.ipynb", nil, 0o644))
	var log strings.Builder
	_, err := prepareLab(t.Context(), "my #1.ipynb", nil, &log)
	contains(t, err, "pip could not install JupyterLab")

	must(t, os.WriteFile("online", nil, 0o644))
	for range 2 {
		command, err := prepareLab(t.Context(), "my #1.ipynb", []string{"--no-browser"}, &log)
		must(t, err)
		contains(t, command, "fhelab/jupyter/bin/python -m jupyterlab", "root_dir="+home, "/lab/tree/my%20%231.ipynb", "--no-browser]")
	}
	if n := strings.Count(log.String(), "Setting it up"); n != 2 {
		t.Errorf("want the failed setup and one more, got %d:\n%s", n, &log)
	}
}

func TestLabSaysWhatIsMissing(t *testing.T) {
	newMachine(t, nil)
	_, err := prepareLab(t.Context(), "typo.ipynb", nil, nil)
	contains(t, err, "typo.ipynb")
	_, err = prepareLab(t.Context(), ".", nil, nil)
	contains(t, err, "no Python", "fhelab run")
}

func TestDoctor(t *testing.T) {
	newMachine(t, map[string]string{
		"cargo":  "echo 'cargo 1.95.0 (f2d3ce0bd)'",
		"rustup": "echo 'error: no such toolchain' >&2; exit 1",
	})
	var out strings.Builder
	must(t, Doctor(t.Context(), &out))
	contains(t, &out, "cargo         found 1.95.0, /", "nightly Rust  not usable: error: no such toolchain", nightlyRust.Get,
		"Yosys         not found", yosys.Get, heirOpt.Get, jupyterLab.Get, cargo.Adds)
	if strings.Contains(out.String(), cargo.Get) {
		t.Errorf("advice for a program that is there:\n%s", &out)
	}
}
