package builtin

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"regexp"
	"strings"

	"belay/agent/internal/gate"
	"belay/agent/internal/tools"
	"belay/privacy"
)

// masked is what PortSwigger's extension shows for a credential, unless told not to.
const masked = "*****"

var (
	credentialOption = regexp.MustCompile(`("(?:\w*password|hashed_key|certificate)":)"(?:[^"\\]|\\.)+"`)
	routingOption    = regexp.MustCompile(`proxy|hostname_resolution|listener|match_replace|session|extension|extender`)
)

type optionsArgs struct {
	JSON string `json:"json"`
}

func (d *desk) optionTools() []tools.Tool {
	return []tools.Tool{
		d.optionsGetter(privacy.Fixed("project_options_get"), privacy.Fixed("Read Burp's project settings as JSON.")),
		d.optionsGetter(privacy.Fixed("user_options_get"), privacy.Fixed("Read Burp's user settings as JSON.")),
		d.optionsSetter(privacy.Fixed("project_options_set"), privacy.Fixed("Merge JSON, shaped as project_options_get gives it, into Burp's project settings. Not for the scope.")),
		d.optionsSetter(privacy.Fixed("user_options_set"), privacy.Fixed("Merge JSON, shaped as user_options_get gives it, into Burp's user settings.")),
	}
}

func (d *desk) optionsGetter(name, description privacy.Clean) tools.Tool {
	return inBurp(d, tools.Definition[readOnArgs]{
		Name: name, Description: description, Tier: gate.Confirm, OptIn: true, Prepare: checkOffset,
		Run: func(ctx context.Context, args readOnArgs, _ tools.Running) (tools.Output, error) {
			return d.read(name.String(), args.Offset, func() (string, error) {
				text, err := d.do(ctx, name.String(), nil)
				if compact := new(bytes.Buffer); json.Compact(compact, []byte(text)) == nil {
					text = compact.String()
				}
				// These are the tester's own, not the target's, so no mode shows them.
				return credentialOption.ReplaceAllString(text, `$1"`+masked+`"`), err
			})
		},
	})
}

func (d *desk) optionsSetter(name, description privacy.Clean) tools.Tool {
	return inBurp(d, tools.Definition[optionsArgs]{
		Name: name, Description: description, Tier: gate.ConfirmEach, Unsafe: true, OptIn: true, Prepare: checkOptions,
		Run: func(ctx context.Context, args optionsArgs, _ tools.Running) (tools.Output, error) {
			return d.tell(ctx, name.String(), map[string]any{"json": args.JSON}, "The configuration has been applied")
		},
	})
}

// checkOptions reads token by token, so that neither an escape nor a repeated key hides anything.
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
			return errors.New("these settings touch the scope, which this tool never changes; use scope_include or scope_exclude, or leave those keys out")
		case text == masked:
			return errors.New("a masked credential would overwrite the real one; leave that key out")
		case isKey && routingOption.MatchString(key):
			call.Warn("these settings can reroute or rewrite traffic, or load code, whatever later cards show")
		}
		texts = append(texts, text)
	}
	if holdsStandIn(strings.Join(texts, "\n")) {
		return errors.New("a marker or an alias is never written into Burp's settings; leave it out, or ask the tester to enter the value")
	}
	return nil
}
