package markup

import (
	"strings"
	"testing"

	"belay/agent/internal/backend"
)

func TestPosition(t *testing.T) {
	type context struct{ inBlock, quoted bool }
	for text, want := range map[string]context{
		"plain ":          {},
		"a `":             {quoted: true},
		"a `b` ":          {},
		"a `b\n":          {},
		`{"a":"b\"`:       {quoted: true},
		`{"a":"b\\"`:      {},
		"`\"` ":           {},
		"\"```":           {quoted: true},
		"```go\n":         {inBlock: true},
		"```\nx\n````\n ": {},
	} {
		for cut := range len(text) {
			var p Position
			p.Advance(text[:cut])
			p.Advance(text[cut:])
			if got := (context{p.InBlock(), p.Quoted()}); got != want {
				t.Errorf("%q, cut at %d: got %+v, want %+v", text, cut, got, want)
			}
		}
	}
}

func split(s *ThinkSplitter, pieces ...string) (reasoning, answer string) {
	emit := func(d backend.Delta) {
		if d.Restart {
			answer = ""
		}
		if d.Reasoning {
			reasoning += d.Text
		} else {
			answer += d.Text
		}
	}
	for _, piece := range pieces {
		s.Split(piece, emit)
	}
	s.Flush(emit)
	return reasoning, answer
}

func TestEveryPairOfTagsMarksReasoning(t *testing.T) {
	for i, closer := range thinkClosers {
		for _, text := range []string{thinkOpeners[i] + "Hm." + closer + "\nSo.", "Hm." + closer + "\nSo."} {
			if reasoning, answer := split(&ThinkSplitter{}, strings.Split(text, "")...); reasoning != "Hm." || answer != "So." {
				t.Errorf("%q gives the reasoning %q and the answer %q", text, reasoning, answer)
			}
		}
	}
}

func TestALoneClosingTagCanBeText(t *testing.T) {
	const text = "Hm.</think>\nSo."
	if reasoning, answer := split(&ThinkSplitter{NoLoneTag: true}, text); reasoning != "" || answer != text {
		t.Errorf("got the reasoning %q and the answer %q", reasoning, answer)
	}
}
