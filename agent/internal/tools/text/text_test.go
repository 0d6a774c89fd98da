package text_test

import (
	"encoding/base64"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"belay/agent/events"
	"belay/agent/internal/tools/tooltest"
)

type object = map[string]any

// unnamed looks like a secret, but no rule names it as one.
const unnamed = "Zq8xLp2Vn4Rt7Ys1" + "Kd9Fg3Hj6Mw0Bc5A"

// A new tool fails this test until it has a sample.
func TestEveryToolPassesTheGate(t *testing.T) {
	t.Parallel()
	b := tooltest.Offline(t)
	const request, response = "GET /?q=rope HTTP/1.1\r\nHost: a\r\n\r\n", "HTTP/1.1 200 OK\r\n\r\nrope"
	encode := base64.RawURLEncoding.EncodeToString
	b.TryEveryTool("text", map[string]tooltest.Sample{
		"base64_decode":    {Arguments: object{"content": "cm9wZQ=="}, Want: "rope"},
		"base64_encode":    {Arguments: object{"content": "rope"}, Want: "cm9wZQ=="},
		"decode_as":        {Arguments: object{"base64": "cm9wZQ==", "encoding": "raw"}, Want: "rope"},
		"diff_requests":    {Arguments: object{"requestA": request, "requestB": "GET /other HTTP/1.1"}, Want: "/other"},
		"find_reflected":   {Arguments: object{"request": request, "response": response}, Want: "q"},
		"hash_compute":     {Arguments: object{"content": "", "algorithm": "MD5"}, Want: "d41d8cd9"},
		"insertion_points": {Arguments: object{"content": request}, Want: "12"},
		"jwt_decode": {Arguments: object{"token": encode([]byte(`{"alg":"none"}`)) + "." + encode([]byte(`{"n":1}`)) + "."},
			Want: `{"n":1}`},
		"params_extract": {Arguments: object{"content": request}, Want: "rope"},
		"random_string":  {Arguments: object{"length": 3, "characterSet": "x"}, Want: "xxx"},
		"request_parse":  {Arguments: object{"content": request}, Want: "GET"},
		"response_parse": {Arguments: object{"content": response}, Want: "200"},
		"url_decode":     {Arguments: object{"content": "a%2Fb"}, Want: "a/b"},
		"url_encode":     {Arguments: object{"content": "a/b"}, Want: "a%2Fb"},
	})
}

func TestCodecs(t *testing.T) {
	t.Parallel()
	b := tooltest.Offline(t)
	for _, c := range []struct {
		tool      string
		arguments any
		want      string
	}{
		{"url_encode", object{"content": "a b&é"}, `^a\+b%26%C3%A9$`},
		{"url_decode", object{"content": "a+b%26"}, `^a b&$`},
		{"base64_encode", object{"content": "é?>"}, `^w6k/Pg==$`},
		{"base64_decode", object{"content": "w6k_Pg"}, `^é\?>$`},
	} {
		if result := b.Run(c.tool, c.arguments); result.Outcome != events.OK || !regexp.MustCompile(c.want).MatchString(result.Text) {
			t.Errorf("%s %v: %+v", c.tool, c.arguments, result)
		}
	}
}

