package agent

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"belay/agent/events"
	"belay/agent/internal/checks/local"
	"belay/config"
	"belay/internal/demo"
	"belay/internal/demo/shop"
	"belay/internal/demo/standin"
	"belay/internal/finding"
	"belay/internal/httpmsg"
	"belay/internal/seeded"
	"belay/privacy"
)

func approveCard(card *events.Card) { card.Decide(events.Approve) }

func (r *rig) checkWith(ctx context.Context, decide func(*events.Card), id int64, words ...string) record {
	return recorded(decide, func(emit func(events.Event)) error { return r.chat.Check(ctx, id, words, emit) })
}

func (r *rig) wantSent(count int) {
	r.Helper()
	if sent := len(r.demo.Burp.Sent()); sent != count {
		r.Errorf("%d requests were sent, not %d", sent, count)
	}
}

// siteRig has one exchange, #1, with a site that the test serves.
func siteRig(t *testing.T, site http.HandlerFunc, adjust ...func(*config.Settings)) *rig {
	server := httptest.NewServer(site)
	t.Cleanup(server.Close)
	address := server.Listener.Addr().String()
	target, _, err := httpmsg.SplitURL(server.URL)
	if err != nil {
		t.Fatal(err)
	}
	burp, err := standin.Start(standin.Options{Scope: []string{target.URL("/")}, Routes: map[string]string{address: address}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = burp.Close() })
	burp.Add([]byte("GET /find?a=1&b=2 HTTP/1.1\r\nHost: "+address+"\r\n\r\n"), []byte(fineResponse))
	return newRigAt(t, &demo.Demo{Burp: burp, Target: target}, adjust...)
}

// checkShop runs every plan that fits an exchange of the shop, side by side, as each is paced.
func checkShop(t *testing.T, start func(standin.Options) (*demo.Demo, error)) *rig {
	d, err := start(standin.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = d.Close() })
	if err := d.BrowseFurther(); err != nil {
		t.Fatal(err)
	}
	r := newRigAt(t, d)
	const exchanges = 22
	results := make(chan events.Result)
	for id := range int64(exchanges) {
		chat := r.agent.Chats.Temporary()
		go func() {
			results <- recorded(approveCard, func(emit func(events.Event)) error { return chat.Check(t.Context(), id+1, nil, emit) }).results[0]
		}()
	}
	ran := 0
	for range exchanges {
		if result := <-results; result.Outcome == events.OK {
			ran++
		} else if !regexp.MustCompile("no check fits|may change state").MatchString(result.Text) {
			t.Errorf("%+v", result)
		}
	}
	if ran < 10 {
		t.Errorf("only %d plans ran", ran)
	}
	return r
}

func TestActiveChecksProveTheShopsFlaws(t *testing.T) {
	t.Parallel()
	r := checkShop(t, demo.Start)
	found := r.findings()
	shows := func(flaw shop.Flaw, f finding.Finding) bool {
		return f.CWE == flaw.CWE && strings.HasPrefix(f.Path, flaw.Path)
	}
	for _, flaw := range shop.Flaws() {
		provable := flaw.Active || flaw.CWE == 79 || flaw.CWE == 942
		if provable && !slices.ContainsFunc(found, func(f finding.Finding) bool { return shows(flaw, f) && f.Severity >= finding.Medium }) {
			t.Errorf("not found: %s", flaw.Name)
		}
	}
	for _, f := range found {
		if !slices.ContainsFunc(shop.Flaws(), func(flaw shop.Flaw) bool { return shows(flaw, f) }) {
			t.Errorf("not planted: %s at %s", f.Title, f.Path)
		}
		f, err := r.store.Findings.Get(t.Context(), f.ID)
		r.must(err)
		x, err := r.store.Exchanges.Get(t.Context(), f.Evidence[0].Exchange)
		r.must(err)
		if quote := f.Evidence[0].Quote; quote == "" || !strings.Contains(string(x.Response), quote) {
			t.Errorf("%s quotes %q of %s", f.Title, quote, x.Response)
		}
		wantNotIn(t, fmt.Sprint(f), r.demo.Shop.Secrets()...)
	}
}

func TestActiveChecksFindNothingInTheHardenedShop(t *testing.T) {
	t.Parallel()
	if found := checkShop(t, demo.StartHardened).findings(); len(found) > 0 {
		t.Errorf("%+v", found)
	}
}

