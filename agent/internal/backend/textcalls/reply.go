package textcalls

import (
	"cmp"
	"encoding/json"
	"regexp"
	"strings"

	"belay/agent/internal/backend"
)

const (
	openTag  = "<tool_call>"
	closeTag = "</tool_call>"
	fence    = "```"
	// fenceLine is bounded so that a screen holds back little.
	fenceLine = fence + `\w{0,12}\s{0,8}`
	maxFence  = len(fence) + 12 + 8
)

var (
	// A fence with no language is as likely to end a block of code, so split decides about it.
	trailingFence = regexp.MustCompile("(?:" + fenceLine + "|``?)$")
	leadingFence  = regexp.MustCompile(`^\s*(?:` + fenceLine + `)?`)
	// afterJSON is what may follow a call's JSON. A model may leave the closing tag out.
	afterJSON = regexp.MustCompile(`^\s*(?:` + fence + `\s*)?(?:` + closeTag + `|(` + openTag + `)|$)`)
	callName  = regexp.MustCompile(`["']?name["']?\s*:\s*["']([\w.-]+)`)
)

// A screen lets through the text that split will keep whatever follows. From the
// first opening tag on it lets nothing through, as only a whole reply can be split.
type screen struct {
	shown strings.Builder
	held  string
	shut  bool
}

func (s *screen) pass(chunk string) string {
	if s.shut {
		return ""
	}
	text := s.held + chunk
	end := strings.Index(text, openTag)
	if s.shut = end >= 0; !s.shut {
		if end = strings.LastIndexByte(text, '<'); end < 0 || !strings.HasPrefix(openTag, text[end:]) {
			end = len(text)
		}
	}
	end = fenceStart(text[:end])
	s.held = text[end:]
	s.shown.WriteString(text[:end])
	return text[:end]
}

// fenceStart returns where the fence, or the start of one, at the end of text begins.
func fenceStart(text string) int {
	return len(text) - len(trailingFence.FindString(text[max(0, len(text)-maxFence):]))
}

// split takes the calls out of a reply.
func split(reply string) (string, []backend.Call) {
	var text strings.Builder
	var calls []backend.Call
	inBlock, ownFence := false, false // in a block of code, and in one that was opened for calls
	for {
		before, after, found := strings.Cut(reply, openTag)
		if rest, ends := strings.CutPrefix(strings.TrimSpace(before), fence); ownFence && ends {
			before, ownFence, inBlock = rest, false, false
		}
		// A model that writes a result itself has imagined it, and all that follows.
		if said, _, imagined := strings.Cut(before, "<tool_result"); imagined && len(calls) > 0 {
			before, found = said, false
		}
		if !found {
			return text.String() + before, calls
		}
		inBlock = inBlock != (strings.Count(before, fence)%2 == 1)
		call, rest, isCall := readCall(after)
		if !isCall {
			text.WriteString(before + openTag)
			reply = after
			continue
		}
		if at := fenceStart(before); inBlock && strings.HasPrefix(before[at:], fence) {
			before, ownFence = before[:at], true
		}
		text.WriteString(before)
		calls, reply = append(calls, call), rest
	}
}

// readCall reads what follows an opening tag, unless that is prose about the tag.
func readCall(text string) (call backend.Call, rest string, isCall bool) {
	text = text[len(leadingFence.FindString(text)):]
	// The decoder knows where the JSON ends, even if a string in it holds a tag.
	decoder := json.NewDecoder(strings.NewReader(text))
	var written struct {
		Name                  string
		Arguments, Parameters json.RawMessage
	}
	if decoder.Decode(&written) == nil {
		rest = text[decoder.InputOffset():]
		if end := afterJSON.FindStringSubmatch(rest); end != nil {
			arguments := cmp.Or(unquoted(written.Arguments), unquoted(written.Parameters), "{}")
			return backend.Call{Name: written.Name, Arguments: arguments}, rest[len(end[0])-len(end[1]):], true
		}
	}
	body, _, _ := strings.Cut(text, openTag)
	body, _, closed := strings.Cut(body, closeTag)
	call.Arguments = body
	if name := callName.FindStringSubmatch(body); name != nil && !json.Valid([]byte(body)) {
		call.Name = name[1]
	}
	return call, strings.TrimPrefix(text[len(body):], closeTag), closed || strings.HasPrefix(body, "{")
}

// unquoted returns arguments, also if they were written as a string.
func unquoted(arguments json.RawMessage) (text string) {
	if json.Unmarshal(arguments, &text) != nil {
		return string(arguments)
	}
	return text
}
