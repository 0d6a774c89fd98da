package export

import (
	"fmt"
	"strings"
	"testing"

	"belay/internal/httpmsg"
)

func editors() map[string]*strings.Replacer {
	return map[string]*strings.Replacer{
		"none": strings.NewReplacer(), "to LF": strings.NewReplacer("\r\n", "\n"),
		"to CRLF":           strings.NewReplacer("\r\n", "\r\n", "\n", "\r\n"),
		"CR before each LF": strings.NewReplacer("\n", "\r\n"), "to CR": strings.NewReplacer("\r\n", "\r", "\n", "\r"),
	}
}

func posting(contentType, body string) string {
	return fmt.Sprintf("POST /a HTTP/1.1\r\nHost: a.test\r\n%s\r\n%s\r\n\r\n%s", contentType, length(len(body)), body)
}

func savedPlain(request, response string) string {
	return items(item(fmt.Sprintf("%s\n<responselength>%d</responselength>\n%s",
		plain("request", request), len(response), plain("response", response))))
}

func TestChangedLineEndsAreRestored(t *testing.T) {
	const chunked = inChunks + "\r\n\r\n3\r\na\nb\r\n0\r\n\r\n"
	for _, x := range [][2]string{
		{get, ok},
		{posting(asJSON, "{\n}\n"), ok + "one\ntwo\n"},
		{posting(asJSON, "{\r\n}"), ok + "one\r\ntwo\r\n"},
		{posting(asUpload, fileHead+"a\nb\n"+fileEnd), ok + "one"},
		{"POST /a HTTP/1.1\r\n" + strings.Replace(chunked, "a\nb", "a=1", 1), "HTTP/1.1 200 OK\r\n" + chunked},
	} {
		for name, editor := range editors() {
			got := read(t, editor.Replace(savedPlain(x[0], x[1])))[0]
			if string(got.Exchange.Request) != x[0] || string(got.Exchange.Response) != x[1] || got.Exchange.Partial.Any() {
				t.Errorf("%s: %q became %q, %q, %+v", name, x, got.Exchange.Request, got.Exchange.Response, got.Exchange.Partial)
			}
			if strings.Contains(got.Warning, "line ends") != (editor.Replace(x[0]+x[1]) != x[0]+x[1]) {
				t.Errorf("%s: %q draws the warning %q", name, x, got.Warning)
			}
		}
	}
}

func TestLineEndsThatNoLengthRestoresArePartial(t *testing.T) {
	const mixed = "a\r\nb\nc"
	for _, name := range []string{"to LF", "to CRLF", "to CR"} {
		if x := one(t, editors()[name].Replace(savedPlain(posting(asJSON, mixed), ok))); x.Partial != (httpmsg.Partial{Request: true}) {
			t.Errorf("%s: the request gives %+v", name, x.Partial)
		}
		if x := one(t, editors()[name].Replace(savedPlain(get, ok+mixed))); x.Partial != (httpmsg.Partial{Response: true}) {
			t.Errorf("%s: the response gives %+v", name, x.Partial)
		}
	}
	damaged := strings.ToValidUTF8(savedPlain(posting(asUpload, binaryFile), ok+"\xff"), "\ufffd")
	if x := one(t, damaged); x.Partial != (httpmsg.Partial{Request: true, Response: true}) {
		t.Errorf("saved as UTF-8, it gives %+v", x.Partial)
	}
	x := one(t, items(item(encoded("request", get)+"<responselength>900</responselength>"+encoded("response", ok))))
	if !x.Partial.Response {
		t.Error("a response that is shorter than Burp recorded is not partial")
	}
}

func TestOddRequestsInAnUntouchedFileStay(t *testing.T) {
	for _, request := range []string{
		"GET /a HTTP/1.1\nHost: a.test\n\n", strings.Replace(posting(asForm, "a=1&b=2"), ": 7", ": 3", 1),
	} {
		if x := one(t, savedPlain(request, ok)); string(x.Request) != request || x.Partial.Any() {
			t.Errorf("%q became %q, %+v", request, x.Request, x.Partial)
		}
	}
}
