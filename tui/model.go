package tui

import (
	"context"
	"io"
	"sync"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"belay/agent"
	"belay/agent/background"
	"belay/config"
	"belay/internal/overview"
	"belay/tui/internal/backend"
	"belay/tui/internal/card"
	"belay/tui/internal/chat"
	"belay/tui/internal/chatlist"
	"belay/tui/internal/clipboard"
	"belay/tui/internal/composer"
	"belay/tui/internal/findings"
	"belay/tui/internal/firstscreen"
	"belay/tui/internal/grid"
	"belay/tui/internal/history"
	"belay/tui/internal/keyboard"
	"belay/tui/internal/listing"
	"belay/tui/internal/mcpserver"
	"belay/tui/internal/modelscan"
	"belay/tui/internal/notelist"
	"belay/tui/internal/page"
	"belay/tui/internal/picker"
	"belay/tui/internal/policy"
	"belay/tui/internal/preview"
	"belay/tui/internal/promptlist"
	"belay/tui/internal/status"
	"belay/tui/internal/ui"
	"belay/tui/internal/userlist"
)

// A terminal is what the screen needs of its terminal besides Bubble Tea.
type terminal struct {
	out        io.Writer // for the bell and the clipboard, which Bubble Tea has no command for
	inTmux     bool
	canSuspend bool
}

// model is the root of the screen, and Bubble Tea's model.
type model struct {
	ctx       context.Context
	terminal  terminal
	folder    string // the engagement's, for the files that the tester's editor gets
	agent     *agent.Agent
	runner    *background.Runner
	clipboard clipboard.Clipboard
	jobs      jobs

	size          size
	keys          keyTable
	commands      ui.Commands
	focus         ui.SceneID
	views         []mainView
	view          ui.SceneID // the view that the bar marks
	lastList      ui.SceneID // the view that a wide terminal shows beside the chat
	viewChanged   bool       // by a key of the burst that is being handled
	beneathHelp   ui.SceneID // the focus before the help was opened
	flash         ui.Flash
	holds         int       // how many ui.HoldMessages are in force
	away          bool      // the terminal is with the shell or an editor
	interruptedAt time.Time // when Ctrl+C last denied a card

	status    *status.Line
	saved     *chat.Saved
	chat      *chat.Chat
	first     *firstscreen.Screen
	composer  *composer.Composer
	cards     *card.Cards
	picker    *picker.Picker
	chatList  *chatlist.List
	history   *history.List
	detail    *history.Detail
	users     *userlist.List
	notes     *notelist.List
	findings  *findings.Findings
	grid      *grid.Grid
	prompts   *promptlist.List
	preview   *preview.Preview
	pages     *page.Pages
	privacy   *policy.Privacy
	backends  *backend.Switch
	modelScan *modelscan.Switch
	mcpServer *mcpserver.Switch
}

// newModel gives each component what it needs. work counts the goroutines that must end before the store closes.
func newModel(ctx context.Context, o Options, t terminal, work *sync.WaitGroup) (*model, error) {
	a, exchanges := o.Agent, o.Store.Exchanges
	m := &model{
		ctx: ctx, terminal: t, folder: o.Store.Dir(), agent: a, jobs: jobs{ctx: ctx, work: work}, focus: ui.Composer,
		clipboard: clipboard.Clipboard{Terminal: t.out, InTmux: t.inTmux, Exchanges: exchanges},
	}
	m.runner = background.New(o.Engagement, background.Options{
		Checks: o.Checks, SeeFindings: "/findings", AskAgain: "/sync asks again", AcceptProject: "type /sync accept",
	})
	followed := status.Sources{Status: a.Status, Scope: o.Scope, ServerNews: a.Servers.News, Background: m.runner}
	statusLine, err := status.New(ctx, followed, o.Name)
	if err != nil {
		return nil, err
	}
	saved, problem, err := chat.Resume(ctx, a.Chats)
	if err != nil {
		return nil, err
	}
	findableAs := o.Name
	if m.folder == "" { // no other belay can find an engagement in memory
		findableAs = ""
	}

	m.status = statusLine
	m.saved = saved
	m.chat = chat.New(ctx, saved.Chat())
	m.cards = card.New(ctx, a.Gateway, o.Settings.Bell)
	m.picker = picker.New()
	m.chatList = chatlist.New(a.Chats, func() int64 { return saved.Chat().ID() })
	m.users = userlist.New(ctx, o.Users)
	m.notes = notelist.New(o.Store.Notes, o.Vault.Notes)
	m.history = history.NewList(ctx, listing.NewSource(o.Store, o.Scope), m.users)
	m.detail = history.NewDetail(ctx, exchanges, o.Vault, agent.Views{Engagement: o.Engagement}, m.history)
	m.findings = findings.New(ctx, o.Store.Findings, exchanges, o.Engagement)
	m.grid = grid.New(ctx, o.Store.Access, exchanges)
	m.prompts = promptlist.New(o.Paths.Settings, saved.Chat)
	m.preview = preview.New(ctx, o.Vault, func() preview.Chat { return saved.Chat() })
	m.pages = &page.Pages{}
	m.privacy = policy.NewPrivacy(ctx, o.Vault, a.Backends.AskBefore)
	m.backends = backend.New(ctx, a.Backends, a.Status, o.Discover)
	m.modelScan = modelscan.New(ctx, func(ctx context.Context) (modelscan.Scan, error) { return a.Scans.New(ctx) })
	m.mcpServer = mcpserver.New(ctx, a.Gateway, o.Settings.Serve, findableAs)
	m.commands = m.newCommands(o.Engagement)
	summary := overview.Source{Store: o.Store, Users: o.Users, Scope: o.Scope}
	m.first = firstscreen.New(ctx, firstscreen.Sources{
		Overview: summary.Read, Coverage: summary.Coverage, Run: m.commands.Run,
		SendsItself: o.Settings.Burp.Send == config.SendDirectly || o.Settings.Burp.Send == config.SendByListener,
	})
	sources := composer.Sources{Exchanges: exchanges, Pin: a.Mentions.Pin, StorePaste: o.StorePaste}
	m.composer = composer.New(ctx, sources, m.commands, saved.Draft())
	m.views, m.view, m.lastList = m.newViews(), ui.Composer, ui.History
	m.keys = m.newKeyTable()

	m.showOverview()
	for _, notice := range o.Notices {
		m.do(ui.Say(notice))
	}
	m.do(problem)
	return m, nil
}

