package swap

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"belay/agent/internal/request"
	"belay/agent/internal/tools/prepare"
	"belay/internal/httpmsg"
	"belay/internal/store"
	"belay/internal/users"
)

const (
	maxBeforeLogin = 500 // exchanges are searched for a login's form
	maxSinceForm   = 5000
	formLifetime   = 10 * time.Minute
)

// A LoginForm is the page that gives a visitor what a captured login needs besides the password: cookies, a CSRF token, or
// other hidden fields that are good only once.
type LoginForm struct {
	// Captured is the page as it was fetched before the login. If it was not recorded, its ID is zero and Path is a guess.
	Captured httpmsg.Exchange
	Path     string // without the query

	login   httpmsg.Exchange
	oneTime []oneTimeField
	// typed is the login's fields, if the captured page asked for the password among them. One script may serve every page.
	typed []token
}

// A oneTimeField is a field of a login that its form hands out anew.
type oneTimeField struct {
	token
	origins []mention
	needed  bool // false for a field that is no secret, such as the time when the form was made
}

// FormOf finds the form of a captured login. It returns nil for a login that can be sent again as it is.
func (s *Swapper) FormOf(ctx context.Context, login httpmsg.Exchange) (*LoginForm, error) {
	r, err := request.Read(string(login.Request))
	if err != nil {
		return nil, fmt.Errorf("#%d has no request line that can be edited", login.ID)
	}
	r.Unpack()
	carried := users.Carried(httpmsg.Parse(login.Request))
	var fields []token
	for _, f := range fieldsOf(r) {
		fields = append(fields, token{field: f, echoes: s.echoed(f, carried)})
	}
	form := &LoginForm{login: login}
	form.Captured, err = s.pageBefore(ctx, login, fields)
	if err != nil {
		return nil, err
	}
	old := newPage(form.Captured)
	form.oneTime = s.oneTimeFields(old, fields)
	if old.asksForPassword(fields) {
		form.typed = fields
	}
	hasCookie := slices.ContainsFunc(carried, func(c users.Credential) bool { return c.In == users.InCookie })
	switch needsField := slices.ContainsFunc(form.oneTime, func(f oneTimeField) bool { return f.needed }); {
	case form.Captured.ID != 0 && (needsField || hasCookie):
		form.Path = old.path
	case needsField || hasCookie && slices.ContainsFunc(fields, func(t token) bool { return t.in == inForm }):
		form.Path = withoutQuery(r.Target)
		if from, path, err := httpmsg.SplitURL(r.Get("Referer")); err == nil && from == login.Target && !s.holdsSecret(path) {
			form.Path = withoutQuery(path)
		}
	default:
		return nil, nil
	}
	return form, nil
}

// isToken reports whether a login's field is a token by its name, or because it repeats a cookie.
func isToken(t token) bool { return mayBeToken(t.value) && (users.IsCSRF(t.name) || t.echoes != nil) }

// oneTimeFields picks the fields of a login that its form has handed out.
func (s *Swapper) oneTimeFields(form *page, fields []token) (all []oneTimeField) {
	for _, t := range fields {
		if !mayBeToken(t.value) {
			continue
		}
		f := oneTimeField{token: t, origins: form.mentionsOf(t.value)}
		hidden := t.in != inHeader && slices.ContainsFunc(f.origins, func(m mention) bool { return m.hidden })
		inAction := t.in == inQuery && len(f.origins) > 0
		f.needed = isToken(t) || (hidden || inAction) && s.isCredential(t.name, t.value)
		if !f.needed { // a link that looks alike must never turn the login into another request
			f.origins = slices.DeleteFunc(f.origins, func(m mention) bool { return !m.hidden || m.field != t.name })
		}
		if f.needed || len(f.origins) > 0 && t.in.isBody() {
			all = append(all, f)
		}
	}
	return all
}

