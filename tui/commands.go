package tui

import (
	"belay/agent"
	"belay/internal/engagement"
	"belay/internal/prompts"
	"belay/tui/internal/backend"
	"belay/tui/internal/findings"
	"belay/tui/internal/history"
	"belay/tui/internal/policy"
	"belay/tui/internal/ui"
)

// newCommands returns the slash commands, in the order of the help, with those of a working day first.
// Each handler belongs to the part that it works on.
func (m *model) newCommands(e *engagement.Engagement) ui.Commands {
	a := m.agent
	grants := policy.GrantsCommand(func() policy.ChatGrants { return m.saved.Chat() }, a.Gateway.Grants)
	reporter := &findings.Reporter{Sources: e.ReportSources(), Paths: e.Paths, CheckPurposes: agent.CheckPurposes()}
	return ui.Commands{
		{Name: "overview", Help: "where the engagement stands, and the next steps", Run: ui.NoArgument(m.overviewCommand)},
		{
			Name: "scope", Argument: "[add|exclude|reset] [URL]", Help: "where requests may go: list the rules, add one, or test a URL",
			Run: policy.ScopeCommand(m.ctx, e),
		},
		{
			Name: "unsafe", Argument: "on|off", Help: "whether requests may be sent, each after a card",
			Run: policy.UnsafeCommand(a.Tools),
		},
		{
			Name: "access", Argument: "[new] [METHOD…] [FILTER]", Run: m.chat.AccessCommand,
			Help: "test who can read what. A stopped test goes on, unless new; a method in capitals adds requests that change state",
		},
		{
			Name: "check", Argument: "ID|FILTER", Run: m.chat.CheckCommand,
			Help: "probe an exchange, or each matching endpoint. Checks, in:INPUT and a METHOD go after ID, or before FILTER",
		},
		{Name: "findings", Help: "triage the findings", Run: ui.NoArgument(m.findings.Open)},
		{
			Name: "report", Argument: "[edit|[all] [FILE]]", Run: reporter.Command,
			Help: "write the report as .html, .md, .json or .sarif, or edit its title and summary",
		},
		{Name: "mode", Argument: "strict|balanced|off", Help: "what is hidden from the model", Run: m.privacy.ModeCommand},
		{
			Name: "backend", Argument: "[NAME [MODEL]]", Help: "list backends and models, or switch",
			Run: m.backends.BackendCommand, Complete: m.backends.Names,
		},
		{Name: "import", Argument: "FILE", Help: "read a file of traffic", Run: history.ImportCommand(m.ctx, e.ImportFile)},
		{Name: "map", Argument: "[left] [FILTER]", Help: "list the endpoints, or those left to test", Run: m.history.MapCommand},
		{Name: "grid", Help: "the last access test: who can read what", Run: ui.NoArgument(m.grid.Open)},
		{
			Name: "users", Argument: "[name|role|merge|split|assign …]", Help: "list the users, or correct them",
			Run: m.users.Command,
		},
		{Name: "login", Argument: "NAME", Help: "log a user in again, with their captured login", Run: m.chat.LogInCommand},
		{
			Name: "retest", Argument: "ID [METHOD|fixed|open]", Help: "test whether a finding is fixed, or record your own verdict",
			Run: m.chat.RetestCommand,
		},
		{Name: "finding", Argument: "@ID… [SEVERITY] TITLE", Help: "record a finding of your own", Run: m.findings.RecordCommand},
		{Name: "rate", Argument: "[N|reset]", Help: "how many requests a second a batch sends", Run: policy.RateCommand(m.ctx, e.Rate)},
		{
			Name: "profile", Argument: "[NAME]", Help: "list the profiles, or give this chat another",
			Run: m.prompts.ProfileCommand, Complete: m.prompts.Names(prompts.Profiles),
		},
		{
			Name: "prompt", Argument: "[NAME [@ID…]]", Help: "list the saved prompts, or send one",
			Run: m.prompts.PromptCommand, Complete: m.prompts.Names(prompts.Quick), TakesMentions: true,
		},
		{Name: "sent", Help: "what has left for the model, byte for byte", Run: m.preview.SentCommand},
		{Name: "hide", Argument: "VALUE", Help: "hide one more value from the model", Run: m.preview.HideCommand, Secret: true},
		{Name: "allow", Argument: "HANDLE… HOST", Help: "let secrets go to one more host", Run: m.privacy.AllowCommand},
		{Name: "tools", Argument: "on|off", Help: "whether the model has tools", Run: policy.ToolsCommand(a.Tools)},
		{Name: "grants", Argument: "[revoke [TOOL]]", Help: "list or end the standing answers to cards", Run: grants},
		{Name: "note", Argument: "TEXT", Help: "add an instruction that the model gets in every chat", Run: m.notes.NoteCommand},
		{Name: "notes", Help: "list the notes: read, edit, delete, adopt a model's", Run: ui.NoArgument(m.notes.Open)},
		{Name: "chats", Help: "list the chats: switch, rename, delete", Run: ui.NoArgument(m.chatList.Open)},
		{Name: "new", Help: "start another chat, and keep this one", Run: ui.NoArgument(ui.Emit(ui.NewChat{}))},
		{Name: "clear", Help: "delete this chat and start again, with no grants", Run: ui.NoArgument(ui.Emit(ui.ClearChat{}))},
		{Name: "rename", Argument: "TITLE", Help: "give this chat a title", Run: m.saved.RenameCommand},
		{
			Name: "compact", Argument: "[WHAT TO KEEP]", Help: "have the model sum up this chat, to free its context",
			Run: m.chat.CompactCommand,
		},
		{Name: "retry", Help: "ask the last message again", Run: m.chat.RetryCommand},
		{
			Name: "export", Argument: "[raw] [FILE]", Help: "write this chat as Markdown, redacted unless raw",
			Run: m.saved.ExportCommand,
		},
		{Name: "sync", Argument: "[accept]", Help: "fetch Burp's new traffic now, even after a pause", Run: m.status.SyncCommand},
		{
			Name: "scan", Argument: "[on|off|sent]", Help: "have the model read new traffic for flaws, or see what it was sent",
			Run: m.modelScan.Command,
		},
		{
			Name: "serve", Argument: "[on|off|ADDR]", Help: "offer belay's tools to other agents, over MCP",
			Run: m.mcpServer.Command,
		},
		{Name: "restart", Help: "give the backend a fresh start", Run: m.backends.RestartCommand},
		{Name: "diagnostics", Help: "the backend's state and last output", Run: backend.DiagnosticsCommand(a.Backends, a.Log)},
		{
			Name: "budget", Argument: "TOKENS|off", Help: "limit the tokens that this run may use",
			Run: backend.BudgetCommand(a.Budget.SetCap),
		},
		{Name: "log", Help: "prompts, replies, retries and calls", Run: backend.LogCommand(a.Log)},
		{Name: "help", Help: "keys, commands and filters", Run: ui.NoArgument(ui.Emit(ui.ToggleHelp{}))},
		{Name: "quit", Help: "leave belay", Run: ui.NoArgument(m.saved.Quit)},
	}
}
