package detect

import (
	"bytes"
	"encoding/base64"

	"belay/internal/lazyregexp"
	"belay/privacy/internal/word"
)

// The rules in this file start from a long value, and look back for a hint that it is a secret.
// A hint is weaker evidence than a sensitive name, so the value must also look like a secret.

// hintRules remember what kind of document the text is, since finding that out reads all of it.
type hintRules struct {
	jsonWebKey, kubernetesSecret cachedSearch
}

// A cachedSearch searches the text once, and keeps the answer.
type cachedSearch struct{ done, found bool }

func (c *cachedSearch) containsAny(t text, phrases ...string) bool {
	if !c.done {
		c.done = true
		c.found = containsAny(t, phrases)
	}
	return c.found
}

// privateKeyMembers are the members of a JSON Web Key that hold its private parts.
var privateKeyMembers = word.NewList(`d p q dp dq qi k`)

// findAfterName hides a random value whose name, or the kind of document around it, hints at a secret.
func (h *hintRules) findAfterName(s *scanner, start, end int) {
	sep := start - 1
	if s.is(sep, word.Quote) {
		sep--
	}
	sep = word.SkipBack(s.text, sep+1, sep-8, word.Blank) - 1
	if sep < 0 || end-start < 16 && !word.Only(s.text[start:end], word.HexDigit) {
		return
	}
	var n name
	switch s.text[sep] {
	case ':', '=':
		n = s.nameBefore(sep)
	case '|', '?':
		n = nameOfDefault(s, sep-1)
	}
	if n.start == n.end {
		return
	}
	switch field, v := s.spelling(n), s.text[start:end]; {
	case n.quoted && privateKeyMembers.Has(field) && h.jsonWebKey.containsAny(s.text, `"kty"`),
		len(field) > len("ref") && (n.role.IsSecret() && word.Only(v, word.HexDigit) || word.HintsAtSecret(field) && word.Random(v)),
		!word.HexOrUUID(v) && word.Random(v) && s.text[sep] == ':' &&
			h.kubernetesSecret.containsAny(s.text, `"kind":"Secret"`, `"kind": "Secret"`, "kind: Secret"):
		if n.role != word.Password {
			n.role = word.Secret
		}
		s.hide(n, start, end)
	}
}

// findAfterWords hides a value that follows its name with only a space between:
// "token 8f3a…", "your password is …", "requirepass …".
func findAfterWords(s *scanner, start, end int) {
	space := start - 1
	inBrackets := s.at(space) == '(' && s.at(end) == ')'
	if s.is(space, word.Quote) || inBrackets {
		space--
	} else if tag := word.SkipBack(s.text, space, space-len("strong"), word.Letter); s.at(space) == '>' && s.at(tag-1) == '<' {
		space = tag - 2 // before <b> or <code>
	}
	if !s.is(space, word.Blank) || s.isRead(start) {
		return
	}
	n, stated := nameInProse(s, space)
	if isInlineAuthScheme(s.spelling(n)) && !stated && s.at(n.end) != ',' {
		findAuthScheme(s, n.start)
		return
	}
	if !n.role.IsSecret() {
		return
	}
	s.valueTo = unquotedEnd(s, start)
	v := bytes.TrimRight(s.text[start:s.valueTo], ".")
	switch {
	case inBrackets:
		w := s.text[start:end]
		if isWord := word.Ordinary(w, 10) && word.ReadsAsWords(w); word.Random(w) || word.Classes(w)&word.Lower == 0 && !isWord {
			s.hide(n, start, end)
		}
	case n.role == word.Secret && (end-start >= 16 || stated || s.at(n.end) == ',') && word.Random(s.text[start:end]):
		s.hide(n, start, end)
	case !word.SecretLike(v):
	case isSetting(s.text, n, s.valueTo), n.role == word.Password && (stated || word.Classes(v)&word.Digit != 0):
		s.hide(n, start, start+len(v))
	}
}

// phraseAndValue matches a statement of a secret that is too short to be a long word, from the phrase's first word on.
var phraseAndValue = lazyregexp.New(
	`^(?i:identified by '([^']+)'|(?:verification|confirmation|authentication|activation) code is:? (\d{4,})\b)`)

