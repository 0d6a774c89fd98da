package command

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"belay/burpapi/internal/export/compose"
	"belay/burpapi/internal/export/lazy"
	"belay/burpapi/internal/export/shell"
	"belay/internal/httpmsg"
)

// userAgent stands for curl's own, whose version a command does not tell.
const userAgent = "curl/8"

// maxURLs bounds what one command can grow to, since each URL gets the whole body.
const maxURLs = 100

// A transfer holds the options of a curl command up to its end or a --next.
type transfer struct {
	urls    []shell.Word
	last    map[string]string // the last value of each option that was given
	headers []string
	cookies []string
	query   []string
	body    curlBody
	compose.Remarks
}

func curlRequests(words []shell.Word, inPowerShell bool, yield func(httpmsg.Exchange, error) bool) {
	options, err := parseOptions(words)
	if err != nil {
		yield(httpmsg.Exchange{}, err)
		return
	}
	t := transfer{last: map[string]string{}}
	for _, o := range options {
		if inPowerShell {
			o.Text = withoutLegacyEscapes(o.Text)
		}
		if o.name != "next" {
			t.set(o)
			continue
		}
		if !t.yieldRequests(yield) {
			return
		}
		t = transfer{last: map[string]string{}}
	}
	t.yieldRequests(yield)
}

// withoutLegacyEscapes reads an argument as Windows PowerShell passes it on, where each quote needs a backslash.
// An argument with a bare quote was written for a newer PowerShell, which passes it as it is.
func withoutLegacyEscapes(text string) string {
	if strings.Count(text, `"`) != strings.Count(text, `\"`) {
		return text
	}
	return strings.NewReplacer(`\\\"`, `\"`, `\"`, `"`).Replace(text)
}

// addedBackslash matches the backslashes that browsers add for cmd, and that reach curl.
var addedBackslash = lazy.Regexp("\\\\[\\\\$`]")

func (t *transfer) set(o option) {
	t.last[o.name] = o.Text
	t.checkValue(o)
	switch o.name {
	case "url":
		t.urls = append(t.urls, o.Word)
	case "header":
		if strings.HasPrefix(o.Text, "@") {
			t.LeaveOut(fileOf(o))
		} else {
			t.headers = append(t.headers, o.Text)
		}
	case "cookie":
		if strings.Contains(o.Text, "=") {
			t.cookies = append(t.cookies, o.Text)
		} else if o.Text != "" {
			t.LeaveOut(fileOf(o))
		}
	case "url-query":
		parameter, asIs := strings.CutPrefix(o.Text, "+")
		if !asIs {
			parameter = encodeParameter(o, &t.Remarks)
		}
		t.query = append(t.query, parameter)
	case "data", "data-ascii", "data-binary", "data-raw", "data-urlencode", "json":
		t.body.addData(o, &t.Remarks)
	case "form", "form-string":
		t.body.addField(o, &t.Remarks)
	case "config", "upload-file", "etag-compare", "netrc", "netrc-file", "netrc-optional":
		t.LeaveOut(fileOf(o))
	case "digest", "ntlm", "negotiate", "anyauth", "aws-sigv4", "time-cond", "continue-at", "tr-encoding":
		t.LeaveOut("the header that --" + o.name + " works out")
	}
}

func (t *transfer) checkValue(o option) {
	if o.Unexpanded && takesValue(o.name) {
		t.LeaveOut(unexpandedIn("--" + o.name))
	}
	if o.Careted && addedBackslash().MatchString(o.Text) {
		t.Doubt("browsers add backslashes to a copy for cmd, and curl sends them; a copy for bash is exact")
	}
	if strings.Contains(o.Text, "\x00") {
		t.Doubt("the NUL bytes are kept, though no shell can pass one to curl")
	}
}

// fileOf does not name the file: a value that lacks its = or starts with @ may be a secret.
func fileOf(o option) string { return "the file of --" + o.name }

func (t *transfer) has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		_, given := t.last[name]
		return given
	})
}

func (t *transfer) yieldRequests(yield func(httpmsg.Exchange, error) bool) (more bool) {
	switch {
	case t.urls == nil && t.has("config"):
		return yield(httpmsg.Exchange{}, errors.New("its URL is in the file of --config, which belay does not read"))
	case t.urls == nil:
		return yield(httpmsg.Exchange{}, errNoURL)
	case len(t.urls) > maxURLs:
		return yield(httpmsg.Exchange{}, errors.New("the command has more than 100 URLs"))
	case t.body.hasData && t.body.fields != nil:
		return yield(httpmsg.Exchange{}, errors.New("curl refuses --data together with --form"))
	}
	for _, address := range t.urls {
		if _, err := setURL(&compose.Request{}, address, "http"); errors.Is(err, errStrayWord) {
			return yield(httpmsg.Exchange{}, err)
		}
	}
	return !slices.ContainsFunc(t.urls, func(address shell.Word) bool { return !yield(t.request(address)) })
}

var (
	// urlPattern matches what makes curl request several URLs.
	urlPattern    = lazy.Regexp(`(?:^|[^\\$])(?:\{[^{}]*\}|\[(?:\d+-\d+|[A-Za-z]-[A-Za-z])(?::\d+)?\])`)
	escapedInGlob = lazy.Regexp(`\\([][{}])`)
)

func (t *transfer) request(address shell.Word) (httpmsg.Exchange, error) {
	r := compose.Request{Remarks: t.Remarks}
	if !t.has("globoff") {
		if urlPattern().MatchString(address.Text) {
			r.LeaveOut("the URLs that its pattern in brackets stands for")
		}
		address.Text = escapedInGlob().ReplaceAllString(address.Text, "$1")
	}
	login, err := setURL(&r, address, cmp.Or(t.last["proto-default"], "http"))
	if err != nil {
		return httpmsg.Exchange{}, err
	}
	t.setRequestLine(&r)
	t.setHeaders(&r, login)
	t.setBody(&r)
	return r.Exchange(httpmsg.FromCommand), nil
}

