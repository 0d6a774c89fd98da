package filter

import (
	"bytes"
	"compress/gzip"
	"strings"
	"testing"

	"belay/internal/httpmsg"
)

type subject struct {
	response string
	loads    int
}

func (*subject) Method() []byte { return []byte("POST") }
func (*subject) URL() []byte    { return []byte("https://api.shop.example/v1/orders?a=1&b=2") }
func (*subject) Host() []byte   { return []byte("api.shop.example") }
func (*subject) Status() int    { return 201 }
func (*subject) InScope() bool  { return true }

func (*subject) BurpNumber() int { return 57 }
func (*subject) Sent() bool      { return false }
func (*subject) User() string    { return "Alice B" }

func (s *subject) Text(part httpmsg.Part, _ Pattern) []byte {
	const request = "POST /v1/orders HTTP/2\r\nX-Asked: Yes Please\r\nContent-Type: text/xml\r\n\r\n<qty>3</qty>"
	s.loads++
	return Captured(part, []byte(request), []byte(s.response))
}

func packedResponse(t *testing.T) string {
	var body bytes.Buffer
	w := gzip.NewWriter(&body)
	if _, err := w.Write([]byte(`{"note":"CAFÉ (open)"}`)); err != nil || w.Close() != nil {
		t.Fatal(err)
	}
	return "HTTP/2 201 Created\r\nContent-Type: application/json\r\nContent-Encoding: gzip\r\n\r\n" + body.String()
}

func TestMatch(t *testing.T) {
	s := &subject{response: packedResponse(t)}
	for source, want := range map[string]bool{
		"": true, " ": true, "orders": true, "ORDERS": true, "users": false, `/v\d/`: true, "a=1&b=2": true,
		"~d shop": true, "~d orders": false, "~D SHOP": true, "~u ^https": true,
		"~m post": true, "~m GET|POST": true, "~m GET": false,
		"~c 201": true, "~c201": true, "~c 20": false, "~s": true, "~q": false, "~scope": true, "!~scope": false,
		"~sent": false, "!~sent": true, `~user "alice b"`: true, "~user alice": false, "~user .*": false, "~user none": false,
		"~burp 57": true, "~BURP57": true, "~burp 5": false,
		"~t json": true, "~t xml": true, "~tq json": false, "~ts json": true,
		`~h "x-asked: yes please"`: true, "~hs x-asked": false, "~hq ^x-asked": true,
		"~b qty": true, "~bs qty": false, "~bq qty": true, "~bs café": true, `~bs '\(open\)'`: true, `~bs "\"note\""`: true,
		"~m GET | ~c 201": true, "~m GET|~c 201": true, "~m POST&~c 404": false, "~m POST&!~c 404": true, "~c 404|~c 201": true,
		"~m POST | ~m GET & ~c 404": true, "(~m POST | ~m GET) & ~c 404": false,
		"~m POST | ~m GET ~c 404": false, "~m POST ~c 201": true, "!!~m POST": true, "!(~m POST & ~c 201)": false,
	} {
		f, err := Parse(source)
		if err != nil {
			t.Errorf("%q: %v", source, err)
		} else if got := f.Match(s); got != want {
			t.Errorf("%q matches: %v, want %v", source, got, want)
		}
	}
}

func TestABodyIsSearchedAsItReads(t *testing.T) {
	f, err := Parse("~bs café")
	for _, response := range []string{
		"HTTP/1.1 200 OK\r\n\r\n<p>Café",
		"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nca\r\n3\r\nfé\r\n0\r\n\r\n",
		"HTTP/1.1 200 OK\r\nContent-Type: text/html; charset=latin1\r\n\r\n<p>caf\xe9",
		"HTTP/1.1 200 OK\r\n\r\n\x00\x01\xff café",
	} {
		if err != nil || !f.Match(&subject{response: response}) {
			t.Errorf("no match in %q: %v", response, err)
		}
	}
}

func TestFaultsHaveAPosition(t *testing.T) {
	for source, want := range map[string]string{
		"~x foo": "position 1: unknown operator", "é ~zz": "position 3: unknown operator",
		"~c abc": "position 4: a status code", "~c 2xx": "position 4: a status code", "~d": "position 3: a pattern is missing",
		"~m GET &": "position 9: a filter is missing", "| a": "position 1: a filter is missing",
		"~burp": "position 6: a row number in Burp's history is missing here; write one, such as ~burp 57",
		"()":    "position 2: a filter is missing",
		"a (b":  `position 3: "(" is never closed`, "a )": `position 3: ")" closes nothing`,
		`~b "abc`: "position 4: the quote is never closed", "~u [a": "position 4: bad regular expression",
		`~b "(?<=a)b"`: "no lookahead", `~b "a(?!b)"`: "no lookahead", `~b "(a)\1"`: "backreference",
		strings.Repeat("(", 5000): "position 101: nested",
	} {
		if _, err := Parse(source); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q: got %v, want %q", source, err, want)
		}
	}
}

func TestMetadataReadsNoMessage(t *testing.T) {
	f, err := Parse("~d shop & ~m POST & ~c 201 & orders & ~scope & (~s | ~b x)")
	if s := (&subject{}); err != nil || !f.Match(s) || s.loads != 0 {
		t.Errorf("err %v, %d messages read", err, s.loads)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(`!(~m "a\"" | ~c 200)&x ~b 'y'`)
	f.Fuzz(func(t *testing.T, source string) {
		parsed, err := Parse(source)
		if err == nil {
			parsed.Match(&subject{})
		} else if !strings.HasPrefix(err.Error(), "bad filter at position ") {
			t.Errorf("no position in %q", err)
		}
	})
}
