package engagement

import (
	"context"
	"errors"
	"slices"

	"belay/internal/scope"
	"belay/internal/store"
)

// AddToScope keeps an include that the tester typed, beside those of any other source. It returns what to tell them.
func (e *Engagement) AddToScope(ctx context.Context, typed string) (string, error) {
	was, err := e.Scope(ctx)
	if err != nil {
		return "", err
	}
	if typed == "" {
		return "", e.askForInclude(ctx, was)
	}
	entry, err := scope.TypedInclude(typed)
	if err != nil {
		return "", err
	}
	if was.Shadows(entry) {
		return "", errors.New("not added: an exclude covers this, and no include lifts one; /scope shows where it comes from")
	}
	origins, err := e.Store.Scopes.Origins(ctx)
	if err != nil {
		return "", err
	}
	told := "now in scope: " + entry.Included()
	meant, missed := entry.Misses(origins)
	switch {
	case missed:
		told += ". That misses this host's traffic; for that, type /scope add " + meant.URL("")
	case !was.HasIncludes():
		told += ". All else is now out of scope"
	}
	if risk := entry.Risk(); risk != "" {
		told += " (" + risk + ")"
	}
	return told, e.Store.Properties.AddLine(ctx, store.TypedIncludes, entry.String())
}

func (e *Engagement) askForInclude(ctx context.Context, rules scope.Scope) error {
	likely, err := e.Store.Scopes.Likely(ctx, rules)
	switch {
	case err != nil:
		return err
	case likely.Host == "" || rules.HasIncludes():
		return errors.New("name what to add, such as /scope add https://shop.example")
	}
	return errors.New("name what to add; the traffic suggests /scope add " + likely.URL(""))
}

// ExcludeFromScope keeps an exclude that the tester typed. It returns what to tell them.
func (e *Engagement) ExcludeFromScope(ctx context.Context, typed string) (string, error) {
	if typed == "" {
		return "", errors.New("name what to exclude, such as /scope exclude https://shop.example/logout")
	}
	entry, err := scope.TypedExclude(typed)
	if err != nil {
		return "", err
	}
	return "now out of scope: " + entry.Excluded(), e.Store.Properties.AddLine(ctx, store.TypedExcludes, entry.String())
}

// ResetScope removes the rules that cards and the tester have added to the scope, and returns how many those were.
func (e *Engagement) ResetScope(ctx context.Context) (int, error) {
	current, err := e.Scope(ctx)
	if err != nil {
		return 0, err
	}
	added := 0
	for _, rule := range slices.Concat(current.Rules().Include, current.Rules().Exclude) {
		if rule.Source == store.ScopeFromCard || rule.Source == store.ScopeFromCommand {
			added++
		}
	}
	return added, e.Store.Scopes.RemoveAdded(ctx)
}
