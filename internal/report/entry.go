package report

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"belay/internal/cvss"
	"belay/internal/evidence"
	"belay/internal/finding"
	"belay/internal/lazyregexp"
	"belay/internal/prose"
	"belay/internal/store"
	"belay/internal/writeup"
)

// An Entry is one finding. Its JSON is that of belay findings.
type Entry struct {
	ID         int64            `json:"id"`
	Title      string           `json:"title"`
	URL        string           `json:"url"`        // the address of its first evidence, or with `whole_host` the host's
	Severity   string           `json:"severity"`   // `info`, `low`, `medium` or `high`
	Confidence int              `json:"confidence"` // from 0 to 100
	CWE        *int             `json:"cwe"`        // null if it has none
	Source     finding.Source   `json:"source"`     // `check`, `model`, `burp` or `tester`
	State      finding.State    `json:"state"`      // `open`, `confirmed` or `dismissed`
	Count      int              `json:"count"`      // how many exchanges show it
	WholeHost  bool             `json:"whole_host"`
	Observed   string           `json:"observed"` // what was seen, and a model's text once you have confirmed it
	Supposed   string           `json:"supposed"` // what a model makes of it
	Steps      []string         `json:"steps"`
	Evidence   []Excerpt        `json:"evidence"` // up to five pieces, unless you add more
	Fix        string           `json:"fix"`
	Found      time.Time        `json:"found"` // when it was first found
	Impact     string           `json:"impact"`
	CVSS       *cvss.Score      `json:"cvss"`     // null if it has none
	Edited     bool             `json:"edited"`   // it has been written up
	Proofs     []evidence.Proof `json:"proofs"`   // its exchanges as a report shows them
	Retests    []Retest         `json:"retests"`  // the oldest first
	Includes   []int64          `json:"includes"` // the findings that are parts of it

	Endpoint   string   `json:"-"` // its address without any payload
	AlsoAt     []string `json:"-"` // the addresses of the evidence that only repeats the first
	IsMarkdown bool     `json:"-"` // its texts are
	ByModel    bool     `json:"-"` // it holds a model's words that the tester has not confirmed

	forgotten []int64 // the exchanges that its texts name, and that are gone
	parts     []int64 // those of Includes that count
	unfixed   []int64 // the parts that no retest has shown to be fixed
	isRaised  bool    // its severity is that of a part
	byCheck   string  // what a check has established, in a reader's words; empty if that leaves doubt
}

// An Excerpt is the part of a message around the evidence.
type Excerpt struct {
	Exchange int64        `json:"exchange"`
	Part     finding.Part `json:"part"` // `request` or `response`
	Before   string       `json:"before"`
	Marked   string       `json:"marked"` // the quote, which stands between `before` and `after`
	After    string       `json:"after"`
	Caption  string       `json:"caption"`
}

// A Retest is what a later try of a finding showed.
type Retest struct {
	Time     time.Time `json:"time"`
	Fixed    bool      `json:"fixed"`
	Exchange int64     `json:"exchange"`
	ByTester bool      `json:"by_tester,omitempty"` // the verdict is your own
}

// EntryOf redacts one finding as a report would have it.
func EntryOf(ctx context.Context, from Sources, f finding.Finding) (Entry, error) {
	g, err := newGatherer(ctx, from)
	if err != nil {
		return Entry{}, err
	}
	return g.entry(ctx, f)
}

