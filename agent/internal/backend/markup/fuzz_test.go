package markup

import (
	"strings"
	"testing"
)

// Where a stream cuts a reply does not change what is reasoning and what is the answer.
func FuzzSplit(f *testing.F) {
	for _, seed := range []string{
		" <think>Hm.</think>\nSo.", "Hm.\n[/THINK]So.", "Write `</think>` or\n```\n</think>\n```", "A </thought> b</think>\nc",
		"<parameter=a></think></parameter>\n</think>",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, reply string) {
		wantReasoning, wantAnswer := split(&ThinkSplitter{}, reply)
		reasoning, answer := split(&ThinkSplitter{}, strings.Split(reply, "")...)
		if reasoning != wantReasoning || answer != wantAnswer {
			t.Errorf("in pieces it gives %q and %q, but whole %q and %q", reasoning, answer, wantReasoning, wantAnswer)
		}
	})
}