// pageBefore returns the last page before a login that handed out one of its tokens. For a login with no token, or if there
// is no such page, it is the last that has the login's form. The result may be the zero exchange.
func (s *Swapper) pageBefore(ctx context.Context, login httpmsg.Exchange, fields []token) (withForm httpmsg.Exchange, err error) {
	tokens := slices.DeleteFunc(slices.Clone(fields), func(t token) bool { return !isToken(t) })
	seen := 0
	for summary, err := range s.store.Exchanges.Summaries(ctx, store.Range{NewestFirst: true, From: login.ID}) {
		seen++
		if err != nil || seen > maxBeforeLogin {
			return withForm, err
		}
		if summary.ID == login.ID || !isPage(summary) || httpmsg.Site(summary.Target.Host) != httpmsg.Site(login.Target.Host) {
			continue
		}
		x, err := s.store.Exchanges.Get(ctx, summary.ID)
		if err != nil {
			return withForm, err
		}
		p := newPage(x)
		if slices.ContainsFunc(tokens, func(t token) bool { return len(p.mentionsOf(t.value)) > 0 }) {
			return x, nil
		}
		if withForm.ID == 0 && p.asksForPassword(fields) {
			withForm = x
			if len(tokens) == 0 {
				break
			}
		}
	}
	return withForm, nil
}

func isPage(s store.Summary) bool {
	return s.Method == http.MethodGet && s.Status/100 == 2 && !s.Partial.Request && !isStatic(s)
}

// asksForPassword reports whether a page has a password input that is named as one of a posted form's fields.
func (p *page) asksForPassword(fields []token) bool {
	for rest := range strings.SplitSeq(p.text, "<input") {
		tag, _, _ := strings.Cut(rest, ">")
		posted := func(t token) bool { return (t.in == inForm || t.in == inMultipart) && t.name == attribute(tag, "name") }
		if strings.EqualFold(attribute(tag, "type"), "password") && slices.ContainsFunc(fields, posted) {
			return true
		}
	}
	return false
}

// AsVisitor takes a session out of the request for a form, which was built from x. A header that the login has too stays,
// such as the password of a whole test site.
func (s *Swapper) AsVisitor(ctx context.Context, x httpmsg.Exchange, form *LoginForm, wanted *prepare.Request) error {
	var gates identity
	for _, c := range users.Carried(httpmsg.Parse(form.login.Request)) {
		both := httpmsg.Parse(x.Request).Get(c.Name) == c.Prefix+c.Secret
		if c.In == users.InHeader && both && !users.IsCSRF(c.Name) && (c.Prefix == "" || c.Prefix == "Basic ") {
			c.Exchange = x.ID
			gates.Credentials = append(gates.Credentials, c)
		}
	}
	_, err := s.become(ctx, x, gates, wanted)
	return err
}

// FreshCopy returns the copy of a form that belay has lately fetched as a visitor, unless a login has used it up or it lacks
// what the login needs. The result may be the zero exchange.
func (s *Swapper) FreshCopy(ctx context.Context, form *LoginForm) (none httpmsg.Exchange, err error) {
	login, seen := store.Summarize(form.login), 0
	for summary, err := range s.store.Exchanges.Summaries(ctx, store.Range{NewestFirst: true}) {
		seen++
		if err != nil || seen > maxSinceForm || summary.ID <= login.ID {
			return none, err
		}
		if summary.Source != httpmsg.FromBelay || httpmsg.Site(summary.Target.Host) != httpmsg.Site(login.Target.Host) {
			continue
		}
		path := withoutQuery(summary.Path)
		mayBeLogin := summary.Method == login.Method && (login.Method != http.MethodGet || path == withoutQuery(login.Path))
		if time.Since(summary.Time) > formLifetime || mayBeLogin {
			break
		}
		if !isPage(summary) || path != form.Path {
			continue
		}
		x, err := s.store.Exchanges.Get(ctx, summary.ID)
		if err != nil {
			return none, err
		}
		isCookie := func(c users.Credential) bool { return c.In == users.InCookie }
		if !slices.ContainsFunc(users.Carried(httpmsg.Parse(x.Request)), isCookie) && form.servedBy(x) {
			return x, nil
		}
	}
	return none, nil
}

