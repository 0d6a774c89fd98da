package align

import (
	"context"
	"slices"

	"belay/burpapi"
	"belay/internal/match"
)

// realign follows a history whose rows are not where they were. It reads all of it, and stores
// nothing before it has decided that the project is the same.
func (p *pull) realign(ctx context.Context) error {
	a, err := p.align(ctx, p.known)
	if err != nil || p.result.Undecided {
		return err
	}
	order := p.pager.Order()
	reordered := a.reordered(order.NewestFirst)
	p.result.Undecided, err = confirmProject(ctx, p.history, p.scopes, a, reordered)
	if err != nil || p.result.Undecided {
		return err
	}
	for _, taken := range a.taken {
		if !taken {
			p.result.Deleted++
		}
	}
	if reordered {
		p.result.Advice = order.Advice
	}
	return p.apply(ctx, a)
}

// confirmProject returns burpapi.ErrOtherProject unless an alignment shows that Burp holds the project of the known rows.
func confirmProject(
	ctx context.Context, history burpapi.History, s scopes, a *alignment, reordered bool,
) (undecided bool, err error) {
	if !reordered {
		a.dismissStrays()
	}
	evidence, err := gatherEvidence(ctx, history, s, a)
	if err != nil || evidence.sameProject() {
		return false, err
	}
	// With nothing to take in there is nothing to ask yet. The known rows stay, to compare the next rows with.
	if !s.changed() && !slices.ContainsFunc(a.listed, a.bringsNews) {
		return true, nil
	}
	return false, burpapi.ErrOtherProject
}

// resume takes in a history that the tester has accepted, which may be that of a project that Burp held before.
func (p *pull) resume(ctx context.Context, archived []match.Entry) error {
	a, err := p.align(ctx, archived)
	if err != nil || p.result.Undecided {
		return err
	}
	a.dismissUnlessSeenBefore()
	return p.apply(ctx, a)
}

// align reads the whole history, keeps only its fingerprints, and matches those with the known rows.
func (p *pull) align(ctx context.Context, known []match.Entry) (a *alignment, err error) {
	p.realigned = true
	a = newAlignment(p.recognizer, known)
	next := p.walker().fromOldest()
	clientScopes := p.scopes.narrow()
	var read []match.Entry
	for more := true; more; {
		var rows []*shownRow
		rows, more, err = next(ctx, read)
		if err != nil {
			return nil, err
		}
		for _, row := range rows {
			a.add(row, cluesOf(row.traffic(), clientScopes))
			read = append(read, match.Entry{Fingerprint: row.Fingerprint})
		}
	}
	p.result.Undecided = len(read) == 0
	a.preferCloser()
	return a, p.failed
}

// apply numbers the rows anew as the alignment has listed them, and reads the history again from the first row that is
// new or has changed. The survivors are stored first, so that a pull that is cut off doubles nothing later.
func (p *pull) apply(ctx context.Context, a *alignment) error {
	expected := make([]match.Entry, len(a.listed)) // a new row has no ID yet
	var survivors []match.Entry
	first := len(a.listed)
	for i, row := range a.listed {
		expected[i] = match.Entry{Fingerprint: row.Fingerprint}
		if a.bringsNews(row) {
			first = min(first, i)
		}
		if row.match == isNew {
			continue
		}
		expected[i].ID = int64(i + 1)
		expected[i].ExchangeID = a.known[row.match].ExchangeID
		if a.bringsNews(row) { // the row keeps its old fingerprint until its news are stored
			expected[i].Fingerprint = a.known[row.match].Fingerprint
		}
		survivors = append(survivors, expected[i])
	}
	if err := p.history.Replace(ctx, survivors); err != nil || first == len(a.listed) {
		return err
	}
	return p.saveFrom(ctx, expected, first)
}

// saveFrom stores the history from an index on, as long as it is what was expected.
func (p *pull) saveFrom(ctx context.Context, expected []match.Entry, first int) error {
	next := p.walker().fromOldest()
	saved := slices.Clone(expected[:first])
	for {
		rows, more, err := next(ctx, saved)
		if err != nil {
			return err
		}
		from := min(len(saved), len(expected))
		ahead := expected[from:min(len(expected), from+len(rows))]
		if !p.startsWith(rows, ahead) || !more && from+len(rows) < len(expected) {
			return errShifted
		}
		entries, err := p.save(ctx, rows, ahead, int64(len(saved)))
		if err != nil || !more {
			return err
		}
		saved = append(saved, entries...)
	}
}
