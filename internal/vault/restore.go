package vault

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"belay/internal/httpmsg"
	"belay/internal/lazyregexp"
	"belay/internal/scope"
	"belay/privacy"
)

// Restored is a request with the real values in it, and what its card must say.
type Restored struct {
	Request string
	Masked  string // with real hosts, but markers for the secrets
	Secrets []Secret
	Moves   []Move
}

// A Secret is a value that is restored.
type Secret struct {
	Marker string
	Kind   string // a noun, such as "cookie"
	From   int64  // the exchange in which it was first seen; 0 for the chat
}

// A Move says that a secret goes to a host, or to a place in the request, where it was never seen.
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

// A Restorer puts real values into requests. It reads the scope and each secret from the store once, so it serves
// one request, or the many that are made from one. It is not safe for concurrent use.
type Restorer struct {
	vault     *Vault
	rules     scope.Scope
	sightings map[string][]privacy.Sighting // by handle
	noHandles map[string]bool               // words that only look like one
}

// Restorer returns a restorer for the scope as it is now.
func (v *Vault) Restorer(ctx context.Context) (*Restorer, error) {
	rules, err := v.scope(ctx)
	return &Restorer{vault: v, rules: rules, sightings: map[string][]privacy.Sighting{}, noHandles: map[string]bool{}}, err
}

// Restore puts the real values into a request for target. written is that target as the model named it, for use in errors.
// If a secret may not go to target, the error is a *RefusedError.
func (s *Restorer) Restore(ctx context.Context, request string, target, written httpmsg.Target) (r Restored, err error) {
	checked := map[string]bool{}
	refused := &RefusedError{destination: written}
	r.Request, r.Masked, err = privacy.Restore(request, func(handle string, at privacy.Place) ([]privacy.Sighting, error) {
		seen, err := s.lookUp(ctx, handle)
		if err != nil {
			return nil, err
		}
		if !checked[handle] {
			checked[handle] = true
			if why := s.vault.whyRefused(seen, target, s.rules); why != "" {
				refused.add(handle, why)
			}
			r.name(handle, seen, target)
		}
		r.notePlace(handle, seen, at)
		return seen, nil
	})
	if len(refused.handles) > 0 {
		return Restored{}, refused
	}
	if err != nil {
		return r, err
	}
	return r, s.refuseBareHandles(ctx, r.Masked)
}

func (s *Restorer) lookUp(ctx context.Context, handle string) (seen []privacy.Sighting, err error) {
	if s.sightings[handle] == nil {
		s.sightings[handle], err = s.vault.lookUp(ctx, handle)
	}
	return s.sightings[handle], err
}

var bareHandle = lazyregexp.New(`(?i)(?:^|[^:\w]|%[0-9a-f]{2})([a-z2-7]{10})\b`)

// refuseBareHandles keeps a handle without its marker from being sent as text.
// The target would answer 401, which reads as a check that works.
func (s *Restorer) refuseBareHandles(ctx context.Context, masked string) error {
	for _, match := range bareHandle().FindAllStringSubmatch(masked, -1) {
		handle := strings.ToLower(match[1])
		if s.noHandles[handle] {
			continue
		}
		seen, err := s.vault.store.Sightings.Of(ctx, handle)
		if err != nil {
			return err
		}
		if len(seen) > 0 {
			return fmt.Errorf("a handle alone is never sent as text; write the whole marker, %s", privacy.Marker(seen[0].Kind, handle))
		}
		s.noHandles[handle] = true
	}
	return nil
}

// name adds a secret that is restored, and a move if only the tester's /allow lets it go to target.
func (r *Restored) name(handle string, seen []privacy.Sighting, target httpmsg.Target) {
	first := seen[0]
	if first.Kind == privacy.Host {
		return
	}
	secret := Secret{Marker: privacy.Marker(first.Kind, handle), Kind: first.Kind.Noun(), From: first.Exchange}
	r.Secrets = append(r.Secrets, secret)
	seenThere := slices.ContainsFunc(seen, func(s privacy.Sighting) bool {
		return s.Exchange != 0 && (sameEndpoint(s.Target, target) || s.Guessed && sameEndpoint(s.Target.OtherScheme(), target))
	})
	if !seenThere {
		text := fmt.Sprintf("the %s %s goes to a host where it was never seen, as your /allow permits", secret.Kind, secret.Marker)
		r.Moves = append(r.Moves, Move{Text: text, WithoutPlaces: text})
	}
}

// notePlace adds a move if a secret is restored at a place in the request where it was never seen.
func (r *Restored) notePlace(handle string, seen []privacy.Sighting, at privacy.Place) {
	if seen[0].Kind == privacy.Host || slices.ContainsFunc(seen, func(s privacy.Sighting) bool { return s.SeenAt(at) }) {
		return
	}
	marker := privacy.Marker(seen[0].Kind, handle)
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
