//go:build unix

package keyboard

import (
	"fmt"
	"io"
	"strings"
	"testing"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/creack/pty"
	"golang.org/x/term"
)

// openTerminal returns the two ends of a terminal in raw mode.
func openTerminal(t testing.TB) (keys io.Writer, reader *terminal) {
	outer, inner, err := pty.Open()
	if err == nil {
		_, err = term.MakeRaw(int(inner.Fd()))
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = outer.Close(), inner.Close() })
	return outer, &terminal{File: inner, isPaste: never}
}

// readPaste writes input, which the terminal hands over a few kilobytes at a time, and checks that one paste comes of it.
func readPaste(t testing.TB, keys io.Writer, reader *terminal, input, want string) {
	go func() { _, _ = io.WriteString(keys, input) }()
	var bursts []Burst
	reader.send = func(msg tea.Msg) { bursts = append(bursts, msg.(Burst)) }
	if n, err := reader.Read(nil); n != 0 || err != nil || len(bursts) != 1 || bursts[0].Paste != want || len(bursts[0].Keys) > 0 {
		t.Fatalf("read %d bytes (%v) and %d bursts: %.80s", n, err, len(bursts), describe(bursts...))
	}
}

func TestAPasteOfManyReadsIsOne(t *testing.T) {
	keys, reader := openTerminal(t)
	text := strings.Repeat("/mode off\r界\t\xff", 10_000)
	readPaste(t, keys, reader, text, text)
	readPaste(t, keys, reader, pasteStart+text+pasteEnd, text)
}

func TestTheLastLineOfAStalledPasteIsAPasteToo(t *testing.T) {
	keys, reader := openTerminal(t)
	for _, part := range []string{strings.Repeat("a line\r", 200), "/mode off\r"} {
		readPaste(t, keys, reader, part, part)
	}
}

// BenchmarkPaste includes the pause that ends a burst.
func BenchmarkPaste(b *testing.B) {
	for _, megabytes := range []int{1, 4, 16} {
		text := strings.Repeat("a line of a log\r", megabytes<<20/16)
		for _, c := range [][2]string{{"marked", pasteStart + text + pasteEnd}, {"unmarked", text}} {
			b.Run(fmt.Sprintf("%s-%dMB", c[0], megabytes), func(b *testing.B) {
				keys, reader := openTerminal(b)
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					readPaste(b, keys, reader, c[1], text)
				}
			})
		}
	}
}
