package wire

import (
	"slices"
	"strings"
	"unicode"

	"belay/agent/internal/backend"
	"belay/agent/internal/backend/prose"
)

// The tags that models put around their reasoning, in the same order.
var (
	thinkOpeners = []string{"<think>", "[THINK]", "<thinking>", "<thought>", "<seed:think>"}
	thinkClosers = []string{"</think>", "[/THINK]", "</thinking>", "</thought>", "</seed:think>"}
)

// A call's arguments may hold any tag between these.
var (
	valueOpeners = []string{"<parameter=", "<arg_value>"}
	valueClosers = []string{"</parameter>", "</arg_value>"}
)

var (
	thinkMarks = slices.Concat(thinkOpeners, thinkClosers)
	allMarks   = slices.Concat(thinkMarks, valueOpeners, valueClosers)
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

// thinkTags takes reasoning out of the text, where a server leaves it when it does not know the model's tags.
// An opening tag counts only at the start. Many templates write that tag themselves, so that the reply has
// only the closing one: the text before it is then taken back, and passed on again as reasoning.
type thinkTags struct {
	state thinkState
	// noLoneTag says that the reasoning comes in another way, so that a lone closing tag is text.
	noLoneTag bool
	held      string // may be the start of a tag, which chunks can split
	closer    string // of the opening tag

	// While undecided:
	text    strings.Builder
	place   prose.Place
	inValue bool
}

func (t *thinkTags) split(text string, pass func(backend.Delta)) {
	text, t.held = t.held+text, ""
	for text != "" {
		switch t.state {
		case atStart:
			text = t.start(text)
		case inThought:
			text = t.thought(text, pass)
		case undecided:
			text = t.findLoneTag(text, pass)
		case pastThought:
			text = strings.TrimLeft(text, whiteSpace)
			if text != "" {
				t.state = inAnswer
			}
		case inAnswer:
			pass(backend.Delta{Text: text})
			return
		}
	}
}

// markAt returns the one of marks that text starts with, or else whether text may still become one.
func markAt(text string, marks []string) (mark string, tooShort bool) {
	for _, mark := range marks {
		if strings.HasPrefix(text, mark) {
			return mark, false
		}
		tooShort = tooShort || strings.HasPrefix(mark, text)
	}
	return "", tooShort
}

// start, like the steps below, returns the text that is left for the next state.
func (t *thinkTags) start(text string) string {
	trimmed := strings.TrimLeft(text, whiteSpace)
	mark, tooShort := markAt(trimmed, thinkMarks)
	switch opener := slices.Index(thinkOpeners, mark); {
	case len(text)-len(trimmed) > maxIndent || mark == "" && !tooShort:
		t.state = undecided
		return text
	case tooShort:
		t.held = text
		return ""
	case opener >= 0:
		t.state, t.closer = inThought, thinkClosers[opener]
	default:
		t.state = pastThought
	}
	return trimmed[len(mark):]
}

func (t *thinkTags) thought(text string, pass func(backend.Delta)) string {
	thought, rest, ended := strings.Cut(text, t.closer)
	if ended {
		t.state = pastThought
	} else if i := strings.LastIndexByte(thought, t.closer[0]); i >= 0 && strings.HasPrefix(t.closer, thought[i:]) {
		thought, t.held = thought[:i], thought[i:]
	}
	pass(backend.Delta{Text: thought, Reasoning: true})
	return rest
}

func (t *thinkTags) findLoneTag(text string, pass func(backend.Delta)) string {
	if t.noLoneTag {
		t.state = inAnswer
		return text
	}
	from := t.text.Len()
	for at := range len(text) {
		ends, tooShort := t.endsThought(text[at:])
		if ends != "" {
			t.state = pastThought
			pass(backend.Delta{Text: t.text.String(), Reasoning: true, Restart: from > 0})
			return text[at+len(ends):]
		}
		if tooShort {
			t.held = text[at:]
			break
		}
		t.text.WriteByte(text[at])
		t.place.Read(text[at : at+1])
	}
	pass(backend.Delta{Text: t.text.String()[from:], Tentative: true})
	return ""
}

// endsThought returns the closing tag that text starts with, unless the model only quotes or mentions it.
func (t *thinkTags) endsThought(text string) (closer string, tooShort bool) {
	if t.noLoneTag || text[0] != '<' && text[0] != '[' {
		return "", false
	}
	mark, tooShort := markAt(text, allMarks)
	switch {
	case mark == "":
		return "", tooShort
	case slices.Contains(valueOpeners, mark) || slices.Contains(valueClosers, mark):
		t.inValue = slices.Contains(valueOpeners, mark) && !t.place.Quoted()
	case t.inValue || t.place.Quoted() || t.place.InBlock():
	case slices.Contains(thinkOpeners, mark):
		t.noLoneTag = true // the next closing tag has this one
	case !inSentence(t.text.String()) || strings.HasPrefix(text[len(mark):], "\n"):
		return mark, false
	default:
		return "", text == mark // a line break may follow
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

func (t *thinkTags) flush(pass func(backend.Delta)) {
	pass(backend.Delta{Text: t.held, Reasoning: t.state == inThought})
}
