package detect

import (
	"bytes"
	"math"

	"belay/privacy/internal/decode"
	"belay/privacy/internal/word"
)

// A scanner is what the rules for secrets share: the text, how far it has been read, and the secrets found.
type scanner struct {
	text
	form      Form
	inRequest bool
	secrets   *List
	personal  *List // nil if it is not wanted
	hosts     *List // likewise
	noSecrets bool
	roles     *roleCache // may be nil

	position  int // the byte that the dispatcher has reached
	ahead     secretsAhead
	personEnd int // the end of the last record that was a person's
	idAt      int // the start of the last cell in a table's column of ids
	captions  captionSearch
	drawing   drawingSearch
	enrolment cachedSearch // whether the text sets up an authenticator

	// A rule skips the text before these marks.
	hiddenTo    int // the end of the last secret that the dispatcher has reached
	valueTo     int // the end of the last unquoted value that was read, whether it was hidden or not
	cookiesTo   int // the end of the last list of cookies, in which only names and attributes are left
	rowsTo      int // how far rows under a list of columns have been read
	containerTo int // how far a list, an object or a YAML block has been read

	// These keep the time linear. See lookedAhead.
	furthestLook, rereadBudget, skipTo int
}

func (s *scanner) init(t text, context Context, into *Findings, d *Detector) {
	s.text = t
	s.form, s.inRequest = context.Form, context.InRequest
	s.secrets = &into.Secrets
	if !d.NoSecrets && !d.NoPersonal {
		s.personal = &into.Personal
	}
	if d.Hosts {
		s.hosts = &into.Hosts
	}
	s.idAt = -1
	s.noSecrets = d.NoSecrets
	s.roles = d.roles
	s.ahead.start = never
	s.rereadBudget = 2*len(t) + 1<<16
}

// isRead reports whether i lies in a secret or a value that a rule has read already.
func (s *scanner) isRead(i int) bool { return i < max(s.hiddenTo, s.valueTo) }

// hide records the text from start to end as the value of n, unless it is only a literal, a mask, a reference or a caption.
func (s *scanner) hide(n name, start, end int) {
	switch v := s.text[min(start, end):end]; {
	case n.isPersonal():
		hidePersonal(s, n, start, end)
	case n.role.IsHost():
		hideLabelledHost(s, start, end)
	case word.Literal(v), isMask(v), isReference(s.spelling(n), v), len(v) > 0 && isCaption(s, n, start, end), isConstant(s, n, v):
	case jwtLength(v) == len(v):
		s.add(n, Span{Kind: JWT}, start, end)
	case n.role == word.Password:
		s.add(n, Span{Kind: Password}, start, end)
	default:
		s.add(n, Span{Kind: Credential}, start, end)
	}
}

// isMask reports whether the server has hidden the value itself.
func isMask(v []byte) bool {
	return !word.Is(word.At(v, 0), word.Alnum) && word.Mask(decode.Unescape(v))
}

// isReference reports whether the value v only says where something is: a variable, a header's name, or a shell's directory.
func isReference(field, v []byte) bool {
	if word.At(v, 0) == '/' {
		return string(field) == "PWD" || string(field) == "OLDPWD"
	}
	return (word.At(v, 0) == '$' || word.Ends(field, "header")) && len(v) > 1 && len(v) < longestName &&
		word.Only(v[1:], word.Letter|word.Dash) && word.RoleOf(v).IsSecret() && word.Ordinary(v[1:], 10)
}

// add is hide for a rule that has chosen the span's kind and flags itself.
func (s *scanner) add(n name, span Span, start, end int) {
	if start >= end || s.noSecrets || isOnlyStandIns(s.text[start:end]) {
		return
	}
	if gap := start - n.start; n.end > 0 && gap > 0 && gap <= math.MaxUint16 {
		span.NameGap = uint16(gap)
	}
	span.Start, span.End = int32(start), int32(end)
	s.secrets.addOrJoin(span)
	// The rules for containers can be wrong about where a value ends, so the other rules still read those values.
	if start >= s.containerTo {
		s.ahead.push(s.secrets.Len()-1, start)
		s.catchUp()
	}
}

// secretsAhead are the secrets that rules have found beyond the dispatcher's position. They must not move
// hiddenTo yet: the text before them, such as a tag's attributes, is still to be read and may hold another secret.
type secretsAhead struct {
	first, last int // indexes into scanner.secrets
	start       int // where the first one starts in the text, or never
}

const never = math.MaxInt

func (a *secretsAhead) push(index, start int) {
	a.last = index
	if a.start == never {
		a.first = index
		a.start = start
	}
}

// catchUp moves hiddenTo past each secret that the dispatcher has reached.
func (s *scanner) catchUp() {
	for a := &s.ahead; a.start <= s.position; {
		s.hiddenTo = max(s.hiddenTo, int(s.secrets.At(a.first).End))
		a.first++
		if a.first > a.last {
			a.start = never
			return
		}
		a.start = int(s.secrets.At(a.first).Start)
	}
}

// lookedAhead records that a rule has read from start to end to find the end of a value, and returns end.
//
// A value that is not hidden moves no mark, since it may hold other names. So in a hostile text, each of many
// names can lead to the same far end, which would take quadratic time. Reading a long range again is
// therefore charged to a budget. Once that is used up, such a value is hidden and the dispatcher skips it.
func (s *scanner) lookedAhead(start, end int) int {
	const free = 128
	if again := min(end, s.furthestLook) - start; again > free {
		s.rereadBudget -= again
		if s.rereadBudget < 0 {
			s.secrets.Add(Span{Start: int32(start), End: int32(end), Kind: Credential})
			s.skipTo = max(s.skipTo, end)
		}
	}
	s.furthestLook = max(s.furthestLook, end)
	return end
}

// index returns the first offset of substring from i on, or the end of the text.
func (s *scanner) index(i int, substring string) int {
	if n := bytes.Index(s.from(i), []byte(substring)); n >= 0 {
		return s.lookedAhead(i, i+n)
	}
	return s.lookedAhead(i, len(s.text))
}

// stringEnd returns the offset of the quote that closes the one at i. A string that is not closed ends with its line.
func (s *scanner) stringEnd(i int) int {
	t, quote, start := s.text, s.text[i], i+1
	for i++; i < len(t) && t[i] != quote && t[i] != '\n' && t[i] != '\r'; i++ {
		if t[i] == '\\' {
			i++
		}
	}
	return s.lookedAhead(start, min(i, len(t)))
}

// lineHolds reports whether i is outside any secret, and w stands shortly before it on the same line.
func (s *scanner) lineHolds(i int, w string) bool {
	line := s.text[max(0, i-nearby):i]
	return i >= s.hiddenTo && bytes.Contains(line[bytes.LastIndexByte(line, '\n')+1:], []byte(w))
}
