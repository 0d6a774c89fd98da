package aiagent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"belay/burpapi"
	"belay/burpapi/internal/mcpext"
	"belay/internal/httpmsg"
	"belay/internal/lazyregexp"
)

const (
	analyzeTool = "ai_analyze"
	// positionsTool is the one tool that takes Intruder's positions apart from the request.
	positionsTool = "intruder_prepare"
	// maxPolled of the newest Collaborator payloads are asked about, since the extension takes a call for each.
	maxPolled = 25
)

var (
	wholeAlias = lazyregexp.New(`^` + hostAlias + `$`)
	// tlsFailure matches how Java words a certificate that it does not accept.
	tlsFailure  = lazyregexp.New(`(?i)certificate|certification path|PKIX|SSLHandshake|TLS (handshake|negotiation)`)
	payloadLine = lazyregexp.New(`(?m)^payload=(\S+)`)
	keyLine     = lazyregexp.New(`(?m)^secret_key=(\S+)`)

	errTruncated = errors.New("the answer was cut at the extension's size limit; raise that in its MCP settings")
)

func (*adapter) Normalize(tool burpapi.Tool, request mcpext.Request) (mcpext.Request, error) {
	if tool.Name != mcpext.SendHTTP1 && tool.Name != positionsTool && tool.Takes != burpapi.RawRequests {
		return request, nil
	}
	request, err := request.WithCRLFBody()
	if err != nil || tool.Name != mcpext.SendHTTP1 {
		return request, err
	}
	return withRewrittenLength(request)
}

// withRewrittenLength allows for the extension's sender, which writes the first Content-Length anew, counting in UTF-8.
func withRewrittenLength(r mcpext.Request) (mcpext.Request, error) {
	at := mcpext.LengthHeader.FindStringSubmatchIndex(r.Head)
	switch {
	case at == nil || r.Body == "":
		return r, nil
	case !mcpext.IsASCII(r.Body):
		return r, errors.New("burp-ai-agent would give a body that is not ASCII a wrong Content-Length; escape those characters" +
			mcpext.TryProxy)
	case strings.TrimSpace(r.Head[at[2]:at[3]]) != strconv.Itoa(len(r.Body)):
		return r, errors.New("Content-Length is not the body's length, and burp-ai-agent would correct it" + mcpext.TryProxy)
	}
	r.Head = fmt.Sprint(r.Head[:at[0]], "\r\nContent-Length: ", len(r.Body), r.Head[at[1]:])
	return r, nil
}

// CheckTarget refuses one of the extension's own aliases, which it would swap for a host that the card did not show.
func (*adapter) CheckTarget(target httpmsg.Target) error {
	if wholeAlias().MatchString(target.Host) {
		return errors.New("the host is an alias that burp-ai-agent may resolve unseen, so nothing was sent; use the real host")
	}
	return nil
}

func (a *adapter) Send(target httpmsg.Target, request []byte, send func() (string, error)) (burpapi.Response, error) {
	var response burpapi.Response
	answer, err := send()
	if err == nil {
		response.Bytes, err = parseResponse(answer, request)
	}
	if a.Altered(response.Bytes) {
		response.Loss = "burp-ai-agent redacted or cut this response; the markers without a handle are its own"
	}
	if target.TLS {
		err = a.suspectCertificate(target, err)
	}
	return response, err
}

func parseResponse(answer string, request []byte) ([]byte, error) {
	note := len(answer) - truncationLength(answer)
	if note == len(answer) {
		return mcpext.ParseResponse(answer, request, false)
	}
	if !strings.Contains(answer, mcpext.ResponseField) {
		return nil, fmt.Errorf("%w: the request went out, but %w", burpapi.ErrOutcomeUnknown, errTruncated)
	}
	// A cut inside a character leaves a replacement character, which stands for no byte.
	return mcpext.ParseResponse(strings.TrimSuffix(answer[:note], "\uFFFD")+answer[note:], request, true)
}

// certificateError is burpapi.ErrCertificate in words that name the way out.
type certificateError struct{}

func (certificateError) Is(target error) bool { return target == burpapi.ErrCertificate }

func (certificateError) Error() string {
	return `burp-ai-agent checks the target's certificate, which fails if that is self-signed or expired; ` +
		`send = "proxy" in the settings, or PortSwigger's extension, does not`
}

// suspectCertificate adds a certificateError to a failure that the extension's check of certificates would explain.
func (a *adapter) suspectCertificate(target httpmsg.Target, err error) error {
	if err == nil {
		a.answered.Store(target, true)
		return nil
	}
	_, passed := a.answered.Load(target)
	exception, _ := errors.AsType[mcpext.Exception](err)
	if !passed && (errors.Is(err, burpapi.ErrNoResponse) || tlsFailure().MatchString(exception.Text)) {
		return fmt.Errorf("%w. %w", err, certificateError{})
	}
	return err
}

func (*adapter) CollaboratorPayload(answer string) (payload burpapi.CollaboratorPayload) {
	if line := payloadLine().FindStringSubmatch(answer); line != nil {
		payload.Host = line[1]
	}
	if line := keyLine().FindStringSubmatch(answer); line != nil {
		payload.Key = line[1]
	}
	return payload
}

// CollaboratorInteractions asks about each payload by its key, newest first.
func (*adapter) CollaboratorInteractions(ctx context.Context, act mcpext.Call, poll burpapi.CollaboratorPoll) (string, error) {
	keys := poll.Newest(maxPolled)
	if len(keys) == 0 {
		return "", burpapi.ErrNoPayload
	}
	var found []string
	var failure error
	for _, key := range slices.Backward(keys) {
		answer, err := act(ctx, "collaborator_poll", map[string]any{"secretKey": key, "includeHttp": poll.IncludeHTTP})
		failure = cmp.Or(failure, err)
		if err == nil && !strings.HasPrefix(answer, "No interactions") {
			found = append(found, answer)
		}
	}
	if found == nil {
		return "", failure
	}
	if failure != nil { // Burp gives each interaction once, so none may be dropped for the sake of an error
		found = append(found, "Some payloads could not be polled: "+failure.Error())
	}
	return strings.Join(found, "\n\n"), nil
}

// Analyze goes by the text of the answer, since the extension reports the AI's failures as successes.
func (*adapter) Analyze(ctx context.Context, act mcpext.Call, text string, maxTokens int) (string, error) {
	arguments := map[string]any{"text": text, "jsonMode": false}
	if maxTokens > 0 {
		arguments["maxOutputTokens"] = maxTokens
	}
	answer, err := act(ctx, analyzeTool, arguments)
	exception, thrown := errors.AsType[mcpext.Exception](err)
	starts := func(prefix string) bool { return strings.HasPrefix(answer, prefix) }
	switch {
	case thrown:
		return "", noAnswer(exception.Text)
	case err != nil:
		return "", err
	case starts("AI features unavailable:"):
		const fix = `tick "Use AI" for the extension in Burp's Extensions tab, or use another backend`
		return "", fmt.Errorf("AI is switched off in Burp (%.300s); %s", answer, fix)
	case starts("AI error:") || starts("AI tools not initialized.") || starts("AI request timed out after "):
		return "", noAnswer(answer)
	}
	if n := truncationLength(answer); n > 0 {
		return answer[:len(answer)-n], errTruncated
	}
	return answer, nil
}

func noAnswer(why string) error {
	return fmt.Errorf("no answer from Burp's AI (%.500s); see the extension's output and the AI credits in Burp", why)
}
