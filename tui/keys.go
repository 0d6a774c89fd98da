package tui

import (
	"slices"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"belay/tui/internal/composer"
	"belay/tui/internal/keyboard"
	"belay/tui/internal/ui"
)

// quitWithin is how soon a Ctrl+C must follow one that denied a card, to quit.
const quitWithin = 2 * time.Second

// The keyTable holds every key of the screen. It feeds dispatch, the footer, the help and docs/keys.md.
type keyTable struct {
	scenes     []ui.Scene // in the order of the help
	everywhere []ui.Binding
}

func (m *model) newKeyTable() keyTable {
	transcript := m.chat.Transcript // a function, since each chat has its own
	scroll := func(pages int) ui.Action {
		return ui.Act(func() {
			transcript().Page(pages, m.size.chatWidth(), max(1, m.size.bodyHeight()-len(m.belowTranscript(m.state()))))
		})
	}
	pick := func(ui.State) ui.Intent { return m.picker.Open(transcript().Passages) }
	inChat := ui.KeyGroup{Title: "In the chat", Keys: []ui.Binding{
		ui.Key("Esc", "stop the reply, denying its card; with none, deny a client's card", m.escape),
		ui.Key("Ctrl+T", "unfold or fold tool calls, reasoning, notices and the plan", ui.Act(func() { transcript().ToggleFolds() })),
		ui.Key("Ctrl+O", "open or copy a reply, code, a result or a cited exchange", pick),
		ui.Key("Ctrl+Y", "copy the last reply", func(ui.State) ui.Intent { return transcript().CopyReply() }),
		ui.Key("F2", "list the chats: switch, rename, delete", m.chatList.Open),
		ui.Key("F3", "triage the findings", m.findings.Open),
		ui.Key("F4", "where the engagement stands, and the next steps", m.overviewCommand),
		ui.Explain("#12", "alone in the draft, Enter opens that exchange"),
		ui.Key("PgUp", "scroll the chat up", scroll(-1)),
		ui.Key("PgDn", "scroll the chat down", scroll(1)),
	}}
	inChat.Keys = append(inChat.Keys, m.first.Keys()...)
	table := keyTable{
		scenes: slices.Concat(
			m.composer.Scenes(inChat),
			m.cards.Scenes(inChat),
			m.history.Scenes(),
			m.detail.Scenes(),
			m.users.Scenes(),
			m.grid.Scenes(),
			m.findings.Scenes(),
			m.notes.Scenes(),
			m.chatList.Scenes(),
			m.picker.Scenes(),
			m.prompts.Scenes(),
			m.preview.Scenes(),
			m.pages.Scenes(),
		),
		everywhere: []ui.Binding{
			ui.Key("F1", "this help", ui.Emit(ui.ToggleHelp{})),
			ui.Key("Ctrl+C", "stop the reply, or deny a card; when idle, quit", m.interrupt),
			ui.Key("Ctrl+Z", "suspend, if a shell started belay", m.suspend),
		},
	}
	plain, withAlt := m.viewKeys()
	for i := range table.scenes {
		switch scene := &table.scenes[i]; {
		case scene.Type == nil:
			scene.Fallback = slices.Concat(scene.Fallback, plain, withAlt)
		case scene.ID == ui.Composer || scene.ID == composer.Completions || scene.ID == ui.Card: // no text is lost by leaving these
			scene.Fallback = slices.Concat(scene.Fallback, withAlt)
		}
	}
	return table
}

func (t keyTable) scene(id ui.SceneID) *ui.Scene {
	for i := range t.scenes {
		if t.scenes[i].ID == id {
			return &t.scenes[i]
		}
	}
	panic("the key table has no scene " + id)
}

