package tui

import (
	"fmt"
	"io"

	tea "github.com/charmbracelet/bubbletea"

	"belay/agent"
	"belay/agent/events"
	"belay/tui/internal/card"
	"belay/tui/internal/editing"
	"belay/tui/internal/ui"
	"belay/tui/view"
)

// do carries out an intent, and whatever follows from it.
func (m *model) do(intent ui.Intent) {
	switch intent := intent.(type) {
	case nil:
	case ui.Sequence:
		for _, step := range intent {
			m.do(step)
		}

	case ui.Run:
		m.jobs.run(intent)
	case ui.Go:
		m.jobs.work.Go(intent)
	case ui.InOrder:
		m.jobs.inOrder(intent)
	case ui.Action:
		m.do(intent(m.state()))
	case ui.HoldMessages:
		m.holds++
	case ui.ReleaseMessages:
		m.holds--

	case ui.Focus:
		m.focus = ui.SceneID(intent)
	case ui.OpenView:
		m.openView(ui.SceneID(intent))
	case ui.ToggleHelp:
		m.toggleHelp()
	case ui.Flash:
		m.flash = intent
	case ui.Ring:
		m.jobs.add(func() tea.Msg {
			_, _ = io.WriteString(m.terminal.out, "\a") // the status line shows the card too
			return nil
		})
	case ui.Copy:
		m.jobs.add(func() tea.Msg { return m.clipboard.Copy(m.ctx, intent) })
	case ui.CopyRequests:
		m.jobs.add(func() tea.Msg { return m.clipboard.CopyRequests(m.ctx, intent) })
	case ui.EditText:
		m.editText(intent)
	case ui.SetStatus:
		m.do(m.status.Set(agent.Status(intent)))
	case ui.ServerChanged:
		m.do(m.mcpServer.Report(events.ServerStatus(intent)))
	case ui.TrafficChanged:
		m.history.TrafficChanged()
	case ui.FindingsChanged:
		m.findings.Changed()
	case ui.AccessTested:
		m.do(m.grid.Offer())
	case ui.Quit:
		m.jobs.add(tea.Quit)
	case ui.OpenExchange:
		m.do(m.detail.Open(m.state(), intent))
	case ui.FilterHistory:
		m.do(m.history.Filter(string(intent)))
	case ui.OpenFindings:
		m.do(m.findings.Open(m.state()))
	case ui.OpenFinding:
		m.do(m.findings.OpenOne(m.state(), int64(intent)))
	case ui.OpenPrompts:
		m.do(m.prompts.Open(m.state(), intent))
	case ui.OpenPreview:
		m.do(m.preview.Open(m.state()))
	case ui.OpenSent:
		m.do(m.preview.OpenSent(intent.Log))
	case ui.OpenPage:
		m.do(m.pages.Open(intent))

	default:
		m.doInChat(intent)
	}
}

