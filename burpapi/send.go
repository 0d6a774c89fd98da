package burpapi

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"strings"

	"belay/internal/httpmsg"
)

// agentAlias is a name that burp-ai-agent may swap for a host that the card did not show.
var agentAlias = regexp.MustCompile(`^host-[0-9a-f]{12}\.local$`)

// tlsFailure matches how Java words a certificate that it does not accept.
var tlsFailure = regexp.MustCompile(`(?i)certificate|certification path|PKIX|SSLHandshake|TLS (handshake|negotiation)`)

// ErrCertificate comes with the error of a send that probably failed for this reason.
var ErrCertificate = errors.New(`burp-ai-agent checks the target's certificate, which fails if that is self-signed or expired; ` +
	`send = "proxy" in the settings, or PortSwigger's extension, does not`)

// Send has Burp send a settled request, once, and returns the response. HTTP/2 in the request line asks for that.
// Any other request may leave as HTTP/2 too, since neither extension tells Burp which to use; see Upgraded.
func (c *Client) Send(ctx context.Context, target httpmsg.Target, request []byte) (response []byte, err error) {
	tool := "http1_request"
	if isHTTP2(httpmsg.Parse(request)) {
		tool = "http2_request"
	}
	text, err := c.Stage(ctx, tool, target, [][]byte{request}, nil)
	if err == nil {
		response, err = responseIn(text, string(request))
	}
	if e := c.attached.Load(); e != nil && e.agent && target.TLS {
		err = e.suspectCertificate(target, err)
	}
	return response, err
}

// suspectCertificate adds ErrCertificate to a failure that the check would explain. It cannot once the target has passed.
func (e *extension) suspectCertificate(target httpmsg.Target, err error) error {
	if err == nil {
		e.answered.Store(target, true)
		return nil
	}
	_, passed := e.answered.Load(target)
	exception, _ := errors.AsType[toolError](err)
	if !passed && (errors.Is(err, ErrNoResponse) || tlsFailure.MatchString(exception.words)) {
		return fmt.Errorf("%w. %w", err, ErrCertificate)
	}
	return err
}

// MayUpgrade reports whether Burp may send a request as HTTP/2 though its line says otherwise. It does where TLS offers that.
func MayUpgrade(target httpmsg.Target, request []byte) bool {
	return target.TLS && !isHTTP2(httpmsg.Parse(request))
}

// Upgraded reports whether a response shows that its request left as HTTP/2, though its line says otherwise.
func Upgraded(request, response []byte) bool {
	return bytes.HasPrefix(response, []byte("HTTP/2")) && !isHTTP2(httpmsg.Parse(request))
}

// Stage gives settled requests to a tool, once, with any more of its arguments, and
// returns Burp's answer. comparer_send and editor_set take any bytes and no target.
func (c *Client) Stage(ctx context.Context, tool string, target httpmsg.Target, requests [][]byte, more map[string]any) (string, error) {
	e, err := c.using(ctx, tool)
	if err != nil {
		return "", err
	}
	arguments, err := e.carry(tool, target, requests)
	if err != nil {
		return "", err
	}
	all := map[string]any{}
	maps.Copy(all, more)
	maps.Copy(all, arguments)
	text, err := c.act(ctx, e, tool, all)
	if _, raised := errors.AsType[toolError](err); raised {
		return "", fmt.Errorf("%w: %w", ErrOutcomeUnknown, err)
	}
	if points := more["insertionPoints"]; err == nil && !e.agent && points != nil && fmt.Sprint(points) != "[]" {
		text += "; PortSwigger's extension takes no insertion points, so the tester must mark them in Intruder"
	}
	return text, err
}

// carry returns the arguments that hold requests and their target.
func (e *extension) carry(tool string, target httpmsg.Target, requests [][]byte) (map[string]any, error) {
	texts := make([]string, len(requests))
	for i, request := range requests {
		if settled, err := e.settle(tool, request); err != nil || !bytes.Equal(settled, request) {
			return nil, errors.New("the extension that is attached now would change the request, so nothing was sent; try again")
		}
		texts[i] = textOf(request)
	}
	arguments := map[string]any{"targetHostname": target.Host, "targetPort": target.Port, "usesHttps": target.TLS}
	switch how := carrierOf(tool); {
	case how == asItems:
		return map[string]any{"items": texts}, nil
	case how == asNothing || how != asRequests && len(requests) != 1:
		return nil, fmt.Errorf("%s does not take %d requests", tool, len(requests))
	case how == asText:
		return map[string]any{"text": texts[0]}, nil
	case e.agent && agentAlias.MatchString(target.Host):
		return nil, errors.New("the host is an alias that burp-ai-agent may resolve unseen, so nothing was sent; use the real host")
	case how == asRequests:
		arguments["requests"] = texts
	case how == asMaps:
		putHTTP2(arguments, target, requests[0])
	default:
		arguments["content"] = texts[0]
	}
	return arguments, nil
}

// responseIn reads Java's debug text, in which nothing is escaped:
//
//	HttpRequestResponse{httpRequest=…, httpResponse=…, messageAnnotations=…}
//
// The request's echo may be redacted, even of the comma after it, and its body may
// hold the separator. So as many are skipped as the request holds.
func responseIn(text, request string) ([]byte, error) {
	const middle, end = " httpResponse=", " messageAnnotations="
	parts := strings.SplitN(text, middle, strings.Count(request, middle)+2)
	switch {
	case len(parts) == 1 && truncated.MatchString(text):
		return nil, fmt.Errorf("%w: the request went out, but %w", ErrOutcomeUnknown, errTruncated)
	case len(parts) > 1:
		text = parts[len(parts)-1]
		if last := strings.LastIndex(text, end); last >= 0 && !truncated.MatchString(text) {
			text = strings.TrimSuffix(text[:last], ",")
		}
	}
	if text == "null" || text == "" || text == noResponse {
		return nil, ErrNoResponse
	}
	// A cut inside a character leaves one that stands for no byte.
	response := bytesOf(strings.Replace(text, "\uFFFD... (truncated ", "... (truncated ", 1))
	if len(response) > httpmsg.MaxSize {
		return nil, fmt.Errorf("%w: the response is over the 64 MiB limit, so it was dropped", ErrOutcomeUnknown)
	}
	return response, nil
}
