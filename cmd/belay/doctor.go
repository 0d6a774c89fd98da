package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"belay/agent"
	"belay/agent/events"
	"belay/burpapi"
	"belay/burpapi/proxy"
	"belay/config"
	"belay/internal/audit"
	"belay/internal/demo"
	"belay/internal/engagement"
	"belay/internal/ingest"
	"belay/internal/screen"
	"belay/internal/store"
	"belay/tui/view"
)

const (
	// burpCheckTimeout leaves the tester time to answer Burp's dialog.
	burpCheckTimeout = 30 * time.Second
	// serverCheckTimeout leaves a launcher such as npx time to fetch its program.
	serverCheckTimeout = 30 * time.Second

	doctorPrompt = `This is a test of your @tool calls. Call url_encode on the text "a b", then say what it returned.`
)

func newDoctorCommand(f *globalFlags) *cobra.Command {
	var selfTest bool
	var out results
	command := &cobra.Command{
		Use:   "doctor",
		Short: "Test the set-up, and say how to fix what fails",
		Long: `Test the settings, the audit log, the store, Burp, external servers and the
backend, and say how to fix what fails. The backend gets one short chat with a
tool call, which holds none of your traffic.

With --self-test, try belay's own extension in your Burp instead. Burp sends five
requests to a server that belay starts on 127.0.0.1, one of them through its proxy
listener. The report holds no traffic, host or project name, so you can pass it on.`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) (err error) {
			d := &doctor{flags: f, out: out}
			defer func() { err = errors.Join(err, d.closers.closeAll()) }()
			run := d.runChecks
			if selfTest {
				run = d.runSelfTest
			}
			if err := run(command.Context()); err != nil {
				return err
			}
			if d.failures > 0 {
				return errors.Join(command.Context().Err(), fmt.Errorf("%s failed", screen.Count(d.failures, "check")))
			}
			return nil
		},
	}
	command.Flags().BoolVar(&selfTest, "self-test", false, "try belay's extension in Burp, and print a report to pass on")
	return out.addFlagTo(command)
}

// A doctorRecord is a line of belay doctor --json.
type doctorRecord struct {
	Status string `json:"status"`          // `ok`, `fail`, or `note` for advice that is no failure
	Check  string `json:"check,omitempty"` // such as `burp` or `mcp.NAME`; a note has none
	Text   string `json:"text"`            // what was found, or what failed and how to fix it
}

// A doctor runs the checks of belay doctor, and prints a line for each. It opens the engagement step by step, and not as a
// workspace, so that the checks after a failure can still run.
type doctor struct {
	flags    *globalFlags
	out      results
	closers  closers
	failures int
}

// runChecks counts the checks that fail. It returns an error only for bad usage, or if it cannot go on.
func (d *doctor) runChecks(ctx context.Context) error {
	options, err := d.flags.engagementOptions()
	if _, isUsage := errors.AsType[usageError](err); isUsage {
		return err
	}
	d.report("settings", describeSettings(options.Paths), err)
	if d.failures > 0 { // no other check can run without the settings
		return nil
	}
	d.note(options.Settings.Warnings...)
	found, err := checkAudit(options)
	d.report("audit", found, err)

	shop, err := d.flags.startDemo(&options, &d.closers)
	if err != nil {
		return err
	}
	e, err := d.checkStore(ctx, options)
	if e == nil {
		return err
	}
	found, err = d.checkBurp(ctx, e, shop)
	d.report("burp", found, err)
	d.checkListener(ctx, e.Settings.Burp)
	d.checkDirect(e.Settings.Burp)
	d.checkWatchedFolder(e)
	d.checkServers(ctx, e)
	found, err = d.checkBackend(ctx, e)
	d.report("backend", found, err)
	return nil
}

// runSelfTest counts the trials of belay's own extension that fail.
func (d *doctor) runSelfTest(ctx context.Context) error {
	if d.flags.demo {
		return badUsage("the self-test is for a real Burp; leave out --demo")
	}
	options, err := d.flags.engagementOptions()
	if err != nil {
		return err
	}
	options.ReadOnly = true
	e, err := engagement.Open(ctx, options)
	if err != nil {
		return err
	}
	d.closers.add(e.Close)
	d.report("belay", options.Version+" on "+runtime.GOOS+"/"+runtime.GOARCH, nil)
	return e.SelfTestBurp(ctx, func(trial burpapi.Trial) { d.report(trial.Name, trial.Found, trial.Err) })
}

// report prints the line of one check: what it found, or else its error.
func (d *doctor) report(check, found string, err error) {
	record := doctorRecord{Status: "ok", Check: check, Text: found}
	verdict := screen.Fixed("ok  ").Styled(screen.Green)
	if err != nil {
		record.Status, record.Text = "fail", strings.ReplaceAll(err.Error(), "\n", "; ")
		verdict = screen.Fixed("FAIL").Styled(screen.Red | screen.Bold)
		d.failures++
	}
	d.print(record, screen.Join(verdict, screen.Format(" %-8s %s", check, record.Text)))
}

