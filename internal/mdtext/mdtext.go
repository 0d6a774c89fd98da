// Package mdtext puts untrusted text into Markdown, where no viewer then makes a link, an image, a heading or HTML of it.
package mdtext

import (
	"regexp"
	"strings"

	"belay/internal/screen"
)

var (
	backticks = regexp.MustCompile("`+")
	// active is what could start markup: anywhere, in an address that viewers link, or at the start of a line.
	active = regexp.MustCompile("(?i)[\\\\`*_\\[\\]<>#|~&$@]|:/|www\\.|^[-+=:]|^\\d+[.)]")
)

// Block returns text as fenced code, without a last line end.
func Block(text string) string {
	text = strings.TrimRight(screen.Plain(text), "\n")
	return fence(text, 3) + "text\n" + text + "\n" + fence(text, 3)
}

// Span returns text as code within a line.
func Span(text string) string {
	text = screen.Escape(text).Unstyled()
	return fence(text, 1) + " " + text + " " + fence(text, 1)
}

// Prose returns text as one line that reads as it is written.
func Prose(text string) string {
	return active.ReplaceAllStringFunc(screen.Escape(strings.Join(strings.Fields(text), " ")).Unstyled(), func(mark string) string {
		at := len(mark) - 1
		if mark == ":/" {
			at = 0
		}
		return mark[:at] + `\` + mark[at:]
	})
}

// fence returns more backticks than text has in a row, so that it cannot end its own code.
func fence(text string, least int) string {
	for _, run := range backticks.FindAllString(text, -1) {
		least = max(least, len(run)+1)
	}
	return strings.Repeat("`", least)
}
