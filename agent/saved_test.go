package agent

import (
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"belay/agent/events"
	"belay/config"
	"belay/internal/engagement"
	"belay/privacy"
)

func newSavedRig(t testing.TB) *rig {
	r := newRig(t, func(s *config.Settings) { s.Tools.ScopeOnly = false })
	r.chat = r.agent.Chats.Start()
	return r
}

// restarted returns another belay on the same store, with the chat open.
func (r *rig) restarted() (*Agent, *Chat) {
	e := engagement.On(r.store, r.agent.engagement.Options)
	e.ShareBurp(r.agent.engagement)
	a, err := New(r.Context(), e, Options{})
	r.must(err)
	r.Cleanup(func() { _ = a.Close() })
	chat, _, err := a.Chats.Open(r.Context(), r.chat.ID())
	r.must(err)
	return a, chat
}

func (r *rig) next(chat *Chat) string {
	o, err := chat.Preview(r.Context(), "next")
	r.must(err)
	return fmt.Sprint(string(o.Bytes()), len(o.Suspects))
}

func (r *rig) past(chat *Chat) string {
	past, err := chat.Past(r.Context())
	r.must(err)
	return fmt.Sprintf("%+v", past)
}

func TestAResumedChatSendsWhatTheLiveOneWould(t *testing.T) {
	t.Parallel()
	const guess, weak, hidden = "Summer2024x", "Autumn2031q", "project-falcon"
	for _, writtenIn := range []privacy.Mode{privacy.Strict, privacy.Balanced, privacy.Off} {
		r, strong := newSavedRig(t), fmt.Sprintf("%x", strongToken("strong"))[:32]
		r.agent.engagement.Vault.SetMode(writtenIn)
		id := r.capture(r.demo.Target.Host, "GET /notes HTTP/1.1\r\nCookie: sid="+strongToken("sid")+"\r\n\r\n",
			page+weak+" "+strong+" "+hidden+" vault.later.example")
		host := r.demo.Target.Host
		if redactor, err := r.agent.engagement.Vault.Redactor(t.Context()); err == nil {
			host = redactor.Host(host).String()
		}
		probe := r.get("/search?q=" + guess)
		probe["targetHostname"] = host
		r.says(say{text: "is it " + guess + "?", calls: []scriptedCall{
			{"exchange_get", object{"id": id[1:]}},
			{"proxy_http_history", object{"count": 3}},
			{"base64_decode", object{"content": base64.StdEncoding.EncodeToString([]byte(guess))}},
			{"http1_request", probe},
			{"tool_lookup", object{"query": "hash"}},
			{"no_such_" + guess, object{}},
		}})
		if got := r.turn("see @14", events.Approve, events.Approve, events.Approve,
			events.Approve).outcomes(); got != "ok ok ok ok ok error" {
			t.Fatalf("%s: the calls ended %s", writtenIn, got)
		}
		same := func(after string) {
			for _, mode := range []privacy.Mode{privacy.Strict, privacy.Balanced, privacy.Off} {
				a, resumed := r.restarted()
				a.engagement.Vault.SetMode(mode)
				r.agent.engagement.Vault.SetMode(mode)
				// A resumed chat takes its briefing anew.
				if live, got := withoutBriefing(r.next(r.chat)), withoutBriefing(r.next(resumed)); got != live {
					at := 0
					for live[at] == got[at] {
						at++
					}
					t.Fatalf("written in %s, read in %s, after %s:\nlive    %.300s\nresumed %.300s", writtenIn, mode, after,
						live[max(0, at-100):], got[max(0, at-100):])
				}
			}
		}
		same("nothing")
		r.capture("vault.later.example", "POST /?token="+strong+" HTTP/1.1\r\n\r\npassword="+weak+"&pwd="+guess, page)
		r.must(r.agent.engagement.Vault.Hide(t.Context(), hidden))
		same("learning")
		r.must(r.store.Sightings.Rotate(t.Context()))
		same("a rotation")

		a, resumed := r.restarted()
		a.engagement.Vault.SetMode(min(writtenIn, privacy.Balanced))
		wantNotIn(t, r.next(resumed), weak, strong, hidden)
		if writtenIn != privacy.Off {
			wantIn(t, r.next(resumed), "is it "+guess, "q="+guess)
		}
	}
}

func TestAStandInFromBeforeARestartIsRestoredAndNoGrantLasts(t *testing.T) {
	t.Parallel()
	r := newSavedRig(t)
	r.says(calls("exchange_get", object{"id": 14}))
	r.turn("look", events.ApproveForChat)
	marker := r.lastRequest().find(`(\[STRIPPED:\w+\])`)[0]
	r.must(r.chat.SetProfile("auditor"))
	r.must(r.chat.Keep(t.Context(), "half a thought"))

	r.agent, r.chat = r.restarted()
	wantIn(t, r.past(r.chat), "look", "approved all reads for this chat", "done")
	r.says(calls("exchange_get", object{"id": 14}),
		calls("http1_request", r.toShop("GET /api/me HTTP/1.1\r\nCookie: sid="+marker+"\r\n\r\n")))
	rec := r.turn("again", events.Approve, events.Approve)
	if len(rec.cards) != 2 || rec.outcomes() != "ok ok" || r.chat.Profile() != "auditor" {
		t.Fatalf("%d cards, outcomes %q, profile %s", len(rec.cards), rec.outcomes(), r.chat.Profile())
	}
	wantNotIn(t, string(r.demo.Burp.Sent()[0].Request), "STRIPPED")
	wantNotIn(t, r.wire(), "approved")
}

