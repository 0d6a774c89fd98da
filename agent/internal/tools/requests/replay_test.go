package requests_test

import (
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"belay/agent/internal/tools/tooltest"
	"belay/config"
	"belay/internal/httpmsg"
	"belay/internal/seeded"
	"belay/privacy"
)

func TestReplayKeepsTheLoginThatTheModelNeverSees(t *testing.T) {
	t.Parallel()
	tooltest.BothExtensions(t, func(t *testing.T, b *tooltest.Bench) {
		for _, mode := range []privacy.Mode{privacy.Balanced, privacy.Strict} {
			b.Vault.SetMode(mode)
			card, result := b.Sends("exchange_replay", object{"id": "#14", "path": "/api/orders/1042"})
			b.WantIn(result, "200", `"owner":"bob"`)
			b.WantIn(card.Requests[0].Masked, "Cookie: sid=[STRIPPED:", b.Demo.Target.Authority())
			if card.From != 14 || len(card.Secrets) != 1 || len(card.Warnings) > 0 {
				t.Errorf("%+v", card)
			}
		}
		b.WantNotIn(b.Seen(), b.CookieOf(14))
		b.WantNotIn(b.RenderAgain(), b.Demo.Target.Host)
	})
}

func TestAnUneditedReplayIsTheCapturedRequest(t *testing.T) {
	t.Parallel()
	b := tooltest.Shop(t)
	for _, id := range []int64{1, 9, 11, 19, 20} {
		x, err := b.Store.Exchanges.Get(t.Context(), id)
		b.Must(err)
		if card, _ := b.Sends("exchange_replay", object{"id": id}); card.Requests[0].Bytes != string(x.Request) {
			t.Errorf("#%d was %q, and became %q", id, x.Request, card.Requests[0].Bytes)
		}
	}
	b.WantNotIn(b.Seen(), b.Demo.Shop.Secrets()...)
}

func TestReplayAsAnotherIdentity(t *testing.T) {
	t.Parallel()
	b := tooltest.Shop(t)
	for as, want := range map[any]string{"bob": `"owner":"bob"`, 18: `"owner":"bob"`, "#14": `"owner":"alice"`,
		"none": "log in first"} {
		card, result := b.Sends("exchange_replay", object{"id": 13, "as": as})
		b.WantIn(result, want)
		remark := "'s session from the login"
		if as == "none" {
			remark = "are taken out"
		}
		b.WantIn(strings.Join(card.Remarks, " "), remark)
	}
	b.WantNotIn(b.Seen(), b.Demo.Shop.Secrets()...)
	b.RefusedUnasked("exchange_replay", object{"id": 13, "as": "carol"}, "alice", "bob")
}

func TestReplayEditsAJWTWithoutShowingIt(t *testing.T) {
	t.Parallel()
	b := tooltest.Shop(t)
	card, result := b.Sends("exchange_replay", object{"id": 20, "jwtClaims": object{"role": "admin", "exp": nil}, "jwtAlg": "none"})
	encode := base64.RawURLEncoding.EncodeToString
	forged := encode([]byte(`{"alg":"none","typ":"JWT"}`)) + "." + encode([]byte(`{"sub":"bob","role":"admin"}`)) + "."
	if got := b.LastSent().Get("Authorization"); got != "Bearer "+forged {
		t.Errorf("sent %s", got)
	}
	b.WantIn(strings.Join(card.Warnings, " "), "JWT is edited")
	b.WantIn(result, "the JWT was sent with your edits")
	b.WantNotIn(b.Seen(), "eyJ")
	b.RefusedUnasked("exchange_replay", object{"id": 14, "jwtAlg": "none"}, "no JWT")
	b.RefusedUnasked("exchange_replay", object{"id": 20, "jwtClaims": object{"x": "[REDACTED:aaaaaaaaaa]"}}, "cannot go into a JWT")
}

