package model

import (
	"context"
	"slices"
	"strings"
	"time"

	"belay/agent/events"
	"belay/agent/internal/backend"
	"belay/agent/internal/backend/fit"
	"belay/agent/internal/tools"
	"belay/privacy"
)

// A Prompt is what a model is asked.
type Prompt struct {
	History *History
	Profile string        // names the instructions; empty for the settings' own
	System  privacy.Clean // if set, it replaces the profile and belay's rules for chats

	// Orders, if set, follow the instructions. Briefing, if set, starts the first message. Neither is ever cut.
	Orders, Briefing tools.Rendering

	Catalogue *tools.Catalogue // nil for a question that is no part of a chat
	LookedUp  []string         // the tools on offer beyond those that are always offered
	MayCall   bool             // false: no tool is on offer this time

	MaxTokens int  // of the reply, if it is to be shorter than the settings allow
	LastTurn  bool // no message of the tester's follows this turn

	StopIfCrowded bool // if the history needs a summary first, Ask returns a CrowdedError

	// Check, if set, can stop the request each time before it is redacted.
	Check func(context.Context) error
	// BeforeRetry, if set, runs before the request is made again in another form.
	BeforeRetry func(context.Context) error
}

// isOneShot reports whether the request is likely to be the last that starts as it does, and so not worth a
// provider's cache. One without tools is a scan's or a tool's own. The last turn
// of a chat goes on only while it makes calls.
func (p Prompt) isOneShot() bool {
	const longLoop = 2
	return !p.MayCall || p.LastTurn && p.History.callingRounds() < longLoop
}

// A request is a prompt that is redacted and fitted for one backend.
type request struct {
	backend.Request
	access      Access
	by          Author
	redactor    *privacy.Redactor
	room        int // the bytes that its messages may have
	size        int // of all of it, in bytes
	window      window
	hash        digest // of the request
	historyHash digest // of the window before any cut; see attachOpaque

	schemaOf func(name string) (privacy.Schema, bool) // of any tool in the catalogue
}

// build redacts a prompt as things stand now, and fits it to the model's context.
func (a *Asker) build(ctx context.Context, m *Model, p Prompt) (request, error) {
	if err := m.Describe(ctx); err != nil {
		return request{}, err
	}
	redactor, err := a.Vault.Redactor(ctx)
	if err != nil {
		return request{}, err
	}
	r := request{access: m.Access(), redactor: redactor}
	r.by = Author{Info: r.access.Info, Backend: m.Name, Mode: redactor.Mode()}
	if p.History.author.UseBackend(r.by.fullName()) {
		p.History.Refresh() // this backend or model did not write the earlier replies
	}
	r.Request = backend.Request{
		System: p.System, Context: r.access.Context, Deterministic: a.Deterministic, MaxTokens: p.MaxTokens, Demands: r.access.demands,
	}
	if p.System.String() == "" {
		r.System, err = a.Profiles.instructions(p.Profile, redactor)
		if err != nil {
			return r, err
		}
	}
	if p.Orders != nil {
		r.System = privacy.Join(r.System, p.Orders(redactor))
	}
	var briefing privacy.Clean
	if p.Briefing != nil {
		briefing = p.Briefing(redactor)
	}
	var external []backend.Tool
	if p.Catalogue != nil {
		external = p.Catalogue.External(redactor)
		r.schemaOf = func(name string) (privacy.Schema, bool) { return p.Catalogue.Schema(name, redactor) }
	}
	if p.MayCall {
		r.Tools = p.Catalogue.Offered(redactor, p.LookedUp, m.Gauge.Context(r.Context))
	}
	r.OneShot = p.isOneShot()
	r.size = fit.Size(r.Request)
	r.room = m.Gauge.Room(r.Context, r.Limit(m.Settings.MaxTokens)) - r.size
	r.window, err = (&fitter{history: p.History, guard: a.Guard, redactor: redactor, briefing: briefing, room: r.room}).window(ctx)
	if err != nil {
		return r, err
	}
	r.Messages = r.window.messages
	r.size += fit.Size(backend.Request{Messages: r.Messages})
	r.attachOpaque(external)
	return r, nil
}

// withSchemas returns the request with the schemas that a call in its reply is read by. The SentLog keeps it without them.
func (r request) withSchemas() backend.Request {
	r.Unoffered = r.schemaOf
	return r.Request
}

// texts returns what the tripwire checks: all but what the model wrote.
func (r request) texts() []privacy.Clean {
	texts := []privacy.Clean{r.System} // a profile may hold a secret too
	for _, message := range r.Messages {
		if message.Role != backend.Assistant {
			texts = append(texts, message.Text)
		}
	}
	return texts
}

// sinceLastReply returns what the request adds to the model's last reply, for the audit log.
// With whole requests, that would grow with the square of a chat.
func (r request) sinceLastReply() string {
	texts := []string{r.System.String()}
	for _, m := range r.Messages {
		texts = append(texts, m.Text.String())
		if m.Role == backend.Assistant {
			texts = texts[:0]
		}
	}
	return strings.Join(texts, "\n\n")
}

// exchanges returns the ids of the exchanges that the request shows, in order.
func (r request) exchanges() (ids []int64) {
	for _, m := range r.Messages {
		ids = append(ids, m.Exchanges...)
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

func (r request) outgoing() events.Outgoing {
	to, sent := r.access.Backend, r.Request
	o := events.Outgoing{Time: time.Now(), Mode: r.by.Mode, To: r.by.destination(), Bytes: func() []byte { return to.Encode(sent) }}
	o.KeepsPersonal = r.redactor.KeepsPersonal() && o.Mode != privacy.Off
	o.LeftOut = r.window.leftOut.String()
	for _, message := range r.Messages {
		o.Messages = append(o.Messages, events.Message{Role: string(message.Role), Text: message.Text})
	}
	return o
}
