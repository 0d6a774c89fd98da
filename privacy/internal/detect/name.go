package detect

import (
	"bytes"
	"encoding/binary"

	"belay/privacy/internal/decode"
	"belay/privacy/internal/word"
)

// A name is the position of a field's name in the text, and what it implies about its value.
// A rule that has no name to give passes the zero name, or one with only a role.
type name struct {
	start, end int
	role       word.Role
	quoted     bool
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
		open := bytes.LastIndexByte(s.text[floor:n.end], s.text[n.end])
		if open >= 0 && !bytes.ContainsAny(s.text[floor+open:n.end], "=;") {
			n.start = floor + open + 1
		}
	}
	n.role = s.roleOf(n.start, n.end)
	if n.role == word.KeyOrCode && !n.quoted && s.at(n.start-1) == ' ' {
		if role := s.roleOf(s.wordBefore(n.start), n.end); role.IsSecret() { // API key: …
			n.role = role
		}
	}
	if !n.quoted && s.at(n.start-1) == ' ' && s.at(sep) == ':' && !n.role.MayBeSecret() {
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
