package store

import (
	"bytes"
	"context"
	"net/http"

	"belay/internal/httpmsg"
	"belay/internal/match"
)

// belay's own extension gives a socket's messages with the request that opened it. This file finds that request's exchange.

// A handshake is the exchange that opened a socket.
type handshake struct {
	id        int64 // 0 if it is forgotten, or if Burp could not give its request
	forgotten bool
}

// A socketName is what a forgotten socket is known by in the table forgotten_items: the digest of its handshake's random key.
type socketName string

// anySocket stands for a forgotten socket whose key is unknown. Every socket with no stored handshake may then be that one.
const anySocket socketName = ""

func keyOfSocket(upgrade httpmsg.Exchange) string {
	return httpmsg.Parse(upgrade.Request).Get("Sec-WebSocket-Key")
}

func nameOfSocket(upgrade httpmsg.Exchange) socketName {
	key := keyOfSocket(upgrade)
	if key == "" {
		return anySocket
	}
	d := digestOfPair([]byte("socket"), []byte(key))
	return socketName(d[:])
}

// mayOpenSocket counts a request that was cut, and so may have lost its Upgrade header and its response.
func mayOpenSocket(x httpmsg.Exchange) bool {
	status := httpmsg.Parse(x.Response).Status()
	isCutGet := status == 0 && x.Partial.Request && bytes.HasPrefix(x.Request, []byte("GET "))
	return status == http.StatusSwitchingProtocols || isCutGet || httpmsg.Parse(x.Request).AsksForWebSocket()
}

// forgetSocket keeps a socket's later messages out of the store.
func forgetSocket(tx *transaction, name socketName) error {
	return tx.exec(`INSERT OR IGNORE INTO forgotten_items VALUES (CAST(? AS BLOB), 0)`, string(name))
}

// handshakeOf stores the request that opened a socket, if no row has brought it and it was not forgotten.
// So the scope and belay forget can judge each socket's messages by themselves.
func (s Sockets) handshakeOf(ctx context.Context, upgrade httpmsg.Exchange) (h handshake, err error) {
	h.id, err = s.findHandshake(ctx, upgrade)
	if h.id != 0 || err != nil {
		return h, err
	}
	h.forgotten, err = queryValue[bool](ctx, s.db.cached,
		`SELECT 1 FROM forgotten_items WHERE digest IN (CAST(? AS BLOB), CAST(? AS BLOB))`,
		string(nameOfSocket(upgrade)), string(anySocket))
	if h.forgotten || len(upgrade.Request) == 0 || err != nil {
		return h, err
	}
	upgrade.Source, upgrade.Note = httpmsg.FromBurp, "Burp has this socket's messages, but no row for its handshake"
	h.id, err = s.exchanges.Add(ctx, upgrade)
	return h, err
}

// findHandshake returns the exchange that opened a socket, or 0. A browser gives each handshake a random key. Among those of
// a client that does not, it is the last before the socket's first message.
func (s Sockets) findHandshake(ctx context.Context, upgrade httpmsg.Exchange) (int64, error) {
	candidates, err := collect(ctx, s.db.cached, scanID, `SELECT id FROM exchanges
		WHERE (host, guessed, port, tls) = (?, 0, ?, ?) AND status IN (0, ?) AND endpoint = ? AND pulled AND source != ?
		ORDER BY time > ?, id DESC`,
		upgrade.Target.Host, upgrade.Target.Port, upgrade.Target.TLS, http.StatusSwitchingProtocols, []byte(match.Endpoint(upgrade)),
		string(httpmsg.FromRepeater), upgrade.Time.UnixMilli())
	for _, id := range candidates {
		x, err := s.exchanges.Get(ctx, id)
		if err != nil {
			return 0, err
		}
		if keyOfSocket(x) == keyOfSocket(upgrade) {
			return id, nil
		}
	}
	return 0, err
}
