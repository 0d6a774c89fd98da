package store

import (
	"context"

	"belay/internal/httpmsg"
	"belay/privacy"
)

// A message from belay's own extension has a key and a handshake. It is also stored under the digest and the copy that it
// would have from an MCP extension, so that neither extension doubles what the other gave.

// PutKeyed stores the messages whose keys are new, each in the place of its copy from an MCP extension if there is one.
// It learns their secrets, and returns how many it has added. Those of a forgotten socket are left out.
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

// withHandshakes returns the messages that are neither stored nor forgotten, with the ids of their handshakes.
func (s Sockets) withHandshakes(ctx context.Context, messages []httpmsg.KeyedSocketMessage) (fresh []keyedMessage, err error) {
	handshakes := map[*httpmsg.Exchange]handshake{}
	for _, given := range messages {
		m := keyedMessage{SocketMessage: given.SocketMessage}
		m.content = digestOfPair([]byte(routeOf(m.SocketMessage)), m.Payload)
		m.key = digestOfPair([]byte(given.Key), m.content[:])
		known, err := queryValue[bool](ctx, s.db.cached,
			`SELECT 1 FROM socket_messages WHERE burp_key = ?1 UNION ALL SELECT 1 FROM forgotten_items WHERE digest = ?1`, m.key[:])
		h, found := handshakes[given.Handshake]
		if !found && !known && err == nil {
			h, err = s.handshakeOf(ctx, *given.Handshake)
			handshakes[given.Handshake] = h
		}
		if err != nil {
			return nil, err
		}
		m.Exchange = h.id
		if !known && !h.forgotten {
			fresh = append(fresh, m)
		}
	}
	return fresh, nil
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
