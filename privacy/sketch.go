package privacy

import (
	"encoding/binary"
	"math/bits"
	"strings"

	"belay/privacy/internal/detect"
)

// runLength is the length of the runs of bytes that a sketch records.
const runLength = 4

// A sketch tells, without a search, that a text does not hold some words in any encoding or letter case. It is a Bloom
// filter of the text's short runs of bytes, and does not depend on which values are known.
type sketch []uint64

// sketchOf returns a sketch of about the size of text.
func sketchOf(text string) sketch {
	s := make(sketch, 1+len(text)/8)
	layers := layerReader{detector: detect.Detector{NoSecrets: true}}
	layers.walk(layers.scan(&piece{text: []byte(text)}), func(l *layer) {
		asWritten := fold(string(l.text))
		s.add(asWritten)
		if unescaped := normalize(l.text); unescaped != asWritten {
			s.add(unescaped)
		}
	})
	return s
}

// fold is normalize, but leaves escapes as they are.
func fold(text string) string { return strings.ToLower(strings.ReplaceAll(text, "+", " ")) }

func (s sketch) add(folded string) {
	for i := 0; i+runLength <= len(folded); i++ {
		word, bit := s.locate(folded[i:])
		s[word] |= bit
	}
}

// mayHold reports false only if the text does not hold some folded or normalized words.
func (s sketch) mayHold(folded string) bool {
	for i := 0; i+runLength <= len(folded); i++ {
		if word, bit := s.locate(folded[i:]); s[word]&bit == 0 {
			return false
		}
	}
	return true
}

// locate returns the bit for the run that text starts with.
func (s sketch) locate(text string) (word, bit uint64) {
	hash := uint64(binary.LittleEndian.Uint32([]byte(text[:runLength]))) * 0x9e3779b97f4a7c15
	word, rest := bits.Mul64(hash, uint64(len(s)))
	return word, 1 << (rest >> 58)
}
