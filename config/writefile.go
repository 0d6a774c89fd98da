package config

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
)

// writePrivate replaces a file's content in one step, or creates the file and its folders, so that only the owner may
// read it. A symbolic link stays a link, and a read-only file is left alone.
func writePrivate(name string, data []byte) error {
	if info, err := os.Stat(name); err == nil && (info.Mode()&0o200 == 0 || !info.Mode().IsRegular()) {
		return fmt.Errorf("%s is read-only; let belay write to it", name)
	}
	if err := replaceFile(name, data); err != nil {
		return fmt.Errorf("cannot write %s: %w; let belay write to it and its folder, or free some disk space", name, err)
	}
	return nil
}

func replaceFile(name string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	// Opening the file first checks its permissions and creates the target of a dangling link. A rename alone would do
	// neither.
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_ = file.Close()
	name, err = filepath.EvalSymlinks(name)
	if err != nil {
		return err
	}
	temporary, err := os.CreateTemp(filepath.Dir(name), ".belay-*")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(temporary.Name()) }()
	_, err = temporary.Write(data)
	if err := cmp.Or(err, temporary.Sync(), temporary.Close()); err != nil {
		return err
	}
	return os.Rename(temporary.Name(), name)
}
