package document

import (
	"bytes"
	"cmp"
	"encoding/json"
	"html"
	"slices"
	"sort"
	"strings"
	"unicode"
	"unicode/utf8"

	"belay/internal/screen"
)

const (
	// maxMarked is how far into a body texts are looked for.
	maxMarked = 4 << 20
	// longText is a length from which a text may have been cut short, and so may end within a word.
	longText = 150
)

// A Mark is a place where a document holds one of the texts that were looked for.
type Mark struct {
	Text  int // which of them
	Start Place
	end   int
}

// Mark picks out some texts wherever they stand as whole words, however the document escapes or spaces them.
// It returns the marks in the document's order, and must come before any concurrent use.
func (d *Document) Mark(texts []string) (all []Mark) {
	for i := range d.parts {
		p := &d.parts[i]
		if len(texts) == 0 || p.kind < head || p.kind == dump {
			continue
		}
		plain := unescape(p.data[:min(len(p.data), maxMarked)])
		var found []Mark
		for n, text := range texts {
			// A cut may have spoilt the last character. And the text may itself hold what looks like an escape.
			text = strings.TrimRight(text, "\ufffd ")
			for _, form := range slices.Compact([]string{text, string(unescape([]byte(text)).text)}) {
				for _, at := range wholeWords(plain.text, []byte(form)) {
					found = append(found, Mark{Text: n, Start: Place{i, plain.source[at]}, end: plain.source[at+len(form)]})
				}
			}
		}
		p.marks = withoutOverlaps(found)
		all = append(all, p.marks...)
	}
	return all
}

// withoutOverlaps sorts marks. Of two that overlap it keeps the earlier, or else the longer.
func withoutOverlaps(marks []Mark) (kept []Mark) {
	slices.SortStableFunc(marks, func(a, b Mark) int { return cmp.Or(a.Start.at-b.Start.at, b.end-a.end) })
	for _, m := range marks {
		if len(kept) == 0 || kept[len(kept)-1].end <= m.Start.at {
			kept = append(kept, m)
		}
	}
	return kept
}

// wholeWords returns the places at which text holds wanted, other than as a part of a longer word or number.
func wholeWords(text, wanted []byte) (starts []int) {
	splitsWord := func(at int) bool {
		before, _ := utf8.DecodeLastRune(text[:at])
		after, _ := utf8.DecodeRune(text[at:])
		return (unicode.IsLetter(before) || unicode.IsDigit(before)) && (unicode.IsLetter(after) || unicode.IsDigit(after))
	}
	for from := 0; len(wanted) > 0; {
		i := bytes.Index(text[from:], wanted)
		if i < 0 {
			break
		}
		start := from + i
		from = start + len(wanted)
		if !splitsWord(start) && (len(wanted) >= longText || !splitsWord(from)) {
			starts = append(starts, start)
		}
	}
	return starts
}

// An unescaped is a text without the escapes of HTML and JSON, and with one space for each run of white space.
type unescaped struct {
	text   []byte
	source []int // for each byte and for the end, where in the original its character starts
}

func unescape(data []byte) unescaped {
	u := unescaped{text: make([]byte, 0, len(data)), source: make([]int, 0, len(data)+1)}
	for at := 0; at < len(data); {
		character, size := firstCharacter(data[at:])
		if r, _ := utf8.DecodeRune(character); unicode.IsSpace(r) {
			character = nil
			if len(u.text) > 0 && u.text[len(u.text)-1] != ' ' {
				character = []byte{' '}
			}
		}
		for _, c := range character {
			u.text, u.source = append(u.text, c), append(u.source, at)
		}
		at += size
	}
	u.source = append(u.source, len(data))
	return u
}

// firstCharacter returns the character that data starts with, and how many bytes spell it.
func firstCharacter(data []byte) (character []byte, size int) {
	const longestEntity = 32
	switch data[0] {
	case '&':
		entity := string(data[:1+bytes.IndexByte(data[:min(len(data), longestEntity)], ';')])
		if meant := html.UnescapeString(entity); meant != entity && utf8.RuneCountInString(meant) == 1 {
			return []byte(meant), len(entity)
		}
	case '\\':
		for _, size := range []int{len(`\n`), len(`\u00e9`), len(`\ud83d\ude00`)} {
			var meant string
			if size <= len(data) && json.Unmarshal([]byte(`"`+string(data[:size])+`"`), &meant) == nil && meant != "\ufffd" {
				return []byte(meant), size
			}
		}
	}
	_, size = utf8.DecodeRune(data)
	return data[:size], size
}

// showMarks styles the marks in a row, and returns them.
func (p part) showMarks(row rowStyles) (marks []Mark) {
	first := sort.Search(len(p.marks), func(i int) bool { return p.marks[i].end > row.start })
	for _, m := range p.marks[first:] {
		if m.Start.at >= row.end() {
			break
		}
		row.set(m.Start.at, m.end, screen.Yellow|screen.Bold|screen.Reverse)
		marks = append(marks, m)
	}
	return marks
}
