package tooltest

import (
	"context"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"belay/agent/events"
	"belay/agent/internal/backend"
	"belay/agent/internal/call"
	"belay/agent/internal/gate"
	"belay/agent/internal/mention"
	"belay/agent/internal/model"
	"belay/agent/internal/tools"
	"belay/agent/internal/tools/activecheck"
	"belay/agent/internal/toolset"
	"belay/internal/activity"
	"belay/internal/vault"
	"belay/privacy"
)

// pretendModel keeps what a chat would: what the model has read, and so which words are its own.
type pretendModel struct {
	author    *privacy.Author
	guard     *model.Guard
	explained vault.Explained
	outputs   []tools.Output // of this chat
	seen      []string       // in all chats
}

// A Result is all that one call led to.
type Result struct {
	Outcome  events.Outcome
	Text     string // as the tester reads it: with real hosts, and no legend
	ForModel string
	Suspects []privacy.Suspect // that the tripwire would ask about
	Cards    []*events.Card
	Notices  []string
}

// Approve answers a card.
func Approve(card *events.Card) { card.Decide(events.Approve) }

// Deny answers a card.
func Deny(card *events.Card) { card.Decide(events.Deny) }

// caller is the call.Caller of one call.
type caller struct {
	vault  *vault.Vault
	decide func(*events.Card)
	grants gate.Grants
	result Result
}

func (c *caller) Grants() *gate.Grants                                 { return &c.grants }
func (c *caller) Start(ctx context.Context) (*privacy.Redactor, error) { return c.vault.Redactor(ctx) }
func (c *caller) Slow(string)                                          {}

func (c *caller) Ask(ctx context.Context, card *events.Card, _ gate.Question) (call.Answer, error) {
	c.result.Cards = append(c.result.Cards, card)
	answer, _ := card.Put(ctx, c.decide)
	return call.Answer{Answer: answer}, nil
}

func (c *caller) Emit(event events.Event) {
	if notice, ok := event.(events.Notice); ok {
		c.result.Notices = append(c.result.Notices, notice.Text)
	}
}

// NewChat has the later calls come from a model that has read nothing yet.
func (b *Bench) NewChat() {
	b.model = pretendModel{
		author: b.Engagement.NewAuthor(), guard: model.NewGuard(b.Vault), explained: vault.Explained{}, seen: b.model.seen,
	}
}

// Call makes a call as a model would, and answers its cards with decide. Arguments that are a string are taken as they are.
func (b *Bench) Call(ctx context.Context, tool string, arguments any, decide func(*events.Card)) Result {
	b.Helper()
	written := b.encode(arguments)
	reply := privacy.Reply{Calls: []privacy.Call{{Name: tool, Arguments: written}}}
	author := b.model.author
	modelText := author.RecordReply(reply, author.Provenance(reply, b.Redactor())).Calls[0].Arguments
	return b.perform(tool, written, decide, func(c *call.Call) tools.Output { return c.Perform(ctx, modelText) })
}

// Check runs active checks as the tester's /check does. The method, if not empty, may be sent though it can change state.
func (b *Bench) Check(ctx context.Context, decide func(*events.Card), id int64, method string, checks ...string) Result {
	b.Helper()
	return b.Command(ctx, decide, activecheck.Name, map[string]any{"id": id, "checks": checks}, strings.Fields(method)...)
}

// Command makes a call as a command of the tester's does. The methods may be sent though they can change state.
func (b *Bench) Command(ctx context.Context, decide func(*events.Card), tool string, arguments any, methods ...string) Result {
	b.Helper()
	written := gate.Call{Arguments: b.encode(arguments), AllowedMethods: methods}
	return b.perform(tool, written.Arguments, decide, func(c *call.Call) tools.Output {
		return c.PerformForTester(ctx, written)
	})
}

func (b *Bench) encode(arguments any) string {
	if written, ok := arguments.(string); ok {
		return written
	}
	encoded, err := json.Marshal(arguments)
	b.Must(err)
	return string(encoded)
}

