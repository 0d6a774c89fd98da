package tui

import (
	"context"
	"io"
	"os"
	"sync"

	tea "github.com/charmbracelet/bubbletea"

	"belay/agent"
	"belay/agent/background"
	"belay/agent/events"
	"belay/internal/ingest"
	"belay/tui/internal/keyboard"
	"belay/tui/view"
)

type model struct {
	Options
	ctx      context.Context
	work     *sync.WaitGroup // goroutines that must end before the store closes
	terminal io.Writer       // for the bell and the clipboard, which Bubble Tea has no command for
	watcher  *ingest.Watcher
	arrivals chan string // lines about the inbox, the watched folder and new findings
	checks   *background.Checks

	canSuspend bool

	width, height int
	focus         focus
	flash         string // replaces the footer until the next key

	status     agent.Status
	statusAsks int // numbers the requests for it, so that a late answer is dropped
	link       link

	chat       *agent.Chat
	transcript *transcript
	composer   editor
	returned   string // the messages that failed or waited, and are the draft again
	unanswered string // the first of those, if the last turn failed on it
	offer      offer
	recall     recall
	pastes     pastes
	queue      []editor // messages that wait for the running reply
	prompts    promptList
	turn       *turn
	card       *card // the one in view
	order      cardOrder
	answering  answering
	clients    clients
	host       host
	settling   int // changes on their way, which the next message must wait for
	sheet      sheet
	picker     picker
	chats      chatList
	keeper     keeper
	modelScan  modelScan
	sentBy     interface{ Sent() []events.Outgoing } // whose requests the sheet shows

	history    history
	detail     detail
	findings   findingList
	help       pager
	beforeHelp focus
}

// A result is the message of a command that ran in the background. It applies
// itself to the model.
type result func(*model) tea.Cmd

func newModel(ctx context.Context, o Options, work *sync.WaitGroup) (*model, error) {
	status, err := o.Agent.Status(ctx)
	if err != nil {
		return nil, err
	}
	m := &model{
		Options: o, ctx: ctx, work: work, watcher: ingest.NewWatcher(o.Store, o.Syncer), status: status,
		arrivals: make(chan string), checks: background.NewChecks(o.Store, "/findings"), terminal: os.Stdout,
		transcript: newTranscript(), composer: newEditor(), history: newHistory(o.Store),
		findings: findingList{filter: newEditor()},
	}
	for _, notice := range o.Notices {
		m.say(notice)
	}
	return m, m.resume()
}

func (m *model) Init() tea.Cmd {
	m.clients.cards = m.Agent.Gateway.Cards(m.ctx)
	m.work.Go(func() { m.watcher.Run(m.ctx, pollInterval) })
	return tea.Batch(m.loadPast(), m.awaitLink(), m.watchArrivals(), m.awaitBackend(m.Agent.Watch()), m.offerBackends())
}

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	var cmd tea.Cmd
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		if m.Settings.Serve.Enabled && m.width == 0 { // the first size brings the first frame, which the server must not hold up
			cmd = func() tea.Msg { return result((*model).serve) }
		}
		m.width, m.height = msg.Width, msg.Height
	case keyboard.Burst:
		m.watcher.Touch()
		cmd = m.input(msg)
	case tea.ResumeMsg:
		m.answering.away = false
	case result:
		cmd = msg(m)
	}
	cmd = tea.Batch(cmd, m.tendClients())
	m.nextCard()
	m.timeCard()
	return m, tea.Batch(cmd, m.keepDraft(), m.loadHistory(), m.loadFindings())
}

// say adds one of belay's own lines to the chat.
func (m *model) say(line view.Line) { m.transcript.say(line) }
