package store

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"belay/internal/httpmsg"
	"belay/internal/store/filter"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func open(t *testing.T, dir string) *Store {
	s := must(Open(t.Context(), dir))
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func openMemory(t *testing.T) *Store {
	s := must(OpenMemory(t.Context()))
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func exchange(path string, second int) httpmsg.Exchange {
	return httpmsg.Exchange{
		Time: time.Unix(1_700_000_000+int64(second), 0), Source: httpmsg.FromHAR,
		Target:   httpmsg.Target{Host: "shop.example", Port: 443, TLS: true},
		Request:  []byte("GET " + path + " HTTP/1.1\r\nHost: shop.example\r\n\r\n"),
		Response: []byte("HTTP/1.1 200 OK\r\nContent-Type: text/plain\r\n\r\n\x00\xffbody of " + path),
	}
}

func TestKeepsBytesAcrossRestarts(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "clïent #1?")
	first, want := open(t, dir), exchange("/a", 0)
	want.Note, want.Partial.Response, want.Guessed = "a note", true, true
	want.ID = must(first.Exchanges.Add(t.Context(), want))
	salt := must(first.Properties.Get(t.Context(), Salt))
	if err := first.Close(); err != nil {
		t.Fatal(err)
	}

	second := open(t, dir)
	if got := must(second.Exchanges.Get(t.Context(), want.ID)); fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if again := must(second.Properties.Get(t.Context(), Salt)); len(salt) < 16 || !bytes.Equal(salt, again) {
		t.Errorf("the salt was %q and is %q", salt, again)
	}
	if _, err := second.Exchanges.Get(t.Context(), 99); !errors.Is(err, ErrNotFound) {
		t.Errorf("a missing id gives %v", err)
	}
}

func TestIsPrivate(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no mode bits")
	}
	dir := filepath.Join(t.TempDir(), "new")
	must(open(t, dir).Exchanges.Add(t.Context(), exchange("/", 0)))
	for _, path := range append(must(filepath.Glob(dir+"/*")), dir) {
		if mode := must(os.Stat(path)).Mode(); mode.Perm()&0o077 != 0 {
			t.Errorf("%s has mode %v", filepath.Base(path), mode)
		}
	}
}

func TestImportCountsCopies(t *testing.T) {
	s := open(t, t.TempDir())
	a, b, later := exchange("/a", 0), exchange("/b", 0), exchange("/a", 60)
	plain, timeless := a, exchange("/c", 0)
	plain.Target, timeless.Time = httpmsg.Target{Host: "shop.example", Port: 80}, time.Time{}
	for _, step := range []struct {
		name  string
		file  []httpmsg.Exchange
		added int
	}{
		{"twins stay two", []httpmsg.Exchange{a, a, b}, 3},
		{"the same file again", []httpmsg.Exchange{a, a, b}, 0},
		{"in another order", []httpmsg.Exchange{b, a, a}, 0},
		{"a third copy", []httpmsg.Exchange{a, a, a}, 1},
		{"the same bytes at another time", []httpmsg.Exchange{later}, 1},
		{"the same bytes to another port", []httpmsg.Exchange{plain}, 1},
		{"with no time", []httpmsg.Exchange{timeless, timeless}, 2},
		{"with no time, again", []httpmsg.Exchange{timeless, timeless}, 0},
	} {
		importer, added := s.Exchanges.NewImporter(nil), 0
		for batch := range slices.Chunk(step.file, 2) {
			added += must(importer.Add(t.Context(), batch)).Added
		}
		if added != step.added {
			t.Errorf("%s: added %d, want %d", step.name, added, step.added)
		}
	}
}

func TestExportAndLiveHistoryMeet(t *testing.T) {
	live := func(x httpmsg.Exchange) []*IncomingRow {
		x.Time, x.Source, x.Guessed, x.Target = time.Time{}, httpmsg.FromBurp, true, httpmsg.Target{Host: "shop.example", Port: 80}
		return []*IncomingRow{{Exchange: x}}
	}
	s, a, b := open(t, t.TempDir()), exchange("/a", 0), exchange("/b", 0)
	pull(t, s, live(a))
	if added := must(s.Exchanges.NewImporter(nil).Add(t.Context(), []httpmsg.Exchange{a, b})).Added; added != 1 {
		t.Errorf("the export added %d, want only the one not pulled", added)
	}
	if got := must(s.Exchanges.Get(t.Context(), 1)); got.Guessed || got.Target != a.Target || !got.Time.Equal(a.Time) {
		t.Errorf("the export did not settle the guess: %+v", got)
	}
	first, second := pull(t, s, live(b)), pull(t, s, live(b))
	if first != 0 || second != 1 {
		t.Errorf("pulling an imported exchange added %d, and its repeat %d; want 0 and 1", first, second)
	}
}

func TestFindWalksPagesBothWays(t *testing.T) {
	s := openMemory(t)
	var batch []httpmsg.Exchange
	for i := 1; i <= 600; i++ {
		batch = append(batch, exchange(fmt.Sprint("/", i), i))
	}
	must(s.Exchanges.NewImporter(nil).Add(t.Context(), batch))
	ids := func(r Range, source string) (found []int64) {
		for summary, err := range s.Exchanges.Find(t.Context(), Query{Range: r, Filter: must(filter.Parse(source))}) {
			found = append(found, must(summary, err).ID)
		}
		return found
	}
	if got := ids(Range{}, ""); len(got) != 600 || !slices.IsSorted(got) {
		t.Errorf("found %d", len(got))
	}
	if got := ids(Range{NewestFirst: true, From: 500}, `~bs "of /\d00$"`); !slices.Equal(got, []int64{500, 400, 300, 200, 100}) {
		t.Errorf("found %v", got)
	}
}

func TestSeveralOpenOneNewEngagement(t *testing.T) {
	dir := t.TempDir()
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			must(open(t, dir).Exchanges.NewImporter(nil).Add(t.Context(), []httpmsg.Exchange{exchange("/a", 0), exchange("/b", 0)}))
		})
	}
	wg.Wait()
	if n := must(open(t, dir).Exchanges.Count(t.Context())); n != 2 {
		t.Errorf("stored %d, want 2", n)
	}
}

func TestMigratesForwardAndRefusesNewer(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir)
	id := must(s.Exchanges.Add(t.Context(), exchange("/a", 0)))
	broken := append(migrations(), `CREATE TABLE later (x); nonsense`)
	if err := migrate(t.Context(), s.db, broken); err == nil {
		t.Fatal("a broken migration passed")
	}
	if err := migrate(t.Context(), s.db, append(migrations(), `CREATE TABLE later (x)`)); err != nil {
		t.Fatalf("the broken migration was not rolled back: %v", err)
	}
	must(s.Exchanges.Get(t.Context(), id))
	if _, err := s.Exchanges.Add(t.Context(), exchange("/b", 0)); !errors.Is(err, errNewer) {
		t.Errorf("writing to a file that became newer while it was open gives %v", err)
	}
	_ = s.Close()

	before := must(os.ReadFile(filepath.Join(dir, fileName)))
	if _, err := Open(t.Context(), dir); !errors.Is(err, errNewer) {
		t.Errorf("a newer file gives %v", err)
	}
	if !bytes.Equal(before, must(os.ReadFile(filepath.Join(dir, fileName)))) {
		t.Error("the newer file was changed")
	}
}

func TestDamagedFileNamesTheNextStep(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, fileName), bytes.Repeat([]byte("junk"), 2000), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := Open(t.Context(), dir); err == nil || !strings.Contains(err.Error(), "backup") {
		t.Errorf("got %v", err)
	}
}
