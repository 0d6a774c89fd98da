package view

import (
	"belay/agent/events"
	"belay/internal/screen"
	"belay/privacy"
)

// CardMargin is the width that a card's box takes from its content.
const CardMargin = 4

// WhatReadsCover is what the one grant for all reads lets a model read.
const WhatReadsCover = "stored traffic, findings and notes"

// A Choice is one answer to a card.
type Choice struct {
	Key      string
	Label    string
	Decision events.Decision
}

// Choices returns the answers that card takes.
func Choices(card *events.Card) []Choice {
	choice := func(key, label string, d events.Decision) Choice { return Choice{Key: key, Label: label, Decision: d} }
	approve, deny := choice("y", "approve once", events.Approve), choice("n", "deny", events.Deny)
	cancel := choice("n", "cancel", events.Deny)
	switch {
	case card.Subject == events.SendSuspects:
		return []Choice{choice("h", "hide", events.Hide), choice("s", "send as it is", events.Approve), cancel}
	case card.Subject == events.SendAll:
		return []Choice{choice("y", "go on in OFF", events.Approve), cancel}
	case card.Subject == events.Overspend:
		return []Choice{choice("y", "send this one", events.Approve), cancel}
	case card.Subject == events.GoOn:
		return []Choice{choice("y", "go on", events.Approve), choice("n", "sum up and end", events.Deny)}
	case IsShared(card):
		return sharedChoices(card)
	case !card.Standing:
		return []Choice{approve, deny}
	}
	if card.AllReads {
		return []Choice{
			approve, choice("a", "approve all reads", events.ApproveForChat), deny, choice("d", "deny all reads", events.DenyForChat),
		}
	}
	holder := "this chat"
	if card.Client != "" {
		holder = "this client"
	}
	return []Choice{
		approve, choice("a", "approve for "+holder, events.ApproveForChat),
		deny, choice("d", "deny for "+holder, events.DenyForChat),
	}
}

// ChoiceOf returns the choice that has a key.
func ChoiceOf(choices []Choice, key string) (Choice, bool) {
	for _, choice := range choices {
		if choice.Key == key {
			return choice, true
		}
	}
	return Choice{}, false
}

// The keys that change a card rather than answer it.
const (
	WholeKey  = "v"
	EditKey   = "e"
	PinKey    = "p"
	StrikeKey = "s"
)

// Changes returns the keys that change this card. whole is true while it shows every byte.
func Changes(card *events.Card, whole bool) (changes []Choice) {
	if IsShared(card) {
		changes = append(changes, Choice{Key: StrikeKey, Label: "strike some"})
	}
	if card.Editable != "" {
		changes = append(changes, Choice{Key: EditKey, Label: "edit"})
	}
	if card.Pinnable && card.Pinned {
		changes = append(changes, Choice{Key: PinKey, Label: "repair"})
	} else if card.Pinnable {
		changes = append(changes, Choice{Key: PinKey, Label: "pin as written"})
	}
	switch {
	case len(card.Requests) == 0:
	case IsLongPlan(card):
		changes = append(changes, Choice{Key: WholeKey, Label: "view requests"})
	case whole:
		changes = append(changes, Choice{Key: WholeKey, Label: "view less"})
	default:
		changes = append(changes, Choice{Key: WholeKey, Label: "view all"})
	}
	return changes
}

// ChoiceLines lays out a card's keys, never splitting one from its label.
func ChoiceLines(choices []Choice, width int) []screen.Text {
	var items []screen.Text
	for _, choice := range choices {
		items = append(items, screen.Join(screen.Escape(choice.Key).Styled(screen.Bold), screen.Spaces(1), screen.Escape(choice.Label)))
	}
	return Flow(items, width)
}

// Flow puts as many items on each line as fit, and splits none.
func Flow(items []screen.Text, width int) (lines []screen.Text) {
	for _, item := range items {
		if last := len(lines) - 1; last >= 0 && lines[last].Width()+2+item.Width() <= width {
			lines[last] = screen.Join(lines[last], screen.Spaces(2), item)
		} else {
			lines = append(lines, item)
		}
	}
	return lines
}

// CardContent returns what the tester is asked. Unless whole is set, secrets
// stand as markers, and the lines that are as they were captured are only counted.
func CardContent(card *events.Card, whole bool, width int) []screen.Text {
	switch card.Subject {
	case events.SendAll:
		if card.Client != "" {
			const warning = "In OFF, this and every other MCP client gets cookies, credentials and hosts, and may pass them on."
			return screen.Fixed(warning).Wrap(width)
		}
		return screen.Fixed("In OFF, cookies, credentials and hosts leave this machine, those of earlier turns too.").Wrap(width)
	case events.SendSuspects:
		return append(screen.Fixed("This looks like a secret, and no rule hid it:").Wrap(width), Suspects(card.Suspects, width)...)
	}
	if IsShared(card) {
		return sharedContent(card, whole, width)
	}
	if IsLongPlan(card) {
		return longPlanContent(card, width)
	}
	lines := destination(card, width)
	say := func(texts []string, style screen.Style) {
		for _, text := range texts {
			lines = append(lines, screen.Escape(text).Styled(style).Wrap(width)...)
		}
	}
	for _, warning := range card.Warnings {
		say([]string{"warning: " + warning}, screen.Red|screen.Bold)
	}
	lines = append(lines, argumentLines(card, width)...)
	lines = append(lines, firstRequest(card, whole, width)...)
	say(card.Secrets, screen.Cyan)
	say(card.Remarks, screen.Yellow)
	lines = append(lines, otherRequests(card, whole, width)...)
	if len(lines) == 0 {
		say([]string{"no arguments"}, screen.Faint)
	}
	if card.AllReads {
		say([]string{"a and d stand for every read of " + WhatReadsCover + " in this chat"}, screen.Faint)
	}
	return lines
}

