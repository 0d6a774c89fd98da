package detect

import (
	"bytes"
	"strings"

	"belay/privacy/internal/word"
)

// keyPrefixes are those of services' keys, by the least length of a whole key.
var keyPrefixes = map[int]string{
	20: `AKIA ASIA ABIA ACCA LTAI`,
	24: `sk_live_ sk_test_ rk_live_ rk_test_ whsec_ glpat- glrt- gldt- glptt- glsa_ xoxb- xoxp- xoxa- xoxr- xoxs- xoxe- xoxc-
		xapp- hvs. hvb. GOCSPX- sq0atp- sq0csp- NRAK- tskey- sb_secret_ dckr_pat_`,
	34: `AIza ya29. 1//0 ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ sk- npm_ pypi- rubygems_ hf_ SG. shpat_ shpss_ shpca_ shppa_
		dop_v1_ doo_v1_ dapi key- xkeysib- PMAK- lin_api_ ntn_ secret_ ATATT glc_ sntrys_ sntryu_ sbp_ gsk_ xai- pplx- r8_
		nvapi- figd_ pul- dp.pt. dp.st. pscale_tkn_ pscale_pw_ AGE-SECRET-KEY-1 v2.local. v3.local. v4.local. v2.public. v4.public.`,
	60: `base64url.bearer.authorization.k8s.io.`,
	80: `EAA`,
}

type shape struct {
	prefix string
	length int
}

var shapesByInitial = func() (table [256][]shape) {
	for length, prefixes := range keyPrefixes {
		for prefix := range strings.FieldsSeq(prefixes) {
			table[prefix[0]] = append(table[prefix[0]], shape{prefix, length})
		}
	}
	return table
}()

// shapes finds the secrets in a token that need no name.
func (s *scanner) shapes(start, end int) {
	const shortest = 20
	if s.setApart(start, end) {
		return
	}
	for i, noJWT := start, start; i+shortest <= end; i = s.skip(i, word.Alnum) + 1 {
		if i >= noJWT && startsJWT(s.text[i:]) {
			if n := jwtLength(s.text[i:]); n > 0 {
				s.add(name{}, Span{Kind: JWT}, i, i+n)
				i += n
				continue
			}
			noJWT = s.skip(i, word.Alnum|word.Dash) // a later start in this word has the same parts after it
		}
		if n := keyLength(s.text[i:end]); n > 0 {
			s.add(name{}, Span{Kind: Key}, i, i+n)
			s.partner(i, i+n)
			i += n
		}
	}
}

func keyLength(text []byte) int {
	for _, shape := range shapesByInitial[text[0]] {
		if len(text) < shape.length || string(text[:len(shape.prefix)]) != shape.prefix {
			continue
		}
		class := word.Alnum | word.Dash
		if strings.HasSuffix(shape.prefix, ".") {
			class |= word.Dot
		}
		// The start decides, so that a word made of prefixes is not read again for each.
		start := text[:word.Skip(text[:min(len(text), 96)], len(shape.prefix), class)]
		if rest := start[len(shape.prefix):]; len(start) >= shape.length && looksIssued(shape, rest) {
			return word.Back(text, word.Skip(text, len(start), class), 0, word.Dot)
		}
	}
	return 0
}

// looksIssued tells a key from a name that starts like one, such as sk-fading-circle.
func looksIssued(shape shape, rest []byte) bool {
	if shape.length == 20 && shape.prefix[0] == 'A' {
		return len(rest) == 16 && word.Only(rest, word.Upper|word.Digit)
	}
	return word.Random(rest) || len(shape.prefix) > 4 && word.Classes(rest)&word.Letter == word.Letter || len(shape.prefix) > 3 && word.Only(rest, word.Alnum) && !word.Ordinary(rest, 12)
}

// partner hides the secret half of an AWS key, which has no shape but follows its id.
func (s *scanner) partner(start, end int) {
	const secretLength = 40
	next := end
	for next < end+4 && (s.is(next, word.Space|word.Quote) || s.at(next) == ',' || s.at(next) == ':') {
		next++
	}
	if end-start == 20 && next > end && s.skip(next, word.Alnum|word.Slash)-next == secretLength {
		s.add(name{}, Span{Kind: Key}, next, next+secretLength)
	}
}

// setApart finds the secrets that are known by punctuation in or before them.
func (s *scanner) setApart(start, end int) bool {
	lead := s.before(start)
	switch c := s.at(start - 1); {
	case c == '$' && end-start >= 53 && s.at(start-4) == '$' && s.at(start-6) == '2': // bcrypt: $2y$10$…
	case c == ':' && end-start >= 35 && string(s.text[start:start+2]) == "AA" && start-word.Back(lead, start-1, start-12, word.Digit) > 8: // Telegram
		end = s.skip(start, word.Alnum|word.Dash)
	case c == '~' && start >= 6 && s.at(start-2) == 'Q' && s.is(start-3, word.Digit): // Microsoft Entra
		for start -= 6; s.at(end) == '~'; {
			end = s.skip(end+1, word.Name)
		}
		s.tokened = end
	case c == '(' && word.Ends(lead, "/(s("): // an ASP.NET session in the path
	default:
		return false
	}
	s.add(name{}, Span{Kind: Key}, start, end)
	return true
}

func startsJWT(text []byte) bool {
	return len(text) >= 20 && text[0] == 'e' && (string(text[:3]) == "eyJ" || string(text[:3]) == "eyA" || string(text[:3]) == "ewo")
}

// jwtLength returns the length of the JWT that starts text, or -1. One that the text's end cuts short counts.
func jwtLength(text []byte) int {
	if !startsJWT(text) {
		return -1
	}
	var ends [5]int // of its parts: three, or five if it is encrypted
	parts := 0
	for end := -1; parts == 0 || parts < len(ends) && word.At(text, end) == '.'; parts++ {
		for end = word.Skip(text, end+1, word.Alnum|word.Dash); word.At(text, end) == '='; {
			end++
		}
		ends[parts] = end
	}
	switch {
	case parts == len(ends) && ends[4] > ends[3]+16:
		return ends[4]
	case parts >= 3:
		return ends[2]
	case parts == 2 && (ends[1] == len(text) || word.Starts(text[ends[0]:], ".eyj")):
		return ends[1]
	}
	return -1
}

// privateKey hides what stands between a PEM block's first and last line.
func (s *scanner) privateKey(i int) {
	title, _, closed := bytes.Cut(s.near(i, 64), []byte("-----"))
	if !closed || !bytes.Contains(title, []byte("PRIVATE")) {
		return
	}
	start := i + len(title) + len("-----")
	end := start
	for end < len(s.text) && !word.Starts(s.text[end:], "-----") && s.text[end] != '<' && (s.text[end] != '"' || s.joinsStrings(end)) {
		end++
	}
	start = min(end, s.skip(start, word.Space))
	if end = word.Back(s.text, end, start, word.Space); end-start >= 16 {
		s.add(name{}, Span{Kind: Key}, start, end)
	}
}

// joinsStrings reports whether a quote only parts two lines of a key in a script or a list.
func (s *scanner) joinsStrings(quote int) bool {
	next := quote + 1
	for next < quote+64 && (s.is(next, word.Space) || s.at(next) == '+' || s.at(next) == ',' || s.at(next) == '"') {
		next++
	}
	const shortestLine = 24
	n := word.Skip(s.near(next, shortestLine), 0, word.Alnum|word.Slash)
	return n == shortestLine || s.at(next+n) == '=' || word.Starts(s.from(next), "-----end")
}
