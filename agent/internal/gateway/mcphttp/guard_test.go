package mcphttp

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"crypto/tls"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"testing"
	"time"
)

func TestGuard(t *testing.T) {
	token, at, now := newToken(), netip.MustParseAddrPort("127.0.0.1:4000"), time.Unix(1_000_005, 0)
	local := guardRules{token: token, engagement: "acme", local: at, now: now}
	external, noList := local, local
	external.external, external.origins, noList.external = true, []string{"https://app.example"}, true
	blank, spaces := external, external
	blank.token, spaces.token = "", "  "
	auth, preflight := "Authorization: Bearer "+token, "|Access-Control-Request-Method: POST"
	signed := func(token, engagement, address string, age time.Duration) string {
		return proofHeader + ": " + proof(token, engagement, netip.MustParseAddrPort(address), now.Add(-age))
	}
	const call, health, shutdown = "POST /mcp", "GET " + healthPath, "POST " + shutdownPath

	for _, c := range []struct {
		rules         guardRules
		line, headers string
		want          refusal
	}{
		{local, call, "", admitted},
		{local, call, "Host: LocalHost:4000|User-Agent: node|Sec-Fetch-Mode: cors", admitted},
		{local, "GET /sse", "Host: [::1]:4000", admitted},
		{local, call, "Host: localhost", admitted},
		{local, call, "Origin: http://localhost:4000|Referer: http://127.0.0.1:4000/mcp", admitted},
		{local, call, "Host: evil.example:4000", foreignHost},
		{local, call, "Host: localhost.evil.example:4000", foreignHost},
		{local, call, "Host: 127.0.0.1.evil.example:4000", foreignHost},
		{local, call, "Host: evil.localhost:4000", foreignHost},
		{local, call, "Host: 0.0.0.0:4000", foreignHost},
		{local, call, "Host: 127.0.0.1:4001", foreignHost},
		{local, call, "Host: :4000", foreignHost},
		{local, call, "Host: evil.example|X-Forwarded-Host: localhost:4000|" + auth, foreignHost},
		{local, health, "Host: evil.example", foreignHost},
		{local, "GET /unknown", "Host: evil.example", foreignHost},
		{local, call, "Origin: null", foreignOrigin},
		{local, call, "Origin: ", foreignOrigin},
		{local, call, "Origin: https://evil.example", foreignOrigin},
		{local, call, "Origin: http://localhost", foreignOrigin},
		{local, call, "Origin: http://localhost:3000", foreignOrigin},
		{local, call, "Origin: http://localhost:40000", foreignOrigin},
		{local, call, "Origin: https://localhost:4000", foreignOrigin},
		{local, call, "Origin: http://localhost:4000.evil.example", foreignOrigin},
		{local, call, "Origin: http://localhost:4000@evil.example:4000", foreignOrigin},
		{local, call, "Origin: http://localhost:4000|Origin: https://evil.example", foreignOrigin},
		{local, "OPTIONS /mcp", "Origin: https://app.example" + preflight, foreignOrigin},
		{local, call, "Referer: https://evil.example/http://localhost:4000", foreignReferer},
		{local, call, "Referer: http://127.0.0.1:3000/", foreignReferer},
		{local, health, "User-Agent: Mozilla/5.0 (X11; Linux x86_64) Firefox/140.0", browser},
		{local, call, "User-Agent: Mozilla/5.0|Origin: http://localhost:4000", browser},
		{local, "GET /sse", "User-Agent: changed|Sec-Fetch-Site: cross-site", browser},

		{local, health, "", admitted},
		{local, shutdown, "", noToken},
		{local, shutdown, auth, admitted},
		{local, shutdown, auth + "x", wrongToken},
		{local, shutdown, auth + "|Origin: null", foreignOrigin},
		{local, shutdown, auth + "|" + proofHeader + ": 00", admitted},
		{local, shutdown, signed(token, "acme", "127.0.0.1:4000", 0), admitted},
		{local, shutdown, signed(token, "acme", "127.0.0.1:4000", 15*time.Second), admitted},
		{local, shutdown, signed(token, "acme", "127.0.0.1:4000", 16*time.Second), wrongProof},
		{local, shutdown, signed(token, "acme", "127.0.0.1:4000", -5*time.Second), wrongProof},
		{local, shutdown, signed(token, "acme", "127.0.0.1:4001", 0), wrongProof},
		{local, shutdown, signed(token, "acme", "127.0.0.2:4000", 0), wrongProof},
		{local, shutdown, signed(token, "other", "127.0.0.1:4000", 0), wrongProof},
		{local, shutdown, signed(newToken(), "acme", "127.0.0.1:4000", 0), wrongProof},
		{local, shutdown, proofHeader + ": " + token, wrongProof},

		{external, call, auth + "|Host: box.example:4000|User-Agent: Mozilla/5.0", admitted},
		{external, call, "Authorization: bEARER  " + token, admitted},
		{external, call, "", noToken},
		{external, "GET /unknown", "", noToken},
		{external, health + "/../../mcp", "", noToken},
		{external, call + "?access_token=" + token, "", noToken},
		{external, call, "Authorization: Basic " + token, noToken},
		{external, call, auth[:len(auth)-1], wrongToken},
		{external, call, signed(token, "acme", "127.0.0.1:4000", 0), noToken},
		{external, shutdown, signed(token, "acme", "127.0.0.1:4000", 0), admitted},
		{external, health, "", admitted},
		{external, call, auth + "|TLS: none", plaintext},
		{external, call, auth + "|Origin: https://app.example", admitted},
		{external, call, "Origin: https://app.example" + preflight, noToken},
		{external, call, auth + "|Origin: https://app.example.evil.example", unlisted},
		{external, call, auth + "|Origin: https://app.example:8443", unlisted},
		{external, call, auth + "|Origin: null", unlisted},
		{external, call, auth + "|Origin: https://app.example|Origin: null", unlisted},
		{external, "OPTIONS /mcp", "Origin: https://app.example" + preflight, admitted},
		{external, "OPTIONS /mcp", "Origin: https://app.example", noToken},
		{external, "OPTIONS /mcp", "Origin: http://app.example" + preflight, unlisted},
		{noList, call, auth + "|Origin: https://app.example", unlisted},
		{noList, "OPTIONS /mcp", "Origin: https://127.0.0.1:4000" + preflight, unlisted},
		{blank, call, "Authorization: Bearer ", noToken},
		{blank, call, auth, wrongToken},
		{blank, shutdown, signed("", "acme", "127.0.0.1:4000", 0), wrongProof},
		{spaces, call, "Authorization: Bearer   ", noToken},
		{spaces, shutdown, signed("  ", "acme", "127.0.0.1:4000", 0), wrongProof},
	} {
		method, target, _ := strings.Cut(c.line, " ")
		u, err := url.ParseRequestURI(target)
		must(t, err)
		r := &http.Request{Method: method, URL: u, Header: header(strings.Split(c.headers, "|")...)}
		r.Host = cmp.Or(r.Header.Get("Host"), at.String())
		if c.rules.external && r.Header.Get("TLS") == "" {
			r.TLS = &tls.ConnectionState{}
		}
		if got := guard(r, c.rules); got != c.want {
			t.Errorf("external %v, %s, %s: got %q, want %q", c.rules.external, c.line, c.headers, got.reason, c.want.reason)
		}
	}
}

// Two versions of belay must agree on it.
func TestProofKeepsItsFormat(t *testing.T) {
	token := newToken()
	mac := hmac.New(sha256.New, []byte(token))
	mac.Write([]byte("belay mcp takeover 1 \"/acme\"\n::1\n4000\n123"))
	if got := proof(token, "/acme", netip.MustParseAddrPort("[::1]:4000"),
		time.Unix(1239, 0)); got != fmt.Sprintf("%x", mac.Sum(nil)) {
		t.Errorf("got %s", got)
	}
}
