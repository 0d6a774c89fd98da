package privacy

import (
	"bytes"
	"hash/maphash"
	"index/suffixarray"
	"iter"
	"regexp"
	"slices"

	"belay/privacy/internal/decode"
	"belay/privacy/internal/detect"
	"belay/privacy/internal/known"
	"belay/privacy/internal/word"
)

type spans = iter.Seq[detect.Span]

// A pass redacts some pieces together. It reads them all and learns their
// secrets, and then hides those and the engagement's in each.
type pass struct {
	*Redactor
	rules  bool // names and shapes count
	search known.Search
	origin origin
	guessing
	sure    []*regexp.Regexp   // hidden under any treatment
	onMatch func(value []byte) // if set, it sees each known value and each match of a pattern
	onLayer func(text []byte)  // and this each text, and each encoded stretch decoded
	seeking bool               // stand-ins are what is looked for
	own     *suffixarray.Index // the request that the model wrote, if this is its response
	reader  detect.Detector
	local   known.Set
	custom  []*regexp.Regexp
	seed    maphash.Seed
	recent  *[256]recentHost // made on first use, as most passes are over one short line
	levels  [decode.MaxDepth + 1]*level
}

// A page names a few hosts many times. This saves learning and aliasing each again.
type recentHost struct{ name, alias string }

func (p *pass) recentHost(name []byte) *recentHost {
	if p.recent == nil {
		p.recent = new([256]recentHost)
	}
	return &p.recent[byte(maphash.Bytes(p.seed, name))]
}

// A level is the memory for one depth of nesting, used again for each stretch at that depth.
type level struct {
	reading                       detect.Findings
	echoes, custom, nested, alike detect.List
	unescaper                     decode.Unescaper
	buffer                        []byte
}

func (r *Redactor) newPass() *pass {
	p := &pass{Redactor: r, rules: r.mode != Off, search: known.Search{Hosts: r.mode == Strict}, seed: maphash.MakeSeed()}
	if p.rules {
		p.search.Secrets = known.Wordlike
	}
	return p
}

func (p *pass) level(depth int) *level {
	if p.levels[depth] == nil {
		p.levels[depth] = &level{}
	}
	return p.levels[depth]
}

// spare keeps the guessable values in a model's request from being matched in its response.
func (p *pass) spare(written string) {
	p.own = suffixarray.New(bytes.ToLower(spaced(decode.Unescape([]byte(written)))))
}

// wrote reports whether a value could be the model's guess, reflected.
func (p *pass) wrote(v []byte, s detect.Span) bool {
	if p.own == nil || len(v) < 4 {
		return false
	}
	v = decode.Unescape(v)
	return known.StrengthOf(v, s.Kind, s.Flags) != known.Unguessable && p.own.Lookup(bytes.ToLower(spaced(v)), 1) != nil
}

// partlyWrote also counts a guess that came back with more around it.
func (p *pass) partlyWrote(v []byte, s detect.Span) bool {
	const piece = 6
	if p.own == nil || s.Kind == detect.Host || len(v) <= piece {
		return p.wrote(v, s)
	}
	if v = decode.Unescape(v); known.StrengthOf(v, s.Kind, s.Flags) == known.Unguessable {
		return false
	}
	v = bytes.ToLower(spaced(v))
	for i := 0; i+piece <= len(v); i++ {
		if p.own.Lookup(v[i:i+piece], 1) != nil {
			return true
		}
	}
	return p.wrote(v, s)
}

// run calls each with what must be hidden in each piece.
func (p *pass) run(pieces []piece, each func(int, spans)) {
	p.custom = p.patterns
	if p.known != nil {
		p.known.mu.RLock()
		defer p.known.mu.RUnlock()
		p.custom = append(slices.Clip(p.custom), p.known.short...)
	}
	if p.search.OnlyUnguessableHidden {
		p.custom = nil
	}
	for i := range pieces {
		p.read(&pieces[i])
		p.local.Reserve(&pieces[i].reading.Secrets)
		p.visitAll(&pieces[i], p.learn)
	}
	p.local.Index()
	for i := range pieces {
		piece := &pieces[i]
		each(i, p.find(piece.text, &piece.reading, 0, piece.cut))
	}
}

// A sight is a secret or a host that a rule found, in the layer that it was found in.
type sight struct {
	text  []byte
	span  detect.Span
	outer int // where its outermost encoded stretch starts in the piece, or -1
}

func (p *pass) learn(s sight) {
	switch v := s.span.In(s.text); {
	case p.origin.Derived || p.wrote(v, s.span):
	case s.span.Kind == detect.Host:
		if slot := p.recentHost(v); slot.name != string(v) {
			*slot = recentHost{name: string(v)}
			p.local.AddHost(v, false)
		}
	default:
		p.local.AddSecret(v, s.span.Kind, s.span.Flags)
	}
}

func (p *pass) read(piece *piece) { p.scan(&piece.reading, piece.text, piece.form) }

func (p *pass) scan(into *detect.Findings, text []byte, form detect.Form) {
	p.reader.Hosts, p.reader.NoSecrets = p.search.Hosts || p.origin.Blind && p.mode == Strict, !p.rules
	p.reader.Scan(into, text, form)
}