func TestAListOfValuesIsOneCardAndATable(t *testing.T) {
	t.Parallel()
	b := tooltest.Shop(t)
	card, table := b.Sends("exchange_replay", object{"id": 14, "path": "/api/orders/{{value}}", "values": []any{1042, "7", 8}})
	b.WantMatch(table, `^Sent 3 of 3\..*\n.*\n#21 200 \d+ \d+ 1042 \| \{"id":1042,.*\n`+
		`#22 404 \d+ \d+ "7" \| .*no such order.*\n#23 404 \d+ \d+ 8 \| as #22\n$`)
	if card.Editable != "" {
		t.Error("a card of many requests offers an edit")
	}
	var waited time.Duration
	for _, d := range b.Waits {
		waited += max(d, 0)
	}
	first, _ := b.Store.Exchanges.Get(t.Context(), 21)
	last, _ := b.Store.Exchanges.Get(t.Context(), 23)
	if gap := (last.Time.Sub(first.Time) + waited).Milliseconds(); gap < 398 {
		t.Errorf("three requests left within %d ms", gap)
	}
}

func TestABatchIsCheckedWholeAndStopsWhenPolicyChanges(t *testing.T) {
	t.Parallel()
	b := tooltest.Shop(t, func(s *config.Settings) { s.Scope.Exclude = []string{"127.0.0.1:*/logout"} })
	b.RefusedUnasked("exchange_replay", object{"id": 14, "path": "/{{value}}", "values": []string{"a", "x/../logout", "b"}},
		"out_of_scope")

	for want, interrupt := range map[string]func(context.CancelFunc){
		"the tester stopped it": func(cancel context.CancelFunc) { cancel() },
		"unsafe_blocked":        func(context.CancelFunc) { b.Gate.Unsafe.Store(false) },
	} {
		b.Gate.Unsafe.Store(true)
		ctx, cancel := context.WithCancel(t.Context())
		b.Waits = nil
		b.OnWait = func() {
			if len(b.Waits) == 2 {
				interrupt(cancel)
			}
		}
		batch := object{"id": 14, "query": object{"n": "{{value}}"}, "values": make([]int, 200)}
		got := b.Call(ctx, "exchange_replay", batch, tooltest.Approve)
		cancel()
		if len(got.Cards[0].Requests) != 200 {
			t.Errorf("the card has %d requests", len(got.Cards[0].Requests))
		}
		b.WantIn(got.Text, "Sent 2 of 200", want)
	}
	b.WantSent(4)
}

func TestFaultyReplaysSayWhatToDo(t *testing.T) {
	t.Parallel()
	b := tooltest.Shop(t)
	b.Add(httpmsg.Exchange{
		Target: b.Demo.Target, Source: httpmsg.FromBurp, Request: []byte("GET /cut HTTP/1.1\r\nHo"),
		Partial: httpmsg.Partial{Request: true, Response: true},
	})
	for want, arguments := range map[string]object{
		"never replayed":        {"id": 21},
		"no such exchange":      {"id": 99},
		"must start with /":     {"id": 14, "path": "http://other.example/"},
		"more than 200":         {"id": 14, "path": "/{{value}}", "values": make([]int, 201)},
		"no edit has a place":   {"id": 14, "values": []int{1}},
		"no list of values":     {"id": 14, "path": "/{{value}}"},
		"once for each user":    {"id": 14, "as": "{{value}}", "values": []string{"alice", "bob"}},
		"not JSON":              {"id": 9, "json": object{"a": 1}},
		"on one line":           {"id": 14, "headers": object{"A": "b\r\nC: d"}},
		"leave out usesHttps":   {"id": 14, "usesHttps": true},
		"must be a JSON object": {"id": 14, "query": "a=b"},
	} {
		b.RefusedUnasked("exchange_replay", arguments, want)
	}
}

