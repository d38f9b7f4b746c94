// Package install registers the kernel with Jupyter, finds or sets up JupyterLab, and reports on the
// optional programs that fhelab can use.
package install

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"fhelab/internal/atomicfile"
)

//go:embed logo.svg
var logo []byte

// Location says where a kernelspec goes. The zero value is the user's Jupyter folder.
type Location struct {
	Prefix    string // under this folder's share/jupyter
	SysPrefix bool   // in the active Python environment
}

// Kernelspec registers the kernel and gives the kernelspec's folder. The folder holds its own copy of
// the running binary, since the original may be temporary, as it is under `go run`.
func Kernelspec(where Location) (folder string, err error) {
	if folder, err = where.folder(); err != nil {
		return "", err
	}
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	binary, err := os.ReadFile(self)
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return "", err
	}
	program := filepath.Join(folder, executable("fhelab"))
	// Windows cannot replace a program that a kernel is running, so an equal copy stays.
	if old, _ := os.ReadFile(program); !bytes.Equal(old, binary) {
		if err := atomicfile.WriteExecutable(program, binary); err != nil {
			return "", err
		}
	}
	if err := atomicfile.Write(filepath.Join(folder, "logo-svg.svg"), logo); err != nil {
		return "", err
	}
	spec, err := json.MarshalIndent(map[string]any{
		"argv":         []string{program, "kernel", "{connection_file}"},
		"display_name": "fhelab",
		"language":     "mlir",
		// A signal would also reach the kernel's children, and Windows has none.
		"interrupt_mode": "message",
		"metadata":       map[string]any{},
	}, "", "  ")
	if err != nil {
		return "", err
	}
	return folder, atomicfile.Write(filepath.Join(folder, "kernel.json"), append(spec, '\n'))
}

// RemoveKernelspec undoes Kernelspec. It gives the folder, and whether there was one.
func RemoveKernelspec(where Location) (folder string, found bool, err error) {
	if folder, err = where.folder(); err != nil {
		return "", false, err
	}
	if _, err := os.Lstat(folder); errors.Is(err, fs.ErrNotExist) {
		return folder, false, nil
	}
	return folder, true, os.RemoveAll(folder)
}

func (l Location) folder() (string, error) {
	data, err := l.dataFolder()
	if err != nil {
		return "", err
	}
	return filepath.Abs(filepath.Join(data, "kernels", "fhelab"))
}

func (l Location) dataFolder() (string, error) {
	switch {
	case l.SysPrefix:
		prefix, err := pythonPrefix()
		return filepath.Join(prefix, "share", "jupyter"), err
	case l.Prefix != "":
		return filepath.Join(l.Prefix, "share", "jupyter"), nil
	}
	if folder := os.Getenv("JUPYTER_DATA_DIR"); folder != "" {
		return folder, nil
	}
	home, err := os.UserHomeDir()
	switch shared := os.Getenv("XDG_DATA_HOME"); {
	case runtime.GOOS == "windows":
		roaming, err := os.UserConfigDir()
		return filepath.Join(roaming, "jupyter"), err
	case runtime.GOOS == "darwin":
		return filepath.Join(home, "Library", "Jupyter"), err
	case shared != "":
		return filepath.Join(shared, "jupyter"), nil
	}
	return filepath.Join(home, ".local", "share", "jupyter"), err
}

func pythonPrefix() (string, error) {
	for _, variable := range []string{"VIRTUAL_ENV", "CONDA_PREFIX"} {
		if prefix := os.Getenv(variable); prefix != "" {
			return prefix, nil
		}
	}
	python, err := findPython()
	if err != nil {
		return "", fmt.Errorf("--sys-prefix needs Python to say where its environment is: %w", err)
	}
	prefix, err := exec.Command(python, "-c", "import sys; print(sys.prefix)").Output()
	if err != nil {
		return "", fmt.Errorf("%s did not say where its environment is (%w); use --prefix DIR", python, err)
	}
	return strings.TrimSpace(string(prefix)), nil
}

func executable(name string) string {
	if runtime.GOOS == "windows" {
		return name + ".exe"
	}
	return name
}
