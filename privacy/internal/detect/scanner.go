package detect

import (
	"bytes"
	"encoding/binary"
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

// A name is the position of a field's name in the text, and what it implies about its value.
// A rule that has no name to give passes the zero name, or one with only a role.
type name struct {
	start, end int
	role       word.Role
	quoted     bool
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

// nameBefore returns the name that ends before sep: a, "a", a["b"] or [a]. A marker is no name.
func (s *scanner) nameBefore(sep int) name {
	n := name{end: word.SkipBack(s.text, sep, 0, word.Space)}
	if s.at(n.end-1) == ']' {
		if s.is(n.end-2, word.Quote) {
			n.end--
		} else if (s.at(n.end-2) == 'D' || s.at(n.end-2-HandleLength) == ':') && InStandIn(s.text, n.end-1, n.end) {
			return name{start: n.end, end: n.end}
		}
	}
	n.quoted = s.is(n.end-1, word.Quote)
	if n.quoted {
		n.end--
	}
	n.start = word.SkipBack(s.text, n.end, n.end-longestName, word.Name|word.Subscript)
	// A quoted name can hold more: "API Key", "pass\u0077ord".
	if n.quoted && s.at(n.start-1) != s.text[n.end] {
		floor := max(0, n.end-longestName)
		if open := bytes.LastIndexByte(s.text[floor:n.end], s.text[n.end]); open >= 0 && !bytes.ContainsAny(s.text[floor+open:n.end], "=;") {
			n.start = floor + open + 1
		}
	}
	n.role = s.roleOf(n.start, n.end)
	if n.role == word.KeyOrCode && !n.quoted && s.at(n.start-1) == ' ' {
		if role := s.roleOf(s.wordBefore(n.start), n.end); role.IsSecret() { // API key: …
			n.role = role
		}
	}
	if !n.quoted && s.at(n.start-1) == ' ' && s.at(sep) == ':' && s.personal != nil && (n.role == word.NoRole || n.role > word.Cookie) {
		return s.withWordsBefore(n)
	}
	return n
}

// withWordsBefore widens a name to the label that it ends, if that announces personal data: "Last name", "Date of birth".
func (s *scanner) withWordsBefore(n name) name {
	label := n
	for range 2 {
		if s.at(label.start-1) != ' ' || !s.is(label.start-2, word.Letter) {
			break
		}
		label.start = s.wordBefore(label.start)
		label.role = s.roleOf(label.start, label.end)
		if label.role != n.role {
			if label.role.IsPersonal() {
				return label
			}
			break
		}
	}
	if n.role == word.NameField && word.Equal(s.spelling(n), "name") && s.is(n.start, word.Lower) && label.start < n.start {
		n.start = s.wordBefore(n.start) // "Product name" is no plain name
	}
	return n
}

// A roleCache remembers the roles of names of up to 16 bytes, since a document repeats a few names many times.
// Each slot holds two, so that two frequent names with one hash do not push each other out.
type roleCache [1024][2]cachedRole

type cachedRole struct {
	head, tail uint64
	role       word.Role
}

// roleOf returns the role of the name from start to end, which may hold escapes.
func (s *scanner) roleOf(start, end int) word.Role {
	size := end - start
	if size == 0 {
		return word.NoRole
	}
	if size > 16 || start+16 > len(s.text) || s.roles == nil {
		return uncachedRole(s.text[start:end])
	}
	head := binary.LittleEndian.Uint64(s.text[start:]) & (1<<(8*uint(size)) - 1)
	tail := binary.LittleEndian.Uint64(s.text[start+8:]) & (1<<(8*uint(max(size-8, 0))) - 1)
	slot := &s.roles[(head^tail*31)*0x9e3779b97f4a7c15>>54]
	for i := range slot {
		if slot[i].head == head && slot[i].tail == tail {
			return slot[i].role
		}
	}
	slot[0], slot[1] = cachedRole{head, tail, uncachedRole(s.text[start:end])}, slot[0]
	return slot[0].role
}

func uncachedRole(spelling []byte) word.Role {
	if !word.Only(spelling, word.Name|word.Blank) {
		spelling = decode.Unescape(spelling)
	}
	return word.RoleOf(spelling)
}
