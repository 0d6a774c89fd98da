package readable

import (
	"slices"
	"strings"

	"belay/internal/readable/page"
	"belay/privacy"
)

// isPage reports whether a response's body is HTML or SVG: by its type, unless it has no tag at all, or else by its start.
func (b body) isPage() bool {
	text := b.at(b.trimmed(b.span))
	switch {
	case b.isRequest:
		return false
	case strings.Contains(b.mediaType, "html"), b.mediaType == "image/svg+xml":
		return strings.Contains(text, "<")
	}
	return b.mediaType == "" && (hasPrefixFold(text, "<!doctype html") || hasPrefixFold(text, "<html"))
}

func (b body) isXML() bool { return strings.HasSuffix(b.mediaType, "+xml") }

func (b body) showPage(w wish) (out output) {
	part := page.Part(w.part)
	if w.path != "" {
		if state := b.stateIn(page.Inlines(b.at(b.span), b.isXML())...); len(state) > 0 {
			return showState(state, w)
		}
	}
	switch {
	case part == page.Overview && w.path != "", part != page.Overview && !slices.Contains(page.Parts(), part):
		names := privacy.Fixed(noSuchPart)
		for _, known := range page.Parts() {
			names = privacy.Format("%s, %s", names, known.Name())
		}
		out.note(privacy.Format("this page has no inline JSON, and so no paths; %s", names))
		return out
	case part == page.Overview && w.from > 0:
		part = page.Text
	case part == page.Overview && b.size() <= min(smallBody, w.room):
		return b.showText(b.span, w)
	}
	var others []privacy.Clean
	if b.otherPages != nil {
		for _, response := range b.otherPages() {
			s := newSource(response)
			others = append(others, s.slice(newMessage(s, span{0, len(s.text)}, false).body))
		}
	}
	note := privacy.Format("a view of %s bytes of HTML; offset=%s, or any @N above, reads the markup",
		privacy.Number(b.size()), privacy.Number(b.start))
	out.quote(page.View(b.slice(b.span), page.Options{
		URL: b.url, Frame: page.LearnFrame(others...), Offset: b.start, Budget: w.room - length(note) - len("belay: \n"),
		Part: part, From: w.from, Ask: askForPart, IsXML: b.isXML(), Shape: b.shapeOfState,
	}))
	out.note(note)
	return out
}

func askForPart(part page.Part, from int) privacy.Clean {
	if from == 0 {
		return privacy.Format("part=%s", part.Name())
	}
	return privacy.Format("part=%s from=%s", part.Name(), privacy.Number(from))
}
