package agent

import (
	"fmt"
	"strings"
	"testing"

	"belay/agent/events"
	"belay/config"
	"belay/internal/demo/standin"
	"belay/internal/engagement"
	"belay/internal/httpmsg"
)

func with(arguments, more object) object {
	for name, value := range more {
		arguments[name] = value
	}
	return arguments
}

func (r *rig) http2(more object) object {
	arguments := with(r.toShop(""), more)
	delete(arguments, "content")
	return arguments
}

func TestRequestsAreRepairedBeforeTheCard(t *testing.T) {
	bothExtensions(t, func(t *testing.T, r *rig) {
		card, _ := r.approve("http1_request", r.toShop("POST /search?q=a b HTTP/2\nContent-Length: 99\n\na\nb"))
		sent := r.lastSent()
		if sent.Line != "POST /search?q=a%20b HTTP/1.1" || sent.Get("Content-Length") != fmt.Sprint(len(sent.Body)) || string(sent.Body) != r.named("a\nb", "a\r\nb") {
			t.Errorf("sent %q", card.Requests[0].Bytes)
		}
		wantIn(t, card.Remarks[0], "version to HTTP/1.1", "spaces", "set Host", "Content-Length from 99", r.named("", "as the extension would"))
		if card.Requests[0].Masked != card.Requests[0].Bytes {
			t.Errorf("the card shows %q", card.Requests[0].Masked)
		}
	})
}

func TestASecretThatARepairMovesIntoTheBodyIsWarnedOf(t *testing.T) {
	r := newRig(t)
	r.run("exchange_get", object{"id": 14})
	marker := r.lastHeard().find(`(\[STRIPPED:\w+\])`)[0]
	card, _ := r.approve("http1_request", r.toShop("POST /search HTTP/1.1\nno colon\nq=a\nCookie: sid="+marker))
	wantIn(t, strings.Join(card.Remarks, "\n"), "empty line before the body", "has no colon")
	wantIn(t, strings.Join(card.Warnings, "\n"), "body")
	wantIn(t, string(r.lastSent().Body), "q=a", r.cookieOf(14))
}

func TestHTTP2(t *testing.T) {
	bothExtensions(t, func(t *testing.T, r *rig) {
		card, result := r.approve("http2_request", r.http2(object{
			"pseudoHeaders": object{":method": "GET", "path": "/api/me"}, "headers": object{"X-B": "1", "Connection": "close"},
		}))
		wantIn(t, result, "log in first")
		wantIn(t, card.Requests[0].Bytes, "GET /api/me HTTP/2\r\n", "x-b: 1")
		wantIn(t, card.Remarks[0], "HTTP/2 form")
		wantIn(t, r.lastArguments(), "http2_request")
		r.refusedUnasked("http2_request", r.http2(object{"pseudoHeaders": object{"path": "/"}}), "needs a method")
	})
}

func TestTheTesterCanPinAWrongRequest(t *testing.T) {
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
	wantIn(t, strings.Join(rec.cards[1].Remarks, "\n"), "pinned", "framing is left as written")
}

func TestAnEditIsJudgedAndAskedAboutAgain(t *testing.T) {
	r := newRig(t, func(s *config.Settings) { s.Scope.Exclude = []string{"127.0.0.1:*/logout"} })
	typed := "Tk" + strings.Repeat("9fQ2", 6)
	edits := []*strings.Replacer{strings.NewReplacer("/api/orders/1041", "/logout"), strings.NewReplacer("/logout", "/api/orders/1043?token="+typed, "\r\n", "\n")}
	r.says(calls("exchange_replay", object{"id": 14}))
	rec := r.turnWith(t.Context(), "go", func(card *events.Card) {
		if len(edits) == 0 {
			card.Decide(events.Approve)
			return
		}
		card.Edit(edits[0].Replace(card.Editable))
		edits = edits[1:]
	})
	if sent := r.demo.Burp.Sent(); len(rec.cards) != 3 || len(sent) != 1 || string(sent[0].Request) != rec.cards[2].Requests[0].Bytes {
		t.Fatalf("%+v", rec)
	}
	wantIn(t, strings.Join(rec.cards[1].Warnings, ""), "not taken", "outside the scope")
	wantIn(t, rec.results[0].Text, "Chalk bag")
	wantNotIn(t, r.wire(), typed, r.cookieOf(14))
}

func TestARawRequestIsComparedWithTheNearestCapturedOne(t *testing.T) {
	r := newRig(t)
	for path, want := range map[string]int64{"/api/orders/1041": 14, "/api/orders/7": 14, "/reviews?page=2": 7, "/new/deep/path/here": 0} {
		if card, _ := r.approve("http1_request", r.get(path)); card.From != want {
			t.Errorf("%s is from #%d", path, card.From)
		}
	}
}

