package store

import (
	"context"
	"strings"

	"belay/internal/scope"
)

// Scopes holds the scope rules that are kept with the engagement.
type Scopes struct{ properties Properties }

// ScopeFromCard is the source of the rules that a tool added.
const ScopeFromCard = "a card"

// InForce returns the scope in force. Includes come from the settings, which are given, else from Burp,
// else from an imported settings file, and those from cards join them. All excludes add up.
func (s Scopes) InForce(ctx context.Context, include, exclude []string) (scope.Scope, error) {
	ours, err := scope.FromPrefixes(include, exclude)
	if err != nil {
		return scope.Scope{}, err
	}
	all := []scope.Scope{ours.From("the settings")}
	for _, source := range []struct {
		kept Property
		name string
	}{{BurpScope, "Burp"}, {FileScope, "an imported file"}} {
		options, err := s.properties.Get(ctx, source.kept)
		if err != nil {
			return scope.Scope{}, err
		}
		if options == nil {
			continue
		}
		theirs, err := scope.FromBurp(options)
		if err != nil {
			return scope.Scope{}, err
		}
		all = append(all, theirs.From(source.name))
	}
	return s.withAdded(ctx, scope.Merge(all...))
}

// withAdded adds the rules that tools added.
// It reads the includes apart from the excludes, so that no include can narrow an exclude.
func (s Scopes) withAdded(ctx context.Context, current scope.Scope) (scope.Scope, error) {
	for kept, read := range map[Property]func([]string) (scope.Scope, error){
		AddedIncludes: func(entries []string) (scope.Scope, error) { return scope.FromPrefixes(entries, nil) },
		AddedExcludes: func(entries []string) (scope.Scope, error) { return scope.FromPrefixes(nil, entries) },
	} {
		lines, err := s.properties.Get(ctx, kept)
		if err != nil {
			return scope.Scope{}, err
		}
		added, err := read(strings.Fields(string(lines)))
		if err != nil {
			return scope.Scope{}, err
		}
		current = current.With(added.From(ScopeFromCard))
	}
	return current, nil
}

// RemoveAdded removes the rules that tools added.
func (s Scopes) RemoveAdded(ctx context.Context) error {
	if err := s.properties.Set(ctx, AddedIncludes, []byte{}); err != nil {
		return err
	}
	return s.properties.Set(ctx, AddedExcludes, []byte{})
}

// Save keeps Burp's scope settings as BurpScope or FileScope. It refuses what InForce could not read back.
func (s Scopes) Save(ctx context.Context, name Property, options []byte) error {
	if _, err := scope.FromBurp(options); err != nil {
		return err
	}
	return s.properties.Set(ctx, name, options)
}
