package detect

import (
	"math/bits"

	"belay/privacy/internal/word"
)

// A dispatcher is one scan of one text. It finds the stops and calls the rules for each.
// The order of the calls matters, since a rule skips what an earlier one has read.
type dispatcher struct {
	scanner   scanner
	wantHosts bool
	tokenTo   int // the end of the last token that the rules have seen

	labels    labelRules
	markup    markupRules
	tables    tableRules
	codes     codeRules
	hints     hintRules
	opaque    opaqueRules
	hosts     hostFinder
	encodings encodingFinder
}

// readAhead runs the rules that go through the text by themselves. They leave no marks, so the other rules read all of it.
func (d *dispatcher) readAhead(asked word.Role) {
	s := &d.scanner
	findCSVColumns(s)
	findSecretOptions(s)
	findRPCPasswords(s)
	findTerseLogin(s)
	findStreetAddresses(s)
	if asked != word.NoRole {
		findAnswer(s, asked)
	}
	s.ahead.start = never
	s.hiddenTo, s.valueTo, s.cookiesTo = 0, 0, 0
}

// run is the hot loop. It turns each block of text into bit masks, with no branch for each byte,
// and then visits only the bits that are set. The highest bit is the block's first byte.
func (d *dispatcher) run() {
	s, table := &d.scanner, &stopsWithoutHosts
	if d.wantHosts {
		table = &stopsWithHosts
	}
	var before uint64
	for base, t := 0, s.text; base < len(t); base += blockSize {
		stops, inWords := classify(t[base:], table)
		long := longWords(before<<blockSize | inWords)
		groups := groupsOfFour(before<<blockSize | inWords)
		for events := stops | long | groups; events != 0 && base+blockSize > s.skipTo; {
			offset := bits.LeadingZeros32(events)
			bit := uint32(1<<31) >> offset
			events &^= bit
			s.position = base + offset
			if s.ahead.start <= s.position {
				s.catchUp()
			}
			if stops&bit != 0 {
				d.atStop(s.position)
			}
			if long&bit != 0 {
				d.atLongWord(s.position + 1 - longWord)
			}
			if groups&bit != 0 {
				d.atGroups(s.position)
			}
		}
		before = inWords
	}
}

// The bytes to stop at. The B is that of Basic and Bearer, and the last four start escapes.
var (
	stopsWithoutHosts = newStopTable(`:=<([@+B%&\^`)
	stopsWithHosts    = newStopTable(`.:=<([@+B%&\^`)
)

func (d *dispatcher) atStop(i int) {
	switch s := &d.scanner; s.text[i] {
	case ':':
		d.atColon(i)
	case '=':
		d.atSeparator(i)
	case '<':
		d.atTag(i)
	case '(':
		if s.at(i-len("@tcp")) == '@' {
			findMySQLDataSource(s, i-len("@tcp"))
		}
		if s.at(i-1)|0x20 == 's' || s.is(i-1, word.Space) {
			findRows(s, i)
		}
		if s.is(i+1, word.Digit) {
			findBracketedPhone(s, i)
		} else if s.is(i+1, word.Quote|word.Blank) {
			findStringPair(s, i)
		}
	case '@':
		findMailAddress(s, i)
	case '+':
		findInternationalPhone(s, i)
	case '^':
		d.encodings.findCarets(i)
	case '[':
		if n := markerLength(s.text[i:]); n > 0 {
			s.valueTo = max(s.valueTo, i+n) // the colon in a marker separates no name from a value
		} else if s.is(i+1, word.Quote|word.Space|word.Digit) || s.at(i-1) == '[' {
			findRows(s, i)
			findStringPair(s, i)
		}
	case '.':
		d.hosts.findAtDot(i)
	case 'B':
		findAuthScheme(s, i)
	default:
		d.encodings.findEscaped(i)
	}
}

func (d *dispatcher) atColon(i int) {
	s := &d.scanner
	if s.at(i+1) == '/' && s.at(i+2) == '/' {
		host := findURLLogin(s, i+len("://"))
		if d.wantHosts {
			d.hosts.readHost(host)
		}
		return
	}
	quotedName := s.at(i-1) == '"'
	if !quotedName && inTimeOfDay(s.text, i) {
		return
	}
	if d.wantHosts && (!quotedName || s.at(i+1) == ':') {
		d.hosts.findIPv6(i)
	}
	if !quotedName || !s.is(i-2, word.Quote) || !d.encodings.tryEscapedQuotes(i) {
		d.atSeparator(i)
	}
}

