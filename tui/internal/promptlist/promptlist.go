// Package promptlist sends saved prompts and switches profiles: the list that p opens, /prompt and /profile.
// It reads their files each time, in the background, so that a new file needs no restart.
package promptlist

import (
	"fmt"
	"slices"
	"strings"

	"belay/agent"
	"belay/internal/prompts"
	"belay/internal/screen"
	"belay/tui/internal/editor"
	"belay/tui/internal/ui"
	"belay/tui/view"
)

const choosing ui.SceneID = "prompts"

// A List is the component.
type List struct {
	settingsFile string // the tester's own prompts stand beside it
	openChat     func() *agent.Chat

	all     []prompts.Entry
	entries ui.List[prompts.Entry] // those that the filter lets through
	filter  ui.Filter
	folder  string  // where the tester's own prompts go
	ids     []int64 // the exchanges that a prompt is being chosen for
	from    ui.SceneID
}

// New returns the component.
func New(settingsFile string, openChat func() *agent.Chat) *List {
	l := &List{settingsFile: settingsFile, openChat: openChat}
	l.filter = ui.NewFilter(choosing, "words of a prompt's name or summary", l.refilter)
	return l
}

func (l *List) refilter() {
	words := l.filter.Words()
	l.entries = ui.List[prompts.Entry]{
		Rows: slices.DeleteFunc(slices.Clone(l.all), func(e prompts.Entry) bool { return !words.Match(e.Name + " " + summary(e)) }),
	}
}

// Scenes returns the list and its filter.
func (l *List) Scenes() []ui.Scene {
	keys := l.entries.Keys(
		ui.Key("Enter", "send the prompt", l.entries.OnSelected(func(_ ui.State, e prompts.Entry) ui.Intent {
			return ui.SendPrompt{Name: e.Name, IDs: l.ids}
		})).InFooter("send"),
		l.filter.Key("filter by words of the name or summary; !word leaves out"),
		l.filter.Esc(func(ui.State) ui.Intent { return ui.Focus(l.from) }).InFooter("back"),
		ui.ToChat(),
	)
	list := ui.Scene{ID: choosing, Draw: l.draw, Beside: true, KeyGroup: ui.KeyGroup{Title: "Saved prompts", Keys: keys}}
	return []ui.Scene{list, l.filter.Scene(l.draw)}
}

// load reads the files of a kind, and has use make an intent of them in the background.
func (l *List) load(kind prompts.Kind, use func(prompts.List) ui.Intent) ui.Intent {
	return ui.Run(func() ui.Intent {
		list, err := prompts.Load(kind, l.settingsFile)
		if err != nil {
			return ui.All(ui.Focus(ui.Composer), ui.Fail(err))
		}
		return use(list)
	})
}

// Open lets the tester choose a prompt for some exchanges.
func (l *List) Open(s ui.State, ids []int64) ui.Intent {
	return l.load(prompts.Quick, func(list prompts.List) ui.Intent {
		show := ui.Act(func() {
			l.all = list.Entries
			l.filter.Set("")
			l.refilter()
			l.folder = list.Folder
			l.ids = ids
			l.from = s.Focus
		})
		return ui.IfStillIn(s.Focus, ui.All(show, ui.Focus(choosing)))
	})
}

// Send sends a prompt about some exchanges, and leaves the draft as it is.
func (l *List) Send(s ui.State, prompt ui.SendPrompt) ui.Intent {
	var mentions strings.Builder
	for _, id := range prompt.IDs {
		fmt.Fprintf(&mentions, "@%d ", id)
	}
	// With a reply running the tester stays on the rows, where the next letter cannot answer a card.
	focus := s.Focus
	switch {
	case !s.Replying && !s.CardShown:
		focus = ui.Composer
	case focus == choosing:
		focus = l.from
	}
	return ui.All(ui.Focus(focus), l.compose(prompt.Name, mentions.String(), ""))
}

