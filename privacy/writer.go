package privacy

import (
	"bytes"
	"hash/maphash"
	"io"
	"strings"

	"belay/privacy/internal/detect"
	"belay/privacy/internal/known"
	"belay/privacy/internal/word"
)

// output is where redacted text goes. It keeps its own write errors, which the caller checks once at the end.
type output interface {
	io.Writer
	io.StringWriter
}

// A writer writes pieces with a stand-in in the place of each span that a pass has found.
type writer struct {
	keys      Keys
	withMarks bool // there is an engagement, so markers get handles and a Clean records what it hides
	rules     bool // the rules of package detect were applied
	guard     *guessGuard
	hosts     *hostCache
}

// clean returns a piece redacted. It withholds a body that redacting leaves binary.
func (w *writer) clean(p *piece, found spans) Clean {
	var c Clean
	var out strings.Builder
	out.Grow(len(p.text))
	if w.withMarks {
		w.replace(&out, p, found, func(span detect.Span) {
			hidden := w.describe(p, span)
			c.marks = append(c.marks, mark{start: out.Len(), end: out.Len() + len(hidden.StandIn), hidden: hidden})
			out.WriteString(hidden.StandIn)
		})
	} else {
		w.writePlain(&out, p, found)
	}
	c.text = out.String()
	if p.nearlyBinary != nil {
		if notice, withheld := p.nearlyBinary.WithheldIfBinary([]byte(c.text)); withheld {
			return Clean{text: string(notice)}
		}
	}
	if !w.withMarks {
		return c
	}
	if w.rules && !w.guard.policy.fromModel {
		c.markSuspects()
	}
	return c.withPolicy(w.guard.policy)
}

// stream is clean without handles or marks. It buffers only a body that may have to be withheld.
func (w *writer) stream(out output, p *piece, found spans) {
	if p.nearlyBinary == nil {
		w.writePlain(out, p, found)
		return
	}
	redacted := bytes.NewBuffer(make([]byte, 0, len(p.text)))
	w.writePlain(redacted, p, found)
	text, _ := p.nearlyBinary.WithheldIfBinary(redacted.Bytes())
	_, _ = out.Write(text)
}

// writePlain writes a piece with markers that have no handles.
func (w *writer) writePlain(out output, p *piece, found spans) {
	w.replace(out, p, found, func(span detect.Span) { _, _ = out.WriteString(w.standIn(p.text, span, "")) })
}

// replace copies a piece to out, but calls writeStandIn in the place of each span.
func (w *writer) replace(out output, p *piece, found spans, writeStandIn func(detect.Span)) {
	text, at, end := p.text, p.contextBefore, len(p.text)-p.contextAfter
	for span := range p.fit(found) {
		if int(span.End) <= p.contextBefore && p.contextBefore > 0 || int(span.Start) >= end && p.contextAfter > 0 {
			continue
		}
		_, _ = out.Write(text[at:max(at, int(span.Start))])
		if span.Flags&detect.BareNumber == 0 {
			writeStandIn(span)
		} else {
			_, _ = out.WriteString(`"`)
			writeStandIn(span)
			_, _ = out.WriteString(`"`)
		}
		at = min(int(span.End), end)
	}
	if p.cut && w.rules {
		// The last few bytes before a cut could start a known value, but are too few to match. They are dropped.
		end = word.SkipBack(text, end, max(at, end-known.Shortest+1), word.Token)
	}
	_, _ = out.Write(text[at:end])
}

// describe returns the record of what a span hides, with its stand-in.
func (w *writer) describe(p *piece, span detect.Span) *Hidden {
	hidden := &Hidden{Sighting: newSighting(p, &p.top, span), Rule: reasonFor(span)}
	if w.guard.allowsHandle(p, span) {
		hidden.Handle = w.keys.Handle(hidden.Sighting)
	}
	hidden.StandIn = w.standIn(p.text, span, hidden.Handle)
	return hidden
}

// standIn returns a span's marker, or the alias of a host. A host that a model
// wrote gets a marker too, since the model could compare its alias with another.
func (w *writer) standIn(text []byte, span detect.Span, handle string) string {
	switch v := span.In(text); {
	case span.Kind != detect.Host || w.guard.written.holds(v, span):
		return Marker(Kind(span.Kind), handle)
	case w.guard.policy.uniform:
		return uniformAlias
	default:
		return w.hosts.alias(v, w.keys)
	}
}

// A hostCache remembers recent hosts. A page names a few hosts many times, and each need be learned and aliased only once.
type hostCache struct {
	seed  maphash.Seed
	slots *[256]cachedHost // made on first use, as most passes are over one short line
}

type cachedHost struct{ name, alias string }

func (c *hostCache) slot(name []byte) *cachedHost {
	if c.slots == nil {
		*c = hostCache{seed: maphash.MakeSeed(), slots: new([256]cachedHost)}
	}
	return &c.slots[byte(maphash.Bytes(c.seed, name))]
}

// add remembers a host, and reports whether the cache did not have it.
func (c *hostCache) add(name []byte) bool {
	slot := c.slot(name)
	if slot.name == string(name) {
		return false
	}
	*slot = cachedHost{name: string(name)}
	return true
}

func (c *hostCache) alias(name []byte, keys Keys) string {
	slot := c.slot(name)
	if slot.name != string(name) || slot.alias == "" {
		*slot = cachedHost{name: string(name), alias: keys.Handle(Sighting{Kind: Host, Spelling: string(name)})}
	}
	return slot.alias
}
