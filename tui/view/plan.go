package view

import (
	"slices"
	"strings"

	"belay/agent/events"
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
