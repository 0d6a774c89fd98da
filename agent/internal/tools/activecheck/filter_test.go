package activecheck_test

import (
	"context"
	"fmt"
	"html"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"belay/agent/events"
	"belay/agent/internal/checks"
	"belay/agent/internal/tools/tooltest"
	"belay/internal/access"
	"belay/internal/finding"
	"belay/internal/seeded"
	"belay/internal/sitemap"
	"belay/internal/store"
)

// echoing repeats each parameter in a page. It escapes all but those named raw.
func echoing(w http.ResponseWriter, r *http.Request) {
	_ = r.ParseForm()
	page(w, "<p>%s<p>%s", html.EscapeString(r.Form.Get("q")), r.Form.Get("raw"))
}

func browsed(t *testing.T, site http.HandlerFunc, requests ...string) *tooltest.Bench {
	b := tooltest.Site(t, site)
	for _, request := range requests {
		capture(b, site, request)
	}
	return b
}

func checkMatching(b *tooltest.Bench, decide func(*events.Card), args object, methods ...string) tooltest.Result {
	args["checks"] = []string{"reflection"}
	return b.Command(b.Context(), decide, "active_check", args, methods...)
}

func sentLines(b *tooltest.Bench) string {
	var all strings.Builder
	for _, sent := range b.Demo.Burp.Sent() {
		line, _, _ := strings.Cut(string(sent.Request), "\r")
		all.WriteString(line + "\n")
	}
	return all.String()
}

func TestAFilterPlansOneExchangeOfEachEndpointAndSaysWhatItLeavesOut(t *testing.T) {
	t.Parallel()
	b := browsed(t, echoing, "GET /orders/41?q=a", "GET /orders/42?q=b", "GET /search?q=a&page=1", "GET /search?raw=x",
		"GET /logo.png?v=1", "POST /orders"+form+"raw=x", "GET /orders/42/delete?q=a")
	got := checkMatching(b, tooltest.Approve, object{"filter": "!find"})
	if len(got.Cards) != 1 {
		t.Fatalf("%+v", got)
	}
	b.WantIn(fmt.Sprint(got.Cards[0].Overview, got.Cards[0].Remarks), "reflection on 9 inputs of 2 endpoints",
		"only if an answer calls for it", "1 for static files", "2 that may change state")
	b.WantIn(got.Text, "2 endpoints: 1 finding", "GET /search raw", "2 that may change state")
	b.WantIn(sentLines(b), "/orders/42?q=b.belay", "page=1.belay")
	b.WantNotIn(sentLines(b), "/orders/41", "POST", "delete", "logo", "/find")

	b.WantIn(checkMatching(b, tooltest.Approve, object{"filter": "!find"}).Text, "nothing is left", "2 checked before")
	b.WantIn(checkMatching(b, tooltest.Approve, object{"filter": "search", "again": true}).Text, "1 endpoint: 1 finding")
	b.WantIn(checkMatching(b, tooltest.Approve, object{"filter": ""}, "POST").Text, "say which")
	got = checkMatching(b, tooltest.Approve, object{"filter": "orders"}, "POST")
	b.WantIn(fmt.Sprint(got.Cards[0].Warnings), "1 endpoint may change state (POST)")
	b.WantIn(got.Text, "POST /orders raw")
	b.WantNotIn(sentLines(b), "delete")
}

func TestAModelsFilterAddsNoRequestThatChangesState(t *testing.T) {
	t.Parallel()
	b := browsed(t, echoing, "POST /orders"+form+"raw=x")
	b.RefusedUnasked("active_check", object{"filter": "~m POST"}, "1 that may change state")
	b.RefusedUnasked("active_check", object{"filter": "orders", "id": 1}, "id, or else filter")
	b.RefusedUnasked("active_check", object{"filter": "~x"}, "bad filter")
}

