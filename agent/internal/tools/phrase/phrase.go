// Package phrase has the turns of phrase that the cards and results of long plans share.
package phrase

import (
	"fmt"
	"math"
	"strings"
)

// List joins words as in "a, b and c".
func List(words []string) string {
	if len(words) < 2 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:len(words)-1], ", ") + " and " + words[len(words)-1]
}

// Count returns a number with the noun that fits it.
func Count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprint(n, " ", many)
}

// Pace says how fast requests are sent, and how long that takes.
func Pace(requests int, rate float64) string {
	seconds := float64(requests) / rate
	takes := fmt.Sprintf("%.0f minutes", seconds/60)
	if seconds < 100 {
		takes = Count(max(1, int(math.Round(seconds))), "second", "seconds")
	}
	return fmt.Sprintf("about %s at %g a second, slower after a 429", takes, rate)
}
