// Package script finds the endpoints that the scripts of an exchange call, in one pass and without running them. It
// would rather miss an endpoint than list something that is not one. For a reader, it outlines a script and formats it.
package script

import (
	"bytes"
	"cmp"
	"net/http"
	"path"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"belay/internal/endpoint"
	"belay/internal/httpmsg"
	"belay/internal/needle"
)

// A Mention is an endpoint that a script names.
type Mention struct {
	Target   httpmsg.Target
	Template string // with a placeholder for whatever the script works out
	Method   string // empty if the script does not say
}

// maxMentions bounds what one exchange adds to the store.
const maxMentions = 2000

// Endpoints returns the endpoints that a script file, or the inline scripts of a page, call. An address on a host that is not
// related to the page's counts only if the script is seen to call it.
func Endpoints(x httpmsg.Exchange, related func(a, b string) bool) (found []Mention) {
	at, sources := sourcesOf(x)
	if len(sources) == 0 {
		return nil
	}
	p := parser{constants: map[string]string{}}
	for _, source := range sources {
		p.parse(source)
	}
	roots := p.roots()
	tried := map[candidate]bool{}
	listed := map[Mention]bool{}
	for _, c := range p.candidates {
		if tried[c] || !c.called && roots[c.address] || len(found) == maxMentions {
			continue
		}
		tried[c] = true
		m, ok := at.mention(c, p.base)
		if ok && !listed[m] && (c.called || m.Target == at.target || related(m.Target.Host, at.target.Host)) {
			listed[m] = true
			// Without copies, these substrings would keep the whole script in memory.
			m.Template, m.Target.Host = strings.Clone(m.Template), strings.Clone(m.Target.Host)
			found = append(found, m)
		}
	}
	return found
}

// roots returns the constants that are only the start of other addresses, such as /api/v2.
func (p *parser) roots() map[string]bool {
	roots := map[string]bool{}
	addresses := make([]string, len(p.candidates))
	for i, c := range p.candidates {
		addresses[i] = c.address
	}
	slices.Sort(addresses)
	for _, value := range p.constants {
		below := strings.TrimSuffix(value, "/") + "/"
		i, _ := slices.BinarySearch(addresses, below+unknown)
		roots[value] = i < len(addresses) && strings.HasPrefix(addresses[i], below)
	}
	return roots
}

func sourcesOf(x httpmsg.Exchange) (at page, sources []string) {
	response := httpmsg.Parse(x.Response)
	mediaType := response.MediaType()
	isPage, isScript := strings.Contains(mediaType, "html"), strings.Contains(mediaType, "script")
	if !isPage && !isScript && mediaType != "" && mediaType != "text/plain" && mediaType != "application/octet-stream" {
		return at, nil
	}
	request := httpmsg.Parse(x.Request)
	at = page{x.Target, request.Path()}
	file, _, _ := strings.Cut(at.path, "?")
	if !isPage && !isScript && path.Ext(file) != ".js" && path.Ext(file) != ".mjs" {
		return at, nil
	}
	body, _ := response.Text()
	if isPage {
		return inlineScripts(at, body)
	}
	return loadingPage(x, request), []string{string(body)}
}

// loadingPage returns the page that a script file ran in, which need not be on the file's host.
func loadingPage(x httpmsg.Exchange, request httpmsg.Message) page {
	at := page{x.Target, "/"}
	if target, _, err := httpmsg.SplitURL(request.Get("Origin")); err == nil {
		at.target = target
	}
	// The Referer of a module is the script that imports it.
	target, rest, err := httpmsg.SplitURL(request.Get("Referer"))
	if err == nil && !endpoint.Static(endpoint.Request{Method: http.MethodGet, Path: rest}) {
		return page{target, cmp.Or(rest, "/")}
	}
	return at
}

var closingTag = needle.New("</script")

// inlineScripts returns the page as its base element changes it, and the page's scripts.
func inlineScripts(at page, body []byte) (_ page, sources []string) {
	if closingTag.Index(body) < 0 {
		return at, nil
	}
	tokens := html.NewTokenizer(bytes.NewReader(body))
	for kind := tokens.Next(); kind != html.ErrorToken; kind = tokens.Next() {
		if kind != html.StartTagToken && kind != html.SelfClosingTagToken {
			continue
		}
		switch name, _ := tokens.TagName(); string(name) {
		case "base":
			if href := attribute(tokens, "href"); href != "" {
				if base, ok := at.resolve(href); ok {
					at = base
				}
			}
		case "script":
			language := strings.ToLower(attribute(tokens, "type"))
			if (language == "" || language == "module" || strings.HasSuffix(language, "script")) && tokens.Next() == html.TextToken {
				sources = append(sources, string(tokens.Raw()))
			}
		}
	}
	return at, sources
}

func attribute(tokens *html.Tokenizer, wanted string) string {
	for more := true; more; {
		var name, value []byte
		name, value, more = tokens.TagAttr()
		if string(name) == wanted {
			return string(value)
		}
	}
	return ""
}
