package request

import (
	"regexp"
	"slices"
	"strings"
)

// Reshape sorts lines into headers and body, and says what it changed. It must come
// before secrets are put back, since their encoding and the card's warnings depend on their place.
func (r *Request) Reshape() (changes []string) {
	if r.unindent() {
		changes = append(changes, "removed the indent of the headers")
	}
	if r.separateBody() {
		changes = append(changes, "put an empty line before the body")
	}
	return changes
}

// unindent tells an indent from a folded line by the first header, which has none to continue.
func (r *Request) unindent() bool {
	if len(r.Headers) == 0 || strings.TrimLeft(r.Headers[0], " \t") == r.Headers[0] {
		return false
	}
	var headers []string
	for i, line := range r.Headers {
		if line = strings.TrimLeft(line, " \t"); line != "" {
			headers = append(headers, line)
		} else if r.Body == "" { // the empty line was indented too
			r.Body = strings.TrimSpace(strings.Join(r.Headers[i:], "\n"))
			break
		}
	}
	r.Headers = headers
	return true
}

// bodyStart is how JSON, XML and forms begin, and no header or marker does.
var bodyStart = regexp.MustCompile(`^([{<]|\[([^A-Z]|$)|[^:\s]+=)`)

func (r *Request) separateBody() bool {
	at := slices.IndexFunc(r.Headers, bodyStart.MatchString)
	if at < 0 || strings.TrimSpace(r.Body) != "" {
		return false
	}
	r.Headers, r.Body = slices.Clip(r.Headers[:at]), strings.Join(r.Headers[at:], "\n")
	return true
}
