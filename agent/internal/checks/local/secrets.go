package local

import (
	"bytes"
	"slices"
	"strings"
	"unicode"

	"belay/internal/finding"
	"belay/internal/httpmsg"
	"belay/internal/lazyregexp"
	"belay/privacy"
)

func secretChecks() []check {
	return []check{{
		id: "password-in-url", kind: "secret-in-url", title: "Password in a URL",
		severity: finding.Medium, cwe: 598, confidence: 85, judgesRequest: true, perCause: "parameter",
		looksFor: "A password in the query",
		impact:   "Servers, proxies and browsers keep addresses in their logs and history, where others can read the password.",
		step:     "Find the password in the request's address.",
		fix:      "Send passwords in the body of a POST, and change those that logs already hold.",
		run:      func(x *exchange) []hit { return secretsInURL(x, true) },
	}, {
		id: "secret-in-url", title: "Secret in a URL",
		severity: finding.Low, cwe: 598, confidence: 75, judgesRequest: true, perCause: "parameter or link",
		looksFor: "A token, session id or key in the query, or a reset link's token in the path; " +
			"paging tokens, OAuth codes and signed links are left out",
		impact: "Addresses are kept in logs and browser history, and may reach other sites in the Referer header. Whoever " +
			"reads the secret there can use it while it is valid.",
		step: "Find the secret in the request's address.",
		fix:  "Send secrets in a header or the body. Make a token that must be in a link expire soon and work once.",
		run:  func(x *exchange) []hit { return secretsInURL(x, false) },
	}, {
		id: "secret-in-script", title: "Secret key in a script",
		severity: finding.High, cwe: 798, confidence: 80, perCause: "key",
		looksFor: "A service's secret key, a private key or a random value named as a secret, in a script or a page's inline script",
		impact:   "Anyone who can load the script can read the key and, while it is live, use it as the application does.",
		step:     "Find the key in the response.",
		fix:      "Revoke the key, and make the calls that need it from the server.",
		run:      secretInScript,
	}, {
		id: "key-in-script", title: "API key in a script",
		severity: finding.Info, cwe: 200, confidence: 50, wholeHost: true,
		looksFor: "An API key in a script, of a kind that is often meant to be public",
		impact:   "If the key is not restricted, others can use it at the owner's expense.",
		step:     "Find the key in the response, and see at its provider what it is restricted to.",
		fix:      "Restrict the key at its provider, or keep it on the server.",
		run:      keyInScript,
	}, {
		id: "password-hash", title: "Password hash in a response",
		severity: finding.Medium, cwe: 200, confidence: 85,
		looksFor: "A password field in JSON that holds a hash",
		impact:   "Whoever gets the hash can guess at the password offline, with no limit on attempts.",
		step:     "Find the hash in the response's password field.",
		fix:      "List the fields that a response may hold, instead of sending the stored record.",
		run:      passwordHash,
	}}
}

// A secret is a value that the redactor would hide. Asking the redactor keeps the two in agreement; the checks then
// leave out what is harmless.
type secret struct {
	privacy.Sighting
	quote string
}

// secretsOf returns the wanted secrets in x, with quotes taken from text.
func (m sharedState) secretsOf(x httpmsg.Exchange, text []byte, wanted func(privacy.Sighting) bool) (secrets []secret) {
	for _, s := range m.findSecrets(x) {
		if !wanted(s) || len(secrets) == maxParameters {
			continue
		}
		if at := bytes.Index(text, []byte(s.Spelling)); at >= 0 {
			secrets = append(secrets, secret{s, nameBefore(text[:at]) + s.Spelling})
		}
	}
	return secrets
}

// isPublicKey reports whether the key is made to be handed to browsers, or is only the id of a key.
func (s secret) isPublicKey() bool {
	return startsWithAny(s.Spelling, "AIza", "AKIA", "ASIA", "ABIA", "ACCA", "LTAI", "pk_", "pk.", "v2.public.", "v4.public.")
}

func (s secret) isPlaceholder() bool {
	return containsAny(strings.ToLower(s.Spelling),
		"example", "xxxx", "your", "****", "redacted", "stripped", "placeholder", "${", "{{")
}

