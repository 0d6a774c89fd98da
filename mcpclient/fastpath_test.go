package mcpclient

import (
	"bufio"
	"errors"
	"io"
	"strings"
	"testing"
)

func TestOnlyTheFirstTextOfAnAwaitedAnswerTakesTheFastPath(t *testing.T) {
	for _, c := range []struct{ name, line, extracted string }{
		{"text first", `data: {"id":7,"result":{"content":[{"text":"a\n\u00e9","type":"text"}]}}`, "a\né"},
		{"id last", `data:{"result":{"content":[{"type":"text","text":"a"},{"type":"text","text":"b"}]},"id":7}`, "a"},
		{"another call", `data: {"id":8,"result":{"content":[{"type":"text","text":"a"}]}}`, ""},
		{"a request with that id", `data: {"id":7,"method":"ping","params":{"text":"a"}}`, ""},
		{"another text before", `data: {"id":7,"result":{"_meta":{"text":"a"},"content":[{"type":"text","text":"b"}]}}`, ""},
		{"a resource", `data: {"id":7,"result":{"content":[{"type":"resource","resource":{"text":"a"}}]}}`, ""},
		{"one line of several", `data: {"id":7,"result":{"content":[{"text":"a",`, ""},
		{"a comment", `:ata: {"id":7,"result":{"content":[{"type":"text","text":"a"}]}}`, ""},
		{"not UTF-8", "data: {\"id\":7,\"result\":{\"content\":[{\"text\":\"\xff\"}]}}", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			var d delivery
			s, stream := &fastPath{limit: 1000}, "event: message\r\n"+c.line+"\r\n\r\n"
			s.waiting.Store("7", &d)
			rest, err := io.ReadAll(&fastPathStream{fastPath: s, from: bufio.NewReaderSize(strings.NewReader(stream), 16)})
			extracted := ""
			if text := d.text.Load(); text != nil {
				extracted = *text
			}
			if err != nil || extracted != c.extracted || (string(rest) == stream) != (c.extracted == "") {
				t.Errorf("extracted %q and left %q, %v; want %q", extracted, rest, err, c.extracted)
			}
		})
	}
}

func TestTheFastPathKeepsTheSizeLimit(t *testing.T) {
	line := `data: {"id":7,"result":{"content":[{"text":"` + strings.Repeat("a", 100) + `"}]}}`
	rest, err := io.ReadAll(&fastPathStream{fastPath: &fastPath{limit: 100}, from: bufio.NewReader(strings.NewReader(line))})
	if len(rest) > 0 || !errors.Is(err, bufio.ErrTooLong) {
		t.Errorf("read %q, %v", rest, err)
	}
}
