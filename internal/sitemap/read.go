package sitemap

import (
	"context"
	"errors"
	"hash/crc32"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"belay/internal/endpoint"
	"belay/internal/graphql"
	"belay/internal/httpmsg"
	"belay/internal/sitemap/mention"
	"belay/internal/store"
	"belay/internal/store/bodyblob"
)

// An index finds what a survey already holds.
type index struct {
	routes   map[routeKey]int32
	mentions map[Mention]int // without their exchanges
	values   map[value]bool
	scripts  map[uint32]bool // the fingerprints of those that were read
}

func (s *survey) indexed() *index {
	if s.index != nil {
		return s.index
	}
	s.index = &index{
		routes: make(map[routeKey]int32, len(s.Routes)), mentions: make(map[Mention]int, len(s.Mentions)),
		values: make(map[value]bool, len(s.Values)), scripts: map[uint32]bool{},
	}
	for i, r := range s.Routes {
		s.index.routes[r.Key] = int32(i)
	}
	for i, n := range s.Mentions {
		n.Mention.Exchange = 0
		s.index.mentions[n.Mention] = i
	}
	for _, v := range s.Values {
		s.index.values[v] = true
	}
	return s.index
}

// fingerprint is equal for two exchanges that a list would show alike.
func fingerprint(s store.Summary) uint32 {
	text := append(make([]byte, 0, 256), s.Method+s.Target.Host+s.Path+s.Type+string(s.Source)+s.Partial.String()...)
	for _, n := range []int{s.Target.Port, s.Status, s.Size} {
		text = strconv.AppendInt(append(text, ' '), int64(n), 10)
	}
	return crc32.ChecksumIEEE(strconv.AppendBool(text, s.Target.TLS))
}

// read takes in one exchange. It reads the messages only if they may hold something new.
func (s *survey) read(ctx context.Context, exchanges store.Exchanges, one store.Summary) (visit, error) {
	const summaryCost = 1 << 10
	s.unsaved += summaryCost
	v := visit{ID: one.ID, Status: int32(one.Status), Traits: traitsOf(one), Print: fingerprint(one)}
	key := routeKey{Target: one.Target, Method: one.Method, Shape: endpoint.Shape(one.Path), Sent: one.Source == httpmsg.FromBelay}
	file, _, _ := strings.Cut(one.Path, "?")
	key.Probe = key.Sent && (!isPlain(file) || strings.Contains(file, "//"))
	readsRequest := !isRead(one.Method) || strings.Contains(one.Path, "query=") || strings.Contains(one.Path, "persistedQuery")
	readsAnswer := s.wantsAnswer(one, key)
	var x httpmsg.Exchange
	if readsRequest || readsAnswer {
		var err error
		x, err = exchanges.Get(ctx, one.ID)
		if err != nil && !errors.Is(err, bodyblob.ErrDamaged) { // one damaged message must not cost the whole map
			return v, err
		}
		s.unsaved += len(x.Request) + len(x.Response)
	}
	fields := queryFields(one.Path)
	if readsRequest {
		key.Operation, fields = operationAndFields(httpmsg.Parse(x.Request), fields)
	}
	if len(fields) > 0 {
		v.Traits |= hasInputs
	}
	v.Route = noEntry
	if one.Source != httpmsg.FromDefinition {
		v.Route = s.addRoute(key, fields)
	}
	if readsAnswer || strings.HasPrefix(key.Operation, "query __schema") {
		s.readAnswer(x, v)
	}
	return v, ctx.Err()
}

func isRead(method string) bool { return method == http.MethodGet || method == http.MethodHead }

func traitsOf(s store.Summary) (t traits) {
	if s.Partial.Request || s.Source.IsTest() {
		t |= isUnusual
	}
	if s.Size <= 64 {
		t |= isSmall
	}
	switch kind, _, _ := strings.Cut(s.Type, "/"); {
	case kind == "image" || kind == "font" || s.Type == "text/event-stream" || s.Type == "text/css":
		t |= isAmbient
	case strings.HasSuffix(s.Type, "json") || strings.HasSuffix(s.Type, "xml"):
		t |= isData
	}
	return t
}

// wantsAnswer is true of each page, since each user sees other links, of each new script, and of the first few other texts of
// a route. Of belay's own requests only the first to a new place counts: the others are probes, whose answers reflect them.
func (s *survey) wantsAnswer(one store.Summary, key routeKey) bool {
	const samples = 4
	x := s.indexed()
	at, known := x.routes[key]
	file, _, _ := strings.Cut(strings.ToLower(one.Path), "?")
	isScript := strings.Contains(one.Type, "script") || strings.HasSuffix(file, ".js") || strings.HasSuffix(file, ".mjs")
	switch {
	case one.Size == 0 || one.Status/100 == 3:
		return false
	case key.Sent:
		key.Sent = false
		_, wasCaptured := x.routes[key]
		return !known && !wasCaptured && one.Status/100 == 2 && isPlain(one.Path)
	case strings.Contains(one.Type, "html") || one.Source == httpmsg.FromDefinition:
		return true
	case isScript:
		return !x.scripts[fingerprint(one)]
	case one.Status/100 != 2 || traitsOf(one)&isAmbient != 0,
		endpoint.Static(endpoint.Request{Method: one.Method, Path: one.Path}):
		return false
	}
	return !known || s.Routes[at].Read < samples || containsAny(file, "swagger", "openapi", "api-docs", "schema")
}

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

