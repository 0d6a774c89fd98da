package agent

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"belay/agent/events"
	"belay/agent/internal/model"
	"belay/config"
	"belay/internal/httpmsg"
	"belay/internal/seeded"
	"belay/internal/store"
	"belay/privacy"
)

const page = "HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n"

func TestAnEchoIsHiddenThoughItsSourceWasNeverAttached(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	token := seeded.Token("token")[:12] // too short to be hidden for its looks
	echo := r.capture("a.example", "GET / HTTP/1.1\r\n\r\n", page+"hello "+token+", you are "+r.cookieOf(14))
	wantNotIn(t, r.look(echo).raw, r.cookieOf(14))
	wantIn(t, r.lastRequest().raw, token)
	// Once its source arrives, the earlier turn is covered too.
	r.capture("b.example", "GET /?token="+token+" HTTP/1.1\r\n\r\n", "")
	wantNotIn(t, r.look("again").raw, token)
}

func TestTypedSecretsAndHostsAreHiddenWithTheirCopies(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.agent.engagement.Vault.SetMode(privacy.Strict)
	token := strongToken("token")
	wantNotIn(t, r.look("with password="+token+" on https://admin.intra.example "+
		r.capture("a.example", "GET /"+token+" HTTP/1.1\r\n\r\n", "")).raw, token, "intra")
}

func TestAHostIsHiddenInOtherNotations(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.agent.engagement.Vault.SetMode(privacy.Strict)
	seen := r.look(r.capture("portal.acme-bank.example", "GET / HTTP/1.1\r\nHost: portal.acme-bank.example\r\n\r\n",
		page+`/^https:\/\/portal\.acme\-bank\.example$/ "vpn\\.acme-bank\\.example" CN=Ann,DC=acme-bank,DC=example`))
	wantNotIn(t, seen.raw, "acme", "bank", "portal")
	wantIn(t, seen.last(), `https:\/\/`+seen.find(`Host: (\S+)`)[0]+"$/")
}

func TestACutSecretIsHidden(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	cookie := r.cookieOf(14)
	for size := 1; size < len(cookie); size += 3 {
		id, err := r.store.Exchanges.Add(t.Context(), httpmsg.Exchange{
			Target: r.demo.Target, Partial: httpmsg.Partial{Response: true}, Request: []byte("GET / HTTP/1.1\r\n\r\n"),
			Response: []byte(page + "you are " + cookie[:size]),
		})
		r.must(err)
		wantNotIn(t, r.look(fmt.Sprint("@", id)).last(), "are "+cookie[:1])
	}
}

func TestAnotherProcessChangesTheMode(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	wantIn(t, r.look("@14").raw, r.demo.Target.Host)
	r.must(r.store.Properties.Set(t.Context(), store.Mode, []byte("strict")))
	wantNotIn(t, r.look("again").raw, r.demo.Target.Host)
}

// A right guess must get the same answer as a wrong one of the same shape.
func TestNoToolConfirmsAGuess(t *testing.T) {
	t.Parallel()
	const right, wrong = "Summer2024x", "Winter2025y"
	r := newRig(t)
	r.agent.engagement.Vault.SetMode(privacy.Strict)
	r.capture("vault.acme.example",
		"POST / HTTP/1.1\r\nContent-Type: application/x-www-form-urlencoded\r\n\r\npassword="+right, page+"bad login: "+right)
	shop := r.look("@14").find(`Host: ([^:]+)`)[0]
	send := func(content string) object {
		arguments := r.toShop(content)
		arguments["targetHostname"] = shop
		return arguments
	}
	varying := regexp.MustCompile(`#\d+|Date: .*`)
	for name, try := range map[string]func(guess string) (string, any){
		"encoder": func(g string) (string, any) { return "url_encode", object{"content": "a " + g + " password=" + g} },
		"decoder": func(g string) (string, any) { return "url_decode", object{"content": g + " password=" + g} },
		"filter": func(g string) (string, any) {
			return "proxy_http_history", object{"filter": "~b 'login: " + g[:3] + "'"}
		},
		"search": func(g string) (string, any) {
			return "response_body_search", object{"regex": "login: " + g, "scopeOnly": false}
		},
		"argument": func(g string) (string, any) { return "exchange_get", object{g: 1} },
		"pattern":  func(g string) (string, any) { return "response_body_search", object{"regex": g + "("} },
		"request": func(g string) (string, any) {
			return "http1_request", send("GET /search?q=" + g + "&password=" + g + " HTTP/1.1\r\n\r\n")
		},
		"named": func(g string) (string, any) {
			return "http1_request", send("GET /search?q=password=" + g + " HTTP/1.1\r\n\r\n")
		},
	} {
		var answers []string
		for _, guess := range []string{right, wrong} {
			r.run(try(guess))
			answers = append(answers, varying.ReplaceAllString(strings.ReplaceAll(r.lastRequest().last(), guess, "GUESS"), ""))
		}
		if answers[0] != answers[1] {
			t.Errorf("%s tells them apart:\n%s\n%s", name, answers[0], answers[1])
		}
	}
	for _, host := range []string{r.demo.Target.Host, "127.0.0.2"} {
		wantIn(t, r.run("scope_check", object{"url": fmt.Sprintf("http://%s:%d/", host, r.demo.Target.Port)}).Text,
			"hosts have aliases")
	}
	wantIn(t, r.run("scope_check", object{"url": fmt.Sprintf("http://%s:%d/", shop, r.demo.Target.Port)}).Text, "in_scope=true")
	r.says(say{text: "is it " + right + " at vault.acme.example?"})
	r.turn("guess")
	wantIn(t, r.look("go on").raw, "is it "+right+" at vault.acme.example?")
}

