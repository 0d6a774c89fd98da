package local

import (
	"net/http"
	"slices"
	"strings"

	"belay/internal/endpoint"
	"belay/internal/httpmsg"
	"belay/privacy"
)

// maxParameters bounds how many parameters, cookies or secrets of one exchange are looked at, and so the searches of
// its body.
const maxParameters = 50

// An exchange is parsed once for all the checks.
type exchange struct {
	httpmsg.Exchange
	sharedState
	request, response httpmsg.Message
	method, mediaType string
	path              string // without the query
	status            int
	inputs            []httpmsg.Param // those of the URL and the body that have a value
	cookies           []httpmsg.Param // those of the request
	body              []byte          // the response's, as text; empty if it is binary

	// These are needed by several checks, but for few exchanges, so they are computed on first use.
	page       lazy[*page]
	echoes     lazy[[]echo]
	tokens     lazy[[]foundJWT]
	inURL      lazy[[]secret]
	inScript   lazy[[]secret]
	setCookies lazy[[]setCookie]
	personal   lazy[string]
	endpoint   lazy[string]
	credential lazy[bool]
}

type lazy[T any] struct {
	value T
	done  bool
}

func (l *lazy[T]) get(x *exchange, compute func(*exchange) T) T {
	if !l.done {
		l.value = compute(x)
		l.done = true
	}
	return l.value
}

func parse(raw httpmsg.Exchange) *exchange {
	x := &exchange{Exchange: raw, request: httpmsg.Parse(raw.Request), response: httpmsg.Parse(raw.Response)}
	x.method = x.request.Method()
	x.status = x.response.Status()
	x.mediaType = x.response.MediaType()
	x.path, _, _ = strings.Cut(x.request.Path(), "?")
	if !startsWithAny(x.mediaType, "image/", "font/", "audio/", "video/") {
		x.body, _ = x.response.Text()
	}
	for p := range x.request.Params() {
		switch {
		case p.Value == "":
		case p.Type != httpmsg.InCookie:
			x.inputs = append(x.inputs, p)
		case len(x.cookies) < maxParameters:
			x.cookies = append(x.cookies, p)
		}
		if len(x.inputs) == maxParameters {
			break
		}
	}
	return x
}

// template returns the exchange's endpoint, which holds no secret that stands in the path.
func (x *exchange) template() string {
	return x.endpoint.get(x, func(x *exchange) string {
		return withoutSecrets(endpoint.Template(x.path), x.path, x.inURL.get(x, findSecretsInURL))
	})
}

// isPage reports whether a browser would show the body as HTML.
func (x *exchange) isPage() bool {
	return (x.mediaType == "text/html" || x.mediaType == "application/xhtml+xml") && len(x.body) > 0 && x.status/100 != 3 &&
		!strings.HasPrefix(strings.ToLower(x.response.Get("Content-Disposition")), "attachment")
}

func (x *exchange) isJSON() bool { return strings.Contains(x.mediaType, "json") }

func (x *exchange) isScript() bool { return containsAny(x.mediaType, "javascript", "ecmascript") }

func (x *exchange) isStatic() bool {
	return endpoint.Static(endpoint.Request{Method: x.method, Path: x.path})
}

func (x *exchange) isOK() bool { return x.status == http.StatusOK }

// hasWholeHead reports whether the response's head is complete, so that a header that is absent was really not sent.
func (x *exchange) hasWholeHead() bool {
	return !x.Partial.Response || len(x.response.Body) > 0 || x.response.LacksBody()
}

// usesTLS and usesPlainHTTP are both false if the scheme is a guess. Plain HTTP to loopback does not count, because
// browsers trust it.
func (x *exchange) usesTLS() bool { return x.Target.TLS && !x.Guessed }
func (x *exchange) usesPlainHTTP() bool {
	return !x.Target.TLS && !x.Guessed && !httpmsg.TrustedWithoutTLS(x.Target.Host)
}

func (x *exchange) hasCredentials() bool { return len(x.cookies) > 0 || x.hasCredentialHeader() }

// hasCredentialHeader reports whether a header of the request may say who is asking.
func (x *exchange) hasCredentialHeader() bool {
	return x.credential.get(x, func(x *exchange) bool { return slices.ContainsFunc(x.request.Headers, privacy.IsCredential) })
}

// sessionCookieName returns the name of the request's session cookie, if it has one.
func (x *exchange) sessionCookieName() string {
	for _, cookie := range x.cookies {
		if isSessionName(cookie.Name) {
			return cookie.Name
		}
	}
	return ""
}

// isOtherSite reports whether an address is on another site.
func (x *exchange) isOtherSite(address string) bool {
	host := hostOf(address)
	return host != "" && httpmsg.Site(host) != httpmsg.Site(x.Target.Host)
}

// hostOf returns "" for an address that names no host.
func hostOf(address string) string {
	if strings.HasPrefix(address, "//") {
		address = "https:" + address
	}
	target, _, _ := httpmsg.SplitURL(address)
	return strings.ToLower(target.Host)
}

// lowerHeader returns all the values of a response header as one list, in lower case.
func (x *exchange) lowerHeader(name string) string {
	return strings.ToLower(strings.Join(x.response.Values(name), ","))
}

// headerLine returns the first header of that name as it was written, for a quote.
func headerLine(m httpmsg.Message, name string) string {
	for _, h := range m.Headers {
		if strings.EqualFold(h.Name, name) {
			return h.Name + ": " + h.Value
		}
	}
	return ""
}

// quote returns a parameter of the request together with its name, as written.
func (x *exchange) quote(p httpmsg.Param) string {
	return string(x.Request[max(0, p.Start-len(p.Name)-1):p.End])
}
