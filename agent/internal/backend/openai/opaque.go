package openai

import (
	"cmp"
	"encoding/json"
	"path"

	"github.com/tidwall/gjson"

	"belay/agent/internal/backend"
	"belay/agent/internal/backend/payload"
	"belay/internal/lazyregexp"
)

// placeholderSignature is the value that Google documents for a call that has lost its thought signature.
const placeholderSignature = "skip_thought_signature_validator"

// The services that carry Gemini's signatures, each in a place of its own.
const (
	google     = "google"
	vertex     = "vertex"
	openRouter = "openrouter"
)

// geminiFormat marks Gemini's signatures among OpenRouter's reasoning details.
const geminiFormat = "google-gemini-v1"

var signingGemini = lazyregexp.New(`^gemini-(?:[3-9]|\w+-latest)`)

// chatOpaque is what providers want back with a reply of Chat Completions.
type chatOpaque struct {
	Reasoning string            `json:"reasoning_content,omitempty"` // DeepSeek
	Details   []json.RawMessage `json:"reasoning_details,omitempty"` // OpenRouter
	// Extra holds Gemini's thought signatures, by the index of their call.
	Extra map[int]json.RawMessage `json:"extra_content,omitempty"`
	// SignedBy names, in a fallback, the service whose signature was dropped.
	SignedBy string `json:"signed_by,omitempty"`
}

// saveTo makes o the reply's opaque data. The reply's fallback says only which kinds of data there were.
func (o chatOpaque) saveTo(reply *payload.ReplyBuilder) {
	fallback := chatOpaque{SignedBy: o.signer()}
	if o.Reasoning != "" {
		fallback.Reasoning = payload.BlankReasoning
	}
	reply.Opaque = o.encode()
	reply.Fallback = fallback.encode()
	for _, detail := range o.Details {
		// Only Claude's reasoning has this format, or a signature beside its text.
		format := gjson.GetBytes(detail, "format").Str
		if format == "anthropic-claude-v1" || format != geminiFormat && gjson.GetBytes(detail, "signature").Str != "" {
			reply.Bound = true
		}
	}
}

func (o chatOpaque) encode() json.RawMessage {
	if data := payload.JSON(o); string(data) != "{}" {
		return data
	}
	return nil
}

// signer returns the service whose thought signature the data holds, or "".
func (o chatOpaque) signer() string {
	for _, extra := range o.Extra {
		for _, service := range []string{google, vertex} {
			if gjson.GetBytes(extra, service+".thought_signature").Exists() {
				return service
			}
		}
	}
	for _, detail := range o.Details {
		if gjson.GetBytes(detail, "format").Str == geminiFormat && gjson.GetBytes(detail, "data").Exists() {
			return openRouter
		}
	}
	return ""
}

// addPlaceholderSignature signs the first call, which is the only one that Gemini checks.
func (o *chatOpaque) addPlaceholderSignature(service string, first backend.PastCall) {
	if service != openRouter {
		extra := payload.Object{service: payload.Object{"thought_signature": placeholderSignature}}
		o.Extra = map[int]json.RawMessage{0: payload.JSON(extra)}
		return
	}
	o.Details = append(o.Details, payload.JSON(payload.Object{
		"type": "reasoning.encrypted", "format": geminiFormat, "index": 0, "id": first.ID.String(), "data": placeholderSignature,
	}))
}

// opaqueOfMessages returns the opaque data to send with each message. A server that gave reasoning or a signature
// with one reply may refuse a chat in which another reply lacks it, so placeholders fill the gaps.
func opaqueOfMessages(model string, request backend.Request) []chatOpaque {
	all := make([]chatOpaque, len(request.Messages))
	wantsReasoning := payload.NeedsReasoning(model, request)
	signer := ""
	for i, m := range request.Messages {
		if json.Unmarshal(m.Opaque, &all[i]) != nil {
			all[i] = chatOpaque{}
		}
		wantsReasoning = wantsReasoning || all[i].Reasoning != ""
		signer = cmp.Or(signer, all[i].SignedBy, all[i].signer())
	}
	if request.Demands.Signature || signingGemini().MatchString(path.Base(model)) {
		signer = cmp.Or(signer, google)
	}
	for i, m := range request.Messages {
		if wantsReasoning && m.Role == backend.Assistant {
			all[i].Reasoning = cmp.Or(all[i].Reasoning, payload.BlankReasoning)
		}
		if signer != "" && len(m.Calls) > 0 && all[i].signer() == "" {
			all[i].addPlaceholderSignature(signer, m.Calls[0])
		}
	}
	return all
}