func TestTextTools(t *testing.T) {
	t.Parallel()
	const form = "POST /a?q=%3Cb%3E HTTP/2\nHost: shop.example\nCookie: lang=en\n\nnote=it's&n=\n"
	b := tooltest.Offline(t)
	for _, c := range []struct {
		tool      string
		arguments object
		want      string
	}{
		{"random_string", object{"length": 3, "characterSet": "é"}, "ééé"},
		{"hash_compute", object{"content": "abc", "algorithm": "md5"}, "900150983cd24fb0d6963f7d28e17f72"},
		{"hash_compute", object{"content": "abc", "algorithm": "SHA-1"}, "a9993e364706816aba3e25717850c26c9cd0d89d"},
		{"hash_compute", object{"content": "abc", "algorithm": "SHA2-256"},
			"ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"},
		{"hash_compute", object{"content": "abc", "algorithm": "sha_512"},
			"ddaf35a193617abacc417349ae20413112e6fa4e89a97ea20a9eeee64b55d39a" +
				"2192992a274fc1a836ba3c23a3feebbd454d4423643ce80e2a9ac94fa54ca49f"},
		{"jwt_decode", object{"token": "Bearer " + tooltest.JWTOf(`{"sub":"7","password":"hunter22"}`)},
			"header={\"alg\":\"none\"}\npayload={\"sub\":\"7\",\"password\":\"[REDACTED]\"}\nsignature=c2ln"},
		{"jwt_decode", object{"token": tooltest.JWTOf("") + ".a.b"}, "header={\"alg\":\"none\"}\npayload=(encrypted)"},
		{"decode_as", object{"base64": tooltest.Packed("gzip", "é token=abc123xyz"), "encoding": "GZIP"}, "é token=[REDACTED]"},
		{"decode_as", object{"base64": tooltest.Packed("zlib", "wrapped"), "encoding": "deflate"}, "wrapped"},
		{"decode_as", object{"base64": strings.ReplaceAll(tooltest.Packed("deflate", "bare"), "=", "%3D"), "encoding": "deflate"},
			"bare"},
		{"decode_as", object{"base64": tooltest.Packed("brotli", "use "+unnamed), "encoding": "brotli"}, "use [REDACTED]"},
		{"decode_as", object{"base64": "/wA=", "encoding": "raw"}, `not UTF-8: "\xff\x00"`},
		{"params_extract", object{"content": form},
			"type=URL name=q value=%3Cb%3E\ntype=COOKIE name=lang value=en\ntype=BODY name=note value=it's\ntype=BODY name=n value="},
		{"params_extract", object{"content": "GET /?a%0Atype=1 HTTP/1.1"}, `type=URL name="a\ntype" value=1`},
		{"params_extract", object{"content": "GET /"}, "No parameters found"},
		{"insertion_points", object{"content": "GET /?a=12 HTTP/1.1", "mode": "APPEND_OFFSETS_TO_BASE_PARAMETER_VALUE"},
			"start=10 end=10 type=URL name=a"},
		{"request_parse", object{"content": `PUT /a?b=1 HTTP/2\r\nHost: shop.example\r\n\r\n{"c":"<\n"}`, "includeBody": true},
			`{"method":"PUT","path":"/a?b=1","url":"https://shop.example/a?b=1","schemeGuessed":true,` +
				`"headers":[{"name":"Host","value":"shop.example"}],` +
				`"parameters":[{"type":"URL","name":"b","value":"1"},{"type":"JSON","name":"c","value":"<\\n"}],` +
				`"bodyLength":11,"body":"{\"c\":\"<\\n\"}"}`},
		{"response_parse", object{"content": "HTTP/2 302\nA: 1\nA: 2\n\nbye"},
			`{"statusCode":302,"headers":[{"name":"A","value":"1"},{"name":"A","value":"2"}],"bodyLength":3,"body":null}`},
		{"response_parse", object{"content": ":status: 204"},
			`{"statusCode":204,"headers":[{"name":":status","value":"204"}],"bodyLength":0,"body":null}`},
		{"diff_requests", object{"requestA": "GET / HTTP/1.1\r\nA: 1\r\nB: 2\r\n\r\n",
			"requestB": `GET / HTTP/1.1\nNew: 0\nA: 1\nB: 2`},
			"--- request_a\n+++ request_b\n@@ -1,3 +1,4 @@\n GET / HTTP/1.1\n+New: 0\n A: 1\n B: 2\n"},
		{"diff_requests", object{"requestA": form, "requestB": strings.ReplaceAll(form, "\n", "\r\n")}, "No differences"},
		{"find_reflected", object{
			"request": form, "response": "HTTP/1.1 200 OK\nLocation: /?q=%3Cb%3E\n\n<b> &lt;b&gt; &#60;b&#x3e; it&#39;s",
		},
			"name=q type=URL count=4 plain=1 decoded=1 html_escaped=2\nname=note type=BODY count=1 plain=0 decoded=0 html_escaped=1"},
		{"find_reflected", object{"request": "GET /?v=200 HTTP/1.1", "response": "HTTP/1.1 200 OK\n\n"}, "No reflections found"},
	} {
		if got, outcome := b.Unasked(c.tool, c.arguments); outcome != events.OK || got != c.want {
			t.Errorf("%s %v: %s\n got %s\nwant %s", c.tool, c.arguments, outcome, got, c.want)
		}
	}
	first, _ := b.Unasked("random_string", object{"length": 40})
	if second, _ := b.Unasked("random_string", object{"length": 40}); first == second ||
		!regexp.MustCompile(`^[A-Za-z0-9]{40}$`).MatchString(first) {
		t.Errorf("random strings: %s, %s", first, second)
	}
}

