package model

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"belay/agent/internal/backend"
	"belay/agent/internal/tools"
	"belay/privacy"
)

// A History is the messages of one chat. It keeps them unredacted, so that a change of mode,
// or a secret that is learned later, covers them too. Only one goroutine may use it at a time.
type History struct {
	// author is the only one whose own text may go back into this history unredacted.
	author   *privacy.Author
	parts    []*part
	commands []Exhibit // what the tester has run since the last question; it goes with the next
	note     string    // what the tester wrote on the card of the call that is being answered

	last lastRequest
}

// A lastRequest is what the next request of a history keeps of the one before, so that both start alike.
type lastRequest struct {
	shrunk    int // the messages before this one are shrunk
	shrunkFor int // the room that made it so
	lead      *form
	leadBy    *privacy.Redactor
	leftOut   leftOut // as the tester knows it
}

// Len returns the number of messages.
func (h *History) Len() int { return len(h.parts) }

// Branch returns a history that starts with the first n messages of h. Adding to either leaves the other as it is.
// What the tester ran after those messages goes with the branch's next question.
func (h *History) Branch(n int) *History {
	n = min(n, len(h.parts))
	branch := &History{author: h.author, parts: slices.Clone(h.parts[:n]), last: h.last}
	branch.last.shrunk = min(h.last.shrunk, n)
	for _, p := range h.parts[n:] {
		branch.commands = append(branch.commands, p.commands...)
	}
	branch.commands = append(branch.commands, h.commands...)
	return branch
}

// Empty returns a history with nothing in it, for the same author.
func (h *History) Empty() *History { return &History{author: h.author} }

// Refresh has every message redacted again for the next request.
func (h *History) Refresh() {
	for _, p := range h.parts {
		p.redactedBy = nil
		if p.summary != nil {
			p.summary.redactedBy = nil
		}
	}
}

// A Question is a message of the tester's.
type Question struct {
	Text     string
	Attached []Exhibit
}

// AddQuestion adds a message of the tester's.
func (h *History) AddQuestion(q Question) {
	h.parts = append(h.parts, &part{
		role: backend.User, render: fixedMessage(privacy.Clean{}), words: words{typed: q.Text},
		exhibits: slices.Concat(h.commands, q.Attached), commands: h.commands,
	})
	h.commands, h.note = nil, ""
}

// addOwnQuestion adds a message of belay's.
func (h *History) addOwnQuestion(render Renderer) {
	h.parts = append(h.parts, &part{role: backend.User, render: render, kind: evidence})
}

func fixedMessage(text privacy.Clean) Renderer {
	return func(context.Context, *privacy.Redactor) (backend.Message, error) {
		return backend.Message{Role: backend.User, Text: text}, nil
	}
}

// AddCommand adds what a tool found that the tester ran with a command. The model gets it with their next message.
func (h *History) AddCommand(tool, typed string, output tools.Output) {
	render := output.Render
	output.Render = func(ctx context.Context, r *privacy.Redactor) (privacy.Clean, error) {
		text, err := render(ctx, r)
		return privacy.Format("The tester ran %s: %s", r.Text(strings.TrimSpace(tool+" "+typed)), text), err
	}
	h.commands = append(h.commands, Exhibit{Tag: privacy.Fixed("tool_output"), Output: output})
}

// AddNote keeps what the tester wrote on a card for as long as their messages, though the result that has it shrinks or goes.
func (h *History) AddNote(note string) { h.note = cmp.Or(note, h.note) }

// AddRemark puts belay's own word at the end of the newest message, which is a result that no request has had yet.
// A message of its own would pass for the tester's, and start another turn.
func (h *History) AddRemark(text string) {
	remarked := *h.parts[len(h.parts)-1] // other branches may share the part
	remarked.remark += "\n\nbelay: " + text
	remarked.redactedBy = nil
	h.parts[len(h.parts)-1] = &remarked
}

// unread returns the index of the first message that the model is to answer now: the question, or the first of the last results.
func (h *History) unread() int {
	i := h.lastRound()
	if h.parts[i].role == backend.Assistant {
		i++
	}
	return i
}

// lastRound returns the index of the last question or reply.
func (h *History) lastRound() int {
	i := len(h.parts) - 1
	for h.parts[i].role == backend.Result {
		i--
	}
	return i
}

// questionOf returns the question of the turn that a message belongs to.
func (h *History) questionOf(index int) *part {
	for h.parts[index].role != backend.User {
		index--
	}
	return h.parts[index]
}

// callingRounds counts the replies that made calls.
func (h *History) callingRounds() (rounds int) {
	for _, p := range h.parts {
		if len(p.calls) > 0 {
			rounds++
		}
	}
	return rounds
}

func countReplies(parts []*part) (replies int) {
	for _, p := range parts {
		if p.role == backend.Assistant {
			replies++
		}
	}
	return replies
}
