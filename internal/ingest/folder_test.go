package ingest

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"belay/internal/store"
)

func TestFolderImportsEachVersionOnce(t *testing.T) {
	t.Parallel()
	st, err := store.Open(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = st.Close() }()
	dir := filepath.Join(t.TempDir(), "exports")
	write := func(name, text string) {
		if err := errors.Join(os.MkdirAll(dir, 0o700), os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	const start, entry = `{"log":{"entries":[`, `{"request":{"method":"GET","url":"http://a.test/"}},`
	synctest.Test(t, func(t *testing.T) {
		said := make(chan string, 100)
		tell := func(text string) { said <- text }
		hears := func(seconds time.Duration, want ...string) {
			t.Helper()
			time.Sleep(seconds * time.Second)
			synctest.Wait()
			if len(said) != len(want) {
				t.Fatalf("got %d lines, want %q", len(said), want)
			}
			for _, start := range want {
				if got := <-said; !strings.HasPrefix(got, start) {
					t.Errorf("got %q, want %q", got, start)
				}
			}
		}
		go NewFolder(st, dir).Run(t.Context(), time.Second, tell)
		hears(5, "cannot read the watched folder")
		for n := range 3 {
			write("a.har", start+strings.Repeat(entry, n))
			hears(1)
		}
		write("notes.txt", "to do")
		write("b.har.crdownload", start)
		hears(5, "a.har: 2 added; the file is cut", "notes.txt: not an export")
		write("notes.txt", "to do, and more")
		write("a.har", start+strings.Repeat(entry, 3)+"]}}")
		hears(5, "a.har: 1 added, 2 already stored")
		if err := NewFolder(st, dir).Once(t.Context(), time.Second, func(string, FileReport) {}); !errors.Is(err, ErrWatchedElsewhere) {
			t.Errorf("a second belay got %v", err)
		}
	})
	write("c.txt", "GET /c HTTP/1.1\r\nHost: a.test\r\n\r\n")
	var said []string
	err = NewFolder(st, dir).Once(t.Context(), 0, func(name string, r FileReport) { said = append(said, name+": "+r.String()) })
	if err != nil || strings.Join(said, "\n") != "c.txt: 1 added" {
		t.Errorf("after a restart: %q, %v", said, err)
	}
}
