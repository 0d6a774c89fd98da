package export

import (
	"fmt"
	"strings"
	"testing"

	"belay/internal/httpmsg"
)

func TestRawFileYieldsEachRequest(t *testing.T) {
	const other = "GET /b HTTP/1.1\r\nHost: b.test\r\n\r\n"
	stale := strings.Replace(posting(asForm, "a=12"), ": 4", ": 3", 1)
	batch := strings.Replace(posting(asUpload, "--B\r\n\r\n"+other+"--B--"), "Content-Length", "X-Length", 1)
	for _, exchanges := range [][][2]string{
		{{get}, {other}, {get}},
		{{posting(asForm, "a=1")}, {other}},
		{{stale}, {other}},
		{{get, ok + "one"}, {other}, {posting(asForm, "a=1"), "HTTP/1.1 200 OK\r\n" + length(2) + "\r\n\r\nb\n"}, {other, ok + "two"}},
		{{posting(asForm, "x\r\n"+other)}, {other}},
		{{get, "HTTP/1.1 200 OK\r\n" + length(len(other)) + "\r\n\r\n" + other}, {other}},
		{{get, "HTTP/1.1 200 OK\r\nContent-Type: message/http\r\n\r\n" + strings.TrimSpace(other)}, {other}},
		{{batch}, {other}},
		{{fmt.Sprintf("POST /a HTTP/1.1\r\nHost: a.test\r\n%s\r\n%s\r\n\r\n%x\r\n%s\r\n0\r\n\r\n",
			length(4), inChunks, len(other), other)}, {other}},
		{{posting(inChunks, "0\r\n\r\n"+other)}, {other}},
		{{"PUT /a HTTP/1.1\r\nHost: a.test\r\n" + inChunks + "\r\n\r\n0\r\n\r\n"}, {other}},
	} {
		for _, between := range []string{"\n", "\r\n\r\n\r\n", "\n\n### next\n", "\n=====\n\n"} {
			var texts []string
			for _, x := range exchanges {
				texts = append(texts, x[0]+x[1])
			}
			got := read(t, strings.Join(texts, between))
			if len(got) != len(exchanges) {
				t.Fatalf("%q gives %d entries", strings.Join(texts, between), len(got))
			}
			for i, want := range exchanges {
				x := got[i].Exchange
				if string(x.Request) != want[0] || string(x.Response) != want[1] || x.Partial.Any() ||
					x.Target.Host != httpmsg.Parse(x.Request).Get("Host") {
					t.Errorf("after %q, %q became %q and %q, to %v, %+v", between, want, x.Request, x.Response, x.Target, x.Partial)
				}
			}
		}
	}
}

func TestRawRequestsWithNothingBetweenThem(t *testing.T) {
	for _, first := range []string{posting(asForm, "a=1"), "GET /a HTTP/1.1\nHost: a.test\n", "GET https://a.test/a\n"} {
		got := read(t, first+get)
		if len(got) != 2 || string(got[0].Exchange.Request) != first || string(got[1].Exchange.Request) != get {
			t.Errorf("%q gives %+v", first, got)
		}
	}
	if got := read(t, get+"GET /b HTTP/1.1\r\nA: b\r\n\r\n"+get); len(got) != 3 || got[1].Skipped == nil || got[2].Skipped != nil {
		t.Errorf("with a request that has no host, got %+v", got)
	}
}

func TestRawFileWithOtherLineEnds(t *testing.T) {
	const body = fileHead + "a\r\nb" + fileEnd
	for name, editor := range editors() {
		got := read(t, editor.Replace(posting(asUpload, body)+"\r\n"+get))
		if x := got[0].Exchange; len(got) != 2 || string(httpmsg.Parse(x.Request).Body) != body || x.Partial.Any() {
			t.Errorf("%s gives %d entries, the first %q, %+v", name, len(got), x.Request, x.Partial)
		}
	}
}

func TestRawMessagesThatAreCut(t *testing.T) {
	request := posting(asJSON, `{"a":"long"}`)
	for file, want := range map[string]httpmsg.Partial{
		request[:len(request)-4]:                                    {Request: true},
		strings.TrimSuffix(request, `{"a":"long"}`):                 {Request: true},
		strings.Replace(request, "long", "x", 1):                    {},
		get + "HTTP/1.1 200 OK\r\n" + length(90) + "\r\n\r\nab":     {Response: true},
		get + "HTTP/1.1 304 Same\r\n" + length(90) + "\r\n\r\n":     {},
		get + ok[:17] + inGzip + "\r\n" + length(90) + "\r\n\r\nab": {},
	} {
		if x := one(t, file); x.Partial != want {
			t.Errorf("%q gives %+v", file, x.Partial)
		}
	}
}
