package main

import (
	"fmt"
	"os"
	"time"

	"belay/tui/view"
)

const progressEvery = 100 * time.Millisecond

// progress reads a file and shows on stderr, if that is a terminal, how far it has come.
type progress struct {
	file        *os.File
	read, total int64
	terminal    bool
	drawn       bool
	last        time.Time
}

func newProgress(file *os.File) *progress {
	p := &progress{file: file, terminal: isTerminal(os.Stderr), last: time.Now()}
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
		p.total = info.Size()
	}
	return p
}

func (p *progress) Read(b []byte) (int, error) {
	n, err := p.file.Read(b)
	p.read += int64(n)
	if p.terminal && time.Since(p.last) >= progressEvery {
		p.erase()
		fmt.Fprint(os.Stderr, "importing: ", view.Size(int(p.read)))
		if p.total > 0 {
			fmt.Fprintf(os.Stderr, " of %s, %d%%", view.Size(int(p.total)), 100*p.read/p.total)
		}
		p.drawn, p.last = true, time.Now()
	}
	return n, err
}

func (p *progress) erase() {
	if p.drawn {
		fmt.Fprint(os.Stderr, "\r\x1b[K")
		p.drawn = false
	}
}
