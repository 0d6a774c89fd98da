package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"belay/agent/events"
	"belay/agent/internal/journal"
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
	_ = c.journal.Flush() // what cannot be saved is left out
	entries, err := c.journal.Entries(ctx)
	if err != nil || len(entries) == 0 {
		return "", cmp.Or(err, errors.New("this chat is empty; send a message first"))
	}
	title, err := c.journal.Held().Title(ctx)
	if err != nil {
		return "", err
	}
	r, err := c.chats.vault.Redactor(ctx)
	if err != nil {
		return "", err
	}
	x := exporter{chats: c.chats, redactor: r.In(min(r.Mode(), privacy.Balanced))}
	state := "Redacted as in " + x.redactor.Mode().String() + "."
	if raw {
		x.redactor = r.In(privacy.Off)
		state = "**Not redacted**, but for your own patterns and hidden values."
	}
	x.paragraph("# Chat: %s\n\n%s", x.title(title, entries), state)
	for _, e := range entries {
		if err := x.add(ctx, e); err != nil {
			return "", err
		}
	}
	x.endReply()
	return x.out.String(), nil
}

// An exporter writes a chat as Markdown.
type exporter struct {
	chats    *Chats
	redactor *privacy.Redactor
	out      strings.Builder
	speaker  events.Speaker
	reply    strings.Builder // a secret can span its pieces
}

// title redacts the first message whole if the title is its start, which may end inside a secret.
func (x *exporter) title(title string, entries []journal.Entry) string {
	if first := entries[0].Asked; first != nil && title == store.TitleOf(first.Text) {
		title = store.TitleOf(string(x.redactor.Text(first.Text).Searchable()))
	}
	return x.span(title)
}

func (x *exporter) add(ctx context.Context, e journal.Entry) error {
	event := e.Event()
	if _, streams := event.(events.Text); !streams && event != nil {
		x.endReply()
	}
	switch event := event.(type) {
	case events.Asked:
		if event.Again {
			x.paragraph("## You, again")
		} else {
			x.paragraph("## You")
		}
		x.block(event.Text)
	case events.Attached:
		x.paragraph("Attached: #%d", event.ID)
		return x.output(ctx, x.chats.mentions.Exchange(event.ID))
	case events.Speaker:
		x.speaker = event
	case events.Text:
		if event.Restart {
			x.reply.Reset()
		}
		if !event.Reasoning {
			x.reply.WriteString(event.Delta)
		}
	case events.Call:
		x.paragraph("### Call: %s", x.span(event.Tool))
		x.block(event.Arguments)
	case events.Decided:
		x.paragraph("You %s.", event)
	case events.Result:
		x.paragraph("Result: %s", event.Outcome)
		return x.output(ctx, e.Output(x.chats.store, privacy.ModelText{}))
	case events.Summarised:
		x.paragraph("### Summary of the chat so far")
		x.block(event.Text)
	case events.Notice:
		x.paragraph("belay: %s", x.span(event.Text))
	case events.Ended:
		x.paragraph("belay: %s", x.span(event.String()))
	}
	return nil
}

func (x *exporter) endReply() {
	if text := x.reply.String(); strings.TrimSpace(text) != "" {
		x.paragraph("### Reply: %s", x.span(strings.TrimSpace(x.speaker.Backend+" "+x.speaker.Model)))
		x.block(text)
	}
	x.reply.Reset()
}

func (x *exporter) output(ctx context.Context, output tools.Output) error {
	text, err := output.Redacted(ctx, x.redactor)
	x.block(string(text.Searchable()))
	return err
}

func (x *exporter) paragraph(format string, args ...any) {
	if x.out.Len() > 0 {
		x.out.WriteString("\n")
	}
	fmt.Fprintf(&x.out, format+"\n", args...)
}

// redact also covers the model's own words, and what the tripwire would ask about: a file has no one to ask.
func (x *exporter) redact(text string) string { return string(x.redactor.Text(text).Searchable()) }

func (x *exporter) block(text string) { x.paragraph("%s", screen.MarkdownBlock(x.redact(text))) }

func (x *exporter) span(text string) string { return screen.MarkdownSpan(x.redact(text)) }
