package send

import (
	"cmp"
	"context"
	"errors"
	"time"

	"belay/agent/internal/gate"
	"belay/burpapi"
	"belay/internal/httpmsg"
)

// The names of the Repeater tools.
const (
	RepeaterTab         = "repeater_tab"
	RepeaterTabReplaced = "repeater_tab_with_payload"
	RepeaterTabHTTP2    = "create_repeater_tab_http2"
)

var errOtherTool = errors.New("the permit is for another tool")

// Do runs the tool of Burp's that the permit names, and returns Burp's answer. It is for calls that have no requests.
func (s *Sender) Do(ctx context.Context, permit gate.Permit, arguments map[string]any) (string, error) {
	call, err := s.gate.CallOf(permit)
	if err != nil {
		return "", err
	}
	if len(call.Requests) > 0 || len(call.Texts) > 0 {
		return "", errors.New("what the tester approved goes to Burp only as it was approved")
	}
	return s.do(ctx, call.Tool.Name, arguments)
}

// Stage gives the permit's requests, which share one destination, to the tool of Burp's that the permit names.
// That tool's other arguments are in more.
func (s *Sender) Stage(ctx context.Context, permit gate.Permit, as burpapi.Input, more map[string]any) (string, error) {
	tool, requests, err := s.takeForStaging(ctx, permit)
	if err != nil {
		return "", err
	}
	texts := make([]string, len(requests))
	for i, r := range requests {
		texts[i] = r.Bytes
	}
	return s.stage(ctx, burpapi.Tool{Name: tool, Takes: as}, requests[0].Target, texts, more)
}

// StageTexts gives the permit's texts to the tool of Burp's that the permit names.
func (s *Sender) StageTexts(ctx context.Context, permit gate.Permit, as burpapi.Input) error {
	if as != burpapi.Text && as != burpapi.Texts {
		return errors.New("a text is not a request, and cannot be staged as one")
	}
	call, err := s.gate.CallOf(permit)
	if err != nil {
		return err
	}
	texts, err := s.gate.TakeTexts(permit)
	if err != nil {
		return err
	}
	_, err = s.stage(ctx, burpapi.Tool{Name: call.Tool.Name, Takes: as}, httpmsg.Target{}, texts, nil)
	return err
}

// OpenRepeaterTab stages the request of a Repeater tool's permit, with whichever of Burp's Repeater tools fits its protocol.
func (s *Sender) OpenRepeaterTab(ctx context.Context, permit gate.Permit, tabName string) error {
	tool, requests, err := s.takeForStaging(ctx, permit)
	if err != nil {
		return err
	}
	if tool != RepeaterTab && tool != RepeaterTabReplaced && tool != RepeaterTabHTTP2 {
		return errOtherTool
	}
	r := requests[0]
	fitting := s.Capabilities().repeaterToolFor([]byte(r.Bytes))
	_, err = s.stage(ctx, fitting, r.Target, []string{r.Bytes}, map[string]any{"tabName": tabName})
	return err
}

// Crawl runs the tool of Burp's that the permit names, with the URLs of the permit's requests as its seeds.
func (s *Sender) Crawl(ctx context.Context, permit gate.Permit) (string, error) {
	tool, requests, err := s.takeForStaging(ctx, permit)
	if err != nil {
		return "", err
	}
	var seeds []string
	for _, r := range requests {
		seeds = append(seeds, r.Target.URL(httpmsg.Parse([]byte(r.Bytes)).Path()))
	}
	return s.do(ctx, tool, map[string]any{"seedUrls": seeds})
}

// NewCollaboratorPayload makes a Collaborator host name, on the permit of collaborator_generate.
func (s *Sender) NewCollaboratorPayload(
	ctx context.Context, permit gate.Permit, customData string, options []string,
) (burpapi.CollaboratorPayload, error) {
	if err := s.require(permit, "collaborator_generate"); err != nil {
		return burpapi.CollaboratorPayload{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, burpTimeout)
	defer cancel()
	payload, err := s.controls.NewCollaboratorPayload(ctx, customData, options)
	return payload, AsPolicy(err)
}

// PollCollaborator lists the calls to Collaborator payloads, on the permit of collaborator_poll.
func (s *Sender) PollCollaborator(ctx context.Context, permit gate.Permit, poll burpapi.CollaboratorPoll) (string, error) {
	if err := s.require(permit, "collaborator_poll"); err != nil {
		return "", err
	}
	return s.poll(ctx, poll)
}

// AwaitCalls is PollCollaborator for a tool whose own requests name a payload. It first gives the target time to call.
func (s *Sender) AwaitCalls(
	ctx context.Context, permit gate.Permit, delay time.Duration, poll burpapi.CollaboratorPoll,
) (string, error) {
	if _, err := s.sendingCall(permit); err != nil {
		return "", err
	}
	if err := cmp.Or(s.gate.Allows(gate.Tool{Name: "collaborator_poll"}), s.wait(ctx, delay)); err != nil {
		return "", err
	}
	return s.poll(ctx, poll)
}

func (s *Sender) poll(ctx context.Context, poll burpapi.CollaboratorPoll) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, burpTimeout)
	defer cancel()
	interactions, err := s.controls.CollaboratorInteractions(ctx, poll)
	return interactions, AsPolicy(err)
}

// require fails unless the permit is that of the named tool.
func (s *Sender) require(permit gate.Permit, tool string) error {
	call, err := s.gate.CallOf(permit)
	if err == nil && call.Tool.Name != tool {
		return errOtherTool
	}
	return err
}

// takeForStaging returns the name of a permit's tool and all of its requests, of which there is at least one.
func (s *Sender) takeForStaging(ctx context.Context, permit gate.Permit) (tool string, requests []gate.Request, err error) {
	call, err := s.gate.CallOf(permit)
	if err != nil {
		return "", nil, err
	}
	if call.Tool.Sends { // Burp would send them, and belay would neither store nor record that
		return "", nil, errOnlySends
	}
	requests, err = s.gate.TakeRequests(ctx, permit, len(call.Requests))
	return call.Tool.Name, requests, err
}

func (s *Sender) do(ctx context.Context, tool string, arguments map[string]any) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, burpTimeout)
	defer cancel()
	answer, err := s.controls.Run(ctx, tool, arguments)
	return answer, AsPolicy(err)
}

func (s *Sender) stage(
	ctx context.Context, tool burpapi.Tool, target httpmsg.Target, texts []string, more map[string]any,
) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, burpTimeout)
	defer cancel()
	raw := make([][]byte, len(texts))
	for i, text := range texts {
		raw[i] = []byte(text)
	}
	answer, err := s.controls.Stage(ctx, burpapi.Staged{Tool: tool, Target: target, Contents: raw, Arguments: more})
	return answer, AsPolicy(err)
}
