package detect

import (
	"bytes"
	"strings"

	"belay/privacy/internal/word"
)

// The rules in this file find secrets that need no name, because their own format gives them away.

// keyPrefixes lists how the keys of well-known services start, by the least length of a whole key.
var keyPrefixes = map[int]string{
	20: `AKIA ASIA ABIA ACCA LTAI`,
	24: `sk_live_ sk_test_ rk_live_ rk_test_ whsec_ glpat- glrt- gldt- glptt- glsa_ xoxb- xoxp- xoxa- xoxr- xoxs- xoxe- xoxc-
		xapp- hvs. hvb. GOCSPX- sq0atp- sq0csp- NRAK- tskey- sb_secret_ dckr_pat_`,
	34: `AIza ya29. 1//0 ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ sk- npm_ pypi- rubygems_ hf_ SG. shpat_ shpss_ shpca_ shppa_
		dop_v1_ doo_v1_ dapi key- xkeysib- PMAK- lin_api_ ntn_ secret_ ATATT glc_ sntrys_ sntryu_ sbp_ gsk_ xai- pplx- r8_
		nvapi- figd_ pul- dp.pt. dp.st. pscale_tkn_ pscale_pw_ AGE-SECRET-KEY-1
		v2.local. v3.local. v4.local. v2.public. v4.public.`,
	60: `base64url.bearer.authorization.k8s.io.`,
	80: `EAA`,
}

type keyFormat struct {
	prefix string
	length int // the least
}

var keyFormatsByInitial = func() (table [256][]keyFormat) {
	for length, prefixes := range keyPrefixes {
		for prefix := range strings.FieldsSeq(prefixes) {
			table[prefix[0]] = append(table[prefix[0]], keyFormat{prefix, length})
		}
	}
	return table
}()

// findShapes finds the keys and JWTs in the token from start to end. It returns how far it has read, which can be past end.
func findShapes(s *scanner, start, end int) (readTo int) {
	switch lead := s.at(start - 1); {
	case lead == '$' && end-start >= 53 && s.at(start-4) == '$' && s.at(start-6) == '2': // bcrypt: $2y$10$…
		s.add(name{}, Span{Kind: Key}, start, end)
	case lead == ':' && isTelegramToken(s.text, start, end):
		s.add(name{}, Span{Kind: Key}, start, s.skip(start, word.Alnum|word.Dash))
	case lead == '~' && start >= 6 && s.at(start-2) == 'Q' && s.is(start-3, word.Digit): // Microsoft Entra: abc8Q~…
		for s.at(end) == '~' {
			end = s.skip(end+1, word.Name)
		}
		s.add(name{}, Span{Kind: Key}, start-6, end)
	case lead == '(' && word.Ends(s.before(start), "/(s("): // an ASP.NET session in the path
		s.add(name{}, Span{Kind: Key}, start, end)
	default:
		findByPrefix(s, start, end)
	}
	return end
}

// isTelegramToken recognises the second half of a bot's token: its id, a colon, and then AA….
func isTelegramToken(t text, start, end int) bool {
	return end-start >= 35 && string(t[start:start+2]) == "AA" && start-word.SkipBack(t, start-1, start-12, word.Digit) > 8
}

// findByPrefix looks for a JWT or a key at the start of each word in a token.
func findByPrefix(s *scanner, start, end int) {
	const shortest = 20
	for i, noJWTBefore := start, start; i+shortest <= end; i = s.skip(i, word.Alnum) + 1 {
		if i >= noJWTBefore && startsJWT(s.text[i:]) {
			if n := jwtLength(s.text[i:]); n > 0 {
				s.add(name{}, Span{Kind: JWT}, i, i+n)
				i += n
				continue
			}
			noJWTBefore = s.skip(i, word.Alnum|word.Dash) // a later start in this word has the same parts after it
		}
		if n := keyLength(s.text[i:end]); n > 0 {
			s.add(name{}, Span{Kind: Key}, i, i+n)
			findAWSSecret(s, i, i+n)
			i += n
		}
	}
}

