package store

import (
	"context"
	"net/http"

	"belay/internal/httpmsg"
	"belay/internal/match"
	"belay/privacy"
)

// A message from belay's own extension has a key and a handshake. It is also stored under the digest and the copy that it
// would have from an MCP extension, so that neither extension doubles what the other gave.

// PutKeyed stores the messages whose keys are new, each in the place of its copy from an MCP extension if there is one.
// It learns their secrets, and returns how many it has added. A message whose handshake may have been forgotten is left out.
func (s Sockets) PutKeyed(ctx context.Context, messages []httpmsg.KeyedSocketMessage) (added int, err error) {
	fresh, err := s.withHandshakes(ctx, messages)
	if len(fresh) == 0 {
		return 0, err
	}
	var seen []privacy.Sighting
	var finder privacy.SightingFinder
	for _, m := range fresh {
		seen = append(seen, finder.InSocketMessage(m.SocketMessage)...)
	}
	if err := s.sightings.Add(ctx, seen); err != nil {
		return 0, err
	}
	err = s.db.writeQuietly(ctx, func(tx *transaction) error {
		for _, m := range fresh {
			isNew, err := putKeyedMessage(tx, m)
			if err != nil {
				return err
			}
			if isNew {
				added++
			}
		}
		return nil
	})
	if err != nil {
		return 0, err
	}
	return added, nil
}

// A keyedMessage is a message with the digests that it is stored under.
type keyedMessage struct {
	httpmsg.SocketMessage
	key, content digest
}

// withHandshakes returns the messages that are not stored yet, with the ids of their handshakes.
func (s Sockets) withHandshakes(ctx context.Context, messages []httpmsg.KeyedSocketMessage) (fresh []keyedMessage, err error) {
	handshakes := map[*httpmsg.Exchange]int64{}
	for _, given := range messages {
		m := keyedMessage{SocketMessage: given.SocketMessage}
		m.content = digestOfPair([]byte(routeOf(m.SocketMessage)), m.Payload)
		m.key = digestOfPair([]byte(given.Key), m.content[:])
		stored, err := queryValue[bool](ctx, s.db.cached, `SELECT 1 FROM socket_messages WHERE burp_key = ?`, m.key[:])
		if _, known := handshakes[given.Handshake]; !known && !stored && err == nil {
			handshakes[given.Handshake], err = s.findHandshake(ctx, *given.Handshake)
		}
		m.Exchange = handshakes[given.Handshake]
		forgotten := false
		if m.Exchange == 0 && !stored && err == nil {
			forgotten, err = queryValue[bool](ctx, s.db.cached,
				`SELECT 1 FROM properties WHERE name = ? UNION SELECT 1 FROM forgotten_items WHERE digest = ?`,
				string(handshakeForgotten), m.content[:])
		}
		if err != nil {
			return nil, err
		}
		if !stored && !forgotten {
			fresh = append(fresh, m)
		}
	}
	return fresh, nil
}

// findHandshake returns the exchange that opened a socket, or 0. A browser gives each handshake a random key. Among those of
// a client that does not, it is the last before the socket's first message.
func (s Sockets) findHandshake(ctx context.Context, upgrade httpmsg.Exchange) (int64, error) {
	const keyHeader = "Sec-WebSocket-Key"
	candidates, err := collect(ctx, s.db.cached, scanID, `SELECT id FROM exchanges
		WHERE (host, guessed, port, tls) = (?, 0, ?, ?) AND status IN (0, ?) AND endpoint = ? AND burp_number
		ORDER BY time > ?, id DESC`,
		upgrade.Target.Host, upgrade.Target.Port, upgrade.Target.TLS, http.StatusSwitchingProtocols, []byte(match.Endpoint(upgrade)),
		upgrade.Time.UnixMilli())
	for _, id := range candidates {
		x, err := s.exchanges.Get(ctx, id)
		if err != nil {
			return 0, err
		}
		if httpmsg.Parse(x.Request).Get(keyHeader) == httpmsg.Parse(upgrade.Request).Get(keyHeader) {
			return id, nil
		}
	}
	return 0, err
}

// putKeyedMessage reports whether the message is new, and not one that an MCP extension gave.
func putKeyedMessage(tx *transaction, m keyedMessage) (isNew bool, err error) {
	const unkeyed = `SELECT id FROM socket_messages WHERE exchange = 0 AND burp_key IS NULL AND `
	if stays, err := tx.id(`SELECT id FROM exchanges WHERE id = ?`, m.Exchange); m.Exchange != 0 && stays == 0 {
		return false, err // the handshake was forgotten just now
	}
	id, err := tx.id(unkeyed+`digest = ? ORDER BY copy LIMIT 1`, m.content[:])
	if id == 0 && err == nil {
		id, err = tx.id(unkeyed+`partial AND direction IN (?, ?) AND payload = substr(?, 1, length(payload)) ORDER BY id LIMIT 1`,
			string(m.Direction), string(httpmsg.UnknownDirection), m.Payload)
	}
	if err != nil {
		return false, err
	}
	nextCopy, err := tx.id(`SELECT ifnull(max(copy), 0) + 1 FROM socket_messages WHERE digest = ?`, m.content[:])
	switch {
	case err != nil:
		return false, err
	case id != 0:
		return false, tx.exec(`UPDATE socket_messages SET copy = iif(digest = ?1, copy, ?2), digest = ?1, burp_key = ?3, exchange = ?4,
			direction = ?5, partial = ?6, note = ?7, payload = ?8 WHERE id = ?9`,
			m.content[:], nextCopy, m.key[:], m.Exchange, string(m.Direction), m.Partial, m.Note, m.Payload, id)
	}
	id, err = insertSocketMessage(tx, numberedMessage{m.SocketMessage, messageKey{m.content, int(nextCopy)}})
	if err != nil {
		return false, err
	}
	return true, tx.exec(`UPDATE socket_messages SET burp_key = ? WHERE id = ?`, m.key[:], id)
}
