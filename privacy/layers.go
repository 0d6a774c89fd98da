package privacy

import (
	"encoding/hex"
	"slices"

	"belay/privacy/internal/decode"
	"belay/privacy/internal/detect"
	"belay/privacy/internal/word"
)

// A layer is the text of a piece, or the decoded text of an encoded range in another layer, with what the rules found there.
type layer struct {
	text     []byte
	findings detect.Findings
	depth    int  // how many encodings were undone
	outer    int  // where the outermost encoded range starts in the piece, if depth is not 0
	cut      bool // the text ends where Burp cut the piece
	context  detect.Context
}

// A layerReader scans a piece, and decodes and scans the layers inside it. It keeps one set
// of buffers for each depth, so a layer is valid only until the next one of its depth is opened.
type layerReader struct {
	detector detect.Detector
	buffers  [decode.MaxDepth + 1]*layerBuffers // made on first use
}

type layerBuffers struct {
	layer     layer
	unescaper decode.Unescaper
	text      []byte
}

// scan runs the rules over a piece, and returns its top layer.
func (r *layerReader) scan(p *piece) *layer {
	p.top.text, p.top.cut = p.text, p.cut
	p.top.context = detect.Context{Form: p.form, InRequest: p.inRequest, Asked: p.asked}
	r.detector.Scan(&p.top.findings, p.text, p.top.context)
	return &p.top
}

// walk visits a layer and then all the layers inside it, down to decode.MaxDepth.
func (r *layerReader) walk(l *layer, visit func(*layer)) {
	visit(l)
	if l.depth == decode.MaxDepth {
		return
	}
	for encoded := range l.findings.Encoded {
		r.walk(r.open(l, encoded), visit)
	}
}

// open decodes and scans an encoded range of l. Below the piece itself, escapes are
// undone in place, so that memory does not grow with the depth. That overwrites l's text.
func (r *layerReader) open(l *layer, encoded detect.Span) *layer {
	if r.buffers[l.depth+1] == nil {
		r.buffers[l.depth+1] = &layerBuffers{layer: layer{depth: l.depth + 1}}
	}
	b, raw := r.buffers[l.depth+1], encoded.In(l.text)
	inner := &b.layer
	inner.cut = l.cut && int(encoded.End) == len(l.text)
	noOpaque := l.context.NoOpaque || encoded.Flags&detect.NoOpaque != 0
	inner.context = detect.Context{InRequest: l.context.InRequest, NoOpaque: noOpaque}
	inner.outer = l.outer
	if l.depth == 0 {
		inner.outer = int(encoded.Start)
	}
	if l.depth > 0 && encoded.Kind > detect.Wrapped {
		inner.text = b.unescaper.Decode(raw[:0], raw, encoded.Kind.EscapeByte())
	} else {
		inner.text = b.decode(raw, encoded.Kind)
	}
	r.detector.Scan(&inner.findings, inner.text, inner.context)
	return inner
}

// decode returns the decoded text of raw, in b's own memory.
func (b *layerBuffers) decode(raw []byte, kind detect.Kind) []byte {
	switch kind {
	case detect.Base64:
		b.text = decode.AppendBase64(slices.Grow(b.text[:0], len(raw)*3/4), raw)
	case detect.Hex:
		b.text, _ = hex.AppendDecode(b.text[:0], raw) // FindHex reports only valid hex
	case detect.Wrapped:
		b.text = b.unescaper.Unwrap(slices.Grow(b.text[:0], len(raw)), raw)
	default:
		b.text = b.unescaper.Decode(slices.Grow(b.text[:0], len(raw)), raw, kind.EscapeByte())
	}
	return b.text
}

// toOuter maps a span in the layer that was last opened from l to its offsets in l.
// The range must be escaped or wrapped, and the spans must come in order.
func (r *layerReader) toOuter(l *layer, encoded, s detect.Span) detect.Span {
	unescaper := &r.buffers[l.depth+1].unescaper
	s.Start = encoded.Start + int32(unescaper.SourceOffset(int(s.Start)))
	s.End = encoded.Start + int32(unescaper.SourceOffset(int(s.End)))
	s.NameGap = 0
	if encoded.Kind == detect.Wrapped {
		s.End = int32(word.SkipBack(l.text, int(s.End), int(s.Start), word.Space))
	}
	return s
}

// eachFound calls visit for the secrets, personal data and hosts that the rules found in the layer.
// It first flags those that end at a cut.
func (l *layer) eachFound(visit func(detect.Span)) {
	for _, list := range []*detect.List{&l.findings.Secrets, &l.findings.Personal, &l.findings.Hosts} {
		for i := range list.Len() {
			span := list.At(i)
			*span = l.flagIfCut(*span)
			visit(*span)
		}
	}
}

// dropContextual keeps only the findings that no text around the layer could change: the mail addresses.
func (l *layer) dropContextual() {
	l.findings.Secrets.Reset()
	l.findings.Hosts.Reset()
	l.findings.Personal.Delete(func(s detect.Span) bool { return s.Kind != detect.Email })
}

func (l *layer) flagIfCut(span detect.Span) detect.Span {
	if l.cut && int(span.End) == len(l.text) {
		span.Flags |= detect.Cut
	}
	return span
}
