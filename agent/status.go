package agent

import (
	"context"
	"strings"

	"belay/agent/internal/backend"
	"belay/agent/internal/backend/cli"
	"belay/internal/activity"
	"belay/privacy"
)

// Status is what the tester must always be able to see.
type Status struct {
	Mode     privacy.Mode
	Backend  string
	Model    string
	Chosen   bool // false: nobody has named a backend yet
	NoModel  bool // the built-in rules answer
	Local    bool // the chat stays on this machine
	State    string
	Problem  string // that the health checks see
	Tokens   int    // used since belay started
	Unsafe   bool
	ToolsOff bool
	Server   ServerStatus
}

// Status returns the agent's status now.
func (a *Agent) Status(ctx context.Context) (Status, error) {
	mode, err := a.vault.Mode(ctx)
	l := a.link.Load()
	info := l.route().info
	state, problem := l.State()
	if l.Health == nil { // the turn has reported it
		problem = ""
	}
	return Status{
		Mode: mode, Backend: l.name, Model: info.Model, Chosen: a.chosen.Load(), NoModel: info.NoModel, Local: info.Local,
		State: string(state), Problem: problem, Tokens: a.budget.spent(), Unsafe: a.gate.Unsafe.Load(), ToolsOff: a.gate.ToolsOff.Load(),
		Server: *a.door.status.Load(),
	}, err
}

// FetchKey gets the backend's key ahead of need. A command that asks for a
// passphrase can do so only while the terminal is still free.
func (a *Agent) FetchKey(ctx context.Context) (err error) {
	if l := a.link.Load(); l.key != nil {
		_, err = l.key(ctx)
	}
	return err
}

// Watch starts the health checks of a local server, and the server if the
// settings say how, and connects to the external servers.
// The channel signals when the status may have changed.
func (a *Agent) Watch() <-chan struct{} {
	a.watching.Store(true)
	a.servers.all.Start()
	a.link.Load().Watch()
	return a.changes
}

func (a *Agent) notify() {
	select {
	case a.changes <- struct{}{}:
	default:
	}
}

// Restart gives the backend a fresh start: its server if belay runs that, its breaker, and what belay knows of its model.
func (a *Agent) Restart() {
	l := a.link.Load()
	l.update(func(l *link) { l.facts, l.described = backend.Facts{}, false })
	l.gauge.Forget()
	l.Restart()
}

// Diagnostics is what helps to find out why a backend fails.
type Diagnostics struct {
	Session, Kind, Address string
	Problem                string
	Caveat                 string // what is unconfirmed about this kind
	Context                int    // in tokens; 0 if unknown
	CallsAsText            bool
	Programs               []Program // the newest first
}

// Program is one that belay ran for the backend.
type Program struct {
	Command string
	Running bool
	Stopped bool // by belay
	Exit    int
	Output  []string // its last lines
}

// Diagnostics returns those of the backend in use.
func (a *Agent) Diagnostics() Diagnostics {
	l := a.link.Load()
	route := l.route()
	address, _, _ := strings.Cut(l.settings.BaseURL, "?") // some services take a key there
	d := Diagnostics{Session: a.log.Session(), Kind: l.settings.Kind, Address: address, Caveat: cli.Caveat(l.settings.Kind), Context: route.context, CallsAsText: route.asText}
	_, d.Problem = l.State()
	runs, server := l.Runs()
	if server != nil {
		runs = append(runs, *server)
	}
	for i := range runs {
		run := runs[len(runs)-1-i]
		d.Programs = append(d.Programs, Program{strings.Join(run.Command, " "), server != nil && i == 0, run.Stopped, run.Exit, run.Output})
	}
	return d
}

// Activity returns the log of this launch, oldest first.
func (a *Agent) Activity() []activity.Entry { return a.log.Entries() }
