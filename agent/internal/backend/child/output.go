package child

import (
	"bytes"
	"strings"
	"sync"

	"github.com/charmbracelet/x/ansi"
)

const (
	keptLines = 40
	keptBytes = 16 << 10
)

// An outputTail keeps the end of what is written to it. It is safe for concurrent use.
type outputTail struct {
	mu   sync.Mutex
	kept []byte
}

func (o *outputTail) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.kept = append(o.kept, p...)
	if extra := len(o.kept) - keptBytes; extra > 0 {
		// The cut moves to the end of a word. Half a word could be half a key, which could not be recognised and hidden.
		o.kept = o.kept[extra:]
		o.kept = o.kept[bytes.IndexAny(o.kept, " \n")+1:]
	}
	return len(p), nil
}

func (o *outputTail) lines() (lines []string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	text := ansi.Strip(strings.ToValidUTF8(string(o.kept), "?"))
	for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
		line = strings.TrimSpace(line)
		if line != "" {
			lines = append(lines, line)
		}
	}
	return lines[max(0, len(lines)-keptLines):]
}
