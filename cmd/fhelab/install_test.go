package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestInstallCommands(t *testing.T) {
	prefix := t.TempDir()
	t.Setenv("JUPYTER_DATA_DIR", prefix)
	spec := filepath.Join(prefix, "share", "jupyter", "kernels", "fhelab", "kernel.json")
	for _, step := range []struct {
		args      []string
		status    int
		says      string
		installed bool
	}{
		{[]string{"install", "--user", "--prefix", prefix}, commandLineAtFault, "only one of", false},
		{[]string{"install", "--prefix="}, commandLineAtFault, "name a folder", false},
		{[]string{"install", "--prefix", prefix}, done, "Installed", true},
		{[]string{"uninstall"}, done, "Nothing to remove", true},
		{[]string{"uninstall", "--prefix", prefix}, done, "Removed", false},
		{[]string{"lab", "--port", "9000", "missing.ipynb"}, inputAtFault, "missing.ipynb", false},
		{[]string{"lab", "a.ipynb", "b.ipynb"}, commandLineAtFault, "too many", false},
	} {
		var out strings.Builder
		status := run(step.args, nil, &out, &out)
		if _, err := os.Stat(spec); status != step.status || !strings.Contains(out.String(), step.says) || (err == nil) != step.installed {
			t.Errorf("%v: status %d, kernelspec %v:\n%s", step.args, status, err, &out)
		}
	}
}
