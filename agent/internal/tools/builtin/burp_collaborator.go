package builtin

import (
	"context"
	"errors"
	"regexp"
	"strings"

	"belay/agent/internal/gate"
	"belay/agent/internal/tools"
	"belay/burpapi"
	"belay/internal/store"
	"belay/privacy"
)

var customData = regexp.MustCompile(`^[A-Za-z0-9]{0,16}$`)

type generateArgs struct {
	CustomData string   `json:"customData,omitempty"`
	Options    []string `json:"options,omitempty"`
}

type pollArgs struct {
	SecretKey   string `json:"secretKey,omitempty"`
	IncludeHTTP bool   `json:"includeHttp,omitempty"`
	readOnArgs
}

func (d *desk) collaboratorTools() []tools.Tool {
	return []tools.Tool{
		inBurp(d, tools.Definition[generateArgs]{
			Name:        privacy.Fixed("collaborator_generate"),
			Description: privacy.Fixed("Make a Burp Collaborator host name, to detect out-of-band calls. customData is a short label."),
			Tier:        gate.Confirm,
			Prepare: func(_ context.Context, args generateArgs, _ *gate.Call) error {
				if !customData.MatchString(args.CustomData) {
					return errors.New("customData must be at most 16 letters and digits")
				}
				return nil
			},
			Run: d.generate,
		}),
		inBurp(d, tools.Definition[pollArgs]{
			Name:        privacy.Fixed("collaborator_poll"),
			Description: privacy.Fixed("List the DNS, HTTP and SMTP calls to the Collaborator payloads made so far. No secretKey is needed."),
			Tier:        gate.Confirm,
			Prepare:     func(_ context.Context, args pollArgs, _ *gate.Call) error { return args.check() },
			Run: func(ctx context.Context, args pollArgs, _ tools.Running) (tools.Output, error) {
				return d.read("collaborator_poll", args.Offset, func() (string, error) { return d.poll(ctx, args) })
			},
		}),
	}
}

// generate keeps the key that reads a payload's interactions. The model never needs it.
func (d *desk) generate(ctx context.Context, args generateArgs, _ tools.Running) (tools.Output, error) {
	ctx, cancel := context.WithTimeout(ctx, burpPatience)
	defer cancel()
	payload, err := d.Controls.NewCollaboratorPayload(ctx, args.CustomData, args.Options)
	if err != nil {
		return tools.Output{}, asPolicy(err)
	}
	if payload.Key != "" {
		err = d.Store.Properties.AddLine(ctx, store.Collaborator, payload.Key)
	}
	return tools.Text("payload=" + payload.Host + "\ncollaborator_poll lists the calls to it"), err
}

func (d *desk) poll(ctx context.Context, args pollArgs) (string, error) {
	kept, err := d.Store.Properties.Get(ctx, store.Collaborator)
	if err != nil {
		return "", err
	}
	poll := burpapi.CollaboratorPoll{Keys: strings.Fields(string(kept)), IncludeHTTP: args.IncludeHTTP}
	if !holdsStandIn(args.SecretKey) {
		poll.ExtraKey = args.SecretKey
	}
	ctx, cancel := context.WithTimeout(ctx, burpPatience)
	defer cancel()
	interactions, err := d.Controls.CollaboratorInteractions(ctx, poll)
	return interactions, asPolicy(err)
}
