// Package atomicfile writes files whole or not at all.
package atomicfile

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Write makes path hold data with the given mode, and reports whether the content
// changed. An equal file is left alone, so that watchers stay quiet. Missing
// directories are made, private when the file is.
func Write(path string, data []byte, mode fs.FileMode) (changed bool, err error) {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if old, err := os.ReadFile(path); err == nil && bytes.Equal(old, data) {
		return false, adjust(path, mode)
	}
	dirMode := fs.FileMode(0o755)
	if mode&0o077 == 0 {
		dirMode = 0o700
	}
	if err := os.MkdirAll(filepath.Dir(path), dirMode); err != nil {
		return false, err
	}
	draft, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*.tmp")
	if err != nil {
		return false, err
	}
	_, err = draft.Write(data)
	if err = errors.Join(err, draft.Chmod(mode), draft.Sync(), draft.Close()); err == nil {
		err = os.Rename(draft.Name(), path)
	}
	if err != nil {
		_ = os.Remove(draft.Name())
		return false, err
	}
	return true, nil
}

// adjust gives the owner what mode grants, and takes from all what it does not.
// A file that the user has closed to others stays closed.
func adjust(path string, mode fs.FileMode) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if wanted := mode & (info.Mode().Perm() | 0o700); wanted != info.Mode().Perm() {
		return os.Chmod(path, wanted)
	}
	return nil
}
