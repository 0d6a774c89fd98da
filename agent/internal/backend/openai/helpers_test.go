package openai

import (
	"encoding/json"
	"fmt"

	bt "belay/agent/internal/backend/backendtest"
)

var chatKind, responsesKind = bt.Kind(NewChat), bt.Kind(NewResponses)

const done = "data: [DONE]\n\n"

func event(delta string) string { return `data: {"choices":[{"delta":` + delta + "}]}\n\n" }

func says(text string) string {
	quoted, _ := json.Marshal(text)
	return event(`{"content":` + string(quoted) + `}`)
}

func finish(reason string) string {
	return fmt.Sprintf(`data: {"choices":[{"delta":{},"finish_reason":%q}]}`+"\n\n", reason)
}

// piece is one part of a call; which holds its index and id, if it has them.
func piece(which, name, arguments string) string {
	return event(fmt.Sprintf(`{"tool_calls":[{%s"function":{"name":%q,"arguments":%q}}]}`, which, name, arguments))
}
