package postman

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"belay/burpapi/internal/export/compose"
	"belay/burpapi/internal/export/lazy"
	"belay/internal/httpmsg"
)

// A builder makes one request.
type builder struct {
	compose.Request
	variables *variables
}

func newBuilder(v *variables) *builder {
	return &builder{Request: compose.Request{Version: "HTTP/1.1"}, variables: v}
}

// text returns a string with its variables filled in.
func (b *builder) text(value gjson.Result) string {
	return b.variables.resolve(value.String(), &b.Remarks)
}

func (b *builder) build(request gjson.Result, from inherited) (httpmsg.Exchange, error) {
	address := request
	if request.IsObject() {
		address = request.Get("url")
	}
	b.Method = cmp.Or(strings.ToUpper(strings.TrimSpace(request.Get("method").String())), http.MethodGet)
	login, err := b.setURL(address)
	if err == nil {
		b.setHeaders(request.Get("header"))
		b.setAuth(from.auth, login)
		bodiless := slices.Contains([]string{"GET", "COPY", "HEAD", "PURGE", "UNLOCK"}, b.Method) && !from.keepsBody
		if body := request.Get("body"); !bodiless && !body.Get("disabled").Bool() {
			b.setBody(body)
		}
		b.Complete()
	}
	if !b.variables.spend(len(from.auth.Raw)) {
		err = ErrTooLarge
	}
	return b.Exchange(httpmsg.FromPostman), err
}

var hasScheme = lazy.Regexp(`^[A-Za-z]+://`)

func (b *builder) setURL(url gjson.Result) (login string, err error) {
	address := strings.TrimSpace(b.variables.resolve(writtenURL(url), &b.Remarks))
	if address == "" {
		return "", errors.New("it has no URL")
	}
	if !hasScheme().MatchString(address) {
		address = "http://" + address
	}
	address, _, _ = strings.Cut(address, "#")
	address, query, _ := strings.Cut(address, "?")
	login, err = b.SetURL(b.withPathVariables(address, url.Get("variable")))
	if err != nil && strings.Contains(address, "{{") {
		return "", errors.New("its host is a variable that has no value")
	}
	b.Path = escapeOutsideReferences(b.Path, "\"<>`{}")
	b.AddQuery(escapeOutsideReferences(query, `"'<>`))
	return login, err
}

// writtenURL joins the parts of a URL, which Postman trusts over its raw text.
func writtenURL(url gjson.Result) string {
	if !url.IsObject() {
		return url.String()
	}
	if !url.Get("host").Exists() {
		return url.Get("raw").String()
	}
	joined := func(before, name, separator, after string) string {
		var parts []string
		for _, part := range url.Get(name).Array() {
			parts = append(parts, cmp.Or(part.Get("value").Str, part.String()))
		}
		if parts == nil {
			return ""
		}
		return before + strings.TrimPrefix(strings.Join(parts, separator), before) + after
	}
	login := ""
	if auth := url.Get("auth"); auth.IsObject() {
		login = auth.Get("user").String() + ":" + auth.Get("password").String() + "@"
	}
	var query []string
	for _, parameter := range enabled(url.Get("query")) {
		pair := parameter.Get("key").String()
		if value := parameter.Get("value"); value.Type != gjson.Null {
			pair += "=" + value.String()
		}
		query = append(query, strings.NewReplacer("&", "%26", "#", "%23").Replace(pair))
	}
	return joined("", "protocol", "", "://") + login + joined("", "host", ".", "") + joined(":", "port", "", "") +
		joined("/", "path", "/", "") + "?" + strings.Join(query, "&")
}

var pathVariable = lazy.Regexp(`/:[^/.]+`)

func (b *builder) withPathVariables(address string, list gjson.Result) string {
	values := map[string]gjson.Result{}
	for _, variable := range enabled(list) {
		values["/:"+variable.Get("key").String()] = variable.Get("value")
	}
	return pathVariable().ReplaceAllStringFunc(address, func(segment string) string {
		value, declared := values[segment]
		if value.String() != "" && b.variables.spend(len(value.Raw)) {
			return "/" + b.text(value)
		}
		if declared {
			b.LeaveOut("the value of a path variable")
		}
		return segment
	})
}

// escapeOutsideReferences percent-encodes as Postman does, and leaves a variable with no value readable.
func escapeOutsideReferences(text, unsafe string) string {
	isUnsafe := func(c byte) bool { return compose.IsNotGraphic(c) || strings.IndexByte(unsafe, c) >= 0 }
	return strings.NewReplacer("%7B%7B", "{{", "%7D%7D", "}}").Replace(compose.Escape(text, isUnsafe))
}

func (b *builder) setHeaders(headers gjson.Result) {
	for line := range strings.Lines(headers.Str) { // the oldest exports have them as one text
		if name, value, ok := strings.Cut(line, ":"); ok && !strings.HasPrefix(name, "//") {
			b.Add(name, b.variables.resolve(strings.TrimSpace(value), &b.Remarks))
		}
	}
	for _, header := range enabled(headers) {
		if name := b.text(header.Get("key")); name != "" {
			b.Add(name, b.text(header.Get("value")))
		}
	}
}

