package activecheck_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"belay/agent/events"
	"belay/agent/internal/checks/local"
	"belay/agent/internal/tools/tooltest"
	"belay/internal/demo"
	"belay/internal/demo/shop"
	"belay/internal/demo/standin"
	"belay/internal/finding"
	"belay/internal/httpmsg"
	"belay/internal/seeded"
	"belay/privacy"
)

// checkShop runs every plan that fits an exchange of the shop.
func checkShop(t *testing.T, start func(standin.Options) (*demo.Demo, error)) *tooltest.Bench {
	d, err := start(standin.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = d.Close() })
	if err := d.BrowseFurther(); err != nil {
		t.Fatal(err)
	}
	b := tooltest.At(t, d)
	const exchanges = 22
	ran := 0
	for id := range int64(exchanges) {
		if result := b.Check(t.Context(), tooltest.Approve, id+1, ""); result.Outcome == events.OK {
			ran++
		} else if !regexp.MustCompile("no check fits|may change state").MatchString(result.Text) {
			t.Errorf("%+v", result)
		}
	}
	if ran < 10 {
		t.Errorf("only %d plans ran", ran)
	}
	return b
}

func TestActiveChecksProveTheShopsFlaws(t *testing.T) {
	t.Parallel()
	b := checkShop(t, demo.Start)
	found := b.Findings()
	shows := func(flaw shop.Flaw, f finding.Finding) bool {
		return f.CWE == flaw.CWE && strings.HasPrefix(f.Path, flaw.Path)
	}
	for _, flaw := range shop.Flaws() {
		provable := flaw.Active || flaw.CWE == 79 || flaw.CWE == 942
		if provable && !slices.ContainsFunc(found,
			func(f finding.Finding) bool { return shows(flaw, f) && f.Severity >= finding.Medium }) {
			t.Errorf("not found: %s", flaw.Name)
		}
	}
	for _, f := range found {
		if !slices.ContainsFunc(shop.Flaws(), func(flaw shop.Flaw) bool { return shows(flaw, f) }) {
			t.Errorf("not planted: %s at %s: %s", f.Title, f.Path, f.Observed)
		}
		f, err := b.Store.Findings.Get(t.Context(), f.ID)
		b.Must(err)
		x, err := b.Store.Exchanges.Get(t.Context(), f.Evidence[0].Exchange)
		b.Must(err)
		if quote := f.Evidence[0].Quote; quote == "" || !strings.Contains(string(x.Response), quote) {
			t.Errorf("%s quotes %q of %s", f.Title, quote, x.Response)
		}
		b.WantNotIn(fmt.Sprint(f), b.Demo.Shop.Secrets()...)
	}
}

func TestActiveChecksFindNothingInTheHardenedShop(t *testing.T) {
	t.Parallel()
	if found := checkShop(t, demo.StartHardened).Findings(); len(found) > 0 {
		t.Errorf("%+v", found)
	}
}

func TestAPlanSendsWhatItsCardShowsAndItsProofReplacesTheLead(t *testing.T) {
	t.Parallel()
	b := tooltest.Shop(t)
	x, err := b.Store.Exchanges.Get(t.Context(), 14)
	b.Must(err)
	b.Record(local.New().Check(x)...)
	before := len(b.Findings())
	for _, check := range []string{"identity", "ids"} {
		card, result := b.Sends("active_check", object{"id": 14, "checks": []string{check}})
		b.WantIn(result, "high: Another user's record can be read")
		if card.Requests[0].Bytes != string(x.Request) {
			t.Errorf("the baseline is %q", card.Requests[0].Bytes)
		}
	}
	if all := b.Findings(); len(all) != before ||
		!slices.ContainsFunc(all, func(f finding.Finding) bool { return f.CWE == 639 && f.Severity == finding.High }) {
		t.Errorf("%d findings became %+v", before, all)
	}
	b.WantNotIn(b.Seen(), b.Demo.Shop.Secrets()...)
}

func TestAPlanEndsEarly(t *testing.T) {
	t.Parallel()
	for want, interrupt := range map[string]func(*tooltest.Bench, http.ResponseWriter, context.CancelFunc){
		"answered 429": func(_ *tooltest.Bench, w http.ResponseWriter, _ context.CancelFunc) {
			w.WriteHeader(http.StatusTooManyRequests)
		},
		"unsafe":        func(b *tooltest.Bench, _ http.ResponseWriter, _ context.CancelFunc) { b.Gate.Unsafe.Store(false) },
		"stopped early": func(_ *tooltest.Bench, _ http.ResponseWriter, stop context.CancelFunc) { stop() },
	} {
		ctx, stop := context.WithCancel(t.Context())
		var served atomic.Int64
		var ready atomic.Pointer[tooltest.Bench]
		b := tooltest.Site(t, func(w http.ResponseWriter, _ *http.Request) {
			if served.Add(1) == 2 {
				interrupt(ready.Load(), w, stop)
			}
		})
		ready.Store(b)
		started := time.Now()
		b.WantIn(b.Check(ctx, tooltest.Approve, 1, "").Text, want)
		if took := time.Since(started) + max(b.Waits[0], 0); served.Load() != 2 || took < time.Second/5 {
			t.Errorf("%s: %d requests in %v", want, served.Load(), took)
		}
		stop()
	}
}

