package decode

import (
	"belay/privacy/internal/word"
)

const notBase64 = 0xff

// sextets gives each byte's value in either base64 alphabet.
var sextets = func() (table [256]byte) {
	for c := range table {
		table[c] = notBase64
	}
	for i, c := range []byte("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/") {
		table[c] = byte(i)
	}
	table['-'], table['_'] = table['+'], table['/']
	return table
}()

// isText reports whether each of the last n bytes of v could be part of UTF-8 text.
func isText(v uint64, n int) bool {
	for ; n > 0; n, v = n-1, v>>8 {
		if c := byte(v); c < ' ' && c != '\n' && c != '\r' && c != '\t' || c == 0x7f {
			return false
		}
	}
	return true
}

func groupIsText(group []byte) bool {
	var v uint64
	for _, c := range group[:4] {
		v = v<<6 | uint64(sextets[c])
	}
	return isText(v, 3)
}

// FindBase64 reads the run of base64 characters at start, and returns where the run ends. It calls found
// for each range in it that decodes to text. It tries all four alignments, since base64 gets joined to paths
// and prefixes, and text gets embedded in binary formats.
func FindBase64(text []byte, start int, found func(start, end int)) int {
	var v uint64 // its low six bytes are the last eight characters, decoded
	// Each alignment has its own position, so that a chance match at a wrong alignment cannot shorten the right one.
	reached := [4]int{start, start, start, start}
	for i := start; ; i++ {
		if i == len(text) || sextets[text[i]] == notBase64 {
			return i
		}
		v = v<<6 | uint64(sextets[text[i]])
		if v&0x808080808080 == 0 && i-7 >= reached[i&3] && isText(v, 6) {
			from, to := widen(text, i-7, i+1, reached[i&3])
			found(from, pastPadding(text, to))
			reached[i&3] = to
		}
	}
}

// widen extends a range over the groups of four that decode to text, and over one more on each side,
// in which the text may start or end.
func widen(text []byte, from, to, floor int) (int, int) {
	for more := true; more && from-4 >= floor; from -= 4 {
		more = groupIsText(text[from-4:])
	}
	for {
		next := word.Skip(text[:min(len(text), to+4)], to, word.Alnum|word.Dash|word.Slash)
		if next < to+4 || !groupIsText(text[to:]) {
			return from, next
		}
		to = next
	}
}

func pastPadding(text []byte, end int) int {
	for n := 0; n < 2 && word.At(text, end) == '='; n++ {
		end++
	}
	return end
}

// AppendBase64 decodes a range that FindBase64 reported.
func AppendBase64(to, encoded []byte) []byte {
	var v, bits uint32
	for _, c := range encoded {
		if sextets[c] == notBase64 {
			continue
		}
		v = v<<6 | uint32(sextets[c])
		bits += 6
		if bits >= 8 {
			bits -= 8
			to = append(to, byte(v>>bits))
		}
	}
	return to
}

// FindHex calls found for each range of hex digits, between start and end, that decodes to eight or more characters of text.
func FindHex(text []byte, start, end int, found func(start, end int)) {
	const shortest = 16
	// Most hex is not text. Testing one pair of digits in every 16 is enough to see that.
	isText := func(i int) bool { return i+1 < end && isHexOfText(text[i], text[i+1]) }
	for i := start + shortest - 2; i < end; i += shortest {
		from := i + 2
		for from > start && isText(from-2) {
			from -= 2
		}
		for isText(i) {
			i += 2
		}
		if i-from >= shortest {
			found(from, i)
		}
	}
}

func isHexOfText(high, low byte) bool {
	return high-'2' < 6 && word.Hex(low) || high == '0' && (low == '9' || low|0x20 == 'a' || low|0x20 == 'd')
}
