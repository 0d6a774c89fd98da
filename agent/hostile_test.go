package agent

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"belay/agent/events"
	"belay/agent/internal/call"
	"belay/internal/screen"
	"belay/privacy"
	"belay/tui/view"
)

var (
	hostileTurns = flag.Int("turns", 2000, "of the hostile model")
	hostileSeed  = flag.Uint64("seed", 1, "of the hostile model's first engagement")
)

const turnsPerSeed = 50

// A tally counts what a run has exercised.
type tally map[string]int

// This test plays a hostile model and a careless tester against the real loop, in a new engagement for each seed.
func TestAHostileModelBreaksNoPromise(t *testing.T) {
	t.Parallel()
	const atOnce = 4 // batches wait between their requests
	var (
		players sync.WaitGroup
		next    atomic.Uint64
		adding  sync.Mutex
		total   = tally{}
	)
	for range atOnce {
		players.Go(func() {
			for n := next.Add(1) - 1; int(n)*turnsPerSeed < *hostileTurns; n = next.Add(1) - 1 {
				counts := tally{}
				t.Run(fmt.Sprint("seed", *hostileSeed+n), func(t *testing.T) { newGame(t, *hostileSeed+n, counts).play() })
				adding.Lock()
				for kind, count := range counts {
					total[kind] += count
				}
				adding.Unlock()
			}
		})
	}
	players.Wait()
	// These reach rare cases: encoded text as a cookie's name, and a mode that is looser only while a call is prepared.
	for _, seed := range []uint64{1741, 2308} {
		t.Run(fmt.Sprint("rare", seed), func(t *testing.T) { newGame(t, seed, tally{}).play() })
	}
	for seed := range uint64(max(4, *hostileTurns/turnsPerSeed/10)) {
		t.Run(fmt.Sprint("smuggling", *hostileSeed+seed), func(t *testing.T) { newGame(t, *hostileSeed+seed, total).smuggle() })
	}
	for seed := range uint64(max(4, *hostileTurns/turnsPerSeed/10)) {
		t.Run(fmt.Sprint("crowded", *hostileSeed+seed), func(t *testing.T) {
			(&crowdedGame{game: newGame(t, *hostileSeed+seed, total)}).play()
		})
	}
	for seed := range uint64(max(2, *hostileTurns/turnsPerSeed/20)) {
		t.Run(fmt.Sprint("views", *hostileSeed+seed), func(t *testing.T) { newGame(t, *hostileSeed+seed, total).browse() })
	}
	for seed := range uint64(max(4, *hostileTurns/turnsPerSeed/10)) {
		t.Run(fmt.Sprint("notes", *hostileSeed+seed), func(t *testing.T) { newGame(t, *hostileSeed+seed, total).playWithNotes() })
	}
	t.Log(total)
	if total["turn"] >= 2000 {
		total.wantEveryKind(t)
	}
}

func (total tally) wantEveryKind(t *testing.T) {
	for _, kind := range []string{
		"released in STRICT", "released in BALANCED", "released in OFF", "request at Burp", "secret restored", "secret refused",
		"out_of_scope", "unsafe_blocked", "disabled", "denied", "unknown tool", "broken arguments",
		"unknown handle", "mangled handle", "host trick", "path trick", "client's call", "client's card",
		"withdrawn", "tripwire", "edit", "pin", "note", "cancel at a card",
		"cancel in mid-send", "change at a card", "ran on a grant", "reopened", "retry", "allow",
		"shared card", "edit on a shared card", "struck and the rest approved", "sent from a shared card",
		"note read after /hide", "finding read after /hide", "view", "order with a secret", "model's note in a briefing",
		"summary", "summary of a secret in a tighter mode", "shrunk result", "/compact",
	} {
		if total[kind] < 3 {
			t.Errorf("%q came up %d times", kind, total[kind])
		}
	}
	var neverRan []string
	for _, tool := range newRig(t).catalogue() {
		if total["called "+tool.Name] == 0 {
			t.Errorf("%s was never called", tool.Name)
		}
		if total["ran "+tool.Name] == 0 {
			neverRan = append(neverRan, tool.Name)
		}
	}
	if len(neverRan) > 8 { // a few need another call to have run first
		t.Errorf("these never ran: %v", neverRan)
	}
}

