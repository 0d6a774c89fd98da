package main

import (
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"belay/internal/screen"
	"belay/tui/view"
)

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// writeEscaped writes text as one line, with its control characters as visible escapes.
func writeEscaped(out io.Writer, text string) error {
	_, err := fmt.Fprintln(out, screen.Escape(text).Unstyled())
	return err
}

// warn writes one escaped line to standard error.
func warn(text string) { _ = writeEscaped(os.Stderr, "belay: "+text) }

func warnEach(texts []string) {
	for _, text := range texts {
		warn(text)
	}
}

// printError writes an error to standard error. Each of several joined errors gets a line of its own.
func printError(err error) {
	if joined, ok := err.(interface{ Unwrap() []error }); ok && strings.Contains(err.Error(), "\n") {
		for _, one := range joined.Unwrap() {
			printError(one)
		}
		return
	}
	warn("error: " + err.Error())
}

// printLine writes a line of the chat, as the screen would draw it, to standard error.
func printLine(line view.Line) {
	fmt.Fprintln(os.Stderr, screen.Join(line.Mark.Pad(view.Indent), line.Text))
	for _, below := range line.Below {
		fmt.Fprintln(os.Stderr, screen.Join(screen.Spaces(view.Indent), below))
	}
}

// A progressLine is a line on standard error that each update overwrites. It shows nothing unless that is a terminal.
type progressLine struct{ enabled, drawn bool }

func newProgressLine() *progressLine { return &progressLine{enabled: isTerminal(os.Stderr)} }

func (p *progressLine) show(text string) {
	if p.enabled {
		p.erase()
		fmt.Fprint(os.Stderr, text)
		p.drawn = true
	}
}

// erase must come before anything else is printed.
func (p *progressLine) erase() {
	if p.drawn {
		fmt.Fprint(os.Stderr, "\r\x1b[K")
		p.drawn = false
	}
}
