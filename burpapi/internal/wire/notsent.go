package wire

import (
	"context"
	"fmt"

	"belay/burpapi"
)

// notSentError matches burpapi.ErrUnreachable but does not say so, since the fault may be the target's.
type notSentError string

func (e notSentError) Error() string      { return "not sent: " + string(e) }
func (notSentError) Is(target error) bool { return target == burpapi.ErrUnreachable }

// NotSent returns the error of a request for which no connection could be opened.
func NotSent(format string, args ...any) error { return notSentError(fmt.Sprintf(format, args...)) }

// Cancelled returns the error of a request that has not left, if ctx has ended.
func Cancelled(ctx context.Context) error {
	if ctx.Err() != nil {
		return fmt.Errorf("not sent: %w", ctx.Err())
	}
	return nil
}
