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
	_, actual, _ := strings.Cut(l.actual, ": ")
	_, text, _ := strings.Cut(l.text, ": ")
	actuals, texts := strings.Split(actual, "; "), strings.Split(text, "; ")
	if fieldName(l.actual) != "cookie" || len(actuals) != len(texts) {
		return nil
	}
	named := map[string]bool{}
	for i, pair := range texts {
		name, _, isPair := strings.Cut(pair, "=")
		if !isPair || named[name] {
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
	for _, one := range slices.DeleteFunc(had, func(one cookie) bool { return left[one.name] == cookie{} }) {
		gone = append(gone, one.name)
	}
	c.sumUpCookies("replaced", replaced)
	c.sumUpCookies("added", fresh)
	c.sumUpCookies("removed", gone)
	return len(c.rows) > before // otherwise only their order differs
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
