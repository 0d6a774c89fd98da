package document

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"strings"
	"testing"

	"github.com/charmbracelet/lipgloss"
	"github.com/muesli/termenv"
	"pgregory.net/rapid"

	"belay/internal/screen"
	"belay/internal/seeded"
)

func TestMain(m *testing.M) {
	lipgloss.SetColorProfile(termenv.ANSI)
	m.Run()
}

func of(raw string, form Form) *Document {
	var d Document
	d.Message("m", []byte(raw), form)
	return &d
}

func plain(rows []screen.Text) (lines []string) {
	for _, row := range rows {
		lines = append(lines, strings.Trim(row.Unstyled(), "─"))
	}
	return lines
}

func TestForms(t *testing.T) {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	if _, err := w.Write([]byte("[1]")); err != nil || w.Close() != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct {
		form      Form
		raw, want string
	}{
		"nothing":  {Pretty, "", ""},
		"odd head": {Pretty, "GET /\x1b HTTP/2\n:path: /\nA: b\r\n\tc\nbroken\r", ` m |GET /\x1b HTTP/2|:path: /|A: b|    c|broken\r`},
		"text":     {Pretty, "H\n\na\r\n\x1b[2J\u202e", ` m |H||a|\x1b[2J\u202e`},
		"JSON": {
			Pretty, "H\n\n" + `{"z":"<\u0041\/\"[","z":[1.0,1E400,12345678901234567890],"a":{}}`,
			` m · indented |H||{|  "z": "<\u0041\/\"[",|  "z": [|    1.0,|    1E400,|    12345678901234567890|  ],|  "a": {}|}`,
		},
		"JSON with a mark": {Pretty, "H\n\n\ufeff[1]", ` m · indented |H||[|  1|]`},
		"cut JSON":         {Pretty, "H\n\n" + `{"a":[1,`, ` m |H||{"a":[1,`},
		"chunked": {Pretty, "H\nTransfer-Encoding: chunked\n\n1\r\na\r\n0\r\n\r\n",
			" m · decoded |H|Transfer-Encoding: chunked||a"},
		"packed": {Pretty, "H\nContent-Encoding: gzip\n\n" + packed.String(),
			" m · decoded · indented |H|Content-Encoding: gzip||[|  1|]"},
		"damaged": {Pretty, "H\nContent-Encoding: gzip\n\n\x1f\x8b\x08",
			" m · still packed: damaged or cut |H|Content-Encoding: gzip||0000000  1f 8b 08                 ..."},
		"binary": {Pretty, "H\n\n\x00\xffA", " m · binary |H||0000000  00 ff 41                 ..A"},
		"exact":  {Exact, "H\r\nA:\tb\n\r\n[1, 2]\xff", ` m |H\r\n|A:\tb\n|\r\n|[1, 2]\xff`},
		"hex": {Hex, "GET / HTTP\r\n",
			" m |0000000  47 45 54 20 2f 20 48 54  GET / HT|0000008  54 50 0d 0a              TP.."},
	} {
		if got := strings.Join(plain(of(c.raw, c.form).Page(Place{}, 50, 99, Found{}).Rows), "|"); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, c.want)
		}
	}
	if _, ok := indentJSON([]byte(strings.Repeat("[", 5000) + strings.Repeat("]", 5000))); ok {
		t.Error("deep JSON was indented")
	}
}

