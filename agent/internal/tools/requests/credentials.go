package requests

import (
	"context"
	"errors"
	"slices"
	"strings"

	"belay/agent/internal/gate"
	"belay/agent/internal/identity"
	"belay/agent/internal/request"
	"belay/agent/internal/tools/prepare"
	"belay/internal/httpmsg"
	"belay/privacy"
)

// swapCredentials replaces a request's credentials with those of the named user. The name "none" only removes them.
func (f Family) swapCredentials(ctx context.Context, name string, wanted *prepare.Request, call *gate.Call) error {
	r, err := f.Vault.Redactor(ctx)
	if err != nil {
		return err
	}
	own := credentialsOf(call.From.Bytes, r)
	own.removeFrom(&wanted.Masked)
	own.removeFrom(&wanted.Draft)
	if strings.EqualFold(name, "none") {
		call.Remark("without the cookies and headers that say who is asking")
		if own.secretRemains(call.From.Bytes, r) {
			call.Warn("its URL, body or Referer still holds a secret, which may admit it")
		}
		return nil
	}
	query, err := f.identityQuery(ctx, wanted.To.Actual, call.From.Bytes)
	if err != nil {
		return err
	}
	query.Name = name
	who, err := identity.Find(ctx, f.Store, query)
	if err != nil {
		return err
	}
	call.Remark("as " + who.Label)
	if who.LoggedOut {
		call.Warn("that user has logged out, so the credentials are likely dead")
	}
	for _, c := range who.Credentials {
		masked, shown, err := f.standInFor(ctx, c)
		if err == nil {
			err = errors.Join(setCredential(&wanted.Masked, c, masked), setCredential(&wanted.Draft, c, shown))
		}
		if err != nil {
			return err
		}
	}
	// A refusal for want of a credential would read as access control that works.
	needed := slices.Concat(own.headers, slices.DeleteFunc(own.cookies, identity.IsPerBrowserCookie))
	missing := slices.DeleteFunc(needed, func(name string) bool {
		return slices.ContainsFunc(who.Credentials, func(c identity.Credential) bool { return strings.EqualFold(c.Name, name) })
	})
	if len(missing) > 0 {
		call.Warn("that user was not seen with " + strings.Join(missing, ", ") + ", so a refusal may prove nothing")
	}
	return nil
}

func (f Family) identityQuery(ctx context.Context, target httpmsg.Target, captured string) (identity.Query, error) {
	r, err := f.Vault.Redactor(ctx)
	if err != nil {
		return identity.Query{}, err
	}
	all, err := f.Traffic.All(ctx)
	return identity.Query{
		Target: target, Path: httpmsg.Parse([]byte(captured)).Path(), Request: []byte(captured), Redactor: r,
		Hidden: all.Hides,
	}, err
}

func setCredential(r *request.Request, c identity.Credential, value string) error {
	if c.Cookie {
		return r.SetCookies(request.Fields{c.Name: request.ValueOf(value)})
	}
	r.Set(c.Name, value)
	return nil
}

// standInFor returns a credential's value with markers, so that it is restored like
// any other: only for a host that has carried it, and named on the card.
func (f Family) standInFor(ctx context.Context, c identity.Credential) (masked, shown string, err error) {
	x, err := f.Store.Exchanges.Get(ctx, c.Exchange)
	if err != nil {
		return "", "", err
	}
	lead := c.Name + ": "
	if c.Cookie {
		lead = "Cookie: " + c.Name + "="
	}
	x.Request = []byte("GET / HTTP/1.1\r\n" + lead + c.Prefix + c.Secret + "\r\n\r\n")
	x.Draft = httpmsg.Draft{}
	x.Partial = httpmsg.Partial{}
	editable, err := f.Vault.Editable(ctx, x)
	value := func(text string) string { return httpmsg.Parse([]byte(text)).Headers[0].Value }
	hidden := editable.Shown != editable.Masked && !strings.Contains(editable.Shown, c.Secret)
	hasMarker := editable.Masked != string(x.Request)
	if err != nil || strings.ContainsAny(c.Secret, "\r\n") || hidden && !hasMarker {
		noStandIn := errors.New("one of that user's credentials has no stand-in; replay an exchange of theirs instead")
		return "", "", errors.Join(err, noStandIn)
	}
	masked, shown = value(editable.Masked), value(editable.Shown)
	if c.Cookie {
		_, masked, _ = strings.Cut(masked, "=")
		_, shown, _ = strings.Cut(shown, "=")
	}
	return masked, shown, nil
}

// credentials are the names of the headers and cookies in a request that may say who is asking.
type credentials struct{ headers, cookies []string }

// credentialsOf finds the credentials in a request. It asks the redactor about each header, so that nothing which the redactor
// takes for a credential is left once these are removed.
func credentialsOf(captured string, r *privacy.Redactor) (c credentials) {
	for _, h := range httpmsg.Parse([]byte(captured)).Headers {
		switch {
		case strings.EqualFold(h.Name, "Cookie"):
			for _, pair := range httpmsg.CookiePairs(h.Value) {
				name, _, _ := strings.Cut(pair, "=")
				if name != "" && !identity.IsNeutralCookie(name) {
					c.cookies = append(c.cookies, name)
				}
			}
		case r.IsCredential(h):
			c.headers = append(c.headers, strings.ToLower(h.Name))
		}
	}
	return c
}

func (c credentials) any() bool { return len(c.headers)+len(c.cookies) > 0 }

// removeFrom takes the credentials out of a request, whether it has their values or stand-ins.
func (c credentials) removeFrom(r *request.Request) {
	for _, name := range c.headers {
		r.Remove(name)
	}
	// A cookie with no name has another spelling once it is redacted, so this picks the cookies to keep, not those to remove.
	kept := slices.DeleteFunc(r.Cookies(), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return !identity.IsNeutralCookie(name)
	})
	if len(kept) == 0 {
		r.Remove("Cookie")
	} else {
		r.Set("Cookie", strings.Join(kept, "; "))
	}
}

// secretRemains reports whether the captured request still holds a secret without its credentials, as in its URL or body.
func (c credentials) secretRemains(captured string, r *privacy.Redactor) bool {
	rest, err := request.Read(captured)
	c.removeFrom(&rest)
	for _, name := range []string{"Cookie", "Host", "Origin"} { // the tester may have hidden the host's name
		rest.Remove(name)
	}
	_, refererPath, _ := httpmsg.SplitURL(rest.Get("Referer"))
	rest.Set("Referer", refererPath)
	rest.Unpack()
	return err != nil || r.HoldsSecret(rest.String())
}
