package active

import (
	"regexp"
	"slices"
	"strings"
)

// These read the path of a JSON field, in lower case and with no separators in its names.
var (
	ownerField  = regexp.MustCompile(`(?:^|\.)(?:owner|customer|account|patient|buyer|holder)(?:\.?(?:id|name|username|email))?$`)
	userField   = regexp.MustCompile(`(?:^|\.)(?:user(?:\.?(?:id|name))?|login|email)$`)
	secretField = regexp.MustCompile(`(?:^|\.)(?:ssn|dob|dateofbirth|birthdate|passport\w*|password\w*|cardnumber|salary|shipto|` +
		`(?:shipping|billing|delivery|home)address)(?:\.|$)`)
	// A shop's own contact page has these too, so they count only in a record that names the caller.
	contactField = regexp.MustCompile(`(?:^|\.)(?:email|phone\w*|mobile|address|iban|balance)(?:\.|$)`)
	privateWords = regexp.MustCompile(`(?i)(?:billing|shipping|delivery) address|date of birth|card ending|account (?:number|balance)`)
)

// A record is what an answer shows of whose it is, and of what is not for others.
type record struct {
	owners  []leaf // the fields that say whose it is
	private []leaf
	named   bool // one of the owners is the user
}

// recordOf leaves private empty unless there is good reason to think that a is not meant for everybody.
func recordOf(a answer, user string) (r record) {
	if a.leaves == nil {
		if words := privateWords.FindString(a.text); words != "" && mentions(a.text, user) {
			return record{private: []leaf{{path: words, written: words}}, named: true}
		}
		return r
	}
	var ifNamed []leaf
	separators := strings.NewReplacer("_", "", "-", "")
	for _, l := range a.leaves {
		field := separators.Replace(strings.ToLower(l.path))
		owns := ownerField.MatchString(field)
		switch {
		case l.value == "":
			continue
		case secretField.MatchString(field):
			r.private = append(r.private, l)
		case contactField.MatchString(field) || owns && !strings.Contains(field, "owner"): // public things have owners too
			ifNamed = append(ifNamed, l)
		}
		if owns || userField.MatchString(field) {
			r.owners, r.named = append(r.owners, l), r.named || isUser(l.value, user)
		}
	}
	if r.named {
		r.private = append(r.private, ifNamed...)
	}
	return r
}

// isUser compares no domains, which a privacy mode may hide.
func isUser(value, user string) bool {
	value, _, _ = strings.Cut(value, "@")
	user, _, _ = strings.Cut(user, "@")
	return user != "" && strings.EqualFold(value, user)
}

var nameLike = regexp.MustCompile(`[\pL\pN_+-]+(?:\.[\pL\pN_+-]+)*`)

func mentions(text, user string) bool {
	return slices.ContainsFunc(nameLike.FindAllString(text, -1), func(word string) bool { return isUser(word, user) })
}

// within reports whether other shows all that makes r private, and the same owners.
func (r record) within(other record) bool {
	shown := map[leaf]bool{}
	for _, l := range slices.Concat(other.private, other.owners) {
		shown[l] = true
	}
	return len(r.private) > 0 && !slices.ContainsFunc(slices.Concat(r.private, r.owners), func(l leaf) bool { return !shown[l] })
}

// foreignTo returns a field in which other names another owner, if none names the same.
func (r record) foreignTo(other record) (differing leaf, found bool) {
	mine := map[string]string{}
	for _, l := range r.owners {
		mine[l.path] = l.value
	}
	for _, l := range other.owners {
		switch value, shared := mine[l.path]; {
		case value == l.value:
			return leaf{}, false
		case shared && !found:
			differing, found = l, true
		}
	}
	return differing, found
}

// confidence is that of a proof only if the record is known to be the caller's.
func (r record) confidence() int {
	if r.named {
		return proved
	}
	return likely
}
