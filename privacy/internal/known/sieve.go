package known

import (
	"encoding/binary"
	"math/bits"
)

// A sieve turns away nearly every position of a text, looking at only one in
// each stride. It is a Bloom filter of each value's first few windows; a word of
// it has a lane for each offset, so a hit also says where the value would start.
type sieve struct {
	window, stride int
	words          []uint64
	values         int
}

// newSieves gives longer values the longer strides. An empty sieve costs nothing.
func newSieves() []sieve {
	return []sieve{{window: 8, stride: 4}, {window: Shortest, stride: 3}, {window: Shortest, stride: 1}}
}

const (
	laneWidth = 16
	lanes     = 0x0001000100010001
)

func (s *sieve) takes(length int) bool { return length >= s.window+s.stride-1 }

func (s *sieve) full() bool { return s.values > len(s.words) }

func (s *sieve) grow() { s.words = make([]uint64, max(1024, 1<<bits.Len(uint(s.values)))) }

// load returns the first eight bytes of text, or as many as it has, in folded case.
func load(text []byte) uint64 {
	if len(text) >= 8 {
		return binary.LittleEndian.Uint64(text) | folded
	}
	var padded [8]byte
	copy(padded[:], text)
	return binary.LittleEndian.Uint64(padded[:]) | folded
}

// multiplier hashes a window, and drops the bytes after it.
func (s *sieve) multiplier() uint64 { return 0x9e3779b97f4a7c15 << (64 - 8*s.window) }

// patterns are the ways to set three bits of a lane, the same in every lane.
var patterns = func() (table [256]uint64) {
	for i := range table {
		first := i % laneWidth
		table[i] = lanes * (1<<first | 1<<((first+1+i/laneWidth%4)%laneWidth) | 1<<((first+5+i/64*2)%laneWidth))
	}
	return table
}()

// probe returns a hash's word and its pattern.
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

func (s *sieve) add(v []byte) {
	for offset := range s.stride {
		word, pattern := probe(s.words, load(v[offset:])*s.multiplier())
		*word |= pattern & ((1<<laneWidth - 1) << (laneWidth * offset))
	}
}

// next returns the first sampled position from i on that may lie in the start of
// a value, and a bit for each lane that says so. At the end there are none.
func (s *sieve) next(text []byte, i int) (int, uint64) {
	words, multiplier, stride := s.words, s.multiplier(), s.stride
	for ; i+8 <= len(text); i += stride {
		if hits := matches(probe(words, (binary.LittleEndian.Uint64(text[i:i+8])|folded)*multiplier)); hits != 0 {
			return i, hits
		}
	}
	for ; i+s.window <= len(text); i += stride {
		if hits := matches(probe(words, load(text[i:])*multiplier)); hits != 0 {
			return i, hits
		}
	}
	return i, 0
}

// starts walks the positions at which a value may start, in order.
func (s *sieve) starts(text []byte, try func(int)) {
	for i, hits := s.next(text, 0); hits != 0; i, hits = s.next(text, i+s.stride) {
		for offset := min(i, s.stride-1); offset >= 0; offset-- {
			if hits>>(laneWidth*offset+laneWidth-1)&1 != 0 {
				try(i - offset)
			}
		}
	}
}
