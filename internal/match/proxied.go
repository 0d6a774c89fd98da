package match

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"time"

	"belay/internal/httpmsg"
	"belay/internal/lazyregexp"
)

// recordedWithin is for how long a changed request is believed to be belay's, with no response to confirm that.
const recordedWithin = 10 * time.Minute

// proxyHeaders are those that Burp adds, drops or rewrites by itself.
var proxyHeaders = lazyregexp.New(
	`^(proxy-.*|connection|keep-alive|accept-encoding|te|transfer-encoding|sec-websocket-extensions)$`)

// MethodAndPath returns what every capture of a request shares: the method and the start of the path. The store keeps this text.
func MethodAndPath(request []byte) []byte {
	first, _, _ := bytes.Cut(request, []byte("\n"))
	m := httpmsg.Parse(first)
	path, _, _ := strings.Cut(m.Path(), "?")
	return []byte(m.Method() + " " + path[:min(len(path), 200)])
}

// ChangedHeaders reports whether recorded can be Burp's record of a request that belay sent through the
// listener. If so, it counts the headers in which they differ, as the tester's match and replace rules can make them.
func (p Placeholders) ChangedHeaders(sent, recorded httpmsg.Exchange) (n int, same bool) {
	if at := p.firstSecret(recorded.Request); at >= 0 && p.firstSecret(sent.Request) < 0 {
		recorded.Request = recorded.Request[:at]
		recorded.Partial.Request = true
	}
	ours, theirs := httpmsg.Parse(sent.Request), httpmsg.Parse(recorded.Request)
	agree, confirmed := compareResponses(httpmsg.Parse(sent.Response), httpmsg.Parse(recorded.Response))
	// Live history has no times, and an export's are in whole seconds.
	delay := cmp.Or(recorded.Time, time.Now()).Sub(sent.Time)
	timely := confirmed || delay > -2*time.Second && delay < recordedWithin
	if !agree || !recorded.Guessed && recorded.Target != sent.Target || !recorded.Time.IsZero() && !timely {
		return 0, false
	}
	wholeLines := theirs.Head[:bytes.LastIndexByte(theirs.Head, '\n')+1]
	if len(wholeLines) == 0 {
		return 0, recorded.Partial.Request && strings.HasPrefix(ours.Path()+" HTTP/", theirs.Path())
	}
	headCut := recorded.Partial.Request && !bytes.HasSuffix(theirs.Head, []byte("\n\r\n"))
	if ours.Path() != theirs.Path() || !sameBody(ours, theirs, recorded.Partial.Request) {
		return 0, false
	}
	changed := differingNames(endToEndHeaders(ours), endToEndHeaders(httpmsg.Parse(wholeLines)), headCut)
	otherIdentity := slices.ContainsFunc(changed, func(name string) bool {
		return name == "host" || name == "cookie" || name == "authorization"
	})
	return len(changed), len(changed) == 0 || !otherIdentity && timely
}

// firstSecret returns the start of the first placeholder for a secret, or -1.
func (p Placeholders) firstSecret(message []byte) int {
	for _, found := range p.in(message) {
		if !found.IsHost {
			return found.Start
		}
	}
	return -1
}

// compareResponses looks at what no proxy rewrites. A missing or an interim response agrees with any, and confirms nothing.
func compareResponses(ours, theirs httpmsg.Message) (agree, confirmed bool) {
	if ours.Status() == 0 || theirs.Status() < 200 {
		return true, false
	}
	ourDate, theirDate := ours.Get("Date"), theirs.Get("Date")
	agree = ours.Status() == theirs.Status() && (ourDate == "" || strings.HasPrefix(ourDate, theirDate))
	return agree, ourDate != "" && ourDate == theirDate
}

// sameBody allows for a cut, and for a listener that read the framing in its own way.
func sameBody(ours, theirs httpmsg.Message, cut bool) bool {
	return bytes.Equal(ours.Body, theirs.Body) || ours.Get("Transfer-Encoding") != "" ||
		bytes.HasPrefix(ours.Body, theirs.Body) && (cut || ours.Get("Content-Length") == theirs.Get("Content-Length"))
}

// endToEndHeaders returns the headers that a proxy leaves alone. It joins repeated ones, as HTTP/2's cookies are.
func endToEndHeaders(m httpmsg.Message) map[string]string {
	headers := map[string]string{}
	for _, h := range m.Headers {
		name := strings.ToLower(h.Name)
		if !proxyHeaders().MatchString(name) && (name != "content-length" || h.Value != "0") {
			headers[name] += strings.TrimSuffix(h.Value, ";") + "; "
		}
	}
	return headers
}

// differingNames lists the headers that differ. If theirs were cut, those that are missing there do not count.
func differingNames(ours, theirs map[string]string, cut bool) (names []string) {
	for name, value := range theirs {
		if ours[name] != value {
			names = append(names, name)
		}
	}
	for name := range ours {
		if _, there := theirs[name]; !there && !cut {
			names = append(names, name)
		}
	}
	return names
}
