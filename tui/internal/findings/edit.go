package findings

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"belay/internal/finding"
	"belay/internal/writeup"
	"belay/tui/internal/ui"
)

// edit opens a finding in the tester's editor.
func (f *Findings) edit(s ui.State, chosen finding.Finding) ui.Intent {
	id := chosen.ID
	open := func(document string, isStored bool) ui.Intent {
		return ui.EditText{Text: document, FileName: fmt.Sprintf("f%d.md", id), Done: func(edited string, err error) ui.Intent {
			switch {
			case err != nil:
				return ui.Flash(err.Error())
			case edited == document && isStored && !writeup.HasProblem(document):
				return ui.Flash(fmt.Sprintf("f%d is as it was", id))
			}
			return f.save(id, edited)
		}}
	}
	if document, waits := f.unstored[id]; waits {
		return open(document, false)
	}
	return ui.InOrder(func(ctx context.Context) ui.Intent { // after any verdict that is on its way
		document, err := f.engagement.WriteUp(ctx, id)
		if err != nil {
			return ui.Flash(err.Error())
		}
		return ui.IfStillIn(s.Focus, open(document, true))
	})
}

func (f *Findings) save(id int64, document string) ui.Intent {
	delete(f.unstored, id)
	return ui.InOrder(func(ctx context.Context) ui.Intent {
		err := f.engagement.SaveWriteUp(ctx, id, document)
		switch _, isMistake := errors.AsType[writeup.Mistake](err); {
		case isMistake:
			return refused(id, err)
		case err != nil:
			return ui.All(ui.Act(func() { f.unstored[id] = document }), refused(id, err))
		case strings.TrimSpace(document) == "":
			return ui.Flash(fmt.Sprintf("f%d is as it was", id))
		}
		return ui.All(ui.Act(f.Changed), ui.Flash(fmt.Sprintf("f%d is saved; no scan will change it", id)))
	})
}

// refused says it in the chat too, since the footer is short and goes with the next key.
func refused(id int64, err error) ui.Intent {
	whole := fmt.Errorf("f%d is not saved, and E on it goes on with your text: %w", id, err)
	return ui.All(ui.Fail(whole), ui.Flash("not saved; E goes on: "+err.Error()))
}

// copyCommands copies the commands that repeat the open finding's requests, as the report has them.
func (f *Findings) copyCommands(ui.State) ui.Intent {
	var commands []string
	for _, proof := range f.reader.entry.Proofs {
		if proof.Curl != "" {
			commands = append(commands, proof.Curl)
		}
	}
	if commands == nil {
		return ui.Flash("no command can repeat its requests")
	}
	return ui.Copy{What: "curl with placeholders", Text: strings.Join(commands, "\n")}
}
