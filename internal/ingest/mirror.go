package ingest

import (
	"context"
	"slices"

	"belay/internal/store"
)

// A mirror remembers the store's rows of Burp's history, so that a poll at rest need not read them all.
type mirror struct {
	rows     []store.BurpRow
	revision int64
}

// read returns a copy, which a pull may change.
func (m *mirror) read(ctx context.Context, st *store.Store) ([]store.BurpRow, error) {
	revision, err := st.Revision(ctx) // first, so that a change during the reading shows next time
	if err != nil {
		return nil, err
	}
	if m.rows == nil || revision != m.revision {
		if m.rows, err = st.Mirror.BurpRows(ctx); err != nil {
			return nil, err
		}
		m.revision = revision
	}
	return slices.Clone(m.rows), nil
}
