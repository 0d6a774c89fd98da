package httpapi

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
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

// ErrGarbled is what API.Read returns for a record that does not belong to the API.
var ErrGarbled = errors.New("garbled record")

// A brokenStreamError says that a reply stopped because its connection broke. It is backend.ErrStopped, and is
// worth another try.
type brokenStreamError struct{}

func (brokenStreamError) Error() string { return backend.ErrStopped.Error() }

func (e brokenStreamError) Unwrap() []error {
	return []error{backend.ErrStopped, &backend.Failure{Message: e.Error(), Cause: backend.Transient}}
}

// An explainer words the failures of one client for the tester: first the cause, then the next step.
type explainer struct {
	options backend.Options
	api     API
	base    *url.URL
	proxy   *url.URL // nil for a direct connection
}

func failure(cause backend.Cause, format string, args ...any) *backend.Failure {
	return &backend.Failure{Message: fmt.Sprintf(format, args...), Cause: cause}
}

func (e explainer) server() string {
	if e.proxy == nil {
		return e.base.Host
	}
	return fmt.Sprintf("%s (through the proxy at %s)", e.base.Host, e.proxy.Host)
}

func (e explainer) silence() error {
	step := "check that the server is alive"
	if e.proxy != nil {
		step += " and that Intercept is off in Burp"
	}
	return failure(backend.Other, "%s sent nothing for %v; %s, then ask again", e.server(), e.options.SilenceLimit, step)
}

// explain returns the error to show for a failed request. The key does not appear in it.
func (e explainer) explain(err error, key string) error {
	if r, ok := errors.AsType[*rejection](err); ok {
		return e.rejected(r, excerpt(r.message, key))
	}
	// The URL is left out, since some services take a key in it.
	if u, ok := errors.AsType[*url.Error](err); ok {
		return e.unreachable(u.Err, excerpt(u.Err.Error(), key))
	}
	if errors.Is(err, ErrGarbled) {
		return failure(backend.Other,
			"the model server sent a chunk that is not %s JSON; look at its log, and check that kind suits it", e.api.Name)
	}
	return err
}

// excerpt makes one short line of text that may come from the server, and hides the key, which the server may
// repeat.
func excerpt(text, key string) string {
	return fmt.Sprintf("%.400s", strings.Join(strings.Fields(backend.WithoutKey(text, key)), " "))
}

func (e explainer) unreachable(err error, message string) error {
	op, _ := errors.AsType[*net.OpError](err)
	noAnswer := op != nil && (op.Op == "dial" || op.Op == "proxyconnect")
	proxied := e.proxy != nil
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	_, otherName := errors.AsType[x509.HostnameError](err)
	cause := backend.Other
	var step string
	switch {
	case noAnswer && proxied:
		// The cause is not Down, because nothing is known about the model server itself.
		return failure(backend.Transient,
			"nothing answers at the proxy %s (%v); start Burp's listener, correct proxy under [burp], or turn via_proxy off",
			e.proxy.Host, op.Err)
	case noAnswer:
		return failure(backend.Down, "nothing answers at %s (%v); %s", e.base.Host, op.Err, e.stepAfterNoAnswer(err))
	case notTLS || errors.Is(err, http.ErrSchemeMismatch) || strings.Contains(message, "malformed HTTP"):
		step = checkScheme
	case listener.Untrusted(err) && proxied:
		step = listener.ExportCA
	case otherName && !e.options.DefaultAddress:
		step = "use a name in base_url that the certificate has"
	case listener.Untrusted(err):
		step = "add the server's CA to those that this machine trusts, or renew its certificate"
	case proxied:
		cause = backend.Transient
		step = "look at Burp's event log, and check that the server is alive"
	default:
		cause = backend.Transient
		step = "check that the server is alive"
	}
	return failure(cause, "cannot talk to %s: %s; %s", e.server(), message, step)
}

const checkScheme = "check the port in base_url, and whether it should be http or https"

// stepAfterNoAnswer mentions base_url only if the address may be wrong. A vendor's own address is right, and a
// timeout says nothing about the address.
func (e explainer) stepAfterNoAnswer(err error) string {
	lookUp, _ := errors.AsType[*net.DNSError](err)
	op, _ := errors.AsType[*net.OpError](err)
	switch {
	case httpmsg.IsLoopback(e.base.Hostname()):
		return "start the model server, or set base_url if it listens elsewhere"
	case e.options.DefaultAddress || op.Timeout() || lookUp != nil && !lookUp.IsNotFound:
		return "check the network"
	case lookUp != nil:
		return "check the network, and the host's name in base_url"
	}
	return "check the network and that the model server runs, or set base_url if it listens elsewhere"
}

