package readable

import (
	"path"
	"strings"

	"belay/privacy"
)

// smallBody is the size up to which any body is shown as it is.
const smallBody = 1000

// briefRoom is what data, code and plain text get unless the reader asks for more.
const briefRoom = 5000

// A body is the body of a message, or the payload of a WebSocket message.
type body struct {
	*source
	span
	contentType string // as written
	mediaType   string
	file        string // the last segment of the request's path
	query       span   // of a request's URL
	isRequest   bool
	// again is the arguments that lead to this body, each followed by a blank.
	again privacy.Clean
	// inRaw says that the source is the raw exchange, so that its offsets can be asked for.
	inRaw bool
	// These are set for a response.
	url        privacy.Clean
	otherPages func() []privacy.Clean
}

func (m message) readBody() body {
	head := m.parsedHead()
	return body{source: m.source, span: m.body, contentType: head.Get("Content-Type"), mediaType: head.MediaType(), inRaw: true}
}

func (v view) requestBody() body {
	b := v.request.readBody()
	b.isRequest = true
	b.again = privacy.Fixed("part=" + PartRequest + " ")
	line, _, _ := strings.Cut(v.request.at(v.request.head), "\n")
	if start, end := strings.IndexByte(line, '?')+1, strings.LastIndexByte(line, ' '); start > 0 && end > start {
		b.query = span{start, end}
	}
	return b
}

func (v view) responseBody() body {
	b := v.response.readBody()
	address, _, _ := strings.Cut(v.request.parsedHead().Path(), "?")
	b.file, b.url, b.otherPages = path.Base(address), v.URL, v.OtherPages
	return b
}

func (b body) takesPath() bool {
	_, isJSON := b.asJSON()
	if isJSON || b.isScript() {
		return true
	}
	_, _, isCut := b.madeWhole()
	return isCut
}

func (b body) show(w wish) (out output) {
	document, isJSON := b.asJSON()
	if b.isRequest && w.path == "" && w.from == 0 {
		if operations := b.operations(document); len(operations) > 0 {
			return b.showOperations(operations, w)
		}
	}
	if !isJSON && w.part == "" {
		if whole, remainder, isCut := b.madeWhole(); isCut {
			return b.showCutJSON(whole, remainder, w)
		}
	}
	switch {
	case !isJSON && b.isPage():
		return b.showPage(w)
	case !isJSON && b.isScript():
		return b.showScript(w)
	case w.part != "":
		out.note(privacy.Fixed(noSuchPart))
	case isJSON:
		return b.showJSON(document, w)
	case w.path != "":
		out.note(privacy.Format("this body is not valid JSON, so it has no paths; offset=%s reads it", privacy.Number(b.start)))
	case w.from == 0 && b.mediaType == "application/x-www-form-urlencoded":
		return b.showForm(w)
	case w.from == 0 && strings.HasPrefix(b.mediaType, "multipart/"):
		return b.showMultipart(w)
	default:
		return b.showText(b.span, w)
	}
	return out
}

// roomFor returns how many bytes of the body fit beside the note about them.
func (b body) roomFor(w wish) int {
	const styleRoom = 1000 // a tester seldom reads these
	room := w.room - noteRoom
	switch {
	case w.brief && b.mediaType == "text/css":
		room = min(room, styleRoom)
	case w.brief:
		room = min(room, briefRoom)
	}
	return max(room, 2*longestStandIn)
}

// fitsWhole reports whether so many bytes can be shown with no note.
func (b body) fitsWhole(size int, w wish) bool {
	return size <= b.roomFor(w) || size <= min(w.room, b.roomFor(w)+noteRoom)
}

// rawHint returns the end of a note, which says where the raw bytes are.
func (b body) rawHint(at int) privacy.Clean {
	if !b.inRaw {
		return privacy.Clean{}
	}
	return privacy.Format("; offset=%s reads raw bytes", privacy.Number(at))
}

// showText shows text as it is, from the offset that is wished for. The first view of a long text has its end too,
// where a log or a stack trace has the news.
func (b body) showText(text span, w wish) (out output) {
	text.start = min(max(text.start, CutPoint(b.text, w.from)), text.end)
	if w.from > 0 && text.size() == 0 {
		out.note(privacy.Format("the text ends at from=%s", privacy.Number(text.end)))
	}
	if b.fitsWhole(text.size(), w) {
		out.quote(b.slice(text))
		return out
	}
	room := b.roomFor(w)
	tail := span{text.end, text.end}
	if w.from == 0 && room >= smallBody {
		tail.start = CutPoint(b.text, text.end-room/10)
		if i := strings.IndexByte(b.at(tail), '\n'); i < tail.size()/2 {
			tail.start += i + 1
		}
	}
	start := b.wholeLines(b.first(text, room-tail.size()))
	out.quote(b.slice(start))
	out.note(privacy.Format("…(+%s bytes); %sfrom=%s reads on", privacy.Number(tail.start-start.end), b.again,
		privacy.Number(start.end)))
	out.quote(b.slice(tail))
	return out
}

// wholeLines ends a span at a line's end, if there is one nearby.
func (s *source) wholeLines(part span) span {
	const nearby = 120
	if i := strings.LastIndexByte(s.at(part), '\n'); i > 0 && part.size()-i < nearby {
		part.end = part.start + i + 1
	}
	return part
}
