package mention

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"belay/config"
	"belay/internal/engagement"
	"belay/internal/httpmsg"
	"belay/internal/store"
)

func TestMentionsAreFoundOnlyWhereAWordStarts(t *testing.T) {
	for text, want := range map[string]string{
		"see @12, (@3) and @12":      "[12 3 12] []",
		"mail root@10.0.0.1 or a@f1": "[] []",
		"@F2 and @f1;@f2 but @12x":   "[] [1 2]",
	} {
		if got := fmt.Sprint(idsIn(exchangeMention(), text), Findings(text)); got != want {
			t.Errorf("%q mentions %s, want %s", text, got, want)
		}
	}
	if got := Cited("#12 and page#3, (#4)"); !slices.Equal(got, []int64{12, 4}) {
		t.Errorf("the citations are %v", got)
	}
}

func TestLastIsTheNewestExchangeInScope(t *testing.T) {
	settings := config.Settings{Scope: config.Scope{Include: []string{"shop.example"}}}
	e, err := engagement.OpenOffline(t.Context(), engagement.Options{Settings: settings, Ephemeral: true})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = e.Close() }()
	m := Mentions{Store: e.Store, Scope: e.Scope}
	if _, err := m.Resolve(t.Context(), "@last", nil, nil); !errors.Is(err, errNoLast) {
		t.Errorf("in an empty engagement: %v", err)
	}
	for _, host := range []string{"shop.example", "shop.example", "ads.example"} {
		x := httpmsg.Exchange{Target: httpmsg.Target{Host: host, Port: 80}, Request: []byte("GET / HTTP/1.1\r\n\r\n")}
		if _, err := e.Store.Exchanges.Add(t.Context(), x); err != nil {
			t.Fatal(err)
		}
	}
	if ids, err := m.Resolve(t.Context(), "@3 or @LAST?", []int64{3, 1}, nil); err != nil || !slices.Equal(ids, []int64{1, 2, 3}) {
		t.Errorf("got %v, %v", ids, err)
	}
	if _, err := m.Resolve(t.Context(), "@f7", nil, nil); !errors.Is(err, store.ErrNoFinding) {
		t.Errorf("a finding that is not there: %v", err)
	}
}
