package vault

import (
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
	Title, URL, Observed, Supposed, Fix privacy.Clean
	Steps                               []privacy.Clean
	Excerpts                            []Excerpt
}

// An Excerpt is a stretch of a redacted message, around what a finding points at.
type Excerpt struct {
	Exchange              int64
	Part                  finding.Part
	Before, Marked, After privacy.Clean
}

// ForPeople redacts a finding for the screen or a report.
func (v *Vault) ForPeople(ctx context.Context, f finding.Finding, r *privacy.Redactor) (RedactedFinding, error) {
	return v.redactFinding(ctx, f, r, func(text string) privacy.Clean { return r.Text(v.Reveal(text)) })
}

// ForModel redacts a finding for a model. If a model wrote the finding, the result confirms none of its guesses at a secret.
func (v *Vault) ForModel(ctx context.Context, f finding.Finding, r *privacy.Redactor) (RedactedFinding, error) {
	clean := func(text string) privacy.Clean {
		return r.StoredDraft(httpmsg.Draft{Text: text, Provenance: f.WrittenIn})
	}
	return v.redactFinding(ctx, f, r, clean)
}

func (v *Vault) redactFinding(
	ctx context.Context, f finding.Finding, r *privacy.Redactor, clean func(string) privacy.Clean,
) (RedactedFinding, error) {
	s := RedactedFinding{Title: clean(f.Title), Observed: clean(f.Observed), Supposed: clean(f.Supposed), Fix: clean(f.Fix)}
	for _, step := range f.Steps {
		s.Steps = append(s.Steps, clean(step))
	}
	s.URL, _, _ = r.Exchange(httpmsg.Exchange{Target: f.Target})
	switch { // only a finding with no exchange can have an address that a model made up
	case f.Count > 0:
		s.URL = privacy.Join(s.URL, r.Text(f.Path))
	case f.WrittenIn != "" && r.Mode() != privacy.Strict:
		s.URL = clean(f.Target.URL(f.Path))
	default:
		s.URL = privacy.Join(s.URL, clean(f.Path))
	}
	for _, e := range f.Evidence {
		x, err := v.store.Exchanges.Get(ctx, e.Exchange)
		if errors.Is(err, store.ErrNotFound) {
			continue
		}
		if err != nil {
			return s, err
		}
		url, message, response := r.Exchange(x)
		if e.Part == finding.Response {
			message = response
		}
		if len(s.Excerpts) == 0 && f.Path != "" {
			s.URL = url.Slice(0, 2000)
		}
		s.Excerpts = append(s.Excerpts, excerpt(e, message))
	}
	return s, nil
}

func excerpt(e finding.Evidence, message privacy.Clean) Excerpt {
	text := message.String()
	start, end := locate(text, e.Quote)
	from, to := max(0, start-contextBytes), min(len(text), end+contextBytes)
	for strings.Count(text[from:start], "\n") > contextLines {
		from += strings.IndexByte(text[from:start], '\n') + 1
	}
	for strings.Count(text[end:to], "\n") > contextLines {
		to = end + strings.LastIndexByte(text[end:to], '\n')
	}
	return Excerpt{
		Exchange: e.Exchange,
		Part:     e.Part,
		Before:   message.Slice(from, start-from),
		Marked:   message.Slice(start, end-start),
		After:    message.Slice(end, to-end),
	}
}

// locate finds a quote in redacted text. A quote that holds a secret is found by the text before the secret, and is
// marked through to its own end or to the marker's. If the quote is not found, locate returns the first line.
func locate(text, quote string) (start, end int) {
	matched := sort.Search(len(quote), func(n int) bool { return !strings.Contains(text, quote[:n+1]) })
	if quote == "" || matched < min(len(quote), shortestAnchor) {
		return 0, strings.IndexAny(text[:min(len(text), contextBytes)]+"\n", "\r\n")
	}
	start = strings.Index(text, quote[:matched])
	end = start + matched
	if matched == len(quote) {
		return start, end
	}
	line, _, _ := strings.Cut(text[end:min(len(text), end+len(quote)+contextBytes)], "\n")
	if tail := quote[max(matched, len(quote)-shortestAnchor):]; strings.Contains(line, tail) {
		return start, end + strings.Index(line, tail) + len(tail)
	}
	if marker := strings.IndexByte(line, ']'); marker >= 0 {
		return start, end + marker + 1
	}
	return start, end + min(len(strings.TrimRight(line, "\r")), len(quote)-matched)
}
