package detect

import (
	"slices"

	"belay/privacy/internal/layer"
	"belay/privacy/internal/word"
)

// fences says for each kind of escaped stretch which bytes end it: those that it would have escaped.
var fences = func() (table [Backslash + 1][256]bool) {
	for kind, members := range map[Kind]string{Percent: " \t\r\n&<>\"", Entity: "<>\"", Backslash: "\"\n"} {
		for _, c := range []byte(members) {
			table[kind][c] = true
		}
	}
	return table
}()

// Mark returns the byte that starts an escape of this kind.
func (k Kind) Mark() byte { return `%&\`[k-Percent] }

// Unpack appends what a Base64 or Hex stretch stands for.
func (k Kind) Unpack(to, stretch []byte) []byte {
	if k == Hex {
		return layer.AppendHex(to, stretch)
	}
	return layer.AppendBase64(slices.Grow(to, len(stretch)*3/4), stretch)
}

// Stretches walks the encoded stretches. The packed ones come first, since
// undoing escapes may overwrite the text; one inside an escaped stretch is left
// out, as it is found again there.
func (r *Reading) Stretches(yield func(Span) bool) {
	around := 0
	for i := range r.packed.size {
		packed := r.packed.At(i)
		for around < r.escaped.size && r.escaped.At(around).End < packed.End {
			around++
		}
		if (around == r.escaped.size || r.escaped.At(around).Start > packed.Start) && !yield(*packed) {
			return
		}
	}
	for i := 0; i < r.escaped.size && yield(*r.escaped.At(i)); {
		i++
	}
}

func escapeKind(c byte) Kind {
	switch c {
	case '%':
		return Percent
	case '&':
		return Entity
	}
	return Backslash
}

// escape notes the stretch around an escape. It takes in any stretch of a kind
// that it wraps, which is found again once this one is decoded.
func (s *scanner) escape(i int) {
	kind, last := escapeKind(s.text[i]), s.escaped.last()
	if i < int(last.End) && kind <= last.Kind || s.partsFields(i) || !layer.Starts(s.text[i:]) {
		return
	}
	start, end := s.stretchStart(i, kind), s.stretchEnd(i, kind, int(last.End))
	s.escaped.addOrJoin(Span{Start: int32(start), End: int32(end), Kind: kind})
}

// stretchEnd goes at least as far as covered. A stretch with an escaped quote
// goes on past line ends, which an outer layer may have uncovered too early.
func (s *scanner) stretchEnd(i int, kind Kind, covered int) int {
	for quoted := false; i < len(s.text); i++ {
		c := s.text[i]
		if fences[kind][c] && i >= covered && (c != '\n' || !quoted) {
			break
		}
		if c == '\\' && kind == Backslash && s.at(i+1) != '\n' {
			i++
			quoted = quoted || s.at(i) == '"'
		}
	}
	return min(i, len(s.text))
}

// partsFields reports whether the escape is the &amp; before a URL's parameter.
// Pages are full of them, and the rules know it as it is.
func (s *scanner) partsFields(i int) bool {
	return string(s.near(i, len("&amp;"))) == "&amp;" && s.at(s.skip(i+len("&amp;"), word.Name)) == '='
}

func (s *scanner) stretchStart(i int, kind Kind) int {
	for list := &s.escaped; i > 0; i-- {
		if list.size > 0 && i <= int(list.At(list.size-1).End) {
			last := list.At(list.size - 1)
			if last.Kind >= kind {
				break
			}
			i, list.size = int(last.Start)+1, list.size-1
		} else if fences[kind][s.text[i-1]] && (kind != Backslash || !word.Ends(s.before(i), " =\n")) { // an assignment goes on
			break
		}
	}
	return i
}

// AfterEscape reports whether the word at i starts inside an escape, as in %2Fshop.
// The decoded layer has the true word.
func AfterEscape(text []byte, i int) bool {
	c := word.At(text, i-1)
	return (c == '%' || c == '\\') && word.Is(word.At(text, i), word.Alnum) && layer.Starts(text[i-1:])
}
