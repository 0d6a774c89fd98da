package tui

import (
	"errors"
	"regexp"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"belay/tui/view"
)

var errRunning = errors.New("a reply is running; wait for it, or stop it with Esc")

// A command is typed in the composer, after a slash.
type command struct {
	name, argument, help string
	run                  func(m *model, argument string) (tea.Cmd, error)
}

func commands() []command {
	return []command{
		{"mode", "strict|balanced|off", "what is hidden from the model", (*model).setMode},
		{"backend", "[NAME [MODEL]]", "list backends and models, or switch", (*model).backend},
		{"profile", "[NAME]", "list the profiles, or give this chat another", (*model).profileCommand},
		{"prompt", "[NAME [@ID…]]", "list the saved prompts, or send one", (*model).promptCommand},
		{"sent", "", "what has left for the model, byte for byte", (*model).showSent},
		{"hide", "VALUE", "hide one more value from the model", (*model).hideCommand},
		{"allow", "HANDLE… HOST", "let secrets go to one more host", (*model).allow},
		{"scope", "[URL|reset]", "the rules, or one URL's verdict", (*model).scopeCommand},
		{"check", "ID [CHECK…] [METHOD]", "plan active checks of an exchange", (*model).checkCommand},
		{"unsafe", "on|off", "whether tools may send requests", (*model).setUnsafe},
		{"tools", "on|off", "whether the model has tools", (*model).setTools},
		{"grants", "[revoke [TOOL]]", "list or end the standing answers to cards", (*model).grantsCommand},
		{"findings", "", "triage the findings", func(m *model, _ string) (tea.Cmd, error) { return m.listFindings(), nil }},
		{"finding", "@ID… [SEVERITY] TITLE", "record a finding of your own", (*model).recordFinding},
		{"chats", "", "list the chats: switch, rename, delete", func(m *model, _ string) (tea.Cmd, error) { return m.listChats(), nil }},
		{"new", "", "start another chat, and keep this one", func(m *model, _ string) (tea.Cmd, error) { return m.newChat(), nil }},
		{"clear", "", "delete this chat and start again, with no grants", func(m *model, _ string) (tea.Cmd, error) { return m.clear(), nil }},
		{"rename", "TITLE", "give this chat a title", (*model).rename},
		{"retry", "", "ask the last message again", (*model).retry},
		{"export", "[raw] [FILE]", "write this chat as Markdown, redacted unless raw", (*model).export},
		{"sync", "[accept]", "poll Burp now, ending a pause", (*model).sync},
		{"scan", "[on|off|sent]", "the model scan: its state, its switch, or what it sent", (*model).scanCommand},
		{"serve", "[on|off|ADDR]", "the MCP server for other agents: its state, its switch, or where it listens", (*model).serveCommand},
		{"restart", "", "give the backend a fresh start", (*model).restart},
		{"diagnostics", "", "the backend's state and last output", (*model).diagnostics},
		{"budget", "TOKENS|off", "set this run's cap", (*model).budget},
		{"log", "", "prompts, replies, retries and calls", (*model).showLog},
		{"help", "", "keys, commands and filters", func(m *model, _ string) (tea.Cmd, error) { m.toggleHelp(); return nil, nil }},
		{"quit", "", "leave belay", func(m *model, _ string) (tea.Cmd, error) { return m.quit(), nil }},
	}
}

func (c command) usage() string { return strings.TrimSpace("/" + c.name + " " + c.argument) }

// A message may start with a path such as /api/orders, which is no command.
var commandForm = regexp.MustCompile(`^/[A-Za-z]*(\s|$)`)

func isCommand(text string) bool { return commandForm.MatchString(text) }

func splitCommand(text string) (name, argument string) {
	name = commandForm.FindString(text)
	return strings.ToLower(strings.TrimSpace(name[1:])), strings.TrimSpace(text[len(name):])
}

// commandIn returns the command that a draft starts with.
func commandIn(text string) (command, bool) {
	if !isCommand(text) {
		return command{}, false
	}
	name, _ := splitCommand(text)
	for _, c := range commands() {
		if c.name == name {
			return c, true
		}
	}
	return command{}, false
}

// runCommand leaves a faulty command in the composer, to be corrected.
func (m *model) runCommand(text string) tea.Cmd {
	m.transcript.jump(true) // where its answer will be
	_, argument := splitCommand(text)
	c, known := commandIn(text)
	if !known || c.argument == "" && argument != "" {
		m.say(view.Failure(errors.New("no such command; F1 lists them, and a space before the slash sends it as a message")))
		return nil
	}
	cmd, err := c.run(m, argument)
	if err != nil {
		m.say(view.Failure(err))
		return nil
	}
	m.recall.add(editorWith(text))
	m.composer.set(m.returned)
	return cmd
}

func (m *model) setUnsafe(argument string) (tea.Cmd, error) {
	on, err := switched(argument, m.status.Unsafe)
	if err != nil {
		return nil, err
	}
	m.Agent.Tools.SetUnsafe(on)
	m.status.Unsafe = on
	if on {
		m.say(view.Notice("unsafe is on: the model may ask to send requests, and each one gets a card"))
	} else {
		m.say(view.Notice("unsafe is off: no tool can send a request"))
	}
	return m.refreshStatus(), nil
}

func (m *model) setTools(argument string) (tea.Cmd, error) {
	on, err := switched(argument, !m.status.ToolsOff)
	if err != nil {
		return nil, err
	}
	m.Agent.Tools.SetEnabled(on)
	m.status.ToolsOff = !on
	if on {
		m.say(view.Notice("tools are on"))
	} else {
		m.say(view.Notice("tools are off: the model sees only what you type and attach"))
	}
	return m.refreshStatus(), nil
}

// switched reads "on" or "off"; no word at all flips the switch.
func switched(word string, now bool) (bool, error) {
	switch word = strings.ToLower(word); word {
	case "":
		return !now, nil
	case "on", "off":
		return word == "on", nil
	}
	return now, errors.New(`a switch is "on" or "off"`)
}

func (m *model) sync(argument string) (tea.Cmd, error) {
	switch argument = strings.ToLower(argument); {
	case m.Syncer == nil:
		return nil, errors.New("the link to Burp is off; start belay with --burp and the extension's address")
	case argument != "" && argument != "accept":
		return nil, errors.New(`/sync takes "accept" or nothing`)
	}
	m.link.news.Ask()
	m.watcher.Wake(argument == "accept")
	return nil, nil
}

func failed(err error) result {
	return act(func(m *model) { m.say(view.Failure(err)) })
}
