package agent

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"belay/agent/events"
	"belay/agent/internal/model"
	"belay/agent/internal/tools/tooltest"
	"belay/config"
	"belay/internal/activity"
	"belay/internal/httpmsg"
	"belay/internal/seeded"
	"belay/privacy"
)

func TestNoSecretReachesAClient(t *testing.T) {
	t.Parallel()
	everyProtocol(t, func(t *testing.T, w clientProtocol) {
		r := newRig(t)
		g := r.clientBy(w, nil)
		count, err := r.store.Exchanges.Count(t.Context())
		r.must(err)
		readAll := func() string {
			all := g.read("proxy_http_history", object{"count": 100}) + g.read("cookie_jar_get", nil)
			for id := 1; id <= count; id++ {
				all += g.call("exchange_get", object{"id": id}).text
			}
			return all
		}
		balanced := readAll()
		wantNotIn(t, balanced, r.demo.Shop.Secrets()...)
		wantIn(t, balanced, "Dynamic rope", r.demo.Target.Host, "<legend>")
		r.agent.engagement.Vault.SetMode(privacy.Strict)
		wantNotIn(t, readAll(), append(r.demo.Shop.Secrets(), r.demo.Target.Host, "partner.example")...)
	})
}

func TestAClientUsesTheStandInsThatItSaw(t *testing.T) {
	t.Parallel()
	r := newRig(t, func(s *config.Settings) { s.Scope.Include = []string{"shop.example"} })
	r.agent.engagement.Vault.SetMode(privacy.Strict)
	secret := seeded.Token("secret")
	id := r.capture("shop.example", "GET / HTTP/1.1\r\nHost: shop.example\r\nCookie: sid="+secret+"\r\n\r\n",
		"HTTP/1.1 200 OK\r\n\r\n")
	g, cards := r.client(), r.agent.Gateway.Cards(t.Context())
	seen := g.read("exchange_get", object{"id": id[1:]})
	wantNotIn(t, g.read("exchange_get", object{"id": id[1:]}), "<legend>")
	alias, marker := regexp.MustCompile(`host-\w+\.local`).FindString(seen), regexp.MustCompile(`\[STRIPPED:\w+\]`).FindString(seen)
	card, got := g.decided(cards, events.Deny, "http1_request",
		object{"content": "GET /a HTTP/1.1\r\nCookie: sid=" + marker + "\r\n\r\n", "targetHostname": alias,
			"targetPort": 443, "usesHttps": true})
	if card == nil {
		t.Fatal(got.text)
	}
	wantIn(t, card.Requests[0].Bytes, "Host: shop.example", "sid="+secret)
}

func TestALikelySecretIsHiddenFromAClientVisibly(t *testing.T) {
	t.Parallel()
	r := newRig(t, unscoped)
	likely := likelySecret()
	id := r.capture("shop.example", "GET / HTTP/1.1\r\n\r\n", "HTTP/1.1 200 OK\r\n\r\n{\"thing\":\""+likely+"\"}")
	g := r.client()
	first := g.read("exchange_get", object{"id": id[1:]})
	wantIn(t, first, "now hidden: 1]", `"thing":"[REDACTED`)
	wantNotIn(t, first+g.read("response_body_search", object{"regex": "thing", "scopeOnly": false}), likely[:12])
	wantIn(t, fmt.Sprint(r.agent.Log.Entries()), "hidden from now on: 1")
}

func TestOffNeedsAnAgreementForClients(t *testing.T) {
	t.Parallel()
	r := newRig(t, eliciting)
	password, login := r.demo.Shop.Password("alice")[2:], object{"id": 9}
	r.agent.engagement.Vault.SetMode(privacy.Off) // the chat's backend is local, so nobody was asked
	g := r.clientBy(clientProtocol{"stream", withSessions}, answering(make(chan string, 9), accept(true)))
	wantIn(t, g.call("exchange_get", login).text, "has not agreed", "--mode")

	cards := r.agent.Gateway.Cards(t.Context())
	card, got := g.decided(cards, events.Deny, "exchange_get", login)
	if card.Subject != events.SendAll || card.Client != "visitor" || !got.failed {
		t.Errorf("card %+v, result %v", card, got)
	}
	first, second := g.start(t.Context(), "exchange_get", login), g.start(t.Context(), "exchange_get", login)
	r.awaitCards(2)
	arrives(t, cards).Decide(events.Approve)
	wantIn(t, arrives(t, first).text, password)
	wantIn(t, arrives(t, second).text, password)

	agreed := newRig(t, func(s *config.Settings) { s.Privacy.Mode = "off" })
	wantIn(t, agreed.client().read("exchange_get", login), agreed.demo.Shop.Password("alice")[2:])
}