func (form *LoginForm) servedBy(x httpmsg.Exchange) bool {
	fresh, cookies := newPage(x), form.cookiesFrom(x)
	if form.typed != nil && !fresh.asksForPassword(form.typed) {
		return false
	}
	return !slices.ContainsFunc(form.oneTime, func(f oneTimeField) bool { return f.needed && f.renewed(fresh, cookies).value == "" })
}

// cookiesFrom returns the cookies that a response sets, as far as a browser would send them with the login.
func (form *LoginForm) cookiesFrom(x httpmsg.Exchange) (all []users.Credential) {
	path, loginPath := httpmsg.Parse(x.Request).Path(), httpmsg.Parse(form.login.Request).Path()
	for _, header := range httpmsg.Parse(x.Response).Values("Set-Cookie") {
		c, ok := httpmsg.ReadSetCookie(header, x.Target.Host, path, x.Time)
		if !ok || !c.GoesTo(strings.ToLower(form.login.Target.Host), loginPath) || users.IsNeutralCookie(c.Name) {
			continue
		}
		all = slices.DeleteFunc(all, func(earlier users.Credential) bool { return earlier.Name == c.Name })
		if !c.Deleted && c.Value != "" && !holds(x.Draft.Text, c.Value) {
			all = append(all, users.Credential{Name: c.Name, In: users.InCookie, Secret: c.Value, Exchange: x.ID})
		}
	}
	return all
}

// renewed returns a field's value for a fresh copy of its form.
func (f oneTimeField) renewed(fresh *page, cookies []users.Credential) found {
	if echoed := f.echoIn(cookies); echoed.value != "" {
		return echoed
	}
	if !f.needed && slices.ContainsFunc(fresh.mentionsOf(f.value), func(m mention) bool { return m.field == f.name }) {
		return found{} // it has not changed, though another form may have a field of that name
	}
	if len(f.origins) > 0 {
		return fresh.bestMatch(f.origins).found()
	}
	named := slices.Concat(fresh.mentionsLike(label{`value="`, f.name}), fresh.mentionsLike(label{`value='`, f.name}))
	for _, m := range append(named, fresh.csrfMetaTags()...) {
		return match{mention: m}.found()
	}
	return found{}
}

// RenewLogin takes the old session's cookies out of wanted, which was built from a captured login. If the login has a form,
// it puts in the cookies and the one-time fields of that form's fresh copy.
func (s *Swapper) RenewLogin(
	ctx context.Context, login httpmsg.Exchange, form *LoginForm, fresh httpmsg.Exchange, wanted *prepare.Request,
) error {
	wanted.Masked, wanted.Draft = wanted.Masked.Clone(), wanted.Draft.Clone()
	var visitor identity
	if form != nil {
		visitor.Credentials = form.cookiesFrom(fresh)
		p := newPage(fresh)
		for _, f := range form.oneTime {
			if now := f.renewed(p, visitor.Credentials); now.value != "" && now.value != f.value {
				if err := s.replace(ctx, login, f.token, now, wanted); err != nil {
					return err
				}
			}
		}
	}
	for _, c := range users.Carried(httpmsg.Parse(login.Request)) { // a script may set a flag that the login looks for
		isFlag := c.In == users.InCookie && len(c.Secret) < shortestToken && !s.namesSecret(c.Name)
		if isFlag && !slices.ContainsFunc(visitor.Credentials, func(set users.Credential) bool { return set.Name == c.Name }) {
			c.Exchange = login.ID
			visitor.Credentials = append(visitor.Credentials, c)
		}
	}
	return s.setCredentials(ctx, &ties{}, visitor, wanted)
}
