package install

import (
	"context"
	"fmt"
	"io"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"

	"fhelab/notebooks"
)

// Lab registers the kernel and hands this process over to JupyterLab, opened on a notebook or folder, or
// on the tour if that is "". The arguments go to JupyterLab.
func Lab(ctx context.Context, notebook string, arguments []string, log io.Writer) error {
	command, err := prepareLab(ctx, notebook, arguments, log)
	if err != nil {
		return err
	}
	if runtime.GOOS != "windows" {
		return fmt.Errorf("cannot start %s: %w", command[0], syscall.Exec(command[0], command, os.Environ()))
	}
	lab := exec.Command(command[0], command[1:]...)
	lab.Stdin, lab.Stdout, lab.Stderr = os.Stdin, os.Stdout, os.Stderr
	if err := lab.Run(); ctx.Err() == nil {
		return err
	}
	return nil
}

func prepareLab(ctx context.Context, notebook string, arguments []string, log io.Writer) ([]string, error) {
	path, err := notebookToOpen(notebook, log)
	if err != nil {
		return nil, err
	}
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if path, err = filepath.Abs(path); err != nil {
		return nil, err
	}
	command := findJupyterLab(ctx)
	if command == nil {
		if command, err = setUpJupyterLab(ctx, log); err != nil {
			return nil, err
		}
	}
	if _, err := Kernelspec(Location{}); err != nil {
		return nil, err
	}
	if info.IsDir() {
		command = append(command, "--ServerApp.root_dir="+path)
	} else {
		// With a default URL, the link that Jupyter prints leads to the notebook too, also over SSH.
		command = append(command, "--ServerApp.root_dir="+filepath.Dir(path), "--LabApp.default_url=/lab/tree/"+url.PathEscape(info.Name()))
	}
	if os.Geteuid() == 0 && !slices.Contains(arguments, "--allow-root") {
		command = append(command, "--allow-root")
	}
	return append(command, arguments...), nil
}

// notebookToOpen prefers the file on disk, as in a clone, to the example inside the binary.
func notebookToOpen(path string, log io.Writer) (string, error) {
	if path == "" {
		path = filepath.Join("notebooks", notebooks.Tour)
	}
	name, ok := notebooks.StandIn(path)
	if !ok {
		return path, nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", err
	}
	folder := filepath.Join(home, "fhelab-notebooks")
	if err := notebooks.WriteTo(folder); err != nil {
		return "", err
	}
	fmt.Fprintf(log, "The example notebooks are in %s. Your edits there are kept.\n", folder)
	return filepath.Join(folder, name), nil
}