// Init starts the work in the background.
func (m *model) Init() tea.Cmd {
	m.cards.Listen()
	m.do(ui.All(m.chat.LoadPast(), m.status.Start(m.agent.Watch()), m.backends.Offer(m.state())))
	return m.jobs.take()
}

// Update never blocks: whatever can take time is a job in the background.
func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	m.handle(msg)

	m.do(m.cards.Advance(m.state()))
	m.followFocus()
	if m.cards.Shown() {
		m.cards.SetInView(m.cardInView())
	}
	m.do(m.saved.SaveChanges(m.unsent()))
	m.do(m.history.Load(m.state(), m.detail.FromList(m.focus)))
	m.do(m.users.Load(m.state(), m.keys.scene(m.focus).Beside || m.size.wide() && m.inChat()))
	m.do(m.findings.Load(m.state()))
	m.do(m.grid.Load(m.state()))
	m.do(m.notes.Load(m.state()))
	m.do(m.first.Load(m.state()))
	return m, m.jobs.take()
}

func (m *model) handle(msg tea.Msg) {
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		m.do(m.mcpServer.Autostart()) // the first size brings the first frame
		m.size = size{width: msg.Width, height: msg.Height}
	case keyboard.Burst:
		m.runner.Touch()
		m.input(msg)
	case tea.ResumeMsg:
		m.away = false
	case ui.Intent:
		m.do(msg)
	}
}

func (m *model) state() ui.State {
	s := ui.State{
		Focus: m.focus, BeneathHelp: m.focus,
		Width: m.size.width, SideWidth: m.size.sideWidth(), Height: m.size.bodyHeight(),
		Draft: m.composer.Text(), Replying: m.chat.Replying(), Waiting: len(m.chat.Waiting()), Changing: m.holds > 0,
		CardShown: m.cards.Shown(), OwnCard: m.cards.HasOwn(), OwnCardShown: m.cards.OwnShown(),
		Status: m.status.Status(), Burp: m.status.Burp(),
	}
	if m.size.wide() && m.inChat() {
		s.Beside = m.lastList
	}
	if m.focus == ui.Help {
		s.BeneathHelp = m.beneathHelp
	}
	return s
}

// unsent returns what the tester has written, and a restart should bring back.
func (m *model) unsent() []string { return m.composer.Unsent(m.chat.Waiting()) }

// jobs collects the commands that one Update hands to Bubble Tea.
type jobs struct {
	ctx      context.Context
	work     *sync.WaitGroup
	commands []tea.Cmd
	lastDone chan struct{} // closed when the last ui.InOrder job has ended
}

func (j *jobs) add(command tea.Cmd) { j.commands = append(j.commands, command) }

func (j *jobs) run(job ui.Run) { j.add(func() tea.Msg { return job() }) }

func (j *jobs) take() tea.Cmd {
	commands := j.commands
	j.commands = nil
	return tea.Batch(commands...)
}

// inOrder starts its own goroutine, since Bubble Tea runs no command once it has quit.
func (j *jobs) inOrder(job ui.InOrder) {
	before, done := j.lastDone, make(chan struct{})
	j.lastDone = done
	var msg tea.Msg
	j.work.Go(func() {
		defer close(done)
		if before != nil {
			<-before
		}
		msg = job(context.WithoutCancel(j.ctx))
	})
	j.add(func() tea.Msg {
		<-done
		return msg
	})
}
