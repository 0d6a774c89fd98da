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

// A viewer that allows raw HTML and links addresses by itself finds nothing but harmless tags.
func FuzzMarkdown(f *testing.F) {
	f.Add("<img src=x> [a](http://b) www.c.example d@e.example !#7\n\n|`|<b>`|\n|-|\n- ```\n  <i>\n# #7(x)", true)
	viewer := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(html.WithUnsafe()))
	f.Fuzz(func(t *testing.T, source string, isMarkdown bool) {
		safe := Text{Source: source, IsMarkdown: isMarkdown}.Markdown(linkSeven)
		var page bytes.Buffer
		if err := viewer.Convert([]byte(safe), &page); err != nil {
			t.Fatal(err)
		}
		for _, tag := range anyTag.FindAllString(page.String(), -1) {
			if !allowedTag.MatchString(tag) {
				t.Fatalf("%q became %q, which has %s", source, safe, tag)
			}
		}
	})
}
