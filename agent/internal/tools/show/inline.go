package show

import (
	"unicode"
	"unicode/utf8"

	"belay/privacy"
)

// Inline returns untrusted text in a form that cannot end the line, the double quotes or the tag that it stands in.
// Characters that nobody sees, in which a model could still read a message, become spaces.
func Inline(text privacy.Clean) privacy.Clean {
	var parts []privacy.Clean
	whole, from := text.String(), 0
	for at, r := range whole {
		var with privacy.Clean
		switch {
		case r == '<':
			with = privacy.Fixed("&lt;")
		case r == '"':
			with = privacy.Fixed("'")
		case IsUnseen(r):
			with = privacy.Fixed(" ")
		default:
			continue
		}
		parts = append(parts, text.Slice(from, at-from), with)
		from = at + utf8.RuneLen(r)
	}
	return privacy.Join(append(parts, text.Slice(from, len(whole)))...)
}

// IsUnseen reports whether a character other than the space leaves no mark on a screen.
func IsUnseen(r rune) bool {
	return !unicode.IsPrint(r) || unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}
