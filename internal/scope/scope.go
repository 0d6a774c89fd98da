// Package scope decides whether a destination belongs to the engagement.
//
// Where a rule or a request can be read in more than one way, an include must
// match every reading and an exclude needs only one. Names are never resolved.
package scope

import (
	"context"
	"fmt"
	"math"
	"slices"

	"belay/internal/httpmsg"
)

// Verdict is the answer to a scope check.
type Verdict int

// The verdicts. Of two for one request, the greater holds.
const (
	Unset Verdict = iota // there is no include rule, and no exclude matched
	In
	Out
)

// String returns the verdict as the tester reads it.
func (v Verdict) String() string {
	switch v {
	case In:
		return "in scope"
	case Out:
		return "out of scope"
	default:
		return "no scope set"
	}
}

// Scope is a set of rules, safe for concurrent use. The zero value has none.
type Scope struct {
	include, exclude []rule
	overridden       []rule // includes that are not in force
}

// Rule is a rule as the tester reads it.
type Rule struct {
	Text, Source string
	Problem      string // what could not be read, and what is done about it
}

// Rules lists a scope's rules, source by source.
type Rules struct {
	Include, Exclude []Rule
	Overridden       []Rule // the includes of the sources that another goes before
}

// side says which way a rule is read.
type side string

const (
	including side = "include"
	excluding side = "exclude"
)

// rule matches a request when all its parts do. A nil part matches anything.
type rule struct {
	Rule
	scheme string // "" for both
	port   func(httpmsg.Target) bool
	host   func(name string) bool
	path   func(reading string) bool
	query  func(query string) bool
	whole  bool // path is tried with the query on it, too
}

// From returns s with every rule marked as coming from source.
func (s Scope) From(source string) Scope {
	s.include, s.exclude = slices.Clone(s.include), slices.Clone(s.exclude)
	for _, rules := range [][]rule{s.include, s.exclude} {
		for i := range rules {
			rules[i].Source = source
		}
	}
	return s
}

// With returns s with the rules of more added to both sides.
func (s Scope) With(more Scope) Scope {
	s.include, s.exclude = slices.Concat(s.include, more.include), slices.Concat(s.exclude, more.exclude)
	return s
}

// Merge takes the includes of the first scope that has any, and the excludes of all.
func Merge(scopes ...Scope) Scope {
	var merged Scope
	for _, s := range scopes {
		if len(merged.include) == 0 {
			merged.include = s.include
		} else {
			merged.overridden = append(merged.overridden, s.include...)
		}
		merged.exclude = append(merged.exclude, s.exclude...)
	}
	return merged
}

// Rules lists the rules.
func (s Scope) Rules() Rules {
	list := func(rules []rule) (all []Rule) {
		for _, r := range rules {
			all = append(all, r.Rule)
		}
		return all
	}
	return Rules{list(s.include), list(s.exclude), list(s.overridden)}
}

// HasIncludes reports whether a scope is set. Excludes alone put nothing in scope.
func (s Scope) HasIncludes() bool { return len(s.include) > 0 }

// Problems lists the rules that could not be read, and what is done about each.
func (s Scope) Problems() []string {
	var problems []string
	for _, r := range slices.Concat(s.include, s.exclude) {
		if r.Problem != "" {
			problems = append(problems, r.Problem)
		}
	}
	return problems
}

// Check judges a request to t. The path includes the query, as written in the request.
func (s Scope) Check(t httpmsg.Target, path string) Verdict {
	verdict, _ := s.judge(t, path)
	return verdict
}

// Explain gives Check's verdict in words, with the rule that decided.
func (s Scope) Explain(t httpmsg.Target, path string) string {
	switch verdict, by := s.judge(t, path); {
	case by != nil:
		return fmt.Sprintf("%s, by the rule %s from %s", verdict, by.Text, by.Source)
	case verdict == Out:
		return verdict.String() + ", as no include covers it"
	default:
		return verdict.String()
	}
}

func (s Scope) judge(t httpmsg.Target, path string) (Verdict, *rule) {
	if len(s.include) == 0 && len(s.exclude) == 0 {
		return Unset, nil
	}
	host, ok := canonicalHost(t.Host)
	if !ok || t.Port < 1 || t.Port > math.MaxUint16 {
		return Out, nil
	}
	names, loc := spellings(host), locate(path)
	for i, r := range s.exclude {
		if r.reaches(t, names...) && r.excludes(&loc) {
			return Out, &s.exclude[i]
		}
	}
	if len(s.include) == 0 {
		return Unset, nil
	}
	for i, r := range s.include {
		if r.reaches(t, host) && r.includes(&loc) {
			return In, &s.include[i]
		}
	}
	return Out, nil
}

// Reaches reports whether any path on t could be in scope, as all are when none is set.
func (s Scope) Reaches(t httpmsg.Target) bool {
	host, ok := canonicalHost(t.Host)
	if !ok || slices.ContainsFunc(s.exclude, func(r rule) bool { return r.path == nil && r.query == nil && r.reaches(t, spellings(host)...) }) {
		return false
	}
	return len(s.include) == 0 || slices.ContainsFunc(s.include, func(r rule) bool { return r.reaches(t, host) })
}

func (r rule) reaches(t httpmsg.Target, names ...string) bool {
	return (r.scheme == "" || r.scheme == t.Scheme()) &&
		(r.host == nil || slices.ContainsFunc(names, r.host)) &&
		(r.port == nil || r.port(t))
}

func (r rule) includes(loc *location) bool {
	if r.query != nil && !r.query(loc.query) {
		return false
	}
	if r.path == nil {
		return true
	}
	all, complete := loc.readings()
	return complete && !slices.ContainsFunc(all, func(p string) bool { return !r.path(p) })
}

func (r rule) excludes(loc *location) bool {
	if r.query != nil && !r.query(loc.query) {
		return false
	}
	if r.path == nil {
		return true
	}
	all, complete := loc.readings()
	return !complete || slices.ContainsFunc(all, func(p string) bool {
		return r.path(p) || r.whole && (r.path(p+"?"+loc.query) || r.path(p+"?"+unescape(lower(loc.query))))
	})
}

// Current returns the scope that is in force at the time of the call. Burp, a tool or another belay can change it.
type Current func(context.Context) (Scope, error)
