// Package known finds copies of the secrets, personal data and hosts that were seen before, at a cost per byte that does not
// depend on how many there are. Add values to a Set, call Index, and then Find. Bloom filters reject nearly all
// positions of a text, and a trie is asked about the rest. StrengthOf decides which values are worth looking for.
package known

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"golang.org/x/net/publicsuffix"

	"belay/privacy/internal/decode"
	"belay/privacy/internal/detect"
	"belay/privacy/internal/word"
)

// Set holds known values. The zero value is empty.
type Set struct {
	trie       trie
	filters    []filter
	shortNames shortNames
	ids        IDs     // an Opaque value is not looked for if it is among these
	unindexed  []int32 // the nodes of values that are in no filter yet
	// Version counts the changes that can alter what is found.
	Version int
}

// An entry is what the set knows about one value.
type entry struct {
	kind     detect.Kind
	strength Strength
	cut      bool // only the value's start is known
}

// outranks reports whether e should replace an earlier entry for the same value, because it hides more.
func (e entry) outranks(earlier entry) bool {
	return cmp.Or(cmp.Compare(rankOf(e.kind), rankOf(earlier.kind)), cmp.Compare(e.strength, earlier.strength)) > 0
}

// rankOf orders the kinds by how many searches want them.
func rankOf(kind detect.Kind) int {
	switch {
	case kind == 0:
		return 0
	case kind == detect.Host:
		return 1
	case kind == detect.Opaque:
		return 2
	case kind.IsPersonal():
		return 3
	case kind == detect.Pattern:
		return 5
	}
	return 4
}

// Reserve makes room for secrets that are about to be added, so that the set need not grow step by step.
func (s *Set) Reserve(secrets *detect.List) {
	count, size := 0, 0
	for i := range secrets.Len() {
		if n := int(secrets.At(i).End - secrets.At(i).Start); n >= 2*Shortest {
			count++
			size += n + n/32
		}
	}
	s.trie.edges.reserve(count)
	s.trie.nodes = withRoom(s.trie.nodes, count+count/8)
	s.trie.arena = withRoom(s.trie.arena, size)
	s.unindexed = withRoom(s.unindexed, count)
}

// Add learns a value of any kind but a host.
func (s *Set) Add(v []byte, kind detect.Kind, flags detect.Flags) {
	switch {
	case kind == detect.RecordID:
		s.ids.Add(v)
	case kind.IsPersonal():
		s.addPersonal(v, kind)
	default:
		s.addSecret(v, kind, flags)
	}
}

// IsID reports whether v was added as a RecordID.
func (s *Set) IsID(v []byte) bool { return s.ids.Has(v) }

// addSecret learns a secret as it was spelled, with its escapes undone, and by its parts.
func (s *Set) addSecret(v []byte, kind detect.Kind, flags detect.Flags) {
	plain := v
	hasVariants := word.Classes(v)&word.Upper != 0 // small letters and digits alone have no other form
	if !word.Only(v, word.Alnum) {
		plain = decode.Unescape(v)
		hasVariants = true
	}
	strength := StrengthOf(plain, kind, flags)
	if kind == detect.Pattern {
		strength = max(strength, Weak)
	}
	if strength == Common || len(plain) < Shortest {
		return
	}
	e := entry{kind: kind, strength: strength, cut: flags&detect.Cut != 0}
	for more := true; more; v, more = decode.UnescapeOnce(v) {
		s.add(v, e)
		if len(v) == len(plain) {
			break
		}
	}
	if hasVariants {
		s.addVariants(plain, e)
	}
}

