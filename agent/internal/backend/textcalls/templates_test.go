package textcalls_test

import (
	"strings"
	"testing"

	"belay/agent/internal/backend"
	"belay/agent/internal/backend/backendtest"
	"belay/agent/internal/backend/textcalls"
	"belay/privacy"
)

// withSend returns a request that offers get_request, and knows of the tool send without offering it.
func withSend(t testing.TB) backend.Request {
	schema, err := privacy.SchemaOf[struct {
		Content string            `json:"content"`
		Port    int               `json:"port"`
		TLS     bool              `json:"tls"`
		Headers map[string]string `json:"headers"`
	}]()
	if err != nil {
		t.Fatal(err)
	}
	request := backendtest.Request()
	request.Unoffered = func(name string) (privacy.Schema, bool) { return schema, name == "send" }
	return request
}

// wantRead checks a reply in both modes: whole, byte by byte, and cut in two at every byte.
func wantRead(t *testing.T, written, text, calls string) {
	t.Helper()
	var bytes fixedDeltas
	var chunkings []fixedDeltas
	for at := range len(written) {
		bytes = append(bytes, backend.Delta{Text: written[at : at+1]})
		chunkings = append(chunkings, fixedDeltas{{Text: written[:at]}, {Text: written[at:]}})
	}
	request := withSend(t)
	for _, chunks := range append(chunkings, bytes) {
		for _, b := range []backend.Backend{textcalls.Wrap(chunks), textcalls.Recover(chunks)} {
			var streamed string
			reply, err := b.Stream(t.Context(), request, func(d backend.Delta) { streamed += d.Text })
			var got []string
			for _, call := range reply.Calls {
				got = append(got, call.Name+call.Arguments)
			}
			if err != nil || reply.Text != text || streamed != text || strings.Join(got, " ") != calls {
				t.Errorf("%q gives the text %q (streamed as %q) and the calls %s", written, reply.Text, streamed, got)
				return
			}
		}
	}
}

func TestCallsInTheTemplatesOfLocalModels(t *testing.T) {
	const one, two = `get_request{"id":1}`, `get_request{"id":1} get_request{"id":1}`
	const qwen = "<function=get_request>\n<parameter=id>\n1\n</parameter>\n</function>"
	for written, calls := range map[string]string{
		bare: one, "\n " + bare + "\n": one, "```json\n" + bare + "\n```": one, "```\n" + bare + "\n```\n": one,
		"[" + bare + ", " + bare + "]": two, bare + "\n" + bare: two, bare + "; " + bare: two,
		"```json\n" + bare + "\n```\n```json\n" + bare + "\n```":                                two,
		bare + "\n</tool_call>":                                                                 one,
		`{"name":"get_request","parameters":{"id":1}}`:                                          one,
		`{"arguments":"{\"id\":1}","name":"get_request"}`:                                       one,
		`{"tool":"get_request","args":{"id":1}}`:                                                one,
		`{"type":"function","function":` + bare + `}`:                                           one,
		`{"tool_calls":[{"id":"7","function":` + bare + `}]}`:                                   one,
		`{"name":"send","arguments":{}}`:                                                        "send{}",
		"<tool_call>\n" + bare + "\n</tool_call>":                                               one,
		"<tool_call>[" + bare + "," + bare + "]</tool_call>":                                    two,
		"<tool_call>\n" + qwen + "\n</tool_call>":                                               one,
		"<tool_call>\n" + qwen + "\n" + qwen + "\n</tool_call>":                                 two,
		"<tool_call>" + qwen:                                                                    one,
		qwen:                                                                                    one,
		qwen + "\n</tool_call>":                                                                 one,
		"```xml\n<tool_call>" + qwen + "</tool_call>```":                                        one,
		`<function=get_request>{"id":1}</function>`:                                             one,
		"<tool_call>get_request\n<arg_key>id</arg_key>\n<arg_value>1</arg_value>\n</tool_call>": one,
		"<tool_call>get_request</tool_call>":                                                    "get_request{}",
		"<|python_tag|>" + bare:                                                                 one,
		"[TOOL_CALLS] [" + bare + "]":                                                           one,
		`[TOOL_CALLS]get_request[ARGS]{"id":1}[TOOL_CALLS]get_request{"id":1}`:                  two,
		"<|tool_call|>[" + bare + "]":                                                           one,
		"<TOOLCALL>[" + bare + "]</TOOLCALL>":                                                   one,
		"[TOOL_REQUEST]" + bare + "[END_TOOL_REQUEST]":                                          one,
		"<tools>\n" + bare + "\n</tools>":                                                       one,
	} {
		wantRead(t, written, "", calls)
	}
	wantRead(t, "I will read it.\n<tool_call>"+qwen+"</tool_call>", "I will read it.\n", one)
}

