package history_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"belay/agent/events"
	"belay/agent/internal/tools/tooltest"
	"belay/config"
	"belay/internal/httpmsg"
	"belay/internal/seeded"
	"belay/privacy"
)

type object = map[string]any

// A new tool fails this test until it has a sample.
func TestEveryToolPassesTheGate(t *testing.T) {
	t.Parallel()
	b := tooltest.Shop(t)
	b.TryEveryTool("history", map[string]tooltest.Sample{
		"exchange_get":             {Arguments: object{"id": 14}, Want: "Dynamic rope"},
		"proxy_http_history":       {Arguments: object{"filter": "~c 500"}, Want: "#15"},
		"proxy_http_history_regex": {Arguments: object{"regex": "partner.example"}, Want: "#12"},
		"response_body_search":     {Arguments: object{"regex": "Traceback"}, Want: "#15"},
		"users_list":               {Arguments: object{}, Want: "alice"},
	})
}

func TestListingSearchingAndReading(t *testing.T) {
	t.Parallel()
	b := tooltest.Shop(t)
	for _, c := range []struct {
		tool      string
		arguments any
		want      string
	}{
		{"proxy_http_history", "", `(?s)^#20 GET /api/me → 200 application/json.*#5 .*partial response.*\n#1 .* are on http`},
		{"proxy_http_history", object{"filter": "~m POST", "count": 1, "offset": 1}, `^#17 POST [^\n]*\nMore from offset 2.\n$`},
		{"proxy_http_history", object{"filter": "~c 418"}, `^No exchanges found$`},
		{"response_body_search", object{"regex": "valueerror"}, `^#15 .* matches=1\n  @\d+: .*ValueError`},
		{"exchange_get", object{"id": 14, "offset": 4, "length": 11},
			`\n/api/orders\n\[11 of \d+ bytes; exchange_get with offset 15 reads on\]$`},
		{"exchange_get", object{"id": 3}, `body withheld: image/png`},
	} {
		if result := b.Run(c.tool, c.arguments); result.Outcome != events.OK || !regexp.MustCompile(c.want).MatchString(result.Text) {
			t.Errorf("%s %v: %+v", c.tool, c.arguments, result)
		}
	}
}

func TestURLFiltersSeeWhatTheWholeExchangeShows(t *testing.T) {
	t.Parallel()
	b := tooltest.Shop(t, tooltest.Unscoped)
	token := seeded.Token("token")
	b.Capture("api.shop.example", "GET /files/"+token+" HTTP/1.1\r\n\r\n", "HTTP/1.1 200 OK\r\nX-Auth-Token: "+token+"\r\n\r\n")
	b.WantIn(b.Run("proxy_http_history", object{"filter": "~u files/" + token[:4]}).ForModel, "No exchanges found")
	b.WantIn(b.Run("proxy_http_history", object{"filter": `~u files/.REDACTED`}).ForModel, "#21 ")

	// A guess in a request of the model's own reads the same, right or wrong.
	b.Capture("api.shop.example", "POST / HTTP/1.1\r\n\r\npassword=Summer2026", "")
	b.Run("http1_request", b.Get("/Summer2026"))
	b.WantIn(b.Run("proxy_http_history", object{"filter": "Summer2026"}).ForModel, "#23 ")
}

func TestSearchesSeeRedactedTextOnly(t *testing.T) {
	t.Parallel()
	b := tooltest.Shop(t)
	start := b.Demo.Shop.Password("alice")[2:8]
	b.WantIn(b.Run("proxy_http_history", object{"filter": "~bq " + start}).Text, "No exchanges found")
	b.WantIn(b.Run("response_body_search", object{"regex": "eyJhbGci"}).Text, "No matches found")
	b.WantIn(b.Run("proxy_http_history", object{"filter": "~bq user=alice"}).Text, "#9 ")
}

func TestScopeHidesOtherTraffic(t *testing.T) {
	t.Parallel()
	b := tooltest.Shop(t, func(s *config.Settings) { s.Scope.Exclude = []string{"127.0.0.1:*/api"} })
	b.WantNotIn(b.Run("proxy_http_history", object{}).Text, "/api")
	b.WantIn(b.Run("exchange_get", object{"id": 14}).Text, "out_of_scope")
	b.WantIn(b.Run("http1_request", b.Get("/x/../api/me")).Text, "out_of_scope")
}

// The history makes a line without the messages, and exchange_get makes it from them.
func TestAHistoryLineHidesWhatItsExchangeHides(t *testing.T) {
	t.Parallel()
	b := tooltest.Offline(t)
	var ids []int64
	for i, value := range []string{"Zq" + strings.Repeat("8xK3", 6), "hunter" + "2x", "48" + "1516", "Ab" + "9",
		"sun" + "flower", "p%40ss" + "+w0rd"} {
		for j, place := range []struct{ header, body, responseHeader, responseBody string }{
			{header: "Cookie: sid=%s\r\n"},
			{header: "X-API-Key: %s\r\n"},
			{header: "Content-Type: application/x-www-form-urlencoded\r\n", body: "password=%s"},
			{responseHeader: "Set-Cookie: sid=%s\r\n"},
			{responseHeader: "Content-Type: application/json\r\n", responseBody: `{"token":"%s"}`},
			{responseHeader: "Content-Type: text/%s\r\n", responseBody: "secret=%s"},
		} {
			fill := strings.NewReplacer("%s", value+string(rune('a'+j))).Replace
			ids = append(ids, b.Capture(fmt.Sprintf("h%d.example", i),
				fill("POST /a/%s?x=%s&to=intranet.example HTTP/1.1\r\n"+place.header+"\r\n"+place.body),
				fill("HTTP/1.1 200 OK\r\n"+place.responseHeader+"\r\n"+place.responseBody)))
		}
	}
	for _, mode := range []privacy.Mode{privacy.Balanced, privacy.Strict} {
		b.Vault.SetMode(mode)
		b.NewChat()
		listed := b.Run("proxy_http_history", object{"count": len(ids)}).Text
		for _, id := range ids {
			b.NewChat()
			line, _, _ := strings.Cut(b.Run("exchange_get", object{"id": id}).Text, "\n")
			b.WantIn(line, "POST")
			if !strings.Contains(listed, line) {
				t.Errorf("in %v the history lacks %q", mode, line)
			}
		}
	}
}

func TestTheModelIsToldWhichMessageIsPartial(t *testing.T) {
	t.Parallel()
	const head = "HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: 9\r\n\r\n"
	b := tooltest.Shop(t)
	dropped := b.Import(httpmsg.Exchange{
		Request: b.Request("/dropped"), Response: []byte(head), Partial: httpmsg.Partial{Response: true},
	})
	unsent := b.Import(httpmsg.Exchange{
		Request: []byte("POST /unsent HTTP/1.1\r\nContent-Length: 9\r\n\r\n"), Response: []byte(head + "[1,2,3,4]"),
		Partial: httpmsg.Partial{Request: true},
	})
	listing := b.Run("proxy_http_history", object{"count": 2}).Text
	b.WantIn(listing, "/dropped → 200 application/json, body missing (partial response)",
		"/unsent → 200 application/json 9B (partial request)")
	b.WantNotIn(listing, " 0B", "Burp")
	b.WantIn(b.Run("exchange_get", object{"id": dropped}).Text, "the response's body is missing from the capture")
	b.WantIn(b.Run("exchange_get", object{"id": unsent}).Text, "the request had a body, which is missing")
	diff := b.Run("exchange_diff", object{"a": dropped, "b": unsent}).Text
	b.WantIn(diff, "The bodies were not compared")
	b.WantNotIn(diff, "[1,2")
}
