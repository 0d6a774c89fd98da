package privacy

import (
	"bytes"
	"slices"
	"strings"
	"time"

	"belay/internal/httpmsg"
	"belay/internal/needle"
	"belay/privacy/internal/detect"
	"belay/privacy/internal/word"
)

// A Sieve tells, far faster than redacting, that an exchange will not show a sought text. It is not safe for concurrent use.
//
// An exchange that passes must be redacted, which takes time. If one passed because it holds a secret that a model has
// guessed, that time would confirm the guess. So the sieve also holds back an exchange where the text stands only in places
// that are sure to be hidden.
type Sieve struct {
	redactor     *Redactor
	exchange     httpmsg.Exchange
	bodies       [2]*piece // of the request and the response, if they had to be unpacked
	nearby       *pass     // looks at the text around one place
	words, lines spanMemory
	hidden       detect.List
	spent        time.Duration
}

// NewSieve returns a sieve for what Exchange shows.
func (r *Redactor) NewSieve() *Sieve {
	s := &Sieve{redactor: r, nearby: newPass(r)}
	s.nearby.anyContext, s.nearby.noOpaque = true, true
	return s
}

// Load puts an exchange into the sieve. Of its draft, only the provenance is needed.
func (s *Sieve) Load(x httpmsg.Exchange) { s.exchange, s.bodies = x, [2]*piece{} }

// Spent returns the time that has gone into places where a sought text stands, which may be hidden ones.
func (s *Sieve) Spent() time.Duration { return s.spent }

// MayShow reports false only if the loaded exchange, once redacted, does not hold the text outside of Sought.BlankChance.
func (s *Sieve) MayShow(sought Sought) bool {
	if s.exchange.Draft.Provenance != "" { // a model's request is shown as it was written, and guesses in the answer stay
		return true
	}
	return !slices.ContainsFunc(sought.fragments, func(fragment needle.Needle) bool {
		for part := httpmsg.RequestHead; part <= httpmsg.ResponseBody; part <<= 1 {
			if sought.part&part != 0 && s.mayShowIn(part, fragment) {
				return false
			}
		}
		return true
	})
}

func (s *Sieve) mayShowIn(part httpmsg.Part, fragment needle.Needle) bool {
	side, message := 0, s.exchange.Request
	if part&httpmsg.WholeResponse != 0 {
		side, message = 1, s.exchange.Response
	}
	if part&httpmsg.Heads != 0 {
		head := part.Of(message, message)
		return fragment.In(head) && s.mayStay(fragment, &piece{text: head, form: detect.HTTPHead})
	}
	if s.bodies[side] == nil {
		if body, plain := httpmsg.PlainBody(message); plain && !fragment.In(body) {
			return false
		}
		s.bodies[side] = new(bodyPiece(httpmsg.Parse(message)))
	}
	body := s.bodies[side]
	// A notice may yet take the place of a body that is nearly binary.
	return body.nearlyBinary != nil || fragment.In(body.text) && s.mayStay(fragment, body)
}

// mayStay reports whether a piece holds the fragment anywhere that is not sure to be hidden.
func (s *Sieve) mayStay(fragment needle.Needle, p *piece) bool {
	defer func(start time.Time) { s.spent += time.Since(start) }(time.Now())
	s.hidden.Reset()
	hiddenTo := 0
	for start, end := range fragment.All(p.text) {
		if start >= hiddenTo {
			hiddenTo = s.hideAround(p, start, end)
		}
		if hiddenTo == 0 {
			return true
		}
	}
	shownFrom := 0
	for span := range p.fit(detect.Merge(&s.hidden)) {
		if inCode := p.mayHoldScripts() && span.Flags&detect.BareNumber != 0; inCode {
			continue // whether it stays depends on the rules' findings there
		}
		if fragment.In(p.text[shownFrom:max(shownFrom, int(span.Start))]) {
			return true
		}
		shownFrom = int(span.End)
	}
	return fragment.In(p.text[shownFrom:])
}

