// Package madeup makes the traffic that benchmarks run on. The same arguments always give the same bytes, and
// nothing is held in memory but the exchange at hand. Start at [WriteHAR].
//
// The traffic is four users' browsing of a shop on five hosts under shop.example, with about one request in twenty to a
// third party. It mixes pages, JSON, scripts, pictures and logins, at 4 to 5 kB an exchange.
package madeup

import (
	"encoding/base64"
	"fmt"
	"iter"
	"net/http"
	"strings"
	"time"

	"belay/internal/httpmsg"
)

// An exchange is a request and its response in parts, as an export needs them.
type exchange struct {
	time                            time.Time
	method, host, path              string
	status                          int
	requestHeaders, responseHeaders []header
	requestType, responseType       string
	requestBody, responseBody       string
}

type header struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Exchanges returns the traffic as belay would store it.
func Exchanges(count int) iter.Seq[httpmsg.Exchange] {
	return func(yield func(httpmsg.Exchange) bool) {
		for x := range browse(count) {
			target := httpmsg.Target{Host: x.host, Port: 443, TLS: true}
			if !yield(httpmsg.Exchange{Target: target, Time: x.time, Request: x.request(), Response: x.response()}) {
				return
			}
		}
	}
}

func (x exchange) url() string { return "https://" + x.host + x.path }

func (x exchange) request() []byte {
	return message(x.method+" "+x.path+" HTTP/1.1", x.requestHeaders, x.requestBody)
}

func (x exchange) response() []byte {
	return message(fmt.Sprintf("HTTP/1.1 %d %s", x.status, http.StatusText(x.status)), x.responseHeaders, x.responseBody)
}

func message(line string, headers []header, body string) []byte {
	raw := append([]byte(line), "\r\n"...)
	for _, h := range headers {
		raw = fmt.Appendf(raw, "%s: %s\r\n", h.Name, h.Value)
	}
	return append(append(raw, "\r\n"...), body...)
}

// An account is a user's current login.
type account struct{ name, session, token string }

// A shop makes one exchange after another.
type shop struct {
	dice
	accounts []account
	apiKey   string
}

func browse(count int) iter.Seq[exchange] {
	return func(yield func(exchange) bool) {
		s := &shop{dice: newDice(1)}
		s.apiKey = s.secret()
		start := time.Date(2026, time.March, 2, 9, 0, 0, 0, time.UTC)
		for i := range count {
			x := s.next().withUsualHeaders()
			x.time = start.Add(time.Duration(i) * 300 * time.Millisecond)
			if !yield(x) {
				return
			}
		}
	}
}

func (s *shop) next() exchange {
	if names := []string{"alice", "bob", "carol", "dave"}; len(s.accounts) < len(names) {
		s.accounts = append(s.accounts, account{name: names[len(s.accounts)]})
		return s.logIn(&s.accounts[len(s.accounts)-1])
	}
	user := &s.accounts[s.IntN(len(s.accounts))]
	switch percent := s.IntN(100); {
	case percent < 1:
		return s.logIn(user)
	case percent < 6:
		return s.thirdParty()
	case percent < 28:
		return s.page(*user)
	case percent < 42:
		return s.staticFile()
	case percent < 54:
		return s.change(*user)
	}
	return s.read(*user)
}

func (x exchange) withUsualHeaders() exchange {
	x.requestHeaders = append([]header{
		{"Host", x.host},
		{"User-Agent", "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/131.0 Safari/537.36"},
		{"Accept", "*/*"},
		{"Referer", "https://www.shop.example/"},
	}, x.requestHeaders...)
	x.requestHeaders = append(x.requestHeaders, bodyHeaders(x.requestType, x.requestBody)...)
	x.responseHeaders = append(x.responseHeaders, header{"Server", "nginx"})
	x.responseHeaders = append(x.responseHeaders, bodyHeaders(x.responseType, x.responseBody)...)
	return x
}

func bodyHeaders(mediaType, body string) []header {
	if body == "" {
		return nil
	}
	return []header{{"Content-Type", mediaType}, {"Content-Length", fmt.Sprint(len(body))}}
}

const (
	jsonType    = "application/json"
	htmlType    = "text/html; charset=utf-8"
	scriptType  = "text/javascript"
	pictureType = "image/png"
)

