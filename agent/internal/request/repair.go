package request

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"belay/internal/httpmsg"
	"belay/internal/lazyregexp"
)

// Repair fixes what would make a request to target invalid, and says what it changed. With http1, a request that was
// copied from HTTP/2 becomes HTTP/1.1.
func (r *Request) Repair(target httpmsg.Target, http1 bool) (changes []string) {
	changed := func(did bool, what string) {
		if did {
			changes = append(changes, what)
		}
	}
	was := *r
	r.Version = usualVersion(r.Version)
	if http1 && r.Version == "HTTP/2" {
		r.Version = "HTTP/1.1"
	}
	changed(r.Version != was.Version, "set the version to "+r.Version)
	r.Target = strings.NewReplacer(" ", "%20", "\t", "%09").Replace(r.Target)
	changed(r.Target != was.Target, "encoded the spaces in the URL")
	if r.Values("Host") == nil {
		r.Headers = slices.Insert(r.Headers, 0, "Host: "+target.Authority())
		changed(true, "set Host")
	}
	if framed := r.isMultipart() || r.isChunked(); framed && !strings.Contains(r.Body, "\r") {
		r.Body = strings.ReplaceAll(r.Body, "\n", "\r\n")
		changed(r.Body != was.Body, "made the body's line ends CRLF")
	}
	if length := r.repairLength(); length != "" {
		changed(true, length)
	}
	return changes
}

func usualVersion(version string) string {
	switch version {
	case "":
		return "HTTP/1.1"
	case "HTTP/2.0", "HTTP/3", "HTTP/3.0": // Burp speaks no HTTP/3
		return "HTTP/2"
	}
	return version
}

func (r Request) isChunked() bool { return r.Values("Transfer-Encoding") != nil }

func (r Request) bodyLength() string {
	return strconv.Itoa(len(r.Body) - strings.Count(r.Body, r.Mark)*len(r.Mark))
}

// repairLength sets Content-Length to the body's length, and says what it changed. That also keeps a second request
// from being smuggled in the body unnoticed.
func (r *Request) repairLength() string {
	lengths := r.Values("Content-Length")
	if r.isChunked() || len(lengths) > 1 {
		return ""
	}
	if strings.Trim(r.Body, "\r\n") == "" && (lengths == nil || lengths[0] == "0") {
		r.Body = ""
		// Only these methods need a length of 0, without which servers answer 411.
		if !slices.Contains([]string{"POST", "PUT", "PATCH"}, r.Method) {
			return ""
		}
	}
	switch length := r.bodyLength(); {
	case !r.Set("Content-Length", length):
		return ""
	case lengths == nil:
		return "set Content-Length to " + length
	default:
		return fmt.Sprintf("set Content-Length from %.20s to %s", lengths[0], length)
	}
}

// Oddities lists what is unusual in a request to target, and was left that way by Repair.
func (r Request) Oddities(target httpmsg.Target) (odd []string) {
	hosts, lengths := r.Values("Host"), r.Values("Content-Length")
	if slices.ContainsFunc(hosts, func(host string) bool {
		return !strings.EqualFold(host, target.Authority()) && !strings.EqualFold(target.Scheme()+"://"+host, target.String())
	}) {
		odd = append(odd, "the Host header differs from the destination")
	}
	if slices.ContainsFunc(r.Headers, func(line string) bool { return !strings.Contains(line, ":") }) {
		odd = append(odd, "a line among the headers has no colon; the server may refuse the request")
	}
	if r.isChunked() || len(lengths) > 1 || append(lengths, "0")[0] != r.bodyLength() {
		odd = append(odd, "the body's length or chunks are left as written, so the server may read the body as a second request")
	}
	return odd
}

// Reshape moves lines between the headers and the body where they were plainly misplaced, and says what it changed. It
// must run before secrets are put back, because their encoding and the card's warnings depend on where they are.
func (r *Request) Reshape() (changes []string) {
	if r.unindent() {
		changes = append(changes, "removed the indent of the headers")
	}
	if r.separateBody() {
		changes = append(changes, "put an empty line before the body")
	}
	return changes
}

// unindent removes the indent of the headers. An indented first header shows that the lines are not folded, since it
// has no line to continue.
func (r *Request) unindent() bool {
	if len(r.Headers) == 0 || strings.TrimLeft(r.Headers[0], " \t") == r.Headers[0] {
		return false
	}
	var headers []string
	for i, line := range r.Headers {
		line = strings.TrimLeft(line, " \t")
		if line != "" {
			headers = append(headers, line)
		} else if r.Body == "" { // the empty line was indented too
			r.Body = strings.TrimSpace(strings.Join(r.Headers[i:], "\n"))
			break
		}
	}
	r.Headers = headers
	return true
}

// bodyStart matches the start of JSON, XML or a form. No header or redaction marker starts that way.
var bodyStart = lazyregexp.New(`^([{<]|\[([^A-Z]|$)|[^:\s]+=)`)

func (r *Request) separateBody() bool {
	at := slices.IndexFunc(r.Headers, bodyStart().MatchString)
	if at < 0 || strings.TrimSpace(r.Body) != "" {
		return false
	}
	r.Body = strings.Join(r.Headers[at:], "\n")
	r.Headers = slices.Clip(r.Headers[:at])
	return true
}
