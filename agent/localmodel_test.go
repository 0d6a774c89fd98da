package agent

import (
	"strings"
	"testing"

	"belay/config"
)

func TestACallLeftInTheTextGoesToTheGate(t *testing.T) {
	t.Parallel()
	for _, mode := range []string{"", "text"} {
		r := newRig(t, scripted(func(b *config.Backend) { b.ToolCalls = mode }))
		r.agent.Tools.SetUnsafe(false)
		for _, c := range []struct {
			written, outcome string
			cards            int
		}{
			{"```json\n" + `{"name":"exchange_get","arguments":{"id":14}}` + "\n```", "denied", 1},
			{"<tool_call>\n<function=exchange_get>\n<parameter=id>\n14\n</parameter>\n</function>\n</tool_call>", "denied", 1},
			{"<function=url_encode><parameter=content>14</parameter></function>", "ok", 0},
			{`{"name":"http1_request","parameters":{}}`, "blocked", 0}, // which is not on offer
		} {
			r.says(say{text: c.written})
			if rec := r.turn("go"); rec.outcomes() != c.outcome || len(rec.cards) != c.cards || rec.text != "done" {
				t.Errorf("in the mode %q, %s gives %+v", mode, c.written, rec)
			}
		}
	}
}

func TestACallThatIsOnlyShownIsNotRunAndSaysSo(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	const shown = `You could try {"name":"url_encode","arguments":{"content":"a"}}`
	r.says(say{text: shown}, say{text: `It returns {"name":"bob","arguments":[]}`})
	rec := r.turn("how?")
	wantIn(t, strings.Join(rec.notices, ""), "url_encode", "nothing was run")
	if other := r.turn("and?"); rec.text != shown || len(rec.results) > 0 || len(other.notices) > 0 {
		t.Errorf("%+v, %+v", rec, other)
	}
}

func TestTextBeforeALoneClosingTagIsNoPartOfTheAnswer(t *testing.T) {
	t.Parallel()
	r := newSavedRig(t)
	r.says(say{text: "Let me ponder.\n</think>\n\nNine."})
	r.turn("how many?")
	_, chat := r.restarted()
	exported, err := chat.Export(t.Context(), false)
	r.must(err)
	for _, text := range []string{r.next(r.chat), r.next(chat), exported} {
		wantIn(t, text, "Nine.")
		wantNotIn(t, text, "ponder", "think>")
	}
	wantIn(t, r.past(chat), "Delta:Let me ponder.\n Reasoning:true Restart:true")
}
