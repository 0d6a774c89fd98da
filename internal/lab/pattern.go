package lab

import "regexp"

// A Pattern says where in its responses an application puts one kind of secret.
type Pattern struct {
	kind  string
	class Class
	where *regexp.Regexp
}

// NewPattern returns a pattern for a response's headers and body. The expression's first group is the secret.
func NewPattern(kind string, class Class, expression string) Pattern {
	return Pattern{kind: kind, class: class, where: regexp.MustCompile(expression)}
}

// CookiePattern returns the pattern of a secret cookie. It passes over the short values with which a cookie is deleted.
func CookiePattern(name string, class Class) Pattern {
	return NewPattern("cookie "+name, class, `Set-Cookie: `+regexp.QuoteMeta(name)+`=([^;\s]{8,})`)
}

func (p Pattern) secretsIn(response string) (all []Secret) {
	for _, match := range p.where.FindAllStringSubmatch(response, -1) {
		all = append(all, Secret{Kind: p.kind, Value: match[1], Class: p.class})
	}
	return all
}
