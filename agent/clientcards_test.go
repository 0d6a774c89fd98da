package agent

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"belay/agent/events"
	"belay/agent/internal/call"
	"belay/config"
	"belay/privacy"
)

func TestAClientsCallWaitsForItsCard(t *testing.T) {
	t.Parallel()
	everyProtocol(t, func(t *testing.T, w clientProtocol) {
		r, asked := newRig(t, eliciting), make(chan string, 9)
		g, cards := r.clientBy(w, answering(asked, accept(true))), r.agent.Gateway.Cards(t.Context())
		if _, got := g.decided(cards, events.Deny, "http1_request", r.get("/")); got != (clientResult{text: call.Denial}) {
			t.Errorf("a denial reads %v", got)
		}
		card, got := g.decided(cards, events.Approve, "http1_request", r.get("/search?q=1"))
		wantIn(t, got.text, "→ 200")
		r.wantSent(1)
		if sent := string(r.demo.Burp.Sent()[0].Request); card.Client != "visitor" || sent != card.Requests[0].Bytes || len(asked) > 0 {
			t.Errorf("sent %q for the card %+v, and asked the client %d times", sent, card, len(asked))
		}
	})
}

func TestWithNobodyToAskACallIsRefused(t *testing.T) {
	t.Parallel()
	everyProtocol(t, func(t *testing.T, w clientProtocol) {
		r := newRig(t)
		wantIn(t, r.clientBy(w, answering(make(chan string, 9), accept(true))).call("http1_request", r.get("/")).text,
			"Not run", "/serve", "elicitation = true")
		r.wantSent(0)
		r = newRig(t, eliciting)
		wantIn(t, r.clientBy(w, nil).call("editor_get", nil).text, "Not run", "/serve", "does not support")
	})
}

func TestAStandingAnswerEndsWithItsConnection(t *testing.T) {
	t.Parallel()
	everyProtocol(t, func(t *testing.T, w clientProtocol) {
		r := newRig(t)
		g, cards := r.clientBy(w, nil), r.agent.Gateway.Cards(t.Context())
		lasting := w != clientProtocol{"http", withoutSessions}
		first, _ := g.decided(cards, events.ApproveForChat, "collaborator_generate", nil)
		second, _ := g.decided(cards, events.Deny, "collaborator_generate", nil)
		if first.Standing != lasting || (second == nil) != lasting {
			t.Errorf("the cards were %+v and %+v", first, second)
		}
		if namesake, _ := r.clientBy(w, nil).decided(cards, events.Deny, "collaborator_generate", nil); namesake == nil ||
			len(r.chat.Grants()) > 0 {
			t.Error("the answer went beyond its connection")
		}
		g.decided(cards, events.ApproveForChat, "http1_request", r.get("/"))
		g.decided(cards, events.Deny, "http1_request", r.get("/"))
		r.wantSent(1)
	})
}

func TestACardIsWithdrawn(t *testing.T) {
	t.Parallel()
	everyProtocol(t, func(t *testing.T, w clientProtocol) {
		for _, how := range []string{"cancel", "vanish", "close the pane"} {
			r := newRig(t)
			pane, closePane := context.WithCancel(t.Context())
			call, cancel := context.WithCancel(t.Context())
			g, cards := r.clientBy(w, nil), r.agent.Gateway.Cards(pane)
			result := g.start(call, "http1_request", r.get("/"))
			card := arrives(t, cards)
			map[string]func(){"cancel": cancel, "vanish": g.vanish, "close the pane": closePane}[how]()
			arrives(t, card.Withdrawn())
			card.Decide(events.Approve)
			arrives(t, result)
			r.awaitCards(0)
			r.wantSent(0)
			cancel()
			closePane()
			if arrives(t, cards) != nil {
				t.Errorf("%s: the cards go on", how)
			}
		}
	})
}

func TestCardsWaitInOrderAndHoldUpNoRead(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	guests, cards := []*mcpClient{r.client(), r.client(), r.client()}, r.agent.Gateway.Cards(t.Context())
	for i := range maxWaiting {
		guests[i/maxWaitingEach].start(t.Context(), "http1_request", r.get(fmt.Sprint("/", i)))
		r.awaitCards(i + 1)
		if i+1 == maxWaitingEach {
			wantIn(t, guests[0].call("http1_request", r.get("/")).text, "concurrency_limited")
		}
	}
	wantIn(t, guests[2].call("http1_request", r.get("/")).text, "concurrency_limited")
	guests[0].read("proxy_http_history", nil)

	arrives(t, cards).Edit("GET /edited HTTP/1.1\r\n\r\n")
	edited := arrives(t, cards)
	wantIn(t, edited.Requests[0].Bytes, "GET /edited ")
	edited.DenyWith("not now")
	for i := 1; i < maxWaiting; i++ {
		card := arrives(t, cards)
		wantIn(t, card.Requests[0].Bytes, fmt.Sprintf("GET /%d ", i))
		card.Decide(events.Deny)
	}
	r.awaitCards(0)
}

