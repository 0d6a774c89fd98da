package shell

import (
	"strings"

	"belay/burpapi/internal/export/lazy"
)

// A command for cmd is read twice: cmd removes the carets, and then the program's C runtime splits what is left.

var (
	betweenCmdCommands = lazy.Regexp(`^(?:[\s&]|(?i:@?rem\s|@?echo off|::|#)[^\n]*)*`)
	// A name of one or two letters is more likely a URL's escape, as in %C3%A9.
	cmdVariable    = lazy.Regexp(`^%[A-Za-z_]\w{2,}%`)
	percentEscape  = lazy.Regexp(`^%[[:xdigit:]]{2}.*%[[:xdigit:]]{2}`)
	cmdRedirection = lazy.Regexp(`^\d?(?:>>?|<)(?:&\d| *(?:"[^"\n]*"|[^\s&|]*))`)
	// Before 2024, browsers wrote carets inside plain quotes too, where cmd keeps them. What they meant is plain.
	caretsInQuotes = lazy.Regexp(`\^\\\^"|%\^\w`)
)

type cmdSplitter struct {
	cursor
	caretsInQuotes bool

	words     []Word
	word      Word
	text      []byte
	started   bool // a word has begun, if only with quotes
	cmdQuoted bool
	runQuoted bool // for the C runtime
	justEnded bool // the last character was a quote that ended the C runtime's quoting
	slashes   int  // how many backslashes came last
}

func splitCmd(script string, yield func(Command) bool) error {
	s := cmdSplitter{cursor: cursor{rest: script}, caretsInQuotes: caretsInQuotes().MatchString(script)}
	return s.splitWith(betweenCmdCommands(), s.command, yield)
}

func (s *cmdSplitter) command() ([]Word, error) {
	s.words, s.cmdQuoted = nil, false
	// Firefox leaves an & in ^"…^" bare, so only one outside every quote ends the command.
	for s.rest != "" && !s.nextIsOneOf("\n") && (s.runQuoted || !s.nextIsOneOf("&|")) {
		switch {
		case s.nextIsOneOf("^") && (!s.cmdQuoted || s.caretsInQuotes):
			s.escaped()
		case !s.started && s.takeMatch(cmdRedirection()) != "":
		default:
			if s.nextIsOneOf(`"`) {
				s.cmdQuoted = !s.cmdQuoted
			}
			s.word.Unexpanded = s.word.Unexpanded || s.atVariable()
			s.pass(s.take(1)[0])
		}
	}
	if s.runQuoted {
		return nil, errOpenQuote
	}
	s.pass(' ')
	return s.words, nil
}

func (s *cmdSplitter) atVariable() bool {
	if !s.nextIsOneOf("%") {
		return false
	}
	name := cmdVariable().FindString(s.rest)
	return name != "" && !percentEscape().MatchString(s.rest[:min(len(s.rest), len(name)+2)])
}

// escaped reads a caret and what it escapes. Before a line end, that is the first character of the next line.
func (s *cmdSplitter) escaped() {
	s.take(1)
	// A blank line after the caret is a line end in the argument. Between arguments, an editor has put it there.
	if s.skip("\n") && !s.runQuoted {
		s.take(len(s.rest) - len(strings.TrimLeft(s.rest, "\n")))
	}
	if s.rest != "" {
		s.word.Careted = s.word.Careted || !s.started && s.nextIsOneOf(`"`)
		s.pass(s.take(1)[0])
	}
}

// pass gives one character to the C runtime.
func (s *cmdSplitter) pass(c byte) {
	justEnded, slashes := s.justEnded, s.slashes
	s.justEnded, s.slashes = false, 0
	switch {
	case c == '"':
		s.quote(justEnded, slashes)
	case c != ' ' && c != '\t' || s.runQuoted:
		s.text = append(s.text, c)
		s.started = true
		if c == '\\' {
			s.slashes = slashes + 1
		}
	case s.started:
		s.word.Text = string(s.text)
		s.words = append(s.words, s.word)
		s.word, s.text, s.started = Word{}, s.text[:0], false
	}
}

// quote reads a quotation mark. Backslashes before it count in pairs, and an odd one makes it text, as doubling it does.
func (s *cmdSplitter) quote(doubled bool, slashes int) {
	s.started = true
	s.text = s.text[:len(s.text)-(slashes+1)/2]
	if slashes%2 == 1 || doubled {
		s.text = append(s.text, '"')
	}
	if slashes%2 == 0 {
		s.justEnded = s.runQuoted
		s.runQuoted = !s.runQuoted
	}
}
