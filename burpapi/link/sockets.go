package link

import (
	"context"
	"errors"
	"fmt"
	"strings"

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
	lastKey    string // empty before the first message
}

func (s *socketCopier) copy(ctx context.Context) error {
	err := s.copyFromLast(ctx)
	if errors.Is(err, errMessageGone) { // then the numbers may have started again
		s.lastNumber, s.lastKey = 0, ""
		return s.copyFromLast(ctx)
	}
	return err
}

func (s *socketCopier) copyFromLast(ctx context.Context) error {
	messages := batch[httpmsg.KeyedSocketMessage]{store: func(messages []httpmsg.KeyedSocketMessage) error {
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
			handshakes[socket] = &httpmsg.Exchange{Time: r.Time(), Target: r.Target(), Request: upgrade}
			handshakes[socket].Target.Host = strings.ToLower(handshakes[socket].Target.Host)
		}
		key := fmt.Sprint(r.Number("id"), socket, r.Time().Unix())
		if expected != "" {
			if key != expected {
				return errMessageGone
			}
			expected = ""
			return nil
		}
		s.lastNumber, s.lastKey = r.Number("id"), key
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
