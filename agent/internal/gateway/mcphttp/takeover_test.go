package mcphttp

import (
	"crypto/tls"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"belay/agent/events"
	"belay/config"
)

// A squatter holds a port and keeps all that it is sent.
type squatter struct {
	*httptest.Server
	mu       sync.Mutex
	received string
}

func newSquatter(t *testing.T, answer http.HandlerFunc) *squatter {
	s := &squatter{}
	s.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		dump, _ := httputil.DumpRequest(r, true)
		s.mu.Lock()
		s.received += string(dump)
		s.mu.Unlock()
		answer(w, r)
	}))
	s.Config.ErrorLog = log.New(io.Discard, "", 0)
	t.Cleanup(s.Close)
	return s
}

func (s *squatter) address() string { return s.Listener.Addr().String() }

func (s *squatter) count(text string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return strings.Count(s.received, text)
}

func likeBelay(w http.ResponseWriter, _ *http.Request) { w.Header().Set("X-Belay", "mcp") }

func TestBelayOnTheSameEngagementYields(t *testing.T) {
	for _, external := range []bool{false, true} {
		paths, settings := newEngagement(t), config.Serve{External: external}
		first := newTestServer(t, paths, settings).start("0")
		address := first.address()
		second := newTestServer(t, paths, settings).start(address)
		if err := <-first.done; err != nil || first.next() != (events.ServerStatus{Problem: errYielded.Error()}) {
			t.Errorf("the first got %v, and the state %+v", err, first.state)
		}
		second.expect(200, "POST /mcp", "Authorization: Bearer "+second.token())
		if got := second.logged(); !slices.Equal(got, []string{"took " + address + " over from another belay on this engagement"}) {
			t.Errorf("the second logged %q", got)
		}
	}
}

func TestBelayOnAnotherEngagementStays(t *testing.T) {
	first := newTestServer(t, newEngagement(t), config.Serve{}).start("0")
	wantError(t, newTestServer(t, newEngagement(t), config.Serve{}).try(first.address()), "another engagement")
	sameToken := newTestServer(t, newEngagement(t), config.Serve{}).withToken(first.token())
	wantError(t, sameToken.try(first.address()), "another engagement")
	first.expect(200, "POST /mcp")
}

func TestSquatterGetsNoToken(t *testing.T) {
	t.Parallel()
	s := newSquatter(t, likeBelay)
	s.Start()
	b := newTestServer(t, newEngagement(t), config.Serve{})
	b.yieldTimeout = 50 * time.Millisecond
	wantError(t, b.try(s.address()), "does not yield")
	if s.count(b.token()) > 0 || s.count("Authorization") > 0 || s.count(proofHeader) != 3 {
		t.Errorf("the squatter got %s", s.received)
	}
}

func TestProofPassedOnToAnotherPortIsRefused(t *testing.T) {
	paths := newEngagement(t)
	victim := newTestServer(t, paths, config.Serve{}).start("0")
	s := newSquatter(t, func(w http.ResponseWriter, r *http.Request) {
		likeBelay(w, r)
		if r.URL.Path == shutdownPath {
			victim.expect(401, "POST "+shutdownPath, proofHeader+": "+r.Header.Get(proofHeader))
			w.WriteHeader(http.StatusUnauthorized)
		}
	})
	s.Start()
	wantError(t, newTestServer(t, paths, config.Serve{}).try(s.address()), "leaves it alone")
	old := proof(victim.token(), victim.Engagement, netip.MustParseAddrPort(victim.address()), time.Now().Add(-2*proofWindow))
	victim.expect(401, "POST "+shutdownPath, proofHeader+": "+old)
	victim.expect(200, "POST /mcp")
	if s.count(proofHeader) != 1 {
		t.Errorf("the squatter got %s", s.received)
	}
}

func TestStrangerGetsNoProof(t *testing.T) {
	elsewhere := newSquatter(t, likeBelay)
	elsewhere.Start()
	for _, answer := range []http.HandlerFunc{
		http.NotFound,
		func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok") },
		func(w http.ResponseWriter, r *http.Request) {
			likeBelay(w, r)
			http.Redirect(w, r, elsewhere.URL+r.URL.Path, http.StatusTemporaryRedirect)
		},
	} {
		s := newSquatter(t, answer)
		s.Start()
		wantError(t, newTestServer(t, config.Paths{}, config.Serve{}).try(s.address()), "does not answer like belay")
		if s.count("HTTP/1.1") != 1 || s.count(proofHeader)+elsewhere.count("HTTP/1.1") > 0 {
			t.Errorf("the holder received %q, and the other server %q", s.received, elsewhere.received)
		}
	}
}

func TestForeignCertificateStopsATakeover(t *testing.T) {
	lookAlike, _, err := certificate(config.Serve{}, new(config.SealedSecrets), "127.0.0.1")
	must(t, err)
	foreign, plain := newSquatter(t, likeBelay), newSquatter(t, likeBelay)
	foreign.TLS = &tls.Config{Certificates: []tls.Certificate{lookAlike}}
	foreign.StartTLS()
	plain.Start()
	for s, want := range map[*squatter]string{foreign: "certificate is not this engagement's", plain: "leaves it alone"} {
		wantError(t, newTestServer(t, newEngagement(t), config.Serve{External: true}).try(s.address()), want)
		if s.count("HTTP/1.1") > 0 {
			t.Errorf("the holder received %s", s.received)
		}
	}
}