// note prints advice that is no failure.
func (d *doctor) note(texts ...string) {
	for _, text := range texts {
		line := screen.Join(screen.Fixed("note").Styled(screen.Yellow), screen.Escape(" "+text))
		d.print(doctorRecord{Status: "note", Text: text}, line)
	}
}

// print goes on if nobody reads, since the exit status is a result too.
func (d *doctor) print(record doctorRecord, line screen.Text) {
	if d.out.asJSON {
		_ = d.out.print(record)
	} else {
		fmt.Println(line)
	}
}

func describeSettings(paths config.Paths) string {
	if _, err := os.Stat(paths.Settings); err != nil {
		return "the defaults, as there is no " + paths.Settings
	}
	return paths.Settings
}

// checkAudit also verifies a log that is switched off, since its chain continues when it is switched on again.
func checkAudit(options engagement.Options) (string, error) {
	if options.Ephemeral {
		return "off, as --ephemeral and --demo write nothing", nil
	}
	state := "off"
	if options.Settings.Audit.Enabled {
		state = "on and writable"
		// Appending no records goes through every step of a real write.
		if err := audit.NewWriter(options.Paths, options.Settings.Audit).Append(nil, true); err != nil {
			return "", err
		}
	}
	log, err := audit.Open(options.Paths)
	if errors.Is(err, audit.ErrNoLog) {
		return "off; to keep a log, set enabled = true under [audit]", nil
	}
	if err != nil {
		return "", err
	}
	verdict, err := log.Verify()
	if err == nil && !verdict.Intact {
		err = errors.New(verdict.String() + "; restore a backup, or " + audit.StartAnew)
	}
	return state + "; " + verdict.String(), err
}

// checkStore reports on the store, and returns the engagement for the other checks. If the store is faulty, that
// engagement is one in memory. The error says why there is none at all.
func (d *doctor) checkStore(ctx context.Context, options engagement.Options) (*engagement.Engagement, error) {
	e, err := engagement.OpenOffline(ctx, options)
	if err == nil {
		d.closers.add(e.Close)
		err = e.Store.Check(ctx)
	}
	if err != nil {
		substitute, substituteErr := d.openSubstitute(ctx, options)
		err = errors.Join(err, substituteErr)
		d.report("store", "", err)
		if substituteErr != nil {
			return nil, err
		}
		return substitute, nil
	}
	count, err := e.Store.Exchanges.Count(ctx)
	d.report("store", d.flags.engagement+", "+screen.Count(count, "exchange"), err)
	return e, nil
}

// openSubstitute opens the engagement on a copy of its store in memory, or else on an empty store.
func (d *doctor) openSubstitute(ctx context.Context, options engagement.Options) (*engagement.Engagement, error) {
	st, err := store.OpenCopy(ctx, options.Paths.Engagement)
	if err != nil {
		st, err = store.OpenMemory(ctx)
	}
	if err != nil {
		return nil, err
	}
	d.closers.add(st.Close)
	options.Ephemeral = true
	e := engagement.On(st, options)
	d.closers.add(e.Close)
	return e, nil
}

// checkBurp connects the engagement to Burp, and reads as a poll does, but stores nothing. shop is nil outside the demo.
func (d *doctor) checkBurp(ctx context.Context, e *engagement.Engagement, shop *demo.Demo) (string, error) {
	err := e.UseBurp()
	if err == nil && shop != nil {
		err = shop.Fill(ctx, e.Store, e.Syncer)
	}
	if err != nil || e.Burp == nil {
		return "switched off", err
	}
	ctx, cancel := context.WithTimeout(ctx, burpCheckTimeout)
	defer cancel()
	found, advice, err := burpapi.Check(ctx, e.Burp)
	d.note(advice...)
	switch {
	case errors.Is(err, burpapi.ErrHeld): // another belay has the link, and a test would break it
		return "not tested: " + err.Error(), nil
	case errors.Is(err, context.DeadlineExceeded):
		err = errors.New("no answer in time; see whether Burp is showing a dialog, and allow access there")
	}
	return found, err
}

// checkListener reports on Burp's listener, if requests are sent through it.
func (d *doctor) checkListener(ctx context.Context, settings config.Burp) {
	if settings.Send != config.SendByListener {
		return
	}
	sender, err := proxy.New(settings.Proxy, settings.CA)
	if err == nil {
		err = sender.Check(ctx)
	}
	d.report("listener", "it answers, and its CA certificate can be read", err)
}

