// Package script finds the endpoints that the scripts of an exchange call, in one
// pass and without running them. It would rather miss one than list what is none.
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

// Version rises when more is found, so that stored traffic is read again.
const Version = 1

// maxMentions bounds what one exchange adds to the store.
const maxMentions = 2000

// Endpoints returns what a script file, or the inline scripts of a page, call.
// An address on another site counts only if it is seen to be called.
func Endpoints(x httpmsg.Exchange) []endpoint.Mention {
	return mentions(x, sameSite)
}

// Templates returns the paths of Endpoints whatever their hosts, which in a redacted exchange may be aliases.
func Templates(x httpmsg.Exchange) map[string]bool {
	templates := map[string]bool{}
	for _, m := range mentions(x, func(_, _ string) bool { return true }) {
		templates[m.Template] = true
	}
	return templates
}

func mentions(x httpmsg.Exchange, related func(a, b string) bool) (found []endpoint.Mention) {
	at, sources := sourcesOf(x)
	if len(sources) == 0 {
		return nil
	}
	r := reader{constants: map[string]string{}}
	for _, source := range sources {
		r.read(source)
	}
	roots, tried, listed := r.roots(), map[use]bool{}, map[endpoint.Mention]bool{}
	for _, u := range r.uses {
		if tried[u] || !u.called && roots[u.address] || len(found) == maxMentions {
			continue
		}
		tried[u] = true
		m, ok := at.mention(u, r.base)
		if m.Script = x.ID; ok && !listed[m] && (u.called || m.Target == at.target || related(m.Target.Host, at.target.Host)) {
			listed[m] = true
			m.Template, m.Target.Host = strings.Clone(m.Template), strings.Clone(m.Target.Host) // or they would hold the whole script
			found = append(found, m)
		}
	}
	return found
}

// roots returns the constants that other addresses only start with, such as /api/v2.
func (r *reader) roots() map[string]bool {
	roots := map[string]bool{}
	addresses := make([]string, len(r.uses))
	for i, u := range r.uses {
		addresses[i] = u.address
	}
	slices.Sort(addresses)
	for _, value := range r.constants {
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
		return inline(at, body)
	}
	return loader(x, request), []string{string(body)}
}

// loader returns the page that a script file ran in, which need not be on the file's host.
func loader(x httpmsg.Exchange, request httpmsg.Message) page {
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

// inline returns the scripts of a page, and the base that it sets.
func inline(at page, body []byte) (_ page, sources []string) {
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
				if base, ok := at.follow(href); ok {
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
		if name, value, more = tokens.TagAttr(); string(name) == wanted {
			return string(value)
		}
	}
	return ""
}
