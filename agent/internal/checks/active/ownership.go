package active

import (
	"regexp"
	"slices"
	"strings"
)

// These patterns match the path of a JSON field, in lower case and with no separators in its names.
var (
	ownerField  = regexp.MustCompile(`(?:^|\.)(?:owner|customer|account|patient|buyer|holder)(?:\.?(?:id|name|username|email))?$`)
	userField   = regexp.MustCompile(`(?:^|\.)(?:user(?:\.?(?:id|name))?|login|email)$`)
	secretField = regexp.MustCompile(`(?:^|\.)(?:ssn|dob|dateofbirth|birthdate|passport\w*|password\w*|cardnumber|salary|shipto|` +
		`(?:shipping|billing|delivery|home)address)(?:\.|$)`)
	// A shop's own contact page has these too, so they count only in a record that names the caller.
	contactField = regexp.MustCompile(`(?:^|\.)(?:email|phone\w*|mobile|address|iban|balance)(?:\.|$)`)
	privateWords = regexp.MustCompile(`(?i)(?:billing|shipping|delivery) address|date of birth|card ending|` +
		`account (?:number|balance)`)
)

// A record is what a response shows about its owner, and about data that is not meant for others.
type record struct {
	owners    []jsonValue // the fields that name an owner
	private   []jsonValue
	namesUser bool // one of the owners is the user who asked
}

// recordOf reads the record in a response to user. It leaves private empty unless there is good reason to think that
// the response is not meant for everybody.
func recordOf(resp response, user string) (r record) {
	if resp.jsonValues == nil {
		if words := privateWords.FindString(resp.text); words != "" && mentions(resp.text, user) {
			return record{private: []jsonValue{{path: words, written: words}}, namesUser: true}
		}
		return r
	}
	var ifNamed []jsonValue
	separators := strings.NewReplacer("_", "", "-", "")
	for _, v := range resp.jsonValues {
		field := separators.Replace(strings.ToLower(v.path))
		owns := ownerField.MatchString(field)
		switch {
		case v.value == "":
			continue
		case secretField.MatchString(field):
			r.private = append(r.private, v)
		case contactField.MatchString(field) || owns && !strings.Contains(field, "owner"): // public things have owners too
			ifNamed = append(ifNamed, v)
		}
		if owns || userField.MatchString(field) {
			r.owners = append(r.owners, v)
			r.namesUser = r.namesUser || isUser(v.value, user)
		}
	}
	if r.namesUser {
		r.private = append(r.private, ifNamed...)
	}
	return r
}

// isUser reports whether value names the user. It ignores mail domains, which a privacy mode may hide.
func isUser(value, user string) bool {
	value, _, _ = strings.Cut(value, "@")
	user, _, _ = strings.Cut(user, "@")
	return user != "" && strings.EqualFold(value, user)
}

var nameLike = regexp.MustCompile(`[\pL\pN_+-]+(?:\.[\pL\pN_+-]+)*`)

func mentions(text, user string) bool {
	return slices.ContainsFunc(nameLike.FindAllString(text, -1), func(word string) bool { return isUser(word, user) })
}

// isShownIn reports whether other shows all of r's private fields, and the same owners.
func (r record) isShownIn(other record) bool {
	shown := map[jsonValue]bool{}
	for _, v := range slices.Concat(other.private, other.owners) {
		shown[v] = true
	}
	missing := func(v jsonValue) bool { return !shown[v] }
	return len(r.private) > 0 && !slices.ContainsFunc(slices.Concat(r.private, r.owners), missing)
}

// otherOwnerIn returns a field in which other names a different owner than r. It finds none if any field names the same
// owner.
func (r record) otherOwnerIn(other record) (differing jsonValue, found bool) {
	mine := map[string]string{}
	for _, v := range r.owners {
		mine[v.path] = v.value
	}
	for _, v := range other.owners {
		switch value, shared := mine[v.path]; {
		case value == v.value:
			return jsonValue{}, false
		case shared && !found:
			differing, found = v, true
		}
	}
	return differing, found
}

// confidence is confidenceProved only if the record is known to be the caller's.
func (r record) confidence() int {
	if r.namesUser {
		return confidenceProved
	}
	return confidenceLikely
}
