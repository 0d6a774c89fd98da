package visible

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"belay/agent/internal/gate"
	"belay/agent/internal/tools/show"
	"belay/config"
	"belay/internal/httpmsg"
	"belay/internal/scope"
	"belay/internal/store"
	"belay/internal/vault"
	"belay/privacy"
)

func TestTheScopeHidesTrafficOnlyWithScopeOnly(t *testing.T) {
	t.Parallel()
	st, err := store.OpenMemory(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = st.Close() })
	for _, host := range []string{"shop.example", "other.example", "shop.example"} {
		x := httpmsg.Exchange{Target: httpmsg.Target{Host: host, Port: 443, TLS: true}, Request: []byte("GET / HTTP/1.1\r\n\r\n")}
		if _, err := st.Exchanges.Add(t.Context(), x); err != nil {
			t.Fatal(err)
		}
	}
	inForce := func(context.Context) (scope.Scope, error) {
		return scope.FromPrefixes([]string{"https://shop.example"}, nil)
	}
	r, err := vault.New(&privacy.Known{}, st, config.Privacy{Mode: "balanced"}, inForce).Redactor(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	for scopeOnly, want := range map[bool]string{true: "2 counted, 2 found, 1 distinct", false: "3 counted, 3 found, 2 distinct"} {
		traffic := NewTraffic(st, inForce, scopeOnly)
		count, countErr := traffic.Count(t.Context())
		found, findErr := traffic.Find(t.Context(), store.Query{}, show.Page{Count: 9}, r)
		distinct, distinctErr := traffic.FindDistinct(t.Context(), store.Query{}, show.Page{Count: 9}, r)
		got := fmt.Sprintf("%d counted, %d found, %d distinct", count, len(found.Rows), len(distinct.Rows))
		if err := errors.Join(countErr, findErr, distinctErr); err != nil || got != want {
			t.Errorf("scope_only = %t: %s (%v)", scopeOnly, got, err)
		}
		_, err := traffic.Summary(t.Context(), 2)
		if _, hidden := errors.AsType[*gate.BlockedError](err); hidden != scopeOnly {
			t.Errorf("scope_only = %t: reading #2 gives %v", scopeOnly, err)
		}
	}
}