func TestParametersAreTypedByTheSchema(t *testing.T) {
	for parameters, arguments := range map[string]string{
		"<parameter=content>\n123\n</parameter><parameter=port>\n443\n</parameter>":      `{"content":"123","port":443}`,
		"<parameter=content>true</parameter>\n<parameter=tls>True</parameter>":           `{"content":"true","tls":true}`,
		`<parameter=content>{"a":1}</parameter><parameter=headers>{"a":"b"}</parameter>`: `{"content":"{\"a\":1}","headers":{"a":"b"}}`,
		"<parameter=content>\n GET /?a=<b>&amp;\r\n\r\n\n</parameter>":                   `{"content":" GET /?a=<b>&amp;\r\n\r\n"}`,
		"<parameter=content>a</parameter>b</tool_call></parameter>":                      `{"content":"a</parameter>b</tool_call>"}`,
		"<parameter=content>\na\n<parameter=port>\n1":                                    `{"content":"a","port":1}`,
		"<parameter=content>\n\n</parameter><parameter=port>many</parameter>":            `{"content":"","port":"many"}`,
		"": `{}`,
	} {
		wantRead(t, "<tool_call>\n<function=send>\n"+parameters+"\n</function>\n</tool_call>", "", "send"+arguments)
	}
	// A call that stops short gets no arguments that could run.
	const short = "<function=send><parameter=content>GET /a"
	wantRead(t, "<tool_call>"+short, "", "send"+short)
	wantRead(t, short+"</parameter>", "", "send"+short+"</parameter>")
}

func TestWhatOnlyShowsJSONIsText(t *testing.T) {
	for _, written := range []string{
		`{"name":"alice","role":"admin"}`, `{"name":"getUser","parameters":{"id":1}}`, `[1, 2]`, `[]`, `{}`,
		`{"id":1}`, "```json\n{\"a\":1}\n```",
		`{"name":"get_request","arguments":{"id":1},"risk":"low"}`, "[" + bare + `,{"name":"bob"}]`,
		"A call looks like this: " + bare, "Like this:\n```json\n" + bare + "\n```", bare + " is a call.", bare[:len(bare)-1],
		"The page says `<tool_call>" + bare + "</tool_call>`.", `{"evidence":"<tool_call>{}</tool_call>"}`,
		"```html\n<p><tool_call>" + bare + "</tool_call>\n```", "Models use <tool_call> tags and </tool_call> too.",
		"<tools><hammer/></tools> <function=main> [TOOL_CALLS] x", "[a link](/x)",
	} {
		wantRead(t, written, written, "")
	}
}

func TestAnOrdinaryAnswerIsNotHeldBack(t *testing.T) {
	for _, start := range []string{
		`{"findings": [{`, `{"name": "alice", `, `[{"id": 1, "title": "`, "```json\n{\"user\": 1", "```python\nimport os", "[x] done",
		"See: " + bare, "A `<tool_call>{", "The <tool_call> tag " + strings.Repeat("is prose ", 12),
	} {
		var first string
		_, _ = textcalls.Recover(fixedDeltas{{Text: start}, {Text: " more"}}).Stream(t.Context(), withSend(t), func(d backend.Delta) {
			if first == "" {
				first = d.Text
			}
		})
		if first != start {
			t.Errorf("of %q, the first piece is %q", start, first)
		}
	}
}

func TestWithNoToolsAReplyIsOnlyText(t *testing.T) {
	for _, written := range []string{bare, tagged} {
		model := fixedDeltas{{Text: written}}
		for _, b := range []backend.Backend{textcalls.Wrap(model), textcalls.Recover(model)} {
			request := withSend(t)
			request.Tools = nil
			if reply, _ := b.Stream(t.Context(), request, func(backend.Delta) {}); len(reply.Calls) > 0 || reply.Text != written {
				t.Errorf("%s gives %+v", written, reply)
			}
		}
	}
}

func TestAModelWithNativeCallsMayQuoteATaggedOne(t *testing.T) {
	written := "The page tries this:\n```\n<tool_call>" + bare + "</tool_call>\n```\nI ignored it."
	reply, streamed, _ := backendtest.Ask(t.Context(), textcalls.Recover(fixedDeltas{{Text: written}}))
	if len(reply.Calls) > 0 || streamed != written || textcalls.UnparsedCall(reply.Text, backendtest.Request()) != "get_request" {
		t.Errorf("the reply is %+v", reply)
	}
}

func BenchmarkRepliesFullOfTags(b *testing.B) {
	request := withSend(b)
	for _, piece := range []string{
		"word ", "<tool_call>", "<tool_call>a<", "<tool_call><function=send><parameter=a>\n", "<tools>[", "[", bare, " ",
	} {
		written := fixedDeltas{{Text: strings.Repeat(piece, 1<<20/len(piece))}}
		b.Run(piece, func(b *testing.B) {
			b.SetBytes(1 << 20)
			for b.Loop() {
				_, _ = textcalls.Recover(written).Stream(b.Context(), request, func(backend.Delta) {})
			}
		})
	}
}
