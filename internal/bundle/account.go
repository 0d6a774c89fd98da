package bundle

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"belay/internal/activity"
	"belay/internal/audit"
	"belay/internal/screen"
)

const accountTemplate = `# Account of %s

Engagement %s, from %s to %s UTC. Packed by belay %s on %s.

**Check of the whole record, on the tester's machine:** %s.

## What went to which model

%s

In BALANCED, cookies and credentials are replaced before anything leaves, and in STRICT host names too. In OFF they are not.
Other content of the traffic is kept. An exchange is one request with its response, by its number in the tester's history.

## What was sent to which host

%s

## What was approved or denied

%s

## Notes

- %s
`

// An account sums up the records in a client's words.
type account struct {
	models, hosts, decisions tally

	running map[string]audit.Record // by trace: the decision of a call that has not ended
	sent    map[string]bool         // by trace: that call has sent something
	turns   map[string]bool
	unasked int // how many calls needed no approval
}

func (b Bundle) account(x extract) string {
	a := account{running: map[string]audit.Record{}, sent: map[string]bool{}, turns: map[string]bool{}}
	for _, r := range x.records {
		a.add(r)
	}
	for _, r := range x.records {
		if a.running[r.Trace].Seq == r.Seq {
			a.addDecision(r, "**unknown:** belay stopped while it ran, or it runs still")
		}
	}
	title := fmt.Sprint("chat ", b.Subject.Chat)
	if b.Subject.Chat == 0 {
		title = "one run of belay"
	}
	first, last := x.records[0].Time, x.records[len(x.records)-1].Time
	return fmt.Sprintf(accountTemplate, title, tableCell(b.Engagement),
		first.UTC().Format(time.DateTime), last.UTC().Format(time.DateTime),
		tableCell(b.Version), b.Now.UTC().Format(time.DateOnly), screen.MarkdownProse(b.Verdict),
		a.models.table(true, "Model", "Where", "Privacy mode", "Messages", "Bytes", "Exchanges shown"),
		a.hosts.table(true, "Host", "Method", "Response", "Requests", "Bytes", "Exchanges"),
		a.decisions.table(false, "Action", "Decision", "Outcome", "Times"),
		strings.Join(a.notes(b, x), "\n- "))
}

func (a *account) add(r audit.Record) {
	if strings.HasPrefix(r.Trace, "chat-turn-") {
		a.turns[r.Trace] = true
	}
	switch {
	case r.Kind == activity.Prompt:
		where := map[string]string{"local": "on the tester's machine", "built-in": "no model: belay's own rules"}[r.Where]
		a.models.add(r.Bytes, r.Exchanges, tableCell(r.Backend+" "+r.Model),
			cmp.Or(where, "**beyond the tester's machine**"), tableCell(r.Mode))
	case r.Kind == activity.Answer:
		a.decisions.add(0, nil, tableCell(r.Text), tableCell(r.Decision), "")
	case r.Kind == activity.Decision:
		a.running[r.Trace] = r
		a.sent[r.Trace] = false
	case r.Kind == activity.Send:
		a.sent[r.Trace] = true
		for _, sent := range r.Requests {
			response := "none; it may have arrived"
			if sent.Response != 0 {
				response = fmt.Sprint(sent.Response/100, "xx")
			}
			a.hosts.add(sent.Bytes, []int64{sent.Exchange}, tableCell(sent.To), tableCell(sent.Method), response)
		}
	case r.Kind == activity.Tool && r.Tool != "":
		a.addFinishedCall(r)
	}
}

func (a *account) addFinishedCall(r audit.Record) {
	_, ran := a.running[r.Trace]
	delete(a.running, r.Trace)
	if r.Client != "" {
		a.models.add(r.Bytes, r.Exchanges, "that of the MCP client "+tableCell(r.Client), "not known to belay", tableCell(r.Mode))
	}
	if r.Status == "ok" && !a.sent[r.Trace] {
		for _, staged := range r.Requests {
			a.hosts.add(staged.Bytes, nil, tableCell(staged.To), tableCell(staged.Method),
				"handed to Burp, which may send more or nothing")
		}
	}
	switch {
	case r.Decision == "none" && (r.Status == "ok" || r.Status == "error"):
		a.unasked++
	case r.Status == "ok":
		a.addDecision(r, "done")
	case ran:
		a.addDecision(r, "failed, or ended early")
	case r.Policy != "allowed" && r.Policy != "none":
		a.addDecision(r, "not run: "+tableCell(strings.ReplaceAll(r.Policy, "_", " ")))
	default:
		a.addDecision(r, "not run")
	}
}

func (a *account) addDecision(r audit.Record, outcome string) {
	action := tableCell(r.Tool)
	var hosts []string
	for _, request := range r.Requests {
		if to := tableCell(request.To); !slices.Contains(hosts, to) {
			hosts = append(hosts, to)
		}
	}
	if len(hosts) > 0 {
		action += " to " + strings.Join(hosts, ", ")
	}
	decision := tableCell(strings.ReplaceAll(r.Decision, "_", " "))
	switch r.Decision {
	case "none":
		decision = "nobody was asked"
	case "approved_in_client":
		decision = "approved in the MCP client, which may not have asked the tester"
	}
	if r.Edited {
		decision += ", after an edit"
	}
	a.decisions.add(0, nil, action, decision, outcome)
}

func (a *account) notes(b Bundle, x extract) []string {
	notes := []string{fmt.Sprintf("Other calls, which only read or computed, or were faulty and did not run: %d.", a.unasked)}
	if missing := b.Turns - len(a.turns); missing > 0 {
		const why = "The audit log was off, or they ended before anything left."
		notes = append(notes, fmt.Sprintf("**Turns of the transcript that are not on record: %d of %d.** %s", missing, b.Turns, why))
	}
	return append(notes,
		fmt.Sprintf("The engagement's record also has, outside this account: messages to models, %d; requests to hosts, %d.",
			x.otherPrompts, x.otherSends),
		"What the tester sent without belay is on no record here. The tester holds the record's key, "+
			"so the check shows no tampering by others, and cannot vouch for the tester.",
		"transcript.md has what was said, redacted; records.jsonl each step with its hashes; settings.toml the settings.")
}

// tableCell makes untrusted text safe for a table. A code span would not do, because a | ends a cell there too.
func tableCell(text string) string { return screen.MarkdownProse(fmt.Sprintf("%.100s", text)) }