func TestAPlanPausesAsTheTargetAsksAndGoesOn(t *testing.T) {
	t.Parallel()
	var served atomic.Int64
	b := tooltest.Site(t, func(w http.ResponseWriter, request *http.Request) {
		if served.Add(1) == 2 {
			w.Header().Set("Retry-After", "1")
			w.WriteHeader(http.StatusTooManyRequests)
			return
		}
		_, _ = fmt.Fprint(w, "<html>", request.FormValue("b"))
	})
	got := b.Check(t.Context(), tooltest.Approve, 1, "", "reflection")
	b.WantIn(strings.Join(got.Notices, "\n"), "paused: the target answered 429 to #3 and asks for 1s; the rest go on")
	b.WantIn(got.Text, "sent 7", "input reflected unescaped (f1, #5)", "#3 got 429")
	if !slices.Contains(b.Waits, time.Second) {
		t.Errorf("it waited %v", b.Waits)
	}
	if tested, _ := b.Store.Tested.All(t.Context()); len(tested) > 0 {
		t.Errorf("a check with a hole in it counts as run: %v", tested)
	}
}

func TestAPausedPlanCanBeStopped(t *testing.T) {
	t.Parallel()
	b := tooltest.Site(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "600")
		w.WriteHeader(http.StatusTooManyRequests)
	})
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	b.OnWait = stop
	got := b.Check(ctx, tooltest.Approve, 1, "")
	b.WantIn(strings.Join(got.Notices, "\n"), "paused")
	b.WantIn(got.Text, "sent 1,", "the tester stopped it")
	b.WantSent(1)
}

func TestACardsHolderCannotChangeThePlan(t *testing.T) {
	t.Parallel()
	b := tooltest.Site(t, http.NotFound)
	b.Check(t.Context(), func(card *events.Card) {
		card.Requests[1].Bytes = string(b.Request("/other"))
		card.Decide(events.Approve)
	}, 1, "", "reflection")
	b.WantSent(5)
	b.WantIn(string(b.Demo.Burp.Sent()[1].Request), "/find?a=1.belay")
}

func TestAProbeOutsideTheScopeIsLeftOut(t *testing.T) {
	t.Parallel()
	b := tooltest.Shop(t)
	b.Ends(events.OK, "scope_exclude", object{"url": b.Demo.Target.URL("/api/orders/1042")})
	card, _ := b.Sends("active_check", object{"id": 14, "checks": []string{"ids"}})
	b.WantIn(fmt.Sprint(card), "/api/orders/1040", "1 probe that would leave the scope")
	b.WantNotIn(fmt.Sprint(card.Requests), "/api/orders/1042")
}

func TestAPlanSaysWhatInputsItLeavesOut(t *testing.T) {
	t.Parallel()
	b := tooltest.Site(t, http.NotFound)
	path := "/find?password=x"
	for i := range 51 { // each has a value and a name
		path += fmt.Sprintf("&p%d=1", i)
	}
	id := captureRecord(b, path, "Accept: */*", httpmsg.Partial{})
	got := b.Check(t.Context(), tooltest.Deny, id, "", "header")
	b.WantIn(fmt.Sprint(got.Cards[0].Remarks), "2 inputs past the first 100", "they hold secrets: password")

	got = b.Command(t.Context(), tooltest.Deny, "active_check", object{"id": id, "inputs": []string{"name/p50"}})
	b.WantIn(fmt.Sprint(got.Cards[0].Overview), "on 1 input")
}

func TestAPlanWorksInEveryMode(t *testing.T) {
	t.Parallel()
	for _, mode := range []privacy.Mode{privacy.Strict, privacy.Off} {
		b := tooltest.Shop(t)
		b.Vault.SetMode(mode)
		b.WantIn(b.Check(t.Context(), tooltest.Approve, 14, "", "ids").Text, "1 finding")
		b.WantIn(b.Check(t.Context(), tooltest.Approve, 4, "", "redirect").Text, "1 finding")
	}
}

func TestProbesFillFormsAndJSONAndKeepTheirSecrets(t *testing.T) {
	t.Parallel()
	b := tooltest.Site(t, http.NotFound)
	token := seeded.Token("token")
	for _, c := range []struct{ mediaType, body, want string }{
		{"application/x-www-form-urlencoded", "csrf_token=" + token + "&q=a", "&q=a%27"},
		{"application/json", `{"csrf_token":"` + token + `","find":{"q":"a"}}`, `{"q":"a'"}`},
	} {
		id, err := b.Store.Exchanges.Add(t.Context(), httpmsg.Exchange{Target: b.Demo.Target, Source: httpmsg.FromHAR,
			Request: fmt.Appendf(nil, "POST /find HTTP/1.1\r\nHost: %s\r\nContent-Type: %s\r\n\r\n%s",
				b.Demo.Target.Authority(), c.mediaType, c.body)})
		b.Must(err)
		got := b.Check(t.Context(), tooltest.Deny, id, "POST", "quote")
		if len(got.Cards) != 1 || len(got.Cards[0].Requests) < 4 {
			t.Fatalf("%+v", got)
		}
		b.WantIn(got.Cards[0].Requests[3].Bytes, c.want, token)
	}
}

