package store

import (
	"testing"

	"belay/internal/httpmsg"
	"belay/internal/scope"
)

func TestALineIsAddedOnceAndOnlyAChangeRaisesTheRevision(t *testing.T) {
	s, ctx := openMemory(t), t.Context()
	for _, line := range []string{"ab", "b", "ab"} {
		check(t, s.Properties.AddLine(ctx, Collaborator, line))
	}
	if got := string(must(s.Properties.Get(ctx, Collaborator))); got != "ab\nb\n" {
		t.Errorf("got %q", got)
	}
	revisions := []int64{must(s.Revision(ctx))}
	for range 2 {
		check(t, s.Properties.Set(ctx, Mode, []byte("OFF")))
		revisions = append(revisions, must(s.Revision(ctx)))
	}
	if revisions[0] == revisions[1] || revisions[1] != revisions[2] {
		t.Errorf("the revisions are %v", revisions)
	}
}

func TestToolsAddToTheScopeButCannotUndoAnExclude(t *testing.T) {
	s, ctx := openMemory(t), t.Context()
	inScope := func(host, path string) bool {
		rules := must(s.Scopes.InForce(ctx, []string{"shop.example"}, []string{"shop.example/admin"}))
		return rules.Check(httpmsg.Target{Host: host, Port: 443, TLS: true}, path) == scope.In
	}
	check(t, s.Properties.AddLine(ctx, AddedIncludes, "api.example"))
	check(t, s.Properties.AddLine(ctx, AddedIncludes, "shop.example/admin/users"))
	check(t, s.Properties.AddLine(ctx, AddedExcludes, "shop.example/logout"))
	if !inScope("api.example", "/") || inScope("shop.example", "/admin/users") || inScope("shop.example", "/logout") {
		t.Error("the added rules are not in force, or have undone an exclude")
	}
	check(t, s.Scopes.RemoveAdded(ctx))
	if inScope("api.example", "/") || !inScope("shop.example", "/logout") {
		t.Error("the added rules are still in force")
	}
	if s.Scopes.Save(ctx, BurpScope, []byte("{")) == nil {
		t.Error("settings that cannot be read were saved")
	}
}
