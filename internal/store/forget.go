package store

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"belay/internal/httpmsg"
	"belay/privacy"
)

// listed is the ids in a statement's first parameter, which is a JSON list.
const listed = `(SELECT value FROM json_each(?1))`

// Forget deletes exchanges, their WebSocket messages, and all that the store has taken from them, and then
// scrubs the file. revise does that for each saved chat. It returns how many messages it deleted that had no handshake.
func (s *Store) Forget(ctx context.Context, ids []int64, revise Reviser) (untied int64, err error) {
	if err := s.Sightings.Learn(ctx); err != nil {
		return 0, err
	}
	f, err := s.planForgetting(ctx, ids)
	if err != nil {
		return 0, err
	}
	err = s.write(ctx, func(w *writer) error {
		// All of the traffic has been searched but what came meanwhile, which is quick to do under the lock.
		if err := f.searchStaying(ctx); err != nil {
			return err
		}
		if untied, err = f.deleteMessages(w); err != nil {
			return err
		}
		traces := f.traces()
		return cmp.Or(
			f.deleteExchanges(w), w.reviseChats(revise, traces), w.eraseInNotes(traces), f.unlearning.apply(w),
			w.exec(`DELETE FROM properties WHERE name = ?`, string(oldDrafts)), w.renew(rewriteDue, logDue))
	})
	if err != nil {
		return 0, err
	}
	return untied, errors.Join(s.scrub(ctx), s.Sightings.Learn(ctx))
}

// A forgetting is what must be known before exchanges are deleted.
type forgetting struct {
	ids        map[int64]bool
	list       string // the same in JSON
	untiedToo  bool   // the WebSocket messages that have no handshake go as well
	unlearning *unlearning
	walk       trafficWalk

	secrets sightingSet // found in what goes
	words   wordSet     // that the chats share with what goes, and with nothing that has been seen to stay
}

func (s *Store) planForgetting(ctx context.Context, ids []int64) (f *forgetting, err error) {
	list, _ := json.Marshal(append([]int64{}, ids...))
	f = &forgetting{ids: map[int64]bool{}, list: string(list), walk: trafficWalk{store: s}, secrets: sightingSet{}, words: wordSet{}}
	for _, id := range ids {
		f.ids[id] = true
	}
	// Burp does not say whose a message is. So they stay only if a handshake stays, and none goes.
	err = s.db.QueryRowContext(ctx, `SELECT ?2 AND (EXISTS (SELECT 1 FROM exchanges WHERE status = 101 AND id IN `+listed+`)
		OR NOT EXISTS (SELECT 1 FROM exchanges WHERE status = 101))`, f.list, len(ids) > 0).Scan(&f.untiedToo)
	if err != nil {
		return nil, explain(err)
	}
	f.unlearning, err = s.planUnlearning(ctx, f.list, func(string) bool { return true })
	if err != nil {
		return nil, err
	}
	if err := f.searchGoing(ctx, s); err != nil {
		return nil, err
	}
	return f, f.searchStaying(ctx)
}

func (f *forgetting) takes(m httpmsg.SocketMessage) bool {
	return f.ids[m.Exchange] || m.Exchange == 0 && f.untiedToo
}

func (f *forgetting) searchGoing(ctx context.Context, s *Store) error {
	inChats, err := s.wordsInChats(ctx)
	if err != nil {
		return err
	}
	search := func(x httpmsg.Exchange) {
		if copies := f.unlearning.copies; copies != nil {
			copies.InExchange(x, f.secrets.add)
		}
		if len(inChats) > 0 {
			eachTextOf(x, func(text []byte) { f.words.addShared(text, inChats) })
		}
	}
	for x, err := range s.Exchanges.Each(ctx, Query{}, func(one Summary) bool { return f.ids[one.ID] }) {
		if err != nil {
			return err
		}
		search(x)
	}
	for m, err := range s.Sockets.All(ctx) {
		if err != nil {
			return err
		}
		if f.takes(m) {
			search(m.AsBody())
		}
	}
	return nil
}

func (f *forgetting) searchStaying(ctx context.Context) error {
	search := func(x httpmsg.Exchange) {
		f.unlearning.search(x)
		if len(f.words) > 0 {
			eachTextOf(x, f.words.remove)
		}
	}
	return f.walk.run(ctx, func(x httpmsg.Exchange) {
		if !f.ids[x.ID] {
			search(x)
		}
	}, func(m httpmsg.SocketMessage) {
		if !f.takes(m) {
			search(m.AsBody())
		}
	})
}

func eachTextOf(x httpmsg.Exchange, visit func([]byte)) {
	visit([]byte(x.Note))
	for _, raw := range [][]byte{x.Request, x.Response} {
		message := httpmsg.Parse(raw)
		visit(message.Head)
		visit(message.Readable())
	}
}

func (f *forgetting) traces() Traces {
	staying := map[string]bool{}
	for one := range f.unlearning.staying {
		staying[one.Value()] = true
	}
	var going []privacy.Sighting
	for one := range f.secrets {
		if one.Kind != privacy.Host && !staying[one.Value()] {
			going = append(going, one)
		}
	}
	traces := Traces{ids: f.ids, words: f.words}
	if len(going) > 0 {
		traces.secrets = privacy.NewCopies(going)
	}
	return traces
}