// help returns the sections of the help and of docs/keys.md. What several scenes share is listed once.
func (t keyTable) help(commands ui.Commands) []ui.KeyGroup {
	sections := []ui.KeyGroup{
		aboutViewKeys(), {Title: "Everywhere", Keys: t.everywhere}, {Title: "Every list and page", Keys: ui.Motion(nil, nil)},
	}
	for _, scene := range t.scenes {
		own := slices.DeleteFunc(slices.Clone(scene.Keys), func(b ui.Binding) bool { return b.Motion })
		for _, group := range []ui.KeyGroup{{Title: scene.Title, Keys: own}, scene.Shared} {
			if group.Keys != nil && !slices.ContainsFunc(sections, func(g ui.KeyGroup) bool { return g.Title == group.Title }) {
				sections = append(sections, group)
			}
		}
	}
	var usages []ui.Binding
	for _, c := range commands {
		usages = append(usages, ui.Explain(c.Usage(), c.Help))
	}
	return append(sections, ui.KeyGroup{Title: "Commands", Keys: usages})
}

// scene returns the scene that gets the keys.
func (m *model) scene() *ui.Scene {
	if m.composer.Offering(m.focus) {
		return m.keys.scene(composer.Completions)
	}
	return m.keys.scene(m.focus)
}

// input takes what the terminal sent at once.
func (m *model) input(burst keyboard.Burst) {
	m.flash, m.viewChanged = "", false
	m.cards.RecordInput(burst)
	if m.scene().Type == nil && (burst.Paste != "" || isWord(burst.Keys)) {
		m.flash = "a paste does nothing here; paste it in the chat"
		return
	}
	if burst.Paste != "" {
		m.do(m.scene().TakePaste(m.state(), burst.Paste))
	}
	for _, key := range burst.Keys {
		for len(key.Runes) > 1 && m.scene().Type == nil { // in a list, each letter is a key
			m.press(tea.KeyMsg{Type: tea.KeyRunes, Runes: key.Runes[:1]})
			key.Runes = key.Runes[1:]
		}
		m.press(key)
	}
}

// isWord reports whether keys that reached a list together are a short paste, rather than a few keys over a slow
// connection, or one key that is held down. What follows a slash goes into a filter, and does no harm.
func isWord(keys []tea.KeyMsg) bool {
	const mostBunched = 3
	if len(keys) == 0 {
		return false
	}
	letters := slices.Compact(slices.Clone(keys[0].Runes))
	return len(letters) > mostBunched && letters[0] != '/'
}

// press lets no key act on a view that an earlier key of the same burst has opened, since the tester has not seen it.
func (m *model) press(key tea.KeyMsg) {
	action := ui.Find(key, m.keys.everywhere)
	switch {
	case action != nil:
		m.do(action(m.state()))
	case m.viewChanged && (m.inChat() || ui.Find(key, m.scene().Fallback) == nil):
		m.flash = "keys that came with the change of view were ignored"
	default:
		m.do(m.scene().Press(m.state(), key))
	}
	m.followFocus()
}

func (m *model) toggleHelp() {
	if m.focus == ui.Help {
		m.focus = m.beneathHelp
		return
	}
	m.beneathHelp = m.focus
	m.do(m.pages.OpenHelp(m.keys.help(m.commands), m.scene().Title))
}

// escape stops the tester's own work first, since a client's card may have come just before the key.
func (m *model) escape(s ui.State) ui.Intent {
	if s.Busy() || !s.CardShown {
		return m.chat.Stop()
	}
	return m.cards.Deny()
}

func (m *model) interrupt(s ui.State) ui.Intent {
	switch {
	case m.history.StopSearch(s.Focus):
		return nil
	case s.Busy():
		return m.chat.Stop()
	case !s.CardShown || time.Since(m.interruptedAt) < quitWithin: // otherwise a client's cards could keep belay from ending
		return m.saved.Quit(s)
	}
	m.interruptedAt = time.Now()
	return ui.All(ui.Flash("Ctrl+C again quits"), m.cards.Deny())
}

func (m *model) suspend(ui.State) ui.Intent {
	if !m.terminal.canSuspend {
		return ui.Flash("no shell to return to, so belay goes on")
	}
	m.away = true
	m.jobs.add(tea.Suspend)
	return nil
}
