package model

import (
	"context"
	"errors"
	"fmt"

	"belay/agent/internal/backend"
	"belay/burpapi"
)

// burpAnalyzer gives Burp's AI to the kind burp-ai. It translates Burp's errors, which no backend knows.
type burpAnalyzer struct{ ai burpapi.AI }

// analyzerOf returns nil if ai is nil, as it is while Burp is off.
func analyzerOf(ai burpapi.AI) backend.Analyzer {
	if ai == nil {
		return nil
	}
	return burpAnalyzer{ai}
}

func (b burpAnalyzer) Analyze(ctx context.Context, text string, maxTokens int) (string, error) {
	answer, err := b.ai.Analyze(ctx, text, maxTokens)
	switch {
	case errors.Is(err, burpapi.ErrUnreachable):
		err = &backend.Failure{Message: err.Error(), Cause: backend.Down}
	case errors.Is(err, burpapi.ErrBusy):
		err = &backend.Failure{Message: err.Error(), Cause: backend.Transient}
	case errors.Is(err, burpapi.ErrOutcomeUnknown):
		// This is not worth another try, because Burp may still be spending credits on the question.
		err = fmt.Errorf("%w (%w)", backend.ErrStopped, err)
	}
	return answer, err
}
