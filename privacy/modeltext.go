package privacy

import (
	"maps"

	"belay/internal/httpmsg"
)

// ModelText is a string that a model wrote, such as a reply's text or a call's arguments, bound to its author.
// Only Author.RecordReply makes one, and no other text may skip the rules. The zero value has no author, and skips none.
type ModelText struct {
	author     *Author
	backend    string
	text       string
	provenance provenance
}

// Redacted returns the text redacted like traffic, for a reader other than its author.
func (t ModelText) Redacted(r *Redactor) Clean { return r.Text(t.text) }

// Mode returns the mode that the text was written in.
func (t ModelText) Mode() Mode { return t.provenance.mode }

// WithLooserMode returns the same text as if it was written in mode, if that is looser than its own.
// Text from a looser mode may hold real secrets, so it is trusted less.
func (t ModelText) WithLooserMode(mode Mode) ModelText {
	t.provenance.mode = max(t.provenance.mode, mode)
	return t
}

// Draft adds a provenance to a text that was made from the call t, so that
// the text can be stored or sent, and later be shown to any chat.
func (t ModelText) Draft(text string, r *Redactor) httpmsg.Draft {
	return t.EditedDraft(httpmsg.Draft{}, text, r)
}

// EditedDraft is Draft for a text that is an edit of an earlier one.
// A value that the earlier draft held counts as a guess only if it was one there.
func (t ModelText) EditedDraft(earlier httpmsg.Draft, text string, r *Redactor) httpmsg.Draft {
	now := provenance{mode: t.provenance.mode, guesses: fingerprints{}, lookAlikes: fingerprints{}, inherited: earlier.Text != ""}
	if earlier != (httpmsg.Draft{}) { // what the model did not write is as r shows it, and the mode may have been loosened since t
		now.mode = max(now.mode, r.mode)
	}
	if t.hasAuthor(r) {
		now.guesses = t.author.guessesIn(text, r.In(now.mode))
		now.lookAlikes = t.author.newLookAlikesIn(text, earlier.Base, r)
	}
	before := parseProvenance(earlier.Provenance)
	for value := range knownValuesIn(r, earlier.Text) {
		if before.guesses[value] {
			now.guesses[value] = true
		} else {
			delete(now.guesses, value)
		}
	}
	maps.Copy(now.lookAlikes, before.lookAlikes)
	return httpmsg.Draft{Text: text, Provenance: now.String(), Base: earlier.Base}
}

// MayHoldGuess reports whether an argument of the call t could be a guess at a hidden value, be it right or wrong.
func (t ModelText) MayHoldGuess(argument string, r *Redactor) bool {
	for candidate := range lookAlikesIn(r, argument) {
		if t.hasAuthor(r) && t.author.couldHaveMadeUp(candidate) {
			return true
		}
	}
	return false
}

// hasAuthor reports whether a model wrote the text, in the engagement that r is for.
func (t ModelText) hasAuthor(r *Redactor) bool { return t.author != nil && t.author.known == r.known }

// returnsToWriter reports whether the chat is still read by the backend that wrote the text.
func (t ModelText) returnsToWriter(r *Redactor) bool {
	if !t.hasAuthor(r) {
		return false
	}
	t.author.mu.Lock()
	defer t.author.mu.Unlock()
	return t.author.backend == t.backend
}
