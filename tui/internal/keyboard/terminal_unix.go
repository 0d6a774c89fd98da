//go:build unix

package keyboard

import (
	"errors"
	"os"
	"time"

	tea "github.com/charmbracelet/bubbletea"
	"golang.org/x/sys/unix"
)

// NewProgram is tea.NewProgram for a model that takes its input as Bursts.
// A command that the program runs on the terminal must be given os.Stdin.
func NewProgram(model tea.Model, options ...tea.ProgramOption) *tea.Program {
	input := &terminal{File: os.Stdin, isPaste: inTmuxBuffer}
	program := tea.NewProgram(model, append(options, tea.WithInput(input))...)
	input.send = program.Send
	return program
}

// CanSuspend reports whether a shell started belay as a job. If none did, as when belay is a pane's
// own command, the system drops the stop signal, and Bubble Tea would wait for ever to be continued.
func CanSuspend() bool {
	group, groupErr := unix.Getpgid(0)
	session, sessionErr := unix.Getsid(0)
	return groupErr == nil && sessionErr == nil && group != session
}

// A terminal reads the input, but is still a file to Bubble Tea, which therefore sets raw mode,
// waits for input, and stops reading while belay is suspended or an editor runs.
type terminal struct {
	*os.File
	isPaste pasteCheck
	send    func(tea.Msg)
	chunk   [16 << 10]byte

	longPasteAt time.Time // when the last long paste without marks seemed to end
}

// Read sends the next burst to the program, and leaves Bubble Tea's own parser nothing.
func (t *terminal) Read([]byte) (int, error) {
	var g pendingInput
	var err error
	for more := true; more; more = err == nil && t.hasInputWithin(g.pause()) {
		var n int
		n, err = t.File.Read(t.chunk[:])
		g.add(t.chunk[:n])
	}
	// A link that stalls can cut off the last line of a long paste, which alone would look typed.
	const longestStall = 2 * time.Second
	continuesPaste := g.began.Sub(t.longPasteAt) < longestStall
	if len(g.input)-g.from > maxTyped {
		t.longPasteAt = time.Now()
	}
	for _, burst := range split(g.input, g.began, func(input []byte) bool { return continuesPaste || t.isPaste(input) }) {
		t.send(burst)
	}
	return 0, err
}

// hasInputWithin uses select, since poll does not work on a terminal in macOS.
func (t *terminal) hasInputWithin(pause time.Duration) bool {
	fd := int(t.Fd())
	for deadline := time.Now().Add(pause); ; {
		var readable unix.FdSet
		readable.Set(fd)
		timeout := unix.NsecToTimeval(max(0, time.Until(deadline)).Nanoseconds())
		ready, err := unix.Select(fd+1, &readable, nil, nil, &timeout)
		if !errors.Is(err, unix.EINTR) {
			return ready > 0
		}
	}
}
