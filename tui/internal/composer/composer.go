// Package composer is where the tester writes: the draft, its completions and pastes, and the recall of earlier input.
package composer

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"belay/internal/ingest"
	"belay/internal/screen"
	"belay/tui/internal/editor"
	"belay/tui/internal/ui"
)

// Completions is the scene that has the keys, in place of ui.Composer, while Offering is true.
const Completions ui.SceneID = "completions"

// Sources are what the composer looks things up in, and stores pastes with. All are called in the background.
type Sources struct {
	Exchanges Exchanges
	// Pin replaces @last and @inbox in a draft with ids.
	Pin func(ctx context.Context, draft string, notice func(string)) (string, error)
	// StorePaste stores the requests in a paste.
	StorePaste func(ctx context.Context, paste string) (ingest.Pasted, error)
}

// A Composer holds the draft.
type Composer struct {
	ctx      context.Context
	sources  Sources
	commands ui.Commands

	draft    editor.Editor
	returned string // the messages that failed or waited in vain, and are the draft again
	offer    offer
	recall   recall
	pastes   pastes
}

// New returns a composer that holds draft.
func New(ctx context.Context, sources Sources, commands ui.Commands, draft string) *Composer {
	return &Composer{ctx: ctx, sources: sources, commands: commands, draft: editor.With(draft), recall: recall{commands: commands}}
}

// Scenes returns the composer, which has the keys inChat too, and its list of completions.
func (c *Composer) Scenes(inChat ui.KeyGroup) []ui.Scene {
	writing := []ui.Binding{
		ui.Key("Enter", "send, or wait for the running reply; Shift+Enter, Alt+Enter or Ctrl+J adds a line", ui.Emit(ui.Submit{})),
		ui.Key("Tab", "go to a waiting card, or the history", c.tab).InFooter("history"),
		ui.Explain("/", "commands").InFooter("commands"),
		ui.Key("Ctrl+P", "preview exactly what would be sent", c.preview).InFooter("preview"),
		ui.Key("↑", "a row up; from the top, take back a waiting message or recall earlier input", c.up),
		ui.Key("↓", "a row down; from the bottom, later input and then the draft", c.down),
		ui.Key("Ctrl+X", "edit the draft in $EDITOR", c.editDraft),
		ui.Key("Ctrl+R", "open a folded paste, or a pasted request, as plain text", c.openChip),
		ui.Explain("Ctrl+U", "delete to the start of the line; readline's other keys work too"),
		ui.Explain("@12", "attach exchange 12"),
		ui.Explain("@f3", "attach finding 3"),
		ui.Explain("@orders", "offer the exchanges with that in their URL; + joins words"),
		ui.Explain("@last", "poll Burp, and attach the newest exchange in scope"),
		ui.Explain("@inbox", "attach the newest request sent to belay or Burp's Organizer"),
	}
	completing := []ui.Binding{
		ui.Key("Tab", "complete", c.tab).InFooter("complete"),
		ui.Key("↓", "the next completion", ui.Act(func() { c.offer.move(1) })).Also("ctrl+n").InFooter("next"),
		ui.Key("↑", "the one before", ui.Act(func() { c.offer.move(-1) })),
		ui.Key("Enter", "complete after an arrow or half a command; otherwise send", c.enterOnOffer),
		ui.Key("Esc", "close the list", ui.Act(c.offer.close)),
	}
	return []ui.Scene{{
		ID: ui.Composer, KeyGroup: ui.KeyGroup{Title: "Writing", Keys: writing},
		Shared: inChat, Type: c.Type, Paste: c.Paste,
	}, {
		ID: Completions, KeyGroup: ui.KeyGroup{Title: "While completions are offered", Keys: completing},
		Fallback: slices.Concat(writing, inChat.Keys), Type: c.Type, Paste: c.Paste,
	}}
}

// Text returns the draft.
func (c *Composer) Text() string { return c.draft.Text() }

