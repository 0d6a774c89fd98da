package export

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"belay/internal/httpmsg"
)

// item rebuilds the messages as the text that Burp would show, and then repairs what the exporter did to them.
func (e *harEntry) item(times timeParser) (Item, error) {
	x := httpmsg.Exchange{Source: httpmsg.FromHAR}
	fallback := "HTTP/1.1"
	if findHeader(e.Request.Headers, ":method") != nil {
		fallback = "HTTP/2"
	}
	requestVersion, responseVersion := httpVersionOf(e.Request.Version), httpVersionOf(e.Response.Version)
	var err error
	x.Target, x.Request, err = e.Request.rebuild(cmp.Or(requestVersion, responseVersion, fallback))
	if err != nil {
		return Item{}, err
	}
	x.Response, err = e.Response.rebuild(cmp.Or(responseVersion, requestVersion, fallback))
	if err != nil {
		return Item{}, err
	}
	addNote(&x, optional[string](e.Comment))
	times.setTime(&x, string(optional[scalar](e.Started)))
	repaired := x
	if err := e.Request.repair(&repaired); err != nil {
		return Item{}, err
	}
	e.Response.repair(&repaired, strings.TrimSpace(e.Request.Method))
	return itemOf(x, repaired), nil
}

// httpVersionOf returns the usual spelling of a version, or "" if it does not know the version.
func httpVersionOf(written scalar) string {
	switch v := strings.TrimPrefix(strings.ToLower(strings.TrimSpace(string(written))), "http/"); {
	case v == "1.1", v == "1.0", v == "0.9":
		return "HTTP/" + v
	case v == "2", v == "2.0", strings.HasPrefix(v, "h2"):
		return "HTTP/2"
	case v == "3", v == "3.0", strings.HasPrefix(v, "h3"):
		return "HTTP/3"
	}
	return ""
}

func (r *harRequest) rebuild(version string) (httpmsg.Target, []byte, error) {
	method := strings.TrimSpace(r.Method)
	if method == "" || r.URL == "" {
		return httpmsg.Target{}, nil, errors.New("it has no request with a method and a URL")
	}
	target, path, err := r.target(method)
	if err != nil {
		return target, nil, err
	}
	if findHeader(r.Headers, "Host") == nil {
		r.hostFromURL = findHeader(r.Headers, ":authority") == nil
		host := harPair{Name: "Host", Value: scalar(target.Authority())}
		if authority := findHeader(r.Headers, ":authority"); authority != nil {
			host.Value = authority.Value
		}
		r.Headers = slices.Insert(r.Headers, 0, host)
	}
	r.addCookies()
	r.rebuildForm()
	if len(r.Body.Text.bytes) > 0 && r.Body.Type != "" && findHeader(r.Headers, "Content-Type") == nil {
		r.Headers = append(r.Headers, harPair{Name: "Content-Type", Value: r.Body.Type})
	}
	line := escape(method, " \r\n") + " " + escape(path, " \r\n") + " " + version
	return target, assemble(line, r.Headers, &r.Body), nil
}

// target returns where the request went, and what its first line asked for.
func (r *harRequest) target(method string) (httpmsg.Target, string, error) {
	address := r.URL
	if method == http.MethodConnect && !strings.Contains(address, "://") {
		address = "https://" + address
	}
	target, path, err := httpmsg.SplitURL(address)
	if authority := bareIPv6(address); authority != "" && err != nil { // the last group cannot be a port
		target, path, err = httpmsg.SplitURL(strings.Replace(address, authority, "["+authority+"]", 1))
	}
	if method == http.MethodConnect && path == "/" {
		return target, strings.TrimPrefix(target.String(), target.Scheme()+"://"), err
	}
	// API clients list the query apart from the URL.
	if !strings.Contains(address, "?") && len(r.Query) > len("[]") {
		if query := encodeForm(optional[[]harPair](r.Query)); query != "" {
			path += "?" + query
		}
	}
	return target, path, err
}

