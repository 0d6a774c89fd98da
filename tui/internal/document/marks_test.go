package document

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"belay/internal/seeded"
)

func answer(mediaType, body string) []byte {
	return []byte("HTTP/1.1 200 OK\r\nContent-Type: " + mediaType + "\r\n\r\n" + body)
}

func TestContentIsAPagesTextAndFormValues(t *testing.T) {
	d := Content([]byte("HTTP/1.1 302 Found\r\nLocation: /login\r\nContent-Type: text/html\r\n\r\n" +
		`<title>Order</title><style>p{}</style><script>if (a<b) go()</script><div><p>Tom &amp;
		Jerry <b>paid</b></p><table><tr><td>a</td><td>b</td></tr></table></div>` +
		`<form><input name=mail value="a@b.example"><input name=empty><textarea>one <two></textarea></form>`))
	want := []string{"Location: /login", "Order", "Tom & Jerry paid", "a b", "[mail: a@b.example]", "one <two>"}
	if got := plain(d.Page(Place{}, 80, 20, Found{}).Rows); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestATextIsMarkedHoweverItIsSpelled(t *testing.T) {
	long := strings.Repeat("word ", 39) + "brok"
	for _, c := range []struct{ mediaType, body, text, want string }{
		{"text/html", "<p>Tom &amp;\n\t Jerry&#39;s</p>", "Tom & Jerry's", "Tom &amp;\n\t Jerry&#39;s"},
		{"text/html", "<p>a&nbsp;b</p>", "a b", "a&nbsp;b"},
		{"application/json", `{"a":"\u00e9 \"x\"\n\/ \ud83d\ude00"}`, `é "x" / 😀`, `\u00e9 \"x\"\n\/ \ud83d\ude00`},
		{"application/json", `["C:\\new"]`, `C:\new`, `C:\\new`},
		{"text/plain", `C:\new &amp; old`, `C:\new &amp; old`, `C:\new &amp; old`},
		{"text/plain", "142 42 420 x42", "42", "42"},
		{"text/plain", long + "én", long + "\ufffd", long},
		{"text/plain", "text", "", ""},
	} {
		d := Response(answer(c.mediaType, c.body))
		var got string
		for _, m := range d.Mark([]string{c.text}) {
			got += string(d.parts[m.Start.part].data[m.Start.at:m.end])
		}
		if got != c.want {
			t.Errorf("%q in %q marks %q", c.text, c.body, got)
		}
	}
}

func TestMarksChangeNoRow(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"a", "é", "注", " ", "\n", "\x1b", "&amp;", "&", `\u00e9`, `\`, "<p>", "\u0301"})
	text := rapid.Map(rapid.SliceOfN(pieces, 0, 30), func(all []string) string { return strings.Join(all, "") })
	seeded.Check(t, func(t *rapid.T) {
		raw, width := answer("text/html", text.Draw(t, "body")), rapid.IntRange(8, 30).Draw(t, "width")
		for _, d := range []Document{Content(raw), Response(raw)} {
			want := plain(d.Page(Place{}, width, 200, Found{}).Rows)
			d.Mark([]string{pieces.Draw(t, "text"), "a é"})
			if got := d.Page(Place{}, width, 200, Found{}).Rows; len(got) != len(want) {
				t.Fatalf("got %q, want %q", plain(got), want)
			}
		}
	})
}

func BenchmarkMarkingAPage(b *testing.B) {
	raw := answer("text/html", strings.Repeat(`<div class="item"><a href="/a?b&amp;c">Tom &amp; Jerry</a></div>`, 1600))
	for b.Loop() {
		for _, d := range []Document{Content(raw), Response(raw)} {
			d.Mark([]string{"Tom & Jerry", "absent"})
		}
	}
}
