package privacy

import (
	"strings"

	"belay/internal/httpmsg"
	"belay/privacy/internal/word"
)

// IsCredential reports whether a header may tell a server who is asking: the rules find a secret in
// it, or its name suggests one, as X-Auth-User does. It is false for cookies, which are judged one by one.
func IsCredential(h httpmsg.Header) bool { return (&Redactor{mode: Balanced}).IsCredential(h) }

// IsCredential is like the function IsCredential, but also counts the engagement's known values,
// those that the tester hid, and those that the tripwire suspects. The mode does not matter.
func (r *Redactor) IsCredential(h httpmsg.Header) bool {
	name := strings.ToLower(h.Name)
	if h.Value == "" || hasFixedMeaning(name) {
		return false
	}
	for _, part := range append(strings.Split(name, "-"), h.Name) {
		if word.RoleOf([]byte(part)).IsSecret() {
			return true
		}
	}
	return r.HoldsSecret("GET / HTTP/1.1\r\n" + h.Name + ": " + h.Value + "\r\n\r\n")
}

// HoldsSecret reports whether BALANCED would hide or withhold any of a text besides personal data,
// or the tripwire would ask about it.
func (r *Redactor) HoldsSecret(text string) bool {
	onlySecrets := r.In(Balanced)
	onlySecrets.keepPersonal = true
	clean := onlySecrets.Text(text)
	return clean.text != text || len(clean.Suspects()) > 0
}

// hasFixedMeaning is true for the headers that HTTP itself gives another purpose.
// Such a header is no credential, even if it repeats a secret, as Referer can.
func hasFixedMeaning(name string) bool {
	switch name {
	case "cookie", "set-cookie", "host", "origin", "referer", "location", "user-agent", "connection", "upgrade", "te",
		"transfer-encoding", "range", "cache-control", "pragma", "priority", "date", "expires", "last-modified", "etag", "vary",
		"server", "link", "www-authenticate", "proxy-authenticate", "sec-websocket-key", "sec-websocket-accept":
		return true
	}
	for _, prefix := range []string{"accept", "content-", "if-", "access-control-", "sec-fetch-", "sec-ch-", ":"} {
		if strings.HasPrefix(name, prefix) {
			return true
		}
	}
	return false
}
