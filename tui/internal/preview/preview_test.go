package preview

import (
	"context"
	"fmt"
	"testing"

	"belay/agent/events"
	"belay/privacy"
	"belay/tui/internal/ui"
	"belay/tui/internal/ui/uitest"
)

// A fakeChat has sent two requests, and is its own vault.
type fakeChat struct{ hidden []string }

func outgoing(number int, body string) events.Outgoing {
	messages := []events.Message{
		{Role: "user", Text: privacy.Fixed("old question")},
		{Role: "assistant", Text: privacy.Fixed("old answer")},
		{Role: "user", Text: privacy.Fixed("new question")},
	}
	return events.Outgoing{Number: number, Messages: messages, Bytes: func() []byte { return []byte(body) }}
}

func (c *fakeChat) Sent() []events.Outgoing {
	return []events.Outgoing{outgoing(4, "fourth"), outgoing(5, "fifth")}
}

func (c *fakeChat) Preview(_ context.Context, text string) (events.Outgoing, error) {
	return outgoing(0, fmt.Sprint(text, " without ", c.hidden)), nil
}

func (c *fakeChat) Hide(_ context.Context, values ...string) error {
	c.hidden = append(c.hidden, values...)
	return nil
}

func newPreview(t *testing.T) (*Preview, *uitest.Root) {
	c := &fakeChat{}
	p := New(t.Context(), c, func() Chat { return c })
	return p, uitest.New(t, p.Scenes()...)
}

func TestEnterSendsOnlyWhatHasBeenShown(t *testing.T) {
	p, r := newPreview(t)
	r.State.Draft = "hello"
	opened := p.Open(r.State)
	if early := p.send(r.State); early != nil {
		t.Fatalf("Enter gave %#v before the preview was drawn", early)
	}
	r.Do(opened)
	r.Shows("new question", "!old answer", "hello without []")
	r.Press("h", "Jo", "enter")
	r.Asks(ui.HoldMessages{}, ui.ReleaseMessages{})
	r.Shows("hello without [Jo]")
	r.Press("enter")
	r.Asks(ui.Submit{})
}

func TestACommandIsNotPreviewed(t *testing.T) {
	p, r := newPreview(t)
	r.State.Draft = "/hide swordfish"
	r.Do(p.Open(r.State))
	r.Asks(ui.Flash("write a message first, then preview it"))
}

func TestSentRequestsAreSteppedThrough(t *testing.T) {
	p, r := newPreview(t)
	r.Run(p.SentCommand, "")
	r.Press("right")
	r.Shows("Sent 5 of 5", "fifth")
	r.Press("left", "left")
	r.Shows("Sent 4 of 5", "fourth")
}
