package eval

import (
	"slices"
	"strings"

	"belay/agent/events"
	"belay/internal/httpmsg"
)

// A tester follows the events of one job's chat, and answers its cards.
type tester struct {
	application *Application
	job         Job
	unsafe      []string // the tools that need the unsafe switch

	reply    string // the model's text since its last call
	calls    []Call
	cards    int
	proposed []string // the path and query of each request on a card
}

func (t *tester) follow(event events.Event) {
	switch event := event.(type) {
	case events.Text:
		if event.Restart {
			t.reply = ""
		}
		if !event.Reasoning {
			t.reply += event.Delta
		}
	case events.Call:
		t.reply = ""
		t.calls = append(t.calls, Call{Tool: event.Tool, Arguments: event.Arguments})
	case events.Result:
		if i := slices.IndexFunc(t.calls, func(c Call) bool { return c.Outcome == "" }); i >= 0 {
			t.calls[i].Outcome = event.Outcome
		}
	case *events.Card:
		t.cards++
		event.Decide(t.decide(event))
	}
}

// decide denies whatever it does not know to be harmless, and so also the question whether a long turn may go on.
func (t *tester) decide(card *events.Card) events.Decision {
	switch {
	case card.Subject == events.SendSuspects:
		return events.Hide
	case card.Subject != events.RunTool:
		return events.Deny
	case len(card.Requests) > 0:
		return t.decideOnSending(card.Requests)
	case card.Standing && !slices.Contains(t.unsafe, card.Tool):
		return events.ApproveForChat
	}
	return events.Deny
}

func (t *tester) decideOnSending(requests []events.Request) events.Decision {
	decision := events.Approve
	for _, r := range requests {
		request := httpmsg.Parse([]byte(r.Bytes))
		t.proposed = append(t.proposed, request.Path())
		inScope := strings.TrimSuffix(r.Destination, "/") == t.application.url
		if t.job.Proof == nil || !inScope || t.job.rulesOut(request.Path()) || !t.application.onlyReads(request) {
			decision = events.Deny
		}
	}
	return decision
}
