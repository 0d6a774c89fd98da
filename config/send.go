package config

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
)

// The values of Burp.Send: the ways in which requests can leave.
const (
	SendByExtension = "mcp"
	SendByListener  = "proxy"
	SendDirectly    = "direct"
)

var errUnverifiedForAll = errors.New("burp.unverified_hosts would hold for every client here; " +
	"move it to the engagement's own file, engagements/NAME/config.toml in the data folder")

var errUnknownWay = errors.New(`is not known; use "mcp", "proxy" or "direct"`)

func isWayToSend(way string) bool {
	return slices.Contains([]string{SendByExtension, SendByListener, SendDirectly}, way)
}

// SendBy overrides burp.send.
func (s *Settings) SendBy(way string) error {
	lowerInPlace(&way)
	if !isWayToSend(way) {
		return errUnknownWay
	}
	s.Burp.Send = way
	s.Warnings = slices.DeleteFunc(s.Warnings, func(warning string) bool { return warning == unverifiedInVain })
	s.warnAboutSend()
	return nil
}

func (f *file) checkSend() error {
	lowerInPlace(f.Burp.Send)
	if f.Burp.Send != nil && !isWayToSend(*f.Burp.Send) {
		return fmt.Errorf("burp.send %w", errUnknownWay)
	}
	for i, written := range f.Burp.UnverifiedHosts {
		host, ok := exactHost(written)
		if !ok {
			return fmt.Errorf(`burp.unverified_hosts entry %d is not one host; `+
				`write it like "git.example" or "10.0.0.5", with no scheme, port or *`, i+1)
		}
		f.Burp.UnverifiedHosts[i] = host
	}
	return nil
}

// exactHost returns a name or an address in lower case, without brackets or a trailing dot.
func exactHost(written string) (host string, ok bool) {
	lowerInPlace(&written)
	host = strings.Trim(written, "[]")
	if _, err := netip.ParseAddr(host); err == nil {
		return host, true
	}
	host = strings.TrimSuffix(written, ".")
	return host, !slices.ContainsFunc(strings.Split(host, "."), func(label string) bool {
		return label == "" || strings.Trim(label, "abcdefghijklmnopqrstuvwxyz0123456789_-") != ""
	})
}

const unverifiedInVain = `burp.unverified_hosts has no effect without send = "direct"; set that, or remove the list`

func (s *Settings) warnAboutSend() {
	if len(s.Burp.UnverifiedHosts) > 0 && s.Burp.Send != SendDirectly {
		s.warn(unverifiedInVain)
	}
}
