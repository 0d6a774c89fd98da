package ingest_test

import (
	"testing"
	"time"

	"belay/internal/burptest"
	"belay/internal/httpmsg"
	"belay/internal/ingest"
	"belay/internal/porttest"
	"belay/internal/record"
	"belay/internal/store"
)

func TestRepeaterAndSelectionsArriveOnce(t *testing.T) {
	r := newOwnFixture(t)
	r.hold("a", "b", "c")
	w := r.watch(r.syncer)
	w.await(ingest.Live, 3)
	said := w.listenToInbox()
	for range 2 {
		r.own.Do(record.New("repeat").WithPair(page("a")))
	}
	r.own.Do(record.New("select").WithNumbers("id", 2))
	said("selected [2]")
	r.own.Do(record.New("select").WithPair(page("edited")).WithFlag("hotkey", true))
	said("selected [6]")
	if x := r.exchange(5); x.Source != httpmsg.FromRepeater || x.Target != page("a").Target {
		t.Errorf("#5 is from %s, at %v", x.Source, x.Target)
	}
	r.holds("a", "b", "c", "a", "a", "edited")
}

func TestTheJournalIsNotReadTwice(t *testing.T) {
	r := newOwnFixture(t)
	r.own.Do(record.New("repeat").WithPair(page("private")))
	r.own.Do(record.New("repeat").WithPair(page("a")))
	r.sync(ingest.Pulled{Added: 2})
	r.forget(1)
	r.hold("a") // the browser makes the same exchange
	r.link("http://" + porttest.Free(t))
	r.isIdleAfter(ingest.Pulled{Added: 1}, "a", "a")
	r.own = r.own.Restart()
	r.own.Do(record.New("repeat").WithPair(page("b")))
	r.isIdleAfter(ingest.Pulled{Added: 1}, "a", "a", "b")
}

func TestEachBurpsJournalKeepsItsEnd(t *testing.T) {
	r := newOwnFixture(t)
	r.own.Do(record.New("repeat").WithPair(page("private")))
	r.own.Do(record.New("repeat").WithPair(page("a")))
	r.sync(ingest.Pulled{Added: 2})
	r.forget(1)
	first := r.own.URL()
	other := burptest.Start(t, burptest.Options{Home: r.home})
	other.Do(record.New("repeat").WithPair(page("b")))
	for i, url := range []string{other.URL(), first} {
		r.link(url)
		r.must(r.syncer.Accept(t.Context()))
		r.isIdleAfter(ingest.Pulled{Added: 1 - i}, "a", "b")
	}
}

// awaitJournal waits, in an engagement of its own, until the extension has copied so many selected requests.
func (r *ownFixture) awaitJournal(entries int64) {
	witness := &ownFixture{fixture: &fixture{T: r.T}, home: r.home}
	witness.openStore(newEngagementDir(r.T))
	witness.link(r.own.URL())
	r.eventually("the selection", func() bool {
		_, err := witness.syncer.Sync(r.Context(), nil)
		r.must(err)
		newest, err := witness.store.Inbox.Newest(r.Context())
		return err == nil && newest.Number == entries
	})
}

func TestASelectionFindsItsRowAndBringsNothingBack(t *testing.T) {
	r := newOwnFixture(t)
	slow := page("slow")
	slow.Response = nil
	r.hold("private", "a", "b")
	waiting := r.own.Hold(slow)
	r.sync(ingest.Pulled{Added: 4})
	r.own.Do(record.New("select").WithNumbers("id", 1, waiting))
	r.awaitJournal(2)
	r.own.Do(record.New("respond").WithNumbers("id", waiting).With("response", ok("slow")))
	r.own.Do(record.New("settle"))
	r.forget(1)
	r.isIdleAfter(ingest.Pulled{}, "a", "b", "slow")

	w := r.watch(r.syncer)
	w.await(ingest.Live, 3)
	said := w.listenToInbox()
	r.own.Do(record.New("select").WithNumbers("id", 1)) // now the tester wants it back
	said("selected [5]")
}
func TestEqualRowsAreAttachedOnceAndAnOldSelectionIsNot(t *testing.T) {
	r := newOwnFixture(t)
	r.hold("a", "a", "b")
	w := r.watch(r.syncer)
	w.await(ingest.Live, 3)
	said := w.listenToInbox()
	r.own.Do(record.New("select").WithNumbers("id", 1))
	said("selected [2]")
	var selection []store.JournalEntry // put in at once, so that they are announced together
	for i, name := range []string{"a", "a", "b"} {
		selection = append(selection, store.JournalEntry{Number: int64(i + 1), Exchange: page(name), SelectedAt: time.Now()})
	}
	_, err := r.store.Inbox.PutJournal(t.Context(), "another", selection)
	r.must(err)
	said("selected [2 3]")

	old := store.JournalEntry{Number: 4, Exchange: page("b"), SelectedAt: time.Now().Add(-6 * time.Minute)}
	_, err = r.store.Inbox.PutJournal(t.Context(), "another", []store.JournalEntry{old})
	r.must(err)
	said("inbox: 1 from Burp")
}
