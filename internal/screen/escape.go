package screen

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	nonJoiner    = '\u200c'
	joiner       = '\u200d'
	textVariant  = '\ufe0e'
	emojiVariant = '\ufe0f'
	keycap       = "\u20e3"

	// maxMarks is enough for living scripts. More pile up over other lines.
	maxMarks = 4
	tab      = "    "
)

// Escape returns s as one line. Controls, invisible characters and invalid
// UTF-8 become escapes such as \n, \x1b and \u202e.
func Escape(s string) Text {
	plain := escape(s, "")
	return Text{plain: plain, width: measure(plain)}
}

// Lines splits s at each LF or CRLF, turns tabs into spaces and escapes the
// rest. There is always one line more than there are line ends.
func Lines(s string) []Text {
	lines := make([]Text, 0, strings.Count(s, "\n")+1)
	for line := range strings.SplitSeq(strings.ReplaceAll(s, "\r\n", "\n"), "\n") {
		lines = append(lines, Escape(strings.ReplaceAll(line, "\t", tab)))
	}
	return lines
}

// Plain escapes s for printing straight to a terminal. It keeps tabs and line
// feeds, and drops the CR of a CRLF.
func Plain(s string) string {
	return escape(strings.ReplaceAll(s, "\r\n", "\n"), "\n\t")
}

// escape spells out whatever cannot be seen, except the controls in spared.
func escape(s, spared string) string {
	var out []byte
	var before preceding
	copied := 0
	for at := 0; at < len(s); {
		if n := narrowPrefix(s[at:]); n > 0 {
			at += n
			before.add(rune(s[at-1]))
			continue
		}
		r, size := utf8.DecodeRuneInString(s[at:])
		invalid := r == utf8.RuneError && size == 1
		next := at + size
		switch {
		case !invalid && before.admits(r, s[next:]):
			before.add(r)
		case strings.IndexByte(spared, s[at]) >= 0:
			before = preceding{}
		default:
			out = appendEscape(append(out, s[copied:at]...), s[at:next])
			before = preceding{}
			copied = next
		}
		at = next
	}
	if out == nil {
		return s
	}
	return string(append(out, s[copied:]...))
}

// appendEscape spells out one character, or one byte that is not UTF-8.
func appendEscape(out []byte, char string) []byte {
	r, _ := utf8.DecodeRuneInString(char)
	switch {
	case r == '\n':
		return append(out, `\n`...)
	case r == '\r':
		return append(out, `\r`...)
	case r == '\t':
		return append(out, `\t`...)
	case len(char) == 1:
		return appendHex(append(out, `\x`...), rune(char[0]), 2)
	case r <= 0xffff:
		return appendHex(append(out, `\u`...), r, 4)
	}
	return appendHex(append(out, `\U`...), r, 8)
}

func appendHex(out []byte, r rune, digits int) []byte {
	for shift := 4 * (digits - 1); shift >= 0; shift -= 4 {
		out = append(out, "0123456789abcdef"[r>>shift&0xf])
	}
	return out
}

// preceding is the text that a mark, joiner or selector would attach to. Such a character is
// kept only where it changes what is seen; elsewhere it would hide data.
type preceding struct {
	base     rune // the last character that takes room; 0 if there is none
	last     rune
	marks    int  // marks and joiners since base
	halfFlag bool // base is the first letter of a flag
}

func (c *preceding) add(r rune) {
	c.last = r
	if attaches(r) {
		c.marks++
		return
	}
	c.base = r
	c.marks = 0
	c.halfFlag = isFlagLetter(r) && !c.halfFlag
}

// admits reports whether r, followed by rest, can be drawn as it is.
func (c *preceding) admits(r rune, rest string) bool {
	switch {
	case r < utf8.RuneSelf:
		return r >= ' ' && r <= '~'
	case unicode.Is(unicode.Other_Default_Ignorable_Code_Point, r):
		return false
	case attaches(r):
		return c.base > ' ' && c.marks < maxMarks && c.admitsAttached(r, rest)
	case isFlagLetter(r):
		next, _ := utf8.DecodeRuneInString(rest)
		return c.halfFlag && c.marks == 0 || isFlagLetter(next)
	}
	return unicode.IsGraphic(r) || isEmoji(r)
}

func (c *preceding) admitsAttached(r rune, rest string) bool {
	switch r {
	case joiner, nonJoiner:
		next, _ := utf8.DecodeRuneInString(rest)
		joinsEmoji := r == joiner && isEmoji(c.base) && isEmoji(next)
		return c.last != joiner && c.last != nonJoiner && (joinsEmoji || needsJoiners(c.base))
	case textVariant, emojiVariant:
		return c.marks == 0 && (isEmoji(c.base) || strings.HasPrefix(rest, keycap))
	}
	return !unicode.Is(unicode.Variation_Selector, r)
}

func attaches(r rune) bool {
	return r >= 0x300 && (r == joiner || r == nonJoiner || unicode.IsMark(r))
}

func isFlagLetter(r rune) bool { return r >= 0x1f1e6 && r <= 0x1f1ff }

// isEmoji goes by blocks, so that it covers emoji newer than Go's tables.
func isEmoji(r rune) bool {
	if r == utf8.RuneError || isFlagLetter(r) { // symbols, but nothing joins them
		return false
	}
	return r >= 0x1f300 && r <= 0x1faff || r >= utf8.RuneSelf && unicode.IsSymbol(r) ||
		r == '‼' || r == '⁉' || r == 'ℹ'
}

// needsJoiners covers the scripts from Arabic to Sinhala, Myanmar and Khmer.
func needsJoiners(r rune) bool {
	return r >= 0x600 && r <= 0xdff || unicode.In(r, unicode.Myanmar, unicode.Khmer)
}