func (f *forgetting) deleteMessages(w *writer) (untied int64, err error) {
	if err := w.exec(`DELETE FROM socket_messages WHERE exchange IN `+listed, f.list); err != nil || !f.untiedToo {
		return 0, err
	}
	if err := w.exec(`INSERT OR IGNORE INTO forgotten_items SELECT digest, copy FROM socket_messages WHERE exchange = 0`); err != nil {
		return 0, err
	}
	result, err := w.result(`DELETE FROM socket_messages WHERE exchange = 0`)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

func (f *forgetting) deleteExchanges(w *writer) error {
	const evidence = `SELECT value FROM json_each(CAST(exchanges AS TEXT)) WHERE value IS NOT NULL`
	const onlyListed = `EXISTS (` + evidence + `) AND NOT EXISTS (` + evidence + ` AND value NOT IN ` + listed + `)`
	for _, statement := range []string{
		// Burp's mirror keeps its rows, which is why a poll does not bring them back.
		`INSERT INTO forgotten SELECT id, iif(pulled, NULL, digest) FROM exchanges WHERE id IN ` + listed,
		// A sighting names only the first exchange that held it, so the others of that host are read again.
		`INSERT INTO unlearned (exchange) SELECT id FROM exchanges WHERE id NOT IN ` + listed + `
			AND (host, port) IN (SELECT host, port FROM sightings WHERE exchange IN ` + listed + `)`,
		`DELETE FROM sightings WHERE exchange IN ` + listed,
		// A finding that other exchanges show too takes the address of one of those.
		`UPDATE findings SET path = others.path FROM (SELECT finding, exchanges.path, min(id) FROM occurrences JOIN exchanges ON id = exchange
				WHERE id NOT IN ` + listed + ` GROUP BY finding) AS others
			WHERE others.finding = findings.id AND (findings.id, findings.path) IN (
				SELECT finding, path FROM occurrences JOIN exchanges ON id = exchange WHERE id IN ` + listed + `
				UNION SELECT finding, substr(path, 1, instr(path, '?') - 1) FROM occurrences JOIN exchanges ON id = exchange
				WHERE instr(path, '?') AND id IN ` + listed + `)`,
		`DELETE FROM exchanges WHERE id IN ` + listed,
		`DELETE FROM messages WHERE id IN ` + listed,
		`DELETE FROM annotations WHERE id IN ` + listed,
		`DELETE FROM proxied WHERE exchange IN ` + listed,
		// An item stays, unlisted, so that it is not received again.
		`UPDATE inbox SET exchange = 0, note = '' WHERE exchange IN ` + listed,
		`INSERT OR IGNORE INTO forgotten_items SELECT digest, copy FROM issues WHERE ` + onlyListed,
		`DELETE FROM issues WHERE ` + onlyListed,
		`UPDATE issues SET exchanges = CAST((SELECT json_group_array(value) FROM (` + evidence + ` AND value NOT IN ` + listed + `)) AS BLOB)`,
		`UPDATE chats SET revised = revised + 1
			WHERE id IN (SELECT chat FROM chat_cites JOIN chat_entries ON id = entry WHERE exchange IN ` + listed + `)`,
		`UPDATE chat_entries SET quote = NULL WHERE id IN (SELECT entry FROM chat_cites WHERE exchange IN ` + listed + `)`,
	} {
		if err := w.exec(statement, f.list); err != nil {
			return err
		}
	}
	return nil
}

// eraseInNotes removes the secrets that go from the texts that stay.
func (w *writer) eraseInNotes(traces Traces) error {
	type change struct {
		id           int64
		column, text string
	}
	for _, table := range notes() {
		var changes []change
		err := w.eachText(table, func(id int64, column, text string) {
			if erased := traces.Erase(text); erased != text {
				changes = append(changes, change{id, column, erased})
			}
		})
		for _, c := range changes {
			// Each column keeps its type, which for a list in JSON is a blob.
			const update = `UPDATE %s SET %s = iif(typeof(%[2]s) = 'blob', CAST(?1 AS BLOB), ?1) WHERE id = ?2`
			err = cmp.Or(err, w.exec(fmt.Sprintf(update, table.name, c.column), c.text, c.id))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// AnyForgotten reports whether any of the exchanges was forgotten.
func (s Exchanges) AnyForgotten(ctx context.Context, ids []int64) (bool, error) {
	forgotten, err := forgottenAmong(ctx, s.db, ids)
	return len(forgotten) > 0, err
}

func forgottenAmong(ctx context.Context, from querier, ids []int64) ([]int64, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	list, _ := json.Marshal(ids)
	return collect(ctx, from, scanID, `SELECT id FROM forgotten WHERE id IN `+listed, string(list))
}

// forgotItem reports whether a WebSocket message or a scanner issue was forgotten.
func (s *Store) forgotItem(ctx context.Context, d digest, number int) (bool, error) {
	found, err := collect(ctx, &s.often, scanID, `SELECT copy FROM forgotten_items WHERE digest = ? AND copy = ?`, d[:], number)
	return len(found) > 0, err
}

// findForgotten returns the id of an exchange that came from a file, and was
// forgotten before its row in Burp's history was pulled, or 0. Each stands for one row.
func (w *writer) findForgotten(d digest) (int64, error) {
	return w.id(`UPDATE forgotten SET digest = NULL WHERE id = (SELECT id FROM forgotten WHERE digest = ? LIMIT 1) RETURNING id`, d[:])
}
