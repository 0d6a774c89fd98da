package detect

import (
	"math"

	"belay/privacy/internal/word"
)

// hide adds the value of a name. The zero name is none.
func (s *scanner) hide(n name, start, end int) {
	switch v := s.text[min(start, end):end]; {
	case word.Literal(v), s.refers(n, v):
	case jwtLength(v) == len(v):
		s.add(n, Span{Kind: JWT}, start, end)
	case n.role == word.Password:
		s.add(n, Span{Kind: Password}, start, end)
	default:
		s.add(n, Span{Kind: Credential}, start, end)
	}
}

// refers reports whether a value only says where something is: a variable, a header's name, or a shell's directory.
func (s *scanner) refers(n name, v []byte) bool {
	title := s.text[n.start:n.end]
	if word.At(v, 0) == '/' {
		return string(title) == "PWD" || string(title) == "OLDPWD"
	}
	return (word.At(v, 0) == '$' || word.Ends(title, "header")) && len(v) > 1 && len(v) < longestName &&
		word.Only(v[1:], word.Letter|word.Dash) && word.RoleOf(v).Hides() && word.Ordinary(v[1:], 10)
}

func (s *scanner) add(n name, span Span, start, end int) {
	if start >= end || s.layersOnly || isHidden(s.text[start:end]) {
		return
	}
	if gap := start - n.start; n.end > 0 && gap > 0 && gap <= math.MaxUint16 {
		span.NameGap = uint16(gap)
	}
	span.Start, span.End = int32(start), int32(end)
	s.Secrets.addOrJoin(span)
	if start >= s.walked { // a walk may be wrong about where values end, so its own are read again
		s.ahead.push(s.Secrets.Len()-1, start)
		s.catchUp()
	}
}

// pending is a range of Secrets that were found ahead of the scan. What stands before
// them, such as a tag's attributes, is still to be read and may hold another.
type pending struct {
	first, last int
	due         int // where the first starts
}

const never = math.MaxInt

func (p *pending) push(index, start int) {
	if p.last = index; p.due == never {
		p.first, p.due = index, start
	}
}

// catchUp spares the rules the text of each secret that the scan has come to.
func (s *scanner) catchUp() {
	for p := &s.ahead; p.due <= s.now; {
		s.hidden = max(s.hidden, int(s.Secrets.At(p.first).End))
		if p.first++; p.first > p.last {
			p.due = never
			return
		}
		p.due = int(s.Secrets.At(p.first).Start)
	}
}
