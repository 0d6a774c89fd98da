package ingest_test

import (
	"fmt"
	"strings"
	"testing"

	"belay/internal/demo/standin"
	"belay/internal/httpmsg"
	"belay/internal/ingest"
)

func harOf(creator string, entries ...string) string {
	return `{"log":{"creator":{"name":"` + creator + `"},"entries":[` + strings.Join(entries, ",") + `]}}`
}

// posted is an entry whose bodies should be of 7 and 9 bytes.
func posted(time, sent, answered string, moreHeaders ...string) string {
	return fmt.Sprintf(`{"startedDateTime":"2025-07-22T10:25:%sZ","request":{"method":"POST","url":"http://shop.example/a",
		"headers":[{"name":"Content-Length","value":"7"}%s],"postData":{"text":%q}},
		"response":{"status":200,"headers":[{"name":"Content-Length","value":"9"}],"content":{"size":9,"text":%q}}}`,
		time, strings.Join(moreHeaders, ""), sent, answered)
}

const sentBody, answeredBody = "a=1&b=2", "[1,2,3,4]"

func (r *fixture) holdsBothBodies(id int64) {
	r.Helper()
	x := r.exchange(id)
	if x.Partial.Any() || x.Stripped || !strings.HasSuffix(string(x.Request), sentBody) ||
		!strings.HasSuffix(string(x.Response), answeredBody) {
		r.Errorf("#%d is %q and %q, %v", id, x.Request, x.Response, x.Partial)
	}
}

func TestABetterExportCompletesAPartialOne(t *testing.T) {
	t.Parallel()
	whole := harOf("any", posted("17.250", sentBody, answeredBody))
	fromBurp := "<items><item><time>Tue Jul 22 10:25:17 UTC 2025</time><url>http://shop.example/a</url>" +
		"<request>POST /a HTTP/1.1\r\nHost: shop.example\r\nContent-Length: 7\r\n\r\na=1&amp;b=2</request>" +
		"<response>HTTP/1.1 200 OK\r\ncontent-length: 9\r\n\r\n" + answeredBody + "</response></item></items>"
	for _, bodies := range [][2]string{{sentBody, ""}, {sentBody, "[1,"}, {"", answeredBody}, {"a=", "[1,\ufffd"}} {
		for _, better := range []string{whole, fromBurp} {
			worse := harOf("any", posted("17.250", bodies[0], bodies[1]))
			r := newFixture(t, standin.Options{})
			r.importing(worse, ingest.Imported{Added: 1, Partial: 1})
			r.importing(worse, ingest.Imported{Known: 1})
			r.importing(better, ingest.Imported{Completed: 1})
			r.importing(better, ingest.Imported{Known: 1})
			r.importing(worse, ingest.Imported{Known: 1})
			r.holdsBothBodies(1)
		}
	}
}

func TestTwoPartialExportsMakeAWhole(t *testing.T) {
	t.Parallel()
	r := newFixture(t, standin.Options{})
	r.importing(harOf("any", posted("17.250", sentBody, "")), ingest.Imported{Added: 1, Partial: 1})
	r.importing(harOf("any", posted("17.250", "", answeredBody)), ingest.Imported{Completed: 1})
	r.holdsBothBodies(1)
}

func TestAnotherExchangeCompletesNoPartialOne(t *testing.T) {
	t.Parallel()
	r := newFixture(t, standin.Options{})
	cut := posted("17.250", sentBody, "[1,")
	r.importing(harOf("any", cut, cut, posted("17.250", sentBody, answeredBody)), ingest.Imported{Added: 3, Partial: 2})
	r.importing(harOf("any", posted("17.500", sentBody, "[1,2,3,5]"), posted("18.250", sentBody, answeredBody),
		posted("17.250", "a=1&b=3", answeredBody), posted("17.250", sentBody, "[2,1,3,4]")), ingest.Imported{Added: 4})
	if !r.exchange(1).Partial.Response || !r.exchange(2).Partial.Response {
		t.Error("a partial exchange was given the response of another")
	}
}

func TestChromesDefaultExportIsNamedAndCompleted(t *testing.T) {
	t.Parallel()
	const cookie, oldChrome = `,{"name":"Cookie","value":"a=1"}`, `,{"name":"User-Agent","value":"Chrome/120.0"}`
	public := posted("16.000", sentBody, answeredBody)
	sanitized := harOf("WebInspector", public, posted("17.250", sentBody, answeredBody))
	full := harOf("WebInspector", public, posted("17.250", sentBody, answeredBody, cookie))

	r := newFixture(t, standin.Options{})
	importSanitized := func(want ingest.Imported) {
		got, err := ingest.Import(t.Context(), r.store, strings.NewReader(sanitized), func(warning string) { t.Error(warning) })
		want.Advice = got.Advice
		if err != nil || got != want || !strings.Contains(got.Advice, "Export HAR (with sensitive data)") {
			t.Fatalf("imported %+v, %v", got, err)
		}
	}
	importSanitized(ingest.Imported{Added: 2})
	if !r.exchange(1).Stripped || !r.exchange(2).Stripped || r.exchange(2).Partial.Any() {
		t.Errorf("got %+v", r.exchange(2))
	}
	r.importing(full, ingest.Imported{Completed: 1, Known: 1})
	importSanitized(ingest.Imported{Known: 2})
	r.holdsBothBodies(1)
	r.holdsBothBodies(2)
	if httpmsg.Parse(r.exchange(2).Request).Get("Cookie") != "a=1" {
		t.Errorf("the cookie is not in %q", r.exchange(2).Request)
	}

	for _, file := range []string{full, harOf("Firefox", public, public),
		harOf("WebInspector", public, posted("17.250", sentBody, answeredBody, oldChrome))} {
		r = newFixture(t, standin.Options{})
		r.importing(file, ingest.Imported{Added: 2})
		r.holdsBothBodies(1)
	}
}

func TestWebSocketMessagesKeepTheirOrderAndTheirTwins(t *testing.T) {
	t.Parallel()
	large := strings.Repeat("0123456789", 120_000)
	socket := func(payloads ...string) string {
		return harOf("any", `{"_webSocketMessages":[{"type":"send","data":"`+
			strings.Join(payloads, `"},{"type":"send","data":"`)+`"}],`+
			posted("17.250", sentBody, answeredBody)[1:])
	}
	r := newFixture(t, standin.Options{})
	r.importing(socket("a", large, "a", "b", "a"), ingest.Imported{Added: 1, Messages: 5})
	r.importing(socket("a", large, "a", "b", "a"), ingest.Imported{Known: 1})
	r.importing(socket("b", "a", large, "a", "b", "a", "c"), ingest.Imported{Known: 1, Messages: 2})
	var newestFirst []string
	for m, err := range r.store.Sockets.All(t.Context()) {
		if err != nil || m.Exchange != 1 {
			t.Fatalf("a message of #%d, %v", m.Exchange, err)
		}
		newestFirst = append(newestFirst, strings.ReplaceAll(string(m.Payload), large, "large"))
	}
	if got := strings.Join(newestFirst, " "); got != "c b a b a large a" {
		t.Errorf("got %.100q", got)
	}
}
