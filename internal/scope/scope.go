// Package scope decides whether a destination belongs to the engagement.
//
// Build a Scope with FromPrefixes or FromBurp, combine several with Merge, and ask it with Check or CheckRequest. Where
// a rule or a request can be read in more than one way, an include must match every reading and an exclude needs only
// one. Names are never resolved.
//
// In Burp's advanced mode, an include's pattern must match a whole field and ignores the query, while an exclude's may match
// anywhere. A rule that cannot be read, such as one with Java's lookaround, matches nothing as an include, and as an exclude
// blocks all that its other fields match.
//
// Servers disagree about percent-encoding, dot segments, doubled slashes, backslashes and ;parameters, so each path that a
// request could reach is one reading. A URL in the request line, a further request in a badly framed body, and a path without
// Intruder's marks must be in scope too. Host, X-Original-URL and X-Rewrite-URL must only not be excluded.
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

// The verdicts. If one request gets two verdicts, the greater holds.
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

	// These spell a rule for one named host in three parts. They are empty for a pattern or a range of addresses.
	BeforeHost, Host, AfterHost string
}

// Rules lists a scope's rules, source by source.
type Rules struct {
	Include, Exclude []Rule
	Overridden       []Rule // the includes that are not in force, because an earlier source has includes
}

// side says whether a rule is an include or an exclude.
type side string

const (
	including side = "include"
	excluding side = "exclude"
)

// rule matches a request when all its parts do. A nil part matches anything.
type rule struct {
	Rule
	scheme    string // "" for both
	port      func(httpmsg.Target) bool
	host      func(name string) bool
	path      func(reading string) bool
	query     func(query string) bool
	withQuery bool // path is also tried on the path together with its query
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
	return Rules{Include: list(s.include), Exclude: list(s.exclude), Overridden: list(s.overridden)}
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

// Check returns the verdict on a request to t. The path includes the query, as written in the request.
func (s Scope) Check(t httpmsg.Target, path string) Verdict {
	verdict, _ := s.decide(t, path)
	return verdict
}

// Explain gives Check's verdict in words, with the rule that decided.
func (s Scope) Explain(t httpmsg.Target, path string) string {
	switch verdict, by := s.decide(t, path); {
	case by != nil:
		return fmt.Sprintf("%s, by the rule %s from %s", verdict, by.Text, by.Source)
	case verdict == Out:
		return verdict.String() + ", as no include covers it"
	default:
		return verdict.String()
	}
}

// decide returns the verdict, and the rule that decided it if there is one.
func (s Scope) decide(t httpmsg.Target, path string) (Verdict, *rule) {
	if len(s.include) == 0 && len(s.exclude) == 0 {
		return Unset, nil
	}
	host, ok := canonicalHost(t.Host)
	if !ok || t.Port < 1 || t.Port > math.MaxUint16 {
		return Out, nil
	}
	names := hostSpellings(host)
	loc := newLocation(path)
	for i, r := range s.exclude {
		if r.matchesTarget(t, names...) && r.matchesQuery(loc.query) && r.excludesPath(&loc) {
			return Out, &s.exclude[i]
		}
	}
	if len(s.include) == 0 {
		return Unset, nil
	}
	for i, r := range s.include {
		if r.matchesTarget(t, host) && r.matchesQuery(loc.query) && r.includesPath(&loc) {
			return In, &s.include[i]
		}
	}
	return Out, nil
}

// Reaches reports whether any path on t could be in scope. With no include rule, every path that is not excluded could be.
func (s Scope) Reaches(t httpmsg.Target) bool {
	host, ok := canonicalHost(t.Host)
	excludesAllPaths := func(r rule) bool {
		return r.path == nil && r.query == nil && r.matchesTarget(t, hostSpellings(host)...)
	}
	if !ok || slices.ContainsFunc(s.exclude, excludesAllPaths) {
		return false
	}
	return len(s.include) == 0 || slices.ContainsFunc(s.include, func(r rule) bool { return r.matchesTarget(t, host) })
}

func (r rule) matchesTarget(t httpmsg.Target, names ...string) bool {
	return (r.scheme == "" || r.scheme == t.Scheme()) &&
		(r.host == nil || slices.ContainsFunc(names, r.host)) &&
		(r.port == nil || r.port(t))
}

func (r rule) matchesQuery(query string) bool { return r.query == nil || r.query(query) }

func (r rule) includesPath(loc *location) bool {
	if r.path == nil {
		return true
	}
	all, complete := loc.readings()
	return complete && !slices.ContainsFunc(all, func(p string) bool { return !r.path(p) })
}

func (r rule) excludesPath(loc *location) bool {
	if r.path == nil {
		return true
	}
	all, complete := loc.readings()
	return !complete || slices.ContainsFunc(all, func(p string) bool {
		return r.path(p) || r.withQuery && (r.path(p+"?"+loc.query) || r.path(p+"?"+unescape(lower(loc.query))))
	})
}

// Current returns the scope that is in force at the time of the call. Burp, a tool or another belay can change it.
type Current func(context.Context) (Scope, error)
