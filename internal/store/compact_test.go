package store

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"belay/internal/httpmsg"
)

// fillFormat13 stores exchanges as the release with that format did, and returns the size of the file.
func fillFormat13(t *testing.T, dir string, all []httpmsg.Exchange) int64 {
	old := format13(t, dir)
	tx := must(old.Begin())
	for i, x := range all {
		s, d := Summarize(x), digestOf(x)
		must(tx.Exec(`INSERT INTO exchanges
			(time, source, pulled, host, port, tls, guessed, method, path, status, type, size, partial, digest)
			VALUES (0, 'har', 0, ?, 443, 1, 0, ?, ?, ?, ?, ?, 0, ?)`, s.Target.Host, s.Method, s.Path, s.Status, s.Type, s.Size, d[:]))
		must(tx.Exec(`INSERT INTO messages (id, note, request, response, draft) VALUES (?1, 'note ' || ?1, ?, ?, 'draft')`,
			i+1, x.Request, x.Response))
	}
	check(t, errors.Join(tx.Commit(), old.Close()))
	return sizeOf(filepath.Join(dir, fileName))
}

// manyBatches returns exchanges with distinct short bodies, enough for three transactions of Store.Compact.
func manyBatches() (all []httpmsg.Exchange) {
	const size = 3000
	for i := range 5 * compactBytes / 2 / size {
		all = append(all, withBodies(fmt.Sprint("/", i), nil, fmt.Appendf(noise(1, size), "%d", i)))
	}
	return all
}

func sizeOfFolder(dir string) (size int64) {
	for _, path := range must(filepath.Glob(filepath.Join(dir, "*"))) {
		size += sizeOf(path)
	}
	return size
}

func TestCompactingShrinksAnOldFileAndChangesNoExchange(t *testing.T) {
	t.Parallel()
	dir, all := t.TempDir(), slices.Repeat(variedExchanges(), 3)
	before := fillFormat13(t, dir, all)
	s, other := open(t, dir), open(t, dir)
	wantMessages(t, other, all)
	revision := must(s.Revision(t.Context()))
	check(t, s.Compact(t.Context(), func(int) {}))
	if after := sizeOfFolder(dir); after > before/5 || countBodies(t, s) != variedBodies {
		t.Errorf("%d bytes became %d, with %d bodies", before, after, countBodies(t, s))
	}
	wantMessages(t, other, all)
	if x := must(s.Exchanges.Get(t.Context(), 41)); x.Note != "note 41" || x.Draft.Text != "draft" {
		t.Errorf("the note is %q and the draft %q", x.Note, x.Draft.Text)
	}
	if must(s.Revision(t.Context())) != revision {
		t.Error("every screen was made to read the store again")
	}
	check(t, other.Compact(t.Context(), func(int) { t.Error("it was compacted again") }))
	check(t, s.Check(t.Context()))
}

func TestCompactingGoesOnWhereItWasCutOff(t *testing.T) {
	t.Parallel()
	dir, all := t.TempDir(), manyBatches()
	before := fillFormat13(t, dir, all)
	s, other := open(t, dir), open(t, dir)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	reached := 0
	err := s.Compact(ctx, func(percent int) {
		check(t, other.Compact(t.Context(), func(int) { t.Error("two belays compact at once") }))
		reached = percent
		if percent > 0 {
			stop()
		}
	})
	if !errors.Is(err, context.Canceled) || reached == 0 || reached == 100 {
		t.Fatalf("it got to %d%%: %v", reached, err)
	}
	all = append(all, all[0], all[len(all)-1]) // one has been moved, and one has not
	addAll(t, other, all[len(all)-2:]...)
	wantMessages(t, other, all)

	check(t, other.Compact(t.Context(), func(percent int) {
		if percent > 0 && percent <= reached {
			t.Errorf("it is at %d%% again", percent)
		}
		if size := sizeOf(s.db.path); size > before*5/4 {
			t.Errorf("at %d%%, the file has grown from %d bytes to %d", percent, before, size)
		}
	}))
	wantMessages(t, s, all)
	if n := countBodies(t, s); n != len(all)-2 {
		t.Errorf("%d bodies for %d", n, len(all)-2)
	}
}

func TestForgettingReachesBodiesFromBeforeAndAfterCompacting(t *testing.T) {
	t.Parallel()
	dir, first, second := t.TempDir(), prose(1, compressedSize), prose(2, compressedSize)
	fillFormat13(t, dir, []httpmsg.Exchange{withBodies("/1", nil, first), withBodies("/2", nil, second)})
	s := open(t, dir)
	must(s.Forget(t.Context(), []int64{1}, nil))
	if onDisk(dir, "the end of 1") || !onDisk(dir, "the end of 2") {
		t.Error("the wrong text is on disk")
	}
	check(t, s.Compact(t.Context(), func(int) {}))
	wantBodyOnDisk(t, dir, second, true)
	must(s.Forget(t.Context(), []int64{2}, nil))
	wantBodyOnDisk(t, dir, second, false)
	if onDisk(dir, "the end of 2") {
		t.Error("the text from before is on disk")
	}
}

func TestNeitherACopyNorADamagedFileIsCompacted(t *testing.T) {
	t.Parallel()
	dir, all := t.TempDir(), variedExchanges()
	fillFormat13(t, dir, all)
	copied := must(OpenCopy(t.Context(), dir))
	check(t, copied.Compact(t.Context(), func(int) { t.Error("a copy was compacted, in memory") }))
	wantMessages(t, copied, all)
	check(t, copied.Close())

	s := open(t, dir)
	check(t, os.WriteFile(s.db.damage.marker(), nil, 0o600))
	check(t, s.Compact(t.Context(), func(int) { t.Error("a damaged file was compacted") }))
}

func TestAnOlderBelayCannotReadMessagesWithoutTheirBodies(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	old := format13(t, dir)
	addAll(t, open(t, dir), withBodies("/", nil, prose(1, verbatimSize)))
	var response []byte
	if err := old.QueryRow(`SELECT response FROM messages`).Scan(&response); err == nil {
		t.Errorf("it reads %q", response)
	}
}
