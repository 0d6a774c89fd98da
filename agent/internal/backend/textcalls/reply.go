package textcalls

import (
	"encoding/json"
	"regexp"
	"strings"

	"belay/agent/internal/backend"
	"belay/agent/internal/backend/markup"
	"belay/privacy"
)

var (
	brokenCallName = regexp.MustCompile(`(?:["']?name["']?\s*:\s*["']|` + functionTag + `)([\w.-]+)`)
	leadingName    = regexp.MustCompile(`^\s*([\w.:-]+)\s*(?:\[ARGS\])?`)
)

// A reader finds the calls in a reply's text.
type reader struct {
	schemaOf    func(name string) (privacy.Schema, bool)
	toldToWrite bool // belay asked the model to write its calls
}

func (r reader) allExist(calls []backend.Call) bool {
	for _, call := range calls {
		if _, exists := r.schemaOf(call.Name); !exists {
			return false
		}
	}
	return true
}

// split takes the calls out of a reply.
func (r reader) split(reply string) (string, []backend.Call) {
	if calls, ok := r.untagged(reply); ok {
		return "", calls
	}
	s := splitter{reader: r, rest: reply}
	for s.rest != "" {
		s.step()
	}
	return s.text.String(), s.calls
}

// A splitter goes through a reply from tag to tag.
type splitter struct {
	reader
	rest  string
	place markup.Position
	text  strings.Builder
	calls []backend.Call

	hasProse bool // text is not blank
	ownBlock bool // in a block of code that was opened for calls
}

func (s *splitter) keep(text string) {
	s.text.WriteString(text)
	s.hasProse = s.hasProse || strings.TrimSpace(text) != ""
}

func (s *splitter) step() {
	at, t := nextTag(s.rest, &s.place)
	if t.open == "" {
		at = len(s.rest)
	}
	before, after := s.rest[:at], s.rest[at+len(t.open):]
	if rest, ends := skip(before, fence); s.ownBlock && ends {
		before, s.ownBlock = rest, false
	}
	// A model that writes a result itself has imagined it, and all that follows.
	if imagined := imaginedResult.FindStringIndex(before); imagined != nil && len(s.calls) > 0 {
		before, t, after = before[:imagined[0]], tag{}, ""
	}
	said, quoted := s.outsideBlock(before)
	if t.open != "" && !quoted && startsCall(after) {
		if calls, rest := s.tagged(t, after); len(calls) > 0 {
			s.keep(said)
			s.calls, s.rest, s.ownBlock = append(s.calls, calls...), rest, s.place.InBlock()
			return
		}
	}
	s.keep(before + t.open)
	s.place.Advance(t.open)
	s.rest = after
}

var imaginedResult = regexp.MustCompile(`<tool_res(?:ult|ponse)|\[TOOL_RESULTS?\]`)

// outsideBlock returns the text before a tag, less a fence that only wraps calls. A tag in any other block of
// code is quoted. So is one in a block after prose, unless the model was told to write its calls.
func (s *splitter) outsideBlock(before string) (said string, quoted bool) {
	if !s.place.InBlock() || s.ownBlock {
		return before, false
	}
	said = before[:fenceStart(before)]
	afterProse := s.hasProse || strings.TrimSpace(said) != ""
	return said, !strings.HasPrefix(before[len(said):], fence) || afterProse && !s.toldToWrite
}

// tagged reads what follows a tag. Only in <tool_call> does a broken call, or one of an unknown tool, count:
// the model is then told what is wrong with it. The other tags could be anybody's markup.
func (r reader) tagged(t tag, text string) (calls []backend.Call, rest string) {
	if t.open == functionTag {
		name, _, _ := strings.Cut(text[:min(len(text), lookAhead)], ">")
		if _, exists := r.schemaOf(name); !exists {
			return nil, ""
		}
		call, rest, ok := r.function(text)
		if !ok {
			return []backend.Call{{Name: name, Arguments: functionTag + text}}, ""
		}
		rest, _ = skip(rest, t.end)
		return []backend.Call{call}, rest
	}
	body, fenced := text[len(leadingFence.FindString(text)):], strings.HasPrefix(strings.TrimLeft(text, whiteSpace), fence)
	calls, rest = r.body(body, t.open != openTag)
	if fenced {
		rest, _ = skip(rest, fence)
	}
	rest, ended := skip(rest, t.end)
	_, another := skip(rest, t.open)
	if another && !ended {
		rest = strings.TrimLeft(rest, whiteSpace)
	}
	switch {
	case t.open != openTag && !r.allExist(calls):
		return nil, ""
	case t.open != openTag, len(calls) > 0 && (ended || another || onlyFence(rest)):
		return calls, rest
	}
	return broken(body)
}

// onlyFence reports whether text holds nothing but, perhaps, the end of a block of code.
func onlyFence(text string) bool {
	text, _ = skip(text, fence)
	return strings.TrimLeft(text, whiteSpace) == ""
}

// body reads the calls inside a tag. It returns none if they are broken. If exact, it takes only JSON with no unknown keys.
func (r reader) body(text string, exact bool) (calls []backend.Call, rest string) {
	calls, rest = callsInJSON(text, exact)
	if len(calls) > 0 {
		return calls, rest
	}
	if name := leadingName.FindStringSubmatch(text); name != nil {
		after := text[len(name[0]):]
		if value, rest, isJSON := leadingJSON(after); isJSON { // Mistral's form
			return []backend.Call{{Name: name[1], Arguments: value.Raw}}, rest
		}
		if exact {
			return nil, text
		}
		return r.keysAndValues(name[1], after)
	}
	if exact {
		return nil, text
	}
	for rest = text; ; {
		inside, found := skip(rest, functionTag)
		if !found {
			return calls, rest
		}
		call, after, ok := r.function(inside)
		if !ok {
			return nil, text
		}
		calls, rest = append(calls, call), after
	}
}

// broken returns a call that cannot run for what stands in <tool_call>, unless that is prose after all.
func broken(text string) (calls []backend.Call, rest string) {
	body, _, _ := strings.Cut(text, openTag)
	body, _, closed := strings.Cut(body, closeTag)
	if !closed && !strings.HasPrefix(body, "{") && !strings.HasPrefix(body, functionTag) {
		return nil, ""
	}
	call := backend.Call{Arguments: body}
	if name := brokenCallName.FindStringSubmatch(body); name != nil && !json.Valid([]byte(body)) {
		call.Name = name[1]
	}
	return []backend.Call{call}, strings.TrimPrefix(text[len(body):], closeTag)
}
