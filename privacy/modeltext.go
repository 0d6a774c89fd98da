package privacy

import (
	"maps"

	"belay/internal/httpmsg"
)

// Words is a string that a model wrote, such as a reply's text or a call's arguments, bound to its author.
// Only Author.Hear makes one, and no other text may skip the rules. The zero value has no author, and skips none.
type Words struct {
	author     *Author
	backend    string
	text       string
	provenance provenance
}

// Redacted returns the text redacted like traffic, for a reader other than its author.
func (t Words) Redacted(r *Redactor) Clean { return r.Text(t.text) }

// Mode returns the mode that the text was written in.
func (t Words) Mode() Mode { return t.provenance.mode }

// Loosened returns the same text as if it was written in mode, if that is looser than its own.
// Text from a looser mode may hold real secrets, so it is trusted less.
func (t Words) Loosened(mode Mode) Words {
	t.provenance.mode = max(t.provenance.mode, mode)
	return t
}

// Draft adds a provenance to a text that was made from the call t, so that
// the text can be stored or sent, and later be shown to any chat.
func (r *Redactor) Draft(text string, t Words) httpmsg.Draft {
	return r.Edited(httpmsg.Draft{}, text, t)
}

// Edited is Draft for a text that is an edit of an earlier one.
// A value that the earlier draft held counts as a guess only if it was one there.
func (r *Redactor) Edited(earlier httpmsg.Draft, text string, t Words) httpmsg.Draft {
	now := provenance{mode: t.provenance.mode, guesses: fingerprints{}, lookAlikes: fingerprints{}, inherited: earlier.Text != ""}
	if t.hasAuthor(r) {
		now.guesses = t.author.guessesIn(text, r.In(now.mode))
		now.lookAlikes = t.author.newLookAlikesIn(text, earlier.Base, r)
	}
	before := parseProvenance(earlier.Stamp)
	for value := range knownValuesIn(r, earlier.Text) {
		if before.guesses[value] {
			now.guesses[value] = true
		} else {
			delete(now.guesses, value)
		}
	}
	maps.Copy(now.lookAlikes, before.lookAlikes)
	return httpmsg.Draft{Text: text, Stamp: now.String(), Base: earlier.Base}
}

// MayGuess reports whether an argument of the call t could be a guess at a hidden value, be it right or wrong.
func (r *Redactor) MayGuess(argument string, t Words) bool {
	for candidate := range lookAlikesIn(r, argument) {
		if t.hasAuthor(r) && t.author.couldHaveMadeUp(candidate) {
			return true
		}
	}
	return false
}

// hasAuthor reports whether a model wrote the text, in the engagement that r is for.
func (t Words) hasAuthor(r *Redactor) bool { return t.author != nil && t.author.known == r.known }

// returnsToWriter reports whether the chat is still read by the backend that wrote the text.
func (t Words) returnsToWriter(r *Redactor) bool {
	if !t.hasAuthor(r) {
		return false
	}
	t.author.mu.Lock()
	defer t.author.mu.Unlock()
	return t.author.backend == t.backend
}
