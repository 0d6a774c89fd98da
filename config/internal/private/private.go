// Package private writes files that only their owner may read.
package private

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
)

// Write replaces a file's content in one step, or creates the file and its
// folders. A symbolic link stays one, and a read-only file is left alone.
func Write(name string, data []byte) error {
	if info, err := os.Stat(name); err == nil && (info.Mode()&0o200 == 0 || !info.Mode().IsRegular()) {
		return fmt.Errorf("%s is read-only; let belay write to it", name)
	}
	if err := replace(name, data); err != nil {
		return fmt.Errorf("cannot write %s: %w; let belay write to it and its folder, or free some disk space", name, err)
	}
	return nil
}

func replace(name string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	// A rename would heed neither the file's permissions nor a link to a file that is yet to be made.
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_ = file.Close()
	if name, err = filepath.EvalSymlinks(name); err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(name), ".belay-*")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(draft.Name()) }()
	_, err = draft.Write(data)
	if err := cmp.Or(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), name)
}
