package detect

import (
	"bytes"

	"belay/privacy/internal/word"
)

// The functions in this file look around an opaque value for evidence that it is no secret.

// evidence is what the text around an opaque value says about it.
type evidence uint8

const (
	noEvidence evidence = iota
	isHarmless          // it serves one request or one page: a request's id, an asset's hash, OAuth's state
	isRecordID          // it names a record or a commit, so it is worth remembering for the whole engagement
)

var (
	// idWords end the names of fields that hold a record's id or a commit.
	idWords = word.NewList(`id ids uuid uuids guid guids uid uids oid pk sub sha commit commits rev revision ref refs parent parents
		tree slug reference`)
	// harmlessWords end the names of fields whose random values are no secrets either.
	harmlessWords = word.NewList(`etag tag hash hashes digest checksum md integrity fingerprint thumbprint kid jti state challenge
		cursor after before next marker offset trace traceparent tracestate boundary version ver v build release sitekey
		pubkey publickey viewstate eventvalidation viewstategenerator class for labelledby describedby controls gclid fbclid
		msclkid verification certificate cert certificates modulus image tx transaction`)
	// requestWords make an id that of one request, wherever they stand in its name. In a header's name they are enough.
	requestWords = word.NewList(`request req trace span correlation etag tag match boundary via cf amz amzn azure akamai report nel
		reporting websocket cache served idempotency baggage traceparent tracestate digest checksum md sha version revision`)
	// recordWords name things whose ids look like UUIDs, in a field's name, in a path or in prose.
	recordWords = word.NewList(`user owner author by customer account tenant org organization organisation project team group role
		order invoice product item document file folder record entity object post comment message ticket job task client`)
	// commitWords come before a hash in a path or in prose.
	commitWords = word.NewList(`commit commits blob blobs tree trees raw compare archive sha hash digest checksum revision rev md
		avatar avatars build version id uuid guid`)
	// assetEndings are those of files that a page loads, whose names often hold a hash.
	assetEndings = word.NewList(`js mjs cjs css map png jpg jpeg gif svg webp avif ico woff woff2 ttf otf eot wasm`)
	// publicKeyMembers are the members of a JSON Web Key that hold its public parts.
	publicKeyMembers = word.NewList(`n x y x5c x5t`)
)

// explain returns the evidence about the opaque value from start to end.
func explain(s *scanner, start, end int) evidence {
	t := s.text
	first := word.SkipBack(t, start, start-longestName, word.Alnum|word.Dash)
	prefix, v := t[first:start], t[start:end]
	switch {
	case s.idAt == start:
		return isRecordID
	case word.Is(v[0], word.Upper) && ibanLength(v) == len(v): // the setting for personal data decides
		return isHarmless
	case t.at(start-1) == '"' && t.at(end) == '"' && t.at(end+1) != ':' && s.form != HTTPHead && !hasHarmlessPrefix(v):
		return explainByName(s, start, v) // the usual case, a whole string
	case word.HintsAtSecret(prefix) && !word.Ends(prefix, "nonce-") && t.at(end) != '=':
		return noEvidence
	case InDataURL(t, first):
		return explainDataURL(s, first)
	case hasHarmlessPrefix(t[first:end]), isNameOfSomething(s, start, end), isAsset(t, first, end),
		word.Classes(v)&word.Digit != 0 && t.isOneOf(first-1, " .,") && s.drawing.holds(t, start):
		return isHarmless
	case word.HasWord(prefix, commitWords), isKeyOfRecord(t, start, end):
		return isRecordID
	case s.form == HTTPHead && inHarmlessHeader(t, first):
		return isHarmless
	case t.at(first-1) == '/' && t.at(first-2) != 'W':
		return explainInPath(t, first, v)
	}
	return explainByName(s, first, v)
}

func hasHarmlessPrefix(w []byte) bool {
	for _, prefix := range [...]string{"sha256-", "sha384-", "sha512-", "nonce-", "pk_", "xn--", "--", "webkitformboundary"} {
		if w[0]|0x20 == prefix[0] && word.Starts(w, prefix) && (prefix != "--" || word.At(w, 2) == '-' || word.HexOrUUID(w)) {
			return true
		}
	}
	return false
}

// isNameOfSomething reports whether a value is part of the name of a cookie, a parameter or a host.
func isNameOfSomething(s *scanner, start, end int) bool {
	t := s.text
	if after := t.skip(end, word.Alnum|word.Dash); t.at(after) == '=' {
		inQuery := t.isOneOf(word.SkipBack(t, start, start-longestName, word.Name)-1, "?&")
		return start < s.cookiesTo || inQuery && !isPadding(t, start, after)
	}
	if t.at(end) != '.' {
		return false
	}
	rest := bytes.TrimRight(t[end+1:word.Skip(t.before(min(len(t), end+longestHost)), end+1, word.Name)], ".")
	return word.Classes(t[start:end])&word.Upper == 0 && IsDomain(rest)
}

// isKeyOfRecord reports whether a value is a UUID that a JSON object has as a key.
func isKeyOfRecord(t text, start, end int) bool {
	return t.at(start-1) == '"' && t.at(end) == '"' && t.at(end+1) == ':' && looksLikeID(t[start:end])
}

// looksLikeID reports whether v has one of the forms that databases give to records: a UUID, an ObjectId or a ULID.
func looksLikeID(v []byte) bool {
	return word.UUID(v) || len(v) == 24 && word.Only(v, word.HexDigit) ||
		len(v) == 26 && v[0] == '0' && word.Only(v, word.Upper|word.Digit)
}

