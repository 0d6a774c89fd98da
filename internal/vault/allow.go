package vault

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"belay/internal/httpmsg"
	"belay/privacy"
)

// An allowance lets some secrets go to one more host, until belay ends.
type allowance struct {
	values  []string
	host    string
	port    int  // 0 for any
	inClear bool // the secrets may go without TLS, even if they were only seen with it
}

// Allow lets secrets go to one more host: all of them, or none. A handle may be a whole marker.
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
	a.host, err = v.Host(ctx, target.Host, privacy.Balanced)
	if err != nil {
		return err
	}
	v.addAllowance(a)
	return nil
}

// allowances holds what the tester has allowed in this process.
type allowances struct {
	mu  sync.Mutex
	all []allowance
}

func (l *allowances) addAllowance(a allowance) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.all = append(l.all, a)
}

// allows reports whether the tester has let a secret go to target, and whether also without TLS.
func (l *allowances) allows(value string, target httpmsg.Target) (allowed, inClear bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, a := range l.all {
		if slices.Contains(a.values, value) && sameHost(a.host, target.Host) && (a.port == 0 || a.port == target.Port) {
			allowed = true
			inClear = inClear || a.inClear
		}
	}
	return allowed, inClear
}