func argumentLines(card *events.Card, width int) (lines []screen.Text) {
	for _, argument := range card.Arguments {
		name := screen.Escape(argument.Name + ": ").Styled(screen.Cyan)
		lines = append(lines, breakWithMarks(screen.Join(name, screen.Escape(argument.Value)), width)...)
	}
	return lines
}

func destinationWithVerdict(to string, inScope bool) screen.Text {
	verdict := screen.Fixed("in scope").Styled(screen.Green)
	if !inScope {
		verdict = screen.Fixed("no scope is set").Styled(screen.Yellow | screen.Bold)
	}
	return screen.Join(screen.Fixed("to "), screen.Escape(to).Styled(screen.Bold), screen.Fixed(" · "), verdict)
}

func destination(card *events.Card, width int) []screen.Text {
	if len(card.Requests) == 0 {
		return nil
	}
	line := destinationWithVerdict(card.Requests[0].Destination, card.InScope)
	if len(card.Requests) > 1 {
		line = screen.Join(screen.Escape(screen.Count(len(card.Requests), "request")+" ").Styled(screen.Yellow|screen.Bold), line)
	}
	// The comparison names the captured exchange too, so here it is left out unless it fits on the line.
	if from := screen.Join(line, screen.Format(" · from #%d", card.From)); card.From != 0 && from.Width() <= width {
		line = from
	}
	return line.Wrap(width)
}

// Suspects shows each likely secret after the text that leads up to it.
func Suspects(suspects []privacy.Suspect, width int) (lines []screen.Text) {
	for _, s := range suspects {
		line := screen.Join(screen.Escape(s.Before).Styled(screen.Faint), screen.Escape(s.Value).Styled(screen.Yellow|screen.Bold))
		lines = append(lines, breakWithMarks(line, width)...)
	}
	return lines
}

// breakWithMarks marks where a line was broken, or the rest of a long header could pass for another.
func breakWithMarks(line screen.Text, width int) []screen.Text {
	if line.Width() <= width {
		return []screen.Text{line}
	}
	pieces := line.Break(width - 1)
	for i := range len(pieces) - 1 {
		pieces[i] = screen.Join(pieces[i], screen.Fixed("↩").Styled(screen.Faint))
	}
	return pieces
}

// CardBox draws the box around lines, with note in its bottom edge.
func CardBox(card *events.Card, mode privacy.Mode, lines []screen.Text, note screen.Text, width int) []screen.Text {
	const edge = screen.Magenta
	side, rule, pill := screen.Fixed("│").Styled(edge), screen.Fixed("─").Styled(edge), Pill(mode)
	corner := func(mark string) screen.Text { return screen.Escape(mark).Styled(edge) }
	room := width - pill.Width() - 2
	title := cardTitle(card, room)
	top := screen.Join(corner("╭"), title, rule.Repeat(room-title.Width()), pill, corner("╮"))
	box := []screen.Text{top}
	for _, line := range lines {
		box = append(box, screen.Join(side, screen.Spaces(1), line.Pad(width-CardMargin), screen.Spaces(1), side))
	}
	note = note.Truncate(width - 2)
	return append(box, screen.Join(corner("╰"), note, rule.Repeat(width-2-note.Width()), corner("╯")))
}

// cardTitle names the tool and its tier, in fewer words when room is short.
func cardTitle(card *events.Card, room int) screen.Text {
	if card.Subject != events.RunTool {
		titles := map[events.Subject]string{
			events.SendSuspects: " tripwire ",
			events.SendAll:      " not a local backend ",
			events.Overspend:    " budget ",
			events.GoOn:         " a long turn ",
		}
		if card.Client != "" {
			titles[events.SendAll] = " OFF for clients "
		}
		return screen.Escape(titles[card.Subject]).Styled(screen.Bold).Truncate(room)
	}
	tiers := []string{"asks every time", "each time"}
	if card.Standing {
		tiers = []string{"asks first", "asks"}
	}
	name := card.Tool
	if IsShared(card) {
		name = screen.Count(len(card.Sends), "send")
	}
	var title screen.Text
	for _, tier := range tiers {
		title = screen.Join(screen.Escape(" "+name).Styled(screen.Bold), screen.Escape(" · "+tier+" "))
		if title.Width() <= room {
			break
		}
	}
	return title.Truncate(room)
}
