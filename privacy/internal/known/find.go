package known

import (
	"bytes"

	"belay/privacy/internal/detect"
	"belay/privacy/internal/word"
)

// Search says what to look for besides the values that the tester hid.
type Search struct {
	Secrets Strength // the least strength to look for; Common looks for no secrets
	// OnlyUnguessableHidden skips the values that the tester hid if a model could guess them.
	OnlyUnguessableHidden bool
	Personal              bool // as far as Secrets allows
	Hosts                 bool
	Cut                   bool // the text was cut, so the start of a value counts at its end
	// Shortened also finds the start of a token before an ellipsis. That is unsafe in
	// text that a model can influence: the model could guess the token letter by letter.
	Shortened bool
}

// Find adds the known values in text to found, skipping strings that the rules have hidden already.
// The search continues inside a match. Otherwise a target could uncover the rest of one secret by
// making another secret overlap its start.
func (s *Set) Find(found *detect.List, text []byte, hidden *detect.Findings, search Search) {
	f := finder{Search: search, set: s, found: found, hidden: hidden, text: text, budget: 4*len(text) + 1<<20}
	for i := range s.filters {
		f.cursors = cursors{}
		if s.filters[i].values > 0 {
			s.filters[i].starts(text, f.try)
		}
	}
	// These starts are too near the end for every filter to see.
	f.cursors = cursors{}
	for i := max(0, len(text)-2*Shortest); search.Cut && i+Shortest <= len(text); i++ {
		f.try(i)
	}
	if search.wants(entry{kind: detect.Name, strength: Wordlike}) {
		s.shortNames.find(found, text)
	}
}

// A finder is one search of one text.
type finder struct {
	Search
	set    *Set
	found  *detect.List
	hidden *detect.Findings
	text   []byte
	budget int // see overBudget
	cursors
}

// cursors say how far the search with one filter has come.
type cursors struct {
	matchedTo, comparedTo int
	skipTo                int // no value is looked for before this offset
	nextSecret, nextHost  int // indexes into the lists of what is hidden already
}

// try adds the longest known value that starts at i, if there is one.
func (f *finder) try(i int) {
	if i < f.skipTo || f.isHidden(i) {
		return
	}
	e, length, prefix := f.set.trie.longest(f.text[i:], func(e entry, length int) bool { return f.accepts(e, i, i+length) })
	if f.overBudget(i, prefix) {
		// Any value that starts in the part that is skipped ends in the part that is hidden.
		f.add(i, min(len(f.text), i+2*maxPart), detect.Credential)
		f.skipTo = i + maxPart
		return
	}
	if prefix > length && f.isCut(i, i+prefix) {
		e, length = entry{kind: detect.Credential}, prefix
	}
	if length == 0 || i+length <= f.matchedTo {
		return
	}
	start, end := i, i+length
	if e.cut {
		end = word.Skip(f.text, end, word.Alnum|word.Dash)
	}
	f.matchedTo = end
	if e.kind == detect.Host {
		start = hostStart(f.text, i)
	}
	if start < 0 || spanCovers(&f.hidden.Secrets, f.nextSecret, start, end) {
		return
	}
	if e.kind != detect.Host || !spanCovers(&f.hidden.Hosts, f.nextHost, start, end) {
		f.add(start, end, e.kind)
	}
}

// accepts reports whether the match of a value from start to end counts.
func (f *finder) accepts(e entry, start, end int) bool {
	switch v := f.text[start:end]; {
	case !f.wants(e), e.kind == detect.Opaque && f.set.ids.Has(v):
		return false
	case e.kind == detect.Name && word.Is(v[0], word.Lower) && !bytes.ContainsAny(v, " +"): // an account's name
		return false
	}
	return e.strength != Wordlike || standsAlone(f.text, start, end, e.kind)
}

// add lengthens the last span if it can, since a value that repeats itself matches every few bytes.
func (f *finder) add(start, end int, kind detect.Kind) {
	if n := f.found.Len(); n > 0 {
		if last := f.found.At(n - 1); last.Kind == kind && int(last.Start) <= start && start < int(last.End) {
			last.End = max(last.End, int32(end))
			return
		}
	}
	f.found.Add(detect.Span{Start: int32(start), End: int32(end), Kind: kind, Flags: detect.Copy})
}

// overBudget charges the budget for bytes that were compared before, and reports whether it is used up.
// That keeps the time linear. Only a value and a text that both repeat themselves can use it up.
func (f *finder) overBudget(start, length int) bool {
	const free = 32
	again := min(length, f.comparedTo-start)
	f.comparedTo = max(f.comparedTo, start+length)
	if again <= free {
		return false
	}
	f.budget -= again
	return f.budget < 0
}

// isCut reports whether the start of a value ends where Burp cut the text, or where a server shortened it.
func (f *finder) isCut(start, end int) bool {
	if f.Cut && end == len(f.text) {
		return end-start >= Shortest
	}
	rest := f.text[end:]
	return f.Shortened && end-start >= 2*Shortest &&
		(word.Starts(rest, "...") || word.Starts(rest, "…")) && (word.Random(f.text[start:end]) || startsHexToken(f.text[start:end]))
}

// startsHexToken recognises the start of a hex token that by chance has too few letters to look random.
func startsHexToken(v []byte) bool { return word.Only(v, word.HexDigit) && !word.WellKnown(v) }

// isHidden reports whether i is the start of a whole string that is hidden already, or inside a host.
func (f *finder) isHidden(i int) bool {
	host := spanAt(&f.hidden.Hosts, &f.nextHost, i)
	if host != nil && int(host.End)-i >= Shortest && !word.Is(word.At(f.text, i-1), word.Alnum) {
		if next := word.At(f.text, int(host.End)); next == '/' || next == '"' {
			return true
		}
	}
	secret := spanAt(&f.hidden.Secrets, &f.nextSecret, i)
	return secret != nil && int(secret.Start) == i && word.At(f.text, i-1) == '"' && word.At(f.text, int(secret.End)) == '"'
}

// spanCovers reports whether span i of the list covers the text from start to end.
func spanCovers(list *detect.List, i, start, end int) bool {
	return i < list.Len() && int(list.At(i).Start) <= start && int(list.At(i).End) >= end
}

// spanAt returns the span that holds offset i, or nil. It looks from index *next on, and advances that.
func spanAt(list *detect.List, next *int, i int) *detect.Span {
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
	return s.Secrets != Common && e.strength >= s.Secrets && (s.Personal || !e.kind.IsPersonal())
}

func standsAlone(text []byte, start, end int, kind detect.Kind) bool {
	if kind == detect.Host && word.Is(text[start], word.Digit) && word.At(text, start-1) == '.' {
		return false // the end of a longer number
	}
	before, after := word.At(text, start-1), word.At(text, end)
	if kind == detect.Name && word.Is(text[start], word.Upper) && word.Is(text[end-1], word.Lower) { // a capital parts names too
		return !word.Is(before, word.Upper|word.Digit) && !word.Is(after, word.Lower|word.Digit)
	}
	return !word.Is(before, word.Alnum) && !word.Is(after, word.Alnum)
}

// hostStart returns where the subdomains before a site start. It returns -1 if they start
// inside an escape, as in %2Fwww.shop.example: the decoded layer has the true name.
func hostStart(text []byte, site int) int {
	if word.At(text, site-1) != '.' {
		return site
	}
	start := word.SkipBack(text, site, site-253, word.Name)
	if detect.StartsInEscape(text, start) {
		return -1
	}
	return word.Skip(text, start, word.Dot|word.Dash)
}
