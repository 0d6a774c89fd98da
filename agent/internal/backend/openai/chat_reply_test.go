package openai

import (
	"net/http"
	"strings"
	"testing"

	"belay/agent/internal/backend"
	bt "belay/agent/internal/backend/backendtest"
)

func TestTextAndReasoning(t *testing.T) {
	for name, c := range map[string]struct {
		stream string
		want   bt.Outcome
	}{
		"pieces":            {says("caf") + says("é ✓"), bt.Outcome{Text: "café ✓"}},
		"reasoning_content": {event(`{"reasoning_content":"hm"}`) + says("so"), bt.Outcome{Text: "so", Reasoning: "hm"}},
		"reasoning":         {event(`{"content":null,"reasoning":"hm"}`) + says("so"), bt.Outcome{Text: "so", Reasoning: "hm"}},
		"both names":        {event(`{"reasoning":"hm","reasoning_content":"hm"}`), bt.Outcome{Reasoning: "hm"}},
		"refusal":           {event(`{"refusal":"No."}`), bt.Outcome{Text: "No."}},
		"comments": {strings.Repeat(": PROCESSING\n\n", 9000) + "event: message\n" + says("a") + "id: 2\ndata:\n\n",
			bt.Outcome{Text: "a"}},
		"CRLF and no space": {`data:{"choices":[{"delta":{"content":"a"}}]}` + "\r\n\r\n", bt.Outcome{Text: "a"}},
		"no choices":        {`data: {"choices":[]}` + "\n\n" + says("a"), bt.Outcome{Text: "a"}},
		"a null error":      {`data: {"error":null,"choices":[{"delta":{"content":"a"}}]}` + "\n\n", bt.Outcome{Text: "a"}},
		"talk of an error":  {says(`{"error":"x"}`), bt.Outcome{Text: `{"error":"x"}`}},
	} {
		t.Run(name, func(t *testing.T) {
			bt.Expect(t, chatKind.Serve(t, bt.Streams(c.stream, finish("stop"), done)), c.want)
		})
	}
}

func TestThinkTagsWhereverChunksSplitThem(t *testing.T) {
	for content, want := range map[string]bt.Outcome{
		"<think>a <b> </t</think>so <think>": {Reasoning: "a <b> </t", Text: "so <think>"},
		"<think>never ends </thi":            {Reasoning: "never ends </thi"},
		"the <think> tag":                    {Text: "the <think> tag"},
		"<thin":                              {Text: "<thin"},
		"<th>":                               {Text: "<th>"},
	} {
		for at := range len(content) {
			bt.Expect(t, chatKind.Serve(t, bt.Streams(says(content[:at]), says(content[at:]), finish("stop"))), want)
		}
	}
}

func TestCallsHoweverTheyAreSplit(t *testing.T) {
	const (
		a, b, a0, b0, b1 = `"id":"a",`, `"id":"b",`, `"index":0,"id":"a",`, `"index":0,"id":"b",`, `"index":1,"id":"b",`
		at0, at1         = `"index":0,`, `"index":1,`
		named, unnamed   = `a:get({"n":{}}) b:put({})`, `:get({"n":{}}) :put({})`
		head, tail       = `{"n":`, `{}}`
	)
	for name, c := range map[string]struct{ stream, want string }{
		"whole":       {piece(a0, "get", head+tail) + piece(b1, "put", "{}"), named},
		"index alone": {piece(a0, "get", head) + piece(at0, "", tail) + piece(b1, "put", "") + piece(at1, "", "{}"), named},
		"interleaved": {piece(a0, "get", head) + piece(b1, "put", "{") + piece(at0, "", tail) + piece(at1, "", "}"), named},
		"id and name repeated": {piece(a0, "get", head) + piece(a0, "get", tail) + piece(a0, "get", "") +
			piece(b1, "put", "{}"), named},
		"id alone":          {piece(a, "get", head) + piece(b, "put", "{}") + piece(a, "", tail), named},
		"id only at first":  {piece(a, "get", head) + piece("", "", tail) + piece(b, "put", "{}"), named},
		"one index":         {piece(a0, "get", head) + piece(at0, "", tail) + piece(b0, "put", "{}"), named},
		"late name":         {piece(a0, "", "") + piece(at0, "get", head+tail) + piece(b1, "put", "{}"), named},
		"no ids":            {piece(at0, "get", head+tail) + piece(at1, "put", "{}"), unnamed},
		"no ids, one index": {piece(at0, "get", head+tail) + piece(at0, "put", "{}"), unnamed},
		"no ids, no index":  {piece("", "get", head) + piece("", "", tail) + piece("", "put", "{}"), unnamed},
		"after a finish":    {piece(a0, "get", head+tail) + finish("tool_calls") + piece(b1, "put", "{}"), named},
		"in one chunk": {event(`{"tool_calls":[{"id":"a","function":{"name":"get","arguments":"{\"n\":{}}"}},` +
			`{"id":"b","function":{"name":"put","arguments":"{}"}}]}`), named},
	} {
		t.Run(name, func(t *testing.T) {
			b := chatKind.Serve(t, bt.Streams(says("Look."), c.stream, finish("stop"), done))
			bt.Expect(t, b, bt.Outcome{Text: "Look.", Calls: c.want})
		})
	}
}

