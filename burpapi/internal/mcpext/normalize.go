package mcpext

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"belay/burpapi"
	"belay/internal/httpmsg"
)

// TryProxy ends the refusal of a request that an extension would change.
const TryProxy = `; send = "proxy" in the settings can send it as it is`

// LengthHeader finds the first Content-Length of a head, and its value.
var LengthHeader = regexp.MustCompile(`(?i)\r\ncontent-length:([^\r]*)`)

// A Request is a raw request on its way to a form that a tool leaves unchanged.
type Request struct {
	Head string // has CRLF line ends, and includes the empty line
	Body string
}

// normalize returns raw in a form that a tool of the adapter's extension leaves unchanged.
func normalize(a Adapter, tool burpapi.Tool, raw []byte) ([]byte, error) {
	if tool.Takes == burpapi.Text || tool.Takes == burpapi.Texts {
		return raw, nil
	}
	request, err := splitRequest(raw)
	if err != nil {
		return nil, err
	}
	if tool.Takes == burpapi.HTTP2Request {
		return normalizeHTTP2(request)
	}
	if tool.Name == SendHTTP1 && burpapi.IsHTTP2(httpmsg.Parse([]byte(request.Head))) {
		line, rest, _ := strings.Cut(request.Head, "\r\n")
		version := strings.LastIndexByte(strings.TrimRightFunc(line, unicode.IsSpace), ' ')
		request.Head = line[:version] + " HTTP/1.1\r\n" + rest
	}
	request, err = a.Normalize(tool, request)
	if err != nil {
		return nil, err
	}
	return []byte(request.Head + request.Body), nil
}

func splitRequest(raw []byte) (Request, error) {
	m := httpmsg.Parse(bytes.TrimLeft(raw, "\r\n"))
	if m.Line == "" {
		return Request{}, errors.New("the request is empty; start it with a line such as GET / HTTP/1.1")
	}
	head := strings.TrimRight(strings.ReplaceAll(string(m.Head), "\r\n", "\n"), "\n")
	if strings.Contains(head, "\r") {
		return Request{}, errors.New("the head holds a lone CR, which Burp would rewrite; percent-encode it, as %0D")
	}
	return Request{Head: strings.ReplaceAll(head, "\n", "\r\n") + "\r\n\r\n", Body: string(m.Body)}, nil
}

// WithCRLFBody is for tools that make every line end CRLF, in the body too. A Content-Length that was right stays right.
func (r Request) WithCRLFBody() (Request, error) {
	bare := strings.ReplaceAll(r.Body, "\r\n", "\n")
	body := strings.ReplaceAll(bare, "\n", "\r\n")
	switch {
	case strings.Contains(bare, "\r"):
		return r, errors.New("the body holds a lone CR, which this extension would rewrite" + TryProxy)
	case body == r.Body:
		return r, nil
	case !utf8.ValidString(r.Body) || httpmsg.Parse([]byte(r.Head)).Values("Transfer-Encoding") != nil:
		return r, errors.New("this extension would turn each LF in the body into CRLF, which breaks a binary or chunked one" + TryProxy)
	}
	at := LengthHeader.FindStringSubmatchIndex(r.Head)
	if at != nil && strings.TrimSpace(r.Head[at[2]:at[3]]) == strconv.Itoa(len(r.Body)) {
		r.Head = fmt.Sprint(r.Head[:at[2]], " ", len(body), r.Head[at[3]:])
	}
	r.Body = body
	return r, nil
}

// IsASCII reports whether every byte of text is below 128.
func IsASCII(text string) bool {
	return !slices.ContainsFunc([]byte(text), func(b byte) bool { return b >= utf8.RuneSelf })
}

// normalizeHTTP2 writes a request as Burp shows HTTP/2, with just what a map of headers can carry.
func normalizeHTTP2(request Request) ([]byte, error) {
	m := httpmsg.Parse([]byte(request.Head))
	path := m.RequestTarget()
	if strings.Contains(path, "://") && m.Path() != "" {
		path = m.Path()
	}
	if path == "" || len(m.Headers) != strings.Count(request.Head, "\r\n")-2 {
		return nil, errors.New("HTTP/2 needs a line such as GET / HTTP/2, and then one name: value on each line")
	}
	headers, err := mergeHeaders(m.Headers)
	if err != nil {
		return nil, err
	}
	normal := fmt.Appendf(nil, "%s %s HTTP/2\r\n", m.Method(), path)
	for _, h := range headers {
		normal = fmt.Appendf(normal, "%s: %s\r\n", h.Name, h.Value)
	}
	return append(normal, "\r\n"+request.Body...), nil
}

// mergeHeaders puts Host first, as :authority goes before the rest, and gives each name once.
func mergeHeaders(given []httpmsg.Header) ([]httpmsg.Header, error) {
	var host, headers []httpmsg.Header
	indexOf := map[string]int{}
	for _, h := range given {
		name := strings.ToLower(h.Name)
		at, repeated := indexOf[name]
		switch {
		case !IsASCII(h.Name) || strings.HasPrefix(name, ":"):
			return nil, errors.New("HTTP/2 header names must be ASCII; write the request line and Host, not pseudo-headers")
		case name == "transfer-encoding":
			return nil, errors.New("HTTP/2 has no Transfer-Encoding; drop it and give the body plain, or use HTTP/1.1")
		case name == "host" && host != nil || name == "content-length" && repeated:
			return nil, fmt.Errorf("HTTP/2 through Burp takes one %s header; keep one, or use HTTP/1.1", name)
		case name == "host":
			host = []httpmsg.Header{{Name: "Host", Value: h.Value}}
		case slices.Contains([]string{"connection", "keep-alive", "proxy-connection", "upgrade"}, name),
			name == "te" && h.Value != "trailers":
			// HTTP/2 forbids the headers that manage a connection.
		case repeated && name == "cookie":
			headers[at].Value = strings.TrimSpace(headers[at].Value + "; " + h.Value)
		case repeated:
			headers[at].Value = strings.TrimSpace(headers[at].Value + ", " + h.Value)
		default:
			indexOf[name] = len(headers)
			headers = append(headers, httpmsg.Header{Name: name, Value: h.Value})
		}
	}
	return append(host, headers...), nil
}

// addHTTP2 turns a normalized request into arguments. The extensions keep the order
// of the headers in the JSON object, which a Go map would sort.
func addHTTP2(arguments map[string]any, target httpmsg.Target, request []byte) {
	m := httpmsg.Parse(request)
	pseudo := map[string]string{
		":scheme": target.Scheme(),
		":method": textOf([]byte(m.Method())),
		":path":   textOf([]byte(m.RequestTarget())),
	}
	var members []string
	for _, h := range m.Headers {
		if h.Name == "Host" {
			pseudo[":authority"] = textOf([]byte(h.Value))
			continue
		}
		member, _ := json.Marshal(map[string]string{h.Name: textOf([]byte(h.Value))})
		members = append(members, string(member[1:len(member)-1]))
	}
	arguments["pseudoHeaders"] = pseudo
	arguments["headers"] = json.RawMessage("{" + strings.Join(members, ",") + "}")
	arguments["requestBody"] = textOf(m.Body)
}
