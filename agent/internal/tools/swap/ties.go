package swap

import (
	"context"
	"net/url"
	"slices"
	"strings"

	"belay/agent/internal/request"
	"belay/internal/httpmsg"
	"belay/internal/users"
	"belay/privacy"
)

// The lengths of tokens. A shorter value under a token's name is a placeholder, such as "null" or "fetch".
const (
	shortestToken  = 8
	shortestRandom = 16 // of a value that is taken for a token by its looks
	longestToken   = 4096
)

// ties are what ties a captured request to its user.
type ties struct {
	credentials []place
	settings    []place // the cookies among those that hold no secret
	tokens      []token
	referer     refererCut
	keepsSecret bool
}

// A token is a value that a session was given to send back, or a copy of one of its credentials.
type token struct {
	field
	echoes  *users.Credential // the credential that has the same value, if any
	copied  bool              // it also stands inside another value, or in the path
	unnamed bool              // only its use says that it is a token
}

// A refererCut says how much of Referer must go for no secret to stay.
type refererCut int

const (
	cutNothing refererCut = iota
	cutQuery
	cutPath
)

func (s *Swapper) tiesOf(ctx context.Context, x httpmsg.Exchange) (*ties, error) {
	if known, found := s.ties[x.ID]; found {
		return known, nil
	}
	r, err := request.Read(string(x.Request))
	if err != nil {
		return nil, err
	}
	r.Unpack()
	carried := users.Carried(httpmsg.Parse(x.Request))
	fields := fieldsOf(r)
	own := &ties{credentials: s.credentialsIn(x, r, fields, carried)}
	for _, pair := range r.Cookies() {
		if name, value, _ := strings.Cut(pair, "="); !s.namesSecret(name) || !mayBeToken(httpmsg.Unescape(value, false)) {
			own.settings = append(own.settings, place{inCookie, name})
		}
	}
	own.tokens, err = s.tokensIn(ctx, x, fields, carried)
	if err != nil {
		return nil, err
	}
	own.tokens = append(own.tokens, s.copiesIn(r, fields, carried, own.tokens)...)
	if _, address, _ := httpmsg.SplitURL(r.Get("Referer")); !s.mayBeGuess(x, address) {
		own.referer = s.refererCut(address)
	}
	own.keepsSecret = s.keepsSecret(r, own)
	s.ties[x.ID] = own
	return own, nil
}

// mayBeGuess reports whether a model wrote a value of x's in the clear. What becomes of such a value must not depend on
// whether it is a known secret.
func (s *Swapper) mayBeGuess(x httpmsg.Exchange, value string) bool {
	return x.Draft.Text != "" && s.redactor.ShowsDraft(x.Draft) && holds(x.Draft.Text, value) && !holds(x.Draft.Base, value)
}

// credentialsIn asks the redactor about each header, so that nothing which it takes for a credential is left once these are gone.
func (s *Swapper) credentialsIn(x httpmsg.Exchange, r request.Request, fields []field, carried []users.Credential) (all []place) {
	for _, pair := range r.Cookies() {
		if name, _, _ := strings.Cut(pair, "="); name != "" && !users.IsNeutralCookie(name) {
			all = append(all, place{inCookie, name})
		}
	}
	for _, f := range fields {
		if f.in != inHeader || !s.isCredential(f.name, f.value) {
			continue
		}
		if !s.mayBeGuess(x, f.value) || privacy.IsCredential(httpmsg.Header{Name: f.name, Value: f.value}) {
			all = append(all, f.place)
		}
	}
	for _, c := range carried {
		if c.In == users.InQuery {
			all = append(all, placeOf(c))
		}
	}
	return all
}

func (s *Swapper) isCredential(name, value string) bool {
	h := httpmsg.Header{Name: name, Value: value}
	is, known := s.secret[h]
	if !known {
		is = s.redactor.IsCredential(h)
		s.secret[h] = is
	}
	return is
}

// namesSecret reports whether a name says that its value is a secret.
func (s *Swapper) namesSecret(name string) bool {
	return users.IsCSRF(name) || s.isCredential(name, "x")
}

