package vault

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"belay/internal/httpmsg"
	"belay/internal/scope"
	"belay/privacy"
)

// RefusedError says which secrets may not go to a destination. It names them all, so that one /allow is enough,
// and holds nothing that the model did not write.
type RefusedError struct {
	destination httpmsg.Target
	handles     []string
	reasons     []string // one for each handle
}

func (e *RefusedError) add(handle, reason string) {
	e.handles = append(e.handles, handle)
	e.reasons = append(e.reasons, reason)
}

func (e *RefusedError) Error() string {
	subject := "the secret " + e.handles[0]
	if len(e.handles) > 1 {
		subject = fmt.Sprintf("each of %d secrets", len(e.handles))
	}
	reasons := slices.Compact(slices.Sorted(slices.Values(e.reasons)))
	return fmt.Sprintf("%s %s; only the tester can permit that, with /allow %s %s",
		subject, strings.Join(reasons, " or "), strings.Join(e.handles, " "), e.destination)
}

// whyRefused says why a secret with the given sightings may not go to target, or returns "" if it may.
// A secret may go to a host and port that the traffic shows it at, or that the tester has allowed.
func (v *Vault) whyRefused(seen []privacy.Sighting, target httpmsg.Target, rules scope.Scope) string {
	if seen[0].Kind == privacy.Host {
		return ""
	}
	// An export can supply the true target of an exchange, after which the sighting with the guess is still on record.
	targetKnown := map[int64]bool{}
	for _, s := range seen {
		targetKnown[s.Exchange] = targetKnown[s.Exchange] || !s.Guessed
	}
	var seenThere, seenInClear bool
	for _, s := range seen {
		if s.Exchange == 0 || s.Guessed && targetKnown[s.Exchange] {
			continue
		}
		// A guessed target comes from a Host header, which anyone can write, so it counts only in scope.
		if s.Guessed && !rules.Reaches(s.Target) && !rules.Reaches(s.Target.OtherScheme()) {
			continue
		}
		seenInClear = seenInClear || !s.Target.TLS && !s.Guessed
		seenThere = seenThere || sameEndpoint(s.Target, target) || s.Guessed && sameEndpoint(s.Target.OtherScheme(), target)
	}
	allowed, allowedInClear := v.allows(seen[0].Value(), target)
	switch {
	case !seenThere && !allowed:
		return "was never seen at this host and port"
	case !target.TLS && !seenInClear && !allowedInClear:
		return "is not known to have travelled without TLS"
	}
	return ""
}

func sameEndpoint(a, b httpmsg.Target) bool { return sameHost(a.Host, b.Host) && a.Port == b.Port }

func sameHost(a, b string) bool {
	return strings.EqualFold(strings.TrimSuffix(a, "."), strings.TrimSuffix(b, "."))
}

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
