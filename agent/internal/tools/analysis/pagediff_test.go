package analysis_test

import (
	"fmt"
	"strings"
	"testing"

	"belay/agent/internal/tools/tooltest"
)

func TestPagesAreComparedByWhatTheySay(t *testing.T) {
	t.Parallel()
	b := tooltest.Offline(t)
	served := 0
	page := func(user, content string) int64 {
		served++
		token := tooltest.StrongToken(fmt.Sprint("csrf", served))
		return respond(b, "/p", "200 OK\r\nContent-Type: text/html\r\n\r\n<nav>Signed in as "+user+"</nav>"+
			strings.Repeat(fmt.Sprintf(`<div class="c%d"></div>`, served), 60+served)+content+
			`<form method=post action=/save><input type=hidden name=csrf_token value="`+token+`"></form>`+
			`<a href="/out?token=`+token+`">Leave</a><!-- built by hand --><script>var csrf_token="`+token+`"</script>`)
	}
	const note = "<p>A note</p>"
	key := func(name string) string { return "<p>Your API key: " + tooltest.StrongToken(name) + "</p>" }
	for _, c := range []struct {
		a, b int64
		want string
	}{
		{page("ann", note), page("ann", "<div>A <b>note</b></div>"),
			`read the same, but their bytes differ\. Lines that differ only in a token: 3\. "raw":true .*\n$`},
		{page("ann", note), page("bob", note), `but for their navigation.*\n~ \| Signed in as ann → \| Signed in as bob\n$`},
		{page("ann", note), page("bob", `<form action=/grant><input name=role value=admin></form><p>Another</p>`),
			`scripts: \d\. Left out: 1 in the navigation.*\n~ \| A note → \| Another\n` +
				`\+ form GET /grant\n\+ field of /grant: text role=admin\n$`},
		{page("ann", key("one")), page("ann", key("two")), `\n~ \| Your API key: \[REDACTED:\w+\] → `},
		{page("ann", note), page("ann", note+`<script src="/admin.js"></script>`), `\n\+ script /admin.js\n$`},
		{page("ann", note), page("ann", strings.Repeat("<p>row</p>", 40)), `More from offset 25\.`},
	} {
		b.WantMatch(b.Run("exchange_diff", object{"a": c.a, "b": c.b}).Text, c.want)
	}
	b.WantIn(b.Run("exchange_diff", object{"a": 1, "b": 2, "raw": true}).Text, `<div class="c1">`)
	b.WantIn(b.Run("exchange_diff", object{"a": 1, "b": 1}).Text, "The bodies are the same.")
}
