package local

import (
	"bytes"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"belay/internal/finding"
	"belay/internal/httpmsg"
)

func reflectionChecks() []Check {
	const fix = "Encode input for the place in the page where it is written, as template engines do by default."
	return []Check{{
		ID: "unescaped-input", kind: "reflection", Title: "Input reflected unescaped", Severity: finding.High, CWE: 79, confidence: 80,
		LooksFor: "A parameter that comes back in a page and opens a tag, or ends an attribute or a script's string", fix: fix,
		step: "Open it in a browser, and see whether the markup becomes part of the page.",
		run:  func(x *exchange) []hit { return reflected(x, true, " comes back in the page with its markup intact.") },
	}, {
		ID: "reflection", Title: "Input reflected", Severity: finding.Info, CWE: 79, confidence: 30, ofClient: true,
		LooksFor: "A parameter with no markup that comes back in a page", fix: fix,
		step: "Put angle brackets and quotes in the parameter, and see whether they are escaped.",
		run:  func(x *exchange) []hit { return reflected(x, false, " comes back in the page.") },
	}}
}

// An echo is a parameter whose value stands in the page.
type echo struct {
	httpmsg.Param
	at     []int
	breaks bool // it changes how the page is read
}

func reflected(x *exchange, breaks bool, how string) (hits []hit) {
	for _, e := range x.echoes.get(x.findEchoes) {
		if e.breaks == breaks && (breaks || distinctive(e.Param)) {
			hits = append(hits, hit{e.Name, "The parameter " + label(e.Name) + how, finding.Response, e.Value})
		}
	}
	return hits
}

func (x *exchange) findEchoes() (echoes []echo) {
	if !x.isPage() {
		return nil
	}
	for _, p := range x.inputs {
		if len(p.Value) < 4 || p.Type != httpmsg.InURL && p.Type != httpmsg.InBody || ordinaryMarkup(p) {
			continue
		}
		if at := slices.Collect(places(x.body, p.Value)); at != nil {
			echoes = append(echoes, echo{Param: p, at: at})
		}
	}
	if slices.ContainsFunc(echoes, func(e echo) bool { return strings.ContainsAny(e.Value, `<"'`) }) {
		markBreaks(x.body, echoes)
	}
	return echoes
}

// ordinaryMarkup is a lone tag, which any page may hold, or what a rich text editor posts.
func ordinaryMarkup(p httpmsg.Param) bool {
	return p.Value[0] == '<' && atom.Lookup([]byte(strings.Trim(p.Value, "</>"))) != 0 ||
		p.Type == httpmsg.InBody && startsWithAny(p.Value, "<p>", "<div>") && !containsAny(strings.ToLower(p.Value), "<script", " onerror", " onload")
}

// distinctive reports whether a value is unlikely to be in the page by chance, as a word, a number or a path is.
func distinctive(p httpmsg.Param) bool {
	if slices.Contains([]string{"q", "s", "query", "search", "term", "keyword", "keywords", "name", "message", "msg", "error"}, bare(p.Name)) {
		return true
	}
	return p.Type == httpmsg.InURL && len(p.Value) >= 6 && !startsWithAny(p.Value, "/", "http") &&
		strings.ContainsFunc(p.Value, unicode.IsLetter) && strings.ContainsAny(p.Value, " "+digits)
}

// markBreaks reads the page as a browser would, since markup does nothing in a comment, a textarea or a quoted value.
func markBreaks(body []byte, echoes []echo) {
	z := html.NewTokenizer(bytes.NewReader(body))
	for start, inScript := 0, false; ; {
		kind := z.Next()
		if kind == html.ErrorToken {
			return
		}
		end := start + len(z.Raw())
		for i := range echoes {
			e := &echoes[i]
			// Only the first place that reaches the token is judged, so that a long tag is read once for each value.
			next, _ := slices.BinarySearch(e.at, start-len(e.Value)+1)
			if !e.breaks && next < len(e.at) && e.at[next] < end {
				e.breaks = breaksToken(kind, inScript, body[start:end], e.at[next]-start, e.Value)
			}
		}
		name, _ := z.TagName()
		start, inScript = end, kind == html.StartTagToken && string(name) == "script"
	}
}

// breaksToken judges a value that stands at an offset in a token. The offset is negative if it began before that.
func breaksToken(kind html.TokenType, inScript bool, raw []byte, at int, value string) bool {
	isTag := kind == html.StartTagToken || kind == html.SelfClosingTagToken || kind == html.EndTagToken
	if at <= 0 {
		return isTag
	}
	if !isTag && !inScript {
		return false
	}
	open := raw[at-1]
	if isTag {
		open = openQuote(raw[:at])
	}
	closing := strings.IndexByte(value, open)
	return (open == '"' || open == '\'') && closing >= 0 && (isTag || !strings.HasSuffix(value[:closing], `\`))
}

// openQuote returns the quote that is open at the end of a tag's start, or 0.
func openQuote(tag []byte) (open byte) {
	for _, c := range tag {
		if c == open {
			open = 0
		} else if open == 0 && (c == '"' || c == '\'') {
			open = c
		}
	}
	return open
}
