package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ncruces/go-sqlite3"

	"belay/internal/wait"
	"belay/privacy"
)

// onDisk cannot see into a compressed body; wantBodyOnDisk can.
func onDisk(dir, text string) bool {
	for _, path := range must(filepath.Glob(filepath.Join(dir, "*"))) {
		if data, _ := os.ReadFile(path); bytes.Contains(data, []byte(text)) {
			return true
		}
	}
	return false
}

func TestADeletedChatLeavesNothingInAnyFile(t *testing.T) {
	t.Parallel()
	const chats = 8
	dir, random := t.TempDir(), rand.New(rand.NewPCG(3, 4))
	s, held := open(t, dir), []*HeldChat{}
	open(t, dir) // another belay, which keeps the log from ending
	for range chats {
		held = append(held, s.Chats.New())
	}
	for i := range 40 * chats {
		text := strings.Repeat(fmt.Sprintf("chat-%d-text ", i%chats), 1+random.IntN(1<<random.IntN(12)))
		check(t, held[i%chats].Keep(t.Context(), text, ""))
		check(t, held[i%chats].Append(t.Context(), []ChatEntry{{Data: []byte(text), Message: text}}))
	}
	for _, i := range random.Perm(chats) {
		marker := fmt.Sprintf("chat-%d-text", i)
		if len(must(held[i].Entries(t.Context()))) != 40 || !onDisk(dir, marker) {
			t.Fatalf("chat %d has lost entries", i)
		}
		held[i].Release()
		check(t, s.Chats.Delete(t.Context(), held[i].ID()))
		if onDisk(dir, marker) {
			t.Errorf("chat %d is still on disk", i)
		}
	}
}

func TestADeletedChatTakesTheSecretsThatOnlyItHad(t *testing.T) {
	t.Parallel()
	const alone, echoed, shared = "Alone" + "Heath51!", "Echoed" + "Heath52!", "Shared" + "Heath53!"
	dir := t.TempDir()
	s := open(t, dir)
	must(s.Exchanges.Add(t.Context(), exchange("/"+echoed, 0)))
	deleted, other := s.Chats.New(), s.Chats.New()
	check(t, deleted.Append(t.Context(), []ChatEntry{{Data: []byte(`"` + alone + echoed + shared + ` https://typed.example/"`)}}))
	check(t, other.Keep(t.Context(), shared, ""))
	seen := []privacy.Sighting{{Kind: privacy.Host, Spelling: "typed.example"}, {Kind: privacy.Custom, Spelling: "hidden-word"}}
	for _, password := range []string{alone, echoed, shared} {
		seen = append(seen, privacy.Sighting{Kind: privacy.Password, Spelling: password})
	}
	check(t, s.Sightings.Add(t.Context(), seen))
	deleted.Release()
	check(t, s.Chats.Delete(t.Context(), deleted.ID()))
	if onDisk(dir, alone) || onDisk(dir, "typed.example") {
		t.Error("what only the chat had is still on disk")
	}
	known := fmt.Sprint(must(s.Sightings.After(t.Context(), 0)))
	for _, value := range []string{echoed, shared, "hidden-word"} {
		if !strings.Contains(known, value) {
			t.Errorf("%s is no longer known", value)
		}
	}
}

func TestDeletingAChatRemovesTheDraftsThatFormat13Left(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	old := format13(t, dir)
	must(old.Exec(`INSERT INTO chats (draft, updated) VALUES (?, 0)`, strings.Repeat("an old draft ", 20000)))
	must(old.Exec(`UPDATE chats SET draft = ''`))
	check(t, old.Close())
	check(t, open(t, dir).Chats.Delete(t.Context(), 1))
	if onDisk(dir, "an old draft") {
		t.Error("the draft is still on disk")
	}
}

func TestAWipeThatIsCutOffIsFinishedByAnotherBelay(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	s, other := open(t, dir), open(t, dir)
	id := must(s.Exchanges.Add(t.Context(), exchange("/private-matter", 0)))
	reading := must(other.db.pool.Query(`SELECT id FROM exchanges`))
	reading.Next()
	ctx, stop := context.WithCancel(t.Context())
	go func() {
		for must(other.Exchanges.Count(t.Context())) > 0 {
			runtime.Gosched()
		}
		stop()
	}()
	if _, err := s.Forget(ctx, []int64{id}, nil); err == nil || !onDisk(dir, "private-matter") {
		t.Fatalf("the wipe was not cut off: %v", err)
	}
	check(t, errors.Join(reading.Err(), reading.Close()))
	check(t, must(Open(t.Context(), dir)).Close())
	if onDisk(dir, "private-matter") {
		t.Error("the exchange is still on disk")
	}
}

func TestForgetWipesBesideABelayThatReadsWritesAndCheckpoints(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	s, busy := open(t, dir), open(t, dir)
	ctx, stop := context.WithCancel(t.Context())
	var work sync.WaitGroup
	defer work.Wait()
	defer stop()
	for _, statement := range []string{
		`PRAGMA wal_checkpoint(FULL)`,
		`SELECT count(*) FROM messages`,
		`UPDATE checks SET version = version + 1`,
	} {
		work.Go(func() {
			for wait.For(ctx, time.Millisecond) == nil {
				_, _ = busy.db.pool.Exec(statement)
			}
		})
	}
	for i := range 4 {
		path := fmt.Sprint("/private-matter-", i)
		must(s.Forget(t.Context(), []int64{must(s.Exchanges.Add(t.Context(), exchange(path, i)))}, nil))
		if onDisk(dir, path) {
			t.Errorf("%s is still on disk", path)
		}
	}
}

func TestAnotherBelayLearnsAForgottenSecretAgainWhenItReturns(t *testing.T) {
	t.Parallel()
	const path = "/?password=Return" + "Heath54!"
	dir := t.TempDir()
	s, other := open(t, dir), open(t, dir)
	id := must(other.Exchanges.Add(t.Context(), exchange(path, 0)))
	check(t, other.Sightings.Learn(t.Context()))
	must(s.Forget(t.Context(), []int64{id}, nil))
	must(other.Exchanges.Add(t.Context(), exchange(path, 1)))
	check(t, other.Sightings.Learn(t.Context()))
	if known := fmt.Sprint(must(s.Sightings.After(t.Context(), 0))); !strings.Contains(known, "Heath54") {
		t.Errorf("the store knows %s", known)
	}
}

func TestAFileLargerThanSQLitesMemoryIsWiped(t *testing.T) {
	t.Parallel()
	const memory = 16 << 20
	dir := t.TempDir()
	s := open(t, dir)
	must(s.db.pool.Exec(`CREATE TABLE ballast AS WITH RECURSIVE n (i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n LIMIT 80)
		SELECT zeroblob(?) FROM n`, memory/64))
	id := must(s.Exchanges.Add(t.Context(), exchange("/private-matter", 0)))
	must(s.Forget(sqlite3.WithMaxMemory(t.Context(), memory), []int64{id}, nil))
	if onDisk(dir, "private-matter") || len(must(filepath.Glob(filepath.Join(dir, "scratch*")))) > 0 {
		t.Error("the exchange, or the copy of the file, is still on disk")
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
