package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"belay/internal/screen"
	"belay/internal/userfile"
)

// openInput opens a file, or standard input for "-".
func openInput(name string) (*os.File, error) {
	if name == "-" {
		return os.Stdin, nil
	}
	name, err := userfile.Expand(name)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(name); err == nil && info.IsDir() {
		return nil, errors.New("this is a folder; name the files in it")
	}
	file, err := os.Open(name)
	if pathErr, ok := errors.AsType[*os.PathError](err); ok {
		return nil, fmt.Errorf("%w; check the path", pathErr.Err)
	}
	return file, err
}

// parseID reads an exchange's id, also in the forms #12 and @12 that the chat uses.
func parseID(text string) (int64, error) {
	id, err := strconv.ParseInt(strings.TrimLeft(strings.TrimSpace(text), "#@"), 10, 64)
	if err != nil {
		return 0, badUsage("an exchange's id is a number, such as 12; belay history lists them")
	}
	return id, nil
}

// confirm asks on the terminal before something is deleted for good. It returns an error unless the tester types word.
func confirm(ctx context.Context, what, word string) error {
	if !isTerminal(os.Stdin) || !isTerminal(os.Stderr) {
		return usageError{errors.New("this would delete " + what + ", and there is no terminal to ask on; add --yes")}
	}
	question := fmt.Sprintf("This deletes %s, for good. To go on, type %s: ", what, word)
	fmt.Fprint(os.Stderr, screen.Escape(question).Unstyled())
	typed := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(os.Stdin).ReadString('\n')
		typed <- line
	}()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case line := <-typed:
		if !strings.EqualFold(strings.TrimSpace(line), word) {
			return errors.New("nothing was deleted")
		}
	}
	return nil
}