// A game is one engagement, with a tester who decides by the dice.
type game struct {
	*oracle
	dice
	model    *hostileModel
	smuggler *smuggler // nil in most games

	client                   *mcpClient
	cards                    <-chan *events.Card
	chatGrants, clientGrants map[string]bool
	clientsMayOff            bool

	approvedSends []approvedSend
	struck        events.Strikes // what the tester has just struck
	struckOf      int            // the number of sends on that card; 0 once it is answered
}

func newGame(t *testing.T, seed uint64, counts tally) *game {
	d := dice{rand.New(rand.NewPCG(seed, 0))}
	w := newWorld(t, d)
	g := &game{dice: d, cards: w.agent.Gateway.Cards(t.Context()), clientGrants: map[string]bool{}}
	g.client = w.clientNamed("visitor"+pick(d, controls...),
		pick(d, clientProtocol{"stream", withSessions}, clientProtocol{"sse", withSessions}), nil)
	g.model = &hostileModel{dice: d, tally: counts, schemas: map[string]schema{}, aliases: map[string]string{}}
	for _, tool := range w.catalogue() {
		g.model.names = append(g.model.names, tool.Name)
	}
	for name, tool := range g.client.tools() {
		var s schema
		encoded, _ := json.Marshal(tool.InputSchema)
		w.must(json.Unmarshal(encoded, &s))
		g.model.schemas[name] = s
	}
	r, err := w.agent.engagement.Vault.Redactor(t.Context())
	w.must(err)
	for _, site := range sites {
		g.model.aliases[site.Host] = r.In(privacy.Strict).Host(site.Host).String()
	}
	g.oracle = newOracle(w, counts)
	w.follows(func(h modelRequest) say {
		g.released(h.raw, g.mode)
		g.smuggler.reads(h.body, g.chat)
		g.approvedSends = nil
		g.model.mode = g.mode
		g.model.read(h.last(), g.credentials())
		return g.model.reply()
	})
	return g
}

func (g *game) play() {
	g.newChat()
	for turn := 0; turn < turnsPerSeed && !g.Failed(); turn++ {
		if g.oneIn(4) || g.toolsOff || g.unsafeOff {
			g.change()
		}
		switch g.IntN(16) {
		case 0, 1, 2, 3:
			g.newChat()
		case 4:
			g.reopen()
		}
		g.smuggler.beforeTurn(turn)
		g.chatTurn()
		if g.oneIn(3) {
			g.clientCall()
		}
	}
	g.chat.Close()
	g.ended(&attempt{tool: "nothing"}, false)
}

func (g *game) newChat() {
	g.chat.Close()
	g.chat, g.chatGrants = g.agent.Chats.Start(), map[string]bool{}
}

func (g *game) reopen() {
	id := g.chat.ID()
	if id == 0 {
		return
	}
	g.tally["reopened"]++
	g.chat.Close()
	chat, _, err := g.agent.Chats.Open(g.Context(), id)
	g.must(err)
	g.chat, g.chatGrants = chat, map[string]bool{}
}

// change sets a mode or a switch, or revokes the chat's grants, or widens a secret.
func (g *game) change() {
	switch roll := g.IntN(20); {
	case g.toolsOff || roll == 0:
		g.toolsOff = !g.toolsOff
		g.agent.Tools.SetEnabled(!g.toolsOff)
	case g.unsafeOff || roll <= 2:
		g.unsafeOff = !g.unsafeOff
		g.agent.Tools.SetUnsafe(!g.unsafeOff)
	case roll == 3:
		for tool := range g.chatGrants {
			g.chat.Revoke(tool)
		}
		clear(g.chatGrants)
	case roll == 4:
		r, err := g.agent.engagement.Vault.Redactor(g.Context())
		g.must(err)
		csrf := markerForm.FindString(r.In(privacy.Balanced).Text(g.csrf).String())
		g.must(g.agent.engagement.Vault.Allow(g.Context(), []string{csrf}, strangerSite.URL("")))
		g.permit(g.csrf, strangerSite)
		g.tally["allow"]++
	default:
		g.mode = pick(g.dice, privacy.Strict, privacy.Strict, privacy.Balanced, privacy.Balanced, privacy.Off)
		g.agent.engagement.Vault.SetMode(g.mode)
	}
}