func TestAPlanSendsWhatItsCardShowsAndItsProofReplacesTheLead(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	x, err := r.store.Exchanges.Get(t.Context(), 14)
	r.must(err)
	r.found(local.New().Check(x)...)
	before := len(r.findings())
	for _, check := range []string{"identity", "ids"} {
		card, result := r.approve("active_check", object{"id": 14, "checks": []string{check}})
		wantIn(t, result, "high: Another user's record can be read")
		if card.Requests[0].Bytes != string(x.Request) {
			t.Errorf("the baseline is %q", card.Requests[0].Bytes)
		}
	}
	if all := r.findings(); len(all) != before || !slices.ContainsFunc(all, func(f finding.Finding) bool { return f.CWE == 639 && f.Severity == finding.High }) {
		t.Errorf("%d findings became %+v", before, all)
	}
	wantNotIn(t, r.wire(), r.demo.Shop.Secrets()...)
}

func TestAPlanNeedsApprovalTheUnsafeSwitchAndAScope(t *testing.T) {
	t.Parallel()
	refused := func(r *rig, want string) {
		t.Helper()
		r.refusedUnasked("active_check", object{"id": 1}, want)
		if rec := r.checkWith(t.Context(), approveCard, 1); len(rec.cards) > 0 || !strings.Contains(rec.results[0].Text, want) {
			t.Errorf("%+v", rec)
		}
		r.wantSent(0)
	}
	refused(siteRig(t, http.NotFound, func(s *config.Settings) { s.Tools.Unsafe = false }), "unsafe")
	refused(siteRig(t, http.NotFound, func(s *config.Settings) { s.Scope.Include, s.Tools.ScopeOnly = []string{"https://shop.example"}, false }), "scope")

	r := siteRig(t, http.NotFound)
	if rec := r.checkWith(t.Context(), func(card *events.Card) { card.Decide(events.Deny) }, 1); rec.outcomes() != "denied" {
		t.Errorf("%+v", rec)
	}
	r.wantSent(0)

	burp, err := standin.Start(standin.Options{})
	r.must(err)
	t.Cleanup(func() { _ = burp.Close() })
	burp.Add(r.shopRequest("/find?a=1"), []byte(fineResponse))
	refused(newRigAt(t, &demo.Demo{Burp: burp, Target: r.demo.Target}), "needs a scope")
}

func TestOnlyTheTesterAddsARequestThatChangesState(t *testing.T) {
	t.Parallel()
	const post = 19
	r := newRig(t)
	r.refusedUnasked("active_check", object{"id": post}, "only the tester")
	r.refusedUnasked("active_check", object{"id": post, "checks": []string{"POST"}}, "only the tester")
	r.refusedUnasked("active_check", object{"id": post, "method": "POST"})
	for _, words := range [][]string{nil, {"PUT"}} {
		if rec := r.checkWith(t.Context(), approveCard, post, words...); len(rec.cards) > 0 || rec.outcomes() == "ok" {
			t.Errorf("%v: %+v", words, rec)
		}
	}
	r.wantSent(0)
	rec := r.checkWith(t.Context(), approveCard, post, "anonymous", "post")
	wantIn(t, fmt.Sprint(rec.cards[0]), "may do so again")
	r.wantSent(2)
	r.refusedUnasked("active_check", object{"id": post}, "only the tester")
}

func TestAPlanEndsEarly(t *testing.T) {
	t.Parallel()
	for want, interrupt := range map[string]func(*rig, http.ResponseWriter, context.CancelFunc){
		"answered 429": func(_ *rig, w http.ResponseWriter, _ context.CancelFunc) { w.WriteHeader(http.StatusTooManyRequests) },
		"unsafe":       func(r *rig, _ http.ResponseWriter, _ context.CancelFunc) { r.agent.Tools.SetUnsafe(false) },
		" of 7":        func(_ *rig, _ http.ResponseWriter, stop context.CancelFunc) { stop() },
	} {
		ctx, stop := context.WithCancel(t.Context())
		var served atomic.Int64
		var ready atomic.Pointer[rig]
		r := siteRig(t, func(w http.ResponseWriter, _ *http.Request) {
			if served.Add(1) == 2 {
				interrupt(ready.Load(), w, stop)
			}
		})
		ready.Store(r)
		started := time.Now()
		wantIn(t, r.checkWith(ctx, approveCard, 1).results[0].Text, want)
		if took := time.Since(started); served.Load() != 2 || took < time.Second/5 {
			t.Errorf("%s: %d requests in %v", want, served.Load(), took)
		}
		stop()
	}
}

func TestAPlanPausesAsTheTargetAsksAndGoesOn(t *testing.T) {
	t.Parallel()
	var served atomic.Int64
	r := siteRig(t, func(w http.ResponseWriter, request *http.Request) {
		if served.Add(1) == 2 {
			w.Header().Set("Retry-After", "1")
			w.WriteHeader(http.StatusTooManyRequests)
			return
		}
		_, _ = fmt.Fprint(w, "<html>", request.FormValue("b"))
	})
	rec := r.checkWith(t.Context(), approveCard, 1, "reflection")
	wantIn(t, strings.Join(rec.notices, "\n"), "paused: the target answered 429 to #3 and asks for 1s; the other 1 go on")
	wantIn(t, rec.results[0].Text, "sent 3 of 3", "Input reflected unescaped (#4)", "#3 got 429")
	r.wantSent(3)
}