var authKind = lazy.Regexp(`^[a-z0-9]{1,20}$`)

func (b *builder) setAuth(auth gjson.Result, loginInURL string) {
	kind := auth.Get("type").String()
	// Version 2.1 has a list of keys and values where 2.0 has an object.
	settings := auth.Map()[kind]
	get := func(key string) string {
		return cmp.Or(b.text(settings.Get(key)), b.text(settings.Get(`#(key=="`+key+`").value`)))
	}
	name, prefix, secret, inQuery := "Authorization", "", "", false
	switch kind {
	case "", "noauth":
		if loginInURL != "" {
			b.Default(name, compose.Basic(loginInURL))
		}
		return
	case "basic":
		secret = compose.Basic(get("username") + ":" + get("password"))
	case "bearer":
		prefix, secret = "Bearer ", get("token")
	case "apikey":
		name, secret, inQuery = get("key"), get("value"), get("in") == "query"
	case "oauth2":
		secret, inQuery = get("accessToken"), get("addTokenTo") == "queryParams"
		if inQuery {
			name = "access_token"
		} else {
			prefix = strings.TrimSpace(cmp.Or(get("headerPrefix"), "Bearer")) + " "
		}
	}
	switch {
	case secret == "" || name == "":
		b.LeaveOut(strings.TrimSpace("the login of type " + authKind().FindString(kind)))
	case inQuery:
		b.AddQuery(escapeOutsideReferences(name+"="+secret, `"'<>&#`))
	default:
		b.Remove(name)
		b.Add(name, prefix+secret)
	}
}

// stringOrComment serves to drop the comments that Postman allows in JSON.
var stringOrComment = lazy.Regexp(`("(?:[^"\\]|\\.)*"?)|//[^\r\n]*|/\*[\s\S]*?(?:\*/|\z)`)

func (b *builder) setBody(body gjson.Result) {
	contentType := ""
	switch body.Get("mode").Str {
	case "raw":
		language, text := body.Get("options.raw.language").Str, body.Get("raw").String()
		if given, _ := b.Get("Content-Type"); language == "json" || language == "" && strings.Contains(given, "json") {
			text = stringOrComment().ReplaceAllString(text, "$1")
		}
		b.Body, contentType = []byte(b.variables.resolve(text, &b.Remarks)), typeOfLanguage(language)
	case "urlencoded":
		var pairs []string
		for _, field := range enabled(body.Get("urlencoded")) {
			pairs = append(pairs, escapeInForm(b.text(field.Get("key")))+"="+escapeInForm(b.text(field.Get("value"))))
		}
		b.Body, contentType = []byte(strings.Join(pairs, "&")), "application/x-www-form-urlencoded"
	case "formdata":
		b.setForm(enabled(body.Get("formdata")))
	case "graphql":
		b.Body, contentType = b.graphQL(body.Get("graphql")), "application/json"
	case "file":
		b.Body = []byte(b.text(body.Get("file.content")))
		if len(b.Body) == 0 {
			b.LeaveOut("the file that is the body")
		}
	}
	if len(b.Body) > 0 {
		b.Default("Content-Type", contentType)
	}
}

func typeOfLanguage(language string) string {
	switch language {
	case "json", "javascript", "xml":
		return "application/" + language
	case "html":
		return "text/html"
	}
	return "text/plain"
}

func escapeInForm(text string) string {
	return escapeOutsideReferences(text, "!\"#$%&'()*+,/:;<=>?@[\\]^`{|}")
}

func (b *builder) setForm(list []gjson.Result) {
	var fields []compose.Field
	for _, written := range list {
		f := compose.Field{Name: b.text(written.Get("key")), Type: written.Get("contentType").String()}
		if written.Get("type").Str == "file" {
			f.FileName = compose.BaseName(cmp.Or(written.Get("src").Str, written.Get("src.0").Str))
			b.LeaveOut("the content of an uploaded file")
		} else {
			f.Value = b.text(written.Get("value"))
		}
		fields = append(fields, f)
	}
	if fields != nil {
		var boundary string
		b.Body, boundary = compose.Multipart(fields)
		b.Remove("Content-Type")
		b.Add("Content-Type", "multipart/form-data; boundary="+boundary)
	}
}

func (b *builder) graphQL(written gjson.Result) []byte {
	body := fmt.Appendf(nil, `{"query":%s`, quoted(b.text(written.Get("query"))))
	if name := b.text(written.Get("operationName")); name != "" {
		body = fmt.Appendf(body, `,"operationName":%s`, quoted(name))
	}
	if variables := b.text(written.Get("variables")); variables != "" {
		body = fmt.Appendf(body, `,"variables":%s`, variables)
	}
	return append(body, '}')
}

func quoted(text string) []byte {
	quoted, _ := jsontext.AppendQuote(nil, text) // bytes that are not UTF-8 are replaced
	return quoted
}
