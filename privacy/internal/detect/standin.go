package detect

import (
	"cmp"
	"slices"

	"belay/privacy/internal/word"
)

// A stand-in is a marker such as [REDACTED:k3f7a2mq4x] or a host's alias. The rules must
// recognise both, so that redacting a redacted text changes nothing.

// HandleLength is the length of a marker's handle, and aliasLength that of a host's alias.
const (
	HandleLength = 10
	aliasLength  = len("host-0123456789ab.local")
)

// markers has the marker without a handle for each kind. A kind that has none of its own takes the first.
var markers = [RecordID + 1]string{
	0: "[REDACTED]", Cookie: "[STRIPPED]", JWT: "[JWT_REDACTED]", Email: "[EMAIL]", Phone: "[PHONE]", Card: "[CARD]", IBAN: "[IBAN]",
	NationalID: "[NATIONAL_ID]", Birth: "[BIRTH_DATE]", Address: "[ADDRESS]", Name: "[NAME]",
}

// Marker returns the kind's marker, without a handle.
func (k Kind) Marker() string { return cmp.Or(markers[k], markers[0]) }

// markerLength returns the length of the marker that starts input, or 0.
func markerLength(input []byte) int {
	if word.At(input, 0) != '[' || !word.Is(word.At(input, 1), word.Upper) {
		return 0
	}
	end := word.Skip(input[:min(len(input), 16)], 1, word.Upper|word.Dash)
	if !slices.Contains(markers[:], string(input[:end])+"]") {
		return 0
	}
	handleEnd := end + 1 + HandleLength
	if word.At(input, end) == ':' && handleEnd < len(input) && word.Only(input[end+1:handleEnd], word.Lower|word.Digit) {
		end = handleEnd
	}
	if word.At(input, end) != ']' {
		return 0
	}
	return end + 1
}

func isMarker(v []byte) bool { return len(v) > 0 && markerLength(v) == len(v) }

// isOnlyStandIns reports whether a value consists of stand-ins, with too little around them to be a secret.
func isOnlyStandIns(v []byte) bool {
	const most = 5
	found, others := false, 0
	for i := 0; i < len(v) && others <= most; i++ {
		switch c := v[i]; {
		case c == '[' && markerLength(v[i:]) > 0:
			found = true
			i += markerLength(v[i:]) - 1
		case c == 'h' && IsAlias(v[i:min(len(v), i+aliasLength)]):
			found = true
			i += aliasLength - 1
		case word.Is(c, word.Alnum|word.NonASCII):
			others++
		}
	}
	return found && others <= most
}

// IsAlias reports whether w is a host's alias.
func IsAlias(w []byte) bool {
	return len(w) == aliasLength && word.Starts(w, "host-") && word.Ends(w, ".local") && word.HexOrUUID(w[5:17])
}

// StandInAround returns the marker or alias that a cut at offset at would split, or else the empty range there.
func StandInAround(input []byte, at int) (start, end int) {
	for start = at - 1; start >= max(0, at-len("[JWT_REDACTED:]")-HandleLength); start-- {
		end = start + markerLength(input[start:])
		if IsAlias(input[start:min(len(input), start+aliasLength)]) {
			end = start + aliasLength
		}
		if end > at {
			return start, end
		}
	}
	return at, at
}

// InStandIn reports whether the input from start to end lies within a marker or an alias.
func InStandIn(input []byte, start, end int) bool {
	for i := start; i >= max(0, end-len("[JWT_REDACTED:]")-HandleLength); i-- {
		if i+markerLength(input[i:]) >= end || end <= i+aliasLength && IsAlias(input[i:min(len(input), i+aliasLength)]) {
			return true
		}
	}
	return false
}
