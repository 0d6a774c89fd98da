package vault

import (
	"bytes"
	"context"
	"errors"
	"sort"
	"strings"

	"belay/internal/finding"
	"belay/internal/httpmsg"
	"belay/internal/store"
	"belay/privacy"
)

// An excerpt has up to this many lines, and bytes, on each side of its mark.
const (
	contextLines = 3
	contextBytes = 240
	// shortestAnchor is the least of a quote's start that says where it stood.
	shortestAnchor = 4
)

// RedactedFinding holds the texts of a finding, redacted.
type RedactedFinding struct {
	Title, URL, Observed, Supposed, Impact, Fix privacy.Clean
	Steps                                       []privacy.Clean
	Excerpts                                    []Excerpt
	Exchanges                                   map[int64]RedactedExchange // those of the excerpts
}

// A RedactedExchange is the address and the messages of an exchange, redacted together.
type RedactedExchange struct {
	Summary                store.Summary // not redacted
	URL, Request, Response privacy.Clean
	BinaryRequest          bool // Request has a line about its body, or about a part of it, in the place of the bytes
}

// An Excerpt is a stretch of a redacted message, around what a finding points at.
type Excerpt struct {
	Exchange              int64
	Part                  finding.Part
	Caption               privacy.Clean
	Before, Marked, After privacy.Clean
	Start                 int  // the offset of Marked in the message
	Quoted                bool // Marked is the quote, and not the first line for want of one
	Unquoted              bool // the evidence has no quote at all
}

// inAddress stands for a finding's address, which no edit changes.
const inAddress finding.Field = "address"

// A reader is whom a finding is redacted for.
type reader struct {
	*privacy.Redactor
	clean   func(finding.Field, string) privacy.Clean
	isModel bool
}

// ForPeople redacts a finding for the screen or a report.
func (v *Vault) ForPeople(ctx context.Context, f finding.Finding, r *privacy.Redactor) (RedactedFinding, error) {
	if err := v.RecallAliases(ctx, f.Texts()); err != nil {
		return RedactedFinding{}, err
	}
	clean := func(_ finding.Field, text string) privacy.Clean { return r.Text(v.Reveal(text)) }
	return v.redactFinding(ctx, f, reader{Redactor: r, clean: clean})
}

// ForModel redacts a finding for a model. If a model wrote in the finding, the result confirms none of its guesses at a secret,
// even once the tester has confirmed or edited it.
func (v *Vault) ForModel(ctx context.Context, f finding.Finding, r *privacy.Redactor) (RedactedFinding, error) {
	clean := func(field finding.Field, text string) privacy.Clean {
		if f.Edited && field != inAddress {
			return r.QuotingDrafts(text, f.DraftsIn(field)...)
		}
		return r.StoredDraft(httpmsg.Draft{Text: text, Provenance: f.WrittenIn})
	}
	return v.redactFinding(ctx, f, reader{Redactor: r, clean: clean, isModel: true})
}

// ExchangeForPeople redacts an exchange for the screen or a report. Its request is the one that was sent, whoever wrote it.
func (v *Vault) ExchangeForPeople(ctx context.Context, id int64, r *privacy.Redactor) (RedactedExchange, error) {
	return v.redactExchange(ctx, id, reader{Redactor: r})
}

// QuotesIn returns an excerpt for each of a finding's quotes that the response of another exchange has in full. It is for people.
func QuotesIn(x RedactedExchange, f finding.Finding, r *privacy.Redactor) (found []Excerpt) {
	text := x.Response.String()
	for _, e := range f.Evidence {
		if e.Part != finding.Response || e.Quote == "" {
			continue
		}
		for _, quote := range []string{e.Quote, r.Text(e.Quote).String()} {
			if start := strings.Index(text, quote); start >= 0 {
				marked := x.Response.Slice(start, len(quote))
				found = append(found, Excerpt{Exchange: x.Summary.ID, Part: e.Part, Marked: marked, Start: start, Quoted: true})
				break
			}
		}
	}
	return found
}

func (v *Vault) redactExchange(ctx context.Context, id int64, r reader) (RedactedExchange, error) {
	x, err := v.store.Exchanges.Get(ctx, id)
	if err != nil {
		return RedactedExchange{}, err
	}
	if !r.isModel {
		x.Draft = httpmsg.Draft{}
	}
	redacted := RedactedExchange{Summary: store.Summarize(x), BinaryRequest: isBinary(httpmsg.Parse(x.Request))}
	redacted.URL, redacted.Request, redacted.Response = r.Exchange(x)
	return redacted, nil
}