// checkDirect says so if requests go straight to their targets. It contacts none of them.
func (d *doctor) checkDirect(settings config.Burp) {
	if settings.Send != config.SendDirectly {
		return
	}
	found := "directly, so Burp sees no request; certificates are checked"
	if len(settings.UnverifiedHosts) > 0 {
		found += ", but not for " + strings.Join(settings.UnverifiedHosts, ", ")
	}
	d.report("send", found, nil)
	if settings.URL != config.BurpOff {
		d.note(`belay still reads from Burp; to work with no Burp at all, set url = "off" under [burp]`)
	}
}

// checkWatchedFolder reports on the watched folder, if there is one.
func (d *doctor) checkWatchedFolder(e *engagement.Engagement) {
	if path := e.Settings.Burp.Watch; path != "" {
		_, err := ingest.NewFolder(e.Store, path).Entries()
		d.report("watch", path, err)
	}
}

// checkServers reports on each external MCP server. It lists their tools and calls none, with an agent that has no model.
func (d *doctor) checkServers(ctx context.Context, e *engagement.Engagement) {
	if len(e.Settings.MCP) == 0 {
		return
	}
	settings := config.Settings{Backend: "rules", MCP: e.Settings.MCP, Tools: e.Settings.Tools, Privacy: e.Settings.Privacy}
	options := engagement.Options{Settings: settings, Paths: e.Paths, Version: e.Version, Ephemeral: true}
	a, err := agent.New(ctx, engagement.On(e.Store, options), agent.Options{Pinned: true})
	if err != nil {
		d.report("mcp", "", err)
		return
	}
	defer func() { _ = a.Close() }()
	ctx, cancel := context.WithTimeout(ctx, serverCheckTimeout)
	defer cancel()
	for _, server := range a.Servers.Await(ctx) {
		check := "mcp." + server.Name
		switch server.State {
		case "down":
			d.report(check, "", errors.New(server.Problem))
		case "connecting":
			const hint = "see that its command starts an MCP server on standard input and output, or check its url"
			d.report(check, "", errors.New("no answer in time; "+hint))
		case "up":
			d.report(check, screen.Count(server.Tools, "tool"), nil)
		default:
			d.report(check, server.State, nil)
		}
	}
}

// checkBackend has one chat with the backend. The chat runs on an empty store and without external servers, so that no tool
// can show the model any traffic.
func (d *doctor) checkBackend(ctx context.Context, e *engagement.Engagement) (string, error) {
	empty, err := store.OpenMemory(ctx)
	if err != nil {
		return "", err
	}
	d.closers.add(empty.Close)
	if chosen, err := e.Store.Properties.Get(ctx, store.Backend); err == nil && chosen != nil {
		if err := empty.Properties.Set(ctx, store.Backend, chosen); err != nil {
			return "", err
		}
	}
	options := e.Options
	options.Settings.MCP = nil
	options.Settings.Tools.Disabled = nil
	options.Settings.Tools.Unsafe = false
	isolated := engagement.On(empty, options)
	isolated.ShareBurp(e) // the backend may be Burp's own model
	a, err := agent.New(ctx, isolated, agent.Options{Pinned: d.flags.backend != ""})
	if err != nil {
		return "", err
	}
	d.closers.add(a.Close)
	if caveat := a.Backends.Diagnostics().Caveat; caveat != "" {
		d.note(caveat)
	}
	return d.askForToolCall(ctx, a)
}

// askForToolCall asks the backend to call a harmless tool, and describes how that went.
func (d *doctor) askForToolCall(ctx context.Context, a *agent.Agent) (string, error) {
	var results []events.Result
	err := a.Chats.Ask(ctx, doctorPrompt, nil, func(event events.Event) {
		switch event := event.(type) {
		case *events.Card:
			event.Decide(events.Hide)
		case events.Result:
			results = append(results, event)
		case events.Notice:
			d.note(event.Text)
		}
	})
	status, statusErr := a.Status(ctx)
	backend := view.Backend(status.Destination).Unstyled()
	switch {
	case err != nil || statusErr != nil:
		for line := range strings.Lines(failedProgramOutput(a)) {
			d.note(strings.TrimSpace(line))
		}
		return "", fmt.Errorf("%s: %w", backend, errors.Join(err, statusErr))
	case status.NoModel:
		return backend + " answers; to add a model, start belay and type /backend", nil
	case len(results) == 0:
		return "", fmt.Errorf(`%s replied, but did not call the tool; choose a model that can, or try tool_calls = "text"`, backend)
	case !slices.ContainsFunc(results, func(r events.Result) bool { return r.Outcome == events.OK }):
		return "", fmt.Errorf("%s called a tool wrongly (%.200s); choose a larger model", backend, results[0].Text)
	}
	return fmt.Sprintf("%s streamed a reply and called a tool, in %s", backend, screen.Count(status.Tokens, "token")), nil
}
