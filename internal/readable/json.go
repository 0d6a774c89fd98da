package readable

import (
	"encoding/json"
	"iter"
	"strings"

	"belay/internal/rawjson"
	"belay/privacy"
)

// A value is a JSON value in a source, which is known to be valid.
type value struct {
	span
	kind byte // its first byte
	// A run is some of the children of an object or an array, without the brackets. JSON lines are a run too.
	isRun      bool
	firstIndex int // of a run's first child
}

func (v value) isContainer() bool { return v.kind == '{' || v.kind == '[' }

func opensContainer(text string) bool {
	return strings.HasPrefix(text, "{") || strings.HasPrefix(text, "[")
}

// A child is a member of an object or an element of an array.
type child struct {
	value
	key   span // with its quotes; empty in an array
	index int
}

// from returns where the child starts, with its key.
func (c child) from() int {
	if c.key.size() > 0 {
		return c.key.start
	}
	return c.start
}

// children walks an object or an array. It keeps nothing, so that a document of any size takes no memory.
func (s *source) children(v value) iter.Seq[child] {
	return func(yield func(child) bool) {
		at, end := v.start, v.end
		if !v.isRun {
			at, end = at+1, end-1
		}
		skipSeparators := func() {
			for at < end && (s.text[at] <= ' ' || s.text[at] == ',' || s.text[at] == ':') {
				at++
			}
		}
		for index := v.firstIndex; v.isContainer(); index++ {
			skipSeparators()
			if at >= end {
				return
			}
			c := child{index: index}
			if v.kind == '{' {
				c.key = span{at, stringEnd(s.text, at)}
				at = c.key.end
				skipSeparators()
			}
			c.value = value{span: span{at, valueEnd(s.text[:end], at)}, kind: s.text[at]}
			at = c.end
			if !yield(c) {
				return
			}
		}
	}
}

func (s *source) count(v value) (n int) {
	for range s.children(v) {
		n++
	}
	return n
}

func stringEnd(text string, at int) int {
	for at++; text[at] != '"'; at++ {
		if text[at] == '\\' {
			at++
		}
	}
	return at + 1
}

func valueEnd(text string, at int) int {
	for depth := 0; at < len(text); {
		switch c := text[at]; {
		case c == '"':
			at = stringEnd(text, at)
			continue
		case c == '{' || c == '[':
			depth++
		case depth == 0 && (c == ',' || c <= ' '):
			return at
		case c == '}' || c == ']':
			depth--
		}
		at++
	}
	return at
}

// unquote returns the text of a JSON string, for comparing and never for showing.
func unquote(quoted string) string {
	if strings.Contains(quoted, `\`) {
		if text, _, ok := rawjson.Cut(nil, []byte(quoted)); ok {
			return string(text)
		}
	}
	return quoted[1 : len(quoted)-1]
}

// asJSON returns the object, the array or the JSON lines that a body holds, whatever its type says.
func (b body) asJSON() (value, bool) {
	inner := b.withoutWrapper()
	text := b.at(inner)
	if !opensContainer(text) {
		return value{}, false
	}
	if json.Valid([]byte(text)) {
		return value{span: inner, kind: text[0]}, true
	}
	const recordSeparator = 0x1e // SignalR ends each message with it
	for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == recordSeparator }) {
		if strings.Trim(line, blanks) != "" && !json.Valid([]byte(line)) {
			return value{}, false
		}
	}
	return value{span: inner, kind: '[', isRun: true}, true
}

// withoutWrapper returns the body without a prefix against script inclusion, the call of JSONP, or a packet's type.
func (b body) withoutWrapper() span {
	inner := b.trimmed(b.span)
	inner.start += packetTypeLength(b.at(inner))
	for _, prefix := range []string{"\ufeff", ")]}',", ")]}'", "while(1);", "for(;;);", "for (;;);", "{}&&", "/**/"} {
		if strings.HasPrefix(b.at(inner), prefix) {
			inner = b.trimmed(span{inner.start + len(prefix), inner.end})
		}
	}
	const longestCallback = 100
	text := strings.TrimSuffix(b.at(inner), ";")
	callback, _, called := strings.Cut(text[:min(len(text), longestCallback)], "(")
	if called && !strings.ContainsAny(callback, `{["`) && strings.HasSuffix(text, ")") {
		return b.trimmed(span{inner.start + len(callback) + 1, inner.start + len(text) - 1})
	}
	return inner
}

// packetTypeLength returns the length of what Socket.IO or SockJS writes before JSON, such as 42, 42/chat,7 or a.
func packetTypeLength(text string) int {
	const digits, longest = "0123456789", 80
	end := max(strings.IndexAny(text[:min(len(text), longest)], "[{"), 0)
	kind, namespace, named := strings.Cut(text[:end], "/")
	if kind == "a" && !named || kind != "" && strings.Trim(kind, digits+"-") == "" &&
		(!named || !strings.ContainsAny(namespace, blanks) && strings.HasSuffix(strings.TrimRight(namespace, digits), ",")) {
		return end
	}
	return 0
}

// unindented walks the lines of JSON without their indentation and line ends, neither of which a string can hold.
func (s *source) unindented(part span) iter.Seq[span] {
	return func(yield func(span) bool) {
		at := part.start
		for line := range strings.Lines(s.at(part)) {
			kept := s.trimmed(span{at, at + len(line)})
			at += len(line)
			if at == part.end && !strings.HasSuffix(line, "\n") {
				kept.end = at
			}
			if !yield(kept) {
				return
			}
		}
	}
}

// compactSize returns the size of JSON without indentation, or any larger number once that is past limit.
func (s *source) compactSize(part span, limit int) (size int) {
	for line := range s.unindented(part) {
		size += line.size()
		if size > limit {
			break
		}
	}
	return size
}

func (e *excerpt) copyCompact(part span) {
	for line := range e.unindented(part) {
		e.copy(line)
	}
}

// showJSON shows a document whole if it is small, and otherwise its shape. A path chooses a part of it.
func (b body) showJSON(document value, w wish) (out output) {
	switch {
	case w.path != "" || w.from > 0:
		return b.showPath(document, nil, w)
	case b.fitsWhole(b.size(), w) && (b.size() <= smallBody || document.isRun):
		return b.showText(b.span, w)
	}
	const wrapperRoom = 120
	f := newFolder(b.source, nil)
	f.copyStart(span{b.start, document.start}, wrapperRoom)
	f.write(document, b.roomFor(w)-f.size)
	f.copy(b.trimmed(span{document.end, b.end}))
	out.quote(f.result())
	b.noteFolds(&out, f, document)
	return out
}

// noteFolds says how to get the largest thing that a folder left out.
func (b body) noteFolds(out *output, f *folder, shown value) {
	if f.largest.size == 0 {
		return
	}
	var column, briefs privacy.Clean
	if len(f.column) > 0 {
		column = privacy.Format(" or %s", b.spell(f.column))
	}
	if f.briefed {
		briefs = privacy.Fixed(" (a later item shows only some of what differs from the first)")
	}
	out.note(privacy.Format("JSON of %s bytes, folded at each …%s; %spath=%s%s reads a part%s",
		privacy.Number(shown.size()), briefs, b.again, b.spell(f.largest.path), column, b.rawHint(shown.start)))
}
