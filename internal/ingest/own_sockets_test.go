package ingest_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"belay/internal/httpmsg"
	"belay/internal/ingest"
	"belay/internal/record"
)

func handshake(key string) httpmsg.Exchange {
	x := page("socket")
	x.Request = fmt.Appendf(nil, "GET /socket HTTP/1.1\r\nHost: shop.example\r\nUpgrade: websocket\r\n"+
		"Sec-WebSocket-Key: %s\r\n\r\n", key)
	x.Response = []byte("HTTP/1.1 101 Switching Protocols\r\n\r\n")
	return x
}

func (r *ownFixture) say(socket int64, key, payload string) {
	x := handshake(key)
	r.own.Do(record.New("socket").WithNumbers("socket", socket).WithTarget(x.Target).With("upgrade", x.Request).
		WithText("direction", string(httpmsg.ToServer)).WithText("payload", payload))
}

// hasMessages takes each message as its handshake's id and its payload.
func (r *ownFixture) hasMessages(want ...string) {
	r.Helper()
	var got []string
	for m, err := range r.store.Sockets.All(r.Context()) {
		r.must(err)
		got = slices.Insert(got, 0, fmt.Sprintf("%d %s", m.Exchange, m.Payload))
	}
	if !slices.Equal(got, want) {
		r.Errorf("the messages are %.40q; want %.40q", got, want)
	}
}

func TestSocketMessagesComeWithTheirSockets(t *testing.T) {
	r := newOwnFixture(t)
	r.own.Hold(handshake("first"))
	r.own.Hold(handshake("second"))
	r.say(1, "first", "ping")
	r.say(2, "second", "ping")
	r.say(1, "first", "ping")
	r.own.Do(record.New("settle"))
	r.sync(ingest.Pulled{Added: 2, SocketMessages: 3})
	r.hasMessages("1 ping", "2 ping", "1 ping")

	r.forget(1)
	r.say(1, "first", "private")
	r.say(2, "second", "more")
	r.own.Do(record.New("settle"))
	r.syncAfresh(ingest.Pulled{SocketMessages: 1})
	r.hasMessages("2 ping", "2 more")

	r.follow()
	r.say(2, "second", "live")
	r.eventually("the live message", func() bool {
		messages, err := r.store.Sockets.Of(t.Context(), 2)
		return err == nil && len(messages) == 3
	})
}

func TestASocketWithNoRowGetsAHandshakeOfItsOwn(t *testing.T) {
	r := newOwnFixture(t)
	private := r.own.Hold(handshake("private"))
	r.say(1, "private", "ping")
	r.own.Do(record.New("settle"))
	r.sync(ingest.Pulled{Added: 1, SocketMessages: 1})
	r.forget(1)
	r.own.Do(record.New("delete").WithNumbers("id", private))
	r.say(1, "private", "secret")
	r.say(2, "no row", "ping")
	r.own.Do(record.New("settle"))
	r.syncAfresh(ingest.Pulled{SocketMessages: 1})
	r.say(2, "no row", "more")
	r.own.Do(record.New("settle"))
	r.syncAfresh(ingest.Pulled{SocketMessages: 1})
	r.hasMessages("2 ping", "2 more")

	r.forget(2)
	r.say(2, "no row", "later")
	r.own.Do(record.New("settle"))
	r.isIdleAfter(ingest.Pulled{})
	r.hasMessages()
}

func TestASocketFindsItsHandshakeHoweverBurpSpellsTheHost(t *testing.T) {
	r := newOwnFixture(t)
	x := handshake("key")
	x.Target.Host = "[2001:DB8::7]"
	r.own.Hold(x)
	r.own.Do(record.New("socket").WithNumbers("socket", 1).WithTarget(x.Target).With("upgrade", x.Request).
		WithText("direction", string(httpmsg.ToServer)).WithText("payload", "ping"))
	r.own.Do(record.New("settle"))
	r.sync(ingest.Pulled{Added: 1, SocketMessages: 1})
	r.hasMessages("1 ping")
}

func TestAFirstMessageWaitsForItsHandshake(t *testing.T) {
	r := newOwnFixture(t)
	r.sync(ingest.Pulled{})
	r.follow()
	var want []string
	for i := range int64(200) {
		r.own.Browse(handshake(fmt.Sprint(i)))
		time.Sleep(2 * time.Millisecond)
		r.say(i, fmt.Sprint(i), "hello")
		want = append(want, fmt.Sprint(i+1, " hello"))
	}
	r.eventually("the last message", func() bool {
		for newest, err := range r.store.Sockets.All(t.Context()) {
			return err == nil && newest.ID == 200
		}
		return false
	})
	r.hasMessages(want...)
}

func TestAListThatFailsHoldsUpNoOther(t *testing.T) {
	r := newOwnFixture(t)
	r.own.Do(record.New("break").WithText("call", "Proxy.webSocketHistory"))
	r.own.Do(record.New("repeat").WithPair(page("a")))
	if _, err := r.syncer.Sync(t.Context(), nil); err == nil || !strings.Contains(err.Error(), "not the WebSocket messages") {
		t.Errorf("the sync gave %v", err)
	}
	r.holds("a")
}
