package store

import (
	"context"
	"database/sql"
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

// SQLite's two checks of a file. The full one also compares each index with its table.
const (
	quickCheck = "quick_check"
	fullCheck  = "integrity_check"
)

// A damageChecker keeps belay from writing to a damaged file, which then stays readable as far as it goes.
//
// A process that meets damage leaves a marker beside the file. While the marker is there, every process checks
// the whole file before it writes, and removes the marker if the file is sound, as a restored backup is.
type damageChecker struct {
	pool *sql.DB
	path string      // of the database; empty in memory
	met  atomic.Bool // this process has met damage, though it may have been unable to leave the marker

	// The database's write lock guards these.
	checked bool
	found   error
}

func (d *damageChecker) marker() string { return d.path + "-damaged" }

// onSQLiteError receives SQLite's error log, which reports damage whichever statement meets it.
func (d *damageChecker) onSQLiteError(code sqlite3.ExtendedErrorCode, _ string) {
	if code.Code() == sqlite3.CORRUPT {
		d.mark()
	}
}

func (d *damageChecker) mark() {
	if d.path != "" && !d.met.Swap(true) {
		_ = createPrivate(d.marker())
	}
}

func (d *damageChecker) suspected() bool {
	_, err := os.Stat(d.marker())
	return err == nil || d.met.Load()
}

// checkPages runs quickCheck or fullCheck.
func (d *damageChecker) checkPages(ctx context.Context, pragma string) error {
	var verdict string
	err := d.pool.QueryRowContext(ctx, `PRAGMA `+pragma+`(1)`).Scan(&verdict)
	if err == nil && verdict != "ok" {
		err = sqlite3.CORRUPT
		d.mark()
	}
	if err != nil {
		return fmt.Errorf("%s: %w", d.path, explain(err))
	}
	return nil
}

// checkBeforeWriting returns an error if the file is damaged. The caller holds the database's write lock.
func (d *damageChecker) checkBeforeWriting(ctx context.Context) (err error) {
	switch {
	case d.found != nil:
		return d.found
	case d.suspected():
		err = d.checkPages(ctx, fullCheck)
		if err == nil {
			d.met.Store(false)
			_ = os.Remove(d.marker())
		}
	case !d.checked && sizeOf(d.path) <= checkedSize:
		err = d.checkPages(context.WithoutCancel(ctx), quickCheck)
	}
	d.checked = err == nil
	if errors.Is(err, sqlite3.CORRUPT) {
		d.found = err
	}
	return err
}

// checkEnd refuses a file that is cut inside its last page, which SQLite would fill up with zeros.
// A file with a log passes, since a full disk may have left that page half copied from the log.
func (d *damageChecker) checkEnd(ctx context.Context) error {
	var pageSize int64
	if err := d.pool.QueryRowContext(ctx, `PRAGMA page_size`).Scan(&pageSize); err != nil {
		return err
	}
	if sizeOf(d.path)%pageSize != 0 && sizeOf(d.path+"-wal") == 0 {
		return fmt.Errorf("its end is cut off: %w", sqlite3.CORRUPT)
	}
	return nil
}

// checkLog refuses a write-ahead log with a wrong header. SQLite would silently drop it, and the latest changes with it.
// A crash cannot cause this, since the header is on disk before any change follows it.
func checkLog(path string) error {
	const headerSize, magic = 32, 0x377f0682 // the last bit is the byte order
	log, err := os.Open(path)
	if err != nil {
		return nil // there is no log, or SQLite will say what is wrong
	}
	defer func() { _ = log.Close() }()
	start := make([]byte, headerSize+1)
	if n, _ := io.ReadFull(log, start); n <= headerSize || binary.BigEndian.Uint32(start)&^1 == magic {
		return nil
	}
	return fmt.Errorf("%s is damaged; restore the engagement from a backup, "+
		"or move this file away to go on without the latest changes", path)
}

// sizeOf returns 0 for a file that is missing.
func sizeOf(path string) int64 {
	info, err := os.Stat(path)
	if err != nil {
		return 0
	}
	return info.Size()
}
