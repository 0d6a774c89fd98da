// Package preview shows what goes to the model, byte for byte: before it is sent (Ctrl+P) and afterwards (/sent).
// It is also where the tester hides one more value from the model.
package preview

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"belay/agent/events"
	"belay/internal/screen"
	"belay/privacy"
	"belay/tui/internal/editor"
	"belay/tui/internal/pager"
	"belay/tui/internal/ui"
	"belay/tui/view"
)

const (
	previewing ui.SceneID = "preview"
	hiding     ui.SceneID = "value to hide"
	sent       ui.SceneID = "sent"
)

// A Chat can say what it would send, and what it has sent.
type Chat interface {
	ui.SentLog
	Preview(ctx context.Context, text string) (events.Outgoing, error)
}

// A Vault keeps the values that are hidden from the model.
type Vault interface {
	Hide(ctx context.Context, values ...string) error
}

// A Preview is the component.
type Preview struct {
	ctx      context.Context
	vault    Vault
	openChat func() Chat

	sheet ui.Sheet
	value editor.Editor // to hide

	sent  ui.SentLog // the requests that are shown
	index int        // among those
}

// New returns the component.
func New(ctx context.Context, vault Vault, openChat func() Chat) *Preview {
	return &Preview{ctx: ctx, vault: vault, openChat: openChat}
}

// Scenes returns the preview, the question for a value to hide, and the sent requests.
func (p *Preview) Scenes() []ui.Scene {
	return []ui.Scene{{
		ID: previewing, Draw: p.sheet.Draw,
		KeyGroup: ui.KeyGroup{Title: "The preview", Keys: p.sheet.Keys(
			ui.Key("Enter", "send it", p.send).InFooter("send"),
			ui.Key("h", "hide one more value", ui.GoTo(hiding)).InFooter("hide a value"),
			ui.BackToChat(),
		)},
	}, {
		ID: hiding, Draw: p.drawQuestion, Type: ui.TypeInto(&p.value, nil),
		KeyGroup: ui.KeyGroup{Title: "Hiding a value", Keys: []ui.Binding{
			ui.Key("Enter", "hide the value", func(ui.State) ui.Intent {
				return ui.All(ui.Focus(previewing), p.hide(p.value.Text(), ui.IfStillIn(previewing, ui.Then(p.Open))))
			}).InFooter("hide"),
			ui.Key("Esc", "back to the preview", ui.GoTo(previewing)).InFooter("back"),
		}},
	}, {
		ID: sent, Draw: p.sheet.Draw,
		KeyGroup: ui.KeyGroup{Title: "/sent", Keys: p.sheet.Keys(
			ui.Key("←", "the request before; also p", p.stepSent(-1)).Also("p").InFooter("earlier"),
			ui.Key("→", "the request after; also n", p.stepSent(1)).Also("n").InFooter("later"),
			ui.BackToChat(),
		)},
	}}
}

// Open shows what the draft would send.
func (p *Preview) Open(s ui.State) ui.Intent {
	switch {
	case s.Busy():
		return ui.Flash("a reply is running; /sent shows what was sent")
	case strings.TrimSpace(s.Draft) == "" || ui.IsCommand(s.Draft):
		return ui.Flash("write a message first, then preview it")
	}
	open := p.openChat()
	p.value.Set("")
	return ui.All(ui.Focus(previewing), p.sheet.Load(func() []pager.Block {
		request, err := open.Preview(p.ctx, s.Draft)
		if err != nil {
			return []pager.Block{pager.Cached(view.Failure(err).Wrap)}
		}
		return requestBlocks("Preview", request)
	}))
}

// send does nothing until the tester can have seen what would be sent.
func (p *Preview) send(s ui.State) ui.Intent {
	if !p.sheet.Ready() || s.Changing {
		return nil
	}
	return ui.All(ui.Focus(ui.Composer), ui.Submit{})
}

// HideCommand is /hide.
func (p *Preview) HideCommand(_ ui.State, value string) (ui.Intent, error) {
	if value == "" {
		return nil, errors.New("write the value after /hide")
	}
	return p.hide(value, ui.Notice("that value is hidden from now on, in every mode")), nil
}

// hide holds back the next message until the value is stored, and then has done carried out.
func (p *Preview) hide(value string, done ui.Intent) ui.Intent {
	return ui.Change(func() ui.Intent {
		if err := p.vault.Hide(p.ctx, value); err != nil {
			return ui.All(ui.Flash(err.Error()), ui.Fail(err))
		}
		return done
	})
}

