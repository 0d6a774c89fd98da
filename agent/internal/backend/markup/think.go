package markup

import (
	"slices"
	"strings"
	"unicode"

	"belay/agent/internal/backend"
)

// The tags that models put around their reasoning, in the same order.
var (
	thinkOpeners = []string{"<think>", "[THINK]", "<thinking>", "<thought>", "<seed:think>"}
	thinkClosers = []string{"</think>", "[/THINK]", "</thinking>", "</thought>", "</seed:think>"}
)

// These tags enclose the value of an argument in a call that is written as text. Such a value may hold any tag.
var (
	valueOpeners = []string{"<parameter=", "<arg_value>"}
	valueClosers = []string{"</parameter>", "</arg_value>"}
)

var (
	thinkTags = slices.Concat(thinkOpeners, thinkClosers)
	allTags   = slices.Concat(thinkTags, valueOpeners, valueClosers)
)

const (
	whiteSpace = " \t\r\n"
	// maxIndent is how much white space may stand before an opening tag.
	maxIndent = 64
)

type thinkState int

const (
	atStart     thinkState = iota
	inThought              // after an opening tag
	undecided              // in text that a lone closing tag would make reasoning
	pastThought            // in the white space after a closing tag
	inAnswer
)

// A ThinkSplitter takes reasoning out of a reply's text, where a server leaves it when it does not know the model's
// tags. An opening tag counts only at the start of the reply. Many chat templates write that tag themselves, so that
// the reply has only a lone closing tag: the text before it is then withdrawn, and emitted again as reasoning.
// The zero value is ready to use.
type ThinkSplitter struct {
	// NoLoneTag says that reasoning arrives in another way, so a lone closing tag is ordinary text.
	NoLoneTag bool

	state  thinkState
	held   string // text that may be the start of a tag, which can be split over pieces
	closer string // the closing tag that matches the opening tag

	// These fields are used in the state undecided.
	text     strings.Builder
	position Position
	inValue  bool
}

// Split takes the next piece of the text, and emits as much of it as is known not to be a tag.
func (t *ThinkSplitter) Split(text string, emit func(backend.Delta)) {
	text = t.held + text
	t.held = ""
	for text != "" {
		switch t.state {
		case atStart:
			text = t.readStart(text)
		case inThought:
			text = t.readThought(text, emit)
		case undecided:
			text = t.findLoneTag(text, emit)
		case pastThought:
			text = strings.TrimLeft(text, whiteSpace)
			if text != "" {
				t.state = inAnswer
			}
		case inAnswer:
			emit(backend.Delta{Text: text})
			return
		}
	}
}

// tagAt returns the tag that text starts with. If there is none, tooShort reports whether more text could complete
// one.
func tagAt(text string, tags []string) (tag string, tooShort bool) {
	for _, tag := range tags {
		if strings.HasPrefix(text, tag) {
			return tag, false
		}
		tooShort = tooShort || strings.HasPrefix(tag, text)
	}
	return "", tooShort
}

// readStart, like readThought and findLoneTag, handles one state and returns the text that is left for the next
// state.
func (t *ThinkSplitter) readStart(text string) string {
	trimmed := strings.TrimLeft(text, whiteSpace)
	tag, tooShort := tagAt(trimmed, thinkTags)
	opener := slices.Index(thinkOpeners, tag)
	switch {
	case len(text)-len(trimmed) > maxIndent || tag == "" && !tooShort:
		t.state = undecided
		return text
	case tooShort:
		t.held = text
		return ""
	case opener >= 0:
		t.state = inThought
		t.closer = thinkClosers[opener]
	default:
		t.state = pastThought
	}
	return trimmed[len(tag):]
}

func (t *ThinkSplitter) readThought(text string, emit func(backend.Delta)) string {
	thought, rest, ended := strings.Cut(text, t.closer)
	if ended {
		t.state = pastThought
	} else if i := strings.LastIndexByte(thought, t.closer[0]); i >= 0 && strings.HasPrefix(t.closer, thought[i:]) {
		thought, t.held = thought[:i], thought[i:]
	}
	emit(backend.Delta{Text: thought, Reasoning: true})
	return rest
}

func (t *ThinkSplitter) findLoneTag(text string, emit func(backend.Delta)) string {
	if t.NoLoneTag {
		t.state = inAnswer
		return text
	}
	from := t.text.Len()
	for at := range len(text) {
		ends, tooShort := t.endsThought(text[at:])
		if ends != "" {
			t.state = pastThought
			emit(backend.Delta{Text: t.text.String(), Reasoning: true, Restart: from > 0})
			return text[at+len(ends):]
		}
		if tooShort {
			t.held = text[at:]
			break
		}
		t.text.WriteByte(text[at])
		t.position.Advance(text[at : at+1])
	}
	emit(backend.Delta{Text: t.text.String()[from:], Tentative: true})
	return ""
}

// endsThought returns the closing tag that text starts with, unless the model only quotes or mentions it.
func (t *ThinkSplitter) endsThought(text string) (closer string, tooShort bool) {
	if t.NoLoneTag || text[0] != '<' && text[0] != '[' {
		return "", false
	}
	tag, tooShort := tagAt(text, allTags)
	switch {
	case tag == "":
		return "", tooShort
	case slices.Contains(valueOpeners, tag) || slices.Contains(valueClosers, tag):
		t.inValue = slices.Contains(valueOpeners, tag) && !t.position.Quoted()
	case t.inValue || t.position.Quoted() || t.position.InBlock():
	case slices.Contains(thinkOpeners, tag):
		t.NoLoneTag = true // The next closing tag belongs to this opening tag.
	case !inSentence(t.text.String()) || strings.HasPrefix(text[len(tag):], "\n"):
		return tag, false
	default:
		return "", text == tag // A line break may still follow the tag.
	}
	return "", false
}

// inSentence reports whether what follows text reads as a word of its last sentence.
func inSentence(text string) bool {
	if strings.HasSuffix(text, "'") || strings.HasSuffix(text, "(") {
		return true
	}
	word, spaced := strings.CutSuffix(text, " ")
	return spaced && word != "" && (unicode.IsLetter(rune(word[len(word)-1])) || strings.ContainsAny(word[len(word)-1:], ",:"))
}

// Flush emits the text that is still held back at the end of the reply.
func (t *ThinkSplitter) Flush(emit func(backend.Delta)) {
	emit(backend.Delta{Text: t.held, Reasoning: t.state == inThought})
}
