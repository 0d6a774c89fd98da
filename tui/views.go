package tui

import (
	"fmt"
	"slices"
	"strconv"

	"belay/tui/internal/ui"
)

// A mainView is one of the views in the bar. Its number is its place in model.views, from 1.
type mainView struct {
	name  string
	scene ui.SceneID
	open  ui.Action
}

func (m *model) newViews() []mainView {
	return []mainView{
		{"Chat", ui.Composer, ui.GoTo(ui.Composer)},
		{"History", ui.History, ui.GoTo(ui.History)},
		{"Users", ui.Users, m.users.Open},
		{"Grid", ui.Grid, m.grid.Open},
		{"Map", ui.Map, ui.GoTo(ui.Map)},
		{"Findings", ui.Findings, m.findings.Open},
		{"Notes", ui.Notes, m.notes.Open},
	}
}

// viewOf returns the index of the view that starts at a scene, or -1.
func (m *model) viewOf(scene ui.SceneID) int {
	return slices.IndexFunc(m.views, func(v mainView) bool { return v.scene == scene })
}

// openView leaves whatever page is open.
func (m *model) openView(scene ui.SceneID) {
	m.viewChanged = true
	if m.focus != scene {
		m.detail.Close()
		m.do(m.views[m.viewOf(scene)].open)
	}
}

// followFocus keeps the bar on the view that the tester was in last, so that a page counts as part of the view that opened it.
func (m *model) followFocus() {
	if m.inChat() {
		m.view = ui.Composer
	} else if m.viewOf(m.focus) >= 0 {
		m.view, m.lastList = m.focus, m.focus
	}
}

// viewKeys returns the keys that go between the views: plain ones for scenes that take no text, and the same with Alt.
func (m *model) viewKeys() (plain, withAlt []ui.Binding) {
	for i, v := range m.views {
		open := ui.Emit(ui.OpenView(v.scene))
		plain = append(plain, ui.Key(strconv.Itoa(i+1), v.name, open))
		withAlt = append(withAlt, ui.Key(fmt.Sprint("Alt+", i+1), v.name, open))
	}
	step := func(by int) ui.Action {
		return func(ui.State) ui.Intent {
			return ui.OpenView(m.views[(m.viewOf(m.view)+by+len(m.views))%len(m.views)].scene)
		}
	}
	return append(plain, ui.Key("]", "the next view", step(1)), ui.Key("[", "the view before", step(-1))), withAlt
}

// aboutViewKeys is how the help lists the keys of viewKeys.
func aboutViewKeys() ui.KeyGroup {
	return ui.KeyGroup{Title: "Between the views", Keys: []ui.Binding{
		ui.Explain("1 … 7", "Chat, History, Users, Grid, Map, Findings, Notes: from any list or page"),
		ui.Explain("Alt+1 … 7", "the same, and from the chat too, where digits are text"),
		ui.Explain("[ ]", "the view before, or the next: from any list or page"),
	}}
}
