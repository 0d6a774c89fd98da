package users

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	"belay/internal/httpmsg"
	"belay/internal/store"
)

// leads are the responses in which to look for a key that turns up with no name: an application shows a new API key
// to its user, who then sends it alone. The lists are short, so that the search is. The exported fields are stored.
type leads struct {
	Recent   []lead // of any kind
	Likely   []lead // at addresses such as /settings/tokens
	Searches int64  // how many were begun
	waiting  []search
}

type lead struct {
	Exchange int64
	Host     string
}

// A search is for the user who was shown a session's key.
type search struct {
	session *session
	key     []byte
	among   []int64
}

func (l *leads) note(e *exchange, maker *session) {
	const keep = 150
	if e.refused() || e.isStatic() || e.Source.IsTest() && maker == nil {
		return
	}
	list := &l.Recent
	if containsAny(e.action, "token", "key", "applic", "credential", "account", "profile", "secret") && maker != nil {
		list = &l.Likely
	}
	*list = append((*list)[max(0, len(*list)-keep):], lead{e.ID, e.origin.Host})
}

// seek queues a search for the key with which a session began. A fuzzer can start any number, so they are rationed.
func (l *leads) seek(s *session, e *exchange) {
	const atFirst, exchangesForEach = 40, 2000
	i := slices.IndexFunc(e.carried, func(c candidate) bool { return c.In != InCookie && c.telling })
	if i < 0 || s.Guest || s.Login != 0 || l.Searches > atFirst+e.ID/exchangesForEach {
		return
	}
	_, key := e.carried[i].basicLogin()
	wanted := search{session: s, key: []byte(cmp.Or(key, e.carried[i].Secret))}
	site := httpmsg.Site(e.origin.Host)
	for _, one := range slices.Concat(l.Likely, l.Recent) {
		if httpmsg.InDomain(one.Host, site) {
			wanted.among = append(wanted.among, one.Exchange)
		}
	}
	if len(wanted.key) >= shortestRandom && wanted.among != nil {
		l.Searches++
		l.waiting = append(l.waiting, wanted)
	}
}

// followLeads runs the searches that wait.
func (t *tracker) followLeads(ctx context.Context, exchanges store.Exchanges) error {
	for ; len(t.Leads.waiting) > 0; t.Leads.waiting = t.Leads.waiting[1:] {
		wanted := t.Leads.waiting[0]
		shownTo, ofApplication, err := t.findShown(ctx, exchanges, wanted)
		switch s := wanted.session; {
		case err != nil:
			return err
		case s.Account.Name != "":
		case ofApplication:
			s.Guest = len(s.Subjects) == 0
		case shownTo != nil:
			s.Account = account{Name: shownTo.Account.Name, Tenant: shownTo.Account.Tenant, Evidence: byIssuer}
		}
	}
	return nil
}

// findShown returns a session of the one user who was shown a key as their own, or nil. OfApplication says that the key
// is no user's: a page shows it to visitors, or someone has entered it as a setting.
func (t *tracker) findShown(
	ctx context.Context, exchanges store.Exchanges, wanted search,
) (shownTo *session, ofApplication bool, err error) {
	for _, id := range wanted.among {
		x, err := exchanges.Get(ctx, id)
		if errors.Is(err, store.ErrNotFound) {
			continue
		}
		if err != nil {
			return nil, false, err
		}
		request, response := httpmsg.Parse(x.Request), httpmsg.Parse(x.Response)
		text := slices.Concat(response.Head, response.Readable())
		s := t.maker(id)
		switch {
		case bytes.Contains(request.Body, wanted.key):
			return nil, s != nil && strings.Contains(request.Path(), "setting"), nil
		case !bytes.Contains(text, wanted.key) || strings.Contains(request.Line, string(wanted.key)):
		case s == nil || s.Guest:
			return nil, request.Method() == http.MethodGet && response.MediaType() == "text/html" && Carried(request) == nil, nil
		case t.mayBeOthers(s, request.Path(), text, wanted.key):
		case s.Account.Name == "" || shownTo != nil && !shownTo.sameUser(s):
			return nil, false, nil
		default:
			shownTo = s
		}
	}
	return shownTo, false, nil
}

// mayBeOthers reports whether a response shows a key as an administrator would see it: among others of its kind,
// next to another user's name, or at the address of some user's record.
func (t *tracker) mayBeOthers(reader *session, path string, text, key []byte) bool {
	const near, lead = 300, 8
	at := bytes.Index(text, key)
	before := text[max(0, at-lead):at]
	for rest := text; len(before) > 0; {
		var found bool
		_, rest, found = bytes.Cut(rest, before)
		if !found || len(rest) <= len(key) {
			break
		}
		if other := rest[:len(key)]; !bytes.Equal(other, key) && isOneWord(other) && looksRandom(string(other)) &&
			!isWordByte(rest[len(key)]) {
			return true
		}
	}
	_, record, _ := strings.Cut(path, "/users/")
	record = record[:strings.IndexAny(record+"/", "/.?")]
	if record != "" && !slices.Contains([]string{"me", "current", "self"}, record) && !reader.Account.goesBy(record) {
		return true
	}
	around := strings.ToLower(path + " " + string(text[max(0, at-near):min(len(text), at+len(key)+near)]))
	words := strings.FieldsFunc(around, func(r rune) bool { return r < 0x80 && !isWordByte(byte(r)) && r != '@' && r != '.' })
	return strings.HasPrefix(path, "/admin/") || slices.ContainsFunc(t.Sessions, func(s *session) bool {
		return s.Account.Name != "" && !s.Account.is(reader.Account) && slices.Contains(words, strings.ToLower(s.Account.Name))
	})
}

func isWordByte(c byte) bool {
	return 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' || c == '-' || c == '_'
}

func isOneWord(text []byte) bool {
	return !slices.ContainsFunc(text, func(c byte) bool { return !isWordByte(c) && !strings.ContainsRune(".+/=", rune(c)) })
}
