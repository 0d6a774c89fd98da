package request

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
	"golang.org/x/net/http/httpguts"

	"belay/internal/httpmsg"
	"belay/internal/lazyregexp"
)

// Edits are changes to a captured request. In each set of fields, a null value removes the field.
type Edits struct {
	Method  string `json:"method,omitempty"`
	Path    string `json:"path,omitempty"`
	Query   Fields `json:"query,omitempty"`
	Headers Fields `json:"headers,omitempty"`
	Cookies Fields `json:"cookies,omitempty"`
	JSON    Fields `json:"json,omitempty"`
	Form    Fields `json:"form,omitempty"`
	Body    Value  `json:"body,omitempty"`
	Claims  Fields `json:"jwtClaims,omitempty"`
	Alg     string `json:"jwtAlg,omitempty"`
}

// Fields are new values by name.
type Fields map[string]Value

func (f Fields) names() []string { return slices.Sorted(maps.Keys(f)) }

// Apply makes all the edits except those to a JWT, which need the JWT's real value: see Forge.
func (e Edits) Apply(r *Request) error {
	if e.Method != "" {
		r.Method = e.Method
		if !httpguts.ValidHeaderFieldName(e.Method) {
			return errors.New("method must be one word, such as GET")
		}
	}
	if err := e.editTarget(r); err != nil {
		return err
	}
	for _, name := range e.Headers.names() {
		switch value := e.Headers[name]; {
		case !httpguts.ValidHeaderFieldName(name) || strings.ContainsAny(value.Text(), "\r\n"):
			return fmt.Errorf("the header %.40q needs a plain name and a value on one line", name)
		case value.removes():
			r.Remove(name)
		default:
			r.Set(name, value.Text())
		}
	}
	if err := r.SetCookies(e.Cookies); err != nil {
		return err
	}
	return e.editBody(r)
}

func (e Edits) editTarget(r *Request) error {
	path, query, _ := strings.Cut(r.Target, "?")
	switch newPath, newQuery, hasQuery := strings.Cut(strings.NewReplacer("\r", "%0D", "\n", "%0A").Replace(e.Path), "?"); {
	case e.Path == "" && len(e.Query) == 0:
		return nil
	case e.Path == "":
	case !strings.HasPrefix(newPath, "/"):
		return errors.New("path must start with /; the request goes to the exchange's own host")
	case hasQuery:
		path, query = newPath, newQuery
	default:
		path = newPath
	}
	r.Target = path
	query = editForm(query, e.Query)
	if query != "" {
		r.Target += "?" + query
	}
	return nil
}

func editForm(form string, fields Fields) string {
	pairs := strings.FieldsFunc(form, func(r rune) bool { return r == '&' })
	escape := func(s string) string { return strings.ReplaceAll(url.QueryEscape(s), "+", "%20") }
	return strings.Join(editPairs(pairs, fields, escape), "&")
}

// editPairs sets each field at the position of its first occurrence, and drops its repeats.
func editPairs(pairs []string, fields Fields, escape func(string) string) []string {
	for _, name := range fields.names() {
		same := func(pair string) bool {
			written, _, _ := strings.Cut(pair, "=")
			plain, _ := url.QueryUnescape(written)
			return written == name || plain == name
		}
		at := slices.IndexFunc(pairs, same)
		written := escape(name)
		if at < 0 {
			at = len(pairs)
		} else {
			written, _, _ = strings.Cut(pairs[at], "=")
		}
		pairs = slices.DeleteFunc(pairs, same)
		if !fields[name].removes() {
			pairs = slices.Insert(pairs, at, written+"="+escape(fields[name].Text()))
		}
	}
	return pairs
}

// Cookies returns each cookie as name=value.
func (r Request) Cookies() []string { return httpmsg.CookiePairs(r.Values("Cookie")...) }

// SetCookies changes the named cookies, and leaves the others.
func (r *Request) SetCookies(cookies Fields) error {
	if len(cookies) == 0 {
		return nil
	}
	switch line := strings.Join(editPairs(r.Cookies(), cookies, strings.TrimSpace), "; "); {
	case strings.ContainsAny(line, "\r\n"):
		return errors.New("a cookie cannot hold a line break; percent-encode it")
	case line == "":
		r.Remove("Cookie")
	default:
		r.Set("Cookie", line)
	}
	return nil
}

// ChangesBody reports whether the edits touch the body.
func (e Edits) ChangesBody() bool { return e.Body != "" || len(e.JSON)+len(e.Form) > 0 }

func (e Edits) editBody(r *Request) (err error) {
	if e.Body != "" {
		r.Body = e.Body.Text()
	}
	const form = "application/x-www-form-urlencoded"
	switch {
	case len(e.JSON) > 0 && r.Body == "":
		r.Body = "{}"
		r.setDefaultContentType("application/json")
	case len(e.JSON) > 0 && !gjson.Valid(r.Body):
		return errors.New("the request's body is not JSON; use form, or replace it with body")
	case len(e.Form) > 0 && r.Body == "" && !r.isMultipart():
		r.setDefaultContentType(form)
	case len(e.Form) > 0 && r.isMultipart():
		return r.editMultipart(e.Form)
	case len(e.Form) > 0 && r.mediaType() != form:
		return errors.New("the request's body is not a form; use json, or replace it with body")
	}
	if len(e.Form) > 0 {
		r.Body = editForm(r.Body, e.Form)
	}
	r.Body, err = editJSON(r.Body, e.JSON)
	return err
}

func (r *Request) setDefaultContentType(mediaType string) {
	if r.Values("Content-Type") == nil {
		r.Set("Content-Type", mediaType)
	}
}

// farIndex matches an index so large that setting it would pad an array with a great many nulls.
var farIndex = lazyregexp.New(`(^|\.)\d{5,}(\.|$)`)

var urlKey = lazyregexp.New(`^https?://`)

// editJSON applies fields to a JSON document. A name is a path such as user.roles.0 or $.items[0].id. A name with dots
// is taken as one key if the document has that key, or if it is a URL, as a JWT's custom claims often are.
func editJSON(document string, fields Fields) (_ string, err error) {
	for _, name := range fields.names() {
		// The name is escaped, because a gjson query could test a guess against a hidden value.
		path := gjson.Escape(name)
		if !gjson.Get(document, path).Exists() && !urlKey().MatchString(name) {
			steps := strings.FieldsFunc(strings.TrimPrefix(name, "$."), func(r rune) bool { return strings.ContainsRune(".[]", r) })
			for i := range steps {
				steps[i] = gjson.Escape(steps[i])
			}
			path = strings.Join(steps, ".")
		}
		switch value := fields[name]; {
		case farIndex().MatchString(path) && !gjson.Get(document, path).Exists():
			err = errors.ErrUnsupported
		case value.removes():
			document, err = sjson.Delete(document, path)
		default:
			document, err = sjson.SetRaw(document, path, string(value))
		}
		if err != nil || !json.Valid([]byte(document)) {
			return "", fmt.Errorf("%.60q is no place in that JSON; write a path such as user.role or items.0.id", name)
		}
	}
	return document, nil
}
