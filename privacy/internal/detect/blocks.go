package detect

import "belay/privacy/internal/word"

// The hot loop. It turns each block of text into masks, with no branch for each
// byte, and the scanner then visits only the bits that are set. The highest bit
// is the block's first byte.

const (
	blockSize = 32
	// longRun is the length from which a word may be a secret, or base64, by itself.
	longRun = 10
)

// A stopTable has a bit for the bytes of words, and one, a block higher, for those to stop at.
type stopTable [256]uint64

var stopsWithoutHosts, stopsWithHosts = newStopTable(`:=<([%&\B`), newStopTable(`:=<([%&\B.`)

func newStopTable(stops string) (table stopTable) {
	for c := range table {
		if word.Is(byte(c), word.Alnum|word.Dash) {
			table[c] = 1
		}
	}
	for _, c := range []byte(stops) {
		table[c] |= 1 << blockSize
	}
	return table
}

func classify(text []byte, t *stopTable) (stops uint32, inWords uint64) {
	if len(text) < blockSize {
		var padded [blockSize]byte
		copy(padded[:], text)
		text = padded[:]
	}
	var masks uint64
	for i, b := 0, (*[blockSize]byte)(text); i < blockSize-7; i += 8 {
		high := ((t[b[i]]*2+t[b[i+1]])*2+t[b[i+2]])*2 + t[b[i+3]]
		low := ((t[b[i+4]]*2+t[b[i+5]])*2+t[b[i+6]])*2 + t[b[i+7]]
		masks = masks<<8 + high<<4 + low
	}
	return uint32(masks >> blockSize), uint64(uint32(masks))
}

// longWords marks the byte at which each word reaches longRun, given the masks of the last two blocks.
func longWords(inWords uint64) uint32 {
	two := inWords & (inWords >> 1)
	four := two & (two >> 2)
	return uint32(four & (four >> 4) & (two >> 8) &^ (inWords >> longRun))
}
