package burpapi

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"belay/internal/httpmsg"
)

// settleAsMaps writes a request as Burp shows HTTP/2, with just what a map of headers can carry.
func settleAsMaps(head, body string) ([]byte, error) {
	m := httpmsg.Parse([]byte(head))
	path := m.RequestTarget()
	if strings.Contains(path, "://") && m.Path() != "" {
		path = m.Path()
	}
	if path == "" || len(m.Headers) != strings.Count(head, "\r\n")-2 {
		return nil, errors.New("HTTP/2 needs a line such as GET / HTTP/2, and then one name: value on each line")
	}
	headers, err := merged(m.Headers)
	if err != nil {
		return nil, err
	}
	settled := fmt.Appendf(nil, "%s %s HTTP/2\r\n", m.Method(), path)
	for _, h := range headers {
		settled = fmt.Appendf(settled, "%s: %s\r\n", h.Name, h.Value)
	}
	return append(settled, "\r\n"+body...), nil
}

// merged puts Host first, as :authority goes before the rest, and gives each name once.
func merged(given []httpmsg.Header) ([]httpmsg.Header, error) {
	var host, headers []httpmsg.Header
	place := map[string]int{}
	for _, h := range given {
		name := strings.ToLower(h.Name)
		at, repeated := place[name]
		switch {
		case !isASCII(h.Name) || strings.HasPrefix(name, ":"):
			return nil, errors.New("HTTP/2 header names must be ASCII; write the request line and Host, not pseudo-headers")
		case name == "transfer-encoding":
			return nil, errors.New("HTTP/2 has no Transfer-Encoding; drop it and give the body plain, or use HTTP/1.1")
		case name == "host" && host != nil || name == "content-length" && repeated:
			return nil, fmt.Errorf("HTTP/2 through Burp takes one %s header; keep one, or use HTTP/1.1", name)
		case name == "host":
			host = []httpmsg.Header{{Name: "Host", Value: h.Value}}
		case slices.Contains([]string{"connection", "keep-alive", "proxy-connection", "upgrade"}, name), name == "te" && h.Value != "trailers":
		case repeated && name == "cookie":
			headers[at].Value = strings.TrimSpace(headers[at].Value + "; " + h.Value)
		case repeated:
			headers[at].Value = strings.TrimSpace(headers[at].Value + ", " + h.Value)
		default:
			place[name], headers = len(headers), append(headers, httpmsg.Header{Name: name, Value: h.Value})
		}
	}
	return append(host, headers...), nil
}

// putHTTP2 turns a settled request into arguments. Both extensions keep the order
// of the JSON object, which a Go map would sort.
func putHTTP2(arguments map[string]any, target httpmsg.Target, request []byte) {
	m := httpmsg.Parse(request)
	pseudo := map[string]string{":scheme": target.Scheme(), ":method": textOf([]byte(m.Method())), ":path": textOf([]byte(m.RequestTarget()))}
	var members []string
	for _, h := range m.Headers {
		if h.Name == "Host" {
			pseudo[":authority"] = textOf([]byte(h.Value))
			continue
		}
		member, _ := json.Marshal(map[string]string{h.Name: textOf([]byte(h.Value))})
		members = append(members, string(member[1:len(member)-1]))
	}
	arguments["pseudoHeaders"], arguments["requestBody"] = pseudo, textOf(m.Body)
	arguments["headers"] = json.RawMessage("{" + strings.Join(members, ",") + "}")
}
