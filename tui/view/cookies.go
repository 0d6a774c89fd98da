package view

import (
	"slices"
	"strings"
)

// A cookie is one pair of a Cookie header.
type cookie struct {
	name string
	line // the whole pair
}

// cookiesOf returns nil unless a line is a Cookie header whose cookies can be told apart by name.
func cookiesOf(l line) (all []cookie) {
	header, actual, _ := strings.Cut(l.actual, ": ")
	_, text, _ := strings.Cut(l.text, ": ")
	actuals, texts := strings.Split(actual, "; "), strings.Split(text, "; ")
	if !strings.EqualFold(header, "cookie") || len(actuals) != len(texts) {
		return nil
	}
	named := map[string]bool{}
	for i, pair := range texts {
		name, _, isPair := strings.Cut(pair, "=")
		if !isPair || named[name] || !strings.HasPrefix(actuals[i], name+"=") { // a name may be a secret too
			return nil
		}
		named[name] = true
		all = append(all, cookie{name, line{actuals[i], pair}})
	}
	return all
}

// isOnlySecret reports whether the value is one marker, and nothing besides.
func (c cookie) isOnlySecret() bool {
	value := strings.TrimPrefix(c.text, c.name+"=")
	return c.hasSecret() && strings.LastIndexByte(value, '[') == 0 && strings.IndexByte(value, ']') == len(value)-1
}

// cookies compares two Cookie headers cookie by cookie, since two rows of markers tell the tester little.
// It reports false if they must be compared as lines.
func (c *comparison) cookies(old, now line) bool {
	had, has := cookiesOf(old), cookiesOf(now)
	if had == nil || has == nil {
		return false
	}
	left := map[string]cookie{}
	for _, one := range had {
		left[one.name] = one
	}
	before := len(c.rows)
	var replaced, fresh, gone []string
	for _, one := range has {
		was, existed := left[one.name]
		delete(left, one.name)
		switch {
		case was.actual == one.actual:
		case one.isOnlySecret() && !existed:
			fresh = append(fresh, one.name)
		case one.isOnlySecret() && was.text != one.text:
			replaced = append(replaced, one.name)
		case existed:
			c.replace([]line{was.labelled()}, []line{one.labelled()})
		default:
			c.replace(nil, []line{one.labelled()})
		}
	}
	for _, one := range had {
		if _, isGone := left[one.name]; isGone {
			gone = append(gone, one.name)
		}
	}
	c.sumUpCookies("replaced", replaced)
	c.sumUpCookies("added", fresh)
	c.sumUpCookies("removed", gone)
	if !slices.Equal(namesAlsoIn(had, has), namesAlsoIn(has, had)) {
		c.rows = append(c.rows, row{kind: summed, text: "cookies in another order"})
	}
	return len(c.rows) > before
}

// namesAlsoIn returns, in their order, the names of the cookies that others have too.
func namesAlsoIn(cookies, others []cookie) (names []string) {
	isOther := map[string]bool{}
	for _, one := range others {
		isOther[one.name] = true
	}
	for _, one := range cookies {
		if isOther[one.name] {
			names = append(names, one.name)
		}
	}
	return names
}

func (c cookie) labelled() line { return line{"cookie " + c.actual, "cookie " + c.text} }

func (c *comparison) sumUpCookies(how string, names []string) {
	noun := "cookie "
	if len(names) > 1 {
		noun = "cookies "
	}
	if len(names) > 0 {
		c.rows = append(c.rows, row{kind: summed, text: noun + how + ": " + strings.Join(names, ", ")})
	}
}