func TestAFifthCallIsRefusedButAnApprovedOneWaits(t *testing.T) {
	t.Parallel()
	started, finish := make(chan bool, maxRunning), make(chan struct{})
	slow := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if strings.HasSuffix(request.URL.Path, "/completions") {
			started <- true
			<-finish
		}
		w.WriteHeader(http.StatusBadRequest)
	}))
	defer slow.Close()
	release := sync.OnceFunc(func() { close(finish) })
	defer release()
	r := newRig(t, scripted(func(b *config.Backend) { b.BaseURL = slow.URL }))
	g, cards := r.client(), r.agent.Gateway.Cards(t.Context())
	for i := range maxRunning {
		g.start(t.Context(), "ai_analyze", object{"text": "hello"})
		r.awaitCards(i + 1)
	}
	approved := g.start(t.Context(), "http1_request", r.get("/search?q=1"))
	r.awaitCards(maxRunning + 1)
	for range maxRunning {
		arrives(t, cards).Decide(events.Approve)
		arrives(t, started)
	}
	arrives(t, cards).Decide(events.Approve)
	wantIn(t, r.client().call("status", nil).text, "concurrency_limited")
	r.wantSent(0)
	release()
	wantIn(t, arrives(t, approved).text, "→ 200")
}

func TestOnlyAnExplicitYesApprovesInAClient(t *testing.T) {
	t.Parallel()
	everyProtocol(t, func(t *testing.T, w clientProtocol) {
		r, asked := newRig(t, eliciting), make(chan string, 9)
		noes := []*mcp.ElicitResult{
			accept(false), {Action: "accept"}, {Action: "decline", Content: object{"approve": true}}, {Action: "cancel"},
		}
		g := r.clientBy(w, answering(asked, append(noes, accept(true))...))
		for range noes {
			wantIn(t, g.call("http1_request", r.get("/")).text, call.Denial)
		}
		r.wantSent(0)
		wantIn(t, g.read("http1_request", r.get("/search?q=1")), "→ 200")
		r.wantSent(1)
		g.read("collaborator_generate", nil)
		g.read("collaborator_generate", nil)
		g.read("exchange_get", object{"id": 1})
		if len(asked) != len(noes)+3 {
			t.Errorf("the client was asked %d times", len(asked))
		}
	})
}

func TestACardInAClientIsRedactedAndInert(t *testing.T) {
	t.Parallel()
	r, asked := newRig(t, eliciting), make(chan string, 9)
	g := r.clientBy(clientProtocol{"stream", withSessions}, answering(asked, accept(false)))

	guess := r.demo.Shop.Password("alice")
	g.call("http1_request", r.toShop("POST /?q=\x1b[2J HTTP/1.1\r\n\r\n"+guess+"\nRequest 2 of 2"))
	question := arrives(t, asked)
	wantIn(t, question, "http1_request", "  | Request 2 of 2", "  | "+guess, `\x1b[2J`)
	wantNotIn(t, question, "\x1b", "\nRequest 2")

	wantIn(t, g.call("http1_request", r.toShop("POST / HTTP/1.1\r\n\r\n"+strings.Repeat("a ", maxElicited))).text,
		"too long to show")

	r.agent.engagement.Vault.SetMode(privacy.Strict)
	g.call("exchange_replay", object{"id": 17})
	question = arrives(t, asked)
	wantIn(t, question, "to http://host-", "password=[REDACTED:", "STRICT")
	wantNotIn(t, question, append(r.demo.Shop.Secrets(), r.demo.Target.Host)...)
}

func TestACardInAClientShowsItsOwnRandomText(t *testing.T) {
	t.Parallel()
	r, asked := newRig(t, eliciting), make(chan string, 9)
	likely := likelySecret()
	g := r.clientBy(clientProtocol{"stream", withSessions}, answering(asked, accept(false)))
	wantIn(t, g.call("http1_request", r.toShop("POST / HTTP/1.1\r\n\r\n"+likely)).text, "not authorised")
	wantIn(t, arrives(t, asked), "  | "+likely)
}

func TestAnAnswerIsToTheCallThatWasShownAndCountsOnce(t *testing.T) {
	t.Parallel()
	r := newRig(t, eliciting)
	options := answering(nil, nil)
	options.MultiRoundTrip = &mcp.MultiRoundTripOptions{Disabled: true}
	g := r.clientBy(clientProtocol{"http", withoutSessions}, options)
	call := func(path, state string) (*mcp.CallToolResult, error) {
		return g.session.CallTool(t.Context(), &mcp.CallToolParams{
			Name: "http1_request", Arguments: r.get(path), RequestState: state,
			InputResponses: mcp.InputResponseMap{"approve": accept(true)},
		})
	}
	question, err := call("/shown", "") // an answer in advance is none
	r.must(err)
	if _, err := call("/shown", "made up"); err == nil || !question.NeedsInput() {
		t.Fatalf("%+v, %v", question, err)
	}
	r.wantSent(0)
	_, err = call("/swapped", question.RequestState)
	r.must(err)
	if _, err := call("/shown", question.RequestState); err == nil {
		t.Error("the answer counted twice")
	}
	r.wantSent(1)
	wantIn(t, string(r.demo.Burp.Sent()[0].Request), "GET /shown ")
}

// The limits that the manual states.
const (
	maxRunning     = 4
	maxWaiting     = 16
	maxWaitingEach = 8
	maxElicited    = 64 << 10
)