func TestAnUnfinishedReplyKeepsItsTextAndHasNoCalls(t *testing.T) {
	const stopped = "stopped before its end"
	start := says("so far") + piece(`"id":"a",`, "get", "{}") + piece(`"id":"b",`, "get", `{"id":`)
	for name, c := range map[string]struct{ end, want string }{
		"closed":            {"", stopped},
		"done alone":        {done, stopped},
		"closed in a line":  {`data: {"choices":[{"del`, stopped},
		"finish error":      {finish("error") + done, stopped},
		"length":            {finish("length") + done, "length limit"},
		"filter":            {finish("content_filter") + done, "content policy"},
		"not JSON":          {"data: hello\n\n", "not Chat Completions JSON"},
		"error":             {`data: {"error":{"message":"boom"}}` + "\n\n", "with an error: boom"},
		"error as text":     {": ping\nevent: error\n" + `data: {"error":"boom"}` + "\n\n", "with an error: boom"},
		"error, no newline": {`data: {"error":{"message":"boom"}}`, "with an error: boom"},
		"error not first": {`data: {"id":"1","error":{"message":"boom"},"choices":[{"finish_reason":"error"}]}` + "\n\n",
			"with an error: boom"},
		"error after finish": {finish("stop") + `data: {"error":{"code":500}}` + "\n\n", "no reason given"},
	} {
		t.Run(name, func(t *testing.T) {
			bt.Expect(t, chatKind.Serve(t, bt.Streams(start, c.end)), bt.Outcome{Text: "so far", Err: c.want})
		})
	}
	t.Run("connection broken", func(t *testing.T) {
		bt.Expect(t, chatKind.Serve(t, func(w http.ResponseWriter, _ *http.Request) {
			bt.Send(w, start+`data: {"cho`)
			panic(http.ErrAbortHandler)
		}), bt.Outcome{Text: "so far", Err: stopped})
	})
}

func TestReplyLimit(t *testing.T) {
	const limit = "8 MiB limit"
	half := strings.Repeat("x", backend.MaxReply/2)
	for name, c := range map[string]struct {
		stream string
		want   bt.Outcome
	}{
		"at it":       {says(half) + says(half), bt.Outcome{Text: half + half}},
		"a byte over": {says(half) + says(half+"x"), bt.Outcome{Text: half, Err: limit}},
		"reasoning":   {says(half) + event(`{"reasoning":"x`+half+`"}`), bt.Outcome{Text: half, Err: limit}},
		"arguments":   {says(half) + piece("", "get", half), bt.Outcome{Text: half, Err: limit}},
		"empty calls": {event(`{"tool_calls":[` + strings.Repeat(`{"function":{"name":"x"}},`, 70_000) + `{}]}`),
			bt.Outcome{Err: limit}},
		"one line": {"data: " + strings.Repeat(half, 5), bt.Outcome{Err: limit}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			bt.Expect(t, chatKind.Serve(t, bt.Streams(c.stream, finish("stop"), done)), c.want)
		})
	}
}

func TestChatGivesOpaqueDataBack(t *testing.T) {
	const signature, detail = `{"google":{"thought_signature":"c2ln"}}`, `{"type":"reasoning.encrypted","data":"x","more":[1]}`
	b := chatKind.Serve(t, bt.Streams(event(`{"reasoning_content":"h","reasoning_details":[`+detail+`]}`),
		event(`{"reasoning_content":"m","reasoning_details":[{"text":"m"}]}`), piece(`"id":"a","extra_content":null,`, "get", "{}"),
		piece(`"id":"b","extra_content":`+signature+",", "get", "{}"), finish("stop")))
	reply := bt.Expect(t, b, bt.Outcome{Reasoning: "hm", Calls: "a:get({}) b:get({})"})
	bt.Holds(t, b.Encode(bt.AfterCalls(reply.Opaque)), `{"messages":[{"role":"system","content":"Be brief."},
		{"role":"user","content":"hi"},
		{"role":"assistant","content":"Look. Both.","reasoning_content":"hm",
			"reasoning_details":[`+detail+`,{"text":"m"}],"tool_calls":[
			{"id":"a","type":"function","function":{"name":"get","arguments":"{\"n\":1}"}},
			{"id":"b","type":"function","function":{"name":"get","arguments":"{}"},"extra_content":`+signature+`}]},
		{"role":"tool","tool_call_id":"a","content":"found"},{"role":"tool","tool_call_id":"b","content":""}]}`)

	plain := chatKind.Serve(t, bt.Streams(event(`{"reasoning_content":"hm"}`), finish("stop")))
	if reply := bt.Expect(t, plain, bt.Outcome{Reasoning: "hm"}); reply.Opaque != nil {
		t.Errorf("a reply without calls keeps %s", reply.Opaque)
	}
}
