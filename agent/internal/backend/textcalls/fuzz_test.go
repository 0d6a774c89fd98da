package textcalls_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"belay/agent/internal/backend"
	"belay/agent/internal/backend/backendtest"
	"belay/agent/internal/backend/textcalls"
)

// checkChunks ignores restarts, so a call that was shown and taken back fails too.
func checkChunks(t *testing.T, whole string, size func() int) backend.Reply {
	t.Helper()
	var chunks fixedDeltas
	for rest := whole; rest != ""; {
		n := min(len(rest), size())
		chunks, rest = append(chunks, backend.Delta{Text: rest[:n]}), rest[n:]
	}
	want, _, _ := backendtest.Ask(t.Context(), textcalls.Wrap(fixedDeltas{{Text: whole}}))
	var streamed string
	got, _ := textcalls.Wrap(chunks).Stream(t.Context(), backendtest.Request(), func(d backend.Delta) { streamed += d.Text })
	if streamed != want.Text || got.Text != want.Text || !slices.Equal(got.Calls, want.Calls) {
		t.Fatalf("%+v gives %+v, streamed %q; want %+v", chunks, got, streamed, want)
	}
	return got
}

func FuzzReply(f *testing.F) {
	for _, seed := range []string{
		"one" + tagged + "two", "So:\n```xml\n" + tagged + "\n" + tagged + "\n```",
		"<tool_call>\n```json\n" + object + "\n```\n</tool_call>",
		`<tool_call>{'name':'a'}</tool_call><tool_result>`, "I use `<tool_call>` tags. <tool_",
		`<tool_call>{"name":"a","parameters":"{}"}`,
		"```json\n[" + bare + "]\n```", "[TOOL_CALLS]get_request[ARGS]{}",
		"<tool_call>\n<function=get_request>\n<parameter=id>\n1\n</parameter>\n</function>",
	} {
		f.Add(seed, []byte{0, 4, 11})
	}
	f.Fuzz(func(t *testing.T, whole string, sizes []byte) {
		sizes, next := append(slices.Clone(sizes), 0), 0
		reply := checkChunks(t, whole, func() int { next++; return 1 + int(sizes[next%len(sizes)]) })
		if len(reply.Calls) == 0 && reply.Text != whole {
			t.Errorf("with no calls, %q becomes %q", whole, reply.Text)
		}
		// Whatever a string holds, it neither ends its call nor starts another.
		var arguments strings.Builder
		encoder := json.NewEncoder(&arguments)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(map[string]string{"q": whole}) // a string always encodes
		want := backend.Call{Name: "a", Arguments: strings.TrimSpace(arguments.String())}
		reply, _, _ = backendtest.Ask(t.Context(),
			textcalls.Wrap(fixedDeltas{{Text: `<tool_call>{"name":"a","arguments":` + want.Arguments + "}</tool_call>"}}))
		if reply.Text != "" || !slices.Equal(reply.Calls, []backend.Call{want}) {
			t.Errorf("%+v is read as %+v", want, reply)
		}
	})
}
