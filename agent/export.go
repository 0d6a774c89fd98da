package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"belay/agent/internal/tools"
	"belay/internal/screen"
	"belay/internal/store"
	"belay/privacy"
)

// Export returns a saved chat as Markdown. Unless raw, it is redacted in the
// current mode, or as in BALANCED if that is OFF. All that belay did not write
// stands in code, where no viewer makes a link, an image or HTML of it.
func (c *Chat) Export(ctx context.Context, raw bool) (string, error) {
	if err := c.read(ctx); err != nil {
		return "", err
	}
	c.journal.add()
	entries, err := c.entries(ctx)
	if err != nil || len(entries) == 0 {
		return "", cmp.Or(err, errors.New("this chat is empty; send a message first"))
	}
	title, err := c.journal.held.Title(ctx)
	if err != nil {
		return "", err
	}
	r, err := c.agent.vault.Redactor(ctx)
	if err != nil {
		return "", err
	}
	x := exporter{agent: c.agent, redactor: r.In(min(r.Mode(), privacy.Balanced))}
	state := "Redacted as in " + x.redactor.Mode().String() + "."
	if raw {
		x.redactor, state = r.In(privacy.Off), "**Not redacted**, but for your own patterns and hidden values."
	}
	x.say("# Chat: %s\n\n%s", x.title(title, entries), state)
	for _, e := range entries {
		if err := x.add(ctx, e); err != nil {
			return "", err
		}
	}
	x.endReply()
	return x.out.String(), nil
}

// Transcript is a redacted Export of a saved chat that may be open in another belay. It changes nothing in it.
func (a *Agent) Transcript(ctx context.Context, id int64) (string, error) {
	c := a.NewChat()
	c.journal, c.unread = &journal{held: a.store.Chats.Peek(id)}, true
	return c.Export(ctx, false)
}

type exporter struct {
	agent    *Agent
	redactor *privacy.Redactor
	out      strings.Builder
	speaker  Speaker
	reply    strings.Builder // a secret can span its pieces
}

// title redacts the first message whole if the title is its start, which may end inside a secret.
func (x *exporter) title(title string, entries []entry) string {
	if first := entries[0].Asked; first != nil && title == store.TitleOf(first.Text) {
		title = store.TitleOf(string(x.redactor.Text(first.Text).Searchable()))
	}
	return x.span(title)
}

func (x *exporter) add(ctx context.Context, e entry) error {
	event := e.event()
	if _, streams := event.(Text); !streams && event != nil {
		x.endReply()
	}
	switch event := event.(type) {
	case Asked:
		x.say(map[bool]string{false: "## You", true: "## You, again"}[event.Again])
		x.block(event.Text)
	case Attached:
		x.say("Attached: #%d", event.ID)
		return x.output(ctx, x.agent.catalogue.Attachment(event.ID))
	case Speaker:
		x.speaker = event
	case Text:
		if event.Restart {
			x.reply.Reset()
		}
		if !event.Reasoning {
			x.reply.WriteString(event.Delta)
		}
	case Call:
		x.say("### Call: %s", x.span(event.Tool))
		x.block(event.Arguments)
	case Decided:
		x.say("You %s.", event)
	case Result:
		x.say("Result: %s", event.Outcome)
		return x.output(ctx, x.agent.savedOutput(e, privacy.Words{}))
	case Notice:
		x.say("belay: %s", x.span(event.Text))
	case Ended:
		x.say("belay: %s", x.span(event.String()))
	}
	return nil
}

func (x *exporter) endReply() {
	if text := x.reply.String(); strings.TrimSpace(text) != "" {
		x.say("### Reply: %s", x.span(strings.TrimSpace(x.speaker.Backend+" "+x.speaker.Model)))
		x.block(text)
	}
	x.reply.Reset()
}

func (x *exporter) output(ctx context.Context, output tools.Output) error {
	text, err := render(ctx, output, x.redactor)
	x.block(string(text.Searchable()))
	return err
}

func (x *exporter) say(format string, args ...any) {
	if x.out.Len() > 0 {
		x.out.WriteString("\n")
	}
	fmt.Fprintf(&x.out, format+"\n", args...)
}

// redact also covers the model's own words, and what the tripwire would ask about: a file has no one to ask.
func (x *exporter) redact(text string) string { return string(x.redactor.Text(text).Searchable()) }

func (x *exporter) block(text string) { x.say("%s", screen.MarkdownBlock(x.redact(text))) }

func (x *exporter) span(text string) string { return screen.MarkdownSpan(x.redact(text)) }
