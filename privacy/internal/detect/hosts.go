package detect

import (
	"bytes"
	"net/netip"

	"golang.org/x/net/publicsuffix"

	"belay/privacy/internal/word"
)

const longestHost = 253

// A dotted word that no URL or header marks as a host can be a file or a script's
// member. Its ending decides; Site adds those of the hosts that were seen.
var (
	// hostEndings are seldom anything else.
	hostEndings = word.NewList(`com net org edu gov mil biz io example test invalid internal intranet corp lan local localdomain
		localhost arpa onion uk eu de fr nl ch se dk fi ru jp cn kr au nz br mx za ie cz hu ua tw hk sg ca cloud xyz`)
	// likelyEndings count after a subdomain such as www, or two more labels.
	likelyEndings = word.NewList(`app dev co ai info tech site online us me tv at be es it pt pl no in`)
	subdomains    = word.NewList(`www api mail smtp cdn static sso vpn staging portal`)
	// packages start names in code, such as java.io and System.Net.
	packages = word.NewList(`java javax jakarta android kotlin scala sun system microsoft com org this self window document socket asp vb`)
	// standards are the hosts of XML namespaces and vocabularies, which are the same for every client.
	standards = word.NewList(`www.w3.org schemas.xmlsoap.org docs.oasis-open.org schema.org json-schema.org purl.org`)
)

// dotted looks at the word around a dot.
func (s *scanner) dotted(dot int) {
	if dot < s.hosted || !s.is(dot+1, word.Alnum) || !s.is(dot-1, word.Alnum) {
		return
	}
	s.hosted = s.skip(dot, word.Name)
	if s.at(s.hosted) == '(' && s.is(s.hosted-1, word.Letter) { // a script's call
		return
	}
	end := word.Back(s.text, s.hosted, dot, word.Dot|word.Dash)
	ending := s.text[word.Back(s.text, end, dot, word.Alnum|word.Dash):end]
	numeric := word.Is(ending[0], word.Digit)
	if numeric && end-dot < len(".1.1.1") || !numeric && len(ending) < 2 {
		return
	}
	start := word.Back(s.text, dot, dot-longestHost, word.Name)
	if lead := s.at(start - 1); !numeric && lead != '/' && lead != '@' && !hostEndings.Has(ending) && !likelyEndings.Has(ending) {
		return
	}
	start = s.skip(start, word.Dot|word.Dash)
	if numeric {
		s.addresses4(start, end)
	} else if s.isHost(start, end, ending) {
		s.host(start, end)
	}
}

func (s *scanner) isHost(start, end int, ending []byte) bool {
	w := s.text[start:end]
	first, rest, _ := bytes.Cut(w, []byte("."))
	switch lead := s.at(start - 1); {
	case lead == '/' && s.at(start-2) == '/' && (s.is(start-3, word.Quote) || s.at(start-3) == '=' || s.at(start-3) == '('):
		return word.Only(ending, word.Letter)
	case lead == '@' && s.is(start-2, word.Alnum):
		return IsDomain(w) && (!word.Is(w[0], word.Digit) || hostEndings.Has(ending)) // not logo@2x.zip
	case lead == '/' && s.at(start-2) != '/' && s.at(end) != '/' && !word.Equal(ending, "com"), s.is(start-1, word.Index) && lead != '[':
		return false // the end of a path, or a script's member
	case len(first) < 3 && len(rest) == len(ending), packages.Has(first), bytes.Contains(w, []byte(".prototype.")):
		return false
	case hostEndings.Has(ending):
		mixed := word.Classes(w)&word.Letter == word.Letter
		return !mixed || word.Equal(ending, "com") || len(rest) > len(ending) && word.Only(ending, word.Lower) && word.Classes(rest)&word.Upper == 0
	}
	return likelyEndings.Has(ending) && len(rest) > len(ending) && (subdomains.Has(first) || bytes.IndexByte(w, '-') > 0)
}

// IsDomain reports whether a name ends as a public or a usual private one does.
func IsDomain(name []byte) bool {
	ending := name[bytes.LastIndexByte(name, '.')+1:]
	if len(ending) == len(name) {
		return false
	}
	if hostEndings.Has(ending) {
		return true
	}
	_, public := publicsuffix.PublicSuffix("a." + string(bytes.ToLower(ending)))
	return public
}

func (s *scanner) host(start, end int) {
	w := s.text[start:end]
	if len(w) > 0 && !IsAlias(w[max(0, len(w)-aliasLength):]) && !AfterEscape(s.text, start) && !standards.Has(w) {
		s.Hosts.Add(Span{Start: int32(start), End: int32(end), Kind: Host})
	}
	s.hosted = max(s.hosted, end)
}

// certainHost reads the name that stands where only a host can.
func (s *scanner) certainHost(start int) {
	if start < s.hosted {
		return
	}
	if s.at(start) == '*' {
		start++
	}
	start = s.skip(start, word.Dot)
	end := word.Back(s.text, s.skip(start, word.Name|word.High), start, word.Dot|word.Dash)
	// What follows the last ASCII label is punctuation or prose.
	if ascii := word.Back(s.text, end, start, word.High); ascii > start && s.is(ascii-1, word.Letter) {
		end = ascii
	}
	if !word.Literal(s.text[min(start, end):end]) && (s.at(end) != ':' || s.at(end+1) != '/') && s.address6End(start) == start {
		s.host(start, end)
	}
}

