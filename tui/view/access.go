package view

import (
	"maps"
	"slices"

	"belay/internal/access"
)

// AccessColumns returns the heads of an access grid's columns: the users by name, and last the request with no login.
func AccessColumns(cells []access.Cell) []string {
	named := map[string]bool{}
	for _, c := range cells {
		named[c.Owner], named[c.As] = true, true
	}
	var last []string
	if named[access.Nobody] {
		last = []string{access.Nobody}
	}
	delete(named, access.Nobody)
	return append(slices.Sorted(maps.Keys(named)), last...)
}

// Requester returns a user's name as it stands in a sentence, where the name of a request with no login would not do.
func Requester(user string) string {
	if user == access.Nobody {
		return "no login"
	}
	return user
}
