package vault

import (
	"context"

	"belay/internal/store"
	"belay/privacy"
)

// learnNotes learns the secrets that the tester has typed into notes, in this process or in any other.
func (v *Vault) learnNotes(ctx context.Context) error {
	orders, err := v.store.Notes.Orders(ctx)
	for _, n := range orders {
		if n.IsTyped() && v.learnedNotes[n.ID] != n.Text {
			v.LearnText(n.Text)
			v.learnedNotes[n.ID] = n.Text
		}
	}
	return err
}

// RedactNote redacts a note for a model.
// It confirms no guess in what a model wrote, even once the tester has adopted or edited it.
func RedactNote(n store.Note, r *privacy.Redactor) privacy.Clean {
	switch {
	case !n.IsTyped():
		return r.StoredDraft(n.Draft)
	case n.Draft.Provenance != "":
		return r.QuotingDrafts(n.Text, n.Draft)
	}
	return r.Text(n.Text)
}

// Notes returns all notes for the tester to read, with the real hosts in the place of the aliases that models wrote.
func (v *Vault) Notes(ctx context.Context) ([]store.Note, error) {
	all, err := v.store.Notes.All(ctx)
	for i, n := range all {
		if err := v.RecallAliases(ctx, n.Text); err != nil {
			return nil, err
		}
		all[i].Text = v.Reveal(n.Text)
	}
	return all, err
}