func queryFields(pathAndQuery string) (fields []Field) {
	_, query, _ := strings.Cut(pathAndQuery, "?")
	for pair := range strings.FieldsFuncSeq(query, func(r rune) bool { return r == '&' }) {
		name, _, _ := strings.Cut(pair, "=")
		fields = withField(fields, Field{"query", httpmsg.Unescape(name, true)})
	}
	return fields
}

// maxFields bounds an entry's fields, since some names are made up anew for each request.
const maxFields = 100

// withField adds a field unless the list has it or is full. It never writes to what another list may share.
func withField(fields []Field, f Field) []Field {
	const longest = 200
	if f.Name == "" || len(f.Name) > longest || len(fields) >= maxFields || slices.Contains(fields, f) {
		return fields
	}
	return append(slices.Clip(fields), Field{f.In, strings.Clone(f.Name)})
}

func withFields(fields, more []Field) []Field {
	if fields == nil {
		return more
	}
	for _, f := range more {
		fields = withField(fields, f)
	}
	return fields
}

// operationAndFields returns what picks the handler in a request's body, and adds the body's fields to those of the query.
func operationAndFields(request httpmsg.Message, fields []Field) (operation string, _ []Field) {
	if o, isGraphQL := graphql.InRequest(request); isGraphQL {
		fields = nil
		for _, v := range o.Variables {
			fields = withField(fields, Field{"variable", v.Name})
		}
		return o.Name(), fields
	}
	request.Body, _ = request.Content()
	request.Headers = []httpmsg.Header{{Name: "Content-Type", Value: request.Get("Content-Type")}}
	for p := range endpoint.Params(request) {
		switch p.Type {
		case httpmsg.InBody:
			fields = withField(fields, Field{"form", httpmsg.Unescape(p.Name, true)})
		case httpmsg.InJSON:
			fields = withField(fields, Field{"json", p.Name})
		}
	}
	if slices.Contains(fields, Field{"form", "action"}) {
		for p := range request.Params() {
			if action := mention.Action(request.Path(), p.Name, p.Value); action != "" && p.Type == httpmsg.InBody {
				return action, fields
			}
		}
	}
	return "", fields
}

func (s *survey) addRoute(key routeKey, fields []Field) int32 {
	at, known := s.indexed().routes[key]
	if !known {
		at = int32(len(s.Routes))
		s.index.routes[key] = at
		s.Routes = append(s.Routes, route{Key: key})
	}
	s.Routes[at].Fields = withFields(s.Routes[at].Fields, fields)
	return at
}

func (s *survey) readAnswer(x httpmsg.Exchange, v visit) {
	sent := x.Source == httpmsg.FromBelay
	if v.Route != noEntry {
		s.Routes[v.Route].Read++
	}
	if v.Traits&isData == 0 {
		s.index.scripts[v.Print] = true
	} else if !sent && v.Route != noEntry {
		for _, found := range valuesIn(x) {
			if one := (value{x.Target, found}); !s.index.values[one] {
				s.index.values[one] = true
				s.Values = append(s.Values, one)
			}
		}
	}
	for _, m := range mention.In(x, httpmsg.SameSite) {
		s.addMention(m, x.ID, sent)
	}
}

func (s *survey) addMention(m mention.Mention, exchange int64, sent bool) {
	key := Mention{Kind: m.Kind, Target: m.Target, Method: m.Method, Shape: m.Shape(), Operation: m.Operation}
	at, known := s.index.mentions[key]
	if !known {
		// Without copies, these substrings would keep a whole script in memory.
		key.Target.Host, key.Shape = strings.Clone(key.Target.Host), strings.Clone(key.Shape)
		at = len(s.Mentions)
		s.index.mentions[key] = at
		s.Mentions = append(s.Mentions, named{Mention: key, BySent: sent})
	}
	n := &s.Mentions[at]
	if sent && !n.BySent {
		return
	}
	if n.BySent && !sent || exchange > n.Mention.Exchange {
		n.Mention.Exchange, n.BySent = exchange, sent
	}
	for _, in := range m.Inputs {
		if in.In != "path" {
			n.Fields = withField(n.Fields, Field{in.In, in.Name})
		}
	}
}
