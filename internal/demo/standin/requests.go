package standin

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"belay/internal/httpmsg"
	"belay/internal/lazyregexp"
)

var (
	lengthHeader = lazyregexp.New(`(?i)\r\ncontent-length:[^\r]*`)
	http1Line    = lazyregexp.New(`^(.*) HTTP/1\.[01]\r\n`)
)

const targetArguments = " targetHostname targetPort usesHttps"

// requestTools send requests, or put them in Repeater or Intruder.
type requestTools struct {
	options  *Options
	recorder *Recorder
}

func (r requestTools) tools() []tool {
	const raw, h2 = "content" + targetArguments, "pseudoHeaders headers requestBody" + targetArguments
	stage := func(done string) func(arguments) string {
		return func(a arguments) string {
			r.record(a, a.Content)
			if r.options.Agent == nil {
				return "Executed tool"
			}
			return done
		}
	}
	tools := []tool{
		{official: "send_http1_request", agent: "http1_request", takes: raw, run: r.send},
		{official: "send_http2_request", agent: "http2_request", takes: h2, run: r.send},
		{official: "create_repeater_tab", agent: "repeater_tab", takes: "tabName " + raw, run: stage("Repeater tab created")},
		{official: "create_repeater_tab_http2", takes: "tabName " + h2, recent: true, run: stage("")},
		{official: "send_to_intruder", agent: "intruder", takes: "tabName " + raw, run: stage("Sent to Intruder")},
		{agent: "intruder_prepare", takes: "tabName " + raw, run: stage("Intruder tab created")},
	}
	for i := range tools {
		tools[i].unsafe = true
		tools[i].scoped = true
	}
	return tools
}

func (r requestTools) send(a arguments) string {
	if !r.options.allows(a) {
		return "Send HTTP request denied by Burp Suite"
	}
	sent := r.record(a, a.Content)
	outcome := "null"
	if r.options.PrefersHTTP2 && sent.Target.TLS {
		sent.Request = http1Line().ReplaceAll(sent.Request, []byte("$1 HTTP/2\r\n"))
	}
	if agent := r.options.Agent; agent == nil || !sent.Target.TLS || !slices.Contains(agent.Distrusts, sent.Target.Host) {
		if response, err := roundTrip(r.options.Routes, sent.Target, sent.Request); err == nil {
			outcome = javaString(response)
		}
	}
	const annotations = "Annotations{comment='', highlightColor=NONE}"
	return fmt.Sprintf("HttpRequestResponse{httpRequest=%s, httpResponse=%s, messageAnnotations=%s}",
		javaString(sent.Request), outcome, annotations)
}

func (r requestTools) record(a arguments, content string) Sent {
	sent := Sent{Tool: a.tool, Target: a.target()}
	for _, char := range r.rewrite(a, content) {
		sent.Request = append(sent.Request, byte(char))
	}
	r.recorder.addSent(sent)
	return sent
}

// rewrite does to a request what the tool does.
func (r requestTools) rewrite(a arguments, content string) string {
	switch {
	case a.PseudoHeaders != nil:
		return http2Text(a)
	case a.tool == "http1_request":
		content = strings.NewReplacer("\r\n", "\r\n", "\r", "\r\n", "\n", "\r\n").Replace(content)
		head, body, _ := strings.Cut(content, "\r\n\r\n")
		if at := lengthHeader().FindStringIndex(head); at != nil && body != "" {
			return fmt.Sprint(content[:at[0]], "\r\nContent-Length: ", len(body), content[at[1]:]) // in UTF-8
		}
		return content
	case a.tool == "intruder_prepare" || strings.HasPrefix(a.tool, "scan_") || r.options.Older && a.tool == "send_http1_request":
		return strings.NewReplacer("\r", "", "\n", "\r\n").Replace(content)
	case r.options.oneClient():
		return content
	}
	m := httpmsg.Parse([]byte(content))
	lineEnds := strings.NewReplacer(`\r\n`, "\r\n", `\n`, "\r\n", `\r`, "", "\r", "", "\n", "\r\n")
	return lineEnds.Replace(string(m.Head)) + string(m.Body)
}

// http2Text is how Burp shows a request that was given as maps, whose order counts.
func http2Text(a arguments) string {
	pseudo := map[string]string{}
	for name, value := range a.PseudoHeaders {
		pseudo[strings.TrimPrefix(name, ":")] = value
	}
	text := pseudo["method"] + " " + pseudo["path"] + " HTTP/2\r\n"
	if host, given := pseudo["authority"]; given {
		text += "Host: " + host + "\r\n"
	}
	headers := json.NewDecoder(bytes.NewReader(a.Headers))
	for _, _ = headers.Token(); headers.More(); {
		name, _ := headers.Token()
		value, _ := headers.Token()
		text += fmt.Sprintf("%s: %s\r\n", strings.ToLower(fmt.Sprint(name)), value)
	}
	return text + "\r\n" + a.RequestBody
}

// roundTrip returns the bytes of the response as they came.
func roundTrip(routes map[string]string, target httpmsg.Target, request []byte) ([]byte, error) {
	const timeout = 10 * time.Second
	address, routed := routes[net.JoinHostPort(target.Host, strconv.Itoa(target.Port))]
	if !routed {
		return nil, errors.New("no route")
	}
	conn, err := net.DialTimeout("tcp", address, timeout)
	if err != nil {
		return nil, err
	}
	defer func() { _ = conn.Close() }()
	_ = conn.SetDeadline(time.Now().Add(timeout))
	h2 := httpmsg.Parse(request).Version() == "HTTP/2" // played as HTTP/1.1, and shown as Burp shows it
	if h2 {
		request = bytes.Replace(request, []byte(" HTTP/2\r\n"), []byte(" HTTP/1.1\r\n"), 1)
	}
	if _, err := conn.Write(request); err != nil {
		return nil, err
	}
	var raw bytes.Buffer
	asked := &http.Request{Method: httpmsg.Parse(request).Method()}
	response, err := http.ReadResponse(bufio.NewReader(io.TeeReader(conn, &raw)), asked)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	_, err = io.Copy(io.Discard, response.Body)
	if h2 {
		return bytes.Replace(raw.Bytes(), []byte("HTTP/1.1"), []byte("HTTP/2"), 1), err
	}
	return raw.Bytes(), err
}