// View draws the draft in at most height lines. If that is roomy, a rule above sets it off from the chat.
func (c *Composer) View(s ui.State, width, height int) []screen.Text {
	const roomy = 4
	var rule []screen.Text
	if height >= roomy && !s.CardShown {
		rule = append(rule, screen.Fixed("─").Repeat(width).Styled(screen.Faint))
	}
	lines := c.draft.View(screen.Fixed(">"), width, height, s.Focus == ui.Composer)
	if s.Draft == "" && !s.Busy() && !s.CardShown {
		lines[0] = screen.Join(lines[0], screen.Fixed("Ask about the traffic; @12 attaches #12").Styled(screen.Faint)).Truncate(width)
	}
	return append(rule, lines...)
}

// Unsent returns what a restart should bring back, after the messages that wait. It leaves out a command,
// which may hold a value to hide, and an earlier message that was only looked at.
func (c *Composer) Unsent(waiting []editor.Editor) (unsent []string) {
	for _, e := range slices.Concat(waiting, c.recall.drafts(c.draft)) {
		if text := e.Text(); text != "" && !ui.IsCommand(text) {
			unsent = append(unsent, text)
		}
	}
	if c.returned != "" && ui.IsCommand(c.Text()) {
		unsent = append(unsent, c.returned)
	}
	return unsent
}

// Apply carries out the intents that are addressed to the composer.
func (c *Composer) Apply(s ui.State, intent ui.Intent) ui.Intent {
	switch intent := intent.(type) {
	case ui.TypeInDraft:
		return c.Type(s, tea.KeyMsg(intent))
	case ui.PasteInDraft:
		return c.Paste(s, string(intent))
	case ui.ClearDraft:
		c.draft.Set("")
		c.returned = ""
	case ui.Attach:
		return c.attach(intent)
	case ui.ReturnMessage:
		c.takeReturned(intent.Message)
	case ui.DropReturned:
		c.returned = strings.TrimSuffix(strings.TrimPrefix(c.returned+"\n", string(intent)+"\n"), "\n")
	case ui.Remember:
		c.recall.remember(intent)
	case ui.ForgetInput:
		c.recall.forget()
	}
	return nil
}

// EnterChat shows the draft of another chat.
func (c *Composer) EnterChat(enter ui.EnterChat) {
	if enter.Cleared {
		c.recall.forget()
		c.draft.Set(c.returned)
		return
	}
	c.recall.end()
	c.draft.Set(enter.Draft)
	c.returned = ""
}

// Prepend puts a message that the tester has taken back before the draft.
func (c *Composer) Prepend(message editor.Editor) { c.draft.Prepend(message) }

func (c *Composer) attach(a ui.Attach) ui.Intent {
	mentions := mentionsOf(a)
	if mentions == "" {
		return nil
	}
	c.draft.Insert(mentions + " ")
	return ui.Focus(ui.Composer)
}

// AttachBesideCommand adds mentions of exchanges to the draft. If a command is being typed, they come after that has run.
func (c *Composer) AttachBesideCommand(exchanges []int64) {
	mentions := mentionsOf(ui.Attach{Exchanges: exchanges}) + " "
	if ui.IsCommand(c.Text()) {
		c.returned += mentions
		return
	}
	c.draft.Insert(mentions)
}

func mentionsOf(a ui.Attach) string {
	var mentions strings.Builder
	if a.Finding != 0 {
		fmt.Fprintf(&mentions, " @f%d", a.Finding)
	}
	for _, id := range a.Exchanges {
		fmt.Fprintf(&mentions, " @%d", id)
	}
	return mentions.String()
}

// takeReturned puts a message before the draft. If a command is being typed, the message comes back after that has run.
func (c *Composer) takeReturned(message editor.Editor) {
	if ui.IsCommand(c.Text()) {
		c.returned = strings.TrimSuffix(message.Text()+"\n"+c.returned, "\n")
		return
	}
	typing := c.Text() != "" && c.Text() != c.returned
	c.draft.Prepend(message)
	if !typing {
		c.returned = c.Text()
	}
}

// Type takes the keys that no binding has.
func (c *Composer) Type(_ ui.State, key tea.KeyMsg) ui.Intent {
	return c.edit(string(key.Runes), func() ui.Intent {
		c.draft.Key(key)
		return nil
	})
}

