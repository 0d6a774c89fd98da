package visible

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"belay/agent/internal/tools/show"
	"belay/config"
	"belay/internal/httpmsg"
	"belay/internal/scope"
	"belay/internal/seeded"
	"belay/internal/store"
	"belay/internal/store/filter"
	"belay/internal/vault"
	"belay/privacy"
)

// A sample is a store with the traffic's redactor.
type sample struct {
	*Traffic
	redactor  *privacy.Redactor
	exchanges []httpmsg.Exchange // newest first
}

func newSample(t *testing.T, exchanges []httpmsg.Exchange, patterns ...string) sample {
	st, err := store.OpenMemory(t.Context())
	must(t, err)
	t.Cleanup(func() { _ = st.Close() })
	for i := range exchanges {
		exchanges[i].ID, err = st.Exchanges.Add(t.Context(), exchanges[i])
		must(t, err)
	}
	slices.Reverse(exchanges)
	noScope := func(context.Context) (scope.Scope, error) { return scope.Scope{}, nil }
	r, err := vault.New(&privacy.Known{}, st, config.Privacy{Mode: "balanced", Patterns: patterns}, noScope).Redactor(t.Context())
	must(t, err)
	return sample{NewTraffic(st, noScope, false), r, exchanges}
}

func must(t interface{ Fatal(...any) }, err error) {
	if err != nil {
		t.Fatal(err)
	}
}

func exchange(request, response string) httpmsg.Exchange {
	return httpmsg.Exchange{
		Target: httpmsg.Target{Host: "shop.example", Port: 443, TLS: true}, Source: httpmsg.FromHAR,
		Request: []byte(request), Response: []byte(response),
	}
}

// awkwardTraffic has each way in which redacted text differs from what was stored.
func awkwardTraffic(t *testing.T) (all []httpmsg.Exchange) {
	token, password := seeded.Token("session"), seeded.Password("alice")
	get := "GET /a?token=" + token + " HTTP/1.1\r\nHost:shop.example\r\nCookie: sid=" + token + "; pin=4711\r\n" +
		"X-Long : one\r\n\t two\r\n\r\n"
	answer := func(headers, body string) string { return "HTTP/1.1 200 OK\r\n" + headers + "\r\n\r\n" + body }
	page := `<p>Mail ann@mail.example or Zelda Fitzroy, see https://api.shop.example/search. Try "` +
		seeded.Password("bob") + `"</p>` +
		`<script>var a=shop.example,b=Fitzroy,c=` + token + `;f("` + token + `")</script> 4711 CASE-1234 Kelvin ſtraße`
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err := w.Write([]byte(page))
	must(t, errors.Join(err, w.Close()))
	for _, response := range []string{
		answer("Content-Type: text/html", page),
		answer("Content-Type: text/html\r\nContent-Encoding: gzip", packed.String()),
		answer("Content-Type: text/html\r\nContent-Encoding: gzip", packed.String()[:40]),
		answer("Content-Type: text/html; charset=latin1", "caf\xe9 "+token+" \xc9t\xe9"),
		answer("Transfer-Encoding: chunked", "3\r\nchu\r\n4\r\nnked\r\n0\r\n\r\n"),
		answer("Content-Type: image/png", "\x89PNG\x00\x01\x02\x03 pixels"),
		answer("Content-Type: text/plain", "\x01\x02\x03 password="+strings.Repeat(token, 3)),
		answer("Content-Type: application/json", `{"pin":123456,"full_name":"Zelda Fitzroy","id":"`+seeded.Token("record")+`","n":7}`),
		answer("X-Seen: "+seeded.Token("record"), `[{"token":"`+token+`","phone":"+1 202 555 0143"},"`+password+`"]`),
		answer("Location: /b?to="+url.QueryEscape("ann@mail.example"),
			base64.StdEncoding.EncodeToString([]byte("user ann@mail.example"))),
		answer("X-Tail: UNTIL-END of the head", "Looks-Like: a header\r\n\r\nrest"),
		answer("Content-Type: text/plain", "shown as is: [REDACTED:abcdefghij] host-0123456789ab.local ******** aaaa"),
		answer("Content-Type: text/javascript", `switch(h){case"x-wp-nonce":p=!1;break;case"accept":o=!1}`),
		"",
	} {
		all = append(all, exchange(get, response))
	}
	login := exchange("POST /login HTTP/1.1\r\nContent-Type: application/x-www-form-urlencoded\r\n\r\n"+
		"user=ann&password="+password, "")
	cut := exchange(get, answer("Content-Length: 900", "the token is cut "+token[:12]))
	cut.Partial.Response = true
	drafted := exchange("GET /sent?q="+password+" HTTP/1.1\r\n\r\n", answer("X-Echo: 1", "you said "+password))
	drafted.Source = httpmsg.FromBelay
	drafted.Draft = httpmsg.Draft{Text: "GET /as-written?q=" + password + " HTTP/1.1\r\n\r\n", Provenance: "STRICT"}
	return append(all, login, cut, drafted)
}

// patternsFrom draws regular expressions out of pieces of some texts.
func patternsFrom(texts []string) *rapid.Generator[string] {
	piece := rapid.Custom(func(t *rapid.T) string {
		text := rapid.SampledFrom(texts).Draw(t, "text")
		start := int(rapid.Uint64().Draw(t, "start") * 0x9e3779b97f4a7c15 >> 32 % uint64(len(text))) // rapid favours small numbers
		piece := strings.ToValidUTF8(text[start:min(len(text), start+rapid.IntRange(1, 30).Draw(t, "length"))], "")
		if rapid.Bool().Draw(t, "upper") {
			piece = strings.ToUpper(piece)
		}
		return regexp.QuoteMeta(piece)
	})
	forms := []string{"A", "A", "A", "A", "A|B", "(?s)A.*B", "(A)+(B)?", `\bA`, "(?-i)A", `A\S`, "(?m)^A"}
	return rapid.Custom(func(t *rapid.T) string {
		return strings.NewReplacer("A", piece.Draw(t, "a"), "B", piece.Draw(t, "b")).Replace(rapid.SampledFrom(forms).Draw(t, "form"))
	})
}

