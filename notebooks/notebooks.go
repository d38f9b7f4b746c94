// Package notebooks holds the example notebooks and their data, so that the binary needs no clone.
package notebooks

import (
	"crypto/sha256"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"fhelab/internal/atomicfile"
)

// Tour is the notebook to start with.
const Tour = "01-tour.ipynb"

// manifestName is the file in which WriteTo keeps the digests of what it wrote.
const manifestName = ".fhelab-examples.json"

// Folders other than data are left out: running the notebooks here makes some, such as crates.
//
//go:embed [^.]*.* data
var files embed.FS

// StandIn gives the example that a path means where no such file exists: NAME.ipynb or
// notebooks/NAME.ipynb. Any other missing path is a mistake, which an example must not hide.
func StandIn(file string) (name string, ok bool) {
	folder, name := filepath.Dir(file), filepath.Base(file)
	_, onDisk := os.Lstat(file)
	_, embedded := fs.Stat(files, name)
	return name, onDisk != nil && embedded == nil && path.Ext(name) == ".ipynb" && (folder == "." || folder == "notebooks")
}

// WriteTo puts the examples into a folder. It renews a file that is as an earlier call wrote it, and
// never replaces one that was edited.
func WriteTo(folder string) error { return write(files, folder) }

func write(examples fs.FS, folder string) error {
	manifest := filepath.Join(folder, manifestName)
	var written map[string]string
	if data, err := os.ReadFile(manifest); err != nil || json.Unmarshal(data, &written) != nil || written == nil {
		written = map[string]string{} // then every file counts as edited
	}
	err := fs.WalkDir(examples, ".", func(name string, entry fs.DirEntry, err error) error {
		target := filepath.Join(folder, filepath.FromSlash(name))
		switch {
		case err != nil || path.Ext(name) == ".go":
			return err
		case entry.IsDir():
			return os.MkdirAll(target, 0o777)
		}
		data, err := fs.ReadFile(examples, name)
		if err != nil {
			return err
		}
		old, err := os.ReadFile(target)
		if !errors.Is(err, fs.ErrNotExist) && (digest(old) != written[name] || digest(old) == digest(data)) {
			return nil
		}
		written[name] = digest(data)
		return atomicfile.Write(target, data)
	})
	if err != nil {
		return err
	}
	data, err := json.Marshal(written)
	if err != nil {
		return err
	}
	return atomicfile.Write(manifest, data)
}

func digest(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }
