package script

import (
	"cmp"
	"net/http"
	"path"
	"slices"
	"strings"

	"golang.org/x/net/publicsuffix"

	"belay/internal/endpoint"
	"belay/internal/httpmsg"
)

// A page is where a script runs, and so what its addresses are relative to.
type page struct {
	target httpmsg.Target
	path   string
}

// follow resolves an address as a browser does.
func (p page) follow(address string) (page, bool) {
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

// mention returns the endpoint of a use, unless it is more likely no address at all.
func (p page) mention(u use, base string) (m endpoint.Mention, ok bool) {
	address := u.address[:strings.IndexAny(u.address+"?", "?#")]
	rest, afterUnknown := strings.CutPrefix(address, unknown+"/")
	if afterUnknown { // an origin or a root that is set elsewhere
		address = "/" + rest
	}
	if !isAddress(address) || !u.isLikely(address, afterUnknown) {
		return m, false
	}
	if base != "" && !strings.Contains(address, "//") && (afterUnknown || u.usesBase()) && !strings.HasPrefix(address, base+"/") {
		address = strings.TrimSuffix(strings.TrimPrefix(base, unknown), "/") + "/" + strings.TrimPrefix(address, "/")
	}
	at, ok := p.follow(address)
	m = endpoint.Mention{Target: at.target, Template: templateOf(at.path), Method: u.method}
	named := strings.Trim(strings.ReplaceAll(m.Template, "{id}", ""), "/") != ""
	return m, ok && named && !endpoint.Static(endpoint.Request{Method: http.MethodGet, Path: m.Template})
}

// usesBase is true of a client such as axios, and false of the browser's own and jQuery.
func (u use) usesBase() bool {
	return u.client != "" && !slices.Contains([]string{".$", ".jQuery", ".navigator"}, u.client)
}

func (u use) isLikely(address string, afterUnknown bool) bool {
	switch rooted := strings.HasPrefix(address, "/") || strings.Contains(address, "://"); {
	case !u.called:
		return looksLikeAPI(address) && (rooted || strings.HasPrefix(address, "api/"))
	case rooted:
		return !afterUnknown || !strings.HasPrefix(address, "/"+unknown)
	case strings.HasPrefix(address, unknown):
		return false
	case u.client == "": // only a request is called so
		return true
	}
	// A map has get and delete too.
	client := strings.ToLower(u.client)
	return looksLikeAPI(address) || slices.ContainsFunc([]string{"http", "axios", "api"}, func(part string) bool { return strings.Contains(client, part) }) ||
		!u.usesBase() && strings.Contains(address, "/")
}

func isAddress(text string) bool {
	first, _, _ := strings.Cut(text, "/")
	return text != "" && !strings.Contains(strings.TrimSuffix(first, ":"), ":") && !strings.ContainsFunc(text, func(r rune) bool {
		return r != 0 && (r <= ' ' || strings.ContainsRune(`"'<>\^|*()`+"`\x7f\ufffd", r))
	})
}

// looksLikeAPI reports whether an address that nothing is seen to call is one all the same.
func looksLikeAPI(address string) bool {
	if slices.Contains([]string{".php", ".asp", ".aspx", ".ashx", ".asmx", ".jsp", ".do", ".action", ".cgi"}, path.Ext(address)) {
		return true
	}
	if slices.Contains([]string{".ts", ".tsx", ".jsx", ".vue", ".svelte", ".scss", ".less", ".md"}, path.Ext(address)) { // a bundle's sources
		return false
	}
	for segment := range strings.SplitSeq(strings.ToLower(address), "/") {
		switch segment {
		case "api", "rest", "graphql", "gql", "ajax", "rpc", "admin", "internal", "auth", "oauth", "oauth2", "wp-json", "v1", "v2", "v3", "v4":
			return strings.Contains(address, "/")
		}
		if strings.HasPrefix(segment, "api.") && strings.Contains(address, "//"+segment) {
			return true
		}
	}
	return false
}

// templateOf gives a placeholder to each segment that the script works out.
func templateOf(address string) string {
	segments := strings.Split(path.Clean("/"+address), "/")
	for i, segment := range segments {
		stem := strings.TrimRight(segment, unknown)
		switch {
		case i == len(segments)-1 && stem != "" && !strings.Contains(stem, unknown) && isWordByte(stem[len(stem)-1]) && stem[0] != ':':
			segments[i] = stem // what is added to a whole name is a query
		case strings.Contains(segment, unknown) || strings.HasPrefix(segment, ":") || strings.Contains(segment, "{"):
			segments[i] = "0" + strings.TrimSuffix(path.Ext(segment[strings.LastIndex(segment, unknown)+1:]), "}")
		}
	}
	return endpoint.Template(strings.Join(segments, "/"))
}

func sameSite(a, b string) bool {
	site := func(host string) string {
		name, _ := publicsuffix.EffectiveTLDPlusOne(host)
		return cmp.Or(name, host)
	}
	return site(a) == site(b)
}
