// Package words keeps sets of the words in texts, as hashes. When exchanges are forgotten, the store
// uses a Set to find the chat entries that repeat something which only those exchanges said.
package words

import (
	"bytes"
	"encoding/json"
	"iter"
)

// shortestWord keeps a word such as "id" from counting by itself.
const shortestWord = 4

// A Set holds the hashes of words, and of pairs of neighbouring words, in any letter case.
type Set map[uint64]struct{}

// hashesOf walks the hashes of the words and pairs of words in a text. Each byte outside ASCII counts as a letter.
func hashesOf(text []byte) iter.Seq[uint64] {
	const offset, prime = 14695981039346656037, 1099511628211 // of FNV-1a
	const pairing = 0x9e3779b97f4a7c15                        // the golden ratio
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

// AddJSON adds the words of each string in a JSON text.
func (s Set) AddJSON(text []byte) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	for {
		token, err := decoder.Token()
		if err != nil {
			return
		}
		if value, isString := token.(string); isString {
			for word := range hashesOf([]byte(value)) {
				s[word] = struct{}{}
			}
		}
	}
}

// AddShared adds the words of text that other has too.
func (s Set) AddShared(text []byte, other Set) {
	for word := range hashesOf(text) {
		if _, shared := other[word]; shared {
			s[word] = struct{}{}
		}
	}
}

// Remove takes the words of text out of the set.
func (s Set) Remove(text []byte) {
	for word := range hashesOf(text) {
		delete(s, word)
	}
}

// AnyIn reports whether text has a word or a pair of words of the set.
func (s Set) AnyIn(text []byte) bool {
	for word := range hashesOf(text) {
		if _, found := s[word]; found {
			return true
		}
	}
	return false
}
