package sitemap

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"belay/internal/finding"
	"belay/internal/httpmsg"
	"belay/internal/store"
	"belay/internal/store/filter"
)

func shop() httpmsg.Target { return httpmsg.Target{Host: "shop.example", Port: 443, TLS: true} }

// A site is a store, and the users who made its exchanges.
type site struct {
	testing.TB
	*store.Store
	makers makers
}

type makers map[int64]string

func (m makers) NameOfMaker(id int64) string { return m[id] }

func newSite(t testing.TB) *site {
	st, err := store.Open(t.Context(), t.TempDir())
	s := &site{TB: t, Store: st, makers: makers{}}
	s.must(err)
	t.Cleanup(func() { _ = st.Close() })
	st.Users.FindMakersWith(func(context.Context) (store.Makers, error) { return s.makers, nil })
	return s
}

func (s *site) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

// exchange takes a method, a path and any body, and a status, a media type and a body, each separated by spaces.
func exchange(request, response string) httpmsg.Exchange {
	split := func(text string) []string { return append(strings.SplitN(text, " ", 3), "", "") }
	asked, answered := split(request), split(response)
	return httpmsg.Exchange{
		Target: shop(), Source: httpmsg.FromHAR,
		Request:  fmt.Appendf(nil, "%s %s HTTP/1.1\r\n\r\n%s", asked[0], asked[1], asked[2]),
		Response: fmt.Appendf(nil, "HTTP/1.1 %s X\r\nContent-Type: %s\r\n\r\n%s", answered[0], answered[1], answered[2]),
	}
}

func (s *site) store(x httpmsg.Exchange) int64 {
	id, err := s.Exchanges.Add(s.Context(), x)
	s.must(err)
	return id
}

func (s *site) add(user, request, response string) int64 {
	id := s.store(exchange(request, response))
	s.makers[id] = user
	return id
}

func (s *site) send(request, response string) int64 {
	x := exchange(request, response)
	x.Source = httpmsg.FromBelay
	return s.store(x)
}

func (s *site) load() *Map {
	m, err := Load(s.Context(), s.Store)
	s.must(err)
	return m
}

func (s *site) entry(template string) Entry {
	s.Helper()
	m := s.load()
	at := slices.IndexFunc(m.Entries, func(e Entry) bool { return e.Template == template })
	if at < 0 {
		s.Fatalf("no %s among:\n%s", template, list(m.Entries))
	}
	return m.Entries[at]
}

func list(entries []Entry) string {
	var lines []string
	for _, e := range entries {
		address := strings.TrimPrefix(e.URL(), shop().String())
		line := fmt.Sprint(e.Source, " ", e.Seen(), " ", cmp.Or(e.Method, "?"), " ", address, " ", e.Operation)
		lines = append(lines, strings.TrimSpace(line))
	}
	return strings.Join(lines, "\n")
}

