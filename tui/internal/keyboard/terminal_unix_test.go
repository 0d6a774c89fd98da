//go:build unix

package keyboard

import (
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/creack/pty"
	"golang.org/x/term"
)

// openTerminal returns the two ends of a terminal in raw mode.
func openTerminal(t testing.TB) (keys io.Writer, input *os.File) {
	outer, inner, err := pty.Open()
	if err == nil {
		_, err = term.MakeRaw(int(inner.Fd()))
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = outer.Close(), inner.Close() })
	return outer, inner
}

// readPaste writes input, which the terminal hands over a few kilobytes at a time, and checks that one paste comes of it.
func readPaste(t testing.TB, keys io.Writer, file *os.File, input, want string) {
	go func() { _, _ = io.WriteString(keys, input) }()
	var bursts []Burst
	reader := terminal{File: file, pasted: never, send: func(msg tea.Msg) { bursts = append(bursts, msg.(Burst)) }}
	if n, err := reader.Read(nil); n != 0 || err != nil || len(bursts) != 1 || bursts[0].Paste != want || len(bursts[0].Keys) > 0 {
		t.Fatalf("read %d bytes (%v) and %d bursts: %.80s", n, err, len(bursts), describe(bursts...))
	}
}

func TestAPasteOfManyReadsIsOne(t *testing.T) {
	keys, file := openTerminal(t)
	text := strings.Repeat("/mode off\r界\t\xff", 10_000)
	readPaste(t, keys, file, text, text)
	readPaste(t, keys, file, pasteStart+text+pasteEnd, text)
}

// BenchmarkPaste includes the pause that ends a burst.
func BenchmarkPaste(b *testing.B) {
	for _, megabytes := range []int{1, 4, 16} {
		text := strings.Repeat("a line of a log\r", megabytes<<20/16)
		for _, c := range [][2]string{{"marked", pasteStart + text + pasteEnd}, {"unmarked", text}} {
			b.Run(fmt.Sprintf("%s-%dMB", c[0], megabytes), func(b *testing.B) {
				keys, file := openTerminal(b)
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					readPaste(b, keys, file, c[1], text)
				}
			})
		}
	}
}
