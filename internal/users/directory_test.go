package users

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"belay/internal/httpmsg"
	"belay/internal/store"
	"belay/internal/store/filter"
)

func TestARosterIsASnapshotAndIsKeptWhileNothingIsNew(t *testing.T) {
	d := New(openStore(t, alice))
	before := rosterOf(t, d)
	if rosterOf(t, d) != before {
		t.Error("the roster was made again")
	}
	add(t, d.store, "GET /a|Cookie: sid=alice-1 => 200|Set-Cookie: sid=alice-2", bob)
	const like = "GET /x|Cookie: sid=someone"
	now, then := credentialsFor(rosterOf(t, d), "alice", like), credentialsFor(before, "alice", like)
	if now != "live: sid=alice-2@2" || then != "live: sid=alice-1@1" || makers(before, 3) != "alice - -" {
		t.Errorf("now %s; before, %s and %s", now, then, makers(before, 3))
	}
}

func TestAnExchangeThatChangesIsReadAgain(t *testing.T) {
	for _, sender := range []string{"belay ", ""} {
		request, response, _ := strings.Cut(login("bob", "", "sid=bobby-1"), " => ")
		d := New(openStore(t, alice, sender+request, "belay GET /a|Cookie: sid=alice-1"))
		if sender == "" { // the browser has gone on before the login's response is stored
			add(t, d.store, "GET /a|Cookie: sid=bobby-1 => 200")
		}
		if got := makers(rosterOf(t, d), 3); got != "alice - alice" {
			t.Errorf("before: %s", got)
		}
		d.saveAfter(t.Context(), 0)
		must(t, d.store.Sent.Finish(t.Context(), 2, message(response, "HTTP/1.1 %s X"), false, ""))
		must(t, d.store.Sent.Drop(t.Context(), 3))
		for _, d := range []*Directory{d, New(d.store)} {
			if r := rosterOf(t, d); makers(r, 3) != "alice bob -" || len(r.Users()) != 2 {
				t.Errorf("sent by %q: got %s of %v", sender, makers(r, 3), r.Users())
			}
		}
	}
}

func TestANewProcessGoesOnFromTheCheckpoint(t *testing.T) {
	st := openStore(t)
	New(st).Follow(t.Context(), func() {
		add(t, st, alice)
		add(t, st, slices.Repeat([]step{"GET /a|Cookie: sid=alice-1 => 200"}, fewestToSave)...)
	})
	add(t, st, bob)
	d := New(st)
	if r := rosterOf(t, d); len(r.Users()) != 2 || d.unsaved != 1 {
		t.Errorf("it read %d exchanges, and found %v", d.unsaved, r.Users())
	}
	state, covers, err := st.Users.Checkpoint(t.Context(), rulesVersion)
	must(t, err)
	damaged := slices.Clone(state)
	damaged[len(damaged)/2]++
	for version, state := range map[int][]byte{rulesVersion: damaged, rulesVersion + 1: state} {
		must(t, st.Users.SaveCheckpoint(t.Context(), version, state, covers))
		if u, _ := rosterOf(t, New(st)).User("alice"); u.Exchanges != fewestToSave+1 {
			t.Errorf("with an unusable checkpoint of version %d: %+v", version, u)
		}
	}
}

func run(t *testing.T, d *Directory, command string) string {
	t.Helper()
	done, err := d.Run(t.Context(), strings.Fields(command))
	if err != nil {
		return "error: " + err.Error()
	}
	return done
}

func TestForgettingLeavesNothingOfAUser(t *testing.T) {
	st := openStore(t, alice, login("zebulon", "", "sid="+key("z")), "GET /a|Cookie: sid=alice-1 => 200")
	d, stale := New(st), New(st)
	run(t, d, "name zebulon zacharias")
	run(t, d, "role alice owner")
	rosterOf(t, stale)
	d.saveAfter(t.Context(), 0)
	_, err := st.Forget(t.Context(), []int64{1, 2}, nil)
	must(t, err)
	stale.saveAfter(t.Context(), 0)
	if all := rosterOf(t, d).Users(); len(all) != 1 || all[0].Name != "user-3" || all[0].Role != "owner" {
		t.Errorf("got %+v", all)
	}
	files, _ := filepath.Glob(filepath.Join(st.Dir(), "belay.db*"))
	for _, name := range files {
		content, err := os.ReadFile(name)
		must(t, err)
		for _, gone := range []string{"zebulon", "zacharias", key("z")} {
			if bytes.Contains(content, []byte(gone)) {
				t.Errorf("%s still holds %s", name, gone)
			}
		}
	}
}