func TestOnlyRequestsOfTheCardAreSentAndInItsOrder(t *testing.T) {
	t.Parallel()
	b := browsed(t, echoing, "GET /search?q=a&raw=x")
	card := b.Run("active_check", object{"filter": ""}).Cards[0]
	left := card.Requests
	for _, sent := range b.Demo.Burp.Sent() {
		at := slices.IndexFunc(left, func(r events.Request) bool { return r.Bytes == string(sent.Request) })
		if at < 0 {
			t.Fatalf("not approved: %s", sent.Request)
		}
		left = left[at+1:]
	}
	if sent := len(b.Demo.Burp.Sent()); sent == 0 || sent > len(card.Requests)/4 {
		t.Errorf("%d of %d were sent", sent, len(card.Requests))
	}
}

func TestAStoppedPlanKeepsWhatItFoundAndGoesOnWithTheRest(t *testing.T) {
	t.Parallel()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	var browsing atomic.Bool
	browsing.Store(true)
	b := browsed(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/second" && !browsing.Load() {
			stop()
		}
		echoing(w, r)
	}, "GET /first?raw=x", "GET /second?raw=x")
	browsing.Store(false)
	args := object{"filter": "raw", "checks": []string{"reflection"}}
	b.WantIn(b.Command(ctx, tooltest.Approve, "active_check", args).Text, "(1 not to the end): 1 finding", "stopped early")
	b.WantIn(b.Command(t.Context(), tooltest.Approve, "active_check", args).Text,
		"1 endpoint: 1 finding", "GET /second", "1 checked before")
}

func TestWhatOneCardHasNoRoomForWaitsForTheNext(t *testing.T) {
	t.Parallel()
	var requests []string
	for i := range 41 {
		request := fmt.Sprintf("GET /area%c%c.php?q=a", 'a'+i/26, 'a'+i%26)
		for n := range 49 { // with their names, 100 inputs
			request += fmt.Sprintf("&p%d", n)
		}
		requests = append(requests, request)
	}
	b := browsed(t, echoing, requests...)
	args := object{"filter": "area", "checks": []string{"header"}}
	b.WantIn(fmt.Sprint(b.Denied("active_check", args).Cards[0].Overview), "of 39 endpoints", "2 more endpoints wait")
	args["after"] = 40
	b.WantIn(fmt.Sprint(b.Denied("active_check", args).Cards[0].Overview), "of 2 endpoints")
}

func TestASessionThatEndsOnTheWayLeavesTheEndpointUnchecked(t *testing.T) {
	t.Parallel()
	var ended atomic.Bool
	b := browsed(t, func(w http.ResponseWriter, r *http.Request) {
		if ended.Load() || strings.Contains(r.URL.RawQuery, "belay") && !ended.Swap(true) {
			http.Redirect(w, r, "/login", http.StatusFound)
			return
		}
		echoing(w, r)
	}, "GET /first?raw=x|Cookie: sid="+seeded.Token("session"), "GET /second?raw=x|Cookie: sid="+seeded.Token("session"))
	b.WantIn(checkMatching(b, tooltest.Approve, object{"filter": "raw"}).Text,
		"(2 not to the end)", "the session ended on the way", "nothing was judged")
	b.WantNotIn(sentLines(b), "/second?raw=x.belay")
	if tested, _ := b.Store.Tested.All(t.Context()); len(tested) > 0 {
		t.Error(tested)
	}
}

func TestALeadIsClosedOrRaisedByItsCheck(t *testing.T) {
	t.Parallel()
	var flawed atomic.Bool
	b := browsed(t, func(w http.ResponseWriter, r *http.Request) {
		if flawed.Load() {
			page(w, "<p>%s", r.FormValue("q"))
		} else {
			echoing(w, r)
		}
	}, "GET /search?q=climbing", "GET /help?q=climbing")
	_, err := checks.Run(t.Context(), b.Store, store.Query{}, func(checks.Progress) {})
	b.Must(err)
	lead := func(path string) finding.Finding {
		all := b.Findings()
		at := slices.IndexFunc(all, func(f finding.Finding) bool { return f.CWE == 79 && f.Path == path })
		f, err := b.Store.Findings.Get(t.Context(), all[at].ID)
		b.Must(err)
		return f
	}
	search, help := lead("/search"), lead("/help")
	b.Must(b.Store.Findings.SetState(t.Context(), help.ID, finding.Open)) // the tester wants it kept
	b.WantIn(checkMatching(b, tooltest.Approve, object{"filter": "q="}).Text, fmt.Sprint("found nothing: f", search.ID))
	if lead("/search").State != finding.Dismissed || lead("/help").State != finding.Open {
		t.Errorf("%+v", b.Findings())
	}
	flawed.Store(true)
	checkMatching(b, tooltest.Approve, object{"filter": "search", "again": true})
	if raised := lead("/search"); raised.ID != search.ID || raised.State != finding.Open || raised.Severity != finding.High {
		t.Errorf("%+v became %+v", search, raised)
	}
}