// visitAll passes on what the rules find in a piece that has been read, at any depth.
func (p *pass) visitAll(piece *piece, see func(sight)) {
	if p.rules {
		p.visit(piece.text, &piece.reading, 0, -1, piece.cut, see)
	}
}

func (p *pass) visit(text []byte, reading *detect.Findings, depth, outer int, cut bool, see func(sight)) {
	for _, list := range []*detect.List{&reading.Secrets, &reading.Hosts} {
		for i := range list.Len() {
			span := list.At(i)
			if cut && int(span.End) == len(text) {
				span.Flags |= detect.Cut
			}
			see(sight{text, *span, outer})
		}
	}
	if depth == decode.MaxDepth {
		return
	}
	for stretch := range reading.Encoded {
		if depth == 0 {
			outer = int(stretch.Start)
		}
		inner, below := p.open(text, stretch, depth)
		p.visit(inner, &below.reading, depth+1, outer, cut && int(stretch.End) == len(text), see)
	}
}

// open decodes and reads a stretch. Below the piece itself, escapes are undone
// in place, so that memory does not grow with the depth.
func (p *pass) open(text []byte, stretch detect.Span, depth int) (inner []byte, below *level) {
	below, raw := p.level(depth+1), stretch.In(text)
	switch {
	case stretch.Kind == detect.Wrapped:
		below.buffer = below.unescaper.Unwrap(slices.Grow(below.buffer[:0], len(raw)), raw)
		inner = below.buffer
	case stretch.Kind == detect.Hex:
		below.buffer = decode.AppendHex(below.buffer[:0], raw)
		inner = below.buffer
	case stretch.Kind == detect.Base64:
		below.buffer = decode.AppendBase64(slices.Grow(below.buffer[:0], len(raw)*3/4), raw)
		inner = below.buffer
	case depth == 0:
		below.buffer = below.unescaper.Decode(slices.Grow(below.buffer[:0], len(raw)), raw, stretch.Kind.EscapeByte())
		inner = below.buffer
	default:
		inner = below.unescaper.Decode(raw[:0], raw, stretch.Kind.EscapeByte())
	}
	p.scan(&below.reading, inner, detect.AnyText)
	return inner, below
}

// find returns all that must be hidden in one layer, given its reading.
func (p *pass) find(text []byte, reading *detect.Findings, depth int, cut bool) spans {
	here := p.level(depth)
	here.echoes.Reset()
	here.custom.Reset()
	here.nested.Reset()
	here.alike.Reset()
	if p.onLayer != nil {
		p.onLayer(text)
	}
	search := p.search
	search.Cut, search.Shortened = cut && p.rules, p.rules && !p.origin.Derived && p.own == nil
	p.local.Find(&here.echoes, text, reading, search)
	if p.known != nil {
		p.known.set.Find(&here.echoes, text, reading, search)
	}
	for _, pattern := range p.custom {
		p.match(&here.custom, pattern, text)
	}
	if p.origin.Treatment != asTraffic || p.onMatch != nil {
		here.echoes.Delete(func(s detect.Span) bool { return p.leaves(text, s) })
		here.custom.Delete(func(s detect.Span) bool { return p.leaves(text, s) })
		p.findLookAlikes(&here.alike, text)
	}
	for _, pattern := range p.sure {
		p.match(&here.custom, pattern, text)
	}
	for stretch := range reading.Encoded {
		p.findWithin(&here.nested, text, stretch, depth, cut && int(stretch.End) == len(text))
	}
	return detect.Merge(&reading.Secrets, &here.alike, &here.custom, &reading.Hosts, &here.echoes, &here.nested)
}

// findWithin adds what an encoded stretch hides, by its offsets in text.
func (p *pass) findWithin(found *detect.List, text []byte, stretch detect.Span, depth int, cut bool) {
	if depth == decode.MaxDepth {
		if p.rules || len(p.custom)+len(p.shapes) > 0 {
			found.Add(detect.Span{Start: stretch.Start, End: stretch.End, Kind: detect.TooDeep})
		}
		return
	}
	inner, below := p.open(text, stretch, depth)
	for span := range p.find(inner, &below.reading, depth+1, cut) {
		if stretch.Kind < detect.Wrapped {
			found.Add(detect.Span{Start: stretch.Start, End: stretch.End, Kind: detect.Credential, Flags: span.Flags&detect.Copy | detect.Packed})
			return
		}
		span.Start = stretch.Start + int32(below.unescaper.SourceOffset(int(span.Start)))
		span.End = stretch.Start + int32(below.unescaper.SourceOffset(int(span.End)))
		if span.NameGap = 0; stretch.Kind == detect.Wrapped {
			span.End = int32(word.SkipBack(text, int(span.End), int(span.Start), word.Space))
		}
		found.Add(span)
	}
}

// match adds the matches of a custom pattern that are not part of a stand-in.
func (p *pass) match(found *detect.List, pattern *regexp.Regexp, text []byte) {
	for _, m := range pattern.FindAllIndex(text, -1) {
		if m[0] < m[1] && (p.seeking || !detect.InStandIn(text, m[0], m[1])) {
			found.Add(detect.Span{Start: int32(m[0]), End: int32(m[1]), Kind: detect.Pattern})
		}
	}
}
