package view

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	"belay/agent/events"
	"belay/internal/httpmsg"
	"belay/internal/screen"
)

// WarningLines returns the lines of each of a card's warnings.
func WarningLines(card *events.Card, width int) (all [][]screen.Text) {
	for _, warning := range warningsOf(card) {
		all = append(all, hung(warningMark(), screen.Escape(warning).Styled(screen.Bold), width))
	}
	return all
}

func warningMark() screen.Text { return screen.Fixed("!").Styled(screen.Yellow | screen.Bold) }

// warningsOf returns what is unusual in a card: what the call's tool warns of, and what its destinations show.
func warningsOf(card *events.Card) []string {
	switch {
	case card.Subject == events.SendAll && card.Client != "":
		return []string{"this and every other MCP client gets cookies, credentials and hosts, and may pass them on"}
	case card.Subject == events.SendAll:
		return []string{"cookies, credentials and hosts leave this machine, those of earlier turns too"}
	}
	warnings := slices.Clone(card.Warnings)
	if IsShared(card) {
		for i, warning := range warnings {
			warnings[i] = sendsWith(card, warning) + warning
		}
	}
	if len(card.Requests) > 0 && !card.InScope {
		warnings = append(warnings, "no scope is set; check the destination")
	}
	if slices.ContainsFunc(Destinations(card), isUnencrypted) {
		warnings = append(warnings, "plain HTTP: readable on the network")
	}
	return warnings
}

// sendsWith names the sends of a shared card that have a warning, unless all that are not struck have it.
func sendsWith(card *events.Card, warning string) string {
	var numbers []string
	for i, send := range card.Sends {
		if !card.Struck.Has(i) && slices.Contains(send.Warnings, warning) {
			numbers = append(numbers, fmt.Sprint(i+1))
		}
	}
	switch len(numbers) {
	case len(card.Sends) - card.Struck.Count():
		return ""
	case 1:
		return "send " + numbers[0] + ": "
	}
	return "sends " + strings.Join(numbers, ", ") + ": "
}

// isUnencrypted reports whether a destination is reached over a network without TLS.
func isUnencrypted(destination string) bool {
	if !strings.HasPrefix(destination, "http://") {
		return false
	}
	to, err := url.Parse(destination)
	return err != nil || !httpmsg.IsLoopback(to.Hostname())
}