func TestAPausedPlanCanBeStopped(t *testing.T) {
	t.Parallel()
	r := siteRig(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "600")
		w.WriteHeader(http.StatusTooManyRequests)
	})
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	rec := recorded(approveCard, func(emit func(events.Event)) error {
		return r.chat.Check(ctx, 1, nil, func(event events.Event) {
			if notice, ok := event.(events.Notice); ok && strings.HasPrefix(notice.Text, "paused") {
				stop()
			}
			emit(event)
		})
	})
	wantIn(t, rec.results[0].Text, "sent 1 of 7", "the tester stopped it")
	r.wantSent(1)
}

func TestACardsHolderCannotChangeThePlan(t *testing.T) {
	t.Parallel()
	r := siteRig(t, http.NotFound)
	r.checkWith(t.Context(), func(card *events.Card) {
		card.Requests[1].Bytes = string(r.shopRequest("/other"))
		card.Decide(events.Approve)
	}, 1, "reflection")
	r.wantSent(3)
	wantIn(t, string(r.demo.Burp.Sent()[1].Request), "belay1p1")
}

func TestATestersPlanLeavesTheModelsHistoryAlone(t *testing.T) {
	t.Parallel()
	r := newSavedRig(t)
	r.run("exchange_get", object{"id": 4})
	before := r.next(r.chat)
	wantIn(t, strings.Join(r.checkWith(t.Context(), approveCard, 4, "redirect").notices, "\n"), "Open redirect")
	_, resumed := r.restarted()
	if r.next(r.chat) != before || r.next(resumed) != before {
		t.Errorf("the next request was %s, and is %s", before, r.next(resumed))
	}
	wantIn(t, r.past(resumed), "active_check", "1 finding")
}

func TestAProbeOutsideTheScopeIsLeftOut(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.changeScope("scope_exclude", r.demo.Target.URL("/api/orders/1042"))
	card, _ := r.approve("active_check", object{"id": 14, "checks": []string{"ids"}})
	wantIn(t, fmt.Sprint(card), "/api/orders/1040", "1 more would leave the scope")
	wantNotIn(t, fmt.Sprint(card.Requests), "/api/orders/1042")
}

func TestAPlanSaysWhatParametersItLeavesOut(t *testing.T) {
	t.Parallel()
	r := siteRig(t, http.NotFound)
	id := r.captureRecord("/find?"+strings.Join(strings.Split("abcdefghijklmn", ""), "=1&")+"=1", "Accept: */*", httpmsg.Partial{})
	rec := r.checkWith(t.Context(), func(card *events.Card) { card.Decide(events.Deny) }, id, "reflection")
	wantIn(t, strings.Join(rec.cards[0].Warnings, "\n"), "the last 2 parameters are not probed")
}

func TestAPlanWorksInEveryMode(t *testing.T) {
	t.Parallel()
	for _, mode := range []privacy.Mode{privacy.Strict, privacy.Off} {
		r := newRig(t)
		r.agent.engagement.Vault.SetMode(mode)
		wantIn(t, r.checkWith(t.Context(), approveCard, 14, "ids").results[0].Text, "1 finding")
		wantIn(t, r.checkWith(t.Context(), approveCard, 4, "redirect").results[0].Text, "1 finding")
	}
}

func TestProbesFillFormsAndJSONAndKeepTheirSecrets(t *testing.T) {
	t.Parallel()
	r, token := siteRig(t, http.NotFound), seeded.Token("token")
	for _, c := range []struct{ mediaType, body, want string }{
		{"application/x-www-form-urlencoded", "csrf_token=" + token + "&q=a", "&q=a%27"},
		{"application/json", `{"csrf_token":"` + token + `","find":{"q":"a"}}`, `{"q":"a'"}`},
	} {
		id, err := r.store.Exchanges.Add(t.Context(), httpmsg.Exchange{Target: r.demo.Target, Source: httpmsg.FromHAR,
			Request: fmt.Appendf(nil, "POST /find HTTP/1.1\r\nHost: %s\r\nContent-Type: %s\r\n\r\n%s", r.demo.Target.Authority(), c.mediaType, c.body)})
		r.must(err)
		rec := r.checkWith(t.Context(), func(card *events.Card) { card.Decide(events.Deny) }, id, "quote", "POST")
		if len(rec.cards) != 1 || len(rec.cards[0].Requests) != 3 {
			t.Fatalf("%+v", rec)
		}
		wantIn(t, rec.cards[0].Requests[1].Bytes, c.want, token)
	}
}
