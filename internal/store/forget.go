package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"belay/internal/httpmsg"
	"belay/internal/lazyregexp"
	"belay/internal/store/bodyblob"
	"belay/internal/store/words"
	"belay/privacy"
)

// Forget deletes exchanges, their WebSocket messages, and all that the store has taken from them, and then wipes them
// from the file. revise cleans each saved chat. Forget returns how many messages it deleted that had no handshake.
func (s *Store) Forget(ctx context.Context, ids []int64, revise Reviser) (liveMessages int64, err error) {
	liveMessages, err = s.forgetReadable(ctx, ids, revise)
	if !errors.Is(err, bodyblob.ErrDamaged) {
		return liveMessages, err
	}
	if dropped, dropErr := dropDamagedBodies(ctx, s.db, ids); !dropped || dropErr != nil {
		return liveMessages, cmp.Or(dropErr, err)
	}
	return s.forgetReadable(ctx, ids, revise)
}

// forgetReadable is Forget for traffic with no damaged body.
func (s *Store) forgetReadable(ctx context.Context, ids []int64, revise Reviser) (liveMessages int64, err error) {
	if err := s.Sightings.Learn(ctx); err != nil {
		return 0, err
	}
	plan, err := planForgetting(ctx, s.db, traffic{s.Exchanges, s.Sockets}, ids)
	if err != nil {
		return 0, err
	}
	err = s.db.write(ctx, func(tx *transaction) error {
		// All of the traffic has been searched but what came meanwhile, which is quick to do under the lock.
		if err := plan.searchStaying(ctx); err != nil {
			return err
		}
		liveMessages, err = plan.apply(tx, revise)
		return err
	})
	if err != nil {
		return 0, err
	}
	return liveMessages, errors.Join(s.wiper.afterDeletion(ctx), s.Sightings.Learn(ctx))
}

// A forgetPlan is what must be known before exchanges are deleted. It is worked out before the write lock is taken.
type forgetPlan struct {
	ids       map[int64]bool
	list      string       // the same ids, as an idList
	liveToo   bool         // the WebSocket messages that have no handshake are deleted as well
	sockets   []socketName // that the deleted exchanges opened
	sightings *sightingRemoval
	walk      trafficWalk // through the traffic that stays

	secrets sightingSet // found in what is deleted
	words   words.Set   // that the chats share with what is deleted, and with nothing that has been seen to stay
}

func planForgetting(ctx context.Context, db *database, all traffic, ids []int64) (p *forgetPlan, err error) {
	p = &forgetPlan{
		ids: map[int64]bool{}, list: idList(ids), walk: trafficWalk{traffic: all}, secrets: sightingSet{}, words: words.Set{},
	}
	for _, id := range ids {
		p.ids[id] = true
	}
	// An MCP extension does not name a message's handshake. So its messages stay only if a handshake stays, and none is deleted.
	const liveToo = `SELECT ?2 AND (EXISTS (SELECT 1 FROM exchanges WHERE status = 101 AND id IN ` + listed + `)
		OR NOT EXISTS (SELECT 1 FROM exchanges WHERE status = 101))`
	p.liveToo, err = queryValue[bool](ctx, db, liveToo, p.list, len(ids) > 0)
	if err != nil {
		return nil, err
	}
	p.sightings, err = planSightingRemoval(ctx, db, ids, func(string) bool { return true })
	if err != nil {
		return nil, err
	}
	inChats, err := wordsInChats(ctx, db)
	if err != nil {
		return nil, err
	}
	if err := p.searchDeleted(ctx, all, inChats); err != nil {
		return nil, err
	}
	return p, p.searchStaying(ctx)
}

// wordsInChats returns the words of the chats, and of the notes that their models wrote.
func wordsInChats(ctx context.Context, from querier) (words.Set, error) {
	found := words.Set{}
	err := eachRow(ctx, from, func(rows *sql.Rows) error {
		var data, quote []byte
		err := rows.Scan(&data, &quote)
		found.AddJSON(data)
		found.AddJSON(quote)
		return err
	}, `SELECT data, quote FROM chat_entries UNION ALL SELECT json_quote(draft), NULL FROM notes`)
	return found, err
}