func TestProbesAddNoEndpointToTheMap(t *testing.T) {
	t.Parallel()
	b := browsed(t, echoing, "GET /orders/41/change?q=a")
	b.Ends(events.OK, "active_check", object{"filter": "orders"})
	site, err := sitemap.Load(t.Context(), b.Store)
	b.Must(err)
	if counts := sitemap.Tally(site.Entries); counts.Endpoints != 2 || counts.Tested != 1 {
		t.Errorf("%+v", site.Entries)
	}
}

func TestTheChecksOfAccessAcceptWhatTheAccessTestFoundToBeMeant(t *testing.T) {
	t.Parallel()
	b := tooltest.Shop(t)
	b.RefusedUnasked("active_check", object{"filter": "", "checks": []string{"identity"}}, "/access")
	b.Ends(events.OK, "access_test", object{})
	b.WantIn(b.Check(t.Context(), tooltest.Approve, 14, "", "identity").Text, "is exposed")
	cells, err := b.Store.Access.Cells(t.Context())
	b.Must(err)
	for _, c := range cells {
		if c.Verdict == access.Exposed {
			c.Verdict, c.Reason = access.Shared, "a part of a shared project"
			b.Must(b.Store.Access.Put(t.Context(), c))
		}
	}
	b.WantIn(b.Check(t.Context(), tooltest.Approve, 14, "", "identity").Text, "nothing proved", "a part of a shared project")
}

func TestAMissingNeighbourClosesNoLead(t *testing.T) {
	t.Parallel()
	for status, want := range map[int]finding.State{http.StatusNotFound: finding.Open, http.StatusForbidden: finding.Dismissed} {
		b := browsed(t, func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path != "/orders/41" || r.Header.Get("Cookie") == "" {
				w.WriteHeader(status)
				return
			}
			w.Header().Set("Content-Type", "application/json")
			_, _ = fmt.Fprint(w, privateRecord)
		}, "GET /orders/41|Cookie: sid="+seeded.Token("session"))
		_, err := checks.Run(t.Context(), b.Store, store.Query{}, func(checks.Progress) {})
		b.Must(err)
		b.Ends(events.OK, "active_check", object{"filter": "orders", "checks": []string{"ids"}})
		all := b.Findings()
		if lead := all[slices.IndexFunc(all, func(f finding.Finding) bool { return f.CWE == 639 })]; lead.State != want {
			t.Errorf("%d: %+v", status, lead)
		}
	}
}

func TestAResultDoesNotMakeAnInputsNameASecret(t *testing.T) {
	t.Parallel()
	b := browsed(t, func(w http.ResponseWriter, r *http.Request) { page(w, "<p>%s", r.Header.Get("Cookie")) },
		"GET /LastViewed2?api_token2=1|Cookie: LastViewed2=rope")
	b.Ends(events.OK, "active_check", object{"filter": "Viewed"}, "GET /LastViewed2 cookie/LastViewed2")
}

func TestAFilterCountsWhatIsOutsideTheScopeAndSendsNothingThere(t *testing.T) {
	t.Parallel()
	b := tooltest.Site(t, echoing, tooltest.Unscoped)
	b.Capture("other.example", "GET /find?q=a HTTP/1.1\r\n\r\n", tooltest.FineResponse)
	got := checkMatching(b, tooltest.Deny, object{"filter": "find"})
	b.WantIn(fmt.Sprint(got.Cards[0].Remarks), "1 outside the scope")
	b.WantNotIn(fmt.Sprint(got.Cards[0].Requests), "other.example")
}