func (p *Preview) drawQuestion(_ ui.State, width, height int) []screen.Text {
	question := []screen.Text{screen.Fixed("Hide this value, in every mode:").Styled(screen.Bold)}
	question = append(question, p.value.View(screen.Fixed(">"), width, 1, true)...)
	rows := max(0, height-len(question))
	return append(ui.Fill(p.sheet.View(width, rows), rows), question...)
}

// SentCommand is /sent.
func (p *Preview) SentCommand(ui.State, string) (ui.Intent, error) {
	open := p.openChat()
	if len(open.Sent()) == 0 {
		return nil, errors.New("nothing has been sent in this chat; Ctrl+P previews a message")
	}
	return p.OpenSent(open), nil
}

// OpenSent shows the last request in a log.
func (p *Preview) OpenSent(log ui.SentLog) ui.Intent {
	p.sent = log
	return p.showSent(len(log.Sent()) - 1)
}

func (p *Preview) stepSent(by int) ui.Action {
	return func(ui.State) ui.Intent { return p.showSent(p.index + by) }
}

func (p *Preview) showSent(index int) ui.Intent {
	all := p.sent.Sent()
	if index < 0 || index >= len(all) {
		return nil
	}
	p.index = index
	request, last := all[index], all[len(all)-1]
	title := fmt.Sprintf("Sent %d of %d at %s", request.Number, last.Number, request.Time.Format(time.TimeOnly))
	return ui.All(ui.Focus(sent), p.sheet.Load(func() []pager.Block { return requestBlocks(title, request) }))
}

func requestBlocks(title string, request events.Outgoing) []pager.Block {
	body := request.Bytes()
	size := screen.Join(screen.Escape(screen.Number(len(body))+" bytes to "), view.Backend(request.To))
	if body == nil {
		size = screen.Fixed("belay's own rules answer, so nothing is sent")
	}
	heading := screen.Join(screen.Escape(title+" ").Styled(screen.Bold), view.Pill(request.Mode), screen.Spaces(1), size)
	blocks := []pager.Block{{Draw: heading.Wrap, Indent: view.Indent}}
	if request.SummaryFirst {
		const first = "the model is first asked for a summary, which replaces its older replies here; /compact does that now"
		blocks = append(blocks, pager.Cached(view.Notice(first).Wrap))
	}
	if request.LeftOut != "" {
		blocks = append(blocks, pager.Cached(view.Notice("to fit the model's context: "+request.LeftOut).Wrap))
	}
	if request.KeepsPersonal {
		blocks = append(blocks, pager.Cached(view.Notice(`personal data is not hidden, since privacy.personal is "keep"`).Wrap))
	}
	if len(request.Suspects) > 0 {
		suspects := pager.Cached(func(width int) []screen.Text { return view.Suspects(request.Suspects, width) })
		blocks = append(blocks, pager.Rule("these look like secrets, so belay will ask first"), suspects)
	}
	messages := request.Messages
	blocks = append(blocks, pager.Rule("hidden from the model"))
	blocks = append(blocks, hiddenBlocks(messages)...)
	// What came before the last reply has been shown with an earlier request.
	first := len(messages) - 1
	for first > 0 && messages[first-1].Role == messages[first].Role {
		first--
	}
	for _, message := range messages[first:] {
		blocks = append(blocks, pager.Rule("new "+message.Role+" message"))
		blocks = append(blocks, pager.Verbatim(message.Text.String())...)
	}
	if body != nil {
		blocks = append(blocks, pager.Rule("the whole request, byte for byte"), pager.Payload(screen.Escape(string(body))))
	}
	return blocks
}

// hiddenBlocks lists each stand-in once, those of the newest message first.
func hiddenBlocks(messages []events.Message) (blocks []pager.Block) {
	listed := map[string]bool{}
	for _, message := range slices.Backward(messages) {
		for _, hidden := range message.Text.Hidden() {
			if !listed[hidden.StandIn] {
				listed[hidden.StandIn] = true
				blocks = append(blocks, pager.Cached(view.Line{Mark: screen.Fixed("·"), Text: hiddenLine(hidden)}.Wrap))
			}
		}
	}
	if blocks == nil {
		return []pager.Block{{Draw: ui.Faint("nothing").Wrap, Indent: view.Indent}}
	}
	return blocks
}

func hiddenLine(hidden privacy.Hidden) screen.Text {
	what := hidden.Rule
	switch {
	case hidden.Kind == privacy.Host:
		what = hidden.Spelling
	case hidden.Place.Part != "":
		what += " · " + hidden.Place.String()
	}
	if hidden.Exchange != 0 {
		what += fmt.Sprintf(" of #%d", hidden.Exchange)
	}
	return screen.Join(screen.Escape(hidden.StandIn).Styled(screen.Blue), screen.Escape(" "+what))
}
