package request

import (
	"strconv"
	"testing"

	"belay/internal/httpmsg"
)

func FuzzRepair(f *testing.F) {
	for _, seed := range []string{
		"\ufeff\nGET /", `POST / HTTP/1.1\r\nHost: b\r\n\r\n{"a":"\n"}`, ":method: PUT\n:path: /p\n:authority: b\nX: y\n\né",
		"GET /a b HTTP/3\ncontent-length: 1\nX:y\n\nGET /2",
		"PUT / HTTP/1.1\nContent-Type: multipart/x\nTransfer-Encoding: chunked\n\n0\n\n",
	} {
		f.Add(seed, true)
	}
	f.Fuzz(func(t *testing.T, text string, http1 bool) {
		r, err := Read(text)
		if err != nil {
			return
		}
		target := httpmsg.Target{Host: "a", Port: 80}
		r.Repair(target, http1)
		if again := r.Repair(target, http1); again != nil {
			t.Errorf("a second repair of %q: %v", r, again)
		}
		sent := httpmsg.Parse([]byte(r.String()))
		if string(sent.Body) != r.Body {
			t.Errorf("%q has the body %q, want %q", r, sent.Body, r.Body)
		}
		if r.Body != "" && r.Oddities(target) == nil && sent.Get("Content-Length") != strconv.Itoa(len(r.Body)) {
			t.Errorf("%q passes as usual, but its body could be a further request", r)
		}
	})
}
