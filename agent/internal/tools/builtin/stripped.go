package builtin

import (
	"context"
	"fmt"

	"belay/agent/internal/tools"
	"belay/internal/httpmsg"
	"belay/privacy"
)

// A request from Chrome's default export may have lost its login. It can still
// be sent, as many never had one, but no answer to it may pass for the user's.

const strippedWarning = "Chrome's default export left out any cookies and Authorization, so it is sent without them"

func (e Env) isStripped(ctx context.Context, id exchangeID) bool {
	x, err := e.Store.Exchanges.Get(ctx, int64(id))
	return err == nil && x.Stripped
}

// notingStripped adds the warning to the result of sending such a request.
func (e Env) notingStripped(ctx context.Context, id exchangeID, output tools.Output) tools.Output {
	if render := output.Render; render != nil && e.isStripped(context.WithoutCancel(ctx), id) {
		output.Render = func(ctx context.Context, r *privacy.Redactor) (privacy.Clean, error) {
			text, err := render(ctx, r)
			return privacy.Join(text, privacy.Fixed("\nbelay: #"), privacy.Number(int64(id)),
				privacy.Fixed(": "+httpmsg.StrippedRemark+"; this result may not be what that login gets")), err
		}
	}
	return output
}

// blamingStripped adds the likely cause to an error that says that no check fits.
func (e Env) blamingStripped(ctx context.Context, id exchangeID, err error) error {
	if e.isStripped(ctx, id) {
		return fmt.Errorf("%w; %s", err, httpmsg.StrippedRemark)
	}
	return err
}