func (b *Bench) perform(tool, arguments string, decide func(*events.Card), perform func(*call.Call) tools.Output) Result {
	b.Helper()
	from := &caller{vault: b.Vault, decide: decide}
	runner := call.Runner{Catalogue: b.Catalogue, Gate: b.Gate, Vault: b.Vault, Users: b.Engagement.Users, Log: b.Log}
	c := runner.New(from, tool, arguments, activity.Record{})
	output := perform(c)
	text := b.read(output)
	c.Finish(text.String(), output.Exchanges)

	result := from.result
	result.Outcome = c.Outcome()
	result.Text = b.Vault.Reveal(text.String())
	result.ForModel = b.Last()
	result.Suspects = text.Suspects()
	return result
}

// read gives the model an output, which makes its stand-ins restorable. It returns the output without its legend.
func (b *Bench) read(output tools.Output) privacy.Clean {
	b.Helper()
	m, r := &b.model, b.Redactor()
	text, err := output.Redacted(b.Context(), r)
	b.Must(err)
	b.Must(m.guard.Deliver(b.Context(), m.author, text))
	message := backend.Message{Text: text, Exchanges: output.Exchanges}
	whole, explained, err := m.guard.WithLegend(b.Context(), r, message, m.explained)
	b.Must(err)
	b.Must(m.guard.Deliver(b.Context(), m.author, whole))
	maps.Copy(m.explained, explained)
	m.outputs = append(m.outputs, output)
	m.seen = append(m.seen, whole.String())
	return text
}

// Redactor returns the redactor of the mode in force.
func (b *Bench) Redactor() *privacy.Redactor {
	b.Helper()
	r, err := b.Vault.Redactor(b.Context())
	b.Must(err)
	return r
}

// Run makes a call, and approves its card if it has one.
func (b *Bench) Run(tool string, arguments any) Result {
	b.Helper()
	return b.Call(b.Context(), tool, arguments, Approve)
}

// Denied makes a call, and denies its card if it has one.
func (b *Bench) Denied(tool string, arguments any) Result {
	b.Helper()
	return b.Call(b.Context(), tool, arguments, Deny)
}

// Unasked is Run in a new chat, for a tool that must draw no card.
func (b *Bench) Unasked(tool string, arguments any) (forModel string, outcome events.Outcome) {
	b.Helper()
	b.NewChat()
	result := b.Denied(tool, arguments)
	if len(result.Cards) > 0 {
		b.Fatalf("%s drew a card: %+v", tool, result.Cards[0])
	}
	return result.ForModel, result.Outcome
}

// Ends is Run that checks the call's outcome, and parts of its text. It returns that text.
func (b *Bench) Ends(outcome events.Outcome, tool string, arguments any, parts ...string) string {
	b.Helper()
	result := b.Run(tool, arguments)
	if result.Outcome != outcome {
		b.Errorf("%s: %s, not %s: %s", tool, result.Outcome, outcome, result.Text)
	}
	b.WantIn(result.Text, parts...)
	return result.Text
}

// RefusedUnasked checks that a call fails before any card, and that Burp hears nothing of it.
func (b *Bench) RefusedUnasked(tool string, arguments any, parts ...string) {
	b.Helper()
	before := b.burpCalls()
	result := b.Run(tool, arguments)
	if len(result.Cards) > 0 || result.Outcome == events.OK || b.burpCalls() != before {
		b.Errorf("%s %v: %+v", tool, arguments, result)
	}
	b.WantIn(result.Text, parts...)
}

func (b *Bench) burpCalls() int {
	if b.Demo == nil {
		return 0
	}
	return len(b.Demo.Burp.Calls(""))
}

