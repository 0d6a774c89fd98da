package briefing

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"belay/internal/httpmsg"
)

const (
	maxClues    = 4   // for one host
	maxClueSize = 100 // bytes; a longer value is left out, since a part of it could be a part of a secret
	pageEnds    = 24 << 10
)

// A clue names a piece of software.
type clue struct {
	header string // that held value; empty if it comes from a page or from the signs
	value  string
	rank   int // the least is nearest to the application
}

// The ranks of clues.
const (
	namesItself = iota
	showsSign
	inHeader
)

// clues are those of one host, each once.
type clues []clue

func (all *clues) add(c clue) {
	if c.value != "" && len(c.value) <= maxClueSize && !slices.Contains(*all, c) {
		*all = append(*all, c)
	}
}

func (all *clues) read(x httpmsg.Exchange) {
	request, response := httpmsg.Parse(x.Request), httpmsg.Parse(x.Response)
	var headers, cookies []string
	for _, h := range response.Headers {
		name := strings.ToLower(h.Name)
		headers = append(headers, name)
		switch {
		case name == "set-cookie":
			cookies = append(cookies, h.Value)
		case isBanner(name):
			all.add(clue{header: name, value: h.Value, rank: inHeader})
		case strings.HasPrefix(name, "x-") && strings.HasSuffix(name, "-version"):
			all.add(clue{header: name, value: h.Value, rank: namesItself})
		}
	}
	for _, line := range request.Values("Cookie") {
		cookies = append(cookies, strings.Split(line, ";")...)
	}
	for i, cookie := range cookies {
		name, _, _ := strings.Cut(cookie, "=")
		cookies[i] = strings.TrimSpace(name) + "="
	}
	var markup string
	if response.MediaType() == "text/html" {
		markup = all.readPage(response.Readable())
	}
	for _, s := range signs() {
		if s.shows(headers, cookies, request.Path(), markup) {
			all.add(clue{value: s.name, rank: showsSign})
		}
	}
}

// isBanner reports whether a header, in lower case, exists to name software.
func isBanner(header string) bool {
	return header == "server" || header == "x-powered-by" || header == "x-generator"
}

// readPage takes the clues from a page's start and end. It returns their tags and scripts, without the text that visitors write.
func (all *clues) readPage(page []byte) string {
	if len(page) > 2*pageEnds {
		page = slices.Concat(page[:pageEnds], []byte(`"'></script></style>--><`), page[len(page)-pageEnds:])
	}
	var markup strings.Builder
	inCode, credited := false, false // the token before was a script's or the title's tag; it ended in "powered by"
	for tokens := html.NewTokenizer(bytes.NewReader(page)); ; {
		switch tokens.Next() {
		case html.ErrorToken:
			return markup.String()
		case html.StartTagToken, html.SelfClosingTagToken:
			markup.Write(tokens.Raw())
			name, _ := tokens.TagName()
			inCode = string(name) == "script" || string(name) == "title"
			if string(name) == "meta" {
				all.add(clue{value: generatorIn(tokens), rank: namesItself})
			}
		case html.TextToken:
			text := strings.TrimSpace(string(tokens.Text()))
			switch {
			case inCode:
				markup.WriteString(text)
			case text != "":
				credited = all.readCredit(text, credited)
			}
		default:
			inCode = false
		}
	}
}

// readCredit takes the name from a text such as "Powered by Redmine". It reports whether the name is still to come.
func (all *clues) readCredit(text string, nameIsDue bool) bool {
	const credit, longestLead, mostWords = "powered by", len("is proudly "), 3
	if !nameIsDue {
		at := strings.Index(strings.ToLower(text[:min(len(text), longestLead+len(credit))]), credit)
		if at < 0 || at+len(credit) > len(text) {
			return false
		}
		text = strings.TrimSpace(text[at+len(credit):])
	}
	if len(strings.Fields(text)) <= mostWords {
		all.add(clue{value: text, rank: namesItself})
	}
	return text == ""
}

func generatorIn(meta *html.Tokenizer) (content string) {
	isGenerator := false
	for more := true; more; {
		var key, value []byte
		key, value, more = meta.TagAttr()
		switch string(key) {
		case "name":
			isGenerator = strings.EqualFold(string(value), "generator")
		case "content":
			content = strings.TrimSpace(string(value))
		}
	}
	if !isGenerator {
		return ""
	}
	return content
}

// best returns the clues that are nearest to the application, without a bare name that another clue has with its version.
func (all clues) best() (kept []clue) {
	slices.SortStableFunc(all, func(a, b clue) int { return cmp.Compare(a.rank, b.rank) })
	for i, c := range all {
		name := strings.ToLower(c.value)
		saysMore := func(other clue) bool {
			said := strings.ToLower(other.header + other.value)
			return strings.Contains(said, name) && (len(said) > len(name) || slices.Index(all, other) < i)
		}
		if c.header != "" || !slices.ContainsFunc(all, saysMore) {
			kept = append(kept, c)
		}
	}
	return kept[:min(len(kept), maxClues)]
}
