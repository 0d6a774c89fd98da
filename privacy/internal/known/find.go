package known

import (
	"belay/privacy/internal/detect"
	"belay/privacy/internal/word"
)

// Search says what to look for besides the values that the tester hid.
type Search struct {
	Secrets Strength // the least that counts; Common looks for none
	// OnlyUnguessableHidden leaves out those of the hidden values that a model could guess.
	OnlyUnguessableHidden bool
	Hosts                 bool
	Cut                   bool // the text was cut, so the start of a value counts at its end
	// Shortened counts the start of a token before an ellipsis. That is unsafe
	// in text that a model can steer, which could then guess the next letter.
	Shortened bool
}

// Find adds the known values in text to found, skipping strings that are
// hidden already. It goes on inside a match, or a target could uncover
// the rest of one secret by making another overlap its start.
func (s *Set) Find(found *detect.List, text []byte, hidden *detect.Reading, search Search) {
	f := finder{Search: search, trie: &s.trie, found: found, hidden: hidden, text: text, credit: 4*len(text) + 1<<20}
	for i := range s.sieves {
		if f.cursors = (cursors{}); s.sieves[i].values > 0 {
			s.sieves[i].starts(text, f.try)
		}
	}
	// These starts are too near the end for every sieve to see.
	f.cursors = cursors{}
	for i := max(0, len(text)-2*Shortest); search.Cut && i+Shortest <= len(text); i++ {
		f.try(i)
	}
}

type finder struct {
	Search
	trie   *trie
	found  *detect.List
	hidden *detect.Reading
	text   []byte
	credit int // see overspent
	cursors
}

// cursors say how far one sieve's walk has come.
type cursors struct{ reached, compared, resume, nextSecret, nextHost int }

func (f *finder) try(i int) {
	if i < f.resume || f.isHidden(i) {
		return
	}
	e, length, begun := f.trie.longest(f.text[i:], func(e entry, length int) bool {
		return f.wants(e) && (e.strength != Wordlike || standsAlone(f.text, i, i+length, e.kind))
	})
	if f.overspent(i, begun) {
		// Any value that starts in the part that is skipped ends in the part that is hidden.
		f.add(i, min(len(f.text), i+2*piece), detect.Credential)
		f.resume = i + piece
		return
	}
	if begun > length && f.isCut(i, i+begun) {
		e, length = entry{kind: detect.Credential}, begun
	}
	if length == 0 || i+length <= f.reached {
		return
	}
	start, end := i, i+length
	if e.cut {
		end = word.Skip(f.text, end, word.Alnum|word.Dash)
	}
	f.reached = end
	if e.kind == detect.Host {
		start = hostStart(f.text, i)
	}
	if start >= 0 && !holds(&f.hidden.Secrets, f.nextSecret, start, end) && (e.kind != detect.Host || !holds(&f.hidden.Hosts, f.nextHost, start, end)) {
		f.add(start, end, e.kind)
	}
}

// add lengthens the last span if it can, since a value that repeats itself matches every few bytes.
func (f *finder) add(start, end int, kind detect.Kind) {
	if n := f.found.Len(); n > 0 {
		if last := f.found.At(n - 1); last.Kind == kind && int(last.Start) <= start && start < int(last.End) {
			last.End = max(last.End, int32(end))
			return
		}
	}
	f.found.Add(detect.Span{Start: int32(start), End: int32(end), Kind: kind, Flags: detect.Echo})
}

// overspent pays for bytes that were compared before, and reports whether the
// credit is gone. Only a value and a text that both repeat themselves use it up.
func (f *finder) overspent(start, length int) bool {
	const free = 32
	again := min(length, f.compared-start)
	if f.compared = max(f.compared, start+length); again <= free {
		return false
	}
	f.credit -= again
	return f.credit < 0
}

// isCut reports whether the start of a value ends where Burp cut the text, or where a server shortened it.
func (f *finder) isCut(start, end int) bool {
	if f.Cut && end == len(f.text) {
		return end-start >= Shortest
	}
	rest := f.text[end:]
	return f.Shortened && end-start >= 2*Shortest && (word.Starts(rest, "...") || word.Starts(rest, "…")) && word.Random(f.text[start:end])
}

// isHidden reports whether i is the start of a whole string that is hidden already, or inside a host.
func (f *finder) isHidden(i int) bool {
	if host := covering(&f.hidden.Hosts, &f.nextHost, i); host != nil && int(host.End)-i >= Shortest && !word.Is(word.At(f.text, i-1), word.Alnum) {
		if next := word.At(f.text, int(host.End)); next == '/' || next == '"' {
			return true
		}
	}
	secret := covering(&f.hidden.Secrets, &f.nextSecret, i)
	return secret != nil && int(secret.Start) == i && word.At(f.text, i-1) == '"' && word.At(f.text, int(secret.End)) == '"'
}

// holds reports whether span i of the list hides a match already.
func holds(list *detect.List, i, start, end int) bool {
	return i < list.Len() && int(list.At(i).Start) <= start && int(list.At(i).End) >= end
}

// covering returns the span that holds i, looking from *next on.
func covering(list *detect.List, next *int, i int) *detect.Span {
	for ; *next < list.Len(); *next++ {
		if span := list.At(*next); int(span.Start) > i {
			break
		} else if int(span.End) > i {
			return span
		}
	}
	return nil
}

func (s Search) wants(e entry) bool {
	switch e.kind {
	case detect.Host:
		return s.Hosts
	case detect.Pattern:
		return !s.OnlyUnguessableHidden || e.strength == Unguessable
	}
	return s.Secrets != Common && e.strength >= s.Secrets
}

func standsAlone(text []byte, start, end int, kind detect.Kind) bool {
	if kind == detect.Host && word.Is(text[start], word.Digit) && word.At(text, start-1) == '.' {
		return false // the end of a longer number
	}
	return !word.Is(word.At(text, start-1), word.Alnum) && !word.Is(word.At(text, end), word.Alnum)
}

// hostStart takes in the subdomains before a site. It returns -1 if they start
// inside an escape, as in %2Fwww.shop.example: the decoded layer has the true name.
func hostStart(text []byte, site int) int {
	if word.At(text, site-1) != '.' {
		return site
	}
	start := word.Back(text, site, site-253, word.Name)
	if detect.AfterEscape(text, start) {
		return -1
	}
	return word.Skip(text, start, word.Dot|word.Dash)
}
