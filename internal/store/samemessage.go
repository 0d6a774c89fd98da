package store

import "bytes"

// SameMessage reports whether two texts can be what Burp showed of one message at different times.
// A partial one counts up to its cut, or up to the first value that burp-ai-agent hid.
func SameMessage(a []byte, aPartial bool, b []byte, bPartial bool) bool {
	if aPartial {
		a = beforeMarks(a)
	}
	if bPartial {
		b = beforeMarks(b)
	}
	return bytes.Equal(a, b) || aPartial && bytes.HasPrefix(b, a) || bPartial && bytes.HasPrefix(a, b)
}

// beforeMarks also drops the spaces and the quote before a mark, which burp-ai-agent writes anew.
func beforeMarks(message []byte) []byte {
	pieces := splitAtMarks(message, true).pieces
	if len(pieces) == 1 {
		return message
	}
	return bytes.TrimRight(pieces[0], ` "`)
}
