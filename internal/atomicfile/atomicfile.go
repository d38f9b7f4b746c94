// Package atomicfile writes files whole or not at all.
package atomicfile

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Write replaces the file at path with data. A reader sees the old content or the new, and a failure
// leaves the old. An existing file keeps its permissions, and a symbolic link is followed.
func Write(path string, data []byte) error { return write(path, data, 0o666) }

// WriteExecutable is Write for a program.
func WriteExecutable(path string, data []byte) error { return write(path, data, 0o777) }

func write(path string, data []byte, mode fs.FileMode) error {
	err := replace(path, data, mode)
	if err == nil {
		return nil
	}
	// The temporary file's name would only confuse.
	if cause := errors.Unwrap(err); cause != nil {
		err = cause
	}
	return fmt.Errorf("cannot write %s: %w", path, err)
}

func replace(path string, data []byte, mode fs.FileMode) error {
	old, _ := os.Stat(path)
	if old != nil && !old.Mode().IsRegular() {
		// A device or a pipe, such as /dev/stdout, must not be renamed over.
		return os.WriteFile(path, data, mode)
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	temporary := filepath.Join(filepath.Dir(path), ".fhelab-"+rand.Text())
	file, err := os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	err = fill(file, data, old)
	if closeErr := file.Close(); err == nil {
		err = closeErr
	}
	if err == nil {
		err = os.Rename(temporary, path)
	}
	if err != nil {
		os.Remove(temporary)
	}
	return err
}

func fill(file *os.File, data []byte, old fs.FileInfo) error {
	if old != nil {
		if err := file.Chmod(old.Mode().Perm()); err != nil {
			return err
		}
	}
	if _, err := file.Write(data); err != nil {
		return err
	}
	return file.Sync()
}