func isBinary(m httpmsg.Message) bool {
	content, err := m.Content()
	return err != nil || !bytes.Equal(content, m.Readable())
}

func (v *Vault) redactFinding(ctx context.Context, f finding.Finding, r reader) (RedactedFinding, error) {
	s := RedactedFinding{
		Title: r.clean(finding.InTitle, f.Title), URL: r.address(f), Exchanges: map[int64]RedactedExchange{},
		Observed: r.clean(finding.InObserved, f.Observed), Supposed: r.clean(finding.InSupposed, f.Supposed),
		Impact: r.clean(finding.InImpact, f.Impact), Fix: r.clean(finding.InFix, f.Fix),
	}
	if f.AsRead().Supposed != f.Supposed { // the two are joined only now, since they have different authors
		if f.Observed != "" {
			s.Supposed = privacy.Format("%s\n\n%s", s.Supposed, s.Observed)
		}
		s.Observed, s.Supposed = s.Supposed, privacy.Clean{}
	}
	for _, step := range f.Steps {
		s.Steps = append(s.Steps, r.clean(finding.InSteps, step))
	}
	for _, e := range f.Evidence {
		x, known := s.Exchanges[e.Exchange]
		if !known {
			var err error
			x, err = v.redactExchange(ctx, e.Exchange, r)
			if errors.Is(err, store.ErrNotFound) {
				continue
			}
			if err != nil {
				return s, err
			}
			s.Exchanges[e.Exchange] = x
		}
		if len(s.Excerpts) == 0 && f.Path != "" {
			s.URL = x.URL.Slice(0, 2000)
		}
		s.Excerpts = append(s.Excerpts, r.excerpt(e, x))
	}
	return s, nil
}

func (r reader) address(f finding.Finding) privacy.Clean {
	origin, _, _ := r.Exchange(httpmsg.Exchange{Target: f.Target})
	switch { // only a finding with no exchange can have an address that a model made up
	case f.Count > 0:
		return privacy.Join(origin, r.Text(f.Path))
	case f.WrittenIn != "" && r.Mode() != privacy.Strict:
		return r.clean(inAddress, f.Target.URL(f.Path))
	}
	return privacy.Join(origin, r.clean(inAddress, f.Path))
}

func (r reader) excerpt(e finding.Evidence, x RedactedExchange) Excerpt {
	message := x.Request
	if e.Part == finding.Response {
		message = x.Response
	}
	text, quote := message.String(), e.Quote
	if !r.isModel && !strings.Contains(text, quote) { // the quote may be all secret, or personal data
		if hidden := r.Text(quote).String(); strings.Contains(text, hidden) {
			quote = hidden
		}
	}
	start, end, quoted := locate(text, quote)
	from, to := max(0, start-contextBytes), min(len(text), end+contextBytes)
	for strings.Count(text[from:start], "\n") > contextLines {
		from += strings.IndexByte(text[from:start], '\n') + 1
	}
	for strings.Count(text[end:to], "\n") > contextLines {
		to = end + strings.LastIndexByte(text[end:to], '\n')
	}
	to = end + len(strings.TrimRight(text[end:to], "\r"))
	return Excerpt{
		Exchange: e.Exchange, Part: e.Part, Caption: r.clean(finding.InCaptions, e.Caption),
		Start: start, Quoted: quoted, Unquoted: e.Quote == "",
		Before: message.Slice(from, start-from), Marked: message.Slice(start, end-start), After: message.Slice(end, to-end),
	}
}

// locate finds a quote in redacted text. A quote that holds a secret is found by the text before the secret, and is
// marked through to its own end or to the marker's. If the quote is not found, locate returns the first line.
func locate(text, quote string) (start, end int, found bool) {
	matched := sort.Search(len(quote), func(n int) bool { return !strings.Contains(text, quote[:n+1]) })
	if quote == "" || matched < min(len(quote), shortestAnchor) {
		return 0, strings.IndexAny(text[:min(len(text), contextBytes)]+"\n", "\r\n"), false
	}
	start = strings.Index(text, quote[:matched])
	end = start + matched
	if matched == len(quote) {
		return start, end, true
	}
	line, _, _ := strings.Cut(text[end:min(len(text), end+len(quote)+contextBytes)], "\n")
	if tail := quote[max(matched, len(quote)-shortestAnchor):]; strings.Contains(line, tail) {
		return start, end + strings.Index(line, tail) + len(tail), true
	}
	if marker := strings.IndexByte(line, ']'); marker >= 0 {
		return start, end + marker + 1, true
	}
	return start, end + min(len(strings.TrimRight(line, "\r")), len(quote)-matched), true
}
