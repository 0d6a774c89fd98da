package judge

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"belay/internal/access"
	"belay/internal/endpoint"
	"belay/internal/httpmsg"
	"belay/internal/store"
	"belay/internal/users"
	"belay/internal/vault"
	"belay/privacy"
)

// Of each user's browsing, the newest exchanges within these limits are read, and the last visit to each tested address.
const (
	mostBrowsed      = 2000
	mostBrowsedBytes = 48 << 20
)

// A Source is the engagement that a judge's evidence comes from.
type Source struct {
	Store    *store.Store
	Roster   *users.Roster
	Redactor *privacy.Redactor
}

// NewSource returns an engagement's evidence as it now stands.
func NewSource(ctx context.Context, st *store.Store, directory *users.Directory, v *vault.Vault) (Source, error) {
	roster, err := directory.Roster(ctx)
	if err != nil {
		return Source{}, err
	}
	r, err := v.Redactor(ctx)
	return Source{Store: st, Roster: roster, Redactor: r}, err
}

// NewJudge returns a judge that knows the users of some cells, and what they have browsed on those cells' sites.
func (s Source) NewJudge(ctx context.Context, cells []access.Cell) (*Judge, error) {
	var taking []User
	names := map[string]bool{access.Nobody: true}
	for _, c := range cells {
		for _, name := range []string{c.Owner, c.As} {
			if u, known := s.Roster.User(name); known && !names[name] {
				taking = append(taking, userOf(name, u))
			}
			names[name] = true
		}
	}
	j := New(taking)
	ids, err := s.browsed(ctx, cells, names)
	if err != nil {
		return nil, err
	}
	for _, id := range slices.Backward(ids) {
		x, err := s.Store.Exchanges.Get(ctx, id)
		if errors.Is(err, store.ErrNotFound) {
			continue
		}
		if err != nil {
			return nil, err
		}
		// An exchange of no known user may be a visitor's, with a visitor's cookie. One with a token is not.
		if user := s.makerOf(id); user != access.Nobody || strings.TrimPrefix(KindOf(x), cookieKind) == "" {
			j.Browsed(user, x)
		}
	}
	return j, nil
}

func userOf(name string, u users.User) User {
	taking := User{Name: name, Aliases: u.Aliases, Unnamed: !u.Named, Role: u.Role, RoleGiven: u.RoleGiven}
	for _, session := range u.Sessions {
		taking.Logins = append(taking.Logins, session.Login)
	}
	return taking
}

func (s Source) makerOf(id int64) string {
	if maker, known := s.Roster.MakerOf(id); known {
		return maker.User
	}
	return access.Nobody
}

// browsed returns the exchanges that are evidence, newest first.
func (s Source) browsed(ctx context.Context, cells []access.Cell, names map[string]bool) (ids []int64, err error) {
	type visit struct{ user, method, url string }
	type spent struct{ count, bytes int }
	tested, sites := map[string]bool{}, map[string]bool{}
	for _, c := range cells {
		tested[c.URL()] = true
		sites[httpmsg.Site(c.Target.Host)] = true
	}
	visits, budget, onSite := map[visit]int{}, map[string]spent{}, map[string]bool{}
	for x, err := range s.Store.Exchanges.Summaries(ctx, store.Range{NewestFirst: true}) {
		if err != nil {
			return nil, err
		}
		if _, known := onSite[x.Target.Host]; !known {
			onSite[x.Target.Host] = sites[httpmsg.Site(x.Target.Host)]
		}
		user := s.makerOf(x.ID)
		if x.Source.IsTest() || !names[user] || !onSite[x.Target.Host] || IsStatic(x) {
			continue
		}
		const mostRepeats = 20 // a page that is read again changes, and a form that is sent again has other values
		v, used := visit{user, x.Method, x.URL()}, budget[user]
		hasRoom := used.count < mostBrowsed && used.bytes < mostBrowsedBytes && visits[v] < mostRepeats
		if hasRoom || visits[v] == 0 && tested[v.url] {
			visits[v]++
			budget[user] = spent{used.count + 1, used.bytes + min(x.Size, maxRead)}
			ids = append(ids, x.ID)
		}
	}
	return ids, nil
}

// IsStatic reports whether an exchange fetched a part of the application itself, such as a script or an icon.
func IsStatic(x store.Summary) bool {
	return endpoint.Static(endpoint.Request{Method: x.Method, Path: x.Path}) && !isRecordsPicture(x) || x.Type == "text/css" ||
		strings.HasSuffix(x.Type, "javascript") || strings.HasPrefix(x.Type, "font/") || x.Type == "application/manifest+json"
}

// isRecordsPicture reports whether an image is kept under a record's id, as /scans/102/page-1.png and /receipts/7.jpg are.
func isRecordsPicture(x store.Summary) bool {
	if x.Type != "image/png" && x.Type != "image/jpeg" && x.Type != "image/webp" {
		return false
	}
	file, _, _ := strings.Cut(strings.ToLower(x.Path), "?")
	file = strings.TrimSuffix(file, path.Ext(file))
	ofApplication := []string{"asset", "static", "avatar", "/img/", "icon", "theme", "emoji", "/build/", "/dist/", "wp-content"}
	return !slices.ContainsFunc(ofApplication, func(word string) bool { return strings.Contains(file, word) }) &&
		endpoint.Template(file) != file
}

// Attempt reads a request that belay sent as a user.
func (s Source) Attempt(ctx context.Context, id int64, as string) (Attempt, error) {
	x, err := s.Store.Exchanges.Get(ctx, id)
	maker, _ := s.Roster.MakerOf(id)
	attempt := Attempt{Exchange: x, As: as, Kind: KindOf(x), Session: maker.Session}
	if as == access.Nobody && httpmsg.Parse(x.Response).Status() < 400 {
		request := httpmsg.Parse(x.Request)
		_, referer, _ := httpmsg.SplitURL(request.Get("Referer"))
		attempt.KeepsSecret = s.Redactor.HoldsSecret(
			"GET " + request.Path() + " HTTP/1.1\r\nReferer: " + referer + "\r\n\r\n" + string(request.Readable()))
	}
	return attempt, err
}

const cookieKind = "cookie"

// KindOf names the kinds of credential in a request. A token outweighs the cookies that a browser sends along with it.
func KindOf(x httpmsg.Exchange) string {
	var tokens []string
	hasCookie := false
	for _, c := range users.Carried(httpmsg.Parse(x.Request)) {
		switch {
		case users.IsCSRF(c.Name):
		case c.In == users.InCookie:
			hasCookie = true
		default:
			tokens = append(tokens, strings.ToLower(c.Name+":"+c.Prefix))
		}
	}
	if len(tokens) == 0 && hasCookie {
		return cookieKind
	}
	slices.Sort(tokens)
	return strings.Join(tokens, ",")
}
