package burpai

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"

	"belay/agent/internal/backend"
	"belay/agent/internal/backend/backendtest"
	"belay/config"
)

// Package model tests this kind against a stand-in Burp, where it also passes backendtest.Run.

type analyzerFunc func(ctx context.Context) (string, error)

func (f analyzerFunc) Analyze(ctx context.Context, _ string, _ int) (string, error) { return f(ctx) }

func ask(t *testing.T, analyze analyzerFunc) (backend.Reply, error) {
	o := backendtest.Options(config.Backend{})
	o.BurpAI = analyze
	reply, _, err := backendtest.Ask(t.Context(), backendtest.Kind(New).With(t, o))
	return reply, err
}

func TestAnAnswerOverTheLimitIsCutBetweenCharacters(t *testing.T) {
	start := strings.Repeat("a", backend.MaxReply-1)
	reply, err := ask(t, func(context.Context) (string, error) { return start + "é", nil })
	if !errors.Is(err, backend.ErrTooLong) || reply.Text != start {
		t.Errorf("got %d bytes and the error %v", len(reply.Text), err)
	}
}

func TestSilenceEndsTheWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, err := ask(t, func(ctx context.Context) (string, error) {
			<-ctx.Done()
			return "", ctx.Err()
		})
		if err == nil || !strings.Contains(err.Error(), "no answer from Burp's AI in 1m0s") {
			t.Errorf("the error is %v", err)
		}
	})
}
