package export

import (
	"fmt"
	"io"
	"reflect"
	"strings"
	"testing"

	"belay/internal/httpmsg"
)

var rule = strings.Repeat("=", 54) + "\r\n"

func burpLog(request, response string) string {
	entry := rule + "1:02:03\u202fPM  https://a.test:8443  [192.0.2.7]\r\n" + rule + request + "\r\n" + rule
	if response != "" {
		entry += response + "\r\n" + rule
	}
	return entry + "\r\n\r\n\r\n"
}

// zapExport ends a body with a line feed unless it has one, as ZAP does.
func zapExport(request, response string) string {
	entry := "===7 ==========\n"
	for _, message := range []string{strings.Replace(request, " /", " https://a.test:8443/", 1), response} {
		entry += message
		if message != "" && !strings.HasSuffix(string(httpmsg.Parse([]byte(message)).Body), "\n") {
			entry += "\n"
		}
	}
	return entry
}

func withLength(head, body string) string {
	return fmt.Sprintf("%s\r\nContent-Length: %d\r\n\r\n%s", head, len(body), body)
}

const (
	postHead = "POST /a?b HTTP/1.1\r\nHost: a.test\r\nContent-Type: application/json"
	okHead   = "HTTP/1.1 200 OK\r\nContent-Type: text/html"
)

func TestLogsKeepBytesExact(t *testing.T) {
	for _, log := range []func(string, string) string{burpLog, zapExport} {
		for _, pair := range [][2]string{
			{get, ""}, {get, ok}, {get, ok + "no length"}, {withLength(postHead, "{}"), ""},
			{withLength(postHead, "{}\n"), withLength(okHead, "a\r\n\r\n")},
			{withLength(postHead, ok), withLength(okHead, "\x00\xff\r")},
			{get, withLength(okHead, "\r\n"+rule+"\r\n"+log(get, ok))},
			{get, ok + "Title\r\n" + rule + "text"},
			{get, okHead + "\r\nTransfer-Encoding: chunked\r\n\r\n1\r\na\r\n0\r\n\r\n"},
			{"HEAD /a HTTP/1.1\r\nHost: a.test\r\n\r\n", okHead + "\r\nContent-Length: 9\r\n\r\n"},
		} {
			got := read(t, strings.Repeat(log(pair[0], pair[1]), 2))
			for _, item := range got {
				x := item.Exchange
				if len(got) != 2 || string(x.Request) != pair[0] || string(x.Response) != pair[1] || x.Partial.Any() ||
					x.Target.String() != "https://a.test:8443" || x.Guessed {
					t.Errorf("%q gives %d entries: %q, %q, %v", log(pair[0], pair[1]), len(got), x.Request, x.Response, x.Partial)
				}
			}
		}
	}
}

func TestLogsAsEditorsAndTerminalsLeaveThem(t *testing.T) {
	request, response := withLength(postHead, "{\r\n}"), withLength(okHead, "<html>\n<p>\n</html>")
	for _, log := range []func(string, string) string{burpLog, zapExport} {
		for _, change := range [][]string{
			{"\r\n", "\n"}, {"\r\n", "\r\n", "\n", "\r\n"}, {"\n", "\r"}, {"\r\n", "\r", "\n", "\r"}, {"===7", "==== 7"},
		} {
			file := strings.NewReplacer(change...).Replace(log(get, "") + log(request, response) + log(request, response))
			got := read(t, file)
			if len(got) != 3 || string(got[0].Exchange.Request) != get {
				t.Fatalf("%q gives %+v", file, got)
			}
			for _, item := range got[1:] {
				x := item.Exchange
				guessed := change[len(change)-1] == "\r" && strings.Contains(x.Note, guessedLineEnds) && len(x.Request) == len(request)
				if string(x.Request) != request && !guessed || string(x.Response) != response || x.Partial.Any() {
					t.Errorf("%q gives %q and %q", change, x.Request, x.Response)
				}
			}
		}
	}
}

func TestABodyThatZAPWroteAsText(t *testing.T) {
	const head = "HTTP/1.1 200 OK\r\nContent-Type: image/png\r\nContent-Length: 4\r\n\r\n"
	for written, want := range map[string]string{"\u0089PNG": "\x89PNG false", "\ufffdPNG": "\ufffdPNG true", "PN": "PN true"} {
		x := one(t, zapExport(get, head+written))
		if got := fmt.Sprint(string(x.Response[len(head):]), " ", x.Partial.Response); got != want {
			t.Errorf("%q gives %q", written, got)
		}
	}
}

func TestFaultsOfALog(t *testing.T) {
	whole := burpLog(get, ok+"abc")
	cut, _, _ := strings.Cut(whole, "bc")
	if got, err := collect(strings.NewReader(whole + cut)); len(got) != 1 ||
		!strings.Contains(fmt.Sprint(err), "cut or damaged after entry 1") {
		t.Errorf("a cut log gives %d entries, %v", len(got), err)
	}
	if got := read(t, strings.TrimSuffix(whole, rule+"\r\n\r\n\r\n")+whole); len(got) != 2 || !reflect.DeepEqual(got[0], got[1]) {
		t.Errorf("an entry with no closing rule gives %+v", got)
	}
	if got := read(t, burpLog(ok, "")+whole); len(got) != 2 || !strings.Contains(fmt.Sprint(got[0].Skipped), "no request") {
		t.Errorf("a response alone gives %+v", got)
	}
	if _, err := collect(strings.NewReader("\n===1 ==========\n<html>")); !strings.Contains(fmt.Sprint(err), "Export Messages") {
		t.Errorf("ZAP's responses give %v", err)
	}
	if x := one(t, strings.Replace(whole, "a.test:8443", "2001:db8::7:443", 1)); x.Target.Host != "2001:db8::7" {
		t.Errorf("an IPv6 address gives %v", x.Target)
	}
	before, after, _ := strings.Cut(whole+whole, "abc")
	large := io.LimitReader(repeated('A'), httpmsg.MaxSize)
	got, err := collect(io.MultiReader(strings.NewReader(before), large, strings.NewReader(after)))
	if err != nil || len(got) != 2 || !strings.Contains(fmt.Sprint(got[0].Skipped), "64 MiB") || got[1].Skipped != nil {
		t.Errorf("a large response gives %d entries, %v", len(got), err)
	}
}
