//go:build e2e

package main

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

const mebibyte = 1 << 20

func prose(size int) string { return strings.Repeat("a few words. ", size/13+1)[:size] }

// beforeAGoodEntry returns an export whose first response has this head and body.
func beforeAGoodEntry(format, header, body string) string {
	encode := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	if name, value, _ := strings.Cut(header, ": "); format == "har" {
		const entry = `{"request":{"method":"GET","url":"https://a.example/%s"},` +
			`"response":{"status":200,"statusText":"OK","httpVersion":"HTTP/1.1",` +
			`"headers":[{"name":%q,"value":%q}],"content":{"encoding":"base64","text":"%s"}}}`
		return fmt.Sprintf(`{"log":{"entries":[`+entry+","+entry+"]}}", "big", name, value, encode(body), "good", "A", "b", "")
	}
	const item = `<item><request>GET https://a.example/%s HTTP/1.1&#10;&#10;</request><response base64="true">%s</response></item>`
	return fmt.Sprintf("<items>"+item+item+"</items>", "big", encode("HTTP/1.1 200 OK\r\n"+header+"\r\n\r\n"+body), "good", "")
}

func TestLimitOfAMessage(t *testing.T) {
	for _, format := range []string{"har", "xml"} {
		u := newUserHome(t)
		u.save("over", beforeAGoodEntry(format, "A: b", prose(64*mebibyte)))
		u.wantOutput("entry 1: a message is over the 64 MiB limit", "import", "~/over")
		u.wantOutput("GET", "history", "/good")
		u.save("under", beforeAGoodEntry(format, "A: b", prose(64*mebibyte-100)))
		u.wantOutput(": 2 added\n", "--engagement", "other", "import", "~/under")
	}
}

func TestLimitOfAnUnpackedBody(t *testing.T) {
	for size, want := range map[int]string{64 * mebibyte: "a few words", 64*mebibyte + 1: "64 MiB limit"} {
		var packed bytes.Buffer
		packer := gzip.NewWriter(&packed)
		_, err := io.WriteString(packer, prose(size))
		must(t, errors.Join(err, packer.Close()))
		for _, format := range []string{"har", "xml"} {
			u := newUserHome(t)
			u.save("export", beforeAGoodEntry(format, "Content-Encoding: gzip", packed.String()))
			u.wantOutput(": 2 added\n", "import", "~/export")
			stored, _ := u.run("", "show", "1")
			if !strings.Contains(stored, packed.String()) {
				t.Errorf("%s of %d: the body is not stored as captured", format, size)
			}
			if shown, _ := u.run(stored, "redact"); !strings.Contains(shown, want) {
				t.Errorf("%s of %d: no %q in %.300q", format, size, want, shown)
			}
		}
	}
}

func TestLimitOfRedact(t *testing.T) {
	const end = "\npassword=letmein\n"
	u := newUserHome(t)
	input := prose(256*mebibyte-len(end)) + end
	if out, messages := u.run(input, "redact"); !strings.HasSuffix(out, "\npassword=[REDACTED]\n") {
		t.Errorf("at the limit: %d bytes, %s", len(out), messages)
	}
	if out, messages := u.run(input+"a", "redact"); out != "" || !strings.Contains(messages, "256 MiB limit") {
		t.Errorf("over the limit: %d bytes, %s", len(out), messages)
	}
	u.save("over", input+"a")
	u.wantOutput("256 MiB limit", "redact", "~/over")
}

// useModel sets up a model that streams these deltas, and answers the tools' results with a summary of them.
func (u userHome) useModel(deltas ...string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		said := deltas
		if chat := string(body); strings.Contains(chat, `"role":"tool"`) {
			refused, nextRan := strings.Count(chat, "1 MiB limit"), strings.Contains(chat, "YSBi")
			said = []string{fmt.Sprintf(`{"content":"refused %d, next ran %t"}`, refused, nextRan)}
		}
		w.Header().Set("Content-Type", "text/event-stream")
		for _, delta := range said {
			_, _ = fmt.Fprintf(w, "data: {\"choices\":[{\"delta\":%s}]}\n\n", delta)
		}
		_, _ = io.WriteString(w, "data: {\"choices\":[{\"delta\":{},\"finish_reason\":\"stop\"}]}\n\ndata: [DONE]\n\n")
	}))
	u.Cleanup(server.Close)
	const settings = "backend = 'm'\nbackends.m = {kind = 'openai-compatible', model = 'm', context = 2_000_000, base_url = '%s'}"
	u.save("é b/config.toml", fmt.Sprintf(settings, server.URL))
}

func TestLimitOfArguments(t *testing.T) {
	const call = `{"tool_calls":[{"index":%d,"id":"c%[1]d","function":{"name":"base64_encode","arguments":%q}}]}`
	for over, want := range []string{"refused 0, next ran true", "refused 1, next ran true"} {
		u := newUserHome(t)
		filler := strings.Repeat("-", mebibyte-len(`{"content":""}`)+over)
		u.useModel(fmt.Sprintf(call, 0, `{"content":"`+filler+`"}`), fmt.Sprintf(call, 1, `{"content":"a b"}`))
		u.wantOutput(want, "ask", "hello")
	}
}

func TestLimitOfAReply(t *testing.T) {
	for over := range 2 {
		u := newUserHome(t)
		u.useModel(`{"content":"`+prose(4*mebibyte)+`"}`, `{"content":"`+prose(4*mebibyte+over)+`"}`)
		out, messages := u.run("", "ask", "hello")
		if refused := strings.Contains(messages, "8 MiB limit"); refused != (over == 1) || len(out) < (8-4*over)*mebibyte {
			t.Errorf("%d over: %d bytes, %s", over, len(out), messages)
		}
	}
}