func TestTheTestersDecisionsHoldInANewProcess(t *testing.T) {
	d := New(openStore(t, alice, bob, "GET /a|Cookie: sid=carol-1 => 200", "GET /b|Cookie: sid=carol-1 => 200",
		login("bob", "", "sid=bobby-2"), "GET /a|Cookie: odd="+key("o")+" => 200", "GET /b|Cookie: odd="+key("o")+" => 200",
		"GET / => 200"))
	for _, c := range [][3]string{
		{"name alice Owner", "alice is now called Owner", "Owner bob user-3 user-3 bob - - -"},
		{"merge user-3 bob", "user-3 is now a part of bob", "Owner bob bob bob bob - - -"},
		{"name bob robert", "bob is now called robert", "Owner robert robert robert robert - - -"},
		{"split robert", "split off user-3", "Owner robert user-3 user-3 robert - - -"},
		{"split #5 twin", "#5 and the rest of its session belong to twin", "Owner robert user-3 user-3 twin - - -"},
		{"assign 4 carol", "#4 and the rest of its session belong to carol", "Owner robert carol carol twin - - -"},
		{"assign #6 owner", "#6 and the rest of its session belong to Owner", "Owner robert carol carol twin Owner Owner -"},
		{"assign 3 robert", "#3 belongs to robert", "Owner robert robert carol twin Owner Owner -"},
		{"assign 8 carol", "#8 belongs to carol", "Owner robert robert carol twin Owner Owner carol"},
		{"assign 3 none", "#3 has no user", "Owner robert - carol twin Owner Owner carol"},
		{"role carol auditor", "carol has the role auditor", "Owner robert - carol twin Owner Owner carol"},
	} {
		done := run(t, d, c[0])
		if got, again := makers(rosterOf(t, d), 8), makers(rosterOf(t, New(d.store)), 8); done != c[1] || got != c[2] || again != got {
			t.Fatalf("%s: %q, then %s, and anew %s", c[0], done, got, again)
		}
	}
	add(t, d.store, login("alice", "", "sid=alice-2"))
	r := rosterOf(t, d)
	if carol, _ := r.User("carol"); carol.Role != "auditor" || !carol.RoleGiven || r.NameOfMaker(9) != "Owner" {
		t.Errorf("got %+v, and #9 by %s", carol, r.NameOfMaker(9))
	}
	if got := credentialsFor(r, "owner", "GET /x|Cookie: odd=x"); got != "live: odd="+key("o")+"@6" {
		t.Errorf("the assigned session gives %s", got)
	}
	for command, want := range map[string]string{
		"name carol NONE": "stands for no login", "name carol twin": "already", "name carol 12": "not just a number",
		"name nobody x": "no user is called", "merge carol CAROL": "one user already", "split twin": "no merge",
		"split 8": "no session", "assign 99 carol": "no such exchange", "assign x carol": "not the id",
		"name carol": "use name OLD NEW", "list": "use one of",
	} {
		if got := run(t, d, command); !strings.HasPrefix(got, "error: ") || !strings.Contains(got, want) {
			t.Errorf("%s: %s", command, got)
		}
	}
}

func TestQueriesFilterByUser(t *testing.T) {
	st := openStore(t, alice, bob, "GET / => 200", "belay GET /a|Cookie: sid=bobby-1 => 200")
	New(st)
	for text, want := range map[string][]int64{"~user BOB": {2, 4}, "~user none": {3}, "~user bo": nil, "~user bob & !~sent": {2}} {
		parsed, err := filter.Parse(text)
		must(t, err)
		var got []int64
		for s, err := range st.Exchanges.Find(t.Context(), store.Query{Filter: parsed}) {
			must(t, err)
			got = append(got, s.ID)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", text, got, want)
		}
	}
}

// busyStore holds 100,000 exchanges of four users, who log in again at every fiftieth.
func busyStore(b *testing.B) *store.Store {
	st := openStore(b)
	importer := st.Exchanges.NewImporter(nil)
	page := asHTML + strings.Repeat(`<p><a href="/some/where">some words</a></p>`, 100)
	var batch []httpmsg.Exchange
	for i := range 100_000 {
		user := fmt.Sprint("user", i/50%4)
		cookie := "sid=" + key(fmt.Sprint(i/50))
		s := fmt.Sprintf("GET /orders/%d|User-Agent: Mozilla/5.0|Accept: */*|Cookie: %s => 200%s", i, cookie, page)
		if i%50 == 0 {
			s = login(user, "", cookie)
		}
		batch = append(batch, exchangeOf(s))
		if len(batch) == 2000 {
			_, err := importer.Add(b.Context(), batch)
			must(b, err)
			batch = nil
		}
	}
	return st
}

func BenchmarkRoster(b *testing.B) {
	st := busyStore(b)
	b.Run("from the traffic", func(b *testing.B) {
		for b.Loop() {
			must(b, st.Users.SaveCheckpoint(b.Context(), 0, []byte{}, store.TrafficMark{}))
			rosterOf(b, New(st))
		}
	})
	b.Run("from the checkpoint", func(b *testing.B) {
		for b.Loop() {
			rosterOf(b, New(st))
		}
	})
	d := New(st)
	rosterOf(b, d)
	b.Run("with nothing new", func(b *testing.B) {
		for b.Loop() {
			rosterOf(b, d)
		}
	})
	b.Run("after one more exchange", func(b *testing.B) {
		for b.Loop() {
			add(b, st, "GET / => 200")
			rosterOf(b, d)
		}
	})
}
