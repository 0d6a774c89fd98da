package overview

import (
	"errors"
	"strings"
	"testing"
	"time"

	"belay/internal/engagement"
	"belay/internal/finding"
	"belay/internal/httpmsg"
	"belay/internal/store"
)

type fixture struct {
	*testing.T
	*engagement.Engagement
}

func newFixture(t *testing.T) fixture {
	st, err := store.OpenMemory(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = st.Close() })
	return fixture{t, engagement.On(st, engagement.Options{})}
}

func (f fixture) must(_ any, err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f fixture) capture(host string, paths ...string) {
	for _, path := range paths {
		f.must(f.Store.Exchanges.Add(f.Context(), httpmsg.Exchange{
			Target:   httpmsg.Target{Host: host, Port: 443, TLS: true},
			Request:  []byte("GET " + path + " HTTP/1.1\r\nHost: " + host + "\r\n\r\n"),
			Response: []byte("HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\nhello"),
		}))
	}
}

func (f fixture) record(title string, severity finding.Severity) int64 {
	ids, _, err := f.Store.Findings.Record(f.Context(), finding.Finding{
		Key: title, Title: strings.TrimSuffix(title, " again"), Severity: severity, Evidence: []finding.Evidence{{Exchange: 1}},
	})
	f.must(ids, err)
	return ids[0]
}

func (f fixture) source() Source { return Source{Store: f.Store, Users: f.Users, Scope: f.Scope} }

func (f fixture) read() Overview {
	o, err := f.source().Read(f.Context())
	f.must(o, err)
	return o
}

func TestTheTargetAndTheCoverageFollowTheScope(t *testing.T) {
	f := newFixture(t)
	if o := f.read(); o.Exchanges != 0 || o.Target.Host != "" || o.InScope {
		t.Errorf("with no traffic: %+v", o)
	}
	f.capture("analytics.example", "/a", "/b", "/c", "/d")
	f.capture("shop.example", "/", "/cart")
	f.capture("blog.example", "/")
	for _, c := range []struct {
		include, target string
		inScope         bool
		visited         int
	}{
		{"", "shop.example", false, 7},
		{"https://unseen.example", "analytics.example", false, 0},
		{"https://blog.example", "blog.example", true, 1},
	} {
		if c.include != "" {
			f.must(f.AddToScope(t.Context(), c.include))
		}
		o := f.read()
		coverage, err := f.source().Coverage(t.Context())
		if o.Target.Host != c.target || o.InScope != c.inScope || o.Hosts != 3 || o.IsLikely != (c.visited > 0) ||
			coverage.Visited != c.visited || err != nil {
			t.Errorf("with %q in scope: %+v, %+v, %v", c.include, o, coverage, err)
		}
	}
}

func TestWhatIsNewIsCountedFromTheLastVisit(t *testing.T) {
	f := newFixture(t)
	ended := time.Unix(1_800_000_000, 0)
	f.must(nil, f.Store.Visits.NoteEnd(t.Context(), ended.Add(-time.Hour))) // an empty engagement has no highest id
	f.capture("shop.example", "/")
	f.record("old", finding.Low)
	if o := f.read(); o.NewExchanges != 1 || o.NewFindings != 1 {
		t.Errorf("after the first visit: %+v", o)
	}
	f.must(nil, f.Store.Visits.NoteEnd(t.Context(), ended))
	f.capture("shop.example", "/a", "/b")
	f.must(nil, f.Store.Findings.SetState(t.Context(), f.record("new", finding.Medium), finding.Confirmed))
	unread := f.record("new again", finding.Medium)
	f.record("noise", finding.Info)
	f.must(nil, errors.Join(
		f.Store.Findings.SetState(t.Context(), f.record("dismissed", finding.High), finding.Dismissed),
		f.Store.Findings.AddRetest(t.Context(), f.record("fixed", finding.High), finding.Retest{Time: ended, Fixed: true}),
	))
	o := f.read()
	if !o.Since.Ended.Equal(ended) || o.NewExchanges != 2 || o.NewFindings != 3 || o.Findings != [...]int{1, 1, 2, 0} {
		t.Errorf("after the second: %+v", o)
	}
	if len(o.Gravest) != 2 || o.Gravest[0].Findings != 2 || o.Gravest[1].Title != "old" || o.ToRead != unread {
		t.Errorf("the gravest are %+v", o.Gravest)
	}
}
