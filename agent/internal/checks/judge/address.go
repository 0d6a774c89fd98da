package judge

import (
	"net/url"
	"path"
	"slices"
	"strings"

	"belay/internal/endpoint"
	"belay/internal/users"
)

// addressKey is equal for spellings of one address. It ignores the scheme, a final slash, the order of the query,
// empty parameters, and the tokens that differ from user to user.
func addressKey(u *url.URL) hash {
	key := hashOf(u.Hostname()).plus(strings.TrimSuffix(u.Path, "/"))
	if u.RawQuery == "" {
		return key
	}
	pairs := strings.Split(u.RawQuery, "&")
	slices.Sort(pairs)
	for _, pair := range pairs {
		plain, _ := url.QueryUnescape(pair)
		if name, value, _ := strings.Cut(plain, "="); plain != "" && plain != name+"=" && !isToken(name, value) {
			key = key.followedBy(hashOf(plain))
		}
	}
	return key
}

// An address is a tested URL, with what it says of the record that it names.
type address struct {
	key  hash
	bare hash // the key without the query
	// parents are the keys of the folders that it is in, the nearest first, without the site's root.
	parents []hash
	// records has a key for each record that it names, the outermost first. The page /alice/notes/issues/1 and the call
	// /api/repos/alice/notes/issues/1 have the same two.
	records     []hash
	identifiers []string // the segments and values that name a record or a user
	inQuery     bool     // the query has one of them
	isAdminArea bool
}

// readAddress finds the identifiers in a URL: ids, the names of users, and names that a user has chosen.
func readAddress(rawURL, body string, names set, isChosen func(word string) bool) address {
	u, err := url.Parse(rawURL)
	if err != nil {
		return address{key: hashOf(rawURL)}
	}
	a := address{key: addressKey(u), bare: addressKey(&url.URL{Host: u.Host, Path: u.Path})}
	for folder := path.Dir(strings.TrimSuffix(u.Path, "/")); len(folder) > 1; folder = path.Dir(folder) {
		a.parents = append(a.parents, addressKey(&url.URL{Host: u.Host, Path: folder}))
	}
	record := emptyHash
	consider := func(kind, value string) (isIdentifier bool) {
		stem := strings.TrimSuffix(value, path.Ext(value))
		switch {
		case stem == "":
			return false
		case names.has(hashOf(value)):
			record = record.followedBy(hashOf(value))
			a.identifiers = append(a.identifiers, value)
			return true
		case endpoint.Template("/"+value) != "/"+value:
			record = record.followedBy(hashOf(strings.TrimSuffix(kind, "s")))
		case !isChosen(stem):
			return false
		}
		record = record.followedBy(hashOf(stem))
		a.records = append(a.records, record)
		a.identifiers = append(a.identifiers, stem)
		return true
	}
	previous := ""
	for segment := range strings.SplitSeq(u.Path, "/") {
		if !consider(previous, segment) && strings.Contains(strings.ToLower(segment), "admin") {
			a.isAdminArea = true
		}
		previous = segment
	}
	for pair := range strings.SplitSeq(u.RawQuery, "&") {
		name, value, _ := strings.Cut(pair, "=")
		value, _ = url.QueryUnescape(value)
		if !pagesOrBustsCache(name, value) && !isToken(name, value) && consider(name, value) {
			a.inQuery = true
		}
	}
	if body != "" { // what the body asks for is unknown, but it is not what another body does
		a.key = a.key.followedBy(hashOf(body))
		a.inQuery = true
		eachWord(body, func(word string, _ bool) { consider("", word) })
	}
	return a
}

func isToken(name, value string) bool {
	const shortest = 16
	name = strings.ToLower(name)
	return users.IsCSRF(name) || len(value) >= shortest && (strings.HasSuffix(name, "token") || strings.HasSuffix(name, "key"))
}

// pagesOrBustsCache reports whether a parameter is one of the usual ones that name no record, though they are numbers.
func pagesOrBustsCache(name, value string) bool {
	usual := []string{"page", "paged", "limit", "offset", "per_page", "size", "count", "start", "v", "ver", "_", "t"}
	return value == "" || value == "0" || isDateOrTime(value) || slices.Contains(usual, strings.ToLower(name))
}

// namesSomething reports whether the address picks a record or a user, and so is not a page that each user has.
func (a address) namesSomething() bool { return len(a.identifiers) > 0 }

// isIn reports whether a set has the address. A query that names no record, such as a sort order, does not matter.
func (a address) isIn(addresses set) bool {
	return addresses.has(a.key) || a.isVariant() && addresses.has(a.bare)
}

func (a address) isVariant() bool { return !a.inQuery && a.key != a.bare }
