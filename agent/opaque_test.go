package agent

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"belay/agent/events"
	"belay/agent/internal/tools/tooltest"
	"belay/internal/store/filter"
	"belay/privacy"
)

// toolLoop runs a turn in which something happens between two calls, and fails at any refusal.
func (r *rig) toolLoop(s *strictServer, middle step) {
	r.Helper()
	s.plays(step{call: encodes("a b")}, middle, step{call: encodes("c d")})
	rec := r.turn("what about project-falcon?")
	if _, refusals := s.log(); len(refusals) > 0 || rec.outcomes() != "ok ok ok" {
		r.Fatalf("the outcomes are %q, and the refusals %q", rec.outcomes(), refusals)
	}
}

func TestAChangeInAToolLoopGivesRequestsThatProvidersAccept(t *testing.T) {
	t.Parallel()
	for name, p := range providers() {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			s := r.useStrict(p)
			for _, c := range []struct {
				change string
				step   step
				safe   bool // nothing before the first reply is redacted in another way
			}{
				{"a look-up", step{call: scriptedCall{"tool_lookup", object{"query": "hash"}}}, true},
				{"the unsafe switch", step{func() { r.agent.Tools.SetUnsafe(false) }, encodes("e")}, true},
				{"a hidden value", step{func() { _ = r.agent.engagement.Vault.Hide(t.Context(), "project-falcon") }, encodes("e")}, false},
				{"the mode", step{func() { r.agent.engagement.Vault.SetMode(privacy.Strict) }, encodes("e")}, false},
			} {
				r.chat = r.agent.Chats.Temporary()
				r.toolLoop(s, c.step)
				requests, _ := s.log()
				first := s.token(gjson.Get(requests[len(requests)-3], `messages.#(role=="assistant")`))
				if kept := strings.Contains(s.lastRequest(), first); first == "" || kept != (c.safe && !p.bound) {
					t.Errorf("after %s, %q goes back: %t", c.change, first, kept)
				}
			}
		})
	}
}

func TestProvidersAcceptTheSummingUpAndAFittedChat(t *testing.T) {
	t.Parallel()
	for name, p := range providers() {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			s := r.useStrict(p)
			s.plays(slices.Repeat([]step{{call: encodes("a")}}, 1+maxRepeats)...)
			r.turn("go on and on")
			wantIn(t, s.lastRequest(), "This turn ends")
			for _, shrunk := range []int{30000, 3000} {
				r.chat = r.agent.Chats.Temporary()
				r.agent.Backends.models.Current().Gauge.ClearOverflow()
				r.turn(longQuestion(8000))
				r.toolLoop(s, step{func() { r.agent.Backends.models.Current().Gauge.RecordOverflow(shrunk) }, encodes(longQuestion(400))})
				if len(s.lastRequest()) > len(longQuestion(8000)) {
					t.Error("nothing was left out")
				}
			}
		})
	}
}

func TestProvidersTakeOverAChatThatAnotherModelMadeCallsIn(t *testing.T) {
	t.Parallel()
	all := providers()
	named := all["DeepSeek"]
	named.model = "deepseek-reasoner"
	all["DeepSeek by its name"] = named
	for name, p := range all {
		r := newRig(t)
		r.says(calls("url_encode", object{"content": "a"}))
		r.turn("first")
		s := r.useStrict(p)
		s.plays(step{call: encodes("b")})
		r.turn("second")
		r.turn("third")
		// Only a refusal can tell what a model with an unknown name wants.
		if _, refusals := s.log(); len(refusals) != map[string]int{"DeepSeek": 1}[name] {
			t.Errorf("%s refused %q", name, refusals)
		}
	}
}

func TestAResumedChatKeepsOpaqueDataAndItsFallback(t *testing.T) {
	t.Parallel()
	r := newSavedRig(t)
	s := r.useStrict(providers()["Gemini"])
	r.toolLoop(s, step{call: scriptedCall{"tool_lookup", object{"query": "hash"}}})
	a, chat := r.restarted()
	wantIn(t, r.next(chat), "opaque-01", "opaque-03")
	r.must(a.engagement.Vault.Hide(t.Context(), "project-falcon"))
	wantNotIn(t, r.next(chat), "opaque-")
	wantIn(t, r.next(chat), skipSignature)
}

func TestOpaqueDataIsDroppedWhenAnExternalToolIsRedactedAnew(t *testing.T) {
	t.Parallel()
	server := tooltest.NotesServer()
	tooltest.AddTool(server, mcp.Tool{Name: "read", Description: "Reads the notes on project-osprey."}, tooltest.Echo)
	r := notesRig(t, server)
	s := r.useStrict(providers()["Gemini"])
	r.toolLoop(s, step{func() { _ = r.agent.engagement.Vault.Hide(t.Context(), "project-osprey") }, encodes("e")})
	wantNotIn(t, s.lastRequest(), "opaque-01", "opaque-02", "project-osprey")
}

func TestAChatGoesOnWhenItsOpaqueDataHasExpired(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"Gemini", "Claude"} {
		r := newRig(t)
		s := r.useStrict(providers()[name])
		s.plays(step{call: encodes("a")}, step{meanwhile: func() { clear(s.issued) }})
		r.turn("first")
		wantIn(t, strings.Join(r.turn("second").notices, ""), "goes on without it")
		wantNotIn(t, s.lastRequest(), "opaque-01")
	}
}

func TestOnlyARequestThatOthersWillFollowIsCached(t *testing.T) {
	t.Parallel()
	r := newScanRig(t)
	s := r.useStrict(providers()["Claude"])
	asks := func(rounds int) func(context.Context) {
		return func(ctx context.Context) {
			s.plays(slices.Repeat([]step{{call: encodes("a")}}, rounds)...)
			r.must(r.agent.Chats.Ask(ctx, "hello", nil, func(events.Event) {}))
		}
	}
	for _, c := range []struct {
		name string
		run  func(context.Context)
		want []bool
	}{
		{"a chat", func(context.Context) { r.turn("hello") }, []bool{true}},
		{"a question", asks(0), []bool{false}},
		{"a question with one call", asks(1), []bool{false, false}},
		{"a long loop", asks(3), []bool{false, false, true, true}},
		{"a tool's own question", func(context.Context) {
			r.direct(scriptedCall{"ai_analyze", object{"text": "well?"}})
		}, []bool{false}},
		{"a scan", func(ctx context.Context) {
			scan, err := r.agent.Scans.New(ctx)
			r.must(err)
			r.pages(1, "hello")
			r.must(scan.Run(ctx, filter.Filter{}, events.Unattended(func(events.Event) {})))
		}, []bool{false}},
	} {
		before, _ := s.log()
		c.run(t.Context())
		after, _ := s.log()
		var cached []bool
		for _, request := range after[len(before):] {
			cached = append(cached, gjson.Get(request, "cache_control").Exists())
		}
		if !slices.Equal(cached, c.want) {
			t.Errorf("the requests of %s are cached as %v", c.name, cached)
		}
	}
}
