package keyboard

import (
	"bytes"
	"time"

	tea "github.com/charmbracelet/bubbletea"
)

// A console makes Bursts on Windows, where Bubble Tea reads key events rather than bytes, and no paste is marked.
type console struct {
	send func(tea.Msg) // the program's

	text  pendingInput
	timer *time.Timer
	keys  int // counts them, so that a timer that fired just before the latest is ignored
}

// A paused message says that no key has followed the one with this number.
type paused int

// filter is for tea.WithFilter. It holds back text until a pause or another key ends its burst.
func (c *console) filter(_ tea.Model, msg tea.Msg) tea.Msg {
	switch msg := msg.(type) {
	case paused:
		if int(msg) != c.keys {
			return nil
		}
		return c.take()
	case tea.KeyMsg:
		c.keys++
		switch {
		case isCharacter(msg): // Ctrl or Alt alone comes as a NUL
			c.hold(bytes.Trim([]byte(string(msg.Runes)), "\x00"))
		case isSpacing(msg):
			c.hold([]byte{byte(msg.Type)})
		default:
			burst := c.take()
			burst.Keys = append(burst.Keys, msg)
			return burst
		}
		return nil
	}
	return msg
}

func (c *console) hold(text []byte) {
	const consolePoll = 16 * time.Millisecond // how long Bubble Tea may take to see the next key
	c.text.add(text)
	if c.timer != nil {
		c.timer.Stop()
	}
	last := paused(c.keys)
	c.timer = time.AfterFunc(consolePoll+c.text.pause(), func() { c.send(last) })
}

// take counts any text with a line end as a paste, as that is the only way that a pasted line comes here.
func (c *console) take() Burst {
	text := c.text
	c.text = pendingInput{}
	if len(text.input) == 0 {
		return Burst{At: time.Now()}
	}
	return unmarked(text.input, text.began, func(input []byte) bool { return bytes.ContainsRune(input, '\r') })
}
