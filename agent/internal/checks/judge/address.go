package judge

import (
	"net/url"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"belay/internal/endpoint"
	"belay/internal/httpmsg"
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
	key    hash
	bare   hash // the key without the query
	parent hash // the key of the folder that it is in
	// records has a key for each record that it names, the outermost first. The page /alice/notes/issues/1 and the call
	// /api/repos/alice/notes/issues/1 have the same two.
	records     []hash
	identifiers []string // the segments and values that name a record or a user
	words       []string // those of them that are names of records, and not numbers or users
	inQuery     bool     // the query has one of them
	last        string   // the last segment of the path, without its extension
	isAdminArea bool
}

// An addressReader finds the identifiers in a request: ids, the names of users, and names that a user has chosen.
type addressReader struct {
	address
	names    set
	isChosen func(word string) bool
	record   hash // of the identifiers so far
}

func readAddress(to httpmsg.Target, request httpmsg.Message, names set, isChosen func(word string) bool) address {
	u, err := url.Parse(to.URL(request.Path()))
	if err != nil {
		return address{key: hashOf(request.Path())}
	}
	r := addressReader{names: names, isChosen: isChosen}
	r.key, r.bare = requestKey(u, request), addressKey(&url.URL{Host: u.Host, Path: u.Path})
	r.parent = addressKey(&url.URL{Host: u.Host, Path: path.Dir(strings.TrimSuffix(u.Path, "/"))})
	previous := ""
	for segment := range strings.SplitSeq(u.Path, "/") {
		if !r.consider(previous, segment) && strings.Contains(strings.ToLower(segment), "admin") {
			r.isAdminArea = true
		}
		previous = segment
	}
	r.last = strings.TrimSuffix(path.Base(u.Path), path.Ext(u.Path))
	for p := range request.Params() {
		// A body has much that is typed, so only an id in it names a record.
		mayName := p.Type == httpmsg.InURL || p.Type != httpmsg.InCookie && strings.HasSuffix(strings.ToLower(p.Name), "id")
		if mayName && !pagesOrBustsCache(p.Name, p.Value) && !isToken(p.Name, p.Value) && r.consider(p.Name, p.Value) {
			r.inQuery = true
		}
	}
	if IsQuery(request) {
		r.inQuery = true
		eachWord(Document(string(request.Body)), func(word string, _ bool) {
			if shapeOf(word) != 0 {
				r.consider("", word)
			}
		})
	}
	return r.address
}

// requestKey is addressKey for a request that may have a body, as a GraphQL query has.
func requestKey(u *url.URL, request httpmsg.Message) hash {
	if len(request.Body) == 0 {
		return addressKey(u)
	}
	return addressKey(u).followedBy(hashOf(string(request.Body)))
}

// consider notes a value if it is an identifier, and reports whether it is. Kind is the segment or the name before it.
func (r *addressReader) consider(kind, value string) bool {
	stem := strings.TrimSuffix(value, path.Ext(value))
	switch {
	case stem == "":
		return false
	case r.names.has(hashOf(value)) && !isAdministratorRole(value):
		r.record = r.record.followedBy(hashOf(value))
		r.identifiers = append(r.identifiers, value)
		return true
	case endpoint.Template("/"+value) != "/"+value:
		r.record = r.record.followedBy(hashOf(strings.TrimSuffix(kind, "s")))
	case !r.isChosen(stem) && !isTitleAfter(kind, stem) && (!r.names.has(hashOf(kind)) || isAdministratorRole(kind)) && !strings.HasSuffix(strings.ToLower(kind), "_id"):
		return false
	default:
		r.words = append(r.words, stem)
	}
	r.record = r.record.followedBy(hashOf(stem))
	r.records = append(r.records, r.record)
	r.identifiers = append(r.identifiers, stem)
	return true
}

// isTitleAfter reports whether a segment has capitals or spaces that the route before it lacks, as in /wiki/Salaries.
func isTitleAfter(route, segment string) bool {
	first, _ := utf8.DecodeRuneInString(segment)
	return route != "" && route == strings.ToLower(route) && route != "api" && (unicode.IsUpper(first) || strings.Contains(segment, " "))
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
