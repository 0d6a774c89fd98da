// Package mitmproxy reads the flows that mitmproxy, mitmdump and mitmweb save. The fields that it needs have been the
// same since version 1; WebSocket messages are a part of their handshake's flow since version 7.
//
// Start with Parse.
package mitmproxy

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"math"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	"belay/burpapi/internal/export/compose"
	"belay/burpapi/internal/export/lazy"
	"belay/internal/httpmsg"
)

// ErrDamaged says that a flow does not end where its length says, so nothing after it can be read.
var ErrDamaged = errors.New("the flow is damaged")

var flowStart = lazy.Regexp(`^\d{2,12}:\d{1,2}:[a-z_]+[;,]\d`)

// Starts reports whether a file starts with a flow.
func Starts(start []byte) bool { return flowStart().Match(start) }

// A Flow is one exchange with its WebSocket messages.
type Flow struct {
	Exchange httpmsg.Exchange
	messages value
}

// Parse reads one flow, which is as long as SizeOfNext says. Messages still reads those bytes.
func Parse(written []byte) (Flow, error) {
	flow, _, _ := cutValue(written)
	request, response := flow.get("request"), flow.get("response")
	switch kind := flow.get("type").text(); {
	case flow.kind != dictionary:
		return Flow{}, ErrDamaged
	case kind == "websocket":
		return Flow{}, errors.New("its WebSocket messages must be saved again by mitmproxy 7 or later")
	case slices.Contains([]string{"tcp", "udp", "dns"}, kind):
		return Flow{}, fmt.Errorf("it is a %s flow, and not HTTP", strings.ToUpper(kind))
	case request.get("method").text() == "":
		return Flow{}, errors.New("it has no request")
	}
	target, err := targetOf(flow)
	if err != nil {
		return Flow{}, err
	}
	x := httpmsg.Exchange{Source: httpmsg.FromMitmproxy, Target: target, Time: timeOf(request)}
	x.Note = strings.ToValidUTF8(flow.get("comment").text(), "\ufffd")
	x.Request, x.Partial.Request = requestOf(request, target)
	if response.exists() {
		x.Response, x.Partial.Response = responseOf(response, request.get("method").text())
	}
	return Flow{Exchange: x, messages: flow.get("websocket").get("messages")}, nil
}

// targetOf prefers the name that the client asked for where mitmproxy knew only an address, as a transparent proxy does.
func targetOf(flow value) (httpmsg.Target, error) {
	request := flow.get("request")
	scheme, host := request.get("scheme").text(), request.get("host").text()
	if scheme == "" { // a CONNECT
		scheme = "https"
	}
	mode, _, _ := strings.Cut(flow.get("client_conn").get("proxy_mode").text()+flow.get("mode").text(), ":")
	mode, _, _ = strings.Cut(mode, "@")
	if _, err := netip.ParseAddr(host); err == nil && !slices.Contains([]string{"", "regular", "reverse", "upstream"}, mode) {
		head, _ := requestOf(request, httpmsg.Target{Host: host, Port: 1})
		if named, _, err := httpmsg.SplitURL(scheme + "://" + httpmsg.Parse(head).Get("Host")); err == nil {
			host = named.Host
		}
	}
	target, _, err := httpmsg.SplitURL(scheme + "://" + net.JoinHostPort(host, request.get("port").text()))
	return target, err
}

func timeOf(request value) time.Time {
	seconds, err := strconv.ParseFloat(request.get("timestamp_start").text(), 64)
	if err != nil || !(seconds > 0 && seconds < 1e10) {
		return time.Time{}
	}
	return time.UnixMilli(int64(math.Floor(seconds * 1000))).UTC()
}

func versionOf(message value) string {
	if version := message.get("http_version").text(); version != "HTTP/2.0" {
		return version
	}
	return "HTTP/2"
}

func requestOf(request value, target httpmsg.Target) (message []byte, partial bool) {
	version, path, authority := versionOf(request), request.get("path").text(), request.get("authority").text()
	if path == "" {
		path = authority
	}
	head := fmt.Appendf(nil, "%s %s %s\r\n", request.get("method").data, path, version)
	headers := headerLines(request.get("headers"))
	// HTTP/2 and HTTP/3 have :authority in place of Host.
	if !strings.HasPrefix(version, "HTTP/1") && httpmsg.Parse(slices.Concat(head, headers)).Values("Host") == nil {
		if authority == "" {
			authority = target.Authority()
		}
		head = fmt.Appendf(head, "Host: %s\r\n", authority)
	}
	head = slices.Concat(head, headers, []byte("\r\n"))
	m := httpmsg.Parse(head)
	length := m.Get("Content-Length")
	return withBody(head, request, length != "" && length != "0" || m.Get("Transfer-Encoding") != "" ||
		!strings.HasPrefix(version, "HTTP/1") && m.Get("Content-Type") != "" && length == "")
}

func responseOf(response value, method string) (message []byte, partial bool) {
	status, _ := strconv.Atoi(response.get("status_code").text())
	reason := response.get("reason").text()
	if reason == "" {
		reason = http.StatusText(status)
	}
	head := fmt.Appendf(nil, "%s %d %s\r\n%s\r\n", versionOf(response), status, reason, headerLines(response.get("headers")))
	if !httpmsg.StatusHasBody(status) || method == http.MethodHead || method == http.MethodConnect && status/100 == 2 {
		return head, false
	}
	return withBody(head, response, httpmsg.Parse(head).Get("Content-Length") != "0")
}

func headerLines(headers value) (lines []byte) {
	for header := range headers.elements() {
		lines = fmt.Appendf(lines, "%s: %s\r\n", header.at(0).data, header.at(1).data)
	}
	return lines
}

// withBody adds the content, which mitmproxy keeps compressed but not chunked. It keeps none of a body that it streamed.
func withBody(head []byte, of value, expectsBody bool) (message []byte, partial bool) {
	content := of.get("content")
	switch coding := strings.ToLower(httpmsg.Parse(head).Get("Transfer-Encoding")); {
	case !content.exists():
		return head, expectsBody
	case strings.Contains(coding, "chunked"):
		return compose.AppendChunked(head, content.data, headerLines(of.get("trailers"))), false
	}
	return append(head, content.data...), false
}

// Messages yields the flow's WebSocket messages.
func (f Flow) Messages() iter.Seq[httpmsg.SocketMessage] {
	const fromClient, content, dropped, injected = 1, 2, 4, 5 // the places in a message's list
	return func(yield func(httpmsg.SocketMessage) bool) {
		for written := range f.messages.elements() {
			payload := written.at(content).data
			m := httpmsg.SocketMessage{
				Direction: httpmsg.ToClient, Payload: bytes.Clone(payload[:min(len(payload), httpmsg.MaxSize)]),
				Partial: len(payload) > httpmsg.MaxSize,
			}
			if written.at(fromClient).isTrue() {
				m.Direction = httpmsg.ToServer
			}
			if written.at(dropped).isTrue() {
				m.Note = "dropped in mitmproxy"
			} else if written.at(injected).isTrue() {
				m.Note = "injected in mitmproxy"
			}
			if !yield(m) {
				return
			}
		}
	}
}
