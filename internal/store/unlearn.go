package store

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"belay/internal/httpmsg"
	"belay/privacy"
)

// An unlearning takes the sightings that no staying exchange accounts for out of the store.
//
// A secret that is still copied somewhere must stay hidden there. So all that stays is searched,
// and each copy becomes a sighting of its own, which holds nothing that the file does not hold anyway.
type unlearning struct {
	leaving []int64         // the ids of the sightings
	copies  *privacy.Copies // of those that no other sighting teaches; nil if there is none
	staying sightingSet     // the copies found so far
}

type sightingSet map[privacy.Sighting]struct{}

func (s sightingSet) add(one privacy.Sighting) { s[one] = struct{}{} }

// planUnlearning takes the exchanges that are about to be deleted as a JSON list. A host that
// an exchange goes to, and a value that the tester hid, always stay; other hosts only leave if mayLeave says so.
func (s *Store) planUnlearning(ctx context.Context, going string, mayLeave func(host string) bool) (*unlearning, error) {
	type candidate struct {
		Sighting
		taught bool // by the sighting of a staying exchange
	}
	query := fmt.Sprintf(`WITH staying AS NOT MATERIALIZED (SELECT id, host FROM exchanges WHERE id NOT IN %s)
		SELECT %s, EXISTS (SELECT 1 FROM sightings AS other JOIN staying ON staying.id = other.exchange
			WHERE (other.handle, other.kind, other.flags) = (one.handle, one.kind, one.flags))
		FROM sightings AS one WHERE NOT EXISTS (SELECT 1 FROM staying WHERE id = one.exchange)
		AND NOT (kind = ?2 AND CAST(spelling AS TEXT) IN (SELECT host FROM staying))`, listed, sightingColumns)
	all, err := collect(ctx, s.db, func(rows *sql.Rows) (c candidate, err error) {
		err = rows.Scan(append(c.fields(), &c.taught)...)
		return c, err
	}, query, going, privacy.Host)
	u := &unlearning{staying: sightingSet{}}
	var sought []privacy.Sighting
	for _, c := range all {
		hiddenByTester := c.Kind == privacy.Custom && c.Exchange == 0 && c.Teaches()
		if hiddenByTester || c.Kind == privacy.Host && !mayLeave(c.Value()) {
			continue
		}
		u.leaving = append(u.leaving, c.ID)
		if c.Teaches() && c.Kind != privacy.Custom && !c.taught {
			sought = append(sought, c.Sighting.Sighting)
		}
	}
	if len(sought) > 0 {
		u.copies = privacy.NewCopies(sought)
	}
	return u, err
}

// search notes the copies in an exchange that stays.
func (u *unlearning) search(x httpmsg.Exchange) {
	if u.copies != nil {
		u.copies.InExchange(x, u.staying.add)
	}
}

// apply searches the texts beside the traffic, as they are now, and replaces the sightings.
func (u *unlearning) apply(w *writer) error {
	if u.copies != nil {
		for _, table := range slices.Concat(notes(), chatTexts()) {
			if err := w.eachText(table, func(_ int64, _, text string) { u.copies.InText(text, u.staying.add) }); err != nil {
				return err
			}
		}
	}
	list, _ := json.Marshal(u.leaving)
	return cmp.Or(
		w.exec(`DELETE FROM sightings WHERE id IN `+listed, string(list)),
		w.insertSightings(slices.Collect(maps.Keys(u.staying))),
		w.renew(Forgetting))
}

// A textTable names the columns of a table that hold free text.
type textTable struct {
	name    string
	columns []string
	where   string
}

// notes is what people, models and scanners wrote about the traffic, outside the chats.
func notes() []textTable {
	return []textTable{
		{"findings", []string{"title", "path", "observed", "supposed", "steps", "fix"}, "true"},
		{"issues", []string{"name", "path", "detail", "remediation"}, "true"},
		{"annotations", []string{"annotation"}, "true"},
		{"inbox", []string{"note"}, "true"},
		{"socket_messages", []string{"note"}, "note != ''"},
		{"messages", []string{"note"}, "note != ''"},
		{"messages", []string{"draft", "draft_base"}, "id IN (SELECT id FROM exchanges WHERE source = 'belay')"},
	}
}

func chatTexts() []textTable {
	return []textTable{{"chats", []string{"title", "draft"}, "true"}, {"chat_entries", []string{"data", "quote"}, "true"}}
}

// eachText calls visit for each text of a table that is not empty.
func (w *writer) eachText(table textTable, visit func(id int64, column, text string)) error {
	for _, column := range table.columns {
		_, err := collect(w.ctx, w.tx, func(rows *sql.Rows) (struct{}, error) {
			var id int64
			var text string
			err := rows.Scan(&id, &text)
			visit(id, column, text)
			return struct{}{}, err
		}, fmt.Sprintf(`SELECT id, %s FROM %s WHERE %s AND length(%[1]s) > 0`, column, table.name, table.where))
		if err != nil {
			return err
		}
	}
	return nil
}

// A trafficWalk goes through the exchanges and the WebSocket messages. Each run starts where the last one ended.
type trafficWalk struct {
	store                     *Store
	lastExchange, lastMessage int64
}

// run visits what has been stored since it last ran.
func (t *trafficWalk) run(ctx context.Context, exchange func(httpmsg.Exchange), message func(httpmsg.SocketMessage)) error {
	for x, err := range t.store.Exchanges.Each(ctx, Query{Range: Range{From: t.lastExchange + 1}}, func(Summary) bool { return true }) {
		if err != nil {
			return err
		}
		t.lastExchange = x.ID
		exchange(x)
	}
	walked := t.lastMessage
	for m, err := range t.store.Sockets.All(ctx) {
		if err != nil || m.ID <= walked {
			return err
		}
		t.lastMessage = max(t.lastMessage, m.ID)
		message(m)
	}
	return nil
}
