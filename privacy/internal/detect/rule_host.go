package detect

import (
	"bytes"
	"net/netip"

	"golang.org/x/net/publicsuffix"

	"belay/privacy/internal/word"
)

const longestHost = 253

// A dotted word that no URL or header marks as a host can also be a file or a script's member, so its last label
// decides. Hosts with other endings are found by package known, once their site has been seen.
var (
	// hostEndings are seldom anything but the end of a host.
	hostEndings = word.NewList(`com net org edu gov mil biz io example test internal intranet corp lan local localdomain
		localhost arpa onion uk eu de fr nl ch se dk fi ru jp cn kr au nz br mx za ie cz hu ua tw hk sg ca cloud xyz`)
	// likelyEndings count in a name of three labels or more that has a dash, or starts with one of subdomains.
	likelyEndings = word.NewList(`app dev co ai info tech site online us me tv at be es it pt pl no in`)
	subdomains    = word.NewList(`www api mail smtp cdn static sso vpn staging portal`)
	// codePackages start names in code, such as java.io and System.Net.
	codePackages = word.NewList(`java javax jakarta android kotlin scala sun system microsoft com org
		this self window document socket asp vb string comment keyword number delimiter constant variable`)
	// namespaceHosts are those of XML namespaces and vocabularies. They are the same for every client, so they stay.
	namespaceHosts = word.NewList(`www.w3.org schemas.xmlsoap.org docs.oasis-open.org schema.org json-schema.org purl.org`)
)

// A hostFinder finds host names and IP addresses. It does not depend on the rules for secrets.
type hostFinder struct {
	text
	inHead   bool
	found    *List
	readTo   int // the end of the last name that was looked at
	drawing  drawingSearch
	colonsTo int // the end of the last run of hex digits and colons that was too long for an address
}

func (h *hostFinder) init(t text, form Form, found *List) {
	h.text = t
	h.inHead = form == HTTPHead
	h.found = found
}

// add records a host, unless it is an alias already, starts inside an escape, or is one of namespaceHosts.
func (h *hostFinder) add(start, end int) {
	w := h.text[start:end]
	if len(w) > 0 && !IsAlias(w[max(0, len(w)-aliasLength):]) && !StartsInEscape(h.text, start) && !namespaceHosts.Has(w) {
		h.found.Add(Span{Start: int32(start), End: int32(end), Kind: Host})
	}
	h.readTo = max(h.readTo, end)
}

// findAtDot looks at the word around a dot, which may be a host name or an IPv4 address.
func (h *hostFinder) findAtDot(dot int) {
	if dot < h.readTo || !h.is(dot+1, word.Alnum) || !h.is(dot-1, word.Alnum) {
		return
	}
	if h.is(dot-1, word.Letter) && !h.is(dot-2, word.Token|word.NonASCII) && h.at(dot-2) != '@' {
		return // a script's one-letter variable; m.example.com is found at its next dot
	}
	h.readTo = h.skip(dot, word.Name)
	if h.at(h.readTo) == '(' && h.is(h.readTo-1, word.Letter) { // a script's call
		return
	}
	start := word.SkipBack(h.text, dot, dot-longestHost, word.Name)
	marked := h.at(start-1) == '/' || h.at(start-1) == '@'
	if last := h.text[h.readTo-2 : h.readTo]; !marked && word.Only(last, word.Letter) && !hostEndings.MayEndIn(last) &&
		!likelyEndings.MayEndIn(last) {
		return // most of a script's members
	}
	end := word.SkipBack(h.text, h.readTo, dot, word.Dot|word.Dash)
	ending := h.text[word.SkipBack(h.text, end, dot, word.Alnum|word.Dash):end]
	numeric := word.Is(ending[0], word.Digit)
	if numeric && end-dot < len(".1.1.1") || !numeric && len(ending) < 2 {
		return
	}
	if !numeric && !marked && !hostEndings.Has(ending) && !likelyEndings.Has(ending) {
		return
	}
	for !numeric && start > dot-longestHost && isAccented(h.text, start-1) { // münchen.example
		start = word.SkipBack(h.text, start-1, dot-longestHost, word.Name)
	}
	start = h.skip(start, word.Dot|word.Dash)
	if numeric {
		h.findIPv4Range(start, end)
	} else if isHostName(h.text, start, end, ending) {
		h.add(start, end)
	}
}

