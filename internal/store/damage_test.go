package store

import (
	"bytes"
	"errors"
	"os"
	"testing"

	"github.com/ncruces/go-sqlite3"

	"belay/internal/httpmsg"
)

func TestDamageStopsTheWritesOfEveryStoreThatIsOpen(t *testing.T) {
	const page = 16384
	dir := t.TempDir()
	writer, large := open(t, dir), exchange("/large", 0)
	large.Response = append(large.Response, noise(1, 6*page)...)
	id := must(writer.Exchanges.Add(t.Context(), large))
	must(writer.db.pool.Exec(`PRAGMA wal_checkpoint(TRUNCATE)`))
	file := must(os.OpenFile(writer.db.path, os.O_RDWR, 0))
	t.Cleanup(func() { _ = file.Close() })
	inBody := bytes.Index(must(os.ReadFile(writer.db.path)), large.Response[3*page:][:32]) // it may be in any free page
	must(file.WriteAt(bytes.Repeat([]byte{0xff}, page), int64(inBody/page*page)))

	reader := open(t, dir)
	if _, err := reader.Exchanges.Get(t.Context(), id); !errors.Is(err, sqlite3.CORRUPT) {
		t.Fatalf("reading gives %v", err)
	}
	writer.db.pool.SetMaxIdleConns(0) // their caches still hold the page as it was
	for name, s := range map[string]*Store{"the reader": reader, "the writer": writer} {
		if _, err := s.Exchanges.Add(t.Context(), httpmsg.Exchange{}); !errors.Is(err, sqlite3.CORRUPT) {
			t.Errorf("a write of %s gives %v", name, err)
		}
	}
}
