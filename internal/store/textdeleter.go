package store

import (
	"cmp"
	"context"

	"belay/internal/httpmsg"
	"belay/privacy"
)

// A textDeleter deletes a chat or a note, together with the secrets and hosts that were seen only in it.
type textDeleter struct {
	db      *database
	traffic traffic // searched for those secrets
	wiper   *wiper
}

// delete runs change, which takes texts out of tables, and makes a wipe due.
func (d textDeleter) delete(ctx context.Context, texts [][]byte, tables []string, change func(*transaction) error) error {
	hosts := hostsIn(texts)
	removal, err := planSightingRemoval(ctx, d.db, nil, func(host string) bool { return hosts[host] })
	if err != nil {
		return err
	}
	walk := trafficWalk{traffic: d.traffic}
	searchTraffic := func() error {
		if removal.copies == nil {
			return nil
		}
		return walk.run(ctx, removal.search, func(m httpmsg.SocketMessage) { removal.search(m.AsBody()) })
	}
	if err := searchTraffic(); err != nil {
		return err
	}
	if removal.copies != nil {
		tables = append(tables, "sightings")
	}
	return d.db.writeQuietly(ctx, func(tx *transaction) error {
		if err := searchTraffic(); err != nil { // for what came meanwhile
			return err
		}
		return cmp.Or(change(tx), removal.apply(tx), rewriteTables(tx, tables...))
	})
}

func hostsIn(texts [][]byte) map[string]bool {
	hosts := map[string]bool{}
	var finder privacy.SightingFinder
	for _, text := range texts {
		for _, seen := range finder.InExchange(httpmsg.SocketMessage{Payload: text}.AsBody()) {
			if seen.Kind == privacy.Host && seen.Spelling != "" {
				hosts[seen.Value()] = true
			}
		}
	}
	return hosts
}
