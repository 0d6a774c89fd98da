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

// Output keeps the end of what is written to it.
type Output struct {
	mu   sync.Mutex
	kept []byte
}

func (o *Output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.kept = append(o.kept, p...)
	if extra := len(o.kept) - keptBytes; extra > 0 {
		// Half a word could be half a key, which no one could then recognise and hide.
		o.kept = o.kept[extra:]
		o.kept = o.kept[bytes.IndexAny(o.kept, " \n")+1:]
	}
	return len(p), nil
}

func (o *Output) lines() (lines []string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	text := ansi.Strip(strings.ToValidUTF8(string(o.kept), "?"))
	for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, line)
		}
	}
	return lines[max(0, len(lines)-keptLines):]
}
