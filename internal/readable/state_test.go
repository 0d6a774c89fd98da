package readable

import (
	"fmt"
	"html"
	"strings"
	"testing"

	"belay/internal/seeded"
)

func TestTheStateThatAPageHoldsHasAShapeAndPaths(t *testing.T) {
	t.Parallel()
	secret := seeded.Token("state")
	state := `{"props":{"users":[` + users(80) + `],"me":{"role":"guest","token":"` + secret + `"}}}`
	for _, markup := range []string{
		`<script id="__NEXT_DATA__" type="application/json">` + state + `</script>`,
		`<div id="app" data-page="` + html.EscapeString(state) + `"></div>`,
		`<div wire:snapshot="` + html.EscapeString(state) + `"></div>`,
		`<script>window.a=b["c"];window.config={"d":1};window.STATE=` + state + `;</script>`,
	} {
		for _, text := range []string{"", repeated(20, "<p>Row %d", "")} {
			x := redacted(t, get, answer("text/html", text+markup))
			view := View(x, Options{})
			wantIn(t, view, `"role":"guest"`, "items)")
			wantNotIn(t, view, secret)
			for _, start := range []string{fmt.Sprintf("@%d.", numberAfter(view, "path=@")), "", "$."} {
				wantIn(t, View(x, Options{Path: start + "props.users[79].login"}), `"user79"`)
			}
		}
	}
	page := `<script>window.STATE=` + state
	wantIn(t, View(redacted(t, get, answer("text/html", page+";alert(1)</script>")), Options{}), "window.STATE=(path=@", ";alert(1)")
	cut := redacted(t, get, answer("text/html", page[:len(page)/2]))
	wantIn(t, View(cut, Options{}), "which breaks off")
	wantIn(t, View(cut, Options{Path: "props.users[9].login"}), `"user9"`, cutNote)
	wantIn(t, View(redacted(t, get, answer("text/html", "<p>a")), Options{Path: "a"}), "no inline JSON")
}

func TestXHTMLAndSVGAreReadAsXML(t *testing.T) {
	t.Parallel()
	paths := strings.Repeat(`<path d="M0 0"/>`, 100)
	x := redacted(t, get, answer("image/svg+xml", "<svg>"+paths+"<script>run(1)</script>"+paths+"</svg>"))
	wantIn(t, View(x, Options{}), "Scripts:", "run(1)")
	x = redacted(t, get, answer("application/xhtml+xml", `<title/><script src="/a.js"/>`+repeated(100, "<p>Row %d</p>", "")+
		`<form action="/b"><textarea name="c"/><input name="d"/></form>`))
	wantIn(t, View(x, Options{}), "| Row 99", "textarea c; text d")
}

func TestAListingHasAllOfAPagesState(t *testing.T) {
	t.Parallel()
	pageOf := func(first, role string) Exchange {
		return redacted(t, get, answer("text/html",
			`<script type="application/json">{"name":"`+first+`","users":[`+users(80)+`],"role":"`+role+`"}</script>`))
	}
	a, b, _ := ListPages(pageOf("al", "guest"), pageOf("a longer name", "admin"))
	differing := 0
	for line := range strings.Lines(b.Content.String()) {
		if !strings.Contains(a.Content.String(), line) {
			differing++
		}
	}
	wantIn(t, b.Content, `"role":"admin"`)
	if differing > 4 {
		t.Errorf("%d lines differ", differing)
	}
}
