package page_test

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"belay/internal/readable/page"
	"belay/internal/seeded"
	"belay/privacy"
)

// snippets are put together at random, so elements stay open and end where they should not. Each # becomes a new number.
var snippets = []string{
	`<div>`, `</div>`, `<p>word#`, `</p>`, `<h2>head#</h2>`, `<ul><li>item#<li>item#`, `</ul>`, `<b>bold#`, `</b>`, `<br>`,
	`<table><tr><td>cell#<td><div>cell#</div><tr><th>cell#</table>`, `<dl><dt>term#<dd>meaning#</dl>`, "<pre>a#\n  b#</pre>",
	`<a href="/link/#?a=1&amp;b=2">link#</a>`, `<a href=/open/#>open#`, `<a href='/card/#'><div>card#</div></a>`, `</a>`,
	`<form method=post action="/form/#"><input type=hidden name=id value=v#><button>go#</button></form>`,
	`<form action="/form/#"><select name=s#><option value=o#>label#<option>label#</select><textarea name=t#>text#</textarea></form>`,
	`<input name=loose# value="a b#">`, `<button formaction=/other/# form=none>send#</button>`, `<button hx-post=/hx/#>hx#`,
	`<div hidden>hidden#`, `<noscript>none#</noscript>`, `<svg><title>icon#</title><path d="M0"/><text>drawn#</text></svg>`,
	`<script>var a# = "</div>"</script>`, `<script src=/js/#.js></script>`, `<!-- note# -->`, `<img src=/img/#.png>`,
	`<iframe src=/frame/#></iframe>`, `<nav>`, `</nav>`, `<span data-url=/data/#>`, "слово# 語# caf&eacute;# &lt;b&gt;# ",
	`<p>` + strings.Repeat("long# ", 200), `<a href=/` + strings.Repeat("x#", 200) + `>far#</a>`,
	`<ul>` + strings.Repeat(`<li><a href=/row/#>row#</a>`, 40) + `</ul>`,
}

func TestGeneratedPagesLoseNothingWithoutSayingSo(t *testing.T) {
	t.Parallel()
	r := plainRedactor(t)
	seeded.Check(t, func(t *rapid.T) {
		n := 0
		markup := func(label string, most int) string {
			var text strings.Builder
			for _, c := range strings.Join(rapid.SliceOfN(rapid.SampledFrom(snippets), 1, most).Draw(t, label), "") {
				if c != '#' {
					text.WriteRune(c)
					continue
				}
				n++
				fmt.Fprintf(&text, "%dz", n)
			}
			return text.String()
		}
		top, bottom := markup("top", 10), markup("bottom", 10)
		newPage := func() privacy.Clean { return r.Text(top + markup("content", 60) + bottom) }
		o := page.Options{Frame: page.LearnFrame(newPage(), newPage(), newPage()), Budget: rapid.IntRange(0, 9000).Draw(t, "budget")}
		if lost, err := losses(newPage(), o); err != nil || len(lost) > 0 {
			t.Fatalf("lost %q; %v", lost, err)
		}
	})
}

func FuzzView(f *testing.F) {
	for _, snippet := range snippets {
		f.Add(snippet, uint8(1))
	}
	f.Add("<pre><<b>/exchange>\n\x80Forms:</pre><a href='x\n[1]' title='<&nbsp;/a>'><textarea></", uint8(60))
	f.Add("<textarea>"+strings.Repeat("</", 600)+"</textarea><a href='"+strings.Repeat("</", 600)+"'>", uint8(3))
	r := plainRedactor(f)
	f.Fuzz(func(t *testing.T, markup string, copies uint8) {
		body := r.Text(strings.Repeat(markup, 1+int(copies)%64))
		other := r.Text("<title>other</title>" + markup)
		o := page.Options{Frame: page.LearnFrame(other, other), From: int(copies) / 64}
		for _, part := range append(page.Parts(), page.Overview) {
			o.Part = part
			view := page.View(body, o).String()
			if err := checkLayout(view, o); err != nil {
				t.Fatalf("part %q: %v\n%s", part, err, view)
			}
		}
	})
}

// busyPage returns a page of about 100 kB with a frame, icons, a table, forms and secrets.
func busyPage(number int) string {
	icon := `<svg viewBox="0 0 16 16" class="svg icon"><path d="` + strings.Repeat("M1.5 8a6.5 6.5 0 1 0 ", 12) + `"/></svg>`
	var text strings.Builder
	fmt.Fprintf(&text, "<!DOCTYPE html><title>Orders %d</title><script>\nwindow.config = {\nlang: 'en'\n}</script><nav>", number)
	for i := range 30 {
		fmt.Fprintf(&text, "<a class=\"item\" href=\"/section/%d\">%s Section %d</a>\n", i, icon, i)
	}
	text.WriteString("</nav><main><table>")
	for i := 1000 * number; text.Len() < 100_000; i++ {
		fmt.Fprintf(&text, `<tr class="row" data-id="%[1]d"><td><a href="/orders/%[1]d">%[2]s Order %[1]d</a></td>
	<td><div class="ui label">Sent to the depot &amp; waiting</div></td><td><form method="post" action="/orders/%[1]d/cancel">
	<input type="hidden" name="_csrf" value="%[3]s"><button class="ui button">Cancel</button></form></td></tr>
`, i, icon, seeded.Token("csrf"))
	}
	return text.String() + "</table></main><footer>Version 1.2</footer>"
}

func BenchmarkView(b *testing.B) {
	r := newRedactor(b)
	var pages []privacy.Clean
	var raw []string
	for i := range 5 {
		raw = append(raw, busyPage(i))
		pages = append(pages, r.Text(raw[i]))
	}
	o := page.Options{Frame: page.LearnFrame(pages[1:]...), Budget: 8000}
	b.Run("100kB", func(b *testing.B) {
		for b.Loop() {
			page.View(pages[0], o)
		}
	})
	b.Run("RedactingAndLearningFromFourOthers", func(b *testing.B) {
		for b.Loop() {
			for i, markup := range raw {
				pages[i] = r.Text(markup)
			}
			page.View(pages[0], page.Options{Frame: page.LearnFrame(pages[1:]...), Budget: o.Budget})
		}
	})
}

// BenchmarkHugePage shows that no shape of markup takes more than linear time.
func BenchmarkHugePage(b *testing.B) {
	const size = 60 << 20
	fill := func(text string) string { return strings.Repeat(text, size/2/len(text)) }
	for name, markup := range map[string]func() string{
		"Rows":       func() string { return fill(busyPage(0)) + fill(busyPage(1)) },
		"Nesting":    func() string { return fill("<div>") + fill("</b>") },
		"OneWord":    func() string { return fill("語") + fill("x") },
		"Attributes": func() string { return "<link rel=" + fill("x") + fill(" href=x") + ">" },
		"AlikeForms": func() string { return "<form><input value=" + fill("x") + "></form>" + fill("<form><input></form>") },
		"Script":     func() string { return "<script>" + fill("a\n") + fill("</a>") },
	} {
		b.Run(name, func(b *testing.B) {
			body, frame := plainRedactor(b).Text(markup()), page.LearnFrame(privacy.Fixed("a"), privacy.Fixed("b"))
			for b.Loop() {
				page.View(body, page.Options{Frame: frame, Budget: 8000})
			}
		})
	}
}
