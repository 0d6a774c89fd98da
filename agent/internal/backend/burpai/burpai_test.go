package burpai

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"belay/agent/internal/backend"
	"belay/agent/internal/backend/backendtest"
	"belay/burpapi"
	"belay/burpapi/connect"
	"belay/config"
	"belay/internal/demo/standin"
)

type analyze = func(ctx context.Context, text string, maxTokens int) (string, bool)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// bothSides lets a test read through the connection that the backend uses.
type bothSides struct {
	burpapi.AI
	burpapi.Source
}

// attach starts burp-ai-agent, or PortSwigger's extension if answer is nil.
func attach(t *testing.T, answer analyze) (*standin.Burp, backend.Options) {
	var options standin.Options
	if answer != nil {
		options.Agent = &standin.Agent{Analyze: answer}
	}
	burp, o := must(standin.Start(options)), backendtest.Options(config.Backend{})
	client := must(connect.New(burpapi.Options{URL: burp.URL()}))
	o.Burp = bothSides{client.Actions.AI, client.Source}
	t.Cleanup(func() { _, _ = client.Close(), burp.Close() })
	return burp, o
}

func TestContract(t *testing.T) {
	backendtest.Run(t, func(t *testing.T, plays ...backendtest.Play) (backend.Backend, func() string) {
		var heard atomic.Value
		var turn atomic.Int32
		heard.Store("")
		var burp atomic.Pointer[standin.Burp]
		started, o := attach(t, func(ctx context.Context, text string, _ int) (string, bool) {
			play := plays[turn.Add(1)-1]
			heard.Store(text)
			answer := strings.Join(play.Text, "")
			for _, call := range play.Calls {
				answer += fmt.Sprintf("\n<tool_call>{\"name\":%q,\"arguments\":%s}</tool_call>", call.Name, call.Arguments)
			}
			switch play.Ending {
			case backendtest.Stops:
				burp.Load().HangUp()
			case backendtest.Hangs:
				<-ctx.Done()
			case backendtest.Cut:
				answer += "... (truncated 900 bytes to 200 bytes)"
			case backendtest.Fails:
				answer = "AI error: " + backendtest.FailureMessage
			}
			return answer, false
		})
		burp.Store(started)
		return must(New(o)), func() string { return heard.Load().(string) }
	})
}

func wantFailure(t *testing.T, o backend.Options, want string, cause backend.Cause) {
	t.Helper()
	_, streamed, err := backendtest.Ask(t.Context(), must(New(o)))
	if err == nil || !strings.Contains(err.Error(), want) || backend.CauseOf(err) != cause || streamed != "" {
		t.Errorf("streamed %q, error %v; want %q", streamed, err, want)
	}
}

func TestBurpsFailuresAreNoAnswers(t *testing.T) {
	for _, c := range []struct {
		text, want string
		isError    bool
		cause      backend.Cause
	}{
		{"AI features unavailable: no credits", "AI is switched off in Burp (AI features unavailable: no credits)", false, backend.Other},
		{"AI request timed out after 120 seconds.", "after 120 seconds", false, backend.Other},
		{"AI tools not initialized.", "not initialized", false, backend.Other},
		{"Tool disabled: ai_analyze", "enable it", true, backend.Other},
		{"Too many concurrent MCP requests.", "too many calls", true, backend.Transient},
		{"boom", "boom", true, backend.Other},
	} {
		_, o := attach(t, func(context.Context, string, int) (string, bool) { return c.text, c.isError })
		wantFailure(t, o, c.want, c.cause)
	}
}

func TestNoAIToAsk(t *testing.T) {
	wantFailure(t, backendtest.Options(config.Backend{}), "link to Burp, which is off", backend.Other)
	_, o := attach(t, nil)
	wantFailure(t, o, "is PortSwigger's MCP Server", backend.Other)
	gone, o := attach(t, nil)
	_ = gone.Close()
	wantFailure(t, o, "nothing answers", backend.Down)
	_, o = attach(t, func(ctx context.Context, _ string, _ int) (string, bool) { <-ctx.Done(); return "", false })
	o.Silence = 100 * time.Millisecond
	wantFailure(t, o, "no answer from Burp's AI in 100ms", backend.Other)
}

func TestOneConnectionServesChatAndPolling(t *testing.T) {
	burp, o := attach(t, func(_ context.Context, _ string, maxTokens int) (string, bool) { return fmt.Sprint(maxTokens), false })
	o.MaxTokens = 77
	b := must(New(o))
	if burp.Streams() != 0 || b.Info().Local {
		t.Errorf("%d streams, info %+v", burp.Streams(), b.Info())
	}
	for range 2 {
		if err := o.Burp.(bothSides).CheckHistory(t.Context()); err != nil {
			t.Error(err)
		}
		if reply, _, err := backendtest.Ask(t.Context(), b); err != nil || reply.Text != "77" {
			t.Errorf("reply %+v, error %v", reply, err)
		}
	}
	if burp.Streams() != 1 {
		t.Errorf("%d streams were opened", burp.Streams())
	}
}
