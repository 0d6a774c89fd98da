package privacy

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"belay/privacy/internal/decode"
)

// DecodeEntities returns HTML text with the entities undone that only hinder reading, such as &amp; and &eacute;.
// It undoes only what the redactor has looked through, and each entity once. Those in a suspect stay. So do those for
// ASCII letters and digits, and for any character that could spell markup, a marker, an address or a new line.
func (c Clean) DecodeEntities() Clean {
	if !strings.Contains(c.text, "&") {
		return c
	}
	source := c.Searchable()
	text := make([]byte, 0, len(source))
	moved := make([]int, len(source)+1) // where each byte's character starts in text
	for at := 0; at < len(source); {
		plain, n := readableEntity(source[at:])
		if n == 0 {
			plain, n = c.text[at:at+1], 1
		}
		for range n {
			moved[at] = len(text)
			at++
		}
		text = append(text, plain...)
	}
	moved[len(source)] = len(text)
	marks := slices.Clone(c.marks)
	for i := range marks {
		m := &marks[i]
		m.start = moved[m.start]
		m.end = max(moved[m.end], m.start+1)
	}
	return Clean{string(text), marks}
}

// readableEntity returns the character and the length of the entity that text starts with, if DecodeEntities undoes it.
func readableEntity(text []byte) (plain string, length int) {
	if text[0] != '&' {
		return "", 0
	}
	decoded, length := decode.Escape(nil, text)
	r, width := utf8.DecodeRune(decoded)
	switch {
	case width != len(decoded) || r == utf8.RuneError:
	case r == '\u00a0':
		return " ", length
	case r == '&' && decode.StartsEscape(append(decoded, text[length:min(len(text), length+10)]...)):
		// With &amp; undone, the text &amp;lt; would read as an escaped "<".
	case r >= utf8.RuneSelf && unicode.IsPrint(r), strings.ContainsRune(`&"'+=(),;!?`, r):
		return string(r), length
	}
	return "", 0
}