func (g gatherer) entry(ctx context.Context, f finding.Finding) (Entry, error) {
	s, err := g.Vault.ForPeople(ctx, f, g.redactor)
	if err != nil {
		return Entry{}, err
	}
	e := Entry{
		ID: f.ID, Severity: f.Severity.String(), Confidence: f.Confidence, Source: f.Source, State: f.State, Edited: f.Edited,
		Count: f.Count, WholeHost: f.Path == "", Found: f.Found.UTC(),
		ByModel: f.IsSupposed(), IsMarkdown: f.Edited || f.Source == finding.Model || f.Source == finding.Tester,
		Title: redactedText(s.Title), URL: redactedText(s.URL), Observed: redactedText(s.Observed),
		Supposed: redactedText(s.Supposed), Impact: redactedText(s.Impact), Fix: redactedText(s.Fix),
		Steps: []string{}, Evidence: []Excerpt{}, Retests: []Retest{},
		Includes: append([]int64{}, f.Includes...),
	}
	e.byCheck = checksVerdict(f)
	if err := cmp.Or(g.addParts(ctx, &e, f), g.addEndpoint(ctx, &e, f)); err != nil {
		return Entry{}, err
	}
	if f.CWE != 0 {
		e.CWE = &f.CWE
	}
	if score, err := cvss.Parse(f.CVSS); err == nil {
		e.CVSS = &score
	}
	for _, step := range s.Steps {
		e.Steps = append(e.Steps, redactedText(step))
	}
	for _, x := range s.Excerpts {
		e.Evidence = append(e.Evidence, Excerpt{
			Exchange: x.Exchange, Part: x.Part, Caption: redactedText(x.Caption),
			Before: redactedText(x.Before), Marked: redactedText(x.Marked), After: redactedText(x.After),
		})
	}
	for _, r := range f.Retests {
		e.Retests = append(e.Retests, Retest{Time: r.Time.UTC(), Fixed: r.Fixed, Exchange: r.Exchange, ByTester: r.IsByTester()})
	}
	cited := e.cited(e.Observed, e.Supposed, e.Impact, writeup.NumberedList(e.Steps), e.Fix)
	list := proofList{gatherer: g, entry: &e}
	list.addEvidence(s, cited)
	err = list.addCited(ctx, cited, targetsOf(f, s))
	if err == nil {
		err = list.addRetest(ctx, f)
	}
	e.Proofs = evidence.Proofs(list.subjects)
	return e, err
}

// addParts makes an entry as grave as the gravest of its parts, and notes those that keep it from being fixed.
func (g gatherer) addParts(ctx context.Context, e *Entry, f finding.Finding) error {
	parts, err := g.Store.Findings.Parts(ctx, f)
	severity := f.SeverityWith(parts)
	e.Severity, e.isRaised = severity.String(), severity > f.Severity
	for _, part := range parts {
		e.parts = append(e.parts, part.ID)
		if !part.IsFixed() {
			e.unfixed = append(e.unfixed, part.ID)
		}
	}
	return err
}

// unreadableValue matches the value of a query's parameter that is encoded or long.
var unreadableValue = lazyregexp.New(`=(?:[^&]*%[^&]*|[^&]{30,})`)

// addEndpoint takes the address of the request that an active check started from, since that of the evidence is a probe's.
func (g gatherer) addEndpoint(ctx context.Context, e *Entry, f finding.Finding) error {
	e.Endpoint = e.URL
	if f.Trial.Exchange != 0 && !f.IsLead && !e.WholeHost {
		switch x, err := g.Vault.ExchangeForPeople(ctx, f.Trial.Exchange, g.redactor); {
		case err == nil:
			e.Endpoint = redactedText(x.URL)
		case !errors.Is(err, store.ErrNotFound):
			return err
		}
	}
	if path, query, hasQuery := strings.Cut(e.Endpoint, "?"); hasQuery {
		e.Endpoint = path + "?" + unreadableValue().ReplaceAllString(query, "=…")
	}
	return nil
}

// cited returns the exchanges that some of the entry's texts name. Burp's numbers are not belay's.
func (e Entry) cited(texts ...string) (ids []int64) {
	if e.Source == finding.Burp && !e.Edited {
		return nil
	}
	for _, text := range texts {
		ids = append(ids, prose.Text{Source: text, IsMarkdown: e.IsMarkdown}.Cited()...)
	}
	return ids
}

func (e Entry) shows(exchange int64) bool {
	return slices.ContainsFunc(e.Proofs, func(p evidence.Proof) bool { return p.Exchange == exchange })
}

// Prose returns one of the entry's texts, for a template to print.
func (e Entry) Prose(text string) Passage {
	return Passage{text: prose.Text{Source: text, IsMarkdown: e.IsMarkdown}, entry: e}
}

// Placeholders returns the variables that the entry's commands need, each once.
func (e Entry) Placeholders() (all []evidence.Placeholder) {
	for _, proof := range e.Proofs {
		for _, p := range proof.Placeholders {
			if !slices.ContainsFunc(all, func(other evidence.Placeholder) bool { return other.Name == p.Name }) {
				all = append(all, p)
			}
		}
	}
	return all
}
