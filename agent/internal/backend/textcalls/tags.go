package textcalls

import (
	"strings"

	"belay/agent/internal/backend/markup"
	"belay/internal/lazyregexp"
)

const (
	openTag     = "<tool_call>"
	closeTag    = "</tool_call>"
	functionTag = "<function="
	fence       = "```"
	// fenceLine is bounded so that a streamFilter holds back little.
	fenceLine = fence + `\w{0,12}\s{0,8}`
	maxFence  = len(fence) + 12 + 8
	// lookAhead is how much of the text after a tag decides whether a call may start there.
	lookAhead = 96
)

// A tag is how a chat template marks calls. Models often leave the end out.
type tag struct{ open, end string }

var callTags = []tag{
	{openTag, closeTag},                      // Hermes, Qwen, GLM, and belay's own instructions
	{functionTag, closeTag},                  // Llama 3.1, and Qwen without its outer tag
	{"<|python_tag|>", "<|eom_id|>"},         // Llama 3
	{"[TOOL_CALLS]", "</s>"},                 // Mistral
	{"<|tool_call|>", "<|/tool_call|>"},      // Granite, Phi
	{"<TOOLCALL>", "</TOOLCALL>"},            // Nemotron
	{"[TOOL_REQUEST]", "[END_TOOL_REQUEST]"}, // LM Studio
	// Small models make these up from their templates.
	{"<tool_calls>", "</tool_calls>"},
	{"<function_call>", "</function_call>"},
	{"<tools>", "</tools>"},
}

var (
	// A fence with no language is as likely to end a block of code, so it is held back for parser.split to decide.
	trailingFence = lazyregexp.New("(?:" + fenceLine + "|``?)$")
	leadingFence  = lazyregexp.New(`^\s*(?:` + fenceLine + `)?`)
	callStart     = lazyregexp.New(`^\s*(?:[{[]|` + fence + `|` + functionTag + `|[\w.:-]+(?:[(>[]|\s*[{<]))`)
)

// nextTag advances position to the first tag that is not quoted, and returns where in text that is. If there is
// none, it stops at the end of text, or before a last few bytes that may be the start of one.
func nextTag(text string, position *markup.Position) (at int, found tag) {
	for ; at < len(text); at++ {
		if (text[at] == '<' || text[at] == '[') && !position.Quoted() {
			for _, t := range callTags {
				if strings.HasPrefix(text[at:], t.open) {
					return at, t
				}
				if strings.HasPrefix(t.open, text[at:]) {
					return at, tag{}
				}
			}
		}
		position.Advance(text[at : at+1])
	}
	return at, tag{}
}

// startsCall reports whether the text after a tag looks like a call, and not like prose about the tag.
func startsCall(afterTag string) bool {
	return callStart().MatchString(afterTag[:min(len(afterTag), lookAhead)])
}

// fenceStart returns where the fence, or the start of one, at the end of text begins.
func fenceStart(text string) int {
	return len(text) - len(trailingFence().FindString(text[max(0, len(text)-maxFence):]))
}

// cutPrefix is strings.CutPrefix, except that white space may stand before the prefix.
func cutPrefix(text, prefix string) (string, bool) {
	if rest, found := strings.CutPrefix(strings.TrimLeft(text, whiteSpace), prefix); found {
		return rest, true
	}
	return text, false
}

const whiteSpace = " \t\r\n"
