package ingest

import (
	"context"
	"strings"

	"belay/config"
	"belay/internal/scope"
	"belay/internal/store"
)

// FromCard is the source of the rules that a tool added.
const FromCard = "a card"

// Scope returns the scope in force. Includes come from the settings, else from Burp,
// else from an imported settings file, and those from cards join them. All excludes add up.
func Scope(ctx context.Context, st *store.Store, settings config.Scope) (scope.Scope, error) {
	ours, err := scope.FromPrefixes(settings.Include, settings.Exclude)
	if err != nil {
		return scope.Scope{}, err
	}
	all := []scope.Scope{ours.From("the settings")}
	for _, source := range []struct {
		kept store.Property
		name string
	}{{store.BurpScope, "Burp"}, {store.FileScope, "an imported file"}} {
		options, err := st.Property(ctx, source.kept)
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
	return withAdded(ctx, st, scope.Merge(all...))
}

// withAdded reads the includes apart from the excludes, so that none can narrow one.
func withAdded(ctx context.Context, st *store.Store, current scope.Scope) (scope.Scope, error) {
	for kept, read := range map[store.Property]func([]string) (scope.Scope, error){
		store.AddedIncludes: func(entries []string) (scope.Scope, error) { return scope.FromPrefixes(entries, nil) },
		store.AddedExcludes: func(entries []string) (scope.Scope, error) { return scope.FromPrefixes(nil, entries) },
	} {
		lines, err := st.Property(ctx, kept)
		if err != nil {
			return scope.Scope{}, err
		}
		added, err := read(strings.Fields(string(lines)))
		if err != nil {
			return scope.Scope{}, err
		}
		current = current.With(added.From(FromCard))
	}
	return current, nil
}

// ResetScope removes the rules that tools added.
func ResetScope(ctx context.Context, st *store.Store) error {
	if err := st.SetProperty(ctx, store.AddedIncludes, []byte{}); err != nil {
		return err
	}
	return st.SetProperty(ctx, store.AddedExcludes, []byte{})
}

// saveScope refuses what Scope could not read back.
func saveScope(ctx context.Context, st *store.Store, name store.Property, options []byte) error {
	if _, err := scope.FromBurp(options); err != nil {
		return err
	}
	return st.SetProperty(ctx, name, options)
}
