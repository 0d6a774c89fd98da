package mcphttp

import (
	"bytes"
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"crypto/tls"
	"encoding/hex"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"syscall"
	"time"

	"belay/internal/wait"
)

const (
	proofHeader   = "X-Mcp-Takeover-Proof"
	proofLabel    = "belay mcp takeover 1"
	proofWindow   = 10 * time.Second
	maxProofs     = 3
	holderTimeout = 5 * time.Second
	// defaultYieldTimeout is how long a holder gets to free the port.
	defaultYieldTimeout = time.Second
)

var (
	errNotBelay        = errors.New("a program that does not answer like belay in this mode")
	errForeignCert     = errors.New("a server whose certificate is not this engagement's")
	errOtherEngagement = errors.New("a belay on another engagement, or with another token")
	errDoesNotYield    = errors.New("a server that answers like belay, but does not yield")
)

// proof returns a value which shows that its sender has the token, and holds for one address and a few seconds. It covers
// the engagement too, since a tester may use one token of their own for several.
func proof(token, engagement string, at netip.AddrPort, now time.Time) string {
	mac := hmac.New(sha256.New, []byte(token))
	window := now.Unix() / int64(proofWindow/time.Second)
	_, _ = fmt.Fprintf(mac, "%s %q\n%s\n%d\n%d", proofLabel, engagement, at.Addr(), at.Port(), window)
	return hex.EncodeToString(mac.Sum(nil))
}

// claim binds the address. If a belay on this engagement holds the port, claim asks that belay to give it up.
func (s *server) claim(ctx context.Context, address netip.AddrPort) (net.Listener, error) {
	listener, err := s.listen(address)
	var holder error // describes what holds the port
	for sent := 0; inUse(err) && sent < maxProofs; sent++ {
		holder = s.askToYield(ctx, reachable(address))
		if holder != nil {
			listener, err = s.listen(address) // the holder may have been closing the port anyway
			break
		}
		listener, err = s.awaitPort(ctx, address)
		if err == nil {
			s.Log("took " + address.String() + " over from another belay on this engagement")
		}
	}
	switch {
	case inUse(err):
		holder = cmp.Or(holder, errDoesNotYield)
		return nil, fmt.Errorf("%s is held by %w, and belay leaves it alone; stop that, or listen on another port", address, holder)
	case err != nil:
		return nil, fmt.Errorf("%w; choose an address of this machine, and a port above 1023", err)
	}
	return listener, nil
}

func inUse(err error) bool {
	const onWindows = syscall.Errno(10048)
	return errors.Is(err, syscall.EADDRINUSE) || errors.Is(err, onWindows)
}

func (s *server) awaitPort(ctx context.Context, address netip.AddrPort) (net.Listener, error) {
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(s.yieldTimeout, defaultYieldTimeout))
	defer cancel()
	for {
		if listener, err := s.listen(address); !inUse(err) || wait.For(ctx, 20*time.Millisecond) != nil {
			return listener, err
		}
	}
}

// reachable returns the address at which a server that listens on address can be reached from this machine.
func reachable(address netip.AddrPort) netip.AddrPort {
	if address.Addr().IsUnspecified() { // Go listens on both families then
		return netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 1}), address.Port())
	}
	return address
}

// askToYield sends one proof, if the holder looks like a belay. Its error says what holds the port.
func (s *server) askToYield(ctx context.Context, holder netip.AddrPort) error {
	status, header, err := s.askHolder(ctx, http.MethodGet, holder, healthPath, http.Header{})
	switch {
	case errors.Is(err, errForeignCert):
		return errForeignCert
	case status != http.StatusOK, !s.External && header.Get(identityHeader) != "mcp":
		return errNotBelay
	}
	signed := http.Header{proofHeader: {proof(s.token(ctx), s.Engagement, holder, time.Now())}}
	status, _, err = s.askHolder(ctx, http.MethodPost, holder, shutdownPath, signed)
	switch {
	case errors.Is(err, errForeignCert):
		return errForeignCert
	case status == http.StatusUnauthorized:
		return errOtherEngagement
	}
	return nil
}

// askHolder sends a request to the holder of the port, and returns the status and headers. It uses a bare transport, which
// follows no redirect and knows no proxy.
func (s *server) askHolder(
	ctx context.Context, method string, holder netip.AddrPort, path string, header http.Header,
) (int, http.Header, error) {
	ctx, cancel := context.WithTimeout(ctx, holderTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, s.scheme()+"://"+holder.String()+path, nil)
	if err != nil {
		return 0, nil, err
	}
	request.Header = header
	transport := &http.Transport{
		DialContext: s.dial, DisableKeepAlives: true, MaxResponseHeaderBytes: maxHead,
		// Requiring the very same certificate is stricter than verifying a chain.
		TLSClientConfig: &tls.Config{InsecureSkipVerify: true, VerifyConnection: s.requireOwnCertificate},
	}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return 0, nil, err
	}
	_ = response.Body.Close()
	return response.StatusCode, response.Header, nil
}

func (s *server) requireOwnCertificate(state tls.ConnectionState) error {
	if len(state.PeerCertificates) == 0 || !bytes.Equal(state.PeerCertificates[0].Raw, s.cert.Leaf.Raw) {
		return errForeignCert
	}
	return nil
}
