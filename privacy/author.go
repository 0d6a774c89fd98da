package privacy

import (
	"strings"
	"sync"
)

// An Author is the model of one chat, or the MCP clients. Only its own replies
// may go back to it unredacted. It remembers what it has read, since a hidden
// value that it has never read can only be a guess. It is safe for concurrent use.
type Author struct {
	known *Known

	mu      sync.Mutex
	backend string // the one that reads the chat now
	memory  memory
}

// NewAuthor returns an author that has read nothing. Only the redactors that
// share this Known honour it, so code that is handed a redactor cannot make one.
func (k *Known) NewAuthor() *Author { return &Author{known: k} }

// Reply is what a backend or an MCP client wrote.
type Reply struct {
	Backend string
	Text    string
	Calls   []Call
}

// Call is a tool call in a Reply.
type Call struct{ ID, Name, Arguments string }

// Words are a piece of a Reply, bound to its author. Nothing else may skip the
// rules. The zero value is nobody's, and skips none.
type Words struct {
	author  *Author
	backend string
	text    string
	stamp   stamp
}

// Heard is a Reply in Words.
type Heard struct {
	Text  Words
	Calls []HeardCall
}

// HeardCall is a Call in Words.
type HeardCall struct{ ID, Name, Arguments Words }

// Stamp records, for Hear, which words of a new reply are guesses. The author read the chat through r.
func (a *Author) Stamp(reply Reply, r *Redactor) string {
	return stamp{mode: r.mode, guesses: a.guessesIn(reply.whole(), r)}.String()
}

// Hear takes a reply of this author's. A mode's name alone is a stamp with no guesses.
func (a *Author) Hear(reply Reply, stamped string) Heard {
	s := parseStamp(stamped)
	a.mu.Lock()
	a.memory.add(passage{text: reply.whole(), guesses: s.guesses})
	a.mu.Unlock()
	words := func(text string) Words { return Words{a, reply.Backend, text, s} }
	heard := Heard{Text: words(reply.Text)}
	for _, call := range reply.Calls {
		heard.Calls = append(heard.Calls, HeardCall{words(call.ID), words(call.Name), words(call.Arguments)})
	}
	return heard
}

func (reply Reply) whole() string {
	lines := []string{reply.Text}
	for _, call := range reply.Calls {
		lines = append(lines, call.Name, call.Arguments)
	}
	return strings.Join(lines, "\n")
}

// Reads records a text that goes to the author.
func (a *Author) Reads(text Clean) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.memory.addShown(text)
}

// UseBackend names the backend that reads the chat from now on, and reports whether that is a change.
// What another backend wrote is not this one's own.
func (a *Author) UseBackend(name string) (changed bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	changed = a.backend != name
	a.backend = name
	return changed
}

// Echo gives the author its own words back. They are left alone unless the mode
// has tightened, so that no guess is confirmed. Anyone else's are redacted.
func (a *Author) Echo(w Words, r *Redactor) Clean {
	switch {
	case w.author != a:
		return w.Redacted(r)
	case w.isOwn(r) && r.mode >= w.stamp.mode:
		return Clean{text: w.text}.from(origin{Treatment: untouched})
	}
	return r.Computed(w.text, w)
}

// Redacted returns the words as any other text.
func (w Words) Redacted(r *Redactor) Clean { return r.Text(w.text) }

// Mode returns the mode that the words were written in.
func (w Words) Mode() Mode { return w.stamp.mode }

// Loosened returns the same words as if written in mode, if that is the looser one.
func (w Words) Loosened(mode Mode) Words {
	w.stamp.mode = max(w.stamp.mode, mode)
	return w
}

// hasAuthor reports whether the words are a model's, in the engagement that r is for.
func (w Words) hasAuthor(r *Redactor) bool { return w.author != nil && w.author.known == r.known }

// isOwn reports whether the words are going back to the backend that wrote them.
func (w Words) isOwn(r *Redactor) bool {
	if !w.hasAuthor(r) {
		return false
	}
	w.author.mu.Lock()
	defer w.author.mu.Unlock()
	return w.author.backend == w.backend
}

// guessesIn returns the known values in text that the author has never read.
func (a *Author) guessesIn(text string, r *Redactor) fingerprints {
	found := r.knownIn(text)
	if len(found) == 0 {
		return found
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	for value := range a.memory.valuesRead(r) {
		delete(found, value)
	}
	return found
}

// lookAlikesIn returns the words in text that have the shape of a hidden value, and
// that the author has seen neither in traffic nor in base, so that any of them could be it.
func (a *Author) lookAlikesIn(text, base string, r *Redactor) fingerprints {
	// Nearly all of an edited request's are among those of its base, so few need a search of that.
	candidates, inBase := r.lookAlikesIn(text), r.lookAlikesIn(base)
	found, foldedBase := fingerprints{}, folded([]byte(base))
	for candidate, isClose := range candidates {
		_, inherited := inBase[candidate]
		if isClose && !inherited && !holdsWords(foldedBase, candidate) && a.isNew(candidate) {
			found[fingerprintOf([]byte(candidate))] = true
		}
	}
	return found
}

// isNew reports whether some folded words are neither everyday ones nor known to the author from traffic.
func (a *Author) isNew(words string) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return !isEveryday(words) && !a.memory.sawInTraffic(words)
}

// hasRead reports whether text stood in traffic that the author was shown.
func (a *Author) hasRead(text string) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.memory.holds(text)
}
