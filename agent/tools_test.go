package agent

import (
	"strings"
	"testing"

	"belay/agent/events"
	"belay/config"
	"belay/internal/httpmsg"
	"belay/privacy"
)

func TestAResultFromBurpKeepsNoArgumentsOfAnotherChat(t *testing.T) {
	t.Parallel()
	const matter = "quarterlymerger"
	r := newSavedRig(t)
	r.ends(events.OK, "collaborator_generate", object{"customData": matter})
	r.chat = r.agent.Chats.Start()
	r.demo.Burp.Focus("rooms 4711 and 4712")
	r.ends(events.OK, "editor_get", object{}, "rooms 4711")
	wantNotIn(t, r.stored(), matter)

	r.hide("4711")
	for _, request := range r.bothWays() {
		wantIn(t, request, "rooms [REDACTED")
		wantNotIn(t, request, "4711")
	}
}

func TestAResumedResultFromBurpConfirmsNoGuess(t *testing.T) {
	t.Parallel()
	r := newSavedRig(t)
	r.demo.Burp.Focus("")
	r.ends(events.OK, "editor_set", object{"text": numbers()})
	r.chat = r.agent.Chats.Start()
	r.ends(events.OK, "editor_get", object{}, "4711 4712")
	r.hide("4711")
	for _, request := range r.bothWays() {
		wantNotSingledOut(t, "the next request", request)
	}
}

func TestInboxIsResolvedOnce(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.says()
	if err := r.turnWith(t.Context(), "see @inbox", nil).err; err == nil || !strings.Contains(err.Error(), "the inbox is empty") {
		t.Errorf("an empty inbox gave %v", err)
	}
	r.demo.Burp.Organize(r.shopRequest("/first"), []byte(fineResponse), "look here")
	r.turn("see @inbox, not me@inbox.example")
	r.demo.Burp.Organize(r.shopRequest("/second"), nil, "")
	r.turn("and @Inbox")
	r.agent.engagement.Vault.SetMode(privacy.Strict) // which renders every message again
	r.turn("well?")
	messages := r.lastRequest().Messages
	wantIn(t, messages[1].Content, "#21 GET", "/first")
	wantIn(t, messages[3].Content, "#22 GET", "/second")
}

func TestPureResultsAreWithheldOnceTheModeTightens(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.agent.engagement.Vault.SetMode(privacy.Off)
	got := r.ran("params_extract", object{"content": "GET /?password=4711 HTTP/1.1"})
	wantIn(t, got, "4711")
	r.agent.engagement.Vault.SetMode(privacy.Balanced)
	later := r.look("again")
	wantIn(t, later.body, "made under a looser privacy mode")
	wantNotIn(t, later.body, "4711")
}

func TestTheTesterCanPinAWrongRequest(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.says(calls("http1_request", r.toShop("POST /login HTTP/1.1\r\nHost: a\r\nContent-Length: 1\r\n\r\nabc")))
	rec := r.turnWith(t.Context(), "go", func(card *events.Card) {
		if card.Pinned {
			card.Decide(events.Approve)
		}
		card.Pin()
	})
	if len(rec.cards) != 2 || !rec.cards[0].Pinnable || r.lastSent().Get("Content-Length") != "1" || len(r.demo.Burp.Sent()) != 1 {
		t.Errorf("%+v", rec)
	}
	wantIn(t, strings.Join(rec.cards[1].Remarks, "\n"), "pinned")
	wantIn(t, strings.Join(rec.cards[1].Warnings, "\n"), "are left as written")
}

func TestAnEditIsJudgedAndAskedAboutAgain(t *testing.T) {
	t.Parallel()
	r := newRig(t, func(s *config.Settings) { s.Scope.Exclude = []string{"127.0.0.1:*/logout"} })
	typed := "Tk" + strings.Repeat("9fQ2", 6)
	edits := []*strings.Replacer{
		strings.NewReplacer("/api/orders/1041", "/logout"),
		strings.NewReplacer("/logout", "/api/orders/1043?token="+typed, "\r\n", "\n"),
	}
	r.says(calls("exchange_replay", object{"id": 14}))
	rec := r.turnWith(t.Context(), "go", func(card *events.Card) {
		if len(edits) == 0 {
			card.Decide(events.Approve)
			return
		}
		card.Edit(edits[0].Replace(card.Editable))
		edits = edits[1:]
	})
	if sent := r.demo.Burp.Sent(); len(rec.cards) != 3 || len(sent) != 1 ||
		string(sent[0].Request) != rec.cards[2].Requests[0].Bytes {
		t.Fatalf("%+v", rec)
	}
	wantIn(t, strings.Join(rec.cards[1].Warnings, ""), "not taken", "outside the scope")
	wantIn(t, rec.results[0].Text, "Chalk bag")
	wantNotIn(t, r.wire(), typed, r.cookieOf(14))
}

func TestSendingThroughTheListener(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	listener, err := r.demo.Burp.Listen()
	r.must(err)
	r.withoutBurp(t, func(s *config.Settings) { s.Burp.Send, s.Burp.Proxy = config.SendByListener, listener })
	r.ends(events.OK, "exchange_replay", object{"id": 14, "path": "/api/orders/1042"}, "#21 ", "sent by belay", "Harness")
	if x, err := r.store.Exchanges.Get(t.Context(), 21); err != nil || x.Source != httpmsg.FromBelay ||
		x.Note != "" || len(r.demo.Burp.Sent()) > 0 {
		t.Errorf("%+v, %v", x, err)
	}
	r.refusedUnasked("repeater_tab", r.get("/"), "switched off")
}

func TestATurnGoesOnAfterABrokenCall(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.says(calls("rm_rf", object{}), calls("exchange_get", `{"id": 1`),
		calls("url_encode", object{"content": strings.Repeat("a", 1<<20)}))
	rec := r.turn("go", events.Approve)
	if len(rec.cards) > 0 || rec.outcomes() != "error error error" || rec.text != "done" {
		t.Errorf("%d cards, outcomes %s, text %q", len(rec.cards), rec.outcomes(), rec.text)
	}
	wantIn(t, r.lastRequest().last(), "1 MiB")
}