// A crash can come after any entry, so each start of a chat is resumed.
func TestAChatThatIsCutOffAnywhereStaysValidAndRunsNothing(t *testing.T) {
	t.Parallel()
	r := newSavedRig(t)
	r.says(say{text: "two", calls: []scriptedCall{{"http1_request", r.get("/a")}, {"http1_request", r.get("/b")}}})
	r.turnWith(t.Context(), "go", striking(2))
	entries, err := r.chat.journal.Held().Entries(t.Context())
	r.must(err)
	var unknown bool
	for n := 1; n < len(entries); n++ {
		if strings.HasPrefix(string(entries[n-1].Data), `{"Question"`) {
			continue // it is written together with its reply
		}
		held := r.store.Chats.New()
		r.must(held.Append(t.Context(), entries[:n]))
		for range 2 { // mending twice adds nothing
			r.chat, _, err = r.agent.Chats.Open(t.Context(), held.ID())
			r.must(err)
			if past := r.past(r.chat); strings.Count(past, "ended during this turn") != 1 {
				t.Fatalf("after %d entries: %s", n, past)
			}
		}
		r.says()
		r.turn("and now?")
		var roles string
		for _, message := range r.lastRequest().Messages[1:] {
			roles += message.Role[:1]
		}
		if !slices.Contains([]string{"u", "uattu", "uattau"}, roles) {
			t.Errorf("after %d entries the roles are %s", n, roles)
		}
		unknown = unknown || strings.Contains(r.lastRequest().body, "outcome is unknown")
	}
	if sent := len(r.demo.Burp.Sent()); sent != 1 || !unknown {
		t.Errorf("%d requests were sent; an unknown outcome was told: %v", sent, unknown)
	}
}

func TestRetryDropsTheLastAnswerAndAsksForANewCard(t *testing.T) {
	t.Parallel()
	r := newSavedRig(t)
	retry := func() error {
		return r.chat.Retry(t.Context(), func(e events.Event) {
			if card, ok := e.(*events.Card); ok {
				card.Decide(events.Deny)
			}
		})
	}
	if retry() == nil {
		t.Error("an empty chat was retried")
	}
	r.says(say{text: "earlier"}, calls("http1_request", r.get("/a")), say{text: "first answer"})
	r.turn("hello")
	r.turn("try @last", events.Approve)

	r.says(say{status: 400, text: "no"})
	if retry() == nil {
		t.Fatal("the failure was lost")
	}
	wantIn(t, r.next(r.chat), "first answer")
	r.agent, r.chat = r.restarted()
	wantIn(t, r.next(r.chat), "first answer")

	r.says(calls("http1_request", r.get("/a")), say{text: "second answer"})
	r.must(retry())
	_, resumed := r.restarted()
	for _, chat := range []*Chat{r.chat, resumed} {
		wantIn(t, r.next(chat), "earlier", "#20 ", "not authorised", "second answer")
		wantNotIn(t, r.next(chat), "first answer", "#21 ")
	}
	wantIn(t, r.past(resumed), "first answer", "denied once")
	if sent := len(r.demo.Burp.Sent()); sent != 1 {
		t.Errorf("%d requests were sent", sent)
	}
}

func TestForgettingLeavesAChatWorkingWithoutTheExchange(t *testing.T) {
	t.Parallel()
	r := newSavedRig(t)
	r.says(say{calls: []scriptedCall{
		{"exchange_get", object{"id": 14}}, {"proxy_http_history", object{}}, {"exchange_get", object{"id": 1}},
	}})
	r.turn("see @14", events.ApproveForChat, events.Approve)
	_, open := r.restarted()
	wantIn(t, r.next(open), "#14 GET")
	r.forget(14)
	_, later := r.restarted()
	for _, chat := range []*Chat{r.chat, open, later} {
		wantIn(t, r.next(chat), "has deleted", "#1 GET")
		wantNotIn(t, r.next(chat), "#14 GET")
	}
	wantNotIn(t, r.past(later), "/api/orders/1041")
}

func TestExportIsRedactedAndKeepsUntrustedTextInCode(t *testing.T) {
	t.Parallel()
	r, token := newSavedRig(t), strongToken("token")
	r.agent.engagement.Vault.SetMode(privacy.Off)
	r.agent.Backends.models.Current().AgreeToOff()
	id := r.capture("shop.example", "GET / HTTP/1.1\r\nCookie: sid="+token+"\r\n\r\n", page+"\n````\n<img src=x>\n")
	r.says(say{text: "```\n![x](//x.example)\r# You\x1b[2J " + token, calls: []scriptedCall{{"`<img>", object{}}}})
	r.turn(strings.Repeat("`<img> ", 10) + token + " " + id)
	text, err := r.chat.Export(t.Context(), false)
	r.must(err)
	wantIn(t, text, "BALANCED", "[STRIPPED", `\x1b[2J`)
	wantNotIn(t, text, token[:9], "\x1b", "\r")
	var closer string
	for line := range strings.Lines(text) {
		switch {
		case closer != "":
			if strings.HasPrefix(strings.TrimSpace(line), closer) {
				closer = ""
			}
		case strings.HasPrefix(line, "```"):
			closer = strings.TrimSuffix(line, "text\n")
		default:
			wantNotIn(t, regexp.MustCompile("`` .* ``").ReplaceAllString(line, ""), "<img", "![")
		}
	}
	text, err = r.chat.Export(t.Context(), true)
	r.must(err)
	wantIn(t, text, "Not redacted", "sid="+token)
}

func BenchmarkResume500Messages(b *testing.B) {
	r := newSavedRig(b)
	for range 125 {
		r.says(calls("exchange_get", object{"id": 14}), say{text: "The ids look sequential."})
		r.turn("look", events.ApproveForChat)
	}
	for b.Loop() {
		chat, _, err := r.agent.Chats.Open(b.Context(), r.chat.ID())
		r.must(err)
		_, err = chat.Preview(b.Context(), "next")
		r.must(err)
	}
}
