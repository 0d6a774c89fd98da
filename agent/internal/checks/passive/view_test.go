package passive

import (
	"fmt"
	"strings"
	"testing"

	"belay/internal/finding"
)

// sitePage returns a page with much markup and a navigation bar around some content.
func sitePage(title, content string) string {
	return `<html><head><title>` + title + `</title></head><body><nav><a href="/handbook">The staff handbook</a></nav>` +
		strings.Repeat(`<svg class="icon"><path d="M0 0h24v24H0z"/></svg>`, 100) + content + `</body></html>`
}

func TestAQuoteFromAViewIsMarkedInTheExchange(t *testing.T) {
	const content = `<p>Warning: <b>mysqli_query()</b> failed in <i>/var/www/cart.php</i> &amp; more</p>` +
		`<p>Second line of the trace</p>` +
		`<form method="post" action="/transfer"><input type="hidden" name="is_admin" value="false"></form>` +
		`<!-- old: <script>alert(document.domain)</script> -->`
	for _, c := range []struct{ evidence, want string }{
		{"Warning: mysqli_query() failed in /var/www/cart.php & more",
			"Warning: <b>mysqli_query()</b> failed in <i>/var/www/cart.php</i> &amp; more"},
		{"cart.php & more\nSecond line of the trace", "cart.php</i> &amp; more</p><p>Second line of the trace"},
		{"hidden is_admin=false", `hidden" name="is_admin" value="false`},
		{`<script>alert(document.domain)<\/script>`, "<script>alert(document.domain)</script>"},
		{"<script>alert(document.domain)</script>", "<script>alert(document.domain)</script>"},
		{"bytes of HTML; offset=", ""},
		{"Text (→ link, ~ hidden):", ""},
		{"failed in Warning: mysqli_query()", ""},
		{`<path d="M0 0h24v24H0z"/>`, ""},
	} {
		f := newFixture(t)
		f.scan(replyWith(claimOf(f.addPage("a.test/cart", sitePage("Cart", content)), c.evidence)))
		var got finding.Evidence
		if found := f.findings(); len(found) > 0 {
			got = must(f.store.Findings.Get(t.Context(), found[0].ID)).Evidence[0]
		}
		if got.Quote != c.want || c.want != "" && got.Part != finding.Response {
			t.Errorf("%q is marked as %+v in\n%s", c.evidence, got, f.model.prompts[0])
		}
	}
}

func TestReflectedInputKeepsItsMarkup(t *testing.T) {
	const reflected = `<input name="q" value=""><img src=x onerror=probe()>">`
	f := newFixture(t)
	id := f.addPage("a.test/search?kind=icon&q=%22%3E%3Cimg+src%3Dx+onerror%3Dprobe()%3E", sitePage("Search", reflected))
	f.scan(replyWith(claimOf(id, reflected)))
	if prompt := f.model.prompts[0]; len(f.findings()) != 1 || strings.Count(prompt, "<svg") > 2 {
		t.Errorf("found %v in %s", f.findings(), prompt)
	}
}

func TestASitesFrameIsReadBeforeItIsFolded(t *testing.T) {
	f := newFixture(t)
	for _, name := range strings.Fields("alpha beta gamma delta") {
		f.addPage("a.test/"+name, sitePage(name, fmt.Sprintf("<p>All about %s</p>", name)))
	}
	f.scan()
	if first, second := f.model.prompts[0], f.model.prompts[1]; !strings.Contains(first, "staff handbook") ||
		strings.Contains(second, "staff handbook") || !strings.Contains(second, "All about delta") {
		t.Errorf("the prompts are %s\n%s", first, second)
	}
	if got := f.scan(); got != "[]" {
		t.Errorf("a second scan asks about %s", got)
	}
}
