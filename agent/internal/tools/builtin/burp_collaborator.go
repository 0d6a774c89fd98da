package builtin

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"belay/agent/internal/gate"
	"belay/agent/internal/tools"
	"belay/internal/store"
	"belay/privacy"
)

// maxPolled of the newest payloads are asked about, since burp-ai-agent takes a call for each.
const maxPolled = 25

var (
	customData = regexp.MustCompile(`^[A-Za-z0-9]{0,16}$`)
	payloadOf  = regexp.MustCompile(`(?m)^(?:payload=|Payload: )(\S+)`)
	secretOf   = regexp.MustCompile(`(?m)^secret_key=(\S+)`)
)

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
	arguments := map[string]any{"options": append([]string{}, args.Options...)}
	if args.CustomData != "" {
		arguments["customData"] = args.CustomData
	}
	text, err := d.do(ctx, "collaborator_generate", arguments)
	if err != nil {
		return tools.Output{}, err
	}
	payload := payloadOf.FindStringSubmatch(text)
	if payload == nil {
		return tools.Output{}, errors.New("no payload is in Burp's answer; the tester can check Burp's Collaborator settings")
	}
	if secret := secretOf.FindStringSubmatch(text); secret != nil {
		err = d.Store.Properties.AddLine(ctx, store.Collaborator, secret[1])
	}
	return tools.Text("payload=" + payload[1] + "\ncollaborator_poll lists the calls to it"), err
}

func (d *desk) poll(ctx context.Context, args pollArgs) (string, error) {
	keys := []string{""} // PortSwigger's extension has one client for all payloads
	if d.Burp.Extension() == "burp-ai-agent" {
		kept, err := d.Store.Properties.Get(ctx, store.Collaborator)
		if err != nil {
			return "", err
		}
		keys = strings.Fields(string(kept))
		keys = keys[max(0, len(keys)-maxPolled):]
		if args.SecretKey != "" && !holdsStandIn(args.SecretKey) && !slices.Contains(keys, args.SecretKey) {
			keys = append(keys, args.SecretKey)
		}
	}
	if len(keys) == 0 {
		return "", errors.New("no payload has been made yet; call collaborator_generate first")
	}
	var found []string
	var failure error
	for _, key := range slices.Backward(keys) {
		text, err := d.do(ctx, "collaborator_poll", map[string]any{"secretKey": key, "includeHttp": args.IncludeHTTP})
		if failure = cmp.Or(failure, err); err == nil && !strings.HasPrefix(text, "No interactions") {
			found = append(found, text)
		}
	}
	if failure != nil && found != nil { // Burp gives each interaction once, so none may be dropped
		found, failure = append(found, "Some payloads could not be polled: "+failure.Error()), nil
	}
	return cmp.Or(strings.Join(found, "\n\n"), "No interactions"), failure
}
