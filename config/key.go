package config

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"

	"belay/internal/userfile"
)

// Key returns the backend's key, or "" if it has no source for one. No error holds a key.
func (b Backend) Key(ctx context.Context, paths Paths) (string, error) {
	return secret{value: b.APIKey, env: b.APIKeyEnv, cmd: b.APIKeyCmd}.read(ctx, paths, "api_key")
}

// Token returns the bearer token of Burp's extension, or "" if there is none. No error holds it.
func (b Burp) Token(ctx context.Context, paths Paths) (string, error) {
	return b.bearer.read(ctx, paths, "token")
}

// A secret says where a key or a token comes from. At most one field is set.
type secret struct {
	value string   // sealed, unless the file could not be rewritten
	env   string   // the name of the environment variable that holds the secret
	cmd   []string // a command that prints the secret
}

func (s secret) isSet() bool { return s.value != "" || s.env != "" || s.cmd != nil }

// read returns the secret from whichever source is set. Its errors name the setting.
func (s secret) read(ctx context.Context, paths Paths, setting string) (string, error) {
	switch stored := strings.TrimSpace(s.value); {
	case isSealed(stored):
		return unseal(paths.MasterKey, setting, stored)
	case stored != "":
		return stored, nil
	case len(s.cmd) > 0:
		return keyFromProgram(ctx, setting+"_cmd", s.cmd)
	case s.env == "":
		return "", nil
	}
	if key := strings.TrimSpace(os.Getenv(s.env)); key != "" {
		return key, nil
	}
	return "", fmt.Errorf("the variable %s is not set; set it to the key and start belay again, "+
		"or store the key with belay secret set NAME", s.env)
}

func keyFromProgram(ctx context.Context, setting string, argv []string) (string, error) {
	command := exec.CommandContext(ctx, argv[0], argv[1:]...)
	killWithParent(command)
	out, err := command.StdoutPipe()
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		// The outer error quotes the setting, where a key may have been put by mistake.
		cause := cmp.Or(errors.Unwrap(errors.Unwrap(err)), errors.Unwrap(err), err)
		const hint = "give the program and each argument as separate texts, as no shell is used"
		return "", cmp.Or(ctx.Err(), fmt.Errorf("%s cannot start: %w; %s", setting, cause, hint))
	}
	defer context.AfterFunc(ctx, func() { _ = out.Close() })() // a child of the program may hold the pipe
	lines := bufio.NewScanner(userfile.Decode(out))
	lines.Scan()
	go func() { _, _ = io.Copy(io.Discard, out) }() // Wait closes the pipe, which ends this
	err = command.Wait()
	switch key := strings.TrimSpace(lines.Text()); {
	case ctx.Err() != nil:
		return "", ctx.Err()
	case err != nil:
		return "", fmt.Errorf("%s failed (%w); run it in a terminal to see why", setting, err)
	case key == "":
		return "", fmt.Errorf("%s printed no key; make it print the key as its first line", setting)
	default:
		return key, nil
	}
}
