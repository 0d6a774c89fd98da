// Package page makes the reading view of an HTML body that has been redacted. Start with View:
//
//	frame := page.LearnFrame(otherPages...) // redacted bodies from the same origin; 4 to 6 unlike pages are best
//	view := page.View(body, page.Options{URL: url, Frame: frame, Offset: bodyOffset, Budget: 7000, Ask: ask})
//
// The overview has the title, the text with its links, the forms, the other links, scripts, comments and data. It folds
// the site's frame, and says what it leaves out. Options.Part asks for one of these in more detail, and From pages it.
//
// A view is made of slices of the body, constants and counts, so it keeps the body's markers and suspects. What the
// page wrote never starts a line: text stands after "| " or "~ ", and the rest after "- ", a form's number or an indent.
// A view never holds "</", so it cannot close a tag that a caller wraps it in.
//
// Navigation, a footer or an asset is folded as frame if two other pages have it. Anything else must be on two pages that
// resemble neither this one nor each other, so one page that two users fetched keeps its content. Forms, the title and error
// messages are never folded. A view runs no script and reads no style sheet.
package page

import (
	"slices"
	"strings"

	"belay/privacy"
)

// A Part is what a view shows of a page.
type Part string

// The parts.
const (
	Overview  Part = ""
	Text      Part = "text"
	Forms     Part = "forms"
	Links     Part = "links"
	Scripts   Part = "scripts"
	Comments  Part = "comments"
	Data      Part = "data"
	SiteFrame Part = "frame"
)

// Parts lists the parts that can be asked for besides the overview.
func Parts() []Part { return []Part{Text, Forms, Links, Scripts, Comments, Data, SiteFrame} }

// Name returns the part's name, or nothing if there is no such part.
func (p Part) Name() privacy.Clean {
	return map[Part]privacy.Clean{
		Text: privacy.Fixed("text"), Forms: privacy.Fixed("forms"), Links: privacy.Fixed("links"),
		Scripts: privacy.Fixed("scripts"), Comments: privacy.Fixed("comments"), Data: privacy.Fixed("data"),
		SiteFrame: privacy.Fixed("frame"),
	}[p]
}

// MinBudget is the least room that a view takes if it needs it, whatever the budget.
const MinBudget = 1500

// Options say which view to make.
type Options struct {
	URL    privacy.Clean // the page's address; links to its origin are shown as paths
	Frame  *Frame        // nil folds nothing
	Offset int           // where the body starts in the raw text; a view gives raw offsets as @N
	Budget int           // the most bytes of the view
	Part   Part          // anything but one of Parts gives the overview
	From   int           // how many of the part's lines to skip
	IsXML  bool          // it is served as XHTML or SVG
	// Shape folds the JSON in a long script or attribute into room bytes, or reports false if it is not mostly JSON. It may be nil.
	Shape func(in Inline, room int) (privacy.Clean, bool)
	// Ask words in up to 60 bytes how the reader gets a part from a line on. If it is nil, that is "part text from 40".
	Ask func(part Part, from int) privacy.Clean
}

// View returns the reading view of a redacted HTML body. It ends with a line end.
func View(body privacy.Clean, o Options) privacy.Clean {
	o.Budget = max(o.Budget, MinBudget)
	v := newViewer(body, o)
	o.Frame.mark(v.document)
	if slices.Contains(Parts(), o.Part) {
		return v.part()
	}
	return v.overview()
}

// A viewer makes one view of a document.
type viewer struct {
	Options
	*document
	body    privacy.Clean
	origin  string
	windows map[int]window
	// listedCode counts the bytes of scripts and data in a listing.
	listedCode int
}

func newViewer(body privacy.Clean, o Options) *viewer {
	return &viewer{
		Options: o, body: body, document: parse(body.String(), o.IsXML), origin: originOf(o.URL.String()), windows: map[int]window{},
	}
}

func originOf(url string) string {
	scheme, rest, found := strings.Cut(url, "://")
	if !found {
		return ""
	}
	host, _, _ := strings.Cut(rest, "/")
	return scheme + "://" + host
}

func (v *viewer) ask(part Part, from int) privacy.Clean {
	switch {
	case v.Ask != nil:
		return v.Ask(part, from)
	case from == 0:
		return privacy.Format("part %s", part.Name())
	}
	return privacy.Format("part %s from %s", part.Name(), privacy.Number(from))
}

// noteRoom is the most bytes of a line that says what was left out.
const noteRoom = 110

// part returns as many lines of one part as fit, from the line that was asked for.
func (v *viewer) part() privacy.Clean {
	lines := v.partLines(v.Part)
	from := min(max(v.From, 0), len(lines))
	head, foot := heading(v.Part), v.unreadNote()
	if v.Part != SiteFrame && v.Part != Forms {
		foot = privacy.Join(v.frameNote(), foot)
	}
	shown := v.renderUpTo(lines[from:], v.Budget-size(head, foot)-noteRoom)
	var note privacy.Clean
	switch next := from + len(shown); {
	case len(lines) == 0:
		note = privacy.Fixed("[none]\n")
	case from == len(lines):
		note = privacy.Format("[this part has only %s lines]\n", privacy.Number(len(lines)))
	case next < len(lines):
		note = v.moreNote(len(lines)-next, v.Part, next)
	}
	return privacy.Join(head, privacy.Join(shown...), note, foot)
}

func (v *viewer) partLines(part Part) []line {
	switch part {
	case Text:
		return v.textLines(false)
	case Forms:
		return v.formLines(inDetail)
	case SiteFrame:
		return append(v.textLines(true), v.itemLines(inDetail, func(it *item) bool { return it.inFrame && !it.inText })...)
	}
	return v.itemLines(inDetail, func(it *item) bool { return it.part == part && !it.inFrame })
}

func heading(part Part) privacy.Clean {
	return map[Part]privacy.Clean{
		Text:      privacy.Fixed("Text (→ link, ~ hidden):\n"),
		Forms:     privacy.Fixed("Forms (@ raw offset):\n"),
		Links:     privacy.Fixed("Links and actions:\n"),
		Scripts:   privacy.Fixed("Scripts:\n"),
		Comments:  privacy.Fixed("Comments:\n"),
		Data:      privacy.Fixed("Data:\n"),
		SiteFrame: privacy.Fixed("The site's frame (→ link, ~ hidden):\n"),
	}[part]
}

func (v *viewer) moreNote(lines int, part Part, from int) privacy.Clean {
	return privacy.Format("[%s more lines: %s]\n", privacy.Number(lines), v.ask(part, from))
}

// frameNote says how much was folded as the site's frame.
func (v *viewer) frameNote() privacy.Clean {
	var lines, links, others int
	for _, b := range v.blocks {
		if b.inFrame {
			lines++
		}
	}
	for _, it := range v.items {
		switch {
		case it.inFrame && it.part == Links:
			links++
		case it.inFrame:
			others++
		}
	}
	if lines+links+others == 0 {
		return privacy.Clean{}
	}
	return privacy.Format("[the site's frame (%s lines, %s links, %s scripts or data): %s]\n",
		privacy.Number(lines), privacy.Number(links), privacy.Number(others), v.ask(SiteFrame, 0))
}

func (v *viewer) unreadNote() privacy.Clean {
	if v.read == len(v.source) {
		return privacy.Clean{}
	}
	return privacy.Format("[the page is too large: %s bytes from @%s on were not read]\n",
		privacy.Number(len(v.source)-v.read), privacy.Number(v.Offset+v.read))
}

func size(texts ...privacy.Clean) (bytes int) {
	for _, text := range texts {
		bytes += len(text.String())
	}
	return bytes
}
