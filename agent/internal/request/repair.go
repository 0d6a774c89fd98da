package request

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"belay/internal/httpmsg"
)

// Repair puts right what would make a request to target invalid, and says what it changed.
// With http1, a request that was copied from HTTP/2 becomes HTTP/1.1.
func (r *Request) Repair(target httpmsg.Target, http1 bool) (changes []string) {
	changed := func(did bool, what string) {
		if did {
			changes = append(changes, what)
		}
	}
	was := *r
	if r.Version = usualVersion(r.Version); http1 && r.Version == "HTTP/2" {
		r.Version = "HTTP/1.1"
	}
	changed(r.Version != was.Version, "set the version to "+r.Version)
	r.Target = strings.NewReplacer(" ", "%20", "\t", "%09").Replace(r.Target)
	changed(r.Target != was.Target, "encoded the spaces in the URL")
	if r.Values("Host") == nil {
		r.Headers = slices.Insert(r.Headers, 0, "Host: "+target.Authority())
		changed(true, "set Host")
	}
	if framed := strings.HasPrefix(r.mediaType(), "multipart/") || r.chunked(); framed && !strings.Contains(r.Body, "\r") {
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

func (r Request) chunked() bool { return r.Values("Transfer-Encoding") != nil }

// repairLength also keeps a second request from riding in the body unnoticed.
func (r *Request) repairLength() string {
	lengths := r.Values("Content-Length")
	if r.chunked() || len(lengths) > 1 {
		return ""
	}
	if strings.Trim(r.Body, "\r\n") == "" && (lengths == nil || lengths[0] == "0") {
		if r.Body = ""; !slices.Contains([]string{"POST", "PUT", "PATCH"}, r.Method) { // servers answer these with 411
			return ""
		}
	}
	switch length := strconv.Itoa(len(r.Body)); {
	case !r.Set("Content-Length", length):
		return ""
	case lengths == nil:
		return "set Content-Length to " + length
	default:
		return fmt.Sprintf("set Content-Length from %.20s to %s", lengths[0], length)
	}
}

// Oddities returns what is unusual in a request to target, and was left so.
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
	if r.chunked() || len(lengths) > 1 || append(lengths, "0")[0] != strconv.Itoa(len(r.Body)) {
		odd = append(odd, "the framing is left as written; the server may read the body as a further request")
	}
	return odd
}
