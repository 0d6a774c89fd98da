package briefing

import (
	"sort"
	"strings"

	"belay/privacy"
)

// MaxTokens is the most tokens of a briefing.
const MaxTokens = 600

// A section is a list, of which a briefing shows as much as it has room for.
type section struct {
	heading  privacy.Clean
	none     privacy.Clean // the whole text if the list is empty
	items    []privacy.Clean
	count    int           // of the whole list, of which items are the first
	readOn   privacy.Clean // the tool that gives the rest, if any
	ownLines bool          // each item has a line of its own

	shown int
}

func (s *section) text() privacy.Clean {
	if s.count == 0 {
		return s.none
	}
	first, later := privacy.Fixed(" "), privacy.Fixed(", ")
	if s.ownLines {
		first, later = privacy.Fixed("\n- "), privacy.Fixed("\n- ")
	}
	parts := []privacy.Clean{s.heading, first}
	for i, item := range s.items[:s.shown] {
		parts = append(parts, item)
		if i+1 < s.count {
			parts = append(parts, later)
		}
	}
	if s.shown < s.count {
		parts = append(parts, privacy.Format("%s not shown", privacy.Number(s.count-s.shown)))
		if s.readOn.String() != "" {
			parts = append(parts, privacy.Format(" (%s)", s.readOn))
		}
	}
	return privacy.Join(append(parts, privacy.Fixed("\n"))...)
}

// fit lets the sections show one more item each, in turn, for as long as the whole has room. It returns the whole.
func fit(sections []*section, whole func() privacy.Clean) privacy.Clean {
	for grown := true; grown; {
		grown = false
		for _, s := range sections {
			if s.shown == len(s.items) {
				continue
			}
			s.shown++
			if tokensIn(whole().String()) > MaxTokens {
				s.shown--
			} else {
				grown = true
			}
		}
	}
	return whole()
}

// clip cuts a text that has more than mostTokens. It cuts at a space if it can, and never inside a marker.
func clip(text privacy.Clean, mostTokens int) privacy.Clean {
	const longestMarker, mostBytesInToken = 26, 16
	whole := text.String()
	end := sort.Search(min(len(whole), mostTokens*mostBytesInToken), func(n int) bool { return tokensIn(whole[:n+1]) > mostTokens })
	if end == len(whole) {
		return text
	}
	if space := strings.LastIndexByte(whole[:end], ' '); space > end/2 {
		end = space
	}
	if open := strings.LastIndexAny(whole[:end], "[]"); open >= 0 && whole[open] == '[' && end-open < longestMarker {
		end = open
	}
	return privacy.Join(text.Slice(0, end), privacy.Fixed("..."))
}
