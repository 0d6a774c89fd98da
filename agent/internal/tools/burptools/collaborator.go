package burptools

import (
	"context"
	"errors"
	"strings"

	"belay/agent/internal/gate"
	"belay/agent/internal/tools"
	"belay/burpapi"
	"belay/internal/lazyregexp"
	"belay/internal/store"
	"belay/privacy"
)

var customData = lazyregexp.New(`^[A-Za-z0-9]{0,16}$`)

type generateArgs struct {
	CustomData string   `json:"customData,omitempty"`
	Options    []string `json:"options,omitempty"`
}

type pollArgs struct {
	SecretKey   string `json:"secretKey,omitempty"`
	IncludeHTTP bool   `json:"includeHttp,omitempty"`
	offsetArgs
}

// collaborator has the tools that make Collaborator payloads and list the calls to them.
type collaborator struct {
	burp  *burp
	store *store.Store
}

func (c collaborator) tools() []tools.Tool {
	return []tools.Tool{
		inBurp(c.burp, tools.Definition[generateArgs]{
			Name: privacy.Fixed("collaborator_generate"),
			Description: privacy.Fixed("Make a Burp Collaborator host name, to detect out-of-band calls. " +
				"customData is a short label."),
			Tier: gate.Confirm, Effect: tools.AddsOutside,
			Check: func(args generateArgs) error {
				if !customData().MatchString(args.CustomData) {
					return errors.New("customData must be at most 16 letters and digits")
				}
				return nil
			},
			Run: c.generate,
		}),
		inBurp(c.burp, tools.Definition[pollArgs]{
			Name: privacy.Fixed("collaborator_poll"),
			Description: privacy.Fixed("List the DNS, HTTP and SMTP calls to the Collaborator payloads made so far. " +
				"No secretKey is needed."),
			Tier: gate.Confirm, Effect: tools.ReadsOutside,
			Check: pollArgs.check,
			Run: func(ctx context.Context, args pollArgs, run tools.Invocation) (tools.Output, error) {
				return c.burp.slice(run.Tool.Name, args.Offset, func() (string, error) { return c.poll(ctx, args, run) })
			},
		}),
	}
}

// generate makes a payload, and stores the key that reads its interactions. The model never needs that key.
func (c collaborator) generate(ctx context.Context, args generateArgs, run tools.Invocation) (tools.Output, error) {
	payload, err := c.burp.sender.NewCollaboratorPayload(ctx, run.Permit, args.CustomData, args.Options)
	if err != nil {
		return tools.Output{}, err
	}
	err = c.store.Properties.Set(ctx, store.NewestPayload, []byte(payload.Host+" "+payload.Key))
	if payload.Key != "" && err == nil {
		err = c.store.Properties.AddLine(ctx, store.Collaborator, payload.Key)
	}
	return tools.Text("payload=" + payload.Host + "\ncollaborator_poll lists the calls to it"), err
}

func (c collaborator) poll(ctx context.Context, args pollArgs, run tools.Invocation) (string, error) {
	kept, err := c.store.Properties.Get(ctx, store.Collaborator)
	if err != nil {
		return "", err
	}
	poll := burpapi.CollaboratorPoll{Keys: strings.Fields(string(kept)), IncludeHTTP: args.IncludeHTTP}
	if !tools.HoldsStandIn(args.SecretKey) {
		poll.ExtraKey = args.SecretKey
	}
	return c.burp.sender.PollCollaborator(ctx, run.Permit, poll)
}
