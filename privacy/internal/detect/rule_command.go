package detect

import (
	"bytes"
	"strings"

	"belay/privacy/internal/decode"
	"belay/privacy/internal/word"
)

// The rules in this file read the arguments of short options on a command line. What such an option means depends on
// the program, so they follow the command from its start. They run before the other rules.

// An argumentKind is what an option takes.
type argumentKind uint8

const (
	takesCookies argumentKind = iota + 1
	takesLogin                // user:password, user%password or user,password
	takesPassword
)

// secretOptions has the options that take a secret, by program. Curl's -u is known without its program.
var secretOptions = func() map[string]map[string]argumentKind {
	all := map[string]map[string]argumentKind{}
	for kind, entries := range map[argumentKind]string{
		takesCookies: `curl:-b curl.exe:-b ffuf:-b wfuzz:-b feroxbuster:-b gobuster:-c ab:-C`,
		takesLogin: `http:-a,--auth https:-a,--auth xh:-a,--auth curl:-E ab:-A,-P hey:-a nikto:-id wfuzz:--basic,--ntlm
			sqlmap:--auth-cred,--proxy-cred smbclient:-U rpcclient:-U lftp:-u`,
		takesPassword: `sshpass:-p redis-cli:-a ldapsearch:-w ldapmodify:-w ldapwhoami:-w mongo:-p mongosh:-p mongodump:-p
			login:-p sqlcmd:-P hydra:-p gobuster:-P netexec:-p nxc:-p evil-winrm:-p
			ipmitool:-P zip:-P unzip:-P`,
	} {
		for entry := range strings.FieldsSeq(entries) {
			program, options, _ := strings.Cut(entry, ":")
			if all[program] == nil {
				all[program] = map[string]argumentKind{}
			}
			for option := range strings.SplitSeq(options, ",") {
				all[program][option] = kind
			}
		}
	}
	return all
}()

// A commandReader remembers which program the options belong to.
type commandReader struct {
	readTo  int
	options map[string]argumentKind // of the last program that the command has named
}

// findSecretOptions reads each option in the text.
func findSecretOptions(s *scanner) {
	var command commandReader
	for i := 0; ; i++ {
		n := bytes.IndexByte(s.from(i), '-')
		if n < 0 {
			return
		}
		i += n
		if s.is(i-1, word.Blank) && (s.is(i+1, word.Letter) || s.at(i+1) == '-' && s.is(i+2, word.Letter)) {
			command.readUpTo(s.text, i)
			i = command.readOption(s, name{start: i, end: s.skip(i, word.Name)})
		}
	}
}

// readUpTo looks for a program's name before i. A line's end starts a new command, unless the shell's escape continues it.
func (c *commandReader) readUpTo(t text, i int) {
	if i-c.readTo > 4*nearby {
		c.readTo, c.options = i-nearby, nil
	}
	for at := c.readTo; at < i; at++ {
		end := t.skip(at, word.Name)
		if options := secretOptions[string(t[at:end])]; options != nil && t.is(end, word.Blank) {
			c.options = options
		}
		at = end
		if t.at(at) == '\n' && !t.isOneOf(word.SkipBack(t, at, at-2, word.Space)-1, "\\^`") {
			c.options = nil
		}
	}
	c.readTo = i
}

// readOption reads an option's argument if that is a secret, and returns how far it has read.
func (c *commandReader) readOption(s *scanner, option name) int {
	spelled := s.spelling(option)
	kind := c.options[string(spelled)]
	if word.Equal(spelled, "-asplaintext") {
		readSecureString(s, option.start)
	}
	isCookieOption := string(spelled) == "-b" || word.Starts(spelled, "--cookie") && len(spelled) <= len("--cookies")
	option.role = s.roleOf(option.start, option.end)
	if kind == 0 && !isCookieOption && !option.role.IsSecret() {
		return option.end
	}
	start, end := argumentAfter(s.text, option.end)
	v := s.text[start:end]
	switch separator := bytes.IndexAny(v, ":%,"); {
	case kind == takesCookies || isCookieOption:
		if bytes.IndexByte(v, '=') > 0 { // otherwise it is a file
			readCookies(s, name{}, start, end)
		}
	case kind == takesLogin && separator >= 0:
		s.hide(name{role: word.Password}, start+separator+1, end)
	case kind == takesPassword:
		s.hide(name{role: word.Password}, start, end)
	case option.role.IsSecret() && word.SecretLike(v) && !isCode(v):
		s.hide(option, start, end)
	}
	return max(end, option.end)
}

// readSecureString reads the password of PowerShell's ConvertTo-SecureString "…" -AsPlainText, which ends before i.
func readSecureString(s *scanner, i int) {
	const command = "SecureString"
	floor := max(0, i-2*longestName)
	if at := bytes.LastIndex(s.text[floor:i], []byte(command)); at >= 0 {
		if start, end := argumentAfter(s.before(i), floor+at+len(command)); !s.startsCode(start) {
			s.hide(name{role: word.Password}, start, end)
		}
	}
}

// argumentAfter returns the argument of the option that ends at i, without its quotes. The range is empty if there is none.
func argumentAfter(t text, i int) (start, end int) {
	start = t.skip(i, word.Blank)
	if t.at(i) == '=' {
		start = i + 1
	}
	if t.isOneOf(start, "$^") && t.is(start+1, word.Quote) { // bash's $'…', and ^"…^" in cmd
		start++
	}
	switch {
	case start == i || t.isOneOf(start, `-\`) || decode.StartsEscape(t.from(start)): // an escaped quote is read once it is undone
		return 0, 0
	case !t.is(start, word.Quote):
		end = start
		for end < len(t) && !t.is(end, word.Space|word.Quote) && !t.isOneOf(end, `<\`) {
			end++
		}
		return start, end
	}
	for end = start + 1; end < len(t) && t[end] != t[start] && !t.is(end, word.Newline); {
		end++
	}
	if t.at(start-1) == '^' && t.at(end-1) == '^' {
		end--
	}
	return start + 1, end
}
