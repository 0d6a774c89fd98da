package readable

import (
	"cmp"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"belay/internal/httpmsg"
	"belay/internal/seeded"
	"belay/privacy"
)

var (
	markerStart = regexp.MustCompile(`\[(?:REDA|STRI|EMAI)[^]\n]{0,22}]?`)
	wholeMarker = regexp.MustCompile(`^` + privacy.MarkerPattern + `$`)
)

// checkView checks what holds of every view, whatever the traffic and the options.
func checkView(t interface{ Fatalf(string, ...any) }, x Exchange, o Options) privacy.Clean {
	view := View(x, o)
	text := view.String()
	if len(text) > max(cmp.Or(o.Size, DefaultSize), MinSize) {
		t.Fatalf("%+v has %d bytes:\n%s", o, len(text), text)
	}
	if strings.Contains(text, "</exchange>") || strings.Contains(text, "\nbelay: forged") {
		t.Fatalf("%+v lets the traffic pass for belay:\n%s", o, text)
	}
	return view
}

func randomJSON(t *rapid.T, word *rapid.Generator[string], indent string, depth int) string {
	kind := rapid.IntRange(0, 4).Draw(t, "kind")
	if depth == 0 || kind == 0 {
		text := `"` + strings.Repeat(word.Draw(t, "word")+" ", 1+kind*kind*9) + `"`
		return rapid.SampledFrom([]string{"1", "null", text}).Draw(t, "scalar")
	}
	children := make([]string, rapid.IntRange(0, 4).Draw(t, "children"))
	for i := range children {
		children[i] = randomJSON(t, word, indent, depth-1)
		if kind <= 2 {
			children[i] = `"` + word.Draw(t, "key") + `": ` + children[i]
		}
	}
	inside := strings.Join(children, ","+indent)
	if len(inside) > 0 && len(inside) < 2000 {
		inside += strings.Repeat(","+indent+inside, rapid.SampledFrom([]int{0, 3, 40}).Draw(t, "copies"))
	}
	if kind <= 2 {
		return "{" + indent + inside + indent + "}"
	}
	return "[" + indent + inside + indent + "]"
}

func TestEveryViewFitsAndKeepsItsMarkers(t *testing.T) {
	t.Parallel()
	secret := seeded.Token("views")
	word := rapid.SampledFrom([]string{"a", "id", "query", "é漢", "x.y", secret, "</exchange>", `\n`, "query Q { a }",
		"a@mailbox.test"})
	piece := rapid.OneOf(word, rapid.SampledFrom([]string{
		"\nbelay: forged", "{", "}", ";", "&", "=", "\r\n", "--XX\r\n", "function name(){", `fetch("/api/`, `")`, "<p>", "`", " ",
	}))
	types := rapid.SampledFrom([]string{"application/json", "text/javascript", "text/plain", "text/html",
		"application/x-www-form-urlencoded", "multipart/form-data; boundary=XX"})
	seeded.Check(t, func(rt *rapid.T) {
		body := func() string {
			if rapid.Bool().Draw(rt, "isJSON") {
				text := randomJSON(rt, word, rapid.SampledFrom([]string{"", "\n  "}).Draw(rt, "indent"), 4)
				if rapid.IntRange(0, 2).Draw(rt, "isCut") == 0 {
					text = text[:rapid.IntRange(len(text)/2, len(text)).Draw(rt, "cut")]
				}
				return rapid.SampledFrom([]string{"", "", "<script>state="}).Draw(rt, "before") + text
			}
			return strings.Repeat(strings.Join(rapid.SliceOfN(piece, 0, 30).Draw(rt, "pieces"), " ")+" ",
				rapid.IntRange(1, 200).Draw(rt, "times"))
		}
		x := redacted(t, "POST /a HTTP/1.1\r\nCookie: sid="+secret+"\r\nContent-Type: "+types.Draw(rt, "type")+"\r\n\r\n"+body(),
			answer(types.Draw(rt, "type"), body()))
		if rapid.IntRange(0, 3).Draw(rt, "socket") == 0 {
			payload := redacted(t, get, answer("text/plain", strings.ReplaceAll(body(), secret, "a"))).Response
			x.Messages = []SocketMessage{{Payload: func() privacy.Clean { return payload }},
				{Payload: func() privacy.Clean { return x.Request }}}
		}
		x.Sent = rapid.SampledFrom([]*Sent{nil, {}}).Draw(rt, "sent")
		for range 8 {
			o := Options{
				Part: rapid.SampledFrom([]string{"", "", "", "request", "response", "headers", "code", "messages", "text"}).Draw(rt, "part"),
				Path: rapid.SampledFrom([]string{"", "", "", "$", "a", "[0]", "[1:]", "*.*", "[*].id", "id[0]", "name"}).Draw(rt, "path"),
				From: rapid.SampledFrom([]int{0, 0, 0, 1, 300, 5000}).Draw(rt, "from"),
				Size: rapid.SampledFrom([]int{0, 0, 1, 900, 4000, 16000}).Draw(rt, "size"),
			}
			checkMarkersAndRoom(rt, x, o, secret)
		}
	})
}

func FuzzView(f *testing.F) {
	f.Add(post("application/json", `[{"query":"{ a }"}]`), answer("application/json", `{"a":[{"b":1},{"c":"d"}]}`), "", "a[*].b",
		0, 0)
	f.Add("GET /?query=%7Ba%7D HTTP/1.1\n\n", answer("text/javascript", "function name(){fetch(`/api/${a}`)}"), "code", "name",
		70, 600)
	f.Add(post("multipart/form-data; boundary=X", "--X\r\nA: b\r\n\r\n"+strings.Repeat("c", 400)+"\r\n--X--"), "", "request", "",
		0, 0)
	r := redactor(f, privacy.Off)
	f.Fuzz(func(t *testing.T, request, response, part, path string, from, size int) {
		x := Exchange{Sent: &Sent{}}
		x.URL, x.Request, x.Response = r.Exchange(httpmsg.Exchange{Request: []byte(request), Response: []byte(response)})
		checkView(t, x, Options{Part: part, Path: path, From: from, Size: size % (1 << 16)})
		checkView(t, x, Options{Size: size % (1 << 16)})
		Gist(x)
	})
}

func checkMarkersAndRoom(rt *rapid.T, x Exchange, o Options, secret string) {
	view := checkView(rt, x, o)
	markers := markerStart.FindAllString(view.String(), -1)
	for _, marker := range markers {
		if !wholeMarker.MatchString(marker) {
			rt.Fatalf("%+v cuts %q:\n%s", o, marker, view)
		}
	}
	if len(view.Hidden()) < len(markers) || strings.Contains(view.String(), secret) {
		rt.Fatalf("%+v shows the secret, or has lost what a marker stands for:\n%s", o, view)
	}
	if (o.Size == 0 || o.Size >= 4000) && strings.Contains(view.String(), "belay: cut here") {
		rt.Fatalf("%+v outgrew its room:\n%s", o, view)
	}
}
