package httpmsg

import (
	"strings"
	"testing"
)

func TestPastedLineEndsAreRestored(t *testing.T) {
	for terminal, paste := range map[string]*strings.Replacer{
		"untouched":          strings.NewReplacer(),
		"a CR for each LF":   strings.NewReplacer("\n", "\r"),
		"a CR for each line": strings.NewReplacer("\r\n", "\r", "\n", "\r"),
	} {
		for _, message := range []string{
			"GET / HTTP/1.1\r\nHost: a\r\n\r\nHTTP/1.1 200 OK\r\n\r\nbody",
			"POST / HTTP/1.1\r\nContent-Length: 3\r\n\r\na\nb",
			"POST / HTTP/1.1\r\nContent-Length: 4\r\n\r\na\r\nb",
		} {
			// Two CRs in a body may have been one CRLF or two LFs, and both have the same length.
			ambiguous := strings.Contains(paste.Replace(message), "a\r\rb")
			if got, sure := RestoreLineEnds(paste.Replace(message)); got != message || sure == ambiguous {
				t.Errorf("%s: %q became %q, sure: %t", terminal, message, got, sure)
			}
		}
	}
	if got, sure := RestoreLineEnds("POST / HTTP/1.1\rHost: a\r\ra\rb"); sure {
		t.Errorf("with no length to go by, %q is called sure", got)
	}
}