// namedHost reads the value of Host, "hostname", Domain= and their like.
func (s *scanner) namedHost(n name, sep int) {
	i := s.skip(sep+1, word.Blank)
	quoted := s.is(i, word.Quote) && (n.quoted || s.opensString(i))
	if quoted {
		i++
	}
	v := s.near(i, longestHost)
	v = v[:word.Skip(v, 0, word.Name)]
	title := s.text[n.start:n.end]
	switch setting := quoted || s.text[sep] == '=' && i == sep+1 && !s.inScript(n) || s.startsLine(n.start); {
	case !setting || isCode(s.near(i, longestName)) && !quoted || s.at(i+len(v)) == ' ' && quoted:
	case word.Ends(title, "server") && s.text[sep] == ':' && !quoted, (word.Ends(title, "domain") || quoted && word.Ends(title, "authority")) && bytes.IndexByte(v, '.') < 0:
	case len(v) > 2 && (word.Classes(v)&word.Letter != 0 || s.form == Head):
		s.certainHost(i)
	}
}

// addresses4 reads an address, or a range of them.
func (s *scanner) addresses4(start, end int) {
	for i := start + 1; i+1 < end; i++ {
		if s.is(i, word.Dash) && s.is(i-1, word.Digit) && s.is(i+1, word.Digit) {
			s.address4(start, i)
			start = i + 1
		}
	}
	s.address4(start, end)
}

func (s *scanner) address4(start, end int) {
	// An address may be joined to a word: client_10.0.0.1.
	if digits := word.Back(s.text, end, start, word.Digit|word.Dot); word.Ends(s.before(digits), "ip-") || word.Ends(s.before(digits), "_") {
		start = digits
	}
	w := s.text[start:end]
	if len(w) < len("1.1.1.1") || len(w) > len("255.255.255.255") || s.isVersion(start, w) {
		return
	}
	if _, err := netip.ParseAddr(string(w)); err == nil {
		s.host(start, end)
	}
}

// isVersion tells Chrome/126.0.0.0 and Version=4.0.0.0 from addresses.
func (s *scanner) isVersion(start int, w []byte) bool {
	lead := s.before(start)
	if s.at(start-1) == '/' && s.is(start-2, word.Alnum) {
		product := s.wordBefore(start)
		port := s.at(start+len(w)) == ':' && s.is(start+len(w)+1, word.Digit) // as Java prints a socket: db/10.0.0.1:5432
		return !port && s.at(product-1) != '/' && s.at(start+len(w)) != '/' && (s.is(product, word.Upper) || s.at(product-1) == ' ')
	}
	lead = lead[:word.Back(lead, len(lead), len(lead)-4, word.Blank|word.Quote)]
	lead = bytes.TrimRight(lead[max(0, len(lead)-16):], `:=>"'`)
	return word.Ends(lead, "version") || word.Ends(lead, "build") || word.Ends(lead, "?v") || word.Ends(lead, "ver") && !word.Ends(lead, "rver")
}

// address6 looks at the hex digits around a colon.
func (s *scanner) address6(colon int) {
	if next := s.at(colon + 1); colon < max(s.hosted, s.coloned) || next != ':' && !word.Hex(next) {
		return
	}
	if bytes.IndexByte(s.near(colon+1, len("ffff:")), ':') < 0 {
		return
	}
	start := colon
	for start > colon-4 && word.Hex(s.at(start-1)) {
		start--
	}
	if s.is(start-1, word.Alnum|word.Dash) || start == colon && s.at(colon+1) != ':' {
		return
	}
	if end := s.address6End(start); end > start {
		s.host(start, end)
	}
}

// address6End returns the end of the IPv6 address at start, or start.
func (s *scanner) address6End(start int) int {
	const longest = len("ffff:ffff:ffff:ffff:ffff:ffff:255.255.255.255")
	end, colons := start, 0
	for ; end < start+longest && (word.Hex(s.at(end)) || s.at(end) == ':' || s.at(end) == '.' && s.is(end+1, word.Digit)); end++ {
		if s.text[end] == ':' {
			colons++
		}
	}
	if end == start+longest && colons > 8 { // a fingerprint, or nothing at all
		s.coloned = end
		return start
	}
	w := s.text[min(start, len(s.text)):min(end, len(s.text))]
	if colons < 2 || colons < 6 && !bytes.Contains(w, []byte("::")) || s.is(end, word.Letter) || word.Classes(w)&word.Digit == 0 {
		return start
	}
	// The last group may be a port.
	for _, candidate := range [][]byte{w, w[:bytes.LastIndexByte(w, ':')]} {
		if _, err := netip.ParseAddr(string(candidate)); err == nil {
			return start + len(candidate)
		}
	}
	return start
}
