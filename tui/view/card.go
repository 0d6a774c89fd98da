package view

import (
	"slices"
	"strings"

	"belay/agent/events"
	"belay/internal/access"
	"belay/internal/screen"
	"belay/privacy"
)

// A card says, in this order: what will happen (its Title), to whom, as which user, what differs (its body), and what is
// unusual (its Warnings). Only belay's own words and marks start in its first column. So no request, argument or name can
// pass for a line of the card's.

// CardContent returns a card's body and its warnings, for a front end that shows all of it at once.
func CardContent(card *events.Card, whole bool, width int) []screen.Text {
	return append(CardBody(card, whole, width), slices.Concat(WarningLines(card, width)...)...)
}

// CardBody returns what the tester is asked, but for the warnings. Unless whole is set, secrets
// stand as markers, and the lines that are as they were captured are only counted.
func CardBody(card *events.Card, whole bool, width int) []screen.Text {
	switch {
	case card.Subject == events.SendSuspects:
		return append(screen.Fixed("This looks like a secret, and is about to go to the model:").Wrap(width),
			quoted(Suspects(card.Suspects, width-Indent))...)
	case card.Subject == events.SendAll && card.Client != "":
		return screen.Fixed("The privacy mode is OFF, so nothing is hidden from MCP clients.").Wrap(width)
	case card.Subject == events.SendAll:
		return screen.Fixed("The privacy mode is OFF, and the model is not on this machine.").Wrap(width)
	case card.Subject != events.RunTool:
		return screen.Escape(strings.Join(card.Remarks, " ")).Wrap(width)
	case IsShared(card):
		return sharedBody(card, whole, width)
	case whole && !IsLongPlan(card):
		return slices.Concat(destinationLines(card, width), requestsInFull(card, width), Details(card, width))
	}
	return slices.Concat(destinationLines(card, width), secretsLines(card, width), particulars(card, width))
}

// particulars returns what a call does, once it is said where it goes and as whom.
func particulars(card *events.Card, width int) []screen.Text {
	asked := slices.Concat(remarks(width, card.Overview...), argumentsInBrief(card, width))
	requests, about := requestsInBrief(card, width), slices.Concat(repairLines(card, width), remarks(width, card.Remarks...))
	if len(card.Requests) > 1 { // what sums them up must not stand below them all
		return slices.Concat(asked, about, requests)
	}
	return slices.Concat(asked, requests, about)
}

// Details returns what a card keeps a key away, besides its requests: the tool and its tier,
// the exact arguments, and what each marker stands for.
func Details(card *events.Card, width int) []screen.Text {
	tier := "asks every time"
	if card.Standing {
		tier = "asks first"
	}
	tool := screen.Join(screen.Fixed("tool "), screen.Escape(card.Tool).Styled(screen.Bold), screen.Escape(" · "+tier))
	lines := slices.Concat(fact(tool, width), argumentsInFull(card, width), remarks(width, card.Remarks...))
	for _, secret := range card.Secrets {
		lines = append(lines, remarks(width, secret.String())...)
	}
	if card.AllReads {
		lines = append(lines, remarks(width, "a and d answer for every read of "+WhatReadsCover+" in this chat")...)
	}
	return lines
}

func destinationLines(card *events.Card, width int) (lines []screen.Text) {
	if server, _, isExternal := externalTool(card); isExternal {
		return fact(screen.Join(screen.Fixed("to the MCP server "), screen.Escape(server).Styled(screen.Bold)), width)
	}
	for _, to := range Destinations(card) {
		line := screen.Join(screen.Fixed("to "), screen.Escape(to).Styled(screen.Bold))
		if card.InScope {
			line = screen.Join(line, screen.Fixed(" · ").Styled(screen.Faint), screen.Fixed("in scope").Styled(screen.Green))
		}
		lines = append(lines, fact(line, width)...)
	}
	return lines
}

// usersOf returns whose credentials a card's requests carry, each user once, and whether any request has no login.
func usersOf(card *events.Card) (names []string, anyWithout bool) {
	for _, r := range card.Requests {
		anyWithout = anyWithout || r.User == access.Nobody
		if r.User != "" && r.User != access.Nobody && !slices.Contains(names, r.User) {
			names = append(names, r.User)
		}
	}
	return names, anyWithout
}

func anyOfUnknownUser(card *events.Card) bool {
	return slices.ContainsFunc(card.Requests, func(r events.Request) bool { return r.User == "" })
}

// secretsLines counts the secrets that a card's requests carry, as in "with alice's 3 cookies, and 1 password".
// It names an owner for the cookies alone, since a token in a URL or a body may be anyone's.
func secretsLines(card *events.Card, width int) []screen.Text {
	const cookie = "cookie"
	var kinds, parts []string
	counts := map[string]int{}
	for _, secret := range card.Secrets {
		if counts[secret.Kind] == 0 && secret.Kind != cookie {
			kinds = append(kinds, secret.Kind)
		}
		counts[secret.Kind]++
	}
	names, _ := usersOf(card)
	switch cookies := screen.Count(counts[cookie], cookie); {
	case counts[cookie] == 0:
	case len(names) == 0:
		parts = append(parts, cookies)
	case anyOfUnknownUser(card):
		parts = append(parts, cookies+", including those of "+listed(names))
	case len(names) == 1:
		parts = append(parts, names[0]+"'s "+strings.TrimPrefix(cookies, "1 "))
	default:
		parts = append(parts, cookies+" of "+listed(names))
	}
	for _, kind := range kinds {
		parts = append(parts, countOfSecrets(counts[kind], kind))
	}
	if len(parts) > 2 {
		parts = []string{parts[0], listed(parts[1:])}
	}
	text := "with " + strings.Join(parts, ", plus ")
	switch {
	case len(parts) == 0 && len(names) == 0:
		return nil
	case len(parts) == 0:
		text = "with the credentials of " + listed(names)
	case counts[cookie] == 0 && len(names) > 0:
		text = "as " + listed(names) + ", " + text
	}
	return fact(screen.Escape(text), width)
}

func countOfSecrets(n int, kind string) string {
	switch {
	case kind == "value":
		return screen.Count(n, "hidden value")
	case n > 1 && strings.HasSuffix(kind, "s"):
		return screen.Count(n, kind+"e")
	}
	return strings.Replace(screen.Count(n, kind), "date of births", "dates of birth", 1)
}

// listed joins words as in "a, b and c".
func listed(words []string) string {
	last := len(words) - 1
	if last < 1 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:last], ", ") + " and " + words[last]
}

// fact wraps a line that starts with belay's own words. The rest of it is indented.
func fact(line screen.Text, width int) []screen.Text {
	if line.Width() <= width {
		return []screen.Text{line}
	}
	lines := line.Wrap(width - Indent)
	return append(lines[:1:1], Hang(screen.Text{}, lines[1:])...)
}

func hung(mark, text screen.Text, width int) []screen.Text {
	return Hang(mark, text.Wrap(width-Indent))
}

func remarks(width int, texts ...string) (lines []screen.Text) {
	for _, text := range texts {
		lines = append(lines, hung(screen.Fixed("•").Styled(screen.Faint), screen.Escape(text), width)...)
	}
	return lines
}

// quoted puts a bar before lines that belay has not written.
func quoted(lines []screen.Text) []screen.Text {
	for i, line := range lines {
		lines[i] = screen.Join(screen.Fixed("┆ ").Styled(screen.Faint), line)
	}
	return lines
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
