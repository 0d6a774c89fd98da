package builtin

import (
	"context"
	"errors"
	"slices"
	"strings"

	"belay/agent/internal/gate"
	"belay/agent/internal/identity"
	"belay/agent/internal/request"
	"belay/internal/httpmsg"
)

// become gives a request the credentials of another identity in place of its own, or none.
func (e Env) become(ctx context.Context, name string, p *plan, call *gate.Call) error {
	r, err := e.Vault.Redactor(ctx)
	if err != nil {
		return err
	}
	own := credentialsOf(call.From.Bytes, r)
	own.removeFrom(&p.text)
	own.removeFrom(&p.draft)
	if strings.EqualFold(name, "none") {
		call.Remark("without the cookies and headers that say who is asking")
		if own.leaveSecret(call.From.Bytes, r) {
			call.Warn("its URL, body or Referer still holds a secret, which may admit it")
		}
		return nil
	}
	who, err := e.identity(ctx, name, p.to.actual, call.From.Bytes)
	if err != nil {
		return err
	}
	if call.Remark("as " + who.Label); who.LoggedOut {
		call.Warn("that user has logged out, so the credentials are likely dead")
	}
	for _, c := range who.Credentials {
		masked, shown, err := e.standIn(ctx, c)
		if err == nil {
			err = errors.Join(carry(&p.text, c, masked), carry(&p.draft, c, shown))
		}
		if err != nil {
			return err
		}
	}
	// A refusal for want of one would read as access control that works.
	missing := slices.DeleteFunc(slices.Concat(own.headers, slices.DeleteFunc(own.cookies, identity.IsPerBrowserCookie)), func(name string) bool {
		return slices.ContainsFunc(who.Credentials, func(c identity.Credential) bool { return strings.EqualFold(c.Name, name) })
	})
	if len(missing) > 0 {
		call.Warn("that user was not seen with " + strings.Join(missing, ", ") + ", so a refusal may prove nothing")
	}
	return nil
}

func (e Env) identity(ctx context.Context, name string, target httpmsg.Target, captured string) (identity.Identity, error) {
	query, err := e.identityQuery(ctx, target, captured)
	if err != nil {
		return identity.Identity{}, err
	}
	query.Name = name
	return identity.Find(ctx, e.Store, query)
}

func (e Env) identityQuery(ctx context.Context, target httpmsg.Target, captured string) (identity.Query, error) {
	r, err := e.Vault.Redactor(ctx)
	if err != nil {
		return identity.Query{}, err
	}
	visible, err := e.visible(ctx)
	return identity.Query{
		Target: target, Path: httpmsg.Parse([]byte(captured)).Path(), Request: []byte(captured), Redactor: r,
		Hidden: visible.Hides,
	}, err
}

func carry(r *request.Request, c identity.Credential, value string) error {
	if c.Cookie {
		return r.SetCookies(request.Fields{c.Name: request.ValueOf(value)})
	}
	r.Set(c.Name, value)
	return nil
}

// standIn returns a credential's value with markers, so that it is restored like
// any other: only for a host that has carried it, and named on the card.
func (e Env) standIn(ctx context.Context, c identity.Credential) (masked, shown string, err error) {
	x, err := e.Store.Exchanges.Get(ctx, c.Exchange)
	if err != nil {
		return "", "", err
	}
	lead := c.Name + ": "
	if c.Cookie {
		lead = "Cookie: " + c.Name + "="
	}
	x.Request, x.Draft, x.Partial = []byte("GET / HTTP/1.1\r\n"+lead+c.Prefix+c.Secret+"\r\n\r\n"), httpmsg.Draft{}, httpmsg.Partial{}
	editable, err := e.Vault.Editable(ctx, x)
	value := func(text string) string { return httpmsg.Parse([]byte(text)).Headers[0].Value }
	if err != nil || strings.ContainsAny(c.Secret, "\r\n") || editable.Masked == string(x.Request) && editable.Shown != editable.Masked && !strings.Contains(editable.Shown, c.Secret) {
		return "", "", errors.Join(err, errors.New("one of that user's credentials has no stand-in; replay an exchange of theirs instead"))
	}
	masked, shown = value(editable.Masked), value(editable.Shown)
	if c.Cookie {
		_, masked, _ = strings.Cut(masked, "=")
		_, shown, _ = strings.Cut(shown, "=")
	}
	return masked, shown, nil
}