// isHostName judges a dotted word by what stands around it and by its last label, ending.
func isHostName(t text, start, end int, ending []byte) bool {
	w := t[start:end]
	first, rest, _ := bytes.Cut(w, []byte("."))
	switch lead := t.at(start - 1); {
	case lead == '/' && t.at(start-2) == '/' && (t.is(start-3, word.Quote) || t.at(start-3) == '=' || t.at(start-3) == '('):
		return word.Only(ending, word.Letter) // a URL without its scheme
	case lead == '@' && t.is(start-2, word.Alnum):
		return IsDomain(w) && (!word.Is(w[0], word.Digit) || hostEndings.Has(ending)) // not logo@2x.zip
	case lead == '/' && t.at(start-2) != '/' && t.at(end) != '/' && !word.Equal(ending, "com"):
		return false // the end of a path
	case t.is(start-1, word.Subscript) && lead != '[', len(first) < 3 && len(rest) == len(ending),
		codePackages.Has(first), bytes.Contains(w, []byte(".prototype.")):
		return false // a script's member
	case hostEndings.Has(ending):
		mixedCase := word.Classes(w)&word.Letter == word.Letter
		return !mixedCase || word.Equal(ending, "com") ||
			len(rest) > len(ending) && word.Only(ending, word.Lower) && word.Classes(rest)&word.Upper == 0
	}
	return likelyEndings.Has(ending) && len(rest) > len(ending) && (subdomains.Has(first) || bytes.IndexByte(w, '-') > 0)
}

// IsDomain reports whether a name ends in a public top-level domain or a usual private one.
func IsDomain(host []byte) bool {
	ending := host[bytes.LastIndexByte(host, '.')+1:]
	if len(ending) == len(host) {
		return false
	}
	if hostEndings.Has(ending) {
		return true
	}
	_, public := publicsuffix.PublicSuffix("a." + string(bytes.ToLower(ending)))
	return public
}

// readHost reads the name at a place where only a host can stand, such as after "://".
func (h *hostFinder) readHost(start int) {
	if start < h.readTo {
		return
	}
	if h.at(start) == '*' {
		start++
	}
	start = h.skip(start, word.Dot)
	end := word.SkipBack(h.text, h.skip(start, word.Name|word.NonASCII), start, word.Dot|word.Dash)
	// What follows the last ASCII label is punctuation or prose.
	if ascii := word.SkipBack(h.text, end, start, word.NonASCII); ascii > start && h.is(ascii-1, word.Letter) {
		end = ascii
	}
	isScheme := h.at(end) == ':' && h.at(end+1) == '/'
	if !word.Literal(h.text[min(start, end):end]) && !isScheme && h.ipv6End(start) == start {
		h.add(start, end)
	}
}

// readHostField reads the value of Host, "hostname", Domain= and the like.
func (h *hostFinder) readHostField(n name, sep int) {
	i := h.skip(sep+1, word.Blank)
	quoted := h.is(i, word.Quote) && (n.quoted || h.opensString(i))
	if quoted {
		i++
	}
	v := h.near(i, longestHost)
	v = v[:word.Skip(v, 0, word.Name)]
	field := h.spelling(n)
	switch isSetting := quoted || h.text[sep] == '=' && i == sep+1 && !h.inScript(n) || h.startsLine(n.start); {
	case !isSetting || h.startsCode(i) && !quoted || h.at(i+len(v)) == ' ' && quoted:
	case (n.role == word.HostIfHostLike || !word.Ends(field, "name") && word.HasWord(field, addressWords)) && !isMachineName(v):
	case quoted && word.Is(word.At(v, 0), word.Upper) && restates(field, v): // a caption
	case word.Ends(field, "server") && h.text[sep] == ':' && !quoted: // the Server header names a product
	case (word.Ends(field, "domain") || quoted && word.Ends(field, "authority")) && bytes.IndexByte(v, '.') < 0:
	case len(v) > 2 && (word.Classes(v)&word.Letter != 0 || h.inHead):
		h.readHost(i)
	}
}

// addressWords end the name of a field that may hold a whole URL in the place of a host.
var addressWords = word.NewList(`url uri`)

