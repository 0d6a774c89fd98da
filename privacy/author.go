package privacy

import (
	"strings"
	"sync"

	"belay/privacy/internal/shape"
)

// An Author is the model of one chat, or the MCP clients. Only its own replies may go back to it
// unredacted. It remembers what it has been shown, since a hidden value that it writes without
// having seen it can only be a guess. It is safe for concurrent use.
type Author struct {
	known *Known

	mu      sync.Mutex
	backend string // the backend that reads the chat now
	memory  memory
}

// NewAuthor returns an author that has been shown nothing. Only redactors that share
// this Known accept its texts, so code that is only handed a redactor cannot forge one.
func (k *Known) NewAuthor() *Author { return &Author{known: k} }

// Reply is what a backend or an MCP client wrote.
type Reply struct {
	Backend string
	Text    string
	Calls   []Call
}

// Call is a tool call in a Reply.
type Call struct{ ID, Name, Arguments string }

// RecordedReply is a Reply whose strings are bound to their author.
type RecordedReply struct {
	Text  ModelText
	Calls []RecordedCall
}

// RecordedCall is a Call whose strings are bound to their author.
type RecordedCall struct{ ID, Name, Arguments ModelText }

func (reply Reply) allText() string {
	lines := []string{reply.Text}
	for _, call := range reply.Calls {
		lines = append(lines, call.Name, call.Arguments)
	}
	return strings.Join(lines, "\n")
}

// Provenance returns the record of a new reply's mode and guesses. The author was shown the chat through r.
// Store the result with the reply, since it cannot be worked out again once more values are hidden.
func (a *Author) Provenance(reply Reply, r *Redactor) string {
	return provenance{mode: r.mode, guesses: a.guessesIn(reply.allText(), r)}.String()
}

// RecordReply remembers a reply of this author's, and binds its strings to the author.
// The record comes from Provenance. A mode's name alone is a record with no guesses.
func (a *Author) RecordReply(reply Reply, record string) RecordedReply {
	written := parseProvenance(record)
	a.mu.Lock()
	a.memory.add(passage{text: reply.allText(), guesses: written.guesses})
	a.mu.Unlock()
	bind := func(text string) ModelText {
		return ModelText{author: a, backend: reply.Backend, text: text, provenance: written}
	}
	recorded := RecordedReply{Text: bind(reply.Text)}
	for _, call := range reply.Calls {
		recorded.Calls = append(recorded.Calls, RecordedCall{ID: bind(call.ID), Name: bind(call.Name), Arguments: bind(call.Arguments)})
	}
	return recorded
}

// RecordShown remembers a text that is sent to the author.
func (a *Author) RecordShown(text Clean) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.memory.addShown(text)
}

// UseBackend names the backend that reads the chat from now on, and reports whether that is a change.
// What another backend wrote does not count as this backend's own text.
func (a *Author) UseBackend(name string) (changed bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	changed = a.backend != name
	a.backend = name
	return changed
}

// OwnText returns what the author wrote, to be sent back to it. The text is unchanged, so that no guess
// is confirmed, unless the mode has tightened or the backend has changed. Another author's text is redacted.
func (a *Author) OwnText(t ModelText, r *Redactor) Clean {
	switch {
	case t.author != a:
		return t.Redacted(r)
	case t.returnsToWriter(r) && r.mode >= t.provenance.mode:
		return Clean{text: t.text}.withPolicy(guessPolicy{handling: hideNothing})
	}
	return r.FromArguments(t.text, t)
}

// guessesIn returns the known values in text that the author has never been shown.
func (a *Author) guessesIn(text string, r *Redactor) fingerprints {
	values := knownValuesIn(r, text)
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.memory.neverShown(values, r)
}

// newLookAlikesIn returns the words in text that have the shape of a hidden value, and that the author
// has seen neither in traffic nor in base. Any of those words could be a guess at the value.
func (a *Author) newLookAlikesIn(text, base string, r *Redactor) fingerprints {
	// An edited request shares nearly all of its look-alikes with its base, so few need a search of the base.
	candidates, inBase := lookAlikesIn(r, text), lookAlikesIn(r, base)
	found, normalBase := fingerprints{}, normalize([]byte(base))
	for candidate, isClose := range candidates {
		_, inherited := inBase[candidate]
		if isClose && !inherited && !shape.ContainsWords(normalBase, candidate) && a.couldHaveMadeUp(candidate) {
			found[fingerprintOf([]byte(candidate))] = true
		}
	}
	return found
}

// couldHaveMadeUp reports whether some normalized words are neither everyday ones nor known to the author from traffic.
func (a *Author) couldHaveMadeUp(words string) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return !isEveryday(words) && !a.memory.wordsInTraffic(words)
}

// readInTraffic reports whether text stood in traffic that the author was shown.
func (a *Author) readInTraffic(text string) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.memory.textInTraffic(text)
}
