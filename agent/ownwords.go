package agent

import (
	"sync"

	"belay/agent/internal/backend"
	"belay/privacy"
)

// A lazyAuthor is the author of a chat's replies, made on first use.
type lazyAuthor struct {
	once   sync.Once
	author *privacy.Author
}

// replyAuthor returns the only author whose words may go back into this chat unredacted.
func (c *Chat) replyAuthor() *privacy.Author {
	c.replies.once.Do(func() { c.replies.author = c.agent.engagement.NewAuthor() })
	return c.replies.author
}

// addressTo has the parts redacted afresh for a new backend or model, which did not write the earlier replies.
func (c *Chat) addressTo(reader author) {
	if c.replyAuthor().UseBackend(reader.fullName()) {
		c.redactAfresh()
	}
}

// fullName has the model too, since one backend can serve a local model and forward another.
func (a author) fullName() string { return a.backend + "\n" + a.Model }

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
	return c.replyAuthor().Echo(words, r)
}

func replyOf(reply backend.Reply, by author) privacy.Reply {
	written := privacy.Reply{Backend: by.fullName(), Text: reply.Text}
	for _, call := range reply.Calls {
		written.Calls = append(written.Calls, privacy.Call{ID: call.ID, Name: call.Name, Arguments: call.Arguments})
	}
	return written
}
