package gate

import (
	"context"
	"errors"
	"reflect"
	"testing"

	"belay/internal/httpmsg"
	"belay/internal/scope"
)

type fixture struct {
	*Gate
	exclude []string
	grants  *Grants
	asked   int
}

func newFixture() *fixture {
	f := &fixture{grants: &Grants{}}
	f.Gate = New(nil, []string{"listed"}, func(context.Context) (scope.Scope, error) {
		return scope.FromPrefixes([]string{"https://shop.example"}, f.exclude)
	})
	f.Unsafe.Store(true)
	return f
}

func (f *fixture) admit(ctx context.Context, call Call, answer Answer) (Permit, error) {
	return f.Admit(ctx, call, f.grants, func(Question) Answer { f.asked++; return answer })
}

func send(host, path string) Call {
	return Call{
		Tool: Tool{Name: "send", Tier: ConfirmEach, Unsafe: true},
		Requests: []Request{{Target: httpmsg.Target{Host: host, Port: 443, TLS: true},
			Bytes: "GET " + path + " HTTP/1.1\r\nHost: shop.example\r\n\r\n"}},
	}
}

func policyOf(err error) string {
	if blocked, ok := errors.AsType[*BlockedError](err); ok {
		return blocked.Policy
	}
	return ""
}

func TestTiers(t *testing.T) {
	for _, c := range []struct {
		name   string
		tier   Tier
		answer Answer
		asked  int
		runs   bool
	}{
		{"auto", Auto, Answer{}, 0, true},
		{"confirm, once", Confirm, Answer{Approve: true}, 2, true},
		{"confirm, for the chat", Confirm, Answer{Approve: true, ForChat: true}, 1, true},
		{"confirm, denied", Confirm, Answer{}, 2, false},
		{"confirm, denied for the chat", Confirm, Answer{ForChat: true}, 1, false},
		{"each is never remembered", ConfirmEach, Answer{Approve: true, ForChat: true}, 2, true},
		{"no tier asks each time", 0, Answer{Approve: true, ForChat: true}, 2, true},
	} {
		f := newFixture()
		for range 2 {
			if _, err := f.admit(t.Context(), Call{Tool: Tool{Name: "t", Tier: c.tier}}, c.answer); (err == nil) != c.runs {
				t.Errorf("%s: %v", c.name, err)
			}
		}
		if f.asked != c.asked {
			t.Errorf("%s: asked %d times, want %d", c.name, f.asked, c.asked)
		}
	}
}

func TestPolicyComesBeforeTheCardAndAgainAfter(t *testing.T) {
	for policy, change := range map[string]func(*fixture){
		"disabled":       func(f *fixture) { f.ToolsOff.Store(true) },
		"unsafe_blocked": func(f *fixture) { f.Unsafe.Store(false) },
		"out_of_scope":   func(f *fixture) { f.exclude = []string{"https://shop.example/a"} },
	} {
		f := newFixture()
		permit, err := f.admit(t.Context(), send("shop.example", "/a"), Answer{Approve: true})
		if err != nil {
			t.Fatal(err)
		}
		change(f)
		if _, err := permit.Use(t.Context()); policyOf(err) != policy {
			t.Errorf("%s: using an older permit gives %v", policy, err)
		}
		if _, err := f.admit(t.Context(), send("shop.example", "/a"), Answer{Approve: true}); policyOf(err) != policy || f.asked != 1 {
			t.Errorf("%s: a new call gives %v after %d cards", policy, err, f.asked)
		}
	}
}

func TestRefusals(t *testing.T) {
	f, yes := newFixture(), Answer{Approve: true}
	if _, err := f.admit(t.Context(), send("other.example", "https://shop.example/"), yes); policyOf(err) != "out_of_scope" {
		t.Errorf("scope went by the request's text, not its destination: %v", err)
	}
	if _, err := f.admit(t.Context(), Call{Tool: Tool{Name: "listed", Tier: Auto}}, yes); policyOf(err) != "disabled" {
		t.Errorf("a disabled tool gives %v", err)
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := f.admit(ended, send("shop.example", "/"), yes); !errors.Is(err, ErrNotApproved) {
		t.Errorf("an approval after a cancel gives %v", err)
	}
}

func TestPermitWorksOnce(t *testing.T) {
	want := send("shop.example", "/")
	permit, _ := newFixture().admit(t.Context(), want, Answer{Approve: true})
	twin := permit
	if got, err := permit.Use(t.Context()); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
	for name, p := range map[string]Permit{"used": permit, "copied": twin, "zero": {}} {
		if _, err := p.Use(t.Context()); err == nil {
			t.Errorf("a %s permit worked", name)
		}
	}
}
