package proxy

import (
	"bytes"
	"errors"
	"slices"
	"strings"

	"belay/burpapi"
	"belay/burpapi/internal/wire"
	"belay/internal/httpmsg"
	"belay/internal/lazyregexp"
)

var (
	plainLine = lazyregexp.New(`^[A-Za-z-]+ /[!-~]* HTTP/1\.[01]$`)
	// routingLine finds what a proxy could read as a request for a host of its own choosing.
	routingLine = lazyregexp.New(`(?i)(?:CONNECT[ \t]|[ \t]([a-z][a-z0-9+.-]*://\S*))[^\n]*HTTP/\d`)
)

// checkRouting refuses a request that a listener might take to another place than target.
func checkRouting(target httpmsg.Target, request []byte) error {
	if err := wire.CheckHost(target); err != nil {
		return err
	}
	const tryMCP = `, or have the tester set send = "mcp"`
	otherHost := func(host string) bool { return !pointsTo(target, "http://"+host) }
	m := httpmsg.Parse(request)
	routed := request
	if burpapi.IsHTTP2(m) || m.Framed() {
		routed = []byte(m.Line) // the listener will not take the rest for a request
	}
	switch {
	case burpapi.IsHTTP2(m) && !target.TLS:
		return errors.New("a listener takes HTTP/2 only over TLS; send the request as HTTP/1.1")
	case strings.EqualFold(m.Method(), "CONNECT") || pointsElsewhere(target, routed):
		return errors.New("a listener goes where a request line points, so CONNECT and a URL with another host cannot pass it; " +
			"write only the path there" + tryMCP)
	case !target.TLS && !fitsAbsoluteForm(m) && slices.ContainsFunc(m.Values("Host"), otherHost):
		return errors.New("over plain HTTP, a listener may take an irregular request to the host in its Host header; " +
			"make that the target" + tryMCP)
	}
	return nil
}

func pointsElsewhere(target httpmsg.Target, text []byte) bool {
	m := httpmsg.Parse(text)
	if first := m.RequestTarget(); first != "*" && !strings.HasPrefix(first, "/") && !pointsTo(target, first) {
		return true
	}
	return slices.ContainsFunc(routingLine().FindAllSubmatch(text[len(m.Line):], -1), func(found [][]byte) bool {
		return !pointsTo(target, string(found[1]))
	})
}

// pointsTo reports whether a URL is on target. It is strict, since parsers disagree about user info and backslashes.
func pointsTo(target httpmsg.Target, address string) bool {
	return slices.ContainsFunc([]string{target.String(), target.URL("")}, func(origin string) bool {
		rest, ok := strings.CutPrefix(strings.ToLower(address), strings.ToLower(origin))
		return ok && (rest == "" || rest[0] == '/')
	})
}

// fitsAbsoluteForm reports whether a request for plain HTTP can go as browsers
// send theirs, with the URL in its line, which the listener takes out again.
// Any other request goes through a tunnel, where all that follows stays with the target.
func fitsAbsoluteForm(m httpmsg.Message) bool {
	return plainLine().MatchString(m.Line) && m.Framed()
}

func absoluteForm(target httpmsg.Target, request []byte) []byte {
	method, rest, _ := bytes.Cut(request, []byte(" "))
	return slices.Concat(method, []byte(" "+target.URL("")), rest)
}