func TestAReplayConfirmsNoGuessAndLeaksNoSuspect(t *testing.T) {
	t.Parallel()
	b := tooltest.Shop(t)
	password, suspect := "Summer"+fmt.Sprint(2026), seeded.Password("suspect")
	_, err := b.Store.Exchanges.Add(t.Context(), httpmsg.Exchange{Target: b.Demo.Target, Source: httpmsg.FromHAR,
		Request: []byte("GET /catalogue?password=" + password + " HTTP/1.1\r\nHost: a\r\nX-Thing: " + suspect + "\r\n\r\n")})
	b.Must(err)
	_, result := b.Sends("exchange_replay", object{"id": 21, "headers": object{"X-Guess": password}})
	b.WantIn(result, "X-Guess: "+password, "password=[REDACTED:")
	b.WantNotIn(b.Seen(), suspect)
	b.WantIn(string(b.LastSent().Head), suspect, "password="+password)
}

func TestWhatIsHiddenLaterIsHiddenInAnEarlierReplay(t *testing.T) {
	t.Parallel()
	b := tooltest.Shop(t)
	_, result := b.Sends("exchange_replay", object{"id": 6})
	b.WantIn(result, "Mozilla", "rope")
	b.Must(b.Vault.Hide(t.Context(), "Mozilla"))
	b.Must(b.Vault.Hide(t.Context(), "rope"))
	b.WantNotIn(b.RenderAgain(), "Mozilla", "%3Erope")
}

func TestARequestFromChromesDefaultExportIsSentWithAWarning(t *testing.T) {
	t.Parallel()
	b := tooltest.Shop(t)
	id := b.Import(httpmsg.Exchange{
		Request: b.Request("/api/me?q=1"), Response: []byte("HTTP/1.1 200 OK\r\n\r\n{}"), Stripped: true,
	})
	b.WantIn(b.Run("exchange_get", object{"id": id}).Text, httpmsg.StrippedRemark)
	for tool, arguments := range map[string]object{"exchange_replay": {"id": id},
		"active_check": {"id": id, "checks": []string{"reflection"}}} {
		result := b.Run(tool, arguments)
		b.WantIn(strings.Join(result.Cards[0].Warnings, "\n"), "left out any cookies")
		b.WantIn(result.Text, httpmsg.StrippedRemark)
	}
	b.RefusedUnasked("active_check", object{"id": id, "checks": []string{"anonymous"}}, "needs credentials", httpmsg.StrippedRemark)
}

func TestAFormEditLeavesAnUploadedFileAsItIs(t *testing.T) {
	t.Parallel()
	b := tooltest.Site(t, func(http.ResponseWriter, *http.Request) {})
	boundary, token := "----WebKitFormBoundary"+tooltest.StrongToken("boundary")[:16], tooltest.StrongToken("csrf")
	part := func(attributes, value string) string {
		return "--" + boundary + "\r\nContent-Disposition: form-data; " + attributes + "\r\n\r\n" + value + "\r\n"
	}
	kept := part(`name="csrf_token"`, token) + part(`name="file"; filename="a.png"`, "\x89PNG\r\n\x1a\n\x00\x00\xff\xfe\x01")
	end := "--" + boundary + "--\r\n"
	id := b.Import(httpmsg.Exchange{Request: []byte("POST /upload HTTP/1.1\r\nHost: " + b.Demo.Target.Authority() +
		"\r\nContent-Type: multipart/form-data; boundary=" + boundary + "\r\n\r\n" +
		part(`name="old"`, "1") + kept + part(`name="title"`, "mine") + end)})

	card, result := b.Sends("exchange_replay", object{"id": id, "form": object{"title": "yours", "old": nil, "role": "admin"}})
	want := kept + part(`name="title"`, "yours") + part(`name="role"`, "admin") + end
	if got := httpmsg.Parse([]byte(card.Requests[0].Bytes)); string(got.Body) != want || !got.Framed() {
		t.Errorf("sent %q", card.Requests[0].Bytes)
	}
	b.WantIn(result, "yours", "admin", "body withheld")
	b.WantNotIn(b.Seen(), token, "PNG")
}