func (s *shop) logIn(user *account) exchange {
	encode := base64.RawURLEncoding.EncodeToString
	claims := fmt.Appendf(nil, `{"sub":%q,"jti":%q}`, user.name, s.hex(16))
	user.session = s.secret()
	user.token = encode([]byte(`{"alg":"HS256"}`)) + "." + encode(claims) + "." + encode(s.bytes(32))
	return exchange{
		method: http.MethodPost, host: "sso.shop.example", path: "/login", status: http.StatusOK,
		requestType: "application/x-www-form-urlencoded", requestBody: "user=" + user.name + "&password=" + s.apiKey[:9] + user.name,
		responseHeaders: []header{{"Set-Cookie", "session=" + user.session + "; Domain=shop.example; Path=/; Secure; HttpOnly"}},
		responseType:    jsonType, responseBody: fmt.Sprintf(`{"access_token":%q,"token_type":"Bearer"}`, user.token),
	}
}

func (s *shop) thirdParty() exchange {
	if s.IntN(2) == 0 {
		return exchange{
			method: http.MethodGet, host: "stats.metrics.test", path: "/collect?event=" + s.word(), status: http.StatusNoContent,
		}
	}
	return exchange{
		method: http.MethodGet, host: "pay.partner.test", path: fmt.Sprint("/v2/rates/", s.IntN(900)), status: http.StatusOK,
		requestHeaders: []header{{"X-API-Key", s.apiKey}}, responseType: jsonType, responseBody: s.record(),
	}
}

func (s *shop) page(user account) exchange {
	x := exchange{
		method: http.MethodGet, host: s.oneOf("www", "www", "www", "admin") + ".shop.example", status: http.StatusOK,
		path:           fmt.Sprintf("/%s/%d", s.collection(), s.IntN(5000)),
		requestHeaders: []header{{"Cookie", "session=" + user.session + "; theme=dark"}},
		responseType:   htmlType,
	}
	sections := s.upTo(30, s.section)
	if s.IntN(20) == 0 {
		x.status, sections = http.StatusNotFound, []string{"<p>There is no such page.</p>"}
	}
	x.responseBody = fmt.Sprintf("<!doctype html>\n<html><head><title>%s</title></head><body><nav>Signed in as %s · "+
		`<a href="/logout">Log out</a></nav>`+"\n%s</body></html>\n", s.words(3), user.name, strings.Join(sections, ""))
	return x
}

// staticFile returns one of 200 files, each the same whenever it is fetched.
func (s *shop) staticFile() exchange {
	number := s.IntN(200)
	content := newDice(uint64(100 + number))
	x := exchange{method: http.MethodGet, host: "static.shop.example", status: http.StatusOK}
	if number%2 == 0 {
		x.path, x.responseType = fmt.Sprintf("/js/chunk-%s.js", content.hex(8)), scriptType
		x.responseBody = strings.Join(content.upTo(60, content.function), "")
	} else {
		x.path, x.responseType = fmt.Sprintf("/img/%d.png", number), pictureType
		x.responseBody = "\x89PNG\r\n\x1a\n" + string(content.bytes(500+content.IntN(4000)))
	}
	return x
}

func (s *shop) callAPI(user account, method, path string) exchange {
	return exchange{
		method: method, host: "api.shop.example", path: "/v1/" + s.collection() + path, status: http.StatusOK,
		requestHeaders: []header{{"Authorization", "Bearer " + user.token}, {"Origin", "https://www.shop.example"}},
		responseType:   jsonType, responseBody: s.record(),
	}
}

func (s *shop) change(user account) exchange {
	x := s.callAPI(user, s.oneOf(http.MethodPost, http.MethodPost, http.MethodPut), fmt.Sprint("/", s.IntN(90_000)))
	x.requestType, x.requestBody = jsonType, fmt.Sprintf(`{"title":%q,"quantity":%d}`, s.words(3), 1+s.IntN(9))
	return x
}

func (s *shop) read(user account) exchange {
	if s.IntN(4) == 0 {
		return s.callAPI(user, http.MethodGet, fmt.Sprint("/", s.IntN(90_000)))
	}
	x := s.callAPI(user, http.MethodGet, fmt.Sprintf("?page=%d&q=%s", 1+s.IntN(20), s.word()))
	x.responseBody = `{"items":[` + strings.Join(s.upTo(28, s.record), ",") + "]}"
	return x
}
