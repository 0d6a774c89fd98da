package detect

import (
	"bytes"
	"encoding/base64"
	"slices"

	"belay/privacy/internal/word"
)

// The rules in this file start from a value, and look back for what announces it.

// afterName hides a random value whose name only hints at a secret.
func (s *scanner) afterName(start, end int) {
	sep := start - 1
	if s.is(sep, word.Quote) {
		sep--
	}
	sep = word.Back(s.text, sep+1, sep-8, word.Blank) - 1
	if end-start < 16 || sep < 0 {
		return
	}
	var n name
	switch s.text[sep] {
	case ':', '=':
		n = s.nameBefore(sep)
	case '|', '?':
		n = s.fallbackFor(sep - 1)
	}
	if n.start == n.end {
		return
	}
	title, v := s.text[n.start:n.end], s.text[start:end]
	if s.text[sep] == '=' {
		s.cookieOption(n)
	}
	if n.quoted && privateParts.Has(title) && s.mentions(&s.keySet, `"kty"`) ||
		len(title) > len("ref") && word.Hints(title) && word.Random(v) ||
		!word.Identifier(v) && word.Random(v) && s.text[sep] == ':' && s.mentions(&s.secretObject, `"kind":"Secret"`, `"kind": "Secret"`, "kind: Secret") {
		s.hide(n, start, end)
	}
}

// privateParts are those of a JSON Web Key.
var privateParts = word.NewList(`d p q dp dq qi k`)

// mentions reports whether the text holds any of the phrases. It looks once, and keeps the answer.
func (s *scanner) mentions(answer *int8, phrases ...string) bool {
	if *answer == 0 {
		*answer = -1
		if slices.ContainsFunc(phrases, func(phrase string) bool { return bytes.Contains(s.text, []byte(phrase)) }) {
			*answer = 1
		}
	}
	return *answer > 0
}

// fallbackFor returns the name that a script gives a default to: secret = env.X || "…".
func (s *scanner) fallbackFor(operator int) name {
	if s.at(operator) != s.at(operator+1) {
		return name{}
	}
	n := s.nameBefore(operator)
	if sep := word.Back(s.text, n.start, n.start-2, word.Blank) - 1; !n.role.Hides() && (s.at(sep) == '=' || s.at(sep) == ':') {
		return s.nameBefore(sep)
	}
	return n
}

// cookieOption reads curl's -b 'a=…; b=…', if the name stands in that.
func (s *scanner) cookieOption(n name) {
	quote := max(0, n.start-reach) + bytes.LastIndexAny(s.text[max(0, n.start-reach):n.start], `"'`)
	if lead := s.before(quote); s.is(quote, word.Quote) && (word.Ends(lead, " -b ") || word.Ends(lead, "--cookie ") || word.Ends(lead, " -b $")) {
		s.cookies(name{}, quote+1, s.stringEnd(quote))
	}
}

// lineHolds reports whether a word stands shortly before i, on the same line.
func (s *scanner) lineHolds(i int, w string) bool {
	line := s.text[max(0, i-reach):i]
	return i >= s.hidden && bytes.Contains(line[bytes.LastIndexByte(line, '\n')+1:], []byte(w))
}

// announcer returns the words before the space at gap, and whether they go on with "is".
func (s *scanner) announcer(gap int) (n name, said bool) {
	n.end = gap
	switch lead := s.before(gap); {
	case word.Ends(lead, "identified by"):
		return name{role: word.Password}, true
	case word.Ends(lead, " is") || word.Ends(lead, " was"):
		n.end, said = s.wordBefore(gap+1)-1, true
	case word.Ends(lead, " is:"):
		n.end, said = gap-len(" is:"), true
	case s.at(gap-1) == ',': // a WebSocket's "access_token, …"
		n.end--
	}
	n.start = s.wordBefore(n.end + 1)
	if n.role = s.roleOf(n.start, n.end); n.role == word.Bare && s.at(n.start-1) == ' ' {
		n.role = s.roleOf(s.wordBefore(n.start), n.end)
	}
	return n, said
}

