package readable

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"belay/privacy"
)

// longestRemainder is the most bytes that may follow the valid start of JSON, such as a warning or a capture's notice.
const longestRemainder = 400

// A cutJSON is JSON that breaks off, or that something else follows.
type cutJSON struct {
	valid   span
	closers privacy.Clean // what makes it whole
}

// asCutJSON returns the valid start of a text that is nearly all JSON or JSON lines.
func (s *source) asCutJSON(whole span) (cutJSON, bool) {
	if !opensContainer(s.at(whole)) {
		return cutJSON{}, false
	}
	last := whole // the line that breaks off, or all
	for line := range strings.Lines(s.at(whole)) {
		if strings.Trim(line, blanks) != "" && !json.Valid([]byte(line)) {
			break
		}
		last.start += len(line)
	}
	// The blank is there so that an error at the text's last byte differs from one at its end.
	if fault, found := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(s.at(last)+" "), new(json.RawMessage))); found {
		last.end = max(last.start, min(last.end, last.start+int(fault.Offset)-1))
	}
	cut := s.closeJSON(last)
	cut.valid.start = whole.start
	remainder := whole.end - cut.valid.end
	return cut, remainder <= longestRemainder && remainder < cut.valid.size()
}

// closeJSON ends the start of valid JSON after its last whole value, or within a last value that is a string.
func (s *source) closeJSON(start span) cutJSON {
	var open []byte
	end, isKey, quote := start.start, false, privacy.Clean{}
	for at := start.start; at < start.end; at++ {
		switch c := s.text[at]; c {
		case '{', '[':
			open, end, isKey = append(open, c), at+1, c == '{'
		case '}', ']':
			open, end = open[:max(len(open)-1, 0)], at+1
		case ',':
			end, isKey = at, len(open) > 0 && open[len(open)-1] == '{'
		case ':':
			isKey = false
		case '"':
			var closed bool
			at, closed = s.readString(span{at, start.end})
			if !isKey {
				end = at
			}
			if !closed {
				start.end = at
			}
			if !closed && !isKey {
				quote = privacy.Fixed(`…"`)
			}
			at--
		}
	}
	closers := []privacy.Clean{quote}
	for _, c := range slices.Backward(open) {
		closers = append(closers, map[byte]privacy.Clean{'{': privacy.Fixed("}"), '[': privacy.Fixed("]")}[c])
	}
	return cutJSON{span{start.start, end}, privacy.Join(closers...)}
}

// readString returns the end of the string that a span starts with, or else of its last whole character.
func (s *source) readString(part span) (end int, closed bool) {
	for at := part.start + 1; at < part.end; at++ {
		switch {
		case s.text[at] == '"':
			return at + 1, true
		case s.text[at] != '\\':
		case at+1 == part.end || s.text[at+1] == 'u' && at+len(`\u0000`) > part.end:
			return at, false
		default:
			at++
		}
	}
	return max(CutPoint(s.text, part.end), part.start+1), false
}

// madeWhole returns the body as valid JSON, with the same offsets, if it is JSON that breaks off. It also returns the rest.
func (b body) madeWhole() (whole body, remainder span, ok bool) {
	inner := b.withoutWrapper()
	cut, ok := b.asCutJSON(inner)
	if !ok || b.isScript() {
		return b, remainder, false
	}
	whole = b
	whole.source = newSource(privacy.Join(b.clean.Slice(0, cut.valid.end), cut.closers))
	whole.end = len(whole.text)
	_, ok = whole.asJSON()
	return whole, b.trimmed(span{cut.valid.end, b.end}), ok
}

// showCutJSON shows JSON that breaks off as any other, and says so, lest a missing key be taken for one that was not sent.
func (b body) showCutJSON(whole body, remainder span, w wish) output {
	if w.path == "" && w.from == 0 && b.fitsWhole(b.size(), w) {
		return b.showText(b.span, w)
	}
	var ending output
	if remainder.size() == 0 {
		ending.note(privacy.Fixed(cutNote))
	} else {
		ending.note(privacy.Fixed(cutNote + "; after it stands:"))
		ending.quote(b.clipped(remainder, w.room/4))
	}
	out := whole.show(w.in(w.room - ending.size - 1))
	out.append(ending)
	return out
}

const cutNote = "only the start of this is valid JSON, and belay has closed its brackets; later keys and items are unknown"
