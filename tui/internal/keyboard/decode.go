package keyboard

import (
	"iter"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	tea "github.com/charmbracelet/bubbletea"

	"belay/internal/lazyregexp"
)

const escape = 0x1b

// The forms of a key's escape sequence: the Linux console's function keys, CSI (which rxvt may end with $), and SS3.
var (
	wholeSequence = lazyregexp.New(`^\x1b(\[\[[A-E]|\[[0-?]{0,32}[$@-~]|O[@-~])`)
	cutSequence   = lazyregexp.New(`\x1b(\[[0-?]*|O)$`)
)

// decode yields each key in input, and false for an escape sequence that is no key of belay's.
func decode(input []byte) iter.Seq2[tea.KeyMsg, bool] {
	return func(yield func(tea.KeyMsg, bool) bool) {
		for rest := input; len(rest) > 0; {
			key, known, size := firstKey(rest)
			if !yield(key, known) {
				return
			}
			rest = rest[size:]
		}
	}
}

// firstKey reads an Esc before another key as Alt, unless that key is Esc too.
func firstKey(input []byte) (key tea.KeyMsg, known bool, size int) {
	key, known, size = plainKey(input)
	if key.Type != tea.KeyEsc || size > 1 || len(input) == 1 {
		return key, known, size
	}
	next, known, size := plainKey(input[1:])
	if next.Type == tea.KeyEsc {
		return key, true, 1
	}
	next.Alt = true
	return next, known, 1 + size
}

func plainKey(input []byte) (key tea.KeyMsg, known bool, size int) {
	if input[0] == escape {
		if sequence := wholeSequence().Find(input); sequence != nil {
			key, known = sequenceKey(string(sequence[1:]))
			return key, known, len(sequence)
		}
	}
	r, size := utf8.DecodeRune(input)
	return runeKey(r), true, size
}

func runeKey(r rune) tea.KeyMsg {
	if r <= unicode.MaxASCII && unicode.IsControl(r) {
		return tea.KeyMsg{Type: tea.KeyType(r)} // Bubble Tea numbers these keys by their bytes
	}
	return tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune{r}}
}

// The bits of a sequence's second number, less one.
const (
	withShift = 1 << iota
	withAlt
	withCtrl
)

// sequenceKey takes a sequence without its Esc, such as "[1;5C" for Ctrl+Right.
func sequenceKey(sequence string) (key tea.KeyMsg, known bool) {
	var numbers [3]int
	for i, field := range strings.SplitN(sequence[1:len(sequence)-1], ";", len(numbers)) {
		numbers[i], _ = strconv.Atoi(field) // one that is left out is 0
	}
	final, modifiers := sequence[len(sequence)-1:], max(0, numbers[1]-1)
	name := final
	switch {
	case strings.HasPrefix(sequence, "[["):
		name = sequence
	case final == "u":
		return modifiedKey(rune(numbers[0]), modifiers)
	case final == "~" && numbers[0] == 27:
		return modifiedKey(rune(numbers[2]), modifiers)
	case final == "R" && numbers[0] > 1: // a report of the cursor's place, and not F3
		return key, false
	case final == "^": // rxvt's way to say Ctrl
		name = strconv.Itoa(numbers[0])
		modifiers = withCtrl
	case final == "~":
		name = strconv.Itoa(numbers[0])
	}
	key.Type = namedKey(name, modifiers&withCtrl != 0)
	key.Alt = modifiers&withAlt != 0
	return key, key.Type != tea.KeyNull
}

// namedKey takes a sequence's last letter, or its number if it ends in a tilde. It returns tea.KeyNull for other keys.
func namedKey(name string, ctrl bool) tea.KeyType {
	either := func(plain, withCtrl tea.KeyType) tea.KeyType {
		if ctrl {
			return withCtrl
		}
		return plain
	}
	switch name {
	case "A":
		return either(tea.KeyUp, tea.KeyCtrlUp)
	case "B":
		return either(tea.KeyDown, tea.KeyCtrlDown)
	case "C":
		return either(tea.KeyRight, tea.KeyCtrlRight)
	case "D":
		return either(tea.KeyLeft, tea.KeyCtrlLeft)
	case "H", "1", "7":
		return either(tea.KeyHome, tea.KeyCtrlHome)
	case "F", "4", "8":
		return either(tea.KeyEnd, tea.KeyCtrlEnd)
	case "3":
		return tea.KeyDelete
	case "5":
		return tea.KeyPgUp
	case "6":
		return tea.KeyPgDown
	case "P", "11", "[[A":
		return tea.KeyF1
	case "Q", "12", "[[B":
		return tea.KeyF2
	case "R", "13", "[[C":
		return tea.KeyF3
	case "S", "14", "[[D":
		return tea.KeyF4
	case "15", "[[E":
		return tea.KeyF5
	case "17":
		return tea.KeyF6
	case "18":
		return tea.KeyF7
	}
	return tea.KeyNull
}

// modifiedKey reads a key that a terminal sends by its code, as "CSI code;modifiers u" or "CSI 27;modifiers;code ~".
// Bubble Tea has no Shift+Enter, so Enter with any modifier becomes Alt+Enter, which adds a line.
func modifiedKey(code rune, modifiers int) (key tea.KeyMsg, known bool) {
	const controlBits = 0x1f
	switch {
	case code == '\r':
		return tea.KeyMsg{Type: tea.KeyEnter, Alt: modifiers&(withShift|withAlt|withCtrl) != 0}, true
	case code <= 0 || code > unicode.MaxASCII || code == '\t' && modifiers != 0:
		return key, false
	case modifiers&withCtrl != 0 && unicode.IsLetter(code):
		code &= controlBits
	case modifiers&withShift != 0:
		code = unicode.ToUpper(code)
	}
	key = runeKey(code)
	key.Alt = modifiers&withAlt != 0
	return key, true
}
