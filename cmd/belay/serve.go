package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"belay/agent"
	"belay/agent/background"
	"belay/internal/relay"
)

// A serveCommand is one run of belay serve.
type serveCommand struct {
	flags *globalFlags

	stdio, printToken, rotateToken bool
	listen, client                 string

	warned []string
}

// warnOnce prints each warning once, although a relay reads the settings again whenever a pane stops serving.
func (s *serveCommand) warnOnce(warnings []string) {
	for _, warning := range warnings {
		if !slices.Contains(s.warned, warning) {
			s.warned = append(s.warned, warning)
			warn(warning)
		}
	}
}

func newServeCommand(f *globalFlags) *cobra.Command {
	s := &serveCommand{flags: f}
	command := &cobra.Command{
		Use:   "serve",
		Short: "Offer belay's tools to other agents, as an MCP server",
		Long: `Serve belay's tools, behind its redactor and gate, over Streamable HTTP (/mcp)
and SSE (/sse), or over standard input and output. Meanwhile belay pulls Burp's
history and runs the local checks.

While a pane serves the same engagement (/serve), --stdio relays to it, so that
you get a card there before anything is sent.`,
		Example: "  belay serve --engagement acme --print-config claude-code",
		Args:    cobra.NoArgs,
		RunE:    s.run,
	}
	set := command.Flags()
	set.BoolVar(&s.stdio, "stdio", false, "serve the client on standard input and output")
	set.StringVar(&s.listen, "listen", "", "the `ADDR` to listen on, in place of serve.listen (127.0.0.1:9877)")
	set.StringVar(&s.client, "print-config", "", "print the set-up for a `CLIENT`: "+clientNames)
	set.BoolVar(&s.printToken, "print-token", false, "print the engagement's bearer token")
	set.BoolVar(&s.rotateToken, "rotate-token", false, "replace the bearer token, and print the new one")
	return command
}

func (s *serveCommand) run(command *cobra.Command, _ []string) (err error) {
	ctx := command.Context()
	printsConfig := command.Flags().Changed("print-config")
	token := s.printToken || s.rotateToken
	switch {
	case token && (printsConfig || s.stdio || s.listen != ""):
		return badUsage("--print-token and --rotate-token start no server and print no set-up; give them alone")
	case token && s.flags.inMemory():
		return badUsage("--ephemeral and --demo keep no token; leave them out to get the engagement's")
	case token:
		return s.flags.withWorkspace(ctx, readWrite, func(w *workspace) error { return s.showToken(ctx, w) })
	case printsConfig:
		return printClientConfig(s.flags, command.Flags(), s.client, s.listen)
	case s.stdio:
		err = s.serveStdio(command)
	default:
		err = s.flags.withWorkspace(ctx, readWrite, func(w *workspace) error { return s.serve(ctx, w, nil, nil) })
	}
	if errors.Is(err, context.Canceled) { // a signal is how a server is meant to end
		return nil
	}
	return err
}

func (s *serveCommand) showToken(ctx context.Context, w *workspace) error {
	a, err := w.newAgent(ctx, agent.Options{})
	if err != nil {
		return err
	}
	var token string
	if s.rotateToken {
		token, err = a.Gateway.RotateToken()
	} else {
		token, err = a.Gateway.Token(ctx)
	}
	if err == nil {
		_, err = fmt.Println(token)
	}
	return err
}

// serveStdio serves the client on standard input through a relay. It opens the engagement only while no pane serves it, so
// that the pane can have the link to Burp.
func (s *serveCommand) serveStdio(command *cobra.Command) error {
	settings, paths, err := s.flags.loadSettings()
	if err != nil {
		return err
	}
	s.warnOnce(settings.Warnings)
	r := relay.Relay{Notify: warn, Fallback: func(ctx context.Context, in io.Reader, out io.Writer) error {
		return s.flags.withWorkspace(ctx, readWrite, func(w *workspace) error { return s.serve(ctx, w, in, out) })
	}}
	if !s.flags.inMemory() && s.listen == "" {
		r.Terms = relay.Terms{Engagement: paths.Engagement, Mode: s.flags.mode}
	}
	if s.flags.config != "" {
		r.Terms.Settings, err = filepath.Abs(paths.Settings)
		if err != nil {
			return err
		}
	}
	if given := givenFlags(command.Flags(), "mode", "burp", "backend", "unsafe"); len(given) > 0 {
		r.Caveat = "; its settings apply in place of --" + strings.Join(given, ", --")
	}
	if s.flags.mode != "" {
		r.Caveat += ", for as long as its mode is no looser than " + s.flags.mode
	}
	if isTerminal(os.Stdin) {
		warn("waiting for JSON-RPC; this is for an MCP client to run, see --print-config. Ctrl+D ends it")
	}
	return r.Run(command.Context(), os.Stdin, os.Stdout)
}

// serve answers the client on in, if there is one, and clients on a port, if there is none or --listen is given.
func (s *serveCommand) serve(ctx context.Context, w *workspace, in io.Reader, out io.Writer) error {
	listens := in == nil || s.listen != ""
	if _, err := w.Settings.Serve.Address(s.listen); err != nil && listens {
		return usageError{err}
	}
	s.warnOnce(w.Settings.Warnings)
	a, err := w.newAgent(ctx, agent.Options{ServerLog: warn})
	if err != nil {
		return err
	}
	work, ctx := errgroup.WithContext(ctx)
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	work.Go(func() error {
		followBurp(ctx, w)
		return nil
	})
	if listens {
		work.Go(func() error {
			if in == nil {
				defer stop()
			}
			return a.Gateway.Serve(ctx, s.listen)
		})
	}
	if in != nil {
		work.Go(func() error {
			defer stop()
			return a.Gateway.ServeStream(ctx, in, out)
		})
	}
	return work.Wait()
}

// followBurp polls Burp and checks new traffic until ctx ends, as happens behind the screen. It reports on stderr.
func followBurp(ctx context.Context, w *workspace) {
	var work sync.WaitGroup
	defer work.Wait()
	work.Go(func() { returnMemory(ctx, w.Store) })
	runner := background.New(w.Engagement, background.Options{
		Checks:        true,
		SeeFindings:   "belay findings",
		AskAgain:      "start belay serve again to ask again",
		AcceptProject: "stop this server and run belay sync --accept",
	})
	runner.Run(ctx, func(report background.Report) { warnEach(report.AllLines()) })
}
