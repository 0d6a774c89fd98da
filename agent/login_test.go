package agent

import (
	"errors"
	"strings"
	"testing"

	"belay/agent/events"
)

func TestTheTesterLogsAUserInAgain(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	logIn := func(user string, decide func(*events.Card)) turnRecord {
		return recorded(decide, func(emit func(events.Event)) error { return r.chat.LogIn(t.Context(), user, emit) })
	}
	if rec := logIn("alice", func(card *events.Card) { card.Decide(events.Deny) }); !errors.Is(rec.err, ErrNotLoggedIn) {
		t.Errorf("denied: %+v", rec)
	}
	if rec := logIn("carol", approveCard); !errors.Is(rec.err, ErrNotLoggedIn) || !strings.Contains(rec.results[0].Text, "alice") {
		t.Errorf("unknown: %+v", rec)
	}
	r.wantSent(0)

	rec := logIn("Alice", approveCard)
	r.must(rec.err)
	r.wantSent(len(rec.cards))
	wantIn(t, rec.results[len(rec.results)-1].Text, "alice is logged in again")
	wantIn(t, r.run("exchange_replay", object{"id": 14, "as": "alice"}).Text, `"owner":"alice"`)
}
