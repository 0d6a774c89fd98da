package store

import (
	"cmp"
	"context"
	"os"

	"belay/internal/httpmsg"
	"belay/privacy"
)

// Delete deletes a chat that nobody holds, with the secrets and hosts that were seen only in it, and scrubs the file.
func (s Chats) Delete(ctx context.Context, id int64) error {
	lock, err := s.lockChat(id)
	if err != nil {
		return err
	}
	err = s.eraseChat(ctx, id)
	if lock != nil {
		_ = lock.Unlock()
		if err == nil { // an id is never used again, so nobody needs the file
			_ = os.Remove(lock.Path())
		}
	}
	if err != nil {
		return err
	}
	return s.scrub(ctx)
}

func (s *Store) eraseChat(ctx context.Context, id int64) error {
	hosts, err := s.hostsInChat(ctx, id)
	if err != nil {
		return err
	}
	u, err := s.planUnlearning(ctx, "[]", func(host string) bool { return hosts[host] })
	if err != nil {
		return err
	}
	walk := trafficWalk{store: s}
	searchTraffic := func() error {
		if u.copies == nil {
			return nil
		}
		return walk.run(ctx, u.search, func(m httpmsg.SocketMessage) { u.search(m.AsBody()) })
	}
	if err := searchTraffic(); err != nil {
		return err
	}
	return s.writeQuietly(ctx, func(w *writer) error {
		if err := searchTraffic(); err != nil { // for what came meanwhile
			return err
		}
		tables := []string{"chats", "chat_entries"}
		if u.copies != nil {
			tables = append(tables, "sightings")
		}
		return cmp.Or(
			w.exec(`DELETE FROM chat_cites WHERE entry IN (SELECT id FROM chat_entries WHERE chat = ?)`, id),
			w.exec(`DELETE FROM chat_entries WHERE chat = ?`, id), w.exec(`DELETE FROM chats WHERE id = ?`, id),
			u.apply(w), w.rewriteTables(tables...),
			w.exec(`UPDATE OR REPLACE properties SET name = ? WHERE name = ?`, string(rewriteDue), string(oldDrafts)))
	})
}

// hostsInChat leaves out what the chat quotes of the traffic.
func (s *Store) hostsInChat(ctx context.Context, id int64) (map[string]bool, error) {
	entries, err := entriesOf(ctx, s.db, id)
	hosts, spot := map[string]bool{}, privacy.Spotter()
	for _, e := range entries {
		for _, seen := range spot(httpmsg.SocketMessage{Payload: e.Data}.AsBody()) {
			if seen.Kind == privacy.Host && seen.Spelling != "" {
				hosts[seen.Value()] = true
			}
		}
	}
	return hosts, err
}