// plainSubject is the plain way to search: it has the whole exchange redacted, and no sieve.
type plainSubject struct {
	filter.Subject
	request, response []byte
	blankChance       func(httpmsg.Part, filter.Pattern) search
}

func (s plainSubject) Text(part httpmsg.Part, p filter.Pattern) []byte {
	return s.blankChance(part, p).textIn(part.Of(s.request, s.response))
}

// checkAgainstThePlainWay draws filters from the traffic, as stored and as redacted, and compares what they find.
func (s sample) checkAgainstThePlainWay(t *testing.T, r *privacy.Redactor, filtersPerCheck int) {
	var texts []string
	var plain []plainSubject
	view := NewView(t.Context(), s.store, r)
	for _, x := range s.exchanges {
		shown := show.Redact(x, r)
		plain = append(plain, plainSubject{nil, shown.Request.Searchable(), shown.Response.Searchable(), view.search})
		texts = append(texts, string(x.Request)+string(httpmsg.Parse(x.Response).Readable()),
			string(shown.Whole().Searchable()), fmt.Sprint(httpmsg.Parse(shown.Request.Searchable()).Headers))
		for _, header := range httpmsg.Parse(shown.Request.Searchable()).Headers {
			texts[len(texts)-1] += header.Name + ": " + header.Value
		}
	}
	patterns := patternsFrom(texts)
	operators := []string{"~b", "~bq", "~bs", "~h", "~hq", "~hs", "~t", "!~b", "!~h", "", "", ""}
	seeded.Check(t, func(rt *rapid.T) {
		for range filtersPerCheck {
			expr, operator := patterns.Draw(rt, "pattern"), rapid.SampledFrom(operators).Draw(rt, "operator")
			p, err := filter.Compile(expr)
			wanted := filter.In(httpmsg.WholeExchange, p)
			if operator != "" && err == nil {
				wanted, err = filter.Parse(operator + ` "` + strings.ReplaceAll(expr, `"`, `\"`) + `"`)
			}
			must(rt, err)
			var want []int64
			for i, subject := range plain {
				if wanted.Match(subject) {
					want = append(want, s.exchanges[i].ID)
				}
			}
			if got := s.find(t, wanted, r); !slices.Equal(got, want) {
				rt.Fatalf("%s %q in %v finds %v, want %v", operator, expr, r.Mode(), got, want)
			}
		}
	})
}

func (s sample) find(t *testing.T, wanted filter.Filter, r *privacy.Redactor) (ids []int64) {
	q, _, err := s.Restrict(t.Context(), store.Query{Filter: wanted}, r)
	must(t, err)
	for row, err := range s.newest(t.Context(), q, 0, r) {
		must(t, err)
		ids = append(ids, row.ID)
	}
	return ids
}

func TestTheSieveChangesNoResult(t *testing.T) {
	for mode := privacy.Strict; mode <= privacy.Off; mode++ {
		t.Run(mode.String(), func(t *testing.T) {
			s := newSample(t, awkwardTraffic(t), `CASE-\d+`, `(?s)UNTIL-END.*`)
			s.checkAgainstThePlainWay(t, s.redactor.In(mode), 8)
		})
	}
}

// Redacting is what takes the time, so a guess that makes belay redact no more than a wrong one does is not confirmed by it.
func TestARightGuessHasNothingRedacted(t *testing.T) {
	token, csrf := seeded.Token("session"), seeded.Token("csrf")
	basic := base64.StdEncoding.EncodeToString([]byte("ann:" + seeded.Password("ann")))
	wrapped := base64.StdEncoding.EncodeToString([]byte(`{"mail":"ann@mail.example"}`))
	s := newSample(t, []httpmsg.Exchange{exchange(
		"GET /?token="+token+" HTTP/1.1\r\nHost: shop.example\r\nCookie: sid="+token+"; pin=4711\r\n"+
			"Authorization: Basic "+basic+"\r\n\r\n",
		"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n"+`<input name="csrf_token" value="`+csrf+`"><b>ann@mail.example</b>`+
			`<a href="https://www.shop.example/?m=ann%40mail.example" data-u="`+wrapped+`">CASE-1234</a>`+
			`<script>var user={"full_name":"Zelda Fitzroy","csrf":"`+csrf+`"}</script>`)}, `CASE-\d+`)
	for guess, shown := range map[string]bool{
		token[:6]: false, "sid=" + token[:2]: false, token[9:]: false, "pin=47": false, "4711": false, basic[:8]: false,
		`value="` + csrf[:2]: false, csrf[3:9]: false, "ann@": false, "ann%40m": false, "shop.example": false, "Fitzroy": false,
		"CASE-12": false, wrapped[4:12]: false, "csrf_token": true,
	} {
		p, err := filter.Compile(regexp.QuoteMeta(guess))
		must(t, err)
		q, view, err := s.Restrict(t.Context(), store.Query{Filter: filter.In(httpmsg.WholeExchange, p)}, s.redactor.In(privacy.Strict))
		must(t, err)
		for _, err := range s.store.Exchanges.Find(t.Context(), q) {
			must(t, err)
		}
		if redacted := view.last.Raw.ID != 0; redacted != shown {
			t.Errorf("a search for %q had the exchange redacted: %v", guess, redacted)
		}
	}
}
