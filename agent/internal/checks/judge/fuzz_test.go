package judge

import (
	"testing"

	"belay/internal/access"
)

// Whatever the owner's answer holds, a user who is sent to the login with no body has not been given it.
func FuzzAnswer(f *testing.F) {
	f.Add(memo + lately)
	f.Add(order)
	f.Add(`<script>start({"a":["b c",1]})</script><input value="2 minutes ago"><a href="/orders/41">x</a>`)
	f.Fuzz(func(t *testing.T, body string) {
		for _, answer := range []reply{page(body), jsonBody(body), text(body)} {
			w := newWorld()
			w.test(trial{line: "/orders/41", captured: answer, other: toLogin})
			for _, got := range w.outcomesAt("/orders/41") {
				if got.Verdict == access.Exposed || got.Verdict == access.Shared || got.Verdict == access.Public || got.Leak != nil {
					t.Errorf("%q gives %+v", answer, got)
				}
			}
		}
	})
}
