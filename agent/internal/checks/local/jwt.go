package local

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"hash"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"belay/internal/finding"
)

func jwtChecks() []Check {
	return []Check{{
		ID: "jwt-unsigned", Title: "JWT with no signature", Severity: finding.High, CWE: 347, confidence: 75, wholeHost: true,
		LooksFor: "A JWT with the algorithm none that the server issued, or answered with success",
		run:      weakToken(func(t *token) bool { return t.unsigned }, "has the algorithm none"),
		step:     "Change a claim, and see whether the server acts on it. Compare with a request that has no token.",
		fix:      "Sign every token, and accept only the one algorithm that you sign with.",
	}, {
		ID: "jwt-known-key", Title: "JWT signed with a well-known key", Severity: finding.High, CWE: 1391, confidence: 95, wholeHost: true,
		LooksFor: "A JWT whose signature matches a key from tutorials and defaults, worked out offline",
		run:      weakToken(func(t *token) bool { return t.knownKey }, "has a signature that matches a key from tutorials and defaults"),
		step:     "Sign a token for a test account with the same key, and see whether the server takes it.",
		fix:      "Sign with at least 32 random bytes, and end the sessions that the old key signed.",
	}, {
		ID: "jwt-password", Title: "Password inside a JWT", Severity: finding.Medium, CWE: 312, confidence: 90, wholeHost: true,
		LooksFor: "A JWT with a password among its claims",
		run:      weakToken(func(t *token) bool { return t.password }, "has a password among its claims"),
		step:     "Decode the token's middle part, which needs no key.",
		fix:      "Keep passwords and their hashes out of tokens.",
	}, {
		ID: "jwt-no-expiry", Title: "JWT that never expires", Severity: finding.Low, CWE: 613, confidence: 70, wholeHost: true,
		LooksFor: "A JWT that names a user and has no exp claim",
		run:      weakToken(func(t *token) bool { return t.endless }, "names a user and has no exp claim"),
		step:     "Log out, and see whether the token still works.",
		fix:      "Give tokens a short life with exp, and check it.",
	}}
}

// A token is what is wrong with a JWT.
type token struct{ unsigned, knownKey, password, endless bool }

type sightedToken struct {
	*token
	part  finding.Part
	quote string
}

func weakToken(weak func(*token) bool, how string) func(*exchange) []hit {
	return func(x *exchange) []hit {
		for _, t := range x.tokens.get(x.findTokens) {
			if weak(t.token) {
				return []hit{{observed: "A JWT in the " + string(t.part) + " " + how + ".", part: t.part, quote: t.quote}}
			}
		}
		return nil
	}
}

// findTokens takes only tokens in use: one in a page may be an example, and one that was refused may be the tester's.
func (x *exchange) findTokens() (found []sightedToken) {
	const longestGrant = 16 << 10
	found = x.tokensIn(x.response.Head, finding.Response)
	if x.isJSON() && len(x.body) <= longestGrant && !bytes.Contains(x.body, []byte(`"example`)) {
		found = append(found, x.tokensIn(x.body, finding.Response)...)
	}
	if x.status/100 == 2 && !x.isStatic() && !x.fromBelay() {
		found = append(found, x.tokensIn(x.request.Head, finding.Request)...)
	}
	return found
}

func (m memory) tokensIn(text []byte, part finding.Part) (found []sightedToken) {
	const longest, remembered = 8 << 10, 1000
	end := 0
	for at := range places(text, "eyJ") {
		if at < end {
			continue
		}
		for end = at; end < len(text) && end-at < longest && isTokenByte(text[end]); {
			end++
		}
		t, known := m.knownTokens[string(text[at:end])]
		if !known {
			if len(m.knownTokens) == remembered {
				clear(m.knownTokens)
			}
			t = readToken(string(text[at:end]))
			m.knownTokens[string(text[at:end])] = t
		}
		if t != nil {
			found = append(found, sightedToken{t, part, leadUp(text[:at]) + string(text[at:end])})
		}
	}
	return found
}

func isTokenByte(c byte) bool {
	return 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' || c == '-' || c == '_' || c == '.'
}

// readToken returns nil for what is no JWT.
func readToken(text string) *token {
	parts := strings.Split(text, ".")
	if len(parts) != 3 {
		return nil
	}
	header, _ := base64.RawURLEncoding.DecodeString(parts[0])
	payload, _ := base64.RawURLEncoding.DecodeString(parts[1])
	signature, _ := base64.RawURLEncoding.DecodeString(parts[2])
	algorithm, claims := strings.ToUpper(gjson.GetBytes(header, "alg").Str), gjson.ParseBytes(payload)
	if algorithm == "" || !gjson.ValidBytes(payload) {
		return nil
	}
	t := &token{unsigned: algorithm == "NONE", knownKey: signedWithKnownKey(algorithm, parts[0]+"."+parts[1], signature), password: holdsPassword(claims, 3)}
	t.endless = !claims.Get("exp").Exists() && slices.ContainsFunc([]string{"sub", "user", "username", "user_id", "userId", "uid", "email"},
		func(name string) bool { return claims.Get(name).Exists() })
	return t
}

func holdsPassword(claims gjson.Result, depth int) (holds bool) {
	claims.ForEach(func(name, value gjson.Result) bool {
		holds = isPassword(name.Str, value.Str) || depth > 1 && value.IsObject() && holdsPassword(value, depth-1)
		return !holds
	})
	return holds
}

var knownKeys = append(strings.Fields(`secret Secret SECRET secretkey secret_key secret-key secret123 mysecret supersecret topsecret jwtsecret jwt_secret jwt-secret
	your-256-bit-secret your-384-bit-secret your-512-bit-secret your-secret-key your_jwt_secret a-string-secret-at-least-256-bits-long
	changeme changeit password 123456 key test admin default shhhhh`), "keyboard cat", "")

func signedWithKnownKey(algorithm, signed string, signature []byte) bool {
	newHash := map[string]func() hash.Hash{"HS256": sha256.New, "HS384": sha512.New384, "HS512": sha512.New}[algorithm]
	return newHash != nil && slices.ContainsFunc(knownKeys, func(key string) bool {
		mac := hmac.New(newHash, []byte(key))
		mac.Write([]byte(signed))
		return hmac.Equal(mac.Sum(nil), signature)
	})
}
