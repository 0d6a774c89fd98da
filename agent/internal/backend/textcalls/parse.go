package textcalls

import (
	"encoding/json"
	"strings"

	"belay/agent/internal/backend"
	"belay/agent/internal/backend/markup"
	"belay/internal/lazyregexp"
	"belay/privacy"
)

var (
	brokenCallName = lazyregexp.New(`(?:["']?name["']?\s*:\s*["']|` + functionTag + `)([\w.-]+)`)
	leadingName    = lazyregexp.New(`^\s*([\w.:-]+)\s*(?:\[ARGS\])?`)
)

// A parser finds the calls in a reply's text.
type parser struct {
	schemaOf     func(name string) (privacy.Schema, bool)
	askedForText bool // belay asked the model to write its calls
}

func (p parser) allExist(calls []backend.Call) bool {
	for _, call := range calls {
		if _, exists := p.schemaOf(call.Name); !exists {
			return false
		}
	}
	return true
}

// split returns a reply's text without its calls, and the calls.
func (p parser) split(reply string) (string, []backend.Call) {
	if calls, ok := p.untagged(reply); ok {
		return "", calls
	}
	s := splitter{parser: p, rest: reply}
	for s.rest != "" {
		s.step()
	}
	return s.text.String(), s.calls
}

// A splitter goes through a reply from tag to tag.
type splitter struct {
	parser
	rest     string
	position markup.Position
	text     strings.Builder
	calls    []backend.Call

	hasProse    bool // text is not blank
	inCallBlock bool // in a block of code that was opened for calls
}

func (s *splitter) keepText(text string) {
	s.text.WriteString(text)
	s.hasProse = s.hasProse || strings.TrimSpace(text) != ""
}

// step moves past the next tag, and past its calls if it has any.
func (s *splitter) step() {
	at, t := nextTag(s.rest, &s.position)
	if t.open == "" {
		at = len(s.rest)
	}
	before, after := s.rest[:at], s.rest[at+len(t.open):]
	if rest, ends := cutPrefix(before, fence); s.inCallBlock && ends {
		before = rest
		s.inCallBlock = false
	}
	// A model that writes a result itself has invented it, so the result and all that follows are dropped.
	if invented := inventedResult().FindStringIndex(before); invented != nil && len(s.calls) > 0 {
		before = before[:invented[0]]
		t = tag{}
		after = ""
	}
	prose, quoted := s.outsideBlock(before)
	if t.open != "" && !quoted && startsCall(after) {
		if calls, rest := s.tagged(t, after); len(calls) > 0 {
			s.keepText(prose)
			s.calls = append(s.calls, calls...)
			s.rest = rest
			s.inCallBlock = s.position.InBlock()
			return
		}
	}
	s.keepText(before + t.open)
	s.position.Advance(t.open)
	s.rest = after
}

var inventedResult = lazyregexp.New(`<tool_res(?:ult|ponse)|\[TOOL_RESULTS?\]`)

// outsideBlock returns the text before a tag, without a code fence that only wraps calls. A tag in any other block
// of code is quoted and is no call. So is a tag in a block that follows prose, unless the model was asked to write
// its calls as text.
func (s *splitter) outsideBlock(before string) (prose string, quoted bool) {
	if !s.position.InBlock() || s.inCallBlock {
		return before, false
	}
	prose = before[:fenceStart(before)]
	afterProse := s.hasProse || strings.TrimSpace(prose) != ""
	return prose, !strings.HasPrefix(before[len(prose):], fence) || afterProse && !s.askedForText
}

// tagged reads what follows a tag. Only in <tool_call> does a broken call, or one of an unknown tool, count:
// the model is then told what is wrong with it. The other tags could be anybody's markup.
func (p parser) tagged(t tag, text string) (calls []backend.Call, rest string) {
	if t.open == functionTag {
		name, _, _ := strings.Cut(text[:min(len(text), lookAhead)], ">")
		if _, exists := p.schemaOf(name); !exists {
			return nil, ""
		}
		call, rest, ok := p.function(text)
		if !ok {
			return []backend.Call{{Name: name, Arguments: functionTag + text}}, ""
		}
		rest, _ = cutPrefix(rest, t.end)
		return []backend.Call{call}, rest
	}
	body := text[len(leadingFence().FindString(text)):]
	fenced := strings.HasPrefix(strings.TrimLeft(text, whiteSpace), fence)
	calls, rest = p.callsInTag(body, t.open != openTag)
	if fenced {
		rest, _ = cutPrefix(rest, fence)
	}
	rest, ended := cutPrefix(rest, t.end)
	_, another := cutPrefix(rest, t.open)
	if another && !ended {
		rest = strings.TrimLeft(rest, whiteSpace)
	}
	switch {
	case t.open != openTag && !p.allExist(calls):
		return nil, ""
	case t.open != openTag, len(calls) > 0 && (ended || another || onlyFence(rest)):
		return calls, rest
	}
	return brokenCall(body)
}

// onlyFence reports whether text holds nothing but, perhaps, the end of a block of code.
func onlyFence(text string) bool {
	text, _ = cutPrefix(text, fence)
	return strings.TrimLeft(text, whiteSpace) == ""
}

// callsInTag reads the calls inside a tag. It returns none if they are broken. If exact, it takes only JSON with no unknown keys.
func (p parser) callsInTag(text string, exact bool) (calls []backend.Call, rest string) {
	calls, rest = callsInJSON(text, exact)
	if len(calls) > 0 {
		return calls, rest
	}
	if name := leadingName().FindStringSubmatch(text); name != nil {
		after := text[len(name[0]):]
		if value, rest, isJSON := leadingJSON(after); isJSON { // Mistral's form
			return []backend.Call{{Name: name[1], Arguments: value.Raw}}, rest
		}
		if exact {
			return nil, text
		}
		return p.keysAndValues(name[1], after)
	}
	if exact {
		return nil, text
	}
	for rest = text; ; {
		inside, found := cutPrefix(rest, functionTag)
		if !found {
			return calls, rest
		}
		call, after, ok := p.function(inside)
		if !ok {
			return nil, text
		}
		calls = append(calls, call)
		rest = after
	}
}

// brokenCall turns unreadable content of <tool_call> into a call that cannot run, so that the model is told what is
// wrong. It returns no call if the content is prose after all.
func brokenCall(text string) (calls []backend.Call, rest string) {
	body, _, _ := strings.Cut(text, openTag)
	body, _, closed := strings.Cut(body, closeTag)
	if !closed && !strings.HasPrefix(body, "{") && !strings.HasPrefix(body, functionTag) {
		return nil, ""
	}
	call := backend.Call{Arguments: body}
	if name := brokenCallName().FindStringSubmatch(body); name != nil && !json.Valid([]byte(body)) {
		call.Name = name[1]
	}
	return []backend.Call{call}, strings.TrimPrefix(text[len(body):], closeTag)
}
