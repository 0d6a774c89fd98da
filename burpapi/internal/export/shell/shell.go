// Package shell splits command lines into words as bash, cmd or PowerShell would. It runs nothing, reads no file and
// expands nothing: a variable or an inner command stays as it was written, and its word says so.
//
// Start with Commands.
package shell

import (
	"errors"
	"fmt"
	"iter"
	"regexp"
	"strings"

	"belay/burpapi/internal/export/lazy"
)

// A Command is a program's name and its arguments. Of a pipeline, each program is one.
type Command struct {
	Line  int
	Words []Word // empty for a statement that is no simple command, such as a loop
	Piped bool   // it reads what the command before it writes
	Feeds bool   // the next command reads what it writes

	InPowerShell bool
}

// A Word is one argument, without its quotes and escapes.
type Word struct {
	Text       string
	Unexpanded bool // it holds a variable or a command, as written
	Careted    bool // it stood in the ^"…^" that browsers write for cmd

	// Inner holds the strings of a PowerShell expression or hash table, in order. Text then has a ? for each.
	Inner []Word
}

var errOpenQuote = errors.New("a quote or a bracket is not closed")

func faultAt(line int, cause error) error { return fmt.Errorf("line %d: %w", line, cause) }

// Commands yields each command of a script, whose shell it tells from the quotes and line continuations.
// An error ends the sequence, and never quotes the text.
func Commands(script string) iter.Seq2[Command, error] {
	script = withLineFeeds(script)
	split := dialectOf(script)
	return func(yield func(Command, error) bool) {
		if err := split(script, func(c Command) bool { return yield(c, nil) }); err != nil {
			yield(Command{}, err)
		}
	}
}

// A dialect passes each command to yield, until that returns false.
type dialect func(script string, yield func(Command) bool) error

var (
	beforeLineFeed = lazy.Regexp(`\r+\n`)
	// Editors and chat programs leave spaces after the mark that continues a line, and indent with no-break spaces.
	spacesAfterMark = lazy.Regexp("( [\\\\^`])[ \t]+(\n[ \t\u00a0]*--?[A-Za-z])")
	noBreakIndent   = lazy.Regexp("( [\\\\^`]\n) *\u00a0[ \u00a0]*(--?[A-Za-z])")
)

// withLineFeeds undoes what Windows or a terminal did to line ends. tmux pastes a CRLF as two CRs.
func withLineFeeds(script string) string {
	if !strings.Contains(script, "\n") {
		script = strings.TrimRight(script, "\r")
		if paired := strings.ReplaceAll(script, "\r\r", "\n"); !strings.Contains(paired, "\r") {
			script = paired
		}
		script = strings.ReplaceAll(script, "\r", "\n")
	}
	script = beforeLineFeed().ReplaceAllString(script, "\n")
	return noBreakIndent().ReplaceAllString(spacesAfterMark().ReplaceAllString(script, "$1$2"), "$1 $2")
}

var (
	// sign matches what only one shell has, and quoted text, in which nothing counts.
	sign = lazy.Regexp(`(?im)(?P<cmd> \^"| \^$|\^\\\^"|^@echo |[{,]""\w+"":)|(?P<bash> \\$| \$')|` +
		"(?P<powershell> `$|" + `^\s*(?:\$\w+ ?= ?|\()?(?:invoke-webrequest|invoke-restmethod|iwr|irm|new-object)\s)|` +
		`^\s*#.*| '[^']*'`)
	windowsProgram = lazy.Regexp(`(?i)\bcurl\.exe\s`)
)

func dialectOf(script string) dialect {
	for rest := script; ; {
		at := sign().FindStringSubmatchIndex(rest)
		switch {
		case at == nil && !windowsProgram().MatchString(script):
			return splitBash
		case at == nil && (strings.Contains(script, " '") || strings.Contains(script, "`\"")):
			return splitPowerShell
		case at == nil || at[2*sign().SubexpIndex("cmd")] >= 0:
			return splitCmd
		case at[2*sign().SubexpIndex("bash")] >= 0:
			return splitBash
		case at[2*sign().SubexpIndex("powershell")] >= 0:
			return splitPowerShell
		}
		rest = rest[at[1]:]
	}
}

// A cursor walks a script and counts its lines.
type cursor struct {
	rest     string
	lineEnds int
}

func (c *cursor) line() int { return c.lineEnds + 1 }

func (c *cursor) take(n int) string {
	taken := c.rest[:n]
	c.rest = c.rest[n:]
	c.lineEnds += strings.Count(taken, "\n")
	return taken
}

// skip takes prefix if it comes next.
func (c *cursor) skip(prefix string) bool {
	found := strings.HasPrefix(c.rest, prefix)
	if found {
		c.take(len(prefix))
	}
	return found
}

// takeMatch takes what a pattern that starts with ^ matches, which may be nothing.
func (c *cursor) takeMatch(pattern *regexp.Regexp) string {
	return c.take(len(pattern.FindString(c.rest)))
}

func (c *cursor) nextIsOneOf(set string) bool {
	return c.rest != "" && strings.IndexByte(set, c.rest[0]) >= 0
}

// splitWith yields the commands of a shell that has no library. next reads up to the mark that ends a command.
func (c *cursor) splitWith(between *regexp.Regexp, next func() ([]Word, error), yield func(Command) bool) error {
	for piped := false; ; {
		c.takeMatch(between)
		if c.rest == "" {
			return nil
		}
		line := c.line()
		words, err := next()
		if err != nil {
			return faultAt(line, err)
		}
		feeds := !c.skip("||") && c.skip("|")
		if !yield(Command{Line: line, Words: words, Piped: piped, Feeds: feeds}) {
			return nil
		}
		piped = feeds
	}
}