const privateRecord = `{"id":41,"owner":"ann","email":"ann@mail.example"}`

// captureRecord stores a request to the bench's site that got a private record.
func captureRecord(b *tooltest.Bench, path, headers string, partial httpmsg.Partial) int64 {
	id, err := b.Store.Exchanges.Add(b.Context(), httpmsg.Exchange{
		Target: b.Demo.Target, Source: httpmsg.FromHAR, Partial: partial,
		Request:  fmt.Appendf(nil, "GET %s HTTP/1.1\r\nHost: %s\r\n%s\r\n\r\n", path, b.Demo.Target.Authority(), headers),
		Response: []byte("HTTP/1.1 200 OK\r\nContent-Type: application/json\r\n\r\n" + privateRecord),
	})
	b.Must(err)
	return id
}

// admitting serves the record to any request that holds the secret anywhere.
func admitting(secret string) http.HandlerFunc {
	return func(w http.ResponseWriter, request *http.Request) {
		if !strings.Contains(fmt.Sprint(request.URL, request.Header), secret) {
			http.Error(w, "log in", http.StatusUnauthorized)
			return
		}
		_, _ = io.WriteString(w, privateRecord)
	}
}

func TestTheAnonymousCheckLeavesNoCredentialIn(t *testing.T) {
	t.Parallel()
	for _, header := range []string{
		"X-Sid: %s", "X-Functions-Key: %s", "X-Anything: Bearer %s", "Cookie: lang=en; mp_user=%s", "Cookie: %s",
		"X-Issued-Earlier: %s",
	} {
		for _, mode := range []privacy.Mode{privacy.Balanced, privacy.Off} {
			t.Run(header+mode.String(), func(t *testing.T) {
				t.Parallel()
				secret := seeded.Token("secret")
				b := tooltest.Site(t, admitting(secret))
				b.Vault.SetMode(mode)
				if strings.Contains(header, "Earlier") {
					b.Capture("login.example", "POST /login HTTP/1.1\r\n\r\n", "HTTP/1.1 200 OK\r\n\r\n"+`{"token":"`+secret+`"}`)
				}
				id := captureRecord(b, "/orders/41", "Accept: application/json\r\n"+fmt.Sprintf(header, secret), httpmsg.Partial{})
				b.WantIn(b.Check(t.Context(), tooltest.Approve, id, "", "anonymous").Text, "nothing proved")
				b.WantSent(2)
				b.WantNotIn(string(b.Demo.Burp.Sent()[1].Request), secret)
				b.WantIn(string(b.Demo.Burp.Sent()[1].Request), "Accept: application/json")
			})
		}
	}
}

func TestASecretThatStaysInMakesANoteAndNoFinding(t *testing.T) {
	t.Parallel()
	secret := seeded.Token("secret")
	b := tooltest.Site(t, admitting(secret))
	b.Vault.SetMode(privacy.Off)
	id := captureRecord(b, "/orders/41?share_secret="+secret, "Cookie: sid=1", httpmsg.Partial{})
	b.WantIn(b.Check(t.Context(), tooltest.Approve, id, "", "anonymous").Text, "nothing proved", "holds a secret that may admit it")
}

func TestOnlyAPartialRequestStopsAReplayOrACheck(t *testing.T) {
	t.Parallel()
	b := tooltest.Site(t, admitting(""))
	cutResponse := captureRecord(b, "/orders/41", "Cookie: sid=1", httpmsg.Partial{Response: true})
	_, result := b.Sends("exchange_replay", object{"id": cutResponse})
	b.WantIn(result, `"owner":"ann"`)
	b.WantIn(b.Check(t.Context(), tooltest.Approve, cutResponse, "", "anonymous").Text, "readable with no login")

	cutRequest := captureRecord(b, "/orders/41", "Cookie: sid=1", httpmsg.Partial{Request: true})
	b.RefusedUnasked("exchange_replay", object{"id": cutRequest}, "never replayed")
	b.RefusedUnasked("active_check", object{"id": cutRequest}, "never replayed")
	b.WantSent(3)
}

func TestEveryToolPassesTheGate(t *testing.T) {
	t.Parallel()
	tooltest.BothExtensions(t, func(_ *testing.T, b *tooltest.Bench) {
		b.TryEveryTool("activecheck", map[string]tooltest.Sample{
			"active_check": {Arguments: object{"id": 4, "checks": []string{"redirect"}}, Want: "Open redirect"},
		})
	})
}
