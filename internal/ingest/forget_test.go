package ingest_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"belay/internal/demo/standin"
	"belay/internal/httpmsg"
	"belay/internal/ingest"
	"belay/privacy"
)

// forget needs no reviser, as these engagements have no chats.
func (r *fixture) forget(ids ...int64) {
	_, err := r.store.Forget(r.Context(), ids, nil)
	r.must(err)
}

// wantOffDisk cannot see into a body that is long enough to be compressed.
func (r *fixture) wantOffDisk(texts ...string) {
	r.Helper()
	files, _ := filepath.Glob(filepath.Join(r.store.Dir(), "belay.db*"))
	for _, file := range files {
		data, err := os.ReadFile(file)
		r.must(err)
		for _, text := range texts {
			if bytes.Contains(data, []byte(text)) {
				r.Errorf("%s still holds %q", filepath.Base(file), text)
			}
		}
	}
}

func TestWhatIsForgottenIsGoneAndStaysGone(t *testing.T) {
	t.Parallel()
	bothOrders(t, func(r *fixture) {
		r.browse("a", "private-matter", "c")
		r.sync(ingest.Pulled{Added: 3})
		r.another().forget(2)
		r.isIdleWith("a", "c")
		r.browse("d")
		r.sync(ingest.Pulled{Added: 1})
		r.isIdleWith("a", "c", "d")
		r.wantOffDisk("private-matter")
	})
}

func TestForgettingBreaksNeitherTheInboxNorAnIssue(t *testing.T) {
	t.Parallel()
	r := newFixture(t, standin.Options{Newer: true})
	r.browse("a", "b")
	r.burp.Organize(get("a"), ok("a"), "")
	r.burp.Organize(get("b"), ok("b"), "a note")
	pull := func() {
		_, err := r.syncer.Pull(t.Context(), ingest.Inbox)
		r.must(err)
	}
	pull()
	for _, ids := range [][]int64{{1, 2}, nil} {
		_, err := r.store.Issues.NewImporter(nil).Add(t.Context(),
			httpmsg.Issue{Name: strings.Repeat("x", len(ids)), Exchanges: ids}, nil)
		r.must(err)
	}
	r.forget(2)
	pull()
	r.holds("a")
	if item, err := r.store.Inbox.Newest(t.Context()); err != nil || item.Exchange != 1 {
		t.Errorf("the newest item is %+v, %v", item, err)
	}
	for issue, err := range r.store.Issues.All(t.Context()) {
		if err != nil || len(issue.Exchanges) != len(issue.Name)/2 {
			t.Errorf("an issue is %+v, %v", issue, err)
		}
	}
}

func TestAForgottenImportDoesNotComeFromBurpAndOnlySharedSecretsStayKnown(t *testing.T) {
	t.Parallel()
	r := newFixture(t, standin.Options{})
	add := func(request []byte, response string) {
		_, err := r.store.Exchanges.Add(t.Context(), httpmsg.Exchange{
			Time: time.Now(), Source: httpmsg.FromHAR,
			Target: httpmsg.Target{Host: "shop.example", Port: 443, TLS: true}, Request: request, Response: ok(response),
		})
		r.must(err)
	}
	add(get("a"), "a")
	add(get("b?password=only-here&token=also-there"), "")
	add(get("c?token=also-there"), "")
	r.forget(1, 2)
	r.browse("a")
	r.sync(ingest.Pulled{})
	r.isIdleWith("c?token=also-there")
	carrier := map[string]int64{}
	seen, err := r.store.Sightings.After(t.Context(), 0)
	r.must(err)
	for _, s := range seen {
		if s.Kind != privacy.Host {
			carrier[s.Spelling] = max(carrier[s.Spelling], s.Exchange)
		}
	}
	if _, known := carrier["only-here"]; known || carrier["also-there"] != 3 {
		t.Errorf("the secrets are carried by %v", carrier)
	}
}

func TestLiveWebSocketMessagesGoWithAHandshakeAndStayGone(t *testing.T) {
	t.Parallel()
	bothOrders(t, func(r *fixture) {
		pull := func(want int) {
			r.Helper()
			if added, err := r.syncer.Pull(r.Context(), ingest.Sockets); added != want || err != nil {
				r.Fatalf("pulled %d messages with %v, want %d", added, err, want)
			}
		}
		r.browse("a")
		r.burp.Add(get("socket"), []byte("HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\n\r\n"))
		r.burp.AddSocketMessage(httpmsg.ToServer, `{"password":"Wren`+`catcher41"}`)
		r.burp.AddSocketMessage(httpmsg.ToServer, "ping")
		pull(2)
		for _, step := range []struct{ id, untied int64 }{{1, 0}, {2, 2}} {
			if untied, err := r.store.Forget(r.Context(), []int64{step.id}, nil); untied != step.untied || err != nil {
				r.Errorf("forgetting #%d took %d messages, with %v", step.id, untied, err)
			}
		}
		pull(0)
		r.wantOffDisk("Wrencatcher")
		r.burp.AddSocketMessage(httpmsg.ToServer, "ping")
		pull(1)
	})
}

func TestAnIssueGoesWithAllItsEvidenceAndStaysGone(t *testing.T) {
	t.Parallel()
	r := newFixture(t, standin.Options{})
	evidence := httpmsg.Exchange{Source: httpmsg.FromBurp, Request: get("private-matter"), Response: ok("")}
	issue := httpmsg.Issue{Name: "Reflected input", Severity: "LOW", Path: "/private-matter", Detail: "about the private-matter"}
	for _, wantNew := range []bool{true, false} {
		isNew, err := r.store.Issues.NewImporter(nil).Add(t.Context(), issue, []httpmsg.Exchange{evidence})
		r.must(errors.Join(err, r.store.Issues.Adopt(t.Context())))
		if isNew != wantNew {
			t.Errorf("the issue is new: %v", isNew)
		}
		if isNew {
			r.forget(1)
		}
		r.wantOffDisk("private-matter")
	}
}