func (l *List) compose(name, before, after string) ui.Intent {
	return l.load(prompts.Quick, func(list prompts.List) ui.Intent {
		prompt, err := list.Find(name)
		if err != nil {
			return ui.Fail(fmt.Errorf("prompt: %w", err))
		}
		message := editor.With(strings.TrimSpace(before + prompt.Text + " " + after))
		return ui.Then(func(s ui.State) ui.Intent {
			switch {
			case s.Replying:
				return ui.All(ui.Flash("it will be sent when the running reply ends"), ui.Send{Message: message})
			case s.Changing || s.Busy(): // a change of backend or mode is under way
				return ui.ReturnMessage{Message: message}
			}
			return ui.Send{Message: message}
		})
	})
}

// PromptCommand is /prompt.
func (l *List) PromptCommand(_ ui.State, argument string) (ui.Intent, error) {
	if argument == "" {
		return l.load(prompts.Quick, func(list prompts.List) ui.Intent {
			return sayEntries("Add a mention such as @last to one of these.", "/prompt ", list)
		}), nil
	}
	name, mentions, _ := strings.Cut(argument, " @") // a name may hold spaces
	if mentions != "" {
		mentions = "@" + mentions
	}
	return l.compose(name, "", mentions), nil
}

// ProfileCommand is /profile.
func (l *List) ProfileCommand(s ui.State, name string) (ui.Intent, error) {
	open := l.openChat()
	if name == "" {
		return l.load(prompts.Profiles, func(list prompts.List) ui.Intent {
			return sayEntries("In use: "+open.Profile()+". To switch, type one of these.", "/profile ", list)
		}), nil
	}
	if s.Replying {
		return nil, ui.ErrReplying
	}
	return ui.Change(func() ui.Intent {
		if err := open.SetProfile(name); err != nil {
			return ui.Fail(err)
		}
		return ui.Notice("this chat goes on with the profile " + open.Profile())
	}), nil
}

// Names returns a ui.Command's Complete for the files of a kind.
func (l *List) Names(kind prompts.Kind) func() []ui.Completion {
	return func() (all []ui.Completion) {
		list, _ := prompts.Load(kind, l.settingsFile) // running the command reports the failure
		for _, e := range list.Entries {
			all = append(all, ui.Completion{Text: e.Name, Label: e.Name, About: summary(e)})
		}
		return all
	}
}

func sayEntries(heading, command string, list prompts.List) ui.Intent {
	line := view.Notice(heading)
	for _, e := range list.Entries {
		line.Below = append(line.Below, entryLine(command, e))
	}
	line.Below = append(line.Below, folderLine(list.Folder))
	return ui.Say(line)
}

func entryLine(command string, e prompts.Entry) screen.Text {
	name := screen.Format("%s%-9s", command, e.Name).Styled(screen.Cyan)
	return screen.Join(name, screen.Escape("  "+summary(e)).Styled(screen.Faint))
}

func summary(e prompts.Entry) string {
	if e.Problem != nil {
		return "cannot be used: " + e.Problem.Error()
	}
	return fmt.Sprintf("%.100s", e.Summary)
}

func folderLine(folder string) screen.Text {
	return screen.Escape("Your own .md files go in " + folder).Styled(screen.Faint)
}

func (l *List) draw(s ui.State, width, height int) []screen.Text {
	about := screen.Count(len(l.ids), "exchange")
	if len(l.ids) == 1 {
		about = fmt.Sprint("#", l.ids[0])
	}
	const longestName = 20
	p := l.entries.Pane(s, []ui.Column{{}, {Main: true}}, func(e prompts.Entry) ui.Row {
		return ui.Row{
			Main:  func(width int) screen.Text { return view.Clipped(summary(e), width).Styled(screen.Faint) },
			Cells: []screen.Text{view.Clipped(e.Name, longestName)},
		}
	})
	p.Summary = []screen.Text{screen.Escape("Ask the model about " + about).Styled(screen.Bold)}
	p.Above, p.Empty, p.StripHeight = l.filter.Lines(s, width), ui.NoMatch, max(3, height/3)
	p.Strip = func(width int) []screen.Text {
		folder := ui.Paragraph(folderLine(l.folder), width, 2)
		text := ui.OneLine(l.entries.Rows[l.entries.At].Text, width*p.StripHeight)
		return append(ui.Paragraph(text, width, p.StripHeight-len(folder)), folder...)
	}
	return p.Draw(width, height)
}
