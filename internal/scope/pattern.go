package scope

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"regexp/syntax"
	"strconv"
	"strings"

	"belay/internal/httpmsg"
	"belay/internal/lazyregexp"
)

// javaClass finds the unions and intersections of classes, which Go would read as plain characters.
var javaClass = lazyregexp.New(`^(?:\\.|[^\\])*?\[(?:\\.|[^\\\]])*?(?:\[|&&)`)

// advancedRule reads a rule of Burp's advanced mode.
func advancedRule(s side, written burpRule) (rule, error) {
	var r rule
	var fault error
	if written.Protocol+written.Host+written.Port+written.File == "" {
		return r, errors.New("is empty")
	}
	switch protocol := strings.ToLower(strings.TrimSpace(written.Protocol)); protocol {
	case "http", "https":
		r.scheme = protocol
	case "any", "":
	default:
		fault = errors.New("has an unknown protocol")
	}
	field := func(name, pattern string) func(string) bool {
		pattern = strings.TrimSpace(pattern)
		if pattern == "" {
			return nil
		}
		re, err := compile(s, pattern, name == "host")
		if err != nil {
			fault = fmt.Errorf("has a %s pattern that belay cannot read, such as lookaround", name)
			return nil
		}
		return re.MatchString
	}
	r.host = addressRange(strings.TrimSpace(written.Host))
	if r.host == nil {
		r.host = field("host", written.Host)
	}
	if match := field("port", written.Port); match != nil {
		r.port = func(t httpmsg.Target) bool { return match(strconv.Itoa(t.Port)) }
	}
	// Burp writes ^/.* for a whole site. Every spelling of a path is on that site, so the path needs no check.
	if match := field("file", written.File); match != nil && written.File != "^/.*" {
		r.path = fileMatcher(s, match)
		r.withQuery = strings.Contains(written.File, `\?`)
	}
	return r, fault
}

// fileMatcher tries a path in its escaped form too and, for an exclude, with and without a trailing slash.
func fileMatcher(s side, match func(string) bool) func(string) bool {
	return func(path string) bool {
		if match(path) {
			return true
		}
		if escaped := (&url.URL{Path: path}).EscapedPath(); escaped != path && match(escaped) {
			return true
		}
		if s == including {
			return false
		}
		bare, slash := strings.CutSuffix(path, "/")
		return slash && match(bare) || !slash && match(path+"/")
	}
}

// compile reads a Java pattern. Burp does not document whether a pattern must match the whole field, so an include must
// and an exclude need not.
func compile(s side, pattern string, host bool) (*regexp.Regexp, error) {
	if javaClass().MatchString(pattern) {
		return nil, errors.New("a class within a class")
	}
	tree, err := syntax.Parse(pattern, syntax.Perl|syntax.FoldCase|syntax.DotNL)
	if err != nil {
		return nil, err
	}
	if s == excluding {
		return regexp.Compile(tree.String())
	}
	if host {
		literalDots(tree)
	}
	return regexp.Compile(`^(?:` + tree.String() + `)$`)
}

// literalDots keeps api.shop.example, typed without backslashes, from matching api-shop.example.
func literalDots(tree *syntax.Regexp) {
	for _, sub := range tree.Sub {
		if tree.Op == syntax.OpConcat && sub.Op == syntax.OpAnyChar {
			sub.Op, sub.Rune = syntax.OpLiteral, []rune{'.'}
		}
		literalDots(sub)
	}
}
