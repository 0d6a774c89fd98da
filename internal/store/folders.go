package store

import (
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// useLock names the lock file that is shared by every process that has the engagement open.
const useLock = "use.lock"

// errInUse says that a belay has the engagement open.
var errInUse = errors.New("it is open in another belay; quit that first")

var errBeingDeleted = errors.New("the engagement is being deleted; choose another with --engagement")

// markInUse creates the folder if need be, and takes a share of the lock that keeps Delete away.
func markInUse(dir string) (*flock.Flock, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(dir, useLock))
	locked, err := lock.TryRLock()
	if err == nil && !locked {
		err = errBeingDeleted
	}
	return lock, err
}

// An Engagement is an engagement's folder, as seen without opening it.
type Engagement struct {
	Name    string    `json:"name"`
	Size    int64     `json:"size"`
	Changed time.Time `json:"changed"`
}

// Engagements returns the engagements in a folder, by name. It writes nothing.
func Engagements(parent string) ([]Engagement, error) {
	folders, err := os.ReadDir(parent)
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	var all []Engagement
	for _, folder := range folders {
		files, unreadable := os.ReadDir(filepath.Join(parent, folder.Name()))
		if unreadable != nil && !folder.IsDir() {
			continue
		}
		e := Engagement{Name: folder.Name()}
		for _, file := range files {
			if info, err := file.Info(); err == nil && !info.IsDir() {
				e.Size += info.Size()
				if info.ModTime().After(e.Changed) {
					e.Changed = info.ModTime()
				}
			}
		}
		all = append(all, e)
	}
	return all, err
}

// Delete removes an engagement's folder, unless it is in use. Once it has the
// engagement to itself it calls confirm, whose error stops it.
func Delete(dir string, confirm func() error) error {
	lock := flock.New(filepath.Join(dir, useLock))
	locked, err := lock.TryLock()
	if err != nil {
		return err
	}
	if !locked {
		return errInUse
	}
	err = confirm()
	if err == nil {
		err = removeAllButLock(dir)
	}
	if err := errors.Join(err, lock.Unlock()); err != nil {
		return err
	}
	return os.RemoveAll(dir) // Windows removes no file that is open
}

func removeAllButLock(dir string) error {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.Name() != useLock {
			err = errors.Join(err, os.RemoveAll(filepath.Join(dir, entry.Name())))
		}
	}
	return err
}