func (s *Swapper) tokensIn(
	ctx context.Context, x httpmsg.Exchange, fields []field, carried []users.Credential,
) (all []token, err error) {
	for _, f := range slices.Concat(fields, nestedFields(fields)) {
		if !mayBeToken(f.value) || slices.ContainsFunc(all, func(t token) bool { return t.place == f.place }) {
			continue
		}
		t := token{field: f}
		guess := s.mayBeGuess(x, f.value)
		if !guess {
			t.echoes = s.echoed(f, carried)
		}
		t.copied = slices.ContainsFunc(fields, func(other field) bool {
			return other.in != inHeader && other.value != f.value && holds(other.value, f.value)
		})
		is := users.IsCSRF(f.name) || t.echoes != nil
		if !is && !guess {
			t.unnamed = !s.namesSecret(f.name)
			is, err = s.isUsedAsToken(ctx, x, t)
			if err != nil {
				return nil, err
			}
		}
		if is {
			all = append(all, t)
		}
	}
	return all, nil
}

func mayBeToken(value string) bool {
	return len(value) >= shortestToken && len(value) <= longestToken && value != "undefined" &&
		!strings.ContainsAny(value, " \t\r\n\"<>{}@")
}

func holds(text, value string) bool {
	return strings.Contains(text, value) || strings.Contains(text, url.QueryEscape(value))
}

// nestedFields returns the fields of JSON that is itself the value of a parameter.
func nestedFields(fields []field) (nested []field) {
	for _, f := range fields {
		if f.in != inHeader && strings.HasPrefix(f.value, "{") {
			nested = append(nested, fieldsOf(request.Request{Method: "POST", Target: "/", Body: f.value})...)
		}
	}
	return nested
}

// echoed returns the credential that a field repeats, if any. A cookie such as last_project may hold what the request is
// about, so one of the two must be named as a secret.
func (s *Swapper) echoed(f field, carried []users.Credential) *users.Credential {
	for _, c := range carried {
		if f.value != c.Secret && f.value != httpmsg.Unescape(c.Secret, false) || placeOf(c).equals(f.place) {
			continue
		}
		// Of a cookie and a header with one value, the header is the copy.
		mayBeSource := c.In == users.InCookie || f.in != inHeader && !users.IsCSRF(c.Name)
		if mayBeSource && (users.IsCSRF(f.name) || len(f.value) >= shortestRandom && s.namesSecret(c.Name)) {
			return &c
		}
	}
	return nil
}

// isUsedAsToken judges a secret whose name does not say CSRF by where its session got it. A token is handed out in a hidden
// field or with every page, and never by a page that was asked for with it, as the token of an invitation is.
func (s *Swapper) isUsedAsToken(ctx context.Context, x httpmsg.Exchange, t token) (bool, error) {
	if t.unnamed && (t.in == inQuery || len(t.value) < shortestRandom || isUUID(t.value) || !s.isCredential(t.name, t.value)) {
		return false, nil
	}
	origins, err := s.pages.origins(ctx, x.ID, t.value)
	if err != nil || slices.ContainsFunc(origins, func(m mention) bool { return holds(m.page.address, t.value) }) {
		return false, err
	}
	hidden := slices.ContainsFunc(origins, func(m mention) bool { return m.hidden })
	widespread := slices.ContainsFunc(origins, func(m mention) bool { return m.page.path != origins[0].page.path })
	if t.unnamed {
		return hidden && widespread, nil
	}
	return hidden || widespread && t.in != inHeader, nil
}

func isUUID(value string) bool { return len(value) == 36 && strings.Count(value, "-") == 4 }

// copiesIn finds the credentials that also stand in the path, as in ;jsessionid=, or inside a parameter.
func (s *Swapper) copiesIn(r request.Request, fields []field, carried []users.Credential, known []token) (copies []token) {
	path, _, _ := strings.Cut(r.Target, "?")
	for _, c := range carried {
		value := httpmsg.Unescape(c.Secret, false)
		inside := func(f field) bool { return f.in != inHeader && f.value != value && holds(f.value, value) }
		if len(value) < shortestRandom || !mayBeToken(value) || !holds(path, value) && !slices.ContainsFunc(fields, inside) {
			continue
		}
		if s.namesSecret(c.Name) && !slices.ContainsFunc(known, func(t token) bool { return t.value == value && t.copied }) {
			copies = append(copies, token{field: field{place{inJSON, c.Name}, value}, echoes: &c, copied: true})
		}
	}
	return copies
}

