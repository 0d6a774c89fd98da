package agent

import (
	"fmt"
	"strings"
	"testing"

	"belay/config"
	"belay/privacy"
)

// The history makes a line without the messages, and exchange_get makes it from them.
func TestAHistoryLineHidesWhatItsExchangeHides(t *testing.T) {
	r := newRig(t, func(s *config.Settings) { s.Tools.ScopeOnly = false })
	var ids []string
	for i, value := range []string{"Zq" + strings.Repeat("8xK3", 6), "hunter" + "2x", "48" + "1516", "Ab" + "9", "sun" + "flower", "p%40ss" + "+w0rd"} {
		for j, place := range []struct{ header, body, responseHeader, responseBody string }{
			{header: "Cookie: sid=%s\r\n"},
			{header: "X-API-Key: %s\r\n"},
			{header: "Content-Type: application/x-www-form-urlencoded\r\n", body: "password=%s"},
			{responseHeader: "Set-Cookie: sid=%s\r\n"},
			{responseHeader: "Content-Type: application/json\r\n", responseBody: `{"token":"%s"}`},
			{responseHeader: "Content-Type: text/%s\r\n", responseBody: "secret=%s"},
		} {
			fill := strings.NewReplacer("%s", value+string(rune('a'+j))).Replace
			ids = append(ids, r.capture(fmt.Sprintf("h%d.example", i),
				fill("POST /a/%s?x=%s&to=intranet.example HTTP/1.1\r\n"+place.header+"\r\n"+place.body),
				fill("HTTP/1.1 200 OK\r\n"+place.responseHeader+"\r\n"+place.responseBody)))
		}
	}
	for _, mode := range []privacy.Mode{privacy.Balanced, privacy.Strict} {
		r.agent.engagement.Vault.SetMode(mode)
		r.chat = r.agent.Chats.Temporary()
		listed := r.run("proxy_http_history", object{"count": len(ids)}).Text
		for _, id := range ids {
			r.chat = r.agent.Chats.Temporary()
			line, _, _ := strings.Cut(r.run("exchange_get", object{"id": id}).Text, "\n")
			wantIn(t, line, "POST")
			if !strings.Contains(listed, line) {
				t.Errorf("in %v the history lacks %q", mode, line)
			}
		}
	}
}
