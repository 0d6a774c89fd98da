package detect

import (
	"bytes"

	"belay/internal/lazyregexp"
	"belay/privacy/internal/word"
)

// The functions in this file read a secret that only its request names.

// longestAnswer is the most bytes of a response that holds little but the secret that was asked for.
const longestAnswer = 1024

var (
	operationField = lazyregexp.New(`(?i)(?:^|[?&{,])\s*"?(?:action|method|op|cmd|operationName)"?\s*[=:]\s*"?([\w.-]+)` +
		`|<methodName>([\w.]+)`)
	bareAnswer = lazyregexp.New(`^\s*"?([^\s"'<{\[]+)"?\s*$|"(?:data|result|value|response|output|d)"\s*:\s*"([^\s"]+)"` +
		`|<string>([^\s<]+)<`)
	issuingVerbs = word.NewList(`generate regenerate new create rotate refresh renew reset get show reveal`)
)

// AskedFor returns the role of the secret that a request asks for by its path or its action, as
// action=generate-password does. It returns NoRole for any other request, and for a response that is too long to be the answer.
func AskedFor(path, body, response []byte) word.Role {
	if len(response) == 0 || len(response) > longestAnswer {
		return word.NoRole
	}
	route, query, _ := bytes.Cut(path, []byte("?"))
	segments := bytes.Split(bytes.TrimRight(route, "/"), []byte("/"))
	names := [][]byte{segments[len(segments)-1]}
	if len(segments) > 1 && issuingVerbs.Has(names[0]) {
		names[0] = segments[len(segments)-2]
	}
	for _, fields := range [][]byte{query, body} {
		if m := operationField().FindSubmatch(fields[:min(len(fields), nearby)]); m != nil {
			names = append(names, m[1], m[2])
		}
	}
	for _, n := range names {
		if role := word.RoleOf(n); role.IsSecret() {
			return role
		}
	}
	return word.NoRole
}

// findAnswer hides the value that a response gives with no telling name, when the request asked for a secret.
func findAnswer(s *scanner, asked word.Role) {
	for _, m := range bareAnswer().FindAllSubmatchIndex(s.text, -1) {
		start, end := matchedGroup(m)
		v := s.text[start:end]
		isAddress := v[0] == '/' || bytes.Contains(v, []byte("://")) || IsDomain(v)
		if word.SecretLike(v) && !isAddress && (asked == word.Password || word.Issued(v) || word.Only(v, word.Digit)) {
			s.hide(name{role: asked}, start, end)
		}
	}
}
