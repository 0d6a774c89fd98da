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

func reflectionChecks() []check {
	const fix = "Encode input for the place in the page where it is written, as template engines do by default."
	return []check{{
		id: "unescaped-input", kind: "reflection", title: "Input reflected unescaped",
		severity: finding.High, cwe: 79, confidence: 80, settledBy: "reflection",
		looksFor: "A parameter that comes back in a page and opens a tag, or ends an attribute or a script's string",
		impact: "An attacker who gets a user to open a prepared link or form can run a script in their session (cross-site " +
			"scripting).",
		step:     "Open the response in a browser, and see that the parameter's markup has become part of the page.",
		fix:      fix,
		fixShows: whileThePageExists,
		run:      func(x *exchange) []hit { return reflected(x, true, " comes back in the page with its markup intact.") },
	}, {
		id: "reflection", title: "Input reflected",
		severity: finding.Info, cwe: 79, confidence: 30, judgesRequest: true, settledBy: "reflection",
		looksFor: "A parameter with no markup that comes back in a page",
		impact:   "If markup comes back unescaped too, the page is open to cross-site scripting.",
		step:     "Put angle brackets and quotes in the parameter, and see whether they are escaped.",
		fix:      fix,
		fixShows: whileThePageExists,
		run: func(x *exchange) []hit {
			return reflected(x, false, " comes back in the page. The value that was sent does not show whether it is escaped.")
		},
	}}
}

// An echo is a parameter whose value appears in the page.
type echo struct {
	httpmsg.Param
	at     []int // its offsets in the page
	breaks bool  // the value changes how a browser parses the page
}

func reflected(x *exchange, breaks bool, how string) (hits []hit) {
	for _, e := range x.echoes.get(x, findEchoes) {
		if e.breaks == breaks && (breaks || isDistinctive(e.Param)) {
			hits = append(hits, hit{
				name: e.Name, part: finding.Response, quote: e.Value,
				observed: "The parameter " + displayName(e.Name) + how,
			})
		}
	}
	return hits
}

func findEchoes(x *exchange) (echoes []echo) {
	if !x.isPage() {
		return nil
	}
	for _, p := range x.inputs {
		if len(p.Value) < 4 || p.Type != httpmsg.InURL && p.Type != httpmsg.InBody || isOrdinaryMarkup(p) {
			continue
		}
		if at := slices.Collect(offsetsOf(x.body, p.Value)); at != nil {
			echoes = append(echoes, echo{Param: p, at: at})
		}
	}
	if slices.ContainsFunc(echoes, func(e echo) bool { return strings.ContainsAny(e.Value, `<"'`) }) {
		markBreaks(x.body, echoes)
	}
	return echoes
}

// isOrdinaryMarkup reports whether a value is a lone tag, which any page may hold, or what a rich text editor posts.
func isOrdinaryMarkup(p httpmsg.Param) bool {
	return p.Value[0] == '<' && atom.Lookup([]byte(strings.Trim(p.Value, "</>"))) != 0 ||
		p.Type == httpmsg.InBody && startsWithAny(p.Value, "<p>", "<div>") &&
			!containsAny(strings.ToLower(p.Value), "<script", " onerror", " onload")
}

// isDistinctive reports whether a value is unlikely to be in the page by chance. A word, a number or a path may well be.
func isDistinctive(p httpmsg.Param) bool {
	usuallyEchoed := []string{"q", "s", "query", "search", "term", "keyword", "keywords", "name", "message", "msg", "error"}
	if slices.Contains(usuallyEchoed, normalizeName(p.Name)) {
		return true
	}
	return p.Type == httpmsg.InURL && len(p.Value) >= 6 && !startsWithAny(p.Value, "/", "http") &&
		strings.ContainsFunc(p.Value, unicode.IsLetter) && strings.ContainsAny(p.Value, " "+digits)
}

// markBreaks sets breaks on each echo that changes the page's structure. It tokenizes the page as a browser would,
// since markup does nothing in a comment, a textarea or a quoted value.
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
			// Only the first occurrence that overlaps the token is tested, so that a long tag is read once for each value.
			next, _ := slices.BinarySearch(e.at, start-len(e.Value)+1)
			if !e.breaks && next < len(e.at) && e.at[next] < end {
				e.breaks = breaksToken(kind, inScript, body[start:end], e.at[next]-start, e.Value)
			}
		}
		name, _ := z.TagName()
		start = end
		inScript = kind == html.StartTagToken && string(name) == "script"
	}
}

// breaksToken reports whether a value, found at an offset in a token, opens that token or ends a quoted string in it.
// The offset is negative if the value began before the token.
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
