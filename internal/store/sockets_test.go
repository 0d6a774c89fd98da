package store

import (
	"bytes"
	"testing"

	"belay/internal/httpmsg"
)

func TestEqualMessagesStayApartAndAreImportedOnce(t *testing.T) {
	s, ctx := openMemory(t), t.Context()
	handshake := must(s.Exchanges.Add(ctx, exchange("/socket", 0)))
	ping, live := httpmsg.SocketMessage{Exchange: handshake, Payload: []byte("ping")}, httpmsg.SocketMessage{Payload: []byte("ping")}
	large := httpmsg.SocketMessage{Exchange: handshake, Payload: bytes.Repeat([]byte("x"), 300<<10)}
	for _, step := range []struct {
		source []httpmsg.SocketMessage
		added  int
	}{
		{[]httpmsg.SocketMessage{ping, ping, live, live}, 4},
		{[]httpmsg.SocketMessage{ping, ping, live, live}, 0},
		{[]httpmsg.SocketMessage{ping, ping, ping, live, large}, 2},
	} {
		if added := must(s.Sockets.NewImporter().Add(ctx, step.source)); added != step.added {
			t.Errorf("added %d, want %d", added, step.added)
		}
	}
	for newest, err := range s.Sockets.All(ctx) {
		if !bytes.Equal(must(newest, err).Payload, large.Payload) {
			t.Errorf("the newest message has %d bytes", len(newest.Payload))
		}
		break
	}
}
