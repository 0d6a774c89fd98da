package store

import (
	"slices"
	"strings"
	"testing"
	"time"

	"belay/internal/httpmsg"
)

// live makes an exchange as Burp's history gives it, from "request line|header|… => status line|header|…".
func live(short string) httpmsg.Exchange {
	request, response, _ := strings.Cut(strings.ReplaceAll(short, "|", "\r\n"), " => ")
	if response == "" {
		response = "HTTP/1.1 200 OK"
	}
	x := httpmsg.Exchange{Source: httpmsg.FromBurp, Request: []byte(request + "\r\n\r\n"), Response: []byte(response + "\r\n\r\n")}
	x.Target, x.Guessed, _ = httpmsg.GuessTarget(httpmsg.Parse(x.Request))
	return x
}

func TestGuessesAreResolvedByWhatIsKnown(t *testing.T) {
	const (
		bare, dev       = "GET / HTTP/1.1|Host: a.test", "GET / HTTP/1.1|Host: a.test:3000"
		local           = "GET / HTTP/1.1|Host: localhost:3000"
		h2, plain       = "GET / HTTP/2|Host: a.test", "GET http://a.test/ HTTP/1.1|Host: a.test"
		toTLS           = " => HTTP/1.1 301 Moved|Location: https://a.test/"
		setsSecure      = " => HTTP/1.1 200 OK|Set-Cookie: sid=1; Path=/; secure"
		https, http     = "https://a.test:443", "http://a.test:80"
		guess, devGuess = https + "?", "http://a.test:3000?"
	)
	for name, c := range map[string]struct{ rows, want []string }{
		"nothing known":         {[]string{bare, dev}, []string{guess, devGuess}},
		"HTTP/2":                {[]string{h2}, []string{https}},
		"an HTTP/2 response":    {[]string{dev + " => HTTP/2 200 OK"}, []string{"https://a.test:3000"}},
		"Sec-Fetch":             {[]string{bare + "|Referer: http://a.test/|Sec-Fetch-Site: cross-site"}, []string{https}},
		"Sec-Fetch to loopback": {[]string{local + "|Sec-Fetch-Site: none"}, []string{"http://localhost:3000?"}},
		"a __Host- cookie":      {[]string{dev + "|Cookie: a=1; __Host-sid=2"}, []string{"https://a.test:3000"}},
		"Proxy-Connection":      {[]string{bare + "|Proxy-Connection: keep-alive"}, []string{http}},
		"a page on the port": {
			[]string{local, local + "|Referer: http://localhost:3000/a"}, []string{"http://localhost:3000", "http://localhost:3000"},
		},
		"a plain page":           {[]string{bare + "|User-Agent: Mozilla/5.0|Origin: http://a.test"}, []string{http}},
		"a script's Origin":      {[]string{h2, bare + "|Origin: http://a.test"}, []string{https, http + "?"}},
		"the way to TLS":         {[]string{bare + toTLS, bare}, []string{http, guess}},
		"a reload with a cookie": {[]string{bare + toTLS + "|Set-Cookie: a=1"}, []string{guess}},
		"a Secure cookie":        {[]string{bare + setsSecure, bare + "|Cookie: b=2; sid=1"}, []string{https, https}},
		"another cookie":         {[]string{bare + setsSecure, bare + "|Cookie: sid=2"}, []string{guess, guess}},
		"Secure on loopback": {
			[]string{local + setsSecure, local + "|Cookie: sid=1"}, []string{"http://localhost:3000?", "http://localhost:3000?"},
		},
		"an earlier exchange": {[]string{bare + toTLS, h2, bare, dev}, []string{http, https, https, devGuess}},
		"a later exchange":    {[]string{bare, h2}, []string{https, https}},
		"a plain host":        {[]string{plain, bare}, []string{http, http}},
		"a host with both":    {[]string{plain, h2, bare}, []string{http, https, guess}},
		"another host":        {[]string{"GET / HTTP/2|Host: b.a.test", bare}, []string{"https://b.a.test:443", guess}},
	} {
		for _, together := range []bool{false, true} {
			s := openMemory(t)
			var batch []*IncomingRow
			for _, row := range c.rows {
				batch = append(batch, &IncomingRow{Exchange: live(row)})
				if !together {
					pull(t, s, batch)
					batch = nil
				}
			}
			pull(t, s, batch)
			if got := targets(t, s); !slices.Equal(got, c.want) {
				t.Errorf("%s, together %t: got %v, want %v", name, together, got, c.want)
			}
		}
	}
}

func TestWhatBelaySentResolvesNoGuess(t *testing.T) {
	s, sent := openMemory(t), live("GET http://a.test/ HTTP/1.1|Host: a.test")
	sent.Source = httpmsg.FromBelay
	must(s.Exchanges.Add(t.Context(), sent))
	id := must(s.Exchanges.Add(t.Context(), live("GET / HTTP/1.1|Host: a.test")))
	if x := must(s.Exchanges.Get(t.Context(), id)); !x.Guessed || !x.Target.TLS {
		t.Errorf("the target is %v, guessed %t", x.Target, x.Guessed)
	}
}

func TestAnExportCorrectsAResolvedGuess(t *testing.T) {
	s, row := openMemory(t), live("GET / HTTP/2|Host: a.test")
	id := must(s.Exchanges.Add(t.Context(), row))
	exported := exchange("/", 0)
	exported.Request, exported.Response, exported.Target.Port = row.Request, row.Response, 8443
	stored := must(s.Exchanges.NewImporter(nil).Add(t.Context(), []httpmsg.Exchange{exported}))
	if x := must(s.Exchanges.Get(t.Context(), id)); stored.Added != 0 || x.Target != exported.Target {
		t.Errorf("%d added, and the target is %v", stored.Added, x.Target)
	}
}

// targets lists the target of each exchange, with "?" after a guess.
func targets(t *testing.T, s *Store) (all []string) {
	for summary, err := range s.Exchanges.Summaries(t.Context(), Range{}) {
		target := must(summary, err).Target.String()
		if summary.Guessed {
			target += "?"
		}
		all = append(all, target)
	}
	return all
}

func TestAnImportThatCompletesARowKeepsGuessesResolved(t *testing.T) {
	const page, other, body = "GET /page HTTP/1.1|Host: a.test", "GET /other HTTP/1.1|Host: a.test", "a page that Burp has cut"
	plain := httpmsg.Target{Host: "a.test", Port: 80}
	whole := live(page)
	whole.Response = append(whole.Response, body...)
	cut := whole
	cut.Response, cut.Partial.Response = whole.Response[:len(whole.Response)-4], true
	raw, har := whole, whole
	raw.Source = httpmsg.FromRaw
	har.Source, har.Target, har.Guessed, har.Time = httpmsg.FromHAR, plain, false, time.Unix(1_700_000_000, 0)
	for name, c := range map[string]struct{ pulled, beside, imported httpmsg.Exchange }{
		"a raw file names no scheme": {cut, live(other + "|Proxy-Connection: keep-alive"), raw},
		"a HAR completes a row":      {cut, live(other), har},
		"a HAR repeats a row":        {whole, live(other), har},
	} {
		s := openMemory(t)
		pull(t, s, []*IncomingRow{{Exchange: c.pulled}, {Exchange: c.beside}})
		must(s.Exchanges.NewImporter(nil).Add(t.Context(), []httpmsg.Exchange{c.imported}))
		if got, want := targets(t, s), []string{plain.String(), plain.String()}; !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
}
