package agent

import (
	"bytes"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"encoding/base64"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/andybalholm/brotli"

	"belay/agent/events"
	"belay/privacy"
)

func packed(encoding, text string) string {
	var out bytes.Buffer
	var w io.WriteCloser
	switch encoding {
	case "gzip":
		w = gzip.NewWriter(&out)
	case "zlib":
		w = zlib.NewWriter(&out)
	case "brotli":
		w = brotli.NewWriterLevel(&out, 1)
	default:
		w, _ = flate.NewWriter(&out, flate.BestSpeed)
	}
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return base64.StdEncoding.EncodeToString(out.Bytes())
}

func jwtOf(payload string) string {
	encode := base64.RawURLEncoding.EncodeToString
	return encode([]byte(`{"alg":"none"}`)) + "." + encode([]byte(payload)) + ".c2ln"
}

// ran is run for a tool that needs no card. It starts a new chat, and returns the result as the model got it.
func (r *rig) ran(tool string, arguments any) (string, events.Outcome) {
	r.Helper()
	r.chat = r.agent.Chats.Temporary()
	r.says(calls(tool, arguments))
	rec := r.turn("go")
	if len(rec.cards) > 0 {
		r.Fatalf("%s drew a card: %+v", tool, rec.cards[0])
	}
	return r.lastHeard().last(), rec.results[0].Outcome
}

func TestPureTools(t *testing.T) {
	const form = "POST /a?q=%3Cb%3E HTTP/2\nHost: shop.example\nCookie: lang=en\n\nnote=it's&n=\n"
	r := newRig(t)
	for _, c := range []struct {
		tool      string
		arguments object
		want      string
	}{
		{"random_string", object{"length": 3, "characterSet": "é"}, "ééé"},
		{"hash_compute", object{"content": "abc", "algorithm": "md5"}, "900150983cd24fb0d6963f7d28e17f72"},
		{"hash_compute", object{"content": "abc", "algorithm": "SHA-1"}, "a9993e364706816aba3e25717850c26c9cd0d89d"},
		{"hash_compute", object{"content": "abc", "algorithm": "SHA2-256"}, "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"},
		{"hash_compute", object{"content": "abc", "algorithm": "sha_512"}, "ddaf35a193617abacc417349ae20413112e6fa4e89a97ea20a9eeee64b55d39a" +
			"2192992a274fc1a836ba3c23a3feebbd454d4423643ce80e2a9ac94fa54ca49f"},
		{"jwt_decode", object{"token": "Bearer " + jwtOf(`{"sub":"7","password":"hunter22"}`)},
			"header={\"alg\":\"none\"}\npayload={\"sub\":\"7\",\"password\":\"[REDACTED]\"}\nsignature=c2ln"},
		{"jwt_decode", object{"token": jwtOf("") + ".a.b"}, "header={\"alg\":\"none\"}\npayload=(encrypted)"},
		{"decode_as", object{"base64": packed("gzip", "é token=abc123xyz"), "encoding": "GZIP"}, "é token=[REDACTED]"},
		{"decode_as", object{"base64": packed("zlib", "wrapped"), "encoding": "deflate"}, "wrapped"},
		{"decode_as", object{"base64": strings.ReplaceAll(packed("deflate", "bare"), "=", "%3D"), "encoding": "deflate"}, "bare"},
		{"decode_as", object{"base64": packed("brotli", "use "+unnamed), "encoding": "brotli"}, "use [REDACTED]"},
		{"decode_as", object{"base64": "/wA=", "encoding": "raw"}, `not UTF-8: "\xff\x00"`},
		{"params_extract", object{"content": form}, "type=URL name=q value=%3Cb%3E\ntype=COOKIE name=lang value=en\ntype=BODY name=note value=it's\ntype=BODY name=n value="},
		{"params_extract", object{"content": "GET /?a%0Atype=1 HTTP/1.1"}, `type=URL name="a\ntype" value=1`},
		{"params_extract", object{"content": "GET /"}, "No parameters found"},
		{"insertion_points", object{"content": "GET /?a=12 HTTP/1.1", "mode": "APPEND_OFFSETS_TO_BASE_PARAMETER_VALUE"}, "start=10 end=10 type=URL name=a"},
		{"request_parse", object{"content": `PUT /a?b=1 HTTP/2\r\nHost: shop.example\r\n\r\n{"c":"<\n"}`, "includeBody": true},
			`{"method":"PUT","path":"/a?b=1","url":"https://shop.example/a?b=1","schemeGuessed":true,"headers":[{"name":"Host","value":"shop.example"}],` +
				`"parameters":[{"type":"URL","name":"b","value":"1"},{"type":"JSON","name":"c","value":"<\\n"}],"bodyLength":11,"body":"{\"c\":\"<\\n\"}"}`},
		{"response_parse", object{"content": "HTTP/2 302\nA: 1\nA: 2\n\nbye"},
			`{"statusCode":302,"headers":[{"name":"A","value":"1"},{"name":"A","value":"2"}],"bodyLength":3,"body":null}`},
		{"response_parse", object{"content": ":status: 204"}, `{"statusCode":204,"headers":[{"name":":status","value":"204"}],"bodyLength":0,"body":null}`},
		{"diff_requests", object{"requestA": "GET / HTTP/1.1\r\nA: 1\r\nB: 2\r\n\r\n", "requestB": `GET / HTTP/1.1\nNew: 0\nA: 1\nB: 2`},
			"--- request_a\n+++ request_b\n@@ -1,3 +1,4 @@\n GET / HTTP/1.1\n+New: 0\n A: 1\n B: 2\n"},
		{"diff_requests", object{"requestA": form, "requestB": strings.ReplaceAll(form, "\n", "\r\n")}, "No differences"},
		{"find_reflected", object{"request": form, "response": "HTTP/1.1 200 OK\nLocation: /?q=%3Cb%3E\n\n<b> &lt;b&gt; &#60;b&#x3e; it&#39;s"},
			"name=q type=URL count=4 plain=1 decoded=1 html_escaped=2\nname=note type=BODY count=1 plain=0 decoded=0 html_escaped=1"},
		{"find_reflected", object{"request": "GET /?v=200 HTTP/1.1", "response": "HTTP/1.1 200 OK\n\n"}, "No reflections found"},
	} {
		if got, outcome := r.ran(c.tool, c.arguments); outcome != events.OK || got != c.want {
			t.Errorf("%s %v: %s\n got %s\nwant %s", c.tool, c.arguments, outcome, got, c.want)
		}
	}
	first, _ := r.ran("random_string", object{"length": 40})
	if second, _ := r.ran("random_string", object{"length": 40}); first == second || !regexp.MustCompile(`^[A-Za-z0-9]{40}$`).MatchString(first) {
		t.Errorf("random strings: %s, %s", first, second)
	}
}