func TestColours(t *testing.T) {
	rows := of("HTTP/2 503\n:a: b:c\n\n"+`{"k\"":"v:","n":1}`, Pretty).Page(Place{}, 50, 99, Found{}).Rows
	got := strings.NewReplacer("\x1b[0m", ">", "\x1b[", "<").Replace(screen.Frame(rows[1:], 50, 99))
	if want := "<1;31mHTTP/2 503>\n<34m:a>: b:c\n\n{\n" + `  <34m"k\"">: <32m"v:">,` + "\n" +
		`  <34m"n">: <33m1>` + "\n}"; got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestEveryByteIsReachedAndEveryRowFits(t *testing.T) {
	pieces := rapid.SampledFrom([]string{
		"word ", "\n", "\r\n", "\r", "\t", "\x1b[2J", "\xff", "\x80", "界", "é", "\u202e", strings.Repeat("x界", maxLookBack/3),
	})
	seeded.Check(t, func(t *rapid.T) {
		body := strings.Join(rapid.SliceOfN(pieces, 1, 12).Draw(t, "body"), "")
		width, form := rapid.IntRange(20, 130).Draw(t, "width"), Form(rapid.IntRange(0, int(forms)-1).Draw(t, "form"))
		d := of("H\n\n"+body, form)
		var rows []screen.Text
		for top := (Place{}); top != d.End(); {
			page := d.Page(top, width, 7, Found{})
			if d.Scroll(top, 7, width) != page.Next {
				t.Fatalf("a page from %v is not seven rows", top)
			}
			rows, top = append(rows, page.Rows...), page.Next
		}
		for _, row := range rows {
			if row.Width() > width {
				t.Fatalf("%q is too wide", row.Unstyled())
			}
		}
		if got, want := strings.Join(plain(rows[1:]), ""), screen.Escape("H\n\n"+body).Unstyled(); form == Exact && got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
		for top := d.End(); top != (Place{}); {
			above := d.Scroll(top, -7, width)
			if !above.Before(top) || d.Scroll(above, 8, width).Before(top) {
				t.Fatalf("going up from %v to %v skips something", top, above)
			}
			top = above
		}
	})
}

func TestFindGoesRound(t *testing.T) {
	var d Document
	d.Note("key in a note", 0)
	d.Message("key", []byte("GET /key HTTP/2\n\n"), Pretty)
	d.Message("key", []byte("H\n\n"+strings.Repeat("é", 3*maxLookBack)+"KEY1\nkey2"), Pretty)
	found := d.Find(t.Context(), "Key", Place{}, 0)
	for i, c := range []struct {
		skip, number int
		row          string
	}{{0, 1, "GET /key"}, {1, 2, "K"}, {1, 3, "key2"}, {1, 1, "GET /key"}, {-1, 3, "key2"}, {-4, 2, "K"}} {
		found = d.Find(t.Context(), "Key", found.Start(), c.skip)
		page := d.Page(d.RowAbove(found.Start(), 2, 40), 40, 5, found)
		if found.Number != c.number || found.Count != 3 || page.Match < 0 ||
			!strings.Contains(page.Rows[page.Match].Unstyled(), c.row) {
			t.Fatalf("step %d: %d of %d, on row %d of %q", i, found.Number, found.Count, page.Match, plain(page.Rows))
		}
	}
}

// BenchmarkHugeBody times opening 50 MB, and the work of one key: a page up from the middle, drawn.
func BenchmarkHugeBody(b *testing.B) {
	const size = 50e6
	for name, body := range map[string]func() string{
		"json":     func() string { return "[" + strings.Repeat(`{"id":1234,"name":"abcd"},`, int(size)/26) + "0]" },
		"one-line": func() string { return strings.Repeat("x", size) },
		"wide":     func() string { return strings.Repeat("界é", size/5) },
		"binary":   func() string { return strings.Repeat("\x00\xff", size/2) },
	} {
		raw := "HTTP/2 200\n\n" + body()
		d := of(raw, Pretty)
		last := len(d.parts) - 1
		for job, do := range map[string]func(){
			"open": func() { of(raw, Pretty) },
			"key":  func() { d.Page(d.Scroll(Place{last, size / 2}, -50, 120), 120, 50, Found{}) },
			"find": func() { d.Find(b.Context(), "nowhere", Place{}, 0) },
		} {
			b.Run(fmt.Sprint(name, "/", job), func(b *testing.B) {
				for b.Loop() {
					do()
				}
			})
		}
	}
}