func (t *transfer) sendsBody() bool { return t.body.hasData && !t.has("get") || t.body.fields != nil }

func (t *transfer) setRequestLine(r *compose.Request) {
	switch {
	case t.last["request"] != "":
		r.Method = t.last["request"]
	case t.has("head"):
		r.Method = http.MethodHead
	case t.has("upload-file"):
		r.Method = http.MethodPut
	case t.sendsBody():
		r.Method = http.MethodPost
	default:
		r.Method = http.MethodGet
	}
	if !t.has("path-as-is") {
		r.Path = withoutDotSegments(r.Path)
	}
	if strings.HasSuffix(r.Path, "/") && !strings.Contains(r.Path, "?") {
		r.Path += compose.Escape(compose.BaseName(strings.TrimPrefix(t.last["upload-file"], "-")), compose.IsNotGraphic)
	}
	if t.has("get") && t.body.hasData {
		r.AddQuery(string(t.body.data))
	} else {
		r.AddQuery(strings.Join(t.query, "&"))
	}
	r.Path = cmp.Or(t.last["request-target"], r.Path)
	switch {
	case t.has("http1.0"):
		r.Version = "HTTP/1.0"
	case t.has("http2-prior-knowledge") || t.has("http2") && r.Target.TLS:
		r.Version = "HTTP/2"
	default:
		r.Version = "HTTP/1.1"
	}
}

// withoutDotSegments resolves . and .. in a path. Unlike path.Clean, it keeps empty segments.
func withoutDotSegments(target string) string {
	end := strings.IndexByte(target+"?", '?')
	var kept []string
	segments := strings.Split(target[:end], "/")[1:]
	for i, segment := range segments {
		if segment != "." && segment != ".." {
			kept = append(kept, segment)
			continue
		}
		if segment == ".." {
			kept = kept[:max(0, len(kept)-1)]
		}
		if i == len(segments)-1 {
			kept = append(kept, "")
		}
	}
	return "/" + strings.Join(kept, "/") + target[end:]
}

// names reports whether an -H gives a header, empties it or removes it. Each of these replaces curl's own.
func (t *transfer) names(header string) bool {
	return slices.ContainsFunc(t.headers, func(line string) bool {
		return compose.IsHeader(line, header) || strings.EqualFold(line, header+";")
	})
}

// addOwn adds a header that curl makes, unless an -H replaces it.
func (t *transfer) addOwn(r *compose.Request, name, value string) {
	if value != "" && !t.names(name) {
		r.Headers = append(r.Headers, name+": "+value)
	}
}

// setHeaders writes the headers in curl's order: Host, its own, and then those of -H.
func (t *transfer) setHeaders(r *compose.Request, login string) {
	var given compose.Request
	for _, line := range t.headers {
		name, value, hasColon := strings.Cut(line, ":")
		if empty, isEmpty := strings.CutSuffix(line, ";"); isEmpty && !hasColon {
			given.Headers = append(given.Headers, empty+":")
		} else if name != "" && strings.TrimSpace(value) != "" {
			given.Headers = append(given.Headers, line)
		}
	}
	t.addOwn(r, "Host", r.Target.Authority())
	if host, found := given.Get("Host"); found {
		r.Add("Host", host)
		given.Remove("Host")
	}
	t.addOwn(r, "Authorization", t.authorization(r, login))
	if t.has("range") {
		t.addOwn(r, "Range", "bytes="+t.last["range"])
	}
	if t.has("user-agent") {
		t.addOwn(r, "User-Agent", t.last["user-agent"])
	} else {
		t.addOwn(r, "User-Agent", userAgent)
	}
	if !t.has("json") {
		t.addOwn(r, "Accept", "*/*")
	}
	if t.has("compressed") {
		t.addOwn(r, "Accept-Encoding", "deflate, gzip, br, zstd")
	}
	t.addOwn(r, "Referer", strings.TrimSuffix(t.last["referer"], ";auto"))
	t.addOwn(r, "Cookie", strings.Join(t.cookies, "; "))
	r.Headers = append(r.Headers, given.Headers...)
	if t.has("json") {
		t.addOwn(r, "Content-Type", "application/json")
		t.addOwn(r, "Accept", "application/json")
	}
}

func (t *transfer) authorization(r *compose.Request, loginInURL string) string {
	user := t.last["user"]
	switch {
	case t.has("digest", "ntlm", "negotiate", "anyauth", "aws-sigv4"):
		return ""
	case t.has("oauth2-bearer"):
		return "Bearer " + t.last["oauth2-bearer"]
	case user == "" && loginInURL == "":
		return ""
	case user != "" && !strings.Contains(user, ":"):
		r.LeaveOut("the password that curl would ask for")
	}
	return compose.Basic(cmp.Or(user, loginInURL))
}

func (t *transfer) setBody(r *compose.Request) {
	if !t.sendsBody() {
		return
	}
	r.Body = append([]byte{}, t.body.data...)
	boundary := ""
	if t.body.fields != nil {
		r.Body, boundary = compose.Multipart(t.body.fields)
	}
	if !r.IsChunked() {
		t.addOwn(r, "Content-Length", strconv.Itoa(len(r.Body)))
	}
	if boundary != "" {
		given, _ := r.Get("Content-Type")
		r.Remove("Content-Type")
		r.Add("Content-Type", cmp.Or(given, "multipart/form-data")+"; boundary="+boundary)
		return
	}
	if !t.has("json") {
		t.addOwn(r, "Content-Type", "application/x-www-form-urlencoded")
	}
	checkForm(r)
}
