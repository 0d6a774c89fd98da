package agent

import (
	"encoding/base64"
	"encoding/hex"
	mathrand "math/rand/v2"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"belay/agent/events"
	"belay/config"
	"belay/internal/httpmsg"
	"belay/internal/seeded"
	"belay/privacy"
)

const marker = `(\[[A-Z_]+:\w{10}\])`

func strongToken(name string) string { return "t7" + strings.ToLower(seeded.Token(name)) + "4x9" }

// look attaches exchanges, and returns what the model got.
func (r *rig) look(mentions string) heard {
	r.Helper()
	r.says()
	r.turn(mentions)
	return r.lastHeard()
}

func (r *rig) cookieOf(id int64) string {
	x, err := r.store.Exchanges.Get(r.Context(), id)
	r.must(err)
	return strings.TrimPrefix(httpmsg.Parse(x.Request).Get("Cookie"), "sid=")
}

func TestAModelReplaysAlicesRequestWithBobsCookie(t *testing.T) {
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
		if len(sent) != 1 || string(sent[0].Request) != card.Requests[0].Bytes || card.Requests[0].Destination != r.demo.Target.String() || len(card.Warnings) > 0 {
			t.Fatalf("%v: sent %q for the card %+v", mode, sent, card)
		}
		wantIn(t, card.Requests[0].Bytes, "Cookie: sid="+r.cookieOf(18), "Host: "+r.demo.Target.Authority())
		wantIn(t, card.Requests[0].Masked, "Cookie: sid="+cookies[1], "Host: "+r.demo.Target.Authority())
		wantIn(t, card.Secrets[0], cookies[1], "#17")
		wantIn(t, rec.results[0].Text, "200 OK", `"owner":"alice"`)
		wantIn(t, rec.text, "It is at "+r.demo.Target.Host+".")
		wantNotIn(t, r.wire(), r.cookieOf(14), r.cookieOf(18))
		if mode == privacy.Strict {
			wantNotIn(t, r.wire(), r.demo.Target.Host)
		}
	}
}

func TestMarkersWorkAsModelsWriteThem(t *testing.T) {
	r := newRig(t)
	cookie := r.look("@14").find(marker)[0]
	for _, written := range []string{strings.ToLower(cookie), strings.ToUpper(cookie), url.QueryEscape(cookie), strings.Trim(cookie, "[]")} {
		wantIn(t, r.run("http1_request", r.toShop("GET /api/me HTTP/1.1\r\nCookie: sid="+written+"\r\n\r\n")).Text, `"user":"alice"`)
	}
}

func TestAPasswordIsRestoredWithItsLength(t *testing.T) {
	r := newRig(t)
	request := r.look("@9").find(`(?s)\n(POST /login .*?user=alice)`)[0]
	length := r.lastHeard().find(`(Content-Length: \d+)`)[0]
	wantIn(t, r.run("http1_request", r.toShop(strings.Replace(request, length, "Content-Length: 3", 1))).Text, "303 See Other", length)
	x, err := r.store.Exchanges.Get(t.Context(), 9)
	r.must(err)
	wantIn(t, string(r.demo.Burp.Sent()[0].Request), string(x.Request))
	wantIn(t, r.wire(), `: a password\n`)
}

func TestASecretGoesOnlyWhereItHasBeen(t *testing.T) {
	r := newRig(t, func(s *config.Settings) { s.Scope.Include = []string{"127.0.0.1:*", "*.shop.example:*"} })
	token := strongToken("token")
	secret := r.look(r.capture("api.shop.example", "GET / HTTP/1.1\r\nX-API-Key: "+token+"\r\n\r\n", "")).find(marker)[0]
	try := func(host string, port int, tls bool) record {
		r.says(calls("http1_request", object{"content": "GET /?k=" + secret + " HTTP/1.1\r\n\r\n", "targetHostname": host, "targetPort": port, "usesHttps": tls}))
		return r.turn("go")
	}
	refused := func(rec record, why string) {
		t.Helper()
		if len(rec.cards) > 0 || rec.outcomes() != "blocked" {
			t.Fatalf("%d cards, results %v", len(rec.cards), rec.results)
		}
		wantIn(t, rec.results[0].Text, why, "/allow")
	}
	wantIn(t, try("API.shop.example", 443, true).cards[0].Warnings[0], "moves from the X-Api-Key header to k in the URL")
	refused(try("cdn.shop.example", 443, true), "never seen at this host")
	refused(try("api.shop.example", 8443, true), "never seen at this host")
	refused(try("api.shop.example", 443, false), "without TLS")

	r.must(r.agent.engagement.Vault.Allow(t.Context(), []string{secret}, "cdn.shop.example"))
	wantIn(t, try("cdn.shop.example", 443, true).cards[0].Requests[0].Bytes, token)
	refused(try("cdn.shop.example", 80, false), "without TLS")
	r.must(r.agent.engagement.Vault.Allow(t.Context(), []string{secret}, "http://cdn.shop.example"))
	wantIn(t, try("cdn.shop.example", 80, false).cards[0].Requests[0].Bytes, token)
	refused(try("www.shop.example", 443, true), "never seen at this host")
}

