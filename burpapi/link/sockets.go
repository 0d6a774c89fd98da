package link

import (
	"context"
	"errors"
	"fmt"

	"belay/internal/httpmsg"
	"belay/internal/record"
)

var errMessageGone = errors.New("the last message that was read is gone")

// A socketCopier stores the WebSocket messages after the last one that it has read. The store knows a message again by
// its key, so reading them all once more doubles none.
type socketCopier struct {
	attachment *attachment
	project    *claimedProject

	lastNumber int64
	lastKey    string         // empty before the first message
	opened     map[int64]bool // the sockets whose handshakes have had their chance to be stored
}

// copy calls copyRows before it stores a socket's first message, whose handshake may be newer than the last look at the history.
func (s *socketCopier) copy(ctx context.Context, copyRows func() error) error {
	err := s.copyFromLast(ctx, copyRows)
	if errors.Is(err, errMessageGone) { // then the numbers may have started again
		s.lastNumber, s.lastKey = 0, ""
		clear(s.opened)
		return s.copyFromLast(ctx, copyRows)
	}
	return err
}

func (s *socketCopier) copyFromLast(ctx context.Context, copyRows func() error) error {
	openedBefore := len(s.opened)
	messages := batch[httpmsg.KeyedSocketMessage]{store: func(messages []httpmsg.KeyedSocketMessage) error {
		if len(s.opened) > openedBefore {
			openedBefore = len(s.opened)
			if err := copyRows(); err != nil {
				return err
			}
		}
		if err := s.project.claim(ctx); err != nil {
			return err
		}
		return s.project.PutSocketMessages(ctx, messages)
	}}
	handshakes := map[int64]*httpmsg.Exchange{} // by socket
	expected := s.lastKey
	call := record.New("sockets").WithNumbers("after", max(0, s.lastNumber-1))
	_, err := s.attachment.read(ctx, call, func(r *record.Record) error {
		socket := r.Number("socket")
		if upgrade := r.Bytes("upgrade"); handshakes[socket] == nil {
			handshakes[socket] = &httpmsg.Exchange{Time: r.Time(), Target: targetOf(r), Request: upgrade}
		}
		key := fmt.Sprint(r.Number("id"), socket, r.Time().Unix())
		if expected != "" {
			if key != expected {
				return errMessageGone
			}
			expected = ""
			return nil
		}
		s.lastNumber, s.lastKey, s.opened[socket] = r.Number("id"), key, true
		m := httpmsg.SocketMessage{
			Direction: httpmsg.DirectionOf(r.Text("direction")), Payload: r.Bytes("payload"),
			Partial: r.Flag("payloadCut"), Note: r.Text("notes"),
		}
		return messages.add(httpmsg.KeyedSocketMessage{SocketMessage: m, Key: key, Handshake: handshakes[socket]}, len(m.Payload))
	})
	switch {
	case err != nil:
		return err
	case expected != "":
		return errMessageGone
	}
	return messages.flush()
}
