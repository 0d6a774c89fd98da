package httpmsg

import (
	"testing"
	"time"
)

func TestWhereACookieGoes(t *testing.T) {
	for _, c := range []struct {
		header, host, path string
		want               bool
	}{
		{"a=1", "www.shop.example", "/account/cards?x", true},
		{"a=1", "www.shop.example", "/accounts", false},
		{"a=1; Path=/", "www.shop.example", "/accounts", true},
		{"a=1; Path=/", "api.www.shop.example", "/", false},
		{"a=1; Path=/; Domain=.Shop.example", "api.shop.example", "/", true},
		{"a=1; Path=/; Domain=shop.example", "othershop.example", "/", false},
	} {
		cookie, ok := ReadSetCookie(c.header, "www.shop.example", "/account/login", time.Time{})
		if !ok || cookie.GoesTo(c.host, c.path) != c.want {
			t.Errorf("%+v: the cookie is %+v, %t", c, cookie, ok)
		}
	}
}

func TestCookiesThatABrowserRefusesOrDeletes(t *testing.T) {
	now := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	for _, header := range []string{"nameless", "a=1; Domain=other.co.uk", "a=1; Domain=co.uk"} {
		if _, ok := ReadSetCookie(header, "shop.co.uk", "/", now); ok {
			t.Errorf("%q was accepted", header)
		}
	}
	const past = "; Expires=Thu, 01 Jan 1970 00:00:01 GMT"
	for header, deleted := range map[string]bool{
		`a={"é"}`: false, "a=": true, "a=1; Max-Age=0": true, "a=1" + past: true, "a=1; Max-Age=9" + past: false,
	} {
		if cookie, ok := ReadSetCookie(header, "shop.co.uk", "/", now); !ok || cookie.Deleted != deleted {
			t.Errorf("%q gives %+v, %t", header, cookie, ok)
		}
	}
}