func TestOneAllowLiftsARefusalOfSeveralSecrets(t *testing.T) {
	r := newRig(t, func(s *config.Settings) { s.Scope.Include = []string{"http://dev.example:3000"} })
	session, csrf := strongToken("session"), strongToken("csrf")
	id, err := r.store.Exchanges.Add(t.Context(), httpmsg.Exchange{
		Target: httpmsg.Target{Host: "dev.example", Port: 3000}, Guessed: true,
		Request: []byte("GET / HTTP/1.1\r\nHost: dev.example:3000\r\nCookie: sid=" + session + "; csrf=" + csrf + "\r\n\r\n"),
	})
	r.must(err)
	replay := func() record {
		r.says(calls("exchange_replay", object{"id": id}))
		return r.turn("go")
	}
	refusal := replay().results[0].Text
	wantIn(t, refusal, "each of 2 secrets is not known to have travelled without TLS")
	_, command, _ := strings.Cut(refusal, "/allow ")
	words := strings.Fields(command)

	if r.agent.engagement.Vault.Allow(t.Context(), []string{words[0], "aaaaaaaaaa"}, words[2]) == nil {
		t.Fatal("an unknown handle was accepted")
	}
	wantIn(t, replay().results[0].Text, "each of 2 secrets")
	r.must(r.agent.engagement.Vault.Allow(t.Context(), words[:2], words[2]))
	wantIn(t, replay().cards[0].Requests[0].Bytes, session, csrf)
}

func TestGuessesCountForLittle(t *testing.T) {
	r := newRig(t, func(s *config.Settings) { s.Scope.Include = []string{"http://dev.example:3000"} })
	token := strongToken("token")
	for _, target := range []httpmsg.Target{{Host: "dev.example", Port: 3000}, {Host: "spoofed.example", Port: 443, TLS: true}} {
		_, err := r.store.Exchanges.Add(t.Context(), httpmsg.Exchange{Target: target, Guessed: true, Request: []byte("GET / HTTP/1.1\r\nX-API-Key: " + token + "\r\n\r\n")})
		r.must(err)
	}
	request := r.toShop("GET / HTTP/1.1\r\nX-API-Key: " + r.look("@21").find(marker)[0] + "\r\n\r\n")
	request["targetHostname"], request["targetPort"] = "dev.example", 3000
	wantIn(t, r.run("http1_request", request).Text, "without TLS")
	request["targetHostname"], request["targetPort"], request["usesHttps"] = "spoofed.example", 443, true
	wantIn(t, r.run("http1_request", request).Text, "never seen at this host")
}

func TestABadStandInIsNeverSent(t *testing.T) {
	r := newRig(t)
	cookie := r.look("@14").find(marker)[0]
	encoded := r.run("base64_encode", object{"content": "alice:" + cookie}).Text
	wantNotIn(t, r.run("base64_decode", object{"content": encoded}).Text, r.cookieOf(14))
	wantIn(t, r.run("http1_request", r.toShop("GET / HTTP/1.1\r\nCookie: sid="+cookie[len("[STRIPPED:"):len(cookie)-1]+"\r\n\r\n")).Text, "write the whole marker, "+cookie)
	r.must(r.store.Sightings.Rotate(t.Context()))
	for written, want := range map[string]string{
		cookie: "no handle or alias", "[REDACTED:aaaaaaaaaa]": "no handle or alias", "host-0123456789ab.local": "no handle or alias",
		"[REDACTED]": "without a handle", "Basic " + encoded: "damaged or encoded", cookie[:14]: "damaged or encoded",
	} {
		if result := r.run("http1_request", r.toShop("GET / HTTP/1.1\r\nX-Try: "+written+"\r\n\r\n")); result.Outcome != events.Failed || !strings.Contains(result.Text, want) {
			t.Errorf("%s: %+v", written, result)
		}
	}
	if fresh := r.look("@14").find(marker)[0]; fresh == cookie || len(r.demo.Burp.Sent()) > 0 {
		t.Errorf("after the rotation the marker is %s, and Burp got %q", fresh, r.demo.Burp.Sent())
	}
}

func TestTheLegendExplainsEachStandInOnce(t *testing.T) {
	r := newRig(t)
	r.agent.engagement.Vault.SetMode(privacy.Strict)
	wantIn(t, r.look("@19").last(), "a cookie, first seen in #17 as sid; 26 characters, letters and digits", "JWT with alg HS256, claims exp role sub")
	wantNotIn(t, r.look("@18").last(), "<legend>")
	seen := r.look(r.capture("www.shop.example", "GET / HTTP/1.1\r\nReferer: https://api.shop.example/\r\nOrigin: https://other.example\r\n\r\n", ""))
	if site := seen.find(`One site: (.*)`); len(site) != 1 || strings.Count(site[0], "host-") != 2 || !strings.Contains(site[0], seen.find(`Referer: https://([^/]+)`)[0]) {
		t.Errorf("the legend is wrong in:\n%s", seen.last())
	}
}

// What stands before a secret is taken for its name, and may be the end of another.
func TestAPlaceIsNotNamedByAPieceOfASecret(t *testing.T) {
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
	g := r.guestBy(way{"stream", withSessions}, answering(asked, accept(false)))
	g.call("http1_request", r.toShop("POST / HTTP/1.1\r\n\r\n"+strings.Join(markers, "=")))
	card := arrives(t, asked)
	wantIn(t, card, "] moves to ")
	wantNotIn(t, card, long[len(long)-20:])
}

func TestAGuessedSchemeCountsForNothingOnceItIsSettled(t *testing.T) {
	w := newWorld(t, dice{mathrand.New(mathrand.NewPCG(1, 0))})
	password := w.look("@2").find(`password=` + marker)[0]
	send := func(to httpmsg.Target) object {
		return object{"content": "GET /?p=" + password + " HTTP/1.1", "targetHostname": to.Host, "targetPort": to.Port, "usesHttps": to.TLS}
	}
	w.ends(events.Blocked, "http1_request", send(homeSite.OtherScheme()), "never seen at this host and port")
	w.ends(events.OK, "http1_request", send(homeSite))
}