// addCookies builds the Cookie header for API clients, which list cookies apart from the headers.
func (r *harRequest) addCookies() {
	if len(r.Cookies) <= len("[]") || findHeader(r.Headers, "Cookie") != nil {
		return
	}
	var pairs []string
	for _, cookie := range optional[[]harPair](r.Cookies) {
		pairs = append(pairs, cookie.String())
	}
	if pairs != nil {
		r.Headers = append(r.Headers, harPair{Name: "Cookie", Value: scalar(strings.Join(pairs, "; "))})
	}
}

// rebuild returns nil for a request that got no answer.
func (r *harResponse) rebuild(version string) ([]byte, error) {
	number, err := strconv.ParseFloat(cmp.Or(strings.TrimSpace(string(r.Status)), "0"), 64)
	if err == nil && number <= 0 {
		return nil, nil
	}
	status := int(number)
	if err != nil || status < 100 || status > 999 {
		return nil, errors.New("the response's status is not a number of three digits")
	}
	// Browsers also make up a type when the server sent none, so this is only
	// for answers from the cache, whose headers were not recorded.
	if len(r.Headers) == 0 && len(r.Body.Text.bytes) > 0 && r.Body.Type != "" {
		r.Headers = append(r.Headers, harPair{Name: "Content-Type", Value: r.Body.Type})
	}
	reason := cmp.Or(strings.TrimSpace(string(r.Reason)), http.StatusText(status))
	line := strings.TrimSpace(version + " " + strconv.Itoa(status) + " " + escape(reason, "\r\n"))
	return assemble(line, r.Headers, &r.Body), nil
}

func findHeader(headers []harPair, name string) *harPair {
	for i := range headers {
		if len(headers[i].Name) == len(name) && strings.EqualFold(headers[i].Name, name) {
			return &headers[i]
		}
	}
	return nil
}

func headerValue(headers []harPair, name string) string {
	if h := findHeader(headers, name); h != nil {
		return strings.TrimSpace(string(h.Value))
	}
	return ""
}

func (b *harBody) isBase64() bool { return strings.EqualFold(string(b.Encoding), "base64") }

// assemble builds a raw message. If the body is not the base64 that it claims to be, its text is kept as it is.
func assemble(line string, headers []harPair, body *harBody) []byte {
	encoded := body.isBase64()
	size := len(body.Text.bytes)
	if encoded {
		size = base64.StdEncoding.DecodedLen(size)
	}
	for _, h := range headers {
		size += len(h.Name) + len(h.Value) + len(": \r\n")
	}
	out := append(make([]byte, 0, size+len(line)+len("\r\n\r\n")), line...)
	for _, h := range headers {
		out = appendHeader(out, h)
	}
	out = append(out, "\r\n\r\n"...)
	if encoded {
		if whole, err := appendBase64(out, body.Text.bytes); err == nil {
			return whole
		}
		body.notBase64 = true
	}
	return append(out, body.Text.bytes...)
}

// appendHeader drops pseudo-headers, and lets no line break start another header.
func appendHeader(out []byte, h harPair) []byte {
	name := escape(strings.TrimSpace(h.Name), ":\r\n")
	if name == "" || h.Name[0] == ':' {
		return out
	}
	value := string(h.Value)
	values := []string{value}
	if strings.IndexByte(value, '\n') >= 0 || strings.IndexByte(value, '\r') >= 0 {
		values = strings.FieldsFunc(value, func(r rune) bool { return r == '\r' || r == '\n' })
		// Browsers join repeated Set-Cookie headers with line breaks.
		if !strings.EqualFold(name, "Set-Cookie") {
			values = []string{strings.Join(values, " ")}
		}
	}
	for _, value := range values {
		out = append(append(out, "\r\n"...), name...)
		out = append(append(out, ": "...), value...)
	}
	return out
}

// escape percent-encodes the bytes that would end a part of a message early.
func escape(s, unsafe string) string {
	for _, c := range []byte(unsafe) {
		if strings.IndexByte(s, c) >= 0 {
			s = strings.ReplaceAll(s, string(rune(c)), fmt.Sprintf("%%%02X", c))
		}
	}
	return s
}
