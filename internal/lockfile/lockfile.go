// Package lockfile lets one of several belays have something to itself. The system releases a lock when its process ends.
package lockfile

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/gofrs/flock"
)

// A Lock is a lock file. The zero value is always held, which suits an engagement in memory, since nobody shares that.
type Lock struct{ file *flock.Flock }

// New returns the lock with a file name in dir, or the zero Lock if dir is empty. It touches no file yet.
func New(dir, name string) Lock {
	if dir == "" {
		return Lock{}
	}
	return Lock{flock.New(filepath.Join(dir, name))}
}

// Held reports whether this Lock is taken.
func (l Lock) Held() bool { return l.file == nil || l.file.Locked() }

// Take takes the lock, or returns busy if somebody else has it. It makes the lock's folder if need be.
func (l Lock) Take(busy error) error {
	if l.Held() {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(l.file.Path()), 0o700); err != nil {
		return err
	}
	if locked, err := l.file.TryLock(); locked || err != nil {
		return err
	}
	return busy
}

// Claim is Take for a lock whose holder the tester may want to find. It adds the holder's process id to busy, and then advice.
func (l Lock) Claim(busy error, advice string) error {
	if l.Held() {
		return nil
	}
	// The id has a file of its own, because Windows lets nobody read a locked file.
	holder := strings.TrimSuffix(l.file.Path(), ".lock") + ".pid"
	err := l.Take(busy)
	if errors.Is(err, busy) {
		pid, _ := os.ReadFile(holder)
		return fmt.Errorf("%w (process %.20s)%s", busy, pid, advice)
	}
	if err == nil {
		_ = os.WriteFile(holder, []byte(strconv.Itoa(os.Getpid())), 0o600) // the file only improves a message
	}
	return err
}

// Release lets others take the lock. It does nothing if the lock is not taken.
func (l Lock) Release() error {
	if l.file == nil {
		return nil
	}
	return l.file.Unlock()
}
