// Package swap makes a captured request another user's. It replaces the cookies, the credentials in headers and in the query,
// the CSRF tokens wherever they stand, and headers such as a tenant's id. New values go in as stand-ins, which package prepare
// restores like any other.
//
// Start with New and Swapper.As. The file ties.go says what is replaced, and counterpart.go where the new tokens come from.
//
// A token is known by its name, because it repeats a cookie, or because the session got it in a hidden field. If the new user
// has none, the captured one is removed, and the card names a page to open as that user. Cookies that are no credential, such
// as lang, stay, and Referer loses a query or a path that holds a secret.
package swap

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"belay/agent/internal/request"
	"belay/agent/internal/tools/prepare"
	"belay/internal/access"
	"belay/internal/httpmsg"
	"belay/internal/store"
	"belay/internal/users"
	"belay/internal/vault"
	"belay/privacy"
)

// A Swapper serves one call or one plan, and remembers what it has looked up. It is not safe for concurrent use.
type Swapper struct {
	store    *store.Store
	vault    *vault.Vault
	roster   *users.Roster
	redactor *privacy.Redactor

	pages    *pages
	ties     map[int64]*ties
	searches map[search]found
	habits   map[userAt]map[string]habit
	standIns map[placedValue]standIn
	names    map[string]string       // as a model may see them
	secret   map[httpmsg.Header]bool // whether a header is a credential; under no name, whether an address holds a secret
}

// New returns a swapper for the users of a roster.
func New(ctx context.Context, st *store.Store, v *vault.Vault, roster *users.Roster) (*Swapper, error) {
	r, err := v.Redactor(ctx)
	if err != nil {
		return nil, err
	}
	return &Swapper{
		store: st, vault: v, roster: roster, redactor: r, pages: newPages(st, roster), ties: map[int64]*ties{},
		standIns: map[placedValue]standIn{}, names: map[string]string{}, secret: map[httpmsg.Header]bool{},
		searches: map[search]found{}, habits: map[userAt]map[string]habit{},
	}, nil
}

// Result says what a swap came to.
type Result struct {
	Session  users.Session // whose credentials the request now has; zero for none
	SameKind bool          // they are of the kind that was captured, such as a cookie for a cookie
	// KeepsSecret says that a secret stays in the URL or the body, which may admit the request by itself.
	// CSRF tokens and cache-busters do not count.
	KeepsSecret bool
	Warnings    []string // for the card: what could not be swapped. A model may read them
	Lacks       string   // the names of the captured credentials that the user has none of; the first warning says so
}

// An identity is what a request is to get.
type identity struct {
	users.Access
	name string // as a model may see it
	// tokens finds the identity's counterpart of a token that was captured. It is nil for no login.
	tokens func(context.Context, token) (found, error)
}

// As gives wanted, which was built from the captured exchange x, the newest credentials of a user, by real name. That may be
// the user who made x. With access.Nobody it only removes the credentials. Its errors are written for a model.
func (s *Swapper) As(ctx context.Context, x httpmsg.Exchange, user string, wanted *prepare.Request) (Result, error) {
	if user == access.Nobody {
		return s.become(ctx, x, identity{}, wanted)
	}
	granted, err := s.roster.Credentials(user, wanted.To.Actual, x.Request)
	if err != nil {
		return Result{}, fmt.Errorf("%s: %w", s.Shown(user), err)
	}
	who := identity{Access: granted, name: s.Shown(user)}
	who.tokens = func(ctx context.Context, t token) (found, error) { return s.counterpart(ctx, x, t, granted) }
	result, err := s.become(ctx, x, who, wanted)
	if err != nil {
		return Result{}, err
	}
	return result, s.setHabits(ctx, x, user, wanted)
}

// AsExchange is As with exactly the credentials and tokens of another exchange, for one that belongs to no known user.
func (s *Swapper) AsExchange(ctx context.Context, x, other httpmsg.Exchange, wanted *prepare.Request) (Result, error) {
	carried := users.Carried(httpmsg.Parse(other.Request))
	switch {
	case len(carried) == 0:
		return Result{}, fmt.Errorf("#%d carries no whole credentials; give an exchange that does, or a user's name", other.ID)
	case !strings.EqualFold(other.Target.Host, wanted.To.Actual.Host):
		return Result{}, fmt.Errorf("#%d went to another host, and nothing ties it to a user of this one", other.ID)
	}
	for i := range carried {
		carried[i].Exchange = other.ID
	}
	who := identity{Access: users.Access{Credentials: carried, SameKind: true}, name: fmt.Sprintf("the user of #%d", other.ID)}
	who.tokens = func(_ context.Context, t token) (found, error) {
		if echoed := t.echoIn(carried); echoed.value != "" {
			return echoed, nil
		}
		return newPage(other).sent(t), nil
	}
	return s.become(ctx, x, who, wanted)
}

// Inspect reports whether a captured request has anything that may say who is asking,
// and what Result.KeepsSecret would say of it.
func (s *Swapper) Inspect(ctx context.Context, x httpmsg.Exchange) (hasCredentials, keepsSecret bool, err error) {
	own, err := s.tiesOf(ctx, x)
	if err != nil {
		return false, false, err
	}
	return len(own.credentials) > 0, own.keepsSecret, nil
}

