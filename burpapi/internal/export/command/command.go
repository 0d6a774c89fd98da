// Package command reads the requests that curl and PowerShell's Invoke-WebRequest would send. It runs nothing and reads
// no file: a request that needs a file, a variable or another command is partial, and its note says what it lacks.
//
// Start with Requests.
package command

import (
	"errors"
	"fmt"
	"iter"
	"strings"

	"belay/burpapi/internal/export/compose"
	"belay/burpapi/internal/export/lazy"
	"belay/burpapi/internal/export/shell"
	"belay/internal/httpmsg"
)

// ErrOther is the reason for a command that sends no request that belay knows.
var ErrOther = errors.New("it is not a curl or Invoke-WebRequest command")

const (
	prompt = `(?:[$>]|PS [^\n>]*>)[ \t]+`
	// program matches the start of a command. Prose about curl has no option, quote or URL after the name.
	program = `(?:` + prompt + `)?(?:(?:\S*[/\\])?curl(?:\.exe)?[ \t]+(?:[-'"^$\\` + "`" + `]|\S+[./:]\S)|` +
		`(?:\$\w+ ?= ?)?(?:Invoke-WebRequest|Invoke-RestMethod|iwr|irm)[ \t]+(?:[-'"]|http)|` +
		`\$\w+ = New-Object Microsoft\.PowerShell\.Commands\.WebRequestSession)`
)

var (
	atStart   = lazy.Regexp(`(?i)^\s*` + program)
	onAnyLine = lazy.Regexp(`(?i)(?:^|[\r\n|])[ \t]*` + program)
	prompts   = lazy.Regexp(`(?i)(^|[\r\n])[ \t]*` + prompt + `(curl|invoke-|iwr|irm)`)
)

// Starts reports whether a text starts with a command that sends a request.
func Starts(text []byte) bool { return atStart().Match(text) }

// Holds reports whether any line of a text has such a command.
func Holds(text []byte) bool { return onAnyLine().Match(text) }

// Requests yields each request of a script, or the reason why a command gives none. An error ends it only if it is a
// SyntaxError.
func Requests(script string) iter.Seq2[httpmsg.Exchange, error] {
	return func(yield func(httpmsg.Exchange, error) bool) {
		sessions := webSessions{}
		for c, err := range shell.Commands(withoutPrompts(script)) {
			if err != nil {
				yield(httpmsg.Exchange{}, SyntaxError{err})
				return
			}
			for x, err := range requestsOf(c, sessions) {
				if err != nil {
					err = fmt.Errorf("line %d: %w", c.Line, err)
				}
				if !yield(x, err) {
					return
				}
			}
		}
	}
}

// withoutPrompts removes the shell's prompts from a script that starts with one, as a copy from a terminal does.
func withoutPrompts(script string) string {
	if at := prompts().FindStringIndex(script); at == nil || strings.TrimSpace(script[:at[0]]) != "" {
		return script
	}
	return prompts().ReplaceAllString(script, "$1$2")
}

// A SyntaxError says where a script stops making sense to its shell.
type SyntaxError struct{ error }

func requestsOf(c shell.Command, sessions webSessions) iter.Seq2[httpmsg.Exchange, error] {
	words := c.Words
	if c.InPowerShell && len(words) > 2 && words[1].Text == "=" && programOf(words[2]) != "" {
		words = words[2:] // the response is kept in a variable
	}
	return func(yield func(httpmsg.Exchange, error) bool) {
		switch {
		case len(words) > 0 && programOf(words[0]) == "curl":
			curlRequests(words[1:], c.InPowerShell, yield)
		case len(words) > 0 && programOf(words[0]) != "":
			yield(webRequest(words[1:], sessions))
		case c.Piped || c.Feeds || sessions.apply(words):
		default:
			yield(httpmsg.Exchange{}, ErrOther)
		}
	}
}

// programOf returns "curl", "invoke-webrequest" or "".
func programOf(word shell.Word) string {
	switch strings.ToLower(compose.BaseName(word.Text)) {
	case "curl", "curl.exe":
		return "curl"
	case "invoke-webrequest", "invoke-restmethod", "iwr", "irm":
		return "invoke-webrequest"
	}
	return ""
}

var (
	errNoURL        = errors.New("the command has no URL")
	errVariableHost = errors.New("its URL takes the host from a variable, which belay does not expand; write the host out")
	errStrayWord    = errors.New("it has a word that is neither an option nor a URL")

	hasScheme = lazy.Regexp(`^[A-Za-z]+://`)
	// likeHost keeps a stray word from becoming a request to a host of that name.
	likeHost       = lazy.Regexp(`^(?i:localhost|[^/\s]+[.:][^/\s.]|[\w-]+/)`)
	variableInHost = lazy.Regexp("^(?:[A-Za-z]+://)?[^/]*[$%`]")
)

// setURL is Request.SetURL for a command's argument, which may lack its scheme.
func setURL(r *compose.Request, address shell.Word, scheme string) (login string, err error) {
	switch {
	case address.Unexpanded && variableInHost().MatchString(address.Text):
		return "", errVariableHost
	case hasScheme().MatchString(address.Text):
	case likeHost().MatchString(address.Text):
		address.Text = scheme + "://" + address.Text
	default:
		return "", errStrayWord
	}
	return r.SetURL(address.Text)
}

// unexpandedIn is what a request lacks if an argument has a variable. The variable is not named: it may be a password with a $.
func unexpandedIn(place string) string { return "the value of a variable or a command in " + place }

// missingUpload matches a file in a form whose content a browser has not copied.
var missingUpload = lazy.Regexp(`filename="[^"\r\n]+"[^\r\n]*\r?\n(?:[^\r\n]+\r?\n)*\r?\n(?:\r?\n)?--`)

// checkForm notes what browsers lose when they copy a multipart body.
func checkForm(r *compose.Request) {
	if contentType, _ := r.Get("Content-Type"); !strings.HasPrefix(strings.ToLower(contentType), "multipart/") {
		return
	}
	if missingUpload().Match(r.Body) {
		r.LeaveOut("the content of an uploaded file")
	}
	if body := string(r.Body); strings.Contains(body, "\n") && !strings.Contains(body, "\r\n") {
		r.Doubt("the form has LF where a browser sends CRLF; a copy for bash keeps that")
	}
}
