package page_test

import (
	"strings"
	"testing"

	"belay/internal/readable/page"
	"belay/internal/seeded"
	"belay/privacy"
)

// sitePage returns a page whose frame is partly in landmarks and partly not.
func sitePage(title, content string) string {
	return "<title>" + title + `</title><script src=/app.js></script><script>
config = {
  theme: "a rather long name of a theme that all pages have",
  page: "` + title + `",
}</script><nav><a href=/home>Home</a><div>Signed in as alice</div><form action=/search><input name=q></form></nav>
<div id=side>` + numbered(8, "<div><a href=/side/%d>Sidebar entry</a></div>") + "</div>" + content + "<footer>Version 7</footer>"
}

func frameOf(r *privacy.Redactor, pages ...string) *page.Frame {
	var bodies []privacy.Clean
	for _, markup := range pages {
		bodies = append(bodies, r.Text(markup))
	}
	return page.LearnFrame(bodies...)
}

func unlikePages(extra string) (pages []string) {
	for _, name := range []string{"Orders", "Users", "Help"} {
		pages = append(pages, sitePage(name, extra+numbered(30, "<p>A paragraph about "+name+", number %d")))
	}
	return pages
}

func TestTheFrameIsFoldedAndCanBeRead(t *testing.T) {
	markup := sitePage("Account", "<p>Your balance is 5")
	o := page.Options{Frame: frameOf(plainRedactor(t), unlikePages("")...)}
	view := viewOf(t, markup, o)
	shows(t, view, "Your balance is 5", "1. GET /search", `as on other pages but for: page: "Account",`+"\n",
		"[the site's frame (12 lines, 9 links, 1 scripts or data): part frame]")
	lacks(t, view, "Home", "Sidebar", "Version", "app.js", "theme")
	o.Part = page.SiteFrame
	shows(t, viewOf(t, markup, o), "| Home →/home", "/side/8", "Version 7", "- /app.js")
}

func TestWhatDiffersFromTheFrameShows(t *testing.T) {
	const banner = `<div class="flash-error">Access denied</div><p>Cancel</p>`
	o := page.Options{Frame: frameOf(plainRedactor(t), unlikePages(banner)...)}
	markup := strings.NewReplacer(
		"as alice", "as alice<img src=x onerror=alert(1)>probe", "/side/3", "//evil.test", "config = {", "config = {'-alert(2)-'",
	).Replace(sitePage("Account", banner+"<p>Your balance is 5"))
	view := viewOf(t, markup, o)
	shows(t, view, "Signed in as alice probe", "onerror=alert(1)", "→//evil.test", "alert(2)", "Access denied", "Cancel")
	lacks(t, view, "Home")
}

func TestPagesThatAreAlikeDoNotFoldEachOthersContent(t *testing.T) {
	content := numbered(20, "<p>The salary of employee %d") + `<script type=application/json>{"role":"admin"}</script>`
	markup, asBob := sitePage("Salaries", content), strings.ReplaceAll(sitePage("Salaries", content), "alice", "bob")
	for name, samples := range map[string][]string{
		"fetched again":      {markup, markup, markup},
		"as another user":    {asBob, asBob + "<p>1", asBob + "<p>2"},
		"under other titles": {sitePage("One", content), sitePage("Two", content), sitePage("Three", content)},
		"among others":       append(unlikePages(""), markup, asBob, markup),
	} {
		t.Run(name, func(t *testing.T) {
			view := viewOf(t, markup, page.Options{Frame: frameOf(plainRedactor(t), samples...), Budget: 4000})
			shows(t, view, "employee 1\n", "employee 20\n", `{"role":"admin"}`)
		})
	}
}

func TestFoldingConfirmsNoGuessAtASuspect(t *testing.T) {
	r, line := newRedactor(t), "<nav>We use "+seeded.Password("frame")+" here</nav>"
	frame := frameOf(r, unlikePages(line)...)
	shows(t, page.View(r.Text(sitePage("Echo", line+"<p>text")), page.Options{Frame: frame}).String(), "We use")
}
