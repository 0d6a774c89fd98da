package word

import (
	"cmp"
	"strings"
)

// Role is what a name says about its value.
type Role uint8

// The roles. Their order matters: those from Password to Cookie can make a value a secret.
const (
	NoRole         Role = iota
	Password            // a secret that a person chose or types, so it may be guessable
	Secret              // a secret that a machine issued: token, session
	SecretIfRandom      // a secret only if the value looks random: signature, ticket
	KeyOrCode           // "key" or "code" with no word before it, which often holds no secret
	Cookie              // the value is one or more cookies
	NameField           // the value is the name of a ValueField nearby: name="password"
	ValueField          // the value is named by a NameField nearby: value, content
	Host                // the value is a host
	HostIfHostLike      // a host only if the value is spelled like a machine's name: broker, upstream

	// The value is personal data, if it has the form.
	Email
	Phone
	Card
	IBAN
	NationalID
	Birth
	Street
	PersonName // all or part of a name: first_name
	Person     // a name only if it is spelled as a full one, since it may be an account's: author

	generic // the word before this one decides: the "id" of session_id
)

// MayBeSecret reports whether the value is a secret or a cookie, or is one if it looks the part.
func (r Role) MayBeSecret() bool { return r != NoRole && r <= Cookie }

// IsPersonal reports whether the name announces personal data.
func (r Role) IsPersonal() bool { return r >= Email && r <= Person }

// IsHost reports whether the name announces a host.
func (r Role) IsHost() bool { return r == Host || r == HostIfHostLike }

// IsSecret reports whether the name alone makes its value a secret.
func (r Role) IsSecret() bool { return r == Password || r == Secret }

// cutLastWord cuts the last word off a name in any spelling: snake_case, camelCase, X-Header, a[b].
func cutLastWord(name []byte) (rest, w []byte) {
	end := len(name)
	for end > 0 && !Is(name[end-1], Letter) {
		end--
	}
	start := SkipBack(name, end, 0, Lower)
	switch {
	case start == end || start == end-1 && name[start] == 's' && Is(At(name, start-2), Upper): // SID, JWTs
		start = SkipBack(name, start, 0, Upper)
	case Is(At(name, start-1), Upper):
		start--
	}
	return name[:start], name[start:end]
}

func roleOfWord(w []byte) Role {
	var buffer [longest]byte
	return roles[string(lowered(&buffer, w))]
}

// RoleOf returns what a name says about its value.
func RoleOf(name []byte) Role {
	if len(name) <= longest && Classes(name)&NonASCII != 0 {
		if role := foreignRoles[strings.ToLower(string(name))]; role != NoRole {
			return role
		}
	}
	rest, w := cutLastWord(name)
	role, plausible := NoRole, len(w) < 3 || MayHaveRole(w)
	if plausible {
		role = secretRole(rest, w)
	}
	if role != NoRole && role != NameField {
		return role
	}
	if len(rest) > 0 && hostSuffixes.Has(w) && secretRole(cutLastWord(rest)) == Host { // mailserver_url
		return Host
	}
	// _wpnonce_create-user is the nonce of that action.
	if mentionsNonce(rest) && !nonceSettings.Has(w) {
		return Secret
	}
	if !plausible || len(w) < 2 && !Ends(rest, "__") {
		return role
	}
	return cmp.Or(personalRole(rest, w), role)
}

func mentionsNonce(name []byte) bool {
	for i := 0; i+len("nonce") <= len(name); i++ {
		if name[i+2]|0x20 == 'n' && name[i+3]|0x20 == 'c' {
			return HasWord(name, nonceWords)
		}
	}
	return false
}

// secretRole returns the role of a name in the rules for secrets and hosts, given its last word and what stands before that.
func secretRole(rest, w []byte) Role {
	role := roleOfWord(w)
	outer := NoRole // the role if no secret's name comes before the generic words
	if role == ValueField || role == NameField {
		outer = role
	} else if Equal(w, "id") || Equal(w, "header") {
		outer = NameField
	}
	for n := 0; n < 2 && len(rest) > 0 && (role == generic || role == ValueField || len(w) == 1); n++ {
		if Equal(w, "response") && Ends(rest, "saml") {
			return Secret
		}
		rest, w = cutLastWord(rest)
		role = roleOfWord(w)
	}
	role = inContext(role, rest, w)
	if role == NoRole || outer != NoRole && role > SecretIfRandom {
		return outer
	}
	return role
}

