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

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"belay/agent"
	"belay/internal/relay"
)

type serveFlags struct {
	*flags
	stdio, printToken, rotateToken bool
	listen, client                 string
	told                           []string
}

// tell gives each warning once, though a relay reads the settings anew whenever it takes over from a pane.
func (s *serveFlags) tell(warnings []string) {
	for _, warning := range warnings {
		if !slices.Contains(s.told, warning) {
			s.told = append(s.told, warning)
			warn(warning)
		}
	}
}

func newServeCommand(f *flags) *cobra.Command {
	s := &serveFlags{flags: f}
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

func (s *serveFlags) run(command *cobra.Command, args []string) (err error) {
	printsConfig, token := command.Flags().Changed("print-config"), s.printToken || s.rotateToken
	switch {
	case token && (printsConfig || s.stdio || s.listen != ""):
		return usageError{errors.New("--print-token and --rotate-token start no server and print no set-up; give them alone")}
	case token && s.inMemory():
		return usageError{errors.New("--ephemeral and --demo keep no token; leave them out to get the engagement's")}
	case token:
		return s.inWorkspace(s.showToken)(command, args)
	case printsConfig:
		return printClientConfig(s.flags, command.Flags(), s.client, s.listen)
	case s.stdio:
		err = s.relay(command)
	default:
		err = s.withWorkspace(command.Context(), func(ctx context.Context, w *workspace) error { return s.serve(ctx, w, nil, nil) })
	}
	if errors.Is(err, context.Canceled) { // a signal is how a server is meant to end
		return nil
	}
	return err
}

func (s *serveFlags) showToken(ctx context.Context, w *workspace, _ []string) error {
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

// relay opens the engagement only while no pane serves it, so that the pane can have the link to Burp.
func (s *serveFlags) relay(command *cobra.Command) error {
	settings, paths, err := s.settings()
	if err != nil {
		return err
	}
	s.tell(settings.Warnings)
	r := relay.Relay{Notify: warn, Fallback: func(ctx context.Context, in io.Reader, out io.Writer) error {
		return s.withWorkspace(ctx, func(ctx context.Context, w *workspace) error { return s.serve(ctx, w, in, out) })
	}}
	if !s.inMemory() && s.listen == "" {
		r.Terms = relay.Terms{Engagement: paths.Engagement, Mode: s.mode}
	}
	if s.config != "" {
		if r.Terms.Settings, err = filepath.Abs(paths.Settings); err != nil {
			return err
		}
	}
	if given := givenFlags(command.Flags(), "mode", "burp", "backend", "unsafe"); len(given) > 0 {
		r.Caveat = "; its settings apply in place of --" + strings.Join(given, ", --")
	}
	if s.mode != "" {
		r.Caveat += ", for as long as its mode is no looser than " + s.mode
	}
	if isTerminal(os.Stdin) {
		warn("waiting for JSON-RPC; this is for an MCP client to run, see --print-config. Ctrl+D ends it")
	}
	return r.Run(command.Context(), os.Stdin, os.Stdout)
}

// serve answers the client on in, if there is one, and those on a port.
func (s *serveFlags) serve(ctx context.Context, w *workspace, in io.Reader, out io.Writer) error {
	listens := in == nil || s.listen != ""
	if _, err := w.Settings.Serve.Address(s.listen); err != nil && listens {
		return usageError{err}
	}
	s.tell(w.Settings.Warnings)
	a, err := w.newAgent(ctx, agent.Options{ServerLog: warn})
	if err != nil {
		return err
	}
	work, ctx := errgroup.WithContext(ctx)
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	work.Go(func() error { followBurp(ctx, w); return nil })
	if listens {
		work.Go(func() error {
			if in == nil {
				defer stop()
			}
			return a.Gateway.Serve(ctx, s.listen)
		})
	}
	if in != nil {
		work.Go(func() error { defer stop(); return a.Gateway.ServeStream(ctx, in, out) })
	}
	return work.Wait()
}
