package composer

import (
	"context"
	"slices"
	"strings"

	"belay/tui/internal/editor"
	"belay/tui/internal/ui"
)

// maxWord bounds the look for a word to complete, in bytes.
const maxWord = 200

// An offer holds the completions of one draft, with its cursor in one place.
type offer struct {
	cursor    editor.Cursor
	wordStart int
	all       []ui.Completion
	selected  int

	moved       bool               // the tester has used the arrows
	completable bool               // the word is of a kind that has completions, even if it has none
	cancel      context.CancelFunc // set while a search runs, during which all is the last search's
	tabPending  bool               // Tab came during the search
}

func (o *offer) close() {
	if o.cancel != nil {
		o.cancel()
	}
	*o = offer{}
}

func (o *offer) move(n int) {
	o.selected = (o.selected + n + len(o.all)) % len(o.all)
	o.moved = true
}

// offerIsCurrent reports whether the offer was made for the draft and the cursor as they are now.
func (c *Composer) offerIsCurrent(focus ui.SceneID) bool {
	return focus == ui.Composer && c.offer.cursor == c.draft.Cursor()
}

// Offering reports whether a list of completions is shown.
func (c *Composer) Offering(focus ui.SceneID) bool {
	return len(c.offer.all) > 0 && c.offerIsCurrent(focus)
}

func (c *Composer) enterOnOffer(s ui.State) ui.Intent {
	_, known := c.commands.In(c.Text())
	if halfCommand := ui.IsCommand(c.Text()) && !known; c.offer.moved || halfCommand {
		return c.tab(s)
	}
	return ui.Submit{}
}

// tab completes if it can, and otherwise leaves the composer. While a search runs, the choice waits for its end.
func (c *Composer) tab(s ui.State) ui.Intent {
	switch o := &c.offer; {
	case o.cancel != nil && c.offerIsCurrent(s.Focus):
		o.tabPending = true
		return nil
	case c.Offering(s.Focus):
		c.draft.Replace(o.wordStart, o.cursor.At, o.all[o.selected].Text+" ")
		return c.offerCompletions() // of the next word
	case s.CardShown && o.completable && c.offerIsCurrent(s.Focus): // the next letter is meant for the draft
		o.close()
		return ui.Flash("nothing to complete; Tab again goes to the card")
	case s.CardShown:
		return ui.GoToCard{}
	}
	return ui.Focus(ui.History)
}

// offerCompletions must follow each edit.
func (c *Composer) offerCompletions() ui.Intent {
	last, cursor := c.offer, c.draft.Cursor()
	c.offer.close()
	text, at := cursor.Buffer, cursor.At
	near := text[max(0, at-maxWord):at]
	start := at - len(near) + strings.LastIndexAny(near, " \t\n(,;") + 1
	if at < len(text) && !strings.ContainsAny(text[at:at+1], " \t\n),;") || at-start == maxWord {
		return nil
	}
	known, search := completionsOf(text[:start], text[start:at], c.commands, c.sources.Exchanges)
	c.offer = offer{cursor: cursor, wordStart: start, all: known, completable: search != nil || ui.IsCommand(c.Text())}
	if search == nil {
		return nil
	}
	if last.wordStart == start && known == nil { // so that the list does not flicker
		c.offer.all = last.all
	}
	ctx, cancel := context.WithCancel(c.ctx)
	c.offer.cancel = cancel
	return ui.Run(func() ui.Intent {
		found := slices.Concat(known, search(ctx))
		return ui.IfWanted(ctx, func(s ui.State) ui.Intent { return c.showFound(s, found) })
	})
}

// showFound offers what a search has found, and then handles a Tab that was waiting for it.
func (c *Composer) showFound(s ui.State, found []ui.Completion) ui.Intent {
	o := &c.offer
	o.cancel()
	o.cancel = nil
	o.all = found
	o.selected = min(o.selected, max(0, len(o.all)-1))
	if o.tabPending && c.offerIsCurrent(s.Focus) {
		return c.tab(s)
	}
	return nil
}

// A search finds completions in the background. If it fails there are none, and sending the draft says why.
type search func(context.Context) []ui.Completion

// completionsOf returns the completions of a word that are known at once, and a search for more, which may be nil.
func completionsOf(before, word string, commands ui.Commands, exchanges Exchanges) ([]ui.Completion, search) {
	command, inCommand := commands.In(before)
	switch {
	case before == "" && ui.IsCommand(word):
		var all []ui.Completion
		for _, c := range commands {
			all = append(all, ui.Completion{Text: "/" + c.Name, Label: "/" + c.Name, About: c.Help})
		}
		return startingWith(word, all), nil
	case strings.HasPrefix(word, "@") && (!ui.IsCommand(before) || command.TakesMentions):
		named := []ui.Completion{
			{Text: "@last", Label: "@last", About: "the newest exchange, after a poll"},
			{Text: "@inbox", Label: "@inbox", About: "the newest in Burp's Organizer"},
		}
		return startingWith(word, named), func(ctx context.Context) []ui.Completion { return mentions(ctx, exchanges, word[1:]) }
	case !inCommand:
		return nil, nil
	}
	if _, argument := ui.SplitCommand(before); argument != "" {
		return nil, nil
	}
	if command.Complete != nil {
		return nil, func(context.Context) []ui.Completion { return startingWith(word, command.Complete()) }
	}
	return startingWith(word, keywords(command)), nil
}

// startingWith puts an exact match first.
func startingWith(word string, all []ui.Completion) (found []ui.Completion) {
	for _, c := range all {
		if strings.EqualFold(c.Text, word) {
			found = slices.Insert(found, 0, c)
		} else if strings.HasPrefix(strings.ToLower(c.Text), strings.ToLower(word)) {
			found = append(found, c)
		}
	}
	return found
}

// keywords returns the words that a usage such as "[URL|reset]" spells out in lower case.
func keywords(c ui.Command) (all []ui.Completion) {
	first, _, _ := strings.Cut(c.Argument, " ")
	for word := range strings.SplitSeq(strings.Trim(first, "[]"), "|") {
		if word != "" && word == strings.ToLower(word) {
			all = append(all, ui.Completion{Text: word, Label: "/" + c.Name + " " + word})
		}
	}
	return all
}
