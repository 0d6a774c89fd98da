package layer

import (
	"encoding/hex"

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

// Base64 reports each stretch that decodes to text in the base64 at start, and
// returns where that ends. It tries every alignment, since base64 gets joined
// to paths and prefixes, and text gets embedded in binary formats.
func Base64(text []byte, start int, found func(start, end int)) int {
	var v uint64 // ends in the last six bytes, at the alignment that ends here
	// Each alignment goes by itself, so that a chance stretch at a wrong one takes nothing from the right one.
	reached := [4]int{start, start, start, start}
	for i := start; ; i++ {
		if i == len(text) || sextets[text[i]] == notBase64 {
			return i
		}
		v = v<<6 | uint64(sextets[text[i]])
		if v&0x808080808080 == 0 && i-7 >= reached[i&3] && isText(v, 6) {
			from, to := widen(text, i-7, i+1, reached[i&3])
			found(from, padded(text, to))
			reached[i&3] = to
		}
	}
}

// widen takes in the text on both sides, and the groups in which it starts and ends.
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

func padded(text []byte, end int) int {
	for n := 0; n < 2 && word.At(text, end) == '='; n++ {
		end++
	}
	return end
}

// AppendBase64 decodes a stretch that Base64 reported.
func AppendBase64(to, stretch []byte) []byte {
	var v, bits uint32
	for _, c := range stretch {
		if sextets[c] == notBase64 {
			continue
		}
		if v, bits = v<<6|uint32(sextets[c]), bits+6; bits >= 8 {
			bits -= 8
			to = append(to, byte(v>>bits))
		}
	}
	return to
}

// Hex reports each stretch of hex digits, from start to end, that decodes to eight or more characters of text.
func Hex(text []byte, start, end int, found func(start, end int)) {
	const shortest = 16
	// Most hex is no text, which one pair in each shortest stretch shows.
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

// AppendHex decodes a stretch that Hex reported.
func AppendHex(to, stretch []byte) []byte {
	to, _ = hex.AppendDecode(to, stretch)
	return to
}
