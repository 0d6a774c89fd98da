package burpapi

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"belay/internal/httpmsg"
)

// A carrier is the way in which a tool takes requests.
type carrier int

const (
	asContent  carrier = iota // one, as text
	asMaps                    // one, as HTTP/2 headers
	asRequests                // any number
	asItems                   // any texts, with no target
	asText                    // any text, with no target
	asNothing
)

func carrierOf(tool string) carrier {
	switch tool {
	case "http1_request", "repeater_tab", "repeater_tab_with_payload", "intruder", "intruder_prepare":
		return asContent
	case "http2_request", "create_repeater_tab_http2":
		return asMaps
	case "scan_audit_start_mode", "scan_audit_start_requests":
		return asRequests
	case "comparer_send":
		return asItems
	case "editor_set":
		return asText
	}
	return asNothing
}

const tryProxy = `; send = "proxy" in the settings can send it as it is`

var lengthHeader = regexp.MustCompile(`(?i)\r\ncontent-length:([^\r]*)`)

// Settle returns request in a form that the attached extension's tool leaves
// unchanged. Each rewrites in its own way, and that must happen before the tester
// approves the bytes, not after. Settling twice changes nothing. With no extension
// known yet, it goes by PortSwigger's.
func (c *Client) Settle(tool string, request []byte) ([]byte, error) {
	return cmp.Or(c.attached.Load(), &extension{listed: map[string]bool{"create_repeater_tab_http2": true}}).settle(tool, request)
}

func (e *extension) settle(tool string, request []byte) ([]byte, error) {
	how := carrierOf(tool)
	if how > asRequests {
		return request, nil
	}
	head, body, err := split(request)
	switch {
	case err != nil:
		return nil, err
	case how == asMaps:
		return settleAsMaps(head, body)
	case !e.agent && (strings.Contains(head, `\n`) || strings.Contains(head, `\r`)):
		return nil, errors.New("the head holds a backslash before n or r, which PortSwigger's extension would make a line end; percent-encode it, as %5C")
	}
	if line, rest, _ := strings.Cut(head, "\r\n"); tool == "http1_request" && isHTTP2(httpmsg.Parse([]byte(head))) {
		head = line[:strings.LastIndexByte(strings.TrimRightFunc(line, unicode.IsSpace), ' ')] + " HTTP/1.1\r\n" + rest
	}
	sends := tool == "http1_request"
	if e.agent && (sends || tool == "intruder_prepare" || how == asRequests) || sends && e.before130() {
		head, body, err = settleLineEnds(head, body)
	}
	if err == nil && e.agent && sends {
		head, err = settleLength(head, body)
	}
	if err != nil {
		return nil, err
	}
	return []byte(head + body), nil
}

// split returns the head, with CRLF line ends and its empty line, and the body.
func split(request []byte) (head, body string, err error) {
	m := httpmsg.Parse(bytes.TrimLeft(request, "\r\n"))
	if m.Line == "" {
		return "", "", errors.New("the request is empty; start it with a line such as GET / HTTP/1.1")
	}
	head = strings.TrimRight(strings.ReplaceAll(string(m.Head), "\r\n", "\n"), "\n")
	if strings.Contains(head, "\r") {
		return "", "", errors.New("the head holds a lone CR, which Burp would rewrite; percent-encode it, as %0D")
	}
	return strings.ReplaceAll(head, "\n", "\r\n") + "\r\n\r\n", string(m.Body), nil
}

// settleLineEnds is for tools that make every line end CRLF, in the body too. A length that was right stays right.
func settleLineEnds(head, body string) (string, string, error) {
	bare := strings.ReplaceAll(body, "\r\n", "\n")
	settled := strings.ReplaceAll(bare, "\n", "\r\n")
	switch {
	case strings.Contains(bare, "\r"):
		return "", "", errors.New("the body holds a lone CR, which this extension would rewrite" + tryProxy)
	case settled == body:
		return head, body, nil
	case !utf8.ValidString(body) || httpmsg.Parse([]byte(head)).Values("Transfer-Encoding") != nil:
		return "", "", errors.New("this extension would turn each LF in the body into CRLF, which breaks a binary or chunked one" + tryProxy)
	}
	if at := lengthHeader.FindStringSubmatchIndex(head); at != nil && strings.TrimSpace(head[at[2]:at[3]]) == strconv.Itoa(len(body)) {
		head = fmt.Sprint(head[:at[2]], " ", len(settled), head[at[3]:])
	}
	return head, settled, nil
}

// settleLength allows for burp-ai-agent, which writes the first Content-Length anew, counting in UTF-8.
func settleLength(head, body string) (string, error) {
	at := lengthHeader.FindStringSubmatchIndex(head)
	switch {
	case at == nil || body == "":
		return head, nil
	case !isASCII(body):
		return "", errors.New("burp-ai-agent would give a body that is not ASCII a wrong Content-Length; escape those characters" + tryProxy)
	case strings.TrimSpace(head[at[2]:at[3]]) != strconv.Itoa(len(body)):
		return "", errors.New("Content-Length is not the body's length, and burp-ai-agent would correct it" + tryProxy)
	}
	return fmt.Sprint(head[:at[0]], "\r\nContent-Length: ", len(body), head[at[1]:]), nil
}

func isASCII(text string) bool {
	return !slices.ContainsFunc([]byte(text), func(b byte) bool { return b >= 0x80 })
}