func TestOffDoesNotSlipIntoACallThatWaits(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	g, cards := r.client(), r.agent.Gateway.Cards(t.Context())
	result := g.start(t.Context(), "exchange_replay", object{"id": 17})
	card := arrives(t, cards)
	r.agent.engagement.Vault.SetMode(privacy.Off)
	card.Decide(events.Approve)
	got := arrives(t, result).text
	wantIn(t, got, "sent by belay")
	wantNotIn(t, got, r.demo.Shop.Secrets()...)
}

// A client may hold a real secret, from its user or from a looser mode. The chat's model must not get it that way.
func TestWhatAClientWroteIsRedactedForOthers(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	g, cards := r.client(), r.agent.Gateway.Cards(t.Context())
	secret := strings.ToUpper("tbjwojybcdc54" + "rexyegnmhenha") // base32 with few digits
	r.capture("shop.example", "GET / HTTP/1.1\r\nCookie: sid="+secret+"\r\n\r\n", "")
	_, got := g.decided(cards, events.Approve, "http1_request", r.toShop("GET / HTTP/1.1\r\nCookie: sid="+secret+"\r\n\r\n"))
	r.says()
	r.turn("@" + regexp.MustCompile(`#(\d+)`).FindStringSubmatch(got.text)[1])
	wantNotIn(t, r.wire(), secret)
}

func TestHintsAreHonest(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	var free []string
	for _, entry := range r.agent.Tools.catalogue.List(nil) {
		if entry.Reads {
			free = append(free, entry.Name)
			if entry.Unsafe || entry.Tier.String() != "CONFIRM" || entry.WorksOn != "the store" {
				t.Errorf("%s runs without a card, and is no plain read of the store", entry.Name)
			}
		}
	}
	if len(free) != 18 {
		t.Errorf("these run without a card: %v", free)
	}
	listed := r.client().tools()
	for name, want := range map[string]string{
		"url_encode": "true false false", "exchange_get": "true false false", "editor_get": "true false false",
		"collaborator_poll": "true false true",
		"repeater_tab":      "false false false", "issue_create": "false false false", "scope_include": "false true false",
		"http1_request": "false true true", "exchange_replay": "false true true", "active_check": "false true true",
	} {
		if hints := listed[name].Annotations; fmt.Sprint(hints.ReadOnlyHint, *hints.DestructiveHint, *hints.OpenWorldHint) != want {
			t.Errorf("%s has the hints %+v", name, hints)
		}
	}
	wantIn(t, fmt.Sprint(listed["exchange_get"].InputSchema), "required:[id]")
}

func TestTheListFollowsTheSwitches(t *testing.T) {
	t.Parallel()
	everyProtocol(t, func(t *testing.T, w clientProtocol) {
		r, changed := newRig(t), make(chan bool, 9)
		g := r.clientBy(w, &mcp.ClientOptions{
			ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { changed <- true },
		})
		if listed := g.tools(); listed["http1_request"] == nil || listed["comparer_send"] != nil || listed["user_options_get"] != nil {
			t.Errorf("listed: %v", listed)
		}
		r.agent.Tools.SetUnsafe(false)
		arrives(t, changed)
		if g.tools()["http1_request"] != nil {
			t.Error("http1_request is still listed")
		}
		wantIn(t, g.call("http1_request", r.get("/")).text, "unsafe_blocked", "/unsafe on")
		r.agent.Tools.SetEnabled(false)
		arrives(t, changed)
		if listed := g.tools(); len(listed) > 0 {
			t.Errorf("listed: %v", listed)
		}
	})
}

func TestTheListFollowsBurp(t *testing.T) {
	t.Parallel()
	r, changed := newRig(t), make(chan bool, 9)
	g := r.clientBy(clientProtocol{"stream", withSessions},
		&mcp.ClientOptions{ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { changed <- true }})
	g.tools()
	r.must(r.demo.Burp.Close())
	for err := error(nil); err == nil; {
		_, err = r.agent.engagement.Syncer.Sync(t.Context(), nil)
	}
	arrives(t, changed)
	if listed := g.tools(); listed["repeater_tab"] != nil || listed["exchange_get"] == nil {
		t.Errorf("listed: %v", listed)
	}
}

func TestExternalToolsAreNotPassedOn(t *testing.T) {
	t.Parallel()
	r := notesRig(t, tooltest.NotesServer())
	r.says(calls("tool_lookup", object{"query": "echo"}))
	r.turn("go")
	spelling := r.lastRequest().find(`(ext_\w+)`)[0]
	g := r.client()
	r.agent.Gateway.Cards(t.Context())
	wantNotIn(t, fmt.Sprint(g.tools())+g.read("tool_lookup", object{"query": "echo notes ext:notes:echo"})+
		g.read("tool_lookup", nil), "ext_", "ext:", "echo")
	for _, name := range []string{"ext:notes:echo", spelling} {
		wantIn(t, g.call(name, nil).text, "protocol error", "no such tool")
		wantIn(t, fmt.Sprint(r.agent.Log.Entries()), "tool=unknown:"+activity.Hash(name)+" status=error")
	}
}