func (s *Set) addVariants(v []byte, e entry) {
	// A form writes a space as a plus.
	if bytes.ContainsAny(v, "+ ") {
		s.add(bytes.ReplaceAll(v, []byte("+"), []byte(" ")), e)
		s.add(bytes.ReplaceAll(v, []byte(" "), []byte("+")), e)
	}
	// Between a URL's parameters, package detect does not undo this escape.
	if bytes.IndexByte(v, '&') >= 0 {
		s.add(bytes.ReplaceAll(v, []byte("&"), []byte("&amp;")), e)
	}
	if password, isLogin := detect.BasicPassword(v); isLogin {
		if strength := StrengthOf(password, detect.Password, 0); strength != Common {
			s.add(password, entry{kind: detect.Password, strength: strength})
		}
	}
	// A signed cookie's id, or a JWT's signature, gets logged alone.
	for part := range bytes.FieldsFuncSeq(v, func(r rune) bool { return strings.ContainsRune(".:|;,=&\" \r\n", r) }) {
		if len(part) >= 20 && len(part) < len(v) && !word.Starts(part, "eyj") && word.Random(part) && e.kind <= detect.Key {
			s.add(part, entry{kind: detect.Credential, strength: strengthOfRandom(part, e.kind)})
		}
	}
}

// maxPart is the most bytes that are added as one value. Longer values are added in parts, which bounds the cost
// of a match that fails late.
const maxPart = 2048

func (s *Set) add(v []byte, e entry) {
	const overlap = 32 // so that the matches join, and the last part is not too short
	for start := 0; start < len(v); start += maxPart - overlap {
		id := s.trie.insert(v[start:min(len(v), start+maxPart)])
		was := &s.trie.nodes[id].entry
		if was.kind == 0 {
			s.unindexed = append(s.unindexed, id)
		}
		if e.outranks(*was) {
			*was = e
			s.Version++
		}
		if start+maxPart >= len(v) {
			return
		}
	}
}

// Index must be called after values are added and before Find. Filling the filters in one go
// lets the processor wait for many cache misses at once.
func (s *Set) Index() {
	if s.filters == nil {
		s.filters = newFilters()
	}
	if s.ids.Index() {
		s.Version++
	}
	for _, id := range s.unindexed {
		s.filterOf(&s.trie.nodes[id]).values++
	}
	if slices.ContainsFunc(s.filters, func(v filter) bool { return v.full() }) {
		s.rebuild()
	} else {
		for _, id := range s.unindexed {
			s.filterOf(&s.trie.nodes[id]).add(s.trie.text(&s.trie.nodes[id]))
		}
	}
	s.unindexed = nil
}

func (s *Set) rebuild() {
	for i := range s.filters {
		if s.filters[i].values > 0 {
			s.filters[i].grow()
		}
	}
	for i := range s.trie.nodes {
		if n := &s.trie.nodes[i]; n.entry.kind != 0 {
			s.filterOf(n).add(s.trie.text(n))
		}
	}
}

func (s *Set) filterOf(n *node) *filter {
	i := 0
	for !s.filters[i].fits(int(n.length)) {
		i++
	}
	return &s.filters[i]
}

// AddHost learns a host, and with it every host of the same site. Visited says that a request went there.
// A target can name any word as a host in a page, so a host that was not visited must also look like one.
func (s *Set) AddHost(name []byte, visited bool) {
	site := []byte(Site(string(name)))
	if len(site) < Shortest {
		return
	}
	e := entry{kind: detect.Host, strength: Wordlike}
	switch dotted := bytes.ContainsAny(site, ".:"); {
	case dotted && visited:
		s.add(site, e)
		s.add(append([]byte("dc="), bytes.ReplaceAll(site, []byte("."), []byte(",dc="))...), e) // as LDAP writes it
	case dotted && detect.IsDomain(site), !dotted && !word.Ordinary(site, 8) && !word.Equal(site, "localhost"):
		s.add(site, e)
	}
}

// Site returns the registered domain of a host, in lower case, or else the host.
func Site(host string) string {
	host = strings.ToLower(host)
	if strings.Contains(host, ":") || word.Only([]byte(host), word.Digit|word.Dot) {
		return host
	}
	if site, err := publicsuffix.EffectiveTLDPlusOne(host); err == nil {
		return site
	}
	return host
}
