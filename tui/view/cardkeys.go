package view

import (
	"strings"

	"belay/agent/events"
	"belay/internal/screen"
)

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
		return []Choice{choice("h", "hide it", events.Hide), choice("s", "send as it is", events.Approve), cancel}
	case card.Subject == events.SendAll:
		return []Choice{choice("y", "go on in OFF", events.Approve), cancel}
	case card.Subject == events.Overspend:
		return []Choice{choice("y", "send this one", events.Approve), cancel}
	case card.Subject == events.GoOn:
		return []Choice{choice("y", "go on", events.Approve), choice("n", "sum up and end", events.Deny)}
	case IsShared(card):
		return sharedChoices(card)
	case !card.Standing:
		return []Choice{choice("y", "approve", events.Approve), deny}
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
		changes = append(changes, Choice{Key: PinKey, Label: "pin"})
	}
	switch {
	case card.Subject != events.RunTool:
	case IsLongPlan(card):
		changes = append(changes, Choice{Key: WholeKey, Label: "list requests"})
	case whole:
		changes = append(changes, Choice{Key: WholeKey, Label: "less"})
	default:
		changes = append(changes, Choice{Key: WholeKey, Label: "details"})
	}
	return changes
}

// ChoiceLines lays out a card's keys, never splitting one from its label. Rather than take a third line,
// it shortens the standing approval, which follows "approve once".
func ChoiceLines(choices []Choice, width int) []screen.Text {
	var full, short []screen.Text
	for _, choice := range choices {
		key := screen.Escape(choice.Key + " ").Styled(screen.Cyan | screen.Bold)
		full = append(full, screen.Join(key, screen.Escape(choice.Label)))
		if choice.Decision == events.ApproveForChat {
			choice.Label = strings.TrimPrefix(choice.Label, "approve ")
		}
		short = append(short, screen.Join(key, screen.Escape(choice.Label)))
	}
	if lines := Flow(full, width); len(lines) <= 2 {
		return lines
	}
	return Flow(short, width)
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