// doInChat carries out the intents for the chat, its cards and the composer.
func (m *model) doInChat(intent ui.Intent) {
	switch intent := intent.(type) {
	case ui.Say:
		if !m.first.Tells(m.state(), view.Line(intent)) {
			m.chat.Transcript().Say(view.Line(intent))
		}
		m.first.Changed() // a command that changes the engagement says so
	case ui.Decided:
		m.chat.Decided(events.Decided(intent))
	case ui.Send:
		if intent.FromDraft {
			m.cards.MessageSent()
		}
		m.do(m.chat.Send(intent.Message))
	case ui.SendPrompt:
		m.history.Unmark()
		m.do(m.prompts.Send(m.state(), intent))
	case ui.CheckExchange:
		m.awaitCard(m.chat.Check(m.state(), int64(intent), nil))
	case ui.VisitEndpoint:
		m.awaitCard(m.chat.Visit(m.state(), intent))
	case ui.SettleLead:
		m.awaitCard(m.chat.Check(m.state(), intent.Exchange, intent.Words))
	case ui.RetestFinding:
		m.awaitCard(m.chat.Retest(m.state(), int64(intent), nil))
	case ui.TakeBack:
		m.composer.Prepend(m.chat.TakeBack())
	case ui.NewChat:
		m.do(m.saved.New())
	case ui.ClearChat:
		m.do(m.saved.Clear())
	case ui.OpenChat:
		m.do(m.saved.Open(m.state(), int64(intent)))
	case ui.LeaveChat:
		m.do(m.chat.Stop())
		m.do(m.saved.Leave(m.unsent()))
	case ui.EnterChat:
		m.composer.EnterChat(intent)
		m.do(m.saved.Enter(intent.Chat, m.unsent()))
		m.do(m.chat.Enter(intent.Chat))
		m.first.Hide()
		if intent.IsNew {
			m.showOverview()
		}
	case ui.ChatsChanged:
		m.do(m.chatList.Reload())

	case ui.ShowCard:
		m.do(m.cards.Show(intent.Card))
	case ui.Ask:
		m.do(m.cards.Ask(intent))
	case ui.TurnEnded:
		m.do(m.cards.TurnEnded(intent.Started))
	case ui.CloseOwnCard:
		m.do(m.cards.CloseOwn())
	case ui.GoToCard:
		m.do(m.cards.Focus())
	case ui.ScrollCard:
		m.cards.Scroll(int(intent))
	case ui.CardGone:
		for _, focus := range []*ui.SceneID{&m.focus, &m.beneathHelp} {
			if card.IsScene(*focus) {
				*focus = ui.Composer
			}
		}

	case ui.Submit:
		answer, taken := m.cards.Enter(m.state())
		if !taken {
			answer = m.composer.Submit(m.state())
		}
		m.do(answer)
	case ui.RunCommand:
		m.runCommand(string(intent))
	case ui.SentFromBurp:
		m.composer.AttachBesideCommand(intent)
		if m.keys.scene(m.focus).Type == nil {
			m.focus = ui.Composer
		}
	case ui.TypeInDraft, ui.PasteInDraft, ui.ClearDraft, ui.Attach, ui.ReturnMessage, ui.DropReturned, ui.Remember, ui.ForgetInput:
		m.do(m.composer.Apply(m.state(), intent))

	default:
		panic(fmt.Sprintf("the screen has no route for the intent %T", intent))
	}
}

// runCommand leaves a faulty command in the composer, to be corrected.
func (m *model) runCommand(draft string) {
	m.chat.Transcript().AwaitAnswer()
	intent, err := m.commands.Run(m.state(), draft)
	if err != nil {
		m.do(ui.Fail(err))
		return
	}
	m.do(intent)
	m.composer.CommandRan(draft)
}

func (m *model) showOverview() {
	m.chat.Transcript().Add(m.first.Show())
	m.chat.Transcript().ScrollToEnd()
}

// overviewCommand is /overview.
func (m *model) overviewCommand(s ui.State) ui.Intent {
	if s.Busy() {
		return ui.Flash(ui.ErrReplying.Error())
	}
	m.showOverview()
	return nil
}

// awaitCard takes the tester from a list to the chat, where the card of a turn that has started will be.
func (m *model) awaitCard(started ui.Intent, err error) {
	if err != nil {
		m.flash = ui.Flash(err.Error())
		return
	}
	m.do(started)
	m.detail.Close()
	m.focus = ui.Composer
}

func (m *model) editText(edit ui.EditText) {
	file, err := editing.Create(m.folder, edit.FileName, edit.Text)
	if err != nil {
		m.do(edit.Done("", err))
		return
	}
	m.away = true
	m.jobs.add(tea.ExecProcess(file.Editor(), func(err error) tea.Msg {
		text, err := file.Finish(err)
		return m.backFromEditor(edit, text, err)
	}))
}

func (m *model) backFromEditor(edit ui.EditText, text string, err error) ui.Intent {
	return ui.Then(func(ui.State) ui.Intent {
		m.away = false
		return edit.Done(text, err)
	})
}
