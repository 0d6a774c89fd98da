package detect

import "belay/privacy/internal/word"

// HandleLength is the length of a marker's handle, and aliasLength that of a host's alias.
const (
	HandleLength = 10
	aliasLength  = len("host-0123456789ab.local")
)

// markerLength returns the length of the marker that starts text, or 0.
func markerLength(text []byte) int {
	if word.At(text, 0) != '[' || !word.Is(word.At(text, 1), word.Upper) {
		return 0
	}
	end := word.Skip(text[:min(len(text), 16)], 1, word.Upper|word.Dash)
	if name := string(text[1:end]); name != "REDACTED" && name != "STRIPPED" && name != "JWT_REDACTED" {
		return 0
	}
	if handled := end + 1 + HandleLength; word.At(text, end) == ':' && handled < len(text) && word.Only(text[end+1:handled], word.Lower|word.Digit) {
		end = handled
	}
	if word.At(text, end) != ']' {
		return 0
	}
	return end + 1
}

func isMarker(v []byte) bool { return len(v) > 0 && markerLength(v) == len(v) }

// isHidden reports whether a value is stand-ins, with too little around them to be a secret.
func isHidden(v []byte) bool {
	const most = 5
	found, others := false, 0
	for i := 0; i < len(v) && others <= most; i++ {
		switch c := v[i]; {
		case c == '[' && markerLength(v[i:]) > 0:
			found, i = true, i+markerLength(v[i:])-1
		case c == 'h' && IsAlias(v[i:min(len(v), i+aliasLength)]):
			found, i = true, i+aliasLength-1
		case word.Is(c, word.Alnum|word.High):
			others++
		}
	}
	return found && others <= most
}

// IsAlias reports whether w is a host's alias.
func IsAlias(w []byte) bool {
	return len(w) == aliasLength && word.Starts(w, "host-") && word.Ends(w, ".local") && word.Identifier(w[5:17])
}

// InStandIn reports whether the text from start to end lies within a marker or an alias.
func InStandIn(text []byte, start, end int) bool {
	for i := start; i >= max(0, end-len("[JWT_REDACTED:]")-HandleLength); i-- {
		if i+markerLength(text[i:]) >= end || end <= i+aliasLength && IsAlias(text[i:min(len(text), i+aliasLength)]) {
			return true
		}
	}
	return false
}
