package script

import (
	"net/http"
	"path"
	"slices"
	"strings"

	"belay/internal/endpoint"
	"belay/internal/httpmsg"
)

// A page is where a script runs, and so what its addresses are relative to.
type page struct {
	target httpmsg.Target
	path   string
}

// resolve resolves an address as a browser does.
func (p page) resolve(address string) (page, bool) {
	if strings.HasPrefix(address, "//") {
		address = p.target.Scheme() + ":" + address
	}
	switch first, _, _ := strings.Cut(address, "/"); {
	case strings.HasSuffix(first, ":"):
		target, rest, err := httpmsg.SplitURL(address)
		return page{target, rest}, err == nil
	case first != "":
		folder, _, _ := strings.Cut(p.path, "?")
		address = folder[:strings.LastIndexByte(folder, '/')+1] + address
	}
	return page{p.target, address}, true
}

// mention returns the endpoint that a candidate names, unless the candidate is probably not an address.
func (p page) mention(c candidate, base string) (m Mention, ok bool) {
	address := c.address[:strings.IndexAny(c.address+"?", "?#")]
	rest, afterUnknown := strings.CutPrefix(address, unknown+"/")
	if afterUnknown { // the address starts with an origin or a root that is set elsewhere
		address = "/" + rest
	}
	if !isAddress(address) || !c.isLikely(address, afterUnknown) {
		return m, false
	}
	relativeToBase := base != "" && !strings.Contains(address, "//") && (afterUnknown || c.usesBase())
	if relativeToBase && !strings.HasPrefix(address, base+"/") {
		address = strings.TrimSuffix(strings.TrimPrefix(base, unknown), "/") + "/" + strings.TrimPrefix(address, "/")
	}
	at, ok := p.resolve(address)
	m = Mention{Target: at.target, Template: templateOf(at.path), Method: c.method}
	named := strings.Trim(strings.ReplaceAll(m.Template, "{id}", ""), "/") != ""
	return m, ok && named && !endpoint.Static(endpoint.Request{Method: http.MethodGet, Path: m.Template})
}

// usesBase reports whether the call puts a base URL before its address. A client such as axios does; the browser's own
// functions and jQuery do not.
func (c candidate) usesBase() bool {
	return c.client != "" && !slices.Contains([]string{".$", ".jQuery", ".navigator"}, c.client)
}

func (c candidate) isLikely(address string, afterUnknown bool) bool {
	switch rooted := strings.HasPrefix(address, "/") || strings.Contains(address, "://"); {
	case !c.called:
		return looksLikeAPI(address) && (rooted || strings.HasPrefix(address, "api/"))
	case rooted:
		return !afterUnknown || !strings.HasPrefix(address, "/"+unknown)
	case strings.HasPrefix(address, unknown):
		return false
	case c.client == "": // a plain function such as fetch, which only makes requests
		return true
	}
	// A Map has get and delete too, so the object's name or the address must suggest a request.
	client := strings.ToLower(c.client)
	return looksLikeAPI(address) || containsAny(client, "http", "axios", "api") || !c.usesBase() && strings.Contains(address, "/")
}

func isAddress(text string) bool {
	first, _, _ := strings.Cut(text, "/")
	return text != "" && !strings.Contains(strings.TrimSuffix(first, ":"), ":") && !strings.ContainsFunc(text, func(r rune) bool {
		return r != 0 && (r <= ' ' || strings.ContainsRune(`"'<>\^|*()`+"`\x7f\ufffd", r))
	})
}

// looksLikeAPI reports whether a string that is not seen to be called is the address of an API all the same.
func looksLikeAPI(address string) bool {
	if slices.Contains([]string{".php", ".asp", ".aspx", ".ashx", ".asmx", ".jsp", ".do", ".action", ".cgi"}, path.Ext(address)) {
		return true
	}
	// These are the source files of a bundle.
	if slices.Contains([]string{".ts", ".tsx", ".jsx", ".vue", ".svelte", ".scss", ".less", ".md"}, path.Ext(address)) {
		return false
	}
	for segment := range strings.SplitSeq(strings.ToLower(address), "/") {
		switch segment {
		case "api", "rest", "graphql", "gql", "ajax", "rpc", "admin", "internal", "auth", "oauth", "oauth2", "wp-json",
			"v1", "v2", "v3", "v4":
			return strings.Contains(address, "/")
		}
		if strings.HasPrefix(segment, "api.") && strings.Contains(address, "//"+segment) {
			return true
		}
	}
	return false
}

// templateOf gives a placeholder to each segment that the script computes.
func templateOf(address string) string {
	segments := strings.Split(path.Clean("/"+address), "/")
	for i, segment := range segments {
		stem := strings.TrimRight(segment, unknown)
		endsInName := stem != "" && !strings.Contains(stem, unknown) && isWordByte(stem[len(stem)-1]) && stem[0] != ':'
		switch {
		case i == len(segments)-1 && endsInName:
			segments[i] = stem // what a script appends to a whole name is a query
		case strings.Contains(segment, unknown) || strings.HasPrefix(segment, ":") || strings.Contains(segment, "{"):
			segments[i] = "0" + strings.TrimSuffix(path.Ext(segment[strings.LastIndex(segment, unknown)+1:]), "}")
		}
	}
	return endpoint.Template(strings.Join(segments, "/"))
}

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}
