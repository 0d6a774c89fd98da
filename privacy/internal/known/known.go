// Package known finds secrets and hosts that were seen before, at a cost per
// byte that does not depend on how many there are.
package known

import (
	"bytes"
	"slices"
	"strings"

	"golang.org/x/net/publicsuffix"

	"belay/privacy/internal/detect"
	"belay/privacy/internal/layer"
	"belay/privacy/internal/word"
)

// Set holds known values. The zero value is empty.
type Set struct {
	trie   trie
	sieves []sieve
	fresh  []int32 // the nodes of values that are in no sieve yet
	// Version counts the changes that can alter what is found.
	Version int
}

type entry struct {
	kind     detect.Kind
	strength Strength
	cut      bool // only the value's start is known
}

// Reserve makes room for secrets that are about to be added, which spares the set growing step by step.
func (s *Set) Reserve(secrets *detect.List) {
	count, size := 0, 0
	for i := range secrets.Len() {
		if n := int(secrets.At(i).End - secrets.At(i).Start); n >= 2*Shortest {
			count, size = count+1, size+n+n/32
		}
	}
	s.trie.edges.reserve(count)
	s.trie.nodes, s.trie.arena, s.fresh = roomFor(s.trie.nodes, count+count/8), roomFor(s.trie.arena, size), roomFor(s.fresh, count)
}

// AddSecret learns a secret as it was spelled, with its escapes undone, and by its parts.
func (s *Set) AddSecret(v []byte, kind detect.Kind, flags detect.Flags) {
	plain, all := v, word.Classes(v)
	if !word.Only(v, word.Alnum) {
		plain, all = layer.Plain(v), word.Upper
	}
	strength := StrengthOf(plain, kind, flags)
	if kind == detect.Pattern {
		strength = max(strength, Weak)
	}
	if strength == Common || len(plain) < Shortest {
		return
	}
	e := entry{kind, strength, flags&detect.Cut != 0}
	for more := true; more; v, more = layer.Peel(v) {
		s.add(v, e)
		if len(v) == len(plain) {
			break
		}
	}
	if all&word.Upper != 0 { // small letters and digits alone have no other form
		s.addVariants(plain, e)
	}
}

func (s *Set) addVariants(v []byte, e entry) {
	// A form writes a space as a plus.
	if bytes.ContainsAny(v, "+ ") {
		s.add(bytes.ReplaceAll(v, []byte("+"), []byte(" ")), e)
		s.add(bytes.ReplaceAll(v, []byte(" "), []byte("+")), e)
	}
	// Between a URL's parameters, the scanner does not undo this escape.
	if bytes.IndexByte(v, '&') >= 0 {
		s.add(bytes.ReplaceAll(v, []byte("&"), []byte("&amp;")), e)
	}
	if password, isLogin := detect.Login(v); isLogin {
		if strength := StrengthOf(password, detect.Password, 0); strength != Common {
			s.add(password, entry{kind: detect.Password, strength: strength})
		}
	}
	// A signed cookie's id, or a JWT's signature, gets logged alone.
	for part := range bytes.FieldsFuncSeq(v, func(r rune) bool { return strings.ContainsRune(".:|;,=&\" \r\n", r) }) {
		if len(part) >= 20 && len(part) < len(v) && !word.Starts(part, "eyj") && word.Random(part) && e.kind != detect.Pattern {
			s.add(part, entry{kind: detect.Credential, strength: ofRandom(part, e.kind)})
		}
	}
}

// piece is the most that is added as one value, which bounds the cost of a match that fails late.
const piece = 2048

func (s *Set) add(v []byte, e entry) {
	const overlap = 32 // so that the matches join, and the last piece is no short one
	for start := 0; start < len(v); start += piece - overlap {
		id := s.trie.insert(v[start:min(len(v), start+piece)])
		was := &s.trie.nodes[id].entry
		if was.kind == 0 {
			s.fresh = append(s.fresh, id)
		}
		if e.strength > was.strength || e.kind == detect.Pattern && was.kind != detect.Pattern || was.kind == detect.Host && e.kind != detect.Host {
			*was = e
			s.Version++
		}
		if start+piece >= len(v) {
			return
		}
	}
}

// Settle must come between adding and finding. Filling the sieves in one go
// lets the processor wait for many cache misses at once.
func (s *Set) Settle() {
	if s.sieves == nil {
		s.sieves = newSieves()
	}
	for _, id := range s.fresh {
		s.sieveOf(&s.trie.nodes[id]).values++
	}
	if slices.ContainsFunc(s.sieves, func(v sieve) bool { return v.full() }) {
		s.rebuild()
	} else {
		for _, id := range s.fresh {
			s.sieveOf(&s.trie.nodes[id]).add(s.trie.text(&s.trie.nodes[id]))
		}
	}
	s.fresh = nil
}

func (s *Set) rebuild() {
	for i := range s.sieves {
		if s.sieves[i].values > 0 {
			s.sieves[i].grow()
		}
	}
	for i := range s.trie.nodes {
		if n := &s.trie.nodes[i]; n.entry.kind != 0 {
			s.sieveOf(n).add(s.trie.text(n))
		}
	}
}

func (s *Set) sieveOf(n *node) *sieve {
	i := 0
	for !s.sieves[i].takes(int(n.length)) {
		i++
	}
	return &s.sieves[i]
}

// AddHost learns a host, and with it every host of the same site. A target can
// name any host in a page, so one that only a page names must look like one.
func (s *Set) AddHost(name []byte, visited bool) {
	site := []byte(Site(string(name)))
	dotted := bytes.ContainsAny(site, ".:")
	if len(site) >= Shortest && (dotted && (visited || detect.IsDomain(site)) || !dotted && !word.Ordinary(site, 8) && !word.Equal(site, "localhost")) {
		s.add(site, entry{kind: detect.Host, strength: Wordlike})
		if visited && dotted { // as a directory writes it
			s.add(append([]byte("dc="), bytes.ReplaceAll(site, []byte("."), []byte(",dc="))...), entry{kind: detect.Host, strength: Wordlike})
		}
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
