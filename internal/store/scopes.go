package store

import (
	"cmp"
	"context"
	"strings"

	"belay/internal/scope"
)

// Scopes holds the scope rules that are kept with the engagement.
type Scopes struct{ properties Properties }

// The sources of the rules that are added on the screen.
const (
	ScopeFromCard    = "a card"
	ScopeFromCommand = "/scope"
)

// InForce returns the scope in force. Includes come from the settings, which are given, else from Burp,
// else from an imported settings file, and those that were added join them. All excludes add up.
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

// withAdded adds the rules that the tester and tools added.
// It reads the includes apart from the excludes, so that no include can narrow an exclude.
func (s Scopes) withAdded(ctx context.Context, current scope.Scope) (scope.Scope, error) {
	for _, source := range []struct {
		includes, excludes Property
		name               string
	}{{TypedIncludes, TypedExcludes, ScopeFromCommand}, {AddedIncludes, AddedExcludes, ScopeFromCard}} {
		includes, inErr := s.properties.Get(ctx, source.includes)
		excludes, outErr := s.properties.Get(ctx, source.excludes)
		if err := cmp.Or(inErr, outErr); err != nil {
			return scope.Scope{}, err
		}
		in, inErr := scope.FromPrefixes(strings.Fields(string(includes)), nil)
		out, outErr := scope.FromPrefixes(nil, strings.Fields(string(excludes)))
		if err := cmp.Or(inErr, outErr); err != nil {
			return scope.Scope{}, err
		}
		current = current.With(in.With(out).From(source.name))
	}
	return current, nil
}

// RemoveAdded removes the rules that the tester and tools added.
func (s Scopes) RemoveAdded(ctx context.Context) error {
	for _, kept := range []Property{TypedIncludes, AddedIncludes, TypedExcludes, AddedExcludes} {
		if err := s.properties.Set(ctx, kept, []byte{}); err != nil {
			return err
		}
	}
	return nil
}

// Save keeps Burp's scope settings as BurpScope or FileScope. It refuses what InForce could not read back.
func (s Scopes) Save(ctx context.Context, name Property, options []byte) error {
	if _, err := scope.FromBurp(options); err != nil {
		return err
	}
	return s.properties.Set(ctx, name, options)
}
