package evidence

import (
	"cmp"
	"slices"
	"strings"

	"belay/internal/httpmsg"
	"belay/internal/lazyregexp"
	"belay/internal/readable"
	"belay/internal/users"
	"belay/privacy"
)

const (
	longestHeader   = 1000 // bytes, unless it is marked
	requestBodyRoom = 1500
	bodyStartRoom   = 400 // of a long response with no mark
	aroundMark      = 200 // bytes on each side, not counting indents and empty lines
	linesAroundMark = 3
	gap             = "…"
)

var padding = lazyregexp.New(`[ \t\r]*\n\s*`)

// A span is a range of bytes in a source.
type span struct{ start, end int }

// A source is a redacted message, with the places that a finding points at.
type source struct {
	text  string
	head  httpmsg.Message // without its body
	marks []span          // in order, and apart

	passages []passage // of a response that is a page, if a proof needs them
}

func newSource(message privacy.Clean) source {
	text := message.Searchable()
	head := httpmsg.Parse(text)
	head.Body = nil
	return source{text: string(text), head: head}
}

// mark adds a mark, and joins it with those that it touches.
func (s *source) mark(start, length int) {
	added := span{start, start + len(strings.TrimRight(s.text[start:start+length], "\r\n"))}
	s.marks = slices.DeleteFunc(s.marks, func(m span) bool {
		touches := m.start <= added.end && added.start <= m.end
		if touches {
			added = span{min(m.start, added.start), max(m.end, added.end)}
		}
		return touches
	})
	s.marks = append(s.marks, added)
	slices.SortFunc(s.marks, func(a, b span) int { return a.start - b.start })
}

func (s source) body() span { return span{len(s.head.Head), len(s.text)} }

func (s source) bodyText() string { return s.text[s.body().start:] }

func (s source) isMarked(within span) bool {
	return slices.ContainsFunc(s.marks, func(m span) bool { return m.start < within.end && within.start < m.end })
}

func (s source) asRequest() Message {
	out := s.showHead(func(name, value string) bool { return !isBoilerplate(s.head, name, value) })
	if body := s.body(); body.end-body.start > requestBodyRoom && s.isMarked(body) {
		return s.showBody(out, s.aroundMarks(), false)
	}
	return s.showBody(out, []span{s.bodyStart(requestBodyRoom)}, false)
}

// asResponse shows the headers of the marked families. Others are all the responses of the finding.
func (s source) asResponse(allHeaders bool, marked map[string]bool, others []source) Message {
	allHeaders = allHeaders || marked["content"] // a check points at a response's type to say that it lacks a header
	out := s.showHead(func(name, value string) bool {
		telling := []string{"content-type", "location", "content-disposition", "www-authenticate"}
		return slices.Contains(telling, strings.ToLower(name)) ||
			(allHeaders || marked[familyOf(name)]) && !readable.IsRoutine(name, value, false)
	})
	switch {
	case s.isMarked(s.body()):
		return s.showBody(out, s.aroundMarks(), s.isPage())
	case allHeaders, len(marked) > 0:
		return out
	}
	return s.showBody(out, s.telling(others), s.isPage())
}

// familyOf returns the first word of a header's name, which headers that work together share, as Access-Control-… do.
func familyOf(name string) string {
	family, _, _ := strings.Cut(strings.TrimPrefix(strings.ToLower(name), "x-"), "-")
	return family
}

// markedFamilies returns the families of the headers that are marked.
func (s source) markedFamilies() map[string]bool {
	families := map[string]bool{}
	at := 0
	for line := range strings.Lines(string(s.head.Head)) {
		if name, _, isHeader := strings.Cut(line, ":"); at > 0 && isHeader && s.isMarked(span{at, at + len(line)}) {
			families[familyOf(name)] = true
		}
		at += len(line)
	}
	return families
}

// isBoilerplate reports whether a header of a request tells a reader nothing, and is not needed to repeat it.
func isBoilerplate(request httpmsg.Message, name, value string) bool {
	name = strings.ToLower(name)
	switch {
	case strings.HasPrefix(name, "sec-ch-"), name == "if-none-match", name == "if-modified-since":
		return true
	case name == "cookie":
		return onlyStandIns(value) && !slices.ContainsFunc(httpmsg.CookiePairs(value), func(pair string) bool {
			cookie, _, _ := strings.Cut(pair, "=")
			return !users.IsNeutralCookie(cookie)
		})
	case name == "user-agent" && plainAgent().MatchString(strings.TrimSpace(value)):
		return true
	}
	return readable.IsRoutine(name, value, true) || name == "referer" && request.Method() == "GET" && isOwnPage(request, value)
}

var (
	plainAgent   = lazyregexp.New(`^[\w.-]+/[\d.]+$`)
	plainAddress = lazyregexp.New(`^[\w./?=&-]*$`)
)