// inTimeOfDay reports whether a colon stands in 2026-01-02T10:15:00. Records are full of those.
func inTimeOfDay(t text, colon int) bool {
	if t.at(colon-3) == ':' {
		colon -= len(":15")
	}
	return t.at(colon-3) == 'T' && t.at(colon-6) == '-' && t.at(colon+3) == ':' && word.Only(t[colon-2:colon], word.Digit) &&
		word.Only(t[colon+1:colon+3], word.Digit)
}

// atSeparator handles a colon or an equals sign, which may tie a name to a value.
func (d *dispatcher) atSeparator(sep int) {
	s := &d.scanner
	if s.at(sep-1) == '=' || followsHarmlessName(s.text, sep) { // the first sign of == has had the name
		return
	}
	n := s.nameBefore(sep)
	if n.role.IsHost() && d.wantHosts {
		d.hosts.readHostField(n, sep)
	}
	if s.isRead(sep) {
		return
	}
	if s.text[sep] == ':' {
		findAtColon(s, n, sep)
	}
	if n.start == n.end {
		return
	}
	header := s.text[sep] == ':' && !n.quoted && s.at(sep+1) != '=' && s.at(sep+1) != ':' && s.startsLine(n.start)
	switch {
	case header && tryCookieHeader(s, n, sep):
	case n.quoted && (string(s.spelling(n)) == "data" || string(s.spelling(n)) == "v"):
		readAfterSibling(s, n, sep+1)
	case n.role == word.NoRole || n.role.IsHost() || n.role == word.Email || n.role.IsPersonal() && s.personal == nil:
	case n.role == word.Person && !mayBeFullName(s, sep+1):
	case n.role == word.NameField:
		d.labels.tryNameField(s, n, sep+1)
		if mayBeFullName(s, sep+1) && word.IsPlainName(s.spelling(n)) {
			readAssignment(s, n, sep)
		}
	case n.role == word.ValueField:
		findFilledInput(s, n.start, sep+1)
		if s.text[sep] == '=' && s.at(n.start-1) == ' ' {
			findHiddenInput(s, sep+1)
		}
		d.labels.readValueField(s, n, sep+1)
	case tryTypedDeclaration(s, n, sep):
	case n.role == word.KeyOrCode && d.labels.tryNameField(s, n, sep+1):
	case header && n.role != word.Cookie && (sep == n.end || s.is(sep+1, word.Blank)):
		readLine(s, n, sep+1)
	default:
		readAssignment(s, n, sep)
	}
}

// findAtColon picks a rule by what stands before the name n. The rule for the name
// itself still runs afterwards, since "sort -u token:…" looks like curl's login.
func findAtColon(s *scanner, n name, colon int) {
	switch lead := s.before(n.start); {
	case word.Ends(lead, "oracle:"):
		findOracleLogin(s, colon+1)
	case word.Ends(lead, `";`):
		findSerializedPHP(s, n.start-1, s.skip(colon+1, word.Digit)+1)
	default:
		findCurlLogin(s, n, colon)
	}
}

// followsHarmlessName is a quick test of the last bytes before sep. It saves looking up most names.
func followsHarmlessName(t text, sep int) bool {
	end := sep
	if t.at(end-1) == '"' {
		end--
	}
	if end < 4 {
		return false
	}
	last := (*[4]byte)(t[end-4:])
	if !word.Is(last[3], word.Lower) || word.Is(last[0], word.Digit) { // a digit may be part of an escape
		return false
	}
	// A header's name may hold "cookie" anywhere, and curl's user may have any name.
	if t[sep] == ':' && end == sep {
		if start := word.SkipBack(t, end, end-longestName, word.Name); t.at(start-1) != '{' && t.at(start-1) != ',' {
			return false
		}
	}
	if word.Is(last[2], word.Lower) && word.Is(last[1], word.Letter) && !word.Is(last[0], word.NonASCII) {
		return !word.MayHaveRole(last[:])
	}
	return !word.Is(last[2], word.Name|word.Subscript|word.NonASCII) && string(last[2:]) != `"v` // a script's one-letter variable
}

