package store

import (
	"context"
	"errors"
	"iter"

	"belay/internal/httpmsg"
	"belay/internal/scope"
	"belay/internal/store/filter"
)

// A View gives a filter other text to match than what was captured.
type View interface {
	Method(Summary) (string, error)
	URL(Summary) (string, error)
	Host(Summary) (string, error)
	Messages(httpmsg.Exchange) (request, response []byte)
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

// ErrNoScope says that a filter has "~scope", which stands for nothing.
var ErrNoScope = errors.New("no scope is set, so ~scope matches nothing and !~scope matches everything; " +
	"include a target in Burp's scope or under [scope] in the settings, or filter by host with ~d")

// CheckScope returns ErrNoScope if the filter asks for a scope and there is none.
func (q Query) CheckScope() error {
	if q.Filter.UsesScope() && !q.Scope.HasIncludes() {
		return ErrNoScope
	}
	return nil
}

// Hides reports whether the scope keeps s out of q, whatever the filter says.
func (q Query) Hides(s Summary) bool { return q.HideOutOfScope && s.Verdict(q.Scope) == scope.Out }

// Find walks the exchanges that q selects. It reads messages only as the filter needs them.
func (s Exchanges) Find(ctx context.Context, q Query) iter.Seq2[Summary, error] {
	return func(yield func(Summary, error) bool) {
		sifter := s.newSifter(q)
		for page, err := range s.pages(ctx, q.Range) {
			if !sifter.offer(ctx, len(page), func(i int) Summary { return page[i] }, err, yield) {
				return
			}
		}
	}
}

// offer yields those of n summaries that pass, or else err, and says whether to go on.
func (s *sifter) offer(ctx context.Context, n int, summary func(int) Summary, err error, yield func(Summary, error) bool) bool {
	for at := 0; at < n && err == nil; {
		var found []int
		var looked int
		found, looked, err = s.sift(ctx, n-at, func(i int) Summary { return summary(at + i) })
		for _, i := range found {
			if !yield(summary(at+i), nil) {
				return false
			}
		}
		at += looked
	}
	if err != nil {
		yield(Summary{}, err)
	}
	return err == nil
}

// Verdict says whether a stored exchange belongs to the engagement. Where its
// scheme is a guess, the other one may be what the scope names.
func (s Summary) Verdict(rules scope.Scope) scope.Verdict {
	verdict := rules.Check(s.Target, s.Path)
	if other := s.Target.OtherScheme(); verdict == scope.Out && s.Guessed && rules.Check(other, s.Path) == scope.In {
		return scope.In
	}
	return verdict
}
