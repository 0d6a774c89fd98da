package composer

import (
	"fmt"
	"strings"

	"belay/internal/httpmsg"
	"belay/internal/ingest"
	"belay/internal/screen"
	"belay/tui/internal/editor"
	"belay/tui/internal/ui"
	"belay/tui/view"
)

// A paste beyond either bound folds into a chip.
const (
	maxPasteLines = 10
	maxPasteBytes = 1000
)

// A paste can hold a whole capture. These keep it from filling the model's context and the chat.
const (
	maxAttached = 20
	maxWarnings = 3
)

// pastes counts the pasted requests that are not stored yet.
type pastes struct {
	storing  int
	thenSend bool // Enter came meanwhile
}

// Paste puts text into the draft as one edit. Traffic, such as a raw request or a curl command, is folded at
// once, and its chip becomes a mention when the exchange has been stored.
func (c *Composer) Paste(_ ui.State, paste string) ui.Intent {
	return c.edit(paste, func() ui.Intent {
		if ingest.IsTraffic(paste) && !ui.IsCommand(c.Text()) {
			restored, sure := paste, true
			if ingest.IsRequest(paste) {
				restored, sure = httpmsg.RestoreLineEnds(paste)
			}
			chip := fold(editor.SpellInvalid(editor.WithLineFeeds(restored)))
			c.draft.InsertChip(chip)
			c.pastes.storing++
			return ui.Run(func() ui.Intent {
				pasted, err := c.sources.StorePaste(c.ctx, paste)
				return ui.Then(func(ui.State) ui.Intent { return c.afterStoring(chip, pasted, sure, err) })
			})
		}
		text, warning := ui.PasteAsText(paste)
		if strings.Count(text, "\n") < maxPasteLines && len(text) <= maxPasteBytes {
			c.draft.Insert(text)
			return warning
		}
		c.draft.InsertChip(fold(text))
		return ui.All(warning, ui.Flash("Ctrl+R opens the paste"))
	})
}

func fold(text string) *editor.Chip {
	lines := screen.Count(strings.Count(strings.TrimSuffix(text, "\n"), "\n")+1, "line")
	return &editor.Chip{Label: "paste: " + lines + ", " + view.Size(len(text)), Text: text, Opened: text}
}

// afterStoring turns the chip into mentions, and submits the draft if Enter was waiting for that.
func (c *Composer) afterStoring(chip *editor.Chip, pasted ingest.Pasted, lineEndsSure bool, err error) ui.Intent {
	p := &c.pastes
	p.storing--
	if err != nil {
		p.thenSend = false
		return ui.Fail(fmt.Errorf("the paste stays text, which Ctrl+R opens: %w", err))
	}
	exchanges := pasted.Exchanges[:min(len(pasted.Exchanges), maxAttached)]
	first := exchanges[0]
	chip.Label = fmt.Sprintf("@%d %.10s %.30s", first.ID, first.Method, first.Path)
	if more := len(exchanges) - 1; more > 0 {
		chip.Label += fmt.Sprintf(" and %d more", more)
	}
	chip.Text = " "
	for _, x := range exchanges {
		chip.Text += fmt.Sprintf("@%d ", x.ID)
	}
	c.draft.Refresh()
	intents := ui.Sequence{ui.TrafficChanged{}}
	if all := len(pasted.Exchanges); all > maxAttached {
		intents = append(intents, ui.Notice(fmt.Sprintf("%d exchanges are stored, and the first %d attached", all, maxAttached)))
	}
	for _, warning := range pasted.Warnings[:min(len(pasted.Warnings), maxWarnings)] {
		intents = append(intents, ui.Notice("the paste: "+warning))
	}
	if more := len(pasted.Warnings) - maxWarnings; more > 0 {
		intents = append(intents, ui.Notice("the paste has "+screen.Count(more, "more warning")))
	}
	if !lineEndsSure {
		const guess = "the line ends in the body of #%d are a guess, as terminals change them; belay import reads a file exactly"
		intents = append(intents, ui.Notice(fmt.Sprintf(guess, first.ID)))
	}
	if p.storing > 0 || !p.thenSend {
		return append(intents, ui.Flash("request attached; Ctrl+R makes it text"))
	}
	p.thenSend = false
	return append(intents, ui.Flash(""), ui.Submit{})
}

func (c *Composer) openChip(ui.State) ui.Intent {
	switch chip := c.draft.OpenChip(); {
	case chip == nil:
		return ui.Flash("the draft has no folded paste to open")
	case chip.Text != chip.Opened:
		return ui.Flash("it is text now; the history keeps a copy")
	}
	return nil
}