func TestAClientsBadArguments(t *testing.T) {
	t.Parallel()
	everyProtocol(t, func(t *testing.T, w clientProtocol) {
		g := newRig(t).clientBy(w, nil)
		for want, arguments := range map[string]any{
			"1 MiB limit": object{"content": strings.Repeat("a", 1<<20)}, "content is missing": nil, "not a JSON object": []int{1},
		} {
			if got := g.call("url_encode", arguments); !got.failed || !strings.Contains(got.text, want) {
				t.Errorf("%q is missing from %v", want, got)
			}
		}
		wantIn(t, g.read("url_encode", object{"content": "a&b"}), "a%26b")
	})
}

func TestTheLogCreditsTheTesterOnlyWithTheirOwnAnswers(t *testing.T) {
	t.Parallel()
	r := newRig(t, eliciting)
	r.says(calls("exchange_get", object{"id": 1}))
	r.turn("go", events.Hide)
	g := r.clientBy(clientProtocol{"stream", withSessions}, answering(make(chan string, 2), accept(true), accept(false)))
	g.read("http1_request", r.get("/"))
	g.call("http1_request", r.get("/"))
	entries := slices.DeleteFunc(r.agent.Log.Entries(), func(e activity.Entry) bool { return e.Kind != activity.Tool })
	wantIn(t, entries[0].Text, "status=denied", "decision=unanswered")
	wantIn(t, entries[1].Text, "status=ok", "decision=approved_in_client")
	wantIn(t, entries[2].Text, "status=denied", "decision=denied_in_client")
	if r := model.Answered(activity.Record{}, events.Overspend, events.Hide); r.Decision != "unanswered" {
		t.Errorf("with nobody to ask about the cap, the decision is %s", r.Decision)
	}
}

func TestTheLogTellsHowEachCallWasDecided(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.says(calls("exchange_get", object{"id": 1}), calls("exchange_get", object{"id": 2}), calls("http1_request", r.get("/")))
	r.turn("go", events.ApproveForChat, events.Deny)
	g := r.clientNamed("x\"\nTOOL forged\x1b[2J", clientProtocol{"stream", withSessions}, nil)
	text := g.read("exchange_get", object{"id": 1})
	g.call("http1_request", r.get("/"))
	r.agent.Tools.SetUnsafe(false)
	g.call("http1_request", r.get("/"))
	entries := slices.DeleteFunc(r.agent.Log.Entries(), func(e activity.Entry) bool { return e.Kind != activity.Tool })
	for i, want := range []string{
		"tool=exchange_get status=ok policy=allowed tier=CONFIRM decision=approved_from_now_on duration=",
		"tool=exchange_get status=ok policy=allowed tier=CONFIRM decision=approved_earlier duration=",
		"tool=http1_request status=denied policy=allowed tier=CONFIRM_EACH decision=denied_once duration=",
		"tool=exchange_get status=ok policy=allowed tier=CONFIRM decision=none duration=",
		"tool=http1_request status=blocked policy=allowed tier=CONFIRM_EACH decision=unanswered duration=",
		"tool=http1_request status=blocked policy=unsafe_blocked tier=CONFIRM_EACH decision=none duration=",
	} {
		wantIn(t, entries[i].Text, want)
	}
	wantIn(t, entries[3].Text, "arguments="+activity.Hash(`{"id":1}`), "result="+activity.Hash(text),
		`client="x\"\nTOOL forged\x1b[2J"`)
	wantNotIn(t, entries[0].Text, "client=")
}

func TestAPageReadAgainShowsWhatHasChanged(t *testing.T) {
	t.Parallel()
	r := newRig(t, unscoped)
	g := r.client()
	page := func() string { return g.read("proxy_http_history", object{"count": 1}) }
	id, err := r.store.Exchanges.Add(t.Context(), httpmsg.Exchange{
		Target: httpmsg.Target{Host: "shop.example", Port: 80}, Source: httpmsg.FromBelay,
		Request: []byte("GET /walrus HTTP/1.1\r\n\r\n"),
	})
	r.must(err)
	wantIn(t, page(), "/walrus → no response")
	r.must(r.store.Sent.Finish(t.Context(), id, []byte("HTTP/1.1 204 No Content\r\n\r\n"), false, ""))
	wantIn(t, page(), "/walrus → 204")
	r.must(r.agent.engagement.Vault.Hide(t.Context(), "walrus"))
	wantNotIn(t, page(), "walrus")
	r.must(r.store.Sent.Drop(t.Context(), id))
	wantNotIn(t, page(), "shop.example")
}

// likelySecret is named by no rule, and trips the tripwire.
func likelySecret() string { return seeded.Password("likely") }