// keyLength returns the length of the key that starts v, or 0.
func keyLength(v []byte) int {
	for _, format := range keyFormatsByInitial[v[0]] {
		if len(v) < format.length || string(v[:len(format.prefix)]) != format.prefix {
			continue
		}
		class := word.Alnum | word.Dash
		if strings.HasSuffix(format.prefix, ".") {
			class |= word.Dot
		}
		// Only the first bytes are judged, so that a long word made of prefixes is not read again for each.
		start := v[:word.Skip(v[:min(len(v), 96)], len(format.prefix), class)]
		if len(start) >= format.length && format.fits(start[len(format.prefix):]) {
			return word.SkipBack(v, word.Skip(v, len(start), class), 0, word.Dot)
		}
	}
	return 0
}

// fits tells a key from a name that starts like one, such as sk-fading-circle, by what follows the prefix.
func (f keyFormat) fits(rest []byte) bool {
	if f.length == 20 && f.prefix[0] == 'A' { // AWS
		return len(rest) == 16 && word.Only(rest, word.Upper|word.Digit)
	}
	return word.Random(rest) ||
		len(f.prefix) > 4 && word.Classes(rest)&word.Letter == word.Letter ||
		len(f.prefix) > 3 && word.Only(rest, word.Alnum) && !word.Ordinary(rest, 12)
}

// findAWSSecret hides the secret half of an AWS key, which has no prefix, if it follows the id from start to end.
func findAWSSecret(s *scanner, start, end int) {
	const idLength, secretLength = 20, 40
	next := end
	for next < end+4 && (s.is(next, word.Space|word.Quote) || s.at(next) == ',' || s.at(next) == ':') {
		next++
	}
	if end-start == idLength && next > end && s.skip(next, word.Alnum|word.Slash)-next == secretLength {
		s.add(name{}, Span{Kind: Key}, next, next+secretLength)
	}
}

func startsJWT(v []byte) bool {
	return len(v) >= 20 && v[0] == 'e' && (string(v[:3]) == "eyJ" || string(v[:3]) == "eyA" || string(v[:3]) == "ewo")
}

// jwtLength returns the length of the JWT that starts v, or -1. A JWT that the end of v cuts short counts too.
func jwtLength(v []byte) int {
	if !startsJWT(v) {
		return -1
	}
	var ends [5]int // of its parts: three, or five if it is encrypted
	parts := 0
	for end := -1; parts == 0 || parts < len(ends) && word.At(v, end) == '.'; parts++ {
		end = text(v).pastPadding(word.Skip(v, end+1, word.Alnum|word.Dash))
		ends[parts] = end
	}
	switch {
	case parts == len(ends) && ends[4] > ends[3]+16:
		return ends[4]
	case parts >= 3:
		return ends[2]
	case parts == 2 && (ends[1] == len(v) || word.Starts(v[ends[0]:], ".eyj")):
		return ends[1]
	}
	return -1
}

// findPrivateKey hides what stands between the first and the last line of a PEM block, given the end of "-----BEGIN".
func findPrivateKey(s *scanner, i int) {
	title, _, closed := bytes.Cut(s.near(i, 64), []byte("-----"))
	if !closed || !bytes.Contains(title, []byte("PRIVATE")) {
		return
	}
	start := i + len(title) + len("-----")
	end := start
	for end < len(s.text) && !word.Starts(s.text[end:], "-----") && s.text[end] != '<' &&
		(s.text[end] != '"' || keyContinuesAfter(s.text, end)) {
		end++
	}
	start = min(end, s.skip(start, word.Space))
	end = word.SkipBack(s.text, end, start, word.Space)
	if end-start >= 16 {
		s.add(name{}, Span{Kind: Key}, start, end)
	}
}

// keyContinuesAfter reports whether a quote only separates two lines of a key, in a script or a list of strings.
func keyContinuesAfter(t text, quote int) bool {
	const shortestLine = 24
	next := quote + 1
	for next < quote+64 && (t.is(next, word.Space) || t.at(next) == '+' || t.at(next) == ',' || t.at(next) == '"') {
		next++
	}
	n := word.Skip(t.near(next, shortestLine), 0, word.Alnum|word.Slash)
	return n == shortestLine || t.at(next+n) == '=' || word.Starts(t.from(next), "-----end")
}
