package model

import (
	"context"

	"belay/agent/internal/backend"
	"belay/privacy"
)

// A window is as much of a history as fits in a request. What gives way, in this order:
//
//  1. Old results and attachments shrink to a line. Several go at once, so that the next requests start alike.
//  2. Old replies go, for a summary if the history has one. What the tester wrote before them is kept in the first message.
//  3. The newest results are cut.
//  4. What the tester wrote is cut.
//
// Messages that are gone are not redacted, so a request costs the same however long the chat is.
type window struct {
	slots    []slot
	messages []backend.Message // one for each slot, as it is sent
	leftOut  leftOut
	reduced  bool // an earlier request may have shown more of the same messages
	crowded  bool // old replies take so much room that a summary would help
}

// A slot is one message of a window.
type slot struct {
	forms  []*form // the message's own comes last; those before it start the chat, or take up a turn again
	opaque *opaque
	pieces []piece       // with the legends
	uncut  privacy.Clean // the pieces before any cut
}

func (s slot) message(text privacy.Clean) backend.Message {
	message := s.forms[len(s.forms)-1].message
	message.Text = text
	return message
}

// deliver notes that reader gets the window.
func (w window) deliver(ctx context.Context, g *Guard, reader *privacy.Author) error {
	for _, s := range w.slots {
		for _, form := range s.forms {
			if err := form.deliver(ctx, g, reader); err != nil {
				return err
			}
		}
	}
	return nil
}