// findShortAfterPhrase is given the phrase's first word.
func findShortAfterPhrase(s *scanner, start, end int) {
	if next := s.from(end); !word.Starts(next, " code is") && !word.Starts(next, " by '") {
		return
	}
	if m := phraseAndValue().FindSubmatchIndex(s.near(start, longestName)); m != nil {
		from, to := matchedGroup(m)
		s.hide(name{role: word.Password}, start+from, start+to)
	}
}

// nameInProse returns the name before a space. Stated says that a word such as "is" ties it to what follows.
func nameInProse(s *scanner, space int) (n name, stated bool) {
	n.end = space
	switch lead := s.before(space); {
	case word.Ends(lead, "identified by"):
		return name{role: word.Password}, true
	case word.Ends(lead, " is") || word.Ends(lead, " was"):
		n.end = s.wordBefore(space+1) - 1
		stated = true
	case word.Ends(lead, " is:"):
		n.end = space - len(" is:")
		stated = true
	case s.at(space-1) == ',': // a WebSocket's "access_token, …"
		n.end--
	}
	n.start = s.wordBefore(n.end + 1)
	n.role = s.roleOf(n.start, n.end)
	if n.role == word.KeyOrCode && s.at(n.start-1) == ' ' {
		n.role = s.roleOf(s.wordBefore(n.start), n.end)
	}
	return n, stated
}

// isSetting reports whether a name and the value that ends at valueEnd are a setting, not prose.
// They are if they fill a line, follow a directive, or fill a string such as "Token …".
func isSetting(t text, n name, valueEnd int) bool {
	return t.startsLine(n.start) && (valueEnd == len(t) || t.is(valueEnd, word.Newline)) ||
		followsDirective(t, n) ||
		t.is(n.start-1, word.Quote) && t.at(valueEnd) == t[n.start-1] && authSchemes.Has(t.spelling(n))
}

// directives come before a name and its value in a server's settings or in C.
var directives = word.NewList(`define setenv env proxy_set_header add_header fastcgi_param`)

func followsDirective(t text, n name) bool {
	if t.at(n.start-1) != ' ' {
		return false
	}
	w := t[t.wordBefore(n.start) : n.start-1]
	return directives.Has(w) || word.Equal(w, "with") && t.is(n.end+1, word.Quote) // SQL's WITH PASSWORD '…'
}

// isInlineAuthScheme is true for the schemes that announce a credential anywhere, not only in a header.
func isInlineAuthScheme(w []byte) bool {
	return word.Equal(w, "bearer") || word.Equal(w, "basic") || word.Equal(w, "negotiate") || word.Equal(w, "ntlm")
}

// challengeParameters follow a scheme in WWW-Authenticate, where no credential does.
var challengeParameters = word.NewList(`realm error error_description scope authorization_uri resource_metadata charset`)

// findAuthScheme reads the credential after a scheme such as Bearer, if one starts at i. It leaves "the Basic plan".
func findAuthScheme(s *scanner, i int) {
	n := name{start: i, end: word.Skip(s.before(min(len(s.text), i+longWord)), i, word.Letter)}
	if !isInlineAuthScheme(s.spelling(n)) || !s.is(n.end, word.Blank) && s.at(n.end) != '+' || s.isRead(i) {
		return
	}
	start := s.skip(n.end+1, word.Blank)
	if s.is(start, word.Quote) && s.is(start+1, word.Alnum) {
		start++
	}
	end := start
	for s.is(end, word.Token) || s.isOneOf(end, "=~%|!*") || s.at(end) == ':' && s.is(end+1, word.Alnum) {
		end++
	}
	s.valueTo = end
	v := bytes.TrimRight(s.text[start:end], ".!")
	if word.Equal(s.spelling(n), "basic") {
		if _, isLogin := BasicPassword(v); isLogin || len(v) >= 16 && word.Random(v) {
			s.hide(name{role: word.Password}, start, start+len(v))
		}
	} else if word.SecretLike(v) && !challengeParameters.Has(v[:word.Skip(v, 0, word.Name)]) {
		s.hide(n, start, start+len(v))
	}
}

// BasicPassword returns the password in v, if v is the base64 of user:password that Basic authentication sends.
func BasicPassword(v []byte) (password []byte, ok bool) {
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
