package privacy

import (
	"iter"
	"regexp"
	"slices"

	"belay/privacy/internal/decode"
	"belay/privacy/internal/detect"
	"belay/privacy/internal/known"
)

type spans = iter.Seq[detect.Span]

// A pass finds what must be hidden in some pieces that belong together. It first scans them all and
// learns their secrets, and then looks in each for those and for the engagement's known values.
type pass struct {
	redactor *Redactor
	rules    bool         // whether the rules of package detect apply, besides known values and patterns
	search   known.Search // which known values to look for
	guard    guessGuard

	anyContext bool               // the text is cut from a longer one, so only what is hidden in any context counts
	noOpaque   bool               // the rest of the exchange, which may explain a random value, is not at hand
	inStandIns bool               // patterns match inside stand-ins too
	onMatch    func(value []byte) // if set, it is called for each known value and each match of a pattern

	layers    layerReader
	local     known.Set        // what the rules found in the pieces
	explained known.IDs        // the random values that some place in the pieces shows to be harmless
	unnoted   []*layer         // top layers whose explained values are added only if they are needed
	patterns  []*regexp.Regexp // the tester's patterns, and hidden values too short for a known.Set
	hosts     hostCache
	matches   [decode.MaxDepth + 1]*layerMatches // by depth; made on first use
}

// layerMatches are what a pass finds in one layer, besides the findings of the rules.
type layerMatches struct{ copies, patterns, lookAlikes, nested detect.List }

// newPass returns a pass for traffic.
func newPass(r *Redactor) *pass {
	p := &pass{redactor: r, rules: r.mode != Off, search: known.Search{Hosts: r.mode == Strict, Personal: !r.keepPersonal}}
	if p.rules {
		p.search.Secrets = known.Wordlike
	}
	return p
}

// newGuardedPass returns a pass for text that a model may have had a part in.
func newGuardedPass(r *Redactor, policy guessPolicy) *pass {
	p := newPass(r)
	p.guard = newGuessGuard(r, policy)
	if policy.fromModel {
		p.search.Hosts = p.search.Hosts && policy.realHosts
	}
	if policy.handling == keepGuessable || policy.handling == hideByShape {
		p.search.OnlyUnguessableHidden = true
		if policy.fromModel && r.mode != Off {
			p.search.Secrets = known.Unguessable
		}
	}
	return p
}

func (p *pass) writer() *writer {
	return &writer{keys: p.redactor.keys, withMarks: p.redactor.known != nil, rules: p.rules, guard: &p.guard, hosts: &p.hosts}
}

// cleanText redacts one text. It unpacks the bodies of HTTP messages, unless a model made the text, which must keep its form.
func (p *pass) cleanText(text string) Clean {
	if p.guard.policy.fromModel {
		return p.clean([]piece{{text: []byte(text)}})[0]
	}
	return Join(p.clean(splitMessages([]byte(text)))...)
}

// clean returns each piece redacted.
func (p *pass) clean(pieces []piece) []Clean {
	w, cleaned := p.writer(), make([]Clean, len(pieces))
	write := func(i int, found spans) { cleaned[i] = w.clean(&pieces[i], found) }
	p.run(pieces, write)
	if len(p.guard.laterShapes) > 0 { // only now is it known which shapes must be hidden
		p.guard.laterComplete = true
		p.run(pieces, write)
	}
	return cleaned
}

// stream writes the pieces to out, redacted.
func (p *pass) stream(out output, pieces []piece) {
	w := p.writer()
	p.run(pieces, func(i int, found spans) { w.stream(out, &pieces[i], found) })
}

// run calls each with the index of each piece and what must be hidden in it.
func (p *pass) run(pieces []piece, each func(int, spans)) {
	r := p.redactor
	p.patterns = r.patterns
	if r.known != nil {
		r.known.mu.RLock()
		defer r.known.mu.RUnlock()
		p.patterns = append(slices.Clip(p.patterns), r.known.short...)
	}
	if p.search.OnlyUnguessableHidden {
		p.patterns = nil
	}
	p.layers.detector.Hosts = p.search.Hosts || p.guard.policy.uniform && r.mode == Strict
	p.layers.detector.NoSecrets = !p.rules
	p.layers.detector.NoOpaque = p.noOpaque || p.guard.policy.isModelsOwnWords()
	p.layers.detector.NoPersonal = p.guard.policy.isModelsOwnWords() || r.keepPersonal
	for i := range pieces {
		top := p.layers.scan(&pieces[i])
		if p.rules && !p.anyContext {
			p.local.Reserve(&top.findings.Secrets)
			p.layers.walk(top, p.learn)
		}
	}
	p.local.Index()
	for i := range pieces {
		each(i, p.find(&pieces[i].top))
	}
}