// hideAround notes what the text around a range shows to be hidden within the range. It returns where the last of that
// ends, or 0. Most ranges lie in a word or a header that was met before, such as a host or a cookie.
func (s *Sieve) hideAround(p *piece, start, end int) (hiddenTo int) {
	note := func(found []detect.Span, from int) {
		for _, span := range found {
			span.Start, span.End = span.Start+int32(from), span.End+int32(from)
			if int(span.Start) < end && int(span.End) > start {
				s.hidden.Add(span)
				hiddenTo = int(span.End)
			}
		}
	}
	if from, to := wordAround(p.text, start, end); from > 0 && to < len(p.text) {
		note(s.words.recall(p.text[from:to], func() []detect.Span {
			isPacked := func(span detect.Span) bool { return span.Flags&detect.Packed != 0 } // the word may be a piece of it
			return slices.DeleteFunc(s.hiddenIn(p.text, from, to), isPacked)
		}), from)
	}
	switch {
	case hiddenTo > 0:
	case p.form == detect.HTTPHead:
		from, to := linesAround(p.text, start, end)
		note(s.lines.recall(p.text[from:to], func() []detect.Span { return s.hiddenInLines(p.text[from:to]) }), from)
	default:
		from, to := surroundings(p.text, start, end)
		note(s.hiddenIn(p.text, from, to), from)
	}
	return hiddenTo
}

// hiddenIn returns what is hidden in a range of text whatever stands around that, by offsets from its start.
func (s *Sieve) hiddenIn(text []byte, from, to int) (hidden []detect.Span) {
	s.nearby.run([]piece{{text: text[from:to]}}, func(_ int, found spans) {
		for span := range found {
			if touchesCut := span.Start == 0 && from > 0 || int(span.End) == to-from && to < len(text); !touchesCut {
				hidden = append(hidden, span)
			}
		}
	})
	return hidden
}

// hiddenInLines returns what is hidden in lines of a head. The rules apply, since each line names its own value.
// So this finds a cookie that is too plain to be a known value.
func (s *Sieve) hiddenInLines(lines []byte) (hidden []detect.Span) {
	p := newPass(s.redactor)
	p.noOpaque = true
	p.run([]piece{{text: lines, form: detect.HTTPHead}}, func(_ int, found spans) { hidden = slices.Collect(found) })
	return hidden
}

// wordAround widens a range to whole words and their nearest neighbours. The result may reach outside the text.
func wordAround(text []byte, start, end int) (from, to int) {
	const longest, neighbours, inWord = 512, 3, word.Name | word.Sign
	from = word.SkipBack(text, start, start-longest, inWord)
	return from - neighbours, word.Skip(text[:min(len(text), end+longest)], end, inWord) + neighbours
}

// linesAround widens a range of a head to whole lines, with the line ends on both sides.
func linesAround(head []byte, start, end int) (from, to int) {
	from, to = max(0, bytes.LastIndexByte(head[:start], '\n')), len(head)
	if i := bytes.IndexByte(head[end:], '\n'); i >= 0 {
		to = end + i + 1
	}
	return from, to
}

// surroundings widens a range by a few words, and on to the ends of the strings, tags or lines there.
func surroundings(text []byte, start, end int) (from, to int) {
	const words, token, ends = 32, 4096, "\"'<>\n"
	from, to = max(0, start-words), min(len(text), end+words)
	floor, ceiling := max(0, from-token), min(len(text), to+token)
	from = floor + max(0, bytes.LastIndexAny(text[floor:from], ends))
	for to < ceiling && strings.IndexByte(ends, text[to-1]) < 0 {
		to++
	}
	return from, to
}

// A spanMemory remembers what is hidden in short texts.
type spanMemory struct {
	spans map[string][]detect.Span
	size  int
}

// recall returns the spans of a text. It calls find if it has none.
func (m *spanMemory) recall(text []byte, find func() []detect.Span) []detect.Span {
	const mostBytes = 1 << 20
	found, met := m.spans[string(text)]
	if met {
		return found
	}
	if m.spans == nil || m.size > mostBytes {
		*m = spanMemory{spans: map[string][]detect.Span{}}
	}
	found = find()
	m.spans[string(text)], m.size = found, m.size+len(text)
	return found
}
