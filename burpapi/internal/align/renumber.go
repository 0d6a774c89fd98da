package align

import (
	"context"

	"belay/burpapi"
	"belay/internal/match"
)

// Renumber finds the stored rows in Burp's history by their content, and gives them Burp's numbers as their ids. With no stored
// rows, it looks for those of a project that Burp held before. eachRow must visit the whole history, oldest first.
//
// It stores no row, and leaves each entry so that it differs from its row until that is put. Unless sameProject is known,
// the rows must show it. If they do not, it changes nothing, and returns burpapi.ErrOtherProject or, with nothing
// to take in, undecided.
func Renumber(
	ctx context.Context, history burpapi.History, placeholders match.Placeholders, o burpapi.SyncOptions, sameProject bool,
	eachRow func(visit func(Row) error) error,
) (undecided bool, err error) {
	known, err := history.Entries(ctx)
	accepted := len(known) == 0
	if accepted && err == nil {
		known, err = history.Archived(ctx)
	}
	if len(known) == 0 || err != nil {
		return false, err
	}
	s := scopes{before: o.StoredScope, now: o.Scope}
	clientScopes := s.narrow()
	a := newAlignment(newRecognizer(ctx, history, placeholders), known)
	var numbers []int64
	err = eachRow(func(row Row) error {
		shown := shownRowOf(row)
		a.add(shown, cluesOf(shown.traffic(), clientScopes))
		numbers = append(numbers, row.Number)
		return a.failed
	})
	if err != nil {
		return false, err
	}
	a.preferCloser()
	if accepted {
		a.dismissUnlessSeenBefore()
	} else if !sameProject {
		if undecided, err := confirmProject(ctx, history, s, a, a.reordered(false)); undecided || err != nil {
			return undecided, err
		}
	}
	return false, history.Replace(ctx, a.survivorsAs(numbers))
}

// survivorsAs returns the known rows that are still listed, each under the number of its listed row.
func (a *alignment) survivorsAs(numbers []int64) (survivors []match.Entry) {
	for i, row := range a.listed {
		if row.match == isNew {
			continue
		}
		entry := a.known[row.match]
		entry.ID = numbers[i]
		if entry.Numbered() {
			entry.View = int64(entry.Stamp().Outdated())
		}
		survivors = append(survivors, entry)
	}
	return survivors
}
