package install

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
)

const jupyterLabRequirement = "jupyterlab>=4,<5"

// findPython runs each candidate, since Windows and macOS have stand-ins that only offer to install one.
func findPython() (string, error) {
	for _, name := range []string{"python3", "python", "py"} {
		if path, err := exec.LookPath(name); err == nil && exec.Command(path, "-c", "import sys; sys.exit(sys.version_info < (3, 9))").Run() == nil {
			return path, nil
		}
	}
	return "", errors.New("there is no Python 3.9 or later on the PATH; get it from https://www.python.org/downloads/")
}

// environment is the folder of fhelab's private Python environment.
type environment string

func privateEnvironment() (environment, error) {
	cache, err := os.UserCacheDir()
	return environment(filepath.Join(cache, "fhelab", "jupyter")), err
}

func (e environment) python() string {
	if runtime.GOOS == "windows" {
		return filepath.Join(string(e), "Scripts", "python.exe")
	}
	return filepath.Join(string(e), "bin", "python")
}

// marker is written last, so that a setup that was cut short is done again.
func (e environment) marker() string { return filepath.Join(string(e), "fhelab-ready") }

func (e environment) ready() bool {
	_, markerErr := os.Stat(e.marker())
	_, pythonErr := os.Stat(e.python()) // a link, which an upgrade of Python can break
	return markerErr == nil && pythonErr == nil
}

// findJupyterLab gives the command that starts JupyterLab, or nil. The user's own comes first.
func findJupyterLab(ctx context.Context) []string {
	if path, err := exec.LookPath("jupyter-lab"); err == nil {
		// A version manager's stand-in is on the PATH even where the chosen Python lacks JupyterLab.
		if filepath.Base(filepath.Dir(path)) != "shims" || exec.CommandContext(ctx, path, "--version").Run() == nil {
			return []string{path}
		}
	}
	if private, err := privateEnvironment(); err == nil && private.ready() {
		return []string{private.python(), "-m", "jupyterlab"}
	}
	if python, err := findPython(); err == nil && exec.CommandContext(ctx, python, "-c", "import jupyterlab").Run() == nil {
		return []string{python, "-m", "jupyterlab"}
	}
	return nil
}

func setUpJupyterLab(ctx context.Context, log io.Writer) ([]string, error) {
	python, err := findPython()
	if err != nil {
		return nil, fmt.Errorf("JupyterLab needs Python, and %w\n`fhelab run NOTEBOOK.ipynb` runs a notebook without it", err)
	}
	private, err := privateEnvironment()
	if err != nil {
		return nil, err
	}
	fmt.Fprintf(log, "JupyterLab was not found. Setting it up in a private environment, %s; this takes a minute, once.\n", private)
	for _, step := range []struct {
		command []string
		advice  string
	}{
		{[]string{python, "-m", "venv", "--clear", string(private)}, "Python cannot make an environment; on Debian and Ubuntu, run `apt install python3-venv`"},
		{
			[]string{private.python(), "-m", "pip", "install", "--quiet", "--disable-pip-version-check", jupyterLabRequirement},
			"pip could not install JupyterLab; check the network and run `fhelab lab` again",
		},
	} {
		command := exec.CommandContext(ctx, step.command[0], step.command[1:]...)
		command.Stdout, command.Stderr = log, log
		if err := command.Run(); ctx.Err() != nil {
			return nil, ctx.Err()
		} else if err != nil {
			return nil, fmt.Errorf("%s (%w)", step.advice, err)
		}
	}
	return []string{private.python(), "-m", "jupyterlab"}, os.WriteFile(private.marker(), nil, 0o666)
}
