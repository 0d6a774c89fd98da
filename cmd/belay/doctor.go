package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"belay/agent"
	"belay/agent/events"
	"belay/burpapi"
	"belay/config"
	"belay/internal/demo"
	"belay/internal/engagement"
	"belay/internal/ingest"
	"belay/internal/screen"
	"belay/internal/store"
	"belay/tui/view"
)

const (
	// burpPatience leaves time to answer Burp's dialog.
	burpPatience = 30 * time.Second
	doctorPrompt = `This is a test of your @tool calls. Call url_encode on the text "a b", then say what it returned.`
)

func newDoctorCommand(f *flags) *cobra.Command {
	return &cobra.Command{
		Use:   "doctor",
		Short: "Test the settings, the audit log, the store, Burp, external servers and the backend",
		Long: `Test each link by its real path, and name the fix for what fails. The backend
gets one short chat with a tool call, which holds none of your traffic.`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) (err error) {
			d := doctor{workspace: &workspace{flags: f}}
			defer func() { err = errors.Join(err, d.close()) }()
			return d.examine(command.Context())
		},
	}
}

type doctor struct {
	*workspace
	failures int
}

func (d *doctor) examine(ctx context.Context) error {
	options, err := d.engagementOptions()
	if _, badUsage := errors.AsType[usageError](err); badUsage {
		return err
	}
	if d.report("settings", describeSettings(options.Paths), err) {
		d.note(options.Settings.Warnings...)
		found, err := d.checkAudit(options)
		d.report("audit", found, err)
		shop, err := d.startDemo(&options)
		if err != nil {
			return err
		}
		found, err = d.checkStore(ctx, options)
		d.report("store", found, err)
		if d.Engagement == nil {
			return err
		}
		found, err = d.checkBurp(ctx, shop)
		d.report("burp", found, err)
		d.checkListener(ctx)
		d.checkFolder()
		d.checkServers(ctx)
		found, err = d.checkBackend(ctx)
		d.report("backend", found, err)
	}
	if d.failures > 0 {
		return errors.Join(ctx.Err(), fmt.Errorf("%s failed", view.Count(d.failures, "check")))
	}
	return nil
}

func (d *doctor) report(what, found string, err error) (ok bool) {
	verdict := screen.Fixed("ok  ").Styled(screen.Green)
	if err != nil {
		verdict, found = screen.Fixed("FAIL").Styled(screen.Red|screen.Bold), strings.ReplaceAll(err.Error(), "\n", "; ")
		d.failures++
	}
	fmt.Println(screen.Join(verdict, screen.Escape(fmt.Sprintf(" %-9s%s", what, found))))
	return err == nil
}

func (d *doctor) note(texts ...string) {
	for _, text := range texts {
		fmt.Println(screen.Join(screen.Fixed("note").Styled(screen.Yellow), screen.Escape(" "+text)))
	}
}

// checkStore leaves a copy or an empty store in its place if it fails, so that the other checks can run.
func (d *doctor) checkStore(ctx context.Context, options engagement.Options) (string, error) {
	opened, err := engagement.OpenOffline(ctx, options)
	if err == nil {
		d.Engagement, d.closers = opened, append(d.closers, opened.Close)
		err = d.Store.Check(ctx)
	}
	if err != nil {
		return "", errors.Join(err, d.useSpareStore(ctx, options))
	}
	count, err := d.Store.Exchanges.Count(ctx)
	return fmt.Sprintf("%s, %s", d.engagement, view.Count(count, "exchange")), err
}

func (d *doctor) useSpareStore(ctx context.Context, options engagement.Options) error {
	spare, err := store.OpenCopy(ctx, options.Paths.Engagement)
	if err != nil {
		spare, err = store.OpenMemory(ctx)
	}
	if err != nil {
		return err
	}
	options.Ephemeral = true
	d.Engagement, d.closers = engagement.On(spare, options), append(d.closers, spare.Close)
	d.closers = append(d.closers, d.Engagement.Close)
	return nil
}

// checkBurp reads as a poll does, but stores nothing. shop is nil outside the demo.
func (d *doctor) checkBurp(ctx context.Context, shop *demo.Demo) (string, error) {
	err := d.UseBurp()
	if err == nil && shop != nil {
		err = shop.Fill(ctx, d.Store, d.Syncer)
	}
	if err != nil || d.Burp == nil {
		return "switched off", err
	}
	ctx, cancel := context.WithTimeout(ctx, burpPatience)
	defer cancel()
	found, advice, err := burpapi.Check(ctx, d.Burp)
	for _, text := range advice {
		d.note(text)
	}
	switch {
	case errors.Is(err, burpapi.ErrHeld): // testing the link would break it
		return "not tested: " + err.Error(), nil
	case errors.Is(err, context.DeadlineExceeded):
		err = errors.New("no answer in time; see whether Burp is showing a dialog, and allow access there")
	}
	return found, err
}

func (d *doctor) checkFolder() {
	if path := d.Settings.Burp.Watch; path != "" {
		_, err := ingest.NewFolder(d.Store, path).Entries()
		d.report("watch", path, err)
	}
}

// checkBackend chats over an empty store, so that no tool can show the model any traffic.
func (d *doctor) checkBackend(ctx context.Context) (string, error) {
	empty, err := store.OpenMemory(ctx)
	if err != nil {
		return "", err
	}
	d.closers = append(d.closers, empty.Close)
	if kept, err := d.Store.Properties.Get(ctx, store.Backend); err == nil && kept != nil {
		if err := empty.Properties.Set(ctx, store.Backend, kept); err != nil {
			return "", err
		}
	}
	options, linked := d.Options, d.Engagement
	options.Settings.Tools.Disabled, options.Settings.Tools.Unsafe = nil, false
	d.Engagement = engagement.On(empty, options)
	d.ShareBurp(linked) // a backend may need Burp
	a, err := d.newAgent(ctx, agent.Options{})
	if err != nil {
		return "", err
	}
	if caveat := a.Backends.Diagnostics().Caveat; caveat != "" {
		d.note(caveat)
	}
	return d.chat(ctx, a)
}

func (d *doctor) chat(ctx context.Context, a *agent.Agent) (string, error) {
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
	who := view.Backend(status.Destination).Unstyled()
	switch {
	case err != nil || statusErr != nil:
		for line := range strings.Lines(lastOutput(a)) {
			d.note(strings.TrimSpace(line))
		}
		return "", fmt.Errorf("%s: %w", who, errors.Join(err, statusErr))
	case status.NoModel:
		return who + " answers; to add a model, start belay and type /backend", nil
	case len(results) == 0:
		return "", fmt.Errorf(`%s replied, but did not call the tool; choose a model that can, or try tool_calls = "text"`, who)
	case !slices.ContainsFunc(results, func(r events.Result) bool { return r.Outcome == events.OK }):
		return "", fmt.Errorf("%s called a tool wrongly (%.200s); choose a larger model", who, results[0].Text)
	}
	return fmt.Sprintf("%s streamed a reply and called a tool, in %s", who, view.Count(status.Tokens, "token")), nil
}

func describeSettings(paths config.Paths) string {
	if _, err := os.Stat(paths.Settings); err != nil {
		return "the defaults, as there is no " + paths.Settings
	}
	return paths.Settings
}
