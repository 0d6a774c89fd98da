package chat

import (
	"context"
	"errors"
	"strconv"
	"strings"

	"belay/agent/events"
	"belay/tui/internal/ui"
)

// RetestCommand is /retest.
func (c *Chat) RetestCommand(s ui.State, argument string) (ui.Intent, error) {
	words := append(strings.Fields(strings.ToUpper(argument)), "")
	id, err := strconv.ParseInt(strings.TrimPrefix(strings.TrimPrefix(words[0], "@"), "F"), 10, 64)
	if err != nil {
		return nil, errors.New("name a finding, as in /retest f7; then its method, if it may change state")
	}
	return c.Retest(s, id, words[1:len(words)-1])
}

// Retest starts a turn that tries a finding again.
func (c *Chat) Retest(s ui.State, id int64, methods []string) (ui.Intent, error) {
	if err := whyNoTurn(s); err != nil {
		return nil, err
	}
	conversation := c.conversation
	return c.start("", func(ctx context.Context, emit func(events.Event)) error {
		return conversation.Retest(ctx, id, methods, emit)
	}), nil
}
