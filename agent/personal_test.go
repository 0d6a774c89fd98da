package agent

import (
	"fmt"
	"strings"
	"testing"

	"belay/agent/events"
	"belay/config"
	"belay/internal/seeded"
)

func TestAModelSeesWhoseRecordWasServedAndSendsItsDataWithoutReadingIt(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	seen := r.look("@14 @18")
	address := seen.find(`(\[ADDRESS:\w+\])`)[0]
	asBob := "GET /api/orders/1041?to=" + address + " HTTP/1.1\r\nCookie: sid=" + seen.find(`Cookie: sid=` + marker)[1] + "\r\n\r\n"
	r.says(calls("http1_request", r.toShop(asBob)))
	rec := r.turn("replay it as bob", events.Approve)

	wantIn(t, r.lastSent().Line, "?to=4+Crag+Lane%2C+Ashby ")
	wantIn(t, fmt.Sprint(rec.cards[0].Secrets), address+" stands for the street address")
	wantIn(t, r.lastRequest().last(), `"owner":"alice"`, address)
	wantNotIn(t, r.wire(), "Crag")
}

func TestPersonalDataAndRandomValuesGoOnlyWhereTheyWereSeen(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	token := seeded.Token("unnamed")
	seen := r.look(r.capture("a.example", "GET / HTTP/1.1\r\n\r\n", page+"<td>ann@mailbox.test</td><td>"+token+"</td>"))
	wantIn(t, seen.last(), "a random value of unknown purpose, first seen in #21; 26 characters, letters and digits")
	for _, standIn := range seen.find(`<td>` + marker) {
		r.ends(events.Blocked, "http1_request", r.get("/?q="+standIn), "never seen at this host and port")
	}
	wantNotIn(t, r.wire(), token, "ann@")
}

func TestTheSettingKeepsPersonalDataAndThePreviewSaysSo(t *testing.T) {
	t.Parallel()
	for setting, kept := range map[string]bool{"hide": false, "keep": true} {
		r := newRig(t, func(s *config.Settings) { s.Privacy.Personal = setting })
		preview, err := r.chat.Preview(t.Context(), "@14")
		r.must(err)
		if body := string(preview.Bytes()); preview.KeepsPersonal != kept || strings.Contains(body, "4 Crag Lane") != kept {
			t.Errorf("%s: the preview says %t, and holds %s", setting, preview.KeepsPersonal, body)
		}
		wantNotIn(t, string(preview.Bytes()), r.cookieOf(14))
	}
}

func TestARandomValueIsCalledATokenOnceAPlaceSaysSo(t *testing.T) {
	t.Parallel()
	r, token := newSavedRig(t), strongToken("flash")
	shown := r.capture("git.example", "GET /tokens HTTP/1.1\r\n\r\n", page+"<p>"+token+"</p>")
	wantIn(t, r.look(shown).last(), "a random value of unknown purpose")
	r.capture("git.example", "GET /api HTTP/1.1\r\nAuthorization: token "+token+"\r\n\r\n", page)
	r.chat = r.agent.Chats.Temporary()
	wantIn(t, r.look(shown).last(), ": a token, first seen in #"+shown[1:])
}
