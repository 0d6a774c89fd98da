package feed_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"belay/internal/demo/standin"
	"belay/internal/feed"
	"belay/internal/httpmsg"
	"belay/privacy"
)

func TestWhatIsForgottenIsGoneAndStaysGone(t *testing.T) {
	bothExtensions(t, func(r *rig) {
		r.browse("a", "private-matter", "c")
		r.sync(feed.Pulled{Added: 3})
		r.must(r.another().store.Forget(r.Context(), []int64{2}))
		r.settled("a", "c")
		r.browse("d")
		r.sync(feed.Pulled{Added: 1})
		r.settled("a", "c", "d")
		files, _ := filepath.Glob(filepath.Join(r.store.Dir(), "belay.db*"))
		for _, file := range files {
			if data, err := os.ReadFile(file); err != nil || bytes.Contains(data, []byte("private-matter")) {
				r.Errorf("%s still holds it: %v", file, err)
			}
		}
	})
}

func TestForgettingBreaksNeitherTheInboxNorAnIssue(t *testing.T) {
	r := newRig(t, standin.Options{Newer: true})
	r.browse("a", "b")
	r.burp.Organize(get("a"), ok("a"), "")
	r.burp.Organize(get("b"), ok("b"), "a note")
	pull := func() {
		_, err := r.link.Pull(t.Context(), feed.Inbox)
		r.must(err)
	}
	pull()
	for _, ids := range [][]int64{{1, 2}, nil} {
		_, err := r.store.NewImporter().AddIssue(t.Context(), httpmsg.Issue{Name: strings.Repeat("x", len(ids)), Exchanges: ids}, nil)
		r.must(err)
	}
	r.must(r.store.Forget(t.Context(), []int64{2}))
	pull()
	r.holds("a")
	if item, err := r.store.NewestInInbox(t.Context()); err != nil || item.Exchange != 1 {
		t.Errorf("the newest item is %+v, %v", item, err)
	}
	for issue, err := range r.store.Issues(t.Context()) {
		if err != nil || len(issue.Exchanges) != len(issue.Name)/2 {
			t.Errorf("an issue is %+v, %v", issue, err)
		}
	}
}

func TestAForgottenImportDoesNotComeFromBurpAndItsSecretsStayKnown(t *testing.T) {
	r := newRig(t, standin.Options{})
	add := func(request []byte, response string) {
		_, err := r.store.Add(t.Context(), httpmsg.Exchange{
			Time: time.Now(), Source: httpmsg.FromHAR, Target: httpmsg.Target{Host: "shop.example", Port: 443, TLS: true}, Request: request, Response: ok(response),
		})
		r.must(err)
	}
	add(get("a"), "a")
	add(get("b?password=only-here&token=also-there"), "")
	add(get("c?token=also-there"), "")
	r.must(r.store.Forget(t.Context(), []int64{1, 2}))
	r.browse("a")
	r.sync(feed.Pulled{})
	r.settled("c?token=also-there")
	carrier := map[string]int64{}
	seen, err := r.store.SightingsAfter(t.Context(), 0)
	r.must(err)
	for _, s := range seen {
		if s.Kind != privacy.Host {
			carrier[s.Spelling] = max(carrier[s.Spelling], s.Exchange)
		}
	}
	if from, known := carrier["only-here"]; !known || from != 0 || carrier["also-there"] != 3 {
		t.Errorf("the secrets are carried by %v", carrier)
	}
}
