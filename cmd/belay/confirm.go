package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"belay/internal/screen"
)

// confirm asks before something is deleted for good. Only word goes ahead.
func confirm(ctx context.Context, what, word string) error {
	if !isTerminal(os.Stdin) || !isTerminal(os.Stderr) {
		return usageError{errors.New("this would delete " + what + ", and there is no terminal to ask on; add --yes")}
	}
	fmt.Fprint(os.Stderr, screen.Escape(fmt.Sprintf("This deletes %s, for good. To go on, type %s: ", what, word)).Unstyled())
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
