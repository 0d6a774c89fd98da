package screen

import (
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
)

// maxCluster, in bytes, is more than any real cluster takes. Looking no
// further keeps layout linear on text that is one endless cluster.
const maxCluster = 64

func measure(s string) int {
	total := 0
	for s != "" {
		if n := narrowPrefix(s); n > 0 {
			s = s[n:]
			total += n
			continue
		}
		size, width := firstCluster(s)
		s = s[size:]
		total += width
	}
	return total
}

// narrowPrefix counts the leading bytes that are each a character one column
// wide. It stops short of the last before other text, which may attach to it.
func narrowPrefix(s string) int {
	for i := range len(s) {
		if s[i] < ' ' || s[i] > '~' {
			return max(i-1, 0)
		}
	}
	return len(s)
}

// firstCluster returns the bytes and columns of the first thing in s that a
// reader sees as one character. Some terminals draw a cluster as one glyph and
// others rune by rune. The wider way counts, so that a line overflows in neither.
func firstCluster(s string) (size, width int) {
	if s[0] < utf8.RuneSelf && (len(s) == 1 || s[1] < utf8.RuneSelf) {
		return 1, 1
	}
	end := min(len(s), maxCluster)
	for end < len(s) && !utf8.RuneStart(s[end]) {
		end--
	}
	cluster, width := ansi.FirstGraphemeCluster(s[:end], ansi.GraphemeWidth)
	if _, first := utf8.DecodeRuneInString(cluster); first == len(cluster) {
		return first, max(width, 1)
	}
	return len(cluster), max(width, widthByRune(cluster), 1)
}

func widthByRune(cluster string) int {
	total, last := 0, 0
	for at, r := range cluster {
		switch {
		case r == emojiVariant:
			last = 2 - last
		case r == joiner || r == nonJoiner || unicode.In(r, unicode.Mn, unicode.Me):
			last = 0
		case isFlagLetter(r):
			last = 1
		default:
			last = max(ansi.StringWidth(cluster[at:at+utf8.RuneLen(r)]), 1)
		}
		total += last
	}
	return total
}

// fit returns how many bytes of s fit in width columns, in whole clusters.
func fit(s string, width int) int {
	at := min(narrowPrefix(s[:min(len(s), width+1)]), width)
	width -= at
	for at < len(s) {
		size, w := firstCluster(s[at:])
		width -= w
		if width < 0 {
			break
		}
		at += size
	}
	return at
}
