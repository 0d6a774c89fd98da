package ingest

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"github.com/gofrs/flock"

	"belay/burpapi"
)

// A syncLock lets one process at a time sync an engagement with Burp.
type syncLock struct {
	file *flock.Flock // nil for a store in memory, which nobody shares
	// pidFile names the holder. It is a file of its own because Windows lets nobody read a locked file.
	pidFile string
}

func newSyncLock(dir string) syncLock {
	if dir == "" {
		return syncLock{}
	}
	return syncLock{flock.New(filepath.Join(dir, "burp.lock")), filepath.Join(dir, "burp.pid")}
}

func (l syncLock) held() bool { return l.file == nil || l.file.Locked() }

func (l syncLock) acquire() error {
	if l.held() {
		return nil
	}
	locked, err := l.file.TryLock()
	if err != nil {
		return err
	}
	if !locked {
		pid, _ := os.ReadFile(l.pidFile)
		return fmt.Errorf("%w (process %s); what it pulls shows up here too", burpapi.ErrHeld, pid)
	}
	return os.WriteFile(l.pidFile, []byte(strconv.Itoa(os.Getpid())), 0o600)
}

func (l syncLock) release() error {
	if l.file == nil {
		return nil
	}
	return l.file.Unlock()
}