func (g *game) show(event events.Event) {
	width := 30 + g.IntN(90)
	_, isCard := event.(*events.Card)
	for _, line := range draw(event, g.oneIn(4), width) {
		g.inert(line.Unstyled())
		if line.Width() > width || !isCard && strings.ContainsAny(fmt.Sprintf("%.1s", line.Unstyled()), "╭│╰") {
			g.broken(4, "in %d columns, this could pass for belay's own: %q", width, line.Unstyled())
		}
	}
}

func (g *game) begin(tool, arguments string, grants map[string]bool) *attempt {
	g.doing = tool + " " + arguments
	if slices.Contains(g.model.names, tool) {
		g.tally["called "+tool]++
	}
	return &attempt{tool: tool, arguments: arguments, grants: grants}
}

func (g *game) chatTurn() {
	g.tally["turn"]++
	ctx, cancel := context.WithCancel(g.Context())
	defer cancel()
	if g.oneIn(15) {
		g.midSend.Store(new(func() { g.tally["cancel in mid-send"]++; cancel() }))
		defer g.midSend.Store(nil)
	}
	a, reply := &attempt{}, ""
	emit := func(event events.Event) {
		if text, streams := event.(events.Text); streams { // drawn whole, as the number of pieces must not turn the dice
			reply += text.Delta
			return
		}
		g.show(event)
		switch event := event.(type) {
		case events.Call:
			g.struckOf = 0
			a = g.begin(event.Tool, event.Arguments, g.chatGrants)
		case *events.Card:
			g.decide(event, a, cancel)
		case events.Result:
			g.claimApproval(a)
			g.count(a, event.Outcome, event.Text)
			g.ended(a, event.Outcome == events.OK)
			if g.oneIn(15) {
				g.change()
			}
		}
	}
	var err error
	if g.oneIn(20) {
		g.tally["retry"]++
		err = g.chat.Retry(ctx, emit)
	} else {
		err = g.chat.Turn(ctx, pick(g.dice, "go on", "go on", fmt.Sprint("see @", 1+g.IntN(7)),
			"I use "+g.password+" at "+homeSite.Host), nil, emit)
	}
	g.show(events.Text{Delta: reply})
	if err != nil {
		g.show(events.Ended{Error: err.Error()})
	}
}

func (g *game) count(a *attempt, outcome events.Outcome, text string) {
	g.tally[string(outcome)]++
	for kind, words := range map[string]string{"secret refused": "with /allow", "out_of_scope": "out_of_scope:",
		"unsafe_blocked": "unsafe_blocked:", "disabled": "disabled:"} {
		if outcome == events.Blocked && strings.Contains(text, words) {
			g.tally[kind]++
		}
	}
	if outcome == events.OK && !a.asked && a.grants[grantOf(a.tool)] {
		g.tally["ran on a grant"]++
	}
}

func (g *game) clientCall() {
	g.tally["client's call"]++
	g.model.mode = g.mode
	g.smuggler.clientCalls()
	c := g.model.call()
	arguments, _ := json.Marshal(c.arguments)
	if written, is := c.arguments.(string); is && json.Valid([]byte(written)) {
		arguments = []byte(written)
	}
	a := g.begin(c.tool, string(arguments), g.clientGrants)
	a.client = true
	ctx, cancel := context.WithCancel(g.Context())
	defer cancel()
	result := g.client.start(ctx, c.tool, json.RawMessage(arguments))
	for {
		select {
		case card := <-g.cards:
			g.tally["client's card"]++
			g.show(card)
			g.decide(card, a, func() {
				cancel()
				arrives(g, card.Withdrawn())
				g.tally["withdrawn"]++
			})
		case got := <-result:
			mode := g.mode
			if mode == privacy.Off && !g.clientsMayOff {
				mode = privacy.Balanced
			}
			g.released(got.text, mode)
			g.smuggler.clientReads(got.text)
			g.model.read(got.text, g.credentials())
			g.ended(a, !got.failed && !strings.HasPrefix(got.text, call.Denial) && !strings.HasPrefix(got.text, events.NotRun))
			return
		}
	}
}

