package main

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"

	"belay/internal/screen"
	"belay/internal/userfile"
	"belay/privacy"
)

const maxRedactInput = 256 << 20

var errTooMuchToRedact = errors.New("the input is over the 256 MiB limit; split it")

func newRedactCommand(f *globalFlags) *cobra.Command {
	var salt string
	command := &cobra.Command{
		Use:   "redact [FILE]",
		Short: "Hide the secrets in any text or raw HTTP",
		Long: `Copy a file, or standard input, to standard output with its secrets hidden.
It needs no engagement. Host aliases differ from run to run unless --salt is given.`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			if salt == "" {
				salt = rand.Text()
			}
			return redact(f, append(args, "-")[0], salt)
		},
	}
	command.Flags().StringVar(&salt, "salt", "", "`TEXT` that keys the host aliases of strict mode")
	return command
}

func redact(f *globalFlags, name, salt string) error {
	settings, _, err := f.loadSettings()
	if err != nil {
		return err
	}
	mode, err := privacy.ParseMode(settings.Privacy.Mode)
	if err != nil {
		return err
	}
	redactor, err := privacy.New(privacy.Options{
		Mode: mode, Salt: []byte(salt), Patterns: settings.Privacy.Patterns, KeepPersonal: settings.Privacy.KeepsPersonal(),
	})
	if err != nil {
		return err
	}
	input, err := readLimited(name)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	// The input stays in memory to the end, so with the default of 100, garbage would pile up to the input's size again.
	debug.SetGCPercent(10)
	if !isTerminal(os.Stdout) {
		return redactor.Copy(os.Stdout, input)
	}
	_, err = io.WriteString(os.Stdout, screen.Plain(redactor.Text(string(input)).String()))
	return err
}

func readLimited(name string) ([]byte, error) {
	file, err := openInput(name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	input, err := readAll(file)
	if len(input) > maxRedactInput {
		return nil, errTooMuchToRedact
	}
	return input, err
}

// readAll reads at most one byte past the limit. For a regular file it takes no more memory than the file's size.
func readAll(file *os.File) ([]byte, error) {
	// The input is decoded first, as no rule would find a secret in UTF-16, which PowerShell writes.
	limited := io.LimitReader(userfile.Decode(bufio.NewReaderSize(file, 128<<10)), maxRedactInput+1)
	info, err := file.Stat()
	switch {
	case err != nil || !info.Mode().IsRegular():
		return io.ReadAll(limited)
	case info.Size() > maxRedactInput:
		return nil, errTooMuchToRedact
	}
	input := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	_, err = input.ReadFrom(limited)
	return input.Bytes(), err
}
