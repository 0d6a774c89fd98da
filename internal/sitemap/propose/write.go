package propose

import (
	"bytes"
	"cmp"
	"fmt"
	"mime/multipart"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"belay/internal/httpmsg"
	"belay/internal/openapi"
	"belay/internal/sitemap/mention"
)

// A writer writes the request for a mention whose values are filled in. All of those come from the target, so each is encoded
// for its place.
type writer struct {
	mention.Mention
	target httpmsg.Target
	base   httpmsg.Exchange // that lends its headers; it may be the zero exchange
	page   httpmsg.Exchange // that has the link or the form, if any
}

func (w writer) request() []byte {
	body, mediaType := w.body()
	base := httpmsg.Parse(w.base.Request)
	var out bytes.Buffer
	fmt.Fprintf(&out, "%s %s %s\r\n", w.Method, w.pathAndQuery(), cmp.Or(base.Version(), "HTTP/1.1"))
	header := func(name, value string) {
		if value != "" && httpguts.ValidHeaderFieldName(name) && httpguts.ValidHeaderFieldValue(value) {
			fmt.Fprintf(&out, "%s: %s\r\n", name, value)
		}
	}
	header("Host", cmp.Or(base.Get("Host"), w.target.Authority()))
	for _, h := range base.Headers {
		if isLent(h.Name) {
			header(h.Name, h.Value)
		}
	}
	for _, in := range w.inputs("header") {
		if base.Get(in.Name) == "" && isLent(in.Name) {
			header(in.Name, in.Value)
		}
	}
	header("Cookie", w.cookies(base))
	origin, referer := base.Get("Origin"), base.Get("Referer")
	if w.page.ID != 0 {
		origin, referer = "", w.page.Target.URL(httpmsg.Parse(w.page.Request).Path())
		if w.Method != http.MethodGet {
			origin = w.page.Target.URL("")
		}
	}
	header("Origin", origin)
	header("Referer", referer)
	header("Content-Type", mediaType)
	if body != "" || slices.Contains([]string{http.MethodPost, http.MethodPut, http.MethodPatch}, w.Method) {
		header("Content-Length", fmt.Sprint(len(body)))
	}
	return append(out.Bytes(), "\r\n"+body...)
}

// isLent reports whether a header says something about the client, and not about one request.
func isLent(name string) bool {
	name = strings.ToLower(name)
	const starts = "host cookie origin referer content- transfer- if- range expect sec- upgrade connection proxy-connection " +
		"x-http-method access-control-"
	return !slices.ContainsFunc(strings.Fields(starts), func(start string) bool { return strings.HasPrefix(name, start) })
}

// inputs returns those that a first request has in one place.
func (w writer) inputs(places ...string) []mention.Input {
	return slices.DeleteFunc(slices.Clone(w.Inputs), func(in mention.Input) bool {
		return in.Optional || !slices.Contains(places, in.In)
	})
}

func encode(inputs []mention.Input) string {
	pairs := make([]string, len(inputs))
	for i, in := range inputs {
		pairs[i] = url.QueryEscape(in.Name) + "=" + url.QueryEscape(in.Value)
	}
	return strings.Join(pairs, "&")
}

func (w writer) pathAndQuery() string {
	var path strings.Builder
	for _, c := range []byte(w.Path) {
		if c <= ' ' || c >= 0x7f || c == '#' {
			fmt.Fprintf(&path, "%%%02X", c)
		} else {
			path.WriteByte(c)
		}
	}
	switch query := encode(w.inputs("query")); {
	case query == "":
		return path.String()
	case strings.Contains(w.Path, "?"):
		return path.String() + "&" + query
	default:
		return path.String() + "?" + query
	}
}

// cookies returns those that a browser would hold after the base's response, which may have set the one that a form needs.
func (w writer) cookies(base httpmsg.Message) string {
	pairs := httpmsg.CookiePairs(base.Values("Cookie")...)
	for _, header := range httpmsg.Parse(w.base.Response).Values("Set-Cookie") {
		c, ok := httpmsg.ReadSetCookie(header, w.base.Target.Host, base.Path(), w.base.Time)
		if !ok || !c.GoesTo(w.target.Host, w.Path) {
			continue
		}
		pairs = slices.DeleteFunc(pairs, func(pair string) bool { return strings.HasPrefix(pair, c.Name+"=") })
		if !c.Deleted {
			pairs = append(pairs, c.Name+"="+c.Value)
		}
	}
	return strings.Join(pairs, "; ")
}

func (w writer) body() (body, mediaType string) {
	switch w.MediaType {
	case openapi.Form:
		return encode(w.inputs("form", "file")), w.MediaType
	case openapi.Multipart:
		return w.multipartBody()
	}
	return w.JSON, w.MediaType
}

// multipartBody gives each file a word of text. It writes to memory, which cannot fail.
func (w writer) multipartBody() (body, mediaType string) {
	var out strings.Builder
	form := multipart.NewWriter(&out)
	_ = form.SetBoundary("belay-form-boundary")
	for _, in := range w.inputs("form", "file") {
		if in.In == "file" {
			file, _ := form.CreateFormFile(in.Name, "test.txt")
			_, _ = file.Write([]byte("test"))
		} else {
			_ = form.WriteField(in.Name, in.Value)
		}
	}
	_ = form.Close()
	return out.String(), form.FormDataContentType()
}
