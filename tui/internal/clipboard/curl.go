package clipboard

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"belay/internal/httpmsg"
)

// curlCommand returns the shell command that sends x's request. Whatever the request
// holds, the command is printable ASCII, and runs nothing but curl and printf.
func curlCommand(x httpmsg.Exchange) (string, error) {
	m := httpmsg.Parse(x.Request)
	switch {
	case x.Target.Host == "" || m.Method() == "":
		return "", errors.New("the request has no destination")
	case slices.Contains(m.Head, 0):
		return "", errors.New("no command can carry the NUL in its head")
	case slices.ContainsFunc(m.Headers, func(h httpmsg.Header) bool { return strings.HasPrefix(h.Name, "@") }):
		return "", errors.New("curl takes a header that starts with @ for a file; C copies the bytes")
	}
	start := []string{"curl", "--globoff", "--path-as-is", "--include"}
	words := slices.Concat(start, methodOptions(m), headerOptions(m, x.Target), addressOptions(m, x.Target))
	body := string(m.Body)
	if m.Get("Transfer-Encoding") != "" { // curl frames the body itself
		content, err := m.Content()
		if err != nil {
			return "", err
		}
		body = string(content)
	}
	switch {
	case body == "":
	case printable(body):
		words = append(words, "--data-raw", shellWord(body))
	default: // an argument cannot hold a NUL, and would lose its last line ends
		words = slices.Concat([]string{printf(body), "|"}, words, []string{"--data-binary", "@-"})
	}
	return strings.Join(words, " "), nil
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

func headerOptions(m httpmsg.Message, to httpmsg.Target) (words []string) {
	for _, h := range m.Headers {
		switch name := strings.ToLower(h.Name); {
		case name == "content-length", name == "host" && h.Value == to.Authority():
		case name == "content-encoding" && m.Get("Transfer-Encoding") != "":
		case name == "":
		case h.Value == "":
			words = append(words, "-H", shellWord(h.Name+";"))
		default:
			words = append(words, "-H", shellWord(h.Name+": "+h.Value))
		}
	}
	added := []string{"User-Agent", "Accept"} // by curl, unless it is told not to
	if len(m.Body) > 0 {
		added = append(added, "Content-Type", "Expect")
	}
	for _, name := range added {
		if m.Values(name) == nil {
			words = append(words, "-H", shellWord(name+":"))
		}
	}
	if m.Get("Accept-Encoding") != "" {
		words = append(words, "--compressed")
	}
	return words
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
