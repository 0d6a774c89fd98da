package gateway

import (
	"cmp"

	"belay/agent/events"
	"belay/internal/activity"
	"belay/internal/wait"
)

// A serverLog tells the tester what the server does: in the activity log, and on the terminal of belay serve.
type serverLog struct {
	activity *activity.Log
	print    func(line string) // may be nil
	changed  wait.Signal
}

func (l serverLog) statusChanged(now events.ServerStatus) {
	switch now.Phase {
	case events.ServerServing:
		l.ofServer("listens at " + now.URL)
		if now.Cert != "" {
			l.ofServer("needs its bearer token (belay serve --print-token), and clients must trust " + now.Cert)
		}
		if now.Warning != "" {
			l.ofServer("warns: " + now.Warning)
		}
	case events.ServerRestarting:
		l.ofServer("restarts: " + now.Problem)
	case events.ServerFailed: // Serve returns this as its error, so it is not printed
		l.activity.Add("", activity.Server, "the MCP server failed: %s", now.Problem)
	case events.ServerOff:
		l.ofServer("stopped: " + cmp.Or(now.Problem, "it was switched off"))
	}
	l.changed.Send()
}

// ofServer logs a sentence whose subject is the server.
func (l serverLog) ofServer(rest string) {
	l.add("", "the MCP server "+rest)
	l.changed.Send()
}

func (l serverLog) add(trace, line string) {
	l.activity.Add(trace, activity.Server, "%s", line)
	l.onTerminal(line)
}

func (l serverLog) onTerminal(line string) {
	if l.print != nil {
		l.print(line)
	}
}