func (p *forgetPlan) deletes(m httpmsg.SocketMessage) bool {
	return p.ids[m.Exchange] || m.Exchange == 0 && p.liveToo
}

// searchDeleted gathers the secrets of the traffic that is to be deleted, and the words that it shares with the chats.
func (p *forgetPlan) searchDeleted(ctx context.Context, all traffic, inChats words.Set) error {
	search := func(x httpmsg.Exchange) {
		if copies := p.sightings.copies; copies != nil {
			copies.InExchange(x, p.secrets.add)
		}
		if len(inChats) > 0 {
			eachTextOf(x, func(text []byte) { p.words.AddShared(text, inChats) })
		}
	}
	for x, err := range all.exchanges.Each(ctx, Query{}, func(one Summary) bool { return p.ids[one.ID] }) {
		if err != nil {
			return err
		}
		search(x)
		if mayOpenSocket(x) {
			p.sockets = append(p.sockets, nameOfSocket(x))
		}
	}
	for m, err := range all.sockets.All(ctx) {
		if err != nil {
			return err
		}
		if p.deletes(m) {
			search(m.AsBody())
		}
	}
	return nil
}

// searchStaying notes which of those secrets and words the other traffic has too. A second call reads only what is new.
func (p *forgetPlan) searchStaying(ctx context.Context) error {
	search := func(x httpmsg.Exchange) {
		p.sightings.search(x)
		if len(p.words) > 0 {
			eachTextOf(x, p.words.Remove)
		}
	}
	return p.walk.run(ctx, func(x httpmsg.Exchange) {
		if !p.ids[x.ID] {
			search(x)
		}
	}, func(m httpmsg.SocketMessage) {
		if !p.deletes(m) {
			search(m.AsBody())
		}
	})
}

func eachTextOf(x httpmsg.Exchange, visit func([]byte)) {
	visit([]byte(x.Note))
	visit([]byte(x.Target.Host))
	for _, raw := range [][]byte{x.Request, x.Response} {
		message := httpmsg.Parse(raw)
		visit(message.Head)
		visit(message.Readable())
	}
}

// apply carries out the plan, and returns how many messages it deleted that had no handshake.
func (p *forgetPlan) apply(tx *transaction, revise Reviser) (liveMessages int64, err error) {
	liveMessages, err = p.deleteMessages(tx)
	if err != nil {
		return 0, err
	}
	forgotten := p.content()
	forgotten.notes, err = collect(tx.ctx, tx, scanNote, selectNotes)
	if err != nil {
		return 0, err
	}
	return liveMessages, cmp.Or(
		p.deleteExchanges(tx),
		forgetUsers(tx, p.list),
		reviseChats(tx, revise, forgotten),
		forgetModelNotes(tx, forgotten),
		eraseInNotes(tx, forgotten),
		p.sightings.apply(tx),
		tx.exec(`DELETE FROM properties WHERE name = ?`, string(oldDrafts)),
		tx.exec(`INSERT OR REPLACE INTO properties VALUES (?, ?)`, string(forgottenAt), time.Now().UnixMilli()),
		setRandom(tx, rewriteDue, emptyLogDue))
}

// content returns what only the deleted traffic has.
func (p *forgetPlan) content() ForgottenContent {
	staying := map[string]bool{}
	for one := range p.sightings.staying {
		staying[one.Value()] = true
	}
	var deleted []privacy.Sighting
	for one := range p.secrets {
		if one.Kind != privacy.Host && !staying[one.Value()] {
			deleted = append(deleted, one)
		}
	}
	forgotten := ForgottenContent{ids: p.ids, words: p.words}
	if len(deleted) > 0 {
		forgotten.secrets = privacy.NewCopyFinder(deleted)
	}
	return forgotten
}