func (s *Swapper) become(ctx context.Context, x httpmsg.Exchange, who identity, wanted *prepare.Request) (Result, error) {
	own, err := s.tiesOf(ctx, x)
	if err != nil {
		return Result{}, err
	}
	// Several requests may have been built from one, and share its headers.
	wanted.Masked, wanted.Draft = wanted.Masked.Clone(), wanted.Draft.Clone()
	result := Result{Session: who.Session, SameKind: who.SameKind, KeepsSecret: own.keepsSecret}
	if err := s.setCredentials(ctx, own, who, wanted); err != nil {
		return Result{}, err
	}
	// A refusal for want of a credential would read as access control that works.
	if missing := own.missingFrom(who); len(missing) > 0 && who.tokens != nil {
		result.Lacks = s.Shown(strings.Join(missing, ", "))
		result.warn(`%s never sent the credential "%s", so a refusal may prove nothing`, who.name, result.Lacks)
	}
	for _, t := range own.tokens {
		if err := s.swapToken(ctx, x, t, who, wanted, &result); err != nil {
			return Result{}, err
		}
	}
	own.trimReferer(&wanted.Masked)
	own.trimReferer(&wanted.Draft)
	return result, nil
}

func (r *Result) warn(format string, a ...any) {
	if text := fmt.Sprintf(format, a...); !slices.Contains(r.Warnings, text) {
		r.Warnings = append(r.Warnings, text)
	}
}

// setCredentials replaces a request's cookies, and the credentials in its headers and its query.
func (s *Swapper) setCredentials(ctx context.Context, own *ties, who identity, wanted *prepare.Request) error {
	masked, shown := neutralCookies(wanted.Masked), neutralCookies(wanted.Draft)
	stale := slices.Clone(own.credentials)
	for _, c := range who.Credentials {
		at := placeOf(c)
		swappedApart := own.hasTokenAt(at) || users.IsCSRF(c.Name) && who.SameKind
		if at.in != inCookie && swappedApart {
			continue
		}
		value, err := s.standInFor(ctx, placedValue{at, c.Prefix + c.Secret}, c.Exchange)
		if err != nil {
			return err
		}
		stale = slices.DeleteFunc(stale, at.equals)
		if at.in == inCookie {
			masked, shown = append(masked, value.masked), append(shown, value.shown)
		} else {
			at.add(&wanted.Masked, value.masked)
			at.add(&wanted.Draft, value.shown)
		}
	}
	for _, at := range stale {
		if at.in != inCookie && !own.hasTokenAt(at) {
			at.remove(&wanted.Masked)
			at.remove(&wanted.Draft)
		}
	}
	setCookies(&wanted.Masked, masked)
	setCookies(&wanted.Draft, shown)
	return nil
}

// neutralCookies picks the cookies to keep, not those to remove, since a cookie's name may be spelled another way once it is
// redacted.
func neutralCookies(r request.Request) []string {
	return slices.DeleteFunc(r.Cookies(), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return !users.IsNeutralCookie(name)
	})
}

func setCookies(r *request.Request, pairs []string) {
	if len(pairs) == 0 {
		r.Remove("Cookie")
	} else {
		r.Set("Cookie", strings.Join(pairs, "; "))
	}
}

// swapToken puts an identity's token in the place of a captured one, or removes that if the identity has none.
func (s *Swapper) swapToken(
	ctx context.Context, x httpmsg.Exchange, t token, who identity, wanted *prepare.Request, result *Result,
) (err error) {
	var theirs found
	if who.tokens != nil {
		theirs, err = who.tokens(ctx, t)
		if err != nil {
			return err
		}
	}
	switch {
	case theirs.value == t.value:
		return nil
	case theirs.value == "" && t.unnamed && who.tokens != nil:
		result.KeepsSecret = true
		return nil
	case theirs.value == "" && who.tokens != nil:
		result.warn("%[1]s has no %[2]s yet, so a refusal may prove nothing; open a page as %[1]s first%[3]s",
			who.name, s.Shown(t.name), suchAs(theirs.wantedPage))
	case theirs.wantedPage != 0:
		result.warn("the %[2]s of %[1]s is from another form, and may not fit; if it is refused, open its page as %[1]s first%[3]s",
			who.name, s.Shown(t.name), suchAs(theirs.wantedPage))
	}
	return s.replace(ctx, x, t, theirs, wanted)
}

func suchAs(page int64) string {
	if page == 0 {
		return ""
	}
	return fmt.Sprintf(", such as #%d", page)
}

// replace puts a value in the place of a token of x, and of its copies. An empty value removes them.
func (s *Swapper) replace(ctx context.Context, x httpmsg.Exchange, t token, with found, wanted *prepare.Request) (err error) {
	var fresh, old standIn
	if with.value != "" {
		fresh, err = s.standInFor(ctx, t.holding(with.value), with.exchange)
	}
	if err == nil && t.copied {
		old, err = s.standInFor(ctx, t.holding(t.value), x.ID)
	}
	if err != nil {
		return err
	}
	for r, value := range map[*request.Request][2]string{
		&wanted.Masked: {old.masked, fresh.masked}, &wanted.Draft: {old.shown, fresh.shown},
	} {
		if t.in.isBody() {
			r.Unpack()
		}
		t.replaceIn(r, value[0], value[1])
	}
	return nil
}
