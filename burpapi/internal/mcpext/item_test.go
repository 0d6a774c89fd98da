package mcpext

import (
	"bytes"
	"encoding/json"
	"testing"
)

func TestItemsThatTheStandInNeverMakes(t *testing.T) {
	for item, want := range map[string][3]string{
		`{"request":"GET /日本","response":"<no response>","notes":"seen"}`: {"GET /日本", "", "seen"},
		`{"id":7,"more":{"a":[1]},"response":"b","request":"a"}`:          {"a", "b", ""},
		`{"request":7}`: {},
		`["request"]`:   {},
	} {
		if x := ParseExchange(item); [3]string{string(x.Request), string(x.Response), x.Note} != want || x.Partial.Any() {
			t.Errorf("%s: got %+v", item, x)
		}
	}
}

func FuzzItem(f *testing.F) {
	f.Add([]byte("GET / HTTP/1.1\r\nHost: a\r\n\r\n\x00\xff"), []byte("HTTP/1.1 200 OK\r\n\r\n\"\\"), uint(45))
	f.Add([]byte(`{"request":"\u00`+CutMark), []byte{}, uint(3))
	f.Fuzz(func(t *testing.T, request, response []byte, at uint) {
		ParseExchange(string(request)) // any text at all must be survived
		whole, _ := json.Marshal(map[string]string{"request": textOf(request), "response": textOf(response)})
		item := []rune(string(whole))
		x := ParseExchange(string(item[:at%uint(len(item))]) + CutMark)
		if !bytes.HasPrefix(request, x.Request) || !bytes.HasPrefix(response, x.Response) {
			t.Errorf("not the start of what was cut: %+v", x)
		}
		if len(x.Request) > 0 && len(x.Request) < len(request) && !x.Partial.Any() {
			t.Errorf("a cut request passes for whole: %+v", x)
		}
	})
}
