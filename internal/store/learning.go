package store

import (
	"cmp"
	"context"
	"errors"
	"strconv"

	"belay/internal/httpmsg"
	"belay/privacy"
)

// Learn stores the secrets and hosts of each exchange that came or changed since
// it last ran, in any process. When it returns, no exchange is left to learn from.
func (s Sightings) Learn(ctx context.Context) error {
	s.cache.mu.Lock()
	defer s.cache.mu.Unlock()
	if err := s.requeueForNewRules(ctx); err != nil {
		return err
	}
	if err := s.queueNew(ctx); err != nil {
		return err
	}
	for {
		if err := s.cache.refresh(ctx, s.db.cached); err != nil {
			return err
		}
		fresh, done, err := s.readQueue(ctx)
		if err != nil {
			s.cache.reset()
			return explain(err)
		}
		if done == 0 {
			return nil
		}
		err = s.writeUnlessStale(ctx, func(tx *transaction) error {
			return cmp.Or(insertSightings(tx, fresh), tx.exec(`DELETE FROM unlearned WHERE position <= ?`, done))
		})
		if err != nil && !errors.Is(err, errCacheStale) {
			return err
		}
	}
}

// requeueForNewRules has all traffic read again, if this belay's rules find more than those that have read it.
func (s Sightings) requeueForNewRules(ctx context.Context) error {
	stored, err := property(ctx, s.db.cached, rulesVersion)
	if version, _ := strconv.Atoi(string(stored)); err != nil || version >= privacy.RulesVersion {
		return err
	}
	if err := s.rereadSocketMessages(ctx); err != nil {
		return err
	}
	return s.db.writeQuietly(ctx, func(tx *transaction) error {
		return cmp.Or(
			tx.exec(`UPDATE properties SET value = 0 WHERE name = 'queued'`),
			tx.exec(`INSERT OR REPLACE INTO properties VALUES (?, ?)`, string(rulesVersion), []byte(strconv.Itoa(privacy.RulesVersion))))
	})
}

// rereadSocketMessages learns from the WebSocket messages, which have no queue, since they are otherwise read as they come.
func (s Sightings) rereadSocketMessages(ctx context.Context) error {
	const batch = 4096
	var finder privacy.SightingFinder
	var seen []privacy.Sighting
	for m, err := range (Sockets{db: s.db}).All(ctx) {
		if err != nil {
			return err
		}
		seen = append(seen, finder.InSocketMessage(m)...)
		if len(seen) >= batch {
			if err := s.addLocked(ctx, seen); err != nil {
				return err
			}
			seen = nil
		}
	}
	return s.addLocked(ctx, seen)
}

// queueNew queues the exchanges above the last id that was queued. Ids only rise, so no new exchange can be missed.
func (s Sightings) queueNew(ctx context.Context) error {
	const unqueued = ` FROM exchanges WHERE id > (SELECT value FROM properties WHERE name = 'queued')`
	if first, err := queryValue[int64](ctx, s.db.cached, `SELECT id`+unqueued+` LIMIT 1`); first == 0 {
		return err
	}
	return s.db.writeQuietly(ctx, func(tx *transaction) error {
		return cmp.Or(
			tx.exec(`INSERT INTO unlearned (exchange) SELECT id`+unqueued+` ORDER BY id`),
			tx.exec(`UPDATE properties SET value = ifnull((SELECT max(id) FROM exchanges), 0) WHERE name = 'queued'`))
	})
}

// readQueue returns the new sightings at the start of the queue, as many as suit one transaction,
// and the position in the queue that it got to.
func (s Sightings) readQueue(ctx context.Context) (fresh []privacy.Sighting, done int64, err error) {
	const most = 20_000
	// An exchange that was deleted meanwhile reads as an empty one, with the id 0.
	const query = `SELECT position, ifnull(e.id, 0), ifnull(host, ''), ifnull(port, 0), ifnull(tls, 0), ifnull(guessed, 0),
		ifnull(partial, 0), ifnull(draft, ''), ifnull(draft_mode, ''), ` + messageColumns + `
		FROM unlearned LEFT JOIN exchanges AS e ON e.id = exchange LEFT JOIN messages AS m ON m.id = exchange` + joinBodies + `
		ORDER BY position LIMIT 2000`
	rows, err := s.db.cached.QueryContext(context.WithoutCancel(ctx), query)
	if err != nil {
		return nil, 0, err
	}
	defer func() { _ = rows.Close() }()
	var finder privacy.SightingFinder
	var x httpmsg.Exchange
	for len(fresh) <= most && ctx.Err() == nil && rows.Next() {
		var stored storedMessages
		err := rows.Scan(stored.borrowedAfter(&done, &x.ID, &x.Target.Host, &x.Target.Port, &x.Target.TLS, &x.Guessed,
			(*partialColumn)(&x.Partial), &x.Draft.Text, &x.Draft.Provenance)...)
		if err == nil {
			err = stored.unpackInto(&x, s.db.codec)
		}
		if err != nil {
			return nil, 0, err
		}
		if x.ID != 0 {
			fresh = append(fresh, s.cache.addNew(finder.InExchange(x))...)
		}
	}
	return fresh, done, cmp.Or(rows.Err(), ctx.Err())
}
