package burptools

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	"belay/agent/internal/gate"
	"belay/agent/internal/tools"
	"belay/burpapi"
	"belay/internal/lazyregexp"
	"belay/privacy"
)

var routingOption = lazyregexp.New(`proxy|hostname_resolution|listener|match_replace|session|extension|extender`)

type optionsArgs struct {
	JSON string `json:"json"`
}

func optionTools(b *burp) []tools.Tool {
	return []tools.Tool{
		optionsGetter(b, privacy.Fixed("project_options_get"),
			privacy.Fixed("Read Burp's project settings as JSON.")),
		optionsGetter(b, privacy.Fixed("user_options_get"),
			privacy.Fixed("Read Burp's user settings as JSON.")),
		optionsSetter(b, privacy.Fixed("project_options_set"),
			privacy.Fixed("Merge JSON, shaped as project_options_get gives it, into Burp's project settings. Not for the scope.")),
		optionsSetter(b, privacy.Fixed("user_options_set"),
			privacy.Fixed("Merge JSON, shaped as user_options_get gives it, into Burp's user settings.")),
	}
}

func optionsGetter(b *burp, name, description privacy.Clean) tools.Tool {
	return inBurp(b, tools.Definition[offsetArgs]{
		Name: name, Description: description, Tier: gate.Confirm, Effect: tools.ReadsState, OptIn: true, Check: offsetArgs.check,
		Run: func(ctx context.Context, args offsetArgs, run tools.Invocation) (tools.Output, error) {
			return b.slice(name.String(), args.Offset, func() (string, error) {
				text, err := b.sender.Do(ctx, run.Permit, nil)
				// The credentials in the options are the tester's own, not the target's, so no mode shows them.
				return burpapi.MaskOptions(text), err
			})
		},
	})
}

func optionsSetter(b *burp, name, description privacy.Clean) tools.Tool {
	return inBurp(b, tools.Definition[optionsArgs]{
		Name: name, Description: description, Tier: gate.ConfirmEach, Effect: tools.Changes, Unsafe: true, OptIn: true,
		Prepare: checkOptions,
		Run: func(ctx context.Context, args optionsArgs, run tools.Invocation) (tools.Output, error) {
			return b.doAndSay(ctx, run, map[string]any{"json": args.JSON}, "The configuration has been applied")
		},
	})
}

// checkOptions refuses settings that touch the scope, and warns of those that can reroute traffic.
// It reads token by token, so that neither an escape nor a repeated key hides anything.
func checkOptions(_ context.Context, args optionsArgs, call *gate.Call) error {
	if !json.Valid([]byte(args.JSON)) || !strings.HasPrefix(strings.TrimSpace(args.JSON), "{") {
		return errors.New("json must hold one JSON object, written as a string")
	}
	decoder := json.NewDecoder(strings.NewReader(args.JSON))
	decoder.UseNumber()
	var texts []string
	for token, err := decoder.Token(); err == nil; token, err = decoder.Token() {
		text, isText := token.(string)
		isKey := isText && strings.HasPrefix(strings.TrimLeft(args.JSON[decoder.InputOffset():], " \t\r\n"), ":")
		switch key := strings.ToLower(text); {
		case isKey && (strings.Contains(key, "scope") || key == "target"):
			return errors.New("these settings touch the scope, which this tool never changes; " +
				"use scope_include or scope_exclude, or leave those keys out")
		case text == burpapi.MaskedOption:
			return errors.New("a masked credential would overwrite the real one; leave that key out")
		case isKey && routingOption().MatchString(key):
			call.Warn("these settings can reroute or rewrite traffic, or load code, whatever later cards show")
		}
		texts = append(texts, text)
	}
	if tools.HoldsStandIn(strings.Join(texts, "\n")) {
		return errors.New("a marker or an alias is never written into Burp's settings; " +
			"leave it out, or ask the tester to enter the value")
	}
	return nil
}
