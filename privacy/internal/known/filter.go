package known

import (
	"encoding/binary"
	"math/bits"
)

// A filter rules out nearly every position of a text as the start of a value, while it reads only one position
// in each stride. It is a Bloom filter of the windows at each value's first few offsets. Each 64-bit word has
// a 16-bit lane for each of those offsets, so a hit also says where the value would start.
type filter struct {
	window, stride int
	words          []uint64
	values         int
}

// newFilters gives longer values the longer strides. An empty filter costs nothing.
func newFilters() []filter {
	return []filter{{window: 8, stride: 4}, {window: Shortest, stride: 3}, {window: Shortest, stride: 1}}
}

const (
	laneWidth = 16
	lanes     = 0x0001000100010001
)

func (f *filter) fits(length int) bool { return length >= f.window+f.stride-1 }

func (f *filter) full() bool { return f.values > len(f.words) }

func (f *filter) grow() { f.words = make([]uint64, max(1024, 1<<bits.Len(uint(f.values)))) }

// load returns the first eight bytes of text, or as many as it has, with letter case removed.
func load(text []byte) uint64 {
	if len(text) >= 8 {
		return binary.LittleEndian.Uint64(text) | caseBits
	}
	var padded [8]byte
	copy(padded[:], text)
	return binary.LittleEndian.Uint64(padded[:]) | caseBits
}

// multiplier returns the factor that hashes a window, and shifts out the bytes after it.
func (f *filter) multiplier() uint64 { return 0x9e3779b97f4a7c15 << (64 - 8*f.window) }

// patterns are the ways to set three bits of a lane, the same in every lane.
var patterns = func() (table [256]uint64) {
	for i := range table {
		first := i % laneWidth
		table[i] = lanes * (1<<first | 1<<((first+1+i/laneWidth%4)%laneWidth) | 1<<((first+5+i/64*2)%laneWidth))
	}
	return table
}()

// probe returns the word that a hash selects, and the bits that it sets there.
func probe(words []uint64, h uint64) (*uint64, uint64) {
	index, rest := bits.Mul64(h, uint64(len(words)))
	return &words[index], patterns[rest>>56]
}

// matches returns the top bit of each lane that has the whole pattern.
func matches(word *uint64, pattern uint64) uint64 {
	const low = lanes * (1<<(laneWidth-1) - 1)
	missing := pattern &^ *word
	return ^(missing&low + low | missing | low)
}

func (f *filter) add(v []byte) {
	for offset := range f.stride {
		word, pattern := probe(f.words, load(v[offset:])*f.multiplier())
		*word |= pattern & ((1<<laneWidth - 1) << (laneWidth * offset))
	}
}

// next returns the first sampled position from i on that may lie in the start of
// a value, and a bit for each lane that says so. At the end of the text no bit is set.
func (f *filter) next(text []byte, i int) (int, uint64) {
	words, multiplier, stride := f.words, f.multiplier(), f.stride
	for ; i+8 <= len(text); i += stride {
		if hits := matches(probe(words, (binary.LittleEndian.Uint64(text[i:i+8])|caseBits)*multiplier)); hits != 0 {
			return i, hits
		}
	}
	for ; i+f.window <= len(text); i += stride {
		if hits := matches(probe(words, load(text[i:])*multiplier)); hits != 0 {
			return i, hits
		}
	}
	return i, 0
}

// starts calls try for each position at which a value may start, in order.
func (f *filter) starts(text []byte, try func(int)) {
	for i, hits := f.next(text, 0); hits != 0; i, hits = f.next(text, i+f.stride) {
		for offset := min(i, f.stride-1); offset >= 0; offset-- {
			if hits>>(laneWidth*offset+laneWidth-1)&1 != 0 {
				try(i - offset)
			}
		}
	}
}
