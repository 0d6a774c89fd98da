package listing

import (
	"context"
	"fmt"
	"math"
	"strings"
	"testing"

	"belay/internal/httpmsg"
	"belay/internal/scope"
	"belay/internal/store"
	"belay/internal/store/filter"
)

func TestShapes(t *testing.T) {
	st, err := store.OpenMemory(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = st.Close() }()
	for _, path := range []string{"/poll", "/orders/1", "/poll", "/app.css", "/orders/2"} {
		request := []byte("GET " + path + " HTTP/1.1\r\n\r\n")
		x := httpmsg.Exchange{Target: httpmsg.Target{Host: "shop.example", Port: 80}, Request: request}
		if _, err := st.Exchanges.Add(t.Context(), x); err != nil {
			t.Fatal(err)
		}
	}
	source := NewSource(st, func(context.Context) (scope.Scope, error) { return scope.Scope{}, nil })
	for shape, want := range map[Shape]string{
		{}:                                  "5 4 3 2 1",
		{FoldRepeats: true}:                 "5 4 3×2 2",
		{HideStatic: true}:                  "5 3 2 1",
		{HideStatic: true, Endpoints: true}: "5×2 3×2",
		{Within: 2}:                         "5 2",
	} {
		var list List
		for walk := source.Walk(source.Search(filter.Filter{}), shape); !list.Done; {
			list, err = walk.Advance(t.Context(), math.MaxInt)
			if err != nil {
				t.Fatal(err)
			}
		}
		var lines []string
		for i, line := range list.Lines {
			lines = append(lines, strings.TrimSuffix(fmt.Sprint(line.ID(), "×", line.Count), "×1"))
			if list.Locate(line) != i {
				t.Errorf("%+v: line %d is located at %d", shape, i, list.Locate(line))
			}
		}
		if got := strings.Join(lines, " "); got != want {
			t.Errorf("%+v: got %s, want %s", shape, got, want)
		}
	}
}
