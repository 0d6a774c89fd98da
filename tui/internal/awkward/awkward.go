// Package awkward makes text for tests that is hard to draw: escapes, controls, wide and joined characters, and Markdown.
package awkward

import (
	"math/rand/v2"
	"strings"
)

// Text returns up to 60 awkward pieces, after one plain letter.
func Text(random *rand.Rand) string {
	pieces := []string{
		"\x1b[2J", "\x1b[31m", "\x1b]52;c;aGk=\a", "\x1b]8;;x\x1b\\", "\x1b", "\u009b1A", "\x9b",
		"\xff", "\x00", "\x7f", "\b", "\r", "\t", "&#27;[2J",
		"\u202e", "\u2066", "\u200f", "\u2028", "\u200d", "\ufe0f", "e\u0301",
		"שלום", "漢字かな", "👩\u200d👩\u200d👧", "❤\ufe0f", "🇳🇴", "ＷＩＤＥ",
		" ", " ", "\n", "\n\n", "word", strings.Repeat("long", 40), strings.Repeat("界", 70),
		"**", "`", "\n```\n", "\n> - ", "\n# ", "\n|a|b|\n|-|-|\n|",
	}
	text := "x"
	for range random.IntN(60) {
		text += pieces[random.IntN(len(pieces))]
	}
	return text
}
