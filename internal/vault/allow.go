package vault

import (
	"context"
	"errors"
	"slices"
	"strings"

	"belay/internal/httpmsg"
	"belay/privacy"
)

// An allowance lets some secrets go to one more host, until belay ends.
type allowance struct {
	values  []string
	host    string
	port    int  // 0 for any
	inClear bool // even if the secret was only seen over TLS
}

// Allow widens secrets to one more host: all of them, or none. A handle may be a whole marker.
// The host is a name or an alias, with a port if only that one is meant, and
// with http:// to let the secret travel without TLS.
func (v *Vault) Allow(ctx context.Context, handles []string, host string) error {
	var values []string
	for _, handle := range handles {
		handle = strings.Trim(strings.ToLower(handle[strings.LastIndexByte(handle, ':')+1:]), "[]")
		seen, err := v.lookUp(ctx, handle)
		if err != nil {
			return err
		}
		if seen[0].Kind == privacy.Host {
			return errors.New("that is a host's alias; give the secret's handle first, then the host")
		}
		values = append(values, seen[0].Value())
	}
	address := host
	if !strings.Contains(host, "://") {
		address = "https://" + host
	}
	target, _, err := httpmsg.SplitURL(address)
	if err != nil {
		return errors.New("that is no host; write it as shop.example, shop.example:8443 or http://shop.example")
	}
	a := allowance{values: values, port: target.Port, inClear: !target.TLS}
	if address != host && !strings.Contains(host[strings.LastIndexByte(host, ']')+1:], ":") {
		a.port = 0
	}
	if a.host, err = v.Host(ctx, target.Host, privacy.Balanced); err != nil {
		return err
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	v.allowed = append(v.allowed, a)
	return nil
}

func (v *Vault) allows(value string, target httpmsg.Target) (allowed, inClear bool) {
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, a := range v.allowed {
		if slices.Contains(a.values, value) && sameHost(a.host, target.Host) && (a.port == 0 || a.port == target.Port) {
			allowed, inClear = true, inClear || a.inClear
		}
	}
	return allowed, inClear
}
