// Package backendtest tests backends. [Run] checks the contract that every kind must keep against a fake peer.
// [Kind] and the handlers beside it make such peers for the kinds that speak HTTP.
package backendtest

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"

	"belay/agent/internal/backend"
	"belay/config"
	"belay/privacy"
)

// Ending is how a peer ends a reply.
type Ending int

// The endings.
const (
	Whole Ending = iota
	Stops        // the stream or the program ends without giving a reason
	Cut          // at the length limit, or as near to that as the peer can say
	Hangs        // nothing more is sent until the client leaves
	Fails        // before any text, with FailureMessage as the provider's message
)

// FailureMessage is the message of a peer whose play ends with Fails.
const FailureMessage = "the moon is in the wrong phase"

// A Play is one reply of a peer. For a kind without native calls, the peer writes them as text.
type Play struct {
	Text   []string // a chunk each
	Calls  []backend.Call
	Ending Ending
}

// Last returns the text with which a peer ends this play: whole or cut for those endings, and nothing for the others.
func (p Play) Last(whole, cut string) string {
	switch p.Ending {
	case Whole:
		return whole
	case Cut:
		return cut
	}
	return ""
}

// A Peer plays the other end of the wire, one play for each request. It returns
// the backend that talks to it, and a way to read the last request as it arrived.
type Peer func(t *testing.T, plays ...Play) (b backend.Backend, received func() string)

// Options returns options with no key, for a test to fill in.
func Options(settings config.Backend) backend.Options {
	return backend.Options{
		Backend: settings, SilenceLimit: time.Minute, OnExit: func(backend.Run) {},
		Key: func(context.Context) (string, error) { return "", nil },
	}
}

// Request returns a chat with a call and its result in it, and one tool on offer.
func Request() backend.Request {
	id, name := privacy.Fixed("call1"), privacy.Fixed("get_request")
	call := backend.PastCall{ID: id, Name: name, Arguments: privacy.Fixed(`{"id":4711}`)}
	return backend.Request{
		System: privacy.Fixed("Be brief."),
		Messages: []backend.Message{
			{Role: backend.User, Text: privacy.Fixed("first question")},
			{Role: backend.Assistant, Calls: []backend.PastCall{call}},
			{Role: backend.Result, CallID: id, CallName: name, Text: privacy.Fixed("first result")},
			{Role: backend.Assistant, Text: privacy.Fixed("first answer")},
			{Role: backend.User, Text: privacy.Fixed("second question")},
		},
		Tools: []backend.Tool{{
			Name: name, Description: privacy.Fixed("Reads a request."),
			Schema: privacy.Schema{Type: privacy.Fixed("object"), Properties: []privacy.Property{
				{Name: privacy.Fixed("id"), Required: true, Schema: privacy.Schema{Type: privacy.Fixed("integer")}},
			}},
		}},
	}
}

// Ask sends Request, and returns the text that was streamed too.
func Ask(ctx context.Context, b backend.Backend) (reply backend.Reply, streamed string, err error) {
	reply, err = b.Stream(ctx, Request(), func(d backend.Delta) {
		if d.Restart {
			streamed = ""
		}
		if !d.Reasoning {
			streamed += d.Text
		}
	})
	return reply, streamed, err
}

// Run checks the contract against a peer.
func Run(t *testing.T, peer Peer) {
	for name, check := range map[string]func(*testing.T, Peer){
		"text": checkText, "calls": checkCalls, "fails": checkFailure, "cancel": checkCancel,
		"stops": checkIncomplete(Stops), "cut": checkIncomplete(Cut),
	} {
		t.Run(name, func(t *testing.T) { check(t, peer) })
	}
}

func checkText(t *testing.T, peer Peer) {
	b, received := peer(t, Play{Text: []string{"caf", "é <b> ", "✓"}})
	reply, streamed, err := Ask(t.Context(), b)
	if err != nil || reply.Text != "café <b> ✓" || streamed != reply.Text || len(reply.Calls) > 0 {
		t.Errorf("reply %+v, streamed %q, error %v", reply, streamed, err)
	}
	for _, part := range []string{
		"Be brief.", "first question", "4711", "first result", "first answer", "second question", "Reads a request.",
	} {
		if !strings.Contains(received(), part) {
			t.Errorf("the peer did not receive %q in:\n%s", part, received())
		}
	}
	if encoded := string(b.Encode(Request())); encoded == "" || !strings.Contains(received(), encoded) {
		t.Errorf("Encode gives\n%s\nbut the peer received\n%s", encoded, received())
	}
}

func twoCalls() []backend.Call {
	return []backend.Call{
		{ID: "a", Name: "get_request", Arguments: `{"id":1}`},
		{ID: "b", Name: "get_request", Arguments: `{"id":2}`},
	}
}

func checkCalls(t *testing.T, peer Peer) {
	b, _ := peer(t, Play{Text: []string{"Both."}, Calls: twoCalls()})
	reply, streamed, err := Ask(t.Context(), b)
	if err != nil || len(reply.Calls) != 2 || strings.TrimSpace(streamed) != "Both." || strings.TrimSpace(reply.Text) != "Both." {
		t.Fatalf("reply %+v, streamed %q, error %v", reply, streamed, err)
	}
	for i, call := range reply.Calls {
		var arguments struct{ ID int }
		if json.Unmarshal([]byte(call.Arguments), &arguments) != nil || arguments.ID != i+1 || call.Name != "get_request" {
			t.Errorf("call %d is %+v", i, call)
		}
	}
}

func checkIncomplete(ending Ending) func(*testing.T, Peer) {
	return func(t *testing.T, peer Peer) {
		b, _ := peer(t, Play{Text: []string{"so far"}, Calls: twoCalls(), Ending: ending}, Play{Text: []string{"fine"}})
		reply, streamed, err := Ask(t.Context(), b)
		if err == nil || len(reply.Calls) > 0 || strings.TrimSpace(reply.Text) != strings.TrimSpace(streamed) {
			t.Errorf("reply %+v, streamed %q, error %v", reply, streamed, err)
		}
		checkRecovery(t, b)
	}
}

func checkFailure(t *testing.T, peer Peer) {
	b, _ := peer(t, Play{Ending: Fails}, Play{Text: []string{"fine"}})
	if _, _, err := Ask(t.Context(), b); err == nil || !strings.Contains(err.Error(), FailureMessage) {
		t.Errorf("the error is %v", err)
	}
	checkRecovery(t, b)
}

func checkCancel(t *testing.T, peer Peer) {
	b, received := peer(t, Play{Text: []string{"so far"}, Calls: twoCalls(), Ending: Hangs}, Play{Text: []string{"fine"}})
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		defer cancel()
		for received() == "" && ctx.Err() == nil {
			time.Sleep(10 * time.Millisecond)
		}
	}()
	if reply, _, err := Ask(ctx, b); !errors.Is(err, context.Canceled) || len(reply.Calls) > 0 {
		t.Errorf("reply %+v, error %v", reply, err)
	}
	checkRecovery(t, b)
}

func checkRecovery(t *testing.T, b backend.Backend) {
	t.Helper()
	if reply, _, err := Ask(t.Context(), b); err != nil || reply.Text != "fine" {
		t.Errorf("the next reply is %+v, %v", reply, err)
	}
}
