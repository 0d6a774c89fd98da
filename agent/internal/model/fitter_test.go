package model

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"belay/agent/internal/backend"
	"belay/agent/internal/backend/fit"
	"belay/agent/internal/tools"
	"belay/privacy"
)

// A randomChat grows by turns of random shape, and checks the request before each reply.
type randomChat struct {
	*fixture
	dice    *rand.Rand
	history *History
	room    int
	said    []string
}

func (c *randomChat) text(most int) string {
	return strings.Repeat("some words\n", c.dice.IntN(most)/11)
}

func (c *randomChat) turn() {
	q := Question{Text: fmt.Sprintf("order %d.", len(c.said))}
	c.said = append(c.said, q.Text)
	for range c.dice.IntN(3) {
		q.Attached = append(q.Attached, Exhibit{Tag: privacy.Fixed("exchange"), Output: tools.Text(c.text(9000))})
	}
	c.history.AddQuestion(q)
	for rounds := c.dice.IntN(6); ; rounds-- {
		r := c.checkedRequest()
		reply := backend.Reply{Text: "so " + c.text(900)}
		for i := range min(rounds, 1+c.dice.IntN(2)) {
			reply.Calls = append(reply.Calls, backend.Call{ID: fmt.Sprint("call", c.history.Len(), i), Name: "read", Arguments: "{}"})
		}
		past := c.history.ToPastReply(Reply{Reply: reply, By: r.by, request: r})
		if r.window.crowded && c.dice.IntN(2) == 0 {
			c.history.AddSummary(Summary{Covers: c.history.lastRound(), Reply: PastReply{Text: "gist " + c.text(4000), By: r.by}})
		}
		calls := c.history.AddReply(past)
		if len(calls) == 0 {
			return
		}
		for _, call := range calls {
			c.history.AddResult(call, tools.Text(c.text(12000)), true)
		}
	}
}

func (c *randomChat) checkedRequest() request {
	briefing := func(*privacy.Redactor) privacy.Clean { return privacy.Fixed("<briefing/>") }
	prompt := Prompt{History: c.history, System: privacy.Fixed("Be brief."), Briefing: briefing}
	r, err := c.asker.build(c.t.Context(), c.model, prompt)
	if err != nil {
		c.t.Fatal(err)
	}
	sent := textOf(r)
	if fit.Size(r.Request) > c.room || !strings.HasPrefix(sent, "<briefing/>") || r.Messages[0].Role != backend.User {
		c.t.Fatalf("%d bytes for a room of %d: %.200q", fit.Size(r.Request), c.room, sent)
	}
	for _, order := range c.said {
		if strings.Count(sent, order) != 1 {
			c.t.Fatalf("%q is not there once, and %v", order, r.window.leftOut)
		}
	}
	var waiting []backend.PastCall
	for i, m := range r.Messages {
		answers := len(waiting) > 0 && m.CallID.String() == waiting[0].ID.String()
		if (m.Role == backend.Result) != answers || len(waiting) > 0 && !answers ||
			i > 0 && m.Role != backend.Result && m.Role == r.Messages[i-1].Role {
			c.t.Fatalf("message %d of the %s is out of place", i, m.Role)
		}
		waiting = append(waiting[min(1, len(waiting)):], m.Calls...)
	}
	return r
}

func TestEveryRequestFitsIsValidAndKeepsWhatTheTesterWrote(t *testing.T) {
	f := newFixture(t, &scripted{})
	for seed := range uint64(25) {
		c := &randomChat{fixture: f, dice: rand.New(rand.NewPCG(seed, 0)), history: f.asker.NewHistory()}
		for range 12 {
			if c.room == 0 || c.dice.IntN(6) == 0 {
				c.room = 6000 + c.dice.IntN(15000)*2
				c.model.Gauge.RecordOverflow(c.room * 3 / 2)
			}
			c.turn()
		}
	}
}
