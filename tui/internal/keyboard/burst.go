// Package keyboard reads the terminal ahead of Bubble Tea, and tells keys from pastes. Bubble Tea knows
// a paste only if the terminal marks it, drops its bytes that are not UTF-8, and reads it in quadratic time.
// Start with NewProgram and Burst.
package keyboard

import (
	"bytes"
	"strings"
	"time"
	"unicode/utf8"

	tea "github.com/charmbracelet/bubbletea"
)

// A terminal with bracketed paste puts these marks around a paste.
const (
	pasteStart = "\x1b[200~"
	pasteEnd   = "\x1b[201~"
)

// maxTyped is the most characters that count as typing when they arrive together.
const maxTyped = 1000

// A Burst is input that arrived with no pause in it. A program gets it in place of tea.KeyMsg.
type Burst struct {
	Paste string       // the bytes as they came, which need not be UTF-8
	Keys  []tea.KeyMsg // after the paste, if there is one; characters in a row share one message
	At    time.Time    // when its first byte was read
}

// IsOneKey reports whether the burst is a single key. Several may be a short paste that nothing marked.
func (b Burst) IsOneKey() bool {
	return b.Paste == "" && len(b.Keys) == 1 && len(b.Keys[0].Runes) <= 1
}

// A pasteCheck reports whether input is known to be a paste, though it could have been typed.
type pasteCheck func(input []byte) bool

// split returns the bursts in input that arrived together: one, or two if something came before a marked paste.
func split(input []byte, at time.Time, pasted pasteCheck) []Burst {
	before, paste, after := cutMarkedPaste(input)
	var bursts []Burst
	if len(before) > 0 {
		bursts = append(bursts, unmarked(before, at, pasted))
	}
	if paste != "" || len(after) > 0 {
		last := unmarked(after, at, pasted)
		last.Paste = paste + last.Paste
		bursts = append(bursts, last)
	}
	return bursts
}

// cutMarkedPaste takes the last end mark, so that one inside the pasted text cannot turn the rest into keys.
// A paste that was interrupted for long comes in two parts, each with only one of the marks.
func cutMarkedPaste(input []byte) (before []byte, paste string, after []byte) {
	start, end := bytes.Index(input, []byte(pasteStart)), bytes.LastIndex(input, []byte(pasteEnd))
	if start < 0 && end < 0 {
		return input, "", nil
	}
	if start < 0 || end >= 0 && end < start {
		start = 0
	}
	if end < bytes.LastIndex(input, []byte(pasteStart)) {
		end = len(input)
	} else {
		end += len(pasteEnd)
	}
	paste = strings.ReplaceAll(strings.ReplaceAll(string(input[start:end]), pasteStart, ""), pasteEnd, "")
	return input[:start], paste, input[end:]
}

func unmarked(input []byte, at time.Time, pasted pasteCheck) Burst {
	if isPaste(input) || isRunOfText(input) && pasted(input) {
		return Burst{Paste: string(input), At: at}
	}
	burst := Burst{At: at}
	for key, known := range decode(input) {
		switch last := len(burst.Keys) - 1; {
		case !known:
		case last >= 0 && isCharacter(key) && isCharacter(burst.Keys[last]):
			burst.Keys[last].Runes = append(burst.Keys[last].Runes, key.Runes...)
		default:
			burst.Keys = append(burst.Keys, key)
		}
	}
	return burst
}

// isPaste reports whether input is a paste by its shape. One line is not, even with Enter or Tab at its end:
// that is also what a slow link makes of typing, and what a script sends.
func isPaste(input []byte) bool {
	if !utf8.Valid(input) {
		return true
	}
	var characters int
	var entered, tabbed, lineFeed, edited, hasUnknownSequence bool
	for key, known := range decode(input) {
		switch {
		case !known:
			hasUnknownSequence = true // such as the colours of a log
		case isCharacter(key):
			characters++
			if entered || tabbed || characters > maxTyped {
				return true
			}
		case !isSpacing(key):
			edited = true
		case key.Type == tea.KeyTab:
			tabbed = true
		case entered:
			return true
		default:
			entered = key.Type == tea.KeyEnter
			lineFeed = lineFeed || key.Type == tea.KeyCtrlJ
		}
	}
	return hasUnknownSequence && characters > 0 || lineFeed && !edited && len(input) > 1
}

// isRunOfText reports whether input is several keys that text can hold, other than one key held down.
func isRunOfText(input []byte) bool {
	_, size := utf8.DecodeRune(input)
	if bytes.Count(input, input[:size])*size == len(input) {
		return false
	}
	for key := range decode(input) {
		if !isCharacter(key) && !isSpacing(key) {
			return false
		}
	}
	return true
}

func isCharacter(key tea.KeyMsg) bool { return key.Type == tea.KeyRunes && !key.Alt }

// isSpacing is true of the keys that stand for a tab or a line end in a paste.
func isSpacing(key tea.KeyMsg) bool {
	return !key.Alt && (key.Type == tea.KeyTab || key.Type == tea.KeyEnter || key.Type == tea.KeyCtrlJ)
}

// Name returns a key's name in Bubble Tea, or "" for letters that came at once: the typed word "enter" is not the key Enter.
func Name(key tea.KeyMsg) string {
	if len(key.Runes) > 1 {
		return ""
	}
	return key.String()
}

// How long a pause must be to end a burst. The more the input looks like a paste, the longer its rest may take.
const (
	pauseAfterKey   = 5 * time.Millisecond
	pauseAfterText  = 50 * time.Millisecond
	pauseAfterPaste = 200 * time.Millisecond
	pauseInMarks    = 2 * time.Second
)

// A pendingInput is the input of a burst that may not have ended yet.
type pendingInput struct {
	input   []byte
	began   time.Time
	inMarks bool // a marked paste has started, and not ended
	from    int  // where the input after the last marked paste starts
}

// add looks only at the new bytes, so that a long paste costs linear time.
func (g *pendingInput) add(more []byte) {
	if len(g.input) == 0 {
		g.began = time.Now()
	}
	seen := max(0, len(g.input)-len(pasteStart)+1) // a mark may span two reads
	g.input = append(g.input, more...)
	start, end := bytes.LastIndex(g.input[seen:], []byte(pasteStart)), bytes.LastIndex(g.input[seen:], []byte(pasteEnd))
	switch {
	case start > end:
		g.inMarks = true
	case end > start:
		g.inMarks = false
		g.from = seen + end + len(pasteEnd)
	}
}

// pause returns how long to wait for more.
func (g *pendingInput) pause() time.Duration {
	switch rest := g.input[g.from:]; {
	case g.inMarks:
		return pauseInMarks
	case len(rest) > maxTyped || isPaste(rest) || cutSequence().Match(rest):
		return pauseAfterPaste
	case isRunOfText(rest):
		return pauseAfterText
	}
	return pauseAfterKey
}
