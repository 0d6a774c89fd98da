package store

import (
	"bytes"
	"context"
	"database/sql"
	"slices"

	"belay/internal/httpmsg"
	"belay/privacy"
)

// A live WebSocket message is known again by its bytes, but where Burp cuts a long one depends
// on the extension, its version and the message's note. This file finds such a message by its start.

// keptStart is how many bytes of a message every cut leaves.
const keptStart = 256

// MatchCutMessages must be given Burp's whole list before that is imported. If the list has a stored message with another
// cut, the message gets the key of its new form, so that it is not added again. It keeps the longer of the two payloads.
func (s Sockets) MatchCutMessages(ctx context.Context, list []httpmsg.SocketMessage) error {
	missing, unstored, err := s.unmatchedMessages(ctx, list)
	if err != nil {
		return err
	}
	var matches []numberedMessage
	var seen []privacy.Sighting
	var finder privacy.SightingFinder
	for _, stored := range missing {
		start := string(stored.Payload)
		if len(unstored[start]) == 0 {
			continue
		}
		err := s.db.pool.QueryRowContext(ctx, `SELECT payload FROM socket_messages WHERE id = ?`, stored.ID).Scan(&stored.Payload)
		if err != nil {
			return err
		}
		i := slices.IndexFunc(unstored[start], func(m numberedMessage) bool { return differOnlyByCut(stored, m.SocketMessage) })
		if i < 0 {
			continue
		}
		same := unstored[start][i]
		unstored[start] = slices.Delete(unstored[start], i, i+1)
		same.SocketMessage = fullerMessage(stored, same.SocketMessage)
		matches = append(matches, same)
		seen = append(seen, finder.InSocketMessage(same.SocketMessage)...)
	}
	if len(matches) == 0 {
		return nil
	}
	if err := s.sightings.Add(ctx, seen); err != nil {
		return err
	}
	return s.db.writeQuietly(ctx, func(tx *transaction) error {
		for _, m := range matches {
			err := tx.exec(`UPDATE socket_messages SET digest = ?, copy = ?, direction = ?, partial = ?, note = ?, payload = ?
				WHERE id = ?`,
				m.digest[:], m.copy, string(m.Direction), m.Partial, m.Note, m.Payload, m.ID)
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// unmatchedMessages compares the long messages of a list with the stored ones. It returns
// those that only the store has, each with just its start, and by their starts those that only the list has.
func (s Sockets) unmatchedMessages(
	ctx context.Context, list []httpmsg.SocketMessage,
) (missing []httpmsg.SocketMessage, unstored map[string][]numberedMessage, err error) {
	const query = `SELECT id, digest, copy, direction, partial, note, substr(payload, 1, ?1)
		FROM socket_messages WHERE (exchange = 0 OR burp_key IS NOT NULL) AND length(payload) >= ?1 ORDER BY id`
	stored, err := collect(ctx, s.db.cached, scanNumberedMessage, query, keptStart)
	if err != nil {
		return nil, nil, err
	}
	unlisted := map[messageKey]bool{}
	for _, m := range stored {
		unlisted[m.messageKey] = true
	}
	unstored = map[string][]numberedMessage{}
	counter := copyCounter{}
	for _, m := range list {
		if len(m.Payload) < keptStart {
			continue
		}
		numbered := numberLive(counter, m)
		if unlisted[numbered.messageKey] {
			delete(unlisted, numbered.messageKey)
			continue
		}
		start := string(m.Payload[:keptStart])
		unstored[start] = append(unstored[start], numbered)
	}
	for _, m := range stored {
		if unlisted[m.messageKey] {
			missing = append(missing, m.SocketMessage)
		}
	}
	return missing, unstored, nil
}

func scanNumberedMessage(rows *sql.Rows) (m numberedMessage, err error) {
	var storedDigest []byte
	err = rows.Scan(&m.ID, &storedDigest, &m.copy, &m.Direction, &m.Partial, &m.Note, &m.Payload)
	copy(m.digest[:], storedDigest)
	return m, err
}

// differOnlyByCut reports whether two messages can be the same. A cut can take the direction too.
func differOnlyByCut(a, b httpmsg.SocketMessage) bool {
	if len(a.Payload) > len(b.Payload) {
		a, b = b, a
	}
	sameWay := a.Direction == b.Direction || a.Direction == httpmsg.UnknownDirection || b.Direction == httpmsg.UnknownDirection
	return sameWay && (a.Partial || len(a.Payload) == len(b.Payload)) && bytes.HasPrefix(b.Payload, a.Payload)
}

// fullerMessage adds to a stored message what another form of it has.
func fullerMessage(stored, listed httpmsg.SocketMessage) httpmsg.SocketMessage {
	if len(listed.Payload) > len(stored.Payload) {
		stored.Payload = listed.Payload
		stored.Partial = listed.Partial
	}
	if stored.Direction == httpmsg.UnknownDirection {
		stored.Direction = listed.Direction
	}
	if listed.Note != "" {
		stored.Note = listed.Note
	}
	return stored
}
