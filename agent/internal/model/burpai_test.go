package model

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"belay/agent/internal/backend"
	"belay/agent/internal/backend/backendtest"
	"belay/agent/internal/backend/burpai"
	"belay/burpapi"
	"belay/burpapi/connect"
	"belay/config"
	"belay/internal/demo/standin"
	"belay/internal/porttest"
)

// A burpFixture is a stand-in Burp, belay's connection to it, and the options of a burp-ai backend on that connection.
type burpFixture struct {
	*standin.Burp
	source  burpapi.Source
	options backend.Options
}

// startBurp starts burp-ai-agent, or PortSwigger's extension if answer is nil.
func startBurp(t *testing.T, answer func(ctx context.Context, text string, maxTokens int) (string, bool)) *burpFixture {
	var extension standin.Options
	if answer != nil {
		extension.Agent = &standin.Agent{Analyze: answer}
	}
	burp, err := standin.Start(extension)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = burp.Close() })
	fixture := connectTo(t, burp.URL())
	fixture.Burp = burp
	return fixture
}

func connectTo(t *testing.T, url string) *burpFixture {
	client, err := connect.New(burpapi.Options{URL: url})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = client.Close() })
	options := backendtest.Options(config.Backend{})
	options.BurpAI = analyzerOf(client.Actions.AI)
	return &burpFixture{source: client.Source, options: options}
}

func newBurpAI(t *testing.T, o backend.Options) backend.Backend {
	return backendtest.Kind(burpai.New).With(t, o)
}

func TestBurpAIKeepsTheContract(t *testing.T) {
	backendtest.Run(t, func(t *testing.T, plays ...backendtest.Play) (backend.Backend, func() string) {
		var received atomic.Value
		var requests atomic.Int32
		received.Store("")
		var burp atomic.Pointer[standin.Burp]
		started := startBurp(t, func(ctx context.Context, text string, _ int) (string, bool) {
			play := plays[requests.Add(1)-1]
			received.Store(text)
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
		burp.Store(started.Burp)
		return newBurpAI(t, started.options), func() string { return received.Load().(string) }
	})
}

func wantBurpAIFailure(t *testing.T, o backend.Options, want string, cause backend.Cause) {
	t.Helper()
	_, streamed, err := backendtest.Ask(t.Context(), newBurpAI(t, o))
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
		{
			text: "AI features unavailable: no credits",
			want: "AI is switched off in Burp (AI features unavailable: no credits)",
		},
		{"AI request timed out after 120 seconds.", "after 120 seconds", false, backend.Other},
		{"AI tools not initialized.", "not initialized", false, backend.Other},
		{"Tool disabled: ai_analyze", "enable it", true, backend.Other},
		{"Too many concurrent MCP requests.", "too many calls", true, backend.Transient},
		{"boom", "boom", true, backend.Other},
	} {
		burp := startBurp(t, func(context.Context, string, int) (string, bool) { return c.text, c.isError })
		wantBurpAIFailure(t, burp.options, c.want, c.cause)
	}
}

func TestNoBurpAIToAsk(t *testing.T) {
	off := backendtest.Options(config.Backend{})
	off.BurpAI = analyzerOf(nil)
	wantBurpAIFailure(t, off, "link to Burp, which is off", backend.Other)
	wantBurpAIFailure(t, startBurp(t, nil).options, "is PortSwigger's MCP Server", backend.Other)
	wantBurpAIFailure(t, connectTo(t, porttest.FreeURL(t)).options, "nothing answers", backend.Down)

	silent := startBurp(t, func(ctx context.Context, _ string, _ int) (string, bool) {
		<-ctx.Done()
		return "", false
	})
	silent.options.SilenceLimit = 100 * time.Millisecond
	wantBurpAIFailure(t, silent.options, "no answer from Burp's AI in 100ms", backend.Other)
}

func TestOneConnectionServesChatAndPolling(t *testing.T) {
	burp := startBurp(t, func(_ context.Context, _ string, maxTokens int) (string, bool) { return fmt.Sprint(maxTokens), false })
	burp.options.MaxTokens = 77
	b := newBurpAI(t, burp.options)
	if burp.Streams() != 0 || b.Info().Local {
		t.Errorf("%d streams, info %+v", burp.Streams(), b.Info())
	}
	for range 2 {
		if err := burp.source.CheckHistory(t.Context()); err != nil {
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
