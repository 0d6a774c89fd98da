package wire

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"

	"belay/agent/internal/backend"
	"belay/internal/httpmsg"
	"belay/internal/listener"
)

// ErrGarbled is for a record that is not of the kind's API. Errors of encoding/json count as it.
var ErrGarbled = errors.New("garbled record")

// errBroken is a stream that stopped because its connection broke.
var errBroken = broken{}

type broken struct{}

func (broken) Error() string { return backend.ErrStopped.Error() }

func (b broken) Unwrap() []error {
	return []error{backend.ErrStopped, &backend.Failure{Message: b.Error(), Cause: backend.Transient}}
}

func failure(cause backend.Cause, format string, args ...any) *backend.Failure {
	return &backend.Failure{Message: fmt.Sprintf(format, args...), Cause: cause}
}

func (c *Client) server() string {
	if c.route.proxy == nil {
		return c.base.Host
	}
	return fmt.Sprintf("%s (through the proxy at %s)", c.base.Host, c.route.proxy.Host)
}

func (c *Client) silent() error {
	step := "check that the server is alive"
	if c.route.proxy != nil {
		step += " and that Intercept is off in Burp"
	}
	return failure(backend.Other, "%s sent nothing for %v; %s, then ask again", c.server(), c.options.Silence, step)
}

// explain names the cause and the next step.
func (c *Client) explain(err error, key string) error {
	if r, ok := errors.AsType[*rejection](err); ok {
		return c.rejected(r, quote(r.message, key))
	}
	// The URL is left out, since some services take a key in it.
	if u, ok := errors.AsType[*url.Error](err); ok {
		return c.unreachable(u.Err, quote(u.Err.Error(), key))
	}
	_, notJSON := errors.AsType[*json.SyntaxError](err)
	if _, otherJSON := errors.AsType[*json.UnmarshalTypeError](err); notJSON || otherJSON || errors.Is(err, ErrGarbled) {
		return failure(backend.Other, "the model server sent a chunk that is not %s JSON; look at its log, and check that kind suits it", c.dialect.Name)
	}
	return err
}

// quote is for any text that may come from the server, which may repeat the key.
func quote(text, key string) string {
	return fmt.Sprintf("%.400s", strings.Join(strings.Fields(backend.WithoutKey(text, key)), " "))
}

func (c *Client) unreachable(err error, words string) error {
	op, _ := errors.AsType[*net.OpError](err)
	noAnswer, proxied := op != nil && (op.Op == "dial" || op.Op == "proxyconnect"), c.route.proxy != nil
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	_, otherName := errors.AsType[x509.HostnameError](err)
	cause := backend.Other
	var step string
	switch {
	case noAnswer && proxied:
		// Not Down, which would be a claim about the model server.
		return failure(backend.Transient, "nothing answers at the proxy %s (%v); start Burp's listener, correct proxy under [burp], or turn via_proxy off",
			c.route.proxy.Host, op.Err)
	case noAnswer:
		return failure(backend.Down, "nothing answers at %s (%v); %s", c.base.Host, op.Err, c.afterNoAnswer(err))
	case notTLS || errors.Is(err, http.ErrSchemeMismatch) || strings.Contains(words, "malformed HTTP"):
		step = checkScheme
	case listener.Untrusted(err) && proxied:
		step = listener.ExportCA
	case otherName && !c.options.UsualAddress:
		step = "use a name in base_url that the certificate has"
	case listener.Untrusted(err):
		step = "add the server's CA to those that this machine trusts, or renew its certificate"
	case proxied:
		cause, step = backend.Transient, "look at Burp's event log, and check that the server is alive"
	default:
		cause, step = backend.Transient, "check that the server is alive"
	}
	return failure(cause, "cannot talk to %s: %s; %s", c.server(), words, step)
}

const checkScheme = "check the port in base_url, and whether it should be http or https"

// afterNoAnswer names base_url only if the address may be wrong: a vendor's own is not, and a timeout says nothing of it.
func (c *Client) afterNoAnswer(err error) string {
	lookUp, _ := errors.AsType[*net.DNSError](err)
	op, _ := errors.AsType[*net.OpError](err)
	switch {
	case httpmsg.IsLoopback(c.base.Hostname()):
		return "start the model server, or set base_url if it listens elsewhere"
	case c.options.UsualAddress || op.Timeout() || lookUp != nil && !lookUp.IsNotFound:
		return "check the network"
	case lookUp != nil:
		return "check the network, and the host's name in base_url"
	}
	return "check the network and that the model server runs, or set base_url if it listens elsewhere"
}