// isMachineName reports whether a name with no dot is spelled as those of machines are: db01, pop3-prd-02.
func isMachineName(v []byte) bool {
	all := word.Classes(v)
	return len(v) > 2 && len(v) < 64 && word.Is(v[0], word.Letter) && all&word.Digit != 0 && word.Only(v, word.Alnum|word.Dash) &&
		bytes.IndexByte(v, '_') < 0 && (len(v) < 8 || !word.HexOrUUID(v))
}

// hideLabelledHost records a machine's name that a label, a heading or a setter announces. Dotted names need no label.
func hideLabelledHost(s *scanner, start, end int) {
	if v, _, _ := bytes.Cut(s.text[min(start, end):end], []byte(":")); s.hosts != nil && isMachineName(v) {
		s.hosts.Add(Span{Start: int32(start), End: int32(start + len(v)), Kind: Host})
	}
}

// findIPv4Range reads one address, or several that dashes join.
func (h *hostFinder) findIPv4Range(start, end int) {
	for i := start + 1; i+1 < end; i++ {
		if h.is(i, word.Dash) && h.is(i-1, word.Digit) && h.is(i+1, word.Digit) {
			h.findIPv4(start, i)
			start = i + 1
		}
	}
	h.findIPv4(start, end)
}

func (h *hostFinder) findIPv4(start, end int) {
	// An address may be joined to a word: client_10.0.0.1.
	digits := word.SkipBack(h.text, end, start, word.Digit|word.Dot)
	if lead := h.before(digits); word.Ends(lead, "ip-") || word.Ends(lead, "_") {
		start = digits
	}
	if size := end - start; size < len("1.1.1.1") || size > len("255.255.255.255") || isVersion(h.text, start, end) {
		return
	}
	if _, err := netip.ParseAddr(string(h.text[start:end])); err == nil && !h.drawing.holds(h.text, start) {
		h.add(start, end)
	}
}

// isVersion tells the numbers in Chrome/126.0.0.0 and Version=4.0.0.0 from addresses.
func isVersion(t text, start, end int) bool {
	if t.at(start-1) == '/' && t.is(start-2, word.Alnum) {
		product := t.wordBefore(start)
		hasPort := t.at(end) == ':' && t.is(end+1, word.Digit) // as Java prints a socket: db/10.0.0.1:5432
		return !hasPort && t.at(product-1) != '/' && t.at(end) != '/' && (t.is(product, word.Upper) || t.at(product-1) == ' ')
	}
	lead := t.before(word.SkipBack(t, start, start-4, word.Blank|word.Quote))
	lead = bytes.TrimRight(lead[max(0, len(lead)-16):], `:=>"'`)
	return word.Ends(lead, "version") || word.Ends(lead, "build") || word.Ends(lead, "?v") || word.Ends(lead, ":oid") ||
		word.Ends(lead, "ver") && !word.Ends(lead, "rver")
}

// findIPv6 looks at the hex digits around a colon.
func (h *hostFinder) findIPv6(colon int) {
	if next := h.at(colon + 1); colon < max(h.readTo, h.colonsTo) || next != ':' && !word.Hex(next) {
		return
	}
	if bytes.IndexByte(h.near(colon+1, len("ffff:")), ':') < 0 {
		return
	}
	start := colon
	for start > colon-4 && word.Hex(h.at(start-1)) {
		start--
	}
	if h.is(start-1, word.Alnum|word.Dash) || start == colon && h.at(colon+1) != ':' {
		return
	}
	if end := h.ipv6End(start); end > start {
		h.add(start, end)
	}
}

// ipv6End returns the end of the IPv6 address at start. If there is none, it returns start.
func (h *hostFinder) ipv6End(start int) int {
	const longest = len("ffff:ffff:ffff:ffff:ffff:ffff:255.255.255.255")
	end, colons := start, 0
	for ; end < start+longest; end++ {
		if c := h.at(end); c == ':' {
			colons++
		} else if !word.Hex(c) && (c != '.' || !h.is(end+1, word.Digit)) {
			break
		}
	}
	if end == start+longest && colons > 8 { // a certificate's fingerprint, or noise
		h.colonsTo = end
		return start
	}
	w := h.near(start, end-start)
	if colons < 2 || colons < 6 && !bytes.Contains(w, []byte("::")) || h.is(end, word.Letter) || word.Classes(w)&word.Digit == 0 {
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