func TestPureToolsSayWhatIsWrong(t *testing.T) {
	r := newRig(t)
	for _, c := range []struct {
		tool      string
		arguments object
		want      string
	}{
		{"random_string", object{"length": 1 << 40}, "between 1 and 4000"},
		{"hash_compute", object{"content": "", "algorithm": "crc"}, "MD5, SHA-1"},
		{"jwt_decode", object{"token": "[JWT_REDACTED:abcdefghij]"}, "the legend gives its JWT's algorithm and claim names, and exchange_replay"},
		{"jwt_decode", object{"token": ""}, "invalid JWT"},
		{"jwt_decode", object{"token": "www.shop.example"}, "invalid JWT"},
		{"decode_as", object{"base64": packed("gzip", strings.Repeat("0", 4<<20)), "encoding": "gzip"}, "1 MiB limit"},
		{"decode_as", object{"base64": "cGxhaW4", "encoding": "gzip"}, "not gzip"},
		{"decode_as", object{"base64": "", "encoding": "rot13"}, "encoding must be"},
		{"decode_as", object{"base64": "!", "encoding": "raw"}, "not base64"},
		{"insertion_points", object{"content": "GET /", "mode": "SNIPER"}, "REPLACE"},
		{"request_parse", object{"content": "HTTP/1.1 200 OK"}, "request line"},
		{"response_parse", object{"content": "GET / HTTP/1.1"}, "status line"},
		{"redact_preview", object{"text": "", "mode": "lax"}, "STRICT, BALANCED or OFF"},
	} {
		if got, outcome := r.ran(c.tool, c.arguments); outcome != events.Failed || !strings.Contains(got, c.want) {
			t.Errorf("%s: %s %s", c.tool, outcome, got)
		}
	}
}

func TestInsertionPointsCountInTheTextAsGiven(t *testing.T) {
	const upload = "POST /?a=v1 HTTP/1.1\nCookie: b=v2\nContent-Type: multipart/form-data; boundary=x\n\n--x\nContent-Disposition: form-data; name=c\n\nv3\n--x--\n"
	r := newRig(t)
	for _, content := range []string{
		upload, "\n" + strings.ReplaceAll(upload, "\n", "\r\n"), strings.ReplaceAll(upload, "\n", `\r\n`), strings.ReplaceAll(upload, "\n", "\\r\\n\n"),
		`POST /é?a=v1 HTTP/1.1\nCookie: b=v2\n\n{"c":["v3"]}`,
		`POST /?a=v1 HTTP/1.1\r\n\r\nb=v2&c=v3\r\n`,
		"POST /x\\r\\ny?a=v1 HTTP/1.1\n\n<r b='v2'>v3</r>",
		":method: GET\n:path: /?a=v1&b=v2\ncookie: c=v3",
	} {
		got, _ := r.ran("insertion_points", object{"content": content})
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

func TestLongPureResultsSayHowToGetTheRest(t *testing.T) {
	r := newRig(t)
	long := packed("gzip", strings.Repeat("line\n", 4000)+"the end")
	got, _ := r.ran("decode_as", object{"base64": long, "encoding": "gzip"})
	wantIn(t, got, "decode_as with offset 15900 reads on")
	if got, _ = r.ran("decode_as", object{"base64": long, "encoding": "gzip", "offset": 15900}); len(got) != 20007-15900 || !strings.HasSuffix(got, "the end") {
		t.Errorf("the rest has %d bytes", len(got))
	}
	got, _ = r.ran("params_extract", object{"content": "GET /?" + strings.Repeat("a=1&", 100_000)})
	wantIn(t, got, "only the first 300")
	got, _ = r.ran("diff_requests", object{"requestA": strings.Repeat("a\nb\n", 80_000), "requestB": strings.Repeat("b\nb\na\n", 50_000)})
	wantIn(t, got, "call again with a part")
}

func TestPureResultsAreWithheldOnceTheModeTightens(t *testing.T) {
	r := newRig(t)
	r.agent.engagement.Vault.SetMode(privacy.Off)
	got, _ := r.ran("params_extract", object{"content": "GET /?password=4711 HTTP/1.1"})
	wantIn(t, got, "4711")
	r.agent.engagement.Vault.SetMode(privacy.Balanced)
	later := r.look("again")
	wantIn(t, later.body, "made under a looser privacy mode")
	wantNotIn(t, later.body, "4711")
}
