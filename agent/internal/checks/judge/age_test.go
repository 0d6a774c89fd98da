package judge

import (
	"net/url"
	"slices"
	"testing"

	"belay/internal/access"
	"belay/internal/httpmsg"
)

func TestAnAgeThatTicksBetweenTwoRequestsChangesNoVerdict(t *testing.T) {
	record := func(amount, age string) reply {
		return page("<h1>Invoice</h1><dl><dt>Amount</dt><dd>" + amount + "</dd><dt>Created</dt><dd>" + age + "</dd></dl>")
	}
	for _, ages := range [][2]string{
		{"0\u00a0minutes ago", "1\u00a0minute ago"},
		{"1 hour, 59 minutes ago", "2 hours ago"},
		{"less than a minute ago", "1 minute ago"},
		{"a few seconds ago", "a minute ago"},
		{"just now", "12 seconds ago"},
		{"59 minutes ago", "about 1 hour ago"},
		{"Changed 41s ago by the office", "Changed 42s ago by the office"},
		{"9 Mins Ago", "10 Mins Ago"},
		{"in 5 minutes", "in 4 minutes"},
		{"<a>less than a minute</a> ago", "<a>1 minute</a> ago"},
		{"<a>1 minute</a> ago", "<a>2 minutes</a> ago"},
	} {
		for amount, want := range map[string]access.Verdict{"14280.00": access.Exposed, "342.10": access.Own} {
			w := newWorld()
			w.test(trial{line: "/invoices/101", captured: record("14280.00", ages[0]), other: record(amount, ages[1])})
			if got := w.outcomesAt("/invoices/101")[0]; got.Verdict != want {
				t.Errorf("%q with the amount %s is %s, want %s: %s", ages, amount, got.Verdict, want, got.Reason)
			}
		}
	}
}

func TestTypedTextWithAnAgeIsRecognisedInItsPage(t *testing.T) {
	const typed = "The parcel left 2 days ago from Hull"
	owner := &viewer{browsing: newBrowsing()}
	request := httpmsg.Parse([]byte("POST /notes HTTP/1.1\r\nContent-Type: application/x-www-form-urlencoded\r\n\r\ntext=" +
		url.QueryEscape(typed)))
	owner.addChange(1, request, splitter{}, newBrowsing())
	shown := readAnswer(newWorld().exchange("alice", "/notes/7", text(typed)), splitter{})
	if !slices.ContainsFunc(shown.phrases, func(p phrase) bool { return weigh(p, owner) == tellingData }) {
		t.Error("nothing in the page counts as typed by its owner")
	}
}