func (p *forgetPlan) deleteMessages(tx *transaction) (liveMessages int64, err error) {
	for _, name := range p.sockets {
		if err := forgetSocket(tx, name); err != nil {
			return 0, err
		}
	}
	err = cmp.Or( // belay's own extension would give a message again by its key, and an MCP extension by its content
		tx.exec(`INSERT OR IGNORE INTO forgotten_items SELECT burp_key, 0 FROM socket_messages
			WHERE burp_key IS NOT NULL AND (exchange IN `+listed+` OR exchange = 0 AND ?2)`, p.list, p.liveToo),
		tx.exec(`INSERT OR IGNORE INTO forgotten_items SELECT digest, copy FROM socket_messages
			WHERE burp_key IS NOT NULL AND exchange IN `+listed, p.list),
		tx.exec(`DELETE FROM socket_messages WHERE exchange IN `+listed, p.list))
	if err != nil || !p.liveToo {
		return 0, err
	}
	err = tx.exec(`INSERT OR IGNORE INTO forgotten_items SELECT digest, copy FROM socket_messages WHERE exchange = 0`)
	if err != nil {
		return 0, err
	}
	result, err := tx.result(`DELETE FROM socket_messages WHERE exchange = 0`)
	if err != nil {
		return 0, err
	}
	liveMessages, err = result.RowsAffected()
	if liveMessages > 0 && err == nil {
		err = forgetSocket(tx, anySocket)
	}
	return liveMessages, err
}

// deleteExchanges deletes the exchanges and the rows that come from them. Triggers see to findings, checks and model scans.
func (p *forgetPlan) deleteExchanges(tx *transaction) error {
	const evidence = `SELECT value FROM json_each(CAST(exchanges AS TEXT)) WHERE value IS NOT NULL`
	const onlyListed = `EXISTS (` + evidence + `) AND NOT EXISTS (` + evidence + ` AND value NOT IN ` + listed + `)`
	for _, statement := range []string{
		// The mirror of Burp's history keeps its rows, which is why a poll does not bring the exchanges back.
		`INSERT INTO forgotten SELECT id, iif(pulled, NULL, digest) FROM exchanges WHERE id IN ` + listed,
		// A sighting names only the first exchange that held it, so the others of that host are read again.
		`INSERT INTO unlearned (exchange) SELECT id FROM exchanges WHERE id NOT IN ` + listed + `
			AND (host, port) IN (SELECT host, port FROM sightings WHERE exchange IN ` + listed + `)`,
		`DELETE FROM sightings WHERE exchange IN ` + listed,
		// A finding that other exchanges show too takes the address of one of those.
		`UPDATE findings SET path = others.path FROM (
				SELECT finding, exchanges.path, min(id) FROM occurrences JOIN exchanges ON id = exchange
				WHERE id NOT IN ` + listed + ` GROUP BY finding) AS others
			WHERE others.finding = findings.id AND (findings.id, findings.path) IN (
				SELECT finding, path FROM occurrences JOIN exchanges ON id = exchange WHERE id IN ` + listed + `
				UNION SELECT finding, substr(path, 1, instr(path, '?') - 1) FROM occurrences JOIN exchanges ON id = exchange
				WHERE instr(path, '?') AND id IN ` + listed + `)`,
		`DELETE FROM exchanges WHERE id IN ` + listed,
		`DELETE FROM messages WHERE id IN ` + listed,
		`DELETE FROM annotations WHERE id IN ` + listed,
		`DELETE FROM proxied WHERE exchange IN ` + listed,
		// An item of the inbox stays, unlisted, so that it is not received again.
		`UPDATE inbox SET exchange = 0, note = '' WHERE exchange IN ` + listed,
		`INSERT OR IGNORE INTO forgotten_items SELECT digest, copy FROM issues WHERE ` + onlyListed,
		`DELETE FROM issues WHERE ` + onlyListed,
		`UPDATE issues
			SET exchanges = CAST((SELECT json_group_array(value) FROM (` + evidence + ` AND value NOT IN ` + listed + `)) AS BLOB)`,
		`UPDATE chats SET revised = revised + 1
			WHERE id IN (SELECT chat FROM chat_cites JOIN chat_entries ON id = entry WHERE exchange IN ` + listed + `)`,
		`UPDATE chat_entries SET quote = NULL WHERE id IN (SELECT entry FROM chat_cites WHERE exchange IN ` + listed + `)`,
	} {
		if err := tx.exec(statement, p.list); err != nil {
			return err
		}
	}
	return nil
}