// inContext adjusts the role of the word w by the word before it, which ends rest: api_key, has_password.
func inContext(role Role, rest, w []byte) Role {
	if role == NoRole {
		role = compoundRole(w)
	}
	if role > KeyOrCode && role != generic || role == NoRole && !needQualifier.Has(w) {
		return role
	}
	_, before := cutLastWord(rest)
	switch {
	case flagWords.Has(before) || role == generic:
		return NoRole
	case role != KeyOrCode && role != NoRole, role == KeyOrCode && len(before) == 0:
		return role
	case entryWords.Has(before) && Equal(w, "key"):
		return NameField
	}
	return qualifiedRole(before, w)
}

// qualifiedRole returns the role of a word such as "key" or "code", which depends on the word before it.
func qualifiedRole(before, w []byte) Role {
	var buffer [longest]byte
	singular := lowered(&buffer, w)
	if At(singular, len(singular)-1) == 's' {
		singular = singular[:len(singular)-1]
	}
	switch list := qualifiers[string(singular)]; {
	case list != nil && (list.Has(before) || roleOfWord(before).IsSecret()):
		if string(singular) == "key" {
			return Secret
		}
		return Password
	case Equal(w, "key") && !HarmlessKey(before):
		return SecretIfRandom
	}
	return NoRole
}

// HarmlessKey reports whether a word makes the "key" after it one for sorting or looking up, or a public one.
func HarmlessKey(w []byte) bool { return harmlessKeys.Has(w) }

// LastWords returns the last word of a name in any spelling, and the word before it.
func LastWords(name []byte) (before, last []byte) {
	rest, last := cutLastWord(name)
	_, before = cutLastWord(rest)
	return before, last
}

// compoundRole returns the role of several words that are written as one: dbpass, JSESSIONID.
func compoundRole(w []byte) Role {
	const shortest = len("xsid")
	if len(w) < shortest || !MayHaveRole(w) {
		return NoRole
	}
	for _, ending := range endings {
		if w[len(w)-1]|0x20 == ending.text[len(ending.text)-1] && Ends(w, ending.text) && !falseCompounds.Has(w) {
			return ending.role
		}
	}
	for _, prefix := range prefixes {
		if len(w) <= len(prefix) || w[0]|0x20 != prefix[0] || !Starts(w, prefix) {
			continue
		}
		if role := roleOfWord(w[len(prefix):]); role.IsSecret() {
			return role
		}
		if role := qualifiedRole(w[:len(prefix)], w[len(prefix):]); role != NoRole {
			return role
		}
	}
	return NoRole
}

// MayHaveRole is a quick test before RoleOf. It is false if no word of the vocabulary ends in the
// name's last three bytes, which must be letters.
func MayHaveRole(name []byte) bool {
	end := name[len(name)-3:]
	return lastLetters[end[0]&31][end[1]&31]>>(end[2]&31)&1 != 0
}

var lastLetters = func() (table [32][32]uint32) {
	mark := func(w string) {
		if end := w[max(0, len(w)-3):]; len(end) == 3 {
			table[end[0]&31][end[1]&31] |= 1 << (end[2] & 31)
		}
	}
	for w := range roles {
		mark(w)
	}
	for w := range qualifiers {
		mark(w)
		mark(w + "s")
	}
	for _, ending := range endings {
		mark(ending.text)
	}
	for w := range personalRoles {
		mark(w)
	}
	for _, list := range []*List{personalSuffixes, hostSuffixes} {
		for w := range list.words {
			mark(w)
		}
	}
	return table
}()

// HintsAtSecret reports whether any word of a name is that of a secret, as in
// STRIPE_SECRET_EU. That is enough to hide a value that looks random.
func HintsAtSecret(name []byte) bool {
	if role := RoleOf(name); role.IsSecret() || role == SecretIfRandom || Starts(name, "aspsessionid") {
		return true
	}
	rest, w := cutLastWord(name)
	if metadataWords.Has(w) {
		return false
	}
	for ; len(w) > 0 && !Equal(w, "public"); rest, w = cutLastWord(rest) {
		if RoleOf(rest).IsSecret() {
			return true
		}
	}
	return false
}

// IsGeneric reports whether a name says nothing by itself, so that the enclosing name decides: id, value, new.
func IsGeneric(name []byte) bool {
	rest, w := cutLastWord(name)
	role := roleOfWord(w)
	return Classes(rest)&Letter == 0 && (role == generic || role == ValueField)
}

// IsMetadata reports whether a name describes a secret without holding it: type, owner.
func IsMetadata(name []byte) bool {
	_, w := cutLastWord(name)
	return metadataWords.Has(w)
}

// HasWord reports whether any word of a name is in the list.
func HasWord(name []byte, list *List) bool {
	for rest, w := cutLastWord(name); len(w) > 0; rest, w = cutLastWord(rest) {
		if list.Has(w) {
			return true
		}
	}
	return false
}
