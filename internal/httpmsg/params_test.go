package httpmsg

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"belay/internal/seeded"
)

func TestParams(t *testing.T) {
	post := func(contentType, body string) string {
		return "POST / HTTP/2\r\nContent-Type: " + contentType + "\r\n\r\n" + body
	}
	const upload = "--b\r\nContent-Disposition: form-data; name=\"note\"\r\n\r\nx--b\r\ny\r\n" +
		"--b\r\nContent-Disposition: form-data; filename=\"a;\\\".php\"; name=up\r\nContent-Type: text/plain\r\n\r\n\r\n--b--\r\n"
	const nested = ` {"a":"x\"\u0041","l":[1,{"k":null},true],"e":""}`
	const document = `<?xml version="1.1"?><!-- <c>no</c> -->` +
		`<r xmlns="u" id='>1'> <a>x&amp;&e;</a><b/><c></c><d><![CDATA[<i>]]></d></r>`
	for raw, want := range map[string]string{
		"GET /a?q=a+b%21&&flag&p%5B%5D=100% HTTP/1.1":        "URL q=a b!<a+b%21>|URL flag=<>|URL p[]=100%<100%>",
		"GET http://h/?q=1 or 1=1 HTTP/1.1\n":                "URL q=1 or 1=1<1 or 1=1>",
		"GET / HTTP/2\ncookie: a=1+%32;  b==\r\nCookie:c=\n": "COOKIE a=1+2<1+%32>|COOKIE b==<=>|COOKIE c=<>",
		"POST / HTTP/1.1\n\na=1&b=%zz\n":                     "BODY a=1<1>|BODY b=%zz<%zz>",

		post("text/plain", nested): `JSON a=x"A<x\"\u0041>|JSON l=1<1>|JSON k=null<null>|JSON l=true<true>|JSON e=<>`,
		post("text/xml", document): "XML_ATTRIBUTE id=>1<>1>|XML a=x&&e;<x&amp;&e;>|XML c=<>|XML d=<i><<i>>",

		post("application/json", `{"a":1,,"b":"cut\`): `JSON a=1<1>|JSON b=cut\<cut\>`,
		post("multipart/form-data; boundary=\"b\"", upload): "BODY note=x--b\r\ny<x--b\r\ny>|" +
			"MULTIPART_ATTRIBUTE filename=a;\\\".php<a;\\\".php>|BODY up=<>",
		post("multipart/form-data", "--z\nContent-Disposition: form-data; name=a\n\n1\n--z--"): "BODY a=1<1>",

		post("image/png", "a=1"): "",
		"POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\nContent-Type: " +
			"application/x-www-form-urlencoded\r\n\r\n3\r\na=1\r\n0\r\n\r\n": "",
	} {
		var got []string
		for p := range Parse([]byte(raw)).Params() {
			got = append(got, fmt.Sprintf("%s %s=%s<%s>", p.Type, p.Name, p.Value, raw[p.Start:p.End]))
		}
		if strings.Join(got, "|") != want {
			t.Errorf("%q:\n got %q\nwant %q", raw, strings.Join(got, "|"), want)
		}
	}
}

func TestParamsOfAnyTextAreInOrderAndIterationCanStop(t *testing.T) {
	piece := rapid.SampledFrom([]string{
		"{", "}", "[", "]", `"`, `\`, ":", ",", "<", ">", "/", "'", "<![CDATA[", "]]>",
		"<!--", "a", "=", "&", "%", ";", "?", " ", "\n", "\r\n", "\xff",
		"--b", "\n--b\n", "; name=", "; filename=", "\nCookie:", "\n\n",
	})
	seeded.Check(t, func(t *rapid.T) {
		raw := rapid.SampledFrom([]string{"", "GET /?", "POST / HTTP/1.1\n\n"}).Draw(t, "start") +
			strings.Join(rapid.SliceOfN(piece, 0, 40).Draw(t, "rest"), "")
		at, left := 0, rapid.IntRange(1, 20).Draw(t, "wanted")
		for p := range Parse([]byte(raw)).Params() {
			if p.Start < at || p.End < p.Start || p.End > len(raw) {
				t.Fatalf("%+v after offset %d in %q", p, at, raw)
			}
			at = p.End
			left--
			if left == 0 {
				break
			}
		}
	})
}
