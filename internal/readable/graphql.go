package readable

import (
	"strings"

	"belay/internal/httpmsg"
	"belay/privacy"
)

// An escaping is how the text of a query is written in its carrier.
type escaping uint8

const (
	unescaped escaping = iota
	inJSON
	inURL
)

// An operation is one GraphQL operation of a request.
type operation struct {
	query    span // empty for a persisted query
	name     span // the operationName
	escaping escaping
	members  []child // the others of its JSON object
	pairs    []span  // the others of its URL or form
}

// operations returns the GraphQL operations of a request: in its JSON, which may be a batch, its form, its URL or its bare body.
func (b body) operations(document value) (all []operation) {
	const largestBatch = 200
	switch {
	case b.mediaType == "application/graphql" && b.size() > 0 && !document.isContainer():
		return []operation{{query: b.span}}
	case b.size() == 0:
		return b.operationInPairs(b.query)
	case b.mediaType == "application/x-www-form-urlencoded" && !document.isContainer():
		return b.operationInPairs(b.span)
	case document.kind == '{':
		return b.operationInObject(document)
	}
	for c := range b.children(document) {
		one := b.operationInObject(c.value)
		if len(one) == 0 || len(all) == largestBatch {
			return nil
		}
		all = append(all, one...)
	}
	return all
}

func (b body) operationInObject(object value) []operation {
	if object.kind != '{' {
		return nil
	}
	op := operation{escaping: inJSON}
	persisted := false
	for _, c := range b.someMembers(object) {
		key, inside := unquote(b.at(c.key)), span{c.start + 1, c.end - 1}
		if key == "query" && c.kind == '"' && op.query.size() == 0 {
			op.query = inside
			continue
		}
		if key == "operationName" && c.kind == '"' {
			op.name = inside
		}
		persisted = persisted || key == "extensions" && strings.Contains(b.at(c.span), `"persistedQuery"`)
		op.members = append(op.members, c)
	}
	if len(op.members) >= maxBriefKeys-1 || !b.isQuery(op) && (!persisted || op.query.size() > 0) {
		return nil
	}
	return []operation{op}
}

func (b body) operationInPairs(pairs span) []operation {
	const mostPairs = 20
	op := operation{escaping: inURL}
	persisted := false
	for _, pair := range b.split(pairs, "&", mostPairs) {
		name, _, _ := strings.Cut(b.at(pair), "=")
		text := span{min(pair.start+len(name)+1, pair.end), pair.end}
		if name == "query" && op.query.size() == 0 {
			op.query = text
			continue
		}
		if name == "operationName" {
			op.name = text
		}
		persisted = persisted || name == "extensions" && strings.Contains(b.at(text), "persistedQuery")
		op.pairs = append(op.pairs, pair)
	}
	if !b.isQuery(op) && (!persisted || op.query.size() > 0) {
		return nil
	}
	return []operation{op}
}

// isQuery tells GraphQL from a search term or SQL under the same name.
func (b body) isQuery(op operation) bool {
	const enough = 1000
	text := b.at(b.first(op.query, enough))
	if op.escaping == inURL {
		text = httpmsg.Unescape(text, true)
	} else {
		text = strings.NewReplacer(`\n`, "\n", `\r`, "", `\t`, " ", `\"`, `"`).Replace(text)
	}
	for strings.HasPrefix(strings.TrimLeft(text, blanks), "#") {
		_, text, _ = strings.Cut(text, "\n")
	}
	before, selection, braced := strings.Cut(text, "{")
	words := strings.FieldsFunc(before, func(r rune) bool { return r > 0x7f || !isNameByte(byte(r)) })
	selection = strings.TrimLeft(selection, blanks)
	if !braced || selection == "" || selection[0] == '"' {
		return false
	}
	return strings.Trim(before, blanks) == "" || len(words) > 0 && (isOperationType(words[0]) || words[0] == "fragment")
}

func isOperationType(word string) bool {
	return word == "query" || word == "mutation" || word == "subscription"
}

func isNameByte(c byte) bool { return isLetter(c) || isDigit(c) || c == '_' }

// unescape undoes the escapes of GraphQL's blanks and punctuation, in at most room bytes. All others stay, so that
// nothing that the redactor left encoded comes out.
func (s *source) unescape(text span, how escaping, room int) privacy.Clean {
	e := s.excerpt()
	kept := s.first(text, max(room-foldRoom, 0))
	if text.size() <= room {
		kept = text
	}
	for at := kept.start; at < kept.end; {
		size, plain, known := escapeAt(s.text[at:kept.end], how)
		if known {
			e.add(plain)
		} else {
			e.copy(span{at, at + size})
		}
		at += size
	}
	if kept != text {
		e.add(privacy.Format("…(+%s bytes)", privacy.Number(text.end-kept.end)))
	}
	return e.result()
}

