package model

import (
	"context"
	"strings"

	"belay/agent/internal/backend/fit"
	"belay/agent/internal/tools"
	"belay/privacy"
)

const (
	// notWorthShrinking is the length in bytes up to which an exhibit stays whole.
	notWorthShrinking = 400
	// maxHeadline is the most bytes of its first line that a shrunk exhibit keeps.
	maxHeadline = 160
	// maxNamed is the most exchanges that a shrunk exhibit names.
	maxNamed = 6
)

// An Exhibit is something that a model is given to read: a call's result, an attachment, or what a command of the tester's found.
// When the context is full, the old ones shrink to a line.
type Exhibit struct {
	Tag    privacy.Clean // of the element around it; a result has none
	Output tools.Output
	Again  privacy.Clean // says how to read it again, if exchange_get is not the way
}

// redacted returns the exhibit's text, which cannot close its element.
func (e Exhibit) redacted(ctx context.Context, r *privacy.Redactor) (privacy.Clean, error) {
	text, err := e.Output.Redacted(ctx, r)
	switch {
	case e.Tag.String() != "":
		text = withoutClosingTag(text, e.Tag.String())
	case text.String() == "":
		text = privacy.Fixed("(empty)") // servers refuse a result with no content
	}
	return text, err
}

func withoutClosingTag(text privacy.Clean, tag string) privacy.Clean {
	var parts []privacy.Clean
	plain, from := text.String(), 0
	for at := range len(plain) {
		if plain[at] != '<' {
			continue
		}
		name, closes := strings.CutPrefix(strings.TrimLeft(plain[at+1:], " \t\r\n"), "/")
		if name := strings.TrimLeft(name, " \t\r\n"); closes && strings.EqualFold(name[:min(len(name), len(tag))], tag) {
			parts = append(parts, text.Slice(from, at-from), privacy.Fixed("&lt;"))
			from = at + 1
		}
	}
	if from == 0 {
		return text
	}
	return privacy.Join(append(parts, text.Slice(from, len(plain)))...)
}

func (e Exhibit) wrapped(text privacy.Clean) []piece {
	inside := piece{text: text, kind: evidence}
	if e.Tag.String() == "" {
		return []piece{inside}
	}
	return []piece{{text: privacy.Format("<%s>\n", e.Tag)}, inside, {text: privacy.Format("\n</%s>\n", e.Tag)}}
}

// shrink returns the line that stands for the exhibit's text, or the text itself if that is short.
func (e Exhibit) shrink(text privacy.Clean) (line privacy.Clean, shrunk bool) {
	if len(text.String()) <= notWorthShrinking {
		return text, false
	}
	first, _, _ := strings.Cut(text.String(), "\n")
	end := len(first)
	if end > maxHeadline {
		end = fit.BreakBefore(first, maxHeadline)
	}
	return privacy.Format("%s … [shrunk to save room%s]", text.Slice(0, end), e.howToReadAgain()), true
}

func (e Exhibit) howToReadAgain() privacy.Clean {
	ids := e.Output.Exchanges
	switch {
	case e.Again.String() != "":
		return privacy.Format("; %s", e.Again)
	case len(ids) == 0:
		return privacy.Clean{}
	}
	parts := []privacy.Clean{privacy.Fixed("; exchange_get reads")}
	for _, id := range ids[:min(len(ids), maxNamed)] {
		parts = append(parts, privacy.Format(" #%s", privacy.Number(id)))
	}
	if len(ids) > maxNamed {
		parts = append(parts, privacy.Format(" … #%s", privacy.Number(ids[len(ids)-1])))
	}
	return privacy.Join(parts...)
}
