package store

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/ncruces/go-sqlite3"
)

// checkedSize is the largest file that is read whole before the first write. A larger one would hold that write up.
const checkedSize = 32 << 20

// Check reads the whole file, and makes sure that it can be written.
func (s *Store) Check(ctx context.Context) error {
	if err := s.checkPages(ctx); err != nil {
		return err
	}
	return s.write(ctx, func(*writer) error { return nil })
}

func (s *Store) path() string { return filepath.Join(s.dir, fileName) }

func (s *Store) checkPages(ctx context.Context) error {
	var verdict string
	err := s.db.QueryRowContext(ctx, `PRAGMA quick_check(1)`).Scan(&verdict)
	if err == nil && verdict != "ok" {
		err = sqlite3.CORRUPT
	}
	if err != nil {
		return fmt.Errorf("%s: %w", s.path(), explain(err))
	}
	return nil
}

// checkBeforeWriting keeps a damaged file as it is, and readable as far as it goes. The caller holds s.writing.
func (s *Store) checkBeforeWriting(ctx context.Context) error {
	if s.sound || s.dir == "" {
		return nil
	}
	if sizeOf(s.path()) <= checkedSize {
		if err := s.checkPages(context.WithoutCancel(ctx)); err != nil {
			return err
		}
	}
	s.sound = true
	return nil
}

// checkEnd finds a file that is cut inside its last page, which SQLite would fill up with zeros.
// While there is a log, that page may be one that a full disk left half copied from it.
func (s *Store) checkEnd(ctx context.Context) error {
	var pageSize int64
	if err := s.db.QueryRowContext(ctx, `PRAGMA page_size`).Scan(&pageSize); err != nil {
		return err
	}
	if sizeOf(s.path())%pageSize != 0 && sizeOf(s.path()+"-wal") == 0 {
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
