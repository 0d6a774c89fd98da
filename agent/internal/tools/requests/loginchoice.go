package requests

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"belay/agent/internal/tools"
	"belay/internal/httpmsg"
	"belay/internal/users"
)

// capturedLogin returns the login to send again for a user, or says why there is none. It is the newest that succeeded in the
// tester's own client. A user may log in to pages and to an API, so a kind of session that has none alive comes first,
// and then one with cookies, which tends to end sooner.
func (f Family) capturedLogin(ctx context.Context, user users.User) (httpmsg.Exchange, error) {
	isReplaced := func(s users.Session) bool {
		return slices.ContainsFunc(user.Sessions, func(other users.Session) bool {
			shared := slices.ContainsFunc(other.Kinds, func(kind string) bool { return slices.Contains(s.Kinds, kind) })
			return other.State != users.Dead && (shared || other.ID == s.ID)
		})
	}
	const needed, byTester, byCookie = 4, 2, 1
	var best httpmsg.Exchange
	bestRank, why := -1, errors.New("no login of that user was captured")
	for _, s := range user.Sessions {
		if s.Login == 0 {
			continue
		}
		x, _, err := f.Traffic.Exchange(ctx, tools.ExchangeID(s.Login))
		if err != nil {
			why = err
			continue
		}
		rank := 0
		if !isReplaced(s) {
			rank += needed
		}
		if !x.Source.IsTest() {
			rank += byTester
		}
		if slices.ContainsFunc(s.Kinds, func(kind string) bool { return strings.HasPrefix(kind, "cookie") }) {
			rank += byCookie
		}
		if cmp.Or(cmp.Compare(rank, bestRank), cmp.Compare(x.ID, best.ID)) > 0 {
			best, bestRank = x, rank
		}
	}
	if best.ID == 0 {
		return best, why
	}
	return best, checkRepeatableLogin(best)
}

// checkRepeatableLogin refuses a login that needs something which only a person or another site can give.
func checkRepeatableLogin(x httpmsg.Exchange) error {
	login, answer := httpmsg.Parse(x.Request), httpmsg.Parse(x.Response)
	var names []string
	for p := range login.Params() {
		if p.Type != httpmsg.InCookie && isSet(p.Value) {
			names = append(names, strings.ToLower(p.Name))
		}
	}
	has := func(words ...string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return containsAny(name, words...) })
	}
	is := func(name string) bool { return slices.Contains(names, name) }
	switch {
	case x.Partial.Request:
		return fmt.Errorf("the login #%d was cut or altered by its source", x.ID)
	case is("samlresponse") || is("id_token") || is("ticket") || is("code") && (is("state") || is("grant_type")) || passesOn(answer):
		return fmt.Errorf("the login #%d is part of a single sign-on", x.ID)
	case slices.ContainsFunc(names, namesSecondFactor) || asksForSecondFactor(answer):
		return fmt.Errorf("the login #%d needs a second factor", x.ID)
	case has("captcha", "turnstile"):
		return fmt.Errorf("the login #%d needs a captcha", x.ID)
	case login.Method() == http.MethodGet && login.Get("Authorization") == "" && !has("pass", "pw"):
		return fmt.Errorf("the login #%d is a link that works once", x.ID)
	}
	return nil
}

func isSet(value string) bool { return !slices.Contains([]string{"", "0", "false", "null"}, value) }

func containsAny(text string, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(text, word) })
}

// passesOn reports whether the answer to a login hands it on to another application.
func passesOn(answer httpmsg.Message) bool {
	if next, err := url.Parse(answer.Get("Location")); err == nil && next.IsAbs() {
		if query := next.Query(); query.Has("ticket") || query.Has("code") && query.Has("state") {
			return true
		}
	}
	return strings.Contains(string(answer.Readable()), `name="SAMLResponse"`)
}

// namesSecondFactor reports whether a field's name or a path, in lower case, is about a second factor.
func namesSecondFactor(text string) bool {
	words := strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return containsAny(strings.Join(words, ""), "twofa", "secondfactor", "webauthn", "onetimecode") ||
		slices.ContainsFunc(words, func(word string) bool {
			starts := func(prefix string) bool { return strings.HasPrefix(word, prefix) }
			return slices.ContainsFunc([]string{"2fa", "mfa", "otp", "totp"}, starts)
		})
}

// asksForSecondFactor reads the answer to a login: a redirect, a page or JSON.
func asksForSecondFactor(answer httpmsg.Message) bool {
	if next, err := url.Parse(answer.Get("Location")); err == nil && namesSecondFactor(strings.ToLower(next.Path)) {
		return true
	}
	body := answer.Readable()
	if !strings.Contains(answer.MediaType(), "json") {
		return strings.Contains(string(body), `autocomplete="one-time-code"`)
	}
	for p := range (httpmsg.Message{Body: body}).Params() {
		both := strings.ToLower(p.Name + " " + p.Value[:min(len(p.Value), len("two_factor_required"))])
		if isSet(p.Value) && containsAny(both, "require", "need", "challenge", "pending") && namesSecondFactor(both) {
			return true
		}
	}
	return false
}
