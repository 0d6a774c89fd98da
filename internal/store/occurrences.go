package store

import (
	"context"
	"encoding/json"
	"slices"
)

// Shown is where a finding shows among some exchanges.
type Shown struct {
	Count int
	First []int64 // a few of them, oldest first
}

// findingsIn returns, by its id, each finding that shows in the given exchanges.
func (s *Store) findingsIn(ctx context.Context, exchanges []int64) (map[int64]Shown, error) {
	const atOnce, few = 2000, 4
	all := map[int64]Shown{}
	for some := range slices.Chunk(exchanges, atOnce) {
		list, _ := json.Marshal(some)
		pairs, err := collect(ctx, s.db, scanPair, `SELECT finding, exchange FROM json_each(?) CROSS JOIN occurrences ON exchange = value`, string(list))
		if err != nil {
			return nil, err
		}
		for _, pair := range pairs {
			shown := all[pair[0]]
			if shown.Count++; len(shown.First) < few {
				shown.First = append(shown.First, pair[1])
			}
			all[pair[0]] = shown
		}
	}
	return all, nil
}

// Of is findingsIn for the exchanges that q selects, which it also counts.
func (s Findings) Of(ctx context.Context, q Query) (shown map[int64]Shown, exchanges int, err error) {
	var ids []int64
	for one, err := range s.Exchanges.Find(ctx, q) {
		if err != nil {
			return nil, 0, err
		}
		ids = append(ids, one.ID)
	}
	shown, err = s.findingsIn(ctx, ids)
	return shown, len(ids), err
}
