package readable

import (
	"slices"
	"testing"

	"belay/privacy"
)

func socketOf(t *testing.T, payloads ...string) Exchange {
	t.Helper()
	x, r := redacted(t, get, "HTTP/1.1 101 Switching Protocols\r\n\r\n"), redactor(t, privacy.Balanced)
	for _, payload := range payloads {
		x.Messages = append(x.Messages, SocketMessage{Payload: func() privacy.Clean { return r.Text(payload) }})
	}
	return x
}

func TestHeartbeatsCrowdOutNoMessage(t *testing.T) {
	t.Parallel()
	x := socketOf(t, append(slices.Repeat([]string{"2", "3"}, 400), `421["drop",{"id":4}]`, "2")...)
	wantIn(t, View(x, Options{}), "[1] ?: 3\nbelay: [2] to [501] only repeat", `[800] ?: 421["drop",{"id":4}]`)
}

func TestTheJSONInAFrameworksPacketsHasPaths(t *testing.T) {
	t.Parallel()
	state := `["state",{"users":[` + users(50) + `],"role":"guest"}]`
	x := socketOf(t, "42"+state, "42/shop,7"+state, `{"type":1,"target":"Drop"}`+"\x1e"+`{"type":6}`+"\x1e", `42["a"]`)
	wantIn(t, View(x, Options{}), `[0] ?: 42["state",{`, `[1] ?: 42/shop,7["state",{`, `"role":"guest"`)
	for path, want := range map[string]string{
		"[0][1].users[49].login": `"user49"`, "[1][1].role": `"guest"`, "[1]": "42/shop,7\n[", "[2][0].target": `"Drop"`,
		"[3]": `42["a"]`,
	} {
		wantIn(t, View(x, Options{Path: path}), want)
	}
}
