// Package sqlitefs has the store's two file systems for SQLite: [Overlay], which keeps changes in memory where the disk
// takes none, and the one of [RegisterScratch], which keeps temporary files in the engagement's folder.
package sqlitefs

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"sync"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/vfs"
)

// An Overlay is a file system that reads files from the disk and keeps every change to them in memory. Through it,
// a database that cannot be written can still be recovered from its log, migrated and read. It is safe for concurrent use.
type Overlay struct {
	name string

	mu    sync.Mutex
	files map[string]*contents // nil for a file that was deleted
}

// NewOverlay registers an overlay with SQLite.
func NewOverlay() *Overlay {
	o := &Overlay{name: "overlay-" + rand.Text(), files: map[string]*contents{}}
	vfs.Register(o.name, o)
	return o
}

// Name is the value for a connection's "vfs" parameter.
func (o *Overlay) Name() string { return o.name }

// Close drops the changes. The connections must be closed first.
func (o *Overlay) Close() (err error) {
	vfs.Unregister(o.name)
	for path := range o.files {
		err = errors.Join(err, o.Delete(path, false))
	}
	return err
}

// Open implements vfs.VFS.
func (o *Overlay) Open(path string, flags vfs.OpenFlag) (vfs.File, vfs.OpenFlag, error) {
	found, err := o.find(path, flags&vfs.OPEN_CREATE != 0)
	if err != nil {
		return nil, flags, err
	}
	if found == nil {
		return nil, flags, sqlite3.CANTOPEN
	}
	locks, _, err := vfs.Find("memdb").Open("/"+o.name+path, vfs.OPEN_MAIN_DB|vfs.OPEN_CREATE|vfs.OPEN_READWRITE)
	return overlayFile{locks, found}, flags, err
}

// find returns nil for a file that does not exist.
func (o *Overlay) find(path string, create bool) (*contents, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	found, known := o.files[path]
	if !known {
		var err error
		found, err = openContents(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	if found == nil && create {
		found = &contents{blocks: map[int64][]byte{}}
	}
	o.files[path] = found
	return found, nil
}

// Delete implements vfs.VFS.
func (o *Overlay) Delete(path string, _ bool) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	deleted := o.files[path]
	o.files[path] = nil
	if deleted == nil || deleted.disk == nil {
		return nil
	}
	return deleted.disk.Close()
}

// Access implements vfs.VFS.
func (o *Overlay) Access(path string, _ vfs.AccessFlag) (bool, error) {
	found, err := o.find(path, false)
	return found != nil, err
}

// FullPathname implements vfs.VFS.
func (o *Overlay) FullPathname(path string) (string, error) { return vfs.Find("os").FullPathname(path) }
