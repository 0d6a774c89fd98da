package screen

import (
	"strings"

	"belay/internal/lazyregexp"
)

var (
	backticks = lazyregexp.New("`+")
	// markup is what could start markup: anywhere, in an address that viewers link, or at the start of a line.
	markup = lazyregexp.New("(?i)[\\\\`*_\\[\\]<>#|~&$@]|:/|www\\.|^[-+=:]|^\\d+[.)]")
)

// MarkdownBlock returns untrusted text as fenced code, without a last line end.
// No viewer makes a link, an image, a heading or HTML of it, nor of a span or prose.
func MarkdownBlock(text string) string {
	text = strings.TrimRight(Plain(text), "\n")
	return fence(text, 3) + "text\n" + text + "\n" + fence(text, 3)
}

// MarkdownSpan returns text as code within a line.
func MarkdownSpan(text string) string {
	text = Escape(text).Unstyled()
	return fence(text, 1) + " " + text + " " + fence(text, 1)
}

// MarkdownProse returns text as one line that reads as it is written.
func MarkdownProse(text string) string {
	return markup().ReplaceAllStringFunc(Escape(strings.Join(strings.Fields(text), " ")).Unstyled(), func(mark string) string {
		at := len(mark) - 1
		if mark == ":/" {
			at = 0
		}
		return mark[:at] + `\` + mark[at:]
	})
}

// fence returns more backticks than text has in a row, so that it cannot end its own code.
func fence(text string, least int) string {
	for _, run := range backticks().FindAllString(text, -1) {
		least = max(least, len(run)+1)
	}
	return strings.Repeat("`", least)
}
