package agent

import (
	"encoding/base64"
	"encoding/hex"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"belay/agent/events"
	"belay/internal/httpmsg"
	"belay/internal/seeded"
	"belay/privacy"
)

func TestAModelReplaysAlicesRequestWithBobsCookie(t *testing.T) {
	t.Parallel()
	for _, mode := range []privacy.Mode{privacy.Balanced, privacy.Strict} {
		r := newRig(t)
		r.agent.engagement.Vault.SetMode(mode)
		// All that the model sends, it has read from the chat.
		seen := r.look("@14 @18")
		cookies, host := seen.find(`Cookie: sid=`+marker), seen.find(`Host: ([^:]+)`)[0]
		request := strings.Replace(seen.find(`(?s)\n(GET /api/orders/1041 .*?\r\n\r\n)`)[0], cookies[0], cookies[1], 1)
		arguments := r.toShop(request)
		arguments["targetHostname"] = host
		r.says(calls("http1_request", arguments), say{text: "It is at " + strings.ToUpper(host) + "."})
		rec := r.turn("replay it as bob", events.Approve)

		sent, card := r.demo.Burp.Sent(), rec.cards[0]
		if len(sent) != 1 || string(sent[0].Request) != card.Requests[0].Bytes ||
			card.Requests[0].Destination != r.demo.Target.String() || len(card.Warnings) > 0 {
			t.Fatalf("%v: sent %q for the card %+v", mode, sent, card)
		}
		wantIn(t, card.Requests[0].Bytes, "Cookie: sid="+r.cookieOf(18), "Host: "+r.demo.Target.Authority())
		wantIn(t, card.Requests[0].Masked, "Cookie: sid="+cookies[1], "Host: "+r.demo.Target.Authority())
		wantIn(t, card.Secrets[0].String(), cookies[1], "#17")
		wantIn(t, rec.results[0].Text, "200 OK", `"owner":"alice"`)
		wantIn(t, rec.text, "It is at "+r.demo.Target.Host+".")
		wantNotIn(t, r.wire(), r.cookieOf(14), r.cookieOf(18))
		if mode == privacy.Strict {
			wantNotIn(t, r.wire(), r.demo.Target.Host)
		}
	}
}

func TestTheLegendExplainsEachStandInOnce(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.agent.engagement.Vault.SetMode(privacy.Strict)
	wantIn(t, r.look("@19").last(), "a cookie, first seen in #17 as sid; 26 characters, letters and digits",
		"JWT with alg HS256, claims exp role sub")
	wantNotIn(t, r.look("@18").last(), "<legend>")
	seen := r.look(r.capture("www.shop.example",
		"GET / HTTP/1.1\r\nReferer: https://api.shop.example/\r\nOrigin: https://other.example\r\n\r\n", ""))
	if site := seen.find(`One site: (.*)`); len(site) != 1 || strings.Count(site[0], "host-") != 2 ||
		!strings.Contains(site[0], seen.find(`Referer: https://([^/]+)`)[0]) {
		t.Errorf("the legend is wrong in:\n%s", seen.last())
	}
}

// What stands before a secret is taken for its name, and may be the end of another.
func TestAPlaceIsNotNamedByAPieceOfASecret(t *testing.T) {
	t.Parallel()
	r := newRig(t, eliciting)
	long, short := seeded.Token("long")+strings.ToLower(seeded.Token("longer")), "zq"+seeded.Token("short")
	packed := base64.StdEncoding.EncodeToString([]byte("hi," + long))
	seen := r.look(r.capture("shop.example", "GET / HTTP/1.1\r\nCookie: a="+long+"; b="+short+"\r\n\r\n",
		fineResponse+" "+packed+"\n"+hex.EncodeToString([]byte("b="+short)))).last()
	wantNotIn(t, seen, packed[len(packed)-20:len(packed)-2])

	markers := regexp.MustCompile(marker).FindAllString(seen, 2)
	for _, one := range markers {
		r.must(r.agent.engagement.Vault.Allow(t.Context(), []string{one}, r.demo.Target.URL("")))
	}
	asked := make(chan string, 1)
	g := r.clientBy(clientProtocol{"stream", withSessions}, answering(asked, accept(false)))
	g.call("http1_request", r.toShop("POST / HTTP/1.1\r\n\r\n"+strings.Join(markers, "=")))
	card := arrives(t, asked)
	wantIn(t, card, "] moves to ")
	wantNotIn(t, card, long[len(long)-20:])
}

func TestAGuessedSchemeCountsForNothingOnceItIsSettled(t *testing.T) {
	t.Parallel()
	w := newWorld(t, dice{rand.New(rand.NewPCG(1, 0))})
	password := w.look("@2").find(`password=` + marker)[0]
	send := func(to httpmsg.Target) object {
		return object{"content": "GET /?p=" + password + " HTTP/1.1", "targetHostname": to.Host,
			"targetPort": to.Port, "usesHttps": to.TLS}
	}
	w.ends(events.Blocked, "http1_request", send(homeSite.OtherScheme()), "never seen at this host and port")
	w.ends(events.OK, "http1_request", send(homeSite))
}
