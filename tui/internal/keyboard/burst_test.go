package keyboard

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	tea "github.com/charmbracelet/bubbletea"
)

func never([]byte) bool { return false }

// describe writes a paste in quotes, and each key by its name.
func describe(bursts ...Burst) string {
	var parts []string
	for _, burst := range bursts {
		if burst.Paste != "" {
			parts = append(parts, fmt.Sprintf("%q", burst.Paste))
		}
		for _, key := range burst.Keys {
			parts = append(parts, key.String())
		}
	}
	return strings.Join(parts, "|")
}

func TestKeysAreDecoded(t *testing.T) {
	for input, want := range map[string]string{
		"y": "y", "界": "界", "\ufffd": "\ufffd", "\r": "enter", "\n": "ctrl+j", "\t": "tab", "\x7f": "backspace", "\x03": "ctrl+c",
		"\x1b": "esc", "\x1b\x1b": "esc|esc", "\x1bb": "alt+b", "\x1b\r": "alt+enter", "\x1b\x7f": "alt+backspace",
		"\x1b[A": "up", "\x1bOB": "down", "\x1b[1;5C": "ctrl+right", "\x1b[1;3D": "alt+left", "\x1b\x1b[D": "alt+left",
		"\x1b[H": "home", "\x1b[4~": "end", "\x1b[1;5F": "ctrl+end", "\x1b[7^": "ctrl+home", "\x1b[3~": "delete",
		"\x1b[5~": "pgup", "\x1b[6~": "pgdown", "\x1bOP": "f1", "\x1b[12~": "f2", "\x1b[[C": "f3",
		"\x1bOS": "f4", "\x1b[14~": "f4", "\x1b[15~": "f5", "\x1b[[E": "f5", "\x1b[17~": "f6", "\x1b[18~": "f7",
		"one\x1b[13;2utwo": "one|alt+enter|two", "one\x1b[27;2;13~two": "one|alt+enter|two", "\x1b[13u": "enter",
		"\x1b[99;5u": "ctrl+c", "\x1b[32;2u": " ", "\x1b[27u": "esc",
		"\x1b[Z": "", "\x1b[I": "", "\x1b[24~": "", "\x1b[?1;2c": "", "\x1b[12;40R": "",
		// Typing that a slow link bunched, a key that is held down, and a script.
		"helo\x7flo there\r": "helo|backspace|lo there|enter", "jjjj": "jjjj", "/mo\t": "/mo|tab", "\t\r": "tab|enter",
		"\x15/quit\r": "ctrl+u|/quit|enter", "a\nb\x1b[A": "a|ctrl+j|b|up",
		strings.Repeat("\x1b[B", 2000): strings.Repeat("down|", 1999) + "down",
	} {
		if got := describe(split([]byte(input), time.Time{}, never)...); got != want {
			t.Errorf("%.40q gave %.80s, want %.80s", input, got, want)
		}
	}
}

func TestAnUnmarkedPasteIsKnownByItsShape(t *testing.T) {
	for _, input := range []string{
		"/unsafe on\r/mode off\r", "one\ntwo", "one\r\ntwo\r\n", "one\n", "one\r\n", "one\r\r", "\rone", "\none", "\r\r", "\r\n",
		"a\tb", "\ty", "caf\xe9", "\x1b[31mred\x1b[0m\r", "\x7f\x1b[A\r/mode off\r", strings.Repeat("z", maxTyped+1) + "\r",
	} {
		if got := describe(split([]byte(input), time.Time{}, never)...); got != fmt.Sprintf("%q", input) {
			t.Errorf("%.40q gave %.80s", input, got)
		}
	}
}

func TestALineIsAPasteIfThatIsKnown(t *testing.T) {
	for input, want := range map[string]string{"/unsafe on\r": `"/unsafe on\r"`, "de": `"de"`, "y": "y",
		"jjj": "jjj", "\x1b[Ax": "up|x"} {
		if got := describe(split([]byte(input), time.Time{}, func([]byte) bool { return true })...); got != want {
			t.Errorf("%q gave %s, want %s", input, got, want)
		}
	}
}

func TestAMarkedPasteKeepsEveryByte(t *testing.T) {
	marks := strings.NewReplacer("<", pasteStart, ">", pasteEnd)
	for input, want := range map[string]string{
		"<y>": `"y"`, "<>": "", "<\xff\x00\x03\ufffd>": fmt.Sprintf("%q", "\xff\x00\x03\ufffd"),
		"a<b>\r": `a|"b"|enter`, "<a><b>": `"ab"`,
		"<a>/mode off\r>": `"a/mode off\r"`, "<no end\r": `"no end\r"`, "no start\r>": `"no start\r"`, "a>b<c": `"abc"`,
	} {
		if got := describe(split([]byte(marks.Replace(input)), time.Time{}, never)...); got != want {
			t.Errorf("%q gave %s, want %s", input, got, want)
		}
	}
}

func TestTheWaitForMoreGrowsWithTheSignsOfAPaste(t *testing.T) {
	for input, want := range map[string]time.Duration{
		"y": pauseAfterKey, "jjj": pauseAfterKey, "\x1b": pauseAfterKey, "\x1b[A": pauseAfterKey, "one\r": pauseAfterText,
		"one\rtwo": pauseAfterPaste, "\xe7\x95": pauseAfterPaste, "\x1b[20": pauseAfterPaste,
		pasteStart + "one": pauseInMarks, pasteStart + "one\rtwo" + pasteEnd: pauseAfterKey,
	} {
		var g pendingInput
		for i := range len(input) {
			g.add([]byte{input[i]})
		}
		if got := g.pause(); got != want {
			t.Errorf("after %q it waits %v, want %v", input, got, want)
		}
	}
}

func TestAConsolesKeysBecomeBursts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		timers := make(chan tea.Msg, 1)
		c := console{send: func(msg tea.Msg) { timers <- msg }}
		for input, want := range map[string]string{"y": "y", "\r": "enter", "y\r": `"y\r"`, "a\rb": `"a\rb"`,
			"ab\x7f": "ab|backspace"} {
			var last tea.Msg
			for key := range decode([]byte(input)) {
				last = c.filter(nil, key)
			}
			for last == nil {
				last = c.filter(nil, <-timers)
			}
			if got := describe(last.(Burst)); got != want {
				t.Errorf("%q gave %s, want %s", input, got, want)
			}
		}
	})
}
