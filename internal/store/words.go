package store

import (
	"bytes"
	"encoding/json"
	"iter"
)

// shortestWord keeps a word such as "id" from counting by itself.
const shortestWord = 4

// A wordSet holds the hashes of words, and of pairs of neighbouring words, in any letter case.
type wordSet map[uint64]struct{}

// wordsOf walks the hashes of a text. Each byte outside ASCII counts as a letter.
func wordsOf(text []byte) iter.Seq[uint64] {
	const offset, prime, pairing = 14695981039346656037, 1099511628211, 0x9e3779b97f4a7c15 // FNV-1a's, and the golden ratio
	return func(yield func(uint64) bool) {
		var previous uint64
		for at := 0; at < len(text); at++ {
			start, hash := at, uint64(offset)
			for ; at < len(text) && inWord(text[at]); at++ {
				hash = (hash ^ uint64(text[at]|0x20)) * prime
			}
			if at == start {
				continue
			}
			if at-start >= shortestWord && !yield(hash) || previous != 0 && !yield(previous*pairing+hash) {
				return
			}
			previous = hash
		}
	}
}

func inWord(c byte) bool { return c >= 0x80 || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z' }

// addJSON adds the words of each string in a JSON text.
func (s wordSet) addJSON(text []byte) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	for {
		token, err := decoder.Token()
		if err != nil {
			return
		}
		if value, isString := token.(string); isString {
			for word := range wordsOf([]byte(value)) {
				s[word] = struct{}{}
			}
		}
	}
}

// addShared adds the words of text that other has too.
func (s wordSet) addShared(text []byte, other wordSet) {
	for word := range wordsOf(text) {
		if _, shared := other[word]; shared {
			s[word] = struct{}{}
		}
	}
}

func (s wordSet) remove(text []byte) {
	for word := range wordsOf(text) {
		delete(s, word)
	}
}

func (s wordSet) meets(text []byte) bool {
	for word := range wordsOf(text) {
		if _, found := s[word]; found {
			return true
		}
	}
	return false
}
