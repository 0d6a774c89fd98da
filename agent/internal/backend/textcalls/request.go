package textcalls

import (
	"regexp"
	"slices"

	"belay/agent/internal/backend"
	"belay/internal/lazyregexp"
	"belay/privacy"
)

const howToCall = `

You can call the tools below. To call one, write this, with JSON that fits its schema:
<tool_call>{"name":"NAME","arguments":{...}}</tool_call>
You may write several calls. Then end your reply: the results come in the next message, in <tool_result> tags. ` +
	`Never write a result yourself.
These are your only tools, and this is the only way to call them.
`

// toolTags match the tags of calls and results, and the marks by which chat templates change the speaker.
var toolTags = lazyregexp.New(`(?i)^<(?:\s*/?\s*(?:tool_(?:call|result|response)|(?:start|end)_of_turn)|[|｜][\w▁]+[|｜]>)`)

// asText returns a request with no tools, calls or results, in which user and assistant alternate.
func asText(request backend.Request) backend.Request {
	if len(request.Tools) > 0 {
		parts := []privacy.Clean{request.System, privacy.Fixed(howToCall)}
		for _, tool := range request.Tools {
			parts = append(parts, privacy.Fixed("\n"), tool.Name, privacy.Fixed(": "), tool.Description,
				privacy.Fixed("\nSchema: "), tool.Schema.JSON(), privacy.Fixed("\n"))
		}
		request.System = privacy.Join(parts...)
	}
	var messages []backend.Message
	for _, m := range request.Messages {
		plain := backend.Message{Role: m.Role, Text: messageAsText(m), Exchanges: m.Exchanges}
		if m.Role == backend.Result {
			plain.Role = backend.User
		}
		if last := len(messages) - 1; last >= 0 && messages[last].Role == plain.Role {
			plain.Text = privacy.Join(messages[last].Text, privacy.Fixed("\n\n"), plain.Text)
			plain.Exchanges = slices.Concat(messages[last].Exchanges, plain.Exchanges)
			messages = messages[:last]
		}
		messages = append(messages, plain)
	}
	request.Messages, request.Tools = messages, nil
	return request
}

func messageAsText(m backend.Message) privacy.Clean {
	text := escapeTags(m.Text, toolTags(), privacy.Fixed("&lt;"))
	if m.Role == backend.Result {
		return privacy.Join(privacy.Fixed(`<tool_result name="`), escapeInJSON(m.CallName), privacy.Fixed("\">\n"),
			text, privacy.Fixed("\n</tool_result>"))
	}
	for _, call := range m.Calls {
		if text.String() != "" {
			text = privacy.Join(text, privacy.Fixed("\n"))
		}
		text = privacy.Join(text, privacy.Fixed(openTag+`{"name":"`), escapeInJSON(call.Name),
			privacy.Fixed(`","arguments":`), escapeInJSON(call.Arguments), privacy.Fixed("}"+closeTag))
	}
	return text
}

func escapeInJSON(text privacy.Clean) privacy.Clean {
	return escapeTags(text, toolTags(), privacy.Fixed(`\u003c`))
}

// escapeTags replaces the bracket that starts each match of tags, so that traffic cannot imitate a call or a speaker.
// All other markup stays as it is, since it is evidence.
func escapeTags(text privacy.Clean, tags *regexp.Regexp, bracket privacy.Clean) privacy.Clean {
	var parts []privacy.Clean
	plain := text.String()
	from := 0
	// The pattern is tried only at brackets: a search through a long chat would delay each request.
	for at := range len(plain) {
		if plain[at] == '<' && tags.MatchString(plain[at:]) {
			parts = append(parts, text.Slice(from, at-from), bracket)
			from = at + 1
		}
	}
	if from == 0 {
		return text
	}
	return privacy.Join(append(parts, text.Slice(from, len(plain)))...)
}
