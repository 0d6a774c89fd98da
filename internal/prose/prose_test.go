package prose

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"
	"pgregory.net/rapid"

	"belay/internal/seeded"
)

func linkSeven(id int64) string {
	if id != 7 {
		return ""
	}
	return fmt.Sprintf("[#%d](#proof)", id)
}

func TestMarkdownIsRenderedAndPayloadsStay(t *testing.T) {
	for source, want := range map[string]string{
		"**Bold**, *slanted* and `a<b`":  "<p><strong>Bold</strong>, <em>slanted</em> and <code>a&lt;b</code></p>",
		"one\r\ntwo":                     "<p>one two</p>",
		"# Title":                        "<h4>Title</h4>",
		"3. a\n   - b\n4. c":             `<ol start="3"><li><p>a</p><ul><li>b</li></ul></li><li><p>c</p></li></ol>`,
		"> ```\n> <a>\n> ```":            `<blockquote><pre><code class="language-text">&lt;a&gt;</code></pre></blockquote>`,
		"a|b\n-|-\n`c\\|d`|e":            "<th>b</th></tr></thead><tbody><tr><td>c|d</td><td>e</td>",
		"<script>alert(1)</script> &lt;": "<p>&lt;script&gt;alert(1)&lt;/script&gt; &amp;lt;</p>",
		`__proto__ */* ..\..\x \*a\*`:    `<p>__proto__ */* ..\..\x *a*</p>`,
		"![a](https://b.example/c)":      "<p>a (<code>https://b.example/c</code>)</p>",
		"[a](javascript:b) [REDACTED:c]": "<p>[a](javascript:b) [REDACTED:c]</p>",
		"`a`[``b`<i>``](http://c)":       "<code>a</code> <code>b`&lt;i&gt;</code>",
		"[a]: https://b.example":         "<p>[a]: https://b.example</p>",
		"see #7, !#7, \\#7, `#7` and #8": `<p>see <a href="#proof">#7</a>, !<a href="#proof">#7</a>, #7, <code>#7</code> and #8</p>`,
	} {
		got := strings.ReplaceAll(HTML(Text{Source: source, IsMarkdown: true}.Markdown(linkSeven)), "\n", "")
		if !strings.Contains(got, want) {
			t.Errorf("%q gives %s", source, got)
		}
	}
}

func TestPlainTextHasOnlyParagraphsAndCitations(t *testing.T) {
	text := Text{Source: "**a** in #7\n\n- `#8` &#9; /#10 #7"}
	if got := HTML(text.Markdown(linkSeven)); !strings.HasPrefix(got, `<p>**a** in <a href="#proof">#7</a></p>`+"\n<p>- `#8`") {
		t.Errorf("got %s", got)
	}
	if got := text.Cited(); !slices.Equal(got, []int64{7, 8}) {
		t.Errorf("it cites %v", got)
	}
}

var (
	anyTag     = regexp.MustCompile(`<[^>]*>`)
	allowedTag = regexp.MustCompile(
		`^</?(p|em|strong|code( class="language-text")?|pre|h[4-6]|ul|ol( start="\d+")?|li|hr|blockquote|table|thead|tbody|tr|th|td` +
			`|a( href="#proof")?)>$`)
)

// checkInert checks that a viewer that allows raw HTML, and links addresses by itself, finds nothing but harmless tags.
func checkInert(t rapid.TB, text Text) {
	viewer := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(html.WithUnsafe()))
	safe := text.Markdown(linkSeven)
	var page bytes.Buffer
	if err := viewer.Convert([]byte(safe), &page); err != nil {
		t.Fatal(err)
	}
	for _, tag := range anyTag.FindAllString(page.String(), -1) {
		if !allowedTag.MatchString(tag) {
			t.Fatalf("%q became %q, which has %s", text.Source, safe, tag)
		}
	}
}

func TestNoMixOfMarkupGetsThrough(t *testing.T) {
	pieces := append(strings.Fields("` `` ``` ~~~ * ** [ ] ( ) ](http://a.example) ! \\ | > - 1. # #7 <b> : a"),
		"www.a.example", "a@b.example", " ", "    ", "\t", "\n", "\n\n", "\r", "\n-|-\n", "- ", "> ")
	seeded.Check(t, func(t *rapid.T) {
		source := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 5, 30).Draw(t, "source"), "")
		checkInert(t, Text{Source: source, IsMarkdown: true})
		checkInert(t, Text{Source: source})
	})
}

func FuzzMarkdown(f *testing.F) {
	f.Add("<img src=x> [a](http://b) www.c.example d@e.example !#7\n\n|`|<b>`|\n|-|\n- ```\n  <i>\n# #7(x)", true)
	f.Fuzz(func(t *testing.T, source string, isMarkdown bool) {
		checkInert(t, Text{Source: source, IsMarkdown: isMarkdown})
	})
}

func TestASpaceOfAnyKindStaysBesideMarkup(t *testing.T) {
	for _, space := range []string{"\u00a0", "\u202f", "\u3000"} {
		text := Text{Source: strings.ReplaceAll("We_**Shop**_`ms`_in_#7_now", "_", space), IsMarkdown: true}
		const want = `<p>We <strong>Shop</strong> <code>ms</code> in <a href="#proof">#7</a> now</p>`
		if got := strings.TrimSpace(HTML(text.Markdown(linkSeven))); got != want {
			t.Errorf("%q gives %s", space, got)
		}
	}
}

func TestANumberLosesItsBackslashOnlyOutsideCode(t *testing.T) {
	const code = " `\\#8` ..\\x\n\n```\n\\#9\n```\n"
	if got := WithPlainNumbers("\\#6, **issue \\#7**" + code + "- \\#1"); got != "#6, **issue #7**"+code+"- #1" {
		t.Errorf("got %q", got)
	}
}