// isOwnPage reports whether an address is on the request's own host, and holds no payload.
func isOwnPage(request httpmsg.Message, address string) bool {
	target, path, err := httpmsg.SplitURL(strings.TrimSpace(address))
	return err == nil && target.Authority() == request.Get("Host") && plainAddress().MatchString(path)
}

// showHead returns the first line, and the headers that are marked or wanted.
func (s source) showHead(wanted func(name, value string) bool) (out Message) {
	at := 0
	for text := range strings.Lines(string(s.head.Head)) {
		line := span{at, at + len(strings.TrimRight(text, "\r\n"))}
		at += len(text)
		name, value, _ := strings.Cut(s.text[line.start:line.end], ":")
		if line.start > 0 && (name == "" || !s.isMarked(line) && !wanted(name, value)) {
			continue
		}
		if line.start > 0 {
			out = out.add("\n")
		}
		if line.end-line.start > longestHeader && !s.isMarked(line) {
			out = s.show(out, span{line.start, readable.CutPoint(s.text, line.start+longestHeader)}, false).add(gap)
		} else {
			out = s.show(out, line, false)
		}
	}
	return out
}

// showBody adds some spans of the body, and a sign wherever it leaves text out.
func (s source) showBody(out Message, spans []span, squeeze bool) Message {
	done := s.body().start
	if strings.TrimSpace(s.text[done:]) == "" {
		return out
	}
	out = out.add("\n")
	for _, one := range spans {
		out = out.add("\n")
		if strings.TrimSpace(s.text[done:one.start]) != "" {
			out = out.add(gap + " ")
		}
		out, done = s.show(out, s.trimmed(one), squeeze), one.end
	}
	if strings.TrimSpace(s.text[done:]) != "" {
		out = out.add(" " + gap)
	}
	return out
}

func (s source) trimmed(one span) span {
	text := s.text[one.start:one.end]
	one.start += len(text) - len(strings.TrimLeft(text, " \t\r\n"))
	return span{one.start, one.start + len(strings.Trim(text, " \t\r\n"))}
}

func (s source) bodyStart(room int) span {
	body := s.body()
	if body.end-body.start > room {
		body.end = max(body.start, readable.CutPoint(s.text, body.start+room))
	}
	return body
}

// aroundMarks returns the spans of the body that hold its marks, with some text on each side.
func (s source) aroundMarks() (spans []span) {
	body := s.body()
	for _, m := range s.marks {
		if m.end <= body.start {
			continue
		}
		m.start = max(m.start, body.start)
		wide := span{max(body.start, s.reach(m.start, -1)), max(m.end, s.reach(m.end, 1))}
		if last := len(spans) - 1; last >= 0 && wide.start <= spans[last].end {
			spans[last].end = max(spans[last].end, wide.end)
		} else {
			spans = append(spans, wide)
		}
	}
	return spans
}

// reach returns where the text around a mark ends, going forward (1) or back (-1). It prefers a line's end.
func (s source) reach(from, direction int) int {
	const farthest = 8 * aroundMark
	at, lineEnd, lines, size, blank := from, -1, 0, 0, false
	for range farthest {
		next := at + min(direction, 0)
		if next < s.body().start || next >= len(s.text) {
			return at
		}
		switch c := s.text[next]; {
		case c == '\n' && !blank:
			lineEnd, blank = at, true
			lines++
		case c > ' ':
			blank = false
			size++
		}
		if lines > linesAroundMark || size > aroundMark {
			break
		}
		at += direction
	}
	if lineEnd >= 0 {
		return lineEnd
	}
	return s.wordEnd(at, from)
}

// wordEnd returns a place to cut between words, a little way from at towards a limit, or else one near at.
func (s source) wordEnd(at, limit int) int {
	const farthest, separators = 40, " ,;>&"
	for step := range min(farthest, max(at-limit, limit-at)) {
		if cut := at + step*cmp.Compare(limit, at); cut > 0 && strings.IndexByte(separators, s.text[cut-1]) >= 0 {
			return cut
		}
	}
	return readable.CutPoint(s.text, at)
}

// show adds a span with its marks. If squeeze is set, it drops the indents and the empty lines.
func (s source) show(out Message, one span, squeeze bool) Message {
	clean := func(start, end int) string {
		if squeeze {
			return padding().ReplaceAllString(s.text[start:end], "\n")
		}
		return strings.ReplaceAll(s.text[start:end], "\r\n", "\n")
	}
	at := one.start
	for _, m := range s.marks {
		if start, end := max(m.start, at), min(m.end, one.end); start < end {
			out = append(out.add(strings.TrimSuffix(clean(at, start), "\r")), Stretch{Text: clean(start, end), Marked: true})
			at = end
		}
	}
	return out.add(clean(at, one.end))
}

// add adds text that is not marked.
func (m Message) add(text string) Message {
	if last := len(m) - 1; last >= 0 && !m[last].Marked {
		m[last].Text += text
		return m
	}
	return append(m, Stretch{Text: text})
}
