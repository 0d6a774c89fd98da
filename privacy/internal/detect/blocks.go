package detect

import "belay/privacy/internal/word"

// The functions in this file turn a block of text into the bit masks that the dispatcher walks.

const (
	blockSize = 32
	// longWord is the length from which a word may be a secret, or base64, by itself.
	longWord = 10
)

// A stopTable has bit 0 set for the bytes of words, and bit blockSize for the bytes to stop at.
type stopTable [256]uint64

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

// classify returns two masks for the block that starts input: its stops, and its bytes that belong to words.
func classify(input []byte, t *stopTable) (stops uint32, inWords uint64) {
	if len(input) < blockSize {
		var padded [blockSize]byte
		copy(padded[:], input)
		input = padded[:]
	}
	var masks uint64
	for i, b := 0, (*[blockSize]byte)(input); i < blockSize-7; i += 8 {
		high := ((t[b[i]]*2+t[b[i+1]])*2+t[b[i+2]])*2 + t[b[i+3]]
		low := ((t[b[i+4]]*2+t[b[i+5]])*2+t[b[i+6]])*2 + t[b[i+7]]
		masks = masks<<8 + high<<4 + low
	}
	return uint32(masks >> blockSize), uint64(uint32(masks))
}

// longWords marks the byte at which each word reaches the length longWord, given the masks of the last two blocks.
func longWords(inWords uint64) uint32 {
	two := inWords & (inWords >> 1)
	four := two & (two >> 2)
	return uint32(four & (four >> 4) & (two >> 8) &^ (inWords >> longWord))
}

// groupsOfFour marks the byte after a word of four bytes, one other byte, and a word of four or six.
func groupsOfFour(inWords uint64) uint32 {
	two := inWords & (inWords >> 1)
	afterFour := ^inWords & ((two & (two >> 2)) >> 1)
	four := afterFour &^ (inWords >> 5)
	six := afterFour & (two >> 5) &^ (inWords >> 7)
	return uint32(four&(four>>5) | six&(four>>7))
}
