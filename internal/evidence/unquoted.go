package evidence

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"belay/internal/readable"
)

// This file chooses what to show of a response's body in which nothing is marked.

const (
	shortBody    = 1000 // bytes; such a body is shown whole
	mostPassages = 10
	passageRoom  = 200
)

// A passage is a run of a page's text between two tags.
type passage struct {
	span
	isTitle bool
	isMain  bool // it is in no menu, header or footer, and in the main element or else not before the first h1
	lacking int  // how many of the finding's other pages do not have it
}

func (s source) isPage() bool { return strings.Contains(s.head.MediaType(), "html") }

// telling returns the spans of the body that say most: all of a short one, and else what the other responses lack.
func (s source) telling(others []source) []span {
	if body := s.body(); body.end-body.start <= shortBody {
		return []span{body}
	}
	others = slices.DeleteFunc(slices.Clone(others), func(other source) bool {
		return other.head.MediaType() != s.head.MediaType() || other.bodyText() == "" || other.bodyText() == s.bodyText()
	})
	if len(s.passages) > 0 {
		return s.tellingPassages(others)
	}
	shared := 0 // with the response that is most alike
	for _, other := range others {
		shared = max(shared, sharedStart(s.bodyText(), other.bodyText()))
	}
	if shared < bodyStartRoom {
		return []span{s.bodyStart(bodyStartRoom)}
	}
	at := readable.CutPoint(s.text, s.body().start+shared)
	return []span{{max(s.body().start, s.reach(at, -1)), max(at, s.reach(at, 1))}}
}

func sharedStart(a, b string) (n int) {
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}

// tellingPassages returns a page's title, and the passages that set it apart from the others or else its main text.
func (s source) tellingPassages(others []source) (spans []span) {
	all := slices.Clone(s.passages)
	for _, other := range others {
		has := map[string]bool{}
		for _, p := range other.passages {
			has[other.text[p.start:p.end]] = true
		}
		for i, p := range all {
			if !has[s.text[p.start:p.end]] {
				all[i].lacking++
			}
		}
	}
	isApart := slices.ContainsFunc(all, func(p passage) bool { return p.isMain && p.lacking > 0 })
	hasMain := slices.ContainsFunc(all, func(p passage) bool { return p.isMain })
	all = slices.DeleteFunc(all, func(p passage) bool { return !p.isTitle && p.lacking == 0 && (isApart || hasMain && !p.isMain) })
	slices.SortStableFunc(all, func(a, b passage) int { return cmp.Compare(b.weight(len(others)), a.weight(len(others))) })
	for _, p := range all[:min(len(all), mostPassages)] {
		if p.end-p.start > passageRoom {
			p.end = max(p.start, readable.CutPoint(s.text, p.start+passageRoom))
		}
		spans = append(spans, p.span)
	}
	slices.SortFunc(spans, func(a, b span) int { return a.start - b.start })
	return spans
}

// weight puts the title first, and then what most of the other pages lack. Among equals it prefers the main text, and there
// what is longer than a label.
func (p passage) weight(others int) int {
	const longestLabel = 15
	switch {
	case p.isTitle:
		return 3 * (others + 1)
	case p.isMain && p.end-p.start > longestLabel:
		return 3*p.lacking + 2
	case p.isMain:
		return 3*p.lacking + 1
	}
	return 3 * p.lacking
}

// readPassages returns the text of a page. It leaves out what repeats the main text.
func (s source) readPassages() (all []passage) {
	tokens := html.NewTokenizer(strings.NewReader(s.bodyText()))
	hasMain, awaitsHeading := strings.Contains(s.bodyText(), "<main"), strings.Contains(s.bodyText(), "<h1")
	seen := map[string]bool{}
	open := map[atom.Atom]int{}
	from, at := s.body().start, s.body().start
	for {
		kind := tokens.Next()
		end := at
		at += len(tokens.Raw())
		name, _ := tokens.TagName() // empty for what is no tag
		tag := atom.Lookup(name)
		if kind == html.TextToken || len(name) > 0 && staysInPassage(string(name)) {
			continue
		}
		text := s.trimmed(span{from, end})
		words := s.text[text.start:text.end]
		isHidden := open[atom.Script]+open[atom.Style]+open[atom.Svg]+open[atom.Noscript]+open[atom.Template] > 0
		if words != "" && !isHidden && !seen[words] {
			isAside := open[atom.Title]+open[atom.Nav]+open[atom.Aside]+open[atom.Footer]+open[atom.Select] > 0
			isMain := !isAside && (open[atom.Main] > 0 || !hasMain && !awaitsHeading && open[atom.Header] == 0)
			all = append(all, passage{span: text, isTitle: open[atom.Title] > 0 && len(all) == 0, isMain: isMain})
			seen[words] = isMain
		}
		from = at
		switch {
		case kind == html.ErrorToken:
			return all
		case kind == html.StartTagToken:
			open[tag]++
			awaitsHeading = awaitsHeading && tag != atom.H1
		case kind == html.EndTagToken && open[tag] > 0:
			open[tag]--
		}
	}
}

// staysInPassage reports whether a tag is emphasis, or may be a probe's: one that is neither HTML's nor a custom element's.
func staysInPassage(name string) bool {
	tag := atom.Lookup([]byte(name))
	return tag == 0 && !strings.Contains(name, "-") || slices.Contains([]atom.Atom{atom.B, atom.Strong, atom.Em, atom.Code}, tag)
}