func (e explainer) rejected(r *rejection, message string) error {
	var answer string
	switch {
	case r.status != http.StatusOK && message == "":
		answer = fmt.Sprintf("%d %s", r.status, http.StatusText(r.status))
	case r.status != http.StatusOK:
		answer = fmt.Sprintf("%d: %s", r.status, message)
	case r.missing != "":
		answer = fmt.Sprintf("with %s: %s", r.missing, cmp.Or(message, "a whole document"))
	case r.byPolicy:
		answer = "with a refusal: " + cmp.Or(message, "no reason given")
	default:
		answer = "with an error: " + cmp.Or(message, "no reason given")
	}
	if r.byPolicy || r.matches(policy()) {
		return fmt.Errorf("%s answered %s; %w", e.server(), answer, backend.ErrRefused)
	}
	f := failure(r.cause(), "%s answered %s; %s", e.server(), answer, e.nextStep(r))
	f.After = r.retryAfter
	if r.status == http.StatusNotFound || r.status == http.StatusMethodNotAllowed {
		return missingPathError{f}
	}
	return f
}

// A missingPathError is a 404 or 405, which may only mean that this server does not have the path.
type missingPathError struct{ *backend.Failure }

func (e missingPathError) Unwrap() error { return e.Failure }

func (e explainer) nextStep(r *rejection) string {
	cause := r.cause()
	switch {
	case r.status >= http.StatusMultipleChoices && r.status < http.StatusBadRequest:
		return e.blameAddress("belay follows no redirects, so set base_url to the final address")
	case r.matches(plainToTLS()):
		return checkScheme
	case r.matches(noCredit()):
		return "check the account's quota and spend limit"
	case r.status == http.StatusTooManyRequests || r.status == http.StatusPaymentRequired:
		return "wait, or check the account's quota"
	case r.mentions("sonar is now"):
		return `use kind = "perplexity"`
	case r.status == http.StatusForbidden && r.mentions(webPage):
		return "a proxy or a firewall on the way may be blocking it; check the network"
	case r.status == http.StatusUnauthorized || r.status == http.StatusForbidden || r.mentions("api key"):
		return e.stepForKey()
	case cause == backend.Overflow:
		return "clear the chat, attach less, or give the model a larger context"
	case cause == backend.NoReasoning || cause == backend.NoSignature || cause == backend.BadOpaque:
		return "the server does not accept this chat's earlier replies, so start another chat with /new"
	case cause == backend.NoTools:
		return "choose a model that can call tools, or type /tools off"
	case r.status == http.StatusBadRequest && r.mentions("temperature"):
		return "set deterministic = false for this model"
	case r.matches(noModel()) || r.status == http.StatusNotFound && r.mentions("model") && !r.wrongPath():
		return "set model to a name that the server has"
	case r.mentions(webPage) && e.proxy != nil:
		// Burp reports a server that it cannot reach in a page of its own.
		return "look at Burp's event log"
	case r.mentions(`titled "burp suite`):
		return "that is Burp's listener, so run the model server on another port and set base_url to it"
	case r.wrongPath() && e.api.AddV1:
		return e.blameAddress("check base_url, which usually has no path, and that the server speaks " + e.api.Name)
	case r.wrongPath():
		return e.blameAddress("check base_url, which usually ends in /v1, and that the server speaks " + e.api.Name)
	}
	return "look at the model server's log, then ask again"
}

// blameAddress returns step, which blames base_url, unless base_url is a vendor's own address and so known to be
// right.
func (e explainer) blameAddress(step string) string {
	if e.options.DefaultAddress && !httpmsg.IsLoopback(e.base.Hostname()) {
		return "something on the way may be answering in its place, so check the network"
	}
	return step
}

func (e explainer) stepForKey() string {
	switch {
	case len(e.options.APIKeyCmd) > 0:
		return "check the key that api_key_cmd prints"
	case e.options.APIKey != "":
		return "check the key, and store it again with belay secret set"
	}
	return "check the key that api_key_env names"
}
