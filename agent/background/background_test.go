package background

import (
	"cmp"
	"context"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"belay/internal/engagement"
	"belay/internal/httpmsg"
	"belay/internal/ingest"
	"belay/internal/store"
)

func TestWhatRecursWithEveryPollIsSaidOnce(t *testing.T) {
	var news burpNews
	options := Options{AskAgain: "ask again", AcceptProject: "accept it"}
	of := func(update ingest.Update) []string {
		lines, link := news.of(update, options)
		return Report{Lines: lines, Link: link}.AllLines()
	}
	says := func(update ingest.Update, want string) {
		t.Helper()
		if got := strings.Join(of(update), "|"); !strings.HasPrefix(got, want) || want == "" && got != "" {
			t.Errorf("%+v: got %q, want %q", update, got, want)
		}
		if again := of(update); len(again) > 0 {
			t.Errorf("%+v: %q was said again", update, again)
		}
	}
	live := ingest.Update{State: ingest.Live}
	says(live, "")
	says(ingest.Update{State: ingest.Live, Pulled: ingest.Pulled{Cut: 1}}, "cut short by Burp: 1")
	says(ingest.Update{State: ingest.Slow, Problem: "a dialog"}, "a dialog")
	says(ingest.Update{State: ingest.Down, Problem: "down"}, "down. belay keeps trying")
	says(live, "Burp is linked")
	says(ingest.Update{State: ingest.OtherProject, Problem: "other"}, "other. Polling is paused. If it is this client's, accept it")
	denied := ingest.Update{State: ingest.Denied, Problem: "denied"}
	says(denied, "denied. Polling is paused; ask again")
	news.ask()
	says(denied, "denied")
}

func TestTheRunnerChecksNewTrafficAndIsQuietOtherwise(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		st, err := store.Open(t.Context(), t.TempDir())
		if err != nil {
			t.Fatal(err)
		}
		defer func() { _ = st.Close() }()
		runner := New(engagement.On(st, engagement.Options{}), Options{Checks: true, SeeFindings: "the list"})
		if runner.PollsBurp() {
			t.Error("it polls, though Burp is off")
		}
		ctx, cancel := context.WithCancel(t.Context())
		var running sync.WaitGroup
		defer running.Wait()
		defer cancel()
		reports := make(chan Report, 100)
		running.Go(func() { runner.Run(ctx, func(r Report) { reports <- r }) })

		_, err = st.Exchanges.Add(ctx, httpmsg.Exchange{
			Target: httpmsg.Target{Host: "shop.example", Port: 443, TLS: true}, Source: httpmsg.FromBurp,
			Request:  []byte("GET /find?q=%3Cb%3Ehello%3C/b%3E HTTP/1.1\r\nHost: shop.example\r\n\r\n"),
			Response: []byte("HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n<html><p><b>hello</b></p></html>"),
		})
		if err != nil {
			t.Fatal(err)
		}
		time.Sleep(time.Minute)
		var lines []string
		var last ingest.Update
		for len(reports) > 0 {
			report := <-reports
			lines = append(lines, report.AllLines()...)
			last = *cmp.Or(report.Burp, &last)
		}
		if len(lines) != 1 || !strings.HasSuffix(lines[0], "See the list") || last.Count != 1 || last.State != ingest.Off {
			t.Errorf("it said %q, and its last update is %+v", lines, last)
		}
		time.Sleep(time.Minute)
		if len(reports) > 0 {
			t.Errorf("with nothing new it reported %+v", <-reports)
		}
	})
}
