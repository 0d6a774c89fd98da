package agent

import (
	"sync"

	"belay/agent/internal/backend"
	"belay/privacy"
)

// A voice holds the author of a chat's replies, made on first use.
type voice struct {
	once   sync.Once
	author *privacy.Author
}

// model returns the only author whose words may go back into this chat unredacted.
func (c *Chat) model() *privacy.Author {
	c.voice.once.Do(func() { c.voice.author = c.agent.known.NewAuthor() })
	return c.voice.author
}

// addressTo has the parts redacted afresh for a new backend, which did not write the earlier replies.
func (c *Chat) addressTo(backendName string) {
	if c.model().UseBackend(backendName) {
		c.redactAfresh()
	}
}

func (c *Chat) redactAfresh() {
	for _, p := range c.parts {
		p.redactedBy = nil
	}
}

// echo returns what a backend wrote in this chat. The built-in rules quote the store, so theirs is redacted like traffic.
func (c *Chat) echo(words privacy.Words, by author, r *privacy.Redactor) privacy.Clean {
	if by.NoModel {
		return words.Redacted(r)
	}
	return c.model().Echo(words, r)
}

func replyOf(reply backend.Reply, by author) privacy.Reply {
	written := privacy.Reply{Backend: by.backend, Text: reply.Text}
	for _, call := range reply.Calls {
		written.Calls = append(written.Calls, privacy.Call{ID: call.ID, Name: call.Name, Arguments: call.Arguments})
	}
	return written
}
