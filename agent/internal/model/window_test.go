package model

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"belay/agent/internal/backend"
	"belay/agent/internal/backend/fit"
	"belay/internal/seeded"
	"belay/privacy"
)

// A windowChat is a history whose requests have room for a few of its turns.
type windowChat struct {
	*fixture
	history    *History
	turns      int
	redactions int // of questions
}

// turnSize is about the bytes of a windowChat's turn.
const turnSize = 1000

func newWindowChat(t *testing.T) *windowChat {
	f := newFixture(t, &scripted{})
	c := &windowChat{fixture: f, history: f.asker.NewHistory()}
	c.roomFor(3)
	return c
}

func (c *windowChat) roomFor(turns int) {
	c.model.Gauge.RecordOverflow((turns*turnSize + turnSize/2) * 3 / 2) // which leaves two thirds
}

// turn asks a question, and returns its request. The reply has the turn's number as its opaque data.
func (c *windowChat) turn(text string) request {
	c.t.Helper()
	c.turns++
	render := typed(fmt.Sprintf("%-950s\nturn %d", text+"\n", c.turns))
	c.history.addOwnQuestion(func(ctx context.Context, r *privacy.Redactor) (backend.Message, error) {
		c.redactions++
		return render(ctx, r)
	})
	r, err := c.approvedRequest(c.t.Context(), Prompt{History: c.history, System: privacy.Fixed("Be brief.")})
	if err != nil {
		c.t.Fatal(err)
	}
	reply := backend.Reply{Text: "fine", Opaque: json.RawMessage(fmt.Sprint(c.turns))}
	c.history.AddReply(c.history.ToPastReply(Reply{Reply: reply, By: r.by, request: r}))
	return r
}

func (c *windowChat) hide(value string) {
	if err := c.asker.Vault.Hide(c.t.Context(), value); err != nil {
		c.t.Fatal(err)
	}
}

func textOf(r request) string {
	var text strings.Builder
	for _, m := range r.Messages {
		text.WriteString(m.Text.String())
	}
	return text.String()
}

func wantOpaque(t *testing.T, r request, want ...string) {
	t.Helper()
	var got []string
	for _, m := range r.Messages {
		if m.Opaque != nil {
			got = append(got, string(m.Opaque))
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("the opaque data of turns %q goes back, want %q", got, want)
	}
}

func TestTurnsThatAreLeftOutAreCountedButNotRedacted(t *testing.T) {
	c := newWindowChat(t)
	for turn := 1; turn <= 30; turn++ {
		c.hide(fmt.Sprint("project-", turn))
		c.redactions = 0
		r := c.turn("hello")
		left := max(0, turn-3)
		if c.redactions > 4 || r.window.leftOut != (leftOut{replies: left}) {
			t.Fatalf("turn %d redacted %d questions, and left out %v", turn, c.redactions, r.window.leftOut)
		}
		if first := r.Messages[0].Text.String(); !strings.HasSuffix(first, fmt.Sprint("turn ", left+1)) {
			t.Fatalf("turn %d starts with %q", turn, first)
		}
	}
}

func TestAValueHiddenLaterIsHiddenInTurnsThatStayOrComeBack(t *testing.T) {
	c := newWindowChat(t)
	for range 6 {
		c.turn("about project-falcon")
	}
	c.hide("project-falcon")
	for _, turns := range []int{3, 8} {
		c.roomFor(turns)
		if sent := textOf(c.turn("hello")); strings.Contains(sent, "falcon") || strings.Count(sent, "turn ") != turns {
			t.Errorf("with room for %d turns, the request is %q", turns, sent)
		}
	}
}

func TestAStandInIsExplainedOnceInTheFirstMessageThatIsSent(t *testing.T) {
	c := newWindowChat(t)
	for _, turns := range []int{3, 3, 3, 3, 3, 5, 1, 4} {
		c.roomFor(turns)
		r := c.turn("Cookie: sid=" + seeded.Token("cookie"))
		if strings.Count(textOf(r), "a cookie") != 1 || !strings.Contains(r.Messages[0].Text.String(), "a cookie") {
			t.Errorf("with room for %d turns, the request is %q", turns, textOf(r))
		}
	}
}

func TestLegendsCountTowardsTheRoom(t *testing.T) {
	c := newWindowChat(t)
	for turn := range 6 {
		var cookies []string
		for i := range 10 {
			cookies = append(cookies, fmt.Sprintf("sid%d=%s", i, seeded.Token(fmt.Sprint(turn, i))))
		}
		r := c.turn("Cookie: " + strings.Join(cookies, "; "))
		sent := strings.Count(textOf(r), "turn ")
		if fit.Size(r.Request) > c.model.Gauge.Room(0, 0) || sent != min(turn+1, 2) || r.window.leftOut.replies != turn+1-sent {
			t.Errorf("%d turns take %d bytes, and %v is left out", sent, fit.Size(r.Request), r.window.leftOut)
		}
	}
}

func TestASiteIsExplainedAgainWhenATurnComesBack(t *testing.T) {
	c := newWindowChat(t)
	c.asker.Vault.SetMode(privacy.Strict)
	c.turn("https://www.shop.example/")
	c.roomFor(1)
	if sent := textOf(c.turn("https://api.shop.example/")); strings.Contains(sent, "One site") {
		t.Errorf("with one host, the request is %q", sent)
	}
	c.roomFor(3)
	if sent := textOf(c.turn("hello")); !strings.Contains(sent, "One site") {
		t.Errorf("with both hosts, the request is %q", sent)
	}
}

func TestOpaqueDataDoesNotOutlastAValueInATurnThatIsLeftOut(t *testing.T) {
	c := newWindowChat(t)
	c.turn("about project-falcon" + strings.Repeat(" and more", turnSize/6))
	c.hide("project-osprey")
	wantOpaque(t, c.turn("hello"), "1")
	wantOpaque(t, c.turn("hello"), "2")

	// The third reply has seen only turns that are still sent, but also data that has seen the first.
	c.hide("project-falcon")
	r := c.turn("hello")
	if r.window.leftOut.replies != 1 {
		t.Fatalf("%v is left out", r.window.leftOut)
	}
	wantOpaque(t, r)
	wantOpaque(t, c.turn("hello"), "4")
}

func TestOpaqueDataOutlastsANewValueIfAllThatItSawIsStillSent(t *testing.T) {
	c := newWindowChat(t)
	c.turn(strings.Repeat("too long to stay ", turnSize))
	c.turn("hello")
	c.hide("project-falcon")
	wantOpaque(t, c.turn("hello"), "2")
}