// learn adds what the rules found in a layer to the local values, except what a model wrote.
func (p *pass) learn(l *layer) {
	l.eachFound(func(span detect.Span) {
		switch v := span.In(l.text); {
		case p.guard.policy.fromModel || p.guard.written.isOwnValue(v, span):
		case span.Kind == detect.Email: // its shape gives its copies away
		case span.Kind != detect.Host:
			p.local.Add(v, span.Kind, span.Flags)
		case p.hosts.add(v):
			p.local.AddHost(v, false)
		}
	})
	if l.depth > 0 {
		p.noteExplained(l)
	} else if l.findings.Explained.Len() > 0 {
		p.unnoted = append(p.unnoted, l)
	}
}

func (p *pass) noteExplained(l *layer) {
	for span := range l.findings.Explained.All {
		p.explained.Add(span.In(l.text))
	}
}

// dropHarmless removes from a layer's findings the random values that are ids elsewhere, and what a model wrote itself.
func (p *pass) dropHarmless(l *layer) {
	isOwn := func(s detect.Span) bool { return p.guard.written.holdsWords(s.In(l.text)) }
	l.findings.Personal.Delete(isOwn)
	if l.findings.Opaque.Len() == 0 {
		return
	}
	for _, top := range p.unnoted {
		p.noteExplained(top)
	}
	p.unnoted = nil
	p.explained.Index()
	engagement := p.redactor.known
	l.findings.Opaque.Delete(func(s detect.Span) bool {
		v := s.In(l.text)
		return p.explained.Has(v) || engagement != nil && engagement.set.IsID(v) || isOwn(s)
	})
}

// find returns all that must be hidden in a layer, including what the layers inside it hold.
func (p *pass) find(l *layer) spans {
	m := p.emptyMatches(l.depth)
	if p.anyContext {
		l.dropContextual()
	}
	p.dropHarmless(l)
	search := p.search
	search.Cut = l.cut && p.rules
	search.Shortened = p.rules && !p.guard.policy.fromModel && p.guard.policy.written == ""
	p.local.Find(&m.copies, l.text, &l.findings, search)
	if engagement := p.redactor.known; engagement != nil {
		engagement.set.Find(&m.copies, l.text, &l.findings, search)
	}
	p.matchPatterns(&m.patterns, p.patterns, l.text)
	if p.onMatch != nil {
		for _, list := range []*detect.List{&m.copies, &m.patterns} {
			for i := range list.Len() {
				p.onMatch(list.At(i).In(l.text))
			}
		}
	}
	if p.guard.policy.handling != hideInPlace {
		mustKeep := func(s detect.Span) bool { return p.guard.mustKeep(l.text, s) }
		m.copies.Delete(mustKeep)
		m.patterns.Delete(mustKeep)
		p.guard.findLookAlikes(&m.lookAlikes, l.text)
	}
	p.matchPatterns(&m.patterns, p.guard.baseSecrets, l.text)
	for encoded := range l.findings.Encoded {
		p.findInside(&m.nested, l, encoded)
	}
	rules := &l.findings
	return detect.Merge(
		&rules.Secrets, &m.lookAlikes, &m.patterns, &rules.Personal, &rules.Hosts, &m.copies, &m.nested, &rules.Opaque)
}

func (p *pass) emptyMatches(depth int) *layerMatches {
	if p.matches[depth] == nil {
		p.matches[depth] = &layerMatches{}
	}
	m := p.matches[depth]
	m.copies.Reset()
	m.patterns.Reset()
	m.lookAlikes.Reset()
	m.nested.Reset()
	return m
}

// findInside adds what must be hidden in an encoded range of l, by its offsets in l.
// Base64 and hex are hidden whole, so that they can be sent again, and so is a range that is nested too deep to read.
// A data: URL is a file that no request repeats, so it loses only the characters that encode something hidden.
func (p *pass) findInside(found *detect.List, l *layer, encoded detect.Span) {
	if l.depth == decode.MaxDepth {
		if p.rules || len(p.patterns)+len(p.guard.shapes) > 0 {
			found.Add(detect.Span{Start: encoded.Start, End: encoded.End, Kind: detect.TooDeep})
		}
		return
	}
	for span := range p.find(p.layers.open(l, encoded)) {
		if encoded.Kind < detect.Wrapped {
			flags := span.Flags&detect.Copy | detect.Packed
			packed := detect.Span{Start: encoded.Start, End: encoded.End, Kind: detect.Credential, Flags: flags}
			if encoded.Kind != detect.Base64 || !detect.InDataURL(l.text, int(encoded.Start)) || p.guard.policy.fromModel {
				found.Add(packed)
				return
			}
			packed.Start, packed.End = encoded.Start+span.Start/3*4, min(encoded.End, encoded.Start+(span.End+2)/3*4)
			found.Add(packed)
			continue
		}
		found.Add(p.layers.toOuter(l, encoded, span))
	}
}

// matchPatterns adds the matches of patterns that are not part of a stand-in.
func (p *pass) matchPatterns(found *detect.List, patterns []*regexp.Regexp, text []byte) {
	for _, pattern := range patterns {
		for _, m := range pattern.FindAllIndex(text, -1) {
			if m[0] < m[1] && (p.inStandIns || !detect.InStandIn(text, m[0], m[1])) {
				found.Add(detect.Span{Start: int32(m[0]), End: int32(m[1]), Kind: detect.Pattern})
			}
		}
	}
}
