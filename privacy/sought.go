package privacy

import (
	"bytes"
	"slices"
	"strings"

	"belay/internal/httpmsg"
	"belay/internal/needle"
	"belay/privacy/internal/detect"
)

// A Sought is plain text that a search looks for, in any letter case, in a part of redacted exchanges.
//
// Redacted text is the traffic's own text with stand-ins in it. So whatever of the sought text no stand-in can supply must
// stand in the traffic, where a Sieve finds it without redacting.
type Sought struct {
	part      httpmsg.Part
	fragments []needle.Needle // what must stand in the traffic
	byChance  needle.Needle   // the whole text, if the random letters of a handle or an alias could spell it
}

// These bytes stand in the form of a stand-in for its random letters.
const handleLetter, aliasDigit = "\x00", "\x01"

const (
	shortestFragment = 2
	shortestByChance = 3 // a shorter text would spoil too many handles
)

// Seek prepares a search for text. isHandle is asked only about a text that has a handle's form.
func (r *Redactor) Seek(text string, part httpmsg.Part, isHandle func(string) bool) Sought {
	lower := []byte(text)
	for i, c := range lower {
		if 'A' <= c && c <= 'Z' {
			lower[i] += 'a' - 'A'
		}
	}
	s := Sought{part: part}
	supplied := suppliedAnyway(lower, part)
	byChance := false
	for _, form := range r.standInForms() {
		for at := 1 - len(form); at < len(lower); at++ {
			from, to := max(at, 0), min(at+len(form), len(lower))
			under := form[from-at : to-at]
			switch {
			case !fitsForm(lower[from:to], under):
			case to-from == len(lower) && isChance(string(lower), under, isHandle):
				byChance = true
			default:
				for i := from; i < to; i++ {
					supplied[i] = true
				}
			}
		}
	}
	for i := range lower {
		if supplied[i] {
			lower[i] = '\n'
		}
	}
	for fragment := range strings.SplitSeq(string(lower), "\n") {
		if len(fragment) >= shortestFragment {
			s.fragments = append(s.fragments, needle.New(fragment))
		}
	}
	if byChance && len(s.fragments) > 0 {
		s.byChance = needle.New(text)
	}
	return s
}

// suppliedAnyway marks the bytes that need not stand in the traffic as they do in the text: the stars that blank a suspect,
// the line ends between a head and its body, and in a header the colon and the spaces, which a filter tidies.
func suppliedAnyway(text []byte, part httpmsg.Part) []bool {
	loose := "*\r\n"
	if part&httpmsg.Bodies == 0 {
		loose += ": "
	}
	supplied := make([]bool, len(text))
	for i, c := range text {
		supplied[i] = strings.IndexByte(loose, c) >= 0
	}
	return supplied
}

// standInForms returns every form of a stand-in in lower case, within the quotes that it gets in the place of a number.
func (r *Redactor) standInForms() (forms []string) {
	for kind := range detect.RecordID {
		for _, handle := range []string{"", strings.Repeat(handleLetter, detect.HandleLength)} {
			forms = append(forms, strings.ToLower(Marker(Kind(kind), handle)))
		}
	}
	if r.mode == Strict {
		forms = append(forms, strings.ReplaceAll(uniformAlias, "0", aliasDigit))
	}
	slices.Sort(forms)
	forms = slices.Compact(forms)
	for _, form := range forms {
		forms = append(forms, `"`+form+`"`)
	}
	return forms
}

func fitsForm(text []byte, form string) bool {
	for i, c := range text {
		fits := c == form[i]
		switch form[i : i+1] {
		case handleLetter:
			fits = 'a' <= c && c <= 'z' || '2' <= c && c <= '7'
		case aliasDigit:
			fits = 'a' <= c && c <= 'f' || '0' <= c && c <= '9'
		}
		if !fits {
			return false
		}
	}
	return true
}

// isChance reports whether a text that fits a piece of a stand-in's form would stand there only by chance.
func isChance(text, form string, isHandle func(string) bool) bool {
	switch {
	case len(text) < shortestByChance:
		return false
	case strings.Trim(form, handleLetter) == "":
		return len(text) < detect.HandleLength || !isHandle(text)
	}
	return strings.Trim(form, aliasDigit) == "" && len(text) < strings.Count(uniformAlias, "0")
}

// BlankChance returns searchable text without the places where the random letters of a handle or an alias happen to spell
// the sought text. A search for "sql" means none of those, and a Sieve cannot foresee them. Offsets are unchanged, and so is
// the text that is passed in.
func (s Sought) BlankChance(text []byte) []byte {
	blanked, copied := text, false
	for start, end := range s.byChance.All(text) {
		if from, to := detect.StandInAround(text, start); from < start && end < to {
			if !copied {
				blanked, copied = bytes.Clone(text), true
			}
			copy(blanked[start:], strings.Repeat("*", end-start))
		}
	}
	return blanked
}

// WholeStandIns widens a range of redacted text so that it cuts no marker and no alias.
func WholeStandIns(text []byte, start, end int) (from, to int) {
	from, _ = detect.StandInAround(text, start)
	_, to = detect.StandInAround(text, end)
	return from, to
}

// WithoutHandles returns redacted text with no handles in its markers.
func WithoutHandles(text []byte) (plain []byte) {
	for {
		colon := bytes.IndexByte(text, ':')
		if colon < 0 {
			return append(plain, text...)
		}
		next := colon + 1
		if _, end := detect.StandInAround(text, colon); end > colon {
			plain, next = append(plain, text[:colon]...), end-1
		} else {
			plain = append(plain, text[:next]...)
		}
		text = text[next:]
	}
}
