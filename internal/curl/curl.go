// Package curl writes a request as a shell command. Start with Command.
package curl

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"belay/internal/httpmsg"
)

// Command returns the shell command that sends x's request, and no header besides. Whatever the request
// holds, the command is printable ASCII, and runs nothing but curl and printf.
func Command(x httpmsg.Exchange) (string, error) {
	m := httpmsg.Parse(x.Request)
	own := []string{"User-Agent", "Accept"}
	if len(m.Body) > 0 {
		own = append(own, "Content-Type", "Expect")
	}
	options, err := optionsFor(m, x.Target, withoutOwnHeaders(m, own))
	return strings.Join(options, " "), err
}

// Variable returns what stands for a shell variable in a request that is given to Template.
// The name must be of ASCII letters, digits and underscores.
func Variable(name string) string { return "${" + name + "}" }

// Template is Command for people to read and fill in. It spans lines if it is long, lets curl add its User-Agent and Accept,
// and has the shell put in the value of each named Variable. The shell expands nothing else.
func Template(x httpmsg.Exchange, variables []string) (string, error) {
	const longestLine = 90
	m := httpmsg.Parse(x.Request)
	var more []string
	if len(m.Body) > 0 {
		more = withoutOwnHeaders(m, []string{"Content-Type"})
	}
	options, err := optionsFor(m, x.Target, more)
	command := strings.Join(options, " ")
	if len(command) > longestLine {
		command = strings.Join(options, " \\\n  ")
	}
	// Every character of a Variable stands within single quotes. They are closed before it, and opened again if more follows.
	var pairs []string
	for _, name := range variables {
		value := `'"$` + name + `"`
		pairs = append(pairs, Variable(name)+"'", value, Variable(name), value+"'")
	}
	return strings.NewReplacer(pairs...).Replace(command), err
}

// optionsFor returns the command in pieces: its start, and each further option with its value.
func optionsFor(m httpmsg.Message, to httpmsg.Target, more []string) ([]string, error) {
	switch {
	case to.Host == "" || m.Method() == "":
		return nil, errors.New("the request has no destination")
	case slices.Contains(m.Head, 0):
		return nil, errors.New("no command can carry the NUL in its head")
	case slices.ContainsFunc(m.Headers, func(h httpmsg.Header) bool { return strings.HasPrefix(h.Name, "@") }):
		return nil, errors.New("curl takes a header that starts with @ for a file; C copies the bytes")
	}
	start := strings.Join(append([]string{"curl --globoff --path-as-is --include"}, methodOptions(m)...), " ")
	options := slices.Concat([]string{start}, headerOptions(m, to), more)
	if m.Get("Accept-Encoding") != "" {
		options = append(options, "--compressed")
	}
	options = append(options, strings.Join(addressOptions(m, to), " "))
	body := string(m.Body)
	if m.Get("Transfer-Encoding") != "" { // curl frames the body itself
		content, err := m.Content()
		if err != nil {
			return nil, err
		}
		body = string(content)
	}
	switch {
	case body == "":
		return options, nil
	case printable(body):
		return append(options, "--data-raw "+shellWord(body)), nil
	}
	// An argument cannot hold a NUL, and would lose its last line ends.
	return slices.Concat([]string{printf(body) + " |"}, options, []string{"--data-binary @-"}), nil
}

func methodOptions(m httpmsg.Message) []string {
	switch name := m.Method(); {
	case len(m.Body) == 0 && name == "GET":
		return nil
	case len(m.Body) == 0 && name == "HEAD":
		return []string{"--head"}
	default:
		return []string{"-X", shellWord(name)}
	}
}

func headerOptions(m httpmsg.Message, to httpmsg.Target) (options []string) {
	for _, h := range m.Headers {
		switch name := strings.ToLower(h.Name); {
		case name == "content-length", name == "host" && h.Value == to.Authority():
		case name == "content-encoding" && m.Get("Transfer-Encoding") != "":
		case name == "":
		case h.Value == "":
			options = append(options, "-H "+shellWord(h.Name+";"))
		default:
			options = append(options, "-H "+shellWord(h.Name+": "+h.Value))
		}
	}
	return options
}

// withoutOwnHeaders tells curl not to add the named headers, unless the request has them.
func withoutOwnHeaders(m httpmsg.Message, names []string) (options []string) {
	for _, name := range names {
		if m.Values(name) == nil {
			options = append(options, "-H "+shellWord(name+":"))
		}
	}
	return options
}

// addressOptions keeps a path out of the URL if curl would refuse it, cut it, or read it as part of the host.
func addressOptions(m httpmsg.Message, to httpmsg.Target) []string {
	path := m.Path()
	if strings.HasPrefix(path, "/") && printable(path) && !strings.ContainsAny(path, " #") {
		return []string{shellWord(to.URL(path))}
	}
	return []string{"--request-target", shellWord(m.RequestTarget()), shellWord(to.URL("/"))}
}

func printable(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' })
}

// shellWord puts quotes and backslashes outside the quotes, where fish reads them as other shells do.
func shellWord(text string) string {
	if !printable(text) {
		return `"$(` + printf(text) + `)"`
	}
	return "'" + strings.NewReplacer(`'`, `'\''`, `\`, `'\\'`).Replace(text) + "'"
}

func printf(text string) string {
	var escaped strings.Builder
	for _, c := range []byte(text) {
		if c < ' ' || c > '~' || c == '\\' || c == '\'' {
			fmt.Fprintf(&escaped, `\0%03o`, c)
		} else {
			escaped.WriteByte(c)
		}
	}
	return "printf %b '" + escaped.String() + "'"
}
