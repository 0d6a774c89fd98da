package main

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"belay/config"
	"belay/internal/userfile"
)

const maxKeyBytes = 64 << 10

func newSecretCommand(f *globalFlags) *cobra.Command {
	command := &cobra.Command{
		Use: "secret", Short: "Store a backend's key, or a server's token", Args: cobra.NoArgs,
		RunE: needsSubcommand("belay secret set NAME"),
	}
	var out results
	command.AddCommand(out.addFlagTo(&cobra.Command{
		Use:   "set NAME",
		Short: "Store a key in the settings, encrypted",
		Long: `Ask for a key without showing it, or read it from standard input, and write it
into the settings, encrypted ("sealed"). NAME says whose it is: a backend's name
for its api_key, or burp, serve or mcp.NAME for the token of that table. It takes
the place of any other source of that key.

This protects a copied settings file. It does not protect against someone who can
read your home folder.`,
		RunE: func(command *cobra.Command, args []string) error { return setSecret(command.Context(), f, args, &out) },
	}))
	return command
}

// A secretRecord is the line of belay secret set --json.
type secretRecord struct {
	File string `json:"file"` // the settings file that now has the key
}

func setSecret(ctx context.Context, f *globalFlags, args []string, out *results) error {
	switch {
	case len(args) != 1:
		return badUsage("give only the backend's name, burp, serve or mcp.NAME; the key is asked for, or read from standard input")
	case f.inMemory():
		return badUsage("--ephemeral and --demo write nothing; leave them out to store a key")
	}
	_, paths, err := f.loadSettings()
	if err != nil {
		return err
	}
	file, err := config.SaveKey(paths, args[0], func() (string, error) { return askKey(ctx) }, settingsFiles(paths)...)
	if err != nil {
		return err
	}
	return out.print(secretRecord{File: file}, "the key is sealed in "+file)
}

func askKey(ctx context.Context) (string, error) {
	typed, err := readHidden(ctx, "Key (hidden): ")
	key := strings.TrimSpace(typed)
	switch {
	case err != nil:
		return "", err
	case key == "":
		return "", errors.New("no key was given; type it, or pipe it in")
	case len(typed) > maxKeyBytes || !utf8.ValidString(key) || strings.ContainsFunc(key, unicode.IsControl):
		return "", errors.New("that is not a key; give the key alone, as one line of UTF-8")
	}
	return key, nil
}

// readHidden reads standard input: a line without echo from a terminal, or all of a pipe. It gives up when ctx ends.
func readHidden(ctx context.Context, prompt string) (string, error) {
	read := func() (string, error) {
		data, err := io.ReadAll(io.LimitReader(userfile.Decode(os.Stdin), maxKeyBytes+1))
		return string(data), err
	}
	if fd := int(os.Stdin.Fd()); term.IsTerminal(fd) {
		state, err := term.MakeRaw(fd)
		if err != nil {
			return "", err
		}
		defer func() { _ = term.Restore(fd, state) }()
		read = func() (string, error) { return promptHidden(prompt) }
	}
	var text string
	done := make(chan error, 1)
	go func() {
		var err error
		text, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return text, err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

func promptHidden(prompt string) (string, error) {
	text, err := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{os.Stdin, os.Stderr}, "").ReadPassword(prompt)
	if errors.Is(err, io.EOF) { // Ctrl+C or Ctrl+D
		return "", context.Canceled
	}
	return text, err
}