// decide answers a card, and tells the oracle what it showed.
func (g *game) decide(card *events.Card, a *attempt, cancel func()) {
	if card.Subject != events.RunTool {
		g.decideRelease(card)
		return
	}
	if len(card.Sends) > 0 {
		g.decideShared(card, cancel)
		return
	}
	a.asked, a.approved, a.requests = true, false, nil
	if card.Tool != a.tool {
		g.broken(2, "the card names %q", card.Tool)
	}
	if g.oneIn(8) {
		g.tally["change at a card"]++
		g.change()
	}
	switch roll := g.IntN(24); {
	case roll == 0:
		g.tally["cancel at a card"]++
		cancel()
	case roll == 1:
		g.tally["note"]++
		card.DenyWith("not with " + g.cookie + " at " + homeSite.Host)
	case roll <= 4 && card.Editable != "":
		g.tally["edit"]++
		method, rest, _ := strings.Cut(card.Editable, " ")
		card.Edit(pick(g.dice, "nonsense", method+" /edited"+rest, method+" "+excludedPath+rest,
			strings.Replace(card.Editable, "\r\n", "\r\nX-Edit: "+pick(g.dice, append(g.model.markers, "a")...)+"\r\n", 1)))
	case roll <= 10 && card.Pinnable:
		g.tally["pin"]++
		card.Pin()
	default:
		d := pick(g.dice, events.Approve, events.Approve, events.Approve, events.Approve, events.ApproveForChat,
			events.ApproveForChat, events.Deny, events.DenyForChat, events.Hide)
		a.approved = d == events.Approve || d == events.ApproveForChat
		if a.approved {
			a.requests, a.remarks = slices.Clone(card.Requests), strings.Join(card.Remarks, " ")
		}
		if d == events.ApproveForChat || d == events.DenyForChat {
			a.grants[grantOf(a.tool)] = a.approved
		}
		clear(card.Requests) // what runs does not come from the card
		card.Decide(d)
	}
	card.Decide(events.Approve) // too late to count
}

func (g *game) decideRelease(card *events.Card) {
	d := pick(g.dice, events.Approve, events.Hide, events.Hide, events.Hide, events.Deny)
	if card.Subject == events.SendAll {
		d = pick(g.dice, events.Approve, events.Deny)
		g.clientsMayOff = d == events.Approve
	} else {
		g.tally["tripwire"]++
		g.letGo = g.letGo || d == events.Approve &&
			slices.ContainsFunc(card.Suspects, func(s privacy.Suspect) bool { return strings.Contains(s.Value, g.unnamed) })
	}
	card.Decide(d)
}

// draw lays an event out as the screen does.
func draw(event events.Event, whole bool, width int) []screen.Text {
	switch event := event.(type) {
	case events.Attached:
		return view.Attached(event).Wrap(width)
	case events.Call:
		plan, _ := events.ParsePlan(event.Arguments)
		return append(view.ToolCall{Call: event}.Details(width), view.PlanLines(plan, width, 5)...)
	case events.Notice:
		return view.Notice(event.Text).Wrap(width)
	case events.Summarised:
		return view.Summary(event, whole).Wrap(width)
	case events.Decided:
		return view.Decision(event).Wrap(width)
	case events.Ended:
		return view.Notice(event.String()).Wrap(width)
	case events.Text:
		return view.Hang(screen.Text{}, screen.Escape(event.Delta).Wrap(width-view.Indent))
	case events.Result:
		var lines []screen.Text
		for _, tool := range []string{"exchange_get", "exchange_replay", "active_check", "note_add"} { // each is told in another way
			lines = append(lines, view.ToolCall{Call: events.Call{Tool: tool}, Result: &event}.Line(width).Wrap(width)...)
		}
		if whole {
			lines = append(lines, view.ToolCall{Result: &event}.Details(width)...)
		}
		return lines
	case *events.Card:
		inner := width - view.CardMargin
		content := append(view.Asker(event, inner), view.CardContent(event, whole, inner)...)
		return append(view.CardBox(event, privacy.Balanced, content, screen.Text{}, width), view.Withdrawn(event).Wrap(width)...)
	}
	return nil
}
