package show

import (
	"strings"
	"testing"

	"belay/agent/internal/tools"
	"belay/privacy"
)

func TestAListNamesItsCommonestOriginOnceButNotForAClient(t *testing.T) {
	r, err := privacy.New(privacy.Options{Mode: privacy.Balanced})
	if err != nil {
		t.Fatal(err)
	}
	const other = "#1 GET https://shop.example:8443/a → 200\n#2 GET https://cdn.example/?from= https://shop.example/b → 200\n"
	list := other + strings.Repeat("#3 GET https://shop.example/c?next=https://shop.example/d → 200\n", leastRepeats)
	for client, want := range map[string]string{
		"a client": list,
		"": other + strings.Repeat("#3 GET /c?next=https://shop.example/d → 200\n", leastRepeats) +
			"Paths with no host are on https://shop.example\n",
	} {
		var run tools.Invocation
		run.About.Client = client
		if got, err := WithOriginOnce(tools.Text(list), run).Render(t.Context(), r); got.String() != want || err != nil {
			t.Errorf("for %q: got %q, %v", client, got, err)
		}
	}
}
