// Package scratch is SQLite's ordinary file system, but with its temporary files
// in a folder of our choice. The copy that VACUUM makes of an engagement is too
// large for memory, and must not leave the engagement's folder.
package scratch

import (
	"crypto/rand"
	"errors"
	"io"
	"os"

	"github.com/ncruces/go-sqlite3/vfs"
)

// Register adds the file system to SQLite, and returns the value for a connection's "vfs" parameter.
func Register(folder string) (name string, unregister func()) {
	name = "scratch-" + rand.Text()
	vfs.Register(name, fileSystem{vfs.Find("os").(vfs.VFSFilename), folder})
	return name, func() { vfs.Unregister(name) }
}

type fileSystem struct {
	vfs.VFSFilename
	folder string
}

func (s fileSystem) OpenFilename(name *vfs.Filename, flags vfs.OpenFlag) (vfs.File, vfs.OpenFlag, error) {
	if name != nil {
		return s.VFSFilename.OpenFilename(name, flags)
	}
	created, err := os.CreateTemp(s.folder, "scratch-")
	if err != nil {
		return nil, flags, err
	}
	// Without a name, the file ends with the process. Windows removes none that is open.
	return file{created, os.Remove(created.Name()) != nil}, flags, nil
}

// A file belongs to one connection and outlasts nothing, so it needs neither locks nor syncs.
type file struct {
	*os.File
	named bool
}

func (f file) Close() error {
	err := f.File.Close()
	if f.named {
		return errors.Join(err, os.Remove(f.Name()))
	}
	return err
}

func (f file) Size() (int64, error)                          { return f.Seek(0, io.SeekEnd) }
func (file) Sync(vfs.SyncFlag) error                         { return nil }
func (file) Lock(vfs.LockLevel) error                        { return nil }
func (file) Unlock(vfs.LockLevel) error                      { return nil }
func (file) CheckReservedLock() (bool, error)                { return false, nil }
func (file) SectorSize() int                                 { return 0 }
func (file) DeviceCharacteristics() vfs.DeviceCharacteristic { return 0 }
