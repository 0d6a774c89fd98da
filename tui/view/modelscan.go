package view

import (
	"fmt"

	"belay/agent/events"
	"belay/internal/screen"
)

// ScanDestination ends a sentence with who gets a model scan's traffic, and where that is.
func ScanDestination(start string, to events.Destination) Line {
	if to.Model != "" && to.Model != to.Backend {
		start += to.Backend + " "
	}
	line := Notice(start)
	line.Text = screen.Join(line.Text, Backend(to))
	return line
}

// ScanFraction returns how many exchanges a model scan has dealt with, of how many.
func ScanFraction(p events.ScanProgress) string {
	done := p.Scanned + p.Cached + p.Lost
	return fmt.Sprintf("%d/%d", done, done+p.Queued)
}

// ScanCounts says all that a model scan has done.
func ScanCounts(p events.ScanProgress) string {
	text := fmt.Sprintf("%s read in %s, %s", Count(p.Scanned, "exchange"), Count(p.Calls, "call"), Count(p.Found, "finding"))
	for _, more := range []struct {
		n    int
		what string
	}{{p.Queued, "queued"}, {p.Cached, "read before"}, {p.Lost, "left without a usable answer"}} {
		if more.n > 0 {
			text += fmt.Sprintf("; %d %s", more.n, more.what)
		}
	}
	if p.Dropped > 0 {
		text += "; " + Count(p.Dropped, "claim") + " dropped as unsure or without evidence"
	}
	return text
}