// isAsset reports whether a value stands in the path of a script, a style sheet, a picture or a font.
func isAsset(t text, start, end int) bool {
	if t.at(end) != '.' && (t.at(start-1) != '/' || t.at(end) != '/') && !t.is(end, word.Dash) {
		return false
	}
	return isAssetName(t[end:word.Skip(t.before(min(len(t), end+longestName)), end, word.Token)])
}

func isAssetName(path []byte) bool {
	dot := bytes.LastIndexByte(path, '.')
	return dot >= 0 && assetEndings.Has(path[dot+1:])
}

// InDataURL reports whether the base64 of a data: URL starts at start.
func InDataURL(input []byte, start int) bool { return word.Ends(input[:start], ";base64,") }

// explainDataURL takes a file in a data: URL for harmless, unless it is a picture on a page that sets up an authenticator.
// That is a QR code of the seed.
func explainDataURL(s *scanner, start int) evidence {
	isPicture := bytes.Contains(s.text[max(0, start-len("(data:image/svg+xml;base64,")):start], []byte(`data:image`))
	if isPicture && !s.lineHolds(start, "url(") && s.enrolment.containsAny(s.text, enrolmentPhrases...) {
		return noEvidence
	}
	return isHarmless
}

var enrolmentPhrases = []string{
	"otpauth", "QR code", "QR-Code", "qr_code", "qrcode", "qrCode", "totp", "TOTP", "twofa",
	"wo_factor", "wo-factor", "wo-Factor",
}

// inHarmlessHeader reports whether i lies in a header that traces a request or describes a body.
func inHarmlessHeader(t text, i int) bool {
	floor := max(0, i-2*nearby)
	line := floor + bytes.LastIndexByte(t[floor:i], '\n') + 1
	end := t.skip(line, word.Name)
	return t.at(end) == ':' && word.HasWord(t[line:end], requestWords)
}

// explainInPath judges a path's segment by the one before it: /commit/…, /orders/…, /user/….
func explainInPath(t text, start int, v []byte) evidence {
	const longestID = 28 // Firebase's
	segment := segmentBefore(t, start)
	switch _, last := word.LastWords(segment); {
	case commitWords.Has(last) && (word.HexOrUUID(v) || idWords.Has(last)):
	case recordWords.Has(last) && looksLikeID(v):
	case isCollection(segment) && (looksLikeID(v) || len(v) <= longestID && !holdsKeys(segment)):
	case isCollection(segment) && len(v) == 32 && word.HexOrUUID(v) && recordWords.Has(last[:len(last)-1]):
	default:
		return noEvidence
	}
	return isRecordID
}

// holdsKeys reports whether the members of a collection are often named by the secret that opens them.
func holdsKeys(collection []byte) bool {
	return word.RoleOf(collection).IsSecret() || word.HasWord(collection, keyedCollections)
}

var keyedCollections = word.NewList(`keys codes links feeds calendars downloads exports`)

// segmentBefore returns the segment of a path that comes before the one at start.
func segmentBefore(t text, start int) []byte {
	end := start - 1
	if t.at(end-1) == '\\' {
		end--
	}
	return t[word.SkipBack(t, end, end-longestName, word.Name):max(end, 0)]
}

// isCollection reports whether a path's segment is a noun in the plural, and not one for links that grant access.
func isCollection(segment []byte) bool {
	return len(segment) > 3 && word.Only(segment, word.Letter|word.Dash) && word.Ends(segment, "s") && !word.Ends(segment, "ss") &&
		!word.HasWord(segment, secretLinkWords)
}

// explainByName judges a value by its field's name, or by the word before it.
func explainByName(s *scanner, start int, v []byte) evidence {
	n, tied := nameOfValue(s, start)
	field := s.spelling(n)
	if tied && n.quoted && idWords.Has(field) { // the usual case
		return isRecordID
	}
	before, last := word.LastWords(field)
	inProse := !tied || s.at(start-1) == '>'
	switch {
	case mayGrantAccess(s.text, n, last):
		return noEvidence
	case inProse && commitWords.Has(last) && (word.HexOrUUID(v) || idWords.Has(last)), recordWords.Has(last) && looksLikeID(v):
		return isRecordID
	case !tied:
		return noEvidence
	case idWords.Has(last) && word.HasWord(field, requestWords) && !word.Equal(last, "sha"):
		return isHarmless
	case idWords.Has(last):
		return isRecordID
	case word.Only(field, word.Digit) && word.Only(v, word.HexDigit) && len(v) <= 20 && !s.inRequest: // a bundler's map of chunks
		return isHarmless
	case harmlessWords.Has(last), word.Equal(field, "samlrequest"),
		word.Starts(last, "key") && word.HarmlessKey(before), n.quoted && publicKeyMembers.Has(field):
		return isHarmless
	}
	return noEvidence
}

// mayGrantAccess reports whether a name that is mostly harmless is not so here: the id of a link that resets
// a password, a hash in any link, or the hash in an account's record. Last is the name's last word.
func mayGrantAccess(t text, n name, last []byte) bool {
	if t.at(n.end) == '=' && t.isOneOf(n.start-1, "?&;") {
		return word.Equal(last, "hash") || idWords.Has(last) && inSecretLink(t, n.start)
	}
	if !word.Equal(t.spelling(n), "hash") {
		return false
	}
	from, to := recordAround(t, n)
	return containsAny(t[from:to], []string{`"user"`, `"username"`, `"login"`, `"salt"`})
}
