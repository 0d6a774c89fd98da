package privacy

import (
	"bytes"
	"slices"
	"strings"

	"belay/privacy/internal/detect"
)

// HideJoined hides the known values of several words that came about when pieces of redacted traffic were put together, such as
// a name that a page parts with a tag or a line break. What a model had a part in stays as it is.
func (r *Redactor) HideJoined(c Clean) Clean {
	starts, pieces := joinedTraffic(c)
	p := newPass(r)
	p.rules = false
	w := p.writer()
	var parts []Clean
	from := 0
	p.run(pieces, func(i int, found spans) {
		phrases := slices.DeleteFunc(slices.Collect(found), func(s detect.Span) bool {
			return !bytes.ContainsRune(bytes.TrimSpace(s.In(pieces[i].text)), ' ')
		})
		for _, phrase := range phrases {
			hidden := w.clean(&pieces[i], slices.Values([]detect.Span{phrase}))
			after := len(pieces[i].text) - int(phrase.End)
			standIn := hidden.Slice(int(phrase.Start), len(hidden.text)-after-int(phrase.Start))
			standIn.marks = slices.DeleteFunc(standIn.marks, func(m mark) bool { return m.hidden == nil })
			parts = append(parts, c.Slice(from, starts[i]+int(phrase.Start)-from), standIn)
			from = starts[i] + int(phrase.End)
		}
	})
	if parts == nil {
		return c
	}
	return Join(append(parts, c.Slice(from, len(c.text)))...)
}

// joinedTraffic returns the lines of c, without stand-ins and what a model had a part in, and where each of those pieces starts.
func joinedTraffic(c Clean) (starts []int, pieces []piece) {
	segments, _ := segmentsOf(c)
	at, goesOn := 0, false
	for _, s := range segments {
		for text := range strings.Lines(s.Text) {
			isTraffic := s.Hidden == nil && s.Origin == 0
			switch last := len(pieces) - 1; {
			case isTraffic && goesOn:
				pieces[last].text = append(pieces[last].text, text...)
			case isTraffic:
				starts, pieces = append(starts, at), append(pieces, piece{text: []byte(text)})
			}
			at, goesOn = at+len(text), isTraffic && !strings.HasSuffix(text, "\n")
		}
	}
	return starts, pieces
}
