package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"strconv"

	"belay/internal/httpmsg"
	"belay/privacy"
)

// Learn stores the secrets and hosts of each exchange that came or changed since
// it last ran, in any process. When it returns, none is left to learn.
func (s Sightings) Learn(ctx context.Context) error {
	s.learning.Lock()
	defer s.learning.Unlock()
	if err := s.relearnUnderNewRules(ctx); err != nil {
		return err
	}
	if err := s.queueNew(ctx); err != nil {
		return err
	}
	for {
		if err := s.noticeForgetting(ctx); err != nil {
			return err
		}
		fresh, done, err := s.readQueue(ctx)
		if err != nil {
			s.learned = nil
			return explain(err)
		}
		if done == 0 {
			return nil
		}
		err = s.writeSightings(ctx, func(w *writer) error {
			return cmp.Or(w.insertSightings(fresh), w.exec(`DELETE FROM unlearned WHERE position <= ?`, done))
		})
		if err != nil && !errors.Is(err, errForgotMeanwhile) {
			return err
		}
	}
}

// queueNew queues the exchanges above the last id that was. Ids only rise, so no writer can get one past it.
func (s *Store) queueNew(ctx context.Context) error {
	const unqueued = ` FROM exchanges WHERE id > (SELECT value FROM properties WHERE name = 'queued')`
	if some, err := collect(ctx, &s.often, scanID, `SELECT id`+unqueued+` LIMIT 1`); len(some) == 0 {
		return err
	}
	return s.writeQuietly(ctx, func(w *writer) error {
		if err := w.exec(`INSERT INTO unlearned (exchange) SELECT id` + unqueued + ` ORDER BY id`); err != nil {
			return err
		}
		return w.exec(`UPDATE properties SET value = ifnull((SELECT max(id) FROM exchanges), 0) WHERE name = 'queued'`)
	})
}

// An exchange that was deleted meanwhile reads as an empty one, with the id 0.
const selectQueue = `SELECT position, ifnull(e.id, 0), ifnull(host, ''), ifnull(port, 0), ifnull(tls, 0), ifnull(guessed, 0), ifnull(partial, 0),
	ifnull(draft, ''), ifnull(draft_mode, ''), request, response
	FROM unlearned LEFT JOIN exchanges AS e ON e.id = exchange LEFT JOIN messages AS m ON m.id = exchange ORDER BY position LIMIT 2000`

// readQueue returns what is new at the start of the queue, as much as suits one transaction, and the position that it got to.
func (s *Store) readQueue(ctx context.Context) (fresh []privacy.Sighting, done int64, err error) {
	const most = 20_000
	rows, err := s.often.QueryContext(context.WithoutCancel(ctx), selectQueue)
	if err != nil {
		return nil, 0, err
	}
	defer func() { _ = rows.Close() }()
	spot := privacy.Spotter()
	for len(fresh) <= most && ctx.Err() == nil && rows.Next() {
		var x httpmsg.Exchange
		var request, response sql.RawBytes
		if err := rows.Scan(&done, &x.ID, &x.Target.Host, &x.Target.Port, &x.Target.TLS, &x.Guessed, (*partialColumn)(&x.Partial),
			&x.Draft.Text, &x.Draft.Stamp, &request, &response); err != nil {
			return nil, 0, err
		}
		if x.Request, x.Response = request, response; x.ID != 0 {
			fresh = append(fresh, s.unseen(spot(x))...)
		}
	}
	return fresh, done, cmp.Or(rows.Err(), ctx.Err())
}

// relearnUnderNewRules queues every exchange again if this belay finds more than the one that read them.
func (s *Store) relearnUnderNewRules(ctx context.Context) error {
	stored, err := s.Properties.Get(ctx, learnedBy)
	if version, _ := strconv.Atoi(string(stored)); err != nil || version >= privacy.RulesVersion {
		return err
	}
	return s.writeQuietly(ctx, func(w *writer) error {
		if err := w.exec(`UPDATE properties SET value = 0 WHERE name = 'queued'`); err != nil {
			return err
		}
		return w.exec(`INSERT OR REPLACE INTO properties VALUES (?, ?)`, string(learnedBy), []byte(strconv.Itoa(privacy.RulesVersion)))
	})
}
