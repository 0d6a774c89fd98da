package vault

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"belay/internal/httpmsg"
	"belay/internal/scope"
	"belay/privacy"
)

// Restored is a request with the real values in it, and what its card must say.
type Restored struct {
	Request string
	Masked  string // with real hosts, but markers for the secrets
	Secrets []string
	Moves   []Move
}

// A Move says that a secret goes to a place in the request where it was never seen.
type Move struct {
	Text string
	// WithoutPlaces is for an MCP client. A place is named by the real text before it, which can be the end of another secret.
	WithoutPlaces string
}

// RefusedError says which secrets may not go to a destination. It names them all, so that one /allow is enough,
// and holds nothing that the model did not write.
type RefusedError struct {
	destination httpmsg.Target
	handles     []string
	reasons     []string // one for each handle
}

func (e *RefusedError) add(handle, reason string) {
	e.handles, e.reasons = append(e.handles, handle), append(e.reasons, reason)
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

// Host returns the host that a model means. In Strict it must write an alias,
// since the answer to a real name would tell it whether it had guessed right.
func (v *Vault) Host(ctx context.Context, written string, mode privacy.Mode) (string, error) {
	switch {
	case privacy.IsAlias(written):
		seen, err := v.lookUp(ctx, strings.ToLower(written))
		if err != nil {
			return "", err
		}
		return seen[0].Value(), nil
	case mode == privacy.Strict:
		return "", errors.New("hosts have aliases in this chat; use one from the traffic, such as host-0123456789ab.local")
	}
	return written, nil
}

func (v *Vault) lookUp(ctx context.Context, handle string) ([]privacy.Sighting, error) {
	if err := v.store.Sightings.Learn(ctx); err != nil {
		return nil, err
	}
	seen, err := v.store.Sightings.Of(ctx, handle)
	seen = slices.DeleteFunc(seen, func(s privacy.Sighting) bool { return !s.Whole() })
	switch {
	case err != nil:
		return nil, err
	case len(seen) == 0:
		return nil, fmt.Errorf("%.30s is no handle or alias of this engagement; copy one exactly from the traffic", handle)
	case slices.ContainsFunc(seen, func(s privacy.Sighting) bool { return s.Value() != seen[0].Value() }):
		return nil, fmt.Errorf("%s stands for two different values; the tester can run belay engagement rotate", handle)
	}
	return seen, nil
}

// Restore puts the real values into a request for target, which the model called written.
func (v *Vault) Restore(ctx context.Context, request string, target, written httpmsg.Target) (r Restored, err error) {
	rules, err := v.scope(ctx)
	if err != nil {
		return r, err
	}
	checked := map[string][]privacy.Sighting{}
	refused := &RefusedError{destination: written}
	r.Request, r.Masked, err = privacy.Restore(request, func(handle string, at privacy.Place) ([]privacy.Sighting, error) {
		seen, done := checked[handle]
		if !done {
			if seen, err = v.lookUp(ctx, handle); err != nil {
				return nil, err
			}
			if why := v.refusal(seen, target, rules); why != "" {
				refused.add(handle, why)
			}
			checked[handle] = seen
		}
		r.describe(handle, seen, at)
		return seen, nil
	})
	if len(refused.handles) > 0 {
		return Restored{}, refused
	}
	if err != nil {
		return r, err
	}
	return r, v.refuseBareHandles(ctx, r.Masked)
}

var bareHandle = regexp.MustCompile(`(?i)(?:^|[^:\w]|%[0-9a-f]{2})([a-z2-7]{10})\b`)

// refuseBareHandles keeps a handle without its marker from being sent as text.
// The target would answer 401, which reads as a check that works.
func (v *Vault) refuseBareHandles(ctx context.Context, masked string) error {
	tried := map[string]bool{}
	for _, match := range bareHandle.FindAllStringSubmatch(masked, -1) {
		handle := strings.ToLower(match[1])
		if tried[handle] {
			continue
		}
		tried[handle] = true
		seen, err := v.store.Sightings.Of(ctx, handle)
		if err != nil {
			return err
		}
		if len(seen) > 0 {
			return fmt.Errorf("a handle alone is never sent as text; write the whole marker, %s", privacy.Marker(seen[0].Kind, handle))
		}
	}
	return nil
}

// refusal says why a secret may not go to target, or returns "".
func (v *Vault) refusal(seen []privacy.Sighting, target httpmsg.Target, rules scope.Scope) string {
	if seen[0].Kind == privacy.Host {
		return ""
	}
	var carried, inClear bool
	settled := map[int64]bool{} // by an export, after which the guess is still on record
	for _, s := range seen {
		settled[s.Exchange] = settled[s.Exchange] || !s.Guessed
	}
	for _, s := range seen {
		// Anyone can write a Host header.
		if s.Exchange == 0 || s.Guessed && settled[s.Exchange] || s.Guessed && !rules.Reaches(s.Target) && !rules.Reaches(s.Target.OtherScheme()) {
			continue
		}
		inClear = inClear || !s.Target.TLS && !s.Guessed
		carried = carried || sameEndpoint(s.Target, target) || s.Guessed && sameEndpoint(s.Target.OtherScheme(), target)
	}
	allowed, allowedInClear := v.allows(seen[0].Value(), target)
	switch {
	case !carried && !allowed:
		return "was never seen at this host and port"
	case !target.TLS && !inClear && !allowedInClear:
		return "is not known to have travelled without TLS"
	}
	return ""
}

func sameEndpoint(a, b httpmsg.Target) bool { return sameHost(a.Host, b.Host) && a.Port == b.Port }

func sameHost(a, b string) bool {
	return strings.EqualFold(strings.TrimSuffix(a, "."), strings.TrimSuffix(b, "."))
}

func (r *Restored) describe(handle string, seen []privacy.Sighting, at privacy.Place) {
	if seen[0].Kind == privacy.Host {
		return
	}
	marker, origin := privacy.Marker(seen[0].Kind, handle), "from the chat"
	what := map[privacy.Kind]string{privacy.Cookie: "cookie", privacy.JWT: "JWT", privacy.Password: "password", privacy.Custom: "value"}[seen[0].Kind]
	if seen[0].Exchange != 0 {
		origin = fmt.Sprintf("from #%d", seen[0].Exchange)
	}
	line := fmt.Sprintf("%s is the real %s %s", marker, cmp.Or(what, "token"), origin)
	if !slices.Contains(r.Secrets, line) {
		r.Secrets = append(r.Secrets, line)
	}
	if slices.ContainsFunc(seen, func(s privacy.Sighting) bool { return s.StoodAt(at) }) {
		return
	}
	move := Move{
		Text:          fmt.Sprintf("%s moves to %s, where it was never seen", marker, at),
		WithoutPlaces: marker + " moves to a place where it was never seen",
	}
	if was := seen[0].Place; was.Part != "" {
		move.Text = fmt.Sprintf("%s moves from %s to %s", marker, was, at)
	}
	if !slices.Contains(r.Moves, move) {
		r.Moves = append(r.Moves, move)
	}
}
