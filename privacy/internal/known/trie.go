package known

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// Shortest is the length of the shortest value that a Set holds.
const Shortest = 6

// caseBits has the bit that tells lower from upper case, in each of eight bytes. Ignoring that bit also makes
// a few punctuation marks equal, which does no harm.
const caseBits = 0x2020202020202020

// A trie holds the values, ignoring letter case. It is compressed, and has a
// root for each hash of a value's first six bytes, so a walk costs the length of the match however
// many values share their start, as JWTs do.
type trie struct {
	edges edges
	nodes []node
	arena []byte
}

// A node stands for arena[at:at+length]. A value ends there if its entry is not zero.
type node struct {
	at, length uint32
	entry      entry
}

func rootKey(text []byte) uint64 { return load(text)<<16*0x9e3779b97f4a7c15>>29 | 1<<35 }

func edgeKey(from int32, next byte) uint64 { return uint64(from)<<8 | uint64(next|0x20) }

// commonPrefix returns how far a and b agree, given that they do up to from.
func commonPrefix(a, b []byte, from int) int {
	n := min(len(a), len(b))
	for ; from+8 <= n; from += 8 {
		if diff := (binary.LittleEndian.Uint64(a[from:]) ^ binary.LittleEndian.Uint64(b[from:])) &^ caseBits; diff != 0 {
			return from + bits.TrailingZeros64(diff)/8
		}
	}
	for from < n && a[from]|0x20 == b[from]|0x20 {
		from++
	}
	return from
}

func (t *trie) text(n *node) []byte { return t.arena[n.at : n.at+n.length] }

// withRoom doubles a slice that is too small; append would copy a large one far more often.
func withRoom[T any](s []T, n int) []T {
	if len(s)+n <= cap(s) {
		return s
	}
	return slices.Grow(s, max(n, len(s)))
}

func (t *trie) attach(key uint64, n node) int32 {
	t.nodes = append(withRoom(t.nodes, 1), n)
	t.edges.set(key, int32(len(t.nodes)-1))
	return int32(len(t.nodes) - 1)
}

// insert returns the node of v, whose entry is zero if v is new.
func (t *trie) insert(v []byte) int32 {
	for key, matched := rootKey(v), 0; ; {
		id, found := t.edges.get(key)
		if !found {
			t.arena = append(withRoom(t.arena, len(v)), v...)
			return t.attach(key, node{at: uint32(len(t.arena) - len(v)), length: uint32(len(v))})
		}
		n := t.nodes[id]
		matched = commonPrefix(t.text(&n), v, matched)
		if matched < int(n.length) {
			fork := t.attach(key, node{at: n.at, length: uint32(matched)})
			t.edges.set(edgeKey(fork, t.text(&n)[matched]), id)
			id = fork
		}
		if matched == len(v) {
			return id
		}
		key = edgeKey(id, v[matched])
	}
}

// longest returns the entry and length of the longest accepted value that starts text.
// Prefix is how many bytes of text agree with the start of any value.
func (t *trie) longest(text []byte, accept func(entry, int) bool) (best entry, length, prefix int) {
	for key, matched := rootKey(text), 0; ; {
		id, found := t.edges.get(key)
		if !found {
			return best, length, matched
		}
		n := &t.nodes[id]
		matched = commonPrefix(t.text(n), text, matched)
		whole := matched == int(n.length)
		if whole && n.entry.kind != 0 && accept(n.entry, matched) {
			best, length = n.entry, matched
		}
		if !whole || matched == len(text) {
			return best, length, matched
		}
		key = edgeKey(id, text[matched])
	}
}