// escapeAt reads one escape or one byte from the start of text.
func escapeAt(text string, how escaping) (size int, plain privacy.Clean, known bool) {
	size = 1
	switch {
	case how == inJSON && text[0] == '\\':
		size = min(len(`\n`), len(text))
	case how == inURL && text[0] == '%' && len(text) > 2 && isDigit(text[1]) && isNameByte(text[2]):
		size = len("%20")
	case how != inURL || text[0] != '+':
		return size, plain, false
	}
	const escapes, punctuation = "%0A%20%21%22%24%28%29%2C%3A%3D%5B%5D%7B%7D", "\n !\"$(),:=[]{}"
	escape := text[:size]
	switch escape {
	case `\r`:
		return size, plain, true
	case `\\`: // or an escaped quote in one of the query's strings would read as its end
		return size, privacy.Fixed(`\`), true
	case `\n`:
		escape = "%0A"
	case `\t`, "%09", "+":
		escape = "%20"
	case `\"`:
		escape = "%22"
	}
	i := strings.Index(escapes, strings.ToUpper(escape))
	if i < 0 {
		return size, plain, false
	}
	return size, privacy.Fixed(punctuation).Slice(i/len("%20"), 1), true
}

// title returns the type and the name of the operation that runs, such as "mutation Login".
func (b body) title(op operation, query privacy.Clean) privacy.Clean {
	const longestName = 60
	s := newSource(query)
	var titles []span
	depth := 0
	for at := 0; at < len(s.text); at++ {
		word := span{at, at}
		for word.end < len(s.text) && isNameByte(s.text[word.end]) {
			word.end++
		}
		switch c := s.text[at]; {
		case c == '{' || c == '(':
			depth++
		case c == '}' || c == ')':
			depth--
		case c == '#':
			at += strings.IndexByte(s.text[at:]+"\n", '\n')
		case depth == 0 && isOperationType(s.at(word)):
			at = word.end - 1
			for word.end < len(s.text) && (isNameByte(s.text[word.end]) || s.text[word.end] == ' ') {
				word.end++
			}
			titles = append(titles, s.trimmed(word))
		case word.size() > 0:
			at = word.end - 1
		}
	}
	for _, title := range titles {
		if len(titles) == 1 || strings.HasSuffix(s.at(title), " "+b.at(op.name)) {
			return s.clipped(title, longestName)
		}
	}
	switch {
	case op.query.size() == 0:
		return privacy.Format("persisted operation %s", b.clipped(op.name, longestName))
	case len(titles) > 1:
		return privacy.Fixed("operations")
	}
	return privacy.Fixed("query")
}

// showOperations shows each query with real line breaks, and then its variables.
func (b body) showOperations(operations []operation, w wish) (out output) {
	const leastRoom, titleRoom = 300, 100
	room := b.roomFor(w)
	for i, op := range operations {
		if i > 0 && room-out.size < leastRoom {
			out.note(privacy.Format("+%s operations; %spath=[%s:] reads them", privacy.Number(len(operations)-i), b.again,
				privacy.Number(i)))
			break
		}
		own := max((room-out.size)/(len(operations)-i), leastRoom) - titleRoom
		rest := b.besideQuery(op, max(own/2, own-op.query.size()))
		query := b.unescape(op.query, op.escaping, own-length(rest))
		var position privacy.Clean
		if len(operations) > 1 {
			position = privacy.Format("[%s] ", privacy.Number(i))
		}
		out.note(privacy.Format("%sGraphQL %s", position, b.title(op, query)))
		out.quote(query)
		out.quote(rest)
	}
	switch first := operations[0]; {
	case len(operations) == 1 && first.query.size() == 0:
	case first.escaping == inJSON:
		out.note(privacy.Format(`sent as JSON, with the text under "query"%s`, b.rawHint(b.start)))
	case first.escaping == inURL:
		out.note(privacy.Format("sent URL-encoded, with the text in query=%s", b.rawHint(first.query.start)))
	}
	return out
}

// besideQuery shows the variables and whatever else was sent with a query.
func (b body) besideQuery(op operation, room int) privacy.Clean {
	f := newFolder(b.source, nil)
	var sizes []int
	for _, c := range op.members {
		sizes = append(sizes, c.end-c.from()+1)
	}
	for _, pair := range op.pairs {
		sizes = append(sizes, pair.size()+1)
	}
	share := FairShare(sizes, room)
	for _, c := range op.members {
		f.writeChild(c, share-(c.start-c.from())-1, true)
		f.add(privacy.Fixed("\n"))
	}
	for _, pair := range op.pairs {
		f.add(b.unescape(pair, inURL, share-1), privacy.Fixed("\n"))
	}
	return f.result()
}