func TestAnUnguessableValueIsHiddenEvenInACodec(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	token := strongToken("token")
	r.capture("a.example", "GET /?token="+token+" HTTP/1.1\r\n\r\n", "")
	wantIn(t, r.run("url_encode", object{"content": token}).Text, "[REDACTED:")
	wantIn(t, r.run("base64_encode", object{"content": token}).Text, "[REDACTED:")
	wantIn(t, r.run("url_encode", object{"content": token[:20] + "..."}).Text, token[:20])
}

// unnamed is hidden by no rule, and trips the tripwire.
const unnamed = "Quokka" + "zelfrob41!"

func TestTheTripwireAsksBeforeAnythingLeaves(t *testing.T) {
	t.Parallel()
	for decision, sent := range map[events.Decision]bool{events.Hide: false, events.Approve: true} {
		r := newRig(t)
		r.says()
		mention := r.capture("a.example", "GET / HTTP/1.1\r\nX-Magic: "+unnamed+"\r\n\r\n", "")
		if err := r.turnWith(t.Context(), mention, deny).err; !errors.Is(err, model.ErrHeldBack) || r.wire() != "" {
			t.Fatalf("after a cancel: %v, %s", err, r.wire())
		}
		rec := r.turn(mention, decision)
		if len(rec.cards) != 1 || rec.cards[0].Suspects[0] != (privacy.Suspect{Value: unnamed, Before: "X-Magic: "}) ||
			strings.Contains(r.wire(), unnamed) != sent {
			t.Errorf("%v: cards %v, wire %s", decision, rec.cards, r.wire())
		}
		if len(r.turn(mention).cards) > 0 {
			t.Error("it asked again")
		}
	}
}

func TestSlicesAndSearchesDoNotGetPastTheTripwire(t *testing.T) {
	t.Parallel()
	r := newRig(t, func(s *config.Settings) { s.Tools.ScopeOnly = false })
	const request = "GET / HTTP/1.1\r\n\r\n"
	r.capture("a.example", request, page+"use "+unnamed)
	wantIn(t, r.run("proxy_http_history", object{"filter": "~b " + unnamed[:4]}).Text, "No exchanges found")
	r.says(calls("exchange_get", object{"id": 21, "offset": len(request + page + "use "), "length": 8}))
	if rec := r.turn("go", events.Approve, events.Hide); len(rec.cards) != 2 || rec.cards[1].Subject != events.SendSuspects {
		t.Errorf("cards: %v", rec.cards)
	}
	wantNotIn(t, r.wire(), unnamed[:8])
}

func TestPreviewAndSentAreTheBytesOnTheWire(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.look("@9")
	r.must(r.agent.engagement.Vault.Hide(t.Context(), "dynamic rope"))
	r.must(r.agent.engagement.Vault.Hide(t.Context(), "60 m"))
	preview, err := r.chat.Preview(t.Context(), "and @14 @19?")
	r.must(err)
	if len(r.chat.Sent()) != 1 {
		t.Error("the preview was counted as sent")
	}
	wire := r.look("and @14 @19?").body
	if sent := r.chat.Sent(); string(preview.Bytes()) != wire || string(sent[1].Bytes()) != wire || sent[1].Number != 2 {
		t.Errorf("preview %s\nsent %s\nwire %s", preview.Bytes(), sent[1].Bytes(), wire)
	}
	r.agent.engagement.Vault.SetMode(privacy.Off)
	wantNotIn(t, wire+r.look("again").body, "Dynamic rope", "60 m")
}

func TestOffWithARemoteBackendAsksOnce(t *testing.T) {
	t.Parallel()
	r := newRig(t, func(s *config.Settings) {
		remote := s.Backends["scripted"]
		remote.Model = "big:cloud"
		s.Backends["scripted"] = remote
	})
	r.says()
	r.must(r.store.Properties.Set(t.Context(), store.Mode, []byte("off")))
	if err := r.turnWith(t.Context(), "@14", deny).err; !errors.Is(err, model.ErrHeldBack) || r.wire() != "" {
		t.Fatalf("after a no: %v, %s", err, r.wire())
	}
	first, second := r.turn("@14", events.Approve), r.turn("again")
	if len(first.cards) != 1 || len(second.cards) != 0 || r.agent.Backends.AskBefore(privacy.Off) != nil {
		t.Errorf("%d cards, then %d", len(first.cards), len(second.cards))
	}
	wantIn(t, r.wire(), r.cookieOf(14))
}

func deny(card *events.Card) { card.Decide(events.Deny) }
