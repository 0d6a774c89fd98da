package swap

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	"belay/agent/internal/request"
	"belay/internal/httpmsg"
	"belay/internal/store"
	"belay/internal/users"
)

// The bounds of a search for a token. A session's first pages count too, since a script may get its token only once.
const (
	recentPages   = 60
	firstPages    = 15
	samePathPages = 3
	maxPageSize   = 2 << 20
	maxKeptBytes  = 128 << 20
)

// A page is an exchange whose response may hand out tokens.
type page struct {
	id            int64
	host          string
	address, path string // with and without the query
	text          string // the response's headers and its body as text
	draft         string // the request as a model wrote it, if belay sent it
	request       string // empty if belay sent it

	fields   []field // of request, once they have been read
	labelled map[label][]mention
}

func newPage(x httpmsg.Exchange) *page {
	response := httpmsg.Parse(x.Response)
	body, _ := response.Text() // one that is not text has no token
	p := &page{
		id: x.ID, host: x.Target.Host, address: httpmsg.Parse(x.Request).Path(), draft: x.Draft.Text,
		labelled: map[label][]mention{},
		// The word gives a label to a body that is nothing but a token.
		text: string(response.Head) + "body " + string(body[:min(len(body), maxPageSize)]),
	}
	p.path = withoutQuery(p.address)
	if !x.Source.IsTest() && len(x.Request) <= maxPageSize {
		p.request = string(x.Request)
	}
	return p
}

func withoutQuery(address string) string {
	path, _, _ := strings.Cut(address, "?")
	return path
}

// sent returns the value that the page's request had under a token's name.
func (p *page) sent(t token) found {
	if p.fields == nil {
		r, _ := request.Read(p.request) // one that cannot be read has no fields
		r.Unpack()
		p.fields = append([]field{}, fieldsOf(r)...)
	}
	for _, f := range p.fields {
		if strings.EqualFold(f.name, t.name) && mayBeToken(f.value) {
			return found{value: f.value, exchange: p.id}
		}
	}
	return found{}
}

// pages reads the exchanges of sessions, each once.
type pages struct {
	store  *store.Store
	roster *users.Roster

	sessions map[users.SessionID]*sessionPages // nil until a token is looked for
	read     map[int64]*page
	kept     int // bytes in read
	known    map[sessionValue][]mention
}

// sessionPages lists the pages of one session, oldest first.
type sessionPages struct {
	ids    []int64
	byPath map[string][]int64
}

type sessionValue struct {
	session users.SessionID
	value   string
}

func newPages(st *store.Store, roster *users.Roster) *pages {
	return &pages{store: st, roster: roster, read: map[int64]*page{}, known: map[sessionValue][]mention{}}
}

func (ps *pages) of(ctx context.Context, session users.SessionID) (*sessionPages, error) {
	if ps.sessions == nil {
		sessions := map[users.SessionID]*sessionPages{}
		for s, err := range ps.store.Exchanges.Summaries(ctx, store.Range{}) {
			if err != nil {
				return nil, err
			}
			maker, known := ps.roster.MakerOf(s.ID)
			if !known || isStatic(s) {
				continue
			}
			if sessions[maker.Session] == nil {
				sessions[maker.Session] = &sessionPages{byPath: map[string][]int64{}}
			}
			own, path := sessions[maker.Session], withoutQuery(s.Path)
			own.ids = append(own.ids, s.ID)
			own.byPath[path] = append(own.byPath[path], s.ID)
		}
		ps.sessions = sessions
	}
	return cmp.Or(ps.sessions[session], &sessionPages{}), nil
}

func isStatic(s store.Summary) bool {
	family, _, _ := strings.Cut(s.Type, "/")
	path := withoutQuery(s.Path)
	return s.Method == http.MethodGet && (slices.Contains([]string{"image", "font", "audio", "video"}, family) ||
		strings.HasSuffix(path, ".js") || strings.HasSuffix(path, ".css"))
}

// searched returns the ids to look at, newest first: the last of a list, its first, and any more.
func searched(ids []int64, more ...int64) []int64 {
	all := slices.Concat(ids[:min(len(ids), firstPages)], ids[max(0, len(ids)-recentPages):], more)
	slices.Sort(all)
	slices.Reverse(all)
	return slices.Compact(all)
}

// get returns an empty page for an exchange that has been forgotten.
func (ps *pages) get(ctx context.Context, id int64) (*page, error) {
	if p, found := ps.read[id]; found {
		return p, nil
	}
	x, err := ps.store.Exchanges.Get(ctx, id)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return nil, err
	}
	p := newPage(x)
	ps.kept += len(p.text) + len(p.request)
	if ps.kept > maxKeptBytes {
		clear(ps.read)
		clear(ps.known)
		ps.kept = 0
	}
	ps.read[id] = p
	return p, nil
}

// origins returns where the session of an exchange was given a value before that exchange, newest first.
func (ps *pages) origins(ctx context.Context, exchange int64, value string) (all []mention, err error) {
	maker, known := ps.roster.MakerOf(exchange)
	key := sessionValue{maker.Session, value}
	if cached, found := ps.known[key]; found || !known {
		return cached, nil
	}
	own, err := ps.of(ctx, maker.Session)
	if err != nil {
		return nil, err
	}
	const enoughPages, searchedPastFirst = 4, 10
	earlier, _ := slices.BinarySearch(own.ids, exchange)
	hits, sinceFirst := 0, 0
	for _, id := range searched(own.ids[:earlier]) {
		if rank, _ := slices.BinarySearch(own.ids, id); rank >= firstPages && (hits >= enoughPages || sinceFirst > searchedPastFirst) {
			continue
		}
		p, err := ps.get(ctx, id)
		if err != nil {
			return nil, err
		}
		if mentions := p.mentionsOf(value); len(mentions) > 0 {
			all = append(all, mentions...)
			hits++
		}
		sinceFirst += min(hits, 1)
	}
	ps.known[key] = all
	return all, nil
}