// replaceIn puts a value in a token's place, or removes the token if the value is empty. Old is the token's own stand-in.
func (t token) replaceIn(r *request.Request, old, written string) {
	if written == "" {
		t.remove(r)
	} else {
		t.set(r, written)
	}
	if !t.copied {
		return
	}
	escaped := url.QueryEscape(t.value)
	for _, spelling := range []string{old, t.value, escaped, url.QueryEscape(escaped)} {
		if spelling != "" {
			r.Target = strings.ReplaceAll(r.Target, spelling, written)
			r.Body = strings.ReplaceAll(r.Body, spelling, written)
		}
	}
}

func (own *ties) hasTokenAt(at place) bool {
	return slices.ContainsFunc(own.tokens, func(t token) bool { return t.equals(at) })
}

// missingFrom names the request's credentials that an identity lacks. A known session of the same kind has the cookies that
// it needs, so one that only holds a setting or a message does not count.
func (own *ties) missingFrom(who identity) (names []string) {
	whole := who.SameKind && who.Session.ID != 0
	for _, at := range own.credentials {
		needless := at.in == inCookie &&
			(users.IsPerBrowserCookie(at.name) || whole && (users.IsCSRF(at.name) || slices.Contains(own.settings, at)))
		has := slices.ContainsFunc(who.Credentials, func(c users.Credential) bool { return placeOf(c).equals(at) })
		if !has && !needless && !own.hasTokenAt(at) {
			names = append(names, at.name)
		}
	}
	return names
}

func (s *Swapper) refererCut(address string) refererCut {
	path, _, _ := strings.Cut(address, "?")
	switch {
	case address == "" || !s.holdsSecret(address):
		return cutNothing
	case path != address && !s.holdsSecret(path):
		return cutQuery
	}
	return cutPath
}

func (s *Swapper) holdsSecret(address string) bool {
	key := httpmsg.Header{Value: address}
	is, known := s.secret[key]
	if !known {
		is = s.redactor.HoldsSecret("GET " + address + " HTTP/1.1\r\n\r\n")
		s.secret[key] = is
	}
	return is
}

// trimReferer keeps Referer's origin, which guards against CSRF may ask for.
func (own *ties) trimReferer(r *request.Request) {
	referer := r.Get("Referer")
	if own.referer == cutNothing || referer == "" {
		return
	}
	referer, _, _ = strings.Cut(referer, "?")
	if pieces := strings.SplitAfterN(referer, "/", 4); own.referer == cutPath && len(pieces) == 4 {
		referer = strings.Join(pieces[:3], "")
	}
	r.Set("Referer", referer)
}

// keepsSecret reports whether a request's URL or body holds a secret besides its ties.
func (s *Swapper) keepsSecret(r request.Request, own *ties) bool {
	rest := request.Request{Method: "POST", Target: r.Target, Version: "HTTP/1.1", Body: r.Body}
	if _, path, err := httpmsg.SplitURL(r.Target); err == nil { // the tester may have hidden the host's name
		rest.Target = path
	}
	if r.Body != "" {
		rest.Set("Content-Type", r.Get("Content-Type"))
	}
	for _, t := range own.tokens {
		t.replaceIn(&rest, "", "")
	}
	for _, f := range fieldsOf(rest) {
		if f.in == inQuery && (isCacheBuster(f.name) || slices.Contains(own.credentials, f.place)) {
			f.remove(&rest)
		}
	}
	if s.holdsSecret(rest.Target) {
		return true
	}
	if !strings.HasPrefix(strings.ToLower(rest.Get("Content-Type")), "multipart/") {
		return rest.Body != "" && s.redactor.HoldsSecret(rest.String())
	}
	// A random boundary and an uploaded file admit nobody.
	return slices.ContainsFunc(fieldsOf(rest), func(f field) bool {
		return f.in == inMultipart && mayBeToken(f.value) && s.redactor.HoldsSecret(place{inForm, f.name}.holding(f.value).alone())
	})
}

func isCacheBuster(name string) bool {
	return slices.Contains([]string{
		"_", "_t", "_ts", "_dc", "_rsc", "v", "ver", "version", "ts", "timestamp", "cb", "cachebust", "cachebuster", "nocache",
		"rand", "random", "rnd",
	}, strings.ToLower(name))
}