func reviseChats(tx *transaction, revise Reviser, forgotten ForgottenContent) error {
	ids, err := collect(tx.ctx, tx, scanID, `SELECT id FROM chats`)
	for i := 0; i < len(ids) && err == nil; i++ {
		err = reviseChat(tx, ids[i], revise, forgotten)
	}
	return err
}

// eraseInNotes removes the deleted secrets from the texts that stay.
func eraseInNotes(tx *transaction, forgotten ForgottenContent) error {
	type change struct {
		id           int64
		column, text string
	}
	for _, table := range noteTables() {
		var changes []change
		err := table.eachText(tx, func(id int64, column, text string) {
			if erased := forgotten.EraseSecrets(text); erased != text {
				changes = append(changes, change{id: id, column: column, text: erased})
			}
		})
		for _, c := range changes {
			// Each column keeps its type, which for a list in JSON is a blob.
			const update = `UPDATE %s SET %s = iif(typeof(%[2]s) = 'blob', CAST(?1 AS BLOB), ?1) WHERE id = ?2`
			err = cmp.Or(err, tx.exec(fmt.Sprintf(update, table.name, c.column), c.text, c.id))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// forgottenAmong returns the ids that belong to forgotten exchanges.
func forgottenAmong(ctx context.Context, from querier, ids []int64) ([]int64, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	return collect(ctx, from, scanID, `SELECT id FROM forgotten WHERE id IN `+listed, idList(ids))
}

// itemForgotten reports whether one copy of a WebSocket message or a scanner issue was forgotten.
func itemForgotten(ctx context.Context, from querier, d digest, number int) (bool, error) {
	return queryValue[bool](ctx, from, `SELECT 1 FROM forgotten_items WHERE digest = ? AND copy = ?`, d[:], number)
}

// ForgottenContent recognises what a text has from the exchanges that are being forgotten. The zero value finds nothing.
type ForgottenContent struct {
	ids     map[int64]bool
	words   words.Set           // that those exchanges have, and no other traffic has
	secrets *privacy.CopyFinder // likewise; nil if there is none
	notes   []Note              // all of them, as they were before
}

// NoteText returns what a model wrote in the note that a NoteReference stands for. It returns any other text as it is.
func (f ForgottenContent) NoteText(reference string) string {
	if at := slices.IndexFunc(f.notes, func(n Note) bool { return NoteReference(n.ID) == reference }); at >= 0 {
		return f.notes[at].Draft.Text
	}
	return reference
}

// HasExchange reports whether any of the exchanges is being forgotten.
func (f ForgottenContent) HasExchange(ids ...int64) bool {
	return slices.ContainsFunc(ids, func(id int64) bool { return f.ids[id] })
}

var exchangeNumber = lazyregexp.New(`\B#\d{1,18}\b`)

// Within returns what a text has of the forgotten exchanges, for a reader who knew only that text. It holds no secrets.
func (f ForgottenContent) Within(text string) ForgottenContent {
	within := ForgottenContent{ids: map[int64]bool{}, words: words.Set{}}
	for _, id := range exchangesNamedIn(text) {
		within.ids[id] = f.ids[id]
	}
	within.words.AddShared([]byte(text), f.words)
	return within
}

func exchangesNamedIn(text string) (ids []int64) {
	for _, number := range exchangeNumber().FindAllString(text, -1) {
		id, _ := strconv.ParseInt(number[1:], 10, 64)
		ids = append(ids, id)
	}
	return ids
}

// AppearsIn reports whether a text names one of the forgotten exchanges, or has a word or a pair of words that only they have.
func (f ForgottenContent) AppearsIn(text string) bool {
	return f.HasExchange(exchangesNamedIn(text)...) || f.words.AnyIn([]byte(text))
}

// EraseSecrets returns text without the secrets that only the forgotten exchanges have.
func (f ForgottenContent) EraseSecrets(text string) string {
	if f.secrets == nil {
		return text
	}
	return f.secrets.Erase(text)
}
