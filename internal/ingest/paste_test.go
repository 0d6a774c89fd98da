package ingest

import (
	"fmt"
	"strings"
	"testing"

	"belay/internal/httpmsg"
	"belay/internal/store"
)

func posted(contentType, body string) string {
	const format = "POST /a HTTP/1.1\r\nHost: shop.example\r\nContent-Type: %s\r\nContent-Length: %d\r\n\r\n%s"
	return fmt.Sprintf(format, contentType, len(body), body)
}

func TestAPastedRequestSurvivesEachKindOfTerminal(t *testing.T) {
	t.Parallel()
	st, err := store.OpenMemory(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = st.Close() }()
	terminals := map[string]*strings.Replacer{
		"untouched": strings.NewReplacer(), "LF to CR": strings.NewReplacer("\n", "\r"),
		"any end to CR": strings.NewReplacer("\r\n", "\r", "\n", "\r"),
	}
	for _, x := range [][2]string{
		{"GET /a?q=é HTTP/2\r\nHost: shop.example\r\nX-Tab:\t1 \r\n\r\n"},
		{posted("application/json", "{\n\t\"a\": 1\n\n}\n")},
		{posted("application/json", "{\r\n\t\"a\": 1\r\n}")},
		{posted("multipart/form-data; boundary=b", "--b\r\nContent-Disposition: form-data; name=a\r\n\r\n1\r\n--b--\r\n")},
		{"POST /a HTTP/1.1\r\nHost: shop.example\r\nTransfer-Encoding: chunked\r\n\r\n1\r\na\r\n0\r\n\r\n"},
		{"GET /b HTTP/1.1\r\nHost: shop.example\r\n\r\n", "HTTP/1.1 200 OK\r\nContent-Length: 3\r\n\r\na\nb"},
	} {
		for name, terminal := range terminals {
			paste := terminal.Replace(x[0] + x[1])
			s, err := Paste(t.Context(), st, paste)
			got, _ := st.Exchanges.Get(t.Context(), s.Exchanges[0].ID)
			if !IsRequest(paste) || err != nil || string(got.Request) != x[0] || string(got.Response) != x[1] {
				t.Errorf("%s: %q became %q and %q: %v", name, x, got.Request, got.Response, err)
			}
		}
	}
	if count, _ := st.Exchanges.Count(t.Context()); count != 6 {
		t.Errorf("six requests, each pasted thrice, made %d exchanges", count)
	}
}

func TestAPasteOfSeveralRequestsStoresEach(t *testing.T) {
	t.Parallel()
	st, err := store.OpenMemory(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = st.Close() }()
	requests := []string{posted("text/plain", "a\nb"), "GET /b HTTP/1.1\r\nHost: other.example\r\n\r\n"}
	stored, err := Paste(t.Context(), st, strings.NewReplacer("\r\n", "\r", "\n", "\r").Replace(strings.Join(requests, "\n\n")))
	if err != nil || len(stored.Exchanges) != len(requests) {
		t.Fatalf("stored %+v, %v", stored, err)
	}
	for i, s := range stored.Exchanges {
		if x, _ := st.Exchanges.Get(t.Context(), s.ID); string(x.Request) != requests[i] || x.Note != "" {
			t.Errorf("request %d is %q, with the note %q", i, x.Request, x.Note)
		}
	}
}

func TestPastedCommandsAndExportsAreStoredOnce(t *testing.T) {
	t.Parallel()
	st, err := store.OpenMemory(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = st.Close() }()
	for paste, want := range map[string]string{
		"curl ^\"https://a.test/1^\" ^\r\r  -d ^\"@b^\" &\r\rcurl ^\"data:a^\"":       "/1, with 2 warnings",
		"===1 ==========\rGET https://a.test/2 HTTP/1.1\r\rHost: a.test\r\r\r\r\r":    "/2, with 0 warnings",
		`{"log":{"entries":[{"request":{"method":"GET","url":"https://a.test/3"}}]}}`: "/3, with 0 warnings",
	} {
		for range 2 {
			got, err := Paste(t.Context(), st, paste)
			if !IsTraffic(paste) || err != nil || fmt.Sprintf("%s, with %d warnings", got.Exchanges[0].Path, len(got.Warnings)) != want {
				t.Errorf("%q gives %+v, %v", paste, got, err)
			}
		}
	}
	for paste, want := range map[string]string{
		"curl https://a.test/4\nwhy is this a 403?": "more than curl commands", "curl https://a.test/5 is slow": "neither an option",
		"curl https://a.test/6\nit isn't allowed": "quote", `{"log":{"entries":[]},"target":{"scope":{}}}`: "no request",
	} {
		if _, err := Paste(t.Context(), st, paste); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q gives %v, want %q", paste, err, want)
		}
	}
	if count, _ := st.Exchanges.Count(t.Context()); count != 3 {
		t.Errorf("three pastes, each made twice, left %d exchanges", count)
	}
}

func TestLineEndsThatNothingConfirmsAreAGuess(t *testing.T) {
	t.Parallel()
	text, sure := httpmsg.RestoreLineEnds("POST / HTTP/1.1\rHost: a\rContent-Length: 99\r\rone\rtwo")
	if want := "POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 99\r\n\r\none\ntwo"; text != want || sure {
		t.Errorf("got %q, sure: %v", text, sure)
	}
}

func TestProseIsNoRequest(t *testing.T) {
	t.Parallel()
	for _, text := range []string{
		"GET /a HTTP/1.1", "GET /a HTTP/1.1\nlooks odd to me",
		"why does GET /a HTTP/1.1\nHost: a fail?", "HTTP/1.1 200 OK\nServer: a",
		"curl gives a 403", `{"log":{"level":1}}`, `[{"id":1,"host":"a"}]`, "id,host,port\n1,a,2", "12:30:00 started",
	} {
		if IsTraffic(text) {
			t.Errorf("%q passed for a request", text)
		}
	}
}