func TestTextToolsSayWhatIsWrong(t *testing.T) {
	t.Parallel()
	b := tooltest.Offline(t)
	for _, c := range []struct {
		tool      string
		arguments object
		want      string
	}{
		{"random_string", object{"length": 1 << 40}, "between 1 and 4000"},
		{"hash_compute", object{"content": "", "algorithm": "crc"}, "MD5, SHA-1"},
		{"jwt_decode", object{"token": "[JWT_REDACTED:abcdefghij]"},
			"the legend gives its JWT's algorithm and claim names, and exchange_replay"},
		{"jwt_decode", object{"token": ""}, "invalid JWT"},
		{"jwt_decode", object{"token": "www.shop.example"}, "invalid JWT"},
		{"decode_as", object{"base64": tooltest.Packed("gzip", strings.Repeat("0", 4<<20)), "encoding": "gzip"}, "1 MiB limit"},
		{"decode_as", object{"base64": "cGxhaW4", "encoding": "gzip"}, "not gzip"},
		{"decode_as", object{"base64": "", "encoding": "rot13"}, "encoding must be"},
		{"decode_as", object{"base64": "!", "encoding": "raw"}, "not base64"},
		{"insertion_points", object{"content": "GET /", "mode": "SNIPER"}, "REPLACE"},
		{"request_parse", object{"content": "HTTP/1.1 200 OK"}, "request line"},
		{"response_parse", object{"content": "GET / HTTP/1.1"}, "status line"},
		{"redact_preview", object{"text": "", "mode": "lax"}, "STRICT, BALANCED or OFF"},
	} {
		if got, outcome := b.Unasked(c.tool, c.arguments); outcome != events.Failed || !strings.Contains(got, c.want) {
			t.Errorf("%s: %s %s", c.tool, outcome, got)
		}
	}
}

func TestInsertionPointsCountInTheTextAsGiven(t *testing.T) {
	t.Parallel()
	const upload = "POST /?a=v1 HTTP/1.1\nCookie: b=v2\nContent-Type: multipart/form-data; boundary=x\n\n" +
		"--x\nContent-Disposition: form-data; name=c\n\nv3\n--x--\n"
	b := tooltest.Offline(t)
	for _, content := range []string{
		upload, "\n" + strings.ReplaceAll(upload, "\n", "\r\n"), strings.ReplaceAll(upload, "\n", `\r\n`),
		strings.ReplaceAll(upload, "\n", "\\r\\n\n"),
		`POST /é?a=v1 HTTP/1.1\nCookie: b=v2\n\n{"c":["v3"]}`,
		`POST /?a=v1 HTTP/1.1\r\n\r\nb=v2&c=v3\r\n`,
		"POST /x\\r\\ny?a=v1 HTTP/1.1\n\n<r b='v2'>v3</r>",
		":method: GET\n:path: /?a=v1&b=v2\ncookie: c=v3",
	} {
		got, _ := b.Unasked("insertion_points", object{"content": content})
		var values []string
		for _, m := range regexp.MustCompile(`start=(\d+) end=(\d+)`).FindAllStringSubmatch(got, -1) {
			start, _ := strconv.Atoi(m[1])
			end, _ := strconv.Atoi(m[2])
			values = append(values, content[start:end])
		}
		if fmt.Sprint(values) != "[v1 v2 v3]" {
			t.Errorf("%q: %q from %s", content, values, got)
		}
	}
}

func TestLongResultsSayHowToGetTheRest(t *testing.T) {
	t.Parallel()
	b := tooltest.Offline(t)
	long := tooltest.Packed("gzip", strings.Repeat("line\n", 4000)+"the end")
	got, _ := b.Unasked("decode_as", object{"base64": long, "encoding": "gzip"})
	b.WantIn(got, "decode_as with offset 15900 reads on")
	got, _ = b.Unasked("decode_as", object{"base64": long, "encoding": "gzip", "offset": 15900})
	if len(got) != 20007-15900 || !strings.HasSuffix(got, "the end") {
		t.Errorf("the rest has %d bytes", len(got))
	}
	got, _ = b.Unasked("params_extract", object{"content": "GET /?" + strings.Repeat("a=1&", 100_000)})
	b.WantIn(got, "only the first 300")
	got, _ = b.Unasked("diff_requests",
		object{"requestA": strings.Repeat("a\nb\n", 80_000), "requestB": strings.Repeat("b\nb\na\n", 50_000)})
	b.WantIn(got, "call again with a part")
}
