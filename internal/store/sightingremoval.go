package store

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"maps"
	"slices"

	"belay/internal/httpmsg"
	"belay/privacy"
)

// A sightingRemoval takes out of the store the sightings that no remaining exchange accounts for.
// It is part of forgetting exchanges, and of deleting a chat.
//
// A secret that is still copied somewhere must stay hidden there. So all that stays is searched,
// and each copy becomes a sighting of its own, which holds nothing that the file does not hold anyway.
type sightingRemoval struct {
	ids     []int64             // of the sightings to remove
	copies  *privacy.CopyFinder // finds the secrets that the redactor would no longer know; nil if there is none
	staying sightingSet         // the copies found so far
}

type sightingSet map[privacy.Sighting]struct{}

func (s sightingSet) add(one privacy.Sighting) { s[one] = struct{}{} }

// planSightingRemoval takes the exchanges that are about to be deleted. A host that a remaining exchange goes to,
// and a value that the tester hid, always stay. Another host is removed only if mayRemove says so.
func planSightingRemoval(
	ctx context.Context, db *database, exchanges []int64, mayRemove func(host string) bool,
) (*sightingRemoval, error) {
	type candidate struct {
		Sighting
		stillKnown bool // a remaining exchange has a sighting of the same secret
	}
	query := fmt.Sprintf(`WITH staying AS NOT MATERIALIZED (SELECT id, host FROM exchanges WHERE id NOT IN %s)
		SELECT %s, EXISTS (SELECT 1 FROM sightings AS other JOIN staying ON staying.id = other.exchange
			WHERE (other.handle, other.kind, other.flags) = (one.handle, one.kind, one.flags))
		FROM sightings AS one WHERE NOT EXISTS (SELECT 1 FROM staying WHERE id = one.exchange)
		AND NOT (kind = ?2 AND CAST(spelling AS TEXT) IN (SELECT host FROM staying))`, listed, sightingColumns)
	all, err := collect(ctx, db, func(rows *sql.Rows) (c candidate, err error) {
		err = rows.Scan(append(c.fields(), &c.stillKnown)...)
		return c, err
	}, query, idList(exchanges), privacy.Host)
	r := &sightingRemoval{staying: sightingSet{}}
	var sought []privacy.Sighting
	for _, c := range all {
		hiddenByTester := c.Kind == privacy.Custom && c.Exchange == 0 && c.Learnable()
		if hiddenByTester || c.Kind == privacy.Host && !mayRemove(c.Value()) {
			continue
		}
		r.ids = append(r.ids, c.ID)
		if c.Learnable() && c.Kind != privacy.Custom && !c.stillKnown {
			sought = append(sought, c.Sighting.Sighting)
		}
	}
	if len(sought) > 0 {
		r.copies = privacy.NewCopyFinder(sought)
	}
	return r, err
}

// search notes the copies in an exchange that stays.
func (r *sightingRemoval) search(x httpmsg.Exchange) {
	if r.copies != nil {
		r.copies.InExchange(x, r.staying.add)
	}
}

// apply searches the notes and chats as they are now, and replaces the sightings with those of the copies.
func (r *sightingRemoval) apply(tx *transaction) error {
	if r.copies != nil {
		search := func(_ int64, _, text string) { r.copies.InText(text, r.staying.add) }
		for _, table := range slices.Concat(noteTables(), chatTables()) {
			if err := table.eachText(tx, search); err != nil {
				return err
			}
		}
	}
	return cmp.Or(
		tx.exec(`DELETE FROM sightings WHERE id IN `+listed, idList(r.ids)),
		insertSightings(tx, slices.Collect(maps.Keys(r.staying))),
		setRandom(tx, LastDeletion))
}

// A textTable names the columns of a table that hold free text.
type textTable struct {
	name    string
	columns []string
	where   string // an SQL condition that spares a look at rows with no text; may be empty
}

// noteTables lists what people, models and scanners wrote about the traffic, outside the chats.
func noteTables() []textTable {
	const sentByBelay = `id IN (SELECT id FROM exchanges WHERE source = 'belay')`
	return []textTable{
		{name: "findings", columns: []string{"title", "path", "observed", "supposed", "impact", "steps", "fix", "drafts", "unsaved"}},
		{name: "evidence", columns: []string{"caption"}},
		{name: "report", columns: []string{"title", "summary"}},
		{name: "notes", columns: []string{"text", "draft"}},
		{name: "issues", columns: []string{"name", "path", "detail", "remediation"}},
		{name: "annotations", columns: []string{"annotation"}},
		{name: "inbox", columns: []string{"note"}},
		{name: "socket_messages", columns: []string{"note"}, where: "note != ''"},
		{name: "messages", columns: []string{"note"}, where: "note != ''"},
		{name: "messages", columns: []string{"draft", "draft_base"}, where: sentByBelay},
	}
}

func chatTables() []textTable {
	return []textTable{
		{name: "chats", columns: []string{"title", "draft"}},
		{name: "chat_entries", columns: []string{"data", "quote"}},
	}
}

// eachText calls visit for each text of the table that is not empty.
func (t textTable) eachText(tx *transaction, visit func(id int64, column, text string)) error {
	for _, column := range t.columns {
		query := fmt.Sprintf(`SELECT id, %s FROM %s WHERE %s AND length(%[1]s) > 0`, column, t.name, cmp.Or(t.where, "true"))
		err := eachRow(tx.ctx, tx, func(rows *sql.Rows) error {
			var id int64
			var text string
			err := rows.Scan(&id, &text)
			visit(id, column, text)
			return err
		}, query)
		if err != nil {
			return err
		}
	}
	return nil
}

// traffic is all that was captured: the exchanges and the WebSocket messages.
type traffic struct {
	exchanges Exchanges
	sockets   Sockets
}

// A trafficWalk goes through the traffic. Each run starts where the last one ended.
type trafficWalk struct {
	traffic
	lastExchange, lastMessage int64
}

// run visits what has been stored since it last ran.
func (t *trafficWalk) run(ctx context.Context, exchange func(httpmsg.Exchange), message func(httpmsg.SocketMessage)) error {
	unvisited := Query{Range: Range{From: t.lastExchange + 1}}
	for x, err := range t.exchanges.Each(ctx, unvisited, func(Summary) bool { return true }) {
		if err != nil {
			return err
		}
		t.lastExchange = x.ID
		exchange(x)
	}
	visited := t.lastMessage
	for m, err := range t.sockets.All(ctx) {
		if err != nil || m.ID <= visited {
			return err
		}
		t.lastMessage = max(t.lastMessage, m.ID)
		message(m)
	}
	return nil
}