// afterWords hides a value that words announce: "token 8f3a…", "your password is …", "requirepass …".
func (s *scanner) afterWords(start, end int) {
	gap := start - 1
	if s.is(gap, word.Quote) {
		gap--
	} else if tag := word.Back(s.text, gap, gap-len("strong"), word.Letter); s.at(gap) == '>' && s.at(tag-1) == '<' { // <b>, <code>
		gap = tag - 2
	}
	if !s.is(gap, word.Blank) || start < max(s.hidden, s.valued) {
		return
	}
	n, said := s.announcer(gap)
	if isScheme(s.text[n.start:n.end]) && !said && s.at(n.end) != ',' {
		s.scheme(n.start)
		return
	}
	if !n.role.Hides() {
		return
	}
	s.valued = s.bareEnd(start, false)
	v := bytes.TrimRight(s.text[start:s.valued], ".")
	setting := s.startsLine(n.start) && (s.valued == len(s.text) || s.is(s.valued, word.Newline)) || s.afterDirective(n)
	setting = setting || s.is(n.start-1, word.Quote) && s.at(s.valued) == s.text[n.start-1] && schemes.Has(s.text[n.start:n.end]) // "Token …"
	switch {
	case n.role == word.Secret && (end-start >= 16 || said || s.at(n.end) == ',') && word.Random(s.text[start:end]):
		s.hide(n, start, end)
	case word.Telling(v) && (setting || n.role == word.Password && (said || word.Classes(v)&word.Digit != 0)):
		s.hide(n, start, start+len(v))
	}
}

// directives are the words that come before a name and its value in a server's settings, in C or in SQL.
var directives = word.NewList(`define setenv env proxy_set_header add_header fastcgi_param`)

func (s *scanner) afterDirective(n name) bool {
	if s.at(n.start-1) != ' ' {
		return false
	}
	w := s.text[s.wordBefore(n.start) : n.start-1]
	return directives.Has(w) || word.Equal(w, "with") && s.is(n.end+1, word.Quote)
}

func isScheme(w []byte) bool {
	return word.Equal(w, "bearer") || word.Equal(w, "basic") || word.Equal(w, "negotiate") || word.Equal(w, "ntlm")
}

// scheme reads "Bearer …" and its kin anywhere, but not in "the Basic plan".
func (s *scanner) scheme(i int) {
	n := name{start: i, end: word.Skip(s.before(min(len(s.text), i+longRun)), i, word.Letter)}
	if !isScheme(s.text[i:n.end]) || !s.is(n.end, word.Blank) && s.at(n.end) != '+' || i < max(s.hidden, s.valued) {
		return
	}
	start := s.skip(n.end+1, word.Blank)
	if s.is(start, word.Quote) && s.is(start+1, word.Alnum) {
		start++
	}
	end := start
	for s.is(end, word.Token) || bytes.IndexByte([]byte("=~%|!*"), s.at(end)) >= 0 || s.at(end) == ':' && s.is(end+1, word.Alnum) {
		end++
	}
	s.valued = end
	v := bytes.TrimRight(s.text[start:end], ".!")
	parameter := challenges.Has(v[:word.Skip(v, 0, word.Name)])
	if word.Equal(s.text[i:n.end], "basic") {
		if _, isLogin := Login(v); isLogin || len(v) >= 16 && word.Random(v) {
			s.hide(name{role: word.Password}, start, start+len(v))
		}
	} else if word.Telling(v) && !parameter {
		s.hide(n, start, start+len(v))
	}
}

// challenges are the parameters of WWW-Authenticate.
var challenges = word.NewList(`realm error error_description scope authorization_uri resource_metadata charset`)

// Login returns the password in a Basic value.
func Login(v []byte) (password []byte, ok bool) {
	const longest = 8192
	if len(v) > longest {
		return nil, false
	}
	raw, err := base64.RawStdEncoding.AppendDecode(nil, bytes.TrimRight(v, "="))
	if err != nil || len(raw) < 3 || bytes.ContainsFunc(raw, func(r rune) bool { return r < ' ' || r == '\ufffd' }) {
		return nil, false
	}
	_, password, ok = bytes.Cut(raw, []byte(":"))
	return password, ok
}

// links are the words before a secret in a link's path, such as /reset/….
var links = word.NewList(`reset verify confirm activate invite unlock magic magic-link verify-email confirm-email`)

func (s *scanner) inPath(start, end int) {
	n := name{start: s.wordBefore(start), end: start - 1}
	segment, v := s.text[n.start:n.end], s.text[start:end]
	lead := s.text[max(0, start-64):start]
	if len(v) < 20 || s.at(n.start-1) != '/' || s.at(end) == '.' && s.is(end+1, word.Letter) {
		return
	}
	// /sessions/… and /tokens/… are followed by ids.
	announced := links.Has(segment) || s.roleOf(n.start, n.end).Hides() && !word.Ends(segment, "s")
	if (announced || bytes.Contains(lead, []byte("/services/T")) || bytes.Contains(lead, []byte("/api/webhooks/"))) && word.Random(v) {
		s.hide(n, start, end)
	}
}
