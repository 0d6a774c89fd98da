package store

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"belay/internal/httpmsg"
)

// An echo is a request of belay's as Burp recorded it, on its way through the listener.
const (
	// mostChanges is how many headers the tester's match and replace rules may have touched.
	mostChanges = 2
	// echoTime is how long a changed echo is believed with no response to vouch for it.
	echoTime = 10 * time.Minute
)

var (
	// proxyOwned headers are those that Burp adds, drops or rewrites by itself.
	proxyOwned = regexp.MustCompile(`^(proxy-.*|connection|keep-alive|accept-encoding|te|transfer-encoding|sec-websocket-extensions)$`)
	// hiddenByBurp is what burp-ai-agent leaves in place of a value.
	hiddenByBurp = regexp.MustCompile(`\[(STRIPPED|(JWT_)?REDACTED)\]`)
)

// lineOf returns what a request and its echo always share: the method and the start of the path.
func lineOf(request []byte) []byte {
	first, _, _ := bytes.Cut(request, []byte("\n"))
	m := httpmsg.Parse(first)
	path, _, _ := strings.Cut(m.Path(), "?")
	return []byte(m.Method() + " " + path[:min(len(path), 200)])
}

// changes counts the headers in which echo differs from sent, if it can be its echo at all.
func changes(sent, echo httpmsg.Exchange) (n int, ok bool) {
	if at := hiddenByBurp.FindIndex(echo.Request); at != nil && !hiddenByBurp.Match(sent.Request) {
		echo.Request, echo.Partial.Request = echo.Request[:at[0]], true
	}
	ours, theirs := httpmsg.Parse(sent.Request), httpmsg.Parse(echo.Request)
	agree, vouched := compareResponses(httpmsg.Parse(sent.Response), httpmsg.Parse(echo.Response))
	// Live history has no times, and an export's are in whole seconds.
	delay := cmp.Or(echo.Time, time.Now()).Sub(sent.Time)
	timely := vouched || delay > -2*time.Second && delay < echoTime
	if !agree || !echo.Guessed && echo.Target != sent.Target || !echo.Time.IsZero() && !timely {
		return 0, false
	}
	whole := bytes.LastIndexByte(theirs.Head, '\n') + 1
	if whole == 0 {
		return 0, echo.Partial.Request && strings.HasPrefix(ours.Path()+" HTTP/", theirs.Path())
	}
	headCut := echo.Partial.Request && !bytes.HasSuffix(theirs.Head, []byte("\n\r\n"))
	if ours.Path() != theirs.Path() || !sameBody(ours, theirs, echo.Partial.Request) {
		return 0, false
	}
	changed := changedHeaders(fieldsOf(ours), fieldsOf(httpmsg.Parse(theirs.Head[:whole])), headCut)
	otherIdentity := slices.ContainsFunc(changed, func(name string) bool { return name == "host" || name == "cookie" || name == "authorization" })
	return len(changed), len(changed) == 0 || !otherIdentity && timely
}

// compareResponses looks at what no proxy rewrites. A missing response agrees with any.
func compareResponses(ours, theirs httpmsg.Message) (agree, vouched bool) {
	if ours.Status() == 0 || theirs.Status() == 0 || isInterim(theirs) {
		return true, false
	}
	was, is := ours.Get("Date"), theirs.Get("Date")
	return ours.Status() == theirs.Status() && (was == "" || strings.HasPrefix(was, is)), was != "" && was == is
}

func isInterim(response httpmsg.Message) bool { return response.Status() < 200 }

// sameBody allows for a cut, and for a listener that read the framing its own way.
func sameBody(ours, theirs httpmsg.Message, cut bool) bool {
	return bytes.Equal(ours.Body, theirs.Body) || ours.Get("Transfer-Encoding") != "" ||
		bytes.HasPrefix(ours.Body, theirs.Body) && (cut || ours.Get("Content-Length") == theirs.Get("Content-Length"))
}

// fieldsOf joins repeated headers, as HTTP/2's cookies are.
func fieldsOf(m httpmsg.Message) map[string]string {
	fields := map[string]string{}
	for _, h := range m.Headers {
		name := strings.ToLower(h.Name)
		if !proxyOwned.MatchString(name) && (name != "content-length" || h.Value != "0") {
			fields[name] += strings.TrimSuffix(h.Value, ";") + "; "
		}
	}
	return fields
}

func changedHeaders(ours, theirs map[string]string, cut bool) (names []string) {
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
