package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"belay/internal/httpmsg"
	"belay/internal/scope"
	"belay/internal/store/filter"
)

// Summary is what a list shows of an exchange.
type Summary struct {
	ID      int64
	Number  int64 // of its row in Burp's history; 0 if that is unknown
	Time    time.Time
	Source  httpmsg.Source
	Target  httpmsg.Target
	Guessed bool // the target's scheme is a guess
	Method  string
	Path    string // with the query
	Status  int    // 0 with no response
	Type    string // the response's media type
	Size    int    // of the response's body, as captured
	Partial httpmsg.Partial
}

// Summarize returns the summary of x.
func Summarize(x httpmsg.Exchange) Summary {
	request, response := httpmsg.Parse(x.Request), httpmsg.Parse(x.Response)
	return Summary{
		ID: x.ID, Number: x.Number, Time: x.Time, Source: x.Source, Target: x.Target, Guessed: x.Guessed, Partial: x.Partial,
		Method: request.Method(), Path: request.Path(),
		Status: response.Status(), Type: response.MediaType(), Size: len(response.Body),
	}
}

// URL returns the address that the request asked for.
func (s Summary) URL() string { return s.Target.URL(s.Path) }

// Verdict says whether a stored exchange is in scope. Where its scheme is a guess, the scope may name the other scheme.
func (s Summary) Verdict(rules scope.Scope) scope.Verdict {
	verdict := rules.Check(s.Target, s.Path)
	if verdict == scope.Out && s.Guessed && rules.Check(s.Target.OtherScheme(), s.Path) == scope.In {
		return scope.In
	}
	return verdict
}

// Range selects exchanges by id. Its zero value is all of them, oldest first.
type Range struct {
	NewestFirst bool
	From        int64 // the first id to consider; 0 starts at the end that comes first
}

// A View gives a filter other text to match than what was captured, such as the redacted text that a model sees.
type View interface {
	Method(Summary) (string, error)
	URL(Summary) (string, error)
	Host(Summary) (string, error)
	User(name string) string
	// Text is filter.Subject.Text. The exchange has only its id, its messages and its draft's provenance.
	Text(x httpmsg.Exchange, part httpmsg.Part, p filter.Pattern) ([]byte, error)
	// Finish is called when a search ends.
	Finish()
}

// Query selects exchanges.
type Query struct {
	Range
	Filter filter.Filter
	Scope  scope.Scope
	// HideOutOfScope leaves out what Scope puts outside.
	HideOutOfScope bool
	View           View // nil for what was captured
}

// ErrNoScope says that a filter has "~scope" while no scope is set.
var ErrNoScope = errors.New("no scope is set, so ~scope matches nothing and !~scope matches everything (~d filters by host)")

// LacksScope reports whether the filter asks for a scope and there is none.
func (q Query) LacksScope() bool { return q.Filter.UsesScope() && !q.Scope.HasIncludes() }

// CheckScope returns ErrNoScope, with a scope.Advice, if the query lacks a scope.
func (e Exchanges) CheckScope(ctx context.Context, q Query) error {
	if !q.LacksScope() {
		return nil
	}
	return fmt.Errorf("%w; %w", ErrNoScope, Scopes{Properties(e)}.Advise(ctx, q.Scope))
}

// Hides reports whether the scope keeps s out of q, whatever the filter says.
func (q Query) Hides(s Summary) bool { return q.HideOutOfScope && s.Verdict(q.Scope) == scope.Out }

// MatchesUnsent reports whether q selects a request that was never made, taken as an exchange with no status and empty messages.
func (q Query) MatchesUnsent(request Summary) (bool, error) {
	s := newSubject(q)
	s.summary = request
	matches := s.matches()
	return matches, s.err
}
