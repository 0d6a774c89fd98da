package sqlitefs

import (
	"crypto/rand"
	"errors"
	"io"
	"os"

	"github.com/ncruces/go-sqlite3/vfs"
)

// RegisterScratch adds a file system that is SQLite's ordinary one, but with its temporary files in folder. The copy
// that VACUUM makes of an engagement is too large for memory, and must not leave the engagement's folder.
// name is the value for a connection's "vfs" parameter.
func RegisterScratch(folder string) (name string, unregister func()) {
	name = "scratch-" + rand.Text()
	vfs.Register(name, scratchFS{vfs.Find("os").(vfs.VFSFilename), folder})
	return name, func() { vfs.Unregister(name) }
}

type scratchFS struct {
	vfs.VFSFilename
	folder string
}

func (s scratchFS) OpenFilename(name *vfs.Filename, flags vfs.OpenFlag) (vfs.File, vfs.OpenFlag, error) {
	if name != nil {
		return s.VFSFilename.OpenFilename(name, flags)
	}
	created, err := os.CreateTemp(s.folder, "scratch-")
	if err != nil {
		return nil, flags, err
	}
	// Without a name, the file ends with the process. Windows removes no file that is open.
	return scratchFile{created, os.Remove(created.Name()) != nil}, flags, nil
}

// A scratchFile belongs to one connection and outlasts nothing, so it needs neither locks nor syncs.
type scratchFile struct {
	*os.File
	named bool // the file could not be removed while it was open
}

func (f scratchFile) Close() error {
	err := f.File.Close()
	if f.named {
		return errors.Join(err, os.Remove(f.Name()))
	}
	return err
}

func (f scratchFile) Size() (int64, error)                          { return f.Seek(0, io.SeekEnd) }
func (scratchFile) Sync(vfs.SyncFlag) error                         { return nil }
func (scratchFile) Lock(vfs.LockLevel) error                        { return nil }
func (scratchFile) Unlock(vfs.LockLevel) error                      { return nil }
func (scratchFile) CheckReservedLock() (bool, error)                { return false, nil }
func (scratchFile) SectorSize() int                                 { return 0 }
func (scratchFile) DeviceCharacteristics() vfs.DeviceCharacteristic { return 0 }
