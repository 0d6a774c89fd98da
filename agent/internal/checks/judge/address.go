package judge

import (
	"net/url"
	"path"
	"slices"
	"strings"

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
	template    string
	isScript    bool // the query chooses the page
	isAdminArea bool
}

// An addressReader finds the identifiers in a request: ids, the names of users, and names that a user has chosen.
type addressReader struct {
	address
	*vocabulary
	record    hash // of the identifiers so far
	mayBeKind bool // one of them may be a kind of record, as in /collections/trips
}

func readAddress(to httpmsg.Target, request httpmsg.Message, words *vocabulary) address {
	u, err := url.Parse(to.URL(request.Path()))
	if err != nil {
		return address{key: hashOf(request.Path())}
	}
	r := addressReader{vocabulary: words}
	r.key, r.bare = requestKey(u, request), addressKey(&url.URL{Host: u.Host, Path: u.Path})
	r.parent = addressKey(&url.URL{Host: u.Host, Path: path.Dir(strings.TrimSuffix(u.Path, "/"))})
	r.template, r.isScript = endpoint.Template(u.Path), IsScript(u.Path)
	r.last = strings.TrimSuffix(path.Base(u.Path), path.Ext(u.Path))
	r.readPath(u.Path)
	inPath := len(r.identifiers)
	for p := range request.Params() {
		if p.Type != httpmsg.InCookie && !pagesOrBustsCache(p.Name, p.Value) && !isToken(p.Name, p.Value) {
			r.considerParameter(p)
		}
	}
	r.inQuery = len(r.identifiers) > inPath || IsQuery(request)
	return r.address
}

func (r *addressReader) readPath(urlPath string) {
	folder, previous := "", ""
	for segment := range strings.SplitSeq(urlPath, "/") {
		switch {
		case r.consider(previous, segment):
		case segment != "" && r.collections[folder]:
			r.addWord(strings.TrimSuffix(segment, path.Ext(segment)))
			r.mayBeKind = true
		case namesAdminArea(segment):
			r.isAdminArea = true
		}
		folder, previous = folder+segment+"/", segment
	}
}

// considerParameter looks for an identifier in a whole value, or else inside one such as filter=(trip="7hs82kd9a").
// A body has much that is typed, so only an id in it names a record.
func (r *addressReader) considerParameter(p httpmsg.Param) {
	isOneValue := !strings.ContainsAny(p.Value, "=\"{(/: ")
	if isOneValue && (p.Type == httpmsg.InURL || strings.HasSuffix(strings.ToLower(p.Name), "id")) {
		r.consider(p.Name, p.Value)
		return
	}
	previous := p.Name
	eachWord(p.Value, func(word string, _ bool) {
		isNumber := strings.Trim(word, "0123456789") == "" && !pagesOrBustsCache(previous, word)
		isAsked := p.Type == httpmsg.InURL || p.Name == "query"
		switch {
		case isAsked && r.isName(word):
			r.addRecord(p.Value)
		case isAsked && (isNumber || looksGenerated(word)):
			r.consider(previous, word)
		}
		previous = word
	})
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
	followsUser := r.isName(kind)
	switch {
	case stem == "":
		return false
	case r.hasName(value) || r.hasName(stem):
		r.record = r.record.followedBy(hashOf(value))
		r.identifiers = append(r.identifiers, value)
		return true
	case looksGenerated(stem): // it names one record wherever it stands
		r.record = 0
		if r.mayBeKind {
			r.records = nil
		}
	case endpoint.Template("/"+value) != "/"+value:
		r.record = r.record.followedBy(hashOf(strings.TrimSuffix(kind, "s")))
	case r.isNumbered(stem):
	case r.isChosen(stem) || followsUser || strings.HasSuffix(strings.ToLower(kind), "_id"):
		r.addWord(stem)
		return true
	default:
		return false
	}
	r.addRecord(stem)
	return true
}

func (r *addressReader) addWord(word string) {
	r.words = append(r.words, word)
	r.addRecord(word)
}

func (r *addressReader) addRecord(identifier string) {
	r.record = r.record.followedBy(hashOf(identifier))
	r.records = append(r.records, r.record)
	r.identifiers = append(r.identifiers, identifier)
}

// IsScript reports whether a path is of the kind that serves many pages, chosen by the query.
func IsScript(urlPath string) bool {
	return urlPath == "/" || slices.Contains([]string{".php", ".asp", ".aspx", ".jsp", ".do", ".cgi"}, path.Ext(urlPath))
}

func isToken(name, value string) bool {
	const shortest = 16
	name = strings.ToLower(name)
	return users.IsCSRF(name) || len(value) >= shortest && (strings.HasSuffix(name, "token") || strings.HasSuffix(name, "key"))
}

// pagesOrBustsCache reports whether a parameter is one of the usual ones that name no record, though they are numbers.
func pagesOrBustsCache(name, value string) bool {
	name = strings.ToLower(name)
	usual := []string{"limit", "offset", "size", "count", "count_only", "first", "skip", "start", "v", "ver", "_", "t"}
	isNumber := strings.Trim(value, "0123456789.") == ""
	return slices.Contains([]string{"", "0", "undefined", "null"}, value) || isDateOrTime(value) ||
		isNumber && (slices.Contains(usual, name) || strings.Contains(name, "page") && !strings.HasSuffix(name, "id"))
}

// namesSomething reports whether the address picks a record or a user, and so is not a page that each user has.
func (a address) namesSomething() bool { return len(a.identifiers) > 0 }

// isIn reports whether a set has the address. A query that names no record, such as a sort order, does not matter.
func (a address) isIn(addresses set) bool {
	return addresses.has(a.key) || a.isVariant() && addresses.has(a.bare)
}

func (a address) isVariant() bool { return !a.inQuery && !a.isScript && a.key != a.bare }