// looksRandom tells a value that was issued from a word or a constant's name.
func (s secret) looksRandom(shortest int) bool {
	return len(s.Spelling) >= shortest && strings.ContainsAny(s.Spelling, digits) &&
		strings.ContainsFunc(s.Spelling, unicode.IsLetter) &&
		!strings.ContainsAny(s.Spelling, " (){}<>") && !startsWithAny(s.Spelling, "/", "http") && !reference().MatchString(s.Spelling)
}

// reference matches a CSS selector, or the key of a translation.
var reference = lazyregexp.New(`^[#.][a-z][\w-]*$|^[a-z]+\d?(?:\.[a-z][A-Za-z_]*\d?)+$`)

func isPasswordName(name string) bool {
	name = normalizeName(name)
	isOption := startsWithAny(name, "show", "has", "is", "forgot", "remember", "reset", "change")
	return endsInAny(name, "password", "passwd") && !isOption || name == "pwd" || name == "pass"
}

func isPassword(name, value string) bool {
	return isPasswordName(name) &&
		!slices.Contains([]string{"", "0", "1", "2", "true", "false", "null", "yes", "no", "on", "off"}, value)
}

func findSecretsInScript(x *exchange) []secret {
	code := x.markup().scripts
	if x.isScript() {
		code = x.body
	}
	if len(code) == 0 || !x.isOK() {
		return nil
	}
	const head = "HTTP/1.1 200 OK\r\nContent-Type: text/javascript\r\n\r\n"
	isNamed := func(s privacy.Sighting) bool { return s.Kind.IsNamedSecret() }
	return x.secretsOf(httpmsg.Exchange{Response: append([]byte(head), code...)}, code, isNamed)
}

func secretInScript(x *exchange) []hit {
	for _, s := range x.inScript.get(x, findSecretsInScript) {
		// A page may be handed a secret that is the visitor's own, such as a payment's; a script file is the same for all.
		named := x.isScript() &&
			(s.looksRandom(16) && endsInAny(normalizeName(s.Name), "secret", "secretkey", "secretaccesskey", "privatekey") ||
				s.looksRandom(8) && isPasswordName(s.Name))
		if !s.isPublicKey() && !s.isPlaceholder() && (named || s.Kind == privacy.Key && !startsWithAny(s.Spelling, "ya29.", "EAA")) {
			return []hit{keyHit(s)}
		}
	}
	return nil
}

// keyHit tells keys apart by their name or else by their format's prefix, which give nothing of them away.
func keyHit(s secret) hit {
	const prefix = 3
	h := hit{cause: "named " + s.Name, part: finding.Response, quote: s.quote}
	h.observed = "A script that the server sends to browsers holds a secret under the name " + displayName(s.Name) + "."
	if s.Name == "" {
		h.cause = "starting " + s.Spelling[:min(len(s.Spelling), prefix)]
		h.observed = "A script that the server sends to browsers holds a value in the format of a secret key."
	}
	return h
}

func keyInScript(x *exchange) []hit {
	for _, s := range x.inScript.get(x, findSecretsInScript) {
		named := s.Kind != privacy.Key && s.looksRandom(16) && strings.HasSuffix(normalizeName(s.Name), "apikey")
		if !s.isPlaceholder() && (named || startsWithAny(s.Spelling, "AIza", "AKIA")) {
			return inResponse(s.quote, "A script that the server sends to browsers holds an API key.")
		}
	}
	return nil
}

var hashField = newSignature("", "assword",
	`"\w*[pP]assword(?:_?[hH]ash|_?[dD]igest)?"\s*:\s*"(?:\$2[aby]\$\d\d\$|\$argon2|\$[156]\$|pbkdf2[_:]|[0-9a-f]{32,128}")`)

func passwordHash(x *exchange) []hit {
	if !x.isJSON() || x.status/100 != 2 {
		return nil
	}
	start, end := hashField.find(x.body)
	if end == 0 || containsAny(string(startOf(x.body, 200)), `"openapi"`, `"swagger"`) {
		return nil
	}
	return inResponse(string(x.body[start:end]), "The response holds a password's hash.")
}
