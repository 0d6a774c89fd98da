package export

import (
	"strings"
	"testing"
)

func TestHARRequests(t *testing.T) {
	for _, c := range []struct{ fields, want string }{{
		`"httpVersion":"h2","headers":[{"name":":method","value":"GET"},{"name":":authority","value":"b.test"},{"name":"a","value":1}]`,
		"POST /a HTTP/2|Host: b.test|a: 1||",
	}, {
		`"headers":[{"name":"a","value":"1\r\nb: 2\n\n"},{"name":"c\nd: e","value":null}]`,
		"POST /a HTTP/1.1|Host: a.test:81|a: 1 b: 2|c%0Ad%3A e: ||",
	}, {
		`"url":"http://a.test/a b\r\nc#d","headers":[{"name":"host","value":"h"}]`,
		"POST /a%20b%0D%0Ac HTTP/1.1|host: h||",
	}, {
		`"method":"CONNECT","url":"a.test:443"`,
		"CONNECT a.test:443 HTTP/1.1|Host: a.test||",
	}, {
		`"queryString":[{"name":"q","value":"a b"}],"cookies":[{"name":"c","value":"1","expires":0}]`,
		"POST /a?q=a+b HTTP/1.1|Host: a.test:81|Cookie: c=1||",
	}, {
		`"postData":{"text":"é\u00e9` + "\xff" + `\n\ud800","params":[{"name":"x"}]}`,
		"POST /a HTTP/1.1|Host: a.test:81||éé\xff\n\ufffd",
	}, {
		`"postData":{"params":[{"name":"b","value":"&"},{"name":"a"}]}`,
		"POST /a HTTP/1.1|Host: a.test:81|Content-Type: application/x-www-form-urlencoded||b=%26&a=",
	}, {
		`"postData":{"mimeType":"multipart/form-data; boundary=B","params":[{"name":"f","fileName":"a.txt","value":"x"}]}`,
		"POST /a HTTP/1.1|Host: a.test:81|" +
			`Content-Type: multipart/form-data; boundary=B||--B|Content-Disposition: form-data; name="f"; filename="a.txt"||x|--B--|`,
	}} {
		x := one(t, har(`{"request":{"method":"POST","url":"http://a.test:81/a",`+c.fields+`}}`))
		if got := strings.ReplaceAll(string(x.Request), "\r\n", "|"); got != c.want {
			t.Errorf("%s gives %q", c.fields, got)
		}
	}
}

func TestHARResponses(t *testing.T) {
	for fields, want := range map[string]string{
		`"status":0,"content":{}`: "",
		`"status":"404","httpVersion":"http/2.0","headers":[{"name":":status","value":"404"}]`: "HTTP/2 404 Not Found||",
		`"status":200,"statusText":"a\nb","headers":[{"name":"set-cookie","value":"a=1\nb=2"}]`: "" +
			"HTTP/1.1 200 a%0Ab|set-cookie: a=1|set-cookie: b=2||",
		`"status":200,"content":{"size":0,"mimeType":"text/css","text":"YQ","encoding":"utf-8"}`: "" +
			"HTTP/1.1 200 OK|Content-Type: text/css||YQ",
		`"status":200,"content":{"text":"_w\n","encoding":"BASE64"}`: "HTTP/1.1 200 OK||\xff",
	} {
		x := one(t, har(`{`+harGet+`,"response":{`+fields+`}}`))
		if got := strings.ReplaceAll(string(x.Response), "\r\n", "|"); got != want {
			t.Errorf("%s gives %q", fields, got)
		}
	}
}

func TestHARTimingThatIsNoNumber(t *testing.T) {
	if x := one(t, har(`{"time":NaN,"timings":{"dns":-Infinity},"comment":"\" NaN",`+harGet+`}`)); x.Note != `" NaN` {
		t.Errorf("got %q", x.Note)
	}
}

func TestHAREntriesShareNothing(t *testing.T) {
	bare := `{"request":{"method":"GET","url":"http://a.test","headers":[{"name":"b"}]},"response":{"status":200}}`
	got := read(t, har(benchmarkEntry(2), bare, benchmarkEntry(1)))
	if x := got[1].Exchange; string(x.Request) != "GET / HTTP/1.1\r\nHost: a.test\r\nb: \r\n\r\n" || string(x.Response) != ok {
		t.Errorf("got %q, %q", x.Request, x.Response)
	}
	if !strings.HasSuffix(string(got[0].Exchange.Response), benchmarkBody(2)) {
		t.Error("a later entry overwrote the first")
	}
}

func TestHARSaysWhatIsMissingOrDamaged(t *testing.T) {
	got := read(t, har(`{"startedDateTime":{},"comment":"mine",`+harGet+`,"response":{"status":200,"content":{"size":9}}}`,
		`{`+harGet+`,"response":{"status":200,"headers":[{"name":"Content-Encoding",`+
			`"value":"gzip"}],"content":{"text":"H4sI","encoding":"base64"}}}`))
	if got[0].Exchange.Note != "mine" || !got[0].Exchange.Partial.Response || got[0].Warning != "" {
		t.Errorf("got %+v", got[0])
	}
	if !strings.Contains(got[1].Warning, "gzip data is damaged") ||
		!strings.HasSuffix(string(got[1].Exchange.Response), "\x1f\x8b\x08") {
		t.Errorf("got %+v", got[1])
	}
}
