package store

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/ncruces/go-sqlite3"

	"belay/internal/store/overlay"
)

// OpenToRead is Open for a caller that has nothing of its own to store. If the
// engagement cannot be opened for writing, it returns OpenCopy's.
func OpenToRead(ctx context.Context, dir string) (*Store, error) {
	s, err := Open(ctx, dir)
	if !Failed(err) {
		return s, err
	}
	copied, copyErr := OpenCopy(ctx, dir)
	if copyErr != nil {
		return nil, err
	}
	return copied, nil
}

// OpenCopy opens the engagement in dir without writing anything there, as on a full disk,
// in a read-only folder or with a damaged file. What the store writes stays in memory, and ends with it.
func OpenCopy(ctx context.Context, dir string) (*Store, error) {
	path := filepath.Join(dir, fileName)
	if _, err := os.Stat(path); err != nil {
		return nil, err
	}
	if err := checkLog(path + "-wal"); err != nil {
		return nil, err
	}
	files := overlay.New()
	s := &Store{release: files.Close, damage: damage{path: path}}
	source := fileURI(path) + "?vfs=" + files.Name() + "&_pragma=temp_store(memory)"
	err := applyLog(ctx, source)
	if err == nil {
		err = s.open(ctx, source+"&_pragma=journal_mode(memory)")
	} else {
		err = errors.Join(err, files.Close())
	}
	if err != nil {
		return nil, fmt.Errorf("cannot open %s: %w", path, explain(err))
	}
	return s, nil
}

// applyLog moves the write-ahead log into the database. With an exclusive lock, that needs no shared memory.
func applyLog(ctx context.Context, source string) error {
	conn, err := sqlite3.OpenContext(ctx, source+"&_pragma=locking_mode(exclusive)&_pragma=journal_mode(memory)")
	if err != nil {
		return err
	}
	return conn.Close()
}
