// Package heiropt knows how HEIR's heir-opt is installed.
package heiropt

import (
	"os"
	"os/exec"
	"path/filepath"
)

// Environment gives the variables that heir-opt needs to find the ABC and the Yosys scripts of its
// Python package, unless the user has set them.
func Environment() (env []string) {
	path, err := exec.LookPath("heir-opt")
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	packages, _ := filepath.Glob(filepath.Join(filepath.Dir(path), "..", "lib", "*", "site-packages", "heir"))
	if err != nil || len(packages) == 0 {
		return nil
	}
	for name, file := range map[string]string{"HEIR_ABC_BINARY": "abc_bin", "HEIR_YOSYS_SCRIPTS_DIR": "techmaps"} {
		if os.Getenv(name) == "" {
			env = append(env, name+"="+filepath.Join(packages[0], file))
		}
	}
	return env
}
