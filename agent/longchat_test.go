package agent

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"belay/agent/events"
	"belay/config"
	"belay/internal/httpmsg"
	"belay/internal/seeded"
	"belay/privacy"
)

// A longChat is a saved chat that outgrows its model's context, with new secrets before each turn.
type longChat struct {
	*rig
	turns int
}

func newLongChat(t testing.TB, contextTokens int) *longChat {
	r := newRig(t, scripted(func(b *config.Backend) { b.Context = contextTokens }))
	r.chat = r.agent.Chats.Start()
	return &longChat{rig: r}
}

// takeTurn captures an exchange with a new cookie and a new password, and attaches it. The model reads it,
// replays it, and answers with a right guess at the password.
func (c *longChat) takeTurn() {
	c.turns++
	password := fmt.Sprintf("Winter%04dx", c.turns)
	var orders strings.Builder
	for i := range 50 {
		fmt.Fprintf(&orders, `{"order":%d,"item":"a blue kettle","state":"shipped"},`, 100*c.turns+i)
	}
	id, err := c.store.Exchanges.Add(c.Context(), httpmsg.Exchange{
		Target: c.demo.Target, Source: httpmsg.FromHAR,
		Request: fmt.Appendf(nil, "GET /search?q=kettle&password=%s HTTP/1.1\r\nHost: %s\r\nCookie: sid=%s\r\n\r\n",
			password, c.demo.Target.Host, seeded.Token(password)),
		Response: fmt.Appendf(nil, "HTTP/1.1 200 OK\r\nContent-Type: application/json\r\n\r\n[%s{}]", orders.String()),
	})
	c.must(err)
	c.says(
		calls("exchange_get", object{"id": id}),
		calls("exchange_replay", object{"id": id, "query": object{"q": "teapot"}}),
		say{text: "Is it " + password + "?"},
	)
	if got := c.turn(fmt.Sprintf("What about @%d?", id), events.Approve, events.Approve).outcomes(); got != "ok ok" {
		c.Fatalf("the calls of turn %d ended %q", c.turns, got)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.requests = []modelRequest{c.requests[len(c.requests)-1]} // or the test's own heap would grow
}

func (c *longChat) goOnUntil(turns int) {
	for c.turns < turns {
		c.takeTurn()
	}
}

// resume goes on in another belay, which has read the chat and the engagement's secrets.
func (c *longChat) resume() {
	c.chat.Close()
	c.agent, c.chat = c.restarted()
	_, err := c.chat.Past(c.Context())
	c.must(err)
	_, err = c.agent.engagement.Vault.Redactor(c.Context())
	c.must(err)
}

// allocatedBy returns the bytes that the whole process allocates while do runs.
func allocatedBy(do func()) float64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	do()
	runtime.ReadMemStats(&after)
	return float64(after.TotalAlloc - before.TotalAlloc)
}

// This test is not parallel, since it counts what the whole process allocates.
func TestATurnAllocatesNoMoreInALongChat(t *testing.T) {
	const cycle = 5 // a turn costs more as the context fills, and about every fifth sums the chat up
	c := newLongChat(t, 8000)
	allocatedAt := func(turn int) (live, resumed float64) {
		c.goOnUntil(turn)
		for range cycle {
			live += allocatedBy(c.takeTurn) / cycle
		}
		for range cycle {
			c.resume()
			resumed += allocatedBy(c.takeTurn) / cycle
		}
		return live, resumed
	}
	earlyLive, earlyResumed := allocatedAt(cycle)
	lateLive, lateResumed := allocatedAt(60)
	if lateLive > 1.3*earlyLive || lateResumed > 1.3*earlyResumed {
		t.Errorf("a turn allocates %.0f bytes and later %.0f; after a restart, %.0f and later %.0f",
			earlyLive, lateLive, earlyResumed, lateResumed)
	}
}

func TestAResumedChatRevealsAnAliasFromATurnThatIsLeftOut(t *testing.T) {
	t.Parallel()
	const host = "vault.later.example"
	c := newLongChat(t, 8000)
	c.agent.engagement.Vault.SetMode(privacy.Strict)
	var alias string
	c.follows(func(h modelRequest) say {
		if alias == "" {
			alias = h.find(`(host-\w+\.local)`)[0]
		}
		return say{text: "see " + alias}
	})
	c.sumsUp = func(modelRequest) say { return say{text: "it was " + alias} }
	c.turn(longQuestion(1200) + "https://" + host + "/ " + longQuestion(800))
	c.must(c.chat.Compact(t.Context(), "", func(events.Event) {}))
	c.resume()
	c.agent.engagement.Vault.SetMode(privacy.Strict)
	rec := c.turn("where?")
	if strings.Contains(c.lastRequest().body, "https://"+alias) {
		t.Fatal("the message with the host is still sent")
	}
	wantIn(t, rec.text, host)
}
