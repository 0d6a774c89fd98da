package openai

import (
	"encoding/json"
	"reflect"
	"testing"

	bt "belay/agent/internal/backend/backendtest"
	"belay/config"
	"belay/privacy"
)

func TestReasoningFragmentsAreMergedIntoBlocks(t *testing.T) {
	for name, c := range map[string]struct{ fragments, want string }{
		"text, then its signature": {
			`[{"type":"t","index":0,"text":"a","signature":null},{"type":"t","index":0,"text":"b","format":"f"},
				{"type":"t","index":0,"signature":"s"},{"type":"t","index":0,"text":"","signature":""}]`,
			`[{"type":"t","index":0,"text":"ab","format":"f","signature":"s"}]`,
		},
		"interleaved indexes": {
			`[{"type":"t","index":0,"text":"a"},{"type":"t","index":1,"text":"c"},{"type":"t","index":0,"text":"b"}]`,
			`[{"type":"t","index":0,"text":"ab"},{"type":"t","index":1,"text":"c"}]`,
		},
		"two types at one index": {
			`[{"type":"s","index":0,"summary":"a"},{"type":"s","index":0,"summary":"b"},
				{"type":"e","index":0,"data":"x"},{"type":"e","index":0,"data":"y"}]`,
			`[{"type":"s","index":0,"summary":"ab"},{"type":"e","index":0,"data":"xy"}]`,
		},
		"two signed blocks at one index": {
			`[{"index":0,"text":"a"},{"index":0,"signature":"s"},{"index":0,"text":"b"},{"index":0,"signature":"t"}]`,
			`[{"index":0,"text":"a","signature":"s"},{"index":0,"text":"b","signature":"t"}]`,
		},
		"two ids at one index": {
			`[{"index":0,"id":"a","data":"x"},{"index":0,"id":"b","data":"y"}]`,
			`[{"index":0,"id":"a","data":"x"},{"index":0,"id":"b","data":"y"}]`,
		},
		"no index": {
			`[{"type":"t","text":"a"},{"type":"t","text":"b"},{"type":"e","data":"x"},{"type":"e","data":"y"},{"type":"t","text":"c"}]`,
			`[{"type":"t","text":"ab"},{"type":"e","data":"x"},{"type":"e","data":"y"},{"type":"t","text":"c"}]`,
		},
	} {
		var fragments []json.RawMessage
		var merger detailMerger
		var got, want any
		_ = json.Unmarshal([]byte(c.fragments), &fragments)
		for _, fragment := range fragments {
			merger.add(fragment)
		}
		whole, _ := json.Marshal(merger.merged())
		if json.Unmarshal(whole, &got) != nil || json.Unmarshal([]byte(c.want), &want) != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s gives %s", name, whole)
		}
	}
}

func TestGeminiGetsAPlaceholderOnTheFirstUnsignedCall(t *testing.T) {
	const placeholder = `,"extra_content":{"google":{"thought_signature":"skip_thought_signature_validator"}}`
	for model, extra := range map[string]string{"models/gemini-3-pro": placeholder, "gemini-2.5-pro": "", "qwen3": ""} {
		b := chatKind.Connect(t, config.Backend{BaseURL: "https://llm.example/v1", Model: model})
		bt.Holds(t, b.Encode(bt.AfterCalls(nil)), `{"messages":[{"role":"system","content":"Be brief."},{"role":"user","content":"hi"},
			{"role":"assistant","content":"Look. Both.","tool_calls":[
				{"id":"a","type":"function","function":{"name":"get","arguments":"{\"n\":1}"}`+extra+`},
				{"id":"b","type":"function","function":{"name":"get","arguments":"{}"}}]},
			{"role":"tool","tool_call_id":"a","content":"found"},{"role":"tool","tool_call_id":"b","content":""}]}`)
	}
}

func TestEachMessageGoesBackWithItsPhase(t *testing.T) {
	const reasoning = `{"type":"reasoning","encrypted_content":"x"}`
	b := responsesKind.Serve(t, bt.Streams(item(reasoning), wrote("Looking."), item(`{"type":"message","phase":"commentary"}`),
		wrote("Found."), item(`{"type":"message","phase":"final_answer"}`), ended("completed", "")))
	reply := bt.Expect(t, b, bt.Outcome{Text: "Looking.\n\nFound."})
	request := bt.AfterCalls(reply.Opaque)
	request.Messages = request.Messages[:2]
	request.Messages[1].Text, request.Messages[1].Calls = privacy.Fixed("Looking.\n\nFound [REDACTED]."), nil
	const question, answers = `{"type":"message","role":"user","content":"hi"},`, `
		{"type":"message","role":"assistant","content":"Looking.","phase":"commentary"},
		{"type":"message","role":"assistant","content":"Found [REDACTED].","phase":"final_answer"}`
	bt.Holds(t, b.Encode(request), `{"input":[`+question+reasoning+`,`+answers+`]}`)
	request.Messages[1].Opaque = reply.Fallback
	bt.Holds(t, b.Encode(request), `{"input":[`+question+answers+`]}`)
}