func (d *dispatcher) atTag(open int) {
	s := &d.scanner
	if open < s.hiddenTo {
		return
	}
	if s.at(open+1) == '/' {
		findNameInElementText(s, open)
		return
	}
	n := tagName(s.text, open+1)
	if n.end-n.start < len("pw") || s.at(n.start+1) == '.' { // or a script's i<e.length
		return
	}
	if s.text[n.start]|0x20 == 't' {
		d.tables.readTag(s, n)
	}
	d.codes.readElement(s, n)
	n.role = s.roleOf(n.start, n.end)
	switch {
	case n.role.IsPersonal(), n.role == word.NameField && s.at(n.end) == '>' && word.IsPlainName(s.spelling(n)):
		start, end := elementText(s, n.end)
		s.hide(n, start, end)
		if word.Starts(s.from(n.end), " value=") { // <birthDate value="…"/>
			d.labels.expectValue(n)
		}
	case n.role == word.Host && d.wantHosts && s.at(n.end) == '>':
		d.hosts.readHost(n.end + 1)
	case n.role.MayBeSecret():
		d.markup.readElement(s, n)
		if n.role.IsSecret() && s.is(n.end, word.Blank) { // <password value="…"/>
			d.labels.expectValue(n)
		}
	}
}

// atLongWord handles a word of at least longWord bytes.
func (d *dispatcher) atLongWord(start int) {
	s := &d.scanner
	if start+longWord <= s.hiddenTo && s.at(s.hiddenTo) == '"' {
		return
	}
	// The values in JSON and in attributes have had their rules, and are too many to look back from.
	if s.is(start-1, word.Quote) && (s.at(start-2) != ':' && s.at(start-2) != '=' || s.at(start-3) == '|' || s.at(start-3) == '?') {
		findNameOfString(s, start-1)
	}
	end, classes := word.Run(s.text, start, word.Alnum|word.Dash)
	if s.at(end) == ' ' {
		findShortAfterPhrase(s, start, end)
	}
	switch {
	case s.text[start] == '-' && tryMySQLPassword(s, start):
	case s.text[start] == '-' && s.text[start+1] == '-':
		atDashes(s, start, end)
	case end-start == len("2026-01-02T10") && s.at(end) == ':' && inTimeOfDay(s.text, end):
	case classes&(word.Upper|word.Digit) == 0:
		if s.is(start-1, word.Blank) || s.is(start-2, word.Blank) || s.at(start-1) == '>' {
			findAfterWords(s, start, end)
		}
		if classes&word.Dash == 0 && end-start >= 2*longWord {
			d.opaque.findAt(s, start, end, classes)
		}
	default:
		d.atToken(start, end)
		d.atUnnamedWord(start, end, classes)
	}
}

// atUnnamedWord handles a long word with capitals or digits, unless the rules for names have hidden it.
func (d *dispatcher) atUnnamedWord(start, end int, classes word.Class) {
	s := &d.scanner
	if end <= s.hiddenTo {
		return
	}
	if classes&word.Lower == 0 && classes&word.Digit != 0 {
		findNumberedShape(s, start)
	}
	if start >= d.encodings.wrappedTo { // a token that is broken over lines is judged once it is joined
		d.opaque.findAt(s, start, end, classes)
	}
	d.encodings.inHarmlessValue = d.opaque.last.end > start && d.opaque.last.evidence != noEvidence
	d.encodings.findBase64OrHex(start, end, classes)
}

// atGroups handles a word of four bytes and a second short word, which end at i. Cards, IBANs and some keys start so.
func (d *dispatcher) atGroups(i int) {
	s := &d.scanner
	second := word.SkipBack(s.text, i, i-6, word.Alnum)
	start := second - len("1234 ")
	if s.isOneOf(second-1, " +") && start >= 0 && word.Classes(s.text[start+1:i])&(word.Upper|word.Digit) != 0 {
		findNumberedShape(s, start)
		d.opaque.findGroups(s, start)
	}
}

// atDashes handles a long word that starts with two dashes: the first line of a PEM block, or an option.
func atDashes(s *scanner, start, end int) {
	switch {
	case start < s.hiddenTo || s.at(end) != ' ' && s.at(end) != '+':
	case word.Ends(s.text[start:end], "-----begin"):
		findPrivateKey(s, end)
	default:
		findSecretOption(s, start, end)
	}
}

// atToken handles a long word with capitals or digits, together with the words that dots and slashes join to it.
func (d *dispatcher) atToken(start, end int) {
	s := &d.scanner
	if end <= s.hiddenTo {
		return
	}
	if s.at(start-1) == '/' {
		findInPath(s, start, end)
	}
	if start < d.tokenTo {
		return
	}
	start, end = word.SkipBack(s.text, start, d.tokenTo, word.Token), s.skip(end, word.Token)
	d.encodings.findWrapped(start, end)
	d.tokenTo = findShapes(s, start, end)
	if end <= s.hiddenTo {
		return
	}
	end = s.pastPadding(word.SkipBack(s.text, end, start, word.Dot))
	d.hints.findAfterName(s, start, end)
	findAfterWords(s, start, end)
}
