package store

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"sync/atomic"

	"github.com/ncruces/go-sqlite3"
)

// checkedSize is the largest file that is read whole before the first write. A larger one would hold that write up.
const checkedSize = 32 << 20

// damage is what is known of the state of a database's file.
//
// Whoever meets damage leaves a marker beside the file. While that is there,
// every process checks the whole file before it writes, and removes the marker
// if the file is sound, as a restored backup is.
type damage struct {
	path string      // of the database; empty in memory
	met  atomic.Bool // by this process, which may have been unable to leave the marker

	// These are guarded by Store.writing.
	checked bool
	found   error
}

func (d *damage) marker() string { return d.path + "-damaged" }

// hear takes SQLite's error log, which tells of damage whichever statement meets it.
func (d *damage) hear(code sqlite3.ExtendedErrorCode, _ string) {
	if code.Code() == sqlite3.CORRUPT {
		d.mark()
	}
}

func (d *damage) mark() {
	if d.path != "" && !d.met.Swap(true) {
		_ = createPrivate(d.marker())
	}
}

func (d *damage) suspected() bool {
	_, err := os.Stat(d.marker())
	return err == nil || d.met.Load()
}

// Check reads the whole file, and makes sure that it can be written.
func (s *Store) Check(ctx context.Context) error {
	if err := s.checkPages(ctx, "integrity_check"); err != nil {
		return err
	}
	return s.write(ctx, func(*writer) error { return nil })
}

// checkPages runs quick_check, or integrity_check, which also compares each index with its table.
func (s *Store) checkPages(ctx context.Context, pragma string) error {
	var verdict string
	err := s.db.QueryRowContext(ctx, `PRAGMA `+pragma+`(1)`).Scan(&verdict)
	if err == nil && verdict != "ok" {
		err = sqlite3.CORRUPT
		s.damage.mark()
	}
	if err != nil {
		return fmt.Errorf("%s: %w", s.damage.path, explain(err))
	}
	return nil
}

// checkBeforeWriting keeps a damaged file as it is, and readable as far as it goes. The caller holds s.writing.
func (s *Store) checkBeforeWriting(ctx context.Context) (err error) {
	d := &s.damage
	switch {
	case s.dir == "" || d.found != nil:
		return d.found
	case d.suspected():
		err = s.checkPages(ctx, "integrity_check")
		if err == nil {
			d.met.Store(false)
			_ = os.Remove(d.marker())
		}
	case !d.checked && sizeOf(d.path) <= checkedSize:
		err = s.checkPages(context.WithoutCancel(ctx), "quick_check")
	}
	d.checked = err == nil
	if errors.Is(err, sqlite3.CORRUPT) {
		d.found = err
	}
	return err
}

// checkEnd finds a file that is cut inside its last page, which SQLite would fill up with zeros.
// While there is a log, that page may be one that a full disk left half copied from it.
func (s *Store) checkEnd(ctx context.Context) error {
	var pageSize int64
	if err := s.db.QueryRowContext(ctx, `PRAGMA page_size`).Scan(&pageSize); err != nil {
		return err
	}
	if path := s.damage.path; sizeOf(path)%pageSize != 0 && sizeOf(path+"-wal") == 0 {
		return fmt.Errorf("its end is cut off: %w", sqlite3.CORRUPT)
	}
	return nil
}

// checkLog refuses a write-ahead log that is none. SQLite would drop it without a word, and the latest changes with it.
// A crash cannot cause this, since the header is on disk before any change follows it.
func checkLog(path string) error {
	const headerSize, magic = 32, 0x377f0682 // the last bit is the byte order
	log, err := os.Open(path)
	if err != nil {
		return nil // there is none, or SQLite will say what is wrong
	}
	defer func() { _ = log.Close() }()
	start := make([]byte, headerSize+1)
	if n, _ := io.ReadFull(log, start); n <= headerSize || binary.BigEndian.Uint32(start)&^1 == magic {
		return nil
	}
	return fmt.Errorf("%s is damaged; restore the engagement from a backup, or move this file away to go on without the latest changes", path)
}

// sizeOf returns 0 for a file that is missing.
func sizeOf(path string) int64 {
	info, err := os.Stat(path)
	if err != nil {
		return 0
	}
	return info.Size()
}
