package ingest_test

import (
	"slices"
	"strings"
	"testing"

	"belay/internal/demo/standin"
	"belay/internal/httpmsg"
	"belay/internal/ingest"
)

// pullThrough has Burp come back with another extension and these messages, and returns how many were new.
func (r *fixture) pullThrough(extension standin.Options, payloads ...string) int {
	r.Helper()
	r.must(r.syncer.Release())
	r.options = extension
	r.restartBurp()
	r.open(r.store.Dir())
	r.browse("a", "b", "c")
	for _, payload := range payloads {
		r.burp.AddSocketMessage(httpmsg.ToServer, payload)
	}
	added, err := r.syncer.Pull(r.Context(), ingest.Sockets)
	r.must(err)
	return added
}

func TestALiveMessageThatBurpCutsElsewhereStaysOne(t *testing.T) {
	long := strings.Repeat("word ", 1500)
	payloads := []string{long + "first", "ping", long + "second", long + "first"}
	older, newer, whole := standin.Options{}, standin.Options{Newer: true}, standin.Options{Agent: &standin.Agent{}}
	r := newFixture(t, older)
	for i, step := range []struct {
		extension standin.Options
		added     int
	}{{older, 4}, {newer, 0}, {whole, 0}, {older, 0}, {whole, 0}} {
		if added := r.pullThrough(step.extension, payloads...); added != step.added {
			t.Errorf("step %d added %d messages, want %d", i, added, step.added)
		}
	}
	var stored []string
	for m, err := range r.store.Sockets.All(t.Context()) {
		r.must(err)
		if m.Partial || m.Direction != httpmsg.ToServer {
			t.Errorf("message %d is partial (%t), or has the direction %s", m.ID, m.Partial, m.Direction)
		}
		stored = slices.Insert(stored, 0, string(m.Payload))
	}
	if !slices.Equal(stored, payloads) {
		t.Errorf("the %d stored messages are not the %d that were sent", len(stored), len(payloads))
	}
}

func TestALiveMessageThatOnlyStartsLikeAnotherIsNew(t *testing.T) {
	long, whole := strings.Repeat("word ", 1500), standin.Options{Agent: &standin.Agent{}}
	r := newFixture(t, whole)
	r.pullThrough(whole, long)
	if added := r.pullThrough(whole, long+"more"); added != 1 {
		t.Errorf("a longer message, after Burp's list was cleared, added %d", added)
	}
	if added := r.pullThrough(standin.Options{}, long[:2000]+"other "+long); added != 1 {
		t.Errorf("a cut message that differs added %d", added)
	}
}
