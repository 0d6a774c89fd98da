package vault

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"belay/internal/httpmsg"
	"belay/privacy"
)

// Restored is a request with the real values in it, and what its card must say.
type Restored struct {
	Request string
	Masked  string   // with real hosts, but markers for the secrets
	Secrets []string // a line about each secret that is restored
	Moves   []Move
}

// A Move says that a secret goes to a place in the request where it was never seen.
type Move struct {
	Text string
	// WithoutPlaces is for an MCP client. A place is named by the real text before it, which can be the end of another secret.
	WithoutPlaces string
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

// lookUp returns the sightings of a handle or an alias that have the whole value. There is at least one, and all agree.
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

// Restore puts the real values into a request for target. written is that target as the model named it, for use in errors.
// If a secret may not go to target, the error is a *RefusedError.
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
			seen, err = v.lookUp(ctx, handle)
			if err != nil {
				return nil, err
			}
			if why := v.whyRefused(seen, target, rules); why != "" {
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

// describe adds what the card must say of a secret that is restored at a place in the request.
func (r *Restored) describe(handle string, seen []privacy.Sighting, at privacy.Place) {
	if seen[0].Kind == privacy.Host {
		return
	}
	marker := privacy.Marker(seen[0].Kind, handle)
	origin := "from the chat"
	if seen[0].Exchange != 0 {
		origin = fmt.Sprintf("from #%d", seen[0].Exchange)
	}
	line := fmt.Sprintf("%s is the real %s %s", marker, seen[0].Kind.Noun(), origin)
	if !slices.Contains(r.Secrets, line) {
		r.Secrets = append(r.Secrets, line)
	}
	if slices.ContainsFunc(seen, func(s privacy.Sighting) bool { return s.SeenAt(at) }) {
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