// edit takes the focus, runs a change that adds some text or none, and offers completions for the result.
func (c *Composer) edit(added string, change func() ui.Intent) ui.Intent {
	// A returned message makes way for a command, which is what often follows a failure, and comes back after it.
	if c.returned != "" && c.Text() == c.returned && strings.HasPrefix(added, "/") {
		c.draft.Set("")
	}
	before := c.draft
	changed := change()
	if c.draft.Cursor().Buffer == before.Cursor().Buffer {
		return ui.Focus(ui.Composer)
	}
	if c.Text() == "" && !ui.IsCommand(before.Text()) {
		c.returned = ""
	}
	return ui.All(ui.Focus(ui.Composer), changed, c.offerCompletions())
}

// Submit runs the draft as a command, opens the exchange that it names, or sends it.
func (c *Composer) Submit(s ui.State) ui.Intent {
	message, text := c.draft, c.Text()
	c.offer.close()
	digits, cites := strings.CutPrefix(strings.TrimSpace(text), "#")
	switch id, err := strconv.ParseInt(digits, 10, 64); {
	case cites && err == nil && id > 0:
		c.draft.Set("")
		return ui.OpenExchange{ID: id}
	case ui.IsCommand(text):
		return ui.RunCommand(text)
	case strings.TrimSpace(text) == "":
		return nil
	case s.OwnCardShown: // the words may be meant as its answer
		return ui.Flash("a card waits: Tab goes to it, Esc stops")
	case s.Changing:
		return ui.Flash("one moment, then press Enter again")
	case c.pastes.storing > 0:
		c.pastes.thenSend = true
		return nil
	}
	c.recall.add(message)
	c.draft.Set("")
	c.returned = ""
	return ui.Send{Message: message, FromDraft: true}
}

// CommandRan takes a command that has succeeded out of the draft, and brings back any message that made way for it.
func (c *Composer) CommandRan(command string) {
	c.recall.add(editor.With(command))
	c.draft.Set(c.returned)
}

// up moves within the draft. From its top row it takes back a waiting message, or recalls. With no draft it scrolls a card.
func (c *Composer) up(s ui.State) ui.Intent {
	switch {
	case s.CardShown && c.Text() == "":
		return ui.ScrollCard(-1)
	case !c.recall.untouched(c.draft) && c.draft.Up():
	case s.Waiting > 0 && !ui.IsCommand(c.Text()):
		return ui.TakeBack{}
	default:
		c.recall.step(&c.draft, 1)
	}
	return nil
}

func (c *Composer) down(s ui.State) ui.Intent {
	if s.CardShown && c.Text() == "" {
		return ui.ScrollCard(1)
	}
	if !c.draft.Down() {
		c.recall.step(&c.draft, -1)
	}
	return nil
}

// editDraft opens the tester's editor. What comes back is never sent unasked.
func (c *Composer) editDraft(s ui.State) ui.Intent {
	done := func(text string, err error) ui.Intent {
		if err == nil && text != s.Draft {
			c.draft.Set(editor.WithLineFeeds(text))
		}
		return ui.Fail(err)
	}
	return ui.EditText{Text: s.Draft, FileName: "message.md", Done: done}
}

// preview first gives @last and @inbox their ids, or Enter could send another exchange than the one that was shown.
func (c *Composer) preview(ui.State) ui.Intent {
	text := c.Text()
	lower := strings.ToLower(text)
	if ui.IsCommand(text) || !strings.Contains(lower, "@last") && !strings.Contains(lower, "@inbox") {
		return ui.OpenPreview{}
	}
	return ui.All(ui.Flash("asking Burp…"), ui.Run(func() ui.Intent {
		outcome := ui.Sequence{ui.Flash("")}
		pinned, err := c.sources.Pin(c.ctx, text, func(notice string) { outcome = append(outcome, ui.Notice(notice)) })
		if err != nil {
			return append(outcome, ui.Fail(err))
		}
		return append(outcome, ui.Then(func(s ui.State) ui.Intent {
			if c.Text() != text || s.Focus != ui.Composer {
				return nil
			}
			c.draft.Revise(pinned)
			return ui.OpenPreview{}
		}))
	}))
}
