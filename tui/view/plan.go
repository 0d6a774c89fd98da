package view

import (
	"slices"
	"strings"

	"belay/agent/events"
	"belay/internal/screen"
)

// IsLongPlan reports whether a card only sums up its requests. WholeKey then opens them on a screen of their own.
func IsLongPlan(card *events.Card) bool { return len(card.Overview) > 0 }

// Destinations returns where a card's requests go, each place once.
func Destinations(card *events.Card) (all []string) {
	for _, r := range card.Requests {
		if !slices.Contains(all, r.Destination) {
			all = append(all, r.Destination)
		}
	}
	return all
}

// RequestSummary returns a request's method and path, with markers for secrets, and withHost its destination too.
func RequestSummary(r events.Request, withHost bool) string {
	line, _, _ := strings.Cut(r.Masked, "\r\n")
	if version := strings.LastIndex(line, " HTTP/"); version >= 0 {
		line = line[:version]
	}
	if method, path, _ := strings.Cut(line, " "); withHost {
		_, place, _ := strings.Cut(r.Destination, "://")
		return method + " " + place + path
	}
	return line
}

// longPlanContent names every destination, since no request is in view to do so.
func longPlanContent(card *events.Card, width int) (lines []screen.Text) {
	for _, to := range Destinations(card) {
		lines = append(lines, destinationWithVerdict(to, card.InScope).Wrap(width)...)
	}
	// The rest of a wrapped line is indented, so that each fact can be told from the next at a glance.
	say := func(style screen.Style, texts ...string) {
		for _, text := range texts {
			lines = append(lines, Hang(screen.Fixed("·").Styled(style), screen.Escape(text).Styled(style).Wrap(width-Indent))...)
		}
	}
	lines = append(lines, argumentLines(card, width)...)
	say(0, card.Overview...)
	say(screen.Yellow, card.Remarks...)
	if len(card.Secrets) > 0 {
		say(screen.Cyan, "they carry "+screen.Count(len(card.Secrets), "secret"))
	}
	// The warnings come after the few lines that say what is asked, since many of them would push those out of view.
	if len(card.Warnings) > 0 {
		lines = append(lines, screen.Escape(screen.Count(len(card.Warnings), "warning")+":").Styled(screen.Red|screen.Bold))
	}
	say(screen.Red, card.Warnings...)
	return lines
}
