package store

import (
	"testing"

	"belay/internal/httpmsg"
	"belay/internal/scope"
)

func TestAGuessedSchemeDoesNotHideTraffic(t *testing.T) {
	rules, err := scope.FromPrefixes([]string{"http://wiki.example"}, []string{"wiki.example/admin"})
	if err != nil {
		t.Fatal(err)
	}
	overTLS := httpmsg.Target{Host: "wiki.example", Port: 443, TLS: true}
	for summary, want := range map[Summary]scope.Verdict{
		{Target: overTLS, Path: "/", Guessed: true}:      scope.In,
		{Target: overTLS, Path: "/"}:                     scope.Out,
		{Target: overTLS, Path: "/admin", Guessed: true}: scope.Out,
	} {
		if got := summary.Verdict(rules); got != want {
			t.Errorf("%+v: %v, want %v", summary, got, want)
		}
	}
}
