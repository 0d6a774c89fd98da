package config

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"strconv"
	"strings"

	"belay/internal/httpmsg"
	"belay/internal/lazyregexp"
)

const (
	serveHost = "127.0.0.1"
	servePort = "9877"
)

var (
	digits = lazyregexp.New(`^\d+$`)
	// hostName does not match 127.1, which resolvers read in different ways.
	hostName = lazyregexp.New(`^([a-z0-9_-]+\.)*[a-z][a-z0-9_-]*$`)
)

// Serve says how belay offers its tools to other agents.
type Serve struct {
	Enabled     bool   // the TUI serves from its start
	Listen      string // as written; read it with Address
	External    bool   // TLS and a bearer token, on any address
	Elicitation bool   // a client may ask its own user to approve a call
	Origins     []string
	Cert, Key   string // PEM files; if empty, belay makes a certificate

	bearer secret // the tester's own token; read it with Token
}

type serveKeys struct {
	// The screen runs the MCP server from its start.
	Enabled *bool `toml:"enabled"`
	// Its address, or only a port; `127.0.0.1:9877` if not set. Port 0 takes a free one, and `:PORT` every interface.
	Listen *string `toml:"listen"`
	// Demand TLS and a bearer token, and allow an address that is not loopback.
	External *bool `toml:"external"`
	// With no screen, put cards to the client's user. A client can answer them by itself.
	Elicitation *bool `toml:"elicitation"`
	// The web origins that may call it in external mode, such as `"https://app.example"`.
	Origins *[]string `toml:"origins"`
	// A PEM file with the certificate for external mode. If it is not set, belay makes one.
	Cert *string `toml:"cert"`
	// A PEM file with that certificate's key.
	Key *string `toml:"key"`
	tokenKeys
}

// Token returns the tester's own bearer token, or "" if there is none. No error holds it.
func (s Serve) Token(ctx context.Context, paths Paths) (string, error) {
	return s.bearer.read(ctx, paths, "serve.token")
}

// HasToken reports whether the settings give a token, which replaces the engagement's.
func (s Serve) HasToken() bool { return s.bearer.isSet() }

// Address returns the address to listen on, as HOST:PORT: typed if that is not empty, or else the setting. It refuses
// an address that the mode does not allow, and resolves no name.
func (s Serve) Address(typed string) (string, error) {
	scheme, host, port, err := splitListen(cmp.Or(strings.TrimSpace(typed), s.Listen))
	address := net.JoinHostPort(host, port)
	switch {
	case err != nil:
		return "", err
	case !s.External && !httpmsg.IsLoopback(host):
		return "", fmt.Errorf("%s is not a loopback address, so others could reach the MCP server; "+
			"listen on %s, or set external = true under [serve] for TLS and a token", address, net.JoinHostPort(serveHost, port))
	case !s.External && scheme == "https":
		return "", errors.New("only external mode has TLS; leave https:// out of the address, or set external = true under [serve]")
	case s.External && scheme == "http":
		return "", errors.New("external mode always has TLS; leave http:// out of the address")
	}
	return address, nil
}

func splitListen(text string) (scheme, host, port string, err error) {
	const next = "; write it like 127.0.0.1:9877, or give only a port"
	text = strings.ToLower(strings.TrimSpace(text))
	if before, after, found := strings.Cut(text, "://"); found {
		scheme, text = before, after
	}
	text, path, _ := strings.Cut(strings.TrimRight(text, "/"), "/")
	host, port = splitHostPort(text)
	number, badPort := strconv.ParseUint(port, 10, 16)
	ip, notIP := netip.ParseAddr(host)
	switch {
	case scheme != "" && scheme != "http" && scheme != "https":
		return "", "", "", errors.New("the scheme of the address to listen on is not http or https" + next)
	case path != "" && path != "mcp" && path != "sse":
		return "", "", "", errors.New("the address to listen on has a path, but the server's are always /mcp and /sse" + next)
	case notIP != nil && !hostName().MatchString(host) || ip.Zone() != "":
		return "", "", "", errors.New("the host to listen on is neither a name nor an IP address" + next)
	case badPort != nil:
		return "", "", "", errors.New("the port to listen on is not a number from 0 to 65535" + next)
	case notIP == nil:
		host = ip.Unmap().String()
	case host == "localhost": // whatever a hosts file says
		host = serveHost
	}
	return scheme, host, strconv.FormatUint(number, 10), nil
}

// splitHostPort fills in the part that was left out.
func splitHostPort(text string) (host, port string) {
	host, port, err := net.SplitHostPort(text)
	switch {
	case text == "" || digits().MatchString(text):
		return serveHost, cmp.Or(text, servePort)
	case err != nil:
		return strings.TrimSuffix(strings.TrimPrefix(text, "["), "]"), servePort
	case host == "" || host == "*":
		return "0.0.0.0", port
	}
	return host, port
}

func (k serveKeys) check() error {
	if k.Listen != nil {
		if _, _, _, err := splitListen(*k.Listen); err != nil {
			return fmt.Errorf("serve.listen: %w", err)
		}
	}
	if (k.Token != nil || k.TokenEnv != nil) && k.secretKeys().sourceCount() == 0 {
		return errors.New("serve.token or serve.token_env is empty; fill it in, or remove the line to use the engagement's token")
	}
	if filled(k.Cert) != filled(k.Key) {
		return errors.New("serve.cert and serve.key belong together; give both, or neither for a certificate that belay makes")
	}
	var origins []string
	set(&origins, k.Origins)
	for i, written := range origins {
		origins[i] = normalizeOrigin(written)
		if origins[i] == "" {
			return fmt.Errorf("serve.origins entry %d is not one origin; write it like https://app.example:8443, with no path and no *",
				i+1)
		}
	}
	return nil
}

// normalizeOrigin spells an origin as browsers do, or returns "" if the text is not an origin.
func normalizeOrigin(written string) string {
	normal, _ := NormalizeURL(written)
	u, err := url.Parse(normal)
	if err != nil || u.Host == "" || u.Host == "null" || normal != u.Scheme+"://"+u.Host || strings.Contains(normal, "*") {
		return ""
	}
	if u.Scheme == "https" {
		return strings.TrimSuffix(normal, ":443")
	}
	return strings.TrimSuffix(normal, ":80")
}

func (s *Settings) warnAboutServe() {
	if !s.Serve.External && (len(s.Serve.Origins) > 0 || s.Serve.Cert != "") {
		s.warn("serve.origins, serve.cert and serve.key have no effect without serve.external")
	}
}