// Sends is Run for a call that has requests. It checks that Burp got exactly what the card showed.
func (b *Bench) Sends(tool string, arguments any) (card *events.Card, text string) {
	b.Helper()
	before := len(b.Demo.Burp.Sent())
	result := b.Run(tool, arguments)
	if len(result.Cards) != 1 || result.Outcome != events.OK {
		b.Fatalf("%s: %+v", tool, result)
	}
	card = result.Cards[0]
	sent := b.Demo.Burp.Sent()[before:]
	if len(sent) != len(card.Requests) {
		b.Fatalf("%s: Burp got %d requests", tool, len(sent))
	}
	for i, shown := range card.Requests {
		if shown.Bytes != string(sent[i].Request) || shown.Destination != sent[i].Target.String() {
			b.Errorf("%s: approved %q, sent %q", tool, shown.Bytes, sent[i].Request)
		}
	}
	return card, result.Text
}

// Attach shows the model an exchange as the tester's mention of it would, whatever the scope.
func (b *Bench) Attach(id int64) {
	b.Helper()
	b.read((&mention.Mentions{Store: b.Store, Scope: b.Engagement.Scope}).Exchange(id))
}

// Last returns the last text that the model got.
func (b *Bench) Last() string { return b.model.seen[len(b.model.seen)-1] }

// Find returns the first group of a pattern's first match in Last.
func (b *Bench) Find(pattern string) string {
	b.Helper()
	match := regexp.MustCompile(pattern).FindStringSubmatch(b.Last())
	if match == nil {
		b.Fatalf("%s is not in:\n%s", pattern, b.Last())
	}
	return match[1]
}

// Seen returns all the text that the model has got.
func (b *Bench) Seen() string { return strings.Join(b.model.seen, "\n") }

// RenderAgain returns this chat's results as the model would get them with its next request.
func (b *Bench) RenderAgain() string {
	b.Helper()
	var all strings.Builder
	for _, output := range b.model.outputs {
		text, err := output.Redacted(b.Context(), b.Redactor())
		b.Must(err)
		all.WriteString(text.String() + "\n")
	}
	return all.String()
}

// A Sample is a good call of a tool, and a part of its result.
type Sample struct {
	Arguments any
	Want      string
}

// TryEveryTool checks each tool of the family in the named package against its sample: the tool asks as its tier says,
// does nothing in Burp when denied, and works when approved.
// Only a tool that the attached extension cannot serve may lack a sample.
func (b *Bench) TryEveryTool(family string, samples map[string]Sample) {
	b.Helper()
	samples = maps.Clone(samples)
	at := slices.IndexFunc(b.families, func(f toolset.Family) bool { return f.Package == family })
	if at < 0 {
		b.Fatalf("package toolset does not list the family %s", family)
	}
	for _, entry := range b.Catalogue.List(b.Redactor()) {
		if !slices.ContainsFunc(b.families[at].Tools, func(t tools.Tool) bool { return t.Name == entry.Name }) {
			continue
		}
		b.NewChat()
		sample, sampled := samples[entry.Name]
		delete(samples, entry.Name)
		switch {
		case sampled:
			b.trySample(entry.Tool, sample)
		case entry.Unavailable == nil:
			b.Errorf("%s has no sample", entry.Name)
		default:
			b.RefusedUnasked(entry.Name, "{}", entry.Unavailable.Error())
		}
	}
	if len(samples) > 0 {
		b.Errorf("the family %s lacks %v", family, slices.Sorted(maps.Keys(samples)))
	}
}

func (b *Bench) trySample(tool gate.Tool, sample Sample) {
	b.Helper()
	before := b.burpCalls()
	result := b.Denied(tool.Name, sample.Arguments)
	switch {
	case tool.Tier != gate.Auto:
		if len(result.Cards) != 1 || result.Outcome != events.Denied || b.burpCalls() != before {
			b.Errorf("%s, denied: %+v", tool.Name, result)
		}
	case len(result.Cards) > 0:
		b.Errorf("%s asked", tool.Name)
	}
	b.Ends(events.OK, tool.Name, sample.Arguments, sample.Want)
}
