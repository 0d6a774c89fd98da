package ingest

import (
	"context"
	"slices"

	"belay/internal/store"
)

// realign follows a history whose rows are not where they were. It reads all of it, and stores
// nothing before it has decided that the project is the same.
func (p *pull) realign(ctx context.Context) error {
	a, err := p.align(ctx, p.rows)
	if err != nil || p.undecided {
		return err
	}
	reordered := a.reordered(p.burp.NewestFirst())
	if !reordered {
		a.dismissStrays()
	}
	evidence, err := p.gatherEvidence(ctx, a)
	if err != nil {
		return err
	}
	if !evidence.sameProject() {
		// With nothing to take in there is nothing to ask yet. The mirror stays, to judge the next rows by.
		p.undecided = !p.scopes.changed() && !slices.ContainsFunc(a.listed, a.bringsNews)
		if p.undecided {
			return nil
		}
		return ErrOtherProject
	}
	for _, taken := range a.taken {
		if !taken {
			p.counts.Deleted++
		}
	}
	if reordered && p.burp.NewestFirst() {
		p.advise(adviceOrder)
	}
	return p.apply(ctx, a)
}

// resume takes in a history that the tester has accepted, which may be that of a project that Burp held before.
func (p *pull) resume(ctx context.Context, former []store.BurpRow) error {
	a, err := p.align(ctx, former)
	if err != nil || p.undecided {
		return err
	}
	seenBefore := slices.ContainsFunc(a.listed, func(row listedRow) bool { return row.match != isNew && !row.Background })
	if !seenBefore { // then the browser has only made the same requests again
		for i := range a.listed {
			a.listed[i].match = isNew
		}
	}
	return p.apply(ctx, a)
}

// align reads the whole history, keeps only its keys, and matches those with the known rows.
func (p *pull) align(ctx context.Context, known []store.BurpRow) (a *alignment, err error) {
	p.realigned = true
	a = newAlignment(&p.recognizer, known)
	after, rules := p.order().reader(), p.scopes.narrow()
	var rows []store.BurpRow
	for more := true; more; {
		var items []*store.Pulled
		if items, more, err = after(ctx, rows); err != nil {
			return nil, err
		}
		for _, item := range items {
			a.add(item, cluesOf(item.Exchange, rules))
			rows = append(rows, item.Row)
		}
	}
	p.undecided = len(rows) == 0
	a.preferIdentical()
	return a, p.failed
}

// apply makes the mirror what the alignment found, and reads the history again from the first row that is
// new or has changed. The survivors are stored first, so that a pull that is cut off doubles nothing later.
func (p *pull) apply(ctx context.Context, a *alignment) error {
	expected := make([]store.BurpRow, len(a.listed)) // as the mirror has them, or as they were listed
	var survivors []store.BurpRow
	first := len(a.listed)
	for i, row := range a.listed {
		switch {
		case row.match == isNew:
			expected[i], first = row.BurpRow, min(first, i)
			continue
		case a.bringsNews(row):
			expected[i], first = a.known[row.match], min(first, i)
		default:
			expected[i] = row.BurpRow
			expected[i].Exchange = a.known[row.match].Exchange
		}
		survivors = append(survivors, expected[i])
	}
	if err := p.store.Mirror.SetBurpRows(ctx, survivors); err != nil || first == len(a.listed) {
		return err
	}
	rows, err := p.saveFrom(ctx, a, expected, first)
	if err != nil || !slices.ContainsFunc(a.listed[:len(survivors)], func(row listedRow) bool { return row.match == isNew }) {
		return err
	}
	return p.store.Mirror.SetBurpRows(ctx, rows) // new rows stand among the old, but were stored at the end
}

// saveFrom stores the history from an index on, as long as it is what was expected, and returns all its rows.
func (p *pull) saveFrom(ctx context.Context, a *alignment, expected []store.BurpRow, first int) ([]store.BurpRow, error) {
	after, rows := p.order().reader(), slices.Clone(expected[:first])
	for {
		items, more, err := after(ctx, rows)
		if err != nil {
			return nil, err
		}
		from := min(len(rows), len(expected))
		ahead := expected[from:min(len(expected), from+len(items))]
		if !p.startsWith(items, ahead) || !more && from+len(items) < len(expected) {
			return nil, errShifted
		}
		saved, err := p.saveMixed(ctx, items, func(i int) (store.BurpRow, bool) {
			if i >= len(ahead) || a.listed[from+i].match == isNew {
				return store.BurpRow{}, false
			}
			return ahead[i], true
		})
		rows = append(rows, saved...)
		if err != nil || !more {
			return rows, err
		}
	}
}
