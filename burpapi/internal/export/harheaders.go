package export

import (
	"slices"
	"strings"

	"belay/internal/lazyregexp"
)

// nextCookie matches a comma before a name and "=". The comma of an Expires date has none after it.
var nextCookie = lazyregexp.New(`,[ \t]*[^\s;,="]+=`)

const maxCookies = 200 // in one header

// separateHeaders undoes an exporter's joining of repeated headers: with line breaks, or with commas as Safari does.
func (r *harResponse) separateHeaders() (headers []harPair, changed bool) {
	if !slices.ContainsFunc(r.Headers, mayBeJoined) {
		return nil, false
	}
	for _, h := range r.Headers {
		values := []string{string(h.Value)}
		if mayBeJoined(h) {
			values = r.valuesOf(h)
		}
		for _, value := range values {
			headers = append(headers, harPair{Name: h.Name, Value: scalar(value)})
		}
	}
	return headers, len(headers) > len(r.Headers)
}

func mayBeJoined(h harPair) bool {
	return strings.Contains(string(h.Value), "\n") || isSetCookie(h) && strings.Contains(string(h.Value), ",")
}

func isSetCookie(h harPair) bool { return strings.EqualFold(h.Name, "Set-Cookie") }

func (r *harResponse) valuesOf(h harPair) (values []string) {
	unfolded := strings.NewReplacer("\r\n ", " ", "\r\n\t", " ", "\n ", " ", "\n\t", " ").Replace(string(h.Value))
	if isSetCookie(h) {
		unfolded = string(h.Value)
	}
	for line := range strings.FieldsFuncSeq(unfolded, func(r rune) bool { return r == '\r' || r == '\n' }) {
		if isSetCookie(h) {
			values = append(values, r.splitCookies(line)...)
		} else {
			values = append(values, line)
		}
	}
	return values
}

func (r *harResponse) splitCookies(line string) (cookies []string) {
	start := 0
	for _, at := range nextCookie().FindAllStringIndex(line, maxCookies) {
		if r.endsCookie(line[start:], at[0]-start) {
			cookies = append(cookies, strings.TrimSpace(line[start:at[0]]))
			start = at[0] + 1
		}
	}
	if start == 0 {
		return []string{line}
	}
	return append(cookies, strings.TrimSpace(line[start:]))
}

// endsCookie reports whether a comma ends a cookie. Among the attributes it does, but a cookie's value may hold a comma
// of its own.
func (r *harResponse) endsCookie(text string, comma int) bool {
	before := text[:comma]
	if strings.Contains(before, ";") {
		return true
	}
	if text[comma+1] != ' ' || strings.Count(before, `"`)%2 == 1 {
		return false
	}
	pair, _, _ := strings.Cut(strings.TrimSpace(text), ";")
	listed := slices.ContainsFunc(optional[[]harPair](r.Cookies), func(c harPair) bool { return c.String() == pair })
	// An exporter that has kept two of these headers apart has joined none.
	apart := len(slices.DeleteFunc(slices.Clone(r.Headers), func(h harPair) bool { return !isSetCookie(h) })) > 1
	return !listed && !apart
}
