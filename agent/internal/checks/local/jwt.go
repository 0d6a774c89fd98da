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

func jwtChecks() []check {
	return []check{{
		id: "jwt-unsigned", title: "JWT with no signature",
		severity: finding.High, cwe: 347, confidence: 75, wholeHost: true, settledBy: "jwt",
		looksFor: "A JWT with the algorithm none that the server issued, or answered with success",
		impact:   "If the server trusts such a token, anyone can write one for any user.",
		step:     "Change a claim, and see whether the server acts on it. Compare with a request that has no token.",
		fix:      "Sign every token, and accept only the one algorithm that you sign with.",
		fixShows: inANewJWT,
		run:      jwtWithFlaw(func(t *jwtFlaws) bool { return t.unsigned }, "has the algorithm none"),
	}, {
		id: "jwt-known-key", title: "JWT signed with a well-known key",
		severity: finding.High, cwe: 1391, confidence: 95, wholeHost: true,
		looksFor: "A JWT whose signature matches a key from tutorials and defaults, worked out offline",
		impact:   "Anyone can guess the key and sign a token for any user.",
		step:     "Sign a token for a test account with the same key, and see whether the server takes it.",
		fix:      "Sign with at least 32 random bytes, and end the sessions that the old key signed.",
		fixShows: inANewJWT,
		run: jwtWithFlaw(func(t *jwtFlaws) bool { return t.knownKey },
			"has a signature that matches a key from tutorials and defaults"),
	}, {
		id: "jwt-password", title: "Password inside a JWT",
		severity: finding.Medium, cwe: 312, confidence: 90, wholeHost: true,
		looksFor: "A JWT with a password among its claims",
		impact:   "A token's claims are not encrypted, so whoever sees the token can read the password.",
		step:     "Decode the token's middle part, which needs no key.",
		fix:      "Keep passwords and their hashes out of tokens.",
		fixShows: inANewJWT,
		run:      jwtWithFlaw(func(t *jwtFlaws) bool { return t.password }, "has a password among its claims"),
	}, {
		id: "jwt-no-expiry", title: "JWT that never expires",
		severity: finding.Low, cwe: 613, confidence: 70, wholeHost: true,
		looksFor: "A JWT that names a user and has no exp claim",
		impact:   "A stolen token stays valid for good, unless the server keeps a list of those that it has ended.",
		step:     "Decode the token's middle part, and see that it has no exp claim.",
		fix:      "Give tokens a short life with exp, and check it.",
		fixShows: inANewJWT,
		run:      jwtWithFlaw(func(t *jwtFlaws) bool { return t.noExpiry }, "names a user and has no exp claim"),
	}}
}

// jwtFlaws says what is wrong with a JWT.
type jwtFlaws struct{ unsigned, knownKey, password, noExpiry bool }

type foundJWT struct {
	*jwtFlaws
	part  finding.Part
	quote string
}

func jwtWithFlaw(weak func(*jwtFlaws) bool, how string) func(*exchange) []hit {
	return func(x *exchange) []hit {
		for _, t := range x.tokens.get(x, findJWTs) {
			if weak(t.jwtFlaws) {
				return []hit{{observed: "A JWT in the " + string(t.part) + " " + how + ".", part: t.part, quote: t.quote}}
			}
		}
		return nil
	}
}

// findJWTs returns only tokens that are in use. A token in a page may be an example, and a token that was refused may
// be the tester's own forgery.
func findJWTs(x *exchange) (found []foundJWT) {
	const maxTokenResponse = 16 << 10
	found = x.tokensIn(x.response.Head, finding.Response)
	if x.isJSON() && len(x.body) <= maxTokenResponse && !bytes.Contains(x.body, []byte(`"example`)) {
		found = append(found, x.tokensIn(x.body, finding.Response)...)
	}
	if x.status/100 == 2 && !x.isStatic() && !x.Source.IsTest() {
		found = append(found, x.tokensIn(x.request.Head, finding.Request)...)
	}
	return found
}

func (m sharedState) tokensIn(text []byte, part finding.Part) (found []foundJWT) {
	const longest, maxCached = 8 << 10, 1000
	end := 0
	for at := range offsetsOf(text, "eyJ") {
		if at < end {
			continue
		}
		for end = at; end < len(text) && end-at < longest && isTokenByte(text[end]); {
			end++
		}
		t, known := m.jwtCache[string(text[at:end])]
		if !known {
			if len(m.jwtCache) == maxCached {
				clear(m.jwtCache)
			}
			t = readJWT(string(text[at:end]))
			m.jwtCache[string(text[at:end])] = t
		}
		if t != nil {
			found = append(found, foundJWT{jwtFlaws: t, part: part, quote: nameBefore(text[:at]) + string(text[at:end])})
		}
	}
	return found
}

func isTokenByte(c byte) bool {
	return 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' || c == '-' || c == '_' || c == '.'
}

// readJWT returns nil if the text is not a JWT.
func readJWT(text string) *jwtFlaws {
	parts := strings.Split(text, ".")
	if len(parts) != 3 {
		return nil
	}
	header, _ := base64.RawURLEncoding.DecodeString(parts[0])
	payload, _ := base64.RawURLEncoding.DecodeString(parts[1])
	signature, _ := base64.RawURLEncoding.DecodeString(parts[2])
	algorithm := strings.ToUpper(gjson.GetBytes(header, "alg").Str)
	claims := gjson.ParseBytes(payload)
	if algorithm == "" || !gjson.ValidBytes(payload) {
		return nil
	}
	userClaims := []string{"sub", "user", "username", "user_id", "userId", "uid", "email"}
	has := func(claim string) bool { return claims.Get(claim).Exists() }
	return &jwtFlaws{
		unsigned: algorithm == "NONE",
		knownKey: signedWithKnownKey(algorithm, parts[0]+"."+parts[1], signature),
		password: holdsPassword(claims, 3),
		noExpiry: !has("exp") && slices.ContainsFunc(userClaims, has),
	}
}

func holdsPassword(claims gjson.Result, depth int) (holds bool) {
	claims.ForEach(func(name, value gjson.Result) bool {
		holds = isPassword(name.Str, value.Str) || depth > 1 && value.IsObject() && holdsPassword(value, depth-1)
		return !holds
	})
	return holds
}

var knownKeys = append(strings.Fields(`secret Secret SECRET secretkey secret_key secret-key secret123 mysecret supersecret
	topsecret jwtsecret jwt_secret jwt-secret your-256-bit-secret your-384-bit-secret your-512-bit-secret your-secret-key
	your_jwt_secret a-string-secret-at-least-256-bits-long changeme changeit password 123456 key test admin default shhhhh`),
	"keyboard cat", "")

func signedWithKnownKey(algorithm, signed string, signature []byte) bool {
	newHash := map[string]func() hash.Hash{"HS256": sha256.New, "HS384": sha512.New384, "HS512": sha512.New}[algorithm]
	return newHash != nil && slices.ContainsFunc(knownKeys, func(key string) bool {
		mac := hmac.New(newHash, []byte(key))
		mac.Write([]byte(signed))
		return hmac.Equal(mac.Sum(nil), signature)
	})
}
