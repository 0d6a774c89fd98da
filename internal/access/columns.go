package access

import (
	"maps"
	"slices"
)

// Columns returns the heads of an access grid's columns: the users by name, and last the request with no login.
func Columns(cells []Cell) []string {
	named := map[string]bool{}
	for _, c := range cells {
		named[c.Owner], named[c.As] = true, true
	}
	var last []string
	if named[Nobody] {
		last = []string{Nobody}
	}
	delete(named, Nobody)
	return append(slices.Sorted(maps.Keys(named)), last...)
}