func TestStaging(t *testing.T) {
	bothExtensions(t, func(t *testing.T, r *rig) {
		stored, _ := r.store.Exchanges.Count(t.Context())
		r.approve("repeater_tab", with(r.get("/"), object{"tabName": "one"}))
		wantIn(t, r.lastArguments(), "repeater_tab", "tabName:one")
		card, _ := r.approve("repeater_tab_with_payload", with(r.toShop("POST / HTTP/1.1\n\nA AB"), object{"replacements": object{"A": "AB", "AB": "long"}}))
		wantIn(t, card.Requests[0].Bytes, "Content-Length: 7\r\n\r\nAB long")
		r.refusedUnasked("repeater_tab_with_payload", with(r.get("/"), object{"replacements": object{"absent": "x"}}), "not in content")

		r.ends(events.OK, "intruder", r.get("/?q=§ç§"))
		wantIn(t, r.lastSent().Line, "/?q=\xa7ç\xa7 ")
		r.ends(events.OK, "intruder_prepare", with(r.toShop("POST / HTTP/1.1\n\nq=abc"), object{"insertionPoints": []object{{"start": 19, "end": 22}}}))
		sent := r.lastSent()
		wantIn(t, string(sent.Body)+r.lastArguments(), r.named("q=\xa7abc\xa7", fmt.Sprintf("end:%d start:%d", len(sent.Head)+5, len(sent.Head)+2)))
		r.refusedUnasked("intruder_prepare", with(r.get("/"), object{"insertionPoints": []object{{"start": 5, "end": 500}}}), "within content")

		r.demo.Burp.Focus("old")
		r.ends(events.OK, "editor_set", object{"text": "new"})
		r.ends(events.OK, "editor_get", object{}, "new")
		r.refusedUnasked("editor_set", object{"text": "[STRIPPED:aaaaaaaaaa]"}, "repeater_tab")

		tab := r.http2(object{"pseudoHeaders": object{"method": "GET", "path": "/"}})
		r.ends(events.Outcome(r.named("ok", "error")), "create_repeater_tab_http2", tab)
		if now, _ := r.store.Exchanges.Count(t.Context()); now != stored {
			t.Error("a request that was only staged is in the history")
		}
	})
}

func TestScansStartOnlyInScope(t *testing.T) {
	r := agentRig(t, standin.Agent{})
	requests := func(more object) object {
		return r.http2(with(object{"requests": []string{"GET /a HTTP/1.1", "GET /b HTTP/1.1"}}, more))
	}
	card, result := r.approve("scan_audit_start_requests", requests(object{"builtInConfiguration": "legacy_passive_audit_checks"}))
	wantIn(t, result+card.Warnings[0], "Started audit with requests", "get no card")
	r.ends(events.OK, "scan_audit_start_mode", requests(object{"mode": "Active"}), "with requests")
	r.ends(events.OK, "scan_audit_start_mode", object{"mode": "passive"}, "Started audit")
	r.ends(events.OK, "scan_crawl_start", object{"seedUrls": []string{r.demo.Target.URL("/a?b")}}, "Started crawl")
	wantIn(t, r.lastArguments(), r.demo.Target.URL("/a?b"))
	r.refusedUnasked("scan_crawl_start", object{"seedUrls": []string{r.demo.Target.URL("/"), "https://other.example/"}}, "out_of_scope")
	r.refusedUnasked("scan_audit_start_mode", requests(object{"mode": "active", "targetHostname": "other.example"}), "out_of_scope")
	newRig(t).refusedUnasked("scan_crawl_start", object{"seedUrls": []string{"https://a.example/"}}, "burp-ai-agent")
}

func TestOnlyWhatMayHaveLeftIsStored(t *testing.T) {
	r := agentRig(t, standin.Agent{UnsafeOff: true})
	stored, _ := r.store.Exchanges.Count(t.Context())
	r.ends(events.Blocked, "http1_request", r.get("/"), "nothing was sent")
	if now, _ := r.store.Exchanges.Count(t.Context()); now != stored {
		t.Error("a request that Burp refused is in the history")
	}
}

func TestSendingThroughTheListener(t *testing.T) {
	r := newRig(t)
	listener, err := r.demo.Burp.Listen()
	r.must(err)
	settings := r.agent.engagement.Settings
	settings.Burp.Send, settings.Burp.Proxy = "proxy", listener
	r.agent, err = New(t.Context(), engagement.On(r.store, engagement.Options{Settings: settings, Ephemeral: true}), Options{})
	r.must(err)
	t.Cleanup(func() { _ = r.agent.Close() })
	r.chat = r.agent.Chats.Temporary()
	r.ends(events.OK, "exchange_replay", object{"id": 14, "path": "/api/orders/1042"}, "#21 ", "sent by belay", "Harness")
	if x, err := r.store.Exchanges.Get(t.Context(), 21); err != nil || x.Source != httpmsg.FromBelay || x.Note != "" || len(r.demo.Burp.Sent()) > 0 {
		t.Errorf("%+v, %v", x, err)
	}
	r.refusedUnasked("repeater_tab", r.get("/"), "switched off")
}