func (s *site) want(lines ...string) {
	s.Helper()
	if got, want := list(s.load().Entries), strings.Join(lines, "\n"); got != want {
		s.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestTheOrderIsByInterest(t *testing.T) {
	s := newSite(t)
	for range 40 {
		s.add("ann", "GET /unread", `200 application/json {"n":0}`)
	}
	s.add("ann", "GET /u/7/picture", "200 image/png x")
	s.add("ann", "POST /api/heartbeat", "204")
	s.add("ann", "GET /gone", "404")
	s.add("ann", "GET /about", `200 text/html <a href=/about><a href=/jobs><form method=post action=/avatar><input name=file>`)
	s.add("ann", "GET /orders/7", "200")
	s.add("ann", `PUT /orders/7 {"paid":true}`, "200")
	s.want("traffic 1 PUT /orders/{id}", "traffic 1 GET /orders/{id}", "traffic 1 GET /about",
		"form 0 POST /avatar", "link 0 GET /jobs",
		"traffic 1 GET /gone", "traffic 1 POST /api/heartbeat", "traffic 1 GET /u/{id}/picture", "traffic 40 GET /unread")
	if got, want := Tally(s.load().Entries), (Counts{Endpoints: 5, Visited: 3, Left: 5, Background: 4}); got != want {
		t.Errorf("got %+v", got)
	}
}

func TestCoverageGathersAnEndpointsExchanges(t *testing.T) {
	s, ctx := newSite(t), t.Context()
	ann, ben := s.add("ann", "GET /ann/cart?coupon=x", "200"), s.add("ben", "GET /ben/cart", "200")
	refused := s.add("cy", "GET /ben/cart", "403")
	probe := s.send("GET /ben%27/cart", "500")
	s.must(cmp.Or(s.Tested.Note(ctx, ann, "xss"), s.Tested.Note(ctx, ben, "sql", "xss")))
	at := func(key, path string, id int64) finding.Finding {
		return finding.Finding{Key: key, Target: shop(), Path: path, Evidence: []finding.Evidence{{Exchange: id}}}
	}
	ids, _, err := s.Findings.Record(ctx,
		at("proved", "/ben/cart", probe), at("dismissed", "/ann/cart", ann), at("of the host", "", ann))
	s.must(cmp.Or(err, s.Findings.SetState(ctx, ids[1], finding.Dismissed)))
	want := Entry{
		Target: shop(), Method: "GET", Template: "/{user}/cart", Source: Traffic, Exchanges: []int64{ann, ben, refused},
		Sent: []int64{probe}, Statuses: []int{200, 403}, Fields: []Field{{"query", "coupon"}},
		Users: []string{"ann", "ben"}, Tested: []string{"sql", "xss"}, Findings: ids[:1],
	}
	if got := s.load().Entries; !reflect.DeepEqual(got, []Entry{want}) || got[0].Left() {
		t.Errorf("got %+v", got)
	}
}

func TestProbesAddNoEndpoint(t *testing.T) {
	s := newSite(t)
	s.add("", "GET /files/7", "200 text/html <a href=/help><b data-url=/pin>")
	s.add("", "GET /index.php?page=home", "200")
	for _, probe := range []string{"/files/7%27", "/files/x/../7", "/files/8?q=<a>", "/index.php?page=%27"} {
		s.send("GET "+probe, "200 text/html <a href=/reflected>")
	}
	s.send("GET /index.php?page=canary", "200")
	s.send("GET /nothing", "404")
	s.send("GET /help", "200 text/html <a href=/faq>")
	s.send("POST /pin", "200")
	s.send("GET /backup", "403")
	got := list(s.load().Entries)
	want := []string{"belay 1 GET /backup", "belay 1 GET /help", "belay 1 POST /pin", "link 0 GET /faq",
		"traffic 1 GET /files/{id}", "traffic 1 GET /index.php?page=home"}
	if !slices.Equal(slices.Sorted(strings.SplitSeq(got, "\n")), want) {
		t.Errorf("got:\n%s", got)
	}
}

func TestAMarkOutlastsItsTemplate(t *testing.T) {
	s, ctx := newSite(t), t.Context()
	s.add("", "GET /projects/apollo/board", "200 text/html <a href=/jobs>")
	s.must(MarkDone(ctx, s.Store, true, s.entry("/projects/apollo/board"), s.entry("/jobs")))
	s.add("", "GET /projects/gemini/board", "200 text/html <a href=/jobs>")
	s.add("", "GET /jobs", "200")
	for _, template := range []string{"/projects/{slug}/board", "/jobs"} {
		e := s.entry(template)
		if !e.Done || e.Left() {
			t.Errorf("%s has lost its mark", template)
		}
		s.must(MarkDone(ctx, s.Store, false, e))
		if s.entry(template).Done {
			t.Errorf("%s keeps its mark", template)
		}
	}
}

func TestGraphQLOperationsAreEndpoints(t *testing.T) {
	s := newSite(t)
	s.add("", "GET /app.js", "200 text/javascript gql`mutation Drop { dropUser }`;gql`query Me { me }`")
	s.add("", `POST /api/gql {"query":"{ me orders }"}`, "200")
	s.send(`POST /api/gql {"query":"{ __schema { types { name } } }"}`, `200 application/json {"data":{"__schema":{"types":[
		{"name":"Query","fields":[{"name":"orders"},{"name":"audit"}]}]}}}`)
	s.want("traffic 1 POST /api/gql query me orders", "graphql 0 POST /api/gql mutation dropUser",
		"belay 1 POST /api/gql query __schema", "graphql 0 POST /api/gql query audit", "traffic 1 GET /app.js")
}

func TestADefinitionGoesWhereItsPathsWereSeen(t *testing.T) {
	for _, servers := range []string{"", `"servers":[{"url":"https://live.example"}],`} {
		s := newSite(t)
		x := exchange("IMPORT /openapi", `200 application/json {"openapi":"3.0.0",`+servers+
			`"paths":{"/pets":{"get":{}},"/pets/{name}":{"get":{},"delete":{}}}}`)
		x.Source, x.Target = httpmsg.FromDefinition, httpmsg.Target{}
		s.store(x)
		if got := s.load().Entries; len(got) != 3 || got[0].Target == shop() {
			t.Errorf("with no traffic:\n%s", list(got))
		}
		s.add("", "GET /pets", "200")
		s.add("", "GET /pets/rex", "200")
		s.want("traffic 1 GET /pets/{name}", "traffic 1 GET /pets", "openapi 0 DELETE /pets/{name}")
	}
}

func TestAnswersNameTheirRecords(t *testing.T) {
	s := newSite(t)
	s.add("", "GET /api/teams", `200 application/json {"data":[{"name":"red"}],"menu":[{"name":"rules"}]}`)
	s.add("", "GET /api/zones/north", `200 application/json {"code":"north"}`)
	m := s.load()
	for path, want := range map[string]string{"/api/zones/north": "/api/zones/{code}", "/api/teams/red": "/api/teams/red"} {
		if got := m.Template(shop(), path); got != want {
			t.Errorf("%s: got %s", path, got)
		}
	}
	s.add("", "GET /api/teams/red", "200")
	s.add("", "GET /api/teams/rules", "200")
	s.entry("/api/teams/{name}")
	s.entry("/api/teams/rules")
}

func TestAFilterNarrowsTheEntries(t *testing.T) {
	s := newSite(t)
	s.add("", "GET /orders/1", "200 text/html <a href=/orders/new><a href=/help>")
	refused := s.add("", "GET /orders/2", "403")
	for text, want := range map[string]string{
		"orders": "traffic 2 GET /orders/{id}\nlink 0 GET /orders/new", "~c 403": "traffic 1 GET /orders/{id}",
	} {
		parsed, err := filter.Parse(text)
		s.must(err)
		got, err := s.load().Select(t.Context(), s.Store, store.Query{Filter: parsed})
		if err != nil || list(got) != want || len(got) == 1 && got[0].Example() != refused {
			t.Errorf("%s: %v\n%s", text, err, list(got))
		}
	}
}

func TestTheCheckpointFollowsTrafficAndForgets(t *testing.T) {
	s, ctx := newSite(t), t.Context()
	reader := NewReader(s.Store)
	follows := func(lines ...string) {
		t.Helper()
		s.want(lines...)
		if m, err := reader.Current(ctx); err != nil || list(m.Entries) != strings.Join(lines, "\n") {
			t.Errorf("the reader has %v:\n%s", err, list(m.Entries))
		}
	}
	page := s.add("", "GET /a", "200 text/html <a href=/merger><a href=/shared>"+strings.Repeat("filler ", 100_000))
	follows("traffic 1 GET /a", "link 0 GET /merger", "link 0 GET /shared")
	state, err := s.SiteMap.Checkpoint(ctx, rulesVersion, 0)
	if err != nil || !bytes.Contains(state, []byte("/merger")) {
		t.Fatalf("no checkpoint: %v", err)
	}
	s.add("", "GET /b", "200 text/html <a href=/shared>")
	follows("traffic 1 GET /a", "traffic 1 GET /b", "link 0 GET /merger", "link 0 GET /shared")
	s.must(MarkDone(ctx, s.Store, true, s.entry("/merger")))

	_, err = s.Forget(ctx, []int64{page}, nil)
	s.must(err)
	follows("traffic 1 GET /b", "link 0 GET /shared")
	marks, err := s.SiteMap.DoneMarks(ctx)
	file, readErr := os.ReadFile(filepath.Join(s.Dir(), "belay.db"))
	if err != nil || readErr != nil || len(marks) > 0 || bytes.Contains(file, []byte("/merger")) {
		t.Errorf("something is left: %v, %v, %v", marks, err, readErr)
	}
}

func TestALateResponseIsRead(t *testing.T) {
	s := newSite(t)
	reader := NewReader(s.Store)
	whole := exchange("GET /a", "200 text/html <a href=/late>")
	cut := whole
	cut.Response, cut.Partial.Response = whole.Response[:len(whole.Response)-10], true
	for i, x := range []httpmsg.Exchange{cut, whole} {
		importer := s.Exchanges.NewImporter(nil)
		_, err := importer.Add(t.Context(), []httpmsg.Exchange{x})
		s.must(cmp.Or(err, importer.Finish(t.Context())))
		if m, err := reader.Current(t.Context()); err != nil || len(m.Entries) != i+1 || m.Entries[0].Seen() != 1 {
			t.Errorf("%v:\n%s", err, list(m.Entries))
		}
	}
}

func TestSpareLinksAreDroppedAndChangeNoEntry(t *testing.T) {
	s := newSite(t)
	var page strings.Builder
	for i := range 4000 {
		fmt.Fprintf(&page, "<a href=/articles/k%c%c%c>", 'a'+i%18, 'a'+i/18%18, 'a'+i/324)
	}
	s.add("", "GET /", "200 text/html "+page.String()+"<a href=/articles/kzzz?print=1><a href=/articles/new>")
	reader := NewReader(s.Store)
	first, err := reader.Current(t.Context())
	s.must(err)
	again := s.load()
	if len(reader.survey.Mentions) > 300 || len(first.Entries) != 3 || !reflect.DeepEqual(first.Entries, again.Entries) {
		t.Errorf("%d links are kept:\n%+v\n%+v", len(reader.survey.Mentions), first.Entries, again.Entries)
	}
}
