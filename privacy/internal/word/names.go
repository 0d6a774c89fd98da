package word

// Role is what a name says about its value.
type Role uint8

// The roles.
const (
	Plain    Role = iota
	Password      // a secret that a person chose or types, so it may be guessable
	Secret
	Doubtful // a secret if the value looks random: signature, ticket
	Bare     // key or code, alone
	Cookie
	Label   // its value names the value of a Holder nearby
	Holder  // value, content
	Place   // its value is a host
	trailer // leaves it to the word before: session_id
)

// Hides reports whether the name alone makes its value a secret.
func (r Role) Hides() bool { return r == Password || r == Secret }

// last cuts the last word off a name in any spelling: snake_case, camelCase, X-Header, a[b].
func last(name []byte) (rest, w []byte) {
	end := len(name)
	for end > 0 && !Is(name[end-1], Letter) {
		end--
	}
	start := Back(name, end, 0, Lower)
	switch {
	case start == end || start == end-1 && name[start] == 's' && Is(At(name, start-2), Upper): // SID, JWTs
		start = Back(name, start, 0, Upper)
	case Is(At(name, start-1), Upper):
		start--
	}
	return name[:start], name[start:end]
}

func lookUp(w []byte) Role {
	var buffer [longest]byte
	return roles[string(lowered(&buffer, w))]
}

// RoleOf returns what a name says about its value.
func RoleOf(name []byte) Role {
	rest, w := last(name)
	role := lookUp(w)
	outer := Plain // the role if no secret's name comes before the trailers
	if role == Holder || role == Label {
		outer = role
	} else if Equal(w, "id") || Equal(w, "header") {
		outer = Label
	}
	for n := 0; n < 2 && len(rest) > 0 && (role == trailer || role == Holder || len(w) == 1); n++ {
		if Equal(w, "response") && Ends(rest, "saml") {
			return Secret
		}
		rest, w = last(rest)
		role = lookUp(w)
	}
	if role = settle(role, rest, w); role == Plain || outer != Plain && role > Doubtful {
		return outer
	}
	return role
}

// settle weighs a word against the one before it.
func settle(role Role, rest, w []byte) Role {
	if role == Plain {
		role = runTogether(w)
	}
	if role > Bare && role != trailer || role == Plain && !qualifiable.Has(w) {
		return role
	}
	_, before := last(rest)
	switch {
	case questions.Has(before) || role == trailer:
		return Plain
	case role != Bare && role != Plain, role == Bare && len(before) == 0:
		return role
	case entries.Has(before) && Equal(w, "key"):
		return Label
	}
	return qualified(before, w)
}

func qualified(before, w []byte) Role {
	var buffer [longest]byte
	singular := lowered(&buffer, w)
	if At(singular, len(singular)-1) == 's' {
		singular = singular[:len(singular)-1]
	}
	switch list := qualifiers[string(singular)]; {
	case list == nil || !list.Has(before) && !lookUp(before).Hides():
		return Plain
	case string(singular) == "key" || string(singular) == "nonce":
		return Secret
	}
	return Password
}

func runTogether(w []byte) Role {
	const shortest = len("xsid")
	if len(w) < shortest || !MayMatter(w) {
		return Plain
	}
	for _, ending := range endings {
		if Ends(w, ending.text) {
			return ending.role
		}
	}
	for _, prefix := range prefixes {
		if len(w) <= len(prefix) || w[0]|0x20 != prefix[0] || !Starts(w, prefix) {
			continue
		}
		if role := lookUp(w[len(prefix):]); role.Hides() {
			return role
		}
		if role := qualified(w[:len(prefix)], w[len(prefix):]); role != Plain {
			return role
		}
	}
	return Plain
}

// MayMatter is false if a name's last three bytes, which are letters, end no word of the vocabulary.
func MayMatter(name []byte) bool {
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
	return table
}()

// Hints reports whether any word of a name is that of a secret, as in
// STRIPE_SECRET_EU. That is enough to hide a value that looks random.
func Hints(name []byte) bool {
	if role := RoleOf(name); role.Hides() || role == Doubtful || Starts(name, "aspsessionid") {
		return true
	}
	rest, w := last(name)
	if facts.Has(w) {
		return false
	}
	for ; len(w) > 0 && !Equal(w, "public"); rest, w = last(rest) {
		if RoleOf(rest).Hides() {
			return true
		}
	}
	return false
}

// Trails reports whether a name says nothing of its own, so that what holds it decides: id, value, new.
func Trails(name []byte) bool {
	rest, w := last(name)
	role := lookUp(w)
	return Classes(rest)&Letter == 0 && (role == trailer || role == Holder)
}

// Fact reports whether a name is one that tells about a secret: type, owner.
func Fact(name []byte) bool {
	_, w := last(name)
	return facts.Has(w)
}

// Any reports whether any word of a name is in the list.
func Any(name []byte, list *List) bool {
	for rest, w := last(name); len(w) > 0; rest, w = last(rest) {
		if list.Has(w) {
			return true
		}
	}
	return false
}
