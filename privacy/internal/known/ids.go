package known

import "belay/privacy/internal/word"

// IDs is a set of random values that are known to be harmless. It ignores letter case and punctuation,
// so a UUID counts with and without its dashes. It keeps only hashes. The zero value is empty.
type IDs struct {
	hashes  map[uint64]struct{}
	pending []uint64 // not in hashes yet, since most sets are never asked
}

// Add adds a value. Index must be called before the next Has.
func (s *IDs) Add(v []byte) { s.pending = append(s.pending, hashOfID(v)) }

// Index makes the added values known to Has, and reports whether any of them is new.
func (s *IDs) Index() (grown bool) {
	if s.hashes == nil && len(s.pending) > 0 {
		s.hashes = make(map[uint64]struct{}, len(s.pending))
	}
	before := len(s.hashes)
	for _, hash := range s.pending {
		s.hashes[hash] = struct{}{}
	}
	s.pending = s.pending[:0]
	return len(s.hashes) > before
}

// Has reports whether the set holds v.
func (s *IDs) Has(v []byte) bool {
	if len(s.hashes) == 0 {
		return false
	}
	_, has := s.hashes[hashOfID(v)]
	return has
}

// hashOfID is FNV-1a. To make a secret collide with an id, a target would have to know the secret.
func hashOfID(v []byte) uint64 {
	hash := uint64(0xcbf29ce484222325)
	for _, c := range v {
		if word.Is(c, word.Alnum) {
			hash = (hash ^ uint64(c|0x20)) * 0x100000001b3
		}
	}
	return hash
}
