package external

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"slices"
	"strings"

	"belay/internal/httpmsg"
	"belay/internal/lazyregexp"
	"belay/mcpclient"
	"belay/privacy"
)

// A secretError says that a token or a variable cannot be read.
type secretError struct{ error }

// bearerToken reads the token once and keeps it, because its command may ask for a passphrase.
func (s *Server) bearerToken(ctx context.Context) (token string, err error) {
	s.mu.Lock()
	token = s.token
	s.mu.Unlock()
	if token != "" {
		return token, nil
	}
	token, err = s.settings.Token(ctx, s.paths)
	if err != nil {
		return "", secretError{err}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.token = token
	s.secrets = map[string]string{"token": token}
	return token, nil
}

var (
	secretName  = lazyregexp.New(`(?i)key|token|secret|pass|pwd|auth|credential`)
	secretShape = lazyregexp.New(`^[\w+=.-]{20,}$`)
)

// Conceal hides, in text from the server, the secrets that belay gave the server. Values that do not look secret,
// such as paths, stay. So does a secret that the model itself has written, because hiding it would confirm the
// guess.
func (s *Server) Conceal(text string, written ...httpmsg.Draft) string {
	const shortest = 8
	s.mu.Lock()
	secrets := maps.Clone(s.secrets)
	s.mu.Unlock()
	maps.DeleteFunc(secrets, func(name, value string) bool {
		return len(value) < shortest || !secretName().MatchString(name) && !secretShape().MatchString(value) ||
			slices.ContainsFunc(written, func(d httpmsg.Draft) bool { return strings.Contains(d.Text, value) })
	})
	return replaceSecrets(text, slices.Collect(maps.Values(secrets)))
}

// replaceSecrets hides the longest secret first, because one secret may contain another.
func replaceSecrets(text string, secrets []string) string {
	const shortest = 4
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) })
	for _, secret := range secrets {
		if len(secret) >= shortest {
			text = strings.ReplaceAll(text, secret, privacy.Marker(privacy.Credential, ""))
		}
	}
	return text
}

// explain describes a failure to the tester, with any secret hidden. The caller holds the lock.
func (s *Server) explain(err error) string {
	if cause, ok := errors.AsType[secretError](err); ok {
		return cause.Error()
	}
	cause, next := s.diagnose(err)
	var secrets []string
	for _, value := range s.secrets {
		secrets = slices.AppendSeq(secrets, strings.SplitSeq(value, "\n"))
	}
	if u, err := url.Parse(s.settings.URL); err == nil && u.Host != "" { // Some services take a key in the URL.
		cause = strings.ReplaceAll(cause, s.settings.URL, u.Host)
		secrets = append(secrets, u.RawQuery)
	}
	redactor, _ := privacy.New(privacy.Options{Mode: privacy.Balanced}) // Only a custom pattern could fail, and there is none.
	cause = strings.ReplaceAll(redactor.Text(replaceSecrets(cause, secrets)).String(), "\n", " | ")
	return fmt.Sprintf("%.600s; %s under [mcp.%s]", cause, next, s.Name)
}

// diagnose returns the cause of a failure, which may still hold secrets, and the next step.
func (s *Server) diagnose(err error) (cause, next string) {
	cause = strings.TrimPrefix(err.Error(), mcpclient.ErrNotSent.Error()+": ")
	if failed, ok := errors.AsType[*url.Error](err); ok {
		cause = failed.Err.Error()
	}
	if errors.Is(err, context.DeadlineExceeded) {
		cause = "it did not answer in time"
	}
	op, _ := errors.AsType[*net.OpError](err)
	switch {
	case s.settings.Command != nil:
		ending, output := s.program.failure()
		return cmp.Or(ending, cause) + output, "check command and env"
	case errors.Is(err, mcpclient.ErrUnauthorized):
		return mcpclient.ErrUnauthorized.Error(), "store one with belay secret set mcp." + s.Name + ", or check token"
	case op != nil && op.Op == "dial":
		return "nothing answers (" + op.Err.Error() + ")", "start the server, or check url"
	}
	return cause, "see that the server runs, and check url and transport"
}