func (c *Client) rejected(r *rejection, words string) error {
	var answer string
	switch {
	case r.status != http.StatusOK && words == "":
		answer = fmt.Sprintf("%d %s", r.status, http.StatusText(r.status))
	case r.status != http.StatusOK:
		answer = fmt.Sprintf("%d: %s", r.status, words)
	case r.lacks != "":
		answer = fmt.Sprintf("with %s: %s", r.lacks, cmp.Or(words, "a whole document"))
	case r.refused:
		answer = "with a refusal: " + cmp.Or(words, "no reason given")
	default:
		answer = "with an error: " + cmp.Or(words, "no reason given")
	}
	if r.refused || r.says(policy) {
		return fmt.Errorf("%s answered %s; %w", c.server(), answer, backend.ErrRefused)
	}
	f := failure(r.cause(), "%s answered %s; %s", c.server(), answer, c.nextStep(r))
	f.After = r.after
	if r.status == http.StatusNotFound || r.status == http.StatusMethodNotAllowed {
		return absent{f}
	}
	return f
}

// absent is a failure that may only mean that the server lacks the path.
type absent struct{ *backend.Failure }

func (a absent) Unwrap() error { return a.Failure }

func (c *Client) nextStep(r *rejection) string {
	switch cause := r.cause(); {
	case r.status >= http.StatusMultipleChoices && r.status < http.StatusBadRequest:
		return c.ofAddress("belay follows no redirects, so set base_url to the final address")
	case r.says(plainToTLS):
		return checkScheme
	case r.says(noCredit):
		return "check the account's quota and spend limit"
	case r.status == http.StatusTooManyRequests || r.status == http.StatusPaymentRequired:
		return "wait, or check the account's quota"
	case r.mentions("sonar is now"):
		return `use kind = "perplexity"`
	case r.status == http.StatusForbidden && r.mentions(webPage):
		return "a proxy or a firewall on the way may be blocking it; check the network"
	case r.status == http.StatusUnauthorized || r.status == http.StatusForbidden || r.mentions("api key"):
		return c.checkKey()
	case cause == backend.Overflow:
		return "clear the chat, attach less, or give the model a larger context"
	case cause == backend.NoReasoning || cause == backend.NoSignature || cause == backend.BadOpaque:
		return "the server does not accept this chat's earlier replies, so start another chat with /new"
	case cause == backend.NoTools:
		return "choose a model that can call tools, or type /tools off"
	case r.status == http.StatusBadRequest && r.mentions("temperature"):
		return "set deterministic = false for this model"
	case r.says(noModel) || r.status == http.StatusNotFound && r.mentions("model") && !r.wrongPath():
		return "set model to a name that the server has"
	case r.mentions(webPage) && c.route.proxy != nil:
		// Burp reports a server that it cannot reach in a page of its own.
		return "look at Burp's event log"
	case r.mentions(`titled "burp suite`):
		return "that is Burp's listener, so run the model server on another port and set base_url to it"
	case r.wrongPath() && c.dialect.Rooted:
		return c.ofAddress("check base_url, which usually has no path, and that the server speaks " + c.dialect.Name)
	case r.wrongPath():
		return c.ofAddress("check base_url, which usually ends in /v1, and that the server speaks " + c.dialect.Name)
	}
	return "look at the model server's log, then ask again"
}

// ofAddress returns a step that blames base_url, unless that is a vendor's own address, which is known to be right.
func (c *Client) ofAddress(step string) string {
	if c.options.UsualAddress && !httpmsg.IsLoopback(c.base.Hostname()) {
		return "something on the way may be answering in its place, so check the network"
	}
	return step
}

func (c *Client) checkKey() string {
	switch {
	case len(c.options.APIKeyCmd) > 0:
		return "check the key that api_key_cmd prints"
	case c.options.APIKey != "":
		return "check the key, and store it again with belay secret set"
	}
	return "check the key that api_key_env names"
}
