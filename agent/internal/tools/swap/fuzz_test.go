package swap

import (
	"slices"
	"strings"
	"testing"

	"belay/internal/httpmsg"
	"belay/internal/seeded"
)

// A form's token is found whatever the page holds around it, and so is each other value where the page hands it out.
func FuzzTokenInPage(f *testing.F) {
	f.Add(`<meta name="csrf-token" content="a&#x2B;b\/c"><script>t = {"_csrf":"d\u002be"}</script>`, "a+b/c")
	f.Add(`<div data-a="{&quot;t&quot;:&quot;b%3D&quot;}"><input name=c value="d\">`, "b=")
	token := seeded.Token("form")
	f.Fuzz(func(t *testing.T, around, value string) {
		body := around + "\n<form>" + `<input type="hidden" name="_csrf" value="` + token + `">` + around
		p := newPage(httpmsg.Exchange{Response: []byte("HTTP/1.1 200 OK\r\nContent-Type: text/html; charset=utf-8\r\n\r\n" + body)})
		isField := func(m mention) bool { return m.hidden && m.field == "_csrf" }
		if strings.Count(p.text, token) == 1 && !slices.ContainsFunc(p.mentionsOf(token), isField) {
			t.Errorf("the token is not found in %q", body)
		}
		for _, m := range append(p.mentionsOf(value), p.csrfMetaTags()...) {
			if m.value == "" || m.start >= m.end || m.end > len(p.text) {
				t.Errorf("%q is found from %d to %d", m.value, m.start, m.end)
			}
		}
	})
}
