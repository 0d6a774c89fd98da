package scope

import (
	"strings"
	"testing"

	"belay/internal/httpmsg"
)

func TestNoFormOfRequestGetsRoundARule(t *testing.T) {
	const rest, inner = " HTTP/1.1\r\nHost: a.test\r\n", "GET /logout HTTP/1.1\r\n\r\n"
	target := httpmsg.Target{Host: "a.test", Port: 443, TLS: true}
	for name, s := range map[string]Scope{
		"settings": prefixes(t, "a.test b.test", "a.test/logout admin.test localhost"),
		"advanced": burp(t, `{"host":"[ab].test","port":"443"}`, `{"file":"^/logout$"},{"host":"admin|localhost"}`),
	} {
		for want, heads := range map[Verdict][]string{
			In: {
				"GET /" + rest, "OPTIONS *" + rest, "GET ../../etc/passwd" + rest, "GET /?next=//x/logout" + rest, "GET /a b" + rest,
				"GET https://A.test/x" + rest, "GET http://a.test/x" + rest, "GET https://b.test/" + rest, "CONNECT b.test:443" + rest,
				"GET / HTTP/1.1\r\nHost: evil.test\r\n", "GET / HTTP/1.1\r\nHost: localhost\r\n", "GET / HTTP/1.1\r\nHost: a.test'--\r\n",
				"POST /" + rest + "Content-Length: 26\r\n\r\n" + inner, "POST /" + rest + "Content-Length: 0\r\n\r\nGET /x" + rest,
			},
			Out: {
				"GET logout" + rest, "GET x/../logout" + rest, `GET \logout` + rest, "GET x/logout" + rest,
				"GET //x/logout" + rest, `GET /\x/logout` + rest,
				"GET /logout x" + rest, "GET /logout\tHTTP/1.1" + rest, "GET   /logout" + rest, "GET /logout#x" + rest,
				"GET https://a.test/logout" + rest, "GET https://b.test/x/../logout" + rest,
				"GET http:/logout" + rest, `GET http:\\a.test\logout` + rest,
				"GET https://evil.test/" + rest, "GET https://a.test:8443/" + rest,
				"GET https://a.test@evil.test/" + rest, "GET https://evil.test@a.test/" + rest,
				"GET https://a.test#/../logout" + rest, "GET gopher://a.test/" + rest, "GET @evil.test/" + rest,
				"CONNECT evil.test:443" + rest, "CONNECT a.test:22" + rest,
				"GET / HTTP/1.1\r\nhost: ADMIN.test.:443\r\n", "GET /" + rest + "Host: admin.test\r\n",
				"GET /" + rest + "X-Original-URL: /logout\r\n",
				"POST /" + rest + "Content-Length: 1\r\n\r\nx" + inner,
				"POST /" + rest + "Transfer-Encoding: chunked\r\n\r\n0\r\n\r\n" + inner,
				"GET /" + rest + "\r\nGET https://evil.test/" + rest,
			},
		} {
			for _, head := range heads {
				if got := s.CheckRequest(target, []byte(head+"\r\n")); got != want {
					t.Errorf("%s: %q is %q", name, head, got)
				}
				if got := (Scope{}).CheckRequest(target, []byte(head+"\r\n")); got != Unset {
					t.Errorf("with no rules, %q is %q", head, got)
				}
			}
		}
	}
}

func TestAnExcludeHoldsHoweverItWasTyped(t *testing.T) {
	for exclude, out := range map[string]string{
		`{"host":"^bücher\\.test$"}`:       "https://xn--bcher-kva.test https://BÜCHER.test",
		`{"host":"^\\[fd00::1\\]$"}`:       "http://[FD00:0::1] http://[fd00::1%25eth0]",
		`{"host":"^fd00:0:0:0:0:0:0:10$"}`: "http://[fd00::10]",
		`{"host":"::ffff:10.0.0.0/120"}`:   "http://10.0.0.9 http://[::ffff:a00:9] http://0xa.9",
		`{"file":"^/do\\?action=logout"}`:  "http://a.test/do?action=logout http://a.test/x/../do?Action=%6cogout",
	} {
		s := burp(t, `{"protocol":"any"}`, exclude)
		expect(t, s, Out, out)
		expect(t, s, In, "http://a.test/do?action=view http://[fd00::2] http://10.0.1.1")
	}
	for pattern, problems := range map[string]int{`[a-z[0-9]]`: 1, `[a&&b]`: 1, `[a][b]`: 0, `\\[[a]`: 0, `[\\[]`: 0, `a&&b`: 0} {
		if got := burp(t, "", `{"file":"`+pattern+`"}`).Problems(); len(got) != problems {
			t.Errorf("%s has the problems %q", pattern, got)
		}
	}
}

func TestWhatIsNoDestinationIsOut(t *testing.T) {
	s := prefixes(t, "*.a.test:* [fd00::1]", "")
	for _, target := range []httpmsg.Target{
		{Host: ".a.test", Port: 80}, {Host: "x..a.test", Port: 80}, {Host: "fd00::1%]@evil.test/[x", Port: 80},
		{Host: "x.a.test"}, {Host: "x.a.test", Port: 65616},
	} {
		if s.Check(target, "/") != Out {
			t.Errorf("%v is not out", target)
		}
	}
	if _, err := FromPrefixes(nil, []string{"10.0.0.0/24:80"}); err == nil {
		t.Error("a network with a port was taken for one address and a path")
	}
}

func TestAnEntryInWords(t *testing.T) {
	for _, c := range []struct{ text, included, excluded, risk string }{
		{"https://A.test/app", "a.test but not its subdomains; HTTPS on port 443; /app and all below it",
			"a.test; HTTP and HTTPS on any port; every path that starts with /app", ""},
		{"*.a.co.uk:81", "every subdomain of a.co.uk; HTTP and HTTPS on port 81; every path",
			"a.co.uk and its subdomains; HTTP and HTTPS on port 81; every path", ""},
		{"10.0.0.0/24", "every address in 10.0.0.0/24; HTTP on port 80 and HTTPS on 443", "", ""},
		{"10.0.0.1-9", "every address in", "", ""},
		{"*.co.uk", "", "", "very wide"}, {"*.github.io", "", "", "very wide"},
		{"0.0.0.0/0", "", "", "very wide"}, {"10.0.1-9.1", "", "", "very wide"},
		{"0x7f.1", "", "", "own machine"}, {"[fe80::1]", "", "", "own machine"}, {"a.test:*", "on any port", "", "wide"},
	} {
		e, err := ParseEntry(c.text)
		if err != nil {
			t.Fatal(err)
		}
		if !strings.Contains(e.Included(), c.included) || !strings.Contains(e.Excluded(), c.excluded) ||
			!strings.Contains(e.Risk(), c.risk) || c.risk == "" && e.Risk() != "" {
			t.Errorf("%s: %q, %q, %q", c.text, e.Included(), e.Excluded(), e.Risk())
		}
	}
}
